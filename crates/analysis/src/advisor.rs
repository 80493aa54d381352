//! Joins the views with the agents' present settings and the ledger, one project at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc;
use std::{env, mem, thread};

use anyhow::{Result, anyhow};
use failstream_engine::{Fingerprint, ProjectState, Projects, Scope, fingerprint};
use failstream_hook::Home;
use failstream_ingest::Redactor;
use failstream_queries::Role;
use failstream_ratchet::{
    ANY_AGENT, CLAUDE_CODE, Decided, Edge, Effect, Experience, Installation, Judgement, Ledger, Proposal,
    ProposalInputs, Proposals, Reach, Standing, decisions, graph,
};
use failstream_store::Store;
use log::warn;
use rayon::prelude::*;

use crate::analysis::Analysis;
use crate::evidence::{Evidence, Judged, in_force};
use crate::folders;
use crate::past_calls;
use crate::setup::{Setup, holds_secret};
use crate::site::Site;

const JUDGEMENTS: &str = "judgements";
const FILTERED_JUDGEMENTS: &str = "judgements-filtered";
const DAY_SECONDS: f64 = 86_400.0;

pub struct Advisor {
    pub analysis: Analysis,
    pub ledger: Ledger,
    pub home: Home,
    pub redactor: Redactor,
}

pub fn open_ledger(store: &Store) -> Result<Ledger> {
    let who = ["USER", "USERNAME", "LOGNAME"].into_iter().find_map(|name| env::var(name).ok());
    let mut ledger = Ledger::open(store, who.unwrap_or_else(|| "unknown".to_owned()))?;
    ledger.recoveries.drain(..).for_each(|it| warn!("{it}"));
    Ok(ledger)
}

pub(crate) fn sites_of(projects: &Projects) -> Vec<Site> {
    let sites = projects.iter().flat_map(|(project, state)| {
        state.agents.iter().map(move |agent| Site::new(agent, project.as_deref().unwrap_or_default()))
    });
    Vec::from_iter(sites.collect::<BTreeSet<_>>())
}

impl Advisor {
    pub fn open(setup: &Setup, scope: Scope) -> Result<Self> {
        let store = setup.store()?;
        // The ledger comes first, since opening it may find a patch merged.
        Ok(Self {
            ledger: open_ledger(&store)?,
            home: Home::of(&store),
            analysis: Analysis::of(store, setup, scope)?,
            redactor: setup.redactor()?,
        })
    }

    /// Makes the views that proposals need, and `more`, side by side.
    pub fn prepare(&self, more: &[&str]) -> Result<()> {
        let mut views =
            [&["all_sessions", "sessions", "session_totals", "proposal_evidence", "working_commands"], more].concat();
        // With a cache these are made for a few projects at a time.
        if self.analysis.engine.cache().is_none() {
            views.push("past_calls");
            views.extend(self.standing()?.iter().any(|it| it.edits.is_some()).then_some("marked_calls"));
        }
        Ok(self.analysis.engine.prepare(&views)?)
    }

    /// Those with a session that passes the filters, in order.
    pub fn sites(&self) -> Result<Vec<Site>> {
        Ok(sites_of(&self.analysis.engine.projects()?))
    }

    /// The standing decisions on proposals and trials, each with its firings and the project that its sessions belong to today.
    pub fn standing(&self) -> Result<Vec<Standing>> {
        let mut standing = self.ledger.standing();
        standing.retain(|it| Installation::of(&it.proposal).is_none());
        for decision in standing.iter_mut().filter(|it| it.proposal.is_in_hook()) {
            let (id, since) = (&decision.proposal.id, decision.at.as_microsecond());
            let own = self.analysis.interventions.iter().filter(|it| it.source == *id && it.at >= since);
            (decision.firings, decision.is_stale) = (own.cloned().collect(), self.home.is_stale(id, since));
        }
        let projects = self.analysis.engine.projects()?;
        let named = || projects.iter().filter_map(|(name, state)| Some((name.as_ref()?, state)));
        for decision in standing.iter_mut().filter(|it| !it.project.is_empty()) {
            let sessions = &decision.proposal.evidence.session_ids;
            let homes: Vec<_> = named().filter(|(_, it)| it.sessions.iter().any(|id| sessions.contains(id))).collect();
            let has_old_folder = |(name, it): &(&String, &ProjectState)| {
                **name == decision.project || it.checkouts.contains(&decision.project)
            };
            let by_folder = || named().find(has_old_folder);
            if let Some((project, _)) =
                homes.iter().copied().find(has_old_folder).or(homes.first().copied()).or_else(by_folder)
            {
                decision.project.clone_from(project);
            }
        }
        Ok(standing)
    }

    /// With the effects of the changes in force.
    pub fn proposals(&self) -> Result<Proposals> {
        Ok(self.proposals_beside(|| Ok(()))?.0)
    }

    /// Does `other` work on this thread, while other threads judge the last projects.
    pub(crate) fn proposals_beside<T>(&self, other: impl FnOnce() -> Result<T>) -> Result<(Proposals, T)> {
        let (standing, projects) = (self.standing()?, self.analysis.engine.projects()?);
        let threshold = |name| self.analysis.catalog.threshold(name).unwrap_or_default();
        let redactor = &self.redactor;
        let inputs = ProposalInputs {
            holds_secret: &|text| holds_secret(redactor, text),
            min_open_sessions: threshold("past_calls.min_open_sessions") as usize,
            min_unused_sessions: threshold("past_calls.min_unused_sessions") as usize,
        };
        let sites = sites_of(&projects);
        let (mut judged, other) = self.judged(&projects, &sites, &standing, &inputs, other)?;
        let newest = judged.values().filter_map(|it| it.newest_call_at).max();
        let half_life = threshold("call_worth.half_life_days").max(1.0) * DAY_SECONDS;
        let experience = |(site, it): (&Site, &mut Judged)| Experience {
            project: site.project.clone(),
            worked: mem::take(&mut it.worked),
        };
        let experiences: Vec<_> = judged.iter_mut().map(experience).collect();
        let people = projects.values().flat_map(|it| it.people.clone()).collect();
        let per_person = threshold("call_worth.share_per_person");
        let weighed = judged.into_values().map(|Judged { judgement, newest_call_at, .. }| {
            let age = newest.zip(newest_call_at).map_or(0.0, |(newest, own)| newest.duration_since(own).as_secs_f64());
            (judgement.counting(&people, per_person), 0.5_f64.powf(age / half_life))
        });
        let workspaces: Vec<_> = sites.iter().filter(|it| !it.project.is_empty()).map(Site::workspace).collect();
        for fault in workspaces.iter().flat_map(|it| it.faults()).collect::<BTreeSet<_>>() {
            warn!("{fault}, so no rule is proposed where it applies");
        }
        // A report on someone else's logs is no place for this user's settings.
        let is_own_history = workspaces.iter().any(|it| it.agent == CLAUDE_CODE && it.is_on_this_machine());
        let own_settings = folders::claude_config().ok().filter(|_| is_own_history).map(|folder| {
            let outside = Site::new(CLAUDE_CODE, &folder.to_string_lossy()).without_calls();
            (Judgement::of_user_settings(&outside, &inputs), 1.0)
        });
        let user_files = |agent: &str| Site::new(agent, "").workspace().user_files();
        let proposals = Proposals::rank(weighed.chain(own_settings), &standing, &experiences, &user_files);
        if !self.analysis.scope.is_filter() {
            // Without it, the next session's first line only counts an older list.
            let _ = self.home.set_waiting(&decisions(&proposals.offered).into_iter().map(|it| it.id).collect());
        }
        Ok((proposals, other))
    }

    /// The effects of these changes, the oldest first. One whose sessions the filters or `forget` took away has no data.
    pub fn effects(&self, changes: &[Standing]) -> Result<Vec<Effect>> {
        let mut effects = self.proposals()?.effects;
        effects.retain(|effect| changes.iter().any(|it| it.proposal.id == effect.id));
        effects.extend(self.personal_effects(changes)?);
        for change in changes {
            if effects.iter().all(|effect| effect.id != change.proposal.id) {
                effects.push(failstream_ratchet::effect(change, &[], &Site::of(change).without_calls()));
            }
        }
        effects.sort_by_key(|effect| effect.accepted_at);
        Ok(effects)
    }

    /// Of the lessons that were accepted for all projects, each measured over all of its agent's sessions.
    pub(crate) fn personal_effects(&self, standing: &[Standing]) -> Result<Vec<Effect>> {
        let lessons: Vec<_> = standing.iter().filter(|it| it.edits.is_some() && it.project.is_empty()).collect();
        let mut effects = Vec::new();
        for site in lessons.iter().map(|it| Site::of(it)).collect::<BTreeSet<_>>() {
            let sql = "SELECT * FROM marked_calls WHERE agent LIKE $1 ORDER BY started_at, call_id";
            let agent = if site.agent == ANY_AGENT { "%" } else { &site.agent };
            let (marked, nowhere) = (self.analysis.engine.rows(sql, &[agent])?, site.without_calls());
            let own = lessons.iter().filter(|it| Site::of(it) == site);
            effects.extend(own.map(|lesson| failstream_ratchet::effect(lesson, &marked, &nowhere)));
        }
        Ok(effects)
    }

    /// Judges only the sites whose calls, decisions or settings have changed since the last command.
    fn judged<T>(
        &self,
        projects: &Projects,
        sites: &[Site],
        standing: &[Standing],
        inputs: &ProposalInputs,
        other: impl FnOnce() -> Result<T>,
    ) -> Result<(BTreeMap<Site, Judged>, T)> {
        let Analysis { engine, scope, .. } = &self.analysis;
        let key = |site: &Site| {
            let project = projects.get(&Some(site.project.clone()).filter(|it| !it.is_empty()));
            let changes: Vec<_> = in_force(site, standing)
                .into_iter()
                .map(|it| (&it.proposal.id, it.at, &it.firings, it.is_stale))
                .collect();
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
            return Ok((judged, other()?));
        }
        self.prepare(&[])?;
        // Other threads judge, while this one reads the next batch of projects and no more.
        let other = thread::scope(|threads| {
            let (sender, receiver) = mpsc::sync_channel(0);
            let judges = threads
                .spawn(|| receiver.into_iter().par_bridge().map(|it: Evidence| it.judge(inputs)).collect::<Vec<_>>());
            for batch in past_calls::batches(engine, projects, &stale) {
                for evidence in Evidence::read(&batch?, standing)? {
                    // It fails only if the judges have, which the join reports.
                    let _ = sender.send(evidence);
                }
            }
            drop(sender);
            let other = other();
            judged.extend(judges.join().map_err(|_| anyhow!("a project could not be judged"))?);
            other
        })?;
        let keepable = judged.iter().filter(|(_, it)| it.judgement.may_be_kept()).map(|(site, it)| (key(site), it));
        // Without it, the next command only takes longer.
        let _ = engine.cache().map(|cache| cache.write(name, &keepable.collect::<Vec<_>>()));
        Ok((judged, other))
    }

    pub fn graphs(&self, sites: &[Site], proposals: &[Proposal]) -> Result<Vec<Vec<Edge>>> {
        Ok(graphs(&self.reaches()?, sites, proposals))
    }

    pub(crate) fn reaches(&self) -> Result<Vec<Reach>> {
        Ok(self.analysis.engine.rows("SELECT * FROM graph_edges", &[])?)
    }

    pub fn decided(&self, proposal: &Proposal) -> Decided {
        let classifiers = self.analysis.catalog.with_role(Role::Classifier);
        Decided::new(proposal, classifiers.map(|query| (query.id.clone(), query.version)).collect())
    }
}

pub(crate) fn graphs(reaches: &[Reach], sites: &[Site], proposals: &[Proposal]) -> Vec<Vec<Edge>> {
    let of_site = |site: &Site| {
        let own: Vec<_> = reaches.iter().filter(|it| it.agent == site.agent && it.project == site.project).collect();
        graph(&site.workspace(), &own, proposals)
    };
    sites.iter().map(of_site).collect()
}
