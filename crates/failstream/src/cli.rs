//! The command line. `docs/commands.md` is its manual.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use failstream_model::Micros;
use failstream_report::Format;

use crate::time;

#[derive(Debug, Parser)]
#[command(version, about, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub globals: Globals,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Global options")]
pub struct Globals {
    /// The store's folder [default: failstream in your data folder]
    #[arg(long, global = true, env = "FAILSTREAM_STORE", value_name = "DIR")]
    pub store: Option<PathBuf>,
    /// How results are printed
    #[arg(long, global = true, value_enum, ignore_case = true, default_value = "table")]
    pub format: FormatName,
    /// The configuration [default: failstream/failstream.toml in your configuration folder]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Ingest logs, then report on the store
    Run {
        #[command(flatten)]
        ingest: IngestArgs,
        #[command(flatten)]
        report: ReportArgs,
    },
    /// Add logs to the store
    Ingest(IngestArgs),
    /// Write report.md and report.json, and print a summary
    Report(ReportArgs),
    /// List the proposed changes, most valuable first
    Proposals(Filters),
    /// List what the classifiers found, costliest first
    Findings(Filters),
    /// Show a proposal, finding or session with its evidence
    Show {
        /// An id, or enough of its start to tell it from the others
        id: String,
        #[command(flatten)]
        filters: Filters,
    },
    /// Run a read-only SQL query
    Sql {
        #[arg(allow_hyphen_values = true)]
        query: String,
        #[command(flatten)]
        filters: Filters,
    },
    /// Erase sessions, a project, or all before a date, so that no ingest brings them back
    Forget(ForgetArgs),
}

#[derive(Debug, Args)]
pub struct IngestArgs {
    /// Log files or folders, or - for standard input [default: the agents' usual folders]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Label the files that this run reads
    #[arg(long = "tag", value_name = "KEY=VALUE", value_parser = parse_tag)]
    pub tags: Vec<(String, String)>,
    /// Skip files and folders that match
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
    /// Skip sessions whose project matches
    #[arg(long = "exclude-project", value_name = "GLOB")]
    pub exclude_projects: Vec<String>,
}

#[derive(Debug, Args)]
pub struct ReportArgs {
    /// Where the report is written [default: reports in the store]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub filters: Filters,
}

#[derive(Debug, Default, Args)]
pub struct Filters {
    /// Only from this time on: 2026-01-31, 2026-01-31T09:30:00Z, or an age such as 30d
    #[arg(long, value_name = "TIME", value_parser = time::parse, help_heading = "Filters")]
    pub since: Option<Micros>,
    /// Only before this time
    #[arg(long, value_name = "TIME", value_parser = time::parse, help_heading = "Filters")]
    pub until: Option<Micros>,
    /// Only this project: its path, or its last folder names
    #[arg(long, help_heading = "Filters")]
    pub project: Option<String>,
    /// Only this agent, such as claude-code
    #[arg(long, help_heading = "Filters")]
    pub agent: Option<String>,
}

#[derive(Debug, Args)]
#[command(group = clap::ArgGroup::new("what").required(true).args(["sessions", "project", "before"]))]
pub struct ForgetArgs {
    /// Whole session ids, ours or the agent's
    #[arg(value_name = "SESSION")]
    pub sessions: Vec<String>,
    /// Every stored session of this project: its path, or its last folder names
    #[arg(long)]
    pub project: Option<String>,
    /// Everything before this time
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    pub before: Option<Micros>,
    /// Do not ask first
    #[arg(long, short)]
    pub yes: bool,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum FormatName {
    Table,
    Json,
    Csv,
}

impl From<FormatName> for Format {
    fn from(name: FormatName) -> Self {
        match name {
            FormatName::Table => Self::Table,
            FormatName::Json => Self::Json,
            FormatName::Csv => Self::Csv,
        }
    }
}

fn parse_tag(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.trim().is_empty()).ok_or("write it as KEY=VALUE")?;
    Ok((key.trim().to_owned(), value.trim().to_owned()))
}
