//! Makes a physical plan ready to run on one thread, in a single pass. DataFusion's own rules take ten, mostly to choose between
//! partitionings that these plans do not have, and each pass builds the plan anew. The tests are those of [`crate::planner`].

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::config::ConfigOptions;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode};
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::execution_plan::replace_children_if_necessary;
use datafusion::physical_plan::joins::{CrossJoinExec, HashJoinExec, NestedLoopJoinExec, PartitionMode};
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::statistics::{StatisticsArgs, StatisticsContext};
use datafusion::physical_plan::windows::{BoundedWindowAggExec, WindowAggExec};
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};

type Step = Arc<dyn ExecutionPlan>;

#[derive(Debug)]
pub struct OnePartition;

impl PhysicalOptimizerRule for OnePartition {
    fn optimize(&self, plan: Step, config: &ConfigOptions) -> Result<Step> {
        fit(&plan, config.optimizer.join_reordering)
    }

    fn name(&self) -> &str {
        "OnePartition"
    }

    fn schema_check(&self) -> bool {
        true
    }
}

fn fit(step: &Step, may_swap: bool) -> Result<Step> {
    // Partial sums are of use only to join partitions.
    if let Some(last) = step.downcast_ref::<AggregateExec>().filter(|it| *it.mode() == AggregateMode::Final)
        && let Some(first) =
            last.input().downcast_ref::<AggregateExec>().filter(|it| *it.mode() == AggregateMode::Partial)
    {
        let (groups, sums, filters) =
            (first.group_expr().clone(), first.aggr_expr().to_vec(), first.filter_expr().to_vec());
        let input = inputs(last.input(), may_swap)?.remove(0);
        return Ok(Arc::new(AggregateExec::try_new(
            AggregateMode::Single,
            groups,
            sums,
            filters,
            input,
            first.input_schema(),
        )?));
    }
    let inputs = inputs(step, may_swap)?;
    // Streaming a window row by row takes less memory, and several times as long.
    if let (Some(window), [input]) = (step.downcast_ref::<BoundedWindowAggExec>(), &inputs[..]) {
        return Ok(Arc::new(WindowAggExec::try_new(window.window_expr().to_vec(), input.clone(), false)?));
    }
    let step = replace_children_if_necessary(step.clone(), inputs)?;
    let step = if may_swap { with_smaller_side_held(step)? } else { step };
    let is_split = step.output_partitioning().partition_count() > 1;
    Ok(if is_split { Arc::new(CoalescePartitionsExec::new(step)) } else { step })
}

/// Each in the order that the step needs.
fn inputs(step: &Step, may_swap: bool) -> Result<Vec<Step>> {
    let mut inputs = Vec::new();
    for (input, order) in step.children().into_iter().zip(step.required_input_ordering()) {
        let input = fit(input, may_swap)?;
        inputs.push(match order.map(|choices| choices.into_single()) {
            Some(order) if !input.equivalence_properties().ordering_satisfy_requirement(order.clone())? => {
                Arc::new(SortExec::new(order.into(), input))
            }
            _ => input,
        });
    }
    Ok(inputs)
}

/// A join holds its left side in memory.
fn with_smaller_side_held(step: Step) -> Result<Step> {
    if let Some(join) = step.downcast_ref::<HashJoinExec>()
        && join.join_type().supports_swap()
        && !join.null_aware
        && is_larger(join.left(), join.right())?
    {
        join.swap_inputs(PartitionMode::CollectLeft)
    } else if let Some(join) = step.downcast_ref::<NestedLoopJoinExec>()
        && join.join_type().supports_swap()
        && is_larger(join.left(), join.right())?
    {
        join.swap_inputs()
    } else if let Some(join) = step.downcast_ref::<CrossJoinExec>()
        && is_larger(join.left(), join.right())?
    {
        join.swap_inputs()
    } else {
        Ok(step)
    }
}

/// By bytes, or else by rows.
fn is_larger(one: &Step, other: &Step) -> Result<bool> {
    let size = |step: &Step| StatisticsContext::new().compute(step.as_ref(), &StatisticsArgs::new());
    let (one, other) = (size(one)?, size(other)?);
    let bytes = one.total_byte_size.get_value().zip(other.total_byte_size.get_value());
    Ok(bytes.or(one.num_rows.get_value().zip(other.num_rows.get_value())).is_some_and(|(one, other)| one > other))
}
