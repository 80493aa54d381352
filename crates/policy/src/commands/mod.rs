//! What the rules of Gemini CLI and OpenCode have in common. Both are matched against a command's source text, and
//! failstream judges only their shell commands.

mod line;
mod open;

use std::fmt::Debug;
use std::path::Path;

pub use line::Command;
pub(crate) use line::{Part, Syntax};

use crate::programs::form_words;
use crate::{AuditItem, Cause, Choice, Decision, Gap, Prompt, RuleError, Verdict};

/// One agent's rules in one project. Cheap to clone.
pub trait CommandRules: Clone + Debug + Send + Sync + 'static {
    /// What else any allow rule of this agent lets through, as a sentence that starts with a space.
    const ALSO_ALLOWS: &'static str = "";

    /// What the client does with a command. When that cannot be told, the answer is to ask.
    fn decide(&self, command: &Command) -> Verdict;

    /// As if no file held a rule.
    #[must_use]
    fn blank(&self) -> Self;

    /// A copy with one more rule, at the place where `accept` would write it.
    fn with_rule(&self, list: Decision, rule: &str) -> Result<Self, RuleError>;

    /// A copy in which this rule is not in force, whichever files hold it.
    #[must_use]
    fn without_rule(&self, list: Decision, rule: &str) -> Self;

    /// Whether some file holds this rule.
    fn holds(&self, list: Decision, rule: &str) -> bool;

    /// The rule for a command of plain words: as it stands, or with any further arguments.
    fn rule_for(command: &str, is_prefix: bool) -> String;

    /// Whether this allow rule, once added, could win against a narrower rule that asks or denies.
    fn would_override(&self, rule: &str) -> bool;

    /// A message for each file that counts, and whose rules are not known.
    fn faults(&self) -> Vec<String>;

    /// Whether the client takes rules from this file.
    fn reads(&self, file: &Path) -> bool;

    /// Audits every file, the gravest kinds first. Without `commands`, no rule counts as unused.
    fn audit(&self, commands: &[&Command], holds_secret: &dyn Fn(&str) -> bool) -> Vec<AuditItem>;

    /// A copy with more rules.
    fn with_rules<'a>(&self, list: Decision, rules: impl IntoIterator<Item = &'a String>) -> Result<Self, RuleError> {
        rules.into_iter().try_fold(self.clone(), |policy, rule| policy.with_rule(list, rule))
    }

    /// The rule for the commands that start with `form`, such as `git push`. `None` unless its words are plain.
    fn rule_for_form(form: &str) -> Option<String> {
        form_words(form).map(|_| Self::rule_for(form, true))
    }

    /// The narrowest safe rules that remove the most prompts, each needed in at least `min_sessions` sessions.
    fn choose_allow_rules(&self, prompts: &[Prompt<Command, ()>], min_sessions: usize) -> Choice {
        crate::choice::Openable::choose(self, prompts, min_sessions)
    }
}

/// The verdict for these gaps, in a call that no rule denies.
pub(crate) fn asking(uncovered: Vec<Gap>) -> Verdict {
    Verdict { decision: Decision::Ask, rule: None, file: None, reason: Gap::summary(&uncovered), uncovered }
}

pub(crate) fn cannot_tell(part: &str, why: &'static str) -> Verdict {
    asking(vec![Gap::new(part, Cause::Unchecked(why))])
}

pub(crate) const UNREADABLE: &str = "a call while a rules file cannot be read";
pub(crate) const UNPARSED: &str = "a line that does not parse";
