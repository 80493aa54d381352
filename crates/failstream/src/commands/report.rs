//! `report`.

use std::env;

use anyhow::Result;
use failstream_report::text::printable;
use failstream_report::{Format, Listing, Plots, html, json, markdown, summary};
use failstream_store::create_private_dir;

use crate::app::App;
use crate::cli::ReportArgs;
use crate::commands::list::PROPOSAL_COLUMNS;
use crate::report_folder::{self, DATA, PAGE, TEXT};
use crate::terminal;

pub fn run(app: &App, args: &ReportArgs) -> Result<()> {
    let advisor = app.advisor(&args.filters)?;
    let folder = args.out.clone().unwrap_or_else(|| advisor.analysis.store.reports_dir());
    if args.out.is_none() {
        create_private_dir(&folder)?;
    }
    let mut report = advisor.report()?;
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
