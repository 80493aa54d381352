//! Runs a command on a copy of a project, in a sandbox from which only a patch or a diagnosis comes out. See `docs/seal.md`.
//!
//! bubblewrap makes the namespaces, and the whole machine read-only. It then starts failstream again, which lays the copies
//! over their folders, gives up its rights, and runs the command. bubblewrap could not do those mounts: before 0.11 it
//! has no overlays, and its time grows with the square of the number of protected files.
//!
//! Internal to failstream: the public interface is the command line and its SQL views.

mod clients;
mod diagnosis;
#[cfg(target_os = "linux")]
mod inside;
mod patch;
mod plan;
mod sandbox;
mod scratch;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
pub use diagnosis::Diagnosis;
use failstream_hook::{Git, Home, Mode, Place, Setting};
use failstream_ingest::Folders;
#[cfg(target_os = "linux")]
pub use inside::enter;
use plan::{Layer, Plan, Stage};
use sandbox::Sandbox;
use scratch::Scratch;

const NEEDS_LINUX: &str = "a sealed run needs Linux with bubblewrap; on Windows, WSL 2 has both";

#[cfg(not(target_os = "linux"))]
pub fn enter(_stage: &str, _command: &[OsString]) -> Result<u8> {
    anyhow::bail!(NEEDS_LINUX)
}

pub struct Request<'a> {
    pub mode: Mode,
    pub command: &'a [OsString],
    /// Where the command starts.
    pub folder: PathBuf,
    pub has_network: bool,
    /// Even where an overlay would work.
    pub copies: bool,
    /// A regular expression.
    pub test_paths: String,
    pub hook: Home,
    /// Must stay visible, even in `/tmp`.
    pub config: PathBuf,
    pub folders: Folders<'a>,
}

/// A run that has ended. Its copy is removed when this is dropped.
pub struct Ended {
    /// As a shell would report it.
    pub status: u8,
    pub place: Place,
    sandbox: Sandbox,
    plan: Plan,
    scratch: Scratch,
}

pub struct Patch {
    pub bytes: Vec<u8>,
    pub files: usize,
    /// Changes on the protected side, such as new tests in `implementation`.
    pub left_out: Vec<String>,
}

/// An error means that the command did not run.
pub fn run(request: &Request) -> Result<Ended> {
    ensure!(cfg!(target_os = "linux"), NEEDS_LINUX);
    let place = Place::of(&request.folder);
    let checkout = &place.checkout;
    let home = request.folders.home.as_ref().and_then(|it| it.canonicalize().ok());
    ensure!(
        checkout.parent().is_some() && checkout != Path::new("/tmp") && home.is_none_or(|it| !it.starts_with(checkout)),
        "{} holds more than a project; start in the project's own folder",
        checkout.display()
    );
    ensure!(
        !sandbox::real_path(request.hook.folder()).starts_with(checkout),
        "the store lies inside the project, where a copy would hold itself; name another with --store"
    );
    let scratch = Scratch::new(&request.hook)?;
    let hook_folder = request.hook.folder().canonicalize()?;
    let mut layers = vec![Layer::of_project(checkout.clone())];
    // A linked worktree or a submodule keeps its history elsewhere.
    let git = Git { folder: scratch.path().to_owned(), checkout: checkout.clone(), deadline: None };
    let git_folders = git.real_folders().map_err(|error| anyhow!(error))?;
    layers.extend(git_folders.into_iter().flatten().rev().map(Layer::of_project));
    layers.extend(clients::layers(&request.folders));
    let (mode, copies, test_paths) = (request.mode, request.copies, request.test_paths.clone());
    let (folder, temporary) = (request.folder.clone(), scratch.path().join(plan::TEMPORARY));
    let plan = Plan { mode, copies, test_paths, folder, layers: apart(layers), hook_folder, temporary };
    fs::write(scratch.path().join(plan::FILE), serde_json::to_vec(&plan).context("a folder's name is not UTF-8")?)?;
    prepare_hook(request, &place, &scratch).map_err(|error| anyhow!(error))?;
    let sandbox = Sandbox::new(request, &plan, scratch.path())?;
    let status = sandbox.run(Stage::Command, request.command)?;
    ensure!(scratch.path().join(plan::ENTERED).exists(), "the command did not run, since {}", sandbox::ADVICE);
    Ok(Ended { status, place, sandbox, plan, scratch })
}

/// Of two folders that lie one in the other, the earlier is kept.
fn apart(layers: Vec<Layer>) -> Vec<Layer> {
    layers.into_iter().fold(Vec::new(), |mut kept: Vec<Layer>, layer| {
        if !kept.iter().any(|it| it.folder.starts_with(&layer.folder) || layer.folder.starts_with(&it.folder)) {
            kept.push(layer);
        }
        kept
    })
}

/// Inside, the hook has a folder of its own, from which it gives the same lessons and tells the agent of the seal.
fn prepare_hook(request: &Request, place: &Place, scratch: &Scratch) -> failstream_hook::Result<()> {
    let inner = scratch.hook()?;
    inner.set_compiled(&request.hook.compiled().unwrap_or_default())?;
    let diagnosis = request.hook.modes().unwrap_or_default().diagnoses.remove(&place.project);
    inner.update_modes(|modes| {
        modes.settings.insert(place.project.clone(), Setting { is_sealed: true, ..Setting::new(request.mode) });
        modes.diagnoses.extend(diagnosis.map(|it| (place.project.clone(), it)));
    })
}

impl Ended {
    /// None if the command wrote none.
    pub fn diagnosis(&self) -> Result<Option<Diagnosis>> {
        Diagnosis::read(&self.scratch.path().join(plan::TEMPORARY).join(diagnosis::FILE))
    }

    pub fn patch(&self) -> Result<Patch> {
        ensure!(self.sandbox.run(Stage::Patch, &[])? == 0, "the changes could not be gathered");
        patch::read(self.scratch.path())
    }

    /// Whether a session of this run was handed the diagnosis that waited.
    pub fn has_taken_diagnosis(&self) -> bool {
        self.plan.mode == Mode::Implementation
            && self.scratch.hook().and_then(|it| it.modes()).is_ok_and(|it| it.diagnoses.is_empty())
    }

    /// Puts the run's logs where the client would have, and gives their paths.
    pub fn bring_out_logs(&self, folders: &Folders) -> Result<Vec<PathBuf>> {
        clients::bring_out_logs(folders, self.scratch.path())
    }
}
