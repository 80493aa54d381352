//! Finds rules that do nothing, and rules that do too much.

mod flaws;
mod overlap;

use std::borrow::Cow;
use std::collections::HashSet;

use super::judge::Judge;
use super::rule::Rule;
use super::{Call, Mode, Policy, SettingsFile};
use crate::audit::{ANY_PROGRAM, HOLDS_SECRET, UNUSED};
use crate::edit::Change;
use crate::{AuditItem, AuditKind, Decision, Scope};

/// A rule as it stands in a file.
struct Written<'a> {
    file: &'a SettingsFile,
    list: Decision,
    position: usize,
    text: &'a str,
    has_secret: bool,
    /// Or why it is dead.
    rule: Result<Rule, &'static str>,
    in_force: bool,
}

impl Written<'_> {
    /// Other projects may need the user's and the managed rules.
    fn must_be_used(&self) -> bool {
        self.list == Decision::Allow && self.in_force && !matches!(self.file.scope, Scope::User | Scope::Managed)
    }
}

impl Policy {
    /// Audits every settings file, the gravest kinds first.
    ///
    /// `calls` are this project's calls. Without any, no rule counts as unused; the user's and the
    /// managed rules never do, since other projects may need them. `holds_secret` is asked about each rule's text.
    pub fn audit<'a>(
        &self,
        calls: impl IntoIterator<Item = &'a Call>,
        holds_secret: impl Fn(&str) -> bool,
    ) -> Vec<AuditItem> {
        self.audit_lazily(calls.into_iter().map(Cow::Borrowed), holds_secret)
    }

    /// As [`Self::audit`], for calls that are parsed only if some rule may be unused.
    pub fn audit_lazily<'a>(
        &self,
        calls: impl IntoIterator<Item = Cow<'a, Call>>,
        holds_secret: impl Fn(&str) -> bool,
    ) -> Vec<AuditItem> {
        let mut items = Vec::new();
        let mut rules = Vec::new();
        for file in self.files() {
            items.extend(self.ignored_file(file));
            for list in Decision::ALL {
                let in_force = list != Decision::Allow || !(file.untrusted || self.ignores_allow_rules_in(file.scope));
                rules.extend(file.rules(list).enumerate().map(|(position, text)| {
                    let rule = self.live_rule(text, list);
                    Written { file, list, position, text, has_secret: holds_secret(text), rule, in_force }
                }));
            }
        }
        let used = if rules.iter().any(Written::must_be_used) { self.used_rules(calls) } else { None };
        for written in &rules {
            let Some((kind, reason)) = fault(written, &rules, used.as_ref()) else { continue };
            items.push(AuditItem {
                kind,
                rule: Some(if written.has_secret { masked(written) } else { written.text.to_owned() }),
                list: Some(written.list),
                position: Some(written.position),
                file: written.file.path.clone(),
                scope: written.file.scope,
                reason,
                safe_to_remove: is_safe_to_remove(written, kind, &rules),
            });
        }
        items.sort_by_key(|item| item.kind);
        items
    }

    /// The change to `item.file` that removes an item of this policy's audit. `None` for a whole file.
    ///
    /// For a rule with a secret, the change and its receipt hold that secret.
    pub fn removal(&self, item: &AuditItem) -> Option<Change> {
        let (list, position) = (item.list?, item.position?);
        let file = self.files().iter().find(|file| file.path == item.file)?;
        let rule = file.rules(list).nth(position)?.to_owned();
        let is_repeat =
            item.kind == AuditKind::Duplicate && file.rules(list).take(position).any(|earlier| earlier == rule);
        Some(if is_repeat { Change::RemoveRepeats { list, rule } } else { Change::RemoveRule { list, rule } })
    }

    fn ignored_file(&self, file: &SettingsFile) -> Option<AuditItem> {
        let reason = match &file.voided {
            Some(cause) => format!("the client ignores the whole file, deny rules included: {cause}"),
            None if file.rules(Decision::Allow).next().is_none() => return None,
            None if self.ignores_allow_rules_in(file.scope) => "the managed settings void its allow rules".to_owned(),
            None if file.untrusted => "its allow rules are ignored until the workspace is trusted".to_owned(),
            None => return None,
        };
        Some(AuditItem::ignored_file(&file.path, file.scope, reason))
    }

    pub(super) fn live_rule(&self, text: &str, list: Decision) -> Result<Rule, &'static str> {
        let rule = Rule::parse(text, list).map_err(|error| error.reason)?;
        flaws::never_matches(&rule, &self.project).map_or(Ok(rule), Err)
    }

    /// The text of each allow rule that matches some call. `None` without calls.
    fn used_rules<'a>(&self, calls: impl IntoIterator<Item = Cow<'a, Call>>) -> Option<HashSet<String>> {
        let mut used = None;
        for call in calls {
            let used = used.get_or_insert_with(HashSet::new);
            let matched = Judge::new(self, &call, Mode::Default).matched;
            used.extend(
                matched.iter().filter(|entry| entry.rule.list == Decision::Allow).map(|entry| entry.rule.text.clone()),
            );
        }
        used
    }
}

fn fault(written: &Written, all: &[Written], used: Option<&HashSet<String>>) -> Option<(AuditKind, String)> {
    if written.has_secret {
        return Some((AuditKind::Secret, HOLDS_SECRET.to_owned()));
    }
    let rule = match &written.rule {
        Ok(rule) => rule,
        Err(reason) => return Some((AuditKind::Dead, (*reason).to_owned())),
    };
    let allows = written.list == Decision::Allow;
    if allows && rule.allows_any_program() {
        return Some((AuditKind::AnyProgram, ANY_PROGRAM.to_owned()));
    }
    let naming = |other: &Written| format!("the {} rule {} in {}", other.list, other.text, other.file.path.display());
    if let Some(other) = all.iter().find(|other| overlap::repeats(written, other)) {
        return Some((AuditKind::Duplicate, format!("it means the same as {}", naming(other))));
    }
    if let Some(other) = all.iter().find(|other| overlap::shadows(other, written)) {
        return Some((AuditKind::Shadowed, format!("{} decides every call that it matches", naming(other))));
    }
    if let Some(reason) = flaws::junk(rule).filter(|_| allows) {
        return Some((AuditKind::Junk, reason.to_owned()));
    }
    let shows_use = !rule.is_exception() && !rule.is_unjudged();
    let is_unused = written.must_be_used() && shows_use && !used?.contains(written.text);
    is_unused.then(|| (AuditKind::Unused, UNUSED.to_owned()))
}

fn is_safe_to_remove(written: &Written, kind: AuditKind, all: &[Written]) -> bool {
    // An exception takes paths out of the rules before it, so with one about, each rule's place matters.
    let is_path_rule = written.rule.as_ref().is_ok_and(Rule::is_about_paths);
    let has_exception =
        all.iter().any(|other| other.list == written.list && other.rule.as_ref().is_ok_and(Rule::is_exception));
    let stays_in_file =
        || all.iter().any(|other| other.file.path == written.file.path && overlap::repeats(written, other));
    written.file.scope != Scope::Managed
        && !(is_path_rule && has_exception)
        && (written.list == Decision::Allow || (kind == AuditKind::Duplicate && stays_in_file()))
}

/// A secret can be anywhere in the text, so only a well-known tool's name is kept.
fn masked(written: &Written) -> String {
    let tool =
        ["Bash", "Read", "Edit", "WebFetch"].into_iter().find(|tool| written.text.starts_with(&format!("{tool}(")));
    tool.map_or_else(|| "…".to_owned(), |tool| format!("{tool}(…)"))
}
