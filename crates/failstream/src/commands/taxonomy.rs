//! `taxonomy`.

use anyhow::{Result, ensure};
use failstream_report::text::printable;
use failstream_report::{Format, Listing, json, section, taxonomy};
use failstream_study::accuracy;

use crate::analysis::Analysis;
use crate::app::App;
use crate::cli::{Part, TaxonomyArgs};
use crate::{draft, labels, study, terminal};

pub fn run(app: &App, args: &TaxonomyArgs) -> Result<()> {
    ensure!(
        args.part != Some(Part::Accuracy) || args.labels.is_some(),
        "accuracy needs --labels FILE; --sample N draws calls to label"
    );
    ensure!(
        args.part != Some(Part::Leftovers) || !args.anonymize,
        "leftovers quote the logs, so they cannot be anonymized; `taxonomy families` counts them"
    );
    let mut catalog = app.config.catalog()?;
    catalog.retain_classifiers(|query| query.category() != "audit");
    let analysis = Analysis::with(app, &args.filters, catalog)?;
    if let Some(id) = &args.draft {
        let drafted = draft::write(&analysis, &app.config, id)?;
        return app.print_object(&drafted, "classifier file", || printable(&format!("{}\n", drafted.file.display())));
    }
    if let Some(size) = args.sample {
        let table = analysis.engine.table(&analysis.query("study_sample")?, &[&size.to_string()])?;
        // A sample is for filling in, so it is no use as a table.
        let format = if app.format == Format::Table { Format::Csv } else { app.format };
        return terminal::print(&Listing { rows: table.objects()?, columns: table.columns }.render(format, None)?);
    }
    let judged = args.labels.as_deref().map(|path| labels::judge(&analysis, path)).transpose()?;
    let sessions = study::sessions(&analysis)?;
    let groups = study::groups(&analysis, &sessions, args)?;
    let mut study = study::make(&analysis, &groups, args)?;
    study.accuracy =
        groups.iter().flat_map(|group| accuracy::of(group, judged.as_deref().unwrap_or_default())).collect();
    if args.anonymize {
        study.anonymize();
    }
    let part = args.part.map(Part::name);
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
