//! Adds logs to the store in one commit, and says what it skipped.

use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Result, bail, ensure};
use failstream_ingest::{
    Discovery, Exclusions, FORMATS, Folders, Ingest, Labels, Outcome, Source, Tally, discover, usual_paths,
};
use failstream_model::{Erasure, Reading};
use failstream_report::text::counted;
use log::{info, warn};
use serde::Serialize;

use crate::Progress;
use crate::folders::from_env;
use crate::setup::Setup;

/// Of files that are no logs, this many are named; a folder may hold thousands.
const NAMED_SKIPS: usize = 5;

#[derive(Debug, Default, Serialize)]
pub struct Ingested {
    files_read: u64,
    files_unchanged: u64,
    files_skipped: u64,
    pub files_unreadable: u64,
    files_excluded: u64,
    calls_read: u64,
    damaged_lines: u64,
    unknown_records: u64,
}

/// What to read, and how.
#[derive(Debug, Default)]
pub struct Request {
    /// Empty for the agents' usual folders.
    pub paths: Vec<PathBuf>,
    pub tags: Vec<(String, String)>,
    pub exclude: Vec<String>,
    pub exclude_projects: Vec<String>,
    pub input_format: Option<String>,
    pub labels: Option<PathBuf>,
    /// It is no error if the paths hold no log, or only excluded ones.
    pub may_find_nothing: bool,
}

pub fn ingest(setup: &Setup, request: &Request, progress: Progress) -> Result<Ingested> {
    let config = &setup.config.ingest;
    let exclusions = Exclusions::new(
        &[&config.exclude[..], &request.exclude].concat(),
        &[&config.exclude_projects[..], &request.exclude_projects].concat(),
    )?;
    let redactor = setup.redactor()?;
    let labels = request.labels.as_deref().map(Labels::read).transpose()?;
    let paths = if request.paths.is_empty() { usual_logs(None)? } else { request.paths.clone() };
    let discovery = discover(&paths, &exclusions)?;

    let store = setup.open_store(true)?;
    let snapshot = store.snapshot()?;
    let readings = snapshot.rows::<Reading>()?;
    let ingest = Ingest {
        redactor,
        exclusions,
        tags: request.tags.iter().cloned().collect(),
        format: FORMATS.iter().find(|format| Some(format.name) == request.input_format.as_deref()),
        labels,
        erased: snapshot.rows::<Erasure>()?.into_iter().collect(),
        known_readings: readings.iter().filter(|it| it.is_complete).map(|it| it.reading_id).collect(),
        ..Ingest::default()
    };
    let (all_bytes, done_bytes) = (discovery.sources.iter().map(Source::bytes).sum(), AtomicU64::new(0));
    let on_done = |source: &Source| progress(done_bytes.fetch_add(source.bytes(), Relaxed) + source.bytes(), all_bytes);
    let transaction = store.begin()?;
    let outcomes = ingest.run(&discovery.sources, &|rows| Ok(transaction.append(&rows)?), on_done)?;
    progress(all_bytes, all_bytes);

    let ingested = Ingested::count(&discovery, &outcomes);
    if ingested.files_read + ingested.files_unchanged == 0 && !request.may_find_nothing {
        let reason = match ingested.files_excluded {
            0 => "`failstream ingest --help` lists the formats, and --input-format forces one".to_owned(),
            excluded => format!("exclusions matched {}", counted(excluded, "path")),
        };
        bail!("found no agent log in {}; {reason}", listed(&paths));
    }
    transaction.commit()?;
    if let Err(error) = store.tidy() {
        warn!("the logs are stored, but small files could not be merged: {:#}", anyhow::Error::from(error));
    }
    if !request.tags.is_empty() && ingested.files_unchanged > 0 {
        warn!("{} already in the store did not get the tags", counted(ingested.files_unchanged, "file"));
    }
    let is_labelled = |outcome: &Outcome| matches!(outcome, Outcome::Read(tally) if tally.labelled > 0);
    if let Some(labels) = request.labels.as_ref().filter(|_| !outcomes.iter().any(is_labelled)) {
        warn!("no id in {} is that of a session or task in these logs", labels.display());
    }
    Ok(ingested)
}

/// The agents' usual folders and files that are there.
pub(crate) fn usual_logs(agent: Option<&str>) -> Result<Vec<PathBuf>> {
    let usual = usual_paths(&Folders { home: etcetera::home_dir().ok(), variable: &from_env }, agent);
    let (found, missing): (Vec<_>, Vec<_>) = usual.into_iter().partition(|path| path.exists());
    ensure!(
        !found.is_empty(),
        "there are no logs in the agents' usual folders ({}); name a file or folder, or set CLAUDE_CONFIG_DIR or CODEX_HOME",
        listed(&missing)
    );
    Ok(found)
}

fn listed(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ")
}

impl Ingested {
    fn count(discovery: &Discovery, outcomes: &[Outcome]) -> Self {
        let mut ingested = Self { files_excluded: discovery.excluded as u64, ..Self::default() };
        let mut skipped = Vec::new();
        let mut unreadable: Vec<_> =
            discovery.unreadable.iter().map(|(path, error)| (path.display().to_string(), error.to_string())).collect();
        for (source, outcome) in discovery.sources.iter().zip(outcomes) {
            match outcome {
                Outcome::Read(tally) => ingested.add(source, tally),
                Outcome::Unchanged => ingested.files_unchanged += 1,
                Outcome::Empty => skipped.push(format!("{source}: it is empty")),
                Outcome::NotALog => skipped.push(format!("{source}: it is no agent log")),
                Outcome::Labels => {}
                Outcome::Refused(reason) => unreadable.push((source.to_string(), reason.clone())),
                Outcome::Unreadable(error) => unreadable.push((source.to_string(), error.to_string())),
            }
        }
        let has_unknown = |outcome: &Outcome| matches!(outcome, Outcome::Read(tally) if tally.unknown_records > 0);
        if let Some(position) = outcomes.iter().position(has_unknown) {
            let records = counted(ingested.unknown_records, "record");
            warn!("skipped {records} of an unknown kind, the first in {}", discovery.sources[position]);
        }
        skipped.extend(discovery.other_files.iter().map(|path| format!("{}: it is no agent log", path.display())));
        for (path, error) in &unreadable {
            warn!("cannot read {path}: {error}");
        }
        for file in skipped.iter().take(NAMED_SKIPS) {
            info!("skipped {file}");
        }
        if skipped.len() > NAMED_SKIPS {
            info!("skipped {} like these", counted((skipped.len() - NAMED_SKIPS) as u64, "more file"));
        }
        Self { files_skipped: skipped.len() as u64, files_unreadable: unreadable.len() as u64, ..ingested }
    }

    fn add(&mut self, source: &Source, tally: &Tally) {
        self.files_read += 1;
        self.calls_read += tally.calls;
        self.damaged_lines += tally.damaged_lines;
        self.unknown_records += tally.unknown_records;
        for damage in &tally.damage {
            warn!("{source}:{}: {}", damage.line, damage.kind);
        }
        let unnamed = tally.damaged_lines.saturating_sub(tally.damage.len() as u64);
        if unnamed > 0 {
            warn!("{source}: {}", counted(unnamed, "more damaged line"));
        }
        if !tally.is_fruitful {
            warn!("{source} was read as {}, but held no call, request or event", tally.format);
        }
        if let Some(error) = &tally.cut_short {
            warn!("{source} could not be read to its end: {error}");
        }
    }

    pub fn sentence(&self) -> String {
        let mut sentence =
            format!("Read {} from {}", counted(self.calls_read, "call"), counted(self.files_read, "file"));
        for (count, noun) in [
            (self.files_unchanged, "unchanged file"),
            (self.files_skipped, "skipped file"),
            (self.files_unreadable, "unreadable file"),
            (self.files_excluded, "excluded path"),
            (self.damaged_lines, "damaged line"),
            (self.unknown_records, "unknown record"),
        ] {
            if count > 0 {
                sentence += &format!("; {}", counted(count, noun));
            }
        }
        sentence + "."
    }
}
