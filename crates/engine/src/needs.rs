//! Which tables each query reads.

use std::collections::{BTreeMap, BTreeSet};

use datafusion::execution::SessionState;
use datafusion::sql::parser::Statement;
use failstream_queries::{Catalog, Query, UNIONS, Union};

use crate::Error;

/// What makes a table.
#[derive(Debug, Clone)]
pub enum Recipe {
    View(Query),
    /// A query whose rows go into a union.
    Member(Query, &'static Union),
    Union,
}

#[derive(Debug, Clone)]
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

/// Finds the steps that make some tables, each after those that it needs.
pub struct Search<'a> {
    pub state: &'a SessionState,
    pub catalog: &'a Catalog,
    pub exists: &'a dyn Fn(&str) -> bool,
    pub steps: Vec<Step>,
    pub path: Vec<String>,
}

impl Search<'_> {
    /// Does nothing for an unknown name, which may be a table function's or a mistake.
    pub fn table(&mut self, name: &str) -> Result<(), Error> {
        if self.path.iter().any(|pending| pending == name) {
            return Err(Error::Sql(format!("it cannot read `{name}`, which is made from it")));
        }
        if (self.exists)(name) || self.steps.iter().any(|step| step.name == name) {
            return Ok(());
        }
        if let Some(view) = self.catalog.view(name) {
            return self.query(view, Recipe::View(view.clone()));
        }
        let Some(union) = UNIONS.iter().find(|union| union.name == name) else { return Ok(()) };
        self.path.push(name.to_owned());
        let mut needs = BTreeSet::new();
        for member in self.catalog.with_role(union.role) {
            if !(self.exists)(&member.id) {
                self.query(member, Recipe::Member(member.clone(), union))?;
            }
            needs.insert(member.id.clone());
        }
        self.path.pop();
        self.steps.push(Step { name: name.to_owned(), recipe: Recipe::Union, needs });
        Ok(())
    }

    fn query(&mut self, query: &Query, recipe: Recipe) -> Result<(), Error> {
        let (_, needs) = parse(self.state, &query.sql()).map_err(Error::in_file(query))?;
        self.path.push(query.id.clone());
        needs.iter().try_for_each(|name| self.table(name)).map_err(Error::in_file(query))?;
        self.path.pop();
        self.steps.push(Step { name: query.id.clone(), recipe, needs });
        Ok(())
    }
}

/// For each table, those that were made straight from it.
#[derive(Debug, Default)]
pub struct Readers(BTreeMap<String, BTreeSet<String>>);

impl Readers {
    pub fn add(&mut self, step: &Step) {
        for need in &step.needs {
            self.0.entry(need.clone()).or_default().insert(step.name.clone());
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
