//! `report`.

use std::collections::HashSet;
use std::env;
use std::path::Path;

use anyhow::Result;
use failstream_ratchet::{Destination, Kind, Proposal, plan};
use failstream_report::text::printable;
use failstream_report::{Format, Listing, PROPOSALS_IN_PAGE, Plots, Preview, Report, html, json, markdown, summary};
use failstream_store::create_private_dir;

use crate::advisor::{Advisor, Site, workspace};
use crate::app::App;
use crate::cli::ReportArgs;
use crate::commands::list::PROPOSAL_COLUMNS;
use crate::report_folder::{self, DATA, PAGE, TEXT};
use crate::terminal;

/// The largest projects get a picture of their graph.
const GRAPHS: usize = 8;

/// Those that a report reads. One that is missing here costs only time.
const VIEWS: [&str; 12] = [
    "call_facts",
    "finding_calls",
    "findings",
    "graph_edges",
    "report_categories",
    "report_days",
    "report_groups",
    "report_layers",
    "report_projects",
    "report_rates",
    "report_timelines",
    "report_totals",
];

pub fn run(app: &App, args: &ReportArgs) -> Result<()> {
    let advisor = Advisor::open(app, &args.filters)?;
    let folder = args.out.clone().unwrap_or_else(|| advisor.analysis.store.reports_dir());
    if args.out.is_none() {
        create_private_dir(&folder)?;
    }
    advisor.prepare(&VIEWS)?;
    let mut report = advisor.analysis.report(advisor.outlook()?)?;
    report.harness = advisor.harnesses()?;
    let largest: Vec<_> = report.harness.iter().take(GRAPHS).map(|it| Site::new(&it.agent, &it.project)).collect();
    report.plot_data.graphs = advisor.graphs(&largest, &report.proposals)?;
    let shown = report.proposals.iter().take(PROPOSALS_IN_PAGE);
    report.previews = shown.map(|it| (it.id.clone(), preview(&advisor, &report, it))).collect();
    withhold_own_rules(&mut report);
    if let Ok(here) = env::current_dir() {
        report.relate_paths_to(&here);
    }
    if args.anonymize {
        report.anonymize();
    }
    let (data, plots) = rayon::join(|| json(&report), || Plots::of(&report));
    let (page, data, plots) = (folder.join(PAGE), data?, plots?);
    let (html, markdown) = (html(&report, &plots), markdown(&report, &plots));
    report_folder::write(&folder, [(PAGE, &html), (TEXT, &markdown), (DATA, &data)], &plots)?;
    match app.format {
        Format::Json => terminal::print(&data),
        Format::Csv => app.print_list(&Listing::of(PROPOSAL_COLUMNS, &report.proposals)?),
        Format::Table => {
            let next =
                if report.proposals.is_empty() { "" } else { "Next: `failstream review`, or `failstream show ID`\n" };
            let page = printable(&page.to_string_lossy());
            terminal::print(&format!("{}\nReport: {page}\n{next}", summary(&report, terminal::width())))
        }
    }
}

fn preview(advisor: &Advisor, report: &Report, proposal: &Proposal) -> Preview {
    let workspace = workspace(&proposal.agent, &proposal.project);
    let edits = plan(&proposal.change, &workspace, &Destination::default()).unwrap_or_default();
    let diff: String = edits.iter().map(|edit| edit.outline(Path::new(&proposal.project))).collect();
    let mut words = vec!["failstream".to_owned(), "accept".to_owned(), proposal.id.clone()];
    words.extend(
        report
            .filters
            .given()
            .map(|(name, value)| format!("--{name}={}", shlex::try_quote(&value).unwrap_or_default())),
    );
    let is_patch = !workspace.is_on_this_machine();
    words.extend(is_patch.then(|| "--patch".to_owned()));
    Preview {
        diff: (!diff.is_empty()).then(|| advisor.redactor.redact(&diff).into_owned()),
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
