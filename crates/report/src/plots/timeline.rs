//! One session from its first call to its last, with a lane for each category found in it.

use std::collections::BTreeSet;

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{ACCENT, GRID, INK, MUTED, WIDTH, draw, label};
use super::{FAILED_LANE, Mark, Plot, SessionLine};
use crate::Error;
use crate::text::{counted, grouped};

const LANE_HEIGHT: i32 = 22;
const LEFT: i32 = 84;
const RIGHT: i32 = WIDTH - 4;

pub fn plot(rank: usize, session: &SessionLine, marks: &[Mark], categories: &[&str]) -> Result<Plot, Error> {
    let x = |place: u64| LEFT + ((place - 1) * (RIGHT - LEFT) as u64 / session.calls.saturating_sub(1).max(1)) as i32;
    // One mark for each pixel keeps a long session's picture small.
    let pixels = |lane: &str| {
        marks.iter().filter(|it| it.lanes().any(|it| it == lane)).map(|it| x(it.place)).collect::<BTreeSet<_>>()
    };
    let lanes = [FAILED_LANE].iter().chain(categories).map(|&lane| (lane, pixels(lane)));
    let lanes: Vec<_> = lanes.filter(|(_, pixels)| !pixels.is_empty()).collect();
    let bottom = LANE_HEIGHT * lanes.len() as i32;
    let svg = draw(bottom + 22, |area| {
        for ((lane, pixels), y) in lanes.iter().zip((LANE_HEIGHT / 2..).step_by(LANE_HEIGHT as usize)) {
            label(area, lane, 11, (0, y), HPos::Left, INK)?;
            area.draw(&PathElement::new([(LEFT, y), (RIGHT, y)], GRID))?;
            for &x in pixels {
                match *lane {
                    FAILED_LANE => area.draw(&PathElement::new([(x, y - 6), (x, y + 6)], MUTED))?,
                    _ => area.draw(&Circle::new((x, y), 3, ACCENT.filled()))?,
                }
            }
        }
        label(area, "call 1", 12, (LEFT, bottom + 10), HPos::Left, MUTED)?;
        label(area, &grouped(session.calls), 12, (RIGHT, bottom + 10), HPos::Right, MUTED)
    })?;
    Ok(Plot {
        file: format!("session-{rank}.svg"),
        title: format!("{} in {}", counted(session.wasted_steps, "wasted step"), counted(session.calls, "call")),
        caption: format!("`{}`", session.session_id),
        project: session.project.clone(),
        svg,
    })
}
