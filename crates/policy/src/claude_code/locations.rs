//! Finds the settings files that apply in a project.

use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::SettingsFile;
use crate::Scope;
use crate::edit::{read_file, read_regular};

const LOCAL_FILE: &str = ".claude/settings.local.json";

/// Every place that settings come from. Nothing is taken from the environment.
#[derive(Debug, Clone, Default)]
pub struct Locations {
    /// The folder that the client was started in: absolute, and not necessarily on this machine.
    pub project: PathBuf,
    /// When `None`, `~` is inferred from the project's path, and no file is read from it.
    pub home: Option<PathBuf>,
    /// The value of `CLAUDE_CONFIG_DIR`, which replaces `~/.claude`.
    pub config_dir: Option<PathBuf>,
    /// The folder of the machine-wide settings. `None` for no such settings.
    pub managed_dir: Option<PathBuf>,
    /// A file given with `--settings`.
    pub extra_settings: Option<PathBuf>,
}

/// `.claude.json`, which can be large. Only one project's entry is taken apart.
#[derive(Deserialize)]
struct State<'a> {
    #[serde(borrow)]
    projects: HashMap<String, &'a RawValue>,
}

impl Locations {
    /// Where the client looks for machine-wide settings on this platform.
    pub fn default_managed_dir() -> PathBuf {
        PathBuf::from(match std::env::consts::OS {
            "macos" => "/Library/Application Support/ClaudeCode",
            "windows" => r"C:\Program Files\ClaudeCode",
            _ => "/etc/claude-code",
        })
    }

    /// The file of a scope, whether or not it exists.
    pub fn settings_path(&self, scope: Scope) -> Option<PathBuf> {
        match scope {
            Scope::Managed => Some(self.managed_dir.as_ref()?.join("managed-settings.json")),
            Scope::CommandLine => self.extra_settings.clone(),
            Scope::Local => Some(self.repository_root().join(LOCAL_FILE)),
            Scope::Project => Some(self.project.join(".claude/settings.json")),
            Scope::User => Some(self.user_dir()?.join("settings.json")),
        }
    }

    /// The files that exist, highest precedence first. One that cannot be read counts as void.
    pub fn read_settings(&self) -> Vec<SettingsFile> {
        let scopes = [Scope::Managed, Scope::CommandLine, Scope::Local, Scope::Project, Scope::User];
        let mut paths: Vec<_> = self.managed_drop_ins().into_iter().map(|path| (Scope::Managed, path)).collect();
        paths.extend(scopes.into_iter().filter_map(|scope| Some((scope, self.settings_path(scope)?))));
        // Started in the home folder, the project's file is the user's.
        let user_file = self.settings_path(Scope::User);
        paths.retain(|(scope, path)| *scope != Scope::Project || Some(path) != user_file.as_ref());

        let mut files: Vec<_> = paths.into_iter().filter_map(|(scope, path)| self.read(scope, path)).collect();
        let needs_trust = |file: &&mut SettingsFile| match file.scope {
            Scope::Project => true,
            Scope::Local => self.may_track_local_file(),
            _ => false,
        };
        for file in files.iter_mut().filter(needs_trust) {
            file.untrusted = !self.is_trusted();
        }
        files
    }

    pub(super) fn user_dir(&self) -> Option<PathBuf> {
        self.config_dir.clone().or_else(|| Some(self.home.as_ref()?.join(".claude")))
    }

    fn read(&self, scope: Scope, path: PathBuf) -> Option<SettingsFile> {
        if matches!(scope, Scope::Local | Scope::Project) && !self.project.is_dir() {
            return None;
        }
        match read_regular(&path) {
            Ok(bytes) => Some(SettingsFile::parse(scope, path, &String::from_utf8_lossy(&bytes))),
            Err(error) if error.kind() == ErrorKind::NotFound && scope != Scope::CommandLine => None,
            Err(error) => Some(SettingsFile::void(scope, path, format!("it cannot be read: {error}"))),
        }
    }

    /// Later names override earlier ones, so they come first.
    fn managed_drop_ins(&self) -> Vec<PathBuf> {
        let entries = self.managed_dir.iter().flat_map(|dir| fs::read_dir(dir.join("managed-settings.d")));
        let mut paths: Vec<_> = entries.flatten().flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
        paths.sort_by(|a, b| b.cmp(a));
        paths
    }

    fn repository_root(&self) -> &Path {
        let root = self.project.ancestors().find(|folder| folder.join(".git").exists());
        root.filter(|_| self.project.is_dir()).unwrap_or(&self.project)
    }

    fn is_trusted(&self) -> bool {
        let folder = self.config_dir.as_ref().or(self.home.as_ref());
        let bytes = folder.and_then(|folder| read_regular(&folder.join(".claude.json")).ok());
        let state = bytes.as_ref().and_then(|bytes| serde_json::from_slice::<State>(bytes).ok());
        [&self.project, self.repository_root()].iter().any(|folder| {
            let entry = state.as_ref().and_then(|state| state.projects.get(&*folder.to_string_lossy()));
            let entry = entry.and_then(|entry| serde_json::from_str::<Value>(entry.get()).ok());
            entry.is_some_and(|entry| entry["hasTrustDialogAccepted"] == true)
        })
    }

    /// Searches git's index for the name. Running git would run the repository's own configuration.
    fn may_track_local_file(&self) -> bool {
        let root = self.repository_root();
        let mut git_dir = root.join(".git");
        if let Ok(Some(link)) = read_file(&git_dir) {
            git_dir = root.join(link.trim_start_matches("gitdir:").trim());
        }
        let Ok(index) = read_regular(&git_dir.join("index")) else { return false };
        // Version 4 leaves out the start that a name shares with the one before it.
        let name = if index.get(7) == Some(&4) { "local.json" } else { LOCAL_FILE };
        index.windows(name.len()).any(|window| window == name.as_bytes())
    }
}
