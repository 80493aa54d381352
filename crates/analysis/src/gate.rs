//! The limits of `check`, and its baseline.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use failstream_queries::{Catalog, Role};
use failstream_report::gate::{Breach, Item, Rate, Tier};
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
    allowed: Allowance,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Allowance {
    Findings(u64),
    /// Of the calls or threads that could have shown it. A whole number, so that a rate just at its limit passes.
    PerMillion(u64),
}

impl Allowance {
    fn read(value: &Value) -> Option<Self> {
        let Value::String(text) = value else { return u64::try_from(value.as_integer()?).ok().map(Self::Findings) };
        let percent: f64 = text.trim().strip_suffix('%')?.trim().replace(',', ".").parse().ok()?;
        (0.0..=100.0).contains(&percent).then(|| Self::PerMillion((percent * 1e4).round() as u64))
    }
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
            let Some(allowed) = Allowance::read(value) else {
                bail!("the limit `{key}` must be a whole number from 0 up, or a rate such as \"2%\", not {value}");
            };
            ensure!(
                matches!(allowed, Allowance::Findings(_)) || key.split('.').next() != Some("settings"),
                "the limit `{key}` must be a whole number, since faults of the settings have no rate"
            );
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

    /// If the items are past it: how many it allows, and their rate where it is one.
    fn excess(&self, items: &[Item]) -> Option<(u64, Option<Rate>)> {
        let own = items.iter().filter(|it| self.covers(&it.classifier));
        let parts = match self.allowed {
            Allowance::Findings(allowed) => return (own.count() as u64 > allowed).then_some((allowed, None)),
            Allowance::PerMillion(parts) => parts,
        };
        let units = own.flat_map(|it| &it.units);
        let (any, affected) = (units.clone().next()?, units.map(|it| &it.unit_id).collect::<HashSet<_>>().len() as u64);
        let rate = Rate { allowed: parts as f64 / 1e6, affected, observable: any.observable, unit: any.unit.clone() };
        let allowed = any.observable.saturating_mul(parts) / 1_000_000;
        (affected > allowed).then_some((allowed, Some(rate)))
    }
}

/// Each item once, under the gravest limit that its kind is past.
pub fn breaches(limits: &[Limit], items: &[Item]) -> Vec<Breach> {
    let passed: Vec<_> = limits.iter().filter_map(|limit| Some((limit, limit.excess(items)?))).collect();
    let breach = |item: &Item| {
        let (limit, (allowed, rate)) = passed.iter().find(|(limit, _)| limit.covers(&item.classifier))?.clone();
        Some(Breach { tier: limit.tier, limit: limit.key.clone(), allowed, rate, item: item.clone() })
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

#[cfg(test)]
mod tests {
    use failstream_report::gate::Unit;

    use super::*;

    fn read(limit: &str) -> Result<Vec<Limit>> {
        limits(Some(&toml::from_str(&format!("[critical]\n{limit}"))?), &Catalog::built_in()?)
    }

    fn finding(classifier: &str, calls: std::ops::Range<u32>) -> Item {
        let unit = |call: u32| Unit {
            finding_id: String::new(),
            unit: "calls".into(),
            unit_id: call.to_string(),
            observable: 1000,
        };
        Item {
            id: String::new(),
            classifier: classifier.to_owned(),
            summary: String::new(),
            source_path: None,
            source_line: None,
            fingerprint: String::new(),
            units: calls.map(unit).collect(),
        }
    }

    #[test]
    fn a_rate_counts_each_call_once_and_passes_at_its_limit() {
        let items = [finding("slip.edit", 0..5), finding("slip.call", 3..7), finding("loop.failing", 0..99)];
        for (limit, found) in
            [("slip = '0.7%'", 0), ("slip = ' 0,69 % '", 2), ("slip.edit = '0.5%'", 0), ("slip.edit = '0%'", 1)]
        {
            assert_eq!(breaches(&read(limit).unwrap(), &items).len(), found, "{limit}");
        }
        let breach = breaches(&read("slip = '0.65%'").unwrap(), &items).remove(0);
        assert_eq!((breach.allowed, breach.rate.map(|it| (it.allowed, it.affected))), (6, Some((0.0065, 7))));
    }

    #[test]
    fn what_is_neither_a_count_nor_a_rate_is_refused() {
        for limit in
            ["slip = 0.02", "slip = '2'", "slip = '-1%'", "slip = '101%'", "slip = 'nan%'", "settings.dead = '1%'"]
        {
            assert!(read(limit).is_err_and(|error| error.to_string().contains("must be a whole number")), "{limit}");
        }
    }
}
