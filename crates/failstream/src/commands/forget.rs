//! `forget`.

use anyhow::{Result, ensure};
use failstream_analysis::forget;
use failstream_report::text::counted;
use serde::Serialize;

use crate::app::App;
use crate::cli::{Filters, ForgetArgs};
use crate::{report_folder, terminal};

#[derive(Serialize)]
struct Forgotten {
    sessions: u64,
}

pub fn run(app: &App, args: &ForgetArgs) -> Result<()> {
    let filters = Filters { project: args.project.clone(), until: args.before, ..Filters::default() };
    let sessions = forget::choose_sessions(&app.setup, &args.sessions, filters.scope()?)?;
    let forgotten = Forgotten { sessions: sessions.len() as u64 };
    let what = match args.before {
        Some(_) => format!("everything before that time, in {}", counted(forgotten.sessions, "session")),
        None => counted(forgotten.sessions, "session"),
    };
    if !args.yes && terminal::is_attended() {
        ensure!(terminal::confirm(&format!("Erase {what}, for good?"))?, "nothing was erased");
    }
    // Reports may quote erased rows.
    forget::erase(&app.setup, &sessions, args.before, |store| report_folder::remove(&store.reports_dir()))?;
    app.print_object(&forgotten, "sessions", || format!("Erased {what}.\n"))
}
