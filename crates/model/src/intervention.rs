//! What the hook did in a session.

use serde::{Deserialize, Serialize};

use crate::Micros;

/// Starts every text of the hook's. `outcomes.sql` knows our denials by it.
pub const MARKER: &str = "[failstream]";

/// A line of `interventions.jsonl`, which `docs/store.md` describes. A new field must be optional.
#[derive(Debug, Clone, PartialEq, Hash, Serialize, Deserialize)]
pub struct Intervention {
    pub agent: String,
    pub session_id: String,
    /// The client's id of the call.
    pub native_id: Option<String>,
    pub at: Micros,
    /// A proposal's id, or a rule of the controller.
    pub source: String,
    /// `note`, `ask` or `deny`.
    pub action: String,
    /// A trial kept it from the agent.
    pub is_withheld: bool,
}
