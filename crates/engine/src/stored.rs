//! The tables that the views start from: the store's, as `stored_<name>`, the one-row `scope`, and
//! the ledger's `accepted_changes`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch, StringArray, TimestampMicrosecondArray};
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::datasource::{MemTable, TableProvider};
use datafusion::datasource::file_format::parquet::ParquetFormat;
use datafusion::datasource::listing::{ListingOptions, ListingTable, ListingTableConfig, ListingTableUrl};
use datafusion::error::DataFusionError;
use datafusion::prelude::SessionContext;
use failstream_store::Snapshot;

use crate::{AcceptedChange, Error, Scope};

pub fn register(context: &SessionContext, snapshot: &Snapshot, scope: &Scope) -> Result<(), Error> {
    for (table, schema) in failstream_store::tables()? {
        context.register_table(format!("stored_{table}"), parquet_table(&snapshot.paths(table), schema)?)?;
    }
    let time = |time| Arc::new(TimestampMicrosecondArray::from(vec![time]).with_timezone("UTC")) as ArrayRef;
    let text = |text: &Option<String>| Arc::new(StringArray::from(vec![text.clone()])) as ArrayRef;
    let row = RecordBatch::try_from_iter_with_nullable([
        ("since", time(scope.since), true),
        ("until", time(scope.until), true),
        ("project", text(&scope.project), true),
        ("agent", text(&scope.agent), true),
    ]);
    context.register_batch("scope", row.map_err(DataFusionError::from)?)?;
    Ok(())
}

pub fn register_changes(context: &SessionContext, changes: &[AcceptedChange]) -> Result<(), Error> {
    let texts = |field: fn(&AcceptedChange) -> &String| {
        Arc::new(StringArray::from_iter_values(changes.iter().map(field))) as ArrayRef
    };
    let times = TimestampMicrosecondArray::from_iter_values(changes.iter().map(|it| it.accepted_at));
    let rows = RecordBatch::try_from_iter([
        ("id", texts(|it| &it.id)),
        ("agent", texts(|it| &it.agent)),
        ("project", texts(|it| &it.project)),
        ("accepted_at", Arc::new(times.with_timezone("UTC"))),
    ]);
    context.register_batch("accepted_changes", rows.map_err(DataFusionError::from)?)?;
    Ok(())
}

pub fn parquet_table(paths: &[PathBuf], schema: SchemaRef) -> Result<Arc<dyn TableProvider>, Error> {
    if paths.is_empty() {
        return Ok(Arc::new(MemTable::try_new(schema, vec![Vec::new()])?));
    }
    let config = ListingTableConfig::new_with_multi_paths(paths.iter().map(|path| url(path)).collect::<Result<_, _>>()?)
        .with_listing_options(ListingOptions::new(Arc::new(ParquetFormat::default())))
        .with_schema(schema);
    Ok(Arc::new(ListingTable::try_new(config)?))
}

/// As a URL, so that a `[` or `*` in a folder's name is not taken for a glob.
fn url(path: &Path) -> Result<ListingTableUrl, Error> {
    let url = url::Url::from_file_path(path)
        .map_err(|()| Error::Sql(format!("{} is not an absolute path", path.display())))?;
    Ok(ListingTableUrl::try_new(url, None)?)
}
