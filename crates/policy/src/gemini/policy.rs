//! The pooled rules of one project.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::locations::{Source, Unused};
use super::rule::{Pattern, SHELL, USER_TIER};
use super::{Locations, Mode, Rule};
use crate::commands::{Command, CommandRules, UNREADABLE, cannot_tell};
use crate::{AuditItem, Decision, RuleError, Verdict};

/// The rules in force in one project, and the mode that its calls are judged in.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    /// In the order in which they were loaded.
    pub(super) entries: Vec<Arc<Entry>>,
    pub(super) sources: Arc<[Source]>,
    pub(super) project: String,
    pub(super) mode: Mode,
}

#[derive(Debug)]
pub(super) struct Entry {
    pub rule: Rule,
    pub file: Option<PathBuf>,
}

impl Policy {
    /// Reads and pools the files. The mode is the one that the settings choose.
    pub fn load(locations: &Locations) -> Self {
        let (sources, mode) = locations.read();
        let mut entries = Vec::new();
        for source in &sources {
            let entry = |rule: &Rule| Arc::new(Entry { rule: rule.clone(), file: Some(source.path.clone()) });
            entries.extend(source.rules.iter().flatten().map(entry));
        }
        Self { entries, sources: sources.into(), project: locations.project.to_string_lossy().into_owned(), mode }
    }

    /// A copy that judges calls in another mode.
    #[must_use]
    pub fn in_mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }
}

impl CommandRules for Policy {
    fn decide(&self, command: &Command) -> Verdict {
        self.faults().first().map_or_else(|| self.judge(command), |fault| cannot_tell(fault, UNREADABLE))
    }

    fn blank(&self) -> Self {
        Self { project: self.project.clone(), ..Self::default() }
    }

    fn with_rule(&self, list: Decision, rule: &str) -> Result<Self, RuleError> {
        let mut policy = self.clone();
        policy.entries.push(Arc::new(Entry { rule: Rule::ours(rule, list)?, file: None }));
        Ok(policy)
    }

    fn without_rule(&self, list: Decision, rule: &str) -> Self {
        let (mut policy, gone) = (self.clone(), Rule::ours(rule, list));
        policy.entries.retain(|entry| !gone.as_ref().is_ok_and(|gone| gone.says_the_same(&entry.rule)));
        policy
    }

    fn holds(&self, list: Decision, rule: &str) -> bool {
        self.without_rule(list, rule).entries.len() < self.entries.len()
    }

    fn rule_for(command: &str, is_prefix: bool) -> String {
        // Of the characters in plain words, only these mean something in a regular expression.
        let exact = || Pattern::Command(format!("{}\"", command.replace('.', "\\.").replace('+', "\\+")));
        let pattern = if is_prefix { Pattern::Prefix(command.to_owned()) } else { exact() };
        Rule::new(SHELL, pattern, Decision::Allow, 0).to_string()
    }

    fn would_override(&self, _: &str) -> bool {
        // Between rules of the lowest priority, the names of their files decide.
        let ties = |rule: &Rule| rule.rank == USER_TIER && rule.is_about_commands(self.mode);
        self.entries.iter().any(|entry| entry.rule.decision != Decision::Allow && ties(&entry.rule))
    }

    fn faults(&self) -> Vec<String> {
        let fault = |source: &Source| match &source.rules {
            Err(Unused::Unreadable(why)) => Some(format!("{}: {why}", source.path.display())),
            _ => None,
        };
        self.sources.iter().filter_map(fault).collect()
    }

    fn reads(&self, file: &Path) -> bool {
        self.sources.iter().any(|source| source.path == file && source.rules.is_ok())
    }

    fn audit(&self, _: &[&Command], holds_secret: &dyn Fn(&str) -> bool) -> Vec<AuditItem> {
        super::audit::audit_sources(&self.sources, holds_secret)
    }
}
