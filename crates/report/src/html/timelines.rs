//! The sessions whose timelines the page holds.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use maud::{Markup, html};
use serde_json::{Value, json};

use super::data::embedded;
use super::filters::{Names, day, name};
use crate::phrases;
use crate::plots::{FAILED_LANE, Mark, SessionLine};
use crate::report::Report;
use crate::text::one_line;

/// Further sessions are added until the timelines take this much.
const BYTES: usize = 1_000_000;
/// The worst sessions and those of a proposal may take this much.
const LEADING_BYTES: usize = 3_500_000;
const CALLS: usize = 60;
const TEXT_LIMIT: usize = 140;
/// A lane has at most this many marks.
const SPOTS: u64 = 200;

pub struct Timelines<'a> {
    /// In the form of `Session` in `script/data.js`.
    pub sessions: Vec<Value>,
    lines: HashMap<&'a str, &'a SessionLine>,
    numbers: HashMap<&'a str, usize>,
    places: HashMap<&'a str, u64>,
}

impl<'a> Timelines<'a> {
    pub fn of(report: &'a Report, names: &Names) -> Self {
        let lines = report.plot_data.sessions.iter().map(|it| (it.session_id.as_str(), it)).collect();
        let mut timelines = Self { sessions: Vec::new(), lines, numbers: HashMap::new(), places: HashMap::new() };
        let (marks, leading) = (report.plot_data.marks_by_session(), report.leading_sessions().collect::<HashSet<_>>());
        // A proposal has picked the line that matters from a long error.
        let messages = report.cited().filter(|it| it.person_said.is_none());
        let messages = messages.filter_map(|it| Some((it.call_id.as_str(), it.error.as_deref()?))).collect();
        let mut bytes = 0;
        for id in report.timeline_sessions() {
            let (Some(line), Some(marks)) = (timelines.lines.get(id), marks.get(id)) else { continue };
            let listed = listed(marks);
            let session = session(line, marks, &listed, &messages, names);
            bytes += embedded(&session).len();
            if bytes > if leading.contains(id) { LEADING_BYTES } else { BYTES } {
                break;
            }
            timelines.places.extend(listed.iter().filter_map(|it| Some((it.call_id.as_deref()?, it.place))));
            timelines.numbers.insert(id, timelines.sessions.len());
            timelines.sessions.push(session);
        }
        timelines
    }

    /// The day on which the session counts.
    pub fn day(&self, session_id: &str) -> Option<i32> {
        self.lines.get(session_id)?.started_at.map(day)
    }

    /// Opens the session's timeline, at the call if there is one. Empty if the page does not hold it.
    pub fn button(&self, session_id: &str, call_id: Option<&str>) -> Markup {
        let place = call_id.and_then(|id| self.places.get(id));
        html! { @if let Some(number) = self.numbers.get(session_id) { button.live data-session=(number) data-place=[place] { "Timeline" } } }
    }
}

/// A proposal's evidence goes first, then the calls of findings, then other failures.
fn listed(marks: &[Mark]) -> Vec<&Mark> {
    let mut listed: Vec<_> = marks.iter().enumerate().collect();
    listed.sort_by_key(|(_, it)| (!it.is_near_cited, it.lanes().eq([FAILED_LANE])));
    listed.truncate(CALLS);
    listed.sort_by_key(|(index, _)| *index);
    listed.into_iter().map(|(_, mark)| mark).collect()
}

fn session(
    line: &SessionLine,
    marks: &[Mark],
    listed: &[&Mark],
    messages: &HashMap<&str, &str>,
    names: &Names,
) -> Value {
    let spacing = line.calls.div_ceil(SPOTS).max(1);
    let mut lanes: BTreeMap<String, BTreeSet<u64>> = BTreeMap::new();
    for mark in marks {
        for lane in mark.lanes() {
            lanes.entry(name(lane)).or_default().insert(mark.place - mark.place.saturating_sub(1) % spacing);
        }
    }
    let call = |mark: &&Mark| {
        let text = |text: Option<&str>| one_line(text.unwrap_or_default(), TEXT_LIMIT);
        let message = mark.call_id.as_deref().and_then(|id| messages.get(id).copied()).or(mark.message.as_deref());
        let seconds = mark.started_at.zip(line.started_at).map(|(at, start)| at.as_second() - start.as_second());
        let outcome = mark.outcome.as_deref().map(|outcome| phrases::outcome(outcome, mark.cause.as_deref()));
        let lanes: Vec<_> = mark.lanes().filter(|&lane| lane != FAILED_LANE).map(name).collect();
        let [tool, target, outcome] = [&mark.tool, &mark.target, &outcome].map(|it| text(it.as_deref()));
        json!([mark.place, seconds, tool, target, outcome, text(message), lanes])
    };
    let mut session = json!({
        "id": one_line(&line.session_id, TEXT_LIMIT),
        "project": names.project(line.project.as_deref()),
        "agent": names.agent(&line.agent),
        "where": [names.project_name(line.project.as_deref()), name(&line.agent)],
        "start": line.started_at.map(|it| it.as_second()),
        "calls": line.calls,
        "known": line.calls_with_outcome,
        "failed": line.failed_calls,
        "wasted": line.wasted_steps,
        "nanos": line.nanos,
        "lanes": lanes,
        "rows": listed.iter().map(call).collect::<Vec<_>>(),
    });
    if listed.len() < marks.len() {
        session["unlisted"] = json!(marks.len() - listed.len());
    }
    session
}
