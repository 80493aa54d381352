//! The new lines of a client's own log, which hold what its payloads leave out. A log that cannot be read has none.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

/// Of one event's reading. A long session that is resumed is caught up with over several.
const MAX_BYTES: u64 = 4 << 20;

/// Claude Code names the parent's log to a delegate's hooks.
pub fn of_thread(transcript: &Path, delegate_id: &str) -> PathBuf {
    match delegate_id {
        "" => transcript.to_owned(),
        _ => transcript.with_extension("").join("subagents").join(format!("agent-{delegate_id}.jsonl")),
    }
}

/// The whole lines from `offset` on, and whether more are left.
pub fn read_on(path: &Path, offset: &mut u64) -> (Vec<u8>, bool) {
    let mut bytes = read(path, |_| *offset).unwrap_or_default();
    let is_behind = bytes.len() as u64 == MAX_BYTES;
    let whole = memchr::memrchr(b'\n', &bytes).map(|end| end + 1);
    // A line that is longer than one reading is passed over.
    *offset += whole.map_or(if is_behind { MAX_BYTES } else { 0 }, |end| end as u64);
    bytes.truncate(whole.unwrap_or(0));
    (bytes, is_behind)
}

pub fn line_at(path: &Path, offset: u64) -> Option<Vec<u8>> {
    let (mut file, mut line) = (File::open(path).ok()?, Vec::new());
    file.seek(SeekFrom::Start(offset)).ok()?;
    BufReader::new(file.take(MAX_BYTES)).read_until(b'\n', &mut line).ok()?;
    Some(line)
}

pub fn last_bytes(path: &Path, count: u64) -> Option<Vec<u8>> {
    read(path, |size| size.saturating_sub(count))
}

fn read(path: &Path, start: impl Fn(u64) -> u64) -> Option<Vec<u8>> {
    let size = path.metadata().ok().filter(|it| it.is_file())?.len();
    let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
    file.seek(SeekFrom::Start(start(size))).ok()?;
    file.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
