//! `modes` and `seal`.

mod live;
mod seal;

use std::process::ExitCode;

use anyhow::{Result, bail};
use failstream_analysis::{Analysis, controller, study};
use failstream_policy::claude_code::WorkMode;
use failstream_report::section::{self, Section};
use failstream_report::{Format, Listing, json, modes as output};
use serde::Serialize;

use crate::app::App;
use crate::cli::modes::{Live, ModeCommand, ModesArgs};
use crate::terminal::{self, note};

pub fn run(app: &App, command: &ModeCommand) -> Result<ExitCode> {
    match command {
        ModeCommand::Seal(args) => return seal::run(app, args),
        ModeCommand::Modes(ModesArgs { live: Some(_), filters, .. }) if filters.project.is_some() => {
            bail!("put --project after `set`, `current`, `clear` or `changes`")
        }
        ModeCommand::Modes(args) => match &args.live {
            None => study_modes(app, args),
            Some(Live::Set { mode, place }) => live::set(app, (*mode).into(), place.project.as_deref()),
            Some(Live::Current(place)) => live::current(app, place.project.as_deref()),
            Some(Live::Clear(place)) => live::clear(app, place.project.as_deref()),
            Some(Live::Changes(place)) => live::changes(app, place.project.as_deref()),
        },
    }?;
    Ok(ExitCode::SUCCESS)
}

fn study_modes(app: &App, args: &ModesArgs) -> Result<()> {
    if let Some(mode) = args.emit.map(WorkMode::from) {
        // This checks the patterns.
        app.setup.config.catalog()?;
        note(format!(
            "Save this, and start `claude --settings FILE` in the project's root.\nIt cannot stop {}.",
            mode.gaps()
        ));
        return terminal::print(&json(&mode.profile(&app.setup.config.test_paths()))?);
    }
    let analysis = Analysis::without_cache(&app.setup, args.filters.scope()?, app.setup.config.catalog()?)?;
    if args.replay {
        let trials = controller::replay(&analysis)?;
        return print(app, args, &trials, output::controller(&trials), &output::handoffs(&trials));
    }
    let modes = study::modes(&analysis)?;
    print(app, args, &modes, output::modes(&modes), "")
}

fn print(app: &App, args: &ModesArgs, rows: &impl Serialize, table: Section, after: &str) -> Result<()> {
    let sections = [table];
    if let Some(path) = &args.out {
        crate::output::write(path, &section::markdown(&sections))?;
    }
    match app.format {
        Format::Table => terminal::print(&(section::text(&sections, terminal::width()) + after)),
        _ => app.print_list(&Listing::flattened(&serde_json::to_value(rows)?)),
    }
}
