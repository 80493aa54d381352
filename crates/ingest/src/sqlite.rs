//! Opens an agent's database without changing it.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags};

pub fn pending_writes(database: &Path) -> Option<PathBuf> {
    let mut log = database.as_os_str().to_owned();
    log.push("-wal");
    Some(PathBuf::from(log)).filter(|log| log.metadata().is_ok_and(|log| log.len() > 0))
}

/// None unless the path is absolute.
pub fn open(path: &Path) -> Option<rusqlite::Result<Connection>> {
    let url = url::Url::from_file_path(path).ok()?;
    // Even a read-only connection would otherwise leave files beside a database that is at rest.
    let option = if pending_writes(path).is_some() { "mode=ro" } else { "immutable=1" };
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Some(Connection::open_with_flags(format!("{url}?{option}"), flags))
}
