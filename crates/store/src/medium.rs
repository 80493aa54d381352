//! Where a store's commits and data files lie. A key is a path below the store's root, with `/`.

use std::fmt::Debug;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use object_store::ObjectStore;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use crate::{At, Error, FORMAT, Result, Versioned};

/// Starts the name of a file that is not published yet.
pub(crate) const DRAFT: &str = ".tmp-failstream-";

/// The first release gave its drafts only `.tmp` and the six random letters.
pub(crate) fn is_draft(name: &str) -> bool {
    let random = name.strip_prefix(DRAFT).or_else(|| name.strip_prefix(".tmp"));
    random.is_some_and(|it| it.len() == 6 && it.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

pub(crate) trait Medium: Debug + Send + Sync {
    /// A path or a URL.
    fn locate(&self, key: &str) -> PathBuf;
    /// For a query engine, which reads a folder without one.
    fn client(&self) -> Result<Option<Arc<dyn ObjectStore>>>;
    /// The names and sizes in a folder, in order. One that does not exist is empty.
    fn list(&self, folder: &str) -> Result<Vec<(String, u64)>>;
    fn read_all(&self, keys: &[String]) -> Result<Vec<Vec<u8>>>;
    fn open(&self, key: &str) -> Result<File>;
    /// A file to fill, and then to publish.
    fn draft(&self, key: &str) -> Result<NamedTempFile>;
    /// Makes the file appear whole or not at all.
    fn publish(&self, key: &str, draft: NamedTempFile) -> Result<()>;
    fn remove(&self, key: &str) -> Result<()>;
    fn remove_folder(&self, folder: &str) -> Result<()>;

    /// Sends what a draft holds so far on its way, so that publishing it waits less.
    fn start_saving(&self, _draft: &NamedTempFile) {}

    fn publish_json(&self, key: &str, content: &serde_json::Value) -> Result<()> {
        let mut draft = self.draft(key)?;
        draft.write_all(format!("{content:#}").as_bytes()).at(&self.locate(key))?;
        self.publish(key, draft)
    }
}

pub(crate) fn to_json(content: &impl Serialize, place: &Path) -> Result<serde_json::Value> {
    serde_json::to_value(content).at(place)
}

/// Checks the format first, so that a newer file is refused by name and not as damage.
pub(crate) fn from_versioned<T: DeserializeOwned>(bytes: &[u8], place: &Path) -> Result<T> {
    let Versioned { format } = serde_json::from_slice(bytes).map_err(Error::damaged(place))?;
    if format > FORMAT {
        return Err(Error::NewerFormat { path: place.to_owned(), format });
    }
    serde_json::from_slice(bytes).map_err(Error::damaged(place))
}

#[derive(Debug, Clone)]
pub(crate) struct Folder(pub PathBuf);

impl Folder {
    /// Removes the files of a folder that have such a name.
    pub fn remove_where(&self, folder: &str, is_ours: impl Fn(&str) -> bool) -> Result<()> {
        let paths = self.list(folder)?.into_iter().filter(|(name, _)| is_ours(name));
        let mut paths = paths.map(|(name, _)| self.locate(folder).join(name)).filter(|path| path.is_file());
        paths.try_for_each(|path| unless_missing(fs::remove_file(&path)).map(drop).at(&path))
    }
}

impl Medium for Folder {
    fn locate(&self, key: &str) -> PathBuf {
        self.0.join(key)
    }

    fn client(&self) -> Result<Option<Arc<dyn ObjectStore>>> {
        Ok(None)
    }

    fn list(&self, folder: &str) -> Result<Vec<(String, u64)>> {
        let folder = self.locate(folder);
        let mut files = Vec::new();
        for entry in unless_missing(fs::read_dir(&folder)).at(&folder)?.into_iter().flatten() {
            let entry = entry.at(&folder)?;
            // Another writer's draft may be gone by now.
            let metadata = fs::metadata(entry.path()).or_else(|_| entry.metadata());
            let size = unless_missing(metadata).at(&entry.path())?.map(|it| it.len());
            files.extend(size.map(|size| (entry.file_name().to_string_lossy().into_owned(), size)));
        }
        files.sort();
        Ok(files)
    }

    fn read_all(&self, keys: &[String]) -> Result<Vec<Vec<u8>>> {
        keys.iter().map(|key| self.locate(key)).map(|path| fs::read(&path).at(&path)).collect()
    }

    fn open(&self, key: &str) -> Result<File> {
        File::open(self.locate(key)).at(&self.locate(key))
    }

    fn draft(&self, key: &str) -> Result<NamedTempFile> {
        let path = self.locate(key);
        let folder = path.parent().unwrap_or(&path);
        create_private_dir(folder)?;
        NamedTempFile::with_prefix_in(DRAFT, folder).at(folder)
    }

    fn start_saving(&self, draft: &NamedTempFile) {
        // On a handle of its own, so that a failure is still reported to `publish`.
        let _ = draft.reopen().and_then(|file| thread::Builder::new().spawn(move || file.sync_data()));
    }

    /// Fails if the key is taken.
    fn publish(&self, key: &str, draft: NamedTempFile) -> Result<()> {
        let path = self.locate(key);
        draft.as_file().sync_all().at(&path)?;
        draft.persist_noclobber(&path).map_err(|error| error.error).at(&path)?;
        // A commit must not reach the disk before the names of the files that it lists.
        #[cfg(unix)]
        if let Some(folder) = path.parent() {
            File::open(folder).and_then(|folder| folder.sync_all()).at(folder)?;
        }
        Ok(())
    }

    fn remove(&self, key: &str) -> Result<()> {
        unless_missing(fs::remove_file(self.locate(key))).map(drop).at(&self.locate(key))
    }

    fn remove_folder(&self, folder: &str) -> Result<()> {
        unless_missing(fs::remove_dir_all(self.locate(folder))).map(drop).at(&self.locate(folder))
    }
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

pub(crate) fn lock_file(path: &Path) -> Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    // Windows locks no file that is open only to append.
    options.create(true).truncate(false).write(true).open(path).at(path)
}

/// Creates a folder, and its parents, for the owner alone.
pub fn create_private_dir(path: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).at(path)
}
