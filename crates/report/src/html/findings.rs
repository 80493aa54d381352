//! The findings, by category.

use std::collections::HashMap;

use maud::{Markup, html};

use super::narrowing::{Narrowing, list};
use super::{calls, prose};
use crate::phrases;
use crate::report::{Finding, Report};
use crate::text::{counted, one_line};

/// Of each category.
const AT_FIRST: usize = 5;
const IN_PAGE: usize = 100;
/// Of each finding.
const CALLS: usize = 8;

pub fn findings(report: &Report, narrowing: &Narrowing) -> Option<Markup> {
    let categories = report.categories.iter().filter(|it| it.findings > 0).map(|it| it.category.as_str());
    (!report.findings.is_empty()).then(|| {
        html! {
            p.muted { "The costliest come first. Open one to see its calls." }
            @for category in categories {
                @let all = report.findings_of(category);
                @let chosen = chosen(&all);
                @let items = html! { @for (index, it) in chosen.iter().enumerate() { (finding(it, index >= AT_FIRST, narrowing)) } };
                div data-category=(narrowing.category(Some(category))) {
                    h3 { (category) }
                    (list(items, "finding", [AT_FIRST, chosen.len(), all.len()], "failstream findings"))
                }
            }
        }
    })
}

/// The costliest, with room for each project's own, so that narrowing to a small one shows something.
fn chosen<'a>(all: &[&'a Finding]) -> Vec<&'a Finding> {
    let mut seen: HashMap<Option<&str>, usize> = HashMap::new();
    let rank = |(index, finding): (usize, &&'a Finding)| {
        let rank = seen.entry(finding.project.as_deref()).and_modify(|rank| *rank += 1).or_default();
        (if index < AT_FIRST { 0 } else { *rank }, index)
    };
    let mut ranked: Vec<_> = all.iter().enumerate().map(rank).collect();
    ranked.sort_unstable();
    ranked.truncate(IN_PAGE);
    ranked.sort_unstable_by_key(|&(_, index)| index);
    ranked.into_iter().map(|(_, index)| all[index]).collect()
}

fn finding(finding: &Finding, is_extra: bool, narrowing: &Narrowing) -> Markup {
    let project = finding.project.as_deref();
    let facts = [
        Some(narrowing.name(project)),
        finding.layer.clone(),
        finding.started_at.map(phrases::day),
        Some(phrases::cost(&finding.cost)),
    ];
    let facts: Vec<_> = facts.into_iter().flatten().filter(|fact| !fact.is_empty()).collect();
    let further = finding.evidence.len().saturating_sub(CALLS);
    html! {
        details.item.finding.extra[is_extra] id=(finding.finding_id) data-project=(narrowing.project(project)) {
            summary { span {
                span { (prose(finding.summary.as_deref().unwrap_or(&finding.classifier))) }
                span.muted { (facts.join(" · ")) }
            } }
            ul.calls { @for call in finding.evidence.iter().take(CALLS) { (calls::line(call)) } }
            p.muted {
                @if further > 0 { "And " (counted(further as u64, "more call")) ". " }
                "Found by " (finding.classifier) " in " (one_line(&finding.session_id, 120)) ". "
                code { "failstream show " (finding.finding_id) }
            }
        }
    }
}
