//! The Principal's decisions. An edit is recorded as an intent, made, verified, and then settled,
//! so that the next run can finish or take back what a crash left half done.

mod decision;
mod undo;

use std::path::{Path, PathBuf};

use decision::Handover;
pub use decision::{Accepted, Decided, Standing};
use failstream_hook::Home;
use failstream_policy::edit::read_file;
use failstream_store::{Journal, Page, Store};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
pub use undo::{Undoing, plan_undo};

use crate::patch::{Waiting, WaitingList};
use crate::plan::FileEdit;
use crate::{Error, Kind, hook};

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
        proposal: Box<Decided>,
        edits: Vec<FileEdit>,
        /// The edits include those that were found made. The first release left them out.
        #[serde(default)]
        is_complete: bool,
    },
    /// A patch that held this change was found merged. We wrote no file, so there is nothing to settle.
    Merged {
        proposal: Box<Decided>,
        edits: Vec<FileEdit>,
        merged_at: Timestamp,
    },
    Reject {
        proposal: Box<Decided>,
        reason: Option<String>,
    },
    Undo {
        id: String,
        edits: Vec<FileEdit>,
        #[serde(default)]
        handovers: Vec<Handover>,
    },
    /// Settles the `accept` or `undo` before it.
    Done,
    Abandoned {
        reason: String,
    },
    /// Stands for an entry that is damaged or missing. The intent before it counts as done, as nearly all are.
    Lost,
}

impl Entry {
    fn lost(who: String) -> Self {
        Self { at: Timestamp::now(), who, event: Event::Lost }
    }
}

#[derive(Debug)]
pub struct Ledger {
    journal: Journal,
    home: Home,
    waiting: WaitingList,
    who: String,
    entries: Vec<Entry>,
    /// What became of damaged entries, and of edits that a crash had left unsettled.
    pub recoveries: Vec<String>,
}

impl Ledger {
    pub fn open(store: &Store, who: String) -> Result<Self, Error> {
        let mut ledger = Self::read(store, who)?;
        if ledger.unsettled().is_some() {
            ledger.exclusively(|_| Ok(()))?;
        } else if !ledger.is_published() {
            // A store that cannot be written is still read.
            let _ = ledger.exclusively(|_| Ok(()));
        }
        ledger.notice_merges();
        Ok(ledger)
    }

    /// The changes that were printed in a patch, and are not merged yet.
    pub fn waiting(&self) -> Vec<Waiting> {
        self.waiting.all()
    }

    pub fn await_merge(&self, change: &Waiting) -> Result<(), Error> {
        self.waiting.add(change)
    }

    fn notice_merges(&mut self) {
        for waiting in self.waiting() {
            let Some(merged_at) = waiting.merged_at() else { continue };
            let (id, proposal) =
                (waiting.proposal.id.clone(), Box::new(Decided { is_merged: true, ..waiting.proposal }));
            let recorded = self.exclusively(|ledger| {
                if ledger.find(&id).is_none_or(|standing| standing.edits.is_none()) {
                    ledger.record(Event::Merged { proposal, edits: waiting.edits, merged_at })?;
                }
                ledger.waiting.remove(&id)
            });
            self.recoveries
                .extend(recorded.err().map(|error| format!("{id} is merged, but cannot be recorded: {error}")));
        }
    }

    /// With no attempt to settle what a crash left.
    pub fn read_only(store: &Store) -> Result<Self, Error> {
        Self::read(store, String::new())
    }

    /// Whether the hook's file says what the decisions do.
    pub fn is_published(&self) -> bool {
        hook::is_current(&self.home, &self.standing())
    }

    /// The changes in force, with no attempt to settle what a crash left.
    pub fn accepted(store: &Store) -> Result<Vec<Accepted>, Error> {
        let all = Self::read_only(store)?.standing().into_iter().filter_map(Accepted::of);
        Ok(all.filter(|it| it.kind != Kind::Hook).collect())
    }

    /// Sets damaged entries aside, and gives their paths. The caller holds the store alone.
    pub fn repair(store: &Store) -> Result<Vec<PathBuf>, Error> {
        let damaged = store.repair_journal(&Entry::lost("repair".to_owned()))?;
        let ledger = Self::read_only(store)?;
        ledger.publish()?;
        Ok(damaged)
    }

    fn read(store: &Store, who: String) -> Result<Self, Error> {
        let mut ledger = Self {
            journal: store.journal(),
            home: Home::of(store),
            waiting: WaitingList::of(store),
            who,
            entries: Vec::new(),
            recoveries: Vec::new(),
        };
        ledger.recoveries = ledger.load()?;
        Ok(ledger)
    }

    /// Gives a message for each damaged entry.
    fn load(&mut self) -> Result<Vec<String>, Error> {
        let mut damage = Vec::new();
        let entry = |page| match page {
            Page::Whole(entry) => entry,
            Page::Gap => Entry::lost(String::new()),
            Page::Damaged(error) => {
                damage.push(format!("a decision may be missing: {error}"));
                Entry::lost(String::new())
            }
        };
        self.entries = self.journal.read()?.into_iter().map(entry).collect();
        Ok(damage)
    }

    /// Oldest first.
    pub fn standing(&self) -> Vec<Standing> {
        let mut standing: Vec<Standing> = Vec::new();
        for (index, Entry { at, who, event }) in self.entries.iter().enumerate() {
            let is_done = matches!(self.entries.get(index + 1), Some(Entry { event: Event::Done | Event::Lost, .. }));
            let (at, proposal, edits) = match event {
                Event::Accept { proposal, edits, .. } if is_done => (at, proposal, Some(edits.clone())),
                Event::Merged { proposal, edits, merged_at } => (merged_at, proposal, Some(edits.clone())),
                Event::Reject { proposal, .. } => (at, proposal, None),
                Event::Undo { id, handovers, .. } if is_done => {
                    standing.retain(|earlier| earlier.proposal.id != *id);
                    for handover in handovers {
                        standing.iter_mut().for_each(|heir| heir.take_over(handover));
                    }
                    continue;
                }
                _ => continue,
            };
            standing.retain(|earlier| earlier.proposal.id != proposal.id);
            let (project, proposal) = (proposal.project.clone(), Decided::clone(proposal));
            let mut decision =
                Standing { at: *at, who: who.clone(), project, proposal, edits, firings: Vec::new(), is_stale: false };
            if let Event::Accept { is_complete: false, .. } = event {
                standing.iter().for_each(|earlier| decision.infer_reliance(earlier));
            }
            standing.push(decision);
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
            let mut edits = plan()?;
            for other in ledger.standing().into_iter().filter_map(|standing| standing.edits).flatten() {
                edits.iter_mut().for_each(|edit| edit.share_folders(&other));
            }
            let intent = Event::Accept { proposal: Box::new(proposal), edits: edits.clone(), is_complete: true };
            ledger.carry_out(intent, &edits)?;
            Ok(Some(edits))
        })
    }

    pub fn reject(&mut self, proposal: Decided, reason: Option<String>) -> Result<(), Error> {
        self.exclusively(|ledger| match ledger.find(&proposal.id) {
            Some(Standing { edits: Some(_), .. }) => Err(Error::InForce(proposal.id)),
            _ => {
                ledger.waiting.remove(&proposal.id)?;
                ledger.record(Event::Reject { proposal: Box::new(proposal), reason })
            }
        })
    }

    /// What [`Self::undo`] would do. Unless it `is_forced`, a file that is out of reach is an error.
    pub fn plan_undo(&self, id: &str, is_forced: bool) -> Result<Undoing, Error> {
        let decision = self.find(id).ok_or_else(|| Error::Undecided(id.to_owned()))?;
        let made = decision.edits.unwrap_or_default();
        for edit in made.iter().filter(|edit| !is_forced && edit.has_effect()) {
            edit.check_in_reach(Path::new(&decision.proposal.project))?;
        }
        self.plan_undo_of(id, &made)
    }

    /// Takes back an acceptance or a rejection.
    pub fn undo(&mut self, id: &str, is_forced: bool) -> Result<Undoing, Error> {
        self.exclusively(|ledger| {
            let undoing = ledger.plan_undo(id, is_forced)?;
            let made = ledger.find(id).and_then(|standing| standing.edits).unwrap_or_default();
            let (edits, handovers) = (undoing.edits.clone(), undoing.handovers.clone());
            ledger.carry_out(Event::Undo { id: id.to_owned(), edits, handovers }, &undoing.edits)?;
            made.iter().for_each(FileEdit::tidy);
            Ok(undoing)
        })
    }

    fn plan_undo_of(&self, id: &str, made: &[FileEdit]) -> Result<Undoing, Error> {
        let standing = self.standing();
        let mut sides = standing.split(|decision| decision.proposal.id == id);
        plan_undo(made, sides.next().unwrap_or_default(), sides.next().unwrap_or_default())
    }

    fn find(&self, id: &str) -> Option<Standing> {
        self.standing().into_iter().find(|standing| standing.proposal.id == id)
    }

    fn exclusively<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        self.journal.lock()?;
        let outcome = self.catch_up().and_then(|()| work(self));
        let published = self.publish();
        self.journal.unlock();
        outcome.and_then(|done| published.map(|()| done))
    }

    fn publish(&self) -> Result<(), Error> {
        hook::publish(&self.home, &self.standing()).map_err(|error| Error::Hook(error.to_string()))
    }

    fn catch_up(&mut self) -> Result<(), Error> {
        self.load()?;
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
            Some(Event::Accept { edits, .. }) => keep_if_whole(edits),
            Some(Event::Undo { id, edits, .. }) => self.finish_undo(id, edits).map(|()| true),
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

    fn finish_undo(&self, id: &str, intended: &[FileEdit]) -> Result<(), Error> {
        let Some(Standing { edits: Some(made), proposal, .. }) = self.find(id) else { return Ok(()) };
        let mut left = Vec::new();
        for edit in &made {
            let Some(intent) = intended.iter().find(|intent| intent.path == edit.path) else { continue };
            if read_file(&edit.path)? != intent.after {
                edit.check_in_reach(Path::new(&proposal.project))?;
                left.push(edit.clone());
            }
        }
        self.plan_undo_of(id, &left)?.edits.iter().try_for_each(FileEdit::write)?;
        made.iter().for_each(FileEdit::tidy);
        Ok(())
    }

    fn record(&mut self, event: Event) -> Result<(), Error> {
        let entry = Entry { at: Timestamp::now(), who: self.who.clone(), event };
        self.journal.append(&entry)?;
        self.entries.push(entry);
        Ok(())
    }
}

/// Tells whether all of an acceptance's edits were made, and takes them back if only some were.
fn keep_if_whole(edits: &[FileEdit]) -> Result<bool, Error> {
    let made = plan_undo(edits, &[], &[])?.edits;
    let is_whole = made.len() == edits.iter().filter(|edit| edit.has_effect()).count();
    if !is_whole {
        made.iter().try_for_each(FileEdit::write)?;
        edits.iter().for_each(FileEdit::tidy);
    }
    Ok(is_whole)
}
