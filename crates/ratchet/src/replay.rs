//! What a change of rules would have done to past calls.

use std::collections::BTreeMap;

use failstream_policy::{Decision, RuleError};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::evidence::Example;
use crate::history::PastCall;
use crate::project::Project;
use crate::proposal::{Change, RuleAction};
use crate::rules::Rules;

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
    /// Adds one project's calls, as they fare with more rules.
    pub fn add(&mut self, project: &Project, allow: &[String], deny: &[String]) -> Result<(), RuleError> {
        let changed = project.workspace.rules.with(Decision::Allow, allow)?.with(Decision::Deny, deny)?;
        let added = Rules::blank(&project.workspace.agent, &project.workspace.root).with(Decision::Allow, allow)?;
        let judge_again = |(call, before): (&PastCall, Decision)| {
            let may_change = !deny.is_empty() || (before != Decision::Allow && added.may_grant(&call.request));
            if may_change { changed.decide(&call.request) } else { before }
        };
        let after: Vec<_> = project.judged().collect::<Vec<_>>().into_par_iter().map(judge_again).collect();
        project.judged().zip(after).for_each(|((call, before), after)| self.count(call, before, after));
        Ok(())
    }

    /// For a proposal, whose evidence already shows the prompts that it removes.
    pub(crate) fn of(project: &Project, change: &Change) -> Option<Self> {
        let mut replay = Self::default();
        match change.rule_action {
            Some(RuleAction::Allow) => replay.add(project, &change.rules, &[]).ok()?,
            Some(RuleAction::Remove) => return None,
            Some(RuleAction::Deny) | None => replay.add(project, &[], &change.rules).ok()?,
        }
        replay.examples.asks_left.clear();
        replay.examples.asks_removed.clear();
        Some(replay)
    }

    fn count(&mut self, call: &PastCall, before: Decision, after: Decision) {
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
        if call.incident.call.outcome == "ok" && before != Decision::Deny && after == Decision::Deny {
            self.successes_blocked += 1;
            note(&mut self.examples.successes_blocked, call);
        }
        if call.is_refusal() && before != Decision::Allow && after == Decision::Allow {
            self.refusals_allowed += 1;
            *self.refusals_allowed_by_cause.entry(call.incident.call.cause.clone().unwrap_or_default()).or_default() +=
                1;
            note(&mut self.examples.refusals_allowed, call);
        }
    }
}

fn note(examples: &mut Vec<Example>, call: &PastCall) {
    let is_known =
        |example: &Example| example.tool == call.incident.call.tool && example.target == call.incident.call.target;
    if examples.len() < EXAMPLES && !examples.iter().any(is_known) {
        examples.push(call.incident.call.clone());
    }
}
