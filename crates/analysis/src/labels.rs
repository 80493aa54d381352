//! Sets labels beside what the classifiers found.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use failstream_ingest::read_judgements;
use failstream_queries::Role;
use failstream_report::text::counted;
use failstream_study::accuracy::Judged;
use log::warn;
use serde::Deserialize;

use crate::analysis::Analysis;

#[derive(Deserialize)]
struct Call {
    session_id: String,
    call_id: Option<String>,
    native_id: Option<String>,
}

#[derive(Deserialize, PartialEq, Eq, Hash)]
struct Found {
    name: String,
    session_id: String,
    call_id: Option<String>,
}

const CALLS: &str = "SELECT session_id, call_id, native_id FROM call_facts \
                     UNION ALL SELECT session_id, NULL, NULL FROM sessions";
const FOUND: &str = "WITH named AS (SELECT category AS name, session_id, call_id FROM cases \
                                    UNION SELECT classifier, session_id, call_id FROM cases) \
                     SELECT * FROM named UNION SELECT name, session_id, NULL FROM named";

pub fn judge(analysis: &Analysis, path: &Path) -> Result<Vec<Judged>> {
    let labels = read_judgements(path)?;
    let calls: Vec<Call> = analysis.engine.rows(CALLS, &[])?;
    let found: HashSet<Found> = analysis.engine.rows(FOUND, &[])?.into_iter().collect();
    let mut by_id: HashMap<Option<&str>, Vec<&Call>> = HashMap::new();
    for call in &calls {
        by_id.entry(call.call_id.as_deref()).or_default().push(call);
        if call.native_id.is_some() && call.native_id != call.call_id {
            by_id.entry(call.native_id.as_deref()).or_default().push(call);
        }
    }
    let (mut judged, mut strays) = (BTreeMap::new(), Vec::new());
    // Audits are no part of the taxonomy, but a sample that was drawn by an earlier release has rows for them.
    let (audits, labels): (Vec<_>, Vec<_>) =
        labels.into_iter().partition(|it| it.category.split('.').next() == Some("audit"));
    if !audits.is_empty() {
        warn!("left out {} of audits, which are no part of the taxonomy", counted(audits.len() as u64, "label"));
    }
    for label in labels {
        let place = format!("{}:{}", path.display(), label.line);
        let mut classifiers = analysis.catalog.with_role(Role::Classifier);
        ensure!(
            classifiers.any(|query| query.id == label.category || query.category() == label.category),
            "{place}: `{}` is no category or classifier; `failstream classifiers` lists them",
            label.category
        );
        let named = by_id.get(&label.call_id.as_deref()).into_iter().flatten();
        let named: Vec<_> =
            named.filter(|call| label.session_id.as_ref().is_none_or(|id| *id == call.session_id)).collect();
        let (session_id, call_id) = match named[..] {
            [call] => (call.session_id.clone(), call.call_id.clone()),
            [] => {
                strays.push(place);
                continue;
            }
            _ => bail!("{place}: several calls have this id; give the `call_id` of the `calls` view"),
        };
        let key = (label.category.clone(), session_id.clone(), call_id.clone());
        let is_found = found.contains(&Found { name: label.category.clone(), session_id: session_id.clone(), call_id });
        let entry =
            Judged { category: label.category, session_id, is_true: label.is_true, is_found, weight: label.weight };
        let earlier = judged.insert(key, entry);
        ensure!(
            earlier.is_none_or(|it| it.is_true == label.is_true),
            "{place}: an earlier row gives it the other label"
        );
    }
    ensure!(
        !judged.is_empty(),
        "no label of {} names a stored call or session that passes the filters",
        path.display()
    );
    if let Some(first) = strays.first() {
        let count = counted(strays.len() as u64, "label");
        warn!("left out {count} of calls or sessions that are not stored or not in the filters, first at {first}");
    }
    Ok(judged.into_values().collect())
}
