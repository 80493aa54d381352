//! What the hook did, and what went wrong: two files of JSON lines.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};

use failstream_model::{Intervention, Micros};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Home;
use crate::Result;

const INTERVENTIONS: &str = "interventions.jsonl";
/// Is held while that file is added to or replaced.
const INTERVENTIONS_LOCK: &str = "interventions.lock";
const TROUBLE: &str = "trouble.jsonl";
/// A fault that lasts would otherwise fill the disk.
const MAX_TROUBLE_BYTES: u64 = 64 << 10;
const MAX_MESSAGE_BYTES: usize = 500;

#[derive(Debug, Serialize, Deserialize)]
pub struct Trouble {
    pub at: Micros,
    /// None if the hook was not told a known one.
    pub agent: Option<String>,
    pub message: String,
}

impl Home {
    pub fn interventions(&self) -> Result<Vec<Intervention>> {
        self.lines(INTERVENTIONS)
    }

    pub(crate) fn record(&self, interventions: &[Intervention]) -> Result<()> {
        if interventions.is_empty() {
            return Ok(());
        }
        let lock = self.open(INTERVENTIONS_LOCK)?;
        lock.lock()?;
        append(&self.open(INTERVENTIONS)?, interventions)
    }

    pub(super) fn retain_interventions(&self, keep: impl Fn(&Intervention) -> bool) -> Result<()> {
        if self.interventions()?.iter().all(&keep) {
            return Ok(());
        }
        let lock = self.open(INTERVENTIONS_LOCK)?;
        lock.lock()?;
        let draft = tempfile::NamedTempFile::new_in(&self.0)?;
        append(draft.as_file(), &Vec::from_iter(self.interventions()?.into_iter().filter(keep)))?;
        draft.as_file().sync_all()?;
        Ok(draft.persist(self.0.join(INTERVENTIONS)).map(drop)?)
    }

    pub fn troubles(&self) -> Result<Vec<Trouble>> {
        self.lines(TROUBLE)
    }

    /// If even this fails, there is nobody left to tell.
    pub fn leave_trouble(&self, agent: Option<&str>, message: &str) {
        let message = message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)].to_owned();
        let trouble = Trouble { at: jiff::Timestamp::now().as_microsecond(), agent: agent.map(str::to_owned), message };
        let _ = self.open(TROUBLE).and_then(|file| {
            file.try_lock()?;
            if file.metadata()?.len() > MAX_TROUBLE_BYTES {
                file.set_len(0)?;
            }
            append(&file, &[trouble])
        });
    }

    /// Passes over a line that a kill or a full disk cut short.
    fn lines<T: DeserializeOwned>(&self, name: &str) -> Result<Vec<T>> {
        let path = self.0.join(name);
        let read = || BufReader::new(File::open(&path)?).split(b'\n').collect::<std::io::Result<Vec<_>>>();
        match if path.is_file() { read() } else { Ok(Vec::new()) } {
            Ok(lines) => Ok(lines.iter().filter_map(|line| serde_json::from_slice(line).ok()).collect()),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) => Err(format!("cannot read {}: {error}", path.display()).into()),
        }
    }
}

fn append(mut file: &File, rows: &[impl Serialize]) -> Result<()> {
    let mut last = [b'\n'];
    if file.seek(SeekFrom::End(-1)).is_ok() {
        file.read_exact(&mut last)?;
    }
    let mut text = if last == [b'\n'] { String::new() } else { "\n".to_owned() };
    for row in rows {
        text += &(serde_json::to_string(row)? + "\n");
    }
    Ok(file.write_all(text.as_bytes())?)
}
