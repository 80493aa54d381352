//! What a change of rules would have done to past calls.

use std::collections::BTreeMap;

use failstream_policy::Decision;
use serde::{Deserialize, Serialize};

use crate::evidence::Example;
use crate::history::PastCall;

const EXAMPLES: usize = 5;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Replay {
    pub calls: u64,
    pub asks_before: u64,
    pub asks_after: u64,
    pub successes_blocked: u64,
    pub refusals_allowed: u64,
    /// By who or what had refused.
    pub refusals_allowed_by_cause: BTreeMap<String, u64>,
    /// True when some counted prompt is inferred from the rules, and not in the log.
    pub is_estimate: bool,
    pub examples: ReplayExamples,
}

/// The first few different calls of each sort.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ReplayExamples {
    pub asks_removed: Vec<Example>,
    pub asks_left: Vec<Example>,
    pub successes_blocked: Vec<Example>,
    pub refusals_allowed: Vec<Example>,
}

impl Replay {
    pub(crate) fn count(&mut self, call: &PastCall, before: Decision, after: Decision) {
        let (asked, asks) = (call.counts_as_ask(before), call.counts_as_ask(after));
        self.calls += 1;
        self.asks_before += u64::from(asked);
        self.asks_after += u64::from(asks);
        self.is_estimate |= (asked || asks) && call.prompt.is_none();
        if asks {
            note(&mut self.examples.asks_left, call);
        } else if asked {
            note(&mut self.examples.asks_removed, call);
        }
        if after == Decision::Deny && before != Decision::Deny && &*call.outcome == "ok" {
            self.successes_blocked += 1;
            note(&mut self.examples.successes_blocked, call);
        }
        if after == Decision::Allow && before != Decision::Allow && call.is_refusal() {
            self.refusals_allowed += 1;
            let cause = call.cause.as_deref().unwrap_or_default().to_owned();
            *self.refusals_allowed_by_cause.entry(cause).or_default() += 1;
            note(&mut self.examples.refusals_allowed, call);
        }
    }
}

fn note(examples: &mut Vec<Example>, call: &PastCall) {
    let is_known = |example: &Example| {
        *example.tool == *call.request.input.tool && example.target.as_deref() == call.target.as_deref()
    };
    if examples.len() < EXAMPLES && !examples.iter().any(is_known) {
        examples.push(call.example());
    }
}
