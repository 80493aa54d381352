//! OpenCode, which gets instructions and the hook.

use std::path::PathBuf;

use failstream_policy::Scope;

use super::folders::Place;
use super::interface::Agent;

const CONFIG: &str = "XDG_CONFIG_HOME";

#[derive(Debug)]
pub(super) struct OpenCode;

impl Agent for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn folder_variables(&self) -> &'static [&'static str] {
        &[CONFIG]
    }

    fn hook_file(&self, place: &Place, scope: Scope) -> Option<PathBuf> {
        let folder = match scope {
            Scope::Project => place.project.join(".opencode"),
            Scope::User => place.variable(CONFIG).or_else(|| place.in_home(".config"))?.join("opencode"),
            _ => return None,
        };
        Some(folder.join("plugins/failstream.js"))
    }

    fn instruction_file(&self, place: &Place, scope: Scope) -> Option<PathBuf> {
        match scope {
            Scope::Project => Some(unless_hiding(place.project.join("AGENTS.md"), place.project.join("CLAUDE.md"))),
            Scope::User => {
                let own = place.variable(CONFIG).or_else(|| place.in_home(".config"))?.join("opencode/AGENTS.md");
                Some(unless_hiding(own, place.in_home(".claude/CLAUDE.md")?))
            }
            _ => None,
        }
    }
}

/// OpenCode reads `fallback` only while `own` does not exist, so creating that would hide it.
fn unless_hiding(own: PathBuf, fallback: PathBuf) -> PathBuf {
    if !own.is_file() && fallback.is_file() { fallback } else { own }
}
