//! `report`.

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result};
use failstream_ratchet::{Destination, Proposal, plan};
use failstream_report::text::printable;
use failstream_report::{Format, Listing, PROPOSALS_IN_PAGE, Plots, Preview, Report, html, json, markdown, summary};
use failstream_store::create_private_dir;

use crate::advisor::{Advisor, Site, workspace};
use crate::app::App;
use crate::cli::ReportArgs;
use crate::commands::list::PROPOSAL_COLUMNS;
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
    match args.out {
        Some(_) => create(&folder)?,
        None => create_private_dir(&folder)?,
    }
    advisor.prepare(&VIEWS)?;
    let mut report = advisor.analysis.report(advisor.outlook()?)?;
    report.harness = advisor.harnesses()?;
    let largest: Vec<_> = report.harness.iter().take(GRAPHS).map(|it| Site::new(&it.agent, &it.project)).collect();
    report.plot_data.graphs = advisor.graphs(&largest, &report.proposals)?;
    let shown = report.proposals.iter().take(PROPOSALS_IN_PAGE);
    report.previews = shown.map(|it| (it.id.clone(), preview(&advisor, &report, it))).collect();
    if let Ok(here) = env::current_dir() {
        report.relate_paths_to(&here);
    }
    if args.anonymize {
        report.anonymize();
    }
    let (data, plots) = rayon::join(|| json(&report), || Plots::of(&report));
    let (page, data, plots) = (folder.join("report.html"), data?, plots?);
    write_plots(&folder.join("plots"), &plots)?;
    write(&page, &html(&report, &plots))?;
    write(&folder.join("report.md"), &markdown(&report, &plots))?;
    write(&folder.join("report.json"), &data)?;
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
    // The page may be passed on, so the diff shows none of the lines around the change.
    let edits = plan(&proposal.change, &workspace, &Destination::default()).unwrap_or_default();
    let diff: String = edits.iter().map(|edit| edit.diff(Path::new(&proposal.project), 0)).collect();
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

/// An earlier report's plots go, since they may show what this one leaves out.
fn write_plots(folder: &Path, plots: &Plots) -> Result<()> {
    create(folder)?;
    for entry in fs::read_dir(folder)?.flatten().filter(|it| Plots::is_own_file(&it.file_name().to_string_lossy())) {
        fs::remove_file(entry.path()).with_context(|| format!("cannot replace {}", entry.path().display()))?;
    }
    plots.all().try_for_each(|plot| write(&folder.join(&plot.file), &plot.svg))
}

fn create(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}
