//! The store, seen through one set of filters: its findings and sessions.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow};
use failstream_engine::{AcceptedChange, Engine, Scope};
use failstream_hook::Home;
use failstream_model::Intervention;
use failstream_queries::Catalog;
use failstream_ratchet::{Accepted, Ledger};
use failstream_report::{CallLine, Finding, Session, bill};
use failstream_store::Store;
use log::warn;
use serde::Deserialize;

use crate::setup::Setup;

const CALL_ORDER: &str = "ORDER BY started_at, thread_id, position";

pub struct Analysis {
    /// First, so that it has cleared its files before the store's lock is given up.
    pub engine: Engine,
    pub store: Store,
    pub catalog: Catalog,
    pub scope: Scope,
    pub(crate) interventions: Vec<Intervention>,
}

impl Analysis {
    pub fn open(setup: &Setup, scope: Scope) -> Result<Self> {
        Self::of(setup.store()?, setup, scope)
    }

    pub(crate) fn of(store: Store, setup: &Setup, scope: Scope) -> Result<Self> {
        Self::with(store, setup, scope, setup.config.catalog()?, true)
    }

    /// For work that varies the queries, or that is done once: it neither uses nor fills the cache.
    pub fn without_cache(setup: &Setup, scope: Scope, catalog: Catalog) -> Result<Self> {
        Self::with(setup.store()?, setup, scope, catalog, false)
    }

    fn with(store: Store, setup: &Setup, scope: Scope, catalog: Catalog, has_cache: bool) -> Result<Self> {
        let change = |Accepted { id, agent, project, accepted_at, .. }| AcceptedChange {
            id,
            agent,
            project,
            accepted_at: accepted_at.as_microsecond(),
        };
        let changes: Vec<_> = Ledger::accepted(&store)?.into_iter().map(change).collect();
        let interventions = Home::of(&store).interventions().map_err(|error| anyhow!(error))?;
        let cache = has_cache.then(|| store.cache()).flatten();
        let resources = setup.config.resources(setup.cluster.as_deref(), cache);
        let engine = Engine::open(store.snapshot()?, catalog.clone(), &scope, changes, &interventions, resources)?;
        let analysis = Self { store, engine, catalog, scope, interventions };
        if analysis.scope.picks_sessions()
            && analysis.texts("SELECT session_id AS text FROM sessions LIMIT 1", &[])?.is_empty()
        {
            let names = if analysis.scope.tags.is_empty() {
                "agent, project FROM sessions"
            } else {
                "key, value FROM session_tags"
            };
            warn!("no stored session passes the filters; `failstream sql 'SELECT DISTINCT {names}'` lists the names");
        }
        Ok(analysis)
    }

    /// The column `text` of a query.
    pub(crate) fn texts(&self, sql: &str, parameters: &[&str]) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Row {
            text: String,
        }
        Ok(self.engine.rows::<Row>(sql, parameters)?.into_iter().map(|row| row.text).collect())
    }

    pub fn session_ids(&self) -> Result<Vec<String>> {
        self.texts("SELECT session_id AS text FROM sessions", &[])
    }

    /// The text of a view that takes parameters.
    pub(crate) fn query(&self, view: &str) -> Result<String> {
        Ok(self.catalog.view(view).with_context(|| format!("the query {view} is missing"))?.sql())
    }

    /// Those of the taxonomy.
    pub(crate) fn categories(&self) -> Result<Vec<String>> {
        self.texts("SELECT category AS text FROM categories WHERE category <> 'audit' ORDER BY place, category", &[])
    }

    /// The costliest first.
    pub fn findings(&self) -> Result<Vec<Finding>> {
        #[derive(Deserialize)]
        struct Member {
            finding_id: String,
            #[serde(flatten)]
            call: CallLine,
        }
        self.engine.prepare(&["findings", "finding_evidence", "call_facts"])?;
        let members = format!("SELECT * FROM finding_evidence {CALL_ORDER}");
        let mut calls: HashMap<String, Vec<CallLine>> = HashMap::new();
        for member in self.engine.rows::<Member>(&members, &[])? {
            calls.entry(member.finding_id).or_default().push(member.call);
        }
        let order = "cost_steps DESC NULLS LAST, cost_tokens DESC NULLS LAST, started_at DESC, finding_id";
        let mut findings: Vec<Finding> = self.engine.rows(&format!("SELECT * FROM findings ORDER BY {order}"), &[])?;
        for finding in &mut findings {
            finding.evidence = calls.remove(&finding.finding_id).unwrap_or_default();
        }
        Ok(findings)
    }

    pub fn session(&self, id: &str) -> Result<Option<Session>> {
        let Some(session) = self.engine.rows("SELECT * FROM sessions WHERE session_id = $1", &[id])?.pop() else {
            return Ok(None);
        };
        let mut findings = self.findings()?;
        // Errors are cut: the whole text is in the `calls` view.
        let sql = "SELECT call_id, session_id, started_at, tool, action, target, outcome, cause, left(error, 300) AS error, \
                   source_path, source_line FROM call_facts WHERE session_id = $1";
        let own = self.engine.about([id.to_owned()])?;
        let calls = own.rows(&format!("{sql} {CALL_ORDER}"), &[id])?;
        let sql = "SELECT * FROM (SELECT sum(nanos) / 1e9 AS usd FROM session_costs WHERE session_id = $1) CROSS JOIN \
                   (SELECT array_agg(context_tokens ORDER BY number) AS tokens FROM context_sizes WHERE session_id = $1 HAVING count(*) > 0)";
        let mut context: bill::Context = own.rows(sql, &[id])?.pop().unwrap_or_default();
        let sql = "SELECT *, nanos / 1e9 AS usd FROM costly_outputs WHERE session_id = $1 ORDER BY nanos DESC, call_id LIMIT 10";
        context.fillers = own.rows(sql, &[id])?;
        findings.retain(|it| it.session_id == id || it.evidence.iter().any(|call| call.session_id == id));
        Ok(Some(Session { calls, findings, context, ..session }))
    }
}
