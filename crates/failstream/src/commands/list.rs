//! `sql`, `findings`, `proposals` and `classifiers`.

use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};
use failstream_queries::Role;
use failstream_ratchet::decisions;
use failstream_report::{Format, Listing, short_project};
use serde_json::{Map, Value, json};

use crate::app::App;
use crate::cli::{Filters, FormatName};
use crate::terminal;

pub const PROPOSAL_COLUMNS: &str = "id kind agent project title rules rule_action instruction files force loosens layer \
                                    evidence.sessions evidence.calls saves.prompts saves.steps saves.seconds saves.tokens \
                                    is_estimate scope confidence group saves.usd evidence.people";

pub fn sql(app: &App, query: &str, filters: &Filters) -> Result<()> {
    let is_parquet = matches!(app.format_name, FormatName::Parquet);
    ensure!(
        !(is_parquet && io::stdout().is_terminal()),
        "Parquet is no text; send it to a file, as with `> rows.parquet`"
    );
    let table = app.analysis(filters)?.engine.table(query, &[])?;
    if is_parquet {
        return terminal::print_bytes(&table.parquet()?);
    }
    app.print_list(&Listing { rows: table.objects()?, columns: table.columns })
}

pub fn findings(app: &App, filters: &Filters) -> Result<()> {
    let mut findings = app.analysis(filters)?.findings()?;
    for finding in findings.iter_mut().filter(|it| it.is_experimental && app.format == Format::Table) {
        finding.classifier += " (experimental)";
    }
    let columns = match app.format {
        Format::Table => "finding_id classifier project cost_steps summary",
        _ => {
            "finding_id category classifier classifier_version session_id agent project started_at summary sessions \
             calls cost_steps cost_seconds cost_tokens source_path source_line layer is_experimental"
        }
    };
    print_by_project(app, Listing::of(columns, &findings)?, "There are no findings.")
}

pub fn proposals(app: &App, filters: &Filters) -> Result<()> {
    let proposals = app.advisor(filters)?.proposals()?.offered;
    let (columns, proposals) = match app.format {
        Format::Table if proposals.iter().any(|it| it.evidence.people.is_some()) => {
            ("id kind project evidence.sessions evidence.people title", decisions(&proposals))
        }
        Format::Table => ("id kind project evidence.sessions title", decisions(&proposals)),
        _ => (PROPOSAL_COLUMNS, proposals),
    };
    print_by_project(app, Listing::of(columns, &proposals)?, "There is nothing to propose.")
}

/// A table has no room for whole paths.
fn print_by_project(app: &App, mut listing: Listing, when_empty: &str) -> Result<()> {
    if app.format == Format::Table {
        let mut all: Vec<String> =
            listing.rows.iter().filter_map(|row| Some(row["project"].as_str()?.to_owned())).collect();
        all.sort();
        all.dedup();
        let all: Vec<&str> = all.iter().map(String::as_str).collect();
        for row in &mut listing.rows {
            let is_for_all = row.get("scope").is_some_and(|scope| scope == "user");
            row["project"] =
                row["project"].as_str().or(is_for_all.then_some("")).map(|path| short_project(path, &all)).into();
        }
    }
    app.print_list_or(&listing, when_empty)
}

pub fn classifiers(app: &App) -> Result<()> {
    let catalog = app.setup.config.catalog()?;
    let described = catalog.with_role(Role::Classifier).map(|query| {
        let thresholds: Map<String, Value> =
            query.thresholds.iter().map(|it| (format!("{}.{}", query.id, it.name), it.value.into())).collect();
        json!({
            "id": query.id, "category": query.category(), "version": query.version, "purpose": query.purpose,
            "false_alarms": query.false_alarms, "thresholds": thresholds,
            "layer": query.harness_layer, "is_experimental": query.is_experimental,
        })
    });
    let columns = if app.format == Format::Table {
        "id purpose"
    } else {
        "id category version purpose false_alarms thresholds layer is_experimental"
    };
    app.print_list(&Listing::of(columns, &described.collect::<Vec<_>>())?)
}
