//! A decision, as the ledger keeps it and as it stands.

use std::collections::BTreeMap;
use std::path::PathBuf;

use failstream_model::Intervention;
use failstream_policy::edit::{Receipt, apply, real_path};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::change::Change;
use crate::hook::HookForm;
use crate::plan::{FileEdit, asks_for};
use crate::proposal::{Kind, Origin, Proposal};

/// A rejected proposal returns when its sessions have doubled, and grown by at least this many.
const MIN_NEW_SESSIONS: u64 = 3;

/// A proposal as it was decided. It quotes no log, so that `forget` need not rewrite the ledger.
///
/// Older entries must still be read, so a new field is an `Option`, or has `#[serde(default)]`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Decided {
    pub id: String,
    pub kind: Kind,
    pub agent: String,
    /// Empty for a lesson that holds in all of the user's projects.
    pub project: String,
    pub title: String,
    pub change: Change,
    pub origin: Origin,
    pub evidence: Basis,
    pub classifier_versions: BTreeMap<String, u32>,
    pub as_hook: Option<HookForm>,
    /// It came by a patch, and so holds for everyone who has the repository.
    #[serde(default)]
    pub is_merged: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Basis {
    pub sessions: u64,
    pub calls: u64,
    pub first_seen: Option<Timestamp>,
    pub last_seen: Option<Timestamp>,
    pub session_ids: Vec<String>,
    pub call_ids: Vec<String>,
}

/// A decision that has not been undone or replaced.
#[derive(Debug, Clone)]
pub struct Standing {
    pub at: Timestamp,
    pub who: String,
    pub proposal: Decided,
    /// None for a rejection.
    pub edits: Option<Vec<FileEdit>>,
    /// The project that its sessions belong to now, which regrouping may have changed.
    pub project: String,
    /// Where the hook has given or withheld it since, the earliest first. The ledger leaves it empty.
    pub firings: Vec<Intervention>,
    /// A call that it stopped has since worked. The ledger leaves it false.
    pub is_stale: bool,
}

/// What a later acceptance has to take back in a file, once an earlier one is gone. The ledger stores it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Handover {
    pub id: String,
    pub path: PathBuf,
    /// None for a file that is wholly ours, and is now this acceptance's to delete.
    pub receipt: Option<Receipt>,
}

/// A change in force, as it is shown.
#[derive(Debug, Serialize)]
pub struct Accepted {
    pub id: String,
    pub kind: Kind,
    pub agent: String,
    #[serde(with = "crate::proposal::null_if_empty")]
    pub project: String,
    pub title: String,
    #[serde(flatten)]
    pub change: Change,
    pub files: Vec<PathBuf>,
    pub accepted_at: Timestamp,
    pub accepted_by: String,
}

impl Decided {
    pub fn new(proposal: &Proposal, classifier_versions: BTreeMap<String, u32>) -> Self {
        let Proposal { id, kind, agent, project, title, change, origin, evidence, as_hook, .. } = proposal.clone();
        let (session_ids, call_ids) = evidence.examples.into_iter().map(|it| (it.session_id, it.call_id)).unzip();
        let evidence = Basis {
            sessions: evidence.sessions,
            calls: evidence.calls,
            first_seen: evidence.first_seen,
            last_seen: evidence.last_seen,
            session_ids,
            call_ids,
        };
        Self {
            id,
            kind,
            agent,
            project,
            title,
            change,
            origin,
            evidence,
            classifier_versions,
            as_hook,
            is_merged: false,
        }
    }

    pub(crate) fn without_evidence(id: String, agent: &str, title: String, origin: Origin) -> Self {
        Self {
            id,
            kind: origin.class().kind,
            agent: agent.to_owned(),
            project: String::new(),
            title,
            change: Change::default(),
            origin,
            evidence: Basis::default(),
            classifier_versions: BTreeMap::new(),
            as_hook: None,
            is_merged: false,
        }
    }

    /// How the hook would give this instruction. One that the first release accepted has no replay, and stops no call.
    pub fn hook_form(&self) -> Option<HookForm> {
        let text = self.change.instruction.clone()?;
        self.as_hook.clone().or_else(|| HookForm::unreplayed(&self.agent, &self.origin, text))
    }
}

impl Accepted {
    pub fn of(standing: Standing) -> Option<Self> {
        let files = standing.edits?.into_iter().filter(FileEdit::has_effect).map(|edit| edit.path).collect();
        let Decided { id, kind, agent, project, title, change, .. } = standing.proposal;
        Some(Self {
            id,
            kind,
            agent,
            project,
            title,
            change,
            files,
            accepted_at: standing.at,
            accepted_by: standing.who,
        })
    }
}

impl Standing {
    pub(super) fn take_over(&mut self, handover: &Handover) {
        let edits = self.edits.iter_mut().flatten().filter(|edit| edit.path == handover.path);
        for edit in edits.filter(|_| self.proposal.id == handover.id) {
            match &handover.receipt {
                Some(receipt) => edit.receipt = Some(receipt.clone()),
                None => edit.before = None,
            }
        }
    }

    /// The first release did not record what an acceptance found made. It is what this one asked for and did not
    /// make, where an earlier one made it in the same project.
    pub(super) fn infer_reliance(&mut self, earlier: &Self) {
        let Some(edits) = self.edits.as_mut().filter(|_| earlier.proposal.project == self.proposal.project) else {
            return;
        };
        for theirs in earlier.edits.iter().flatten() {
            for change in theirs.receipt.iter().flat_map(|receipt| receipt.made()) {
                let is_own = edits.iter().flat_map(|edit| &edit.receipt).any(|it| it.wanted().contains(&change));
                if is_own || !asks_for(&self.proposal.change, &change) {
                    continue;
                }
                let is_same_file = |edit: &FileEdit| real_path(&edit.path) == real_path(&theirs.path);
                if !edits.iter().any(is_same_file) {
                    let receipt = apply(&[], theirs.after.as_deref()).ok().map(|edited| edited.receipt);
                    edits.push(FileEdit { before: theirs.after.clone(), receipt, ..theirs.clone() });
                }
                let receipts = edits.iter_mut().filter(|edit| is_same_file(edit)).flat_map(|edit| &mut edit.receipt);
                receipts.for_each(|receipt| receipt.rely_on(change.clone()));
            }
        }
    }

    /// Whether this decision still answers a proposal, so that it need not be shown.
    pub(crate) fn settles(&self, proposal: &Proposal) -> bool {
        let decided = &self.proposal;
        let is_regrouped = (self.project == proposal.project || self.project.is_empty())
            && (&decided.agent, decided.kind) == (&proposal.agent, proposal.kind)
            && decided.origin.is_same_pattern(&proposal.origin);
        let sessions = decided.evidence.sessions;
        let has_grown = proposal.evidence.sessions >= sessions.saturating_add(sessions.max(MIN_NEW_SESSIONS));
        (decided.id == proposal.id || is_regrouped) && (self.edits.is_some() || !has_grown)
    }
}
