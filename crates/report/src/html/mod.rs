//! `report.html`. It reads as a page without its script, which adds the filters, the sorting and the timelines.
//!
//! The script never parses text as markup. The policy allows nothing but that script and our style, so text from logs cannot act.

mod assets;
mod calls;
mod data;
mod filters;
mod findings;
mod harness;
mod list;
mod overview;
mod proposals;
mod spend;
#[cfg(test)]
mod tests;
mod timelines;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::phrases;
use crate::plots::Plots;
use crate::report::Report;
use crate::text::{one_line, pieces};
use assets::Assets;
use filters::Names;
pub use proposals::IN_PAGE as PROPOSALS_IN_PAGE;
use timelines::Timelines;

const SENTENCE_LIMIT: usize = 600;

/// The filters that a part of the page follows, for `data-follows`. The script names those that it does not.
const FOR_FIGURES: &str = "project agent period";
const FOR_LISTS: &str = "project agent period category search";
const FOR_SITES: &str = "project agent search";

struct Page<'a> {
    report: &'a Report,
    plots: &'a Plots,
    names: Names<'a>,
    timelines: Timelines<'a>,
}

pub fn html(report: &Report, plots: &Plots) -> String {
    let names = Names::of(report);
    let page = Page { report, plots, timelines: Timelines::of(report, &names), names };
    let has_calls = report.totals.calls > 0;
    let sections = [
        ("spend", "Money", "Where the money went", FOR_FIGURES, spend::spend(&report.spend)),
        ("change", "Proposals", "What to change", FOR_LISTS, Some(proposals::proposals(&page))),
        ("effect", "Decisions", "Earlier decisions", FOR_SITES, Some(proposals::effects(&page))),
        (
            "failures",
            "Failures",
            "Failures",
            "project agent period category",
            has_calls.then(|| overview::failures(&page)),
        ),
        ("projects", "Projects", "Projects and agents", FOR_FIGURES, has_calls.then(|| overview::projects(&page))),
        ("sessions", "Sessions", "Worst sessions", FOR_LISTS, overview::sessions(&page)),
        ("findings", "Findings", "Findings", FOR_LISTS, findings::findings(&page)),
        ("patterns", "Patterns", "Patterns in the failures", "", overview::patterns(plots)),
        ("harness", "Harness", "Harness", FOR_SITES, harness::harness(&page)),
    ];
    let sections: Vec<_> = sections
        .into_iter()
        .filter_map(|(id, link, title, follows, body)| Some((id, link, title, follows, body?)))
        .collect();
    let assets = Assets::new();
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(assets.policy());
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { "failstream report" }
                style { (PreEscaped(&assets.style)) }
            }
            body {
                header {
                    h1 { "failstream report" }
                    p.muted {
                        "It covers " (phrases::coverage(report)) ". Times are in UTC. "
                        @for note in phrases::scope_notes(report) { (prose(&note)) " " }
                        span.static { "With JavaScript, this page has filters, a search and more timelines." }
                    }
                    nav aria-label="Sections" { @for (id, link, ..) in &sections { a href={ "#" (id) } { (link) } } }
                }
                (page.names.controls())
                main {
                    p #period-note.note hidden {}
                    @if has_calls { div #totals.live data-follows=(FOR_FIGURES) { dl.tiles data-figure="totals" {} } }
                    @for (id, _, title, follows, body) in &sections {
                        section id=(id) data-follows=(follows) { h2 { (title) } (body) }
                    }
                }
                dialog #timeline aria-labelledby="timeline-title" {}
                script #data type="application/json" { (data::json(&page)) }
                script type="module" { (PreEscaped(&assets.script)) }
            }
        }
    };
    document.into_string() + "\n"
}

/// One of our sentences, with its `quoted words` as code.
fn prose(text: &str) -> Markup {
    let text = one_line(text, SENTENCE_LIMIT);
    html! { @for (piece, is_code) in pieces(&text) { @if is_code { code { (piece) } } @else { (piece) } } }
}

/// Facts with no value are left out.
fn facts(facts: impl IntoIterator<Item = (&'static str, String)>) -> Markup {
    html! { dl { @for (name, value) in facts { @if !value.is_empty() { dt { (name) } dd { (prose(&value)) } } } } }
}

fn table(header: &[&str], rows: Markup) -> Markup {
    html! { table { thead { tr { @for name in header { th scope="col" { (name) } } } } tbody { (rows) } } }
}

/// The script adds a button that copies it.
fn command(text: &str) -> Markup {
    html! { pre.command { (crate::text::printable(text)) } }
}
