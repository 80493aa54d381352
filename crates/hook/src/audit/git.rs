//! git, run on a checkout with a git folder of our own.
//!
//! The person's index and refs stay untouched, and nothing that the checkout's configuration names is run. An agent can
//! write that configuration, and a hook runs outside the client's sandbox.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, thread};

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::modes::BUILD_OUTPUT;

/// The checkout's settings that decide what counts as a change. None of them names a program.
const COPIED_SETTINGS: &str =
    r"^(core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|excludesfile)|extensions\.objectformat)$";
const OWN_SETTINGS: &str = "[core]\nrepositoryformatversion = 1\nfsmonitor = false\nhooksPath = /dev/null\nsafecrlf = false\n\
    splitIndex = false\nuntrackedCache = false\nfsync = none\n";

/// A file's content in git: its mode and its object's id, with a space between.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Blob(pub String);

pub struct Git {
    pub folder: PathBuf,
    pub checkout: PathBuf,
    /// A run that is not done by then is given up on.
    pub deadline: Option<Instant>,
}

impl Git {
    /// Makes the folder anew, with a copy of the checkout's index. A checkout outside git gets an empty one.
    pub fn create(&self) -> Result<()> {
        let _ = fs::remove_dir_all(&self.folder);
        for name in ["objects/info", "refs", "info"] {
            failstream_store::create_private_dir(&self.folder.join(name))?;
        }
        fs::write(self.folder.join("HEAD"), "ref: refs/heads/none\n")?;
        let mut settings = OWN_SETTINGS.to_owned();
        if let Some([own, shared]) = self.real_folders()? {
            let mut read = plain(&self.checkout);
            read.args(["config", "-z", "--file"]).arg(shared.join("config")).args(["--get-regexp", COPIED_SETTINGS]);
            for entry in self.output(read, &[], &[0, 1])?.split(|&byte| byte == 0).map(String::from_utf8_lossy) {
                let (key, value) = entry.split_once('\n').unwrap_or((&entry, "true"));
                if let Some((section, name)) = key.split_once('.').filter(|_| !value.contains(['"', '\\', '\n'])) {
                    settings += &format!("[{section}]\n{name} = \"{value}\"\n");
                }
            }
            fs::write(
                self.folder.join("objects/info/alternates"),
                shared.join("objects").as_os_str().as_encoded_bytes(),
            )?;
            self.copy(&shared, "info/exclude")?;
            for name in fs::read_dir(&own)?.flatten().filter_map(|it| it.file_name().into_string().ok()) {
                if name == "index" || name.starts_with("sharedindex.") {
                    self.copy(&own, &name)?;
                }
            }
        }
        Ok(fs::write(self.folder.join("config"), settings)?)
    }

    /// The checkout's own git folder, and the one that it shares with other worktrees.
    pub fn real_folders(&self) -> Result<Option<[PathBuf; 2]>> {
        if !self.checkout.join(".git").exists() {
            return Ok(None);
        }
        let mut ask = plain(&self.checkout);
        ask.args(["rev-parse", "--git-dir", "--git-common-dir"]);
        let answer = String::from_utf8(self.output(ask, &[], &[0])?)?;
        let (own, shared) = answer.trim_end_matches('\n').split_once('\n').ok_or("git names no folder")?;
        Ok(Some([self.checkout.join(own).canonicalize()?, self.checkout.join(shared).canonicalize()?]))
    }

    /// git tells by an index's time which of its entries it cannot trust.
    fn copy(&self, from: &Path, name: &str) -> Result<()> {
        let Some(found) = from.join(name).metadata().ok().filter(|it| it.is_file()) else { return Ok(()) };
        let mut copy = File::create(self.folder.join(name))?;
        std::io::copy(&mut File::open(from.join(name))?, &mut copy)?;
        Ok(copy.set_modified(found.modified()?)?)
    }

    /// The files that may differ from the index, with what it has for them. Ignored files, build output and submodules are left out.
    pub fn differing(&self) -> Result<BTreeMap<String, Option<Blob>>> {
        let excluded: Vec<_> = BUILD_OUTPUT.split(' ').map(|it| format!("--exclude={it}")).collect();
        let mut list_new = vec!["ls-files", "-z", "--others", "--exclude-standard"];
        list_new.extend(excluded.iter().map(String::as_str));
        let (known, new) = thread::scope(|scope| {
            let new = scope.spawn(|| self.run(&list_new, &[]));
            (self.run(&["diff-files", "-z", "--raw", "--no-abbrev", "--ignore-submodules=all"], &[]), new.join())
        });
        let (known, new) = (known?, new.map_err(|_| "git's list was lost")??);
        // A repository inside the checkout is listed as a folder.
        let mut files: BTreeMap<_, _> = fields(&new).filter(|it| !it.ends_with('/')).map(|it| (it, None)).collect();
        let mut entries = fields(&known);
        while let Some((entry, path)) = entries.next().zip(entries.next()) {
            if let [mode, _, id, _, status] = entry.trim_start_matches(':').split(' ').collect::<Vec<_>>()[..]
                && status != "U"
            {
                files.insert(path, (status != "A").then(|| Blob(format!("{mode} {id}"))));
            }
        }
        Ok(files)
    }

    /// What turns a tree into the content of the index, in the form that `git apply` takes. Paths start with `prefix`.
    pub fn patch_since(&self, tree: &str, prefix: &str, index: &str) -> Result<Vec<u8>> {
        let prefixes = [format!("--src-prefix=a/{prefix}"), format!("--dst-prefix=b/{prefix}")];
        let options = ["diff-index", "--cached", "--patch", "--binary", "--ignore-submodules=all"];
        self.run_on(index, &[&options[..], &[&prefixes[0], &prefixes[1], tree]].concat(), &[])
    }

    pub fn write_tree(&self, index: &str) -> Result<String> {
        Ok(String::from_utf8(self.run_on(index, &["write-tree", "--missing-ok"], &[])?)?.trim().to_owned())
    }

    pub fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        self.run_on("index", arguments, input)
    }

    /// `index` is a file in our folder.
    pub fn run_on(&self, index: &str, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut command = plain(&self.checkout);
        command.env("GIT_DIR", &self.folder).env("GIT_WORK_TREE", &self.checkout);
        command.env("GIT_INDEX_FILE", self.folder.join(index)).args(arguments);
        self.output(command, input, &[0])
    }

    fn output(&self, mut command: Command, input: &[u8], good_statuses: &[i32]) -> Result<Vec<u8>> {
        let mut stdin = Stdio::null();
        if !input.is_empty() {
            // A file, since a full pipe would wait for git while git waits for us.
            let mut file = tempfile::tempfile_in(&self.folder)?;
            file.write_all(input).and_then(|()| file.rewind())?;
            stdin = file.into();
        }
        let child = command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let (child, (sender, receiver)) =
            (child.map_err(|error| format!("git does not start: {error}"))?, mpsc::channel());
        thread::Builder::new().spawn(move || sender.send(child.wait_with_output()))?;
        let left = self.deadline.map_or(Duration::MAX, |it| it.saturating_duration_since(Instant::now()));
        let output = receiver.recv_timeout(left).map_err(|_| "git takes too long")??;
        match output.status.code().is_some_and(|code| good_statuses.contains(&code)) {
            true => Ok(output.stdout),
            false => Err(format!("git failed: {}", String::from_utf8_lossy(&output.stderr).trim()).into()),
        }
    }
}

fn plain(checkout: &Path) -> Command {
    let mut command = Command::new("git");
    let is_about_a_repository =
        |name: &str| name.starts_with("GIT_") && !name.starts_with("GIT_CONFIG_") && name != "GIT_EXEC_PATH";
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_about_a_repository)) {
        command.env_remove(name);
    }
    command.current_dir(checkout);
    command
}

/// Those of git's `-z`.
pub fn fields(output: &[u8]) -> impl Iterator<Item = String> {
    output.split(|&byte| byte == 0).filter(|it| !it.is_empty()).map(|it| String::from_utf8_lossy(it).into_owned())
}
