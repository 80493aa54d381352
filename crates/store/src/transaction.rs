//! Writing: one new file per table, and one commit that lists them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use arrow::datatypes::SchemaRef;
use failstream_model::{Row, Rows};
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};
use tempfile::NamedTempFile;

use crate::commit::{COMMITS, Commit, DataFile, table_dir};
use crate::{At, FORMAT, Result, Store, persist, publish, tables, temporary_beside};

/// Bounds the memory of the writer, and of each later reader.
const ROW_GROUP_BYTES: usize = 8 << 20;
/// A dictionary would only slow these columns down.
const MOSTLY_DISTINCT: [&str; 8] = ["call_id", "native_id", "event_id", "command", "input_head", "input_tail", "output_head", "output_tail"];

/// Rows that become visible together. Dropped without a commit, it leaves the store as it was.
pub struct Transaction<'store> {
    root: &'store Path,
    id: String,
    tables: BTreeMap<&'static str, TableWriter>,
    pub(crate) removed: Vec<DataFile>,
}

struct TableWriter {
    schema: SchemaRef,
    path: PathBuf,
    /// Opened by the first row, so that an untouched table gets no file.
    file: Mutex<Option<ArrowWriter<NamedTempFile>>>,
}

impl Store {
    pub fn begin(&self) -> Result<Transaction<'_>> {
        let id = uuid::Uuid::now_v7().to_string();
        let tables = tables()?.into_iter().map(|(table, schema)| {
            let path = table_dir(&self.root, table).join(format!("{id}.parquet"));
            (table, TableWriter { schema, path, file: Mutex::new(None) })
        });
        Ok(Transaction { root: &self.root, tables: tables.collect(), id, removed: Vec::new() })
    }
}

impl Transaction<'_> {
    /// May be called from several threads at once.
    pub fn append(&self, rows: &Rows) -> Result<()> {
        self.write(&rows.readings)?;
        self.write(&rows.threads)?;
        self.write(&rows.requests)?;
        self.write(&rows.calls)?;
        self.write(&rows.results)?;
        self.write(&rows.events)
    }

    pub(crate) fn write<T: Row>(&self, rows: &[T]) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let TableWriter { schema, path, file } = &self.tables[T::TABLE];
        let batch = serde_arrow::to_record_batch(schema.fields(), &rows)?;
        let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
        let writer = match &mut *file {
            Some(writer) => writer,
            None => {
                let properties = WriterProperties::builder()
                    .set_compression(Compression::ZSTD(ZstdLevel::default()))
                    .set_statistics_enabled(EnabledStatistics::None);
                let distinct = |properties: WriterPropertiesBuilder, name: &str| properties.set_column_dictionary_enabled(name.into(), false);
                let properties = MOSTLY_DISTINCT.into_iter().fold(properties, distinct).build();
                let sink = temporary_beside(path)?;
                file.insert(ArrowWriter::try_new(sink, schema.clone(), Some(properties)).at(path)?)
            }
        };
        writer.write(&batch).at(path)?;
        if writer.in_progress_size() > ROW_GROUP_BYTES {
            writer.flush().at(path)?;
        }
        Ok(())
    }

    /// Writes nothing if nothing changed.
    pub fn commit(self) -> Result<()> {
        let mut added = Vec::new();
        for (table, TableWriter { path, file, .. }) in self.tables {
            let Some(writer) = file.into_inner().unwrap_or_else(PoisonError::into_inner) else {
                continue;
            };
            let file = writer.into_inner().at(&path)?;
            let bytes = file.as_file().metadata().at(&path)?.len();
            persist(file, &path)?;
            let name = format!("{}.parquet", self.id);
            added.push(DataFile { table: table.to_owned(), name, bytes });
        }
        if added.is_empty() && self.removed.is_empty() {
            return Ok(());
        }
        let path = self.root.join(COMMITS).join(format!("{}.json", self.id));
        publish(&path, &Commit { format: FORMAT, added, removed: self.removed })
    }
}
