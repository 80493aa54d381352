//! What came of a lesson or a rule that the hook gives.
//!
//! A session counts once the hook has fired in it. Up to then it is the same whether or not a trial withholds the
//! change there, so the two halves differ by chance alone.

use std::collections::BTreeMap;

use failstream_model::Intervention;

use crate::effect::{MarkedCall, Trial};
use crate::ledger::Standing;

/// The calls after a rule's firing in which a failure is looked for.
const HORIZON_CALLS: usize = 20;
pub(crate) const AFTER_FIRING: &str = "one of the 20 calls after the rule's firing failed";

/// A lesson that follows a failure cannot spare that one. So a session that failed counts, and a second failure counts against it.
pub(crate) fn repeats<'a>(trials: &[Trial<'a>]) -> Vec<Trial<'a>> {
    let mut failures: BTreeMap<&str, u64> = BTreeMap::new();
    let count =
        |&(call, _): &Trial<'a>| (call, *failures.entry(&call.session_id).and_modify(|it| *it += 1).or_insert(1) > 1);
    trials.iter().filter(|(_, failed)| *failed).map(count).collect()
}

/// The calls that followed each session's first firing, and the one that it was about.
pub(crate) fn after_firings<'a>(standing: &Standing, marked: &'a [MarkedCall]) -> Vec<Trial<'a>> {
    let mut trials = Vec::new();
    for (firing, calls) in sessions(standing, marked) {
        let is_it =
            |call: &&MarkedCall| firing.native_id.as_ref().is_some_and(|id| call.call_id.ends_with(&format!(":{id}")));
        let by_time = || calls.iter().rposition(|call| call.started_at.as_microsecond() <= firing.at);
        let later = &calls[calls.iter().position(is_it).or_else(by_time).map_or(0, |place| place + 1)..];
        trials.extend(later.iter().take(HORIZON_CALLS).map(|&call| (call, call.has_failed())));
    }
    trials
}

/// The sessions in which it was withheld, and those in which it was given. One with no trial of its own has not failed.
pub(crate) fn halves<'a>(
    standing: &Standing,
    marked: &'a [MarkedCall],
    trials: &[Trial<'a>],
) -> (Vec<Trial<'a>>, Vec<Trial<'a>>) {
    let mut halves = (Vec::new(), Vec::new());
    for (firing, calls) in sessions(standing, marked) {
        let has_failed = trials.iter().any(|(call, failed)| *failed && call.session_id == firing.session_id);
        if firing.is_withheld { &mut halves.0 } else { &mut halves.1 }.push((calls[0], has_failed));
    }
    halves
}

/// The first firing of each session that is stored, with that session's calls.
fn sessions<'a, 'b>(standing: &'b Standing, marked: &'a [MarkedCall]) -> Vec<(&'b Intervention, Vec<&'a MarkedCall>)> {
    let mut sessions = BTreeMap::new();
    for firing in &standing.firings {
        sessions.entry(&firing.session_id).or_insert((firing, Vec::new()));
    }
    for call in marked {
        sessions.get_mut(&call.session_id).into_iter().for_each(|(_, calls)| calls.push(call));
    }
    sessions.into_values().filter(|(_, calls)| !calls.is_empty()).collect()
}
