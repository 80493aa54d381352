//! Wording that the summary, the reports and `show` share. None of it is escaped yet.

use failstream_ratchet::{
    Change, Confidence, Evidence, Force, Harness, HookForm, PromptsWithoutRule, Proposal, Replay, RuleAction, Savings,
    Usd,
};
use jiff::Timestamp;

use crate::report::{Category, Cost, Report};
use crate::text::{counted, dollars, duration, grouped, rate_of};

pub(crate) const RATES: &str = "Each rate counts only the calls or threads in which the category could have been seen. \
    A thread is a session's main agent or one of its delegates. A step is one model request, and tokens leave out cache reads. \
    A step that costs more than all the others together, and over three times the next, counts only as much as the next. \
    A cost is left out where the logs give it for under half of the steps.";
pub(crate) const FAILED_CALLS: &str =
    "Failed calls are errors, refusals and timeouts, out of the calls whose outcome is known.";
pub(crate) const TIMELINES: &str =
    "The sessions whose findings wasted most steps, six at most. A dot is a case of a finding.";

pub(crate) const LAYERS: &str = "Sessions with a finding in each layer: guides tell the agent how to work, sensors check its work, \
    context is what it sees, permissions are what it may do, and observability shows what happened.";
const MISSING_REFERENCES: usize = 5;

pub(crate) fn layers(harness: &Harness) -> String {
    let mut layers: Vec<_> = harness.layers.iter().rev().collect();
    layers.sort_by_key(|&(_, sessions)| std::cmp::Reverse(sessions));
    let layers: Vec<_> =
        layers.into_iter().map(|(layer, &sessions)| format!("{layer} {}", grouped(sessions))).collect();
    let layers = if layers.is_empty() { "none".to_owned() } else { layers.join(", ") };
    format!("Of {}: {layers}", counted(harness.sessions, "session"))
}

pub(crate) fn instructions(harness: &Harness) -> String {
    let Some(tokens) = harness.instruction_tokens else { return "on another machine".to_owned() };
    let all = &harness.missing_references;
    let mut gone: Vec<_> =
        all.iter().take(MISSING_REFERENCES).map(|it| format!("`{}` in `{}`", it.target, it.file)).collect();
    gone.extend((all.len() > gone.len()).then(|| format!("and {} more", all.len() - gone.len())));
    let gone = if gone.is_empty() { String::new() } else { format!("; these lead nowhere: {}", gone.join(", ")) };
    format!("about {} tokens{gone}", grouped(tokens))
}

pub(crate) fn meaning(category: &str) -> &'static str {
    match category {
        "denial" => "a boundary refused a call",
        "loop" => "repeats without progress",
        "timeout" => "a call ran past its limit",
        "decay" => "more failures late in a thread",
        "context" => "the context filled up",
        "slip" => "a call could not work as written",
        "recurring" => "one mistake in many sessions",
        "audit" => "it worked, and is worth a look",
        _ => "",
    }
}

/// What the report leaves out.
pub(crate) fn scope_notes(report: &Report) -> impl Iterator<Item = String> {
    let filters: Vec<_> = report.filters.given().map(|(name, value)| format!("{name} `{value}`")).collect();
    let filters = (!filters.is_empty()).then(|| format!("Filters: {}.", filters.join(", ")));
    filters.into_iter().chain(report.is_anonymized.then(|| "Commands, paths and names are left out.".to_owned()))
}

pub fn day(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}

pub(crate) fn period(first: Option<Timestamp>, last: Option<Timestamp>) -> String {
    match (first.map(day), last.map(day)) {
        (Some(first), Some(last)) if first == last => format!(", on {first}"),
        (Some(first), Some(last)) => format!(", {first} to {last}"),
        _ => String::new(),
    }
}

pub(crate) fn coverage(report: &Report) -> String {
    let totals = &report.totals;
    format!(
        "{} in {} of {}{}",
        counted(totals.calls, "call"),
        counted(totals.sessions, "session"),
        counted(totals.projects, "project"),
        period(totals.first_call_at, totals.last_call_at)
    )
}

/// Why a report has no proposals.
pub(crate) fn nothing_to_propose(report: &Report) -> String {
    match (report.totals.calls, report.findings.len() as u64) {
        (0, _) => "There are no tool calls to judge.".to_owned(),
        (_, 0) => "This history is clean: there are no findings, and nothing to propose.".to_owned(),
        (_, findings) => format!(
            "Nothing to propose: {}, but no pattern that recurs in several sessions and that a change would cure.",
            counted(findings, "finding")
        ),
    }
}

pub(crate) fn affected(category: &Category) -> String {
    match category.observable {
        0 => "not observable".to_owned(),
        observable => rate_of(category.affected, observable, &format!(" {}", category.unit)),
    }
}

pub(crate) fn cost(cost: &Cost) -> String {
    let known = |amount: Option<i64>| amount.and_then(|amount| u64::try_from(amount).ok());
    amounts(
        &Savings {
            steps: known(cost.cost_steps),
            seconds: known(cost.cost_seconds),
            tokens: known(cost.cost_tokens),
            ..Savings::default()
        },
        false,
    )
}

/// A lesson for all projects has an empty one.
pub(crate) fn project(path: &str) -> &str {
    if path.is_empty() { "all your projects" } else { path }
}

/// Empty for what is no lesson.
pub(crate) fn confidence(proposal: &Proposal) -> String {
    let level = match proposal.confidence {
        Some(Confidence::High) => "high",
        Some(Confidence::Medium) => "medium",
        None => return String::new(),
    };
    proposal.confidence_reason.as_ref().map_or_else(|| level.to_owned(), |reason| format!("{level}. {reason}"))
}

pub(crate) fn savings(proposal: &Proposal) -> String {
    amounts(&proposal.saves, proposal.is_estimate)
}

pub(crate) fn prompts(count: u64, is_estimate: bool) -> String {
    counted(count, if is_estimate { "estimated prompt" } else { "prompt" })
}

/// The reasons for prompts that get no rule, over all projects, the commonest first.
pub(crate) fn prompts_without_rule(report: &Report) -> Vec<PromptsWithoutRule> {
    let mut reasons: Vec<PromptsWithoutRule> = Vec::new();
    for own in &report.incurable_prompts {
        match reasons.iter_mut().find(|it| it.reason == own.reason) {
            Some(all) => {
                (all.prompts, all.is_estimate) = (all.prompts + own.prompts, all.is_estimate || own.is_estimate)
            }
            None => reasons.push(own.clone()),
        }
    }
    reasons.sort_by(|one, other| other.prompts.cmp(&one.prompts).then_with(|| one.reason.cmp(&other.reason)));
    reasons
}

/// The largest source of prompts, unless a proposal removes more.
pub(crate) fn largest_source_of_prompts(report: &Report) -> Option<String> {
    let largest = prompts_without_rule(report).into_iter().next()?;
    let most_removed = report.proposals.iter().filter_map(|it| it.saves.prompts).max().unwrap_or(0);
    let count = prompts(largest.prompts, largest.is_estimate);
    (largest.prompts >= most_removed)
        .then(|| format!("The largest source of prompts is left as it is ({count}): {}.", largest.reason))
}

fn amounts(savings: &Savings, is_estimate: bool) -> String {
    let some = |amount: Option<u64>| amount.filter(|&amount| amount > 0);
    let usd = |usd: Usd| dollars(usd.into());
    let range = savings.usd_low.zip(savings.usd_high).map(|(low, high)| format!(" ({} to {})", usd(low), usd(high)));
    let parts = [
        savings.usd.filter(|&it| it > Usd::default()).map(|it| usd(it) + &range.unwrap_or_default()),
        some(savings.prompts).map(|count| prompts(count, is_estimate)),
        some(savings.steps).map(|steps| counted(steps, "step")),
        some(savings.seconds).map(duration),
        some(savings.tokens).map(|tokens| format!("{} tokens", grouped(tokens))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

pub(crate) fn evidence(evidence: &Evidence) -> String {
    let period = period(evidence.first_seen, evidence.last_seen);
    format!("{} in {}{period}", counted(evidence.calls, "call"), sessions(evidence))
}

/// `6 sessions`, or with tags `6 sessions of 3 people`.
pub(crate) fn sessions(evidence: &Evidence) -> String {
    let sessions = counted(evidence.sessions, "session");
    match evidence.people {
        None => sessions,
        Some(1) => format!("{sessions} of 1 person"),
        Some(people) => format!("{sessions} of {} people", grouped(people)),
    }
}

pub(crate) fn force(proposal: &Proposal) -> &'static str {
    match (proposal.force, proposal.loosens) {
        (Force::Advises, _) if proposal.change == Change::default() => {
            "advises: it is for you to act on, and changes no file"
        }
        (Force::Advises, _) => "advises: the agent is told, and nothing makes it comply",
        (Force::Binds, true) if proposal.change.stop_hook.is_some() => {
            "binds, and loosens: the check runs without a prompt"
        }
        (Force::Binds, true) => "binds, and loosens: the client will no longer ask",
        (Force::Binds, false) => "binds: the client enforces it",
    }
}

pub(crate) fn replay(replay: &Replay) -> String {
    format!(
        "{} to {} prompts{} in {}; {} blocked; {} allowed",
        grouped(replay.asks_before),
        grouped(replay.asks_after),
        if replay.is_estimate { " (estimated)" } else { "" },
        counted(replay.calls, "call"),
        counted(replay.successes_blocked, "successful call"),
        counted(replay.refusals_allowed, "refused call")
    )
}

/// Each part of a change: what to do, and the exact text.
pub(crate) fn changes(change: &Change) -> Vec<(String, String)> {
    let rules = change.rule_action.map(|action| {
        let what = match action {
            RuleAction::Allow => "Add to `permissions.allow`",
            RuleAction::Deny => "Add to `permissions.deny`",
            RuleAction::Remove => "Remove from `permissions`",
        };
        (what.to_owned(), change.rules.join("\n"))
    });
    let parts = [
        rules,
        change.setting.as_ref().map(|it| ("Set in `env`".to_owned(), format!("\"{}\": \"{}\"", it.name, it.value))),
        (!change.hidden_skills.is_empty())
            .then(|| ("Set to `user-invocable-only` in `skillOverrides`".to_owned(), change.hidden_skills.join("\n"))),
        change.stop_hook.clone().map(|command| ("Add to `hooks.Stop`".to_owned(), command)),
        change
            .delegate
            .as_ref()
            .map(|it| ("Set in its front matter".to_owned(), format!("tools: {}", it.tools.join(", ")))),
        change.script.as_ref().map(|script| (format!("Create `{}`", script.path), script.content.clone())),
        change.instruction.clone().map(|line| ("Add to the instructions".to_owned(), line)),
        change.hook.clone().map(|lesson| (format!("The hook {}", moment(lesson.stops)), lesson.text)),
    ];
    parts.into_iter().flatten().collect()
}

fn moment(stops: bool) -> &'static str {
    if stops { "stops the call once, and says" } else { "says this after the call has failed" }
}

pub(crate) fn as_hook(form: &HookForm) -> String {
    let (failures, successes) = (counted(form.failures, "call"), form.successes);
    let replay = format!("stopped {failures} that failed, and {successes} that worked");
    match (form.stops, form.failures + successes) {
        (true, 0) => "it would stop the call once, with this lesson as the reason".to_owned(),
        (true, _) => {
            format!("it would stop the call once, with this lesson as the reason; so far it would have {replay}")
        }
        (false, 0) => "it would give the lesson right after a failure".to_owned(),
        (false, _) => {
            format!("it would give the lesson right after a failure, which is not certain; a stop would have {replay}")
        }
    }
}

pub(crate) fn outcome(outcome: &str, cause: Option<&str>) -> String {
    cause.map_or_else(|| outcome.to_owned(), |cause| format!("{outcome} ({cause})"))
}

pub(crate) fn place(path: Option<&str>, line: Option<u64>) -> String {
    format!("{}{}", path.unwrap_or("unknown file"), line.map(|line| format!(":{line}")).unwrap_or_default())
}

/// The shortest ending of a project's path that tells it from the others. `--project` takes it.
pub fn short_project<'a>(project: &'a str, all: &[&str]) -> &'a str {
    let mut endings = project.rmatch_indices(['/', '\\']).map(|(index, _)| &project[index..]);
    let is_unique = |ending: &&str| ending.len() > 1 && !all.iter().any(|it| *it != project && it.ends_with(ending));
    endings.find(is_unique).map_or(self::project(project), |ending| &ending[1..])
}
