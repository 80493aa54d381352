//! `check`.

use std::path::{self, Path};
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use failstream_ingest::Redactor;
use failstream_model::digest;
use failstream_policy::claude_code::{Locations, Policy};
use failstream_queries::Role;
use failstream_report::gate::{self as output, Item, Tier};
use failstream_report::text::counted;
use failstream_report::{Finding, Listing, json};

use crate::advisor::holds_secret;
use crate::analysis::Analysis;
use crate::app::App;
use crate::cli::{FormatName, GateArgs, IngestArgs};
use crate::commands::ingest;
use crate::gate::{self, Baseline};
use crate::terminal::{self, note};

pub fn run(mut app: App, args: &GateArgs) -> Result<ExitCode> {
    let catalog = app.config.catalog()?;
    let limits = gate::limits(app.config.check.as_ref(), &catalog)
        .with_context(|| format!("in {}", app.config.path.display()))?;
    let baseline = args.baseline.as_deref().map(Baseline::read).transpose()?;
    // The gate is about the logs that it is given, so they get a store of their own.
    let scratch = tempfile::tempdir().context("cannot create a temporary store")?;
    if !args.paths.is_empty() {
        app.store = Some(scratch.path().join("store"));
        let ingested = ingest::ingest(&app, &IngestArgs { paths: args.paths.clone(), ..IngestArgs::default() })?;
        note(ingested.sentence());
        ensure!(ingested.files_unreadable == 0, "some logs could not be read, so the check is not complete");
    }
    let (mut items, sessions) = match app.store() {
        Err(error) if matches!(error.downcast_ref(), Some(failstream_store::Error::Missing(_))) => (Vec::new(), 0),
        _ => {
            let analysis = Analysis::open(&app, &args.filters)?;
            let findings = analysis.findings()?.into_iter().filter(|it| !it.is_experimental);
            (findings.map(item).collect(), analysis.texts("SELECT session_id AS text FROM sessions", &[])?.len())
        }
    };
    items.extend(settings_faults(&app, &args.repository)?);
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
            "tier limit allowed id classifier summary source_path source_line fingerprint",
            &breaches,
        )?)?,
    }
    Ok(ExitCode::from(u8::from(breaches.iter().any(|it| it.tier == Tier::Critical))))
}

fn fingerprint(classifier: &str, text: &str) -> String {
    format!("{:016x}", digest(&format!("{classifier}\n{text}")))
}

fn item(finding: Finding) -> Item {
    let summary = finding.summary.unwrap_or_default();
    // Counts differ from run to run. Digits in a quoted command are part of it.
    let pieces = summary.split('`').enumerate();
    let gist: String = pieces
        .flat_map(|(index, piece)| piece.chars().filter(move |it| index % 2 == 1 || !it.is_ascii_digit()))
        .collect();
    Item {
        id: finding.finding_id,
        fingerprint: fingerprint(&finding.classifier, &gist),
        classifier: finding.classifier,
        summary,
        source_path: finding.source_path,
        source_line: finding.source_line,
    }
}

/// Only of the repository's own files: the machine's, and whom it trusts, are no part of what is checked.
fn settings_faults(app: &App, repository: &Path) -> Result<Vec<Item>> {
    ensure!(repository.is_dir(), "the repository {} is no folder", repository.display());
    let (root, redactor) = (path::absolute(repository)?, Redactor::new(&app.config.ingest.redact)?);
    let locations =
        Locations { project: root.clone(), home: None, config_dir: None, managed_dir: None, extra_settings: None };
    let mut files = locations.read_settings();
    files.iter_mut().for_each(|file| file.untrusted = false);
    let faults = Policy::from_files(&root, None, files).audit([], |text| holds_secret(&redactor, text));
    let items = faults.into_iter().map(|fault| {
        let classifier = format!("settings.{}", serde_json::json!(fault.kind).as_str().unwrap_or_default());
        let written = fault.rule.as_ref().map(|rule| serde_json::json!(rule).to_string());
        let line = written
            .and_then(|rule| fs::read_to_string(&fault.file).ok()?.lines().position(|line| line.contains(&rule)));
        let rule = fault.rule.map(|rule| format!("`{rule}`: ")).unwrap_or_default();
        let fingerprint = fingerprint(
            &classifier,
            &format!("{}\n{rule}", fault.file.strip_prefix(&root).unwrap_or(&fault.file).display()),
        );
        Item {
            id: format!("s-{}", &fingerprint[..12]),
            fingerprint,
            classifier,
            summary: format!("{rule}{}", fault.reason),
            source_path: Some(fault.file.to_string_lossy().into_owned()),
            source_line: line.map(|index| index as u64 + 1),
        }
    });
    Ok(items.collect())
}
