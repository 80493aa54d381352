//! `rules check`, `rules replay` and `rules audit`.

use std::{fs, path};

use anyhow::{Context, Result, anyhow, ensure};
use failstream_analysis::{folders, rules};
use failstream_policy::Decision;
use failstream_ratchet::{AGENTS, Agent, CLAUDE_CODE, Place, TypedCall, agent};
use failstream_report::text::printable;
use failstream_report::{Format, Listing, ratchet};
use serde_json::Value;

use crate::app::{App, agent_name};
use crate::cli::{CheckArgs, Filters, ReplayArgs};
use crate::terminal::warn;

fn agent_with_rules(typed: &str) -> Result<&'static dyn Agent> {
    let name = agent_name(typed);
    let known = Vec::from_iter(AGENTS.iter().filter(|it| it.capabilities().has_rules).map(|it| it.name())).join(", ");
    ensure!(agent(&name).capabilities().has_rules, "failstream knows no rules of {name}, only those of {known}");
    Ok(agent(&name))
}

pub fn check(app: &App, args: &CheckArgs) -> Result<()> {
    let input: Value = serde_json::from_str(&args.input).context("--input is not valid JSON")?;
    ensure!(input.is_object(), r#"--input must be a JSON object, such as {{"command": "npm test"}}"#);
    let project = path::absolute(&args.project)?;
    if let Some(file) = &args.settings {
        fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    }
    let extra = args.settings.as_ref().map(path::absolute).transpose()?;
    if !project.is_dir() {
        warn(format!("{} is not on this machine, so it has no settings of its own", project.display()));
    }
    let place = Place { project, folders: folders::configuration() };
    let call = TypedCall { tool: &args.tool, input: &input, mode: args.mode.as_deref(), extra_file: extra };
    let verdict = agent_with_rules(&args.agent)?.check_call(&place, call, &mut warn).map_err(|error| anyhow!(error))?;
    app.print_object(&verdict, "decision rule file reason", || {
        let file = verdict.file.as_ref().map(|file| format!(" ({})", file.display())).unwrap_or_default();
        printable(&format!("{}: {}{file}\n", verdict.decision, verdict.reason))
    })
}

pub fn replay(app: &App, args: &ReplayArgs) -> Result<()> {
    let is_written_for = |start| args.allow.iter().chain(&args.deny).any(|rule| rule.trim().starts_with(start));
    let evident = AGENTS.iter().find(|it| it.capabilities().rule_start.is_some_and(is_written_for)).map(|it| it.name());
    let agent = agent_with_rules(args.filters.agent.as_deref().or(evident).unwrap_or(CLAUDE_CODE))?;
    args.allow.iter().try_for_each(|rule| agent.check_rule(rule, Decision::Allow).map(drop))?;
    args.deny.iter().try_for_each(|rule| agent.check_rule(rule, Decision::Deny).map(drop))?;
    let analysis = app.analysis(&args.filters)?;
    let replay = rules::replay(&analysis, agent.name(), &args.allow, &args.deny, args.tool.as_deref())?;
    let columns = "calls asks_before asks_after successes_blocked refusals_allowed is_estimate";
    app.print_object(&replay, columns, || ratchet::replay(&replay))
}

pub fn audit_settings(app: &App, filters: &Filters) -> Result<()> {
    let agent = filters.agent.as_deref().map(agent_with_rules).transpose()?.map(|it| it.name());
    let items = rules::audit(&app.setup, filters.scope()?, filters.project.as_deref(), agent)?;
    let columns = if app.format == Format::Table {
        "kind rule file reason"
    } else {
        "kind rule list file scope reason safe_to_remove"
    };
    app.print_list_or(&Listing::of(columns, &items)?, "The audit found nothing.")
}
