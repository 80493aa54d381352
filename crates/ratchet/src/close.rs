//! `close`: tells the agent of a boundary that it keeps hitting, and shows the other way too.

use std::slice;

use failstream_policy::{Boundary, Decision};

use crate::change::RuleAction;
use crate::history::PastCall;
use crate::open::WrongCommands;
use crate::patterns::Pattern;
use crate::project::Project;
use crate::proposal::{Draft, Proposal};
use crate::{open, quote};

pub(crate) const NO_SECURITY: &str =
    "A deny rule steers the agent. It is no security boundary: another spelling of the call may pass.";

/// The `close` proposal for a boundary. Where a rule is safe, it is linked to an `open` one among `proposals`.
pub(crate) fn propose(
    project: &Project,
    pattern: &Pattern,
    wrong: &WrongCommands,
    proposals: &mut Vec<Proposal>,
) -> Option<Proposal> {
    let rules = &project.workspace.rules;
    let refuser = pattern.details.first().copied().unwrap_or_default();
    let calls: Vec<&PastCall> = pattern.incidents.iter().filter_map(|it| project.call(&it.call.call_id)).collect();
    let boundary = pattern.origin.boundary()?;
    let was_asked = matches!(refuser, "person" | "not_granted") && rules.govern(&boundary);
    let can_be_opened = was_asked || (refuser == "sandbox" && calls.iter().any(|call| call.met_sandbox));
    if can_be_opened && calls.iter().all(|call| rules.decide(call) == Decision::Allow) {
        return None;
    }
    let mut draft = draft(&boundary, refuser, pattern.origin.fix.as_deref())?;
    let standing_rule = calls.iter().find_map(|call| rules.denial(call)).and_then(|denial| denial.rule);
    if let Some(rule) = &standing_rule {
        draft.notes.push(format!("To open it instead, remove the deny rule `{}` yourself.", rule.replace('`', "'")));
    } else if let Some(rule) = was_asked.then(|| deny_rule(project, &boundary, &calls)).flatten() {
        (draft.change.rules, draft.change.rule_action) = (vec![rule], Some(RuleAction::Deny));
        draft.notes.push(NO_SECURITY.to_owned());
        if refuser == "not_granted" {
            draft.notes.push("The rule also refuses the call when a person is there to approve it.".to_owned());
        }
    }
    let mut closing = project.propose(draft, pattern.origin.clone(), &pattern.incidents);
    if can_be_opened && standing_rule.is_none() {
        link_to_opening(project, &calls, wrong, refuser, &mut closing, proposals);
    }
    if !closing.change.rules.is_empty() || closing.alternative.is_some() {
        closing.replay = project.replay(&closing.change);
    }
    Some(closing)
}

/// A rule for the boundary, if it would in fact have stopped these calls.
pub(crate) fn deny_rule(project: &Project, boundary: &Boundary, calls: &[&PastCall]) -> Option<String> {
    let rule = project.workspace.rules.deny_rule(boundary)?;
    let closed = project.workspace.rules.with(Decision::Deny, slice::from_ref(&rule)).ok()?;
    let stopped = calls.iter().filter(|call| closed.denial(call).is_some()).count();
    (stopped * 2 > calls.len()).then_some(rule)
}

fn link_to_opening(
    project: &Project,
    calls: &[&PastCall],
    wrong: &WrongCommands,
    refuser: &str,
    closing: &mut Proposal,
    proposals: &mut Vec<Proposal>,
) {
    let choice = project.workspace.rules.choose(calls, 2);
    let Some(mut opening) = open::proposals(project, calls, &choice, wrong).next() else {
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
    if refuser != "person" {
        closing.worth = closing.worth.min(opening.worth) / 2;
    }
}

fn draft(boundary: &Boundary, refuser: &str, permitted_way: Option<&str>) -> Option<Draft> {
    let act = match boundary {
        Boundary::Command(form) => format!("run {}", quote::command(form)?),
        Boundary::Read(path) => format!("read {}", quote::name(path)?),
        Boundary::Write(path) => format!("write {}", quote::name(path)?),
        Boundary::Host(host) => format!("fetch from {}", quote::name(host)?),
        Boundary::Skill(name) => format!("use the skill {}", quote::name(name)?),
        Boundary::Delegate(kind) => format!("start the agent type {}", quote::name(kind)?),
        Boundary::Tool(name) => format!("use the tool {}", quote::name(name)?),
    };
    let why = match refuser {
        "person" => "the user refuses it",
        "rule" => "a permission rule denies it",
        "hook" => "a hook blocks it",
        "reviewer" => "the automatic reviewer blocks it",
        "sandbox" => "the sandbox blocks it",
        _ => "it is not granted",
    };
    if let (Boundary::Command(form), Some(way)) = (boundary, permitted_way)
        && let Some(way) = quote::remedy(way, form)
    {
        let title = format!("Use {way} where you would {act}: {why}");
        return Some(Draft::advice(title.clone(), title + "."));
    }
    let title = format!("Do not {act}: {why}");
    let instruction = format!("{title}. If the task needs it, say so instead of working around it.");
    Some(Draft::advice(title, instruction))
}
