//! Gemini CLI: `GEMINI.md`, the hook, and policies that hold in all of a person's projects.

use std::path::{Path, PathBuf};

use failstream_policy::commands::CommandRules;
use failstream_policy::gemini::{self, Locations, Policy};
use failstream_policy::{Decision, RuleError, Scope, edit};

use super::commands::{self, Commands};
use super::folders::Place;
use super::interface::{Agent, Capabilities, Checked, TypedCall};
use super::rules::Rules;
use crate::change::Change;

/// Replaces the home folder.
const HOME: &str = "GEMINI_CLI_HOME";

const EVERY_PROJECT: &str = "Gemini CLI reads no rules in a project, so this one holds in all of your projects, \
    also in a checkout that you do not trust. The replay covers only this project.";

#[derive(Debug)]
pub(super) struct Gemini;

fn locations(place: &Place) -> Locations {
    Locations {
        project: place.project.clone(),
        user_dir: place.variable(HOME).or_else(|| place.folders.home.clone()).map(|home| home.join(".gemini")),
        managed_dir: place.folders.managed.clone().or_else(Locations::default_managed_dir),
        extra_rules: None,
    }
}

impl Agent for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            has_rules: true,
            rule_start: Some(gemini::RULE_START),
            rule_warning: Some(EVERY_PROJECT),
            ..Capabilities::INSTRUCTIONS_ONLY
        }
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
            Scope::User => Some(locations(place).user_dir?.join("GEMINI.md")),
            _ => None,
        }
    }

    fn settings_file(&self, place: &Place, scope: Option<Scope>) -> Option<PathBuf> {
        locations(place).rules_path().filter(|_| matches!(scope, None | Some(Scope::User)))
    }

    fn settings_edits(&self, _: &Place, _: &Path, change: &Change) -> Result<Vec<edit::Change>, RuleError> {
        Ok(change.new_rules().map(|(list, rule)| edit::Change::AppendPolicy { list, rule: rule.clone() }).collect())
    }

    fn rules(&self, place: &Place) -> Box<dyn Rules> {
        Box::new(Commands(Policy::load(&locations(place))))
    }

    fn check_rule(&self, rule: &str, list: Decision) -> Result<Option<String>, RuleError> {
        Policy::default().with_rule(list, rule).map(|_| None)
    }

    fn check_call(&self, place: &Place, call: TypedCall, warn: &mut dyn FnMut(String)) -> Checked {
        let mut policy = Policy::load(&Locations { extra_rules: call.extra_file.clone(), ..locations(place) });
        if let Some(name) = call.mode {
            policy = policy.in_mode(name.parse()?);
        }
        commands::check(&policy, &call, "dir_path", warn)
    }
}
