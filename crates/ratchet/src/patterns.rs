//! The patterns that `queries/6_proposals/patterns` found, each with its calls.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::evidence::Incident;
use crate::lesson::Support;
use crate::template::{Origin, Template};

/// A row of the `proposal_evidence` view.
#[derive(Debug, Clone, Deserialize)]
pub struct PatternCall {
    pub template: Template,
    pub subject: String,
    pub detail: Option<String>,
    pub fix: Option<String>,
    pub amount: Option<u64>,
    pub fix_sessions: Option<u64>,
    pub exceptions: Option<u64>,
    pub min_sessions: Option<u64>,
    pub quiet_sessions: Option<u64>,
    pub low_nanos: Option<i64>,
    pub usual_nanos: Option<i64>,
    pub high_nanos: Option<i64>,
    pub saved_worth: Option<i64>,
    #[serde(flatten)]
    pub incident: Incident,
}

#[derive(Debug)]
pub(crate) struct Pattern<'a> {
    pub origin: Origin,
    /// The commonest first.
    pub details: Vec<&'a str>,
    /// The largest that any call gave.
    pub amount: Option<u64>,
    pub support: Support,
    /// What a replay says that it saves at worst, usually and at best, in billionths of a dollar.
    pub saved_nanos: [i64; 3],
    pub saved_worth: i64,
    pub incidents: Vec<&'a Incident>,
}

impl PatternCall {
    /// Whether it is evidence for a proposal to this agent.
    pub fn concerns(&self, agent: &str) -> bool {
        self.incident.agent == agent || self.template.traits().is_shared
    }
}

impl Pattern<'_> {
    pub(crate) fn has_enough_sessions(&self) -> bool {
        let sessions: BTreeSet<_> = self.incidents.iter().map(|it| &it.call.session_id).collect();
        sessions.len() as u64 >= self.support.min_sessions
    }
}

/// `calls` are those of one project.
pub(crate) fn group(calls: &[PatternCall]) -> Vec<Pattern<'_>> {
    let mut groups: BTreeMap<_, Vec<&PatternCall>> = BTreeMap::new();
    for call in calls {
        groups.entry((call.template, &call.subject)).or_default().push(call);
    }
    let patterns = groups.into_iter().map(|((template, subject), calls)| Pattern {
        origin: Origin::new(
            template,
            subject.clone(),
            commonest(calls.iter().filter_map(|call| call.fix.as_deref())).first().map(|&fix| fix.to_owned()),
        ),
        details: commonest(calls.iter().filter_map(|call| call.detail.as_deref())),
        amount: calls.iter().filter_map(|call| call.amount).max(),
        support: Support {
            fix_sessions: calls.iter().filter_map(|call| call.fix_sessions).max().unwrap_or_default(),
            exceptions: calls.iter().filter_map(|call| call.exceptions).max().unwrap_or_default(),
            min_sessions: calls.iter().filter_map(|call| call.min_sessions).max().unwrap_or_default(),
            quiet_sessions: calls.iter().filter_map(|call| call.quiet_sessions).max(),
        },
        saved_nanos: [
            sum(&calls, |it| it.low_nanos),
            sum(&calls, |it| it.usual_nanos),
            sum(&calls, |it| it.high_nanos),
        ],
        saved_worth: sum(&calls, |it| it.saved_worth),
        incidents: calls.iter().map(|call| &call.incident).collect(),
    });
    patterns.collect()
}

fn sum(calls: &[&PatternCall], amount: fn(&PatternCall) -> Option<i64>) -> i64 {
    calls.iter().filter_map(|call| amount(call)).fold(0, i64::saturating_add)
}

/// The distinct values, the most frequent first.
pub(crate) fn commonest<T: Ord>(values: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut counts = BTreeMap::new();
    for value in values {
        *counts.entry(value).or_insert(0_usize) += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    counts.into_iter().map(|(value, _)| value).collect()
}
