//! Parquet files as a table, of which only some sessions' rows may be read.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::AsArray;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::Session;
use datafusion::common::stats::Precision;
use datafusion::common::{Result, Statistics};
use datafusion::datasource::listing::{ListingTableUrl, PartitionedFile};
use datafusion::datasource::physical_plan::parquet::ParquetRowSelection;
use datafusion::datasource::physical_plan::{FileScanConfigBuilder, ParquetSource};
use datafusion::datasource::source::DataSourceExec;
use datafusion::datasource::{TableProvider, TableType};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::parquet::arrow::arrow_reader::{RowSelection, RowSelector};
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::physical_plan::{ExecutionPlan, execute_stream, project_schema};
use datafusion::prelude::Expr;
use futures::TryStreamExt;
use tokio::sync::OnceCell;

use crate::{Error, stored};

pub type SessionIds = Arc<HashSet<String>>;

/// A file with a column `session_id`.
#[derive(Debug)]
pub struct File {
    url: ListingTableUrl,
    bytes: u64,
    schema: SchemaRef,
    /// Each stretch of rows of one session, with its length.
    stretches: OnceCell<Vec<(String, usize)>>,
}

impl File {
    pub fn new(path: &Path, bytes: u64, schema: SchemaRef) -> Result<Arc<Self>, Error> {
        Ok(Arc::new(Self { url: stored::url(path)?, bytes, schema, stretches: OnceCell::new() }))
    }

    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// In the order of the file, and without the cost of planning a query.
    pub fn read(&self, state: &dyn Session, columns: &[&str]) -> Result<SendableRecordBatchStream> {
        let columns = columns.iter().map(|name| self.schema.index_of(name)).collect::<Result<_, _>>()?;
        let config = self.config().with_file(self.whole()).with_projection_indices(Some(columns))?;
        execute_stream(DataSourceExec::from_data_source(config.build()), state.task_ctx())
    }

    fn config(&self) -> FileScanConfigBuilder {
        FileScanConfigBuilder::new(self.url.object_store(), Arc::new(ParquetSource::new(self.schema.clone())))
    }

    fn whole(&self) -> PartitionedFile {
        let mut file = PartitionedFile::new("", self.bytes);
        file.object_meta.location = self.url.prefix().clone();
        file
    }

    async fn stretches(&self, state: &dyn Session) -> Result<&[(String, usize)]> {
        let read = async || {
            let (mut stretches, mut batches) = (Vec::<(String, usize)>::new(), self.read(state, &["session_id"])?);
            while let Some(batch) = batches.try_next().await? {
                for session in batch.column(0).as_string::<i32>().iter().map(Option::unwrap_or_default) {
                    match stretches.last_mut() {
                        Some((last, rows)) if last == session => *rows += 1,
                        _ => stretches.push((session.to_owned(), 1)),
                    }
                }
            }
            Result::<_>::Ok(stretches)
        };
        Ok(self.stretches.get_or_try_init(read).await?)
    }
}

/// Skipping rows in the reader costs far less than decoding them for a filter.
#[derive(Debug)]
pub struct Files {
    pub schema: SchemaRef,
    /// Each with the sessions that are wanted of it; None for all.
    pub files: Vec<(Arc<File>, Option<SessionIds>)>,
}

fn is_wanted(wanted: Option<&SessionIds>, session: &str) -> bool {
    wanted.is_none_or(|it| it.contains(session))
}

impl Files {
    pub async fn has_no_rows(&self, state: &dyn Session) -> Result<bool> {
        for (file, wanted) in &self.files {
            if file.stretches(state).await?.iter().any(|(session, _)| is_wanted(wanted.as_ref(), session)) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

#[async_trait]
impl TableProvider for Files {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        _: &[Expr],
        _: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let (mut files, mut rows) = (Vec::new(), 0);
        for (file, wanted) in &self.files {
            let select = |(session, rows): &(String, usize)| match is_wanted(wanted.as_ref(), session) {
                true => RowSelector::select(*rows),
                false => RowSelector::skip(*rows),
            };
            let selection: RowSelection = file.stretches(state).await?.iter().map(select).collect();
            rows += selection.row_count();
            match (selection.row_count(), selection.skipped_row_count()) {
                (0, _) => {}
                (_, 0) => files.push(file.whole()),
                _ => files.push(file.whole().with_extension(ParquetRowSelection::new(selection))),
            }
        }
        let Some((first, _)) = self.files.first().filter(|_| rows > 0) else {
            return Ok(Arc::new(EmptyExec::new(project_schema(&self.schema, projection)?)));
        };
        // The optimizer holds the smaller side of a join in memory.
        let statistics = Statistics::new_unknown(&self.schema).with_num_rows(Precision::Inexact(rows));
        let config = first.config().with_file_group(files.into()).with_statistics(statistics);
        Ok(DataSourceExec::from_data_source(config.with_projection_indices(projection.cloned())?.build()))
    }
}
