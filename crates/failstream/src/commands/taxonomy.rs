//! `taxonomy`.

use anyhow::{Result, ensure};
use failstream_analysis::{draft, study};
use failstream_report::text::printable;
use failstream_report::{Format, Listing, json, section, taxonomy};

use crate::app::App;
use crate::cli::{Part, TaxonomyArgs};
use crate::terminal;

pub fn run(app: &App, args: &TaxonomyArgs) -> Result<()> {
    ensure!(
        args.part != Some(Part::Accuracy) || args.labels.is_some(),
        "accuracy needs --labels FILE; --sample N draws calls to label"
    );
    ensure!(
        args.part != Some(Part::Leftovers) || !args.anonymize,
        "leftovers quote the logs, so they cannot be anonymized; `taxonomy families` counts them"
    );
    let analysis = study::open(&app.setup, args.filters.scope()?)?;
    if let Some(id) = &args.draft {
        let drafted = draft::write(&analysis, &app.setup.config, id)?;
        return app.print_object(&drafted, "classifier file", || printable(&format!("{}\n", drafted.file.display())));
    }
    if let Some(size) = args.sample {
        let table = study::sample(&analysis, size)?;
        // A sample is for filling in, so it is no use as a table.
        let format = if app.format == Format::Table { Format::Csv } else { app.format };
        return terminal::print(&Listing { rows: table.objects()?, columns: table.columns }.render(format, None)?);
    }
    let part = args.part.map(Part::name);
    let request = study::Request {
        part: part.as_deref(),
        by: args.by.map(Into::into),
        resample: args.resample.into(),
        shuffles: args.shuffles,
        labels: args.labels.as_deref(),
        anonymize: args.anonymize,
    };
    let study = study::make(&analysis, &request, &terminal::progress("Shuffling {wide_bar} {pos}/{len}")?)?;
    let mut sections = taxonomy::sections(&study, args.by.is_some());
    sections.retain(|section| {
        part.as_ref().map_or(!section.is_empty() || section.name == "verdicts", |part| part == section.name)
    });
    if let Some(path) = &args.out {
        crate::output::write(path, &section::markdown(&sections))?;
    }
    let parts = serde_json::to_value(&study)?;
    match (app.format, &part) {
        (Format::Table, _) => terminal::print(&section::text(&sections, terminal::width())),
        (Format::Json, None) => terminal::print(&json(&parts)?),
        (Format::Json, Some(part)) => terminal::print(&json(&parts[part])?),
        (Format::Csv, _) => app.print_list(&Listing::flattened(&parts[part.as_deref().unwrap_or("verdicts")])),
    }
}
