//! DataFusion 55 takes a key that is unique in one step of a query to stay unique after a join and a further grouping.
//! It then drops other keys from a later `GROUP BY` or `DISTINCT`, and gives wrong rows without a word.

use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::logical_expr::{Distinct, LogicalPlan};
use datafusion::optimizer::Optimizer;

use super::empty_engine;

/// The rules that rely on which columns determine others.
const TRUSTING_RULES: [&str; 3] = ["optimize_projections", "replace_distinct_aggregate", "eliminate_duplicated_expr"];

fn keys(plan: &LogicalPlan) -> Vec<String> {
    let mut keys = Vec::new();
    let note = |node: &LogicalPlan| {
        match node {
            LogicalPlan::Aggregate(it) => keys.extend(it.group_expr.iter().map(|key| key.schema_name().to_string())),
            LogicalPlan::Distinct(Distinct::All(input)) => keys.extend(input.schema().field_names()),
            _ => {}
        }
        Ok(TreeNodeRecursion::Continue)
    };
    plan.apply_with_subqueries(note).unwrap();
    keys
}

/// The planner adds keys of its own, which may go again.
fn is_written(key: &str, sql: &str) -> bool {
    let clauses = sql.lines().filter_map(|line| Some(line.split_once("GROUP BY")?.1));
    clauses.flat_map(|it| it.split([' ', ',', ')'])).any(|word| word == key || key.ends_with(&format!(".{word}")))
}

#[test]
fn the_optimizer_drops_no_key_of_a_grouping() {
    let (engine, _folder) = empty_engine();
    let state = engine.views.state();
    let optimizer = Optimizer::with_rules(state.optimizers().to_vec());
    let mut faults = Vec::new();
    for query in engine.views.catalog().all() {
        let plan = engine.run.runtime.block_on(engine.views.plan(&query.sql())).unwrap().into_unoptimized_plan();
        let plan = state.analyzer().execute_and_check(plan, state.config_options(), |_, _| {}).unwrap();
        let mut before = keys(&plan);
        let watch = |plan: &LogicalPlan, rule: &dyn datafusion::optimizer::OptimizerRule| {
            let (after, mut lost) = (keys(plan), before.clone());
            if after.len() < before.len() && TRUSTING_RULES.contains(&rule.name()) {
                for key in &after {
                    lost.iter().position(|it| it == key).map(|index| lost.remove(index));
                }
                lost.retain(|key| rule.name() == TRUSTING_RULES[1] || is_written(key, &query.sql()));
                faults.extend(lost.iter().map(|key| format!("{} loses {key}", query.file)));
            }
            before = after;
        };
        optimizer.optimize(plan, &state, watch).unwrap();
    }
    assert!(faults.is_empty(), "move the step that makes a key unique into a file of its own:\n{}", faults.join("\n"));
}
