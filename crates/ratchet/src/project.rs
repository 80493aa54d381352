//! One project's past calls, judged once by its present rules.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use failstream_policy::{Decision, RuleError};
use rayon::prelude::*;

use crate::change::{Change, RuleAction};
use crate::evidence::Incident;
use crate::history::{History, PastCall};
use crate::proposal::{Draft, Origin, Proposal};
use crate::replay::Replay;
use crate::workspace::Workspace;

const NO_FILE: &str =
    "This agent reads no instruction file that failstream knows. Add the line to its prompt yourself.";

#[derive(Debug)]
pub struct Project {
    pub path: String,
    pub workspace: Workspace,
    /// Only of the workspace's agent, the oldest first.
    pub(crate) calls: Vec<PastCall>,
    /// Calls with the same request in the same mode are one case, which is decided once.
    cases: Vec<Case>,
    case_of_call: Vec<usize>,
    /// The calls' positions, in the order of their ids.
    by_id: OnceLock<Vec<usize>>,
}

#[derive(Debug)]
struct Case {
    first_call: usize,
    decision: Decision,
}

impl Project {
    pub fn new(path: String, workspace: Workspace, history: History) -> Self {
        let (capabilities, mut calls) = (workspace.capabilities(), history.calls_of(&workspace.agent));
        calls.retain(|_| capabilities.has_rules);
        for call in &mut calls {
            call.met_sandbox = capabilities.sandbox_warning.is_some() && call.cause.as_deref() == Some("sandbox");
        }
        workspace.rules.settle_modes(&mut calls);
        let (first_calls, case_of_call) = cases_of(&calls);
        let decide = |first_call: usize| Case { first_call, decision: workspace.rules.decide(&calls[first_call]) };
        let cases = first_calls.into_par_iter().map(decide).collect();
        Self { path, workspace, calls, cases, case_of_call, by_id: OnceLock::new() }
    }

    pub(crate) fn judged(&self) -> impl Iterator<Item = (&PastCall, Decision)> {
        self.calls.iter().zip(self.case_of_call.iter().map(|&case| self.cases[case].decision))
    }

    /// One call for each case.
    pub(crate) fn distinct_calls(&self) -> Vec<&PastCall> {
        self.cases.iter().map(|case| &self.calls[case.first_call]).collect()
    }

    pub(crate) fn call(&self, call_id: &str) -> Option<&PastCall> {
        let id = |&position: &usize| &*self.calls[position].call_id;
        let by_id = self.by_id.get_or_init(|| {
            let mut positions = Vec::from_iter(0..self.calls.len());
            positions.sort_unstable_by_key(id);
            positions
        });
        Some(&self.calls[by_id[by_id.binary_search_by_key(&call_id, id).ok()?]])
    }

    /// Adds its calls to a replay, as they fare with more rules.
    pub fn replay_into(&self, replay: &mut Replay, allow: &[String], deny: &[String]) -> Result<(), RuleError> {
        let rules = &self.workspace.rules;
        let changed = rules.with(Decision::Allow, allow)?.with(Decision::Deny, deny)?;
        let allowing = rules.blank().with(Decision::Allow, allow)?;
        let denying = rules.blank().with(Decision::Deny, deny)?;
        let judge_again = |case: &Case| {
            let call = &self.calls[case.first_call];
            let may_change = (!deny.is_empty() && denying.may_touch(call))
                || (!allow.is_empty() && case.decision != Decision::Allow && allowing.may_touch(call));
            if may_change { changed.decide(call) } else { case.decision }
        };
        let after: Vec<_> = self.cases.par_iter().map(judge_again).collect();
        for ((call, before), &case) in self.judged().zip(&self.case_of_call) {
            replay.count(call, before, after[case]);
        }
        Ok(())
    }

    /// For a proposal, whose evidence already shows the prompts that it removes.
    pub(crate) fn replay(&self, change: &Change) -> Option<Replay> {
        let mut replay = Replay::default();
        match change.rule_action {
            Some(RuleAction::Allow) => self.replay_into(&mut replay, &change.rules, &[]).ok()?,
            Some(RuleAction::Remove) => return None,
            Some(RuleAction::Deny) | None => self.replay_into(&mut replay, &[], &change.rules).ok()?,
        }
        replay.examples.asks_left.clear();
        replay.examples.asks_removed.clear();
        Some(replay)
    }

    pub(crate) fn incidents<'a>(&self, calls: impl IntoIterator<Item = &'a PastCall>) -> Vec<Incident> {
        calls.into_iter().map(|call| call.incident(&self.path)).collect()
    }

    pub(crate) fn propose(&self, draft: Draft, origin: Origin, incidents: &[&Incident]) -> Proposal {
        let mut proposal = draft.propose(&self.workspace.agent, &self.path, origin, incidents);
        if !self.workspace.has_instruction_file() {
            proposal.notes.push(NO_FILE.to_owned());
        }
        let warning =
            self.workspace.capabilities().rule_warning.filter(|_| proposal.change.new_rules().next().is_some());
        proposal.notes.extend(warning.map(str::to_owned));
        Proposal { files: self.workspace.files(&proposal.change), ..proposal }
    }
}

/// The first call of each case, and the case of each call.
fn cases_of(calls: &[PastCall]) -> (Vec<usize>, Vec<usize>) {
    let (mut first_calls, mut known) = (Vec::new(), HashMap::new());
    let case_of_call = calls.iter().enumerate().map(|(position, call)| {
        *known.entry((Arc::as_ptr(&call.request), call.mode.as_deref())).or_insert_with(|| {
            first_calls.push(position);
            first_calls.len() - 1
        })
    });
    let case_of_call = case_of_call.collect();
    (first_calls, case_of_call)
}
