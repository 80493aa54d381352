//! Runs the queries over a store, on DataFusion.
//!
//! A view is computed when a query first names it, and at most once per run.
//!
//! Internal to failstream: the public interface is the command line and its SQL views.

#[cfg(feature = "cluster")]
mod cluster;
mod keep;
mod local;
mod make;
mod needs;
mod stored;
mod table;
mod views;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::num::NonZero;
use std::rc::Rc;
use std::sync::Arc;
use std::thread;

use datafusion::error::DataFusionError;
use datafusion::execution::disk_manager::DiskManagerBuilder;
use datafusion::execution::memory_pool::FairSpillPool;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::prelude::{DataFrame, SessionConfig, SessionContext};
use datafusion::scalar::ScalarValue;
use failstream_model::Micros;
use failstream_queries::{Catalog, Query};
use failstream_store::Snapshot;
use serde::de::DeserializeOwned;
use tokio::runtime::Runtime;

use keep::Keeper;
use local::Local;
pub use table::Table;
use views::Views;

/// Each thread holds batches of its own, and more of these would cost more memory than they save time.
const MAX_THREADS: usize = 4;
const BATCH_ROWS: usize = 4096;
/// Of spilled files. Without a limit, one sort takes all the memory, and starves the next.
const MERGED_AT_ONCE: usize = 4;
/// Planning recurses deeply.
const STACK_BYTES: usize = 16 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{file}: {message}")]
    Query { file: String, message: String },
    #[error("{0}")]
    Sql(String),
    #[error(
        "a query needs more memory than it may have; raise `memory_mb` under [queries] in failstream.toml, or narrow the filters"
    )]
    Memory(#[source] DataFusionError),
    #[error("cannot write a temporary file for a large query; set TMPDIR to a folder with room")]
    Spill(#[source] std::io::Error),
    #[error("cannot use the cluster at {url}: {reason}")]
    Cluster { url: String, reason: String },
    #[error(transparent)]
    Store(#[from] failstream_store::Error),
    #[error("cannot start the query engine")]
    Start(#[from] std::io::Error),
}

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Self {
        match error.find_root() {
            DataFusionError::ResourcesExhausted(_) => Self::Memory(error),
            // Ballista's message lists every level of the plan.
            root if root.to_string().contains("RecursionLimitReached") => {
                Self::Sql("the query is nested too deeply for a cluster, which takes about 45 levels of a plan".into())
            }
            _ => Self::Sql(error.strip_backtrace()),
        }
    }
}

impl Error {
    /// Names the file of the innermost query that failed.
    fn in_file(query: &Query) -> impl Fn(Self) -> Self {
        |error| match error {
            Self::Sql(message) => Self::Query { file: query.file.clone(), message },
            other => other,
        }
    }
}

/// The part of the store that the views show.
#[derive(Debug, Clone, Default)]
pub struct Scope {
    pub since: Option<Micros>,
    pub until: Option<Micros>,
    /// A project's path, or its last folder names.
    pub project: Option<String>,
    pub agent: Option<String>,
}

/// An accepted proposal that has not been undone.
#[derive(Debug)]
pub struct AcceptedChange {
    pub id: String,
    pub agent: String,
    pub project: String,
    pub accepted_at: Micros,
}

/// What the queries may use.
#[derive(Debug)]
pub struct Resources {
    pub memory_bytes: usize,
    pub cluster: Option<ClusterSettings>,
}

#[derive(Debug)]
pub struct ClusterSettings {
    /// The scheduler's.
    pub url: String,
    pub partitions: usize,
}

pub struct Engine {
    views: Views,
    run: Rc<Run>,
}

/// What an engine shares with its variants.
struct Run {
    runtime: Runtime,
    keeper: Arc<Keeper>,
    warnings: RefCell<BTreeSet<String>>,
}

impl Drop for Run {
    fn drop(&mut self) {
        self.runtime.block_on(self.keeper.clear());
    }
}

impl Engine {
    pub fn open(
        snapshot: &Snapshot,
        catalog: Catalog,
        scope: &Scope,
        changes: &[AcceptedChange],
        resources: &Resources,
    ) -> Result<Self, Error> {
        let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
        // Views are made side by side, which costs less than splitting each.
        let mut config = SessionConfig::new().with_target_partitions(1).with_batch_size(BATCH_ROWS);
        // Joins and sorts multiply a string view's list of buffers, until it outgrows the text itself.
        config.options_mut().sql_parser.map_string_types_to_utf8view = false;
        config.options_mut().execution.parquet.schema_force_view_types = false;
        let context = SessionContext::new_with_config_rt(
            config,
            RuntimeEnvBuilder::new()
                .with_memory_pool(Arc::new(FairSpillPool::new(resources.memory_bytes / 3 * 2)))
                .with_disk_manager_builder(DiskManagerBuilder::default().with_max_spill_merge_fan_in(MERGED_AT_ONCE))
                .build_arc()?,
        );
        if let Some(client) = snapshot.client()? {
            context.register_object_store(stored::url(&snapshot.scratch())?.object_store().as_ref(), client);
        }
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(threads)
            .thread_stack_size(STACK_BYTES)
            .enable_all()
            .build()?;
        let (context, keeper) = match &resources.cluster {
            None => (context, Keeper::Local(Local::new(resources.memory_bytes / 3))),
            #[cfg(feature = "cluster")]
            Some(settings) => runtime
                .block_on(cluster::Cluster::connect(settings, &context, snapshot.scratch()))
                .map(|(context, cluster)| (context, Keeper::Cluster(cluster)))?,
            #[cfg(not(feature = "cluster"))]
            Some(settings) => {
                let reason = "this failstream was built without `--features cluster`".to_owned();
                return Err(Error::Cluster { url: settings.url.clone(), reason });
            }
        };
        let run = Rc::new(Run { runtime, keeper: Arc::new(keeper), warnings: RefCell::default() });
        run.runtime.block_on(stored::register(&context, &run.keeper, snapshot, scope, changes))?;
        Ok(Self { views: Views::new(context, catalog, run.keeper.clone(), threads), run })
    }

    /// Runs one read-only statement. `parameters` are the texts for `$1`, `$2` and so on.
    pub fn table(&self, sql: &str, parameters: &[&str]) -> Result<Table, Error> {
        self.run.runtime.block_on(async {
            let frame = self.frame(sql, parameters).await?;
            match Table::collect(frame.clone()).await {
                Err(Error::Memory(_)) if !self.run.keeper.is_remote() => Table::collect(local::frugal(frame)).await,
                table => table,
            }
        })
    }

    /// Makes these views in one go, which is faster, and keeps no others.
    pub fn prepare(&self, views: &[&str]) -> Result<(), Error> {
        self.run.runtime.block_on(self.views.provide(&views.iter().map(|&name| name.to_owned()).collect(), true))
    }

    pub fn rows<T: DeserializeOwned>(&self, sql: &str, parameters: &[&str]) -> Result<Vec<T>, Error> {
        let (rows, misfits) = self.table(sql, parameters)?.deserialize()?;
        if let Some(reason) = misfits.first() {
            let table = sql.split("FROM ").nth(1).and_then(|rest| rest.split(' ').next()).unwrap_or_default();
            let warning = format!("left out {} of the rows of `{table}`, which do not fit: {reason}", misfits.len());
            self.run.warnings.borrow_mut().insert(warning);
        }
        Ok(rows)
    }

    /// What went wrong since the last call, without stopping the work.
    pub fn take_warnings(&self) -> BTreeSet<String> {
        self.run.warnings.take()
    }

    /// The views and classifiers that have been computed from a query so far, and that query.
    pub fn made_from(&self, id: &str) -> BTreeSet<String> {
        self.views.made_from(id)
    }

    /// An engine for a catalog in which the query `id` has other thresholds.
    pub fn with_changed(&self, catalog: Catalog, id: &str) -> Result<Self, Error> {
        let views = self.run.runtime.block_on(self.views.vary(catalog, id, None))?;
        Ok(Self { views, run: self.run.clone() })
    }

    /// An engine in which the view `id` holds the rows that `sql` gives here.
    pub fn with_replaced(&self, catalog: Catalog, id: &str, sql: &str, parameters: &[&str]) -> Result<Self, Error> {
        let rows = self.run.runtime.block_on(self.frame(sql, parameters))?;
        let views = self.run.runtime.block_on(self.views.vary(catalog, id, Some(rows)))?;
        Ok(Self { views, run: self.run.clone() })
    }

    async fn frame(&self, sql: &str, parameters: &[&str]) -> Result<DataFrame, Error> {
        let frame = self.views.plan(sql).await?;
        if parameters.is_empty() {
            return Ok(frame);
        }
        let values: Vec<ScalarValue> = parameters.iter().map(|&text| text.into()).collect();
        Ok(frame.with_param_values(values)?)
    }
}
