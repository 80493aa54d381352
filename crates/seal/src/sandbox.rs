//! bubblewrap's command line.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind, IsTerminal};
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::{env, fs};

use anyhow::{Result, bail};

use crate::plan::{AWAITED, Plan, SCRATCH, Stage, TEMPORARY};
use crate::{Request, diagnosis};

pub const ADVICE: &str =
    "no sandbox could be made. bubblewrap needs user namespaces, which some systems and containers forbid";
const PROGRAM: &str = "/dev/failstream/program";
/// Services that would start a program outside for whoever asks.
const SERVICE_SOCKETS: [&str; 5] = ["/run/user", "/run/dbus", "/run/docker.sock", "/run/podman", "/run/containerd"];

pub struct Sandbox {
    arguments: Vec<OsString>,
    has_network: bool,
    scratch: PathBuf,
}

impl Sandbox {
    pub fn new(request: &Request, plan: &Plan, scratch: &Path) -> Result<Self> {
        let mut sandbox = Self { arguments: Vec::new(), has_network: request.has_network, scratch: scratch.to_owned() };
        // bubblewrap's own first process would show the scratch folder through `/proc/1/root`.
        sandbox.words("--die-with-parent --unshare-user --unshare-pid --as-pid-1 --unshare-ipc --cap-add ALL");
        sandbox.words("--ro-bind / / --dev /dev --proc /proc --chdir / --setenv TMPDIR /tmp");
        sandbox.words(&format!("--setenv FAILSTREAM_DIAGNOSIS /tmp/{}", diagnosis::FILE));
        sandbox.hide_services();
        sandbox.add("--bind", &[&scratch.join(TEMPORARY), Path::new("/tmp")]);
        sandbox.show_in_tmp(request, plan)?;
        sandbox.make_room_for(plan.layers.iter().map(|it| it.folder.as_path()).filter(|it| !it.exists()).collect())?;
        sandbox.add("--bind", &[scratch, Path::new(SCRATCH)]);
        sandbox.add("--ro-bind", &[&env::current_exe()?, Path::new(PROGRAM)]);
        Ok(sandbox)
    }

    /// Gives the exit status.
    pub fn run(&self, stage: Stage, command: &[OsString]) -> Result<u8> {
        let mut bwrap = Command::new("bwrap");
        bwrap.args(&self.arguments);
        if stage == Stage::Patch || !self.has_network {
            bwrap.arg("--unshare-net");
        }
        // An interactive client needs its terminal's signals. Any other command must not be able to type into it.
        if !io::stdin().is_terminal() {
            bwrap.arg("--new-session");
        }
        bwrap.args(["--", PROGRAM, "seal", "--config", "/dev/null", "--inside", stage.name(), "--"]).args(command);
        bwrap.args((stage == Stage::Patch).then_some("none"));
        let awaited = fs::File::create(self.scratch.join(AWAITED))?;
        awaited.lock()?;
        // Ctrl-C ends the command, and what it has done is still gathered.
        let interrupts = signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::default())?;
        let status = bwrap.status();
        signal_hook::low_level::unregister(interrupts);
        match status {
            Err(error) if error.kind() == ErrorKind::NotFound => bail!(
                "the command did not run, since a sealed run needs bubblewrap. Install it, as with `apt install bubblewrap`"
            ),
            status => Ok(as_in_a_shell(status?)),
        }
    }

    fn words(&mut self, words: &str) {
        self.arguments.extend(words.split(' ').map(OsString::from));
    }

    fn add(&mut self, option: &str, paths: &[&Path]) {
        self.arguments.push(option.into());
        self.arguments.extend(paths.iter().map(OsString::from));
    }

    /// A read-only mount does not keep a program from using a socket.
    fn hide_services(&mut self) {
        for place in SERVICE_SOCKETS.iter().filter_map(|it| Path::new(it).canonicalize().ok()) {
            match place.is_dir() {
                true => self.add("--tmpfs", &[&place]),
                false => self.add("--ro-bind", &[Path::new("/dev/null"), &place]),
            }
        }
    }

    /// The private `/tmp` hides the real one. What the run names in there stays, read-only.
    fn show_in_tmp(&mut self, request: &Request, plan: &Plan) -> Result<()> {
        let mut named: Vec<PathBuf> = plan.layers.iter().map(|it| it.folder.clone()).collect();
        named.extend([plan.hook_folder.clone(), request.config.clone(), env::current_exe()?]);
        named.extend(request.folders.home.clone());
        named.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
        let words =
            request.command.iter().flat_map(|it| it.to_str()).flat_map(|it| it.split([' ', '\n', '"', '\'', '=']));
        named.extend(words.chain(request.command.iter().flat_map(|it| it.to_str())).map(PathBuf::from));
        let top = |path: &Path| Some(Path::new("/tmp").join(path.strip_prefix("/tmp").ok()?.iter().next()?));
        let paths = named.iter().flat_map(|path| [top(path), top(&real_path(path))]).flatten();
        for entry in paths
            .filter(|it| it.exists() && it.file_name().is_some_and(|it| it != OsStr::new("..")))
            .collect::<BTreeSet<_>>()
        {
            self.show(&entry)?;
        }
        Ok(())
    }

    fn show(&mut self, path: &Path) -> Result<()> {
        match path.is_symlink() {
            true => self.add("--symlink", &[&fs::read_link(path)?, path]),
            false => self.add("--ro-bind-try", &[path, path]),
        }
        Ok(())
    }

    /// A mount needs a folder to lie on. So that none is made in the real home folder, the sandbox gets a likeness of it.
    fn make_room_for(&mut self, missing: Vec<&Path>) -> Result<()> {
        let holder = |folder: &Path| folder.ancestors().find(|it| it.is_dir()).map(Path::to_owned);
        let holders: BTreeSet<_> = missing.iter().filter_map(|it| holder(it)).collect();
        if holders.iter().any(|it| it.parent().is_none()) {
            bail!("the home folder, or a client's folder that a variable names, does not exist");
        }
        for parent in &holders {
            let is_rebuilt = parent != Path::new("/tmp");
            if is_rebuilt {
                self.add("--tmpfs", &[parent]);
                fs::read_dir(parent)?.try_for_each(|entry| self.show(&entry?.path()))?;
            }
            missing.iter().filter(|it| holder(it).as_ref() == Some(parent)).for_each(|it| self.add("--dir", &[it]));
            if is_rebuilt {
                self.add("--remount-ro", &[parent]);
            }
        }
        Ok(())
    }
}

/// With its links followed, as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    let path = path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let joined = |start: &Path| {
        Some(start.canonicalize().ok()?.components().chain(path.strip_prefix(start).ok()?.components()).collect())
    };
    path.ancestors().find_map(joined).unwrap_or_else(|| path.clone())
}

fn as_in_a_shell(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal as u8;
    }
    status.code().map_or(1, |code| code as u8)
}
