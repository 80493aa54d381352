//! Which sessions must be analysed together, and whether their stored rows have changed.
//!
//! A fork holds copies of its parent's calls, so what is derived from one depends on the other. Sessions that share any id
//! form a group, and nothing in the layers `calls` and `sessions` reads across groups.

use std::collections::BTreeMap;

use datafusion::arrow::array::{Array, AsArray, RecordBatch};
use datafusion::arrow::datatypes::{Int64Type, TimestampMicrosecondType};
use datafusion::catalog::Session;
use datafusion::common::HashMap;
use datafusion::common::hash_map::Entry;
use failstream_model::{Micros, Reading};
use futures::TryStreamExt;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Fingerprint, fingerprint};
use crate::files::Files;
use crate::{Error, Scope};

/// For each table of facts: the columns whose values tie sessions together, and those that the time filters read.
pub const FACTS: [(&str, &[&str], &[&str]); 5] = [
    ("threads", &["session_id", "run_id", "forked_from"], &["started_at", "ended_at"]),
    ("calls", &["call_id", "request_id"], &["started_at"]),
    ("results", &["call_id"], &[]),
    ("requests", &["request_id"], &["started_at"]),
    ("events", &["event_id", "call_id"], &["happened_at"]),
];

/// It ties an event to a session that has this call, and never to another event. Some logs have one placeholder in all of them.
const MERE_REFERENCE: (&str, &str) = ("events", "call_id");

#[derive(Debug, Serialize, Deserialize)]
pub struct Group {
    pub fingerprint: Fingerprint,
    /// Stored rows, as a measure of its size.
    pub rows: u64,
    /// Those that pass the filters; at least one.
    pub shown: Vec<Member>,
    pub hidden: Vec<String>,
}

/// A row of the `sessions` view, with its person.
#[derive(Debug, Clone, Hash, Serialize, Deserialize)]
pub struct Member {
    pub session_id: String,
    pub agent: String,
    pub project: Option<String>,
    pub checkout: Option<String>,
    pub person: Option<String>,
}

#[derive(Default)]
struct Stored {
    id: String,
    /// Another session of its group, or itself.
    leader: usize,
    rows: u64,
    /// Summed over its rows, so that their order and their files do not matter.
    digest: u64,
    is_cut: bool,
}

#[derive(Default)]
pub struct Census {
    sessions: Vec<Stored>,
    by_id: HashMap<String, usize>,
    /// The first session that was seen with each id. A collision only makes a group larger.
    holders: HashMap<u64, usize>,
    readings: HashMap<i64, u64>,
}

pub async fn census(
    state: &dyn Session,
    tables: &BTreeMap<&str, Files>,
    readings: &[Reading],
    scope: &Scope,
) -> Result<Census, Error> {
    let mut census = Census::default();
    for Reading { reading_id, source_path, ingest_version, read_at, .. } in readings {
        let digest = census.readings.entry(*reading_id).or_default();
        *digest = digest.wrapping_add(fingerprint(&(source_path, ingest_version, read_at)) as u64);
    }
    for (table, ids, times) in FACTS {
        let times = if scope.since.or(scope.until).is_some() { times } else { &[] };
        let columns = [&["session_id", "reading_id"], &ids[usize::from(table == "threads")..], times].concat();
        for (file, _) in &tables[table].files {
            let mut batches = file.read(state, &columns)?;
            while let Some(batch) = batches.try_next().await? {
                census.count(&batch, table, ids, times, scope);
            }
        }
    }
    // A subagent of Codex logs its approvals under its own id.
    for (file, _) in &tables["threads"].files {
        let mut batches = file.read(state, &["session_id", "delegate_id"])?;
        while let Some(batch) = batches.try_next().await? {
            for pair in batch.column(0).as_string::<i32>().iter().zip(batch.column(1).as_string::<i32>()) {
                if let [Some(one), Some(other)] = [pair.0, pair.1].map(|id| census.by_id.get(id?).copied()) {
                    census.join(one, other);
                }
            }
        }
    }
    Ok(census)
}

/// For when nothing is kept, and the store may be too large to read on this machine.
pub fn unexamined(shown: Vec<Member>) -> Vec<Group> {
    const USUAL_ROWS: u64 = 200;
    let group = |member| Group { fingerprint: 0, rows: USUAL_ROWS, shown: vec![member], hidden: Vec::new() };
    shown.into_iter().map(group).collect()
}

impl Census {
    fn count(&mut self, batch: &RecordBatch, table: &str, ids: &[&str], times: &[&str], scope: &Scope) {
        let (sessions, readings) = (batch.column(0).as_string::<i32>(), batch.column(1).as_primitive::<Int64Type>());
        let ids: Vec<_> =
            ids.iter().map(|&name| (batch[name].as_string::<i32>(), (table, name) == MERE_REFERENCE)).collect();
        let times: Vec<_> = times.iter().map(|name| batch[*name].as_primitive::<TimestampMicrosecondType>()).collect();
        let passes = |time: Micros| scope.since.is_none_or(|it| time >= it) && scope.until.is_none_or(|it| time < it);
        let (mut session, mut reading, mut digest) = (usize::MAX, None, 0);
        for row in 0..batch.num_rows() {
            if self.sessions.get(session).is_none_or(|it| it.id != sessions.value(row)) {
                session = self.session(sessions.value(row));
            }
            if reading.replace(readings.value(row)) != Some(readings.value(row)) {
                let known = self.readings.get(&readings.value(row)).copied().unwrap_or_default();
                digest = xxh3_64_with_seed(table.as_bytes(), known ^ readings.value(row).cast_unsigned());
            }
            let stored = &mut self.sessions[session];
            (stored.rows, stored.digest) = (stored.rows + 1, stored.digest.wrapping_add(digest));
            stored.is_cut |= times.iter().any(|it| !it.is_valid(row) || !passes(it.value(row)));
            for (id, is_reference) in ids.iter().filter(|(id, _)| id.is_valid(row)) {
                let holder = match self.holders.entry(xxh3_64(id.value(row).as_bytes())) {
                    Entry::Vacant(_) if *is_reference => continue,
                    entry => *entry.or_insert(session),
                };
                self.join(holder, session);
            }
        }
    }

    fn session(&mut self, id: &str) -> usize {
        self.by_id.get(id).copied().unwrap_or_else(|| {
            let index = self.sessions.len();
            self.by_id.insert(id.to_owned(), index);
            self.sessions.push(Stored { id: id.to_owned(), leader: index, ..Stored::default() });
            index
        })
    }

    fn leader(&mut self, mut session: usize) -> usize {
        while self.sessions[session].leader != session {
            let next = self.sessions[self.sessions[session].leader].leader;
            (self.sessions[session].leader, session) = (next, next);
        }
        session
    }

    fn join(&mut self, one: usize, other: usize) {
        let (one, other) = (self.leader(one), self.leader(other));
        self.sessions[one.max(other)].leader = one.min(other);
    }

    /// In the order of their projects, and then of the store, since neighbours are read faster together.
    pub fn groups(mut self, shown: Vec<Member>, scope: &Scope) -> Vec<Group> {
        let mut by_leader: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for session in 0..self.sessions.len() {
            by_leader.entry(self.leader(session)).or_default().push(session);
        }
        let mut shown: HashMap<_, _> = shown.into_iter().map(|it| (it.session_id.clone(), it)).collect();
        let group = |sessions: Vec<usize>| {
            let mut sessions: Vec<&Stored> = sessions.into_iter().map(|index| &self.sessions[index]).collect();
            sessions.sort_by_key(|it| &it.id);
            let hidden: Vec<_> = sessions.iter().map(|it| it.id.clone()).filter(|id| !shown.contains_key(id)).collect();
            let shown: Vec<_> = sessions.iter().filter_map(|it| shown.remove(&it.id)).collect();
            // A time filter that takes nothing from a group leaves its results as they are.
            let window = sessions.iter().any(|it| it.is_cut).then_some((scope.since, scope.until));
            let digests: Vec<_> = sessions.iter().map(|it| (&it.id, it.rows, it.digest)).collect();
            let (rows, fingerprint) =
                (sessions.iter().map(|it| it.rows).sum(), fingerprint(&(digests, &shown, window)));
            (!shown.is_empty()).then_some(Group { fingerprint, rows, shown, hidden })
        };
        let mut groups: Vec<Group> = by_leader.into_values().filter_map(group).collect();
        groups.sort_by(|one, other| one.shown[0].project.cmp(&other.shown[0].project));
        groups
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use datafusion::arrow::array::{ArrayRef, Int64Array, StringArray};

    use super::*;

    #[test]
    fn events_that_name_one_call_are_tied_only_if_that_call_is_stored() {
        let mut census = Census::default();
        for (table, sessions, calls) in
            [("calls", vec!["a"], vec!["real"]), ("events", vec!["b", "c", "d"], vec!["real", "absent", "absent"])]
        {
            let rows = RecordBatch::try_from_iter([
                ("session_id", Arc::new(StringArray::from(sessions)) as ArrayRef),
                ("reading_id", Arc::new(Int64Array::from(vec![0; calls.len()]))),
                ("call_id", Arc::new(StringArray::from(calls))),
            ]);
            census.count(&rows.unwrap(), table, &["call_id"], &[], &Scope::default());
        }
        assert_eq!([0, 1, 2, 3].map(|session| census.leader(session)), [0, 0, 2, 3]);
    }
}
