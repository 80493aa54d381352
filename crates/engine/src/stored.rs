//! The tables that the views start from: the store's, as `stored_<name>`, the one-row `scope` with its `scope_tags`, the ledger's
//! `accepted_changes`, the `hook_records`, the person's `project_rules`, the `prices`, and the `local_folders` that sessions ran in.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use datafusion::arrow::array::{
    ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch, StringArray, TimestampMicrosecondArray,
};
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::arrow::error::ArrowError;
use datafusion::datasource::TableProvider;
use datafusion::datasource::file_format::parquet::ParquetFormat;
use datafusion::datasource::listing::{ListingOptions, ListingTable, ListingTableConfig, ListingTableUrl};
use datafusion::error::DataFusionError;
use datafusion::prelude::SessionContext;
use failstream_model::Intervention;
use failstream_queries::{Catalog, Price, ProjectRule};
use failstream_store::Snapshot;
use serde::Deserialize;
use url::Url;

use crate::holder::Holder;
use crate::{AcceptedChange, Error, Fingerprint, Scope, Table, fingerprint};

/// The tables that are given, besides the store's.
pub const GIVEN: [&str; 7] =
    ["scope", "scope_tags", "accepted_changes", "hook_records", "project_rules", "prices", "local_folders"];

/// Gives a fingerprint of what, besides the store, decides how sessions form projects.
pub async fn register(
    context: &SessionContext,
    holder: &Holder,
    snapshot: &Snapshot,
    scope: &Scope,
    changes: &[AcceptedChange],
    interventions: &[Intervention],
    catalog: &Catalog,
) -> Result<Fingerprint, Error> {
    for (name, schema) in failstream_store::tables()? {
        let table = match &snapshot.paths(name)[..] {
            [] => holder.hold_rows(RecordBatch::new_empty(schema)).await?,
            paths => parquet_table(paths, schema)?,
        };
        context.register_table(format!("stored_{name}"), table)?;
    }
    let (rules, folders) = (&catalog.project_rules, local_folders(context).await?);
    let given = [
        scope_row(scope),
        tag_rows(&scope.tags),
        change_rows(changes),
        intervention_rows(interventions),
        rule_rows(rules),
        price_rows(&catalog.prices),
        folder_rows(&folders),
    ];
    for (name, rows) in GIVEN.into_iter().zip(given) {
        context.register_table(name, holder.hold_rows(rows.map_err(DataFusionError::from)?).await?)?;
    }
    Ok(fingerprint(&(rules, folders)))
}

/// The sessions' working folders, and those above them, that are on this machine now.
async fn local_folders(context: &SessionContext) -> Result<Vec<String>, Error> {
    #[derive(Deserialize)]
    struct Place {
        cwd: Option<PathBuf>,
        git_root: Option<PathBuf>,
    }
    let sql = "SELECT DISTINCT cwd, git_root FROM stored_threads";
    let places: Vec<Place> = Table::collect(context.sql(sql).await?).await?.deserialize(sql)?;
    let named = places.iter().flat_map(|it| it.cwd.iter().chain(&it.git_root));
    let folders: BTreeSet<&Path> = named.filter(|it| it.is_absolute()).flat_map(|it| it.ancestors()).collect();
    let as_in_views = |folder: &Path| folder.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    Ok(folders.into_iter().filter(|it| it.is_dir()).map(as_in_views).collect())
}

fn folder_rows(folders: &[String]) -> Result<RecordBatch, ArrowError> {
    RecordBatch::try_from_iter([("folder", Arc::new(StringArray::from_iter_values(folders)) as ArrayRef)])
}

fn price_rows(prices: &[Price]) -> Result<RecordBatch, ArrowError> {
    let models = Arc::new(StringArray::from_iter_values(prices.iter().map(|it| &it.model))) as ArrayRef;
    let amounts = Price::COLUMNS.into_iter().enumerate().map(|(index, name)| {
        (name, Arc::new(Float64Array::from_iter(prices.iter().map(|it| it.amounts[index]))) as ArrayRef, true)
    });
    RecordBatch::try_from_iter_with_nullable([("model", models, false)].into_iter().chain(amounts))
}

fn rule_rows(rules: &[ProjectRule]) -> Result<RecordBatch, ArrowError> {
    RecordBatch::try_from_iter_with_nullable([
        ("folder", Arc::new(StringArray::from_iter_values(rules.iter().map(|it| &it.folder))) as ArrayRef, false),
        ("joins", Arc::new(Int64Array::from_iter(rules.iter().map(|it| it.joins))), true),
    ])
}

fn scope_row(scope: &Scope) -> Result<RecordBatch, ArrowError> {
    let time = |time| Arc::new(TimestampMicrosecondArray::from(vec![time]).with_timezone("UTC")) as ArrayRef;
    let text = |text: &Option<String>| Arc::new(StringArray::from(vec![text.clone()])) as ArrayRef;
    let keys = BTreeSet::from_iter(scope.tags.iter().map(|(key, _)| key.to_lowercase())).len() as i64;
    RecordBatch::try_from_iter_with_nullable([
        ("since", time(scope.since), true),
        ("until", time(scope.until), true),
        ("project", text(&scope.project), true),
        ("agent", text(&scope.agent), true),
        ("tag_keys", Arc::new(Int64Array::from(vec![(keys > 0).then_some(keys)])), true),
    ])
}

fn tag_rows(tags: &[(String, String)]) -> Result<RecordBatch, ArrowError> {
    RecordBatch::try_from_iter([
        ("key", Arc::new(StringArray::from_iter_values(tags.iter().map(|it| &it.0))) as ArrayRef),
        ("value", Arc::new(StringArray::from_iter_values(tags.iter().map(|it| &it.1)))),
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

fn intervention_rows(rows: &[Intervention]) -> Result<RecordBatch, ArrowError> {
    let texts = |field: fn(&Intervention) -> Option<&String>| {
        Arc::new(StringArray::from_iter(rows.iter().map(field))) as ArrayRef
    };
    let times = TimestampMicrosecondArray::from_iter_values(rows.iter().map(|it| it.at));
    RecordBatch::try_from_iter_with_nullable([
        ("agent", texts(|it| Some(&it.agent)), true),
        ("session_id", texts(|it| Some(&it.session_id)), true),
        ("native_id", texts(|it| it.native_id.as_ref()), true),
        ("at", Arc::new(times.with_timezone("UTC")), true),
        ("source", texts(|it| Some(&it.source)), true),
        ("action", texts(|it| Some(&it.action)), true),
        ("is_withheld", Arc::new(BooleanArray::from_iter(rows.iter().map(|it| Some(it.is_withheld)))), true),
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
