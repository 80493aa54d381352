//! Erasing: rewrites the files that hold forgotten rows, then deletes the old ones.

use std::collections::HashSet;
use std::time::Duration;

use failstream_model::{Call, CallResult, Erased, Erasure, Event, Fact, Reading, Request, Row, Thread};

use crate::{Result, Snapshot, Store, Transaction};

impl Store {
    /// Deletes the old files of an erasure that was interrupted after its commit.
    pub fn finish_erasing(&self) -> Result<()> {
        self.delete_if_alone(Duration::ZERO).map(drop)
    }

    /// The caller holds the store through [`Store::lock_exclusively`].
    pub fn erase(&self, erasures: &[Erasure]) -> Result<()> {
        let snapshot = self.snapshot()?;
        let earlier = snapshot.rows::<Erasure>()?;
        let mut rewrite = Rewrite {
            snapshot: &snapshot,
            erased: earlier.into_iter().chain(erasures.iter().cloned()).collect(),
            transaction: self.begin()?,
            readings_in_use: HashSet::new(),
        };
        rewrite.transaction.write(erasures)?;
        rewrite.facts::<Thread>()?;
        rewrite.facts::<Request>()?;
        rewrite.facts::<Call>()?;
        rewrite.facts::<CallResult>()?;
        rewrite.facts::<Event>()?;
        rewrite.readings()?;
        // These may hold erased rows. They go first, so that no crash can leave them behind.
        self.remove_damaged_rows()?;
        self.clear_cache()?;
        rewrite.transaction.commit()?;
        self.delete_unneeded(Duration::ZERO).map(drop)
    }
}

struct Rewrite<'a> {
    snapshot: &'a Snapshot,
    erased: Erased,
    transaction: Transaction<'a>,
    readings_in_use: HashSet<i64>,
}

impl Rewrite<'_> {
    fn facts<T: Fact>(&mut self) -> Result<()> {
        for file in self.snapshot.files(T::TABLE) {
            let mut holds_erased = false;
            self.snapshot.scan(file, |rows: Vec<T>| {
                for row in &rows {
                    if self.erased.covers(row) {
                        holds_erased = true;
                    } else {
                        self.readings_in_use.insert(row.reading_id());
                    }
                }
                Ok(())
            })?;
            if holds_erased {
                self.snapshot.scan(file, |mut rows: Vec<T>| {
                    rows.retain(|row| !self.erased.covers(row));
                    self.transaction.write(&rows)
                })?;
                self.transaction.removed.push(file.clone());
            }
        }
        Ok(())
    }

    /// An emptied reading keeps its id, so that its unchanged file is not read again.
    fn readings(&mut self) -> Result<()> {
        let mut readings = self.snapshot.rows::<Reading>()?;
        for reading in &mut readings {
            if !self.readings_in_use.contains(&reading.reading_id) {
                reading.source_path = None;
                reading.tags.clear();
            }
        }
        self.transaction.removed.extend(self.snapshot.files(Reading::TABLE).cloned());
        self.transaction.write(&readings)
    }
}
