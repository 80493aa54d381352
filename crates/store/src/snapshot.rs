//! Reading: the files that were committed at one moment.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::PathBuf;

use failstream_model::Row;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use crate::commit::{COMMITS, Commit, DataFile};
use crate::{At, Error, Result, Store, entries, read_versioned};

#[derive(Debug)]
pub struct Snapshot {
    root: PathBuf,
    files: Vec<DataFile>,
}

impl Store {
    /// Fails if a committed file is missing or has another size, so that no count is silently short.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let (mut added, mut removed) = (BTreeSet::new(), BTreeSet::new());
        for path in entries(&self.root.join(COMMITS))? {
            if path.extension().is_some_and(|extension| extension == "json") {
                let commit: Commit = read_versioned(&path)?;
                added.extend(commit.added);
                removed.extend(commit.removed);
            }
        }
        let files: Vec<DataFile> = added.difference(&removed).cloned().collect();
        for file in &files {
            let path = file.path(&self.root);
            let bytes = fs::metadata(&path).map_err(Error::damaged(&path))?.len();
            if bytes != file.bytes {
                return Err(Error::damaged(&path)(format!("{bytes} bytes, not {}", file.bytes)));
            }
        }
        Ok(Snapshot { root: self.root.clone(), files })
    }
}

impl Snapshot {
    pub fn paths(&self, table: &str) -> Vec<PathBuf> {
        self.files(table).map(|file| file.path(&self.root)).collect()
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
        let path = file.path(&self.root);
        let batches = ParquetRecordBatchReaderBuilder::try_new(File::open(&path).at(&path)?)
            .and_then(ParquetRecordBatchReaderBuilder::build)
            .map_err(Error::damaged(&path))?;
        for batch in batches {
            let batch = batch.map_err(Error::damaged(&path))?;
            visit(serde_arrow::from_record_batch(&batch).map_err(Error::damaged(&path))?)?;
        }
        Ok(())
    }
}
