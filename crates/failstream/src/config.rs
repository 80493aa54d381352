//! `failstream.toml`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail};
use etcetera::BaseStrategy;
use failstream_queries::Catalog;
use serde::Deserialize;
use toml::{Table, Value};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub ingest: IngestConfig,
    classifiers: ClassifierConfig,
    thresholds: Table,
    #[serde(skip)]
    pub path: PathBuf,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct IngestConfig {
    pub exclude: Vec<String>,
    pub exclude_projects: Vec<String>,
    pub redact: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ClassifierConfig {
    folder: Option<PathBuf>,
}

impl Config {
    /// The named file, else the user's own, which need not exist. Never one from a repository.
    pub fn load(named: Option<&Path>) -> Result<Self> {
        let usual = || Some(etcetera::choose_base_strategy().ok()?.config_dir().join("failstream/failstream.toml"));
        let Some(path) = named.map(Path::to_owned).or_else(usual) else {
            return Ok(Self::default());
        };
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && named.is_none() => String::new(),
            text => text.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let config = toml::from_str(&text).with_context(|| format!("{} is not valid", path.display()))?;
        Ok(Self { path, ..config })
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
        set_thresholds(&mut catalog, "", &self.thresholds).with_context(|| format!("in {}", self.path.display()))?;
        Ok(catalog)
    }
}

/// TOML reads `a.b = 1` as nested tables, and `"a.b" = 1` as one key. Both name the same threshold.
fn set_thresholds(catalog: &mut Catalog, prefix: &str, table: &Table) -> Result<()> {
    for (key, value) in table {
        let name = format!("{prefix}{}", key.to_lowercase());
        match value {
            Value::Table(inner) => set_thresholds(catalog, &format!("{name}."), inner)?,
            Value::Integer(number) => catalog.set_threshold(&name, *number as f64)?,
            Value::Float(number) => catalog.set_threshold(&name, *number)?,
            other => bail!("the threshold `{name}` must be a number without quotes, not {other}"),
        }
    }
    Ok(())
}
