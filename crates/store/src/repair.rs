//! Makes a damaged store whole again, with all that can still be read.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::{fs, io};

use failstream_model::{Reading, Row, Thread};

use crate::commit::{COMMITS, DataFile, Inventory, checksum, id_in};
use crate::medium::Medium;
use crate::{At, Error, Result, Snapshot, Store, tables};

pub(crate) const DAMAGED: &str = "damaged";

impl Store {
    /// Gives the files that were lost or set aside. The caller holds the store through [`Store::lock_exclusively`].
    pub fn repair(&self) -> Result<Vec<PathBuf>> {
        let inventory = Inventory::take(&*self.medium)?;
        let mut transaction = self.begin()?;
        let mut whole = Snapshot { medium: self.medium.clone(), files: Vec::new() };
        let mut damaged: Vec<String> = inventory.damaged_commits.iter().map(|(key, _)| key.clone()).collect();
        for file in inventory.live.values().chain(inventory.orphans()) {
            match self
                .verify(file)
                .and_then(|()| if file.checksum.is_some() { Ok(()) } else { whole.batches(file, |_| Ok(())) })
            {
                Ok(()) => whole.files.push(file.clone()),
                Err(Error::Damaged { .. }) => {
                    damaged.push(file.key());
                    transaction.removed.push(file.clone());
                }
                Err(error) => return Err(error),
            }
        }
        for file in whole.files.iter().filter(|file| !inventory.live.contains_key(&file.key())) {
            let checksum = checksum(self.medium.open(&file.key())?).at(&self.medium.locate(&file.key()))?;
            transaction.adopted.push(DataFile { checksum: Some(checksum), ..file.clone() });
        }
        if !transaction.removed.is_empty() {
            transaction.write(&readings_to_repeat(&whole)?)?;
            transaction.removed.extend(whole.files(Reading::TABLE).cloned());
        }
        damaged.iter().try_for_each(|key| self.copy_aside(&*self.medium, key))?;
        transaction.commit()?;
        damaged.iter().try_for_each(|key| self.medium.remove(key))?;
        Ok(damaged.iter().map(|key| self.medium.locate(key)).collect())
    }

    /// Deletes the data and the commits that were set aside, and their folder if nothing else is in it.
    pub(crate) fn remove_damaged_rows(&self) -> Result<()> {
        let mut kinds: Vec<_> = tables()?.into_keys().map(|table| (format!("data-{table}-"), ".parquet")).collect();
        kinds.push((format!("{COMMITS}-"), ".json"));
        self.home.remove_where(DAMAGED, |name| {
            kinds.iter().any(|(start, end)| name.strip_prefix(start).and_then(|rest| id_in(rest, end)).is_some())
        })?;
        let _ = fs::remove_dir(self.home.locate(DAMAGED));
        Ok(())
    }

    pub(crate) fn copy_aside(&self, medium: &dyn Medium, key: &str) -> Result<()> {
        let mut original = match medium.open(key) {
            Err(error) if error.is_missing_file() => return Ok(()),
            opened => opened?,
        };
        let aside = format!("{DAMAGED}/{}", key.replace('/', "-"));
        let mut copy = self.home.draft(&aside)?;
        io::copy(&mut original, &mut copy).at(&self.home.locate(&aside))?;
        self.home.remove(&aside)?;
        self.home.publish(&aside, copy)
    }
}

/// Every reading, marked so that its log is read again. One that was lost gets a stand-in, or its rows would not count.
fn readings_to_repeat(whole: &Snapshot) -> Result<Vec<Reading>> {
    let mut readings = whole.rows::<Reading>()?;
    let known: HashSet<i64> = readings.iter().map(|it| it.reading_id).collect();
    let lost: BTreeSet<i64> =
        whole.rows::<Thread>()?.iter().map(|it| it.reading_id).filter(|id| !known.contains(id)).collect();
    readings.extend(lost.into_iter().map(|reading_id| Reading { reading_id, ..Reading::default() }));
    Ok(readings.into_iter().map(|it| Reading { is_complete: false, ..it }).collect())
}
