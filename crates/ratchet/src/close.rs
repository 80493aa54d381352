//! `close`: tells the agent of a boundary that it keeps hitting, and shows the other way too.

use failstream_policy::Decision;
use failstream_policy::claude_code::Boundary;

use crate::history::PastCall;
use crate::patterns::Pattern;
use crate::project::Project;
use crate::proposal::{Draft, Kind, Proposal, RuleAction};
use crate::replay::Replay;
use crate::{open, quote};

pub(crate) const NO_SECURITY: &str =
    "A deny rule steers the agent. It is no security boundary: another spelling of the call may pass.";

/// Adds the `close` proposal for a boundary, and links it to the `open` one where a rule is safe.
pub(crate) fn propose(project: &Project, pattern: &Pattern, proposals: &mut Vec<Proposal>) -> Option<()> {
    let policy = &project.workspace.policy;
    let refuser = pattern.details.first().copied().unwrap_or_default();
    let calls: Vec<&PastCall> = pattern.incidents.iter().filter_map(|it| project.call(&it.call_id)).collect();
    let was_asked = matches!(refuser, "person" | "not_granted");
    if was_asked && calls.iter().all(|call| call.decision(policy) == Decision::Allow) {
        return None;
    }
    let (mut draft, boundary) = draft(&pattern.origin.template, &pattern.origin.subject, refuser)?;
    let denial = calls.iter().map(|call| policy.decide(&call.call, call.mode)).find(|it| it.decision == Decision::Deny);
    let standing_rule = denial.and_then(|verdict| verdict.rule);
    if let Some(rule) = &standing_rule {
        draft.notes.push(format!("To open it instead, remove the deny rule `{}` yourself.", rule.replace('`', "'")));
    } else if let Some(rule) = boundary.filter(|_| was_asked).and_then(|it| deny_rule(project, &it, &calls)) {
        (draft.change.rules, draft.change.rule_action) = (vec![rule], Some(RuleAction::Deny));
        draft.notes.push(NO_SECURITY.to_owned());
        if refuser == "not_granted" {
            draft.notes.push("The rule also refuses the call when a person is there to approve it.".to_owned());
        }
    }
    let mut closing = project.propose(draft, pattern.origin.clone(), &pattern.incidents);
    if was_asked && standing_rule.is_none() {
        link_to_opening(project, &calls, refuser, &mut closing, proposals);
    }
    if !closing.change.rules.is_empty() || closing.alternative.is_some() {
        closing.replay = Replay::of(project, &closing.change);
    }
    proposals.push(closing);
    Some(())
}

/// A rule for the boundary, if it would in fact have stopped these calls.
pub(crate) fn deny_rule(project: &Project, boundary: &Boundary, calls: &[&PastCall]) -> Option<String> {
    let policy = &project.workspace.policy;
    let rule = policy.deny_rule(boundary)?;
    let closed = policy.with_rules(Decision::Deny, [&rule]).ok()?;
    let stopped = calls.iter().filter(|call| call.decision(&closed) == Decision::Deny).count();
    (stopped * 2 > calls.len()).then_some(rule)
}

fn link_to_opening(
    project: &Project,
    calls: &[&PastCall],
    refuser: &str,
    closing: &mut Proposal,
    proposals: &mut Vec<Proposal>,
) {
    let choice = open::choose(&project.workspace.policy, calls, 2);
    let Some(mut opening) = open::proposals(project, calls, &choice).next() else {
        let reason =
            choice.uncured.first().map(|uncured| format!("It is not offered the other way, as {}.", uncured.reason));
        closing.notes.extend(reason);
        return;
    };
    let known = proposals.iter().position(|proposal| proposal.id == opening.id);
    let opening = match known {
        Some(position) => &mut proposals[position],
        None => {
            if refuser == "person" {
                opening
                    .notes
                    .push("A person refused these calls. Accept this only if that no longer holds.".to_owned());
            }
            proposals.push_mut(opening)
        }
    };
    opening.alternative = Some(closing.id.clone());
    closing.alternative = Some(opening.id.clone());
    // Where no one ever said no, opening is the likelier wish.
    if refuser == "not_granted" {
        closing.worth = closing.worth.min(opening.worth) / 2;
    }
}

fn draft(template: &str, subject: &str, refuser: &str) -> Option<(Draft, Option<Boundary>)> {
    let advice = |title: &str| Some((Draft::advice(Kind::Close, title.to_owned(), format!("{title}.")), None));
    let owned = subject.to_owned();
    let (act, boundary) = match template {
        "guard_sleep" => {
            return advice("Do not wait with a long `sleep`, which is blocked; run the work in the background");
        }
        "guard_isolation" => {
            return advice("In a background session, enter a worktree before the first edit, and edit only its files");
        }
        "close_command" => (format!("run {}", quote::command(subject)?), Boundary::Command(owned)),
        "close_read" => (format!("read {}", quote::name(subject)?), Boundary::Read(owned)),
        "close_edit" => (format!("write {}", quote::name(subject)?), Boundary::Write(owned)),
        "close_host" => (format!("fetch from {}", quote::name(subject)?), Boundary::Host(owned)),
        "close_skill" => (format!("use the skill {}", quote::name(subject)?), Boundary::Skill(owned)),
        "close_delegate" => (format!("start the agent type {}", quote::name(subject)?), Boundary::Delegate(owned)),
        "close_tool" => (format!("use the tool {}", quote::name(subject)?), Boundary::Tool(owned)),
        _ => return None,
    };
    let why = match refuser {
        "person" => "the user refuses it",
        "rule" => "a permission rule denies it",
        "hook" => "a hook blocks it",
        "reviewer" => "the automatic reviewer blocks it",
        "sandbox" => "the sandbox blocks it",
        _ => "it is not granted",
    };
    let title = format!("Do not {act}: {why}");
    let instruction = format!("{title}. If the task needs it, say so instead of working around it.");
    Some((Draft::advice(Kind::Close, title, instruction), Some(boundary)))
}
