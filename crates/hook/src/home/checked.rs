//! Text under a line with its format and checksum, so that no damage can turn one lesson or state into another.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek, Write};
use std::path::Path;

use failstream_model::digest;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{MAX_FILE_BYTES, read_regular};
use crate::Result;

/// These files are made again from the ledger, or start afresh, so a release may raise it freely.
const FORMAT: u32 = 1;
const NAME: &str = "failstream-hook";
const USUAL_BYTES: usize = 32 << 10;

fn seal(body: &str) -> String {
    format!("{NAME} {FORMAT} {:016x}\n{body}", digest(body))
}

fn unseal<T>(text: &str, path: &Path, parse: impl FnOnce(&str) -> serde_json::Result<T>) -> Result<T> {
    let (header, body) = text.split_once('\n').unwrap_or_default();
    let fault = match header.split(' ').collect::<Vec<_>>()[..] {
        [NAME, format, _] if format.parse().is_ok_and(|format: u32| format > FORMAT) => {
            "was written by a newer failstream"
        }
        _ if header != format!("{NAME} {FORMAT} {:016x}", digest(body)) => "is damaged",
        _ => match parse(body) {
            Ok(content) => return Ok(content),
            Err(_) => "was written by another version of failstream",
        },
    };
    Err(format!("{} {fault}", path.display()).into())
}

/// A missing file holds the default.
pub fn read<T: Default + DeserializeOwned>(path: &Path) -> Result<T> {
    read_with(path, |body| serde_json::from_str(body))
}

pub fn read_with<T: Default>(path: &Path, parse: impl FnOnce(&str) -> serde_json::Result<T>) -> Result<T> {
    match read_regular(path) {
        Ok(text) => unseal(&text, path, parse),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(T::default()),
        Err(error) => Err(format!("cannot read {}: {error}", path.display()).into()),
    }
}

/// A reader, who takes no lock, sees the old content or the new.
pub fn replace(path: &Path, content: &impl Serialize) -> Result<()> {
    replace_text(path, &serde_json::to_string(content)?)
}

pub fn replace_text(path: &Path, body: &str) -> Result<()> {
    let write = || -> Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        draft.write_all(seal(body).as_bytes())?;
        Ok(draft.persist(path).map(drop)?)
    };
    Ok(write().map_err(|error| format!("cannot write {}: {error}", path.display()))?)
}

/// Changes the file in place, under its lock. If it is damaged, that is an error once, and it then starts afresh.
pub fn update<T: Default + Serialize + DeserializeOwned, R>(
    path: &Path,
    mut file: File,
    change: impl FnOnce(&mut T) -> Result<R>,
) -> Result<R> {
    let mut bytes = Vec::with_capacity(USUAL_BYTES);
    file.lock()?;
    Read::take(&file, MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    let old = String::from_utf8_lossy(&bytes);
    let found = || unseal(&old, path, |body| serde_json::from_str(body)).inspect_err(|_| drop(file.set_len(0)));
    let mut content = if old.is_empty() { T::default() } else { found()? };
    let outcome = change(&mut content)?;
    let new = seal(&serde_json::to_string(&content)?);
    if new != old {
        let written =
            file.rewind().and_then(|()| file.write_all(new.as_bytes())).and_then(|()| file.set_len(new.len() as u64));
        written.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    Ok(outcome)
}
