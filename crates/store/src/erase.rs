//! Erasing: rewrites the files that hold forgotten rows, then deletes the old ones.

use std::collections::HashSet;
use std::fs;

use failstream_model::{Call, CallResult, Erased, Erasure, Event, Fact, Reading, Request, Row, Thread};

use crate::commit::table_dir;
use crate::{At, Result, Snapshot, Store, Transaction, entries, tables};

impl Store {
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
        rewrite.transaction.commit()?;
        self.delete_leftovers()
    }

    /// Deletes what may still quote erased rows: replaced files, those of crashed writers, reports.
    fn delete_leftovers(&self) -> Result<()> {
        let snapshot = self.snapshot()?;
        let mut leftovers = [entries(&self.reports_dir())?, entries(&self.reports_dir().join("plots"))?].concat();
        for table in tables()?.keys() {
            let live = snapshot.paths(table);
            let present = entries(&table_dir(&self.root, table))?;
            leftovers.extend(present.into_iter().filter(|path| !live.contains(path)));
        }
        leftovers.iter().filter(|path| path.is_file()).try_for_each(|path| fs::remove_file(path).at(path))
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
