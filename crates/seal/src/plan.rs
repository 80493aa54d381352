//! What failstream outside the sandbox tells failstream inside, and where the two leave things for each other.

use std::path::{Path, PathBuf};

use failstream_hook::{Mode, Protection};
use serde::{Deserialize, Serialize};

/// Where the scratch folder is inside, until the command starts. `/dev` is the one place in which bubblewrap can make a folder.
pub const SCRATCH: &str = "/dev/failstream/scratch";

// Names in the scratch folder.
pub const FILE: &str = "plan.json";
/// Shows that the sandbox stood, so that an exit status is the command's.
pub const ENTERED: &str = "entered";
/// Is locked for as long as failstream outside waits for the sandbox.
pub const AWAITED: &str = "awaited";
pub const TEMPORARY: &str = "tmp";
pub const HOOK_STORE: &str = "store";

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub mode: Mode,
    pub copies: bool,
    pub test_paths: String,
    pub folder: PathBuf,
    /// The checkout comes first.
    pub layers: Vec<Layer>,
    pub hook_folder: PathBuf,
    /// Where the private `/tmp` really lies, below the hook's folder.
    pub temporary: PathBuf,
}

/// A folder that the command can write, while the real one stays as it is.
#[derive(Serialize, Deserialize)]
pub struct Layer {
    pub folder: PathBuf,
    pub filling: Filling,
    /// Its entries that stay read-only.
    pub settings: Vec<PathBuf>,
}

/// What a layer holds at the start.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Filling {
    /// The real folder's files, by an overlay or else a copy.
    Whole,
    /// The same by an overlay, or else nothing, since a copy would take too long.
    WholeIfCheap,
    Nothing,
}

/// The two times that the sandbox is entered.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Command,
    /// The copy is the agent's work, so git reads it in the sandbox too.
    Patch,
}

impl Stage {
    pub fn name(self) -> &'static str {
        if self == Self::Command { "command" } else { "patch" }
    }
}

impl Layer {
    pub fn of_project(folder: PathBuf) -> Self {
        Self { folder, filling: Filling::Whole, settings: Vec::new() }
    }
}

impl Plan {
    pub fn checkout(&self) -> &Path {
        &self.layers[0].folder
    }

    pub fn protection(&self) -> Protection {
        Protection::new(self.mode.sealed_profile(), self.test_paths.clone())
    }

    pub fn gives_patch(&self) -> bool {
        self.mode != Mode::Debug
    }
}

/// Where the scratch folder holds what was written at a path.
pub fn written_at(scratch: &Path, path: &Path) -> PathBuf {
    scratch.join("written").join(path.strip_prefix("/").unwrap_or(path))
}
