//! `show`.

use anyhow::{Context, Result};
use failstream_analysis::ids;
use failstream_report::{Format, Listing, detail};

use crate::app::App;
use crate::cli::Filters;
use crate::commands::decide::{self, Named};
use crate::commands::list::PROPOSAL_COLUMNS;

const CALL_COLUMNS: &str = "call_id session_id started_at tool target outcome cause error source_path source_line";

pub fn run(app: &App, id: &str, filters: &Filters) -> Result<()> {
    let advisor = app.advisor(filters)?;
    let analysis = &advisor.analysis;
    let id = id.trim();
    match id.get(..2).map(str::to_lowercase).as_deref() {
        Some("p-") => match decide::find(&advisor, &advisor.proposals()?, id)? {
            Named::Offered(it) => app.print_object(&it, PROPOSAL_COLUMNS, || detail::proposal(&it)),
            Named::Accepted(it) => {
                app.print_object(&it, "id kind agent project title accepted_at accepted_by", || detail::accepted(&it))
            }
        },
        Some("f-") => {
            let finding = ids::find(id, analysis.findings()?, |finding| &finding.finding_id)?
                .with_context(|| format!("there is no finding {id}; `failstream findings` lists them"))?;
            match app.format {
                Format::Csv => app.print_list(&Listing::of(CALL_COLUMNS, &finding.evidence)?),
                _ => app.print_object(&finding, "", || detail::finding(&finding)),
            }
        }
        _ => {
            let known = ids::find(id, analysis.session_ids()?, |id| id)?;
            let session = known.map(|id| analysis.session(&id)).transpose()?.flatten();
            let session = session.with_context(|| format!("there is no proposal, finding or session {id}"))?;
            match app.format {
                Format::Csv => app.print_list(&Listing::of(CALL_COLUMNS, &session.calls)?),
                _ => app.print_object(&session, "", || detail::session(&session)),
            }
        }
    }
}
