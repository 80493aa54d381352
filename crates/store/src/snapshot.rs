//! Reading: the files that were committed at one moment.

use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::{RecordBatch, new_null_array};
use arrow::datatypes::FieldRef;
use failstream_model::Row;
use object_store::ObjectStore;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use rayon::prelude::*;

use crate::commit::{COMMITS, DataFile, Inventory, checksum};
use crate::medium::Medium;
use crate::{At, Error, Result, SCRATCH, Store};

#[derive(Debug)]
pub struct Snapshot {
    pub(crate) medium: Arc<dyn Medium>,
    pub(crate) files: Vec<DataFile>,
}

impl Store {
    /// Fails on any damage, so that no count is silently short.
    pub fn snapshot(&self) -> Result<Snapshot> {
        // Reading a whole bucket for each query would cost too much; `repair` does that.
        self.snapshot_checking(!self.is_shared)
    }

    /// Without `all_bytes`, only the size of each file is checked.
    pub(crate) fn snapshot_checking(&self, all_bytes: bool) -> Result<Snapshot> {
        let mut inventory = Inventory::take(&*self.medium)?;
        if let Some((_, error)) = inventory.damaged_commits.pop() {
            return Err(error);
        }
        if let Some(orphan) = inventory.orphans().next() {
            return Err(Error::damaged(&self.medium.locate(&format!("{COMMITS}/{}.json", orphan.id())))(
                "it is missing",
            ));
        }
        let doubtful = inventory.live.par_iter().filter(|&(key, file)| {
            all_bytes || inventory.present.get(key).is_none_or(|present| present.bytes != file.bytes)
        });
        doubtful.find_map_first(|(_, file)| self.verify(file).err()).map_or(Ok(()), Err)?;
        Ok(Snapshot { medium: self.medium.clone(), files: inventory.live.into_values().collect() })
    }

    pub(crate) fn verify(&self, file: &DataFile) -> Result<()> {
        let place = self.medium.locate(&file.key());
        let opened = match self.medium.open(&file.key()) {
            Err(error) if error.is_missing_file() => return Err(Error::damaged(&place)("it is missing")),
            opened => opened?,
        };
        let bytes = opened.metadata().at(&place)?.len();
        if bytes != file.bytes {
            return Err(Error::damaged(&place)(format!("{bytes} bytes, not {}", file.bytes)));
        }
        match &file.checksum {
            Some(known) if *known != checksum(opened).at(&place)? => {
                Err(Error::damaged(&place)("its bytes have changed"))
            }
            _ => Ok(()),
        }
    }
}

impl Snapshot {
    /// Absolute paths, or URLs.
    pub fn paths(&self, table: &str) -> Vec<PathBuf> {
        self.files(table).map(|file| self.medium.locate(&file.key())).collect()
    }

    /// The same, each with its size in bytes.
    pub fn sized_paths(&self, table: &str) -> impl Iterator<Item = (PathBuf, u64)> {
        self.files(table).map(|file| (self.medium.locate(&file.key()), file.bytes))
    }

    /// A new client, if the paths are URLs.
    pub fn client(&self) -> Result<Option<Arc<dyn ObjectStore>>> {
        self.medium.client()
    }

    /// A new place in the store for files that other machines must reach. Compaction deletes what a crash leaves there.
    pub fn scratch(&self) -> PathBuf {
        self.medium.locate(&format!("{SCRATCH}/{}", uuid::Uuid::now_v7()))
    }

    /// A whole table in memory: for the small ones.
    pub fn rows<T: Row>(&self) -> Result<Vec<T>> {
        let mut all = Vec::new();
        for file in self.files(T::TABLE) {
            self.scan(file, |rows| {
                all.extend(rows);
                Ok(())
            })?;
        }
        Ok(all)
    }

    pub(crate) fn files(&self, table: &str) -> impl Iterator<Item = &DataFile> {
        self.files.iter().filter(move |file| file.table == table)
    }

    pub(crate) fn scan<T: Row>(&self, file: &DataFile, mut visit: impl FnMut(Vec<T>) -> Result<()>) -> Result<()> {
        let place = self.medium.locate(&file.key());
        self.batches(file, |batch| visit(serde_arrow::from_record_batch(&batch).map_err(Error::damaged(&place))?))
    }

    pub(crate) fn batches(&self, file: &DataFile, mut visit: impl FnMut(RecordBatch) -> Result<()>) -> Result<()> {
        let place = self.medium.locate(&file.key());
        let mut batches = ParquetRecordBatchReaderBuilder::try_new(self.medium.open(&file.key())?)
            .and_then(ParquetRecordBatchReaderBuilder::build)
            .map_err(Error::damaged(&place))?;
        let schema = crate::tables()?.remove(file.table.as_str());
        // A file of an earlier release lacks the columns that were added since.
        let widen = |batch: RecordBatch| match schema.clone().filter(|it| it.fields().len() > batch.num_columns()) {
            Some(schema) => {
                let column = |field: &FieldRef| {
                    batch
                        .column_by_name(field.name())
                        .cloned()
                        .unwrap_or_else(|| new_null_array(field.data_type(), batch.num_rows()))
                };
                RecordBatch::try_new(schema.clone(), schema.fields().iter().map(column).collect())
            }
            None => Ok(batch),
        };
        batches.try_for_each(|batch| visit(batch.and_then(widen).map_err(Error::damaged(&place))?))
    }
}
