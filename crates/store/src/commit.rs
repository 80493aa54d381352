//! The record that makes files part of the store.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(crate) const COMMITS: &str = "commits";

/// The live files are all that any commit added, less all that any removed. Commits therefore
/// need no order, and writers no coordinator.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Commit {
    pub format: u32,
    pub added: Vec<DataFile>,
    pub removed: Vec<DataFile>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct DataFile {
    pub table: String,
    pub name: String,
    pub bytes: u64,
}

impl DataFile {
    pub fn path(&self, root: &Path) -> PathBuf {
        table_dir(root, &self.table).join(&self.name)
    }
}

pub(crate) fn table_dir(root: &Path, table: &str) -> PathBuf {
    root.join("data").join(table)
}
