//! A project's capability graph as a grid of actors and resources, which stays legible where arrows would not.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use failstream_ratchet::{Edge, EdgeState};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::Plot;
use super::canvas::{ACCENT, Area, Drawn, GRID, INK, MUTED, WIDTH, draw, label};
use crate::Error;
use crate::text::counted;

const ACTORS: usize = 4;
/// Hosts and servers.
const FURTHER_RESOURCES: usize = 5;
const ROW_HEIGHT: i32 = 22;
const LEFT: i32 = 132;
const COLUMN_WIDTH: i32 = (WIDTH - LEFT) / ACTORS as i32;
const TOP: i32 = 38;
const ACCESSES: [&str; 3] = ["read", "write", "execute"];

/// The names that `name` gives, the most refused and most used first, and how many were left out.
fn busiest(edges: &[Edge], name: fn(&Edge) -> Option<&str>, limit: usize) -> (Vec<&str>, usize) {
    let mut totals: BTreeMap<&str, (bool, u64)> = BTreeMap::new();
    for edge in edges {
        if let Some(total) = name(edge).map(|name| totals.entry(name).or_default()) {
            *total = (total.0 || edge.state == EdgeState::Refused, total.1 + edge.used);
        }
    }
    let mut names: Vec<_> = totals.keys().copied().collect();
    names.sort_by_key(|name| (*name != "main", Reverse(totals[name])));
    (names.iter().copied().take(limit).collect(), names.len().saturating_sub(limit))
}

pub fn plot(rank: usize, edges: &[Edge]) -> Result<Plot, Error> {
    let (actors, more_actors) = busiest(edges, |it| Some(&it.actor), ACTORS);
    let (further, more_resources) =
        busiest(edges, |it| it.resource.contains(':').then_some(&it.resource), FURTHER_RESOURCES);
    let mut resources: Vec<&str> =
        edges.iter().filter(|it| it.actor == actors[0] && !it.resource.contains(':')).map(|it| &*it.resource).collect();
    resources.dedup();
    resources.extend(further);
    let x = |actor: usize, access: usize| LEFT + COLUMN_WIDTH * actor as i32 + 18 * (access as i32 + 1);
    let y = |row: usize| TOP + ROW_HEIGHT * row as i32 + ROW_HEIGHT / 2;
    let svg = draw(y(resources.len()) + 18, |area| {
        for (column, actor) in actors.iter().enumerate() {
            label(area, actor.rsplit(':').next().unwrap_or(actor), 10, (x(column, 1), 10), HPos::Center, INK)?;
            for (access, letter) in ["r", "w", "x"].into_iter().enumerate() {
                label(area, letter, 1, (x(column, access), 28), HPos::Center, MUTED)?;
            }
        }
        for (row, resource) in resources.iter().enumerate() {
            label(area, &resource.trim_start_matches("host:").replace('_', " "), 20, (0, y(row)), HPos::Left, INK)?;
            area.draw(&PathElement::new(
                [(0, y(row) - ROW_HEIGHT / 2), (x(actors.len(), 0) - 18, y(row) - ROW_HEIGHT / 2)],
                GRID,
            ))?;
        }
        for edge in edges {
            let place = |names: &[&str], name: &str| names.iter().position(|it| *it == name);
            if let (Some(actor), Some(access), Some(row)) =
                (place(&actors, &edge.actor), place(&ACCESSES, &edge.access), place(&resources, &edge.resource))
            {
                mark(area, edge.state, (x(actor, access), y(row)))?;
            }
        }
        let legend = [
            (EdgeState::Used, "used", 8),
            (EdgeState::Refused, "tried and refused", 72),
            (EdgeState::Granted, "granted, unused", 206),
            (EdgeState::Absent, "absent", 336),
        ];
        legend.into_iter().try_for_each(|(state, name, x)| {
            mark(area, state, (x, y(resources.len()) + 6))?;
            label(area, name, 20, (x + 11, y(resources.len()) + 6), HPos::Left, MUTED)
        })
    })?;
    let left_out =
        [(more_actors, "delegate type"), (more_resources, "host or server")].into_iter().filter(|it| it.0 > 0);
    let left_out: Vec<_> = left_out
        .map(|(count, noun)| counted(count as u64, noun).replace("host or servers", "hosts or servers"))
        .collect();
    let left_out = if left_out.is_empty() { String::new() } else { format!(" Not shown: {}.", left_out.join(", ")) };
    Ok(Plot {
        file: format!("graph-{rank}.svg"),
        title: format!("What {} reads, writes and executes", edges[0].agent),
        caption: format!("`failstream graph` has the counts.{left_out}"),
        project: Some(edges[0].project.clone()),
        svg,
    })
}

fn mark(area: &Area, state: EdgeState, at: (i32, i32)) -> Drawn {
    match state {
        EdgeState::Used => area.draw(&Circle::new(at, 5, ACCENT.filled())),
        EdgeState::Refused => area.draw(&Cross::new(at, 5, INK.stroke_width(3))),
        EdgeState::Granted => area.draw(&Circle::new(at, 5, MUTED)),
        EdgeState::Absent => area.draw(&Circle::new(at, 1, MUTED.filled())),
    }
}
