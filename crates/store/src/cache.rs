//! A folder for what can be computed again. Deleting it, or any file in it, changes no answer.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{env, time};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use xxhash_rust::xxh3::xxh3_64;

use crate::commit::checksum;
use crate::medium::{Medium, create_private_dir, lock_file};
use crate::{At, Error, Result, Store};

const FOLDER: &str = "cache";
/// Every file of ours ends so. No other is ever read or deleted.
const SUFFIX: &str = ".kept";
const LOCK: &str = "lock";

#[derive(Debug)]
pub struct Cache {
    folder: PathBuf,
    /// Takes the new files where the store is read-only.
    temporary: Option<TempDir>,
    /// Starts each file's name, since another build may compute other results.
    build: String,
    /// Shared by all who use the cache. Deleting files needs it alone.
    lock: Option<File>,
    discarded: Mutex<Vec<PathBuf>>,
}

/// A file as it was when it was complete.
#[derive(Debug, Serialize, Deserialize)]
pub struct CachedFile {
    pub name: String,
    pub bytes: u64,
    checksum: String,
}

impl Store {
    /// None if there is no place to write at all.
    pub fn cache(&self) -> Option<Cache> {
        let folder = self.home.locate(FOLDER);
        let path = folder.join(format!("{LOCK}{SUFFIX}"));
        let own = create_private_dir(&folder).and_then(|()| lock_file(&path)).ok();
        let is_writable = own.is_some() && tempfile::tempfile_in(&folder).is_ok();
        let temporary = if is_writable { None } else { Some(TempDir::with_prefix("failstream-").ok()?) };
        let lock = own.or_else(|| File::open(&path).ok()).filter(|lock| lock.lock_shared().is_ok());
        let cache = Cache { folder, temporary, build: build().ok()?, lock, discarded: Mutex::default() };
        let of_other_builds = files(&cache.folder).filter(|(name, _)| !name.starts_with(&cache.build));
        cache.discard_paths(of_other_builds.map(|(_, path)| path));
        Some(cache)
    }

    /// The caller holds the store alone.
    pub(crate) fn clear_cache(&self) -> Result<()> {
        files(&self.home.locate(FOLDER)).try_for_each(|(_, path)| fs::remove_file(&path).at(&path))
    }
}

fn build() -> io::Result<String> {
    let program = fs::metadata(env::current_exe()?)?;
    let made_at = program.modified()?.duration_since(time::UNIX_EPOCH).unwrap_or_default();
    let identity = format!("{} {} {made_at:?}", env!("CARGO_PKG_VERSION"), program.len());
    Ok(format!("{:016x}-", xxh3_64(identity.as_bytes())))
}

/// Ours, less the lock, each with its name less the suffix.
fn files(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let own = entries.filter_map(|it| Some((it.file_name().to_str()?.strip_suffix(SUFFIX)?.to_owned(), it.path())));
    own.filter(|(name, _)| {
        name.split_once('-').is_some_and(|(build, _)| build.len() == 16 && u64::from_str_radix(build, 16).is_ok())
    })
}

impl Cache {
    /// One that no other run has used.
    pub fn new_name(&self) -> String {
        uuid::Uuid::now_v7().simple().to_string()
    }

    pub fn names(&self) -> Vec<String> {
        let names = files(&self.folder).filter_map(|(name, _)| Some(name.strip_prefix(&self.build)?.to_owned()));
        let mut names: Vec<_> = names.collect();
        names.sort();
        names
    }

    /// None if it is missing, damaged or half written.
    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&self.read_bytes(name)?).ok()
    }

    pub fn read_bytes(&self, name: &str) -> Option<Vec<u8>> {
        let file = fs::read(self.path_to_read(name)).ok()?;
        let (digest, bytes) = file.split_first_chunk()?;
        (u64::from_le_bytes(*digest) == xxh3_64(bytes)).then(|| bytes.to_vec())
    }

    pub fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.write_bytes(name, &serde_json::to_vec(value).at(&self.path_to_write(name))?)
    }

    /// The digest in front of the bytes makes a rename and a sync needless.
    pub fn write_bytes(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.create(name)?.write_all(&[&xxh3_64(bytes).to_le_bytes(), bytes].concat()).at(&self.path_to_write(name))
    }

    /// A file to fill, and then to [`Self::seal`].
    pub fn create(&self, name: &str) -> Result<File> {
        let path = self.path_to_write(name);
        lock_file(&path).and_then(|file| file.set_len(0).map(|()| file).at(&path))
    }

    pub fn seal(&self, name: &str) -> Result<CachedFile> {
        let path = self.path_to_write(name);
        let file = File::open(&path).at(&path)?;
        Ok(CachedFile {
            name: name.to_owned(),
            bytes: file.metadata().at(&path)?.len(),
            checksum: checksum(file).at(&path)?,
        })
    }

    /// Fails unless the file is as it was sealed.
    pub fn open(&self, sealed: &CachedFile) -> Result<(PathBuf, File)> {
        let path = self.path_to_read(&sealed.name);
        let file = File::open(&path).at(&path)?;
        if checksum(&file).at(&path)? != sealed.checksum {
            return Err(Error::damaged(&path)("its bytes have changed"));
        }
        Ok((path, file))
    }

    /// Deletes these files when the cache is dropped, unless another command may be reading them then.
    pub fn discard(&self, is_needless: impl Fn(&str) -> bool) {
        self.discard_paths(self.names().iter().filter(|name| is_needless(name)).map(|name| self.path_to_read(name)));
    }

    fn discard_paths(&self, paths: impl Iterator<Item = PathBuf>) {
        self.discarded.lock().unwrap_or_else(PoisonError::into_inner).extend(paths);
    }

    fn path_to_write(&self, name: &str) -> PathBuf {
        let folder = self.temporary.as_ref().map_or(&*self.folder, TempDir::path);
        folder.join(format!("{}{name}{SUFFIX}", self.build))
    }

    fn path_to_read(&self, name: &str) -> PathBuf {
        let written = self.path_to_write(name);
        if written.exists() { written } else { self.folder.join(format!("{}{name}{SUFFIX}", self.build)) }
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        if self.temporary.is_none() && self.lock.as_ref().is_some_and(|it| it.unlock().is_ok() && it.try_lock().is_ok())
        {
            // What stays is found needless again by the next command.
            self.discarded
                .get_mut()
                .unwrap_or_else(PoisonError::into_inner)
                .iter()
                .for_each(|path| drop(fs::remove_file(path)));
        }
    }
}
