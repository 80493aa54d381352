//! A throw-away home, store and project, and the command run inside them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use failstream_model::Call;
use failstream_store::Store;
use serde_json::Value;
use tempfile::TempDir;

use crate::log::Log;
use crate::patience::{InTime, Watchdog};

pub struct Scratch {
    root: PathBuf,
    /// More of them, or other values, for the command.
    pub variables: Vec<(&'static str, String)>,
    _folder: TempDir,
    _watchdog: Watchdog,
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

pub fn fixture(name: &str) -> String {
    repository().join("tests/fixtures").join(name).to_str().unwrap().to_owned()
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8(bytes.to_vec()).unwrap()
}

/// One field of each object of a list, as text.
pub fn column(rows: &Value, name: &str) -> Vec<String> {
    let cell = |row: &Value| row[name].as_str().map_or_else(|| row[name].to_string(), str::to_owned);
    rows.as_array().unwrap().iter().map(cell).collect()
}

/// Every file below a folder.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut found: Vec<_> = entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect();
    found.sort();
    found
}

/// Replaces `to`.
pub fn copy_folder(from: &Path, to: &Path) {
    let _ = fs::remove_dir_all(to);
    fs::create_dir_all(to).unwrap();
    for file in files(from) {
        let copy = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(file, copy).unwrap();
    }
}

impl Scratch {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for name in ["home", "managed", "project", "logs"] {
            fs::create_dir(root.join(name)).unwrap();
        }
        Self { root, variables: Vec::new(), _folder: folder, _watchdog: Watchdog::start() }
    }

    pub fn with_logs(logs: impl IntoIterator<Item = Log>) -> Self {
        let scratch = Self::new();
        scratch.ingest(logs);
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// A project folder that exists.
    pub fn project(&self) -> String {
        self.path("project").to_str().unwrap().to_owned()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.path(name)).ok()
    }

    pub fn save(&self, logs: impl IntoIterator<Item = Log>) {
        for log in logs {
            self.write(&format!("logs/{}.jsonl", log.session), log.text());
        }
    }

    pub fn ingest(&self, logs: impl IntoIterator<Item = Log>) -> Value {
        self.save(logs);
        self.json(&["ingest", "logs"])
    }

    /// The environment is empty but for scratch folders, so no real log or setting is in reach.
    pub fn command(&self, args: &[&str]) -> Command {
        self.wrapped(&[], args)
    }

    /// The command as the last arguments of another.
    pub fn wrapped(&self, wrapper: &[&str], args: &[&str]) -> Command {
        let words = [wrapper, &[env!("CARGO_BIN_EXE_failstream")], args].concat();
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(&self.root).env_clear().env("USER", "principal");
        command.env("HOME", self.path("home")).env("FAILSTREAM_STORE", self.path("store"));
        command.env("FAILSTREAM_MANAGED_DIR", self.path("managed")).envs(self.variables.clone());
        command
    }

    pub fn run(&self, args: &[&str]) -> Output {
        let output = self.command(args).output_in_time();
        assert!(output.status.success(), "{args:?}: {}", text(&output.stderr));
        output
    }

    pub fn stdout(&self, args: &[&str]) -> String {
        text(&self.run(args).stdout)
    }

    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_slice(&self.run(&[&["--format", "json"], args].concat()).stdout).unwrap()
    }

    /// The message of a command that must end with status 2.
    pub fn error(&self, args: &[&str]) -> String {
        let output = self.command(args).output_in_time();
        assert_eq!(output.status.code(), Some(2), "{args:?}: {}{}", text(&output.stdout), text(&output.stderr));
        text(&output.stderr)
    }

    /// Each row of a query, with its values joined by spaces.
    pub fn rows(&self, sql: &str) -> Vec<String> {
        let csv = self.stdout(&["sql", "--format", "csv", sql]);
        csv.lines().skip(1).map(|line| line.replace(',', " ").trim_end().to_owned()).collect()
    }

    /// The session of each stored call, in order. Much faster than a query.
    pub fn stored_calls(&self) -> Vec<String> {
        let calls = Store::open(&self.path("store")).unwrap().snapshot().unwrap().rows::<Call>().unwrap();
        let distinct: BTreeSet<_> = calls.into_iter().map(|call| (call.session_id, call.call_id)).collect();
        distinct.into_iter().map(|(session, _)| session).collect()
    }

    pub fn proposals(&self, kind: &str) -> Vec<Value> {
        let all = self.json(&["proposals"]);
        all.as_array().unwrap().iter().filter(|proposal| proposal["kind"] == kind).cloned().collect()
    }

    /// The id of the best proposal of a kind.
    pub fn proposal_id(&self, kind: &str) -> String {
        self.proposals(kind)[0]["id"].as_str().unwrap().to_owned()
    }
}
