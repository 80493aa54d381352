//! Makes the views that a query needs, several at once.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use datafusion::catalog::MemoryCatalogProviderList;
use datafusion::common::TableReference;
use datafusion::datasource::TableProvider;
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::prelude::{DataFrame, SessionContext};
use failstream_queries::{Catalog, Layer, Role};
use failstream_store::{Cache, CachedFile};
use tokio::task::JoinSet;

use crate::holder::Holder;
use crate::needs::{self, Readers, Recipe, Step, parse};
use crate::plans::Plans;
use crate::{Error, make, stored};

pub type Tables = BTreeMap<String, Arc<dyn TableProvider>>;

pub struct Views {
    context: SessionContext,
    catalog: Catalog,
    holder: Arc<Holder>,
    threads: usize,
    /// None where nothing is kept, or the queries are varied.
    plans: Option<Arc<Plans>>,
    readers: RefCell<Readers>,
}

impl Views {
    pub fn new(
        context: SessionContext,
        catalog: Catalog,
        holder: Arc<Holder>,
        threads: usize,
        plans: Option<Arc<Plans>>,
    ) -> Self {
        Self { context, catalog, holder, threads, plans, readers: RefCell::default() }
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    pub fn state(&self) -> SessionState {
        self.context.state()
    }

    pub async fn plan(&self, sql: &str) -> Result<DataFrame, Error> {
        let (statement, tables) = parse(&self.context.state_ref().read(), sql)?;
        self.provide(&tables, false).await?;
        let frame = make::plan(self.context.state(), statement).await.map_err(|error| self.explain(error))?;
        if self.holder.is_remote() {
            make::check_windows(&frame)?;
        }
        Ok(frame)
    }

    pub fn tables_in(&self, sql: &str) -> Result<BTreeSet<String>, Error> {
        Ok(parse(&self.context.state_ref().read(), sql)?.1)
    }

    /// The highest layer of a kept table that `wanted` is made from, and that is not there yet.
    pub fn highest_kept(&self, wanted: &BTreeSet<String>) -> Result<Option<Layer>, Error> {
        let kept = |name: &str| self.catalog.view(name).filter(|it| it.is_kept).map(|it| it.layer);
        let steps = self.steps(wanted, &|name| kept(name).is_some() || self.exists(name))?;
        let names = steps.iter().flat_map(|step| &step.needs).chain(wanted);
        Ok(names.filter(|name| !self.exists(name)).filter_map(|name| kept(name)).max())
    }

    /// With `only`, each other view is dropped once the last that needs it is made, but for the small ones of the store.
    pub async fn provide(&self, wanted: &BTreeSet<String>, only: bool) -> Result<(), Error> {
        let steps = self.steps(wanted, &|name| self.exists(name))?;
        let is_small = |name: &str| self.catalog.view(name).is_some_and(|it| it.layer == Layer::Store);
        let spare =
            steps.iter().map(|it| it.name.clone()).filter(|it| only && !wanted.contains(it) && !is_small(it)).collect();
        self.run(steps, spare).await
    }

    /// Writes tables to the cache, each as soon as it is made, and holds on to none.
    pub async fn save(
        &self,
        tables: &BTreeSet<String>,
        cache: &Cache,
        part: &str,
    ) -> Result<BTreeMap<String, CachedFile>, Error> {
        let (mut steps, file_name) = (Vec::new(), |table: &str| format!("{part}.{table}"));
        // The lower layers hold the widest tables, which can go once their last reader is made.
        let mut in_order = Vec::from_iter(tables);
        in_order.sort_by_key(|name| self.catalog.view(name).map(|it| it.layer));
        for step in self.steps(in_order, &|name| self.exists(name))? {
            let table = step.name.clone();
            steps.push(step);
            if tables.contains(&table) {
                let recipe = Recipe::Save(cache.create(&file_name(&table)).map_err(Error::in_cache)?);
                steps.push(Step { name: file_name(&table), recipe, needs: [table].into() });
            }
        }
        let spare = steps.iter().map(|it| it.name.clone()).collect();
        self.run(steps, spare).await?;
        tables.iter().map(|it| Ok((it.clone(), cache.seal(&file_name(it)).map_err(Error::in_cache)?))).collect()
    }

    async fn run(&self, mut waiting: Vec<Step>, mut spare: BTreeSet<String>) -> Result<(), Error> {
        let mut unfinished: BTreeMap<_, _> = waiting.iter().map(|it| (it.name.clone(), it.needs.clone())).collect();
        let mut running = JoinSet::new();
        loop {
            let is_ready = |step: &Step| !step.needs.iter().any(|need| unfinished.contains_key(need));
            while let Some(index) = waiting.iter().position(is_ready).filter(|_| running.len() < self.threads) {
                let (step, context, holder) = (waiting.remove(index), self.context.clone(), self.holder.clone());
                let plans = self.plans.clone();
                running.spawn(async move {
                    let (name, start) = (step.name.clone(), Instant::now());
                    let table = make::table(&context, &holder, plans.as_deref(), step).await;
                    log::debug!("{:7.1} ms {name}", start.elapsed().as_secs_f64() * 1000.0);
                    (name, table)
                });
            }
            let Some(finished) = running.join_next().await else { return Ok(()) };
            let (name, table) = finished.map_err(|error| Error::Sql(error.to_string()))?;
            if let Some(table) = table.map_err(|it| self.explain(it))? {
                self.context.register_table(TableReference::bare(name.as_str()), table)?;
            }
            let needs = unfinished.remove(&name).unwrap_or_default();
            self.readers.borrow_mut().add(&name, &needs);
            for name in needs.iter().filter(|name| !unfinished.values().any(|needs| needs.contains(*name))) {
                if spare.remove(name) {
                    self.context.deregister_table(TableReference::bare(name.as_str()))?;
                }
            }
        }
    }

    pub fn steps<'a>(
        &self,
        wanted: impl IntoIterator<Item = &'a String>,
        exists: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<Step>, Error> {
        needs::steps(&self.context.state(), &self.catalog, self.plans.as_deref(), wanted, exists)
    }

    fn exists(&self, name: &str) -> bool {
        self.context.table_exist(TableReference::bare(name)).unwrap_or(false)
    }

    pub fn made_from(&self, name: &str) -> BTreeSet<String> {
        self.readers.borrow().made_from(name)
    }

    pub fn replace(&self, tables: Tables) -> Result<(), Error> {
        for (name, table) in tables {
            self.context.deregister_table(TableReference::bare(name.as_str()))?;
            self.context.register_table(TableReference::bare(name), table)?;
        }
        Ok(())
    }

    /// Views that share the layer `store` with these, and are made by `catalog` from `tables` above it.
    pub async fn narrowed(&self, catalog: Catalog, tables: Tables) -> Result<Self, Error> {
        let store = self.catalog.with_role(Role::View).filter(|it| it.layer == Layer::Store);
        let shared: BTreeSet<String> = store.map(|it| it.id.clone()).collect();
        self.provide(&shared, false).await?;
        let is_given = |name: &str| name.starts_with("stored_") || stored::GIVEN.contains(&name);
        let views = self.fork(catalog, |name| shared.contains(name) || is_given(name)).await?;
        let views = Self { plans: self.plans.clone(), ..views };
        views.replace(tables).map(|()| views)
    }

    /// Views of another catalog that share with these whatever was not made from `changed`.
    pub async fn vary(&self, catalog: Catalog, changed: &str, rows: Option<DataFrame>) -> Result<Self, Error> {
        let stale = self.made_from(changed);
        let views = self.fork(catalog, |name| !stale.contains(name)).await?;
        if let Some(rows) = rows {
            let holder = self.holder.clone();
            let held = tokio::spawn(async move { holder.hold(rows).await }).await;
            views.replace([(changed.to_owned(), held.map_err(|error| Error::Sql(error.to_string()))??)].into())?;
        }
        Ok(views)
    }

    pub async fn fork(&self, catalog: Catalog, is_shared: impl Fn(&str) -> bool) -> Result<Self, Error> {
        let state = self.context.state();
        let names = state.schema_for_ref(TableReference::bare(""))?.table_names();
        let state = SessionStateBuilder::new_from_existing(state)
            .with_catalog_list(Arc::new(MemoryCatalogProviderList::new()))
            .with_config(self.context.copied_config().with_create_default_catalog_and_schema(true));
        let context = SessionContext::new_with_state(state.build());
        for name in names.into_iter().filter(|name| is_shared(name)).map(TableReference::bare) {
            context.register_table(name.clone(), self.context.table_provider(name).await?)?;
        }
        Ok(Self::new(context, catalog, self.holder.clone(), self.threads, None))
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
