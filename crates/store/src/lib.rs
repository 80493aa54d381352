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

use etcetera::BaseStrategy;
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
const PATCHES: &str = "patches";
/// Holds a folder for each run on a cluster.
const SCRATCH: &str = "scratch";
/// What a system puts into a folder that its owner would call empty.
const LITTER: [&str; 2] = ["lost+found", ".DS_Store"];
/// The hook may fill it before the store is made.
pub const HOOK_FOLDER: &str = "failstream-hook";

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

    /// A folder or a bucket as the user named it, or else the usual folder.
    pub fn open_place(place: Option<&Path>, may_create: bool) -> Result<Self> {
        let folder = local_folder(place)?;
        match place.map(BucketUrl::parse).transpose()?.flatten() {
            Some(url) => Self::open_bucket(&url, &folder, may_create),
            None if may_create => Self::open_or_create(&folder),
            None => Self::open(&folder),
        }
    }

    fn open_bucket(url: &BucketUrl, local_folder: &Path, may_create: bool) -> Result<Self> {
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
        Ok(Self { medium: Arc::new(bucket), is_shared: true, ..Self::open_or_create(local_folder)? })
    }

    pub fn local_folder(&self) -> &Path {
        &self.home.0
    }

    /// Where reports go unless the user names a folder.
    pub fn reports_dir(&self) -> PathBuf {
        self.home.locate(REPORTS)
    }

    /// Where the changes of printed patches wait to be merged.
    pub fn patches_dir(&self) -> PathBuf {
        self.home.locate(PATCHES)
    }

    /// Gives up the shared lock, and waits until no other process uses the store.
    pub fn lock_exclusively(&self) -> Result<()> {
        self.lock.unlock().and_then(|()| self.lock.lock()).at(&self.home.0)
    }
}

/// Where this machine keeps a store's lock, ledger and reports. For a folder, that is the store itself.
pub fn local_folder(place: Option<&Path>) -> Result<PathBuf> {
    let data_dir =
        |name| etcetera::choose_base_strategy().map(|it| it.data_dir().join(name)).map_err(|_| Error::NoHome);
    let Some(place) = place else { return data_dir("failstream") };
    Ok(match BucketUrl::parse(place)? {
        Some(url) => {
            let name = format!("{}/{}", url.bucket, url.prefix).trim_end_matches('/').replace('/', "+");
            data_dir("failstream-buckets")?.join(name)
        }
        None => place.to_owned(),
    })
}

/// Whether a folder is a store, or could become one.
pub fn may_hold_hook_folder(folder: &Path) -> bool {
    let holds_nothing_else =
        || Folder(folder.to_owned()).list("").is_ok_and(|all| all.iter().all(|it| !is_foreign(&it.0)));
    holds_nothing_else() || folder.join(MARKER).is_file()
}

fn is_foreign(name: &str) -> bool {
    !name.starts_with(DRAFT) && !LITTER.contains(&name) && name != HOOK_FOLDER
}

/// Makes a store of a place that holds nothing else.
fn mark(medium: &dyn Medium) -> Result<()> {
    let mut names = medium.list("")?.into_iter().map(|(name, _)| name);
    let marked = match names.find(|name| is_foreign(name)) {
        Some(example) => Err(Error::Occupied { place: medium.locate(""), example }),
        None => medium.publish_json(MARKER, &serde_json::json!({ "format": FORMAT })),
    };
    // Another process may have been first.
    marked.or_else(|error| medium.read_all(&[MARKER.to_owned()]).map(drop).map_err(|_| error))
}
