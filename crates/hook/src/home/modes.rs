//! The files of modes: what a person has set, and each session's audit.

use std::fs;
use std::io::Write;
use std::path::{self, PathBuf};

use failstream_model::digest;

use super::{Home, checked, unless_missing};
use crate::audit::change_time;
use crate::{Modes, Result};

const MODES: &str = "modes";
pub(super) const AUDITS: &str = "audits";

impl Home {
    pub fn modes(&self) -> Result<Modes> {
        checked::read(&self.0.join(MODES))
    }

    /// A damaged file starts afresh, so that setting a mode mends it.
    pub fn update_modes<R>(&self, change: impl FnOnce(&mut Modes) -> R) -> Result<R> {
        let lock = self.open("modes.lock")?;
        lock.lock()?;
        let mut modes = self.modes().unwrap_or_default();
        let outcome = change(&mut modes);
        match modes.settings.is_empty() && modes.diagnoses.is_empty() {
            true => unless_missing(fs::remove_file(self.0.join(MODES)))?,
            false => checked::replace(&self.0.join(MODES), &modes)?,
        }
        Ok(outcome)
    }

    /// A whole path, since git runs in the checkout.
    pub(crate) fn audit_folder(&self, session_id: &str) -> PathBuf {
        let folder = self.0.join(format!("{AUDITS}/{:016x}", digest(session_id)));
        path::absolute(&folder).unwrap_or(folder)
    }

    /// Its patches stay. A session that is resumed takes a new one.
    pub(crate) fn drop_snapshot(&self, session_id: &str) -> Result<()> {
        unless_missing(fs::remove_dir_all(self.audit_folder(session_id).join("git")))
    }

    /// The time that a file would be stamped with now.
    pub(crate) fn file_time(&self) -> Result<i64> {
        let mut file = self.open("clock")?;
        // Newer kernels give a finer time to a file that has been looked at.
        file.metadata().and_then(|_| file.write_all(b"."))?;
        Ok(change_time(&file.metadata()?))
    }
}
