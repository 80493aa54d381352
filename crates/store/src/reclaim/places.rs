//! Ranks the readings of each thread as the views `kept_threads` and `copies` do. The two must agree.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use failstream_model::{Micros, Reading, Row, Thread};

use super::key;
use crate::{Result, Snapshot};

/// One thread in one reading.
#[derive(Clone, Copy)]
pub struct Place {
    /// The same for places of one thread that the views keep or pass over together.
    pub rivals: u128,
    /// Among rivals, the lowest counts.
    pub rank: u64,
    /// The same for places that one reader redacted with the same patterns.
    pub redaction: u64,
}

pub struct Places {
    /// By reading and thread. Only those that have a rival.
    ranked: HashMap<u128, Place>,
    /// For each place that a rival with newer patterns has overtaken, that rival.
    overtaken: HashMap<u128, u128>,
    /// The readings of which every thread is overtaken.
    outdated_readings: HashSet<i64>,
}

/// A reading, however often it is stored.
struct Source {
    path: Option<String>,
    ingest_version: i32,
    read_at: Micros,
}

#[derive(PartialEq)]
struct Seen {
    reading_id: i64,
    rivals: u128,
    redaction: u64,
    is_fork: bool,
    is_relayed: bool,
}

impl Places {
    pub fn of(snapshot: &Snapshot) -> Result<Self> {
        let sources = sources(snapshot)?;
        let (mut seen, mut redacted_at, mut doubtful) = (HashMap::new(), HashMap::new(), HashSet::new());
        each::<Thread>(snapshot, |thread| {
            let Some(source) = sources.get(&thread.reading_id) else { return };
            let Thread { reading_id, session_id, delegate_id, agent, run_id, log_rank, .. } = &thread;
            let redaction = key((session_id, source.ingest_version, thread.details.get("redaction"))) as u64;
            let latest = redacted_at.entry(redaction).or_insert(source.read_at);
            *latest = source.read_at.max(*latest);
            let now = || Seen {
                reading_id: *reading_id,
                rivals: key((session_id, delegate_id, agent, run_id, log_rank)),
                redaction,
                is_fork: delegate_id.is_some() && thread.forked_from.is_some(),
                is_relayed: thread.is_relayed,
            };
            // A reading that is stored twice may differ, if its file grew meanwhile.
            if *seen.entry(id_of(&thread)).or_insert_with(now) != now() {
                doubtful.insert(id_of(&thread));
            }
        })?;

        let newness = |it: &Seen| (sources[&it.reading_id].ingest_version, redacted_at[&it.redaction]);
        let mut in_order: Vec<_> = seen.iter().filter(|(id, _)| !doubtful.contains(*id)).collect();
        in_order.sort_by_cached_key(|&(_, it)| {
            let Source { path, read_at, .. } = &sources[&it.reading_id];
            let path = (path.is_none(), path.as_ref().map(|path| (path.starts_with('<'), path)));
            (it.rivals, Reverse(newness(it)), it.is_fork, it.is_relayed, path, Reverse(*read_at), it.reading_id)
        });
        let (mut ranked, mut overtaken) = (HashMap::new(), HashMap::new());
        for rivals in in_order.chunk_by(|a, b| a.1.rivals == b.1.rivals).filter(|rivals| rivals.len() > 1) {
            let (best_id, best) = rivals[0];
            for (rank, &(id, it)) in (0..).zip(rivals) {
                ranked.insert(*id, Place { rivals: it.rivals, rank, redaction: it.redaction });
                overtaken.extend((newness(it) < newness(best)).then_some((*id, *best_id)));
            }
        }
        let readings = |is_overtaken: bool| -> HashSet<i64> {
            let places = seen.iter().filter(|(id, _)| overtaken.contains_key(*id) == is_overtaken);
            places.map(|(_, it)| it.reading_id).collect()
        };
        let outdated_readings = &readings(true) - &readings(false);
        Ok(Self { ranked, overtaken, outdated_readings })
    }

    pub fn of_row(&self, reading_id: i64, session_id: &str, delegate_id: Option<&str>) -> Place {
        let id = id(reading_id, session_id, delegate_id);
        self.ranked.get(&id).copied().unwrap_or(Place { rivals: id, rank: 0, redaction: 0 })
    }

    pub fn is_outdated(&self, reading_id: i64) -> bool {
        self.outdated_readings.contains(&reading_id)
    }

    /// Gives a function that puts the folders, remote and branch of an overtaken thread as newer patterns left them,
    /// and says whether that changed it. The thread itself stays, since its times, labels and tags count.
    pub fn renewer(&self, snapshot: &Snapshot) -> Result<impl Fn(&mut Thread) -> bool> {
        let (wanted, mut checkouts): (HashSet<_>, _) = (self.overtaken.values().collect(), HashMap::new());
        each(snapshot, |thread: Thread| {
            let id = id_of(&thread);
            if wanted.contains(&id) {
                checkouts.insert(id, [thread.cwd, thread.git_root, thread.git_remote, thread.git_branch]);
            }
        })?;
        Ok(move |thread: &mut Thread| {
            let newer = self.overtaken.get(&id_of(thread)).and_then(|rival| checkouts.get(rival));
            // A session prefers a thread that has a working folder, however old.
            let Some(newer) = newer.filter(|[cwd, ..]| cwd.is_some() || thread.cwd.is_none()) else { return false };
            let own = [&mut thread.cwd, &mut thread.git_root, &mut thread.git_remote, &mut thread.git_branch];
            let is_changed = own.iter().zip(newer).any(|(own, newer)| **own != *newer);
            own.into_iter().zip(newer).for_each(|(own, newer)| own.clone_from(newer));
            is_changed
        })
    }
}

fn id(reading_id: i64, session_id: &str, delegate_id: Option<&str>) -> u128 {
    key((reading_id, session_id, delegate_id.unwrap_or_default()))
}

fn id_of(thread: &Thread) -> u128 {
    id(thread.reading_id, &thread.session_id, thread.delegate_id.as_deref())
}

fn sources(snapshot: &Snapshot) -> Result<HashMap<i64, Source>> {
    let mut sources = HashMap::new();
    each(snapshot, |Reading { reading_id, source_path, ingest_version, read_at, .. }| {
        let source = sources.entry(reading_id).or_insert(Source { path: None, ingest_version, read_at });
        source.path = source.path.take().into_iter().chain(source_path).min();
        source.ingest_version = source.ingest_version.max(ingest_version);
        source.read_at = source.read_at.max(read_at);
    })?;
    Ok(sources)
}

fn each<T: Row>(snapshot: &Snapshot, mut visit: impl FnMut(T)) -> Result<()> {
    snapshot.files(T::TABLE).try_for_each(|file| {
        snapshot.scan(file, |rows| {
            rows.into_iter().for_each(&mut visit);
            Ok(())
        })
    })
}
