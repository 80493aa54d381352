//! Compares the real working tree with what a session's calls imply. It reverts nothing.

mod cause;
mod finding;
mod git;
mod snapshot;

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use failstream_model::digest;
use serde::{Deserialize, Serialize};

pub use cause::Cause;
use cause::{Span, explain, key_of};
pub use finding::TreeChange;
pub use git::{Git, fields as git_fields};
pub(crate) use snapshot::change_time;
use snapshot::{Change, Content, FileTime, Snapshot};

use crate::event::{Event, Happening};
use crate::facts::{Call, Part};
use crate::home::checked;
use crate::modes::{Mode, Place, Protection, targets};
use crate::{Client, Home, Result};

/// Every command is followed by a comparison. So is each run of this many edits, or of calls of any kind.
const EDITS_PER_COMPARISON: usize = 5;
const CALLS_PER_COMPARISON: usize = 10;
/// Leaves the hook time for its answer.
const GIT_PATIENCE: Duration = Duration::from_millis(1800);
/// After this many comparisons in a row have failed, the audit is off.
const MAX_FAILURES: u8 = 3;
const MAX_SPANS: usize = 100;
const MAX_READ_FILES: usize = 500;
const MAX_REPORTED: usize = 500;
const MAX_WAITING_NOTES: usize = 6;

/// What the hook remembers of a session's audit. The snapshot has a file of its own, since most events do not need it.
#[derive(Default, Serialize, Deserialize)]
pub struct Audit {
    /// The checkout that the snapshot is of.
    checkout: Option<PathBuf>,
    failures: u8,
    spans: Vec<Span>,
    /// Since the last comparison.
    calls: usize,
    last_event: FileTime,
    last_call: Option<String>,
    last_compared_call: Option<String>,
    /// The hashes of the paths that the agent has read or edited.
    read: VecDeque<i64>,
    /// What protected files held before their change was reported. Putting that back raises nothing.
    reported: BTreeMap<String, Content>,
    patches: u64,
    /// Some events carry nothing to the model.
    notes: Vec<String>,
}

impl Audit {
    /// For a new mode, which starts from the tree as it is.
    pub fn restarted(self) -> Self {
        Self { patches: self.patches, read: self.read, spans: self.spans, ..Self::default() }
    }

    pub fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes)
    }
}

#[derive(Default)]
pub struct Seen {
    pub for_person: Vec<String>,
    /// By the session's own calls.
    pub changed: Vec<String>,
}

pub struct Auditor<'a> {
    pub client: Client,
    pub event: &'a Event,
    pub home: &'a Home,
    pub mode: Mode,
    pub place: &'a Place,
    pub protection: Protection,
}

impl Auditor<'_> {
    /// `is_denied` says that the call of this event will not run.
    pub fn hear(&self, audit: &mut Audit, is_denied: bool) -> Result<Seen> {
        let mut seen = Seen::default();
        if audit.failures >= MAX_FAILURES {
            return Ok(seen);
        }
        if !self.place.is_in_git {
            audit.failures = MAX_FAILURES;
            seen.for_person.push("The audit of the working tree is off, since this is no git checkout.".to_owned());
            return Ok(seen);
        }
        let now = self.home.file_time()?;
        let is_due = self.follow(audit, now, is_denied);
        audit.last_event = now;
        let is_moving = audit.checkout.as_ref() != Some(&self.place.checkout);
        if !is_due && !is_moving {
            return Ok(seen);
        }
        match self.look(audit, now, is_moving, &mut seen) {
            Ok(()) => audit.failures = 0,
            // A mode's denials must not be lost with it.
            Err(error) => {
                audit.failures += 1;
                self.home
                    .leave_trouble(Some(self.client.name()), &format!("the working tree was not compared: {error}"));
                let off = "The audit of the working tree is off for this session, and `failstream doctor` says why.";
                seen.for_person.extend((audit.failures == MAX_FAILURES).then(|| off.to_owned()));
            }
        }
        Ok(seen)
    }

    /// Notes what the event implies, and says whether a comparison is due.
    fn follow(&self, audit: &mut Audit, now: FileTime, is_denied: bool) -> bool {
        let checkout = &self.place.checkout;
        audit.spans.drain(..audit.spans.len().saturating_sub(MAX_SPANS));
        let mut end = |is_over: &dyn Fn(&Span) -> bool| {
            let open = audit.spans.iter_mut().filter(|span| span.end.is_none() && is_over(span));
            open.map(|span| span.end = Some(now)).count() > 0
        };
        match &self.event.happening {
            Happening::Before(call) if !is_denied => audit.spans.extend(Span::of(call, checkout, now)),
            Happening::After(call, _) => {
                let key = key_of(call);
                if !end(&|span| span.key == key) {
                    audit.spans.extend(Span::of(call, checkout, audit.last_event).map(|it| Span::ended(it, now)));
                }
                self.note_reading(audit, call);
                (audit.calls, audit.last_call) = (audit.calls + 1, call.id.clone());
                let ended = || audit.spans.iter().filter(|span| span.end.is_some());
                return audit.calls >= CALLS_PER_COMPARISON
                    || ended().count() >= EDITS_PER_COMPARISON
                    || ended().any(|span| !span.is_edit() || self.mode == Mode::Audit);
            }
            // A call that the client turns down has no event of its own.
            Happening::Step(calls) => {
                audit.spans.retain(|span| span.end.is_some() || calls.iter().all(|(call, _)| key_of(call) != span.key));
            }
            Happening::TurnEnd | Happening::Prompt => {
                end(&|_| true);
                return true;
            }
            _ => {}
        }
        false
    }

    fn note_reading(&self, audit: &mut Audit, call: &Call) {
        for path in targets::mentioned(call, Part::is_read_only) {
            if let Some(hash) = targets::relative(&path, &self.place.checkout).map(|it| digest(&it))
                && !audit.read.contains(&hash)
            {
                audit.read.push_back(hash);
            }
        }
        audit.read.drain(..audit.read.len().saturating_sub(MAX_READ_FILES));
    }

    fn look(&self, audit: &mut Audit, now: FileTime, is_moving: bool, seen: &mut Seen) -> Result<()> {
        let (folder, deadline) = (self.home.audit_folder(&self.event.session_id), Some(Instant::now() + GIT_PATIENCE));
        let git = |checkout: &Path| Git { folder: folder.join("git"), checkout: checkout.to_owned(), deadline };
        let (file, is_urgent) = (folder.join("git/snapshot"), |path: &str| self.protection.covers(path));
        let is_there = |checkout: &PathBuf| checkout.is_dir() && file.exists();
        if let Some(git) = audit.checkout.clone().filter(is_there).map(|checkout| git(&checkout)) {
            let earlier: Snapshot = checked::read(&file)?;
            let later = earlier.retake(&git, now, is_urgent)?;
            self.report(audit, &git, earlier.changes_to(&later, &git.checkout), seen)?;
            audit.spans.retain(|span| span.end.is_none());
            (audit.calls, audit.last_compared_call) = (0, audit.last_call.clone());
            checked::replace(&file, &later)?;
        }
        if is_moving || !file.exists() {
            let git = git(&self.place.checkout);
            git.create()?;
            checked::replace(&file, &Snapshot::default().retake(&git, now, is_urgent)?)?;
            audit.checkout = Some(git.checkout);
        }
        Ok(())
    }

    fn report(&self, audit: &mut Audit, git: &Git, changes: Vec<Change>, seen: &mut Seen) -> Result<()> {
        let own_folder = self.home.folder().parent().and_then(|it| it.canonicalize().ok());
        let mut groups: BTreeMap<_, Vec<&Change>> = BTreeMap::new();
        for change in &changes {
            let (cause, place) = explain(change, &audit.spans, audit.read.contains(&digest(&change.path)));
            let is_output = cause == Cause::SideEffect
                && place.is_some_and(|place| audit.spans[place].has_as_output(change, &self.protection));
            let is_ours = own_folder.as_ref().is_some_and(|it| git.checkout.join(&change.path).starts_with(it));
            if !is_output && !is_ours && audit.reported.get(&change.path) != Some(&change.after) {
                groups.entry((!self.protection.covers(&change.path), cause, place)).or_default().push(change);
            }
        }
        let mut found = Vec::new();
        for (&(is_free, cause, place), changes) in &groups {
            let span = place.map(|place| &audit.spans[place]);
            let mut finding = TreeChange {
                agent: self.client.name().to_owned(),
                session_id: self.event.session_id.clone(),
                at: jiff::Timestamp::now().as_microsecond(),
                project: self.place.project.clone(),
                checkout: git.checkout.clone(),
                mode: self.mode,
                cause,
                is_protected: !is_free,
                paths: changes.iter().map(|it| it.path.clone()).collect(),
                after_call: audit.last_compared_call.clone(),
                by_call: audit.last_call.clone(),
                call: span.and_then(|it| it.call_id.clone()),
                call_label: span.map(|it| it.label.clone()),
                patch: None,
                uncopied: changes.iter().filter(|it| !it.can_be_undone()).count(),
            };
            seen.changed.extend(finding.paths.iter().filter(|_| span.is_some()).cloned());
            if finding.is_discrepancy() || self.mode == Mode::Audit {
                finding.patch = self.keep_patch(audit, git, changes)?;
                found.push(finding);
            }
        }
        self.home.record_changes(&found)?;
        seen.for_person.extend(found.iter().filter(|it| it.is_protected).map(TreeChange::for_person));
        audit.notes.extend(found.iter().filter(|it| it.is_discrepancy()).map(TreeChange::for_agent));
        audit.notes.truncate(MAX_WAITING_NOTES);
        for change in groups.iter().filter(|((is_free, ..), _)| !is_free).flat_map(|(_, changes)| changes) {
            if audit.reported.len() < MAX_REPORTED {
                audit.reported.entry(change.path.clone()).or_insert_with(|| change.before.clone());
            }
        }
        Ok(())
    }

    fn keep_patch(&self, audit: &mut Audit, git: &Git, changes: &[&Change]) -> Result<Option<PathBuf>> {
        let Some(patch) = snapshot::patch(git, changes)? else { return Ok(None) };
        audit.patches += 1;
        let path = git.folder.with_file_name(format!(
            "{}-{:08x}.patch",
            audit.patches,
            digest(&String::from_utf8_lossy(&patch)) as u32
        ));
        fs::write(&path, patch)?;
        Ok(Some(path))
    }
}
