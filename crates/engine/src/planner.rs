//! Sets DataFusion up for many small queries, whose planning would otherwise take longer than their work.

use std::sync::Arc;

use datafusion::execution::SessionStateBuilder;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::optimizer::Optimizer;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::combine_partial_final_agg::CombinePartialFinalAggregate;
use datafusion::physical_optimizer::ensure_coop::EnsureCooperative;
use datafusion::physical_optimizer::ensure_requirements::EnsureRequirements;
use datafusion::physical_optimizer::join_selection::JoinSelection;
use datafusion::physical_optimizer::limit_pushdown::LimitPushdown;
use datafusion::physical_optimizer::output_requirements::OutputRequirements;
use datafusion::physical_optimizer::sanity_checker::SanityCheckPlan;
use datafusion::prelude::{DataFrame, SessionConfig, SessionContext};

use crate::one_partition::OnePartition;
use crate::{BATCH_ROWS, regexes};

type Rule = Arc<dyn PhysicalOptimizerRule + Send + Sync>;

/// Each walks the whole plan, and gains nothing on a local table. None is needed for a right answer.
const IDLE_RULES: [&str; 4] =
    ["extract_leaf_expressions", "push_down_leaf_projections", "filter_null_join_keys", "unions_to_filter"];

pub fn local(config: SessionConfig, runtime: Arc<RuntimeEnv>) -> SessionContext {
    let mut logical = Optimizer::new().rules;
    logical.retain(|rule| !IDLE_RULES.contains(&rule.name()));
    let physical = [vec![Arc::new(OnePartition) as Rule], last_rules()].concat();
    let config = config.set_usize("datafusion.optimizer.max_passes", 1);
    let state = SessionStateBuilder::new().with_config(config).with_runtime_env(runtime).with_default_features();
    let context = SessionContext::new_with_state(
        state.with_optimizer_rules(logical).with_physical_optimizer_rules(physical).build(),
    );
    regexes::functions().into_iter().for_each(|function| context.register_udf(function));
    context
}

/// The same query with joins that sort and windows that stream, which are slower, but need less memory.
pub fn frugal(frame: DataFrame) -> DataFrame {
    let (mut state, plan) = frame.into_parts();
    let options = state.config_mut().options_mut();
    options.optimizer.prefer_hash_join = false;
    // With one partition DataFusion hashes all the same.
    options.execution.target_partitions = 2;
    options.execution.sort_spill_reservation_bytes = 1 << 20;
    *state.config_mut() = state.config().clone().with_batch_size(BATCH_ROWS / 4);
    let arranging: Vec<Rule> = vec![
        // Without it, `EnsureRequirements` would drop the query's own ORDER BY.
        Arc::new(OutputRequirements::new_add_mode()),
        Arc::new(JoinSelection::new()),
        Arc::new(EnsureRequirements::new()),
        Arc::new(CombinePartialFinalAggregate::new()),
    ];
    let mut rules = [arranging, last_rules()].concat();
    rules.insert(rules.len() - 1, Arc::new(OutputRequirements::new_remove_mode()));
    DataFrame::new(SessionStateBuilder::new_from_existing(state).with_physical_optimizer_rules(rules).build(), plan)
}

/// The others cost more than they save. In DataFusion 55, `ProjectionPushdown` also leaves the filter of a sorting join to read the
/// wrong columns.
fn last_rules() -> Vec<Rule> {
    vec![Arc::new(LimitPushdown::new()), Arc::new(EnsureCooperative::new()), Arc::new(SanityCheckPlan::new())]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Table;

    #[test]
    fn a_sorting_join_keeps_its_filter() {
        let sql = "WITH t (id, action, file) AS (VALUES ('a', 'shell', 'x'), ('b', 'read', 'y')),
                        b (id, boundary) AS (VALUES ('a', 'A'), ('b', 'B'))
                   SELECT t.id, t.file, b.id AS met, b.boundary
                   FROM t LEFT JOIN b ON b.id = t.id AND t.action = 'shell' WHERE b.id IS NULL OR b.boundary = t.file";
        let table = tokio::runtime::Runtime::new()
            .unwrap()
            .block_on(async { Table::collect(frugal(SessionContext::new().sql(sql).await.unwrap())).await.unwrap() });
        assert_eq!(table.objects().unwrap().iter().map(|row| row["id"].clone()).collect::<Vec<_>>(), ["b"]);
    }

    /// These are what a user's query may hold, beyond what the built-in ones do.
    #[test]
    fn the_rows_and_their_order_are_those_of_datafusions_own_rules() {
        let tables = "WITH RECURSIVE a AS (SELECT value * 7 % 23 AS x, value % 3 AS k FROM range(23)),
                           u AS ((SELECT * FROM a ORDER BY x) UNION ALL (SELECT x + 100, k FROM a ORDER BY 1)),
                           r AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM r JOIN u ON x = n WHERE n < 3)";
        let queries = [
            "SELECT x FROM u ORDER BY x DESC LIMIT 5 OFFSET 2",
            "SELECT x + 1 AS y FROM (SELECT x, k FROM u ORDER BY k, x LIMIT 9) ORDER BY y",
            "SELECT count(*) FROM (SELECT * FROM u LIMIT 30)",
            "SELECT x, lag(x) OVER (PARTITION BY k ORDER BY x DESC), sum(x) OVER (ORDER BY x), count(*) OVER () FROM u ORDER BY x",
            "SELECT x, rank() OVER (PARTITION BY k, x % 2 ORDER BY x) FROM u WHERE k = 1 ORDER BY x",
            "SELECT k, array_agg(x ORDER BY x DESC), first_value(x ORDER BY x), nth_value(x, 2 ORDER BY x DESC) FROM u GROUP BY k ORDER BY k",
            "SELECT k, string_agg(CAST(x AS VARCHAR), ',' ORDER BY x), count(DISTINCT x) FROM u GROUP BY ROLLUP (k) ORDER BY k",
            "SELECT DISTINCT ON (k) k, x FROM u ORDER BY k, x DESC",
            "SELECT u.x, a.x FROM u FULL JOIN a ON u.x = a.x + 10 ORDER BY 1, 2",
            "SELECT count(*) FROM u LEFT JOIN u v ON u.x < v.x",
            "SELECT x FROM u WHERE x > (SELECT avg(x) FROM u) AND x NOT IN (SELECT x + 110 FROM u) ORDER BY x",
            "SELECT x FROM u EXCEPT SELECT x * 2 FROM u ORDER BY x",
            "SELECT n FROM r ORDER BY n",
        ];
        let config = SessionConfig::new().with_target_partitions(1).with_batch_size(4);
        let (ours, usual) = (local(config, Arc::default()), SessionContext::new());
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            for sql in queries.map(|query| format!("{tables} {query}")) {
                let rows = async |frame: DataFrame| Table::collect(frame).await.unwrap().objects().unwrap();
                let (frame, expected) = (ours.sql(&sql).await.unwrap(), rows(usual.sql(&sql).await.unwrap()).await);
                assert!(!expected.is_empty(), "{sql}");
                assert_eq!(rows(frame.clone()).await, expected, "{sql}");
                assert_eq!(rows(frugal(frame)).await, expected, "frugally: {sql}");
            }
        });
    }
}
