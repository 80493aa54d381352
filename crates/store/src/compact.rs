//! Upkeep: rewrites files, and then deletes those that nothing needs.

use std::time::{Duration, SystemTime};

use serde::Serialize;

use crate::commit::{COMMITS, Inventory, PENDING, id_in};
use crate::medium::DRAFT;
use crate::merge::Effort;
use crate::repair::DAMAGED;
use crate::{At, Result, SCRATCH, Store};

/// Another machine may be reading a replaced file, or writing an uncommitted one, for this long.
const GRACE: Duration = Duration::from_secs(24 * 3600);

#[derive(Debug, Default, Serialize)]
pub struct Compacted {
    pub files_merged: u64,
    pub files_deleted: u64,
    pub rows_reclaimed: u64,
}

impl Store {
    /// The upkeep after an ingest. That of a shared store is left to one machine.
    pub fn tidy(&self) -> Result<Compacted> {
        if self.is_shared { Ok(Compacted::default()) } else { self.merge_and_delete(Effort::Light) }
    }

    pub fn compact(&self) -> Result<Compacted> {
        self.merge_and_delete(Effort::Full)
    }

    fn merge_and_delete(&self, effort: Effort) -> Result<Compacted> {
        let merged = self.merge(effort)?;
        let files_deleted = self.delete_if_alone(if self.is_shared { GRACE } else { Duration::ZERO })?;
        Ok(Compacted { files_deleted, ..merged })
    }

    /// Readers keep their files: if there are any, a later run deletes them.
    pub(crate) fn delete_if_alone(&self, grace: Duration) -> Result<u64> {
        self.lock.unlock().at(&self.home.0)?;
        let deleted = match self.lock.try_lock() {
            Ok(()) => self.delete_unneeded(grace),
            Err(_) => Ok(0),
        };
        self.lock.unlock().and_then(|()| self.lock.lock_shared()).at(&self.home.0)?;
        deleted
    }

    /// Files replaced over `grace` ago, and what crashed runs left. The caller holds the store alone.
    pub(crate) fn delete_unneeded(&self, grace: Duration) -> Result<u64> {
        let mut inventory = Inventory::take(&*self.medium)?;
        if !inventory.damaged_commits.is_empty() {
            return Ok(0);
        }
        let is_older = |id: &str, grace: Duration| grace.is_zero() || age(id).is_some_and(|age| age > grace);
        let is_abandoned = |id: &str| !self.is_shared || is_older(id, GRACE);
        let data = inventory.present.iter().filter(|(key, file)| match inventory.removed.get(*key) {
            Some(remover) => is_older(remover, grace),
            None => {
                !inventory.live.contains_key(*key) && inventory.pending.contains(file.id()) && is_abandoned(file.id())
            }
        });
        let data: Vec<String> = data.map(|(key, _)| key).chain(&inventory.drafts).cloned().collect();
        // Before the files, so that a kill leaves the next run a reason to do it.
        let mut removers = data.iter().filter_map(|key| inventory.commits.get(inventory.removed.get(key)?));
        if removers.any(|commit| commit.drops_secrets) {
            self.clear_cache()?;
        }
        for key in &data {
            self.medium.remove(key)?;
            inventory.present.remove(key);
        }
        // After the files, since one without its mark would look as if its commit were lost.
        for id in inventory.pending.iter().filter(|id| is_abandoned(id)) {
            self.medium.remove(&format!("{COMMITS}/{id}{PENDING}"))?;
        }
        inventory.spent_commits().try_for_each(|id| self.medium.remove(&format!("{COMMITS}/{id}.json")))?;
        for (id, _) in
            self.medium.list(SCRATCH)?.iter().filter(|(id, _)| is_older(id, grace) && id_in(id, "").is_some())
        {
            self.medium.remove_folder(&format!("{SCRATCH}/{id}"))?;
        }
        ["", DAMAGED].iter().try_for_each(|folder| self.home.remove_where(folder, |name| name.starts_with(DRAFT)))?;
        Ok(data.len() as u64)
    }
}

fn age(id: &str) -> Option<Duration> {
    let (seconds, _) = uuid::Uuid::parse_str(id).ok()?.get_timestamp()?.to_unix();
    (SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)).elapsed().ok()
}
