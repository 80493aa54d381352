//! What the client does with one call.

use std::fmt;

use serde::Serialize;

use super::call::{Shape, usual_wrappings};
use super::policy::Entry;
use super::{Approval, Call, Mode, Policy, script};
use crate::{Cause, Decision, Gap, Verdict};

const OPAQUE: &str = "a script with more than plain words, pipes and lists";
const FORCED_REMOVAL: &str = "a forced removal in a script that is not plain";

/// What happens to a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    /// It runs unasked, outside the sandbox.
    Allow,
    /// It runs unasked, inside the sandbox.
    Sandboxed,
    /// The person is asked.
    Ask,
    /// It is refused.
    Deny,
}

impl From<Fate> for Decision {
    fn from(fate: Fate) -> Self {
        match fate {
            Fate::Allow | Fate::Sandboxed => Self::Allow,
            Fate::Ask => Self::Ask,
            Fate::Deny => Self::Deny,
        }
    }
}

impl fmt::Display for Fate {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl Policy {
    /// What the client does with a call. When that cannot be told, the answer is to ask.
    pub fn decide(&self, call: &Call, mode: Mode) -> Verdict<Fate> {
        if let Some(fault) = self.faults().next() {
            return cannot_tell(&fault, "a call while a rules file cannot be read");
        }
        if call.is_escalated && mode.approval != Approval::OnRequest {
            return verdict(Fate::Deny, None, "the approval policy refuses every request to leave the sandbox");
        }
        let needs_rule = mode.approval == Approval::Untrusted || (call.is_escalated && !mode.has_full_access);
        match &call.shape {
            Shape::Commands(commands) => self.decide_commands(commands, needs_rule, mode),
            Shape::Opaque { script, .. } if usual_wrappings(script).any(|words| self.strictest(&words).is_some()) => {
                cannot_tell(script, "a script whose rule depends on the shell that runs it")
            }
            Shape::Opaque { script, forces_removal } if needs_rule || *forces_removal => {
                let shape = if needs_rule { OPAQUE } else { FORCED_REMOVAL };
                asking(vec![Gap::new(script, Cause::Unchecked(shape))], None, mode)
            }
            Shape::Opaque { .. } => unruled(&format!("no rule applies inside {OPAQUE}"), mode),
            Shape::Unreadable { part, why } => cannot_tell(part, why),
        }
    }

    fn decide_commands(&self, commands: &[Vec<String>], needs_rule: bool, mode: Mode) -> Verdict<Fate> {
        let entries: Vec<Option<&Entry>> = commands.iter().map(|words| self.strictest(words)).collect();
        let first = |decision| entries.iter().flatten().copied().find(|entry| entry.rule.decision == decision);
        if let Some(entry) = first(Decision::Deny) {
            return verdict(Fate::Deny, Some(entry), format!("{} forbids it", entry.rule));
        }
        let gap = |(index, words): (usize, &Vec<String>)| {
            let cause = match entries[index] {
                Some(entry) if entry.rule.decision == Decision::Ask => Cause::AskRule,
                None if needs_rule || script::forces_removal(words, 0) => Cause::NoRule,
                _ => return None,
            };
            Some(Gap { command: Some(index), ..Gap::new(words.join(" "), cause) })
        };
        let gaps: Vec<Gap> = commands.iter().enumerate().filter_map(gap).collect();
        match entries.iter().position(Option::is_none) {
            _ if !gaps.is_empty() => asking(gaps, first(Decision::Ask), mode),
            Some(index) => unruled(&Gap::new(commands[index].join(" "), Cause::NoRule).to_string(), mode),
            None => {
                verdict(Fate::Allow, first(Decision::Allow), "rules allow every part, so it runs outside the sandbox")
            }
        }
    }
}

fn verdict(decision: Fate, entry: Option<&Entry>, reason: impl Into<String>) -> Verdict<Fate> {
    let (rule, file) = (entry.map(|entry| entry.rule.to_string()), entry.and_then(|entry| entry.file.clone()));
    Verdict { decision, rule, file, reason: reason.into(), uncovered: Vec::new() }
}

fn unruled(why: &str, mode: Mode) -> Verdict<Fate> {
    if mode.has_full_access {
        verdict(Fate::Allow, None, format!("{why}, but the sandbox is off"))
    } else {
        verdict(Fate::Sandboxed, None, format!("{why}, so it runs in the sandbox"))
    }
}

fn asking(uncovered: Vec<Gap>, entry: Option<&Entry>, mode: Mode) -> Verdict<Fate> {
    let reason = Gap::summary(&uncovered);
    let verdict = match mode.approval {
        Approval::Never => {
            verdict(Fate::Deny, entry, format!("the approval policy `never` refuses what would ask: {reason}"))
        }
        _ => verdict(Fate::Ask, entry, reason),
    };
    Verdict { uncovered, ..verdict }
}

fn cannot_tell(part: &str, why: &'static str) -> Verdict<Fate> {
    asking(vec![Gap::new(part, Cause::Unchecked(why))], None, Mode::default())
}
