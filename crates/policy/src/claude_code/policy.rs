//! The pooled rules of one project.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::judge::Judge;
use super::links::Links;
use super::rule::Rule;
use super::{Call, Locations, Mode, SettingsFile, paths};
use crate::{Decision, RuleError, Scope, Verdict};

/// The rules in force in one project. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Policy {
    pub(super) project: String,
    pub(super) home: String,
    pub(super) additional_folders: Vec<String>,
    pub(super) entries: Vec<Arc<Entry>>,
    pub(super) links: Arc<Links>,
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
            links: Arc::new(Links::new(None)),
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

    /// Makes path checks hold for the target of a link too. `resolve_link` gives the real path behind an absolute one.
    #[must_use]
    pub fn following_links(mut self, resolve_link: impl Fn(&str) -> Option<String> + Send + Sync + 'static) -> Self {
        self.links = Arc::new(Links::new(Some(Box::new(resolve_link))));
        self.real_project = self.links.resolve(&self.project);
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

    /// A copy in which these rules of one list are not in force, whichever files hold them.
    #[must_use]
    pub fn without_rules(&self, list: Decision, rules: &[String]) -> Self {
        let mut policy = self.clone();
        policy.entries.retain(|entry| entry.rule.list != list || !rules.contains(&entry.rule.text));
        policy
    }

    /// What the client does with a call. When that cannot be told, the answer is to ask.
    pub fn decide(&self, call: &Call, mode: Mode) -> Verdict {
        Judge::new(self, call, mode).verdict()
    }

    /// As [`Self::decide`], without the cost of saying why.
    pub fn decision(&self, call: &Call, mode: Mode) -> Decision {
        Judge::new(self, call, mode).decision()
    }

    /// What the decisions so far took from the disk: [`link_at`](super::link_at) of each path on their way.
    pub fn links_seen(&self) -> BTreeMap<String, Option<String>> {
        self.links.steps()
    }

    /// A text that changes with all else that decisions and the audit take from the disk, and is the same in every
    /// process. It quotes the settings, which may hold secrets: keep only a hash of it.
    pub fn fingerprint(&self) -> String {
        let lists = self.files.iter().flat_map(|file| Decision::ALL.map(|list| (file, list)));
        let rules = lists.flat_map(|(file, list)| file.rules(list).map(move |text| (text, list)));
        // Whether a path from the project's root is a mistake depends on the project's folders.
        let rooted = rules.filter(|(text, _)| text.contains("(/"));
        let flaws: Vec<_> = rooted.map(|(text, list)| self.live_rule(text, list).err()).collect();
        format!("{:?}", (&self.project, &self.real_project, &self.home, &self.files, flaws))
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
