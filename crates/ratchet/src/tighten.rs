//! `tighten`: what an audit of the settings found, as rules to remove.

use std::collections::{BTreeMap, BTreeSet};

use failstream_policy::{AuditItem, AuditKind, Scope, edit};

use crate::agent::{Rules, SecretTest};
use crate::change::{Change, Removal, RuleAction};
use crate::evidence::Savings;
use crate::project::Project;
use crate::proposal::{Draft, Force, Proposal};
use crate::template::{Origin, Template};

/// A risk ranks with a dollar, or about ten wasted steps; mere clutter comes last.
const WORTH_OF_A_RISK: u64 = 1_000_000;

/// Empty for an agent that has no rules.
pub fn audit(project: &Project, holds_secret: SecretTest) -> Vec<AuditItem> {
    project.workspace.rules.audit(&project.distinct_calls(), holds_secret)
}

/// One proposal for each fault of each list in the files of `scopes`.
pub(crate) fn propose(
    project: &Project,
    scopes: &[Scope],
    holds_secret: SecretTest,
    min_sessions: usize,
) -> Vec<Proposal> {
    let policy = &*project.workspace.rules;
    let sessions = project.calls.iter().map(|call| &call.session_id).collect::<BTreeSet<_>>().len();
    let mut items = audit(project, holds_secret);
    items.retain(|item| scopes.contains(&item.scope) && (item.kind != AuditKind::Unused || sessions >= min_sessions));
    let mut groups: BTreeMap<_, Vec<&AuditItem>> = BTreeMap::new();
    for item in &items {
        let keeps_first = matches!(policy.removal(item), Some(edit::Change::RemoveRepeats { .. }));
        groups.entry((item.kind, &item.file, item.list, item.safe_to_remove, keeps_first)).or_default().push(item);
    }
    let proposals = groups.into_iter().map(|((kind, file, list, is_safe, keeps_first), items)| {
        let rules: Vec<String> = items.iter().filter_map(|item| item.rule.clone()).collect();
        let shown = project.workspace.shown(file);
        let explain = |item: &&AuditItem| match &item.rule {
            Some(rule) => format!("`{}`: {}.", rule.replace('`', "'"), item.reason),
            None => format!("In `{shown}`, {}.", item.reason),
        };
        let mut notes: Vec<String> = items.iter().map(explain).collect();
        let subject = format!("{kind:?}\n{shown}\n{list:?}\n{}", rules.join("\n"));
        let what =
            format!("{} {}{}", rules.len(), list.map(|it| format!("{it} rule")).unwrap_or_default(), plural(&rules));
        let (title, change) = match list.filter(|_| is_safe) {
            Some(_) if policy.removal(items[0]).is_none() => {
                notes.push("failstream does not remove this agent's rules, so this needs an edit by hand.".to_owned());
                (format!("Remove {what} from `{shown}`: {}", fault(kind)), Change::default())
            }
            Some(list) => {
                let unmasked = Some(unmasked(policy, &items)).filter(|written| *written != rules);
                let removal = Removal { file: file.clone(), list, keeps_first, unmasked };
                let change = Change {
                    rules,
                    rule_action: Some(RuleAction::Remove),
                    removal: Some(removal),
                    ..Change::default()
                };
                (format!("Remove {what} from `{shown}`: {}", fault(kind)), change)
            }
            None => {
                notes.push("Only you know what was meant, so this needs an edit by hand.".to_owned());
                let title =
                    if rules.is_empty() { format!("Mend `{shown}`") } else { format!("Mend {what} in `{shown}`") };
                (format!("{title}: {}", fault(kind)), Change::default())
            }
        };
        match kind {
            AuditKind::Unused => {
                notes.push(format!("The history holds {} calls in {sessions} sessions.", project.calls.len()))
            }
            AuditKind::Secret => {
                notes.push("The ledger keeps the old file for `undo`, so replace the secret too.".to_owned())
            }
            _ => {}
        }
        let origin = Origin::new(Template::Tighten, subject, None);
        let is_risk = matches!(kind, AuditKind::IgnoredFile | AuditKind::Secret | AuditKind::AnyProgram) || !is_safe;
        Proposal {
            files: vec![shown],
            force: Force::Binds,
            saves: Savings::of(&[]),
            worth: if is_risk { WORTH_OF_A_RISK } else { 0 },
            ..project.propose(Draft { title, change, notes }, origin, &[])
        }
    });
    proposals.collect()
}

fn unmasked(policy: &dyn Rules, items: &[&AuditItem]) -> Vec<String> {
    let rule = |item: &&AuditItem| match policy.removal(item)? {
        edit::Change::RemoveRule { rule, .. } | edit::Change::RemoveRepeats { rule, .. } => Some(rule),
        _ => None,
    };
    items.iter().filter_map(rule).collect()
}

fn plural(rules: &[String]) -> &'static str {
    if rules.len() == 1 { "" } else { "s" }
}

fn fault(kind: AuditKind) -> &'static str {
    match kind {
        AuditKind::IgnoredFile => "the client ignores its rules",
        AuditKind::Secret => "a secret is written there",
        AuditKind::Dead => "no call can match",
        AuditKind::AnyProgram => "any program may run unasked",
        AuditKind::Duplicate => "another rule says the same",
        AuditKind::Shadowed => "another rule always decides first",
        AuditKind::Junk => "left over from one-off approvals",
        AuditKind::Unused => "no stored call matches",
    }
}
