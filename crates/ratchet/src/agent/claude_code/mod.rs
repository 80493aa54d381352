//! Claude Code: `CLAUDE.md`, and settings that hold rules, hooks and limits.

mod calls;
mod rules;

use std::path::{Path, PathBuf};

use failstream_policy::claude_code::{Call, DelegateFile, InstructionFile, Locations, Policy};
use failstream_policy::{Decision, LoadedFile, RuleError, Scope, edit};

use super::folders::Place;
use super::interface::{Agent, Capabilities, Checked, StopHook, TypedCall, in_words};
use super::rules::Rules;
use crate::change::Change;
use crate::trim::Compaction;
use rules::Settings;

pub const NAME: &str = "claude-code";
const CONFIG: &str = "CLAUDE_CONFIG_DIR";

#[derive(Debug)]
pub(super) struct ClaudeCode;

fn locations(place: &Place) -> Locations {
    Locations {
        project: place.project.clone(),
        home: place.folders.home.clone(),
        config_dir: place.variable(CONFIG),
        managed_dir: place.folders.managed.clone().or_else(|| Some(Locations::default_managed_dir())),
        extra_settings: None,
    }
}

impl Agent for ClaudeCode {
    fn name(&self) -> &'static str {
        NAME
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            has_rules: true,
            wildcard_rule: Some(|pattern| format!("Bash({pattern})")),
            timeout_setting: Some("BASH_DEFAULT_TIMEOUT_MS"),
            output_setting: Some("BASH_MAX_OUTPUT_LENGTH"),
            compaction: Some(Compaction::Variable { name: "CLAUDE_CODE_AUTO_COMPACT_WINDOW", margin: 33_000 }),
            stop_hook: Some(StopHook {
                script: ".claude/hooks/failstream-check.sh",
                project_variable: "CLAUDE_PROJECT_DIR",
            }),
            delegate_folder: Some(".claude/agents"),
            script_folder: ".claude/scripts",
            ..Capabilities::INSTRUCTIONS_ONLY
        }
    }

    fn folder_variables(&self) -> &'static [&'static str] {
        &[CONFIG]
    }

    fn instruction_file(&self, place: &Place, scope: Scope) -> Option<PathBuf> {
        Some(locations(place).instruction_file(scope)?.path)
    }

    fn open_instructions(&self, path: PathBuf, scope: Option<Scope>) -> InstructionFile {
        // The user's own file hides no `AGENTS.md`.
        if scope == Some(Scope::User) { InstructionFile::plain(path) } else { InstructionFile::at(path) }
    }

    fn always_loaded(&self, place: &Place) -> Vec<LoadedFile> {
        locations(place).always_loaded()
    }

    fn shared_places(&self, place: &Place) -> Vec<PathBuf> {
        let locations = locations(place);
        let settings = locations.settings_path(Scope::User);
        let rules = settings.as_ref().map(|settings| settings.with_file_name("rules"));
        [rules, settings, locations.managed_dir].into_iter().flatten().collect()
    }

    fn settings_file(&self, place: &Place, scope: Option<Scope>) -> Option<PathBuf> {
        locations(place).settings_path(scope.unwrap_or(Scope::Local))
    }

    fn hook_file(&self, place: &Place, scope: Scope) -> Option<PathBuf> {
        locations(place).settings_path(scope)
    }

    fn distrust_of_hook(&self, place: &Place, _file: &Path, _command: &str) -> Option<String> {
        let policy = Policy::load(&locations(place));
        let (file, key) = policy.files().iter().find_map(|file| Some((file.path.display(), file.ban_on_hooks()?)))?;
        Some(format!("`{key}` in {file} turns it off."))
    }

    fn settings_edits(&self, _: &Place, _: &Path, change: &Change) -> Result<Vec<edit::Change>, RuleError> {
        Ok(change.settings_edits())
    }

    fn is_anchored(&self, rule: &str) -> bool {
        rule.split_once("(/").is_some_and(|(tool, path)| tool != "Bash" && !path.starts_with('/'))
    }

    fn delegate(&self, place: &Place, name: &str) -> Option<DelegateFile> {
        locations(place).delegate(name)
    }

    fn rules(&self, place: &Place) -> Box<dyn Rules> {
        Box::new(Settings { policy: Policy::load(&locations(place)), project: place.project.clone() })
    }

    fn check_rule(&self, rule: &str, list: Decision) -> Result<Option<String>, RuleError> {
        let alone = Policy::from_files(Path::new("/"), None, Vec::new()).with_rules(list, [rule])?;
        Ok(rules::unjudged(&alone).pop_first())
    }

    fn check_call(&self, place: &Place, call: TypedCall, warn: &mut dyn FnMut(String)) -> Checked {
        let policy = Policy::load(&Locations { extra_settings: call.extra_file, ..locations(place) });
        for (file, reason) in policy.files().iter().filter_map(|file| Some((&file.path, file.voided.as_ref()?))) {
            warn(format!("the client ignores {}: {reason}", file.display()));
        }
        rules::unjudged(&policy).into_iter().for_each(warn);
        let mode = call.mode.map_or_else(|| Ok(policy.default_mode()), str::parse)?;
        Ok(in_words(policy.decide(&Call::new(call.tool, call.input, None), mode)))
    }
}
