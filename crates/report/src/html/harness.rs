//! Where each project's harness is weakest, and what its agents can reach.

use failstream_ratchet::{Edge, Harness};
use maud::{Markup, html};

use super::narrowing::{Narrowing, PROJECTS, list};
use super::overview::picture;
use super::{prose, table};
use crate::phrases;
use crate::plots::Plots;
use crate::report::Report;
use crate::text::{grouped, one_line};

const AT_FIRST: usize = 10;
const GRAPHS_AT_FIRST: usize = 2;
const REFUSED_EDGES: usize = 6;

pub fn harness(report: &Report, plots: &Plots, narrowing: &Narrowing) -> Option<Markup> {
    let (all, pictured) = (report.harness.len(), plots.graphs.len());
    let row = |(index, it): (usize, &Harness)| {
        html! {
            tr.item.extra[index >= AT_FIRST] data-project=(narrowing.project(Some(&it.project))) {
                th scope="row" { (narrowing.name(Some(&it.project))) div.muted { (one_line(&it.agent, 40)) } }
                td { (phrases::layers(it)) } td.wraps { (prose(&phrases::instructions(it))) }
            }
        }
    };
    let rows = html! { @for it in report.harness.iter().take(PROJECTS).enumerate() { (row(it)) } };
    let graphs = html! {
        div.plots {
            @for (index, (plot, edges)) in plots.graphs.iter().zip(&report.plot_data.graphs).enumerate() {
                @let project = plot.project.as_deref();
                figure.item.extra[index >= GRAPHS_AT_FIRST] data-project=(narrowing.project(project)) {
                    (picture(plot, Some(narrowing.name(project)))) (refusals(edges))
                }
            }
        }
    };
    (all > 0).then(|| {
        html! {
            p.muted { (phrases::LAYERS) }
            (list(table(&["Project", "Layers, the weakest first", "Always-loaded instructions"], rows), "project", [AT_FIRST, all.min(PROJECTS), all], "report.json"))
            (list(graphs, "graph", [GRAPHS_AT_FIRST, pictured, all], "failstream graph"))
        }
    })
}

fn refusals(edges: &[Edge]) -> Markup {
    let mut refused: Vec<_> = edges.iter().filter(|it| it.refused > 0).collect();
    refused.sort_by_key(|it| (it.proposals.is_empty(), std::cmp::Reverse(it.refused)));
    html! {
        ul.calls {
            @for edge in refused.iter().take(REFUSED_EDGES) {
                li {
                    (one_line(&format!("{}, {} {}", edge.actor, edge.access, edge.resource.replace('_', " ")), 120))
                    ": refused " (grouped(edge.refused)) ", used " (grouped(edge.used))
                    @for id in &edge.proposals { " " a href={ "#" (id) } { (id) } }
                }
            }
            @if refused.len() > REFUSED_EDGES { li.muted { "And " (refused.len() - REFUSED_EDGES) " more with refusals." } }
        }
    }
}
