//! `hook` and `doctor`. `hook run` is answered in `main`, before the flags are parsed.

use anyhow::{Result, ensure};
use failstream_analysis::{doctor, hook, open_ledger};
use failstream_hook::Client;
use failstream_policy::Scope;
use failstream_ratchet::{FileEdit, Installation, Ledger};
use failstream_report::Listing;

use crate::app::App;
use crate::cli::{InstallArgs, UndoArgs};
use crate::commands::decide::{self, Ruling};
use crate::terminal::{self, note, warn};

pub fn install(app: &App, args: &InstallArgs) -> Result<()> {
    let clients = args.agent.map_or_else(|| hook::clients_in_use(&app.setup), |client| vec![client]);
    ensure!(!clients.is_empty(), "no agent has a folder on this machine; name one with --agent");
    let scope = args.scope.map_or(Scope::User, Scope::from);
    let wanted =
        clients.into_iter().map(|client| hook::installation(&app.setup, client, scope)).collect::<Result<Vec<_>>>()?;
    let present = on_record(app)?;
    let redactor = app.setup.redactor()?;
    let ruling = |it: &Installation, status, mut edits: Vec<FileEdit>| {
        edits.retain(FileEdit::has_effect);
        Ruling::new(&it.id(), status, &edits, "", &redactor)
    };
    // Every edit is planned before any is made, so that a bad one stops them all. Our own older plugin is no obstacle.
    let is_renewed = |it: &Installation| present.iter().any(|old| old.file == it.file);
    let plan = |it: &Installation| {
        it.plan()
            .or_else(|error| if is_renewed(it) && it.client == Client::OpenCode { Ok(Vec::new()) } else { Err(error) })
    };
    let plans = wanted.iter().map(plan).collect::<Result<Vec<_>, _>>()?;
    if scope == Scope::Project {
        warn("the hook's command holds paths of this machine, so it does nothing for others who get this file");
    }
    let is_asked = terminal::is_attended() && !args.yes && !args.dry_run;
    let mut rulings = Vec::new();
    let outcome = wanted.iter().zip(plans).try_for_each(|(installation, edits)| {
        let preview = ruling(installation, "would_change", edits);
        rulings.push(if present.contains(installation) && installation.is_in_place() {
            ruling(installation, "already_accepted", Vec::new())
        } else if args.dry_run {
            preview
        } else if is_asked && !terminal::confirm(&format!("{}\nMake this change?", preview.diff))? {
            ruling(installation, "skipped", Vec::new())
        } else {
            ruling(installation, "accepted", put_in(&mut hook::ledger_for_installing(&app.setup)?, installation)?)
        });
        Ok(())
    });
    if !rulings.is_empty() {
        decide::print(app, &rulings, !is_asked)?;
    }
    outcome
}

/// Makes no store where there is none.
fn on_record(app: &App) -> Result<Vec<Installation>> {
    Ok(if app.setup.lacks_store() { Vec::new() } else { hook::installed(&open_ledger(&app.setup.store()?)?) })
}

/// It takes the place of an earlier one in that file, whose program may have moved.
fn put_in(ledger: &mut Ledger, installation: &Installation) -> Result<Vec<FileEdit>> {
    if hook::installed(ledger).iter().any(|old| old.id() == installation.id()) {
        ledger.undo(&installation.id(), true)?;
    }
    let edits = ledger.accept(installation.decided(), || installation.plan());
    ledger.recoveries.drain(..).for_each(warn);
    let edits = edits?.unwrap_or_default();
    if installation.client == Client::Codex {
        note("Codex runs a hook only once you have approved it. Start `codex` in a terminal, and it will ask.");
    }
    Ok(edits)
}

pub fn uninstall(app: &App, args: &InstallArgs) -> Result<()> {
    let mut present = on_record(app)?;
    present.retain(|it| args.agent.is_none_or(|client| client == it.client));
    if let Some(scope) = args.scope {
        present.retain(|it| {
            hook::installation(&app.setup, it.client, scope.into()).is_ok_and(|named| named.file == it.file)
        });
    }
    ensure!(
        !present.is_empty(),
        "this store's ledger knows of no such hook; `failstream doctor` says where it is installed"
    );
    let ids = present.iter().map(Installation::id).collect();
    decide::undo(app, &UndoArgs { ids, force: false, dry_run: args.dry_run, yes: args.yes })
}

pub fn doctor(app: &App) -> Result<()> {
    app.print_list(&Listing::of("agent check status advice", &doctor::examine(&app.setup)?)?)
}
