//! Joins the views with the agents' present settings and the ledger, one project at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc;
use std::{env, slice, thread};

use anyhow::{Result, anyhow};
use failstream_ingest::Redactor;
use failstream_queries::Role;
use failstream_ratchet::{
    CLAUDE_CODE, Decided, Edge, Effect, Grounds, Harness, LayerCount, Ledger, MarkedCall, Outlook, PastCall,
    PastCallRow, PatternCall, Project, Proposal, Reach, Standing, Workspace, effect, graph,
};
use failstream_store::Store;
use rayon::prelude::*;
use serde::Deserialize;

use crate::analysis::Analysis;
use crate::app::App;
use crate::cli::Filters;
use crate::terminal::warn;
use crate::{folders, past_calls};

/// One agent's work in one project. An empty project stands for the sessions whose project is unknown.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Site {
    pub agent: String,
    pub project: String,
}

impl Site {
    pub fn new(agent: &str, project: &str) -> Self {
        Self { agent: agent.to_owned(), project: project.to_owned() }
    }

    pub fn of(standing: &Standing) -> Self {
        Self::new(&standing.proposal.agent, &standing.project)
    }

    pub fn with_calls(&self, calls: Vec<PastCall>) -> Project {
        Project::new(self.project.clone(), workspace(&self.agent, &self.project), calls)
    }
}

pub struct Advisor {
    pub analysis: Analysis,
    pub ledger: Ledger,
    pub redactor: Redactor,
}

pub fn open_ledger(store: &Store) -> Result<Ledger> {
    let who = ["USER", "USERNAME", "LOGNAME"].into_iter().find_map(|name| env::var(name).ok());
    let mut ledger = Ledger::open(store, who.unwrap_or_else(|| "unknown".to_owned()))?;
    ledger.recoveries.drain(..).for_each(warn);
    Ok(ledger)
}

pub fn workspace(agent: &str, project: &str) -> Workspace {
    Workspace::load(agent, project, folders::configuration())
}

pub fn holds_secret(redactor: &Redactor, text: &str) -> bool {
    redactor.redact(text) != text
}

fn in_force<'a>(site: &Site, standing: &'a [Standing]) -> impl Iterator<Item = &'a Standing> {
    standing.iter().filter(move |it| it.edits.is_some() && Site::of(it) == *site)
}

fn effects(project: &Project, standing: &[Standing], marked: &[MarkedCall]) -> Vec<Effect> {
    let site = Site::new(&project.workspace.agent, &project.path);
    in_force(&site, standing).map(|standing| effect(standing, marked, project)).collect()
}

impl Advisor {
    pub fn open(app: &App, filters: &Filters) -> Result<Self> {
        let analysis = Analysis::open(app, filters)?;
        let ledger = open_ledger(&analysis.store)?;
        Ok(Self { analysis, ledger, redactor: Redactor::new(&app.config.ingest.redact)? })
    }

    /// Makes the views that proposals need, and `more`, side by side.
    pub fn prepare(&self, more: &[&str]) -> Result<()> {
        let mut views = [&["all_sessions", "sessions", "past_calls", "proposal_evidence"], more].concat();
        views.extend(self.ledger.standing().iter().any(|it| it.edits.is_some()).then_some("marked_calls"));
        Ok(self.analysis.engine.prepare(&views)?)
    }

    pub fn sites(&self) -> Result<Vec<Site>> {
        let sql = "SELECT DISTINCT agent, coalesce(project, '') AS project FROM sessions ORDER BY 1, 2";
        Ok(self.analysis.engine.rows(sql, &[])?)
    }

    /// The calls that the agent's rules decide.
    pub fn calls(&self, site: &Site) -> Result<Vec<PastCall>> {
        let rows = past_calls::read(&self.analysis.engine, slice::from_ref(site))?.remove(&site.project);
        Ok(rows.unwrap_or_default().into_par_iter().map(PastCall::from).collect())
    }

    pub fn project(&self, site: &Site) -> Result<Project> {
        Ok(site.with_calls(self.calls(site)?))
    }

    /// The standing decisions, each with the project that its sessions belong to today.
    pub fn standing(&self) -> Result<Vec<Standing>> {
        let mut standing = self.ledger.standing();
        for decision in &mut standing {
            let sql = "SELECT project AS text FROM all_sessions \
                       WHERE project IS NOT NULL AND array_has(string_to_array($1, chr(10)), session_id) ORDER BY 1";
            let projects = self.analysis.texts(sql, &[&decision.proposal.evidence.session_ids.join("\n")])?;
            if let Some(project) = projects.first().filter(|_| !projects.contains(&decision.project)) {
                decision.project.clone_from(project);
            }
        }
        Ok(standing)
    }

    /// The effects of the changes that are in force in a project.
    pub fn effects(&self, project: &Project, standing: &[Standing]) -> Result<Vec<Effect>> {
        let marked = self.marked_calls(&Site::new(&project.workspace.agent, &project.path), standing)?;
        Ok(effects(project, standing, &marked))
    }

    fn marked_calls(&self, site: &Site, standing: &[Standing]) -> Result<Vec<MarkedCall>> {
        if in_force(site, standing).next().is_none() {
            return Ok(Vec::new());
        }
        let sql = "SELECT * FROM marked_calls WHERE agent = $1 AND project = $2 ORDER BY started_at, call_id";
        Ok(self.analysis.engine.rows(sql, &[&site.agent, &site.project])?)
    }

    pub fn outlook(&self) -> Result<Outlook> {
        self.prepare(&[])?;
        let standing = self.standing()?;
        let sessions = |name| self.analysis.catalog.threshold(name).unwrap_or_default() as usize;
        let redactor = &self.redactor;
        let grounds = Grounds {
            standing: &standing,
            holds_secret: &|text| holds_secret(redactor, text),
            min_open_sessions: sessions("past_calls.min_open_sessions"),
            min_unused_sessions: sessions("past_calls.min_unused_sessions"),
        };
        let sql = "SELECT * FROM proposal_evidence ORDER BY started_at, call_id, detail, fix";
        let mut patterns: BTreeMap<Site, Vec<PatternCall>> = BTreeMap::new();
        for call in self.analysis.engine.rows::<PatternCall>(sql, &[])? {
            patterns.entry(Site::new(&call.incident.agent, &call.incident.project)).or_default().push(call);
        }
        let mut outlook = Outlook::default();
        let (mut is_own_history, mut faults) = (false, BTreeSet::new());
        let judge = |(site, rows, marked): (Site, Vec<PastCallRow>, Vec<MarkedCall>)| {
            let project = site.with_calls(rows.into_par_iter().map(PastCall::from).collect());
            let mut outlook = Outlook::default();
            let own_patterns = patterns.get(&site).map_or(&[][..], Vec::as_slice);
            outlook.add(&project, own_patterns, &effects(&project, &standing, &marked), &grounds);
            (site, (outlook, project.workspace))
        };
        // Other threads judge, while this one reads the next batch of projects and no more.
        let (sender, receiver) = mpsc::sync_channel(0);
        let judged: BTreeMap<Site, (Outlook, Workspace)> = thread::scope(|scope| -> Result<_> {
            let judges = scope.spawn(|| receiver.into_iter().par_bridge().map(judge).collect());
            let sites = self.sites()?.into_iter().filter(|site| !site.project.is_empty());
            past_calls::for_each(&self.analysis.engine, sites, |site, rows| {
                let marked = self.marked_calls(&site, &standing)?;
                Ok(sender.send((site, rows, marked))?)
            })?;
            drop(sender);
            judges.join().map_err(|_| anyhow!("a project could not be judged"))
        })?;
        for (site, (own, workspace)) in judged {
            is_own_history |= site.agent == CLAUDE_CODE && workspace.is_on_this_machine();
            faults.extend(workspace.faults());
            outlook.merge(own);
        }
        faults.iter().for_each(|fault| warn(format!("{fault}, so no Codex rule is proposed where it applies")));
        // A report on someone else's logs is no place for this user's settings.
        if let (true, Ok(folder)) = (is_own_history, folders::claude_config()) {
            let outside = Site::new(CLAUDE_CODE, &folder.to_string_lossy()).with_calls(Vec::new());
            outlook.add_user_settings(&outside, &grounds);
        }
        Ok(outlook)
    }

    pub fn graphs(&self, sites: &[Site], proposals: &[Proposal]) -> Result<Vec<Vec<Edge>>> {
        let all: Vec<Reach> = self.analysis.engine.rows("SELECT * FROM graph_edges", &[])?;
        let of_site = |site: &Site| {
            let own: Vec<_> = all.iter().filter(|it| it.agent == site.agent && it.project == site.project).collect();
            graph(&workspace(&site.agent, &site.project), &own, proposals)
        };
        Ok(sites.iter().map(of_site).collect())
    }

    /// The project with most calls first.
    pub fn harnesses(&self) -> Result<Vec<Harness>> {
        let sql = "SELECT * FROM report_layers ORDER BY calls DESC, agent, project";
        let counts: Vec<LayerCount> = self.analysis.engine.rows(sql, &[])?;
        let sites = counts.chunk_by(|one, other| one.agent == other.agent && one.project == other.project);
        Ok(sites.map(|counts| Harness::of(&workspace(&counts[0].agent, &counts[0].project), counts)).collect())
    }

    pub fn decided(&self, proposal: &Proposal) -> Decided {
        let classifiers = self.analysis.catalog.with_role(Role::Classifier);
        Decided::new(proposal, classifiers.map(|query| (query.id.clone(), query.version)).collect())
    }
}
