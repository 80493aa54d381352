//! The folders that agents' configuration is found from.

use std::collections::BTreeMap;
use std::path::PathBuf;

/// The folders that the environment names. None stands for the usual one.
#[derive(Debug, Clone, Default)]
pub struct Folders {
    pub home: Option<PathBuf>,
    /// Replaces every agent's folder of machine-wide settings.
    pub managed: Option<PathBuf>,
    /// The values of the agents' own environment variables.
    pub variables: BTreeMap<&'static str, PathBuf>,
}

/// A project, as it is seen from this machine.
#[derive(Debug, Clone)]
pub struct Place {
    /// Not necessarily on this machine.
    pub project: PathBuf,
    pub folders: Folders,
}

impl Place {
    pub(crate) fn is_on_this_machine(&self) -> bool {
        self.project.is_absolute() && self.project.is_dir()
    }

    pub(super) fn variable(&self, name: &str) -> Option<PathBuf> {
        self.folders.variables.get(name).cloned()
    }

    pub(super) fn in_home(&self, path: &str) -> Option<PathBuf> {
        Some(self.folders.home.as_ref()?.join(path))
    }
}
