//! JSON under a line with its format and checksum, so that no damage can turn one lesson or state into another.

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

fn seal(content: &impl Serialize) -> Result<String> {
    let body = serde_json::to_string(content)?;
    Ok(format!("{NAME} {FORMAT} {:016x}\n{body}", digest(&body)))
}

fn unseal<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T> {
    let (header, body) = text.split_once('\n').unwrap_or_default();
    let fault = match header.split(' ').collect::<Vec<_>>()[..] {
        [NAME, format, _] if format.parse().is_ok_and(|format: u32| format > FORMAT) => {
            "was written by a newer failstream"
        }
        _ if header != format!("{NAME} {FORMAT} {:016x}", digest(body)) => "is damaged",
        _ => match serde_json::from_str(body) {
            Ok(content) => return Ok(content),
            Err(_) => "was written by another version of failstream",
        },
    };
    Err(format!("{} {fault}", path.display()).into())
}

/// A missing file holds the default.
pub fn read<T: Default + DeserializeOwned>(path: &Path) -> Result<T> {
    match read_regular(path) {
        Ok(text) => unseal(&text, path),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(T::default()),
        Err(error) => Err(format!("cannot read {}: {error}", path.display()).into()),
    }
}

/// A reader, who takes no lock, sees the old content or the new.
pub fn replace(path: &Path, content: &impl Serialize) -> Result<()> {
    let write = || -> Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        draft.write_all(seal(content)?.as_bytes())?;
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
    let mut bytes = Vec::new();
    file.lock()?;
    Read::take(&file, MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    let old = String::from_utf8_lossy(&bytes);
    let mut content =
        if old.is_empty() { T::default() } else { unseal(&old, path).inspect_err(|_| drop(file.set_len(0)))? };
    let outcome = change(&mut content)?;
    let new = seal(&content)?;
    if new != old {
        let written =
            file.rewind().and_then(|()| file.write_all(new.as_bytes())).and_then(|()| file.set_len(new.len() as u64));
        written.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    Ok(outcome)
}
