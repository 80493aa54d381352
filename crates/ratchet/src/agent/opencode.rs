//! OpenCode: `AGENTS.md`, the hook as a plugin, and the patterns under `permission.bash`.

use std::path::{Path, PathBuf};

use failstream_policy::commands::CommandRules;
use failstream_policy::opencode::{Locations, Policy};
use failstream_policy::{Decision, RuleError, Scope, edit};

use super::commands::{self, Commands};
use super::folders::Place;
use super::interface::{Agent, Capabilities, Checked, TypedCall};
use super::rules::Rules;
use crate::change::Change;

const CONFIG: &str = "XDG_CONFIG_HOME";

const REPLACES_A_WORD: &str = "A project's table of `bash` rules replaces a plain `\"bash\": \"ask\"` in a person's own \
    configuration. failstream carries yours over. A teammate keeps theirs by writing it as `{\"*\": \"ask\"}`.";

#[derive(Debug)]
pub(super) struct OpenCode;

fn locations(place: &Place) -> Locations {
    Locations {
        project: place.project.clone(),
        home: place.folders.home.clone(),
        user_dir: place.variable(CONFIG).or_else(|| place.in_home(".config")).map(|folder| folder.join("opencode")),
        managed_dir: place.folders.managed.clone().or_else(Locations::default_managed_dir),
        extra_rules: None,
    }
}

impl Agent for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { has_rules: true, rule_warning: Some(REPLACES_A_WORD), ..Capabilities::INSTRUCTIONS_ONLY }
    }

    fn folder_variables(&self) -> &'static [&'static str] {
        &[CONFIG]
    }

    fn hook_file(&self, place: &Place, scope: Scope) -> Option<PathBuf> {
        let folder = match scope {
            Scope::Project => place.project.join(".opencode"),
            Scope::User => locations(place).user_dir?,
            _ => return None,
        };
        Some(folder.join("plugins/failstream.js"))
    }

    fn instruction_file(&self, place: &Place, scope: Scope) -> Option<PathBuf> {
        match scope {
            Scope::Project => Some(unless_hiding(place.project.join("AGENTS.md"), place.project.join("CLAUDE.md"))),
            Scope::User => {
                let own = locations(place).user_dir?.join("AGENTS.md");
                Some(unless_hiding(own, place.in_home(".claude/CLAUDE.md")?))
            }
            _ => None,
        }
    }

    fn settings_file(&self, place: &Place, scope: Option<Scope>) -> Option<PathBuf> {
        locations(place).rules_path(scope.unwrap_or(Scope::Project))
    }

    fn settings_edits(&self, place: &Place, file: &Path, change: &Change) -> Result<Vec<edit::Change>, RuleError> {
        let policy = Policy::load(&locations(place));
        change.new_rules().map(|(list, rule)| policy.addition(file, list, rule)).collect()
    }

    fn rules(&self, place: &Place) -> Box<dyn Rules> {
        Box::new(Commands(Policy::load(&locations(place))))
    }

    fn check_rule(&self, rule: &str, list: Decision) -> Result<Option<String>, RuleError> {
        Policy::default().with_rule(list, rule).map(|_| None)
    }

    fn check_call(&self, place: &Place, call: TypedCall, warn: &mut dyn FnMut(String)) -> Checked {
        if call.mode.is_some() {
            return Err("OpenCode has no permission modes, so leave out --mode".into());
        }
        let policy = Policy::load(&Locations { extra_rules: call.extra_file.clone(), ..locations(place) });
        commands::check(&policy, &call, "workdir", warn)
    }
}

/// OpenCode reads `fallback` only while `own` does not exist, so creating that would hide it.
fn unless_hiding(own: PathBuf, fallback: PathBuf) -> PathBuf {
    if !own.is_file() && fallback.is_file() { fallback } else { own }
}
