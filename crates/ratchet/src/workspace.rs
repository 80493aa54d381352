//! One agent's configuration for one project, as it stands on this machine.

use std::fs;
use std::path::{Path, PathBuf};

use failstream_policy::claude_code::{DelegateFile, InstructionFile};
use failstream_policy::edit::{read_file, real_path};
use failstream_policy::{Decision, LoadedFile, Scope, estimate_tokens};

use crate::Error;
use crate::folders::Folders;
use crate::proposal::{Change, RuleAction, Setting};
use crate::rules::Rules;

#[derive(Debug)]
pub struct Workspace {
    pub agent: String,
    /// The project's folder.
    pub root: PathBuf,
    pub(crate) rules: Rules,
    folders: Folders,
}

/// The Principal's choice of files. Unless they choose, instructions are shared, and settings are
/// local where the agent has local ones.
#[derive(Debug, Clone, Default)]
pub struct Destination {
    pub scope: Option<Scope>,
    pub instructions: Option<PathBuf>,
    pub settings: Option<PathBuf>,
}

impl Workspace {
    pub fn load(agent: &str, project: &str, folders: Folders) -> Self {
        let root = PathBuf::from(project);
        Self { agent: agent.to_owned(), rules: Rules::load(agent, &root, &folders), root, folders }
    }

    /// Changes with the rules and the instructions.
    pub(crate) fn digest(&self) -> i64 {
        let instructions: Vec<_> =
            self.always_loaded().into_iter().map(|file| (fs::read(&file.path).ok(), file.path)).collect();
        failstream_model::digest(&format!("{:?}", (self.is_on_this_machine(), &self.rules, instructions)))
    }

    pub fn is_on_this_machine(&self) -> bool {
        self.root.is_absolute() && self.root.is_dir()
    }

    pub(crate) fn settings_file(&self, destination: &Destination) -> Result<PathBuf, Error> {
        let is_codex = matches!(self.rules, Rules::Codex(_));
        let scope = destination.scope.unwrap_or(if is_codex { Scope::Project } else { Scope::Local });
        let usual = || match is_codex {
            true => self.folders.codex(&self.root).rules_path(scope),
            false => self.folders.claude_code(&self.root).settings_path(scope),
        };
        destination.settings.clone().or_else(usual).ok_or_else(|| self.lack(scope))
    }

    pub(crate) fn instruction_file(&self, destination: &Destination) -> Result<InstructionFile, Error> {
        let (named, scope) = (destination.instructions.clone(), destination.scope.unwrap_or(Scope::Project));
        let file = match self.rules {
            Rules::ClaudeCode(_) => {
                named.map(InstructionFile::at).or_else(|| self.folders.claude_code(&self.root).instruction_file(scope))
            }
            _ => named.or_else(|| self.other_instructions(scope)).map(InstructionFile::plain),
        };
        file.ok_or_else(|| self.lack(scope))
    }

    /// Whether a file is the user's own or the machine's, by whatever name or link it is reached.
    pub(crate) fn holds_in_every_project(&self, file: &Path) -> bool {
        let users = Destination { scope: Some(Scope::User), ..Destination::default() };
        let claude_code = self.folders.claude_code(&self.root);
        let claude_settings = claude_code.settings_path(Scope::User);
        let places = [
            self.instruction_file(&users).ok().map(|file| file.path),
            claude_settings.as_ref().map(|settings| settings.with_file_name("rules")),
            claude_settings,
            claude_code.managed_dir,
        ];
        let file = real_path(file);
        places.iter().flatten().any(|place| file.starts_with(real_path(place)))
    }

    fn other_instructions(&self, scope: Scope) -> Option<PathBuf> {
        self.folders.instruction_file(&self.agent, &self.root, scope)
    }

    /// Why a scope has no file.
    fn lack(&self, scope: Scope) -> Error {
        match self.rules {
            Rules::Unknown if self.other_instructions(Scope::Project).is_none() => Error::NoFile(self.agent.clone()),
            _ if scope == Scope::User && self.folders.home.is_none() => Error::NoHome,
            _ => Error::NoSuchScope(self.agent.clone()),
        }
    }

    /// The instruction files that every session starts with.
    pub fn always_loaded(&self) -> Vec<LoadedFile> {
        if let Rules::ClaudeCode(_) = self.rules {
            return self.folders.claude_code(&self.root).always_loaded();
        }
        let scopes = [Some(Scope::User), self.is_on_this_machine().then_some(Scope::Project)];
        let paths = scopes.into_iter().flatten().filter_map(|scope| self.other_instructions(scope));
        paths.filter_map(|path| Some(LoadedFile { tokens: estimate_tokens(&read_file(&path).ok()??), path })).collect()
    }

    pub(crate) fn delegate(&self, name: &str) -> Option<DelegateFile> {
        let is_known = matches!(self.rules, Rules::ClaudeCode(_)) && self.is_on_this_machine();
        is_known.then(|| self.folders.claude_code(&self.root).delegate(name))?
    }

    /// Where a change goes by default.
    pub(crate) fn files(&self, change: &Change) -> Vec<String> {
        let usual = Destination::default();
        let adds_settings = change.setting.is_some()
            || change.stop_hook.is_some()
            || (!change.rules.is_empty() && change.removal.is_none());
        let files = [
            change.removal.as_ref().map(|removal| removal.file.clone()),
            self.settings_file(&usual).ok().filter(|_| adds_settings),
            change.delegate.as_ref().map(|delegate| delegate.file.clone()),
            change.script.as_ref().map(|script| self.root.join(&script.path)),
            change.instruction.as_ref().and_then(|_| Some(self.instruction_file(&usual).ok()?.path)),
        ];
        files.iter().flatten().map(|file| self.shown(file)).collect()
    }

    pub fn shown(&self, file: &Path) -> String {
        file.strip_prefix(&self.root).unwrap_or(file).to_string_lossy().into_owned()
    }

    /// Whether the configuration already says all that a change would add, whoever put it there.
    pub(crate) fn has(&self, change: &Change) -> bool {
        let list = match change.rule_action {
            Some(RuleAction::Allow) => Decision::Allow,
            Some(RuleAction::Remove) => return false,
            None if change.delegate.is_some() || *change == Change::default() => return false,
            _ => Decision::Deny,
        };
        let has_line = |line: &String| {
            self.always_loaded().iter().any(|file| fs::read_to_string(&file.path).is_ok_and(|text| text.contains(line)))
        };
        let has_hook = |command: &String| matches!(&self.rules, Rules::ClaudeCode(policy) if policy.files().iter().any(|file| file.has_stop_hook(command)));
        change.rules.iter().all(|rule| self.rules.hold(list, rule))
            && change.stop_hook.iter().all(has_hook)
            && change.setting.iter().all(|setting| self.meets(setting))
            && change.instruction.iter().all(has_line)
    }

    /// The settings that we propose are limits, which a larger one already meets.
    fn meets(&self, setting: &Setting) -> bool {
        let Rules::ClaudeCode(policy) = &self.rules else { return false };
        let current = policy.files().iter().find_map(|file| file.env(&setting.name));
        current.and_then(|value| value.parse::<u64>().ok()) >= setting.value.parse().ok()
    }

    /// A message for each file of Codex's that counts, and whose rules are not known.
    pub fn faults(&self) -> Vec<String> {
        let Rules::Codex(policy) = &self.rules else { return Vec::new() };
        policy.faults().collect()
    }

    /// Why the client will pass over the rules of a change that was just written.
    pub fn why_ignored(&self, change: &Change, destination: &Destination) -> Option<String> {
        let path = self.settings_file(destination).ok()?;
        let shown = path.display();
        match (&self.rules, change.rule_action?) {
            (Rules::ClaudeCode(policy), RuleAction::Allow) => {
                let is_untrusted = policy.files().iter().any(|file| file.untrusted && file.path == path);
                is_untrusted.then(|| format!("the client ignores allow rules in {shown} until you trust the workspace"))
            }
            (Rules::Codex(policy), _) => match policy.files().iter().find(|file| file.path == path) {
                Some(file) => file.untrusted.then(|| format!("Codex ignores {shown} until you trust the project")),
                None => Some(format!("Codex does not load {shown}: it reads only regular `rules/*.rules` files")),
            },
            _ => None,
        }
    }
}
