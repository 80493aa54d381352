//! Joins the views with the agents' present settings and the ledger, one project at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::env;

use anyhow::Result;
use failstream_engine::{Fingerprint, Projects, Scope, fingerprint};
use failstream_ingest::Redactor;
use failstream_queries::Role;
use failstream_ratchet::{
    CLAUDE_CODE, Decided, Edge, Judgement, Ledger, MarkedCall, PatternCall, Proposal, ProposalInputs, Proposals, Reach,
    Standing, graph,
};
use failstream_store::Store;
use jiff::Timestamp;
use log::warn;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::analysis::Analysis;
use crate::folders;
use crate::past_calls::{self, Batch};
use crate::setup::{Setup, holds_secret};
use crate::site::Site;

const JUDGEMENTS: &str = "judgements";
const FILTERED_JUDGEMENTS: &str = "judgements-filtered";
const DAY_SECONDS: f64 = 86_400.0;

pub struct Advisor {
    pub analysis: Analysis,
    pub ledger: Ledger,
    pub redactor: Redactor,
}

/// What is kept of a site between commands.
#[derive(Serialize, Deserialize)]
struct Judged {
    judgement: Judgement,
    /// The project's, from which the worth of its evidence is measured.
    newest_call_at: Option<Timestamp>,
}

pub fn open_ledger(store: &Store) -> Result<Ledger> {
    let who = ["USER", "USERNAME", "LOGNAME"].into_iter().find_map(|name| env::var(name).ok());
    let mut ledger = Ledger::open(store, who.unwrap_or_else(|| "unknown".to_owned()))?;
    ledger.recoveries.drain(..).for_each(|it| warn!("{it}"));
    Ok(ledger)
}

fn in_force<'a>(site: &Site, standing: &'a [Standing]) -> Vec<&'a Standing> {
    standing.iter().filter(|it| it.edits.is_some() && Site::of(it) == *site).collect()
}

pub(crate) fn sites_of(projects: &Projects) -> Vec<Site> {
    let sites = projects.iter().flat_map(|(project, state)| {
        state.agents.iter().map(move |agent| Site::new(agent, project.as_deref().unwrap_or_default()))
    });
    Vec::from_iter(sites.collect::<BTreeSet<_>>())
}

impl Advisor {
    pub fn open(setup: &Setup, scope: Scope) -> Result<Self> {
        let analysis = Analysis::open(setup, scope)?;
        Ok(Self { ledger: open_ledger(&analysis.store)?, analysis, redactor: setup.redactor()? })
    }

    /// Makes the views that proposals need, and `more`, side by side.
    pub fn prepare(&self, more: &[&str]) -> Result<()> {
        let mut views = [&["all_sessions", "sessions", "session_totals", "proposal_evidence"], more].concat();
        // With a cache these are made for a few projects at a time.
        if self.analysis.engine.cache().is_none() {
            views.push("past_calls");
            views.extend(self.ledger.standing().iter().any(|it| it.edits.is_some()).then_some("marked_calls"));
        }
        Ok(self.analysis.engine.prepare(&views)?)
    }

    /// Those with a session that passes the filters, in order.
    pub fn sites(&self) -> Result<Vec<Site>> {
        Ok(sites_of(&self.analysis.engine.projects()?))
    }

    /// The standing decisions, each with the project that its sessions belong to today.
    pub fn standing(&self) -> Result<Vec<Standing>> {
        #[derive(Deserialize)]
        struct Home {
            session_id: String,
            project: String,
        }
        let mut standing = self.ledger.standing();
        let sessions: Vec<&str> =
            standing.iter().flat_map(|it| &it.proposal.evidence.session_ids).map(String::as_str).collect();
        if sessions.is_empty() {
            return Ok(standing);
        }
        let sql = "SELECT session_id, project FROM all_sessions \
                   WHERE project IS NOT NULL AND array_has(string_to_array($1, chr(10)), session_id) ORDER BY project";
        let homes: Vec<Home> = self.analysis.engine.rows(sql, &[&sessions.join("\n")])?;
        for decision in &mut standing {
            let own = homes.iter().filter(|it| decision.proposal.evidence.session_ids.contains(&it.session_id));
            let projects: Vec<&String> = own.map(|it| &it.project).collect();
            if let Some(&project) = projects.first().filter(|_| !projects.contains(&&decision.project)) {
                decision.project.clone_from(project);
            }
        }
        Ok(standing)
    }

    /// With the effects of the changes in force.
    pub fn proposals(&self) -> Result<Proposals> {
        let (standing, projects) = (self.standing()?, self.analysis.engine.projects()?);
        let threshold = |name| self.analysis.catalog.threshold(name).unwrap_or_default();
        let redactor = &self.redactor;
        let inputs = ProposalInputs {
            holds_secret: &|text| holds_secret(redactor, text),
            min_open_sessions: threshold("past_calls.min_open_sessions") as usize,
            min_unused_sessions: threshold("past_calls.min_unused_sessions") as usize,
        };
        let sites = sites_of(&projects);
        let judged = self.judged(&projects, &sites, &standing, &inputs)?;
        let newest = judged.values().filter_map(|it| it.newest_call_at).max();
        let half_life = threshold("call_worth.half_life_days").max(1.0) * DAY_SECONDS;
        let weighed = judged.into_values().map(|Judged { judgement, newest_call_at }| {
            let age = newest.zip(newest_call_at).map_or(0.0, |(newest, own)| newest.duration_since(own).as_secs_f64());
            (judgement, 0.5_f64.powf(age / half_life))
        });
        let workspaces: Vec<_> = sites.iter().filter(|it| !it.project.is_empty()).map(Site::workspace).collect();
        for fault in workspaces.iter().flat_map(|it| it.faults()).collect::<BTreeSet<_>>() {
            warn!("{fault}, so no Codex rule is proposed where it applies");
        }
        // A report on someone else's logs is no place for this user's settings.
        let is_own_history = workspaces.iter().any(|it| it.agent == CLAUDE_CODE && it.is_on_this_machine());
        let own_settings = folders::claude_config().ok().filter(|_| is_own_history).map(|folder| {
            let outside = Site::new(CLAUDE_CODE, &folder.to_string_lossy()).without_calls();
            (Judgement::of_user_settings(&outside, &inputs), 1.0)
        });
        Ok(Proposals::rank(weighed.chain(own_settings), &standing))
    }

    /// The effects of these changes, the oldest first. One whose sessions the filters or `forget` took away has no data.
    pub fn effects(&self, changes: &[Standing]) -> Result<Vec<failstream_ratchet::Effect>> {
        let mut effects = self.proposals()?.effects;
        effects.retain(|effect| changes.iter().any(|it| it.proposal.id == effect.id));
        for change in changes {
            if effects.iter().all(|effect| effect.id != change.proposal.id) {
                effects.push(failstream_ratchet::effect(change, &[], &Site::of(change).without_calls()));
            }
        }
        effects.sort_by_key(|effect| effect.accepted_at);
        Ok(effects)
    }

    /// Judges only the sites whose calls, decisions or settings have changed since the last command.
    fn judged(
        &self,
        projects: &Projects,
        sites: &[Site],
        standing: &[Standing],
        inputs: &ProposalInputs,
    ) -> Result<BTreeMap<Site, Judged>> {
        let Analysis { engine, scope, .. } = &self.analysis;
        let key = |site: &Site| {
            let project = projects.get(&Some(site.project.clone()).filter(|it| !it.is_empty()));
            let changes: Vec<_> = in_force(site, standing).into_iter().map(|it| (&it.proposal.id, it.at)).collect();
            fingerprint(&(site, project.map(|it| it.fingerprint), changes, self.redactor.user_patterns()))
        };
        let name = if scope.is_filter() { FILTERED_JUDGEMENTS } else { JUDGEMENTS };
        let kept: Vec<(Fingerprint, Judged)> = engine.cache().and_then(|cache| cache.read(name)).unwrap_or_default();
        let (mut kept, mut judged, mut stale) = (BTreeMap::from_iter(kept), BTreeMap::new(), Vec::new());
        for site in sites {
            match kept.remove(&key(site)).filter(|it| it.judgement.is_current(&site.workspace())) {
                Some(current) => drop(judged.insert(site.clone(), current)),
                None => stale.push(site.clone()),
            }
        }
        if stale.is_empty() && kept.is_empty() {
            return Ok(judged);
        }
        self.prepare(&[])?;
        for batch in past_calls::batches(engine, projects, &stale) {
            judged.extend(judge(&batch?, standing, inputs)?);
        }
        let keepable = judged.iter().filter(|(_, it)| it.judgement.may_be_kept()).map(|(site, it)| (key(site), it));
        // Without it, the next command only takes longer.
        let _ = engine.cache().map(|cache| cache.write(name, &keepable.collect::<Vec<_>>()));
        Ok(judged)
    }

    pub fn graphs(&self, sites: &[Site], proposals: &[Proposal]) -> Result<Vec<Vec<Edge>>> {
        let all: Vec<Reach> = self.analysis.engine.rows("SELECT * FROM graph_edges", &[])?;
        let of_site = |site: &Site| {
            let own: Vec<_> = all.iter().filter(|it| it.agent == site.agent && it.project == site.project).collect();
            graph(&site.workspace(), &own, proposals)
        };
        Ok(sites.iter().map(of_site).collect())
    }

    pub fn decided(&self, proposal: &Proposal) -> Decided {
        let classifiers = self.analysis.catalog.with_role(Role::Classifier);
        Decided::new(proposal, classifiers.map(|query| (query.id.clone(), query.version)).collect())
    }
}

fn judge(batch: &Batch, standing: &[Standing], inputs: &ProposalInputs) -> Result<Vec<(Site, Judged)>> {
    #[derive(Deserialize)]
    struct Newest {
        project: String,
        at: Option<Timestamp>,
    }
    let Batch { engine, sites } = batch;
    let sql = "SELECT coalesce(project, '') AS project, max(last_call_at) AS at FROM session_totals GROUP BY 1";
    let newest: BTreeMap<_, _> = engine.rows::<Newest>(sql, &[])?.into_iter().map(|it| (it.project, it.at)).collect();
    let sql = "SELECT * FROM proposal_evidence WHERE agent = $1 AND project BETWEEN $2 AND $3 \
               ORDER BY project, started_at, call_id, detail, fix";
    let patterns: Vec<PatternCall> = engine.rows(sql, &batch.parameters())?;
    let patterns: BTreeMap<_, _> = patterns
        .chunk_by(|a, b| a.incident.project == b.incident.project)
        .map(|it| (&it[0].incident.project, it))
        .collect();
    let (mut calls, mut work) = (batch.calls(None)?, Vec::new());
    for site in *sites {
        let changes = in_force(site, standing);
        let sql = "SELECT * FROM marked_calls WHERE agent = $1 AND project = $2 ORDER BY started_at, call_id";
        let marked: Vec<MarkedCall> =
            if changes.is_empty() { Vec::new() } else { engine.rows(sql, &[&site.agent, &site.project])? };
        work.push((site, calls.remove(&site.project).unwrap_or_default(), changes, marked));
    }
    let judged = work.into_par_iter().map(|(site, calls, changes, marked)| {
        let patterns = patterns.get(&site.project).copied().unwrap_or_default();
        // Sessions with no known project have no files to change.
        let judgement = Judgement::of(
            &site.with_calls(if site.project.is_empty() { Default::default() } else { calls }),
            patterns,
            &changes,
            &marked,
            inputs,
        );
        (site.clone(), Judged { judgement, newest_call_at: newest.get(&site.project).copied().flatten() })
    });
    Ok(judged.collect())
}
