//! Sets DataFusion up for many small queries, whose planning would otherwise take longer than their work.

use std::sync::Arc;

use datafusion::execution::SessionStateBuilder;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::optimizer::Optimizer;
use datafusion::physical_optimizer::optimizer::PhysicalOptimizer;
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
    let state = SessionStateBuilder::new().with_config(config).with_runtime_env(runtime).with_default_features();
    SessionContext::new_with_state(state.with_optimizer_rules(logical).with_physical_optimizer_rules(physical).build())
}
