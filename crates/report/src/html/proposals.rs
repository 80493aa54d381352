//! What to change, and what came of earlier changes.

use failstream_ratchet::{Change, Effect, Example, Force, Proposal};
use maud::{Markup, html};

use super::narrowing::{Narrowing, list};
use super::{calls, facts, prose};
use crate::report::{Preview, Report};
use crate::text::{clipped, counted, one_line};
use crate::{phrases, ratchet};

const AT_FIRST: usize = 10;
pub const IN_PAGE: usize = 150;
const REPLAYED_CALLS: usize = 3;
const DIFF_LINES: usize = 40;
const LINE_LIMIT: usize = 500;

pub fn proposals(report: &Report, narrowing: &Narrowing) -> Markup {
    let all = report.proposals.len();
    let cards = html! {
        @for (index, proposal) in report.proposals.iter().take(IN_PAGE).enumerate() {
            details.item.card.extra[index >= AT_FIRST] id=(proposal.id) open[index == 0]
                data-project=(narrowing.project(Some(&proposal.project)))
                data-category=(narrowing.category(proposal.category()))
            {
                summary {
                    span.rank { (index + 1) }
                    span {
                        span.title { (prose(&proposal.title)) }
                        span.muted { span.tag { (proposal.kind) } " " (headline(proposal, narrowing)) }
                    }
                }
                (body(proposal, report.previews.get(&proposal.id)))
            }
        }
    };
    html! {
        @if let Some(source) = phrases::largest_source_of_prompts(report) { p { (prose(&source)) } }
        @if all == 0 { p { (phrases::nothing_to_propose(report)) } } @else {
            p.muted { "The most valuable come first. Nothing changes until you accept it." }
            (list(cards, "proposal", [AT_FIRST, all.min(IN_PAGE), all], "failstream proposals"))
        }
    }
}

fn headline(proposal: &Proposal, narrowing: &Narrowing) -> String {
    let force = match (proposal.force, proposal.loosens) {
        (_, true) => "loosens",
        (Force::Binds, _) => "binds",
        (Force::Advises, _) => "advises",
    };
    let savings = Some(phrases::savings(proposal)).filter(|it| !it.is_empty());
    let savings =
        savings.map(|it| format!(" · would have saved {it} in {}", counted(proposal.evidence.sessions, "session")));
    format!("{} · {force}{}", narrowing.name(Some(&proposal.project)), savings.unwrap_or_default())
}

fn body(proposal: &Proposal, preview: Option<&Preview>) -> Markup {
    let replayed = proposal.replay.iter().flat_map(|replay| {
        let examples = &replay.examples;
        [
            ("Would now be blocked, though it succeeded", &examples.successes_blocked),
            ("Would now be allowed, though it was refused", &examples.refusals_allowed),
        ]
    });
    let replay = match (&proposal.replay, proposal.force) {
        (Some(replay), _) => phrases::replay(replay),
        (None, Force::Advises) => "none: an instruction cannot be replayed".to_owned(),
        (None, Force::Binds) => String::new(),
    };
    html! {
        @match preview.and_then(|it| it.diff.as_deref()) {
            Some(text) => (diff(text)),
            None => @for (what, text) in ratchet::changes(&proposal.agent, &proposal.change) {
                h4 { (prose(&what)) } pre { (lines(text.lines(), |_| "")) }
            }
        }
        (facts([
            ("Force", phrases::force(proposal).to_owned()),
            ("Layer", proposal.layer.clone()),
            ("Replay", replay),
            ("Evidence", if proposal.evidence.calls > 0 { phrases::evidence(&proposal.evidence) } else { String::new() }),
            ("Where", format!("{} in `{}`", proposal.agent, phrases::project(&proposal.project))),
            ("Confidence", phrases::confidence(proposal)),
            ("Other way", proposal.alternative.as_ref().map(|id| format!("`failstream show {id}`")).unwrap_or_default()),
        ]))
        @for note in &proposal.notes { p { (prose(note)) } }
        (examples("For example", &proposal.evidence.examples))
        @for (heading, calls) in replayed { (examples(heading, calls)) }
        @if let Some(preview) = preview.filter(|_| proposal.change != Change::default()) {
            h4 { @if preview.is_patch { "To get it as a patch, since the project is on another machine" } @else { "To accept it" } }
            pre.command { (one_line(&preview.command, usize::MAX)) }
        }
    }
}

fn examples(heading: &str, examples: &[Example]) -> Markup {
    html! {
        @if !examples.is_empty() {
            h4 { (heading) } ul.calls { @for call in examples.iter().take(REPLAYED_CALLS) { (calls::example(call)) } }
        }
    }
}

fn diff(text: &str) -> Markup {
    let class = |line: &str| match line.as_bytes() {
        [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] | [b'@' | b'\\', ..] => "muted",
        [b'+', ..] => "added",
        [b'-', ..] => "removed",
        _ => "",
    };
    html! { pre.diff { (lines(text.lines(), class)) } }
}

fn lines<'a>(lines: impl Iterator<Item = &'a str> + Clone, class: impl Fn(&str) -> &'static str) -> Markup {
    let cut = lines.clone().skip(DIFF_LINES).count();
    html! {
        @for line in lines.take(DIFF_LINES) { span class=(class(line)) { (clipped(line, LINE_LIMIT)) "\n" } }
        @if cut > 0 { span.muted { "… and " (counted(cut as u64, "more line")) } }
    }
}

pub fn effects(report: &Report, narrowing: &Narrowing) -> Markup {
    let all = report.effects.len();
    let card = |(index, effect): (usize, &Effect)| {
        html! {
            div.item.card.extra[index >= AT_FIRST] data-project=(narrowing.project(Some(&effect.project))) {
                span.title { span.tag { (ratchet::verdict(effect)) } " " (prose(&effect.title)) }
                (facts(ratchet::effect_facts(effect)))
                @for note in &effect.notes { p { (prose(note)) } }
                p.muted { code { "failstream undo " (effect.id) } " takes it back." }
            }
        }
    };
    let cards = html! { @for effect in report.effects.iter().take(IN_PAGE).enumerate() { (card(effect)) } };
    html! {
        @if all == 0 { p.muted { "No change is accepted yet. Once one is, this compares the sessions before and after it." } }
        @else { (list(cards, "change", [AT_FIRST, all.min(IN_PAGE), all], "failstream effect")) }
    }
}
