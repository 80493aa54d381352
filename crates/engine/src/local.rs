//! Holds views on this machine: in memory up to a budget, and past that in a temporary file.

use std::fs::File;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::concat_batches;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::datasource::{MemTable, TableProvider};
use datafusion::error::DataFusionError;
use datafusion::execution::{SendableRecordBatchStream, SessionState};
use datafusion::logical_expr::LogicalPlan;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::basic::Compression;
use datafusion::parquet::errors::ParquetError;
use datafusion::parquet::file::properties::{EnabledStatistics, WriterProperties};
use datafusion::physical_plan::execute_stream;
use datafusion::prelude::DataFrame;
use futures::TryStreamExt;
use tempfile::TempDir;
use tokio::sync::RwLock;

use crate::planner::frugal;
use crate::{BATCH_ROWS, Error, empty, repeated, stored};

const ROW_GROUP_BYTES: usize = 8 << 20;

#[derive(Debug)]
pub struct Local {
    budget: usize,
    /// The tables in memory, with their bytes.
    kept: Mutex<Vec<(Weak<MemTable>, usize)>>,
    folder: OnceLock<TempDir>,
    /// A view that ran out of memory tries again with all of it.
    turn: RwLock<()>,
}

pub struct Made {
    /// That of a repeated part.
    pub name: String,
    pub table: Arc<dyn TableProvider>,
    /// The optimized plan, unless it was skipped as empty or ran out of memory.
    pub plan: Option<LogicalPlan>,
}

impl Made {
    pub fn whole(mut made: Vec<Self>) -> Arc<dyn TableProvider> {
        made.pop().expect("a query makes a table").table
    }
}

impl Local {
    pub fn new(budget: usize) -> Self {
        Self { budget, kept: Mutex::default(), folder: OnceLock::new(), turn: RwLock::default() }
    }

    pub async fn hold(&self, frame: DataFrame) -> Result<Arc<dyn TableProvider>, Error> {
        Ok(Made::whole(self.make(frame).await?))
    }

    /// Gives the query's [repeated parts](repeated), and then the query itself.
    pub async fn make(&self, frame: DataFrame) -> Result<Vec<Made>, Error> {
        let ((state, plan), mut held, mut made) = (frame.into_parts(), Vec::new(), Vec::new());
        for part in repeated::parts(&plan)? {
            let own =
                self.make_one(&state, repeated::replace(LogicalPlan::SubqueryAlias(part.clone()), &held)?).await?;
            let own = Made { name: part.alias.table().to_owned(), ..own };
            held.push((part, own.table.clone()));
            made.push(own);
        }
        made.push(self.make_one(&state, repeated::replace(plan, &held)?).await?);
        Ok(made)
    }

    async fn make_one(&self, state: &SessionState, plan: LogicalPlan) -> Result<Made, Error> {
        if let Some(schema) = empty::schema_if_empty(state, &plan).await? {
            return Ok(Made { name: String::new(), table: no_rows(schema)?, plan: None });
        }
        let optimized = state.optimize(&plan)?;
        match self.run(state, &optimized).await {
            Err(Error::Memory(_)) => {
                let _alone = self.turn.write().await;
                let rows = frugal(DataFrame::new(state.clone(), plan)).execute_stream().await?;
                Ok(Made { name: String::new(), table: self.gather(rows).await?, plan: None })
            }
            table => Ok(Made { name: String::new(), table: table?, plan: Some(optimized) }),
        }
    }

    /// For a plan that is optimized already.
    pub async fn run_unless_empty(
        &self,
        state: &SessionState,
        plan: &LogicalPlan,
    ) -> Result<Arc<dyn TableProvider>, Error> {
        if empty::is_empty(state, plan).await? {
            return no_rows(stored::nullable(plan.schema().as_arrow()));
        }
        self.run(state, plan).await
    }

    async fn run(&self, state: &SessionState, plan: &LogicalPlan) -> Result<Arc<dyn TableProvider>, Error> {
        let _shared = self.turn.read().await;
        let plan = state.query_planner().create_physical_plan(plan, state).await?;
        self.gather(execute_stream(plan, state.task_ctx())?).await
    }

    async fn gather(&self, mut stream: SendableRecordBatchStream) -> Result<Arc<dyn TableProvider>, Error> {
        let schema = stored::nullable(&stream.schema());
        let (mut batches, mut pieces, mut bytes) = (Vec::new(), Vec::<RecordBatch>::new(), 0);
        let mut file = None;
        loop {
            let piece = stream.try_next().await?;
            let is_last = piece.is_none();
            pieces.extend(piece);
            // Windows and joins give many small slices of large arrays, which are slow to read and hold on to the rest.
            if !pieces.is_empty() && (is_last || pieces.iter().map(RecordBatch::num_rows).sum::<usize>() >= BATCH_ROWS)
            {
                let batch = concat_batches(&schema, &std::mem::take(&mut pieces)).map_err(DataFusionError::from)?;
                bytes += own_bytes(&batch)?;
                batches.push(batch);
            }
            // Several views are made at once, and the small ones are not worth a file.
            if file.is_none() && bytes > self.room() / 2 && bytes > self.budget / 64 {
                file = Some(self.create(&schema)?);
            }
            if let Some((_, writer)) = &mut file {
                batches.drain(..).try_for_each(|batch| writer.write(&batch)).map_err(DataFusionError::from)?;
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
        Ok((path, parquet_writer(file, schema).map_err(DataFusionError::from)?))
    }
}

fn no_rows(schema: SchemaRef) -> Result<Arc<dyn TableProvider>, Error> {
    Ok(Arc::new(MemTable::try_new(schema, vec![Vec::new()])?))
}

/// For files that are read back on this machine, and so favour speed over size.
pub fn parquet_writer(file: File, schema: &SchemaRef) -> Result<ArrowWriter<File>, ParquetError> {
    let properties = WriterProperties::builder()
        .set_compression(Compression::LZ4_RAW)
        .set_statistics_enabled(EnabledStatistics::None)
        .set_max_row_group_bytes(Some(ROW_GROUP_BYTES))
        // A column with more distinct text than this is written plainly, which is faster.
        .set_dictionary_page_size_limit(64 << 10);
    ArrowWriter::try_new(file, schema.clone(), Some(properties.build()))
}

/// Slices of one array would each count all of it.
fn own_bytes(batch: &RecordBatch) -> Result<usize, DataFusionError> {
    batch.columns().iter().map(|column| Ok(column.to_data().get_slice_memory_size()?)).sum()
}
