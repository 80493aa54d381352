//! The rows of the views that only the plots and the page read.

use std::collections::HashMap;

use failstream_ratchet::Edge;
use jiff::Timestamp;
use jiff::civil::{Date, date};
use serde::Deserialize;

use super::Rates;

pub const FAILED_LANE: &str = "failed call";
pub const EPOCH: Date = date(1970, 1, 1);

#[derive(Debug, Default)]
pub struct PlotData {
    pub days: Vec<Day>,
    /// The costliest first.
    pub groups: Vec<FailureGroup>,
    pub rates: Rates,
    /// The worst first.
    pub sessions: Vec<SessionLine>,
    /// By session and place.
    pub marks: Vec<Mark>,
    /// Of the largest projects.
    pub graphs: Vec<Vec<Edge>>,
}

impl PlotData {
    pub(crate) fn marks_by_session(&self) -> HashMap<&str, &[Mark]> {
        let sessions = self.marks.chunk_by(|one, other| one.session_id == other.session_id);
        sessions.map(|marks| (marks[0].session_id.as_str(), marks)).collect()
    }
}

#[derive(Debug, Deserialize)]
pub struct Day {
    pub(crate) agent: String,
    pub(crate) project: Option<String>,
    pub(crate) day: Option<Date>,
    pub(crate) measure: String,
    pub(crate) amount: i64,
}

#[derive(Debug, Deserialize)]
pub struct FailureGroup {
    pub(super) family: String,
    pub(crate) message: String,
    pub(super) steps: u64,
    pub(super) sessions: u64,
}

#[derive(Debug, Deserialize)]
pub struct Rate {
    pub(super) axis: String,
    pub(super) bin: usize,
    pub(super) calls: u64,
    pub(super) failed: u64,
}

#[derive(Debug, Deserialize)]
pub struct SessionLine {
    pub(crate) session_id: String,
    pub(crate) agent: String,
    pub(crate) project: Option<String>,
    pub(crate) started_at: Option<Timestamp>,
    pub(crate) calls: u64,
    pub(crate) calls_with_outcome: u64,
    pub(crate) failed_calls: u64,
    pub(crate) wasted_steps: u64,
    pub(crate) nanos: Option<i64>,
}

/// A call on a timeline, or with no `call_id` an event.
#[derive(Debug, Deserialize)]
pub struct Mark {
    pub(crate) session_id: String,
    pub(crate) place: u64,
    pub(crate) started_at: Option<Timestamp>,
    pub(crate) call_id: Option<String>,
    lanes: Option<Vec<String>>,
    pub(crate) is_near_cited: bool,
    pub(crate) tool: Option<String>,
    pub(crate) action: Option<String>,
    pub(crate) target: Option<String>,
    pub(crate) outcome: Option<String>,
    pub(crate) cause: Option<String>,
    pub(crate) message: Option<String>,
}

impl Mark {
    pub(crate) fn lanes(&self) -> impl Iterator<Item = &str> {
        self.lanes.iter().flatten().map(String::as_str)
    }
}

/// Days since 1970.
pub fn day_number(day: Date) -> i32 {
    (day - EPOCH).get_days()
}

/// The first day of the period of `length` days that holds `day`. Whole weeks start on a Monday.
pub fn period_start(day: i32, length: i32) -> i32 {
    day - (day + 3).rem_euclid(length)
}
