//! Finds the files that hold rules.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::file::{rules_in, rules_of_settings};
use super::rule::{Mode, Rule, USER_TIER};
use crate::edit::read_file;
use crate::folders::regular_files;
use crate::{Scope, jsonc};

const MANAGED_TIER: u32 = 5000;

/// Every place that rules come from. Nothing is taken from the environment.
#[derive(Debug, Clone, Default)]
pub struct Locations {
    /// The folder that the client was started in, not necessarily on this machine.
    pub project: PathBuf,
    /// `~/.gemini`.
    pub user_dir: Option<PathBuf>,
    /// The folder of the machine-wide configuration.
    pub managed_dir: Option<PathBuf>,
    /// One more policy file, ranked as the user's.
    pub extra_rules: Option<PathBuf>,
}

#[derive(Debug, Clone)]
pub(super) struct Source {
    pub path: PathBuf,
    pub scope: Scope,
    pub rules: Result<Vec<Rule>, Unused>,
}

#[derive(Debug, Clone)]
pub(super) enum Unused {
    /// The client goes on without it.
    Ignored(String),
    /// Its rules are not known.
    Unreadable(String),
}

impl Locations {
    /// Where the client looks for machine-wide configuration on this platform.
    pub fn default_managed_dir() -> Option<PathBuf> {
        let folder =
            if cfg!(target_os = "macos") { "/Library/Application Support/GeminiCli" } else { "/etc/gemini-cli" };
        cfg!(unix).then(|| folder.into())
    }

    /// The file for new rules. The client writes `auto-saved.toml` while it runs, so ours have one of their own.
    pub fn rules_path(&self) -> Option<PathBuf> {
        Some(self.user_dir.as_ref()?.join("policies/failstream.toml"))
    }

    /// The files that exist, in the order in which the client loads them, and the mode that the settings choose.
    pub(super) fn read(&self) -> (Vec<Source>, Mode) {
        let own = self.project.join(".gemini");
        let own = (own.is_absolute() && Some(&own) != self.user_dir.as_ref()).then_some(own);
        let (mut lists, mut mode, mut named) = (Vec::new(), Mode::Default, Vec::new());
        for (folder, scope) in
            [(&self.user_dir, Scope::User), (&own, Scope::Project), (&self.managed_dir, Scope::Managed)]
        {
            let Some(path) = folder.as_ref().map(|folder| folder.join("settings.json")) else { continue };
            let Some(text) = read_file(&path).transpose() else { continue };
            let settings = text.map_err(|error| error.to_string()).and_then(|text| jsonc::parse(&text));
            if let Ok(settings) = &settings {
                mode =
                    settings["general"]["defaultApprovalMode"].as_str().and_then(|it| it.parse().ok()).unwrap_or(mode);
                let paths = settings["policyPaths"].as_array().into_iter().flatten().filter_map(Value::as_str);
                named.extend(paths.map(|path| self.resolve(path)));
            }
            lists.push(Source {
                path,
                scope,
                rules: settings.map(|it| rules_of_settings(&it)).map_err(Unused::Unreadable),
            });
        }
        let policies =
            |folder: &Option<PathBuf>| Vec::from_iter(folder.iter().flat_map(|it| files_at(&it.join("policies"))));
        let ignore = |paths: Vec<PathBuf>, scope, why: &'static str| {
            paths.into_iter().map(move |path| Source { path, scope, rules: Err(Unused::Ignored(why.to_owned())) })
        };
        let mut sources =
            Vec::from_iter(policies(&self.managed_dir).into_iter().map(|it| read(it, Scope::Managed, MANAGED_TIER)));
        let mut users = policies(&self.user_dir);
        if !named.is_empty() {
            let mut usual = std::mem::replace(&mut users, named.iter().flat_map(|path| files_at(path)).collect());
            usual.retain(|path| !users.contains(path));
            sources.extend(ignore(usual, Scope::User, "the setting `policyPaths` replaces its folder"));
        }
        let mut projects = policies(&own);
        projects.retain(|path| !users.contains(path));
        sources.extend(ignore(projects, Scope::Project, "it reads no policies in a project"));
        sources.extend(users.into_iter().map(|path| read(path, Scope::User, USER_TIER)));
        sources.extend(self.extra_rules.clone().map(|path| read(path, Scope::CommandLine, USER_TIER)));
        sources.extend(lists);
        (sources, mode)
    }

    fn resolve(&self, path: &str) -> PathBuf {
        let home = self.user_dir.as_deref().and_then(Path::parent);
        home.zip(path.strip_prefix("~/")).map_or_else(|| self.project.join(path), |(home, rest)| home.join(rest))
    }
}

fn files_at(path: &Path) -> Vec<PathBuf> {
    if path.is_file() { vec![path.to_owned()] } else { regular_files(path, "toml") }
}

fn read(path: PathBuf, scope: Scope, tier: u32) -> Source {
    let text = read_file(&path).map_err(|error| Unused::Unreadable(error.to_string()));
    let rules = text.and_then(|text| rules_in(&text.unwrap_or_default(), tier).map_err(Unused::Ignored));
    Source { path, scope, rules }
}
