//! The store: immutable Parquet files, made visible by atomic commits. See `docs/store.md`.
//!
//! Internal to failstream: the public interface is the command line and its SQL views.

mod bucket;
mod cache;
mod commit;
mod compact;
mod erase;
mod error;
mod journal;
mod medium;
mod merge;
mod reclaim;
mod repair;
mod schema;
mod snapshot;
mod transaction;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use bucket::Bucket;
pub use bucket::BucketUrl;
pub use cache::{Cache, CachedFile};
pub use compact::Compacted;
pub use error::Error;
use error::{At, Result};
pub use journal::{Journal, Page};
pub use medium::create_private_dir;
use medium::{DRAFT, Folder, Medium, from_versioned};
pub use schema::tables;
pub use snapshot::Snapshot;
pub use transaction::Transaction;

/// The format that this release writes, and the newest that it opens.
pub const FORMAT: u32 = 1;
const MARKER: &str = "failstream-store.json";
const REPORTS: &str = "reports";
/// Holds a folder for each run on a cluster.
const SCRATCH: &str = "scratch";
/// What a system puts into a folder that its owner would call empty.
const LITTER: [&str; 2] = ["lost+found", ".DS_Store"];

/// The part of the marker and of a commit that every format keeps.
#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

#[derive(Debug)]
pub struct Store {
    /// Holds the lock, the ledger and the reports.
    home: Folder,
    /// Holds the commits and the data: the same folder, unless `is_shared`.
    medium: Arc<dyn Medium>,
    /// Other machines may be using it, and no lock reaches them.
    is_shared: bool,
    /// Shared by readers and writers. Deleting files needs it alone.
    lock: File,
}

impl Store {
    pub fn open(root: &Path) -> Result<Self> {
        let marker = root.join(MARKER);
        if !marker.try_exists().at(&marker)? {
            return Err(Error::Missing(root.to_owned()));
        }
        let lock = File::open(&marker).at(&marker)?;
        lock.lock_shared().at(&marker)?;
        from_versioned::<Versioned>(&fs::read(&marker).at(&marker)?, &marker).map_err(Error::in_marker)?;
        let home = Folder(std::path::absolute(root).at(root)?);
        Ok(Self { medium: Arc::new(home.clone()), home, is_shared: false, lock })
    }

    pub fn open_or_create(root: &Path) -> Result<Self> {
        match Self::open(root) {
            Err(Error::Missing(_)) => mark(&Folder(root.to_owned())).and_then(|()| Self::open(root)),
            other => other,
        }
    }

    /// The lock, the ledger and the reports are this machine's own, and lie in a folder below `homes`.
    pub fn open_bucket(url: &BucketUrl, homes: &Path, may_create: bool) -> Result<Self> {
        let bucket = Bucket::connect(url)?;
        match bucket.read_all(&[MARKER.to_owned()]) {
            Err(error) if error.is_missing_file() => {
                // A bucket that does not exist gives the same answer, but cannot be listed.
                bucket.list("")?;
                may_create.then(|| mark(&bucket)).ok_or_else(|| Error::Missing(url.place()))??;
            }
            read => {
                from_versioned::<Versioned>(&read?.concat(), &bucket.locate(MARKER)).map_err(Error::in_marker)?;
            }
        }
        let name = format!("{}/{}", url.bucket, url.prefix).trim_end_matches('/').replace('/', "+");
        Ok(Self { medium: Arc::new(bucket), is_shared: true, ..Self::open_or_create(&homes.join(name))? })
    }

    /// Where reports go unless the user names a folder.
    pub fn reports_dir(&self) -> PathBuf {
        self.home.locate(REPORTS)
    }

    /// Gives up the shared lock, and waits until no other process uses the store.
    pub fn lock_exclusively(&self) -> Result<()> {
        self.lock.unlock().and_then(|()| self.lock.lock()).at(&self.home.0)
    }
}

/// Makes a store of a place that holds nothing else.
fn mark(medium: &dyn Medium) -> Result<()> {
    let mut names = medium.list("")?.into_iter().map(|(name, _)| name);
    let marked = match names.find(|name| !name.starts_with(DRAFT) && !LITTER.contains(&name.as_str())) {
        Some(example) => Err(Error::Occupied { place: medium.locate(""), example }),
        None => medium.publish_json(MARKER, &serde_json::json!({ "format": FORMAT })),
    };
    // Another process may have been first.
    marked.or_else(|error| medium.read_all(&[MARKER.to_owned()]).map(drop).map_err(|_| error))
}
