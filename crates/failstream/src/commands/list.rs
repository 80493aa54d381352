//! `sql`, `findings` and `proposals`.

use anyhow::Result;
use failstream_report::Listing;

use crate::app::App;
use crate::cli::Filters;

pub fn sql(app: &App, query: &str, filters: &Filters) -> Result<()> {
    let store = app.store()?;
    let table = app.engine(&store, &filters.scope()?)?.table(query, &[])?;
    app.print_list(&Listing { rows: table.objects()?, columns: table.columns })
}
