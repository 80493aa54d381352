//! Tells from its inputs that a query has no rows, which spares most of its planning. On a few sessions, many queries are like that.
//!
//! A query that may have rows is left as it is, so that its plan does not depend on which tables are empty.

use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::Result;
use datafusion::datasource::{MemTable, TableProvider, source_as_provider};
use datafusion::execution::SessionState;
use datafusion::logical_expr::{Expr, JoinType, LogicalPlan};

use crate::files::Files;
use crate::stored;

/// The columns of a query that surely has no rows.
pub async fn schema_if_empty(state: &SessionState, plan: &LogicalPlan) -> Result<Option<SchemaRef>> {
    if !is_empty(state, plan).await? {
        return Ok(None);
    }
    let typed = state.analyzer().execute_and_check(plan.clone(), state.config_options(), |_, _| {})?;
    Ok(Some(stored::nullable(typed.schema().as_arrow())))
}

pub async fn is_empty(state: &SessionState, plan: &LogicalPlan) -> Result<bool> {
    use LogicalPlan::{
        Aggregate, Distinct, Filter, Join, Limit, Projection, Sort, SubqueryAlias, TableScan, Union, Unnest, Window,
    };
    let empty = |input| Box::pin(is_empty(state, input));
    Ok(match plan {
        TableScan(scan) => match source_as_provider(&scan.source) {
            Ok(table) => has_no_rows(state, &*table).await?,
            Err(_) => false,
        },
        Join(join) => match join.join_type {
            JoinType::Inner | JoinType::LeftSemi | JoinType::RightSemi => {
                empty(&join.left).await? || empty(&join.right).await?
            }
            JoinType::Left | JoinType::LeftAnti | JoinType::LeftMark => empty(&join.left).await?,
            JoinType::Right | JoinType::RightAnti | JoinType::RightMark => empty(&join.right).await?,
            JoinType::Full => empty(&join.left).await? && empty(&join.right).await?,
        },
        // A grand total is a row even of nothing.
        Aggregate(it) if it.group_expr.iter().all(|key| matches!(key, Expr::GroupingSet(_))) => false,
        Aggregate(_) | Distinct(_) | Filter(_) | Limit(_) | Projection(_) | Sort(_) | SubqueryAlias(_) | Union(_)
        | Unnest(_) | Window(_) => {
            for input in plan.inputs() {
                if !empty(input).await? {
                    return Ok(false);
                }
            }
            true
        }
        _ => false,
    })
}

async fn has_no_rows(state: &SessionState, table: &dyn TableProvider) -> Result<bool> {
    if let Some(files) = table.downcast_ref::<Files>() {
        return files.has_no_rows(state).await;
    }
    let Some(held) = table.downcast_ref::<MemTable>() else { return Ok(false) };
    for partition in &held.batches {
        if partition.read().await.iter().any(|batch| batch.num_rows() > 0) {
            return Ok(false);
        }
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use datafusion::prelude::SessionContext;

    use super::*;

    #[test]
    fn only_what_cannot_have_rows_is_called_empty() {
        let joins = [
            "JOIN",
            "LEFT JOIN",
            "RIGHT JOIN",
            "FULL JOIN",
            "LEFT SEMI JOIN",
            "RIGHT SEMI JOIN",
            "LEFT ANTI JOIN",
            "RIGHT ANTI JOIN",
        ];
        let sides = ["nothing a JOIN one b", "one a JOIN nothing b", "nothing a JOIN nothing b"];
        let joined = joins
            .iter()
            .flat_map(|join| sides.map(|it| format!("SELECT 1 FROM {} ON a.x = b.x", it.replace("JOIN", join))));
        let others = [
            "SELECT count(*) FROM nothing",
            "SELECT x, count(*) FROM nothing GROUP BY x",
            "SELECT x, count(*) FROM nothing GROUP BY ROLLUP (x)",
            "SELECT x FROM nothing UNION SELECT x FROM one",
            "SELECT unnest([x, 0.5]), rank() OVER (ORDER BY x) FROM nothing UNION ALL SELECT x, x + 1 FROM nothing",
            "SELECT x FROM one EXCEPT SELECT x FROM nothing",
            "SELECT (SELECT max(x) FROM nothing) FROM one WHERE x NOT IN (SELECT x FROM nothing)",
        ];
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let context = SessionContext::new();
            context.sql("CREATE TABLE nothing (x BIGINT)").await.unwrap();
            context.sql("CREATE TABLE one (x BIGINT) AS VALUES (1)").await.unwrap();
            for sql in joined.chain(others.map(String::from)) {
                let frame = context.sql(&sql).await.unwrap();
                let foretold = schema_if_empty(&context.state(), frame.logical_plan()).await.unwrap();
                let schema = frame.clone().create_physical_plan().await.unwrap().schema();
                let rows: usize = frame.collect().await.unwrap().iter().map(|it| it.num_rows()).sum();
                assert_eq!(foretold, (rows == 0).then(|| stored::nullable(&schema)), "{sql}");
            }
        });
    }
}
