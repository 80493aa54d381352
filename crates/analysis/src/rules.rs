//! Replays the stored calls through permission rules, and audits those rules.

use std::collections::BTreeSet;
use std::env;
use std::path::{self, Path};

use anyhow::{Result, ensure};
use failstream_engine::Scope;
use failstream_policy::{AuditItem, Decision};
use failstream_ratchet::{AGENTS, Project, Replay};
use log::warn;

use crate::advisor::sites_of;
use crate::analysis::Analysis;
use crate::past_calls;
use crate::setup::{Setup, holds_secret};
use crate::site::Site;

/// With `tool`, only the calls of that tool.
pub fn replay(
    analysis: &Analysis,
    agent: &str,
    allow: &[String],
    deny: &[String],
    tool: Option<&str>,
) -> Result<Replay> {
    let (mut replay, mut faults, mut unjudged) = (Replay::default(), BTreeSet::new(), BTreeSet::new());
    for (list, rules) in [(Decision::Allow, allow), (Decision::Deny, deny)] {
        for rule in rules {
            unjudged.extend(failstream_ratchet::agent(agent).check_rule(rule, list)?);
        }
    }
    let projects = analysis.engine.projects()?;
    let sites: Vec<_> = sites_of(&projects).into_iter().filter(|site| site.agent == agent).collect();
    for batch in past_calls::batches(&analysis.engine, &projects, &sites) {
        for (project, calls) in batch?.calls(tool)? {
            let project = Site::new(agent, &project).with_calls(calls);
            faults.extend(project.workspace.faults());
            unjudged.extend(project.workspace.unjudged_rules());
            project.replay_into(&mut replay, allow, deny)?;
        }
    }
    faults.iter().for_each(|fault| warn!("{fault}, so every call counts as asking where it applies"));
    unjudged.iter().for_each(|warning| warn!("{warning}"));
    Ok(replay)
}

/// Audits the stored projects that are on this machine, and the named or current folder.
pub fn audit(setup: &Setup, scope: Scope, named: Option<&str>, agent: Option<&str>) -> Result<Vec<AuditItem>> {
    let analysis = (!setup.lacks_store()).then(|| Analysis::open(setup, scope)).transpose()?;
    let projects = analysis.as_ref().map(|it| it.engine.projects()).transpose()?.unwrap_or_default();
    let mut sites = sites_of(&projects);
    let is_audited = |name: &str| {
        failstream_ratchet::agent(name).capabilities().has_rules && agent.is_none_or(|chosen| chosen == name)
    };
    sites.retain(|it| is_audited(&it.agent) && Path::new(&it.project).is_absolute() && Path::new(&it.project).is_dir());
    let folder = named.map_or_else(env::current_dir, path::absolute)?;
    ensure!(!sites.is_empty() || folder.is_dir(), "the project {} is not on this machine", named.unwrap_or("."));

    let (redactor, mut items, mut unjudged) = (setup.redactor()?, Vec::new(), BTreeSet::new());
    let mut faults = BTreeSet::new();
    let mut audit = |project: Project| {
        faults.extend(project.workspace.faults());
        unjudged.extend(project.workspace.unjudged_rules());
        for item in failstream_ratchet::audit(&project, &|text| holds_secret(&redactor, text)) {
            // The user's and the managed settings come up in every project.
            if !items.contains(&item) {
                items.push(item);
            }
        }
    };
    for batch in analysis.iter().flat_map(|it| past_calls::batches(&it.engine, &projects, &sites)) {
        let batch = batch?;
        for (project, calls) in batch.calls(None)? {
            audit(Site::new(&batch.sites[0].agent, &project).with_calls(calls));
        }
    }
    let is_here = |site: &&Site| Path::new(&site.project).canonicalize().ok() == folder.canonicalize().ok();
    let here: Vec<&Site> = sites.iter().filter(is_here).collect();
    let spelling = here.first().map_or_else(|| folder.to_string_lossy(), |site| site.project.as_str().into());
    for name in AGENTS.iter().map(|agent| agent.name()).filter(|name| is_audited(name) && folder.is_dir()) {
        if !here.iter().any(|site| site.agent == name) {
            audit(Site::new(name, &spelling).without_calls());
        }
    }
    faults.iter().for_each(|fault| warn!("{fault}, so its rules are not audited"));
    unjudged.iter().for_each(|warning| warn!("{warning}, and they are audited only in part"));
    items.sort_by_key(|item| item.kind);
    Ok(items)
}
