//! The merged rules of one project.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::layer::{BASH, Layer, Rule, Settings, check_pattern, rules_of, word_for_bash};
use super::{Locations, wildcard};
use crate::commands::{Command, CommandRules, UNREADABLE, cannot_tell};
use crate::edit::{self, Change};
use crate::{AuditItem, Decision, RuleError, Scope, Verdict};

/// The rules in force in one project.
#[derive(Clone)]
pub struct Policy {
    pub(super) layers: Arc<[Layer]>,
    pub(super) rules: Arc<[Rule]>,
    pub(super) project: String,
    pub(super) home: Option<String>,
    /// The layer that new rules go to.
    own: usize,
}

/// Without the files' texts, which may hold keys.
impl fmt::Debug for Policy {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let layers = Vec::from_iter(self.layers.iter().map(|layer| (&layer.path, &layer.settings)));
        formatter.debug_tuple("Policy").field(&layers).field(&self.rules).field(&self.own).finish()
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self::load(&Locations::default())
    }
}

impl Policy {
    /// Reads and merges the files.
    pub fn load(locations: &Locations) -> Self {
        let (layers, own) = (locations.read(), locations.rules_path(Scope::Project));
        let text = |path: &PathBuf| path.to_string_lossy().into_owned();
        Self {
            own: layers.iter().position(|layer| Some(&layer.path) == own.as_ref()).unwrap_or_default(),
            rules: rules_of(&layers).into(),
            layers: layers.into(),
            project: text(&locations.project),
            home: locations.home.as_ref().map(text),
        }
    }

    /// The edit that adds a rule to a file. It is refused if it would change what the other rules decide.
    pub fn addition(&self, file: &Path, list: Decision, rule: &str) -> Result<Change, RuleError> {
        match self.layers.iter().position(|layer| layer.path == file) {
            Some(layer) => self.adding(layer, list, rule).map(|(change, _)| change),
            None => Ok(Change::AddPermission { list, rule: rule.to_owned(), otherwise: None }),
        }
    }

    fn adding(&self, index: usize, list: Decision, rule: &str) -> Result<(Change, Self), RuleError> {
        check_pattern(rule)?;
        let error = |reason| RuleError { rule: rule.to_owned(), reason };
        let change =
            Change::AddPermission { list, rule: rule.to_owned(), otherwise: word_for_bash(&self.layers[..index]) };
        let mut layers = self.layers.to_vec();
        let Ok(edited) = edit::apply(std::slice::from_ref(&change), Some(&layers[index].text)) else {
            return Ok((change, self.clone()));
        };
        layers[index].text = edited.text.unwrap_or_default();
        layers[index].settings = Settings::parse(&layers[index].text);
        let changed = Self { rules: rules_of(&layers).into(), layers: layers.into(), ..self.clone() };
        if changed.rules_besides(rule) != self.rules_besides(rule) {
            return Err(error(
                "`bash` is one word in one file and a table in another, so other rules would change too; make both tables",
            ));
        }
        Ok((change, changed))
    }

    /// Those for commands, from the last that matches every command.
    fn deciding(&self) -> Vec<&Rule> {
        let mut rules = Vec::from_iter(self.rules.iter().filter(|it| wildcard::matches(&it.permission, BASH)));
        rules.split_off(rules.iter().rposition(|rule| rule.pattern == "*").unwrap_or(0))
    }

    fn rules_besides(&self, pattern: &str) -> Vec<(&str, Decision)> {
        let others = self.deciding().into_iter().filter(|rule| rule.pattern != pattern);
        others.map(|rule| (rule.pattern.as_str(), rule.decision)).collect()
    }
}

impl CommandRules for Policy {
    const ALSO_ALLOWS: &'static str = " In OpenCode, that includes a redirection, which can write any file.";

    fn decide(&self, command: &Command) -> Verdict {
        self.faults().first().map_or_else(|| self.judge(command), |fault| cannot_tell(fault, UNREADABLE))
    }

    fn blank(&self) -> Self {
        Self { project: self.project.clone(), home: self.home.clone(), ..Self::default() }
    }

    fn with_rule(&self, list: Decision, rule: &str) -> Result<Self, RuleError> {
        self.adding(self.own, list, rule).map(|(_, policy)| policy)
    }

    fn without_rule(&self, list: Decision, rule: &str) -> Self {
        let is_kept = |it: &&Rule| (it.permission.as_str(), it.pattern.as_str(), it.decision) != (BASH, rule, list);
        Self { rules: self.rules.iter().filter(is_kept).cloned().collect(), ..self.clone() }
    }

    fn holds(&self, list: Decision, rule: &str) -> bool {
        self.without_rule(list, rule).rules.len() < self.rules.len()
    }

    fn rule_for(command: &str, is_prefix: bool) -> String {
        if is_prefix { format!("{command} *") } else { command.to_owned() }
    }

    fn would_override(&self, rule: &str) -> bool {
        let restricts =
            |it: &&Rule| it.decision != Decision::Allow && it.pattern != "*" && wildcard::overlap(&it.pattern, rule);
        self.deciding().iter().any(|it| it.pattern == rule && restricts(it))
            || self
                .with_rule(Decision::Allow, rule)
                .map_or(true, |opened| opened.deciding().iter().take_while(|it| it.pattern != rule).any(restricts))
    }

    fn faults(&self) -> Vec<String> {
        let fault = |layer: &Layer| Some(format!("{}: {}", layer.path.display(), layer.settings.as_ref().err()?));
        self.layers.iter().filter_map(fault).collect()
    }

    fn reads(&self, file: &Path) -> bool {
        self.deciding().iter().any(|rule| self.layers[rule.layer].path == file)
    }

    fn audit(&self, commands: &[&Command], holds_secret: &dyn Fn(&str) -> bool) -> Vec<AuditItem> {
        super::audit::audit_policy(self, commands, holds_secret)
    }
}
