//! Finds agents' logs, reads them into normalized rows, and redacts them.
//!
//! Ingest records facts. What they mean is decided by the SQL under `queries/`.
//!
//! Internal to failstream: the public interface is the command line and its SQL views.

mod batches;
mod beside;
mod clean_outputs;
mod decompress;
mod discover;
mod document;
mod exclude;
mod fields;
mod folder;
mod input;
mod json_string;
mod jsonl;
mod judgements;
mod labels;
mod lenient;
mod line_buffer;
mod lines;
mod noise;
mod order;
mod readers;
mod record;
mod recorder;
mod redact;
mod repository;
mod sheet;
mod skim;
mod sqlite;
mod text;
mod time;
mod trial;

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::PathBuf;

use failstream_model::{Details, Erased, Reading, Rows, digest};
use rayon::prelude::*;
use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};

pub use clean_outputs::CleanOutputs;
pub use discover::{Discovery, Folders, Source, discover};
pub use exclude::Exclusions;
pub use fields::Fields;
use input::Input;
pub use jsonl::{Damage, DamageKind, mend_surrogates};
pub use judgements::{Judgement, read_judgements};
pub use labels::Labels;
use labels::NearbyLabels;
use lines::Lines;
pub use readers::tools::{Answer, Dialect, Tool};
pub use readers::{FORMATS, Format, HOOK_DIALECTS, usual_paths};
use recorder::Recorder;
pub use redact::Redactor;
pub use repository::find as find_repository;
pub use text::{ends as text_ends, output_hash};
use trial::Trial;

/// Raise it when a reader or the redactor changes what it stores: files are then read again, and
/// the new rows supersede the old.
const INGEST_VERSION: i32 = 4;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {path}")]
    Path { path: PathBuf, source: io::Error },
    #[error("the redaction pattern `{pattern}` is not usable: {reason}")]
    Pattern { pattern: String, reason: String },
    #[error("cannot take labels from {path}: {reason}")]
    Labels { path: PathBuf, reason: String },
    /// Ends the reading of one file, and of no other.
    #[error("{0}")]
    Refused(String),
    #[error("an exclusion is not a valid glob")]
    Glob(#[from] globset::Error),
    #[error("cannot start the reading threads")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error(transparent)]
    Sink(SinkError),
}

pub type SinkError = Box<dyn std::error::Error + Send + Sync>;

/// Takes rows from all reading threads, about a thousand at a time.
pub type Sink<'a> = &'a (dyn Fn(Rows) -> Result<(), SinkError> + Sync);

#[derive(Debug, Default)]
pub struct Ingest {
    pub redactor: Redactor,
    pub exclusions: Exclusions,
    pub tags: Details,
    /// Read every file as this, whatever it looks like.
    pub format: Option<&'static Format>,
    /// With these, files are read even if they are unchanged.
    pub labels: Option<Labels>,
    pub erased: Erased,
    /// The complete readings that the store already holds.
    pub known_readings: HashSet<i64>,
    /// Starts empty.
    pub clean_outputs: CleanOutputs,
}

/// What became of one source.
#[derive(Debug)]
pub enum Outcome {
    Read(Tally),
    Unchanged,
    Empty,
    NotALog,
    /// It holds the labels of the runs near it.
    Labels,
    /// It may well be a log, and this is why it was not read.
    Refused(String),
    Unreadable(io::Error),
}

#[derive(Debug, Default)]
pub struct Tally {
    pub format: &'static str,
    /// It gave a row, or is a part of a log that is not expected to.
    pub is_fruitful: bool,
    pub calls: u64,
    /// The threads that `--labels` had a label for.
    pub labelled: u64,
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
        let (nearby_labels, sizes) = (NearbyLabels::default(), sources.iter().map(Source::bytes).collect::<Vec<_>>());
        let read_all = |pool: &ThreadPool| {
            let batches = batches::Batches::new(sink, pool.current_num_threads());
            let read = |index: usize| {
                let outcome = self.read_if_changed(&sources[index], &|rows| batches.add(rows), &nearby_labels)?;
                on_done(&sources[index]);
                Ok((index, outcome))
            };
            let outcomes = order::of(&sizes, pool.current_num_threads()).into_iter().par_bridge().map(read);
            let outcomes = pool.install(|| outcomes.collect::<Result<BTreeMap<_, _>, Error>>())?;
            batches.finish().map_err(Error::Sink)?;
            Ok(outcomes.into_values().collect())
        };
        // The threads end with the run, so that the allocator can give their memory to the queries.
        ThreadPoolBuilder::new().build_scoped(ThreadBuilder::run, read_all)?
    }

    /// Reads on this thread.
    pub fn run_one(&self, source: &Source, sink: Sink) -> Result<Outcome, Error> {
        self.read_if_changed(source, sink, &NearbyLabels::default())
    }

    fn read_if_changed(&self, source: &Source, sink: Sink, nearby_labels: &NearbyLabels) -> Result<Outcome, Error> {
        let patterns = (self.redactor.user_patterns(), self.exclusions.project_patterns());
        let settings = (INGEST_VERSION, patterns, self.format.map(|format| format.name));
        let trial = source.path().and_then(Trial::of);
        let nearby = source.path().and_then(|path| nearby_labels.of(path));
        let labels = [nearby.as_deref(), self.labels.as_ref()].map(|labels| labels.map(|labels| labels.digest));
        let reading_id = digest(&format!("{settings:?} {trial:?} {labels:?} {}", source.fingerprint()));
        if self.labels.is_none() && self.known_readings.contains(&reading_id) {
            Ok(Outcome::Unchanged)
        } else {
            self.read(source, Recorder::new(self, reading_id, sink), trial.as_ref(), nearby.as_deref())
        }
    }

    fn read(
        &self,
        source: &Source,
        mut recorder: Recorder,
        trial: Option<&Trial>,
        nearby: Option<&Labels>,
    ) -> Result<Outcome, Error> {
        let mut lines = match source.open().and_then(Lines::new) {
            Ok(lines) => lines,
            Err(error) => return Ok(Outcome::Unreadable(error)),
        };
        let is_empty = lines.opening(1).is_empty();
        let fault = document::regroup(&mut lines);
        let Some(format) = self.format.filter(|_| !is_empty).or_else(|| readers::detect(&mut lines, source.path()))
        else {
            return Ok(not_read(source, lines, is_empty, fault));
        };
        let mut input = Input { path: source.path(), lines };
        match (format.read)(&mut input, &mut recorder) {
            Err(Error::Refused(reason)) => return Ok(Outcome::Refused(reason)),
            read => read?,
        }
        let mut labelled = 0;
        for thread in recorder.threads() {
            trial.inspect(|trial| trial.put_on(thread));
            nearby.and_then(|labels| labels.of(thread)).inspect(|label| label.put_on(thread));
            let given = self.labels.as_ref().and_then(|labels| labels.of(thread));
            labelled += u64::from(given.inspect(|label| label.put_on(thread)).is_some());
        }
        let line_count = input.lines.count();
        recorder.tally =
            Tally { format: format.name, labelled, cut_short: input.lines.into_failure(), ..recorder.tally };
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

/// Why a source has no format. `fault` is what is wrong with it as a JSON document.
fn not_read(source: &Source, mut lines: Lines, is_empty: bool, fault: Option<serde_json::Error>) -> Outcome {
    let is_one_long_line = lines.opening(1).first().is_some_and(|line| line.text.is_none());
    match (lines.into_failure(), fault) {
        (Some(error), _) => Outcome::Unreadable(error),
        _ if is_empty => Outcome::Empty,
        _ if is_one_long_line => Outcome::Refused(format!("its first line is over {} MB", lines::MAX_LINE_BYTES >> 20)),
        (_, Some(fault)) if fault.is_eof() => Outcome::Refused("its JSON is cut short".to_owned()),
        (_, Some(_)) => Outcome::Refused("it is not valid JSON".to_owned()),
        _ if source.path().is_some_and(NearbyLabels::is_one) => Outcome::Labels,
        _ => Outcome::NotALog,
    }
}
