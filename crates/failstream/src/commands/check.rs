//! `check`.

use std::env;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use failstream_analysis::check;
use failstream_analysis::gate::{self, Baseline};
use failstream_queries::Role;
use failstream_report::gate::{self as output, Tier};
use failstream_report::text::counted;
use failstream_report::{Listing, json};

use crate::app::App;
use crate::cli::{FormatName, GateArgs, IngestArgs};
use crate::commands::ingest;
use crate::terminal::{self, note};

pub fn run(mut app: App, args: &GateArgs) -> Result<ExitCode> {
    let catalog = app.setup.config.catalog()?;
    let limits = gate::limits(app.setup.config.check.as_ref(), &catalog)
        .with_context(|| format!("in {}", app.setup.config.path.display()))?;
    let baseline = args.baseline.as_deref().map(Baseline::read).transpose()?;
    // The gate is about the logs that it is given, so they get a store of their own.
    let scratch = tempfile::tempdir().context("cannot create a temporary store")?;
    if !args.paths.is_empty() {
        ensure!(
            args.filters.tags.is_empty(),
            "logs that are named here have no tags, so --tag would leave none to check"
        );
        app.setup.store = Some(scratch.path().join("store"));
        let ingested =
            ingest::ingest(&app, &IngestArgs { paths: args.paths.clone(), ..IngestArgs::default() }, Vec::new())?;
        note(ingested.sentence());
        ensure!(ingested.files_unreadable == 0, "some logs could not be read, so the check is not complete");
    }
    let (mut items, sessions) = check::items(&app.setup, args.filters.scope()?, &args.repository)?;
    if let Ok(here) = env::current_dir() {
        for path in items.iter_mut().filter_map(|it| it.source_path.as_mut()) {
            *path = Path::new(path).strip_prefix(&here).unwrap_or(Path::new(path)).to_string_lossy().into_owned();
        }
    }
    let found = items.len();
    if let Some(path) = &args.write_baseline {
        crate::output::write(path, &json(&Baseline::of(&items))?)?;
        items.clear();
    }
    baseline.unwrap_or_default().excuse(&mut items);
    let breaches = gate::breaches(&limits, &items);
    match app.format_name {
        FormatName::Table => {
            let known =
                if found > items.len() { format!("; {} in the baseline", found - items.len()) } else { String::new() };
            let scope =
                format!("Checked {} and the repository's settings{known}.", counted(sessions as u64, "session"));
            terminal::print(&output::text(&breaches, &scope))?;
        }
        FormatName::Sarif => {
            let purpose = |id: &str| {
                let query = catalog.with_role(Role::Classifier).find(|query| query.id == id);
                query.map_or_else(|| "A fault in the agent's settings.".to_owned(), |query| query.purpose.clone())
            };
            terminal::print(&json(&output::sarif(&breaches, env!("CARGO_PKG_VERSION"), purpose))?)?;
        }
        _ => app.print_list(&Listing::of(
            "tier limit allowed id classifier summary source_path source_line fingerprint rate.affected rate.observable",
            &breaches,
        )?)?,
    }
    Ok(ExitCode::from(u8::from(breaches.iter().any(|it| it.tier == Tier::Critical))))
}
