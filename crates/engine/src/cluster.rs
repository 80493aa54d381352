//! Runs plans on Ballista. Its executors share nothing but the store, so each view is kept there until the run ends.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use ballista_core::config::{BALLISTA_ADAPTIVE_PLANNER_ENABLED, BALLISTA_BROADCAST_JOIN_THRESHOLD_BYTES};
use ballista_core::extension::{SessionConfigExt, SessionStateExt};
use datafusion::arrow::array::RecordBatch;
use datafusion::common::tree_node::Transformed;
use datafusion::dataframe::DataFrameWriteOptions;
use datafusion::datasource::TableProvider;
use datafusion::error::DataFusionError;
use datafusion::execution::SessionStateBuilder;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder};
use datafusion::object_store::{ObjectStore, ObjectStoreExt};
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::prelude::{DataFrame, SessionContext, col, lit, make_array};
use futures::{StreamExt, TryStreamExt};
use tokio::net::TcpStream;
use tokio::time::timeout;
use url::Url;

use crate::{ClusterSettings, Error, stored};

const SCHEDULER_PORT: u16 = 50050;
const CONNECT_TIME: Duration = Duration::from_secs(10);
/// A scheduler without executors may hold a job for ever.
const FIRST_ANSWER_TIME: Duration = Duration::from_secs(120);

/// Each avoids a fault of Ballista 55.
const SAFE_SETTINGS: [(&str, &str); 6] = [
    // It never finishes some of the views.
    (BALLISTA_ADAPTIVE_PLANNER_ENABLED, "false"),
    // It renames columns in a way that does not survive the trip to the scheduler.
    ("datafusion.optimizer.enable_leaf_expression_pushdown", "false"),
    // A join that sorts can filter on the wrong columns.
    ("datafusion.optimizer.prefer_hash_join", "true"),
    // Rows are lost when the scheduler takes back a plan to send a small table to every task.
    ("datafusion.optimizer.hash_join_single_partition_threshold", "0"),
    ("datafusion.optimizer.hash_join_single_partition_threshold_rows", "0"),
    (BALLISTA_BROADCAST_JOIN_THRESHOLD_BYTES, "0"),
];

/// Has one row. A scheduler built on DataFusion 55.1 drops the limit, and gives three.
const JOINED_LIMIT: &str = "WITH t (k) AS (VALUES (1), (2), (3)) \
    SELECT n FROM (SELECT k, count(*) AS n FROM t GROUP BY k ORDER BY n, k LIMIT 1) f JOIN t ON t.k = f.k";

/// Gives each `SELECT` without a `FROM` a row of values to read. In a union, Ballista 55 would wait for it for ever, since the
/// tasks that run it report one operator's metrics fewer than the others.
#[derive(Debug)]
struct SelectFromValues;

impl OptimizerRule for SelectFromValues {
    fn name(&self) -> &str {
        "select_from_values"
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        Some(ApplyOrder::BottomUp)
    }

    fn rewrite(&self, plan: LogicalPlan, _: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>, DataFusionError> {
        match plan {
            LogicalPlan::EmptyRelation(it) if it.produce_one_row && it.schema.fields().is_empty() => {
                let row = LogicalPlanBuilder::values(vec![vec![lit(1)]])?;
                Ok(Transformed::yes(row.project(Vec::<Expr>::new())?.build()?))
            }
            other => Ok(Transformed::no(other)),
        }
    }
}

#[derive(Debug)]
pub struct Cluster {
    folder: PathBuf,
    objects: Arc<dyn ObjectStore>,
    tables: AtomicUsize,
}

impl Cluster {
    /// Gives a context like `local` whose plans run on the cluster.
    pub async fn connect(
        settings: &ClusterSettings,
        local: &SessionContext,
        folder: PathBuf,
    ) -> Result<(SessionContext, Self), Error> {
        let failure = |reason: String| Error::Cluster { url: settings.url.clone(), reason };
        let address = address(&settings.url).ok_or_else(|| failure("write it as df://host:port".into()))?;
        let connection = timeout(CONNECT_TIME, TcpStream::connect(&address)).await;
        connection.unwrap_or_else(|late| Err(late.into())).map_err(|error| failure(error.to_string()))?;

        let config = local.copied_config().with_target_partitions(settings.partitions).upgrade_for_ballista();
        let config = SAFE_SETTINGS.iter().fold(config, |config, (name, value)| config.set_str(name, value));
        let state = SessionStateBuilder::new_from_existing(local.state()).with_config(config).build();
        let context = SessionContext::new_with_state(state.upgrade_for_ballista(format!("http://{address}"))?);
        context.add_optimizer_rule(Arc::new(SelectFromValues));
        let objects = context.runtime_env().object_store(stored::url(&folder)?)?;
        let cluster = Self { folder, objects, tables: AtomicUsize::new(0) };
        let probed = timeout(FIRST_ANSWER_TIME, cluster.probe(&context)).await;
        cluster.clear().await;
        probed
            .unwrap_or_else(|_| Err("it ran no query in two minutes; is an executor running?".into()))
            .map_err(failure)?;
        Ok((context, cluster))
    }

    /// Refuses a cluster that would give wrong rows. Without the store, every view would look empty.
    async fn probe(&self, context: &SessionContext) -> Result<(), String> {
        let table =
            async { context.read_table(self.hold(context.sql("SELECT 1 AS one").await?).await?).map_err(Error::from) };
        let table = table.await.map_err(|error| error.to_string())?;
        if table.clone().count().await.map_err(|error| error.to_string())? != 1 {
            return Err("its executors do not see the store; keep it in a bucket".into());
        }
        let limited = async { context.sql(JOINED_LIMIT).await?.collect().await };
        if limited.await.map_err(|error| error.to_string())?.iter().map(RecordBatch::num_rows).sum::<usize>() != 1 {
            return Err("its scheduler drops a LIMIT; build it from failstream's source, as docs/fleet.md shows".into());
        }
        let listed = async { table.select([make_array(vec![col("one")])])?.collect().await };
        listed.await.map(drop).map_err(|_| "its executors lack the array functions; run failstream-executor".into())
    }

    pub async fn hold(&self, frame: DataFrame) -> Result<Arc<dyn TableProvider>, Error> {
        // Until its plan is analysed, a union has the types of its first branch, even where that is a bare NULL.
        let schema = stored::nullable(frame.clone().into_optimized_plan()?.schema().inner());
        let folder = self.next_folder();
        let url = stored::url(&folder)?;
        frame.write_parquet(url.as_str(), DataFrameWriteOptions::new(), None).await?;
        if self.objects.list(Some(url.prefix())).next().await.is_none() {
            return self.put(&folder, RecordBatch::new_empty(schema)).await;
        }
        stored::parquet_table(&[folder], schema)
    }

    pub async fn hold_rows(&self, rows: RecordBatch) -> Result<Arc<dyn TableProvider>, Error> {
        self.put(&self.next_folder(), rows).await
    }

    /// What this fails to delete, compaction does.
    pub async fn clear(&self) {
        let Ok(url) = stored::url(&self.folder) else { return };
        if url.scheme() == "file" {
            let _ = std::fs::remove_dir_all(&self.folder);
        } else {
            let keys = self.objects.list(Some(url.prefix())).map_ok(|object| object.location).boxed();
            let _ = self.objects.delete_stream(keys).try_for_each(async |_| Ok(())).await;
        }
    }

    async fn put(&self, folder: &Path, rows: RecordBatch) -> Result<Arc<dyn TableProvider>, Error> {
        let file = PathBuf::from(format!("{}rows.parquet", folder.display()));
        let bytes = ArrowWriter::try_new(Vec::new(), rows.schema(), None)
            .and_then(|mut writer| writer.write(&rows).and_then(|()| writer.into_inner()))
            .map_err(DataFusionError::from)?;
        self.objects.put(stored::url(&file)?.prefix(), bytes.into()).await.map_err(DataFusionError::from)?;
        stored::parquet_table(&[file], rows.schema())
    }

    fn next_folder(&self) -> PathBuf {
        format!("{}/{}/", self.folder.display(), self.tables.fetch_add(1, Ordering::Relaxed)).into()
    }
}

fn address(typed: &str) -> Option<String> {
    let (scheme, rest) = typed.trim().split_once("://").unwrap_or(("df", typed.trim()));
    let url = Url::parse(&format!("df://{rest}")).ok()?;
    let address = format!("{}:{}", url.host_str()?, url.port().unwrap_or(SCHEDULER_PORT));
    matches!(&*scheme.to_lowercase(), "df" | "http").then_some(address)
}
