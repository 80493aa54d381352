//! Rewrites small files as one, and leaves out the rows that are superseded.

use std::fs::TryLockError;

use arrow::array::BooleanArray;
use arrow::buffer::BooleanBuffer;
use arrow::compute::filter_record_batch;
use failstream_model::{Erasure, Reading, Row, Thread};

use crate::commit::DataFile;
use crate::medium::{Medium, lock_file};
use crate::reclaim::{self, Reclaim};
use crate::{At, Compacted, Error, Result, Snapshot, Store, Transaction};

const SMALL_BYTES: u64 = 64 << 20;
/// Of a table, before an ingest merges them.
const SMALL_FILES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effort {
    /// Waits for many small files, and looks for superseded rows among those alone.
    Light,
    Full,
}

impl Store {
    pub(crate) fn merge(&self, effort: Effort) -> Result<Compacted> {
        let path = self.home.locate("compaction.lock");
        let turn = lock_file(&path)?;
        match turn.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(Compacted::default()),
            locked => locked.at(&path)?,
        }
        // Each file that is read is checked then.
        let snapshot = self.snapshot_checking(effort == Effort::Full && !self.is_shared)?;
        let mut merge = Merge { store: self, snapshot: &snapshot, effort, transaction: self.begin()? };
        let reclaim = merge.facts()?;
        match reclaim.as_ref().filter(|_| effort == Effort::Full) {
            Some(Reclaim { places, readings_in_use, .. }) => {
                merge.renew(places.renewer(&snapshot)?)?;
                // The reading keeps its id, so that its unchanged file is not read again.
                merge.renew(|it: &mut Reading| {
                    let is_spent = places.is_outdated(it.reading_id) && !readings_in_use.contains(&it.reading_id);
                    is_spent && it.source_path.take().is_some()
                })?;
            }
            None => [Thread::TABLE, Reading::TABLE].into_iter().try_for_each(|table| merge.copy_small(table))?,
        }
        merge.copy_small(Erasure::TABLE)?;
        let (files_merged, rows_reclaimed) = (merge.transaction.removed.len() as u64, reclaim.map_or(0, |it| it.rows));
        merge.transaction.commit()?;
        Ok(Compacted { files_merged, rows_reclaimed, files_deleted: 0 })
    }
}

struct Merge<'a> {
    store: &'a Store,
    snapshot: &'a Snapshot,
    effort: Effort,
    transaction: Transaction<'a>,
}

impl<'a> Merge<'a> {
    /// Rewrites the tables whose rows have copies. None if there was nothing to look at.
    fn facts(&mut self) -> Result<Option<Reclaim<'a>>> {
        let snapshot = self.snapshot;
        if self.effort == Effort::Light && reclaim::TABLES.iter().all(|(table, _)| self.small(table).is_empty()) {
            return Ok(None);
        }
        // These decide which rows go.
        let mut ranking = snapshot.files(Thread::TABLE).chain(snapshot.files(Reading::TABLE));
        ranking.try_for_each(|file| self.store.verify(file))?;
        let mut reclaim = Reclaim::new(snapshot, &self.store.home.0)?;
        for (table, columns) in reclaim::TABLES {
            let small = self.small(table);
            let files = if self.effort == Effort::Full { snapshot.files(table).collect() } else { small.clone() };
            for (file, mut verdict) in files.iter().zip(reclaim.judge(&files, columns)?) {
                if verdict.must_be_rewritten || small.contains(file) {
                    self.copy(file, Some(&verdict.kept.finish()))?;
                }
            }
        }
        self.transaction.drops_secrets |= reclaim.drops_secrets;
        Ok(Some(reclaim))
    }

    /// The files of a table that are worth merging for their size, oldest first.
    fn small(&self, table: &'a str) -> Vec<&'a DataFile> {
        let mut small: Vec<_> = self.snapshot.files(table).filter(|file| file.bytes < SMALL_BYTES).collect();
        if small.len() < if self.effort == Effort::Full { 2 } else { SMALL_FILES } {
            return Vec::new();
        }
        // A file that outweighs all smaller ones is not worth writing again yet.
        small.sort_by_key(|file| file.bytes);
        while small.len() > 2 && 2 * small[small.len() - 1].bytes > small.iter().map(|file| file.bytes).sum() {
            small.pop();
        }
        small.sort_by_key(|file| &file.name);
        small
    }

    fn copy_small(&mut self, table: &'a str) -> Result<()> {
        self.small(table).into_iter().try_for_each(|file| self.copy(file, None))
    }

    /// `kept` has a bit for each row of the file.
    fn copy(&mut self, file: &DataFile, kept: Option<&BooleanBuffer>) -> Result<()> {
        // Damage must not be copied into a file with a new checksum.
        self.store.verify(file)?;
        let (path, mut done) = (self.store.medium.locate(&file.key()), 0);
        self.snapshot.batches(file, |mut batch| {
            if let Some(kept) = kept {
                let kept = BooleanArray::from(kept.slice(done, batch.num_rows()));
                done += batch.num_rows();
                batch = filter_record_batch(&batch, &kept).map_err(Error::damaged(&path))?;
            }
            if batch.num_rows() == 0 { Ok(()) } else { self.transaction.write_batch(&file.table, &batch) }
        })?;
        self.transaction.removed.push(file.clone());
        Ok(())
    }

    /// Rewrites the small files of a table, and those in which `renew` changes a row.
    fn renew<T: Row>(&mut self, renew: impl Fn(&mut T) -> bool) -> Result<()> {
        let (snapshot, small) = (self.snapshot, self.small(T::TABLE));
        let changes = |rows: &mut [T]| rows.iter_mut().map(&renew).filter(|&is_changed| is_changed).count();
        for file in snapshot.files(T::TABLE) {
            let mut changed = 0;
            snapshot.scan(file, |mut rows| {
                changed += changes(&mut rows);
                Ok(())
            })?;
            if changed > 0 || small.contains(&file) {
                snapshot.scan(file, |mut rows| {
                    changes(&mut rows);
                    self.transaction.write(&rows)
                })?;
                self.transaction.removed.push(file.clone());
                self.transaction.drops_secrets |= changed > 0;
            }
        }
        Ok(())
    }
}
