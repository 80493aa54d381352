//! The part of a sealed run that happens in the sandbox, before the command: the mounts, and giving up the right to make them.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use anyhow::{Context, Result, anyhow, ensure};
use failstream_store::HOOK_FOLDER;
use rustix::io::retry_on_intr;
use rustix::mount::{MountFlags, mount, mount_recursive_bind};
use rustix::process::{Pid, WaitOptions, wait};
use rustix::thread::{CapabilityFlags, CapabilitySets, UnshareFlags};

use crate::patch;
use crate::plan::{self, Filling, Layer, Plan, SCRATCH, Stage, written_at};

/// Linux allows 100,000 mounts unless it is told otherwise.
const MAX_PROTECTED: usize = 90_000;

/// Gives the exit status.
pub fn enter(stage: &str, command: &[OsString]) -> Result<u8> {
    let scratch = Path::new(SCRATCH);
    let plan = fs::read(scratch.join(plan::FILE)).context("only failstream itself passes --inside")?;
    let plan: Plan = serde_json::from_slice(&plan)?;
    // From now on the sandbox dies with its parent, but not if that was killed while bubblewrap started.
    ensure!(File::open(scratch.join(plan::AWAITED))?.try_lock().is_err(), "the run was ended before it began");
    // bubblewrap may have left us in a user namespace that does not own its mounts.
    rustix::thread::unshare(UnshareFlags::NEWNS).context("cannot make a mount namespace")?;
    if stage == Stage::Patch.name() {
        let copy = make_copy(&plan, 0, Stage::Patch)?;
        give_up_rights()?;
        patch::write(&plan, scratch, &copy, &written_at(scratch, plan.checkout())).map_err(|error| anyhow!(error))?;
        return Ok(0);
    }
    let (protected, start) = thread::scope(|scope| {
        let start = scope.spawn(|| if plan.gives_patch() { patch::note_start(&plan, scratch) } else { Ok(()) });
        (protected_paths(&plan), start.join())
    });
    start.map_err(|_| anyhow!("the project's state was lost"))?.map_err(|error| anyhow!(error))?;
    let protected = protected?;
    for (number, layer) in plan.layers.iter().enumerate() {
        let read_only = if number == 0 { &protected } else { &layer.settings };
        lay_over(layer, number, &make_copy(&plan, number, Stage::Command)?, read_only)?;
    }
    hide_scratch(&plan)?;
    give_up_rights()?;
    run_as_first_process(command, &plan.folder)
}

/// The first process must collect those that lose their parent. When it ends, the kernel ends all others.
fn run_as_first_process(command: &[OsString], folder: &Path) -> Result<u8> {
    let (program, arguments) = command.split_first().context("there is no command")?;
    let child = match Command::new(program).args(arguments).current_dir(folder).spawn() {
        Ok(child) => Pid::from_child(&child),
        Err(error) => {
            eprintln!("error: cannot run {}: {error}", program.display());
            return Ok(if error.kind() == ErrorKind::NotFound { 127 } else { 126 });
        }
    };
    loop {
        if let Some((_, status)) = retry_on_intr(|| wait(WaitOptions::empty()))?.filter(|(ended, _)| *ended == child) {
            return Ok(status.terminating_signal().map_or(status.exit_status().unwrap_or(1), |it| 128 + it) as u8);
        }
    }
}

/// Relative to the checkout. A folder stands for all that it holds.
fn protected_paths(plan: &Plan) -> Result<Vec<PathBuf>> {
    let (protection, mut found) = (plan.protection(), Vec::<PathBuf>::new());
    if protection.covers("") {
        return Ok(vec![PathBuf::new()]);
    }
    let mut walk = ignore::WalkBuilder::new(plan.checkout());
    walk.hidden(false).ignore(false).parents(false).require_git(false).filter_entry(|it| it.file_name() != ".git");
    // A mount on a link would land on its target.
    for entry in walk.build().flatten().filter(|it| it.depth() > 0 && !it.path_is_symlink()) {
        let path = entry.path().strip_prefix(plan.checkout())?;
        let end = if entry.file_type().is_some_and(|it| it.is_dir()) { "/" } else { "" };
        if !found.last().is_some_and(|last| path.starts_with(last))
            && protection.covers(&format!("{}{end}", path.display()))
        {
            found.push(path.to_owned());
        }
        ensure!(found.len() <= MAX_PROTECTED, "this mode would protect over {MAX_PROTECTED} files, which is the limit");
    }
    Ok(found)
}

fn new_folder(name: String) -> Result<PathBuf> {
    let folder = Path::new(SCRATCH).join(name);
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// Gives the folder that shows a layer's files, and takes its writes.
fn make_copy(plan: &Plan, number: usize, stage: Stage) -> Result<PathBuf> {
    let Layer { folder, filling, .. } = &plan.layers[number];
    let (written, view) = (written_at(SCRATCH.as_ref(), folder), Path::new(SCRATCH).join(format!("overlay-{number}")));
    let work = new_folder(format!("work-{number}-{}", stage.name()))?;
    if stage == Stage::Patch {
        return if view.exists() { Ok(overlay(folder, &written, &work, &view).map(|()| view)?) } else { Ok(written) };
    }
    fs::create_dir_all(&written)?;
    fs::set_permissions(&written, fs::Permissions::from_mode(folder.metadata()?.permissions().mode() | 0o700))?;
    if *filling != Filling::Nothing && !plan.copies {
        fs::create_dir(&view)?;
        if overlay(folder, &written, &work, &view).is_ok() {
            return Ok(view);
        }
        fs::remove_dir(view)?;
    }
    if *filling == Filling::Whole {
        eprintln!("Copying {}.", folder.display());
        let mut copy = Command::new("cp");
        copy.args(["-R", "-P", "--preserve=mode,timestamps,links", "--reflink=auto", "--"])
            .arg(folder.join("."))
            .arg(&written);
        ensure!(copy.status()?.success(), "cannot copy {}", folder.display());
    }
    Ok(written)
}

fn overlay(lower: &Path, upper: &Path, work: &Path, at: &Path) -> io::Result<()> {
    // A comma or a colon in a folder's name would end the option.
    let folders = [File::open(lower)?, File::open(upper)?, File::open(work)?];
    let [lower, upper, work] = folders.each_ref().map(|it| format!("/proc/self/fd/{}", it.as_raw_fd()));
    // Without `volatile`, the end of the run would wait for the whole disk to be written.
    let options = format!("lowerdir={lower},upperdir={upper},workdir={work},userxattr,volatile");
    Ok(mount("overlay", at, "overlay", MountFlags::NOSUID | MountFlags::NODEV, options)?)
}

/// The real files are read-only in here, and so is every mount of one.
fn lay_over(layer: &Layer, number: usize, copy: &Path, read_only: &[PathBuf]) -> Result<()> {
    let bind = |from: &Path, to: &Path| {
        mount_recursive_bind(from, to).with_context(|| format!("cannot mount {}", to.display()))
    };
    let real = new_folder(format!("real-{number}"))?;
    bind(&layer.folder, &real)?;
    bind(copy, &layer.folder)?;
    for path in read_only {
        let (from, to) = (real.join(path), layer.folder.join(path));
        match (from.symlink_metadata(), to.symlink_metadata().is_ok()) {
            (Err(_), _) => continue,
            (Ok(found), true) if found.is_symlink() => continue,
            (Ok(found), false) if found.is_symlink() => {
                symlink(fs::read_link(&from)?, &to)?;
                continue;
            }
            (Ok(found), false) if found.is_dir() => fs::create_dir_all(&to)?,
            (Ok(_), false) => fs::write(&to, "")?,
            (Ok(_), true) => {}
        }
        bind(&from, &to)?;
    }
    Ok(())
}

/// The hook's real folder holds the scratch folder too.
fn hide_scratch(plan: &Plan) -> Result<()> {
    let scratch = Path::new(SCRATCH);
    fs::create_dir_all(&plan.hook_folder)?;
    mount_recursive_bind(scratch.join(plan::HOOK_STORE).join(HOOK_FOLDER), &plan.hook_folder)?;
    // Codex's own sandbox works out this other path of `/tmp` from the table of mounts, and fails if nothing is there.
    fs::create_dir_all(&plan.temporary)?;
    mount_recursive_bind(scratch.join(plan::TEMPORARY), &plan.temporary)?;
    let kept_open = File::open(scratch)?;
    mount("none", scratch, "tmpfs", MountFlags::RDONLY, "")?;
    Ok(fs::write(format!("/proc/self/fd/{}/{}", kept_open.as_raw_fd(), plan::ENTERED), "")?)
}

/// bubblewrap has already seen to it that no program can gain them back.
fn give_up_rights() -> Result<()> {
    let none = CapabilityFlags::empty();
    rustix::thread::clear_ambient_capability_set()?;
    rustix::thread::set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    Ok(rustix::thread::set_no_new_privs(true)?)
}
