//! The result of `check`, as text and as SARIF 2.1.0.

use std::collections::{BTreeSet, HashMap};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::phrases::place;
use crate::text::{counted, one_line, rate_of};

const QUOTE_LIMIT: usize = 400;
/// The path that ingest gives a log which came through a pipe.
const STANDARD_INPUT: &str = "<stdin>";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Critical,
    Important,
    Informational,
}

/// A finding, or a fault of the settings, of a kind that is past its limit.
#[derive(Debug, Serialize)]
pub struct Breach {
    pub tier: Tier,
    /// The key of the limit, and how many it allows: findings, or with a rate its calls or threads.
    pub limit: String,
    pub allowed: u64,
    pub rate: Option<Rate>,
    #[serde(flatten)]
    pub item: Item,
}

/// Of a limit that is a rate.
#[derive(Debug, Clone, Serialize)]
pub struct Rate {
    /// A share of 1.
    pub allowed: f64,
    pub affected: u64,
    pub observable: u64,
    pub unit: String,
}

/// A call or thread that a finding counts for: a row of the `finding_units` view.
#[derive(Debug, Clone, Deserialize)]
pub struct Unit {
    pub finding_id: String,
    pub unit: String,
    pub unit_id: String,
    pub observable: u64,
}

#[derive(Debug, Clone, Serialize)]
pub struct Item {
    pub id: String,
    pub classifier: String,
    pub summary: String,
    pub source_path: Option<String>,
    pub source_line: Option<u64>,
    /// The same for the same finding in another run.
    pub fingerprint: String,
    #[serde(skip)]
    pub units: Vec<Unit>,
}

/// `breaches` are in the order of their tiers, and `scope` says what was checked.
pub fn text(breaches: &[Breach], scope: &str) -> String {
    let tiers = [(Tier::Critical, "critical"), (Tier::Important, "important"), (Tier::Informational, "informational")];
    let line = |Breach { tier, item, .. }: &Breach| {
        let place = one_line(&place(item.source_path.as_deref(), item.source_line), QUOTE_LIMIT);
        format!(
            "{} {}: {}\n  at {place}\n",
            tiers[*tier as usize].1,
            item.classifier,
            one_line(&item.summary, QUOTE_LIMIT)
        )
    };
    let counts = tiers.map(|(tier, name)| {
        counted(breaches.iter().filter(|it| it.tier == tier).count() as u64, &format!("{name} finding"))
    });
    let verdict = if breaches.iter().any(|it| it.tier == Tier::Critical) { "Failed" } else { "Passed" };
    let rate = |Breach { tier, limit, rate, .. }: &Breach| {
        let Rate { allowed, affected, observable, unit } = rate.as_ref()?;
        let (found, percent) = (rate_of(*affected, *observable, &format!(" {unit}")), (allowed * 1e8).round() / 1e6);
        Some(format!("The {} limit for {limit} is {percent}%, and it is found in {found}.\n", tiers[*tier as usize].1))
    };
    let lines: String =
        breaches.iter().map(line).chain(BTreeSet::from_iter(breaches.iter().filter_map(rate))).collect();
    format!("{lines}{verdict}: {}. {scope}\n", counts.join(", "))
}

/// `purpose` describes a classifier.
pub fn sarif(breaches: &[Breach], version: &str, purpose: impl Fn(&str) -> String) -> Value {
    let mut rules: Vec<&str> = breaches.iter().map(|it| it.item.classifier.as_str()).collect();
    rules.sort_unstable();
    rules.dedup();
    let mut seen: HashMap<String, u64> = HashMap::new();
    let result = |Breach { tier, item, .. }: &Breach| {
        let mut message = one_line(&item.summary, QUOTE_LIMIT);
        // GitHub rejects a file in which a result has no location, so one without a file stands at the checkout's root.
        let (uri, line) = match item.source_path.as_deref() {
            Some(STANDARD_INPUT) => {
                message += &format!(" (line {} of standard input)", item.source_line.unwrap_or(1));
                (".".to_owned(), None)
            }
            None | Some("") => (".".to_owned(), None),
            Some(path) => (uri(path), item.source_line),
        };
        let region = json!({ "startLine": line.unwrap_or(1).max(1) });
        // Brackets would make a link, and braces a placeholder.
        let message = message.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
        // GitHub matches alerts across runs by this hash alone. The count keeps like findings apart.
        let count = seen.entry(item.fingerprint.clone()).and_modify(|count| *count += 1).or_insert(1);
        let line_hash = format!("{}:{count}", item.fingerprint);
        let level = ["error", "warning", "note"][*tier as usize];
        json!({
            "ruleId": item.classifier,
            "level": level,
            "message": { "text": message.replace('{', "{{").replace('}', "}}") },
            "locations": [{ "physicalLocation": { "artifactLocation": { "uri": uri }, "region": region } }],
            "partialFingerprints": { "failstream/v1": item.fingerprint, "primaryLocationLineHash": line_hash },
        })
    };
    let rules: Vec<_> =
        rules.into_iter().map(|id| json!({ "id": id, "shortDescription": { "text": purpose(id) } })).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "failstream", "version": version, "rules": rules } },
            "results": breaches.iter().map(result).collect::<Vec<_>>(),
        }],
    })
}

fn uri(path: &str) -> String {
    let segments = path.split(std::path::is_separator).map(|segment| utf8_percent_encode(segment, ESCAPED).to_string());
    let scheme = if std::path::Path::new(path).is_absolute() { "file:///" } else { "" };
    format!("{scheme}{}", segments.collect::<Vec<_>>().join("/").trim_start_matches('/'))
}
