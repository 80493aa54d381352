//! Runs the queries over a store, on DataFusion.
//!
//! A view is computed when a query first names it, and at most once per command. The views that findings and proposals
//! rest on are also [kept](kept) for later commands.
//!
//! Internal to failstream: the public interface is the command line and its SQL views.

#[cfg(feature = "cluster")]
mod cluster;
mod empty;
mod files;
mod holder;
mod kept;
mod local;
mod make;
mod needs;
mod one_partition;
mod planner;
mod plans;
mod regexes;
mod repeated;
#[cfg(test)]
mod sql_tests;
mod stored;
mod table;
mod views;

use std::cell::Cell;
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
use failstream_model::{Intervention, Micros};
use failstream_queries::{Catalog, Query};
use failstream_store::{Cache, Snapshot};
use futures::{StreamExt, TryStreamExt, stream};
use serde::de::DeserializeOwned;
use tokio::runtime::Runtime;

use holder::Holder;
pub use kept::{Fingerprint, ProjectState, Projects, fingerprint};
use kept::{Kept, Stage};
use local::Local;
use plans::Plans;
pub use table::Table;
use views::Views;

/// Each thread holds batches of its own, and more of these would cost more memory than they save time.
const MAX_THREADS: usize = 4;
const BATCH_ROWS: usize = 4096;
/// Of spilled files. Without a limit, one sort takes all the memory, and starves the next.
const MERGED_AT_ONCE: usize = 4;
/// What one stored row takes at the peak of its analysis, with room to spare.
const BYTES_PER_ROW: usize = 16_000;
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
    #[error("cannot keep results for the next command: {0}")]
    Cache(String),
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
    fn in_cache(error: impl std::error::Error) -> Self {
        Self::Cache(error.source().map_or_else(|| error.to_string(), |source| format!("{error}: {source}")))
    }

    /// Names the file of the innermost query that failed.
    fn in_file(query: &Query) -> impl Fn(Self) -> Self {
        |error| match error {
            Self::Sql(message) => Self::Query { file: query.file.clone(), message },
            other => other,
        }
    }
}

/// The part of the store that the views show.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    pub since: Option<Micros>,
    pub until: Option<Micros>,
    /// The path of one of a project's checkouts, or its last folder names.
    pub project: Option<String>,
    pub agent: Option<String>,
    /// A session needs each of these keys, with one of the values given for it.
    pub tags: Vec<(String, String)>,
}

impl Scope {
    pub fn is_filter(&self) -> bool {
        *self != Self::default()
    }

    /// Whether it filters by anything but time.
    pub fn picks_sessions(&self) -> bool {
        self.project.is_some() || self.agent.is_some() || !self.tags.is_empty()
    }
}

/// An accepted proposal that has not been undone.
#[derive(Debug, Hash)]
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
    /// Without one, or on a cluster, nothing is kept between commands.
    pub cache: Option<Cache>,
}

#[derive(Debug)]
pub struct ClusterSettings {
    /// The scheduler's.
    pub url: String,
    pub partitions: usize,
}

/// The same analysis with one query changed.
pub struct Variant {
    pub catalog: Catalog,
    /// The id of the query that has other thresholds in `catalog`, or that `rows` stand in for.
    pub changed: String,
    /// A query, and its `$1`.
    pub rows: Option<(String, String)>,
}

pub struct Engine {
    views: Rc<Views>,
    run: Rc<Run>,
}

/// What an engine shares with its variants.
struct Run {
    runtime: Runtime,
    holder: Arc<Holder>,
    kept: Kept,
    plans: Option<Arc<Plans>>,
    /// The cache could not be written, and is not tried again.
    has_given_up: Cell<bool>,
}

impl Drop for Run {
    fn drop(&mut self) {
        self.runtime.block_on(self.holder.clear());
        if let (Some(plans), Some(cache)) = (&self.plans, self.kept.cache()) {
            plans.save(cache);
        }
    }
}

impl Engine {
    pub fn open(
        snapshot: Snapshot,
        catalog: Catalog,
        scope: &Scope,
        changes: Vec<AcceptedChange>,
        interventions: &[Intervention],
        resources: Resources,
    ) -> Result<Self, Error> {
        let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
        // Views are made side by side, which costs less than splitting each.
        let mut config = SessionConfig::new().with_target_partitions(1).with_batch_size(BATCH_ROWS);
        // Joins and sorts multiply a string view's list of buffers, until it outgrows the text itself.
        config.options_mut().sql_parser.map_string_types_to_utf8view = false;
        config.options_mut().execution.parquet.schema_force_view_types = false;
        let environment = RuntimeEnvBuilder::new()
            .with_memory_pool(Arc::new(FairSpillPool::new(resources.memory_bytes / 3 * 2)))
            .with_disk_manager_builder(DiskManagerBuilder::default().with_max_spill_merge_fan_in(MERGED_AT_ONCE))
            .build_arc()?;
        let context = match resources.cluster {
            None => planner::local(config, environment),
            Some(_) => SessionContext::new_with_config_rt(config, environment),
        };
        if let Some(client) = snapshot.client()? {
            context.register_object_store(stored::url(&snapshot.scratch())?.object_store().as_ref(), client);
        }
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(threads)
            .thread_stack_size(STACK_BYTES)
            .enable_all()
            .build()?;
        let (context, holder) = match &resources.cluster {
            None => (context, Holder::Local(Local::new(resources.memory_bytes / 3))),
            #[cfg(feature = "cluster")]
            Some(settings) => runtime
                .block_on(cluster::Cluster::connect(settings, &context, snapshot.scratch()))
                .map(|(context, cluster)| (context, Holder::Cluster(cluster)))?,
            #[cfg(not(feature = "cluster"))]
            Some(settings) => {
                let reason = "this failstream was built without `--features cluster`".to_owned();
                return Err(Error::Cluster { url: settings.url.clone(), reason });
            }
        };
        let grouping = runtime.block_on(stored::register(
            &context,
            &holder,
            &snapshot,
            scope,
            &changes,
            interventions,
            &catalog,
        ))?;
        let (holder, batch_rows) = (Arc::new(holder), (resources.memory_bytes / BYTES_PER_ROW) as u64);
        let cache = resources.cache.filter(|_| !holder.is_remote());
        let plans = cache.as_ref().map(|cache| Arc::new(Plans::open(cache, &catalog)));
        let kept = Kept::new(cache, snapshot, scope.clone(), changes, grouping, batch_rows)?;
        let views = Rc::new(Views::new(context, catalog, holder.clone(), threads, plans.clone()));
        let run = Run { runtime, holder, kept, plans, has_given_up: Cell::new(false) };
        Ok(Self { views, run: Rc::new(run) })
    }

    pub fn cache(&self) -> Option<&Cache> {
        self.run.kept.cache()
    }

    /// On an unchanged store, this runs no query.
    pub fn projects(&self) -> Result<Projects, Error> {
        self.run.runtime.block_on(self.run.kept.projects(&self.views))
    }

    /// An engine for queries about some sessions. It may leave out the rows of all others, and is then faster.
    pub fn about(&self, sessions: impl IntoIterator<Item = String>) -> Result<Self, Error> {
        self.run.runtime.block_on(async {
            let is_kept = self.load(Stage::Projects).await?;
            let views = match self.run.kept.tables(&Arc::new(sessions.into_iter().collect())).filter(|_| is_kept) {
                Some(tables) => Rc::new(self.views.narrowed(self.views.catalog().clone(), tables).await?),
                None => self.views.clone(),
            };
            Ok(Self { views, run: self.run.clone() })
        })
    }

    /// Findings and proposals bring the kept tables up to date. A query below them uses those only if they are.
    async fn load_for(&self, tables: &BTreeSet<String>) -> Result<(), Error> {
        if self.cache().is_some()
            && let Some(layer) = self.views.highest_kept(tables)?
        {
            self.load(Stage::of(layer)).await?;
        }
        Ok(())
    }

    async fn load(&self, stage: Stage) -> Result<bool, Error> {
        let (Run { kept, has_given_up, .. }, may_compute) = (&*self.run, stage == Stage::Projects);
        let load = async {
            Ok(!has_given_up.get()
                && kept.load(&self.views, Stage::Sessions, may_compute).await?
                && (!may_compute || kept.load(&self.views, Stage::Projects, true).await?))
        };
        match load.await {
            Err(error @ Error::Cache(_)) => {
                has_given_up.set(true);
                log::warn!("{error}");
                Ok(false)
            }
            loaded => loaded,
        }
    }

    /// Runs one read-only statement. `parameters` are the texts for `$1`, `$2` and so on.
    pub fn table(&self, sql: &str, parameters: &[&str]) -> Result<Table, Error> {
        self.run.runtime.block_on(async {
            let frame = self.frame(sql, parameters).await?;
            match Table::collect(frame.clone()).await {
                Err(Error::Memory(_)) if !self.run.holder.is_remote() => Table::collect(planner::frugal(frame)).await,
                table => table,
            }
        })
    }

    /// Makes these views in one go, which is faster, and keeps no others.
    pub fn prepare(&self, views: &[&str]) -> Result<(), Error> {
        let views = views.iter().map(|&name| name.to_owned()).collect();
        self.run.runtime.block_on(async {
            self.load_for(&views).await?;
            self.views.provide(&views, true).await
        })
    }

    /// A row that does not fit `T` is left out with a warning, since one odd line of a log must not stop a command.
    pub fn rows<T: DeserializeOwned>(&self, sql: &str, parameters: &[&str]) -> Result<Vec<T>, Error> {
        self.table(sql, parameters)?.deserialize(sql)
    }

    /// As [`Self::rows`], a few thousand at a time, so that they need not all be in memory.
    pub fn for_each<T: DeserializeOwned>(
        &self,
        sql: &str,
        parameters: &[&str],
        mut visit: impl FnMut(Vec<T>),
    ) -> Result<(), Error> {
        self.run.runtime.block_on(async {
            let (frame, mut has_begun) = (self.frame(sql, parameters).await?, false);
            let mut read = async |frame: DataFrame, has_begun: &mut bool| {
                let mut batches = frame.execute_stream().await?;
                while let Some(batch) = batches.try_next().await? {
                    *has_begun = true;
                    visit(table::deserialize([batch], sql)?);
                }
                Ok(())
            };
            match read(frame.clone(), &mut has_begun).await {
                Err(Error::Memory(_)) if !has_begun && !self.run.holder.is_remote() => {
                    read(planner::frugal(frame), &mut has_begun).await
                }
                read => read,
            }
        })
    }

    /// The views and classifiers that have been computed from a query so far, and that query.
    pub fn made_from(&self, id: &str) -> BTreeSet<String> {
        self.views.made_from(id)
    }

    /// The rows that `sql` gives in each variant, in order. What a variant does not change is computed only once.
    pub fn rows_in_variants<T: DeserializeOwned>(
        &self,
        variants: impl IntoIterator<Item = Variant>,
        sql: &str,
        mut on_done: impl FnMut(),
    ) -> Result<Vec<Vec<T>>, Error> {
        let run = async |Variant { catalog, changed, rows }| {
            let rows = match rows {
                Some((sql, parameter)) => Some(self.frame(&sql, &[&parameter]).await?),
                None => None,
            };
            let views = self.views.vary(catalog, &changed, rows).await?;
            Table::collect(views.plan(sql).await?).await?.deserialize(sql)
        };
        // Each is mostly a chain of steps, which would leave the other cores idle.
        let results = stream::iter(variants).map(run).buffered(self.views.threads());
        self.run.runtime.block_on(results.inspect(|_| on_done()).try_collect())
    }

    async fn frame(&self, sql: &str, parameters: &[&str]) -> Result<DataFrame, Error> {
        self.load_for(&self.views.tables_in(sql)?).await?;
        with_parameters(self.views.plan(sql).await?, parameters)
    }
}

fn with_parameters(frame: DataFrame, parameters: &[&str]) -> Result<DataFrame, Error> {
    if parameters.is_empty() {
        return Ok(frame);
    }
    let values: Vec<ScalarValue> = parameters.iter().map(|&text| text.into()).collect();
    Ok(frame.with_param_values(values)?)
}
