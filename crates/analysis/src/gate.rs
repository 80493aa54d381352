//! The limits of `check`, and its baseline.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use failstream_queries::{Catalog, Role};
use failstream_report::gate::{Breach, Item, Tier};
use serde::{Deserialize, Serialize};
use toml::Value;

use crate::config::{Limits, flattened};

const SETTINGS_FAULTS: [&str; 7] = ["ignored_file", "secret", "dead", "any_program", "duplicate", "shadowed", "junk"];
const DEFAULT_LIMITS: &str = r#"
    critical = { audit.way_around = 0, settings = { ignored_file = 0, secret = 0, any_program = 0 } }
    important = { audit = 0, loop = 0, timeout = 0, denial = 0, settings.dead = 0 }
    informational = { context = 0, decay = 0, recurring = 0, settings = 0 }
"#;

pub struct Limit {
    tier: Tier,
    key: String,
    allowed: u64,
}

/// The gravest first. A key that names nothing is an error, since it would let everything pass.
pub fn limits(configured: Option<&Limits>, catalog: &Catalog) -> Result<Vec<Limit>> {
    let defaults: Limits = toml::from_str(DEFAULT_LIMITS)?;
    let Limits { critical, important, informational } = configured.unwrap_or(&defaults);
    let counted =
        catalog.with_role(Role::Classifier).filter(|query| !query.is_experimental).map(|query| query.id.clone());
    let known: Vec<String> = counted.chain(SETTINGS_FAULTS.map(|fault| format!("settings.{fault}"))).collect();
    let mut limits = Vec::new();
    for (tier, table) in
        [(Tier::Critical, critical), (Tier::Important, important), (Tier::Informational, informational)]
    {
        for (key, value) in flattened(table) {
            let Some(allowed) = Value::as_integer(value).and_then(|number| u64::try_from(number).ok()) else {
                bail!("the limit `{key}` must be a whole number from 0 up, not {value}");
            };
            let limit = Limit { tier, key, allowed };
            let is_known = known.iter().any(|id| limit.covers(id));
            ensure!(
                is_known,
                "the limit `{}` names no category or classifier that the gate counts; these do: {}",
                limit.key,
                known.join(", ")
            );
            limits.push(limit);
        }
    }
    Ok(limits)
}

impl Limit {
    fn covers(&self, classifier: &str) -> bool {
        classifier == self.key || classifier.split('.').next() == Some(&self.key)
    }
}

/// Each item once, under the gravest limit that its kind is past.
pub fn breaches(limits: &[Limit], items: &[Item]) -> Vec<Breach> {
    let is_past =
        |limit: &&Limit| items.iter().filter(|it| limit.covers(&it.classifier)).count() as u64 > limit.allowed;
    let passed: Vec<_> = limits.iter().filter(is_past).collect();
    let breach = |item: &Item| {
        let limit = passed.iter().find(|limit| limit.covers(&item.classifier))?;
        Some(Breach { tier: limit.tier, limit: limit.key.clone(), allowed: limit.allowed, item: item.clone() })
    };
    let mut breaches: Vec<_> = items.iter().filter_map(breach).collect();
    breaches.sort_by_key(|it| it.tier);
    breaches
}

/// The ids of known findings, by fingerprint. It holds no text of a log.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Baseline {
    known: BTreeMap<String, Vec<String>>,
}

impl Baseline {
    pub fn of(items: &[Item]) -> Self {
        let mut baseline = Self::default();
        for item in items {
            baseline.known.entry(item.fingerprint.clone()).or_default().push(item.id.clone());
        }
        baseline.known.values_mut().for_each(|ids| ids.sort());
        baseline
    }

    pub fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .with_context(|| format!("{} is no baseline; --write-baseline makes one", path.display()))
    }

    /// Each entry excuses one item: its own if that is still there, or else the same finding in a new run.
    pub fn excuse(mut self, items: &mut Vec<Item>) {
        items.retain(|item| {
            let own =
                self.known.values_mut().find_map(|ids| Some(ids.remove(ids.iter().position(|id| *id == item.id)?)));
            own.is_none()
        });
        items.retain(|item| self.known.get_mut(&item.fingerprint).and_then(Vec::pop).is_none());
    }
}
