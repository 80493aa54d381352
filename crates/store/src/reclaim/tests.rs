use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use failstream_model::{Call, CallResult, Details, Event, Reading, Request, Rows, Thread, event};
use fastrand::Rng;

use crate::Store;

/// One reading of one thread, with a row of each kind for each id.
#[derive(Clone, Default)]
struct Log {
    number: i64,
    path: &'static str,
    session: &'static str,
    delegate: Option<&'static str>,
    version: i32,
    patterns: Option<&'static str>,
    log_rank: i32,
    is_relayed: bool,
    ids: Vec<i64>,
    tokens: Option<i64>,
}

fn log(number: i64, ids: impl IntoIterator<Item = i64>) -> Log {
    Log { number, path: "/logs/a", session: "a", ids: ids.into_iter().collect(), ..Log::default() }
}

fn detail(name: &str, value: Option<impl ToString>) -> Details {
    value.map(|value| (name.to_owned(), value.to_string())).into_iter().collect()
}

fn add(store: &Store, log: &Log) {
    let secret = if log.patterns.is_some() { "[redacted]" } else { "swordfish" };
    let (reading_id, session_id, delegate_id) = (log.number, log.session.to_owned(), log.delegate.map(str::to_owned));
    macro_rules! row {
        ($type:ident { $($field:ident: $value:expr),* }) => {
            $type {
                reading_id,
                session_id: session_id.clone(),
                delegate_id: delegate_id.clone(),
                $($field: $value,)*
                ..$type::default()
            }
        };
    }
    let mut rows = Rows::default();
    rows.readings.push(Reading {
        reading_id,
        source_path: Some(format!("{}/{secret}", log.path)),
        ingest_version: log.version,
        read_at: log.number,
        is_complete: true,
        tags: detail("number", Some(log.number)),
        ..Reading::default()
    });
    rows.threads.push(row!(Thread {
        cwd: Some(format!("/work/{secret}")),
        log_rank: log.log_rank,
        is_relayed: log.is_relayed,
        reward: Some(log.number as f64),
        details: detail("redaction", log.patterns)
    }));
    for &id in &log.ids {
        rows.calls.push(row!(Call { call_id: id.to_string(), ordinal: id, command: Some(secret.into()) }));
        rows.results.push(row!(CallResult { call_id: id.to_string(), output_head: Some(secret.into()) }));
        rows.requests.push(row!(Request { request_id: id.to_string(), output_tokens: log.tokens }));
        let kind = if id % 3 == 0 { event::APPROVAL } else { event::PROMPT };
        rows.events.push(row!(Event { event_id: id.to_string(), kind: kind.into(), details: detail("n", log.tokens) }));
    }
    let transaction = store.begin().unwrap();
    transaction.append(&rows).unwrap();
    transaction.commit().unwrap();
}

fn stored(store: &Store) -> Rows {
    let snapshot = store.snapshot().unwrap();
    Rows {
        readings: snapshot.rows().unwrap(),
        threads: snapshot.rows().unwrap(),
        requests: snapshot.rows().unwrap(),
        calls: snapshot.rows().unwrap(),
        results: snapshot.rows().unwrap(),
        events: snapshot.rows().unwrap(),
    }
}

fn calls(store: &Store) -> Vec<String> {
    let mut calls: Vec<_> = stored(store).calls.iter().map(|it| format!("{}:{}", it.call_id, it.reading_id)).collect();
    calls.sort();
    calls
}

/// What the views make of the rows, worked out the slow way, and for each session apart.
fn answers(rows: &Rows) -> BTreeSet<String> {
    let reading = |id: i64| rows.readings.iter().find(|it| it.reading_id == id).unwrap();
    let patterns = |it: &Thread| (reading(it.reading_id).ingest_version, it.details.get("redaction").cloned());
    let newness = |thread: &Thread| {
        let alike = rows.threads.iter().filter(|it| it.session_id == thread.session_id);
        let times = alike.filter(|it| patterns(it) == patterns(thread)).map(|it| reading(it.reading_id).read_at);
        Reverse((patterns(thread).0, times.max()))
    };
    let is_kept =
        |own: &&Thread| rows.threads.iter().all(|it| it.session_id != own.session_id || it.log_rank >= own.log_rank);
    let mut kept: Vec<&Thread> = rows.threads.iter().filter(is_kept).collect();
    kept.sort_by_cached_key(|it| {
        let Reading { source_path, read_at, .. } = reading(it.reading_id);
        (newness(it), it.is_relayed, source_path.is_none(), source_path, Reverse(read_at))
    });

    let (mut chosen, mut tokens) = (BTreeMap::new(), BTreeMap::new());
    for thread in &kept {
        let (path, session) = (&reading(thread.reading_id).source_path, &thread.session_id);
        macro_rules! choose {
            ($($table:ident $id:ident),*) => {$(
                for row in rows.$table.iter().filter(|it| it.reading_id == thread.reading_id) {
                    chosen.entry((stringify!($table), session, &row.$id)).or_insert_with(|| format!("{row:?} {path:?}"));
                }
            )*};
        }
        choose!(calls call_id, results call_id, requests request_id, events event_id);
        for row in rows.requests.iter().filter(|it| it.reading_id == thread.reading_id) {
            let highest = tokens.entry((session, &row.request_id)).or_insert(None);
            *highest = row.output_tokens.max(*highest);
        }
    }
    let mut answers: BTreeSet<String> = chosen.into_values().collect();
    answers.insert(format!("{tokens:?}"));
    let approvals = rows.events.iter().filter(|it| it.kind == event::APPROVAL);
    answers.extend(approvals.map(|it| format!("{:?}", (&it.session_id, &it.event_id, &it.details))));
    for it in &rows.threads {
        let Reading { tags, is_complete, .. } = reading(it.reading_id);
        let own = kept.iter().filter(|other| other.session_id == it.session_id);
        let cwd = own.min_by_key(|it| (it.delegate_id.is_some(), newness(it), &it.cwd)).map(|it| &it.cwd);
        answers.insert(format!("{:?}", (&it.session_id, it.reward, tags, is_complete, cwd)));
    }
    answers
}

fn random_log(random: &mut Rng, number: i64) -> Log {
    let length = random.i64(0..6);
    Log {
        path: random.choice(["/logs/a", "/logs/a", "/logs/b"]).unwrap(),
        session: random.choice(["a", "a", "b"]).unwrap(),
        delegate: (random.u8(..5) == 0).then_some("helper"),
        version: i32::from(random.u8(..6) > 0),
        patterns: random.choice([None, None, Some("p"), Some("q")]).unwrap(),
        log_rank: if random.u8(..6) == 0 { 10 } else { 0 },
        is_relayed: random.u8(..5) == 0,
        tokens: random.choice([None, Some(1), Some(1), Some(2)]).unwrap(),
        ..log(number, (0..length).filter(|_| random.u8(..8) > 0))
    }
}

/// Puts the files of one store into another, as if two machines had written to one bucket.
fn overlay(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            overlay(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

fn new_store() -> (tempfile::TempDir, Store) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open_or_create(folder.path()).unwrap();
    (folder, store)
}

#[test]
fn reclaiming_changes_no_answer_and_leaves_nothing_for_the_next_time() {
    let mut reclaimed = 0;
    for seed in 0..6 {
        let (mut random, (_folder, store)) = (Rng::with_seed(seed), new_store());
        for number in 1..=9 {
            let log = random_log(&mut random, number);
            (0..if random.u8(..6) == 0 { 2 } else { 1 }).for_each(|_| add(&store, &log));
            if number % 3 == 0 {
                let before = stored(&store);
                let rows = store.compact().unwrap().rows_reclaimed;
                let after = stored(&store);
                assert_eq!(answers(&after), answers(&before), "seed {seed}");
                assert_eq!((before.count() - after.count()) as u64, rows, "seed {seed}");
                reclaimed += rows;
            }
        }
        assert_eq!(store.compact().unwrap().rows_reclaimed, 0, "seed {seed}");
    }
    assert!(reclaimed > 50, "{reclaimed}");
}

#[test]
fn what_a_later_reading_lacks_and_copies_in_other_sessions_stay() {
    let (_folder, store) = new_store();
    for log in [log(1, 1..=2), Log { session: "fork", ..log(2, 2..=2) }, log(3, 2..=3), log(3, 2..=3)] {
        add(&store, &log);
    }
    assert_eq!(store.compact().unwrap().rows_reclaimed, 3 * 4);
    assert_eq!(calls(&store), ["1:1", "2:2", "2:3", "3:3"]);
}

#[test]
fn a_secret_that_new_patterns_redact_leaves_every_table_and_the_cache() {
    let (folder, store) = new_store();
    add(&store, &log(1, 0..1100));
    add(&store, &Log { patterns: Some("p"), ..log(2, 0..1100) });
    store.cache().unwrap().write("findings", &"swordfish").unwrap();
    let reader = Store::open(folder.path()).unwrap();
    let first = store.compact().unwrap();
    assert_eq!((first.rows_reclaimed, first.files_deleted), (1100 * 4, 0));
    drop(reader);
    assert_eq!(store.cache().unwrap().names(), ["findings"]);
    assert_eq!(store.tidy().unwrap().files_deleted, first.files_merged);
    assert!(store.cache().unwrap().names().is_empty());
    let rows = stored(&store);
    assert!(!format!("{rows:?}").contains("swordfish"));
    assert_eq!((rows.readings.len(), rows.threads.len(), rows.calls.len()), (2, 2, 1100));
}

#[test]
fn the_upkeep_after_an_ingest_reclaims_among_the_files_that_it_merges() {
    let (_folder, store) = new_store();
    let reclaimed = (1..=16).map(|number| {
        add(&store, &log(number, 0..2));
        store.tidy().unwrap().rows_reclaimed
    });
    assert_eq!(reclaimed.collect::<Vec<_>>(), [[0; 15].as_slice(), &[15 * 2 * 4]].concat());
    assert_eq!(calls(&store), ["0:16", "1:16"]);
}

/// Each machine holds another reading for the newer, and must not leave the row to the other's file.
#[test]
fn two_machines_that_disagree_lose_no_row() {
    let ((here, store), there) = (new_store(), tempfile::tempdir().unwrap());
    // The third file keeps the second from being merged for its size alone.
    let newer = Log { patterns: Some("p"), ..log(2, 0..500) };
    for log in [log(1, 0..1), newer, Log { session: "other", ..log(3, 0..1) }] {
        add(&store, &log);
    }
    overlay(here.path(), there.path());
    let other = Store::open(there.path()).unwrap();
    add(&other, &Log { delegate: Some("helper"), ..log(4, []) });
    for store in [&store, &other] {
        assert_eq!(store.merge(crate::merge::Effort::Full).unwrap().rows_reclaimed, 4);
    }
    overlay(&there.path().join("data"), &here.path().join("data"));
    overlay(&there.path().join("commits"), &here.path().join("commits"));
    store.compact().unwrap();
    let calls = calls(&store);
    assert_eq!((&calls[..3], calls.len()), (&["0:1", "0:3", "100:2"].map(String::from)[..], 501));
}
