//! `failstream.toml`.

use std::collections::BTreeMap;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};
use failstream_engine::{ClusterSettings, Resources};
use failstream_hook::{Levels, ModeOptions, usual_config};
use failstream_queries::{Catalog, DEFAULT_TEST_PATHS, PriceEntry, PriceList, ProjectRule};
use failstream_store::Cache;
use serde::Deserialize;
use toml::{Table, Value};

const MEMORY_MB: u32 = 900;
const CLUSTER_PARTITIONS: u16 = 16;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub ingest: IngestConfig,
    classifiers: ClassifierConfig,
    pub check: Option<Limits>,
    pub controller: Levels,
    pub modes: ModeOptions,
    paths: PathsConfig,
    prices: BTreeMap<String, PriceEntry>,
    projects: ProjectsConfig,
    queries: QueryConfig,
    thresholds: Table,
    #[serde(skip)]
    pub path: PathBuf,
    /// It is not the usual file.
    #[serde(skip)]
    pub is_named: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct IngestConfig {
    pub exclude: Vec<String>,
    pub exclude_projects: Vec<String>,
    pub redact: Vec<String>,
}

/// The `[check]` table: for each tier, how many findings of a category or classifier are allowed.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub(crate) critical: Table,
    pub(crate) important: Table,
    pub(crate) informational: Table,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ClassifierConfig {
    folder: Option<PathBuf>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PathsConfig {
    tests: Option<Vec<String>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ProjectsConfig {
    join: Vec<Vec<String>>,
    part: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct QueryConfig {
    memory_mb: Option<NonZeroU32>,
    cluster_partitions: Option<NonZeroU16>,
}

impl Config {
    /// The named file, else the user's own, which need not exist. Never one from a repository.
    pub fn load(named: Option<&Path>) -> Result<Self> {
        let Some(path) = named.map(Path::to_owned).or_else(usual_config) else {
            return Ok(Self::default());
        };
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && named.is_none() => String::new(),
            text => text.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let config = toml::from_str(&text).with_context(|| format!("{} is not valid", path.display()))?;
        Ok(Self { path, is_named: named.is_some(), ..config })
    }

    pub(crate) fn resources(&self, cluster: Option<&str>, cache: Option<Cache>) -> Resources {
        let QueryConfig { memory_mb, cluster_partitions } = self.queries;
        let partitions = cluster_partitions.map_or(CLUSTER_PARTITIONS, NonZeroU16::get).into();
        Resources {
            memory_bytes: (memory_mb.map_or(MEMORY_MB, NonZeroU32::get) as usize).saturating_mul(1 << 20),
            cluster: cluster.map(|url| ClusterSettings { url: url.to_owned(), partitions }),
            cache,
        }
    }

    pub fn test_paths(&self) -> Vec<String> {
        self.paths.tests.clone().unwrap_or_else(|| DEFAULT_TEST_PATHS.map(str::to_owned).into())
    }

    pub fn classifier_folder(&self) -> Result<Option<PathBuf>> {
        let Some(folder) = &self.classifiers.folder else { return Ok(None) };
        Ok(Some(match folder.strip_prefix("~") {
            Ok(below_home) => etcetera::home_dir()?.join(below_home),
            Err(_) => self.path.parent().unwrap_or(Path::new("")).join(folder),
        }))
    }

    /// The built-in queries and the user's, with the user's thresholds.
    pub fn catalog(&self) -> Result<Catalog> {
        let mut catalog = Catalog::built_in()?;
        if let Some(folder) = self.classifier_folder()? {
            catalog.add_classifiers(&folder)?;
        }
        let in_file = || format!("in {}", self.path.display());
        catalog.set_test_paths(&self.test_paths()).with_context(in_file)?;
        catalog.project_rules = self.projects.rules().with_context(in_file)?;
        catalog.prices = PriceList::built_in()?.with(&self.prices).with_context(in_file)?;
        set_thresholds(&mut catalog, &self.thresholds).with_context(in_file)?;
        Ok(catalog)
    }
}

impl ProjectsConfig {
    fn rules(&self) -> Result<Vec<ProjectRule>> {
        let joined =
            self.join.iter().zip(0..).flat_map(|(folders, number)| folders.iter().map(move |it| (it, Some(number))));
        let mut rules: Vec<ProjectRule> = Vec::new();
        for (typed, joins) in joined.chain(self.part.iter().map(|it| (it, None))) {
            let folder = match typed.strip_prefix('~') {
                Some(below_home) => format!("{}{below_home}", etcetera::home_dir()?.display()),
                None => typed.clone(),
            };
            let folder = folder.replace('\\', "/").trim_end_matches('/').to_owned();
            // It may be a path of another system than this one.
            ensure!(
                folder.starts_with('/') || folder.contains(':'),
                "`{typed}` under [projects] must be a whole path, such as /home/me/shop or ~/shop"
            );
            let is_in_another =
                |it: &ProjectRule| it.folder == folder && it.joins.zip(joins).is_some_and(|(a, b)| a != b);
            ensure!(!rules.iter().any(is_in_another), "`{typed}` stands in two lists of `join`; make them one list");
            rules.push(ProjectRule { folder, joins });
        }
        Ok(rules)
    }
}

fn set_thresholds(catalog: &mut Catalog, table: &Table) -> Result<()> {
    for (name, value) in flattened(table) {
        match value {
            Value::Integer(number) => catalog.set_threshold(&name, *number as f64)?,
            Value::Float(number) => catalog.set_threshold(&name, *number)?,
            other => bail!("the threshold `{name}` must be a number without quotes, not {other}"),
        }
    }
    Ok(())
}

/// TOML reads `a.b = 1` as nested tables, and `"a.b" = 1` as one key. Both are one name here.
pub(crate) fn flattened(table: &Table) -> Vec<(String, &Value)> {
    let entries = table.iter().flat_map(|(key, value)| match value {
        Value::Table(inner) => {
            flattened(inner).into_iter().map(|(name, value)| (format!("{key}.{name}"), value)).collect()
        }
        _ => vec![(key.clone(), value)],
    });
    entries.map(|(name, value)| (name.to_lowercase(), value)).collect()
}
