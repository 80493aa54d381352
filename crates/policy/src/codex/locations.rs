//! Finds the rules files that apply in a project.

use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::{Fault, Mode, RulesFile};
use crate::Scope;
use crate::edit::{read_file, read_regular};
use crate::folders::{project_folders, regular_files};

/// The client appends to `default.rules` while it runs, so our rules have a file of their own.
const OWN_FILE: &str = "rules/failstream.rules";

/// Every place that rules come from. Nothing is taken from the environment.
#[derive(Debug, Clone, Default)]
pub struct Locations {
    /// The folder that the client was started in, not necessarily on this machine.
    pub project: PathBuf,
    /// `CODEX_HOME`, or `~/.codex`.
    pub user_dir: Option<PathBuf>,
    /// The folder of the machine-wide configuration.
    pub managed_dir: Option<PathBuf>,
    /// One more rules file.
    pub extra_rules: Option<PathBuf>,
}

impl Locations {
    /// Where the client looks for machine-wide configuration on this platform.
    pub fn default_managed_dir() -> Option<PathBuf> {
        cfg!(unix).then(|| "/etc/codex".into())
    }

    /// The file for new rules, whether or not it exists. Only the project and the user have one.
    pub fn rules_path(&self, scope: Scope) -> Option<PathBuf> {
        match scope {
            Scope::Project => Some(self.project.join(".codex").join(OWN_FILE)),
            Scope::User => Some(self.user_dir.as_ref()?.join(OWN_FILE)),
            _ => None,
        }
    }

    /// The files that exist, in the order in which the client loads them.
    pub fn read_rules(&self) -> Vec<RulesFile> {
        let mut files = Vec::new();
        for (layer, scope) in [(&self.managed_dir, Scope::Managed), (&self.user_dir, Scope::User)] {
            files.extend(layer.iter().flat_map(|layer| rules_in(layer)).map(|file| RulesFile { scope, ..file }));
        }
        let config = self.config();
        for folder in project_folders(&self.project).into_iter().rev() {
            let (layer, untrusted) = (folder.join(".codex"), self.trust(&config, folder) != Some("trusted"));
            // Started in the home folder, the project's layer is the user's.
            if Some(&layer) != self.user_dir.as_ref() {
                files.extend(rules_in(&layer).into_iter().map(|file| RulesFile {
                    scope: Scope::Project,
                    untrusted,
                    ..file
                }));
            }
        }
        files.extend(self.extra_rules.clone().map(read));
        files
    }

    /// The mode that the user's `config.toml` chooses.
    pub fn default_mode(&self) -> Mode {
        let config = self.config();
        let setting = |name| config.get(name).and_then(Value::as_str);
        let by_trust = self.trust(&config, &self.project).filter(|level| *level == "untrusted");
        Mode::named(setting("approval_policy").or(by_trust), setting("sandbox_mode"))
    }

    /// Whether the person has approved the hook at a place of a file. `event` is in snake case.
    pub fn has_approved_hook(&self, file: &Path, event: &str, group: usize) -> bool {
        let (config, key) = (self.config(), format!("{}:{event}:{group}:0", file.display()));
        let state = config.get("hooks").and_then(|hooks| hooks.get("state")?.get(key));
        state.is_some_and(|it| it.get("trusted_hash").is_some() && it.get("enabled") != Some(&Value::Boolean(false)))
    }

    fn config(&self) -> Table {
        let text = self.user_dir.as_ref().and_then(|folder| read_file(&folder.join("config.toml")).ok()?);
        text.and_then(|text| text.parse().ok()).unwrap_or_default()
    }

    fn trust<'a>(&self, config: &'a Table, folder: &Path) -> Option<&'a str> {
        let level = |folder: &Path| config.get("projects")?.get(folder.to_str()?)?.get("trust_level")?.as_str();
        let spellings = |folder: &Path| level(folder).or_else(|| level(&folder.canonicalize().ok()?));
        spellings(folder).or_else(|| spellings(project_folders(&self.project).last()?))
    }
}

fn rules_in(layer: &Path) -> Vec<RulesFile> {
    regular_files(&layer.join("rules"), "rules").into_iter().map(read).collect()
}

fn read(path: PathBuf) -> RulesFile {
    match read_regular(&path).and_then(|bytes| std::io::read_to_string(&bytes[..])) {
        Ok(text) => RulesFile::parse(path, &text),
        Err(error) => RulesFile { contents: Err(Fault::Unreadable(error.to_string())), ..RulesFile::parse(path, "") },
    }
}
