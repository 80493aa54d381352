//! `report.html`. It has no script, and its policy forbids scripts and requests, so text from logs cannot act.

mod calls;
mod findings;
mod harness;
mod narrowing;
mod overview;
mod proposals;
mod spend;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::phrases;
use crate::plots::Plots;
use crate::report::Report;
use crate::text::{one_line, pieces};
use narrowing::Narrowing;
pub use proposals::IN_PAGE as PROPOSALS_IN_PAGE;

const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";
const SENTENCE_LIMIT: usize = 600;

pub fn html(report: &Report, plots: &Plots) -> String {
    let narrowing = Narrowing::of(report);
    let has_calls = report.totals.calls > 0;
    let sections = [
        ("spend", "Where the money went", spend::spend(&report.spend)),
        ("change", "What to change", Some(proposals::proposals(report, &narrowing))),
        ("effect", "Earlier decisions", Some(proposals::effects(report, &narrowing))),
        ("failures", "Failures", has_calls.then(|| overview::failures(report, plots))),
        ("sessions", "Worst sessions", overview::sessions(plots, &narrowing)),
        ("harness", "Harness", harness::harness(report, plots, &narrowing)),
        ("findings", "Findings", findings::findings(report, &narrowing)),
        ("projects", "Projects", has_calls.then(|| overview::projects(report, &narrowing))),
    ];
    let sections: Vec<_> = sections.into_iter().filter_map(|(id, title, body)| Some((id, title, body?))).collect();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { "failstream report" }
                style { (PreEscaped(include_str!("report.css"))) (narrowing.rules()) }
            }
            body {
                header {
                    h1 { "failstream report" }
                    p.muted {
                        (phrases::coverage(report)) ". Times are in UTC. "
                        @for note in phrases::scope_notes(report) { (prose(&note)) " " }
                    }
                    nav { @for (id, title, _) in &sections { a href={ "#" (id) } { (title) } } }
                }
                (narrowing.controls())
                main { @for (id, title, body) in &sections { section id=(id) { h2 { (title) } (body) } } }
            }
        }
    };
    page.into_string() + "\n"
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
