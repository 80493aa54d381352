//! Gathers all that a report shows.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use failstream_ingest::Redactor;
use failstream_queries::Role;
use failstream_ratchet::{Destination, Harness, Kind, LayerCount, Proposal, ProposalScope, plan};
use failstream_report::bill::Spend;
use failstream_report::{Classifier, Filters, PROPOSALS_IN_PAGE, PlotData, Preview, Rates, Report};
use jiff::Timestamp;

use crate::advisor::{Advisor, graphs};
use crate::analysis::Analysis;
use crate::site::Site;

/// The largest projects get a picture of their graph.
const GRAPHS: usize = 8;

/// Those that a report reads. One that is missing here costs only time.
const VIEWS: [&str; 19] = [
    "cases",
    "client_totals",
    "costly_outputs",
    "session_causes",
    "session_costs",
    "call_facts",
    "failure_rates",
    "failures",
    "finding_evidence",
    "finding_rows",
    "findings",
    "graph_edges",
    "report_categories",
    "report_days",
    "report_groups",
    "report_layers",
    "report_projects",
    "report_sessions",
    "report_totals",
];

impl Advisor {
    pub fn report(&self) -> Result<Report> {
        let engine = &self.analysis.engine;
        // Without a cache, what is not made together with the proposals' views would be made from the store again.
        if engine.cache().is_none() {
            self.prepare(&VIEWS)?;
        }
        let (proposals, mut report) = self.proposals_beside(|| self.report_without_proposals())?;
        (report.proposals, report.incurable_prompts) = (proposals.offered, proposals.prompts_without_rule);
        report.effects = proposals.effects;
        report.effects.extend(self.personal_effects(&self.ledger.standing())?);
        report.effects.sort_by_key(|effect| Reverse(effect.accepted_at));
        let largest: Vec<_> = report.harness.iter().take(GRAPHS).map(|it| Site::new(&it.agent, &it.project)).collect();
        let timelines = self.analysis.query("report_timelines")?;
        let sql = format!("SELECT * FROM ({timelines}\n) ORDER BY session_id, place, call_id, started_at, lanes[1]");
        let [sessions, calls] = [report.timeline_sessions(), report.cited_calls()].map(|ids| ids.join("\n"));
        let (reaches, rates) = (self.reaches()?, engine.rows("SELECT * FROM failure_rates ORDER BY session_id", &[])?);
        let (redactor, mut meanwhile) = (&self.redactor, Default::default());
        report.plot_data.marks = rayon::in_place_scope(|beside| {
            beside.spawn(|_| {
                let shown = report.proposals.iter().take(PROPOSALS_IN_PAGE);
                let previews = shown.map(|it| (it.id.clone(), preview(redactor, &report, it))).collect();
                meanwhile = (graphs(&reaches, &largest, &report.proposals), Rates::of(&rates), previews);
            });
            engine.rows(&sql, &[&sessions, &calls])
        })?;
        (report.plot_data.graphs, report.plot_data.rates, report.previews) = meanwhile;
        withhold_own_rules(&mut report);
        Ok(report)
    }

    fn report_without_proposals(&self) -> Result<Report> {
        let Analysis { engine, scope, catalog, .. } = &self.analysis;
        engine.prepare(&VIEWS)?;
        let mut findings = self.analysis.findings()?;
        findings.retain(|it| !it.is_experimental);
        let classifiers =
            catalog.with_role(Role::Classifier).filter(|it| !it.is_experimental).map(|query| Classifier {
                classifier: query.id.clone(),
                version: query.version,
                is_harmless: query.is_harmless,
                findings: findings.iter().filter(|finding| finding.classifier == query.id).count() as u64,
            });
        let time = |micros: Option<i64>| micros.map(Timestamp::from_microsecond).transpose();
        let outcomes = "SELECT outcome, cause, count(*) AS calls FROM call_facts GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2";
        let sessions = "SELECT * FROM report_sessions ORDER BY wasted_steps DESC, failed_calls DESC, session_id";
        Ok(Report {
            filters: Filters {
                since: time(scope.since)?,
                until: time(scope.until)?,
                project: scope.project.clone(),
                agent: scope.agent.clone(),
                tags: scope.tags.iter().map(|(key, value)| format!("{key}={value}")).collect(),
            },
            totals: engine.rows("SELECT * FROM report_totals", &[])?.pop().unwrap_or_default(),
            spend: Spend { causes: self.analysis.causes()?, ..self.analysis.spend()? },
            plot_data: PlotData {
                graphs: Vec::new(),
                days: engine.rows("SELECT * FROM report_days ORDER BY project, agent, day, measure", &[])?,
                groups: engine.rows("SELECT * FROM report_groups ORDER BY steps DESC, group_id LIMIT 10", &[])?,
                rates: Rates::default(),
                sessions: engine.rows(sessions, &[])?,
                marks: Vec::new(),
            },
            proposals: Vec::new(),
            effects: Vec::new(),
            incurable_prompts: Vec::new(),
            categories: engine.rows("SELECT * FROM report_categories ORDER BY place, category", &[])?,
            outcomes: engine.rows(outcomes, &[])?,
            projects: engine.rows("SELECT * FROM report_projects ORDER BY calls DESC, project", &[])?,
            harness: self.harnesses()?,
            classifiers: classifiers.collect(),
            findings,
            is_anonymized: false,
            previews: HashMap::new(),
        })
    }

    /// The project with most calls first.
    fn harnesses(&self) -> Result<Vec<Harness>> {
        let sql = "SELECT * FROM report_layers ORDER BY calls DESC, agent, project";
        let counts: Vec<LayerCount> = self.analysis.engine.rows(sql, &[])?;
        let sites = counts.chunk_by(|one, other| one.agent == other.agent && one.project == other.project);
        Ok(sites
            .map(|counts| Harness::of(&Site::new(&counts[0].agent, &counts[0].project).workspace(), counts))
            .collect())
    }
}

fn preview(redactor: &Redactor, report: &Report, proposal: &Proposal) -> Preview {
    let workspace = Site::new(&proposal.agent, &proposal.project).workspace();
    let edits = plan(&proposal.change, &workspace, &Destination::default()).unwrap_or_default();
    let diff: String = edits.iter().map(|edit| edit.outline(Path::new(&proposal.project))).collect();
    let mut words = vec!["failstream".to_owned(), "accept".to_owned(), proposal.id.clone()];
    words.extend(
        report
            .filters
            .given()
            .map(|(name, value)| format!("--{name}={}", shlex::try_quote(&value).unwrap_or_default())),
    );
    let is_patch = proposal.scope == ProposalScope::Project && !workspace.is_on_this_machine();
    words.extend(is_patch.then(|| "--patch".to_owned()));
    Preview {
        diff: (!diff.is_empty()).then(|| redactor.redact(&diff).into_owned()),
        command: words.join(" "),
        is_patch,
    }
}

/// A report is passed on, so it quotes none of the rules in the person's settings.
fn withhold_own_rules(report: &mut Report) {
    for proposal in &mut report.proposals {
        let is_audit = proposal.kind == Kind::Tighten;
        if is_audit {
            proposal.change.rules.fill("…".to_owned());
        }
        let notes = proposal.notes.len();
        // An audit's note starts with the rule that it is about.
        proposal.notes.retain(|note| !(note.contains("the deny rule `") || is_audit && note.starts_with('`')));
        if proposal.notes.len() < notes {
            let id = &proposal.id;
            proposal.notes.push(format!("A report leaves your own rules out; `failstream show {id}` names them."));
        }
    }
    // A host or server that no call reached is known only from a rule.
    for edges in &mut report.plot_data.graphs {
        let reached: HashSet<_> =
            edges.iter().filter(|it| it.used + it.refused > 0).map(|it| it.resource.clone()).collect();
        edges.retain(|edge| !edge.resource.contains(':') || reached.contains(&edge.resource));
    }
}
