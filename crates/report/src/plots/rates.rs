//! The error rate against a call's position, or against the size of its context.

use failstream_study::Share;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{ACCENT, GRID, MUTED, draw, font, label};
use super::{Plot, Rate};
use crate::Error;
use crate::text::grouped;

const HEIGHT: i32 = 230;

pub struct Axis {
    name: &'static str,
    title: &'static str,
    /// Those of the `report_rates` view.
    bins: [&'static str; 5],
    caption: &'static str,
}

pub const POSITION: Axis = Axis {
    name: "position",
    title: "Error rate by position",
    bins: ["first", "second", "third", "fourth", "last"],
    caption: "By fifth of the threads with 20 steps or more. The mix of tools changes too.",
};
pub const CONTEXT: Axis = Axis {
    name: "context",
    title: "Error rate by context size",
    bins: ["< 50k", "50–100k", "100–150k", "150–200k", "≥ 200k"],
    caption: "By tokens in the context. Models and projects differ between the sizes.",
};

/// The rate in each bin of each axis.
#[derive(Debug, Default)]
pub struct Rates {
    pub(super) position: [Share; 5],
    pub(super) context: [Share; 5],
}

impl Rates {
    /// Their intervals take a while.
    pub fn of(rates: &[Rate]) -> Self {
        let [position, context] = [POSITION, CONTEXT].map(|axis| {
            std::array::from_fn(|bin| {
                let sessions = rates.iter().filter(|it| it.axis == axis.name && it.bin == bin).enumerate();
                Share::of(sessions.map(|(session, it)| (session, it.failed, it.calls)))
            })
        });
        Self { position, context }
    }
}

pub fn plot(shares: &[Share], axis: &Axis) -> Result<Option<Plot>, Error> {
    let heights = shares.iter().filter_map(|it| it.rate.high.or(it.rate.estimate));
    let Some(top) = heights.reduce(f64::max) else { return Ok(None) };
    let svg = draw(HEIGHT, |area| {
        let mut chart = ChartBuilder::on(area)
            .margin_top(10)
            .margin_bottom(44)
            .y_label_area_size(44)
            .build_cartesian_2d(-0.5..4.5, 0.0..(110.0 * top).clamp(5.0, 100.0))?;
        chart
            .configure_mesh()
            .disable_x_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID)
            .axis_style(GRID)
            .y_labels(6)
            .y_label_style(font(&MUTED))
            .y_label_formatter(&|rate| format!("{rate:.0}%"))
            .draw()?;
        for ((share, name), bin) in shares.iter().zip(axis.bins).zip((0..).map(f64::from)) {
            let x = chart.backend_coord(&(bin, 0.0)).0;
            label(area, name, 12, (x, HEIGHT - 30), HPos::Center, MUTED)?;
            label(area, &format!("n = {}", grouped(share.whole)), 14, (x, HEIGHT - 12), HPos::Center, MUTED)?;
            let [rate, low, high] = [share.rate.estimate, share.rate.low, share.rate.high].map(|it| Some(100.0 * it?));
            match (rate, low.zip(high)) {
                (Some(rate), Some((low, high))) => {
                    chart.draw_series([ErrorBar::new_vertical(bin, low, rate, high, ACCENT.filled(), 9)])?;
                }
                (Some(rate), None) => drop(chart.draw_series([Circle::new((bin, rate), 4, ACCENT)])?),
                _ => {}
            }
        }
        Ok(())
    })?;
    Ok(Some(Plot {
        file: format!("{}.svg", axis.name),
        title: axis.title.to_owned(),
        caption: format!(
            "{} Bars are 95% intervals, and a hollow point has too few sessions for one. \
             `failstream taxonomy decay` tests for a trend.",
            axis.caption
        ),
        project: None,
        svg,
    }))
}
