//! How benchmark runs turned out, from a file that the user names or one that stands near the runs.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use failstream_model::{Thread, digest};
use serde_json::Value;

use crate::fields::Fields;
use crate::{Error, beside, sheet};

/// The first of these that holds labels, in the nearest folder, is used.
const NEARBY_NAMES: [&str; 5] = ["labels.tsv", "labels.csv", "results.json", "results/results.json", "report.json"];
const NEARBY_FOLDERS: usize = 5;

const ID_COLUMNS: [&str; 5] = ["sessionid", "instanceid", "taskid", "taskname", "id"];
const LABEL_COLUMNS: [&str; 3] = ["resolved", "reward", "exitstatus"];
/// SWE-bench's lists of instances. One that is in none of them is unknown, not unresolved.
const EVALUATED_LISTS: [&str; 7] =
    ["unresolved", "unresolved_ids", "completed_ids", "evaluated", "generated", "applied", "with_logs"];
const RESOLVED_LISTS: [&str; 2] = ["resolved", "resolved_ids"];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Label {
    pub resolved: Option<bool>,
    pub reward: Option<f64>,
    pub exit_status: Option<String>,
}

impl Label {
    /// What the label does not say stays as it was.
    pub fn put_on(&self, thread: &mut Thread) {
        thread.resolved = self.resolved.or(thread.resolved);
        thread.reward = self.reward.or(thread.reward);
        thread.exit_status = self.exit_status.clone().or(thread.exit_status.take());
    }
}

/// By session id or task id.
#[derive(Debug, Default)]
pub struct Labels {
    by_id: BTreeMap<String, Label>,
    pub(crate) digest: i64,
}

impl Labels {
    pub fn read(path: &Path) -> Result<Self, Error> {
        path.metadata().map_err(|source| Error::Path { path: path.to_owned(), source })?;
        let by_id = parse(&beside::text(path).unwrap_or_default())
            .map_err(|reason| Error::Labels { path: path.to_owned(), reason })?;
        Ok(Self { digest: digest(&format!("{by_id:?}")), by_id })
    }

    pub(crate) fn of(&self, thread: &Thread) -> Option<&Label> {
        self.by_id.get(&thread.session_id).or_else(|| self.by_id.get(thread.task_id.as_ref()?))
    }
}

fn parse(text: &str) -> Result<BTreeMap<String, Label>, String> {
    let has = |names: &[String], wanted: &[&str]| names.iter().any(|name| wanted.contains(&name.as_str()));
    let values: Result<Vec<Value>, _> = serde_json::Deserializer::from_str(text).into_iter().collect();
    let rows = match values {
        Ok(values) => values.into_iter().flat_map(json_rows).map(sheet::as_cells).collect(),
        Err(_) => {
            let rows = sheet::rows(text, 1, |names| has(names, &ID_COLUMNS) && has(names, &LABEL_COLUMNS));
            rows.into_iter().flatten().map(|row| row.cells).collect::<Vec<_>>()
        }
    };
    let mut labels = BTreeMap::new();
    for cells in rows {
        let Some(id) = cells.first(&ID_COLUMNS).scalar() else { continue };
        let label = Label {
            resolved: cell(&cells, "resolved", Value::flag, "true or false")?,
            reward: cell(&cells, "reward", sheet::number, "a number")?,
            exit_status: cells["exitstatus"].scalar(),
        };
        if label != Label::default() && labels.insert(id.clone(), label.clone()).is_some_and(|other| other != label) {
            return Err(format!("it gives `{id}` two different labels"));
        }
    }
    if labels.is_empty() {
        return Err(
            "it needs an `instance_id` or `session_id` column, and `resolved`, `reward` or `exit_status`".into()
        );
    }
    Ok(labels)
}

fn cell<T>(cells: &Value, name: &str, read: fn(&Value) -> Option<T>, kind: &str) -> Result<Option<T>, String> {
    let value = Some(&cells[name]).filter(|value| !value.is_null());
    value.map(|value| read(value).ok_or_else(|| format!("`{name}` must be {kind}, not {value}"))).transpose()
}

/// One object for each labelled run, from a list of them, lists of ids, or a map from ids.
fn json_rows(value: Value) -> Vec<Value> {
    let row = |id: &str, resolved: &Value| serde_json::json!({ "id": id, "resolved": resolved });
    let listed = |names: &[&str], resolved: bool| {
        let ids = names.iter().flat_map(|&name| value[name].list()).filter_map(Value::scalar);
        ids.map(|id| (id, resolved)).collect::<Vec<_>>()
    };
    if RESOLVED_LISTS.iter().any(|&name| value[name].is_array()) {
        let ids: BTreeMap<_, _> =
            listed(&EVALUATED_LISTS, false).into_iter().chain(listed(&RESOLVED_LISTS, true)).collect();
        return ids.into_iter().map(|(id, resolved)| row(&id, &resolved.into())).collect();
    }
    match value {
        Value::Array(rows) => rows,
        Value::Object(by_id) if by_id.values().all(|label| label.is_boolean() || label.is_object()) => by_id
            .iter()
            .map(|(id, label)| row(id, if label.is_object() { &label["resolved"] } else { label }))
            .collect(),
        _ => vec![value],
    }
}

/// The label files of folders, each read once.
#[derive(Debug, Default)]
pub struct NearbyLabels(Mutex<HashMap<PathBuf, Option<Arc<Labels>>>>);

impl NearbyLabels {
    pub fn of(&self, log: &Path) -> Option<Arc<Labels>> {
        // An agent's own folder is hidden, and nothing above it is about its logs.
        let folders = log.ancestors().skip(1).take_while(|folder| !beside::name(folder).starts_with('.'));
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        folders.take(NEARBY_FOLDERS).find_map(|folder| {
            let read = || NEARBY_NAMES.iter().find_map(|name| Labels::read(&folder.join(name)).ok()).map(Arc::new);
            known.entry(folder.to_owned()).or_insert_with(read).clone()
        })
    }

    pub fn is_one(path: &Path) -> bool {
        NEARBY_NAMES.contains(&beside::name(path)) && Labels::read(path).is_ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_gives_the_same_labels() {
        for text in [
            "instance_id\tresolved\na\ttrue\nb\tfalse\n",
            "Results\n\nInstance ID;Resolved;Note\na;YES;\n;;\nb;0;\"x;y\"\n",
            r#"{"resolved": ["a"], "generated": ["a", "b"], "no_logs": ["c"]}"#,
            r#"{"resolved_ids": ["a"], "unresolved_ids": ["b"], "resolved_instances": 1}"#,
            r#"{"a": {"resolved": true}, "b": {"resolved": false}}"#,
            r#"{"a": true, "b": false}"#,
            "{\"instance_id\": \"a\", \"resolved\": true}\n{\"instance_id\": \"b\", \"resolved\": false}",
        ] {
            let found: Vec<_> = parse(text).unwrap().into_iter().map(|(id, label)| (id, label.resolved)).collect();
            assert_eq!(found, [("a".to_owned(), Some(true)), ("b".to_owned(), Some(false))], "{text}");
        }
    }

    #[test]
    fn doubtful_labels_are_refused_with_the_cause() {
        assert!(parse("id,resolved\na,maybe").unwrap_err().contains("\"maybe\""));
        assert!(parse("id,resolved\na,true\na,false").unwrap_err().contains("two different"));
        assert!(parse("name,score\na,1").unwrap_err().contains("`instance_id`"));
    }
}
