//! How work divides into modes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Group, Share};

const MODES: [&str; 6] = ["review", "debug", "test_development", "implementation", "mixed", "other"];

/// A row of the `stretches` view.
#[derive(Debug, Deserialize)]
pub struct Stretch {
    session_id: String,
    thread_id: String,
    mode: String,
    calls: u64,
    calls_with_outcome: u64,
    failed_calls: u64,
    seconds: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct Mode {
    pub mode: &'static str,
    pub stretches: u64,
    pub calls: Share,
    pub seconds: Option<u64>,
    pub failed_calls: Share,
    /// The stretches that followed, by their mode.
    pub next: BTreeMap<String, u64>,
}

/// `stretches` are in order within each thread.
pub fn of(group: &Group, stretches: &[Stretch]) -> Vec<Mode> {
    let rows = group.own(stretches, |it| &it.session_id);
    let summary = |mode: &'static str| {
        let own = || rows.iter().filter(|(_, it)| it.mode == mode);
        let mut next = BTreeMap::new();
        for pair in stretches.windows(2).filter(|pair| pair[0].mode == mode && pair[0].thread_id == pair[1].thread_id) {
            *next.entry(pair[1].mode.clone()).or_default() += 1;
        }
        Mode {
            mode,
            stretches: own().count() as u64,
            calls: Share::of(
                rows.iter().map(|(member, it)| (member.cluster, if it.mode == mode { it.calls } else { 0 }, it.calls)),
            ),
            seconds: own().filter_map(|(_, it)| it.seconds).reduce(u64::saturating_add),
            failed_calls: Share::of(own().map(|(member, it)| (member.cluster, it.failed_calls, it.calls_with_outcome))),
            next,
        }
    };
    MODES.map(summary).into()
}
