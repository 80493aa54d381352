//! `open`: allow rules for calls that keep being approved, or that nobody was there to grant.

use std::collections::{BTreeMap, HashSet};

use failstream_policy::{Choice, Opening};
use serde::{Deserialize, Serialize};

use crate::change::{Change, RuleAction};
use crate::evidence::{Example, Savings};
use crate::history::{PastCall, Prompt};
use crate::patterns::Pattern;
use crate::project::Project;
use crate::proposal::{Draft, Proposal};
use crate::steer;
use crate::template::{Kind, Origin, Template};

/// Accepting these brings the next ones up.
const MAX_PER_PROJECT: usize = 15;
/// A rule is held back when a person refused more than one in this many of the calls that it covers.
const MAX_REFUSED_ONE_IN: u64 = 4;

/// Prompts that no safe rule removes, for one reason.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PromptsWithoutRule {
    pub project: String,
    pub reason: String,
    pub prompts: u64,
    /// Some of the prompts are inferred from the rules, and not in the log.
    pub is_estimate: bool,
    pub example: Example,
}

/// What a project's lessons, proposed or accepted, call a mistake. No rule is proposed for it.
pub(crate) struct WrongCommands<'a> {
    commands: Vec<&'a str>,
    call_ids: HashSet<&'a str>,
}

impl<'a> WrongCommands<'a> {
    pub(crate) fn of(patterns: &'a [Pattern], accepted: impl Iterator<Item = &'a Origin>) -> Self {
        let is_lesson = |origin: &Origin| origin.class().kind == Kind::Teach && origin.boundary().is_some();
        // A remedy may be the same command with more words, and then needs the same rule.
        let is_replaced = |it: &Origin| !it.fix.as_deref().is_some_and(|fix| starts_with_words(fix, &it.subject));
        let lessons = || patterns.iter().filter(|it| is_lesson(&it.origin) && it.has_enough_sessions());
        let origins = lessons().map(|it| &it.origin).chain(accepted.filter(|it| is_lesson(it)));
        Self {
            commands: origins.filter(|it| is_replaced(it)).map(|it| it.subject.as_str()).collect(),
            call_ids: lessons().flat_map(|it| &it.incidents).map(|it| it.call.call_id.as_str()).collect(),
        }
    }

    fn names(&self, opening: &Opening) -> bool {
        let words = opening.name.split_once('(').map_or(&*opening.name, |(_, rest)| rest.trim_end_matches(')'));
        self.commands.iter().any(|command| starts_with_words(words, command))
    }
}

fn starts_with_words(text: &str, words: &str) -> bool {
    text.strip_prefix(words).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
}

pub(crate) fn propose(
    project: &Project,
    wrong: &WrongCommands,
    min_sessions: usize,
) -> (Vec<Proposal>, Vec<PromptsWithoutRule>) {
    let is_wanted = |call: &PastCall, decision| match call.prompt {
        _ if call.is_misuse || wrong.call_ids.contains(&*call.call_id) => false,
        Some(Prompt::Unanswered) => true,
        Some(Prompt::Refused) => false,
        _ => call.counts_as_ask(decision) && !matches!(&*call.outcome, "cancelled" | "unknown"),
    };
    let calls: Vec<_> = project.judged().filter(|&(call, decision)| is_wanted(call, decision)).map(|it| it.0).collect();
    let choice = project.workspace.rules.choose(&calls, min_sessions);
    let is_welcome = |proposal: &Proposal| {
        let refused = proposal.replay.as_ref().and_then(|replay| replay.refusals_allowed_by_cause.get("person"));
        refused.is_none_or(|refused| refused * MAX_REFUSED_ONE_IN <= refused + proposal.evidence.calls)
    };
    let mut proposals: Vec<_> =
        proposals(project, &calls, &choice, wrong).filter(is_welcome).take(MAX_PER_PROJECT).collect();
    // Each rule was valued as an addition to those before it, so it must not outrank them.
    let mut ceiling = u64::MAX;
    for proposal in &mut proposals {
        ceiling = ceiling.min(proposal.worth);
        proposal.worth = ceiling;
    }
    proposals.extend(steer::propose(project, &calls, &choice, min_sessions));
    (proposals, incurable(project, &calls, &choice))
}

pub(crate) fn proposals<'a>(
    project: &'a Project,
    calls: &'a [&PastCall],
    choice: &'a Choice,
    wrong: &'a WrongCommands,
) -> impl Iterator<Item = Proposal> + 'a {
    choice.rules.iter().filter(|opening| !opening.cures.is_empty()).filter_map(move |opening| {
        // A rule that cures nothing on its own comes along with the one that completes it.
        let needed = opening.needs.iter().map(|&position| &choice.rules[position]);
        let (mut bundle, others): (Vec<&Opening>, Vec<&Opening>) = needed.partition(|it| it.cures.is_empty());
        bundle.push(opening);
        if bundle.iter().any(|it| wrong.names(it) || never_worked(it, calls)) {
            return None;
        }
        let rules: Vec<String> = bundle.iter().map(|it| it.rule.clone()).collect();
        let origin = Origin::new(Template::Open, rules.join("\n"), None);
        let mut title = format!("Allow {}", listed(&bundle));
        let mut notes: Vec<String> = bundle.iter().map(|it| it.lets_through.clone()).collect();
        if let Some(warning) = project.workspace.capabilities().sandbox_warning {
            title += " to run outside the sandbox";
            notes.insert(0, warning.to_owned());
        }
        if !others.is_empty() {
            notes.push(format!("Some of these calls also need {}.", listed(&others)));
        }
        let cured: Vec<&PastCall> = opening.cures.iter().map(|&index| calls[index]).collect();
        let is_estimate = cured.iter().any(|call| call.prompt.is_none());
        if is_estimate {
            notes.push(estimate_note(project).to_owned());
        }
        let change = Change { rules, rule_action: Some(RuleAction::Allow), ..Change::default() };
        let draft = Draft { title, change, notes };
        let incidents = project.incidents(opening.evidence.iter().map(|&index| calls[index]));
        let mut proposal = project.propose(draft, origin, &Vec::from_iter(&incidents));
        let lost = project.incidents(cured.iter().copied().filter(|call| call.is_refusal()));
        proposal.saves = Savings {
            prompts: Some(cured.iter().filter(|call| !call.met_sandbox).count() as u64),
            ..Savings::of(&Vec::from_iter(&lost))
        };
        proposal.worth = cured.iter().map(|call| worth(call)).sum();
        proposal.replay = project.replay(&proposal.change);
        Some(Proposal { is_estimate, ..proposal })
    })
}

/// Its calls failed whenever they ran. One that was never granted has had no chance to work.
fn never_worked(opening: &Opening, calls: &[&PastCall]) -> bool {
    let ended = |outcome: &str| opening.evidence.iter().any(|&index| *calls[index].outcome == *outcome);
    (ended("error") || ended("timeout")) && !ended("ok")
}

/// A prompt that is only inferred may never have been shown, so it takes this many to count as one.
pub(crate) const INFERRED_PER_PROMPT: usize = 5;

/// An approval costs a moment, where a call that is not granted costs its step.
pub(crate) fn worth(call: &PastCall) -> u64 {
    match call.prompt {
        Some(Prompt::Unanswered) => call.worth,
        _ if call.met_sandbox => call.worth,
        Some(Prompt::Approved) => call.prompt_worth,
        _ => call.prompt_worth / INFERRED_PER_PROMPT as u64,
    }
}

fn estimate_note(project: &Project) -> &'static str {
    if project.workspace.is_on_this_machine() {
        "The prompts are estimated from today's rules: the client did not log approvals."
    } else {
        "The prompts are estimated: the client did not log approvals, and the project's own rules are not on this machine."
    }
}

fn listed(openings: &[&Opening]) -> String {
    openings.iter().map(|opening| format!("`{}`", opening.name)).collect::<Vec<_>>().join(" and ")
}

fn incurable(project: &Project, calls: &[&PastCall], choice: &Choice) -> Vec<PromptsWithoutRule> {
    let mut reasons = BTreeMap::new();
    for uncured in &choice.uncured {
        let first = || PromptsWithoutRule {
            project: project.path.clone(),
            reason: uncured.reason.to_string(),
            prompts: 0,
            is_estimate: false,
            example: calls[uncured.index].example(),
        };
        let reason = reasons.entry(uncured.reason).or_insert_with(first);
        reason.prompts += 1;
        reason.is_estimate |= calls[uncured.index].prompt.is_none();
    }
    let mut reasons: Vec<_> = reasons.into_values().collect();
    reasons.sort_by_key(|reason| std::cmp::Reverse(reason.prompts));
    reasons
}
