//! Which tables each query reads.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::sync::Arc;

use datafusion::execution::SessionState;
use datafusion::sql::parser::Statement;
use failstream_queries::{Catalog, Query, UNIONS, Union};

use crate::Error;
use crate::plans::Plans;

/// What a step does.
#[derive(Debug)]
pub enum Recipe {
    /// Runs a query, which is parsed unless it has a kept plan. One with a union is made to fit its columns.
    Query(Arc<Query>, Option<Box<Statement>>, Option<&'static Union>),
    Union(&'static Union),
    /// Writes the one table that the step needs.
    Save(File),
}

#[derive(Debug)]
pub struct Step {
    pub name: String,
    pub recipe: Recipe,
    pub needs: BTreeSet<String>,
}

pub fn parse(state: &SessionState, sql: &str) -> Result<(Statement, BTreeSet<String>), Error> {
    let statement = state.sql_to_statement(sql, &state.config_options().sql_parser.dialect)?;
    let tables = state.resolve_table_references(&statement)?.iter().map(|it| it.table().to_owned()).collect();
    Ok((statement, tables))
}

/// The steps that make some tables, each after those that it needs.
pub fn steps<'a>(
    state: &SessionState,
    catalog: &Catalog,
    plans: Option<&Plans>,
    wanted: impl IntoIterator<Item = &'a String>,
    exists: &dyn Fn(&str) -> bool,
) -> Result<Vec<Step>, Error> {
    let mut search = Search { state, catalog, plans, exists, steps: Vec::new(), path: Vec::new() };
    wanted.into_iter().try_for_each(|name| search.table(name))?;
    Ok(search.steps)
}

struct Search<'a> {
    state: &'a SessionState,
    catalog: &'a Catalog,
    plans: Option<&'a Plans>,
    exists: &'a dyn Fn(&str) -> bool,
    steps: Vec<Step>,
    path: Vec<String>,
}

impl Search<'_> {
    /// Does nothing for an unknown name, which may be a table function's or a mistake.
    fn table(&mut self, name: &str) -> Result<(), Error> {
        if self.path.iter().any(|pending| pending == name) {
            return Err(Error::Sql(format!("it cannot read `{name}`, which is made from it")));
        }
        if self.steps.iter().any(|step| step.name == name) || (self.exists)(name) {
            return Ok(());
        }
        if let Some(view) = self.catalog.view(name) {
            return self.query(view, None);
        }
        let Some(union) = UNIONS.iter().find(|union| union.name == name) else { return Ok(()) };
        self.path.push(name.to_owned());
        let mut needs = BTreeSet::new();
        for member in self.catalog.members(union) {
            if !(self.exists)(&member.id) {
                self.query(member, Some(union))?;
            }
            needs.insert(member.id.clone());
        }
        self.path.pop();
        self.steps.push(Step { name: name.to_owned(), recipe: Recipe::Union(union), needs });
        Ok(())
    }

    fn query(&mut self, query: &Arc<Query>, union: Option<&'static Union>) -> Result<(), Error> {
        let (statement, needs) = match self.plans.and_then(|plans| plans.needs(&query.id)) {
            Some(needs) => (None, needs),
            None => {
                let (statement, needs) = parse(self.state, &query.sql()).map_err(Error::in_file(query))?;
                (Some(Box::new(statement)), needs)
            }
        };
        self.path.push(query.id.clone());
        needs.iter().try_for_each(|name| self.table(name)).map_err(Error::in_file(query))?;
        self.path.pop();
        let recipe = Recipe::Query(query.clone(), statement, union);
        self.steps.push(Step { name: query.id.clone(), recipe, needs });
        Ok(())
    }
}

/// For each table, those that were made straight from it.
#[derive(Debug, Default)]
pub struct Readers(BTreeMap<String, BTreeSet<String>>);

impl Readers {
    pub fn add(&mut self, name: &str, needs: &BTreeSet<String>) {
        for need in needs {
            self.0.entry(need.clone()).or_default().insert(name.to_owned());
        }
    }

    /// `name`, and all that was made from it.
    pub fn made_from(&self, name: &str) -> BTreeSet<String> {
        let (mut found, mut next) = (BTreeSet::new(), vec![name.to_owned()]);
        while let Some(name) = next.pop() {
            if found.insert(name.clone()) {
                next.extend(self.0.get(&name).into_iter().flatten().cloned());
            }
        }
        found
    }
}
