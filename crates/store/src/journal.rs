//! The ledger's files: numbered JSON entries that are added and never changed.

use std::fs::File;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::medium::{Folder, Medium, from_versioned, lock_file, to_json};
use crate::{At, Error, FORMAT, Result, Store, create_private_dir};

#[derive(Debug)]
pub struct Journal {
    folder: Folder,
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
        Journal { folder: Folder(self.home.locate("ledger")), lock: None }
    }
}

impl Journal {
    /// Waits until no other process decides, and keeps them out until the journal is dropped.
    pub fn lock(&mut self) -> Result<()> {
        if self.lock.is_none() {
            create_private_dir(&self.folder.0)?;
            let path = self.folder.locate("lock");
            let file = lock_file(&path)?;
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
        let names: Vec<String> = self.numbered()?.into_iter().map(|(_, name)| name).collect();
        let entries = self.folder.read_all(&names)?.into_iter().zip(&names);
        entries
            .map(|(bytes, name)| from_versioned(&bytes, &self.folder.locate(name)).map_err(Error::in_ledger))
            .collect()
    }

    pub fn append(&self, entry: &impl Serialize) -> Result<()> {
        let next = self.numbered()?.last().map_or(1, |&(number, _)| u64::from(number) + 1);
        self.folder
            .publish_json(&format!("{next:06}.json"), &to_json(&Stamped { format: FORMAT, entry }, &self.folder.0)?)
    }

    fn numbered(&self) -> Result<Vec<(u32, String)>> {
        let numbered = |(name, _): (String, u64)| Some((name.strip_suffix(".json")?.parse().ok()?, name));
        let mut files: Vec<_> = self.folder.list("")?.into_iter().filter_map(numbered).collect();
        files.sort();
        Ok(files)
    }
}
