//! The pooled rules of one project.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::call::Action;
use super::judge::Judge;
use super::rule::{Rule, Target};
use super::{Call, Locations, Mode, SettingsFile, paths};
use crate::{Decision, RuleError, Scope, Verdict};

/// Gives the real path behind an absolute one, if it can tell.
pub type LinkResolver = fn(&str) -> Option<String>;

/// The rules in force in one project. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Policy {
    pub(super) project: String,
    pub(super) home: String,
    pub(super) additional_folders: Vec<String>,
    pub(super) entries: Vec<Arc<Entry>>,
    pub(super) resolve_link: LinkResolver,
    pub(super) real_project: Option<String>,
    files: Arc<[SettingsFile]>,
}

/// A rule in force, and where it comes from.
#[derive(Debug)]
pub(super) struct Entry {
    pub rule: Rule,
    pub file: Option<PathBuf>,
    /// What a path pattern's single leading `/` stands for.
    pub anchor: String,
}

impl Policy {
    /// Reads and pools the settings files. Links are followed if the project is on this machine.
    pub fn load(locations: &Locations) -> Self {
        let policy = Self::from_files(&locations.project, locations.home.as_deref(), locations.read_settings());
        if cfg!(unix) && locations.project.is_dir() { policy.following_links(paths::real_path) } else { policy }
    }

    /// Pools the given files, without looking at the disk.
    pub fn from_files(project: &Path, home: Option<&Path>, mut files: Vec<SettingsFile>) -> Self {
        let as_text = |path: &Path| paths::absolute(&path.to_string_lossy(), "/");
        let project = as_text(project);
        let home = home.map_or_else(|| paths::home_of(&project), as_text);
        files.sort_by_key(|file| file.scope);
        let mut policy = Self {
            project,
            home,
            additional_folders: Vec::new(),
            entries: Vec::new(),
            resolve_link: |_| None,
            real_project: None,
            files: files.into(),
        };
        for file in Arc::clone(&policy.files).iter() {
            let anchor = match file.scope {
                Scope::User | Scope::CommandLine => paths::parent(&as_text(&file.path)).to_owned(),
                _ => policy.project.clone(),
            };
            policy.pool(file, &anchor);
        }
        policy
    }

    fn pool(&mut self, file: &SettingsFile, anchor: &str) {
        let grants = !file.untrusted && !self.ignores_allow_rules_in(file.scope);
        for list in Decision::ALL.into_iter().filter(|&list| grants || list != Decision::Allow) {
            let rules = file.rules(list).filter_map(|text| Rule::parse(text, list).ok());
            self.entries.extend(
                rules.map(|rule| Arc::new(Entry { rule, file: Some(file.path.clone()), anchor: anchor.to_owned() })),
            );
        }
        if !file.untrusted {
            let folders = file.additional_directories().map(|folder| paths::expand(folder, &self.project, &self.home));
            self.additional_folders.extend(folders);
        }
    }

    /// Makes path checks hold for the target of a link too.
    #[must_use]
    pub fn following_links(mut self, resolve_link: LinkResolver) -> Self {
        self.real_project = resolve_link(&self.project);
        self.resolve_link = resolve_link;
        self
    }

    /// A copy with more rules in one list, as if they stood in the local file.
    pub fn with_rules(
        &self,
        list: Decision,
        rules: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, RuleError> {
        let mut policy = self.clone();
        for text in rules {
            let rule = Rule::parse(text.as_ref(), list)?;
            if list != Decision::Allow || !self.ignores_allow_rules_in(Scope::Local) {
                policy.entries.push(Arc::new(Entry { rule, file: None, anchor: self.project.clone() }));
            }
        }
        Ok(policy)
    }

    /// What the client does with a call. When that cannot be told, the answer is to ask.
    pub fn decide(&self, call: &Call, mode: Mode) -> Verdict {
        Judge::new(self, call, mode).verdict()
    }

    /// As [`Self::decide`], without the cost of saying why.
    pub fn decision(&self, call: &Call, mode: Mode) -> Decision {
        Judge::new(self, call, mode).decision()
    }

    /// False if none of these allow rules can bear on the call, in any policy. Far quicker than a decision.
    pub fn may_grant(&self, call: &Call) -> bool {
        let mut rules = self.entries.iter().map(|entry| &entry.rule).filter(|rule| rule.list == Decision::Allow);
        rules.any(|rule| match (&rule.target, &call.action) {
            (Target::Command(pattern), Action::Run(line)) => {
                line.is_spelled_out_by(rule) || line.parts.iter().any(|part| part.is_granted_by(pattern))
            }
            (Target::Path(_), _) => true,
            _ => rule.names(&call.tool),
        })
    }

    /// The tools with rules that cannot be judged, such as PowerShell, each with the file that holds them.
    pub fn unjudged_tools(&self) -> impl Iterator<Item = (&str, Option<&Path>)> {
        let entries = self.entries.iter().filter(|entry| entry.rule.is_unjudged());
        entries.map(|entry| (entry.rule.tool.as_str(), entry.file.as_deref()))
    }

    /// The mode that a session starts in.
    pub fn default_mode(&self) -> Mode {
        let bypass_disabled = self.files.iter().any(SettingsFile::disables_bypass);
        let mode = self.files.iter().find_map(SettingsFile::default_mode);
        mode.filter(|&mode| !(bypass_disabled && mode == Mode::BypassPermissions)).unwrap_or_default()
    }

    /// The settings files, highest precedence first, those that the client ignores included.
    pub fn files(&self) -> &[SettingsFile] {
        &self.files
    }

    pub(super) fn ignores_allow_rules_in(&self, scope: Scope) -> bool {
        scope != Scope::Managed && self.files.iter().any(SettingsFile::voids_other_allow_rules)
    }
}
