//! `effect`.

use anyhow::{Result, ensure};
use failstream_analysis::{Site, ids};
use failstream_report::{Format, Listing, ratchet};

use crate::app::App;
use crate::cli::Filters;
use crate::terminal;

pub fn run(app: &App, id: Option<&str>, filters: &Filters) -> Result<()> {
    let advisor = app.advisor(filters)?;
    let mut accepted = advisor.standing()?;
    accepted.retain(|standing| standing.edits.is_some());
    let mut waiting = advisor.ledger.waiting();
    waiting.retain(|it| accepted.iter().all(|standing| standing.proposal.id != it.proposal.id));
    if let Some(id) = id {
        accepted = Vec::from_iter(ids::find(id, accepted, |standing| &standing.proposal.id)?);
        waiting = Vec::from_iter(ids::find(id, waiting, |it| &it.proposal.id)?);
        ensure!(accepted.len() + waiting.len() > 0, "no accepted change has the id {id}");
    }
    for it in waiting {
        let (id, folder) = (it.proposal.id, it.repository.display());
        terminal::note(format!("{id} waits for its patch to be merged, and fetched into {folder}."));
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
