//! The audit of rules about which their agent's matcher has already told what it knows.

use std::path::Path;

use super::{ANY_PROGRAM, AuditItem, AuditKind, HOLDS_SECRET, MAX_REUSABLE_BYTES, ONE_OFF, UNUSED};
use crate::{Decision, Scope};

/// A rule in force.
pub(crate) struct Listed<'a> {
    pub text: String,
    pub list: Decision,
    pub file: &'a Path,
    pub scope: Scope,
    /// Why it can match no call.
    pub flaw: Option<&'static str>,
    pub covers_any_program: bool,
    /// There are recorded calls that would show its use, and it matches none of them.
    pub is_unused: bool,
}

/// `preempts(a, b)` says whether the rule at `a` decides every call that the one at `b` matches.
pub(crate) fn audit(
    mut items: Vec<AuditItem>,
    rules: &[Listed],
    preempts: impl Fn(usize, usize) -> bool,
    holds_secret: &dyn Fn(&str) -> bool,
) -> Vec<AuditItem> {
    let shown = |rule: &Listed| if holds_secret(&rule.text) { "…".to_owned() } else { rule.text.clone() };
    for (index, rule) in rules.iter().enumerate() {
        // A teammate lacks the user's rules, and another project lacks this one's.
        let is_always_there = |other: &Listed| other.scope == rule.scope || other.scope == Scope::Managed;
        let mut others = rules.iter().enumerate().filter(|(at, other)| *at != index && other.flaw.is_none());
        let ahead = others.find(|(at, other)| is_always_there(other) && preempts(*at, index)).map(|it| it.1);
        let naming = |other: &Listed| format!("the {} rule {} in {}", other.list, shown(other), other.file.display());
        let allows = rule.list == Decision::Allow;
        let (kind, reason) = match (rule.flaw, ahead) {
            _ if holds_secret(&rule.text) => (AuditKind::Secret, HOLDS_SECRET.to_owned()),
            (Some(flaw), _) => (AuditKind::Dead, flaw.to_owned()),
            _ if allows && rule.covers_any_program => (AuditKind::AnyProgram, ANY_PROGRAM.to_owned()),
            (_, Some(other)) if (&other.text, other.list) == (&rule.text, rule.list) => {
                (AuditKind::Duplicate, format!("it means the same as {}", naming(other)))
            }
            (_, Some(other)) => (AuditKind::Shadowed, format!("{} decides every call that it matches", naming(other))),
            _ if allows && rule.text.len() > MAX_REUSABLE_BYTES => (AuditKind::Junk, ONE_OFF.to_owned()),
            _ if allows && rule.is_unused && rule.scope == Scope::Project => (AuditKind::Unused, UNUSED.to_owned()),
            _ => continue,
        };
        let is_repeat = kind == AuditKind::Duplicate && ahead.is_some_and(|other| other.file == rule.file);
        items.push(AuditItem {
            kind,
            rule: Some(shown(rule)),
            list: Some(rule.list),
            position: Some(rules[..index].iter().filter(|it| (it.file, it.list) == (rule.file, rule.list)).count()),
            file: rule.file.to_owned(),
            scope: rule.scope,
            reason,
            safe_to_remove: rule.scope != Scope::Managed && (allows || is_repeat),
        });
    }
    items.sort_by_key(|item| item.kind);
    items
}
