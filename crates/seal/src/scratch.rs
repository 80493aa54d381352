//! The folder that holds all that one run writes. A later run removes what a killed one has left.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use failstream_hook::Home;
use failstream_store::create_private_dir;

use crate::plan::{HOOK_STORE, TEMPORARY};

const PREFIX: &str = "run-";

pub struct Scratch {
    path: PathBuf,
    _in_use: File,
}

impl Scratch {
    /// It lies in the store, since the temporary folder is often too small for a copy.
    pub fn new(hook: &Home) -> Result<Self> {
        let parent = hook.own_folder("seals").map_err(|error| anyhow!(error))?.canonicalize()?;
        let sweeping = File::open(&parent)?;
        sweeping.lock()?;
        for entry in fs::read_dir(&parent)?.flatten().filter(|it| it.file_name().to_string_lossy().starts_with(PREFIX))
        {
            if File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok()) {
                remove(&entry.path());
            }
        }
        let made = tempfile::Builder::new().prefix(PREFIX).tempdir_in(&parent);
        let path = made.with_context(|| format!("cannot write {}", parent.display()))?.keep();
        let in_use = File::open(&path)?;
        in_use.lock()?;
        create_private_dir(&path.join(TEMPORARY))?;
        Ok(Self { path, _in_use: in_use })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn hook(&self) -> failstream_hook::Result<Home> {
        Home::find(Some(&self.path.join(HOOK_STORE)))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.path);
    }
}

/// The kernel, and any command, may leave folders that their owner cannot enter.
fn remove(folder: &Path) {
    if fs::remove_dir_all(folder).is_ok() {
        return;
    }
    let mut closed = vec![folder.to_owned()];
    while let Some(folder) = closed.pop() {
        #[cfg(unix)]
        let _ = fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        closed.extend(entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir())).map(|it| it.path()));
    }
    let _ = fs::remove_dir_all(folder);
}
