//! Reads a file, and replaces it in one step.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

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

/// Replaces a file's text, if it still is `expected`. `None` stands for no file, on either side.
///
/// A crash leaves the old file or the new one. Permissions, owner and symbolic links are kept, and
/// missing folders are made. A read-only file is refused, and so is one with several hard links,
/// since no atomic step can replace it under all its names.
pub fn replace_file(path: &Path, expected: Option<&str>, new: Option<&str>) -> Result<(), FileError> {
    let target = link_target(path)?;
    let failed = |error| FileError::Io(path.to_owned(), error);
    let changed = || FileError::Changed(path.to_owned());
    let check_unchanged = || if read_file(&target)?.as_deref() == expected { Ok(()) } else { Err(changed()) };
    check_unchanged()?;
    if new == expected {
        return Ok(());
    }
    let old = fs::metadata(&target).ok();
    if let Some(reason) = old.as_ref().and_then(obstacle) {
        return Err(FileError::Refused(path.to_owned(), reason));
    }
    let folder = folder_of(&target);
    let draft = new.map(|text| write_draft(folder, text, old.as_ref())).transpose().map_err(failed)?;
    // Syncing the draft takes long enough for the client to have written the file.
    check_unchanged()?;
    let outcome = match draft {
        Some(draft) if old.is_some() => draft.persist(&target).map(drop).map_err(|failure| failure.error),
        Some(draft) => draft.persist_noclobber(&target).map(drop).map_err(|failure| failure.error),
        None => fs::remove_file(&target),
    };
    outcome.map_err(|error| if error.kind() == ErrorKind::AlreadyExists { changed() } else { failed(error) })?;
    // Not every platform can sync a folder, and the file is in place either way.
    let _ = fs::File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn obstacle(file: &Metadata) -> Option<&'static str> {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::nlink(file) > 1 {
        return Some("it has several hard links, which replacing it would separate");
    }
    file.permissions().readonly().then_some("it is read-only")
}

fn write_draft(folder: &Path, text: &str, old: Option<&Metadata>) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    builder.prefix(".failstream-").suffix(".tmp");
    #[cfg(unix)]
    if old.is_none() {
        // As for any new file, the umask decides.
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let mut draft = builder.tempfile_in(folder)?;
    if let Some(old) = old {
        #[cfg(unix)]
        keep_owner(draft.as_file(), old)?;
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    Ok(draft)
}

#[cfg(unix)]
fn keep_owner(draft: &fs::File, old: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};

    let new = draft.metadata()?;
    if (new.uid(), new.gid()) == (old.uid(), old.gid()) {
        Ok(())
    } else {
        fchown(draft, Some(old.uid()), Some(old.gid()))
    }
}
