//! Results that are kept between commands, in the store's cache.
//!
//! Tables with `-- view: kept` in their header are kept in two stages: those of the layers `calls` and `sessions` for each
//! group of sessions, and those of the next three for each project. A unit's rows are found by a fingerprint of all that
//! they depend on, so nothing is ever invalidated: what has changed is simply not there.

mod groups;
mod parts;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::Hash;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;

use datafusion::datasource::TableProvider;
use failstream_model::Reading;
use failstream_queries::{Catalog, Layer};
use failstream_store::{Cache, Snapshot};
use futures::future::try_join;
use tokio::sync::OnceCell;
use xxhash_rust::xxh3::Xxh3;

use crate::files::{File, Files, SessionIds};
use crate::views::{Tables, Views};
use crate::{AcceptedChange, Error, Scope, Table, regexes};
use groups::{FACTS, Group};
use parts::{Holding, Part, Unit};

pub type Fingerprint = u128;

/// It holds only within one build of the program, which is part of every name in the cache.
pub fn fingerprint(value: &impl Hash) -> Fingerprint {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    hasher.digest128()
}

const GROUPS: &str = "groups";
const FILTERED_GROUPS: &str = "groups-filtered";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Sessions,
    Projects,
}

impl Stage {
    pub fn of(layer: Layer) -> Self {
        if layer <= Layer::Sessions { Self::Sessions } else { Self::Projects }
    }

    fn layers(self) -> RangeInclusive<Layer> {
        match self {
            Self::Sessions => Layer::Calls..=Layer::Sessions,
            Self::Projects => Layer::Projects..=Layer::Proposals,
        }
    }

    fn prefix(self) -> &'static str {
        match self {
            Self::Sessions => "sessions-",
            Self::Projects => "projects-",
        }
    }
}

/// The sessions of one project that pass the filters.
#[derive(Debug, Default)]
pub struct ProjectState {
    /// Changes whenever one of the project's kept rows may.
    pub fingerprint: Fingerprint,
    pub agents: BTreeSet<String>,
    pub sessions: Vec<String>,
    pub checkouts: BTreeSet<String>,
    /// By session, of those with a `person` tag.
    pub people: BTreeMap<String, String>,
    /// Stored rows, as a measure of its size.
    pub rows: u64,
}

/// By project; None for the sessions whose project is unknown.
pub type Projects = BTreeMap<Option<String>, ProjectState>;

pub struct Kept {
    cache: Option<Cache>,
    snapshot: Snapshot,
    stored: BTreeMap<&'static str, Files>,
    scope: Scope,
    changes: Vec<AcceptedChange>,
    /// Of what, besides the store, decides how sessions form projects.
    grouping: Fingerprint,
    /// Of stored rows that are analysed at once. It bounds the memory.
    batch_rows: u64,
    groups: OnceCell<Vec<Group>>,
    holdings: [OnceCell<Vec<Holding>>; 2],
}

impl Kept {
    pub fn new(
        cache: Option<Cache>,
        snapshot: Snapshot,
        scope: Scope,
        changes: Vec<AcceptedChange>,
        grouping: Fingerprint,
        batch_rows: u64,
    ) -> Result<Self, Error> {
        let mut stored = BTreeMap::new();
        for (table, schema) in failstream_store::tables()? {
            let file = |(path, bytes): (PathBuf, u64)| Ok((File::new(&path, bytes, schema.clone())?, None));
            let files = snapshot.sized_paths(table).map(file).collect::<Result<_, Error>>()?;
            stored.insert(table, Files { schema, files });
        }
        Ok(Self {
            cache,
            snapshot,
            stored,
            scope,
            changes,
            grouping,
            batch_rows,
            groups: OnceCell::new(),
            holdings: Default::default(),
        })
    }

    pub fn cache(&self) -> Option<&Cache> {
        self.cache.as_ref()
    }

    async fn groups(&self, views: &Views) -> Result<&[Group], Error> {
        let find = async || {
            let name = if self.scope.is_filter() { FILTERED_GROUPS } else { GROUPS };
            let files: Vec<_> = self.stored.keys().flat_map(|table| self.snapshot.sized_paths(table)).collect();
            let key = fingerprint(&(files, &self.scope, self.grouping, views.catalog().texts(Layer::Store)));
            let known = self.cache.as_ref().and_then(|cache| cache.read::<(Fingerprint, Vec<Group>)>(name));
            if let Some((_, groups)) = known.filter(|(known, _)| *known == key) {
                return Ok(groups);
            }
            let sql = "SELECT s.session_id, agent, project, checkout, person FROM sessions s \
                       LEFT JOIN session_people p ON p.session_id = s.session_id";
            let shown = async { Table::collect(views.plan(sql).await?).await?.deserialize(sql) };
            if self.cache.is_none() {
                return Ok(groups::unexamined(shown.await?));
            }
            // A bucket is read on a runtime of its own, which cannot start inside this one.
            let readings = tokio::task::block_in_place(|| self.snapshot.rows::<Reading>())?;
            // The sessions' views are a chain, which leaves a core idle.
            let state = views.state();
            let (shown, census) = try_join(shown, groups::census(&state, &self.stored, &readings, &self.scope)).await?;
            let groups = census.groups(shown, &self.scope);
            // They may quote rows that another machine has erased since.
            self.cache
                .iter()
                .for_each(|cache| cache.discard(|name| !self.scope.is_filter() && name.ends_with("-filtered")));
            // Without it, the next command only takes longer.
            let _ = self.cache.as_ref().map(|cache| cache.write(name, &(key, &groups)));
            Result::<_, Error>::Ok(groups)
        };
        Ok(self.groups.get_or_try_init(find).await?)
    }

    pub async fn projects(&self, views: &Views) -> Result<Projects, Error> {
        let (mut projects, mut inputs) = (Projects::new(), BTreeMap::<_, Vec<Fingerprint>>::new());
        for group in self.groups(views).await? {
            for member in &group.shown {
                let project = projects.entry(member.project.clone()).or_default();
                project.agents.insert(member.agent.clone());
                project.sessions.push(member.session_id.clone());
                project.checkouts.extend(member.checkout.clone());
                project.people.extend(member.person.clone().map(|person| (member.session_id.clone(), person)));
                project.rows += group.rows / group.shown.len() as u64;
                inputs.entry(&member.project).or_default().push(group.fingerprint);
            }
        }
        let recipe = fingerprint(&views.catalog().texts(*Stage::Projects.layers().end()));
        for ((name, project), mut inputs) in projects.iter_mut().zip(inputs.into_values()) {
            inputs.sort_unstable();
            let is_own =
                |it: &&AcceptedChange| Some(&it.project) == name.as_ref() || project.checkouts.contains(&it.project);
            let changes: Vec<_> = self.changes.iter().filter(is_own).collect();
            project.fingerprint = fingerprint(&(recipe, name, inputs, changes));
        }
        Ok(projects)
    }

    /// Brings a stage up to date, or without `may_compute` only looks whether it is. Tells whether its tables are there.
    pub async fn load(&self, views: &Views, stage: Stage, may_compute: bool) -> Result<bool, Error> {
        let (Some(cache), loaded) = (&self.cache, &self.holdings[stage as usize]) else { return Ok(false) };
        if let Some(holdings) = loaded.get() {
            return Ok(!holdings.is_empty());
        }
        let parts = Part::all(cache, stage.prefix());
        if parts.is_empty() && !may_compute {
            return Ok(false);
        }
        let projects;
        let (units, batch_rows) = match stage {
            Stage::Sessions => (session_units(self.groups(views).await?, views.catalog()), self.batch_rows),
            Stage::Projects => {
                projects = self.projects(views).await?;
                // These queries read few columns of each row.
                (project_units(&projects, views.catalog()), 4 * self.batch_rows)
            }
        };
        let is_filtered = self.scope.is_filter();
        let unfiltered: Vec<String> = parts.iter().filter(|it| !it.is_filtered).flat_map(Part::file_names).collect();
        let (mut holdings, missing) = parts::choose(cache, parts, &units, batch_rows, may_compute && !is_filtered);
        if !missing.is_empty() && !may_compute {
            return Ok(false);
        }
        let tables = views.catalog().kept(stage.layers()).map(|query| query.id.clone()).collect();
        for batch in parts::batches(&missing, batch_rows) {
            let sessions: SessionIds =
                Arc::new(batch.iter().flat_map(|it| &it.sessions).map(|&id| id.to_owned()).collect());
            let name = format!("{}{}", stage.prefix(), cache.new_name());
            let members = self.groups(views).await?.iter().flat_map(|it| &it.shown);
            let agents: HashSet<_> =
                members.filter(|it| sessions.contains(&it.session_id)).map(|it| &*it.agent).collect();
            let mut catalog = views.catalog().clone();
            catalog.retain_agents(|agent| agents.contains(agent));
            let narrowed = views.narrowed(catalog, self.inputs(stage, &sessions)).await?;
            let files = narrowed.save(&tables, cache, &name).await?;
            let (units, rows) = (batch.iter().map(|it| it.fingerprint).collect(), batch.iter().map(|it| it.rows).sum());
            let part = Part { name, units, rows, is_filtered, tables: files };
            part.save(cache)?;
            holdings.push(part.open(cache, batch)?);
        }
        regexes::release();
        // A filter shows too little to tell which of the other parts are out of date.
        let mut needed: HashSet<String> = holdings.iter().flat_map(|it| it.part.file_names()).collect();
        needed.extend(unfiltered.into_iter().filter(|_| is_filtered));
        cache.discard(|name| name.starts_with(stage.prefix()) && !needed.contains(name));
        views.replace(tables_of(&holdings, None))?;
        Ok(!loaded.get_or_init(async || holdings).await.is_empty())
    }

    /// The kept tables with the rows of some sessions alone. None unless both stages are loaded.
    pub fn tables(&self, sessions: &SessionIds) -> Option<Tables> {
        let [of_sessions, of_projects] = self.holdings.each_ref().map(|it| Some(tables_of(it.get()?, Some(sessions))));
        Some(of_sessions?.into_iter().chain(of_projects?).collect())
    }

    /// What a stage reads, with the rows of some sessions alone. The layer `store` is shared, and the threads with it.
    fn inputs(&self, stage: Stage, sessions: &SessionIds) -> Tables {
        let stored = |table: &str| {
            let Files { schema, files } = &self.stored[table];
            let files = files.iter().map(|(file, _)| (file.clone(), Some(sessions.clone()))).collect();
            (format!("stored_{table}"), Arc::new(Files { schema: schema.clone(), files }) as Arc<dyn TableProvider>)
        };
        match stage {
            Stage::Sessions => FACTS[1..].iter().map(|(table, ..)| stored(table)).collect(),
            Stage::Projects => {
                tables_of(self.holdings[Stage::Sessions as usize].get().map_or(&[], Vec::as_slice), Some(sessions))
            }
        }
    }
}

fn session_units<'a>(groups: &'a [Group], catalog: &Catalog) -> Vec<Unit<'a>> {
    let recipe = fingerprint(&catalog.texts(*Stage::Sessions.layers().end()));
    let unit = |group: &'a Group| Unit {
        fingerprint: fingerprint(&(recipe, group.fingerprint)),
        sessions: group.shown.iter().map(|it| &it.session_id).chain(&group.hidden).map(String::as_str).collect(),
        rows: group.rows,
    };
    groups.iter().map(unit).collect()
}

fn project_units<'a>(projects: &'a Projects, catalog: &Catalog) -> Vec<Unit<'a>> {
    let unit = |projects: &[&'a ProjectState]| Unit {
        fingerprint: fingerprint(&projects.iter().map(|it| it.fingerprint).collect::<Vec<_>>()),
        sessions: projects.iter().flat_map(|it| &it.sessions).map(String::as_str).collect(),
        rows: projects.iter().map(|it| it.rows).sum(),
    };
    // A user's classifier may compare one project with another.
    let together = if catalog.has_own_classifiers() { usize::MAX } else { 1 };
    projects.values().collect::<Vec<_>>().chunks(together).map(unit).collect()
}

fn tables_of(holdings: &[Holding], only: Option<&SessionIds>) -> Tables {
    let mut tables: BTreeMap<String, Files> = BTreeMap::new();
    for Holding { sessions, files, .. } in holdings {
        let wanted =
            only.map_or_else(|| sessions.clone(), |only| Arc::new(only.intersection(sessions).cloned().collect()));
        for (name, file) in files {
            let table =
                tables.entry(name.clone()).or_insert_with(|| Files { schema: file.schema(), files: Vec::new() });
            table.files.extend((!wanted.is_empty()).then(|| (file.clone(), Some(wanted.clone()))));
        }
    }
    tables.into_iter().map(|(name, files)| (name, Arc::new(files) as Arc<dyn TableProvider>)).collect()
}
