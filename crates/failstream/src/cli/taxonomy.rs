//! The arguments of `taxonomy`.

use std::path::PathBuf;

use clap::{Args, ValueEnum, value_parser};
use failstream_analysis::study;
use failstream_study::Cluster;

use super::Filters;

const STUDY: [&str; 5] = ["part", "by", "labels", "out", "anonymize"];

#[derive(Debug, Args)]
pub struct TaxonomyArgs {
    /// Only this part of the study [default: all]
    #[arg(value_enum, ignore_case = true)]
    pub part: Option<Part>,
    /// Study each of these apart
    #[arg(long, value_enum, ignore_case = true)]
    pub by: Option<Grouping>,
    /// What the intervals draw whole
    #[arg(long, value_enum, ignore_case = true, default_value = "sessions")]
    pub resample: Resample,
    /// Random orders to try; fewer than 19 could show nothing
    #[arg(long, value_name = "N", default_value = "39", value_parser = value_parser!(u32).range(19..10_000))]
    pub shuffles: u32,
    /// Measure accuracy against this table of labels
    #[arg(long, value_name = "FILE")]
    pub labels: Option<PathBuf>,
    /// Also write the study to this Markdown file
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Leave out messages, projects and tags
    #[arg(long)]
    pub anonymize: bool,
    /// Print a table to label, with N cases of each sort in each category
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..), conflicts_with_all = STUDY)]
    pub sample: Option<u32>,
    /// Write a starting classifier for this group of leftovers
    #[arg(long, value_name = "ID", conflicts_with_all = STUDY, conflicts_with = "sample")]
    pub draft: Option<String>,
    #[command(flatten)]
    pub filters: Filters,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Part {
    Verdicts,
    Frequency,
    Coverage,
    Families,
    Leftovers,
    Chance,
    Sensitivity,
    Consequence,
    Decay,
    Accuracy,
}

impl Part {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Grouping {
    Agent,
    Model,
    Project,
    Tag,
}

impl From<Grouping> for study::Grouping {
    fn from(name: Grouping) -> Self {
        match name {
            Grouping::Agent => Self::Agent,
            Grouping::Model => Self::Model,
            Grouping::Project => Self::Project,
            Grouping::Tag => Self::Tag,
        }
    }
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum Resample {
    Sessions,
    Projects,
}

impl From<Resample> for Cluster {
    fn from(name: Resample) -> Self {
        match name {
            Resample::Sessions => Self::Session,
            Resample::Projects => Self::Project,
        }
    }
}
