//! What the ratchet needs of an agent. The defaults describe one that reads instructions and has no rules.

use std::error::Error;
use std::fmt::Debug;
use std::path::{Path, PathBuf};

use failstream_policy::claude_code::{DelegateFile, InstructionFile};
use failstream_policy::edit::{self, read_file};
use failstream_policy::{Decision, LoadedFile, RuleError, Scope, Verdict, estimate_tokens};
use serde_json::Value;

use super::folders::Place;
use super::rules::{NoRules, Rules};
use crate::change::Change;
use crate::trim::Compaction;

/// What can be proposed for an agent besides instructions.
#[derive(Debug, Clone, Copy)]
pub struct Capabilities {
    /// [`Agent::rules`] decides its calls, and can be audited.
    pub has_rules: bool,
    /// How each of its rules starts, if no other agent's do.
    pub rule_start: Option<&'static str>,
    /// A rule's own text says whether it allows or denies.
    pub rules_name_their_decision: bool,
    /// The rule for the commands that match a pattern in which `*` stands for any text.
    pub wildcard_rule: Option<fn(&str) -> String>,
    /// What a person must know before they add any rule.
    pub rule_warning: Option<&'static str>,
    /// Where an allow rule also takes its commands out of a sandbox: the warning that says so.
    pub sandbox_warning: Option<&'static str>,
    /// The environment variable of its settings that holds a command's default time limit, in milliseconds.
    pub timeout_setting: Option<&'static str>,
    /// The one that holds the most characters that a command's output may have.
    pub output_setting: Option<&'static str>,
    pub compaction: Option<Compaction>,
    pub stop_hook: Option<StopHook>,
    /// The project's folder of files that define types of delegate.
    pub delegate_folder: Option<&'static str>,
    /// The project's folder for the scripts that are proposed. It lies two levels down.
    pub script_folder: &'static str,
}

/// A command that the client runs when a turn ends.
#[derive(Debug, Clone, Copy)]
pub struct StopHook {
    /// Where its script goes in the project.
    pub script: &'static str,
    /// The environment variable that tells it the project's folder.
    pub project_variable: &'static str,
}

impl Capabilities {
    pub const INSTRUCTIONS_ONLY: Self = Self {
        has_rules: false,
        rule_start: None,
        rules_name_their_decision: false,
        wildcard_rule: None,
        rule_warning: None,
        sandbox_warning: None,
        timeout_setting: None,
        output_setting: None,
        compaction: None,
        stop_hook: None,
        delegate_folder: None,
        script_folder: ".agents/scripts",
    };
}

/// A call that a person asks about.
#[derive(Debug)]
pub struct TypedCall<'a> {
    pub tool: &'a str,
    pub input: &'a Value,
    /// None for the one that the settings choose.
    pub mode: Option<&'a str>,
    /// One more file of rules.
    pub extra_file: Option<PathBuf>,
}

pub(super) type Checked = Result<Verdict<String>, Box<dyn Error + Send + Sync>>;

pub trait Agent: Debug + Sync {
    /// As in the `agent` column of the views.
    fn name(&self) -> &'static str;

    /// The file that a new instruction belongs in. It need not exist yet.
    fn instruction_file(&self, place: &Place, scope: Scope) -> Option<PathBuf>;

    fn capabilities(&self) -> Capabilities {
        Capabilities::INSTRUCTIONS_ONLY
    }

    /// The environment variables that move its configuration.
    fn folder_variables(&self) -> &'static [&'static str] {
        &[]
    }

    /// How instructions are added to a file. Without a scope, the person named it.
    fn open_instructions(&self, path: PathBuf, _scope: Option<Scope>) -> InstructionFile {
        InstructionFile::plain(path)
    }

    /// The instruction files that every session starts with.
    fn always_loaded(&self, place: &Place) -> Vec<LoadedFile> {
        let scopes = [Some(Scope::User), place.is_on_this_machine().then_some(Scope::Project)];
        let paths = scopes.into_iter().flatten().filter_map(|scope| self.instruction_file(place, scope));
        paths.filter_map(|path| Some(LoadedFile { tokens: estimate_tokens(&read_file(&path).ok()??), path })).collect()
    }

    /// The files and folders that hold in every project, besides the user's instruction file.
    fn shared_places(&self, _place: &Place) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The file that new rules and settings belong in. Without a scope, the narrowest.
    fn settings_file(&self, _place: &Place, _scope: Option<Scope>) -> Option<PathBuf> {
        None
    }

    /// The file that makes its client run our hook.
    fn hook_file(&self, _place: &Place, _scope: Scope) -> Option<PathBuf> {
        None
    }

    /// Why the client would pass over a hook that is in that file, and what to do about it.
    fn distrust_of_hook(&self, _place: &Place, _file: &Path, _command: &str) -> Option<String> {
        None
    }

    /// What a change does to the file for rules and settings.
    fn settings_edits(&self, _place: &Place, _file: &Path, _change: &Change) -> Result<Vec<edit::Change>, RuleError> {
        Ok(Vec::new())
    }

    /// Whether a rule holds a path from the project's root, which would name something else in the user's files.
    fn is_anchored(&self, _rule: &str) -> bool {
        false
    }

    fn delegate(&self, _place: &Place, _name: &str) -> Option<DelegateFile> {
        None
    }

    /// The rules in force, read from the disk.
    fn rules(&self, _place: &Place) -> Box<dyn Rules> {
        Box::new(NoRules)
    }

    /// Whether a text is one rule that can have an effect in `list`. If it cannot be judged, a warning says so.
    fn check_rule(&self, rule: &str, _list: Decision) -> Result<Option<String>, RuleError> {
        Err(RuleError { rule: rule.to_owned(), reason: "failstream knows no rules of this agent" })
    }

    /// What the client does with a call, and why.
    fn check_call(&self, _place: &Place, _call: TypedCall, _warn: &mut dyn FnMut(String)) -> Checked {
        Err("failstream knows no rules of this agent".into())
    }
}

#[derive(Debug)]
pub(super) struct Unknown;

impl Agent for Unknown {
    fn name(&self) -> &'static str {
        "unknown"
    }

    fn instruction_file(&self, _place: &Place, _scope: Scope) -> Option<PathBuf> {
        None
    }
}

pub(super) fn in_words(verdict: Verdict<impl ToString>) -> Verdict<String> {
    let Verdict { decision, rule, file, reason, uncovered } = verdict;
    Verdict { decision: decision.to_string(), rule, file, reason, uncovered }
}
