//! `bill`.

use anyhow::Result;
use failstream_analysis::By;
use failstream_report::bill::Spend;
use failstream_report::text::{dollars, grouped};
use failstream_report::{Format, Listing};
use serde_json::Value;

use crate::app::App;
use crate::cli::Filters;
use crate::terminal;

const COLUMNS: &str =
    "key requests input_tokens cache_read_tokens cache_write_tokens output_tokens usd unpriced_requests";

pub fn run(app: &App, by: &By, filters: &Filters) -> Result<()> {
    let analysis = app.analysis(filters)?;
    let lines = match (by, app.format) {
        (By::Cause, Format::Table) => {
            return terminal::print(&Spend { causes: analysis.causes()?, ..analysis.spend()? }.page());
        }
        (By::Cause, _) => return app.print_list(&Listing::of("key usd is_estimate", &analysis.causes()?)?),
        (By::Column(column), _) => analysis.bill_by_column(column)?,
        (By::Tag(key), _) => analysis.bill_by_tag(key)?,
    };
    let mut listing = Listing::of(COLUMNS, &lines)?;
    if app.format != Format::Table || lines.is_empty() {
        return app.print_list_or(&listing, "No stored request has a count of tokens.");
    }
    for (name, cell) in listing.rows.iter_mut().flatten() {
        *cell = match (name.as_str(), &*cell) {
            ("key", Value::Null) => "unknown".into(),
            ("usd", _) => cell.as_f64().map_or_else(|| "no price".to_owned(), dollars).into(),
            (_, Value::Number(count)) => count.as_u64().map(grouped).into(),
            _ => continue,
        };
    }
    app.print_list(&listing)?;
    terminal::print(&analysis.spend()?.footer())
}
