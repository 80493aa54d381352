//! One project's past calls, judged once by its present rules.

use std::collections::HashMap;

use failstream_policy::Decision;
use rayon::prelude::*;

use crate::evidence::Incident;
use crate::history::{PastCall, assume_modes};
use crate::proposal::{Draft, Origin, Proposal};
use crate::rules::Rules;
use crate::workspace::{Destination, Workspace};

const NO_FILE: &str =
    "This agent reads no instruction file that failstream knows. Add the line to its prompt yourself.";

#[derive(Debug)]
pub struct Project {
    pub path: String,
    pub workspace: Workspace,
    pub calls: Vec<PastCall>,
    decisions: Vec<Decision>,
    positions: HashMap<String, usize>,
}

impl Project {
    pub fn new(path: String, workspace: Workspace, mut calls: Vec<PastCall>) -> Self {
        calls.sort_by(|one, other| one.order().cmp(&other.order()));
        if let Rules::ClaudeCode(policy) = &workspace.rules {
            assume_modes(&mut calls, policy.default_mode());
        }
        let decisions = calls.par_iter().map(|call| workspace.rules.decide(&call.request)).collect();
        let positions =
            calls.iter().enumerate().map(|(index, call)| (call.incident.call.call_id.clone(), index)).collect();
        Self { path, workspace, calls, decisions, positions }
    }

    pub(crate) fn judged(&self) -> impl Iterator<Item = (&PastCall, Decision)> {
        self.calls.iter().zip(self.decisions.iter().copied())
    }

    pub(crate) fn call(&self, call_id: &str) -> Option<&PastCall> {
        self.calls.get(*self.positions.get(call_id)?)
    }

    pub(crate) fn propose(&self, draft: Draft, origin: Origin, incidents: &[&Incident]) -> Proposal {
        let mut proposal = draft.propose(&self.workspace.agent, &self.path, origin, incidents);
        if self.workspace.instruction_file(&Destination::default()).is_err() {
            proposal.notes.push(NO_FILE.to_owned());
        }
        Proposal { files: self.workspace.files(&proposal.change), ..proposal }
    }
}
