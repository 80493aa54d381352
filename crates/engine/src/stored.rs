//! The tables that the views start from: the store's, as `stored_<name>`, the one-row `scope`, and
//! the ledger's `accepted_changes`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch, StringArray, TimestampMicrosecondArray};
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::arrow::error::ArrowError;
use datafusion::datasource::TableProvider;
use datafusion::datasource::file_format::parquet::ParquetFormat;
use datafusion::datasource::listing::{ListingOptions, ListingTable, ListingTableConfig, ListingTableUrl};
use datafusion::error::DataFusionError;
use datafusion::prelude::SessionContext;
use failstream_store::Snapshot;
use url::Url;

use crate::holder::Holder;
use crate::{AcceptedChange, Error, Scope};

pub async fn register(
    context: &SessionContext,
    holder: &Holder,
    snapshot: &Snapshot,
    scope: &Scope,
    changes: &[AcceptedChange],
) -> Result<(), Error> {
    for (name, schema) in failstream_store::tables()? {
        let table = match &snapshot.paths(name)[..] {
            [] => holder.hold_rows(RecordBatch::new_empty(schema)).await?,
            paths => parquet_table(paths, schema)?,
        };
        context.register_table(format!("stored_{name}"), table)?;
    }
    for (name, rows) in [("scope", scope_row(scope)), ("accepted_changes", change_rows(changes))] {
        context.register_table(name, holder.hold_rows(rows.map_err(DataFusionError::from)?).await?)?;
    }
    Ok(())
}

fn scope_row(scope: &Scope) -> Result<RecordBatch, ArrowError> {
    let time = |time| Arc::new(TimestampMicrosecondArray::from(vec![time]).with_timezone("UTC")) as ArrayRef;
    let text = |text: &Option<String>| Arc::new(StringArray::from(vec![text.clone()])) as ArrayRef;
    RecordBatch::try_from_iter_with_nullable([
        ("since", time(scope.since), true),
        ("until", time(scope.until), true),
        ("project", text(&scope.project), true),
        ("agent", text(&scope.agent), true),
    ])
}

fn change_rows(changes: &[AcceptedChange]) -> Result<RecordBatch, ArrowError> {
    let texts = |field: fn(&AcceptedChange) -> &String| {
        Arc::new(StringArray::from_iter_values(changes.iter().map(field))) as ArrayRef
    };
    let times = TimestampMicrosecondArray::from_iter_values(changes.iter().map(|it| it.accepted_at));
    RecordBatch::try_from_iter([
        ("id", texts(|it| &it.id)),
        ("agent", texts(|it| &it.agent)),
        ("project", texts(|it| &it.project)),
        ("accepted_at", Arc::new(times.with_timezone("UTC"))),
    ])
}

pub fn parquet_table(paths: &[PathBuf], schema: SchemaRef) -> Result<Arc<dyn TableProvider>, Error> {
    let config =
        ListingTableConfig::new_with_multi_paths(paths.iter().map(|path| url(path)).collect::<Result<_, _>>()?)
            .with_listing_options(ListingOptions::new(Arc::new(ParquetFormat::default())))
            .with_schema(schema);
    Ok(Arc::new(ListingTable::try_new(config)?))
}

/// An operator may promise no nulls that another then brings.
pub fn nullable(schema: &Schema) -> SchemaRef {
    let fields = schema.fields().iter().map(|field| field.as_ref().clone().with_nullable(true));
    Arc::new(Schema::new(fields.collect::<Vec<_>>()))
}

/// As a URL, so that a `[` or `*` in a folder's name is not taken for a glob. A `/` at the end marks a folder.
pub fn url(path: &Path) -> Result<ListingTableUrl, Error> {
    let text = path.to_string_lossy();
    let url = if text.ends_with('/') { Url::from_directory_path(path) } else { Url::from_file_path(path) };
    let url = url.or_else(|()| Url::parse(&text)).map_err(|_| Error::Sql(format!("{text} is not an absolute path")))?;
    Ok(ListingTableUrl::try_new(url, None)?)
}
