//! `rules check`, `rules replay` and `rules audit`.

use std::path::{self, Path};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use failstream_ingest::Redactor;
use failstream_policy::Decision;
use failstream_policy::claude_code::{Call, Policy, check_rule};
use failstream_ratchet::{AGENT, Project, Replay, audit};
use failstream_report::text::printable;
use failstream_report::{Format, Listing, ratchet};
use serde_json::Value;

use crate::advisor::{Advisor, workspace};
use crate::app::{App, agent_name};
use crate::cli::{CheckArgs, Filters, ReplayArgs};
use crate::folders;
use crate::terminal::warn;

pub fn check(app: &App, args: &CheckArgs) -> Result<()> {
    ensure!(agent_name(&args.agent) == AGENT, "failstream knows the rules of {AGENT} only, not of {}", args.agent);
    let input: Value = serde_json::from_str(&args.input).context("--input is not valid JSON")?;
    ensure!(input.is_object(), r#"--input must be a JSON object, such as {{"command": "npm test"}}"#);
    let mut locations = folders::claude_settings(path::absolute(&args.project)?);
    if let Some(file) = &args.settings {
        fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
        locations.extra_settings = Some(path::absolute(file)?);
    }
    if !locations.project.is_dir() {
        warn(format!("{} is not on this machine, so it has no settings of its own", locations.project.display()));
    }
    let policy = Policy::load(&locations);
    for (file, reason) in policy.files().iter().filter_map(|file| Some((&file.path, file.voided.as_ref()?))) {
        warn(format!("the client ignores {}: {reason}", file.display()));
    }
    let verdict =
        policy.decide(&Call::new(&args.tool, &input, None), args.mode.unwrap_or_else(|| policy.default_mode()));
    app.print_object(&verdict, "decision rule file reason", || {
        let file = verdict.file.as_ref().map(|file| format!(" ({})", file.display())).unwrap_or_default();
        printable(&format!("{}: {}{file}\n", verdict.decision, verdict.reason))
    })
}

pub fn replay(app: &App, args: &ReplayArgs) -> Result<()> {
    args.allow.iter().try_for_each(|rule| check_rule(rule, Decision::Allow))?;
    args.deny.iter().try_for_each(|rule| check_rule(rule, Decision::Deny))?;
    let advisor = Advisor::open(app, &args.filters)?;
    let mut replay = Replay::default();
    for path in advisor.project_paths()? {
        let mut calls = advisor.calls(&path)?;
        calls.retain(|call| args.tool.as_ref().is_none_or(|tool| call.incident.tool.eq_ignore_ascii_case(tool.trim())));
        replay.add(&Project::new(path.clone(), workspace(&path), calls), &args.allow, &args.deny)?;
    }
    let columns = "calls asks_before asks_after successes_blocked refusals_allowed is_estimate";
    app.print_object(&replay, columns, || ratchet::replay(&replay))
}

/// Audits the stored projects that are on this machine, and the named or current folder.
pub fn audit_settings(app: &App, filters: &Filters) -> Result<()> {
    let advisor = match app.store() {
        Err(error) if matches!(error.downcast_ref(), Some(failstream_store::Error::Missing(_))) => None,
        _ => Some(Advisor::open(app, filters)?),
    };
    let mut paths = advisor.as_ref().map(Advisor::project_paths).transpose()?.unwrap_or_default();
    paths.retain(|path| Path::new(path).is_absolute() && Path::new(path).is_dir());
    let folder = filters.project.as_ref().map_or_else(env::current_dir, path::absolute)?;
    let is_listed = paths.iter().any(|path| Path::new(path).canonicalize().ok() == folder.canonicalize().ok());
    if folder.is_dir() && !is_listed {
        paths.push(folder.to_string_lossy().into_owned());
    }
    ensure!(!paths.is_empty(), "the project {} is not on this machine", filters.project.as_deref().unwrap_or("."));

    let redactor = Redactor::new(&app.config.ingest.redact)?;
    let mut items = Vec::new();
    for path in paths {
        let calls = advisor.as_ref().map(|advisor| advisor.calls(&path)).transpose()?.unwrap_or_default();
        for item in audit(&Project::new(path.clone(), workspace(&path), calls), &|text| redactor.redact(text) != text) {
            // The user's and the managed settings come up in every project.
            if !items.contains(&item) {
                items.push(item);
            }
        }
    }
    items.sort_by_key(|item| item.kind);
    let columns = if app.format == Format::Table {
        "kind rule file reason"
    } else {
        "kind rule list file scope reason safe_to_remove"
    };
    app.print_list_or(&Listing::of(columns, &items)?, "The audit found nothing.")
}
