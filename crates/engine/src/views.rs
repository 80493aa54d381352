//! Plans a query after the views that it names.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::Schema;
use datafusion::common::TableReference;
use datafusion::datasource::{MemTable, TableProvider};
use datafusion::error::DataFusionError;
use datafusion::prelude::{DataFrame, SQLOptions, SessionContext, lit};
use datafusion::scalar::ScalarValue;
use failstream_queries::{Catalog, Query, Role, UNIONS, Union};

use crate::Error;

pub struct Views {
    context: SessionContext,
    catalog: Catalog,
    /// The views whose definition is being planned, to catch one that depends on itself.
    pending: RefCell<Vec<String>>,
    /// For each table or query, those that were made straight from it.
    readers: RefCell<BTreeMap<String, BTreeSet<String>>>,
}

impl Views {
    pub fn new(context: SessionContext, catalog: Catalog) -> Self {
        Self { context, catalog, pending: RefCell::default(), readers: RefCell::default() }
    }

    /// `name`, and all that has been made from it so far.
    pub fn made_from(&self, name: &str) -> BTreeSet<String> {
        let (mut found, mut next) = (BTreeSet::new(), vec![name.to_owned()]);
        while let Some(name) = next.pop() {
            if found.insert(name.clone()) {
                next.extend(self.readers.borrow().get(&name).into_iter().flatten().cloned());
            }
        }
        found
    }

    /// Views of another catalog that share with these whatever was not made from `changed`.
    pub async fn vary(&self, catalog: Catalog, changed: &str, rows: Option<DataFrame>) -> Result<Self, Error> {
        let context = SessionContext::new_with_config(self.context.copied_config());
        let stale = self.made_from(changed);
        let shared: Vec<String> = self.readers.borrow().keys().filter(|name| !stale.contains(*name)).cloned().collect();
        for name in shared.into_iter().map(TableReference::bare) {
            if self.context.table_exist(name.clone())? {
                context.register_table(name.clone(), self.context.table_provider(name).await?)?;
            }
        }
        if let Some(rows) = rows {
            context.register_table(TableReference::bare(changed), rows.cache().await?.into_view())?;
        }
        Ok(Self::new(context, catalog))
    }

    fn note_reader_of(&self, name: &str) {
        self.readers.borrow_mut().entry(name.to_owned()).or_default().extend(self.pending.borrow().last().cloned());
    }

    pub async fn plan(&self, sql: &str) -> Result<DataFrame, Error> {
        let state = self.context.state();
        let statement = state.sql_to_statement(sql, &state.config_options().sql_parser.dialect)?;
        for table in state.resolve_table_references(&statement)? {
            Box::pin(self.provide(table.table())).await?;
        }
        let read_only = SQLOptions::new().with_allow_ddl(false).with_allow_dml(false).with_allow_statements(false);
        let plan = state.statement_to_plan(statement).await.map_err(|error| self.explain(error.into()))?;
        read_only
            .verify_plan(&plan)
            .map_err(|_| Error::Sql("only a query that reads, such as SELECT, can be run".into()))?;
        Ok(self.context.execute_logical_plan(plan).await?)
    }

    /// Does nothing for an unknown name, which may be a table function's or a mistake.
    async fn provide(&self, name: &str) -> Result<(), Error> {
        let bare = TableReference::bare(name);
        self.note_reader_of(name);
        if self.context.table_exist(bare.clone())? {
            return Ok(());
        }
        if self.pending.borrow().iter().any(|pending| pending == name) {
            return Err(Error::Sql(format!("it cannot read `{name}`, which is made from it")));
        }
        self.pending.borrow_mut().push(name.to_owned());
        let table = match (self.catalog.view(name), UNIONS.iter().find(|union| union.name == name)) {
            (Some(view), _) => self.view(view).await.map_err(in_file(view)).map(Some),
            (_, Some(union)) => self.union(union).await.map(Some),
            _ => Ok(None),
        };
        self.pending.borrow_mut().pop();
        if let Some(table) = table? {
            self.context.register_table(bare, table)?;
        }
        Ok(())
    }

    async fn view(&self, view: &Query) -> Result<Arc<dyn TableProvider>, Error> {
        let frame = self.plan(&view.sql()).await?;
        Ok(if view.is_inline { frame.into_view() } else { frame.cache().await?.into_view() })
    }

    async fn union(&self, union: &Union) -> Result<Arc<dyn TableProvider>, Error> {
        let mut batches = Vec::new();
        let mut schema = None;
        for query in self.catalog.with_role(union.role) {
            let member = async {
                let frame = self.conform(query, union).await?;
                let fields = frame.schema().fields().iter().map(|field| field.as_ref().clone().with_nullable(true));
                let schema = schema.get_or_insert(Arc::new(Schema::new(fields.collect::<Vec<_>>())));
                for batch in frame.collect().await? {
                    batches.push(
                        RecordBatch::try_new(schema.clone(), batch.columns().to_vec())
                            .map_err(DataFusionError::from)?,
                    );
                }
                Ok(())
            };
            self.note_reader_of(&query.id);
            self.pending.borrow_mut().push(query.id.clone());
            let gathered = member.await;
            self.pending.borrow_mut().pop();
            gathered.map_err(in_file(query))?;
        }
        let schema = schema.unwrap_or_else(|| Arc::new(Schema::empty()));
        Ok(Arc::new(MemTable::try_new(schema, vec![batches])?))
    }

    /// A query's rows, with exactly the union's columns.
    async fn conform(&self, query: &Query, union: &Union) -> Result<DataFrame, Error> {
        let frame = self.plan(&query.sql()).await?;
        let mut columns = vec![
            lit(&query.id).alias("query_id"),
            lit(i64::from(query.version)).alias("query_version"),
            lit(ScalarValue::Utf8(query.layer.clone())).alias("query_layer"),
            lit(query.is_experimental).alias("is_experimental"),
        ];
        for column in union.columns {
            let is_given = frame.schema().has_column_with_unqualified_name(column.name);
            if column.is_required && !is_given {
                return Err(Error::Sql(format!("it must return a column `{}`", column.name)));
            }
            let value = if is_given { column.name } else { "NULL" };
            columns.push(frame.parse_sql_expr(&format!("CAST({value} AS {})", column.sql_type))?.alias(column.name));
        }
        let has = |name| frame.schema().has_column_with_unqualified_name(name);
        if query.role == Role::Classifier && !has("call_id") && !has("event_id") {
            return Err(Error::Sql("it must return a column `call_id` or `event_id`".into()));
        }
        Ok(frame.select(columns)?)
    }

    fn explain(&self, error: Error) -> Error {
        match error {
            Error::Sql(message) if message.contains("table '") && message.ends_with("not found") => {
                let public = self.catalog.with_role(Role::View).filter(|view| view.is_public);
                let names: Vec<_> = public.map(|view| view.id.as_str()).collect();
                Error::Sql(format!("{message}; the views are {}", names.join(", ")))
            }
            other => other,
        }
    }
}

/// Names the file of the innermost query that failed.
fn in_file(query: &Query) -> impl Fn(Error) -> Error {
    |error| match error {
        Error::Sql(message) => Error::Query { file: query.file.clone(), message },
        other => other,
    }
}
