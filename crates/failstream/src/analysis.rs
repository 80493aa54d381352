//! Reads the views into the structs that are shown: findings, sessions and the report.

use std::cmp::Reverse;
use std::collections::HashMap;

use anyhow::{Context, Result};
use failstream_engine::{AcceptedChange, Engine, Scope};
use failstream_queries::{Catalog, Role};
use failstream_ratchet::{Accepted, Ledger, Outlook};
use failstream_report::{CallLine, Classifier, Filters, Finding, PlotData, Report, Session};
use failstream_store::Store;
use jiff::Timestamp;
use serde::Deserialize;

use crate::app::App;
use crate::cli;
use crate::terminal::warn;

/// Errors are cut: the whole text is in the `calls` view.
const CALL_LINE: &str = "c.call_id, c.session_id, c.started_at, c.tool, c.action, c.target, c.outcome, c.cause, \
                         left(c.error, 300) AS error, c.source_path, c.source_line";
const CALL_ORDER: &str = "ORDER BY c.started_at, c.thread_id, c.position";

/// The store, seen through one set of filters.
pub struct Analysis {
    /// First, so that it has cleared its files before the store's lock is given up.
    pub engine: Engine,
    pub store: Store,
    pub catalog: Catalog,
    pub scope: Scope,
}

impl Drop for Analysis {
    fn drop(&mut self) {
        self.engine.take_warnings().into_iter().for_each(warn);
    }
}

impl Analysis {
    pub fn open(app: &App, filters: &cli::Filters) -> Result<Self> {
        Self::with(app, filters, app.config.catalog()?)
    }

    pub fn with(app: &App, filters: &cli::Filters, catalog: Catalog) -> Result<Self> {
        let (scope, store) = (filters.scope()?, app.store()?);
        let change = |Accepted { id, agent, project, accepted_at, .. }| AcceptedChange {
            id,
            agent,
            project,
            accepted_at: accepted_at.as_microsecond(),
        };
        let changes: Vec<_> = Ledger::accepted(&store)?.into_iter().map(change).collect();
        let resources = app.config.resources(app.cluster.as_deref());
        let engine = Engine::open(&store.snapshot()?, catalog.clone(), &scope, &changes, &resources)?;
        let analysis = Self { store, engine, catalog, scope };
        let is_narrowed = analysis.scope.project.is_some() || analysis.scope.agent.is_some();
        if is_narrowed && analysis.texts("SELECT session_id AS text FROM sessions LIMIT 1", &[])?.is_empty() {
            warn(
                "no stored session passes the filters; `failstream sql 'SELECT DISTINCT agent, project FROM sessions'` lists the names",
            );
        }
        Ok(analysis)
    }

    /// The column `text` of a query.
    pub fn texts(&self, sql: &str, parameters: &[&str]) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Row {
            text: String,
        }
        Ok(self.engine.rows::<Row>(sql, parameters)?.into_iter().map(|row| row.text).collect())
    }

    /// The text of a view that takes parameters.
    pub fn query(&self, view: &str) -> Result<String> {
        Ok(self.catalog.view(view).with_context(|| format!("the query {view} is missing"))?.sql())
    }

    /// Those of the taxonomy.
    pub fn categories(&self) -> Result<Vec<String>> {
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
        self.engine.prepare(&["findings", "finding_calls", "call_facts"])?;
        let members = format!(
            "SELECT f.finding_id, {CALL_LINE} FROM finding_calls f JOIN call_facts c USING (call_id) {CALL_ORDER}"
        );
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
        let calls = self
            .engine
            .rows(&format!("SELECT {CALL_LINE} FROM call_facts c WHERE session_id = $1 {CALL_ORDER}"), &[id])?;
        let mut findings = self.findings()?;
        findings.retain(|it| it.session_id == id || it.evidence.iter().any(|call| call.session_id == id));
        Ok(Some(Session { calls, findings, ..session }))
    }

    pub fn report(&self, mut outlook: Outlook) -> Result<Report> {
        outlook.effects.sort_by_key(|effect| Reverse(effect.accepted_at));
        let Self { engine, scope, .. } = self;
        let mut findings = self.findings()?;
        findings.retain(|it| !it.is_experimental);
        let classifiers =
            self.catalog.with_role(Role::Classifier).filter(|it| !it.is_experimental).map(|query| Classifier {
                classifier: query.id.clone(),
                version: query.version,
                findings: findings.iter().filter(|finding| finding.classifier == query.id).count() as u64,
            });
        let time = |micros: Option<i64>| micros.map(Timestamp::from_microsecond).transpose();
        let outcomes = "SELECT outcome, cause, count(*) AS calls FROM call_facts GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2";
        Ok(Report {
            filters: Filters {
                since: time(scope.since)?,
                until: time(scope.until)?,
                project: scope.project.clone(),
                agent: scope.agent.clone(),
            },
            totals: engine.rows("SELECT * FROM report_totals", &[])?.pop().unwrap_or_default(),
            proposals: outlook.proposals,
            effects: outlook.effects,
            incurable_prompts: outlook.incurable,
            categories: engine.rows("SELECT * FROM report_categories ORDER BY place, category", &[])?,
            outcomes: engine.rows(outcomes, &[])?,
            projects: engine.rows("SELECT * FROM report_projects ORDER BY calls DESC, project", &[])?,
            harness: Vec::new(),
            classifiers: classifiers.collect(),
            findings,
            is_anonymized: false,
            previews: HashMap::new(),
            plot_data: PlotData {
                graphs: Vec::new(),
                days: engine.rows("SELECT * FROM report_days", &[])?,
                groups: engine.rows("SELECT * FROM report_groups ORDER BY steps DESC, group_id LIMIT 10", &[])?,
                rates: engine.rows("SELECT * FROM report_rates ORDER BY session_id", &[])?,
                marks: engine.rows("SELECT * FROM report_timelines ORDER BY wasted_steps DESC, session_id", &[])?,
            },
        })
    }
}
