//! Gemini CLI, which gets instructions and the hook.

use std::path::PathBuf;

use failstream_policy::Scope;

use super::folders::Place;
use super::interface::Agent;

/// Replaces the home folder.
const HOME: &str = "GEMINI_CLI_HOME";

#[derive(Debug)]
pub(super) struct Gemini;

impl Agent for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn folder_variables(&self) -> &'static [&'static str] {
        &[HOME]
    }

    fn hook_file(&self, place: &Place, scope: Scope) -> Option<PathBuf> {
        match scope {
            Scope::Project => Some(place.project.join(".gemini/settings.json")),
            _ => Some(self.instruction_file(place, scope)?.with_file_name("settings.json")),
        }
    }

    fn instruction_file(&self, place: &Place, scope: Scope) -> Option<PathBuf> {
        match scope {
            Scope::Project => Some(place.project.join("GEMINI.md")),
            Scope::User => Some(place.variable(HOME).or_else(|| place.folders.home.clone())?.join(".gemini/GEMINI.md")),
            _ => None,
        }
    }
}
