//! The SQL that judges the stored facts, and the headers that describe it.
//!
//! Internal to failstream: the public interface is the command line and its SQL views.

mod layer;
mod prices;
mod query;
mod test_paths;
mod union;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fs, io};

pub use layer::Layer;
pub use prices::{PriceEntry, PriceList};
pub use query::{HARNESS_LAYERS, Query, Role, Threshold};
pub use test_paths::{DEFAULT_TEST_PATHS, expression as test_path_pattern};
pub use union::{Column, ColumnKind, HEADER_COLUMNS, UNIONS, Union};

#[derive(rust_embed::Embed)]
#[folder = "."]
#[include = "[1-9]_*/**/*.sql"]
struct BuiltIn;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {path}")]
    Io { path: PathBuf, source: io::Error },
    #[error("{file}: {problem}")]
    Invalid { file: String, problem: String },
    #[error("there is no threshold `{name}`; these exist: {known}")]
    UnknownThreshold { name: String, known: String },
    #[error("the threshold `{name}` must be {expected}, not {value}")]
    ThresholdValue { name: String, expected: &'static str, value: f64 },
    #[error("`{0}` is no pattern for tests: write at least one, as in .gitignore, with names, `/`, `*` and `**`")]
    TestPath(String),
    #[error("[prices.\"{model}\"] {problem}")]
    Price { model: String, problem: &'static str },
}

/// For the hook, which has no time to read the whole catalog.
pub fn controller_thresholds() -> Vec<Threshold> {
    let query = Query::parse("controller.sql", Role::View, Layer::Study, include_str!("../8_study/controller.sql"));
    query.map(|query| query.thresholds).unwrap_or_default()
}

/// A person's word on which project a folder, and all below it, belongs to.
#[derive(Debug, Clone, PartialEq, Hash)]
pub struct ProjectRule {
    pub folder: String,
    /// Folders with the same number are one project. None keeps the folder apart from all others.
    pub joins: Option<i64>,
}

/// What one model costs.
#[derive(Debug, Clone)]
pub struct Price {
    pub model: String,
    /// In the order of [`Self::COLUMNS`].
    pub amounts: [Option<f64>; 9],
}

impl Price {
    pub const COLUMNS: [&str; 9] = [
        "input",
        "output",
        "cache_read",
        "cache_write_5m",
        "cache_write_1h",
        "fast_factor",
        "long_context_tokens",
        "long_input_factor",
        "long_output_factor",
    ];
}

/// Every query, by id.
#[derive(Debug, Clone)]
pub struct Catalog {
    pub project_rules: Vec<ProjectRule>,
    pub prices: Vec<Price>,
    queries: BTreeMap<String, Arc<Query>>,
}

impl Catalog {
    pub fn built_in() -> Result<Self, Error> {
        static READ: OnceLock<Catalog> = OnceLock::new();
        if let Some(catalog) = READ.get() {
            return Ok(catalog.clone());
        }
        let mut catalog = Self { project_rules: Vec::new(), prices: Vec::new(), queries: BTreeMap::new() };
        for (file, content) in BuiltIn::iter().filter_map(|file| Some((file.clone(), BuiltIn::get(&file)?))) {
            let mut folders = file.split('/');
            let layer = folders.next().and_then(Layer::of_folder);
            let layer = layer
                .ok_or_else(|| Error::Invalid { file: file.to_string(), problem: "its folder is no layer".into() })?;
            let role = match folders.next() {
                Some("agents") => Role::Agent,
                Some("classifiers") => Role::Classifier,
                Some("patterns") => Role::Proposal,
                _ => Role::View,
            };
            catalog.add(Query::parse(&file, role, layer, &String::from_utf8_lossy(&content.data))?)?;
        }
        catalog.set_test_paths(&DEFAULT_TEST_PATHS)?;
        Ok(READ.get_or_init(|| catalog).clone())
    }

    pub fn set_test_paths(&mut self, patterns: &[impl AsRef<str>]) -> Result<(), Error> {
        let expression = test_paths::expression(patterns)?;
        self.queries.values_mut().for_each(|query| Arc::make_mut(query).test_paths.clone_from(&expression));
        Ok(())
    }

    /// Adds each `.sql` file of a user's folder as a classifier.
    pub fn add_classifiers(&mut self, folder: &Path) -> Result<(), Error> {
        let unreadable = |path: &Path| {
            let path = path.to_owned();
            |source| Error::Io { path, source }
        };
        for entry in fs::read_dir(folder).map_err(unreadable(folder))? {
            let path = entry.map_err(unreadable(folder))?.path();
            if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("sql")) {
                let text = fs::read_to_string(&path).map_err(unreadable(&path))?;
                let mut query = Query::parse(&path.to_string_lossy(), Role::Classifier, Layer::Projects, &text)?;
                query.is_own = true;
                self.add(query)?;
            }
        }
        Ok(())
    }

    /// `name` is a query's id and one of its thresholds, such as `loop.failing.min_repeats`.
    pub fn set_threshold(&mut self, name: &str, value: f64) -> Result<(), Error> {
        let is_retired =
            |(id, name): (&str, &str)| self.queries.get(id).is_some_and(|it| it.retired.iter().any(|it| it == name));
        let is_of_deleted_query =
            self.all().any(|query| query.retired.iter().any(|it| it == name && name.contains('.')));
        if is_of_deleted_query || name.rsplit_once('.').is_some_and(is_retired) {
            return Ok(());
        }
        let threshold = name.rsplit_once('.').and_then(|(id, name)| {
            Arc::make_mut(self.queries.get_mut(id)?).thresholds.iter_mut().find(|threshold| threshold.name == name)
        });
        let Some(threshold) = threshold else {
            let known: Vec<_> = self.thresholds().map(|(name, _)| name).collect();
            return Err(Error::UnknownThreshold { name: name.to_owned(), known: known.join(", ") });
        };
        let invalid = |expected| Error::ThresholdValue { name: name.to_owned(), expected, value };
        threshold.set(value).map_err(invalid)?;
        for query in self.queries.values_mut() {
            if let Some(index) = query.thresholds.iter().position(|borrowed| borrowed.name == name) {
                Arc::make_mut(query).thresholds[index].set(value).map_err(invalid)?;
            }
        }
        Ok(())
    }

    pub fn retain_classifiers(&mut self, keep: impl Fn(&Query) -> bool) {
        self.queries.retain(|_, query| query.role != Role::Classifier || keep(query));
    }

    /// Drops the messages of all other agents, which could match no call.
    pub fn retain_agents(&mut self, keep: impl Fn(&str) -> bool) {
        self.queries.retain(|id, query| query.role != Role::Agent || keep(id));
    }

    pub fn threshold(&self, name: &str) -> Option<f64> {
        self.thresholds().find(|(known, _)| known == name).map(|(_, threshold)| threshold.value)
    }

    pub fn thresholds(&self) -> impl Iterator<Item = (String, &Threshold)> {
        self.queries.values().flat_map(|query| {
            // One that has a query's id in its name follows that query's.
            let own = query
                .thresholds
                .iter()
                .filter(|threshold| query.role == Role::Classifier || !threshold.name.contains('.'));
            own.map(|threshold| (format!("{}.{}", query.id, threshold.name), threshold))
        })
    }

    pub fn view(&self, name: &str) -> Option<&Arc<Query>> {
        self.queries.get(name).filter(|query| query.role == Role::View)
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Query> {
        self.all().filter(move |query| query.role == role)
    }

    pub fn all(&self) -> impl Iterator<Item = &Query> {
        self.queries.values().map(Arc::as_ref)
    }

    pub fn members(&self, union: &Union) -> impl Iterator<Item = &Arc<Query>> {
        self.queries.values().filter(|query| (query.role, query.layer) == (union.role, union.layer))
    }

    pub fn kept(&self, layers: RangeInclusive<Layer>) -> impl Iterator<Item = &Query> {
        self.all().filter(move |query| query.is_kept && layers.contains(&query.layer))
    }

    /// All that decides the rows of a layer, thresholds and prices included.
    pub fn texts(&self, up_to: Layer) -> Vec<(&str, String)> {
        let prices = (up_to >= Layer::Calls).then(|| ("prices", format!("{:?}", self.prices)));
        self.all()
            .filter(|query| query.layer <= up_to)
            .map(|query| (query.id.as_str(), query.sql()))
            .chain(prices)
            .collect()
    }

    pub fn has_own_classifiers(&self) -> bool {
        self.all().any(|query| query.is_own)
    }

    fn add(&mut self, query: Query) -> Result<(), Error> {
        if let Some(other) = self.queries.get(&query.id) {
            let problem = format!("the id `{}` is taken by {}", query.id, other.file);
            return Err(Error::Invalid { file: query.file, problem });
        }
        self.queries.insert(query.id.clone(), Arc::new(query));
        Ok(())
    }
}
