//! The findings.

use maud::{Markup, html};

use super::calls::{Call, origin};
use super::filters::name;
use super::list::{Facets, Item, List};
use super::{Page, prose};
use crate::phrases;
use crate::report::{Finding, in_turns};
use crate::text::counted;

/// Of each finding.
const CALLS: usize = 3;

pub fn findings(page: &Page) -> Option<Markup> {
    let mut all: Vec<_> = page.report.findings.iter().collect();
    all.sort_by_cached_key(|it| page.report.is_harmless(it));
    let list = List {
        noun: "finding",
        all: all.len(),
        at_first: 10,
        bytes: 1_300_000,
        orders: &["wasted steps", "tokens", "time lost", "sessions", "newest"],
        whole: "failstream findings",
    };
    let items = in_turns(all.into_iter(), |it| (&it.project, &it.agent, &it.category));
    (list.all > 0).then(|| {
        html! {
            p.muted { "Open one to see its calls." }
            (list.of(items.into_iter().map(|(rank, it)| (rank, item(it, page)))))
        }
    })
}

fn item(finding: &Finding, page: &Page) -> Item {
    let sessions = finding.evidence.iter().map(|call| &call.session_id).chain([&finding.session_id]);
    let cost = &finding.cost;
    let keys = [
        cost.cost_tokens,
        cost.cost_seconds,
        finding.sessions.try_into().ok(),
        finding.started_at.map(|it| it.as_second()),
    ];
    Item {
        facets: Facets {
            project: Some(page.names.project(finding.project.as_deref())),
            agent: Some(page.names.agent(&finding.agent)),
            category: Some(page.names.category(Some(&finding.category))),
            days: Some(sessions.filter_map(|id| page.timelines.day(id)).collect()),
        },
        keys: keys.map(|key| key.map(|key| key as f64)).to_vec(),
        body: body(finding, page),
    }
}

fn body(finding: &Finding, page: &Page) -> Markup {
    let facts = [
        Some(page.names.project_name(finding.project.as_deref())),
        Some(name(&finding.agent)),
        finding.started_at.map(phrases::day),
        Some(phrases::cost(&finding.cost)),
    ];
    let facts: Vec<_> = facts.into_iter().flatten().filter(|fact| !fact.is_empty()).collect();
    let further = finding.evidence.len().saturating_sub(CALLS);
    html! {
        details.finding id=(finding.finding_id) {
            summary { span {
                span { (prose(finding.summary.as_deref().unwrap_or(&finding.classifier))) }
                span.muted { span.tag { (name(&finding.category)) } " " (facts.join(" · ")) }
            } }
            ul.calls { @for call in finding.evidence.iter().take(CALLS) { (Call::of_finding(call, page)) } }
            p.place {
                @if finding.evidence.is_empty() { (page.timelines.button(&finding.session_id, None)) }
                @if further > 0 { "And " (counted(further as u64, "more call")) ". " }
                "Found by " (finding.classifier) @if let Some(layer) = &finding.layer { " (" (name(layer)) ")" } ". "
                code { "failstream show " (finding.finding_id) } " "
                (origin(None, finding.source_path.as_deref(), finding.source_line))
            }
        }
    }
}
