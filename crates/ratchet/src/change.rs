//! What a proposal would write.

use std::path::PathBuf;

use failstream_policy::{Decision, edit};
use serde::{Deserialize, Serialize};

use crate::hook::HookLesson;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RuleAction {
    Allow,
    Deny,
    Remove,
}

/// What would be written. The ledger stores it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub rules: Vec<String>,
    pub rule_action: Option<RuleAction>,
    pub instruction: Option<String>,
    pub setting: Option<Setting>,
    pub script: Option<Script>,
    pub removal: Option<Removal>,
    /// A command for the client to run when a turn ends.
    pub stop_hook: Option<String>,
    pub delegate: Option<DelegateTools>,
    /// Skills that the model is no longer told of.
    #[serde(default)]
    pub hidden_skills: Vec<String>,
    pub hook: Option<HookLesson>,
}

/// The tools that a type of delegate is left with, and the file that defines it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DelegateTools {
    pub file: PathBuf,
    pub tools: Vec<String>,
}

/// Where the rules that are to be removed stand.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Removal {
    pub file: PathBuf,
    pub list: Decision,
    /// True for a rule that is merely repeated.
    pub keeps_first: bool,
    /// The rules as written, if they differ from those that are shown and stored, which have their secrets left out.
    #[serde(skip)]
    pub(crate) unmasked: Option<Vec<String>>,
}

/// An environment variable in the agent's settings.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub name: String,
    pub value: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Script {
    /// Relative to the project.
    pub path: String,
    pub content: String,
}

impl Change {
    /// The rules that it adds, each with its decision.
    pub(crate) fn new_rules(&self) -> impl Iterator<Item = (Decision, &String)> {
        let list = if self.rule_action == Some(RuleAction::Allow) { Decision::Allow } else { Decision::Deny };
        self.rules.iter().filter(|_| self.removal.is_none()).map(move |rule| (list, rule))
    }

    /// Its edits of a JSON settings file.
    pub(crate) fn settings_edits(&self) -> Vec<edit::Change> {
        let written = self.removal.as_ref().and_then(|removal| removal.unmasked.as_ref()).unwrap_or(&self.rules);
        let rules = written.iter().cloned().map(|rule| match (&self.removal, self.rule_action) {
            (Some(removal), _) if removal.keeps_first => edit::Change::RemoveRepeats { list: removal.list, rule },
            (Some(removal), _) => edit::Change::RemoveRule { list: removal.list, rule },
            (None, Some(RuleAction::Allow)) => edit::Change::AddRule { list: Decision::Allow, rule },
            (None, _) => edit::Change::AddRule { list: Decision::Deny, rule },
        });
        let setting = self.setting.clone().map(|it| edit::Change::SetEnv { name: it.name, value: it.value });
        rules
            .chain(setting)
            .chain(self.hidden_skills.iter().cloned().map(|name| edit::Change::HideSkill { name }))
            .chain(self.stop_hook.clone().map(|command| edit::Change::AddStopHook { command }))
            .collect()
    }
}
