//! Failure rates over time, with a row of bars for the calls, the failed calls and each category.
//!
//! `html/script/chart.js` draws the same for the filters of the page.

use jiff::Span;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{ACCENT, GRID, INK, MUTED, WIDTH, draw, label};
use super::rows::EPOCH;
use super::{Day, Plot, day_number, period_start};
use crate::Error;
use crate::report::Category;
use crate::text::{grouped, percent};

const MAX_BARS: i32 = 45;
const ROW_HEIGHT: i32 = 62;
/// A rate out of fewer is drawn hollow, and does not set the scale.
pub const ENOUGH_CALLS: u64 = 50;
pub const ENOUGH_THREADS: u64 = 5;
/// So is one out of less than this percentage of the largest bar's.
pub const ENOUGH_PERCENT: u64 = 2;

struct Row {
    name: String,
    sizes: String,
    /// Each bar's share of the height, and whether it rests on enough.
    bars: Vec<(f64, bool)>,
}

impl Row {
    fn of_calls(calls: &[u64]) -> Self {
        let peak = calls.iter().copied().max().unwrap_or(0);
        Self {
            name: "calls".to_owned(),
            sizes: format!("{} in all, peak {}", grouped(calls.iter().sum()), grouped(peak)),
            bars: calls.iter().map(|&count| (count as f64 / peak.max(1) as f64, true)).collect(),
        }
    }

    fn of_rate(name: &str, unit: &str, parts: &[u64], wholes: &[u64]) -> Option<Self> {
        let enough = if unit == "calls" { ENOUGH_CALLS } else { ENOUGH_THREADS };
        let enough = enough.max(wholes.iter().max()? * ENOUGH_PERCENT / 100);
        let share = |part: u64, whole: u64| if whole == 0 { 0.0 } else { part as f64 / whole as f64 };
        let rates = parts.iter().zip(wholes).map(|(&part, &whole)| (share(part, whole), whole >= enough));
        let seen = || rates.clone().filter(|(rate, _)| *rate > 0.0);
        let firm = seen().filter(|(_, is_firm)| *is_firm).map(|(rate, _)| rate).reduce(f64::max);
        let top = firm.or(seen().map(|(rate, _)| rate).reduce(f64::max))?;
        let overall = percent(share(parts.iter().sum(), wholes.iter().sum()));
        Some(Self {
            name: name.to_owned(),
            sizes: format!("{overall} of {unit}, scale to {}", percent(top)),
            bars: rates.map(|(rate, is_firm)| ((rate / top).min(1.0), is_firm)).collect(),
        })
    }
}

pub fn plot(days: &[Day], categories: &[Category]) -> Result<Option<Plot>, Error> {
    let dated = |measure: String| {
        let rows = days.iter().filter(move |it| it.measure == measure);
        rows.filter_map(|it| Some((day_number(it.day?), it.amount.unsigned_abs())))
    };
    let busy = || dated("calls".to_owned()).map(|(day, _)| day);
    let (Some(first), Some(last)) = (busy().min(), busy().max()) else { return Ok(None) };
    let period = if last - first < MAX_BARS { 1 } else { 7 * ((last - first) / (7 * MAX_BARS) + 1) };
    let start = period_start(first, period.min(7));
    let bars = (last - start) / period + 1;
    let sums = |measure: &str| {
        let mut sums = vec![0; bars as usize];
        for (day, amount) in dated(measure.to_owned()).filter(|(day, _)| (first..=last).contains(day)) {
            sums[((day - start) / period) as usize] += amount;
        }
        sums
    };
    let mut rows = vec![Row::of_calls(&sums("calls"))];
    rows.extend(Row::of_rate("failed calls", "calls", &sums("failed_calls"), &sums("calls_with_outcome")));
    rows.extend(categories.iter().filter_map(|Category { category, unit, .. }| {
        Row::of_rate(category, unit, &sums(&format!("affected:{category}")), &sums(&format!("observable:{category}")))
    }));
    let bottom = ROW_HEIGHT * rows.len() as i32;
    let svg = draw(bottom + 24, |area| {
        for (row, top) in rows.iter().zip((0..).step_by(ROW_HEIGHT as usize)) {
            label(area, &row.name, 24, (0, top + 21), HPos::Left, INK)?;
            label(area, &row.sizes, 40, (WIDTH - 1, top + 21), HPos::Right, MUTED)?;
            let strip = area.clone().shrink((0, top + 30), (WIDTH, ROW_HEIGHT - 30));
            let mut chart = ChartBuilder::on(&strip).build_cartesian_2d(0.0..f64::from(bars), 0.0..1.0)?;
            chart.draw_series([PathElement::new([(0.0, 0.0), (f64::from(bars), 0.0)], GRID)])?;
            let colour = if top == 0 { MUTED } else { ACCENT };
            let seen = row.bars.iter().zip(0..).filter(|((height, _), _)| *height > 0.0);
            chart.draw_series(seen.map(|(&(height, is_firm), bar)| {
                // A single case must still show.
                let corners = [(f64::from(bar) + 0.1, 0.0), (f64::from(bar) + 0.9, height.max(0.06))];
                Rectangle::new(corners, if is_firm { colour.filled() } else { colour.into() })
            }))?;
        }
        let date = |day: i32| EPOCH.saturating_add(Span::new().days(day)).to_string();
        label(area, &date(start), 12, (0, bottom + 14), HPos::Left, MUTED)?;
        if last - first > 3 {
            label(area, &date(start + bars * period / 2), 12, (WIDTH / 2, bottom + 14), HPos::Center, MUTED)?;
        }
        label(area, &date(last), 12, (WIDTH - 1, bottom + 14), HPos::Right, MUTED)
    })?;
    let period = if period == 1 { "day".to_owned() } else { format!("{period} days") };
    Ok(Some(Plot {
        file: "over-time.svg".to_owned(),
        title: "Failure rates over time".to_owned(),
        caption: format!(
            "Per {period}, by the start of each session. Each row has its own scale. A hollow bar rests on fewer than \
             {ENOUGH_CALLS} calls or {ENOUGH_THREADS} threads, or under {ENOUGH_PERCENT}% of the busiest bar's, and may be cut off."
        ),
        project: None,
        svg,
    }))
}

#[cfg(test)]
mod tests {
    use super::Row;

    #[test]
    fn a_busy_day_is_no_worse_and_a_thin_one_sets_no_scale() {
        let row = Row::of_rate("slip", "calls", &[10, 100, 10, 1, 0], &[100, 1000, 200, 2, 0]).unwrap();
        assert_eq!(row.bars, [(1.0, true), (1.0, true), (0.5, true), (1.0, false), (0.0, false)]);
        assert_eq!(row.sizes, "9.3% of calls, scale to 10%");
        let row = Row::of_rate("slip", "calls", &[100, 50], &[10_000, 100]).unwrap();
        assert_eq!(row.bars, [(1.0, true), (1.0, false)]);
    }
}
