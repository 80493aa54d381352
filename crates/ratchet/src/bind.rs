//! An accepted instruction that the agent went on ignoring, proposed again as a deny rule.

use failstream_policy::Decision;

use crate::change::{Change, RuleAction};
use crate::close::{NO_SECURITY, deny_rule};
use crate::comparison::Verdict;
use crate::effect::Effect;
use crate::history::PastCall;
use crate::ledger::Standing;
use crate::project::Project;
use crate::proposal::{Draft, Proposal};
use crate::template::{Origin, Template};

/// Later sessions that must have ignored the instruction.
const MIN_SESSIONS: u64 = 3;

pub(crate) fn propose(project: &Project, accepted: &Standing, effect: &Effect) -> Option<Proposal> {
    let Origin { template, subject, fix, .. } = &accepted.proposal.origin;
    let is_ignored = effect.after.failures >= MIN_SESSIONS && effect.verdict != Verdict::Helped;
    if !is_ignored || !accepted.proposal.change.rules.is_empty() || accepted.proposal.is_in_hook() {
        return None;
    }
    let calls: Vec<&PastCall> = effect.later_failures.iter().filter_map(|call_id| project.call(call_id)).collect();
    if calls.iter().all(|call| project.workspace.rules.decide(call) == Decision::Deny) {
        return None;
    }
    let boundary = accepted.proposal.origin.boundary()?;
    let rules = match (template, project.workspace.capabilities().wildcard_rule) {
        (Template::Flag, Some(wildcard_rule)) => {
            flag_rules(project.workspace.rules.deny_rule(&boundary)?, subject, wildcard_rule)?
        }
        // A rule for the mistake must not cover its remedy.
        (Template::Command | Template::Rewrite, _)
            if fix.as_ref().is_some_and(|fix| fix.starts_with(&format!("{subject} "))) =>
        {
            return None;
        }
        _ => vec![deny_rule(project, &boundary, &calls)?],
    };
    let ignored = format!(
        "The instruction of {} was ignored in {} of {} later sessions.",
        effect.id, effect.after.failures, effect.after.opportunities
    );
    let draft = Draft {
        title: format!("Deny `{subject}`: telling the agent did not stop it"),
        change: Change { rules, rule_action: Some(RuleAction::Deny), ..Change::default() },
        notes: vec![ignored, NO_SECURITY.to_owned()],
    };
    let origin = Origin { is_binding: true, ..accepted.proposal.origin.clone() };
    let incidents = project.incidents(calls);
    let proposal = project.propose(draft, origin, &Vec::from_iter(&incidents));
    Some(Proposal { replay: project.replay(&proposal.change), ..proposal })
}

/// An option may come first, last, or between other arguments.
fn flag_rules(first: String, subject: &str, wildcard_rule: fn(&str) -> String) -> Option<Vec<String>> {
    let (family, flag) = subject.rsplit_once(' ')?;
    Some(vec![first, wildcard_rule(&format!("{family} * {flag}")), wildcard_rule(&format!("{family} * {flag} *"))])
}
