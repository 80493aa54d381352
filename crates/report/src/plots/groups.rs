//! The groups of failed calls that cost most steps.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{ACCENT, INK, MUTED, WIDTH, draw, label};
use super::{FailureGroup, Plot};
use crate::Error;
use crate::text::counted;

const ROW_HEIGHT: i32 = 42;
/// Leaves room for the counts after the longest bar.
const BAR_WIDTH: f64 = WIDTH as f64 - 200.0;

pub fn plot(groups: &[FailureGroup]) -> Result<Option<Plot>, Error> {
    let Some(costliest) = groups.first() else { return Ok(None) };
    let svg = draw(ROW_HEIGHT * groups.len() as i32 + 4, |area| {
        for (group, top) in groups.iter().zip((0..).step_by(ROW_HEIGHT as usize)) {
            let family = if group.family == "none" { "no family".to_owned() } else { group.family.replace('_', " ") };
            let name = if group.message.is_empty() { family } else { format!("{family}: {}", group.message) };
            label(area, &name, 60, (0, top + 14), HPos::Left, INK)?;
            let end = (BAR_WIDTH * group.steps as f64 / costliest.steps as f64).ceil() as i32;
            area.draw(&Rectangle::new([(0, top + 25), (end, top + 37)], ACCENT.filled()))?;
            let counts = format!("{} in {}", counted(group.steps, "step"), counted(group.sessions, "session"));
            label(area, &counts, 40, (end + 6, top + 31), HPos::Left, MUTED)?;
        }
        Ok(())
    })?;
    Ok(Some(Plot {
        file: "groups.svg".to_owned(),
        title: "The costliest failures".to_owned(),
        caption: "At most ten groups, by family and message. `failstream taxonomy` counts all.".to_owned(),
        project: None,
        svg,
    }))
}
