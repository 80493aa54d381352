//! `graph`.

use std::collections::BTreeSet;
use std::env;

use anyhow::{Result, bail};
use failstream_ratchet::{Edge, EdgeState};
use failstream_report::{Listing, graph};
use serde_json::Value;

use crate::app::App;
use crate::cli::{Filters, FormatName};
use crate::terminal;

pub fn run(app: &App, filters: &Filters) -> Result<()> {
    let advisor = app.advisor(filters)?;
    advisor.prepare(&["graph_edges"])?;
    let mut sites = advisor.sites()?;
    let here = env::current_dir().unwrap_or_default();
    sites.retain(|site| !site.project.is_empty());
    if filters.project.is_none() && sites.iter().any(|site| here == *site.project) {
        sites.retain(|site| here == *site.project);
    }
    match &Vec::from_iter(sites.iter().map(|site| &site.project).collect::<BTreeSet<_>>())[..] {
        [] => bail!("no stored session with a project passes the filters"),
        [_] => {}
        [one, other, ..] => bail!("a graph is of one project; name it with --project, such as {one} or {other}"),
    }
    let mut edges: Vec<Edge> = advisor.graphs(&sites, &advisor.proposals()?.offered)?.concat();
    match app.format_name {
        FormatName::Mermaid => terminal::print(&graph::mermaid(&edges)),
        FormatName::Dot => terminal::print(&graph::dot(&edges)),
        FormatName::Table => {
            // Every actor lacks most hosts, which says nothing.
            edges.retain(|edge| edge.state != EdgeState::Absent || !edge.resource.contains(':'));
            let mut listing = Listing::of("agent actor resource access state used refused proposals", &edges)?;
            for (row, edge) in listing.rows.iter_mut().zip(&edges) {
                row["proposals"] = Value::from(edge.proposals.join(" "));
            }
            app.print_list(&listing)
        }
        _ => app.print_list(&Listing::of("agent project actor resource access state used refused proposals", &edges)?),
    }
}
