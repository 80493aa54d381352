//! The parts of `failstream.toml` that the hook obeys. It reads the file at each event, so an edit counts at once.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use failstream_queries::{DEFAULT_TEST_PATHS, Price, PriceEntry, PriceList, controller_thresholds, test_path_pattern};
use serde::Deserialize;
use toml::{Table, Value};

use crate::home::read_regular;
use crate::{Result, Rule};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Off,
    Warn,
    Enforce,
}

/// The table `[controller]`.
#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "Table")]
pub struct Levels {
    chosen: BTreeMap<Rule, Level>,
    pub(crate) budget_usd: Option<f64>,
}

impl Levels {
    /// On the corpus, the replay shows a need for no rule at its default threshold. So all are off until they are chosen.
    pub fn of(&self, rule: Rule) -> Level {
        match (rule, self.chosen.get(&rule).copied()) {
            (Rule::Budget, _) if self.budget_usd.is_none() => Level::Off,
            (Rule::Budget, None) | (Rule::SuggestLoosening, Some(Level::Enforce)) => Level::Warn,
            (_, chosen) => chosen.unwrap_or(Level::Off),
        }
    }

    pub(crate) fn any_is_on(&self) -> bool {
        Rule::ALL.into_iter().any(|rule| self.of(rule) != Level::Off)
    }
}

impl TryFrom<Table> for Levels {
    type Error = String;

    fn try_from(table: Table) -> std::result::Result<Self, String> {
        let mut levels = Self::default();
        for (key, value) in table {
            if key.eq_ignore_ascii_case("budget_usd") {
                let sum = number(&value).filter(|sum| *sum > 0.0 && sum.is_finite());
                levels.budget_usd = Some(sum.ok_or("`budget_usd` must be a number above 0, without quotes")?);
                continue;
            }
            let known = || Rule::ALL.map(Rule::name).join(", ");
            let rule =
                Rule::named(&key).ok_or_else(|| format!("there is no rule `{key}`; these exist: {}", known()))?;
            let level = match value.as_str().map(|it| it.trim().to_lowercase()).as_deref() {
                Some("off") => Level::Off,
                Some("warn") => Level::Warn,
                Some("enforce") => Level::Enforce,
                _ => return Err(format!(r#"`{key}` must be "off", "warn" or "enforce""#)),
            };
            levels.chosen.insert(rule, level);
        }
        Ok(levels)
    }
}

fn number(value: &Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|whole| whole as f64))
}

/// The table `[modes]`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModeOptions {
    /// A failing test run moves a session from `implementation` to `debug`.
    pub transitions: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub controller: Levels,
    pub modes: ModeOptions,
    /// Whether or not the file exists.
    #[serde(skip)]
    pub path: Option<PathBuf>,
    thresholds: Table,
    paths: Paths,
    prices: BTreeMap<String, PriceEntry>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Paths {
    tests: Option<Vec<String>>,
}

/// Where the user's own configuration is, whether or not it exists.
pub fn usual_config() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.config_dir().join("failstream/failstream.toml"))
}

impl Settings {
    pub fn load(named: Option<&Path>) -> Result<Self> {
        let Some(path) = named.map(Path::to_owned).or_else(usual_config) else { return Ok(Self::default()) };
        let text = match read_regular(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound && named.is_none() => String::new(),
            text => text.map_err(|error| format!("cannot read {}: {error}", path.display()))?,
        };
        let found = toml::from_str(&text).map_err(|it| format!("{} is not valid: {}", path.display(), it.message()))?;
        Ok(Self { path: Some(path), ..found })
    }

    /// Those of `controller.sql`, by name, with the user's in their place.
    pub fn thresholds(&self) -> BTreeMap<String, f64> {
        let mut values: BTreeMap<_, _> = controller_thresholds().into_iter().map(|it| (it.name, it.value)).collect();
        for (key, value) in &self.thresholds {
            let given: Vec<_> = match value {
                Value::Table(inner) => inner.iter().map(|(name, value)| (format!("{key}.{name}"), value)).collect(),
                _ => vec![(key.clone(), value)],
            };
            let own = |(name, value): (String, _)| {
                Some((name.to_lowercase().strip_prefix("controller.")?.to_owned(), number(value)?))
            };
            values.extend(given.into_iter().filter_map(own));
        }
        values
    }

    pub fn test_patterns(&self) -> Vec<String> {
        self.paths.tests.clone().unwrap_or_else(|| DEFAULT_TEST_PATHS.map(str::to_owned).into())
    }

    /// As a regular expression.
    pub fn test_paths(&self) -> Result<String> {
        Ok(test_path_pattern(&self.test_patterns())?)
    }

    pub fn prices(&self) -> Result<Vec<Price>> {
        Ok(PriceList::built_in()?.with(&self.prices)?)
    }
}
