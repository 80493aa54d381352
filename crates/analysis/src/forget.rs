//! Erases sessions, with every copy of their rows.

use anyhow::{Context, Result, anyhow, bail, ensure};
use failstream_engine::Scope;
use failstream_hook::Home;
use failstream_model::{Erasure, Micros};
use failstream_store::Store;

use crate::analysis::Analysis;
use crate::ids;
use crate::setup::Setup;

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

/// `also_remove` runs while the store is held alone, before any row goes, so that no crash can leave its files behind.
pub fn erase(
    setup: &Setup,
    sessions: &[String],
    before: Option<Micros>,
    also_remove: impl Fn(&Store) -> Result<()>,
) -> Result<()> {
    let analysis = Analysis::without_cache(setup, Scope::default(), setup.config.catalog()?)?;
    let erasures = match before {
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
    also_remove(&analysis.store)?;
    Home::of(&analysis.store).forget(sessions, before).map_err(|error| anyhow!(error))?;
    Ok(analysis.store.erase(&erasures)?)
}

/// The stored sessions that `typed` names, or without any, all those in `scope`.
pub fn choose_sessions(setup: &Setup, typed: &[String], scope: Scope) -> Result<Vec<String>> {
    setup.store()?.finish_erasing()?;
    if let Some(time) = scope.until {
        let now = jiff::Timestamp::now().as_microsecond();
        ensure!(time <= now, "--before is in the future, and would erase logs that are not yet written");
    }
    let analysis = Analysis::without_cache(setup, scope, setup.config.catalog()?)?;
    let stored = analysis.session_ids()?;
    if let Some(project) = &analysis.scope.project {
        match &analysis.texts("SELECT DISTINCT project AS text FROM sessions ORDER BY 1", &[])?[..] {
            [] => bail!("the store holds no project {project}"),
            [_] => {}
            several => bail!("{project} fits several projects; name one of: {}", several.join(", ")),
        }
    }
    if typed.is_empty() {
        return Ok(stored);
    }
    let find = |typed: &String| {
        ids::find(typed, &stored, |id| id)?.cloned().with_context(|| format!("the store holds no session {typed}"))
    };
    typed.iter().map(find).collect()
}
