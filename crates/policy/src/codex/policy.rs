//! The pooled rules of one project.

use std::path::PathBuf;
use std::sync::Arc;

use super::file::Executables;
use super::rule::Rule;
use super::{Locations, RulesFile};
use crate::{Decision, RuleError};

/// The rules in force in one project. Cheap to clone.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    entries: Vec<Arc<Entry>>,
    executables: Arc<Executables>,
    files: Arc<[RulesFile]>,
}

/// A rule in force, and where it comes from.
#[derive(Debug)]
pub(super) struct Entry {
    pub rule: Rule,
    pub file: Option<PathBuf>,
}

impl Policy {
    /// Reads and pools the rules files.
    pub fn load(locations: &Locations) -> Self {
        Self::from_files(locations.read_rules())
    }

    /// Pools the given files, without looking at the disk.
    pub fn from_files(files: Vec<RulesFile>) -> Self {
        let (mut entries, mut executables) = (Vec::new(), Executables::new());
        for file in files.iter().filter(|file| !file.untrusted) {
            let Ok(contents) = file.contents.clone() else { continue };
            let entry = |rule| Arc::new(Entry { rule, file: Some(file.path.clone()) });
            entries.extend(contents.rules.into_iter().map(entry));
            executables.extend(contents.executables);
        }
        Self { entries, executables: executables.into(), files: files.into() }
    }

    /// A copy with more rules, each with the decision `list` whichever it names.
    pub fn with_rules(
        &self,
        list: Decision,
        rules: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, RuleError> {
        let mut policy = self.clone();
        for text in rules {
            let rule = Rule { decision: list, ..Rule::parse(text.as_ref(), list)? };
            policy.entries.push(Arc::new(Entry { rule, file: None }));
        }
        Ok(policy)
    }

    /// A copy in which these rules with the decision `list` are not in force, whichever files hold them.
    #[must_use]
    pub fn without_rules(&self, list: Decision, rules: &[String]) -> Self {
        let gone: Vec<Rule> = rules.iter().filter_map(|text| Rule::parse(text, list).ok()).collect();
        let mut policy = self.clone();
        let is_gone = |rule: &Rule| rule.decision == list && gone.iter().any(|it| it.pattern == rule.pattern);
        policy.entries.retain(|entry| !is_gone(&entry.rule));
        policy
    }

    /// The rules files, those that do not count included.
    pub fn files(&self) -> &[RulesFile] {
        &self.files
    }

    /// Whether some file holds this rule, as failstream writes it.
    pub fn holds(&self, rule: &str) -> bool {
        self.files.iter().flat_map(|file| &file.contents).any(|contents| contents.holds(rule))
    }

    /// A message for each file that counts, and whose rules are not known.
    pub fn faults(&self) -> impl Iterator<Item = String> {
        let counted = self.files.iter().filter(|file| !file.untrusted);
        counted.filter_map(|file| Some(format!("{}: {}", file.path.display(), file.fault()?)))
    }

    pub(super) fn strictest(&self, words: &[String]) -> Option<&Entry> {
        let matching = self.entries.iter().filter(|entry| entry.rule.matches(words, &self.executables));
        matching.max_by_key(|entry| (entry.rule.decision, entry.rule.pattern.len())).map(Arc::as_ref)
    }
}
