//! `modes set`, `current`, `clear` and `changes`.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use failstream_analysis::hook;
use failstream_hook::{Home, Mode, Move, Place, Setting};
use failstream_model::Micros;
use failstream_report::Listing;
use failstream_report::text::printable;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use crate::app::App;
use crate::terminal::{note, warn};

#[derive(Serialize)]
struct Current {
    project: PathBuf,
    /// None if the project has none.
    mode: Option<Mode>,
    set_at: Option<Timestamp>,
    is_audited: bool,
    moved_sessions: Vec<Moved>,
    has_waiting_diagnosis: bool,
}

#[derive(Serialize)]
struct Moved {
    session_id: String,
    mode: Mode,
    at: Option<Timestamp>,
    handoff: String,
}

fn home(app: &App) -> Result<Home> {
    Home::find(app.setup.store.as_deref()).map_err(|error| anyhow!(error))
}

fn time(micros: Micros) -> Option<Timestamp> {
    Timestamp::from_microsecond(micros).ok()
}

/// A folder, or the last names of a project that has a mode or stored sessions.
fn place(app: &App, typed: Option<&Path>) -> Result<Place> {
    let here = env::current_dir().context("the current folder is gone")?;
    let Some(name) = typed.filter(|it| !it.is_dir()) else { return Ok(Place::of(&here.join(typed.unwrap_or(&here)))) };
    let mut known: Vec<PathBuf> = home(app)?.modes().unwrap_or_default().settings.into_keys().collect();
    if !known.iter().any(|it| it.ends_with(name)) {
        known = hook::local_projects(&app.setup)?;
    }
    match Vec::from_iter(known.iter().filter(|it| it.ends_with(name)))[..] {
        [project] => Ok(Place::of(project)),
        [] => bail!("there is no folder {}, and no known project of that name on this machine", name.display()),
        _ => bail!("several projects are named {}; give the folder", name.display()),
    }
}

pub fn set(app: &App, mode: Mode, project: Option<&Path>) -> Result<()> {
    // This checks the test paths.
    app.setup.config.catalog()?;
    let place = place(app, project)?;
    let set = home(app)?.update_modes(|modes| modes.settings.insert(place.project.clone(), Setting::new(mode)));
    set.map_err(|error| anyhow!(error))?;
    show(app, &place)?;
    if !hook::is_in_use(&app.setup)? {
        warn("nothing holds a session to it until you run `failstream hook install`");
    }
    note("A mode steers the agent, and is no security boundary. `failstream seal` has the kernel enforce one.");
    Ok(())
}

pub fn clear(app: &App, project: Option<&Path>) -> Result<()> {
    let (place, home) = (place(app, project)?, home(app)?);
    if home.modes().map_or(true, |modes| modes.covering(&place.checkout).is_some()) {
        let cleared = home.update_modes(|modes| {
            let covering = modes.covering(&place.checkout).map(|(project, _)| project.clone());
            covering.and_then(|project| modes.settings.remove_entry(&project))
        });
        if let Some((project, setting)) = cleared.map_err(|error| anyhow!(error))? {
            note(format!("Ended the mode `{}` of {}.", setting.mode.name(), project.display()));
        }
    }
    show(app, &place)
}

pub fn current(app: &App, project: Option<&Path>) -> Result<()> {
    show(app, &place(app, project)?)
}

fn show(app: &App, place: &Place) -> Result<()> {
    let modes = home(app)?.modes().map_err(|error| anyhow!("{error}; set each project's mode again"))?;
    let (project, setting) =
        modes.covering(&place.checkout).map_or((&place.project, None), |(it, set)| (it, Some(set)));
    let moved = |(id, Move { at, handoff }): (&String, &Move)| Moved {
        session_id: id.clone(),
        mode: Mode::Debug,
        at: time(*at),
        handoff: handoff.clone(),
    };
    let current = Current {
        project: project.clone(),
        mode: setting.map(|it| it.mode),
        set_at: setting.and_then(|it| time(it.set_at)),
        is_audited: setting.is_some() && Place::of(project).is_in_git,
        moved_sessions: setting.iter().flat_map(|it| &it.moved).map(moved).collect(),
        has_waiting_diagnosis: modes.diagnoses.contains_key(project),
    };
    app.print_object(&current, "project mode set_at is_audited", || printable(&current.text()))
}

impl Current {
    fn text(&self) -> String {
        let project = self.project.display();
        let mut lines = vec![match self.mode {
            Some(mode) => format!("The sessions of {project} are in the mode `{}`.", mode.name()),
            None => format!("The sessions of {project} are in no mode."),
        }];
        if self.mode.is_some() && !self.is_audited {
            lines.push("The audit of the working tree is off, since this is no git checkout.".to_owned());
        }
        for Moved { session_id, handoff, .. } in &self.moved_sessions {
            lines.push(format!("A failing test has moved the session {session_id} to `debug`. {handoff}"));
        }
        if self.has_waiting_diagnosis {
            lines.push("A sealed run's diagnosis waits for the next session in `implementation`.".to_owned());
        }
        lines.join("\n") + "\n"
    }
}

pub fn changes(app: &App, project: Option<&Path>) -> Result<()> {
    let place = place(app, project)?;
    let changes = home(app)?.changes().map_err(|error| anyhow!(error))?;
    let row = |change: &failstream_hook::TreeChange| {
        let mut row = json!(change);
        (row["at"], row["restore"]) = (json!(time(change.at)), json!(change.restoring_command()));
        row
    };
    let rows: Vec<_> = changes.iter().filter(|it| it.project == place.project).map(row).collect();
    let listing = Listing::of("at mode cause is_protected call_label paths patch", &rows)?;
    app.print_list_or(&listing, "The audit has recorded no change in this project.")
}
