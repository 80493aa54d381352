//! Finds the rows that no view would choose, because their thread holds a better copy.
//!
//! A row is dropped only together with a rewrite of the file that holds its better copy. What a commit adds thus
//! stands for all that it removes, whatever other machines commit at the same time.

mod places;
mod sorter;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::hash::Hash;
use std::path::Path;

use arrow::array::BooleanBufferBuilder;
use failstream_model::{Call, CallResult, Details, Event, Request, Row, event};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use serde::Deserialize;
use xxhash_rust::xxh3::Xxh3Default;

pub(crate) use self::places::Places;
use self::sorter::{Entry, Sorter};
use crate::commit::DataFile;
use crate::{At, Error, Result, Snapshot};

/// The tables whose rows have copies, each with the columns that it gives a [`Copied`] beyond the common ones.
pub(crate) const TABLES: [(&str, &str); 4] = [
    (Request::TABLE, "request_id output_tokens"),
    (Call::TABLE, "call_id ordinal input_hash"),
    (CallResult::TABLE, "call_id output_hash"),
    (Event::TABLE, "event_id ordinal kind details"),
];
const COMMON_COLUMNS: &str = "reading_id session_id delegate_id source_line";
/// The views add up every copy of these events, so only an equal one can stand for another.
const SUMMED_EVENTS: [&str; 2] = [event::APPROVAL, event::CONTEXT_SIZE];

/// What tells the copies of a row apart.
#[derive(Default, Deserialize, Hash)]
#[serde(default)]
struct Copied {
    reading_id: i64,
    session_id: String,
    delegate_id: Option<String>,
    source_line: i64,
    #[serde(alias = "request_id", alias = "call_id", alias = "event_id")]
    id: String,
    ordinal: i64,
    output_tokens: Option<i64>,
    #[serde(alias = "input_hash", alias = "output_hash")]
    content_hash: Option<i64>,
    kind: String,
    details: Details,
}

/// What to do with one file.
pub(crate) struct Verdict {
    /// A bit for each row.
    pub kept: BooleanBufferBuilder,
    /// It holds a row that goes, or the copy that stays in its place.
    pub must_be_rewritten: bool,
}

pub(crate) struct Reclaim<'a> {
    snapshot: &'a Snapshot,
    /// For temporary files.
    folder: &'a Path,
    pub places: Places,
    pub rows: u64,
    /// A row that goes was redacted otherwise than its copy, and may hold a secret.
    pub drops_secrets: bool,
    /// The readings that still have a row in the files that were judged.
    pub readings_in_use: HashSet<i64>,
}

impl<'a> Reclaim<'a> {
    pub fn new(snapshot: &'a Snapshot, folder: &'a Path) -> Result<Self> {
        let places = Places::of(snapshot)?;
        Ok(Self { snapshot, folder, places, rows: 0, drops_secrets: false, readings_in_use: HashSet::new() })
    }

    /// One verdict for each of these files of a table. Rows in other files are not looked at.
    pub fn judge(&mut self, files: &[&DataFile], columns: &str) -> Result<Vec<Verdict>> {
        let mut sorter = Sorter::new(self.folder, files.iter().map(|file| file.bytes).sum()).at(self.folder)?;
        let mut verdicts = Vec::new();
        for (number, file) in (0..).zip(files) {
            let mut kept = BooleanBufferBuilder::new(0);
            self.scan(file, columns, |row| {
                let entry = self.entry(&row, number, kept.len() as u64);
                kept.append(true);
                sorter.add(&entry).at(self.folder)
            })?;
            verdicts.push(Verdict { kept, must_be_rewritten: false });
        }
        for entries in sorter.into_sorted() {
            let entries = entries.at(self.folder)?;
            entries.chunk_by(|a, b| a.key == b.key).for_each(|copies| self.choose(copies, &mut verdicts));
        }
        Ok(verdicts)
    }

    fn entry(&self, row: &Copied, file: u64, position: u64) -> Entry {
        let place = self.places.of_row(row.reading_id, &row.session_id, row.delegate_id.as_deref());
        let summed = SUMMED_EVENTS.contains(&row.kind.as_str()).then_some((&row.kind, &row.details));
        Entry {
            key: key((place.rivals, &row.id, summed)),
            rank: place.rank,
            whole: key(row) as u64,
            file,
            position,
            reading_id: row.reading_id,
            redaction: place.redaction,
            output_tokens: row.output_tokens.unwrap_or(i64::MIN),
        }
    }

    /// `copies` are those of one row, the best first.
    fn choose(&mut self, copies: &[Entry], verdicts: &mut [Verdict]) {
        let best = &copies[0];
        // A request counts with the highest output of any copy.
        let output_tokens = copies.iter().filter(|it| it.rank == best.rank).map(|it| it.output_tokens).max();
        let before = self.rows;
        for (index, copy) in copies.iter().enumerate() {
            let is_superseded = copy.rank != best.rank && Some(copy.output_tokens) <= output_tokens;
            // Two ingests or compactions at once store one reading twice.
            let is_repeated = copies[..index].last().is_some_and(|last| last.whole == copy.whole);
            if is_superseded || is_repeated {
                verdicts[copy.file as usize].kept.set_bit(copy.position as usize, false);
                self.rows += 1;
                self.drops_secrets |= copy.redaction != best.redaction;
            } else {
                self.readings_in_use.insert(copy.reading_id);
            }
        }
        if self.rows > before {
            copies.iter().for_each(|copy| verdicts[copy.file as usize].must_be_rewritten = true);
        }
    }

    fn scan(&self, file: &DataFile, columns: &str, mut visit: impl FnMut(Copied) -> Result<()>) -> Result<()> {
        let path = self.snapshot.medium.locate(&file.key());
        let reader = ParquetRecordBatchReaderBuilder::try_new(self.snapshot.medium.open(&file.key())?)
            .map_err(Error::damaged(&path))?;
        let names = COMMON_COLUMNS.split(' ').chain(columns.split(' '));
        let roots = names.map(|name| reader.schema().index_of(name)).collect::<std::result::Result<Vec<_>, _>>();
        let mask = ProjectionMask::roots(reader.parquet_schema(), roots.map_err(Error::damaged(&path))?);
        for batch in reader.with_projection(mask).build().map_err(Error::damaged(&path))? {
            let batch = batch.map_err(Error::damaged(&path))?;
            let rows: Vec<Copied> = serde_arrow::from_record_batch(&batch).map_err(Error::damaged(&path))?;
            rows.into_iter().try_for_each(&mut visit)?;
        }
        Ok(())
    }
}

/// Wide enough that no two rows share one by chance.
fn key(parts: impl Hash) -> u128 {
    let mut hasher = Xxh3Default::new();
    parts.hash(&mut hasher);
    hasher.digest128()
}
