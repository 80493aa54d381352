//! Makes the views that a query needs, several at once.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use datafusion::catalog::MemoryCatalogProviderList;
use datafusion::common::TableReference;
use datafusion::execution::SessionStateBuilder;
use datafusion::prelude::{DataFrame, SessionContext};
use failstream_queries::{Catalog, Role};
use tokio::task::JoinSet;

use crate::keep::Keeper;
use crate::needs::{Readers, Search, Step, parse};
use crate::{Error, make};

pub struct Views {
    context: SessionContext,
    catalog: Catalog,
    keeper: Arc<Keeper>,
    threads: usize,
    readers: RefCell<Readers>,
}

impl Views {
    pub fn new(context: SessionContext, catalog: Catalog, keeper: Arc<Keeper>, threads: usize) -> Self {
        Self { context, catalog, keeper, threads, readers: RefCell::default() }
    }

    pub async fn plan(&self, sql: &str) -> Result<DataFrame, Error> {
        let (statement, tables) = parse(&self.context.state(), sql)?;
        self.provide(&tables, false).await?;
        let frame = make::plan(&self.context, statement).await.map_err(|error| self.explain(error))?;
        if self.keeper.is_remote() {
            make::check_windows(&frame)?;
        }
        Ok(frame)
    }

    /// With `only`, each other view is dropped once the last that needs it is made.
    pub async fn provide(&self, wanted: &BTreeSet<String>, only: bool) -> Result<(), Error> {
        let mut waiting = self.steps(wanted)?;
        let mut unfinished: Vec<Step> = waiting.clone();
        let mut spare: BTreeSet<String> =
            waiting.iter().map(|it| it.name.clone()).filter(|it| only && !wanted.contains(it)).collect();
        let mut running = JoinSet::new();
        loop {
            let is_ready = |step: &Step| !unfinished.iter().any(|other| step.needs.contains(&other.name));
            while let Some(index) = waiting.iter().position(is_ready).filter(|_| running.len() < self.threads) {
                let (step, context, keeper) = (waiting.remove(index), self.context.clone(), self.keeper.clone());
                running.spawn(async move { (make::table(&context, &keeper, &step).await, step) });
            }
            let Some(finished) = running.join_next().await else { return Ok(()) };
            let (table, step) = finished.map_err(|error| Error::Sql(error.to_string()))?;
            self.context
                .register_table(TableReference::bare(step.name.as_str()), table.map_err(|it| self.explain(it))?)?;
            self.readers.borrow_mut().add(&step);
            unfinished.retain(|other| other.name != step.name);
            for name in step.needs.iter().filter(|name| !unfinished.iter().any(|other| other.needs.contains(*name))) {
                if spare.remove(name) {
                    self.context.deregister_table(TableReference::bare(name.as_str()))?;
                }
            }
        }
    }

    fn steps(&self, wanted: &BTreeSet<String>) -> Result<Vec<Step>, Error> {
        let exists = |name: &str| self.context.table_exist(TableReference::bare(name)).unwrap_or(false);
        let (state, catalog) = (&self.context.state(), &self.catalog);
        let mut search = Search { state, catalog, exists: &exists, steps: Vec::new(), path: Vec::new() };
        wanted.iter().try_for_each(|name| search.table(name))?;
        Ok(search.steps)
    }

    pub fn made_from(&self, name: &str) -> BTreeSet<String> {
        self.readers.borrow().made_from(name)
    }

    /// Views of another catalog that share with these whatever was not made from `changed`.
    pub async fn vary(&self, catalog: Catalog, changed: &str, rows: Option<DataFrame>) -> Result<Self, Error> {
        let state = SessionStateBuilder::new_from_existing(self.context.state())
            .with_catalog_list(Arc::new(MemoryCatalogProviderList::new()))
            .with_config(self.context.copied_config().with_create_default_catalog_and_schema(true));
        let context = SessionContext::new_with_state(state.build());
        let stale = self.made_from(changed);
        let names = self.context.state().schema_for_ref(TableReference::bare(changed))?.table_names();
        for name in names.into_iter().filter(|name| !stale.contains(name)).map(TableReference::bare) {
            context.register_table(name.clone(), self.context.table_provider(name).await?)?;
        }
        if let Some(rows) = rows {
            context.register_table(TableReference::bare(changed), self.keeper.keep(rows).await?)?;
        }
        Ok(Self::new(context, catalog, self.keeper.clone(), self.threads))
    }

    fn explain(&self, mut error: Error) -> Error {
        if let Error::Sql(message) | Error::Query { message, .. } = &mut error
            && message.contains("table '")
            && message.ends_with("not found")
        {
            let public = self.catalog.with_role(Role::View).filter(|view| view.is_public);
            *message +=
                &format!("; the views are {}", public.map(|view| view.id.as_str()).collect::<Vec<_>>().join(", "));
        }
        error
    }
}
