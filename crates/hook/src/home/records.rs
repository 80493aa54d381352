//! What the hook did, what it saw change, and what went wrong: files of JSON lines.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};

use failstream_model::{Intervention, Micros};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Home;
use crate::{Result, TreeChange};

const INTERVENTIONS: &str = "interventions.jsonl";
const CHANGES: &str = "changes.jsonl";
/// Is held while one of those files is added to or replaced.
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
        self.add(INTERVENTIONS, interventions)
    }

    pub fn changes(&self) -> Result<Vec<TreeChange>> {
        self.lines(CHANGES)
    }

    pub(crate) fn record_changes(&self, changes: &[TreeChange]) -> Result<()> {
        self.add(CHANGES, changes)
    }

    /// `is_kept` is given a record's session and time.
    pub(super) fn retain_records(&self, is_kept: impl Fn(&String, Micros) -> bool) -> Result<()> {
        let erased = self.changes()?.into_iter().filter(|it| !is_kept(&it.session_id, it.at));
        for change in erased {
            let own = change
                .patch
                .as_ref()
                .and_then(|it| it.file_name())
                .map(|it| self.audit_folder(&change.session_id).join(it));
            own.map_or(Ok(()), |patch| super::unless_missing(std::fs::remove_file(patch)))?;
        }
        self.retain(CHANGES, |it: &TreeChange| is_kept(&it.session_id, it.at))?;
        self.retain(INTERVENTIONS, |it: &Intervention| is_kept(&it.session_id, it.at))
    }

    fn add(&self, name: &str, rows: &[impl Serialize]) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let lock = self.open(INTERVENTIONS_LOCK)?;
        lock.lock()?;
        append(&self.open(name)?, rows)
    }

    fn retain<T: Serialize + DeserializeOwned>(&self, name: &str, keep: impl Fn(&T) -> bool) -> Result<()> {
        if self.lines(name)?.iter().all(&keep) {
            return Ok(());
        }
        let lock = self.open(INTERVENTIONS_LOCK)?;
        lock.lock()?;
        let draft = tempfile::NamedTempFile::new_in(&self.0)?;
        append(draft.as_file(), &Vec::from_iter(self.lines(name)?.into_iter().filter(keep)))?;
        draft.as_file().sync_all()?;
        Ok(draft.persist(self.0.join(name)).map(drop)?)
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
