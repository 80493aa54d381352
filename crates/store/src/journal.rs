//! The ledger's files: numbered JSON entries that are added and never changed.

use std::fs::File;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::medium::{Folder, Medium, from_versioned, is_draft, lock_file, to_json};
use crate::{At, Error, FORMAT, Result, Store, create_private_dir};

const LEDGER: &str = "ledger";
const DIGITS: usize = 6;

#[derive(Debug)]
pub struct Journal {
    folder: Folder,
    lock: Option<File>,
}

/// What stands at one place of the journal.
#[derive(Debug)]
pub enum Page<T> {
    Whole(T),
    Damaged(Error),
    /// One or more numbers have no file.
    Gap,
}

#[derive(Serialize)]
struct Stamped<'a, T> {
    format: u32,
    #[serde(flatten)]
    entry: &'a T,
}

impl Store {
    pub fn journal(&self) -> Journal {
        Journal { folder: Folder(self.home.locate(LEDGER)), lock: None }
    }

    /// Sets aside the entries that are no `T`, puts `stand_in` in the place of each, and gives their paths.
    /// The caller holds the store through [`Store::lock_exclusively`].
    pub fn repair_journal<T: Serialize + DeserializeOwned>(&self, stand_in: &T) -> Result<Vec<PathBuf>> {
        let journal = self.journal();
        let mut damaged = Vec::new();
        for number in journal.numbers()? {
            if let Page::Damaged(_) = journal.page::<T>(number)? {
                let key = format!("{LEDGER}/{}", file_name(number));
                self.copy_aside(&self.home, &key)?;
                self.home.remove(&key)?;
                journal.write(number, stand_in)?;
                damaged.push(self.home.locate(&key));
            }
        }
        Ok(damaged)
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
            self.folder.remove_where("", is_draft)?;
        }
        Ok(())
    }

    pub fn unlock(&mut self) {
        self.lock = None;
    }

    /// Oldest first.
    pub fn read<T: DeserializeOwned>(&self) -> Result<Vec<Page<T>>> {
        let (mut pages, mut last) = (Vec::new(), 0);
        for number in self.numbers()? {
            pages.extend((number > last + 1).then_some(Page::Gap));
            pages.push(self.page(number)?);
            last = number;
        }
        Ok(pages)
    }

    pub fn append(&self, entry: &impl Serialize) -> Result<()> {
        self.write(self.numbers()?.last().map_or(1, |number| number + 1), entry)
    }

    fn page<T: DeserializeOwned>(&self, number: u64) -> Result<Page<T>> {
        let name = file_name(number);
        let place = self.folder.locate(&name);
        match from_versioned(&self.folder.read_all(&[name])?.concat(), &place) {
            Err(error @ Error::Damaged { .. }) => Ok(Page::Damaged(error)),
            other => other.map(Page::Whole),
        }
    }

    fn write(&self, number: u64, entry: &impl Serialize) -> Result<()> {
        self.folder.publish_json(&file_name(number), &to_json(&Stamped { format: FORMAT, entry }, &self.folder.0)?)
    }

    /// A name such as `2025.json` or `20250131.json` is somebody else's.
    fn numbers(&self) -> Result<Vec<u64>> {
        let number =
            |(name, _): (String, u64)| name.get(..DIGITS)?.parse().ok().filter(|&number| name == file_name(number));
        Ok(self.folder.list("")?.into_iter().filter_map(number).collect())
    }
}

fn file_name(number: u64) -> String {
    format!("{number:0DIGITS$}.json")
}
