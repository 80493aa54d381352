//! A file's next content, written beside it and then put in its place.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tempfile::NamedTempFile;

use super::file::{FileError, check_replaceable, folder_of, link_target};

const PREFIX: &str = ".failstream-";
const RANDOM_LETTERS: usize = 6;
const SUFFIX: &str = ".tmp";

/// Dropped before it is published, it leaves nothing behind.
#[derive(Debug)]
pub struct Draft {
    file: NamedTempFile,
    path: PathBuf,
    target: PathBuf,
    replaces: bool,
}

impl Draft {
    /// Takes the mode, owner, access list and extended attributes of the file at `path`, if there is one.
    pub fn new(path: &Path, text: &str) -> Result<Self, FileError> {
        let draft = Self::unsynced(path, text)?;
        draft.sync().map(|()| draft)
    }

    /// They wait for the disk together.
    pub fn all(files: &[(PathBuf, &str)]) -> Result<Vec<Self>, FileError> {
        let drafts = files.iter().map(|(path, text)| Self::unsynced(path, text)).collect::<Result<Vec<_>, _>>()?;
        drafts.par_iter().try_for_each(Self::sync).map(|()| drafts)
    }

    fn sync(&self) -> Result<(), FileError> {
        self.file.as_file().sync_all().map_err(|error| FileError::Io(self.path.clone(), error))
    }

    fn unsynced(path: &Path, text: &str) -> Result<Self, FileError> {
        check_replaceable(path)?;
        let target = link_target(path)?;
        let old = fs::metadata(&target).ok();
        remove_stale_drafts(folder_of(&target));
        let file = write(&target, text, old.as_ref()).map_err(|error| FileError::Io(path.to_owned(), error))?;
        Ok(Self { file, path: path.to_owned(), target, replaces: old.is_some() })
    }

    /// A crash leaves the old file or the new one. Symbolic links are kept.
    pub fn publish(self) -> Result<(), FileError> {
        Self::publish_all([self])
    }

    /// Each folder is synced once.
    pub fn publish_all(drafts: impl IntoIterator<Item = Self>) -> Result<(), FileError> {
        let mut targets = drafts.into_iter().map(Self::rename).collect::<Result<Vec<_>, _>>()?;
        targets.dedup_by(|one, other| one.parent() == other.parent());
        targets.iter().for_each(|target| sync_folder_of(target));
        Ok(())
    }

    fn rename(self) -> Result<PathBuf, FileError> {
        let Self { file, path, target, replaces } = self;
        let outcome = if replaces { file.persist(&target) } else { file.persist_noclobber(&target) };
        outcome.map_err(|failure| match failure.error.kind() {
            ErrorKind::AlreadyExists => FileError::Changed(path),
            _ => FileError::Io(path, failure.error),
        })?;
        Ok(target)
    }
}

/// Not every platform can sync a folder, and the file is in place either way.
pub(super) fn sync_folder_of(path: &Path) {
    let _ = File::open(folder_of(path)).and_then(|folder| folder.sync_all());
}

/// Removes the drafts of a process that was killed. One that is still at work holds a lock on its own.
pub fn remove_stale_drafts(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let random = name.to_str().and_then(|name| name.strip_prefix(PREFIX)?.strip_suffix(SUFFIX));
        if random.is_some_and(|it| it.len() == RANDOM_LETTERS && it.bytes().all(|byte| byte.is_ascii_alphanumeric()))
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok())
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn write(target: &Path, text: &str, old: Option<&Metadata>) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(PREFIX).rand_bytes(RANDOM_LETTERS).suffix(SUFFIX);
    #[cfg(unix)]
    if old.is_none() {
        // As for any new file, the umask decides.
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let mut draft = builder.tempfile_in(folder_of(target))?;
    // Where there are no locks, no draft counts as stale either.
    let _ = draft.as_file().lock();
    draft.write_all(text.as_bytes())?;
    if let Some(old) = old {
        #[cfg(unix)]
        keep_owner(draft.as_file(), old).and_then(|()| keep_attributes(draft.path(), target))?;
        draft.as_file().set_permissions(old.permissions())?;
    }
    Ok(draft)
}

#[cfg(unix)]
fn keep_owner(draft: &File, old: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};

    let new = draft.metadata()?;
    if (new.uid(), new.gid()) == (old.uid(), old.gid()) {
        Ok(())
    } else {
        fchown(draft, Some(old.uid()), Some(old.gid()))
    }
}

/// On Linux the access list is one of them, and the draft may have inherited one that the old file lacks.
#[cfg(unix)]
fn keep_attributes(draft: &Path, old: &Path) -> io::Result<()> {
    let names = match xattr::list(old) {
        Err(error) if error.kind() == ErrorKind::Unsupported => return Ok(()),
        names => names?,
    };
    // The kernel derives these two from the content.
    for name in names.chain(xattr::list(draft)?).filter(|name| name != "security.ima" && name != "security.evm") {
        match xattr::get(old, &name)? {
            value if value == xattr::get(draft, &name)? => {}
            Some(value) => xattr::set(draft, &name, &value)?,
            None => xattr::remove(draft, &name)?,
        }
    }
    Ok(())
}
