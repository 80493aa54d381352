//! The Principal's decisions. An edit is recorded as an intent, made, verified, and then settled,
//! so that the next run can finish or take back what a crash left half done.

use std::collections::BTreeMap;
use std::path::PathBuf;

use failstream_store::{Journal, Store};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::plan::{FileEdit, plan_undo};
use crate::proposal::{Change, Kind, Origin, Proposal};

/// A rejected proposal returns when its sessions have doubled, and grown by at least this many.
const MIN_NEW_SESSIONS: u64 = 3;

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Entry {
    at: Timestamp,
    who: String,
    #[serde(flatten)]
    event: Event,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Event {
    Accept {
        proposal: Decided,
        edits: Vec<FileEdit>,
    },
    Reject {
        proposal: Decided,
        reason: Option<String>,
    },
    Undo {
        id: String,
        edits: Vec<FileEdit>,
    },
    /// Settles the `accept` or `undo` before it.
    Done,
    Abandoned {
        reason: String,
    },
}

/// A proposal as it was decided. It quotes no log, so that `forget` need not rewrite the ledger.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Decided {
    pub id: String,
    pub kind: Kind,
    pub agent: String,
    pub project: String,
    pub title: String,
    pub change: Change,
    pub origin: Origin,
    pub evidence: Basis,
    pub classifier_versions: BTreeMap<String, u32>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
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
}

/// A change in force, as it is shown.
#[derive(Debug, Serialize)]
pub struct Accepted {
    pub id: String,
    pub kind: Kind,
    pub agent: String,
    pub project: String,
    pub title: String,
    #[serde(flatten)]
    pub change: Change,
    pub files: Vec<PathBuf>,
    pub accepted_at: Timestamp,
    pub accepted_by: String,
}

#[derive(Debug)]
pub struct Ledger {
    journal: Journal,
    who: String,
    entries: Vec<Entry>,
    /// What became of edits that a crash had left unsettled.
    pub recoveries: Vec<String>,
}

impl Ledger {
    pub fn open(store: &Store, who: String) -> Result<Self, Error> {
        let mut ledger = Self::read(store, who)?;
        if ledger.unsettled().is_some() {
            ledger.exclusively(|_| Ok(()))?;
        }
        Ok(ledger)
    }

    /// The changes in force, with no attempt to settle what a crash left.
    pub fn accepted(store: &Store) -> Result<Vec<Accepted>, Error> {
        Ok(Self::read(store, String::new())?.standing().into_iter().filter_map(Accepted::of).collect())
    }

    fn read(store: &Store, who: String) -> Result<Self, Error> {
        let journal = store.journal();
        Ok(Self { entries: journal.read()?, journal, who, recoveries: Vec::new() })
    }

    /// Oldest first.
    pub fn standing(&self) -> Vec<Standing> {
        let mut standing: Vec<Standing> = Vec::new();
        for (index, Entry { at, who, event }) in self.entries.iter().enumerate() {
            let is_done = matches!(self.entries.get(index + 1), Some(Entry { event: Event::Done, .. }));
            let (id, decision) = match event {
                Event::Accept { proposal, edits } if is_done => (&proposal.id, Some((proposal, Some(edits.clone())))),
                Event::Reject { proposal, .. } => (&proposal.id, Some((proposal, None))),
                Event::Undo { id, .. } if is_done => (id, None),
                _ => continue,
            };
            standing.retain(|earlier| earlier.proposal.id != *id);
            standing.extend(decision.map(|(proposal, edits)| Standing {
                at: *at,
                who: who.clone(),
                project: proposal.project.clone(),
                proposal: proposal.clone(),
                edits,
            }));
        }
        standing
    }

    /// `plan` runs under the lock, just before the writes. None: the proposal was accepted already.
    pub fn accept(
        &mut self,
        proposal: Decided,
        plan: impl FnOnce() -> Result<Vec<FileEdit>, Error>,
    ) -> Result<Option<Vec<FileEdit>>, Error> {
        self.exclusively(|ledger| {
            if ledger.find(&proposal.id).is_some_and(|standing| standing.edits.is_some()) {
                return Ok(None);
            }
            let edits = plan()?;
            ledger.carry_out(Event::Accept { proposal, edits: edits.clone() }, &edits)?;
            Ok(Some(edits))
        })
    }

    pub fn reject(&mut self, proposal: Decided, reason: Option<String>) -> Result<(), Error> {
        self.exclusively(|ledger| match ledger.find(&proposal.id) {
            Some(Standing { edits: Some(_), .. }) => Err(Error::InForce(proposal.id)),
            _ => ledger.record(Event::Reject { proposal, reason }),
        })
    }

    /// Takes back an acceptance or a rejection, and gives the edits that this took.
    pub fn undo(&mut self, id: &str) -> Result<Vec<FileEdit>, Error> {
        self.exclusively(|ledger| {
            let standing = ledger.find(id).ok_or_else(|| Error::Undecided(id.to_owned()))?;
            let edits = plan_undo(&standing.edits.unwrap_or_default())?;
            ledger.carry_out(Event::Undo { id: id.to_owned(), edits: edits.clone() }, &edits)?;
            Ok(edits)
        })
    }

    fn find(&self, id: &str) -> Option<Standing> {
        self.standing().into_iter().find(|standing| standing.proposal.id == id)
    }

    fn exclusively<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        self.journal.lock()?;
        let outcome = self.catch_up().and_then(|()| work(self));
        self.journal.unlock();
        outcome
    }

    fn catch_up(&mut self) -> Result<(), Error> {
        self.entries = self.journal.read()?;
        if let Some((verb, id)) = self.unsettled().map(|(verb, id)| (verb, id.to_owned())) {
            let fate = if self.settle("it was interrupted")? { "is complete" } else { "did not take effect" };
            self.recoveries.push(format!("an interrupted `{verb} {id}` {fate}"));
        }
        Ok(())
    }

    fn unsettled(&self) -> Option<(&'static str, &str)> {
        match &self.entries.last()?.event {
            Event::Accept { proposal, .. } => Some(("accept", &proposal.id)),
            Event::Undo { id, .. } => Some(("undo", id)),
            _ => None,
        }
    }

    fn carry_out(&mut self, intent: Event, edits: &[FileEdit]) -> Result<(), Error> {
        self.record(intent)?;
        match edits.iter().try_for_each(FileEdit::write) {
            Ok(()) => self.record(Event::Done),
            Err(error) if self.settle(&error.to_string())? => {
                self.recoveries.push(format!("{error}, but the edit holds"));
                Ok(())
            }
            Err(error) => Err(error),
        }
    }

    /// Settles the last intent by what the files hold, and tells whether it took effect. Half an
    /// acceptance is taken back, and half an undo is finished: in doubt, the change is not made.
    fn settle(&mut self, reason: &str) -> Result<bool, Error> {
        let attempt = match self.entries.last().map(|entry| &entry.event) {
            Some(Event::Accept { edits, .. }) => plan_undo(edits).and_then(|made| match made.len() == edits.len() {
                true => Ok(true),
                false => made.iter().try_for_each(FileEdit::write).map(|()| false),
            }),
            Some(Event::Undo { id, .. }) => {
                let made = self.find(id).and_then(|standing| standing.edits).unwrap_or_default();
                plan_undo(&made).and_then(|left| left.iter().try_for_each(FileEdit::write)).map(|()| true)
            }
            _ => return Ok(true),
        };
        // A file that cannot be read must not block the ledger for ever.
        let (is_done, reason) = match attempt {
            Ok(is_done) => (is_done, reason.to_owned()),
            Err(error) => {
                self.recoveries.push(format!("{error}; check that file yourself"));
                (false, format!("{reason}; then {error}"))
            }
        };
        self.record(if is_done { Event::Done } else { Event::Abandoned { reason } })?;
        Ok(is_done)
    }

    fn record(&mut self, event: Event) -> Result<(), Error> {
        let entry = Entry { at: Timestamp::now(), who: self.who.clone(), event };
        self.journal.append(&entry)?;
        self.entries.push(entry);
        Ok(())
    }
}

impl Decided {
    pub fn new(proposal: &Proposal, classifier_versions: BTreeMap<String, u32>) -> Self {
        let Proposal { id, kind, agent, project, title, change, origin, evidence, .. } = proposal.clone();
        let (session_ids, call_ids) = evidence.examples.into_iter().map(|it| (it.session_id, it.call_id)).unzip();
        let evidence = Basis {
            sessions: evidence.sessions,
            calls: evidence.calls,
            first_seen: evidence.first_seen,
            last_seen: evidence.last_seen,
            session_ids,
            call_ids,
        };
        Self { id, kind, agent, project, title, change, origin, evidence, classifier_versions }
    }
}

impl Accepted {
    pub fn of(standing: Standing) -> Option<Self> {
        let files = standing.edits?.into_iter().map(|edit| edit.path).collect();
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
    /// Whether this decision still answers a proposal, so that it need not be shown.
    pub(crate) fn settles(&self, proposal: &Proposal) -> bool {
        let decided = &self.proposal;
        let is_regrouped = self.project == proposal.project
            && (&decided.agent, decided.kind) == (&proposal.agent, proposal.kind)
            && (&decided.origin.template, &decided.origin.subject)
                == (&proposal.origin.template, &proposal.origin.subject);
        let sessions = decided.evidence.sessions;
        let has_grown = proposal.evidence.sessions >= sessions + sessions.max(MIN_NEW_SESSIONS);
        (decided.id == proposal.id || is_regrouped) && (self.edits.is_some() || !has_grown)
    }
}
