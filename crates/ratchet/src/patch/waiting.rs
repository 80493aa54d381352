//! Changes that were printed in a patch. They are no decisions until they are merged, so they wait beside the ledger.

use std::fs;
use std::path::PathBuf;

use failstream_policy::edit::{read_file, replace_file};
use failstream_store::{Store, create_private_dir};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::history;
use crate::Error;
use crate::ledger::Decided;
use crate::plan::FileEdit;

#[derive(Debug, Serialize, Deserialize)]
pub struct Waiting {
    pub proposal: Decided,
    pub repository: PathBuf,
    pub edits: Vec<FileEdit>,
    pub printed_at: Timestamp,
    /// In its patch.
    pub position: usize,
}

impl Waiting {
    pub(crate) fn merged_at(&self) -> Option<Timestamp> {
        history::held_since(&self.repository, &self.edits)
    }
}

/// A file for each proposal, so that a later patch replaces the earlier one.
#[derive(Debug)]
pub(crate) struct WaitingList(PathBuf);

impl WaitingList {
    pub fn of(store: &Store) -> Self {
        Self(store.patches_dir())
    }

    fn file(&self, id: &str) -> PathBuf {
        self.0.join(format!("{id}.json"))
    }

    /// In the order of their edits. What cannot be read is passed over.
    pub fn all(&self) -> Vec<Waiting> {
        let read = |entry: fs::DirEntry| {
            let waiting: Waiting = serde_json::from_str(&read_file(&entry.path()).ok()??).ok()?;
            (self.file(&waiting.proposal.id) == entry.path()).then_some(waiting)
        };
        let mut all: Vec<_> = fs::read_dir(&self.0).into_iter().flatten().flatten().filter_map(read).collect();
        all.sort_by_key(|it| (it.printed_at, it.position));
        all
    }

    pub fn add(&self, waiting: &Waiting) -> Result<(), Error> {
        create_private_dir(&self.0)?;
        let (file, text) = (self.file(&waiting.proposal.id), serde_json::to_string(waiting)?);
        Ok(replace_file(&file, read_file(&file)?.as_deref(), Some(&text))?)
    }

    pub fn remove(&self, id: &str) -> Result<(), Error> {
        let file = self.file(id);
        Ok(replace_file(&file, read_file(&file)?.as_deref(), None)?)
    }
}
