//! Replays the stored calls through permission rules, and audits those rules.

use std::collections::BTreeSet;
use std::env;
use std::path::{self, Path};

use anyhow::{Result, ensure};
use failstream_engine::Scope;
use failstream_policy::Decision;
use failstream_policy::claude_code::{self, AuditItem};
use failstream_ratchet::{CLAUDE_CODE, Replay};
use log::warn;

use crate::advisor::sites_of;
use crate::analysis::Analysis;
use crate::setup::{Setup, holds_secret};
use crate::site::Site;
use crate::{folders, past_calls};

/// The rules themselves are not shown, since they may hold secrets.
pub fn unjudged_rules(policy: &claude_code::Policy) -> BTreeSet<String> {
    let warning = |(tool, file): (&str, Option<&Path>)| {
        let place = file.map_or_else(|| "that you gave".to_owned(), |file| format!("in {}", file.display()));
        format!("failstream cannot match the {tool} rules {place}: a call that they could decide counts as asking")
    };
    policy.unjudged_tools().map(warning).collect()
}

fn claude_code_policy(project: &Path) -> claude_code::Policy {
    claude_code::Policy::load(&folders::configuration().claude_code(project))
}

/// With `tool`, only the calls of that tool.
pub fn replay(
    analysis: &Analysis,
    agent: &str,
    allow: &[String],
    deny: &[String],
    tool: Option<&str>,
) -> Result<Replay> {
    let (mut replay, mut faults, mut unjudged) = (Replay::default(), BTreeSet::new(), BTreeSet::new());
    if agent == CLAUDE_CODE {
        let blank = claude_code::Policy::from_files(Path::new("/"), None, Vec::new());
        unjudged = unjudged_rules(&blank.with_rules(Decision::Allow, allow)?.with_rules(Decision::Deny, deny)?);
    }
    let projects = analysis.engine.projects()?;
    let sites: Vec<_> = sites_of(&projects).into_iter().filter(|site| site.agent == agent).collect();
    for batch in past_calls::batches(&analysis.engine, &projects, &sites) {
        for (project, calls) in batch?.calls(tool)? {
            let project = Site::new(agent, &project).with_calls(calls);
            faults.extend(project.workspace.faults());
            if agent == CLAUDE_CODE {
                unjudged.extend(unjudged_rules(&claude_code_policy(&project.workspace.root)));
            }
            replay.add(&project, allow, deny)?;
        }
    }
    faults.iter().for_each(|fault| warn!("{fault}, so every call counts as asking where it applies"));
    unjudged.iter().for_each(|warning| warn!("{warning}"));
    Ok(replay)
}

/// Audits the stored projects that are on this machine, and the named or current folder.
pub fn audit(setup: &Setup, scope: Scope, named: Option<&str>) -> Result<Vec<AuditItem>> {
    let analysis = (!setup.lacks_store()).then(|| Analysis::open(setup, scope)).transpose()?;
    let projects = analysis.as_ref().map(|it| it.engine.projects()).transpose()?.unwrap_or_default();
    let mut sites = sites_of(&projects);
    sites.retain(|it| {
        it.agent == CLAUDE_CODE && Path::new(&it.project).is_absolute() && Path::new(&it.project).is_dir()
    });
    let folder = named.map_or_else(env::current_dir, path::absolute)?;
    let is_listed = sites.iter().any(|it| Path::new(&it.project).canonicalize().ok() == folder.canonicalize().ok());
    let unstored = (folder.is_dir() && !is_listed).then(|| folder.to_string_lossy().into_owned());
    ensure!(!sites.is_empty() || unstored.is_some(), "the project {} is not on this machine", named.unwrap_or("."));

    let (redactor, mut items, mut unjudged) = (setup.redactor()?, Vec::new(), BTreeSet::new());
    let mut audit = |(project, calls): (String, _)| {
        unjudged.extend(unjudged_rules(&claude_code_policy(Path::new(&project))));
        let project = Site::new(CLAUDE_CODE, &project).with_calls(calls);
        for item in failstream_ratchet::audit(&project, &|text| holds_secret(&redactor, text)) {
            // The user's and the managed settings come up in every project.
            if !items.contains(&item) {
                items.push(item);
            }
        }
    };
    for batch in analysis.iter().flat_map(|it| past_calls::batches(&it.engine, &projects, &sites)) {
        batch?.calls(None)?.into_iter().for_each(&mut audit);
    }
    unstored.into_iter().for_each(|folder| audit((folder, Vec::new())));
    unjudged.iter().for_each(|warning| warn!("{warning}, and they are audited only in part"));
    items.sort_by_key(|item| item.kind);
    Ok(items)
}
