//! Makes one table, once those that it reads are there.

use std::collections::BTreeSet;
use std::fs::File;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::common::TableReference;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::datasource::{TableProvider, source_as_provider};
use datafusion::execution::SessionState;
use datafusion::logical_expr::LogicalPlan;
use datafusion::logical_expr::expr::NullTreatment;
use datafusion::physical_plan::execute_stream;
use datafusion::prelude::{DataFrame, Expr, SQLOptions, SessionContext, cast, ident, lit};
use datafusion::scalar::ScalarValue;
use datafusion::sql::parser::Statement;
use failstream_queries::{ColumnKind, HEADER_COLUMNS, Query, Role, Union};
use futures::TryStreamExt;

use crate::holder::Holder;
use crate::local::{Made, parquet_writer};
use crate::needs::{Recipe, Step, parse};
use crate::plans::Plans;
use crate::views::Tables;
use crate::{Error, stored};

/// None for a step that only writes.
pub async fn table(
    context: &SessionContext,
    holder: &Holder,
    plans: Option<&Plans>,
    step: Step,
) -> Result<Option<Arc<dyn TableProvider>>, Error> {
    let read = async |name: &String| context.table(TableReference::bare(name.as_str())).await;
    match step.recipe {
        Recipe::Query(query, statement, union) => {
            let state = state_for(context, &query);
            let frame = async {
                let statement = match statement {
                    Some(statement) => *statement,
                    None => parse(&state, &query.sql())?.0,
                };
                let frame = plan(state.clone(), statement).await?;
                check_windows(&frame)?;
                match union {
                    Some(union) => conform(frame, &query, union),
                    None => Ok(frame),
                }
            };
            let made = async {
                match (holder, plans) {
                    _ if query.is_inline => Ok(frame.await?.into_view()),
                    // A user's query may call `now()`, of which a plan holds the answer.
                    (Holder::Local(local), Some(plans)) if !query.is_own => {
                        let inputs = inputs(context, &step.needs).await?;
                        if let Some(table) = plans.run(&query.id, inputs.clone(), &state, local).await? {
                            return Ok(table);
                        }
                        let made = local.make(frame.await?).await?;
                        plans.keep(&query.id, &step.needs, inputs, &made);
                        Ok(Made::whole(made))
                    }
                    _ => holder.hold(frame.await?).await,
                }
            };
            made.await.map(Some).map_err(Error::in_file(&query))
        }
        Recipe::Union(union) => {
            let mut all: Option<DataFrame> = None;
            for member in &step.needs {
                let rows = read(member).await?;
                all = Some(if let Some(all) = all { all.union(rows)? } else { rows });
            }
            match all {
                Some(all) => holder.hold(all).await.map(Some),
                None => holder.hold_rows(RecordBatch::new_empty(schema(union))).await.map(Some),
            }
        }
        Recipe::Save(file) => {
            let Some(name) = step.needs.first() else { return Ok(None) };
            save(context, context.table_provider(TableReference::bare(name.as_str())).await?, file).await.map(|()| None)
        }
    }
}

async fn save(context: &SessionContext, table: Arc<dyn TableProvider>, file: File) -> Result<(), Error> {
    let mut batches = match table.get_logical_plan() {
        Some(_) => context.read_table(table.clone())?.execute_stream().await?,
        None => execute_stream(table.scan(&context.state(), None, &[], None).await?, context.task_ctx())?,
    };
    let schema = stored::nullable(&batches.schema());
    let mut writer = parquet_writer(file, &schema).map_err(Error::in_cache)?;
    while let Some(batch) = batches.try_next().await? {
        writer.write(&batch).map_err(Error::in_cache)?;
    }
    writer.close().map(drop).map_err(Error::in_cache)
}

pub async fn plan(state: SessionState, statement: Statement) -> Result<DataFrame, Error> {
    let plan = state.statement_to_plan(statement).await?;
    let read_only = SQLOptions::new().with_allow_ddl(false).with_allow_dml(false).with_allow_statements(false);
    read_only
        .verify_plan(&plan)
        .map_err(|_| Error::Sql("only a query that reads, such as SELECT, can be run".into()))?;
    Ok(DataFrame::new(state, plan))
}

fn state_for(context: &SessionContext, query: &Query) -> SessionState {
    let mut state = context.state();
    if query.has_fixed_joins {
        state.config_mut().options_mut().optimizer.join_reordering = false;
    }
    state
}

/// The tables among these names. An inline view stands for those that it reads.
async fn inputs(context: &SessionContext, names: &BTreeSet<String>) -> Result<Tables, Error> {
    let mut tables = Tables::new();
    for name in names {
        let Ok(table) = context.table_provider(TableReference::bare(name.as_str())).await else { continue };
        let Some(view) = table.get_logical_plan() else {
            tables.insert(name.clone(), table.clone());
            continue;
        };
        view.apply_with_subqueries(|node| {
            if let LogicalPlan::TableScan(scan) = node {
                tables.insert(scan.table_name.table().to_owned(), source_as_provider(&scan.source)?);
            }
            Ok(TreeNodeRecursion::Continue)
        })?;
    }
    Ok(tables)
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

fn data_type(kind: ColumnKind) -> DataType {
    match kind {
        ColumnKind::Text => DataType::Utf8,
        ColumnKind::Integer => DataType::Int64,
        ColumnKind::Boolean => DataType::Boolean,
    }
}

fn schema(union: &Union) -> SchemaRef {
    let columns = HEADER_COLUMNS.iter().chain(union.columns);
    Arc::new(Schema::new(columns.map(|it| Field::new(it.name, data_type(it.kind), true)).collect::<Vec<_>>()))
}

/// A query's rows, with exactly the union's columns.
fn conform(frame: DataFrame, query: &Query, union: &Union) -> Result<DataFrame, Error> {
    let has = |name| frame.schema().has_column_with_unqualified_name(name);
    let header = [
        lit(&query.id),
        lit(i64::from(query.version)),
        lit(ScalarValue::Utf8(query.harness_layer.clone())),
        lit(query.is_experimental),
    ];
    let mut columns: Vec<_> =
        header.into_iter().zip(HEADER_COLUMNS).map(|(value, column)| value.alias(column.name)).collect();
    for column in union.columns {
        if column.is_required && !has(column.name) {
            return Err(Error::Sql(format!("it must return a column `{}`", column.name)));
        }
        let value = if has(column.name) { ident(column.name) } else { lit(ScalarValue::Null) };
        columns.push(cast(value, data_type(column.kind)).alias(column.name));
    }
    if query.role == Role::Classifier && !has("call_id") && !has("event_id") {
        return Err(Error::Sql("it must return a column `call_id` or `event_id`".into()));
    }
    Ok(frame.select(columns)?)
}
