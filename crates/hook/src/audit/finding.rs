//! Changes of the working tree that have one cause, as they are recorded and told.

use std::path::PathBuf;

use failstream_model::Micros;
use serde::{Deserialize, Serialize};

use super::cause::Cause;
use crate::facts::listed_paths;
use crate::modes::Mode;

/// A line of `changes.jsonl`, which `docs/store.md` describes. A new field must be optional.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TreeChange {
    pub agent: String,
    pub session_id: String,
    pub at: Micros,
    pub project: PathBuf,
    pub checkout: PathBuf,
    pub mode: Mode,
    pub cause: Cause,
    pub is_protected: bool,
    pub paths: Vec<String>,
    /// The client's ids of the last call before the earlier comparison, and before this one.
    pub after_call: Option<String>,
    pub by_call: Option<String>,
    /// The call to blame, and a few words that name it.
    pub call: Option<String>,
    pub call_label: Option<String>,
    /// None if no copy was kept.
    pub patch: Option<PathBuf>,
    /// Those of `paths` that the patch leaves out.
    pub uncopied: usize,
}

impl TreeChange {
    pub fn is_discrepancy(&self) -> bool {
        self.is_protected || self.cause != Cause::AsStated
    }

    /// git refuses it if the files have changed again, so it cannot lose a later edit.
    pub fn restoring_command(&self) -> Option<String> {
        let (checkout, patch) = (self.checkout.to_string_lossy(), self.patch.as_ref()?.to_string_lossy());
        Some(shell_words::join(["git", "-C", &checkout, "apply", "--reverse", &patch]))
    }

    fn what(&self) -> String {
        let files = match self.paths.len() {
            1 => listed_paths(&self.paths),
            count => format!("{count} files ({})", listed_paths(&self.paths)),
        };
        match &self.call_label {
            Some(call) => format!("{files} changed while {call} ran"),
            None => format!("{files} changed while no call of this session ran"),
        }
    }

    pub(super) fn for_agent(&self) -> String {
        let (what, mode) = (self.what(), self.mode.name());
        let others = "The likely cause is the user, another session or a process in the background.";
        match (self.cause, self.is_protected) {
            (Cause::AsStated | Cause::SideEffect, true) => format!(
                "{what}, which the mode `{mode}` forbids. The user has been told. Do not rely on that change or add to it, and say what happened."
            ),
            (Cause::AsStated | Cause::SideEffect, false) => {
                format!("{what}, though that call did not say so. Check that this was meant.")
            }
            (Cause::ChangedSinceRead, _) => {
                format!("{what}, and after you had read it. {others} Read it again before you rely on it.")
            }
            (Cause::Outside, _) => format!("{what}. {others}"),
        }
    }

    pub(super) fn for_person(&self) -> String {
        let restoring = match (self.restoring_command(), self.uncopied) {
            (None, _) => "No copy was kept, since the change is too large.".to_owned(),
            (Some(command), 0) => format!("To put it back: {command}\n"),
            (Some(command), left) => format!("To put back all but {left}, of which no copy was kept: {command}\n"),
        };
        let doubt = if self.call_label.is_none() { " If that was you, all is well." } else { "" };
        format!("{}, and is protected in the mode `{}`.{doubt} {restoring}", self.what(), self.mode.name())
    }
}
