//! `rules check`, `rules replay` and `rules audit`.

use std::fmt::Display;
use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use failstream_analysis::folders;
use failstream_analysis::rules::{self, unjudged_rules};
use failstream_policy::{Decision, Verdict, claude_code, codex};
use failstream_ratchet::{CLAUDE_CODE, CODEX};
use failstream_report::text::printable;
use failstream_report::{Format, Listing, ratchet};
use serde::Serialize;
use serde_json::Value;

use crate::app::{App, agent_name};
use crate::cli::{CheckArgs, Filters, ReplayArgs};
use crate::terminal::warn;

fn unknown_rules(agent: &str) -> String {
    format!("failstream knows the rules of {CLAUDE_CODE} and {CODEX} only, not of {agent}")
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
    match agent_name(&args.agent).as_str() {
        CLAUDE_CODE => print_verdict(app, &claude_code_verdict(args, &input, &project, extra)?),
        CODEX => print_verdict(app, &codex_verdict(args, &input, &project, extra)?),
        other => bail!(unknown_rules(other)),
    }
}

fn claude_code_verdict(args: &CheckArgs, input: &Value, project: &Path, extra: Option<PathBuf>) -> Result<Verdict> {
    let locations = claude_code::Locations { extra_settings: extra, ..folders::configuration().claude_code(project) };
    let policy = claude_code::Policy::load(&locations);
    for (file, reason) in policy.files().iter().filter_map(|file| Some((&file.path, file.voided.as_ref()?))) {
        warn(format!("the client ignores {}: {reason}", file.display()));
    }
    unjudged_rules(&policy).into_iter().for_each(warn);
    let mode = args.mode.as_deref().map_or_else(|| Ok(policy.default_mode()), str::parse)?;
    Ok(policy.decide(&claude_code::Call::new(&args.tool, input, None), mode))
}

fn codex_verdict(
    args: &CheckArgs,
    input: &Value,
    project: &Path,
    extra: Option<PathBuf>,
) -> Result<Verdict<codex::Fate>> {
    let locations = codex::Locations { extra_rules: extra, ..folders::configuration().codex(project) };
    let policy = codex::Policy::load(&locations);
    policy.faults().for_each(warn);
    for file in policy.files().iter().filter(|file| file.untrusted) {
        warn(format!("Codex ignores {} until you trust the project", file.path.display()));
    }
    let mut mode = locations.default_mode();
    if let Some(name) = &args.mode {
        mode.approval = name.parse()?;
    }
    Ok(policy.decide(&codex::Call::new(&args.tool, input), mode))
}

fn print_verdict(app: &App, verdict: &Verdict<impl Display + Serialize>) -> Result<()> {
    app.print_object(verdict, "decision rule file reason", || {
        let file = verdict.file.as_ref().map(|file| format!(" ({})", file.display())).unwrap_or_default();
        printable(&format!("{}: {}{file}\n", verdict.decision, verdict.reason))
    })
}

pub fn replay(app: &App, args: &ReplayArgs) -> Result<()> {
    let has_codex_rule = args.allow.iter().chain(&args.deny).any(|rule| rule.trim().starts_with(codex::RULE_START));
    let agent = agent_name(args.filters.agent.as_deref().unwrap_or(if has_codex_rule { CODEX } else { CLAUDE_CODE }));
    let check_rule = match agent.as_str() {
        CLAUDE_CODE => claude_code::check_rule,
        CODEX => codex::check_rule,
        other => bail!(unknown_rules(other)),
    };
    args.allow.iter().try_for_each(|rule| check_rule(rule, Decision::Allow))?;
    args.deny.iter().try_for_each(|rule| check_rule(rule, Decision::Deny))?;
    let replay = rules::replay(&app.analysis(&args.filters)?, &agent, &args.allow, &args.deny, args.tool.as_deref())?;
    let columns = "calls asks_before asks_after successes_blocked refusals_allowed is_estimate";
    app.print_object(&replay, columns, || ratchet::replay(&replay))
}

pub fn audit_settings(app: &App, filters: &Filters) -> Result<()> {
    if let Some(agent) = filters.agent.as_deref().map(agent_name).filter(|agent| agent != CLAUDE_CODE) {
        bail!("failstream audits the settings of {CLAUDE_CODE} only, not of {agent}");
    }
    let items = rules::audit(&app.setup, filters.scope()?, filters.project.as_deref())?;
    let columns = if app.format == Format::Table {
        "kind rule file reason"
    } else {
        "kind rule list file scope reason safe_to_remove"
    };
    app.print_list_or(&Listing::of(columns, &items)?, "The audit found nothing.")
}
