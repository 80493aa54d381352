//! Keeps each query's optimized plan, for the next batch of sessions and the next command, which then only put their own tables in.
//! On a few sessions, planning takes longer than running.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use datafusion::common::tree_node::{Transformed, TransformedResult};
use datafusion::common::{Result, plan_datafusion_err};
use datafusion::datasource::empty::EmptyTable;
use datafusion::datasource::{TableProvider, provider_as_source, source_as_provider};
use datafusion::execution::SessionState;
use datafusion::logical_expr::{LogicalPlan, TableScan, Union};
use datafusion_proto::bytes::{logical_plan_from_bytes, logical_plan_to_bytes};
use failstream_queries::{Catalog, Layer};
use failstream_store::Cache;
use prost::Message;
use prost::bytes::Bytes;

use crate::local::{Local, Made};
use crate::views::Tables;
use crate::{Error, fingerprint};

const FILE: &str = "plans";

/// For the queries of one catalog.
#[derive(Debug)]
pub struct Plans(Mutex<Kept>);

#[derive(Message)]
struct Kept {
    /// A fingerprint of all the queries, since a plan holds the inline views that it reads.
    #[prost(uint64, tag = "1")]
    catalog: u64,
    /// By the id of a query.
    #[prost(btree_map = "string, message", tag = "2")]
    plans: BTreeMap<String, Plan>,
    #[prost(bool, tag = "3")]
    has_changed: bool,
}

#[derive(Clone, PartialEq, Message)]
struct Plan {
    /// The tables that its SQL names.
    #[prost(string, repeated, tag = "1")]
    needs: Vec<String>,
    /// Those of its [repeated parts](crate::repeated), and then its own.
    #[prost(message, repeated, tag = "2")]
    steps: Vec<Step>,
}

#[derive(Clone, PartialEq, Message)]
struct Step {
    /// By which later steps read it.
    #[prost(string, tag = "1")]
    name: String,
    /// It reads empty tables, which stand for those of the same name and columns.
    #[prost(bytes = "bytes", tag = "2")]
    plan: Bytes,
    /// DataFusion does not promise that a plan is read back as it was written.
    #[prost(uint64, tag = "3")]
    digest: u64,
}

impl Plans {
    pub fn open(cache: &Cache, catalog: &Catalog) -> Self {
        let catalog = fingerprint(&catalog.texts(Layer::Study)) as u64;
        let kept = cache.read_bytes(FILE).and_then(|bytes| Kept::decode(Bytes::from(bytes)).ok());
        let plans = kept.filter(|it| it.catalog == catalog).map(|it| it.plans).unwrap_or_default();
        Self(Mutex::new(Kept { catalog, plans, has_changed: false }))
    }

    pub fn save(&self, cache: &Cache) {
        if self.kept().has_changed {
            // Without them, the next command only takes longer.
            let _ = cache.write_bytes(FILE, &self.kept().encode_to_vec());
        }
    }

    /// Spares parsing the query.
    pub fn needs(&self, id: &str) -> Option<BTreeSet<String>> {
        Some(self.kept().plans.get(id)?.needs.iter().cloned().collect())
    }

    /// Keeps nothing unless every step has a plan, and reads only these tables: any other might be of this batch alone.
    pub fn keep(&self, id: &str, needs: &BTreeSet<String>, mut tables: Tables, made: &[Made]) {
        let step = |made: &Made| {
            let plan = with_tables(made.plan.clone()?, |name, table| {
                Arc::ptr_eq(tables.get(name)?, &table).then(|| Arc::new(EmptyTable::new(table.schema())) as _)
            });
            tables.insert(made.name.clone(), made.table.clone());
            let plan = plan.ok()?;
            Some(Step { name: made.name.clone(), plan: logical_plan_to_bytes(&plan).ok()?, digest: digest(&plan) })
        };
        if let Some(steps) = made.iter().map(step).collect() {
            let (mut kept, plan) = (self.kept(), Plan { needs: needs.iter().cloned().collect(), steps });
            kept.has_changed |= kept.plans.insert(id.to_owned(), plan.clone()) != Some(plan);
        }
    }

    /// None if the query must be planned: it has not been yet, its inputs have other columns now, or it needs a frugal plan.
    pub async fn run(
        &self,
        id: &str,
        mut tables: Tables,
        state: &SessionState,
        local: &Local,
    ) -> Result<Option<Arc<dyn TableProvider>>, Error> {
        let Some(Plan { steps, .. }) = self.kept().plans.get(id).cloned() else { return Ok(None) };
        let mut whole = None;
        for step in steps {
            let same_columns = |name: &str, stand_in: Arc<dyn TableProvider>| {
                tables.get(name).filter(|table| table.schema() == stand_in.schema()).cloned()
            };
            let Some(plan) = step.read(state).and_then(|plan| with_tables(plan, same_columns).ok()) else {
                return Ok(None);
            };
            let table = match local.run_unless_empty(state, &plan).await {
                Err(Error::Memory(_)) => return Ok(None),
                table => table?,
            };
            tables.insert(step.name, whole.insert(table).clone());
        }
        Ok(whole)
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Step {
    fn read(&self, state: &SessionState) -> Option<LogicalPlan> {
        let plan = logical_plan_from_bytes(&self.plan, &state.task_ctx()).and_then(with_flat_unions);
        plan.ok().filter(|plan| digest(plan) == self.digest)
    }
}

/// A union of many is read back as a chain of pairs.
fn with_flat_unions(plan: LogicalPlan) -> Result<LogicalPlan> {
    plan.transform_up_with_subqueries(|node| {
        let LogicalPlan::Union(outer) = &node else { return Ok(Transformed::no(node)) };
        let LogicalPlan::Union(first) = &*outer.inputs[0] else { return Ok(Transformed::no(node)) };
        let inputs = [&first.inputs, &outer.inputs[1..]].concat();
        Ok(Transformed::yes(LogicalPlan::Union(Union { inputs, schema: outer.schema.clone() })))
    })
    .data()
}

fn digest(plan: &LogicalPlan) -> u64 {
    fingerprint(plan) as u64
}

fn with_tables(
    plan: LogicalPlan,
    other: impl Fn(&str, Arc<dyn TableProvider>) -> Option<Arc<dyn TableProvider>>,
) -> Result<LogicalPlan> {
    plan.transform_up_with_subqueries(|node| {
        let LogicalPlan::TableScan(scan) = node else { return Ok(Transformed::no(node)) };
        let table = other(scan.table_name.table(), source_as_provider(&scan.source)?)
            .ok_or_else(|| plan_datafusion_err!("{} is no input", scan.table_name))?;
        Ok(Transformed::yes(LogicalPlan::TableScan(TableScan { source: provider_as_source(table), ..scan })))
    })
    .data()
}

#[cfg(test)]
mod tests {
    use datafusion::prelude::SessionContext;
    use failstream_store::Store;

    use super::*;
    use crate::Table;

    #[test]
    fn a_kept_plan_reads_the_next_commands_tables_unless_their_columns_or_the_queries_differ() {
        // It has a repeated part, a subquery and a union of three.
        let sql = "WITH u AS (SELECT max(x) AS x FROM (SELECT x FROM t UNION ALL SELECT x - 1 FROM t UNION ALL SELECT x - 2 FROM t))
                   SELECT a.x + b.x + (SELECT min(x) FROM t) AS y FROM u a CROSS JOIN u b";
        let folder = tempfile::TempDir::new().unwrap();
        let cache = Store::open_or_create(folder.path()).unwrap().cache().unwrap();
        let (catalog, mut other_catalog) = (Catalog::built_in().unwrap(), Catalog::built_in().unwrap());
        other_catalog.set_test_paths(&["checks/"]).unwrap();
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let (context, local, plans) = (SessionContext::new(), Local::new(1 << 30), Plans::open(&cache, &catalog));
            let tables = async |rows: &str| {
                let rows = context.sql(&format!("SELECT unnest({rows}) AS x")).await.unwrap();
                Tables::from([("t".to_owned(), local.hold(rows).await.unwrap())])
            };
            let next_command = async |catalog, rows| {
                plans.save(&cache);
                let table = Plans::open(&cache, catalog).run("q", tables(rows).await, &context.state(), &local).await;
                let rows = Table::collect(context.read_table(table.unwrap()?).unwrap()).await.unwrap();
                Some(rows.objects().unwrap()[0]["y"].clone())
            };
            let (first, needs) = (tables("[1, 2]").await, BTreeSet::from(["t".to_owned()]));
            context.register_table("t", first["t"].clone()).unwrap();
            let made = local.make(context.sql(sql).await.unwrap()).await.unwrap();

            plans.keep("q", &needs, tables("[3]").await, &made);
            assert_eq!(next_command(&catalog, "[10, 200]").await, None, "it reads a table that it was not said to");
            plans.keep("q", &needs, first.clone(), &made);
            assert_eq!(next_command(&catalog, "[10, 200]").await, Some(410.into()));
            assert_eq!(next_command(&catalog, "[0.5]").await, None);
            assert_eq!(next_command(&other_catalog, "[10, 200]").await, None);

            plans.kept().plans.get_mut("q").unwrap().steps[1].digest += 1;
            assert_eq!(next_command(&catalog, "[10, 200]").await, None, "it was not read back as it was written");

            drop((made, context.deregister_table("t")));
            assert_eq!(Arc::strong_count(&first["t"]), 1, "the plan holds on to rows");
        });
    }
}
