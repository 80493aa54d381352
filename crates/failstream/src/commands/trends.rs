//! `trends`.

use anyhow::Result;
use failstream_analysis::Dimension;
use failstream_report::{Format, Listing, trends};

use crate::app::App;
use crate::cli::Filters;
use crate::terminal;

const COLUMNS: &str = "measure agent from to verdict before.sessions before.opportunities before.failures before.rate \
                       after.sessions after.opportunities after.failures after.rate difference.estimate difference.low \
                       difference.high summary";

pub fn run(app: &App, by: &Dimension, filters: &Filters) -> Result<()> {
    let (found, by) = (app.analysis(filters)?.trends(by)?, by.to_string());
    match app.format {
        Format::Table => terminal::print(&trends::page(&found, &by, terminal::width())?),
        _ => app.print_list(&Listing::of(COLUMNS, &trends::rows(&found, &by))?),
    }
}
