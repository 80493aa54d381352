//! Failures over time, with one row of bars for each category.

use jiff::Span;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{ACCENT, GRID, INK, MUTED, WIDTH, draw, label};
use super::{Day, Plot};
use crate::Error;
use crate::text::grouped;

const MAX_BARS: i32 = 45;
const ROW_HEIGHT: i32 = 62;

pub fn plot(days: &[Day], categories: &[&str]) -> Result<Option<Plot>, Error> {
    let dates = || days.iter().map(|it| it.day);
    let (Some(first), Some(last)) = (dates().min(), dates().max()) else { return Ok(None) };
    let span = (last - first).get_days();
    let period = if span < MAX_BARS { 1 } else { 7 * (span / (7 * MAX_BARS) + 1) };
    let bars = span / period + 1;
    let row = |category: &&str| {
        let mut counts = vec![0; bars as usize];
        for day in days.iter().filter(|it| it.category == *category) {
            counts[((day.day - first).get_days() / period) as usize] += day.cases;
        }
        Some(((*category).to_owned(), counts.iter().copied().max().filter(|&peak| peak > 0)?, counts))
    };
    let rows: Vec<_> = categories.iter().chain(&["other errors"]).filter_map(row).collect();
    let bottom = ROW_HEIGHT * rows.len() as i32;
    let svg = draw(bottom + 24, |area| {
        for ((category, peak, counts), top) in rows.iter().zip((0..).step_by(ROW_HEIGHT as usize)) {
            label(area, category, 24, (0, top + 21), HPos::Left, INK)?;
            let sizes = format!("{} in all, peak {}", grouped(counts.iter().sum()), grouped(*peak));
            label(area, &sizes, 40, (WIDTH - 1, top + 21), HPos::Right, MUTED)?;
            let strip = area.clone().shrink((0, top + 30), (WIDTH, ROW_HEIGHT - 30));
            let mut chart = ChartBuilder::on(&strip).build_cartesian_2d(0.0..f64::from(bars), 0.0..1.0)?;
            chart.draw_series([PathElement::new([(0.0, 0.0), (f64::from(bars), 0.0)], GRID)])?;
            chart.draw_series(counts.iter().zip(0..).filter(|(count, _)| **count > 0).map(|(&count, bar)| {
                // A single case must still show.
                let height = (count as f64 / *peak as f64).max(0.06);
                Rectangle::new([(f64::from(bar) + 0.1, 0.0), (f64::from(bar) + 0.9, height)], ACCENT.filled())
            }))?;
        }
        label(area, &first.to_string(), 12, (0, bottom + 14), HPos::Left, MUTED)?;
        if span > 3 {
            let middle = first.saturating_add(Span::new().days(span / 2));
            label(area, &middle.to_string(), 12, (WIDTH / 2, bottom + 14), HPos::Center, MUTED)?;
        }
        label(area, &last.to_string(), 12, (WIDTH - 1, bottom + 14), HPos::Right, MUTED)
    })?;
    let period = if period == 1 { "day".to_owned() } else { format!("{period} days") };
    Ok(Some(Plot {
        file: "over-time.svg".to_owned(),
        title: "Failures over time".to_owned(),
        caption: format!("Cases per {period}, of those that have a time. Each row has its own scale."),
        project: None,
        svg,
    }))
}
