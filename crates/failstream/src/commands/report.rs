//! `report`.

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result};
use failstream_report::text::printable;
use failstream_report::{Format, Listing, json, markdown, summary};
use failstream_store::create_private_dir;

use crate::advisor::Advisor;
use crate::app::App;
use crate::cli::ReportArgs;
use crate::commands::list::PROPOSAL_COLUMNS;
use crate::terminal;

pub fn run(app: &App, args: &ReportArgs) -> Result<()> {
    let advisor = Advisor::open(app, &args.filters)?;
    let folder = args.out.clone().unwrap_or_else(|| advisor.analysis.store.reports_dir());
    match args.out {
        Some(_) => fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?,
        None => create_private_dir(&folder)?,
    }
    let mut report = advisor.analysis.report(advisor.outlook()?)?;
    if let Ok(here) = env::current_dir() {
        report.relate_paths_to(&here);
    }
    let (page, data) = (folder.join("report.md"), json(&report)?);
    write(&page, &markdown(&report))?;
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

fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}
