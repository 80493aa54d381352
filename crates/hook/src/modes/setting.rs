//! The modes that a person has set, which all sessions on this machine read from one file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use failstream_ingest::find_repository;
use failstream_model::Micros;
use failstream_policy::claude_code::WorkMode;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Review,
    Debug,
    TestDevelopment,
    Implementation,
    Audit,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Review => "review",
            Self::Debug => "debug",
            Self::TestDevelopment => "test-development",
            Self::Implementation => "implementation",
            Self::Audit => "audit",
        }
    }

    /// None for the mode that restricts nothing.
    pub fn profile(self) -> Option<WorkMode> {
        match self {
            Self::Review => Some(WorkMode::Review),
            Self::Debug => Some(WorkMode::Debug),
            Self::TestDevelopment => Some(WorkMode::TestDevelopment),
            Self::Implementation => Some(WorkMode::Implementation),
            Self::Audit => None,
        }
    }

    /// Nothing lasts of a sealed `debug`, so it may try changes to all but the tests.
    pub fn sealed_profile(self) -> Option<WorkMode> {
        if self == Self::Debug { Some(WorkMode::Implementation) } else { self.profile() }
    }
}

/// Both maps are by project.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Modes {
    pub settings: BTreeMap<PathBuf, Setting>,
    /// From sealed runs, as JSON. Each waits for a session in `implementation`.
    pub diagnoses: BTreeMap<PathBuf, String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Setting {
    pub mode: Mode,
    pub set_at: Micros,
    /// Only the copy of this file that a sealed run sees says so.
    pub is_sealed: bool,
    /// The sessions that a failing test has moved to `debug`, by id.
    pub moved: BTreeMap<String, Move>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Move {
    pub at: Micros,
    pub handoff: String,
}

impl Setting {
    pub fn new(mode: Mode) -> Self {
        Self { mode, set_at: jiff::Timestamp::now().as_microsecond(), is_sealed: false, moved: BTreeMap::new() }
    }

    pub fn mode_of(&self, session_id: &str) -> Mode {
        if self.moved.contains_key(session_id) { Mode::Debug } else { self.mode }
    }
}

impl Modes {
    /// The nearest project that holds the folder, and so also the one around a submodule.
    pub fn covering(&self, folder: &Path) -> Option<(&PathBuf, &Setting)> {
        if self.settings.is_empty() {
            return None;
        }
        Place::of(folder).project.ancestors().find_map(|project| self.settings.get_key_value(project))
    }
}

/// Where a folder lies. Outside git, it is a project of its own.
#[derive(Debug, Clone)]
pub struct Place {
    /// The main checkout, which its worktrees share a mode with.
    pub project: PathBuf,
    pub checkout: PathBuf,
    pub is_in_git: bool,
}

impl Place {
    pub fn of(folder: &Path) -> Self {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        match find_repository(&folder) {
            Some(found) => Self { project: found.root, checkout: found.checkout, is_in_git: true },
            None => Self { project: folder.clone(), checkout: folder, is_in_git: false },
        }
    }
}
