//! What an edit did, and how to take it back.

use serde::{Deserialize, Serialize};

use super::hook::Hook;
use super::{Change, EditError, block, delegate, permissions, policies, rules, settings};
use crate::Decision;

/// The record of one [`apply`](super::apply). Of the old file it holds only the span that changed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    created_file: bool,
    /// Tells whether the file is still as the edit left it.
    fingerprint: String,
    /// The new text's bytes from `start` to `end` stand where `replaced` stood.
    start: usize,
    end: usize,
    replaced: String,
    steps: Vec<Step>,
    /// All that was asked for, also what the file held already. The first release did not record it.
    #[serde(default)]
    changes: Vec<Change>,
}

/// A change that took effect, in terms that survive later edits to the file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub(super) enum Step {
    /// `created` counts the enclosing lists and objects that had to be made.
    AddedRule {
        list: Decision,
        rule: String,
        created: usize,
    },
    RemovedRule {
        list: Decision,
        rule: String,
        positions: Vec<usize>,
        kept: usize,
    },
    /// `previous` is JSON.
    SetEnv {
        name: String,
        value: String,
        previous: Option<String>,
        created: usize,
    },
    HidSkill {
        name: String,
        previous: Option<String>,
        created: usize,
    },
    AddedStopHook {
        command: String,
        created: usize,
    },
    AddedHook {
        event: String,
        command: String,
        timeout: u32,
        created: usize,
    },
    /// `previous` is the lines that `line` replaced.
    SetTools {
        line: String,
        previous: String,
    },
    /// `owns_file` says that the file held nothing but such rules.
    AppendedRule {
        rule: String,
        owns_file: bool,
    },
    AppendedPolicy {
        list: Decision,
        rule: String,
    },
    /// `was` is about the values of `permission` and of `bash`.
    AddedPermission {
        list: Decision,
        rule: String,
        otherwise: Option<Decision>,
        previous: Option<String>,
        was: [permissions::Was; 2],
    },
    /// `owns_file` says that the file held nothing but the block.
    AddedLine {
        line: String,
        owns_file: bool,
    },
}

impl Receipt {
    pub(super) fn new(old: Option<&str>, new: &str, changes: &[Change], steps: Vec<Step>) -> Self {
        let before = old.unwrap_or_default();
        let start = shared_bytes(before.chars(), new.chars());
        let tail = shared_bytes(before[start..].chars().rev(), new[start..].chars().rev());
        Self {
            created_file: old.is_none(),
            fingerprint: fingerprint(new),
            start,
            end: new.len() - tail,
            replaced: before[start..before.len() - tail].to_owned(),
            steps,
            changes: changes.to_vec(),
        }
    }

    /// Whether the file already was as the changes would make it.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// The changes that took effect.
    pub fn made(&self) -> Vec<Change> {
        self.steps.iter().map(Step::change).collect()
    }

    /// The changes that the edit stands for, whether it made them or found them made.
    pub fn wanted(&self) -> Vec<Change> {
        if self.changes.is_empty() { self.made() } else { self.changes.iter().map(Change::bare).collect() }
    }

    /// Records that the edit found this change made.
    pub fn rely_on(&mut self, change: Change) {
        self.changes = self.wanted();
        self.changes.push(change);
    }

    /// Whether undoing would restore exact bytes.
    pub(super) fn fits(&self, current: Option<&str>) -> bool {
        self.is_empty() || current.is_some_and(|text| fingerprint(text) == self.fingerprint)
    }

    /// The text without this edit; `None` when the file should not exist.
    ///
    /// A file that was not touched since gets its exact bytes back. In any other, only this edit is
    /// taken back, and only as far as it still stands: a value that was changed since is kept.
    pub fn undo(&self, current: Option<&str>) -> Result<Option<String>, EditError> {
        let Some(current) = current else { return Ok(None) };
        if self.is_empty() {
            return Ok(Some(current.to_owned()));
        }
        if fingerprint(current) == self.fingerprint
            && let (Some(head), Some(tail)) = (current.get(..self.start), current.get(self.end..))
        {
            return Ok((!self.created_file).then(|| [head, &self.replaced, tail].concat()));
        }
        self.revert(current, &[])
    }

    /// Takes back each step that still stands, except those that make one of the `kept` changes.
    pub(super) fn revert(&self, current: &str, kept: &[Change]) -> Result<Option<String>, EditError> {
        let mut text = current.to_owned();
        for step in self.steps.iter().rev().filter(|step| !kept.contains(&step.change())) {
            step.revert(&mut text)?;
        }
        let owns_file = self.steps.iter().any(|step| {
            matches!(step, Step::AddedLine { owns_file: true, .. } | Step::AppendedRule { owns_file: true, .. })
        });
        let is_spent = (self.created_file || owns_file) && text != current && matches!(text.trim(), "" | "{}");
        Ok((!is_spent).then_some(text))
    }
}

impl Change {
    /// Without what depends on the file that it went into, so that equal changes compare equal.
    fn bare(&self) -> Self {
        match self {
            Self::AddLine { line, .. } => Self::AddLine { line: line.trim().to_owned(), imports: Vec::new() },
            other => other.clone(),
        }
    }
}

impl Step {
    fn change(&self) -> Change {
        match self.clone() {
            Self::AddedRule { list, rule, .. } => Change::AddRule { list, rule },
            Self::RemovedRule { list, rule, kept: 0, .. } => Change::RemoveRule { list, rule },
            Self::RemovedRule { list, rule, .. } => Change::RemoveRepeats { list, rule },
            Self::HidSkill { name, .. } => Change::HideSkill { name },
            Self::SetEnv { name, value, .. } => Change::SetEnv { name, value },
            Self::AddedStopHook { command, .. } => Change::AddStopHook { command },
            Self::AddedHook { event, command, timeout, .. } => Change::AddHook { event, command, timeout },
            Self::SetTools { line, .. } => {
                Change::SetTools { tools: line.trim_start_matches("tools: ").split(", ").map(str::to_owned).collect() }
            }
            Self::AppendedRule { rule, .. } => Change::AppendRule { rule },
            Self::AppendedPolicy { list, rule } => Change::AppendPolicy { list, rule },
            Self::AddedPermission { list, rule, otherwise, .. } => Change::AddPermission { list, rule, otherwise },
            Self::AddedLine { line, .. } => Change::AddLine { line, imports: Vec::new() },
        }
    }

    fn revert(&self, text: &mut String) -> Result<(), EditError> {
        match self {
            Self::AddedRule { list, rule, created } => settings::withdraw_rule(text, *list, rule, *created),
            Self::RemovedRule { list, rule, positions, kept } => {
                settings::restore_rule(text, *list, rule, positions, *kept)
            }
            Self::HidSkill { name, previous, created } => {
                settings::restore_text(text, settings::SKILLS, name, settings::HIDDEN, previous.as_deref(), *created)
            }
            Self::SetEnv { name, value, previous, created } => {
                settings::restore_text(text, "env", name, value, previous.as_deref(), *created)
            }
            Self::AddedStopHook { command, created } => Hook::stop(command).withdraw(text, *created),
            Self::AddedHook { event, command, timeout, created } => {
                Hook { event, command, timeout: Some(*timeout) }.withdraw(text, *created)
            }
            Self::SetTools { line, previous } => {
                delegate::restore_tools(text, line, previous);
                Ok(())
            }
            Self::AppendedRule { rule, .. } => {
                rules::withdraw_rule(text, rule);
                Ok(())
            }
            Self::AppendedPolicy { list, rule } => policies::withdraw(text, *list, rule),
            Self::AddedPermission { list, rule, otherwise, previous, was } => {
                permissions::withdraw(text, *list, rule, *otherwise, previous.as_deref(), *was)
            }
            Self::AddedLine { line, .. } => block::remove_line(text, line),
        }
    }
}

fn shared_bytes(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum()
}

/// FNV-1a, because the standard hasher may change between releases and receipts outlive them.
fn fingerprint(text: &str) -> String {
    let hash = text
        .bytes()
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    format!("{}-{hash:016x}", text.len())
}
