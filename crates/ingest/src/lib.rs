//! Finds agents' logs, reads them into normalized rows, and redacts them.
//!
//! Ingest records facts. What they mean is decided by the SQL under `queries/`.
//!
//! Internal to failstream: the public interface is the command line and its SQL views.

mod discover;
mod exclude;
mod jsonl;
mod lenient;
mod lines;
mod readers;
mod recorder;
mod redact;
mod repository;
mod text;

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;

use failstream_model::{Details, Erased, Reading, Rows, digest};
use rayon::prelude::*;
use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};

pub use discover::{Discovery, Source, discover};
pub use exclude::Exclusions;
pub use jsonl::{Damage, DamageKind};
use lines::Lines;
use recorder::Recorder;
pub use redact::Redactor;

/// Raise it when a reader or the redactor changes what it stores: files are then read again, and
/// the new rows supersede the old.
const INGEST_VERSION: i32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {path}")]
    Path { path: PathBuf, source: io::Error },
    #[error("the redaction pattern `{pattern}` is not usable: {reason}")]
    Pattern { pattern: String, reason: String },
    #[error("an exclusion is not a valid glob")]
    Glob(#[from] globset::Error),
    #[error("cannot start the reading threads")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error(transparent)]
    Sink(SinkError),
}

pub type SinkError = Box<dyn std::error::Error + Send + Sync>;

/// Takes rows from all reading threads, a few hundred at a time.
pub type Sink<'a> = &'a (dyn Fn(Rows) -> Result<(), SinkError> + Sync);

#[derive(Debug, Default)]
pub struct Ingest {
    pub redactor: Redactor,
    pub exclusions: Exclusions,
    pub tags: Details,
    pub erased: Erased,
    /// The complete readings that the store already holds.
    pub known_readings: HashSet<i64>,
}

/// What became of one source.
#[derive(Debug)]
pub enum Outcome {
    Read(Tally),
    Unchanged,
    Empty,
    NotALog,
    Unreadable(io::Error),
}

#[derive(Debug, Default)]
pub struct Tally {
    pub calls: u64,
    pub unknown_records: u64,
    pub damaged_lines: u64,
    /// The first of the damaged lines.
    pub damage: Vec<Damage>,
    /// Why the file could not be read to its end.
    pub cut_short: Option<io::Error>,
}

impl Ingest {
    /// Reads on all cores, and gives one outcome per source, in order. Only the sink can fail it.
    pub fn run(&self, sources: &[Source], sink: Sink, on_done: impl Fn(&Source) + Sync) -> Result<Vec<Outcome>, Error> {
        let settings =
            format!("{INGEST_VERSION} {:?} {:?}", self.redactor.user_patterns(), self.exclusions.project_patterns());
        let read = |source: &Source| {
            let reading_id = digest(&format!("{settings} {}", source.fingerprint()));
            let outcome = if self.known_readings.contains(&reading_id) {
                Ok(Outcome::Unchanged)
            } else {
                self.read(source, reading_id, sink)
            };
            on_done(source);
            outcome
        };
        // The threads end with the run, so that the allocator can give their memory to the queries.
        let read_all = |pool: &ThreadPool| pool.install(|| sources.par_iter().with_max_len(1).map(read).collect());
        ThreadPoolBuilder::new().build_scoped(ThreadBuilder::run, read_all)?
    }

    fn read(&self, source: &Source, reading_id: i64, sink: Sink) -> Result<Outcome, Error> {
        let mut lines = match source.open().and_then(Lines::new) {
            Ok(lines) => lines,
            Err(error) => return Ok(Outcome::Unreadable(error)),
        };
        let Some(format) = readers::detect(&mut lines) else {
            let is_empty = lines.is_empty();
            return Ok(match lines.into_failure() {
                Some(error) => Outcome::Unreadable(error),
                None if is_empty => Outcome::Empty,
                None => Outcome::NotALog,
            });
        };
        let mut recorder = Recorder::new(self, reading_id, sink);
        (format.read)(source.path(), &mut lines, &mut recorder)?;
        let line_count = lines.count();
        recorder.tally.cut_short = lines.into_failure();
        // Damage in the data will still be there next time; a failure of the system may not.
        let system_failure = recorder.tally.cut_short.as_ref().and_then(io::Error::raw_os_error);
        let reading = Reading {
            source_path: Some(source.to_string()),
            format: format.name.to_owned(),
            ingest_version: INGEST_VERSION,
            read_at: jiff::Timestamp::now().as_microsecond(),
            is_complete: system_failure.is_none(),
            lines: line_count,
            tags: self.tags.clone(),
            ..Reading::default()
        };
        recorder.finish(reading).map(Outcome::Read)
    }
}
