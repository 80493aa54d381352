//! `forget`.

use anyhow::{Context, Result, bail, ensure};
use failstream_model::Erasure;
use failstream_report::text::counted;
use serde::Serialize;

use crate::analysis::Analysis;
use crate::app::App;
use crate::cli::{Filters, ForgetArgs};
use crate::{ids, report_folder, terminal};

/// A resumed or forked session holds copies of these rows, which must go too.
const OWNED_ROWS: &str = "
    SELECT text FROM (
      SELECT session_id, call_id AS text FROM chosen_calls
      UNION ALL SELECT session_id, request_id FROM requests
      UNION ALL SELECT session_id, event_id FROM events)
    WHERE array_has(string_to_array($1, chr(10)), session_id)";

/// A lesser log of a forgotten run would otherwise come to count in its place.
const SAME_RUNS: &str = "
    SELECT DISTINCT other.session_id AS text
    FROM stored_threads own
    JOIN stored_threads other ON coalesce(other.run_id, other.session_id) = coalesce(own.run_id, own.session_id)
    WHERE other.log_rank > own.log_rank AND array_has(string_to_array($1, chr(10)), own.session_id)";

#[derive(Serialize)]
struct Forgotten {
    sessions: u64,
}

pub fn run(app: &App, args: &ForgetArgs) -> Result<()> {
    app.store()?.finish_erasing()?;
    let sessions = choose_sessions(app, args)?;
    let forgotten = Forgotten { sessions: sessions.len() as u64 };
    let what = match args.before {
        Some(_) => format!("everything before that time, in {}", counted(forgotten.sessions, "session")),
        None => counted(forgotten.sessions, "session"),
    };
    if !args.yes && terminal::is_attended() {
        ensure!(terminal::confirm(&format!("Erase {what}, for good?"))?, "nothing was erased");
    }
    let analysis = Analysis::open(app, &Filters::default())?;
    let erasures = match args.before {
        Some(time) => vec![Erasure::before(time)],
        None => {
            let listed = sessions.join("\n");
            let (rows, others) = (analysis.texts(OWNED_ROWS, &[&listed])?, analysis.texts(SAME_RUNS, &[&listed])?);
            sessions
                .iter()
                .chain(&others)
                .map(|id| Erasure::session(id))
                .chain(rows.iter().map(|id| Erasure::row(id)))
                .collect()
        }
    };
    analysis.store.lock_exclusively()?;
    // They may quote erased rows. They go first, so that no crash can leave them behind.
    report_folder::remove(&analysis.store.reports_dir())?;
    analysis.store.erase(&erasures)?;
    app.print_object(&forgotten, "sessions", || format!("Erased {what}.\n"))
}

fn choose_sessions(app: &App, args: &ForgetArgs) -> Result<Vec<String>> {
    if let Some(time) = args.before {
        let now = jiff::Timestamp::now().as_microsecond();
        ensure!(time <= now, "--before is in the future, and would erase logs that are not yet written");
    }
    let filters = Filters { project: args.project.clone(), until: args.before, ..Filters::default() };
    let analysis = Analysis::open(app, &filters)?;
    let stored = analysis.texts("SELECT session_id AS text FROM sessions", &[])?;
    if let Some(project) = &args.project {
        match &analysis.texts("SELECT DISTINCT project AS text FROM sessions ORDER BY 1", &[])?[..] {
            [] => bail!("the store holds no project {project}"),
            [_] => {}
            several => bail!("{project} fits several projects; name one of: {}", several.join(", ")),
        }
    }
    if args.sessions.is_empty() {
        return Ok(stored);
    }
    let find = |typed: &String| {
        ids::find(typed, &stored, |id| id)?.cloned().with_context(|| format!("the store holds no session {typed}"))
    };
    args.sessions.iter().map(find).collect()
}
