//! Brings the copies of each row together, through temporary files, so that one share is in memory at a time.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

/// This much Parquet holds some hundred thousand rows.
const STORED_BYTES_PER_SHARE: u64 = 8 << 20;
const MIN_SHARES: u64 = 2;
/// A process on macOS may open 256 files.
const MAX_SHARES: u64 = 128;
const WORDS: usize = 9;

/// One stored row. They sort by their fields, in order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    /// The same for copies that can stand for each other.
    pub key: u128,
    pub rank: u64,
    /// The same for a row that was stored twice by one reading.
    pub whole: u64,
    pub file: u64,
    pub position: u64,
    pub reading_id: i64,
    pub redaction: u64,
    pub output_tokens: i64,
}

impl Entry {
    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let Self { key, rank, whole, file, position, reading_id, redaction, output_tokens } = *self;
        let (reading_id, output_tokens) = (reading_id.cast_unsigned(), output_tokens.cast_unsigned());
        let words: [u64; WORDS] =
            [(key >> 64) as u64, key as u64, rank, whole, file, position, reading_id, redaction, output_tokens];
        out.write_all(words.map(u64::to_ne_bytes).as_flattened())
    }

    fn read(input: &mut impl Read) -> io::Result<Self> {
        let mut words = [[0; 8]; WORDS];
        input.read_exact(words.as_flattened_mut())?;
        let [high, low, rank, whole, file, position, reading_id, redaction, output_tokens] =
            words.map(u64::from_ne_bytes);
        let (reading_id, output_tokens) = (reading_id.cast_signed(), output_tokens.cast_signed());
        let key = u128::from(high) << 64 | u128::from(low);
        Ok(Self { key, rank, whole, file, position, reading_id, redaction, output_tokens })
    }
}

/// Each share's file, and the number of its entries. The files have no names, so a kill leaves nothing behind.
pub struct Sorter(Vec<(BufWriter<File>, usize)>);

impl Sorter {
    pub fn new(folder: &Path, stored_bytes: u64) -> io::Result<Self> {
        let shares = 0..(stored_bytes / STORED_BYTES_PER_SHARE).clamp(MIN_SHARES, MAX_SHARES);
        shares.map(|_| Ok((BufWriter::new(tempfile::tempfile_in(folder)?), 0))).collect::<io::Result<_>>().map(Self)
    }

    pub fn add(&mut self, entry: &Entry) -> io::Result<()> {
        let share = entry.key as usize % self.0.len();
        let (file, count) = &mut self.0[share];
        *count += 1;
        entry.write(file)
    }

    pub fn into_sorted(self) -> impl Iterator<Item = io::Result<Vec<Entry>>> {
        self.0.into_iter().map(|(file, count)| {
            let mut file = BufReader::new(file.into_inner()?);
            file.rewind()?;
            let mut entries = (0..count).map(|_| Entry::read(&mut file)).collect::<io::Result<Vec<_>>>()?;
            entries.sort_unstable();
            Ok(entries)
        })
    }
}
