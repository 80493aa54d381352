//! The little of a call that shows which rules cannot bear on it, so that it need not be parsed or judged again.

use super::call::Action;
use super::rule::Target;
use super::{Call, Policy};
use crate::Decision;

/// What is left of a [`Call`] besides the text of its command.
#[derive(Debug, Clone)]
pub struct Outline {
    is_command: bool,
    /// It cannot be checked against restrictions, so any one of them may make it ask.
    is_doubtful: bool,
    /// What rules may be matched against, and the command does not spell out.
    hidden: Box<str>,
}

impl Outline {
    /// `command` is any text that the caller keeps and gives to [`Policy::may_touch`]; best, the call's command.
    pub fn of(call: &Call, command: &str) -> Self {
        let Action::Run(line) = &call.action else {
            let is_doubtful = matches!(call.action, Action::Unreadable | Action::Foreign);
            return Self { is_command: false, is_doubtful, hidden: Box::default() };
        };
        let texts = line.parts.iter().flat_map(|part| part.unspelled_words()).chain([line.text.as_str()]);
        let hidden = texts.filter(|text| !command.contains(text)).collect::<Vec<_>>().join(" ");
        Self { is_command: true, is_doubtful: line.may_run_anything(), hidden: hidden.into() }
    }
}

impl Policy {
    /// False if adding these rules to any policy leaves the call's decision as it is. Far quicker than a decision.
    pub fn may_touch(&self, outline: &Outline, command: &str) -> bool {
        self.entries.iter().map(|entry| &entry.rule).any(|rule| match &rule.target {
            _ if outline.is_doubtful && rule.list != Decision::Allow => true,
            Target::Command(pattern) => {
                let start = pattern.head().split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
                outline.is_command && (command.contains(start) || outline.hidden.contains(start))
            }
            Target::Path(_) => true,
            _ => !outline.is_command || rule.names("Bash"),
        })
    }
}
