//! OpenHands, which gets instructions only.

use std::path::PathBuf;

use failstream_policy::Scope;

use super::folders::Place;
use super::interface::Agent;

#[derive(Debug)]
pub(super) struct OpenHands;

impl Agent for OpenHands {
    fn name(&self) -> &'static str {
        "openhands"
    }

    fn instruction_file(&self, place: &Place, scope: Scope) -> Option<PathBuf> {
        (scope == Scope::Project).then(|| place.project.join("AGENTS.md"))
    }
}
