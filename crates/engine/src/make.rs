//! Makes one table, once those that it reads are there.

use std::sync::Arc;

use datafusion::common::TableReference;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::datasource::TableProvider;
use datafusion::logical_expr::expr::NullTreatment;
use datafusion::prelude::{DataFrame, Expr, SQLOptions, SessionContext, lit};
use datafusion::scalar::ScalarValue;
use datafusion::sql::parser::Statement;
use failstream_queries::{Query, Role, Union};

use crate::Error;
use crate::keep::Keeper;
use crate::needs::{Recipe, Step, parse};

pub async fn table(context: &SessionContext, keeper: &Keeper, step: &Step) -> Result<Arc<dyn TableProvider>, Error> {
    match &step.recipe {
        Recipe::View(query) | Recipe::Member(query, _) => {
            let made = async {
                let frame = plan(context, parse(&context.state(), &query.sql())?.0).await?;
                check_windows(&frame)?;
                let frame = if query.has_fixed_joins { with_fixed_joins(frame) } else { frame };
                match &step.recipe {
                    Recipe::Member(_, union) => keeper.keep(conform(frame, query, union)?).await,
                    _ if query.is_inline => Ok(frame.into_view()),
                    _ => keeper.keep(frame).await,
                }
            };
            made.await.map_err(Error::in_file(query))
        }
        Recipe::Union => {
            let mut all: Option<DataFrame> = None;
            for member in &step.needs {
                let rows = context.table(TableReference::bare(member.as_str())).await?;
                all = Some(if let Some(all) = all { all.union(rows)? } else { rows });
            }
            keeper.keep(all.map_or_else(|| context.read_empty(), Ok)?).await
        }
    }
}

pub async fn plan(context: &SessionContext, statement: Statement) -> Result<DataFrame, Error> {
    let state = context.state();
    let plan = state.statement_to_plan(statement).await?;
    let read_only = SQLOptions::new().with_allow_ddl(false).with_allow_dml(false).with_allow_statements(false);
    read_only
        .verify_plan(&plan)
        .map_err(|_| Error::Sql("only a query that reads, such as SELECT, can be run".into()))?;
    Ok(DataFrame::new(state, plan))
}

fn with_fixed_joins(frame: DataFrame) -> DataFrame {
    let (mut state, plan) = frame.into_parts();
    state.config_mut().options_mut().optimizer.join_reordering = false;
    DataFrame::new(state, plan)
}

/// Refuses what Ballista 55 would drop without a word.
pub fn check_windows(frame: &DataFrame) -> Result<(), Error> {
    let is_unsafe = |expression: &Expr| {
        let Expr::WindowFunction(window) = expression else { return Ok(false) };
        Ok(window.params.filter.is_some() || window.params.null_treatment == Some(NullTreatment::IgnoreNulls))
    };
    let search = frame.logical_plan().apply_with_subqueries(|node| {
        node.apply_expressions(|expression| {
            Ok(if expression.exists(is_unsafe)? { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue })
        })
    })?;
    match search {
        TreeNodeRecursion::Stop => Err(Error::Sql(
            "a window function with IGNORE NULLS or FILTER gives wrong rows on a cluster; \
             write max(CASE …) OVER or sum(CASE …) OVER"
                .into(),
        )),
        _ => Ok(()),
    }
}

/// A query's rows, with exactly the union's columns.
fn conform(frame: DataFrame, query: &Query, union: &Union) -> Result<DataFrame, Error> {
    let has = |name| frame.schema().has_column_with_unqualified_name(name);
    let mut columns = vec![
        lit(&query.id).alias("query_id"),
        lit(i64::from(query.version)).alias("query_version"),
        lit(ScalarValue::Utf8(query.layer.clone())).alias("query_layer"),
        lit(query.is_experimental).alias("is_experimental"),
    ];
    for column in union.columns {
        if column.is_required && !has(column.name) {
            return Err(Error::Sql(format!("it must return a column `{}`", column.name)));
        }
        let value = if has(column.name) { column.name } else { "NULL" };
        columns.push(frame.parse_sql_expr(&format!("CAST({value} AS {})", column.sql_type))?.alias(column.name));
    }
    if query.role == Role::Classifier && !has("call_id") && !has("event_id") {
        return Err(Error::Sql("it must return a column `call_id` or `event_id`".into()));
    }
    Ok(frame.select(columns)?)
}
