//! The capability graph in Mermaid and DOT. Absent edges are left out, and nodes are named by number.

use failstream_ratchet::{Edge, EdgeState};

use crate::text::{grouped, one_line};

const NAME_LIMIT: usize = 60;

/// An actor's node, a resource's, and what passes between them in one state.
type Link = (usize, usize, EdgeState, String);

fn layout(edges: &[Edge]) -> (Vec<(bool, String)>, Vec<Link>) {
    let has_several_agents = edges.iter().any(|edge| edge.agent != edges[0].agent);
    let (mut nodes, mut links): (Vec<(bool, String)>, Vec<Link>) = Default::default();
    for edge in edges {
        let count = match edge.state {
            EdgeState::Absent => continue,
            EdgeState::Granted => " granted".to_owned(),
            _ if edge.refused == 0 => format!(" {}", grouped(edge.used)),
            _ => format!(" {}, refused {} {}", grouped(edge.used), grouped(edge.refused), edge.proposals.join(" ")),
        };
        let actor = if has_several_agents { format!("{} {}", edge.agent, edge.actor) } else { edge.actor.clone() };
        let [from, to] = [(true, actor), (false, edge.resource.clone())].map(|node| {
            nodes.iter().position(|known| *known == node).unwrap_or_else(|| {
                nodes.push(node);
                nodes.len() - 1
            })
        });
        let label = format!("{}{}", edge.access, count.trim_end());
        match links.iter_mut().find(|link| (link.0, link.1, link.2) == (from, to, edge.state)) {
            Some(link) => link.3 += &format!("; {label}"),
            None => links.push((from, to, edge.state, label)),
        }
    }
    (nodes, links)
}

/// Both languages read numbered character references, which start with `start`.
fn quoted(name: &str, start: &str) -> String {
    let piece = |it: char| {
        if it.is_alphanumeric() || " ._-:".contains(it) { it.to_string() } else { format!("{start}{};", u32::from(it)) }
    };
    format!("\"{}\"", one_line(&name.replace('\\', "/"), NAME_LIMIT).chars().map(piece).collect::<String>())
}

pub fn mermaid(edges: &[Edge]) -> String {
    let (nodes, links) = layout(edges);
    let nodes = nodes.iter().zip(0..).map(|((is_actor, name), id)| match is_actor {
        true => format!("  n{id}([{}])\n", quoted(name, "#")),
        false => format!("  n{id}[{}]\n", quoted(name, "#")),
    });
    let links = links.iter().map(|(from, to, state, label)| {
        let arrow = match state {
            EdgeState::Refused => "==x",
            EdgeState::Granted => "-.->",
            _ => "-->",
        };
        format!("  n{from} {arrow}|\"{label}\"| n{to}\n")
    });
    format!("flowchart LR\n{}", nodes.chain(links).collect::<String>())
}

pub fn dot(edges: &[Edge]) -> String {
    let (nodes, links) = layout(edges);
    let nodes = nodes.iter().zip(0..).map(|((is_actor, name), id)| {
        format!("  n{id} [label={}, shape={}];\n", quoted(name, "&#"), if *is_actor { "ellipse" } else { "box" })
    });
    let links = links.iter().map(|(from, to, state, label)| {
        let style = match state {
            EdgeState::Refused => ", style=bold, arrowhead=tee, color=red",
            EdgeState::Granted => ", style=dashed, color=gray",
            _ => "",
        };
        format!("  n{from} -> n{to} [label=\"{label}\"{style}];\n")
    });
    format!("digraph capabilities {{\n  rankdir=LR;\n{}}}\n", nodes.chain(links).collect::<String>())
}
