//! The report's plots, as SVG. They are narrow enough for a phone, and no colour carries meaning.

mod canvas;
mod graph;
mod groups;
mod over_time;
mod rates;
mod rows;
mod timeline;

pub(crate) use over_time::{ENOUGH_CALLS, ENOUGH_PERCENT, ENOUGH_THREADS};
pub use rates::Rates;
pub use rows::PlotData;
pub(crate) use rows::{Day, FAILED_LANE, Mark, SessionLine, day_number, period_start};
use rows::{FailureGroup, Rate};

use crate::{Error, Report};

const TIMELINES: usize = 6;
const MIN_WASTED_STEPS: u64 = 3;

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
    pub(crate) over_time: Option<Plot>,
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
            groups::plot(&data.groups)?,
            rates::plot(&data.rates.position, &rates::POSITION)?,
            rates::plot(&data.rates.context, &rates::CONTEXT)?,
        ];
        let marks = data.marks_by_session();
        let worst = data.sessions.iter().take(TIMELINES).filter(|it| it.wasted_steps >= MIN_WASTED_STEPS);
        let worst = worst.filter_map(|session| Some((session, *marks.get(session.session_id.as_str())?)));
        let timelines =
            worst.zip(1..).map(|((session, marks), rank)| timeline::plot(rank, session, marks, &categories));
        let graphs =
            data.graphs.iter().zip(1..).map(|(edges, rank)| graph::plot(rank, edges)).collect::<Result<_, _>>()?;
        Ok(Self {
            graphs,
            over_time: over_time::plot(&data.days, &report.categories)?,
            overview: overview.into_iter().flatten().collect(),
            timelines: timelines.collect::<Result<_, _>>()?,
        })
    }

    pub fn all(&self) -> impl Iterator<Item = &Plot> {
        self.over_time.iter().chain(&self.overview).chain(&self.timelines).chain(&self.graphs)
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
