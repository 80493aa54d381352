//! `effect`.

use anyhow::{Context, Result};
use failstream_analysis::{Site, ids};
use failstream_report::{Format, Listing, ratchet};

use crate::app::App;
use crate::cli::Filters;
use crate::terminal;

pub fn run(app: &App, id: Option<&str>, filters: &Filters) -> Result<()> {
    let advisor = app.advisor(filters)?;
    let mut accepted = advisor.standing()?;
    accepted.retain(|standing| standing.edits.is_some());
    if let Some(id) = id {
        let found = ids::find(id, accepted, |standing| &standing.proposal.id)?;
        accepted = vec![found.with_context(|| format!("no accepted change has the id {id}"))?];
    }
    if advisor.analysis.scope.picks_sessions() {
        let in_scope = advisor.sites()?;
        let is_in =
            |own: Site, site: &Site| own.agent == site.agent && (own.project.is_empty() || own.project == site.project);
        accepted.retain(|standing| in_scope.iter().any(|site| is_in(Site::of(standing), site)));
    }
    let effects = if accepted.is_empty() { Vec::new() } else { advisor.effects(&accepted)? };
    if app.format == Format::Table && !effects.is_empty() {
        return terminal::print(&effects.iter().map(ratchet::effect).collect::<Vec<_>>().join("\n"));
    }
    let columns = "id kind project title accepted_at verdict before.failures before.opportunities after.failures \
                   after.opportunities difference.estimate difference.low difference.high notes is_estimate";
    app.print_list_or(&Listing::of(columns, &effects)?, "No change is accepted.")
}
