//! What to change, and what came of earlier changes.

use failstream_ratchet::{Change, Effect, Example, Force, Proposal};
use maud::{Markup, html};

use super::calls::Call;
use super::filters::{day, name};
use super::list::{Facets, Item, List};
use super::{Page, command, facts, prose};
use crate::text::{clipped, counted};
use crate::{phrases, ratchet};

pub const IN_PAGE: usize = 250;
const ORDERS: &[&str] = &["value", "money saved", "steps saved", "prompts saved", "sessions", "last seen", "people"];
const DIFF_LINES: usize = 40;
const LINE_LIMIT: usize = 500;

pub fn proposals(page: &Page) -> Markup {
    let report = page.report;
    let has_people = report.proposals.iter().any(|it| it.evidence.people.is_some());
    let list = List {
        noun: "proposal",
        all: report.proposals.len(),
        at_first: 10,
        bytes: 1_800_000,
        orders: &ORDERS[..ORDERS.len() - usize::from(!has_people)],
        whole: "failstream proposals",
    };
    let items = report.proposals.iter().take(IN_PAGE).enumerate().map(|(index, it)| (index, item(index, it, page)));
    html! {
        @if list.all == 0 { p { (phrases::nothing_to_propose(report)) } } @else {
            p.muted { "Nothing changes until you accept it." }
            p.note.narrowed { "The filters choose proposals. The figures in each still count all its evidence." }
            (list.of(items))
        }
        @if let Some(source) = phrases::largest_source_of_prompts(report) { p.muted.whole { (prose(&source)) } }
    }
}

/// A change for all projects is also one for each.
fn facets(agent: &str, project: &str, page: &Page) -> Facets {
    let project = (!project.is_empty()).then(|| page.names.project(Some(project)));
    Facets { project, agent: Some(page.names.agent(agent)), ..Facets::default() }
}

fn item(index: usize, proposal: &Proposal, page: &Page) -> Item {
    let Proposal { evidence, saves, .. } = proposal;
    let seen = [evidence.first_seen, evidence.last_seen].into_iter().flatten().map(day);
    let [steps, prompts, sessions, people] =
        [saves.steps, saves.prompts, Some(evidence.sessions), evidence.people].map(|count| count.map(|it| it as f64));
    let last_seen = evidence.last_seen.map(|it| it.as_second() as f64);
    Item {
        facets: Facets {
            category: Some(page.names.category(proposal.category())),
            // One that rests on the settings alone belongs to no time.
            days: (evidence.calls > 0).then(|| seen.collect()),
            ..facets(&proposal.agent, &proposal.project, page)
        },
        keys: vec![saves.usd.map(f64::from), steps, prompts, sessions, last_seen, people],
        body: html! {
            details.card id=(proposal.id) open[index == 0] {
                summary {
                    span.rank { (index + 1) }
                    span {
                        span.title { (prose(&proposal.title)) }
                        span.muted { span.tag { (proposal.kind) } " " (headline(proposal, page)) }
                    }
                }
                (body(proposal, page))
            }
        },
    }
}

fn headline(proposal: &Proposal, page: &Page) -> String {
    let force = match (proposal.force, proposal.loosens) {
        (_, true) => "loosens",
        (Force::Binds, _) => "binds",
        (Force::Advises, _) => "advises",
    };
    let (savings, sessions) = (phrases::savings(proposal), phrases::sessions(&proposal.evidence));
    let worth = match (savings.is_empty(), proposal.evidence.sessions) {
        (false, _) => format!(" · would have saved {savings} in {sessions}"),
        (true, 0) => String::new(),
        (true, _) => format!(" · seen in {sessions}"),
    };
    let project = page.names.project_name(Some(&proposal.project));
    format!("{project} · {} · {force}{worth}", name(&proposal.agent))
}

fn body(proposal: &Proposal, page: &Page) -> Markup {
    let preview = page.report.previews.get(&proposal.id);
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
            ("Where", format!("{} in `{}`", proposal.agent, phrases::project(&proposal.project))),
            ("Confidence", phrases::confidence(proposal)),
        ]))
        @for note in &proposal.notes { p { (prose(note)) } }
        @if let Some(id) = &proposal.alternative { p { "The other way is " (link(id)) "." } }
        @if let Some(preview) = preview.filter(|_| proposal.change != Change::default()) {
            h4 { @if preview.is_patch { "To get it as a patch, since the project is on another machine" } @else { "To accept it" } }
            (command(&preview.command))
        }
        @if proposal.evidence.calls > 0 {
            @let shown = proposal.evidence.examples.len() as u64;
            h4 {
                "Evidence: " (phrases::evidence(&proposal.evidence))
                @if (1..proposal.evidence.calls).contains(&shown) { span.muted { " · " (counted(shown, "example")) } }
            }
            (examples(&proposal.evidence.examples, page))
        }
        @for (heading, calls) in replayed { @if !calls.is_empty() { h4 { (heading) } (examples(calls, page)) } }
    }
}

/// The script takes the link off if the page does not hold the proposal.
pub fn link(id: &str) -> Markup {
    html! { a href={ "#" (id) } { (id) } }
}

fn examples(examples: &[Example], page: &Page) -> Markup {
    html! { ul.calls { @for call in examples { (Call::of_proposal(call, page)) } } }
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

pub fn effects(page: &Page) -> Markup {
    let effects = &page.report.effects;
    let list = List {
        noun: "change",
        all: effects.len(),
        at_first: 10,
        bytes: 300_000,
        orders: &[],
        whole: "failstream effect",
    };
    let item = |effect: &Effect| Item {
        facets: facets(&effect.agent, &effect.project, page),
        keys: Vec::new(),
        body: html! {
            div.card {
                span.title { span.tag { (ratchet::verdict(effect)) } " " (prose(&effect.title)) }
                (facts(ratchet::effect_facts(effect)))
                @for note in &effect.notes { p { (prose(note)) } }
                h4 { "To take it back" } (command(&format!("failstream undo {}", effect.id)))
            }
        },
    };
    html! {
        @if list.all == 0 { p.muted { "No change is accepted yet. Once one is, this compares the sessions before and after it." } }
        @else { (list.of(effects.iter().map(item).enumerate())) }
    }
}
