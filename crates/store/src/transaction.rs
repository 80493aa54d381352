//! Writing: one new file per table, and one commit that lists them.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use failstream_model::{Row, Rows};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};
use rayon::prelude::*;
use tempfile::NamedTempFile;

use crate::commit::{COMMITS, Commit, DataFile, PENDING, checksum};
use crate::medium::{Medium, to_json};
use crate::{At, FORMAT, Result, Store, tables};

/// Bounds the memory of the writer, and of each later reader.
const ROW_GROUP_BYTES: usize = 2 << 20;
/// Larger pages compress a little better, but each needs new memory, which costs more time than compressing it.
const PAGE_BYTES: usize = 128 << 10;
/// A page's size is checked after so many values.
const VALUES_AT_ONCE: usize = 256;
/// A dictionary would only slow these columns down.
const MOSTLY_DISTINCT: &str = "call_id native_id event_id request_id command input_head input_tail input_hash \
                               output_head output_tail output_hash started_at ended_at happened_at \
                               source_line ordinal input_bytes output_bytes cache_read_tokens cache_write_tokens output_tokens";

/// Rows that become visible together. Dropped without a commit, it leaves the store as it was.
pub struct Transaction<'store> {
    medium: &'store dyn Medium,
    id: String,
    tables: BTreeMap<&'static str, TableWriter>,
    pub(crate) removed: Vec<DataFile>,
    /// Files that are there already.
    pub(crate) adopted: Vec<DataFile>,
    pub(crate) drops_secrets: bool,
}

struct TableWriter {
    schema: SchemaRef,
    key: String,
    /// Opened by the first row, so that an untouched table gets no file.
    file: Mutex<Option<ArrowWriter<NamedTempFile>>>,
}

impl Store {
    pub fn begin(&self) -> Result<Transaction<'_>> {
        let id = uuid::Uuid::now_v7().to_string();
        let tables = tables()?.into_iter().map(|(table, schema)| {
            (table, TableWriter { schema, key: format!("data/{table}/{id}.parquet"), file: Mutex::new(None) })
        });
        Ok(Transaction {
            medium: &*self.medium,
            tables: tables.collect(),
            id,
            removed: Vec::new(),
            adopted: Vec::new(),
            drops_secrets: false,
        })
    }
}

impl Transaction<'_> {
    /// May be called from several threads at once.
    pub fn append(&self, rows: &Rows) -> Result<()> {
        let Rows { readings, threads, requests, calls, results, events } = rows;
        let (large, small) = (
            [self.batch(results), self.batch(calls), self.batch(requests)],
            [self.batch(events), self.batch(threads), self.batch(readings)],
        );
        let mut waiting = large.into_iter().chain(small).flatten().collect::<Result<Vec<_>>>()?;
        while !waiting.is_empty() {
            // A table that another thread is writing can wait.
            let free = waiting.iter().position(|(table, _)| self.tables[table].file.try_lock().is_ok());
            let (table, batch) = waiting.remove(free.unwrap_or_default());
            self.write_batch(table, &batch)?;
        }
        Ok(())
    }

    pub(crate) fn write<T: Row>(&self, rows: &[T]) -> Result<()> {
        self.batch(rows).transpose()?.map_or(Ok(()), |(table, batch)| self.write_batch(table, &batch))
    }

    /// With the name of its table. None for no rows.
    fn batch<T: Row>(&self, rows: &[T]) -> Option<Result<(&'static str, RecordBatch)>> {
        let fields = self.tables[T::TABLE].schema.fields();
        (!rows.is_empty()).then(|| Ok((T::TABLE, serde_arrow::to_record_batch(fields, &rows)?)))
    }

    pub(crate) fn write_batch(&self, table: &str, batch: &RecordBatch) -> Result<()> {
        let TableWriter { schema, key, file } = &self.tables[table];
        let path = &self.medium.locate(key);
        let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
        let writer = match &mut *file {
            Some(writer) => writer,
            None => {
                let properties = WriterProperties::builder()
                    .set_compression(Compression::LZ4_RAW)
                    .set_data_page_size_limit(PAGE_BYTES)
                    .set_write_batch_size(VALUES_AT_ONCE)
                    .set_statistics_enabled(EnabledStatistics::None);
                let distinct = |properties: WriterPropertiesBuilder, name: &str| {
                    properties.set_column_dictionary_enabled(name.into(), false)
                };
                let properties = MOSTLY_DISTINCT.split(' ').fold(properties, distinct).build();
                let sink = self.medium.draft(key)?;
                file.insert(ArrowWriter::try_new(sink, schema.clone(), Some(properties)).at(path)?)
            }
        };
        writer.write(batch).at(path)?;
        if writer.in_progress_size() > ROW_GROUP_BYTES {
            writer.flush().at(path)?;
            self.medium.start_saving(writer.inner());
        }
        Ok(())
    }

    /// Writes nothing if nothing changed.
    pub fn commit(self) -> Result<()> {
        let Self { medium, id, tables, removed, adopted: mut added, drops_secrets } = self;
        let finish = |(table, TableWriter { key, file, .. }): (&str, TableWriter)| {
            let Some(writer) = file.into_inner().unwrap_or_else(PoisonError::into_inner) else { return Ok(None) };
            let place = medium.locate(&key);
            let draft = writer.into_inner().at(&place)?;
            let bytes = draft.as_file().metadata().at(&place)?.len();
            let checksum = Some(draft.reopen().and_then(checksum).at(&place)?);
            Ok(Some((DataFile { table: table.to_owned(), name: format!("{id}.parquet"), bytes, checksum }, draft)))
        };
        let drafts: Vec<_> = tables.into_par_iter().map(finish).filter_map(Result::transpose).collect::<Result<_>>()?;
        added.extend(drafts.iter().map(|(file, _)| file.clone()));
        if added.is_empty() && removed.is_empty() {
            return Ok(());
        }
        let (pending, key) = (format!("{COMMITS}/{id}{PENDING}"), format!("{COMMITS}/{id}.json"));
        medium.publish(&pending, medium.draft(&pending)?)?;
        drafts.into_iter().try_for_each(|(file, draft)| medium.publish(&file.key(), draft))?;
        let commit = Commit { format: FORMAT, added, removed, drops_secrets };
        medium.publish_json(&key, &to_json(&commit, &medium.locate(&key))?)?;
        // The rows are stored by now, and compaction removes a mark that stays.
        let _ = medium.remove(&pending);
        Ok(())
    }
}
