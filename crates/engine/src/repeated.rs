//! Finds the parts of a `WITH` that a query reads more than once. DataFusion would plan and run each of them at every mention.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::datasource::{TableProvider, provider_as_source};
use datafusion::logical_expr::{LogicalPlan, LogicalPlanBuilder, SubqueryAlias};

/// Each comes after those that it reads.
pub fn parts(plan: &LogicalPlan) -> Result<Vec<SubqueryAlias>> {
    let mut all = Vec::new();
    count(plan, &mut all)?;
    all.retain(|(part, mentions)| *mentions > 1 && is_worth_holding(&part.input));
    Ok(all.into_iter().map(|(part, _)| part).collect())
}

/// A subquery in an expression is not entered, since it may read its outer row. Nor is a recursion, which reads its last round.
fn count(plan: &LogicalPlan, all: &mut Vec<(SubqueryAlias, usize)>) -> Result<TreeNodeRecursion> {
    plan.apply(|node| match node {
        LogicalPlan::RecursiveQuery(_) | LogicalPlan::Subquery(_) => Ok(TreeNodeRecursion::Jump),
        LogicalPlan::SubqueryAlias(part) => {
            if let Some((_, mentions)) = all.iter_mut().find(|(known, _)| is_same(known, part)) {
                *mentions += 1;
            } else {
                count(&part.input, all)?;
                all.push((part.clone(), 1));
            }
            Ok(TreeNodeRecursion::Jump)
        }
        _ => Ok(TreeNodeRecursion::Continue),
    })
}

/// Plans are equal whatever a table function was given, so their sources are compared too.
fn is_same(one: &SubqueryAlias, other: &SubqueryAlias) -> bool {
    one.alias == other.alias && one.input == other.input && sources(&one.input) == sources(&other.input)
}

fn sources(plan: &LogicalPlan) -> Vec<*const ()> {
    let mut sources = Vec::new();
    let _ = plan.apply_with_subqueries(|node| {
        if let LogicalPlan::TableScan(scan) = node {
            sources.push(Arc::as_ptr(&scan.source).cast());
        }
        Ok(TreeNodeRecursion::Continue)
    });
    sources
}

/// A part that only picks rows and columns is cheaper in place, where each reader takes just the columns that it needs.
fn is_worth_holding(plan: &LogicalPlan) -> bool {
    let combines = |node: &LogicalPlan| {
        Ok(matches!(
            node,
            LogicalPlan::Join(_) | LogicalPlan::Aggregate(_) | LogicalPlan::Window(_) | LogicalPlan::Distinct(_)
        ))
    };
    plan.exists(combines).unwrap_or(false)
}

/// The plan, reading tables in place of these parts.
pub fn replace(plan: LogicalPlan, held: &[(SubqueryAlias, Arc<dyn TableProvider>)]) -> Result<LogicalPlan> {
    plan.transform_down(|node| {
        let LogicalPlan::SubqueryAlias(mention) = &node else { return Ok(Transformed::no(node)) };
        match held.iter().find(|(part, _)| is_same(part, mention)) {
            Some((_, table)) => {
                LogicalPlanBuilder::scan(mention.alias.clone(), provider_as_source(table.clone()), None)?
                    .build()
                    .map(Transformed::yes)
            }
            None => Ok(Transformed::no(node)),
        }
    })
    .data()
}

#[cfg(test)]
mod tests {
    use datafusion::prelude::SessionContext;

    use super::*;
    use crate::Table;
    use crate::local::Local;

    #[test]
    fn a_part_that_is_read_twice_is_held_and_the_rows_stay_the_same() {
        let sums = "sums AS (SELECT value % 3 AS k, sum(value) AS n FROM range(9) GROUP BY 1)";
        let cases: [(&str, &[&str]); 6] = [
            ("SELECT * FROM sums", &[]),
            (", plain AS (SELECT 1 AS k) SELECT k FROM plain UNION ALL SELECT k FROM plain", &[]),
            (
                ", top AS (SELECT max(n) AS n FROM sums) SELECT k FROM sums JOIN top a USING (n) CROSS JOIN top b",
                &["sums", "top"],
            ),
            // Its types are settled only after the parts that read it were planned.
            (
                ", mixed AS (SELECT NULL AS n FROM sums UNION SELECT 0.5) SELECT a.n + b.n FROM mixed a CROSS JOIN mixed b",
                &["mixed"],
            ),
            (
                "SELECT * FROM (SELECT count(*) FROM range(3)) t UNION ALL SELECT * FROM (SELECT count(*) FROM range(7)) t",
                &[],
            ),
            (
                ", r AS (SELECT 0 AS k UNION ALL SELECT r.k + 1 FROM r JOIN sums ON sums.k = r.k) SELECT a.k FROM r a JOIN r b USING (k)",
                &["r"],
            ),
        ];
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let context = SessionContext::new();
            for (rest, expected) in cases {
                let frame = context.sql(&format!("WITH RECURSIVE {sums} {rest} ORDER BY 1")).await.unwrap();
                let found = parts(frame.logical_plan()).unwrap();
                assert_eq!(Vec::from_iter(found.iter().map(|part| part.alias.table())), expected, "{rest}");
                let held = context.read_table(Local::new(1 << 30).hold(frame.clone()).await.unwrap()).unwrap();
                let rows = async |frame| Table::collect(frame).await.unwrap().objects().unwrap();
                assert_eq!(rows(held).await, rows(frame).await, "{rest}");
            }
        });
    }
}
