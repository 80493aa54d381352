//! The ledger's files: numbered JSON entries that are added and never changed.

use std::fs::File;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{At, FORMAT, Result, Store, create_private_dir, entries, publish, read_versioned};

#[derive(Debug)]
pub struct Journal {
    folder: PathBuf,
    lock: Option<File>,
}

#[derive(Serialize)]
struct Stamped<'a, T> {
    format: u32,
    #[serde(flatten)]
    entry: &'a T,
}

impl Store {
    pub fn journal(&self) -> Journal {
        Journal { folder: self.root.join("ledger"), lock: None }
    }
}

impl Journal {
    /// Waits until no other process decides, and keeps them out until the journal is dropped.
    pub fn lock(&mut self) -> Result<()> {
        if self.lock.is_none() {
            create_private_dir(&self.folder)?;
            let path = self.folder.join("lock");
            let file = File::options().create(true).append(true).open(&path).at(&path)?;
            file.lock().at(&path)?;
            self.lock = Some(file);
        }
        Ok(())
    }

    pub fn unlock(&mut self) {
        self.lock = None;
    }

    /// Oldest first.
    pub fn read<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        self.numbered()?.iter().map(|(_, path)| read_versioned(path)).collect()
    }

    pub fn append(&self, entry: &impl Serialize) -> Result<()> {
        let next = self.numbered()?.last().map_or(1, |&(number, _)| u64::from(number) + 1);
        publish(&self.folder.join(format!("{next:06}.json")), &Stamped { format: FORMAT, entry })
    }

    fn numbered(&self) -> Result<Vec<(u32, PathBuf)>> {
        let number = |path: &PathBuf| path.file_name()?.to_str()?.strip_suffix(".json")?.parse().ok();
        let mut files: Vec<_> = entries(&self.folder)?.into_iter().filter_map(|it| Some((number(&it)?, it))).collect();
        files.sort();
        Ok(files)
    }
}
