//! Joins the views with the agents' present settings and the ledger, one project at a time.

use std::collections::BTreeMap;
use std::env;

use anyhow::Result;
use failstream_ingest::Redactor;
use failstream_queries::Role;
use failstream_ratchet::{
    AGENT, Decided, Effect, Grounds, Ledger, MarkedCall, Outlook, PastCall, PastCallRow, PatternCall, Project,
    Proposal, Standing, Workspace, effect,
};
use failstream_store::Store;

use crate::analysis::Analysis;
use crate::app::App;
use crate::cli::Filters;
use crate::folders;
use crate::terminal::warn;

const OF_PROJECT: &str = "WHERE agent = $1 AND project = $2 ORDER BY started_at, call_id";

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

pub fn workspace(project: &str) -> Workspace {
    Workspace::load(folders::claude_settings(project))
}

impl Advisor {
    pub fn open(app: &App, filters: &Filters) -> Result<Self> {
        let analysis = Analysis::open(app, filters)?;
        let ledger = open_ledger(&analysis.store)?;
        Ok(Self { analysis, ledger, redactor: Redactor::new(&app.config.ingest.redact)? })
    }

    /// An empty path stands for the sessions whose project is unknown.
    pub fn project_paths(&self) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT coalesce(project, '') AS text FROM sessions WHERE agent = $1 ORDER BY 1";
        self.analysis.texts(sql, &[AGENT])
    }

    pub fn calls(&self, project: &str) -> Result<Vec<PastCall>> {
        let sql = format!("SELECT * FROM past_calls {OF_PROJECT}");
        Ok(self.analysis.engine.rows::<PastCallRow>(&sql, &[AGENT, project])?.into_iter().map(PastCall::from).collect())
    }

    pub fn project(&self, path: &str) -> Result<Project> {
        Ok(Project::new(path.to_owned(), workspace(path), self.calls(path)?))
    }

    pub fn holds_secret(&self, text: &str) -> bool {
        self.redactor.redact(text) != text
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
        let accepted: Vec<_> = standing.iter().filter(|it| it.edits.is_some() && it.project == project.path).collect();
        if accepted.is_empty() {
            return Ok(Vec::new());
        }
        let sql = format!("SELECT * FROM marked_calls {OF_PROJECT}");
        let marked: Vec<MarkedCall> = self.analysis.engine.rows(&sql, &[AGENT, &project.path])?;
        Ok(accepted.into_iter().map(|standing| effect(standing, &marked, &project.calls)).collect())
    }

    pub fn outlook(&self) -> Result<Outlook> {
        let standing = self.standing()?;
        let sessions = |name| self.analysis.catalog.threshold(name).unwrap_or_default() as usize;
        let grounds = Grounds {
            standing: &standing,
            holds_secret: &|text| self.holds_secret(text),
            min_open_sessions: sessions("past_calls.min_open_sessions"),
            min_unused_sessions: sessions("past_calls.min_unused_sessions"),
        };
        let sql = "SELECT * FROM proposal_evidence WHERE agent = $1 ORDER BY started_at, call_id, detail, fix";
        let mut patterns: BTreeMap<String, Vec<PatternCall>> = BTreeMap::new();
        for call in self.analysis.engine.rows::<PatternCall>(sql, &[AGENT])? {
            patterns.entry(call.incident.project.clone()).or_default().push(call);
        }
        let mut outlook = Outlook::default();
        let mut is_own_history = false;
        for path in self.project_paths()?.iter().filter(|path| !path.is_empty()) {
            let project = self.project(path)?;
            is_own_history |= project.workspace.is_on_this_machine();
            let effects = self.effects(&project, &standing)?;
            outlook.add(&project, &patterns.remove(path).unwrap_or_default(), &effects, &grounds);
        }
        // A report on someone else's logs is no place for this user's settings.
        if let (true, Ok(folder)) = (is_own_history, folders::claude_config()) {
            let path = folder.to_string_lossy().into_owned();
            outlook.add_user_settings(&Project::new(path.clone(), workspace(&path), Vec::new()), &grounds);
        }
        Ok(outlook)
    }

    pub fn decided(&self, proposal: &Proposal) -> Decided {
        let classifiers = self.analysis.catalog.with_role(Role::Classifier);
        Decided::new(proposal, classifiers.map(|query| (query.id.clone(), query.version)).collect())
    }
}
