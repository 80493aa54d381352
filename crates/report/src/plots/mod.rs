//! The report's plots, as SVG. They are narrow enough for a phone, and no colour carries meaning.

mod canvas;
mod graph;
mod groups;
mod over_time;
mod rates;
mod timeline;

use failstream_ratchet::Edge;
use jiff::civil::Date;
use serde::Deserialize;

use crate::{Error, Report};

/// The rows of the views that only plots read.
#[derive(Debug, Default)]
pub struct PlotData {
    pub days: Vec<Day>,
    /// The costliest first.
    pub groups: Vec<FailureGroup>,
    pub rates: Vec<Rate>,
    /// By session, the worst first.
    pub marks: Vec<Mark>,
    /// Of the largest projects.
    pub graphs: Vec<Vec<Edge>>,
}

#[derive(Debug, Deserialize)]
pub struct Day {
    category: String,
    day: Date,
    cases: u64,
}

#[derive(Debug, Deserialize)]
pub struct FailureGroup {
    family: String,
    pub(crate) message: String,
    steps: u64,
    sessions: u64,
}

#[derive(Debug, Deserialize)]
pub struct Rate {
    axis: String,
    bin: usize,
    calls: u64,
    failed: u64,
}

#[derive(Debug, Deserialize)]
pub struct Mark {
    pub(crate) session_id: String,
    pub(crate) project: Option<String>,
    calls: u64,
    wasted_steps: u64,
    lane: String,
    place: u64,
}

#[derive(Debug)]
pub struct Plot {
    pub file: String,
    /// Both are sentences, not yet escaped.
    pub(crate) title: String,
    pub(crate) caption: String,
    pub(crate) project: Option<String>,
    pub svg: String,
}

#[derive(Debug)]
pub struct Plots {
    pub(crate) overview: Vec<Plot>,
    pub(crate) timelines: Vec<Plot>,
    pub(crate) graphs: Vec<Plot>,
}

impl Plots {
    /// A plot with nothing to show is left out.
    pub fn of(report: &Report) -> Result<Self, Error> {
        let data = &report.plot_data;
        let categories: Vec<&str> = report.categories.iter().map(|it| it.category.as_str()).collect();
        let overview = [
            over_time::plot(&data.days, &categories)?,
            groups::plot(&data.groups)?,
            rates::plot(&data.rates, &rates::POSITION)?,
            rates::plot(&data.rates, &rates::CONTEXT)?,
        ];
        let sessions = data.marks.chunk_by(|one, other| one.session_id == other.session_id).enumerate();
        let timelines = sessions.map(|(index, marks)| timeline::plot(index + 1, marks, &categories));
        let graphs =
            data.graphs.iter().zip(1..).map(|(edges, rank)| graph::plot(rank, edges)).collect::<Result<_, _>>()?;
        Ok(Self {
            graphs,
            overview: overview.into_iter().flatten().collect(),
            timelines: timelines.collect::<Result<_, _>>()?,
        })
    }

    pub fn all(&self) -> impl Iterator<Item = &Plot> {
        self.overview.iter().chain(&self.timelines).chain(&self.graphs)
    }

    /// Whether an earlier report may have written a file of this name.
    pub fn is_own_file(name: &str) -> bool {
        name.strip_suffix(".svg").is_some_and(|stem| {
            ["over-time", "groups", "position", "context"].contains(&stem)
                || stem
                    .strip_prefix("session-")
                    .or(stem.strip_prefix("graph-"))
                    .is_some_and(|rank| rank.parse::<u8>().is_ok())
        })
    }
}
