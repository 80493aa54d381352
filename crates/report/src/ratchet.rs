//! A change, a replay and a measured effect, for a terminal.

use failstream_ratchet::{Change, Effect, Example, Replay, Tally, Verdict};

use crate::detail::{Page, call};
use crate::phrases;
use crate::text::{counted, grouped, one_line, rate_of};

/// Each part of a change: what to do, and the exact text.
pub(crate) fn changes(agent: &str, change: &Change) -> Vec<(String, String)> {
    let mut parts = phrases::changes(change);
    let names_its_decision = failstream_ratchet::agent(agent).capabilities().rules_name_their_decision;
    if let Some((what, _)) = parts.first_mut().filter(|_| names_its_decision && change.rule_action.is_some()) {
        "Add to the rules".clone_into(what);
    }
    parts
}

pub fn replay(replay: &Replay) -> String {
    let mut page = Page::new(&format!("Replayed {}", counted(replay.calls, "call")));
    let estimate = if replay.is_estimate { " (estimates: the client did not log every approval)" } else { "" };
    page.fact(
        "Prompts",
        &format!("{} before, {} after{estimate}", grouped(replay.asks_before), grouped(replay.asks_after)),
    );
    page.fact("Blocked", &format!("{} that had succeeded", counted(replay.successes_blocked, "call")));
    let causes = replay.refusals_allowed_by_cause.iter().map(|(cause, calls)| format!("; {cause}: {calls}"));
    let allowed = counted(replay.refusals_allowed, "call");
    page.fact("Allowed", &format!("{allowed} that had been refused{}", causes.collect::<String>()));
    let lines = |it: &Example| {
        let place = phrases::place(it.source_path.as_deref(), it.source_line);
        call(&it.tool, it.target.as_deref(), &phrases::outcome(&it.outcome, it.cause.as_deref()), &place)
    };
    let examples = &replay.examples;
    page.section("Now blocked", examples.successes_blocked.iter().flat_map(lines));
    page.section("Now allowed, though once refused", examples.refusals_allowed.iter().flat_map(lines));
    page.section("No longer asked", examples.asks_removed.iter().flat_map(lines));
    page.section("Still asked", examples.asks_left.iter().flat_map(lines));
    page.finish()
}

pub fn effect(effect: &Effect) -> String {
    let mut page = Page::new(&format!("{} {}", effect.id, effect.title));
    page.fact("Verdict", &verdict(effect));
    effect_facts(effect).iter().for_each(|(name, value)| page.fact(name, value));
    page.section("Notes", effect.notes.iter().map(|note| one_line(note, 300)));
    page.finish()
}

pub(crate) fn verdict(effect: &Effect) -> String {
    let verdict = match effect.verdict {
        Verdict::Helped => "helped",
        Verdict::NoMeasurableEffect => "no measurable effect",
        Verdict::Worse => "worse",
        Verdict::NotEnoughData => "not enough data",
    };
    format!("{verdict}{}", if effect.is_estimate { " (estimated)" } else { "" })
}

pub(crate) fn effect_facts(effect: &Effect) -> Vec<(&'static str, String)> {
    let sessions = |tally: Tally| {
        rate_of(tally.failures, tally.opportunities, " sessions") + if effect.is_estimate { ", estimated" } else { "" }
    };
    let [among, before, after] = match effect.is_trial {
        true => ["in which the hook fired", "Withheld", "Given"],
        false => ["that did such work", "Before", "After"],
    };
    let mut facts = vec![
        ("Agent", effect.agent.clone()),
        ("Project", phrases::project(&effect.project).to_owned()),
        ("Accepted", format!("{} by {}", phrases::day(effect.accepted_at), effect.accepted_by)),
        ("Counted", format!("sessions in which {}, of those {among}", effect.measure)),
        (before, sessions(effect.before)),
        (after, sessions(effect.after)),
    ];
    facts.extend(effect.usd_per_request.map(|cost| {
        let [before, after, low, high] = [cost.before, cost.after, cost.low, cost.high].map(f64::from);
        (
            "A request",
            format!(
                "cost ${before:.4} before, and ${after:.4} after (95% interval of the change {low:+.4} to {high:+.4})"
            ),
        )
    }));
    facts.extend(effect.difference.map(|difference| {
        let [estimate, low, high] = [difference.estimate, difference.low, difference.high].map(|it| 100.0 * it);
        ("Change", format!("{estimate:+.0} points (95% interval {low:+.0} to {high:+.0})"))
    }));
    facts
}
