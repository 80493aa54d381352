//! The store: immutable Parquet files, made visible by atomic commits. See `docs/store.md`.
//!
//! Internal to failstream: the public interface is the command line and its SQL views.

mod commit;
mod erase;
mod error;
mod journal;
mod schema;
mod snapshot;
mod transaction;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use error::Error;
use error::{At, Result};
pub use journal::Journal;
pub use schema::tables;
pub use snapshot::Snapshot;
pub use transaction::Transaction;

/// The format that this release writes, and the newest that it opens.
pub const FORMAT: u32 = 1;
const MARKER: &str = "failstream-store.json";

/// The part of the marker and of a commit that every format keeps.
#[derive(Serialize, Deserialize)]
struct Versioned {
    format: u32,
}

#[derive(Debug)]
pub struct Store {
    root: PathBuf,
    /// Shared by readers and writers; `forget`, which deletes files, needs it alone.
    lock: File,
}

impl Store {
    pub fn open(root: &Path) -> Result<Self> {
        let marker = root.join(MARKER);
        if !marker.try_exists().at(&marker)? {
            return Err(Error::Missing(root.to_owned()));
        }
        read_versioned::<Versioned>(&marker)?;
        let lock = File::open(&marker).at(&marker)?;
        lock.lock_shared().at(&marker)?;
        Ok(Self { root: std::path::absolute(root).at(root)?, lock })
    }

    pub fn open_or_create(root: &Path) -> Result<Self> {
        match Self::open(root) {
            Err(Error::Missing(_)) => {
                create_private_dir(root)?;
                match publish(&root.join(MARKER), &Versioned { format: FORMAT }) {
                    // Another process was first.
                    Err(Error::Io { source, .. }) if source.kind() == io::ErrorKind::AlreadyExists => {}
                    other => other?,
                }
                Self::open(root)
            }
            other => other,
        }
    }

    /// Where reports go unless the user names a folder.
    pub fn reports_dir(&self) -> PathBuf {
        self.root.join("reports")
    }

    /// Gives up the shared lock, and waits until no other process uses the store.
    pub fn lock_exclusively(&self) -> Result<()> {
        self.lock.unlock().and_then(|()| self.lock.lock()).at(&self.root)
    }
}

/// Creates a folder, and its parents, for the owner alone.
pub fn create_private_dir(path: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).at(path)
}

/// Checks the format first, so that a newer file is refused by name and not as damage.
fn read_versioned<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).at(path)?;
    let Versioned { format } = serde_json::from_slice(&bytes).map_err(Error::damaged(path))?;
    if format > FORMAT {
        return Err(Error::NewerFormat { path: path.to_owned(), format });
    }
    serde_json::from_slice(&bytes).map_err(Error::damaged(path))
}

/// Makes a new JSON file appear whole or not at all.
fn publish(path: &Path, content: &impl Serialize) -> Result<()> {
    let mut file = temporary_beside(path)?;
    serde_json::to_vec_pretty(content).map_err(io::Error::from).and_then(|bytes| file.write_all(&bytes)).at(path)?;
    persist(file, path)
}

fn temporary_beside(path: &Path) -> Result<tempfile::NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    create_private_dir(folder)?;
    tempfile::NamedTempFile::new_in(folder).at(folder)
}

fn persist(file: tempfile::NamedTempFile, path: &Path) -> Result<()> {
    file.as_file().sync_all().at(path)?;
    file.persist_noclobber(path).map_err(|error| error.error).at(path)?;
    // A commit must not reach the disk before the names of the files that it lists.
    #[cfg(unix)]
    if let Some(folder) = path.parent() {
        File::open(folder).and_then(|folder| folder.sync_all()).at(folder)?;
    }
    Ok(())
}

/// The entries of a folder that may not exist yet.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        listing => listing.at(folder)?.map(|entry| Ok(entry.at(folder)?.path())).collect(),
    }
}
