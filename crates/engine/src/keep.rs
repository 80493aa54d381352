//! Keeps a view's rows for those that read it: in memory up to a budget, and past that in a temporary file.

use std::fs::File;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::concat_batches;
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::datasource::{MemTable, TableProvider};
use datafusion::error::DataFusionError;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::basic::{Compression, ZstdLevel};
use datafusion::parquet::file::properties::{EnabledStatistics, WriterProperties};
use datafusion::prelude::DataFrame;
use futures::TryStreamExt;
use tempfile::TempDir;

use crate::{BATCH_ROWS, Error, stored};

const ROW_GROUP_BYTES: usize = 8 << 20;

#[derive(Debug)]
pub struct Keeper {
    budget: usize,
    /// The tables in memory, with their bytes.
    kept: Mutex<Vec<(Weak<MemTable>, usize)>>,
    folder: OnceLock<TempDir>,
}

impl Keeper {
    pub fn new(budget: usize) -> Self {
        Self { budget, kept: Mutex::default(), folder: OnceLock::new() }
    }

    pub async fn keep(&self, frame: DataFrame) -> Result<Arc<dyn TableProvider>, Error> {
        match self.gather(frame.clone()).await {
            Err(Error::Memory) => self.gather(frugal(frame)).await,
            kept => kept,
        }
    }

    async fn gather(&self, frame: DataFrame) -> Result<Arc<dyn TableProvider>, Error> {
        let mut stream = frame.execute_stream().await?;
        // An operator may promise no nulls that another then brings.
        let fields = stream.schema().fields().iter().map(|field| field.as_ref().clone().with_nullable(true)).collect::<Vec<_>>();
        let schema = Arc::new(Schema::new(fields));
        let (mut batches, mut pieces, mut bytes) = (Vec::new(), Vec::<RecordBatch>::new(), 0);
        let mut file = None;
        loop {
            let piece = stream.try_next().await?;
            let is_last = piece.is_none();
            pieces.extend(piece);
            // Windows and joins give many small slices of large arrays, which are slow to read and hold on to the rest.
            if !pieces.is_empty() && (is_last || pieces.iter().map(RecordBatch::num_rows).sum::<usize>() >= BATCH_ROWS) {
                let batch = concat_batches(&schema, &std::mem::take(&mut pieces)).map_err(DataFusionError::from)?;
                bytes += batch.get_array_memory_size();
                batches.push(batch);
            }
            // Several views are made at once, and the small ones are not worth a file.
            if file.is_none() && bytes > self.room() / 2 && bytes > self.budget / 64 {
                file = Some(self.create(&schema)?);
            }
            if let Some((_, writer)) = &mut file {
                batches.drain(..).try_for_each(|batch| writer.write(&batch)).map_err(DataFusionError::from)?;
                if writer.in_progress_size() > ROW_GROUP_BYTES {
                    writer.flush().map_err(DataFusionError::from)?;
                }
            }
            if is_last {
                break;
            }
        }
        if let Some((path, writer)) = file {
            writer.close().map_err(DataFusionError::from)?;
            return stored::parquet_table(&[path], schema);
        }
        let table = Arc::new(MemTable::try_new(schema, vec![batches])?);
        self.kept.lock().unwrap_or_else(PoisonError::into_inner).push((Arc::downgrade(&table), bytes));
        Ok(table)
    }

    fn room(&self) -> usize {
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        kept.retain(|(table, _)| table.strong_count() > 0);
        self.budget.saturating_sub(kept.iter().map(|(_, bytes)| bytes).sum())
    }

    fn create(&self, schema: &SchemaRef) -> Result<(std::path::PathBuf, ArrowWriter<File>), Error> {
        let made = TempDir::with_prefix("failstream-").map_err(Error::Spill)?;
        let folder = self.folder.get_or_init(|| made);
        let file = tempfile::Builder::new().suffix(".parquet").tempfile_in(folder).map_err(Error::Spill)?;
        let (file, path) = file.keep().map_err(|error| Error::Spill(error.error))?;
        let properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_statistics_enabled(EnabledStatistics::None);
        let writer = ArrowWriter::try_new(file, schema.clone(), Some(properties.build())).map_err(DataFusionError::from)?;
        Ok((path, writer))
    }
}

/// The same query with joins that sort, which are slower than those that hash, but can spill.
pub fn frugal(frame: DataFrame) -> DataFrame {
    let (mut state, plan) = frame.into_parts();
    let options = state.config_mut().options_mut();
    options.optimizer.prefer_hash_join = false;
    // With one partition DataFusion hashes all the same.
    options.execution.target_partitions = 2;
    DataFrame::new(state, plan)
}
