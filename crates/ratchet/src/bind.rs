//! An accepted instruction that the agent went on ignoring, proposed again as a deny rule.

use failstream_policy::Decision;
use failstream_policy::claude_code::Boundary;

use crate::close::{NO_SECURITY, deny_rule};
use crate::comparison::Verdict;
use crate::effect::Effect;
use crate::history::PastCall;
use crate::ledger::Standing;
use crate::project::Project;
use crate::proposal::{Change, Draft, Kind, Origin, Proposal, RuleAction};
use crate::replay::Replay;

/// Later sessions that must have ignored the instruction.
const MIN_SESSIONS: u64 = 3;

pub(crate) fn propose(project: &Project, accepted: &Standing, effect: &Effect) -> Option<Proposal> {
    let Origin { template, subject, fix } = &accepted.proposal.origin;
    let is_ignored = effect.after.failures >= MIN_SESSIONS && effect.verdict != Verdict::Helped;
    if !is_ignored || !accepted.proposal.change.rules.is_empty() {
        return None;
    }
    let calls: Vec<&PastCall> = effect.later_failures.iter().filter_map(|call_id| project.call(call_id)).collect();
    if calls.iter().all(|call| call.decision(&project.workspace.policy) == Decision::Deny) {
        return None;
    }
    let for_boundary = |boundary: fn(String) -> Boundary| deny_rule(project, &boundary(subject.clone()), &calls);
    let rules = match template.as_str() {
        "flag" => flag_rules(project, subject)?,
        // A rule for the mistake must not cover its remedy.
        "command" if fix.as_ref().is_some_and(|fix| fix.starts_with(&format!("{subject} "))) => return None,
        "subcommand" | "script" | "program" | "module" | "command" | "close_command" => {
            vec![for_boundary(Boundary::Command)?]
        }
        "close_read" => vec![for_boundary(Boundary::Read)?],
        "close_edit" => vec![for_boundary(Boundary::Write)?],
        "close_host" => vec![for_boundary(Boundary::Host)?],
        "skill" | "close_skill" => vec![for_boundary(Boundary::Skill)?],
        "delegate" | "close_delegate" => vec![for_boundary(Boundary::Delegate)?],
        "close_tool" => vec![for_boundary(Boundary::Tool)?],
        _ => return None,
    };
    let ignored = format!(
        "The instruction of {} was ignored in {} of {} later sessions.",
        effect.id, effect.after.failures, effect.after.opportunities
    );
    let draft = Draft {
        kind: Kind::Close,
        title: format!("Deny `{subject}`: telling the agent did not stop it"),
        change: Change { rules, rule_action: Some(RuleAction::Deny), ..Change::default() },
        notes: vec![ignored, NO_SECURITY.to_owned()],
    };
    let origin = Origin { template: format!("bind_{template}"), ..accepted.proposal.origin.clone() };
    let incidents: Vec<_> = calls.iter().map(|call| &call.incident).collect();
    let proposal = project.propose(draft, origin, &incidents);
    Some(Proposal { replay: Replay::of(project, &proposal.change), ..proposal })
}

/// An option may come first, last, or between other arguments.
fn flag_rules(project: &Project, subject: &str) -> Option<Vec<String>> {
    let first = project.workspace.policy.deny_rule(&Boundary::Command(subject.to_owned()))?;
    let (family, flag) = subject.rsplit_once(' ')?;
    Some(vec![first, format!("Bash({family} * {flag})"), format!("Bash({family} * {flag} *)")])
}
