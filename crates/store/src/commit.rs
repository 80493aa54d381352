//! The records that make files part of the store.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::medium::{Medium, from_versioned, is_draft};
use crate::{Error, Result, tables};

pub(crate) const COMMITS: &str = "commits";
/// Stands for a commit while its files are published, so that a file with neither has lost its commit.
pub(crate) const PENDING: &str = ".pending";
const LISTINGS: usize = 5;

/// The live files are all that any commit added, less all that any removed. Commits therefore
/// need no order, and writers no coordinator.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Commit {
    pub format: u32,
    pub added: Vec<DataFile>,
    pub removed: Vec<DataFile>,
    /// The removed files hold text that newer patterns redact, and so may whatever was derived from them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub drops_secrets: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct DataFile {
    pub table: String,
    pub name: String,
    pub bytes: u64,
    pub checksum: Option<String>,
}

impl DataFile {
    pub fn key(&self) -> String {
        format!("data/{}/{}", self.table, self.name)
    }

    /// That of the commit which added it.
    pub fn id(&self) -> &str {
        self.name.trim_end_matches(".parquet")
    }
}

pub(crate) fn checksum(mut file: impl Read) -> io::Result<String> {
    let (mut hash, mut buffer) = (Xxh3::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(format!("{:016x}", hash.digest())),
            count => hash.update(&buffer[..count]),
        }
    }
}

/// What lies in a store, and what its commits say of that. The maps are by key.
#[derive(Debug, Default)]
pub(crate) struct Inventory {
    pub present: BTreeMap<String, DataFile>,
    pub live: BTreeMap<String, DataFile>,
    /// With the id of the commit that removed each.
    pub removed: BTreeMap<String, String>,
    /// The ids of commits that are being written, or whose writer crashed.
    pub pending: BTreeSet<String>,
    pub drafts: Vec<String>,
    /// By id.
    pub commits: BTreeMap<String, Commit>,
    pub damaged_commits: Vec<(String, Error)>,
}

impl Inventory {
    pub fn take(medium: &dyn Medium) -> Result<Self> {
        // Another machine's compaction may delete a spent commit that was just listed.
        let mut attempts = (0..LISTINGS).map(|_| Self::attempt(medium));
        attempts.find(|it| !it.as_ref().is_err_and(Error::is_missing_file)).unwrap_or_else(|| Self::attempt(medium))
    }

    fn attempt(medium: &dyn Medium) -> Result<Self> {
        let mut inventory = Self::default();
        // A listing is not of one moment. It is good if no commit came or went around it.
        let mut commits = medium.list(COMMITS)?;
        for _ in 0..LISTINGS {
            inventory = Self::of_data(medium)?;
            let before = std::mem::replace(&mut commits, medium.list(COMMITS)?);
            let names = |listing: &[(String, u64)]| {
                listing.iter().map(|it| it.0.clone()).filter(|it| !it.starts_with('.')).collect::<Vec<_>>()
            };
            if names(&before) == names(&commits) {
                break;
            }
        }
        let names = || commits.iter().map(|(name, _)| name);
        inventory.pending = names().filter_map(|name| id_in(name, PENDING)).map(str::to_owned).collect();
        inventory.drafts.extend(names().filter(|name| is_draft(name)).map(|name| format!("{COMMITS}/{name}")));
        let ids: Vec<&str> = names().filter_map(|name| id_in(name, ".json")).collect();
        let keys: Vec<String> = ids.iter().map(|id| format!("{COMMITS}/{id}.json")).collect();
        for ((bytes, key), id) in medium.read_all(&keys)?.into_iter().zip(keys).zip(ids) {
            match from_versioned::<Commit>(&bytes, &medium.locate(&key)) {
                Ok(commit) => {
                    inventory.live.extend(commit.added.iter().map(|file| (file.key(), file.clone())));
                    inventory.removed.extend(commit.removed.iter().map(|file| (file.key(), id.to_owned())));
                    inventory.commits.insert(id.to_owned(), commit);
                }
                Err(error @ Error::Damaged { .. }) => inventory.damaged_commits.push((key, error)),
                Err(error) => return Err(error),
            }
        }
        inventory.live.retain(|key, _| !inventory.removed.contains_key(key));
        Ok(inventory)
    }

    fn of_data(medium: &dyn Medium) -> Result<Self> {
        let mut inventory = Self::default();
        for table in tables()?.into_keys() {
            for (name, bytes) in medium.list(&format!("data/{table}"))? {
                let file = DataFile { table: table.to_owned(), name, bytes, checksum: None };
                if is_draft(&file.name) {
                    inventory.drafts.push(file.key());
                } else if id_in(&file.name, ".parquet").is_some() {
                    inventory.present.insert(file.key(), file);
                }
            }
        }
        Ok(inventory)
    }

    /// The ids of commits that say nothing any more. One that removed a file outlasts the one that added it.
    pub fn spent_commits(&self) -> impl Iterator<Item = &String> {
        let added: BTreeSet<String> = self.commits.values().flat_map(|it| &it.added).map(DataFile::key).collect();
        let is_gone = |key: String| !self.present.contains_key(&key) && !self.live.contains_key(&key);
        let is_spent = move |commit: &Commit| {
            commit.added.iter().chain(&commit.removed).all(|file| is_gone(file.key()))
                && commit.removed.iter().all(|file| !added.contains(&file.key()))
        };
        self.commits.iter().filter(move |(_, commit)| is_spent(commit)).map(|(id, _)| id)
    }

    /// Files that no commit knows, and that no writer is about to commit.
    pub fn orphans(&self) -> impl Iterator<Item = &DataFile> {
        let is_known = |key: &String| self.live.contains_key(key) || self.removed.contains_key(key);
        self.present
            .iter()
            .filter(move |(key, file)| !is_known(key) && !self.pending.contains(file.id()))
            .map(|(_, file)| file)
    }
}

/// None for a name that we would not give a file: that one is somebody else's.
pub(crate) fn id_in<'a>(name: &'a str, suffix: &str) -> Option<&'a str> {
    let is_ours =
        |id: &&str| uuid::Uuid::parse_str(id).is_ok_and(|it| it.get_version_num() == 7 && it.to_string() == *id);
    name.strip_suffix(suffix).filter(is_ours)
}
