//! What the controller needs of one call that has ended, as `step_facts.sql`, `attempts.sql` and `progress.sql` say.

use failstream_ingest::output_hash;
use failstream_model::action::{ASK, FETCH, NOTE, READ, SEARCH, WAIT};
use serde::{Deserialize, Serialize};

use crate::facts::{Call, Ending, Layout, Outcome, Part, TestRun};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Done {
    pub id: Option<String>,
    pub label: String,
    pub outcome: Outcome,
    pub input_hash: i64,
    /// None for a call that no loop could be made of.
    pub output_hash: Option<i64>,
    /// It may have changed what other calls give.
    pub is_change: bool,
    pub wrote_source: bool,
    pub tests: Option<TestRun>,
}

impl Done {
    pub fn new(call: &Call, ending: &Ending, layout: &Layout) -> Self {
        let (action, outcome, parts) = (call.action(), ending.outcome, call.parts());
        let sleeps = parts.iter().any(Part::sleeps);
        let is_mistyped =
            || regex!("(?i)usage:|unknown (flag|option|command)|command not found").is_match(&ending.ends);
        let is_log = |path: &String| [".log", ".out", ".output"].iter().any(|end| path.ends_with(end));
        let is_attempt = matches!(outcome, Outcome::Ok | Outcome::Error | Outcome::Timeout | Outcome::NoStatus)
            && ![WAIT, ASK].contains(&action)
            && !call.is_in_background()
            && (action != NOTE || outcome == Outcome::Error)
            && (!parts.iter().any(Part::is_polling) || (!sleeps && outcome == Outcome::Error && is_mistyped()))
            && !(action == READ && call.row.paths.first().is_some_and(is_log));
        let only_looks = [READ, SEARCH, FETCH, NOTE].contains(&action)
            || (!parts.is_empty() && parts.iter().all(Part::is_read_only));
        let was_fruitless = matches!(outcome, Outcome::Error | Outcome::Denied | Outcome::Cancelled)
            && !(outcome == Outcome::Denied && ending.ends.contains("the user said:"));
        Self {
            id: call.id.clone(),
            label: call.label(layout),
            outcome,
            input_hash: call.input_hash(),
            output_hash: is_attempt.then_some(ending.output_hash),
            is_change: action == WAIT || sleeps || !(was_fruitless || only_looks),
            wrote_source: matches!(outcome, Outcome::Ok | Outcome::NoStatus) && layout.is_source_written_by(call),
            tests: TestRun::of(call, ending),
        }
    }

    /// With the text that the model was given, which is what a log holds.
    pub fn with_output(self, text: &str) -> Self {
        Self { output_hash: self.output_hash.map(|_| output_hash(text)), ..self }
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.outcome, Outcome::Error | Outcome::Denied | Outcome::Timeout)
    }
}
