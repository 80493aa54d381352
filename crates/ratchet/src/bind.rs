//! An accepted instruction that the agent went on ignoring, proposed again as a deny rule.

use failstream_policy::Decision;

use crate::close::{NO_SECURITY, deny_rule};
use crate::comparison::Verdict;
use crate::effect::Effect;
use crate::history::PastCall;
use crate::ledger::Standing;
use crate::project::Project;
use crate::proposal::{Change, Draft, Proposal, RuleAction};
use crate::replay::Replay;
use crate::rules::CLAUDE_CODE;
use crate::template::{Origin, Template};

/// Later sessions that must have ignored the instruction.
const MIN_SESSIONS: u64 = 3;

pub(crate) fn propose(project: &Project, accepted: &Standing, effect: &Effect) -> Option<Proposal> {
    let Origin { template, subject, fix, .. } = &accepted.proposal.origin;
    let is_ignored = effect.after.failures >= MIN_SESSIONS && effect.verdict != Verdict::Helped;
    if !is_ignored || !accepted.proposal.change.rules.is_empty() {
        return None;
    }
    let calls: Vec<&PastCall> = effect.later_failures.iter().filter_map(|call_id| project.call(call_id)).collect();
    if calls.iter().all(|call| project.workspace.rules.decide(&call.request) == Decision::Deny) {
        return None;
    }
    let boundary = accepted.proposal.origin.boundary()?;
    let rules = match template {
        Template::Flag if project.workspace.agent == CLAUDE_CODE => {
            flag_rules(project.workspace.rules.deny_rule(&boundary)?, subject)?
        }
        // A rule for the mistake must not cover its remedy.
        Template::Command if fix.as_ref().is_some_and(|fix| fix.starts_with(&format!("{subject} "))) => return None,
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
    let incidents: Vec<_> = calls.iter().map(|call| &call.incident).collect();
    let proposal = project.propose(draft, origin, &incidents);
    Some(Proposal { replay: Replay::of(project, &proposal.change), ..proposal })
}

/// An option may come first, last, or between other arguments. Only Claude Code has wildcards for that.
fn flag_rules(first: String, subject: &str) -> Option<Vec<String>> {
    let (family, flag) = subject.rsplit_once(' ')?;
    Some(vec![first, format!("Bash({family} * {flag})"), format!("Bash({family} * {flag} *)")])
}
