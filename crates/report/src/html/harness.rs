//! Where each project's harness is weakest, and what its agents can reach.

use failstream_ratchet::{Edge, Harness};
use maud::{Markup, html};

use super::filters::name;
use super::list::{Facets, Item, List};
use super::overview::picture;
use super::proposals::link;
use super::{Page, facts};
use crate::phrases;
use crate::text::{grouped, one_line};

const REFUSED_EDGES: usize = 6;

pub fn harness(page: &Page) -> Option<Markup> {
    let Page { report, plots, names, .. } = page;
    let item = |agent: &str, project: &str, body| Item {
        facets: Facets {
            project: Some(names.project(Some(project))),
            agent: Some(names.agent(agent)),
            ..Facets::default()
        },
        keys: Vec::new(),
        body,
    };
    let site = |it: &Harness| {
        let body = html! {
            div.site {
                span.title { (names.project_name(Some(&it.project))) } " " span.muted { (name(&it.agent)) }
                (facts([("Weakest layers", phrases::layers(it)), ("Instructions", phrases::instructions(it))]))
            }
        };
        item(&it.agent, &it.project, body)
    };
    let graphs = plots.graphs.iter().zip(&report.plot_data.graphs).map(|(plot, edges)| {
        let body = html! { (picture(plot, Some(names.project_name(plot.project.as_deref())))) (refusals(edges)) };
        item(&edges[0].agent, &edges[0].project, body)
    });
    let sites = List {
        noun: "setup",
        all: report.harness.len(),
        at_first: 5,
        bytes: 150_000,
        orders: &[],
        whole: "report.json",
    };
    let pictured = List { noun: "graph", at_first: 2, bytes: 400_000, whole: "failstream graph", ..sites };
    (sites.all > 0).then(|| {
        html! {
            p.muted { (phrases::LAYERS) " A setup is one agent in one project, and its instructions are those that every session loads." }
            (sites.of(report.harness.iter().map(site).enumerate()))
            div.graphs { (pictured.of(graphs.enumerate())) }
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
                    @for id in &edge.proposals { " " (link(id)) }
                }
            }
            @if refused.len() > REFUSED_EDGES { li.muted { "And " (refused.len() - REFUSED_EDGES) " more with refusals." } }
        }
    }
}
