//! Reads a file, and replaces it in one step.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::draft::{Draft, sync_folder_of};

const MAX_LINKS: usize = 40;

/// Why a file was not read or replaced. It is then as it was.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// It no longer holds the expected text. Read it and make the edit again.
    #[error("{} was changed by something else in the meantime", .0.display())]
    Changed(PathBuf),
    /// It is of a kind that cannot be edited safely.
    #[error("{} is left alone: {}", .0.display(), .1)]
    Refused(PathBuf, &'static str),
    /// Its folder was moved or unmounted, so nothing is known of the file.
    #[error("{} is out of reach, since {} is missing or empty", .file.display(), .folder.display())]
    #[allow(missing_docs, reason = "the message explains the fields")]
    Away { file: PathBuf, folder: PathBuf },
    /// The operating system refused.
    #[error("cannot access {}", .0.display())]
    Io(PathBuf, #[source] io::Error),
}

/// The text of a file; `None` when it does not exist.
pub fn read_file(path: &Path) -> Result<Option<String>, FileError> {
    let refuse = |reason| FileError::Refused(path.to_owned(), reason);
    // Opening a pipe or a device could block for ever.
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return Err(refuse("it is not a regular file"));
    }
    match fs::read(path) {
        Ok(bytes) => String::from_utf8(bytes).map(Some).map_err(|_| refuse("it is not UTF-8 text")),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(FileError::Io(path.to_owned(), error)),
    }
}

/// As `fs::read`, but a pipe or a device, which could block for ever, is an error.
pub(crate) fn read_regular(path: &Path) -> io::Result<Vec<u8>> {
    if fs::metadata(path)?.is_file() { fs::read(path) } else { Err(io::Error::other("it is not a regular file")) }
}

/// The file that [`replace_file`] would write: `path`, or where it leads if it is a symbolic link.
pub fn link_target(path: &Path) -> Result<PathBuf, FileError> {
    let mut target = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(next) = fs::read_link(&target) else { return Ok(target) };
        target = folder_of(&target).join(next);
    }
    Err(FileError::Refused(path.to_owned(), "its links form a loop"))
}

/// One name for a file however it is reached, whether or not it exists.
pub fn real_path(path: &Path) -> PathBuf {
    let target = link_target(path).unwrap_or_else(|_| path.to_owned());
    let resolved = |part: &Path| {
        let mut real = part.canonicalize().ok()?;
        for step in target.strip_prefix(part).ok()? {
            if step == ".." {
                real.pop();
            } else {
                real.push(step);
            }
        }
        Some(real)
    };
    target.ancestors().find_map(resolved).unwrap_or_else(|| target.clone())
}

/// The folders that [`replace_file`] would have to make for a file, the innermost first.
pub fn missing_folders(path: &Path) -> Vec<PathBuf> {
    let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && fs::symlink_metadata(folder).is_err();
    real_path(path).ancestors().skip(1).take_while(is_missing).map(Path::to_owned).collect()
}

/// Refuses a read-only file, and one with several hard links, since no atomic step can replace it under all its names.
pub fn check_replaceable(path: &Path) -> Result<(), FileError> {
    let Ok(file) = fs::metadata(path) else { return Ok(()) };
    let refuse = |reason| Err(FileError::Refused(path.to_owned(), reason));
    if !file.is_file() {
        return refuse("it is not a regular file");
    }
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::nlink(&file) > 1 {
        return refuse("it has several hard links, which replacing it would separate");
    }
    if file.permissions().readonly() { refuse("it is read-only") } else { Ok(()) }
}

/// Replaces a file's text with a [`Draft`], if it still is `expected`. `None` stands for no file, on either side.
///
/// Missing folders are made.
pub fn replace_file(path: &Path, expected: Option<&str>, new: Option<&str>) -> Result<(), FileError> {
    let target = link_target(path)?;
    let failed = |error| FileError::Io(path.to_owned(), error);
    let check_unchanged = || match read_file(&target)?.as_deref() == expected {
        true => Ok(()),
        false => Err(FileError::Changed(path.to_owned())),
    };
    check_unchanged()?;
    if new == expected {
        return Ok(());
    }
    let Some(text) = new else {
        check_replaceable(path)?;
        fs::remove_file(&target).map_err(failed)?;
        sync_folder_of(&target);
        return Ok(());
    };
    let made = missing_folders(path);
    let outcome = fs::create_dir_all(folder_of(&target)).map_err(failed).and_then(|()| {
        let draft = Draft::new(path, text)?;
        // Syncing the draft takes long enough for the client to have written the file.
        check_unchanged()?;
        draft.publish()
    });
    outcome.inspect_err(|_| made.iter().for_each(|folder| drop(fs::remove_dir(folder))))
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
