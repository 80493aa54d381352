//! Sets DataFusion up for many small queries, whose planning would otherwise take longer than their work.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::optimizer::Optimizer;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::optimizer::PhysicalOptimizer;
use datafusion::physical_plan::windows::{BoundedWindowAggExec, WindowAggExec};
use datafusion::physical_plan::{ExecutionPlan, InputOrderMode};
use datafusion::prelude::{SessionConfig, SessionContext};

/// Each walks the whole plan, and gains nothing on one partition of a local table. None is needed for a right answer.
const IDLE_RULES: [&str; 13] = [
    "extract_leaf_expressions",
    "push_down_leaf_projections",
    "filter_null_join_keys",
    "unions_to_filter",
    "aggregate_statistics",
    "LimitedDistinctAggregation",
    "FilterPushdown",
    "FilterPushdown(Post)",
    "WindowTopN",
    "LimitAggregation",
    "LimitPushPastWindows",
    "TopKRepartition",
    "PushdownSort",
];

pub fn local(mut config: SessionConfig, runtime: Arc<RuntimeEnv>) -> SessionContext {
    config.options_mut().optimizer.max_passes = 1;
    let (mut logical, mut physical) = (Optimizer::new().rules, PhysicalOptimizer::new().rules);
    logical.retain(|rule| !IDLE_RULES.contains(&rule.name()));
    physical.retain(|rule| !IDLE_RULES.contains(&rule.name()));
    physical.push(Arc::new(WholeWindows));
    let state = SessionStateBuilder::new().with_config(config).with_runtime_env(runtime).with_default_features();
    SessionContext::new_with_state(state.with_optimizer_rules(logical).with_physical_optimizer_rules(physical).build())
}

/// Evaluates a window over whole partitions. DataFusion prefers to stream them row by row, which takes less memory
/// and several times as long.
#[derive(Debug)]
pub struct WholeWindows;

impl PhysicalOptimizerRule for WholeWindows {
    fn optimize(&self, plan: Arc<dyn ExecutionPlan>, _: &ConfigOptions) -> Result<Arc<dyn ExecutionPlan>> {
        let whole = |node: Arc<dyn ExecutionPlan>| match node.downcast_ref::<BoundedWindowAggExec>() {
            Some(window) if window.input_order_mode == InputOrderMode::Sorted => {
                let can_split = !window.partition_keys().is_empty();
                let whole = WindowAggExec::try_new(window.window_expr().to_vec(), window.input().clone(), can_split)?;
                Ok(Transformed::yes(Arc::new(whole) as Arc<dyn ExecutionPlan>))
            }
            _ => Ok(Transformed::no(node)),
        };
        plan.transform_up(whole).data()
    }

    fn name(&self) -> &str {
        "WholeWindows"
    }

    fn schema_check(&self) -> bool {
        true
    }
}
