//! One agent's configuration for one project, as it stands on this machine.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use failstream_policy::claude_code::{DelegateFile, InstructionFile, link_at};
use failstream_policy::edit::{self, real_path};
use failstream_policy::{Decision, LoadedFile, Scope};

use crate::Error;
use crate::agent::{AGENTS, Agent, Capabilities, Folders, Place, Rules, agent};
use crate::change::{Change, RuleAction, Setting};
use crate::probe::{Answers, Probe, Witness};

/// Whatever a judgement needs of this machine, it asks here, so that `witness` knows all of it.
#[derive(Debug)]
pub struct Workspace {
    pub agent: String,
    /// The project's folder.
    pub root: PathBuf,
    pub(crate) rules: Box<dyn Rules>,
    client: &'static dyn Agent,
    place: Place,
    is_on_this_machine: bool,
    survey: OnceLock<Survey>,
    answers: Mutex<Answers>,
}

/// What every proposal asks about, read once.
#[derive(Debug)]
struct Survey {
    settings_file: Option<PathBuf>,
    instruction_file: Option<PathBuf>,
    /// The texts that every session starts with.
    instructions: Vec<String>,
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
    pub fn load(name: &str, project: &str, folders: Folders) -> Self {
        let (client, place) = (agent(name), Place { project: project.into(), folders });
        Self {
            agent: name.to_owned(),
            root: place.project.clone(),
            rules: client.rules(&place),
            client,
            is_on_this_machine: place.is_on_this_machine(),
            place,
            survey: OnceLock::new(),
            answers: Mutex::default(),
        }
    }

    pub(crate) fn capabilities(&self) -> Capabilities {
        self.client.capabilities()
    }

    pub fn is_on_this_machine(&self) -> bool {
        self.is_on_this_machine
    }

    fn survey(&self) -> &Survey {
        self.survey.get_or_init(|| Survey {
            settings_file: self.client.settings_file(&self.place, None),
            instruction_file: self.client.instruction_file(&self.place, Scope::Project),
            instructions: self.always_loaded().iter().filter_map(|file| fs::read_to_string(&file.path).ok()).collect(),
        })
    }

    /// Of all that was read through it so far.
    pub(crate) fn witness(&self) -> Witness {
        let mut answers = self.answers.lock().unwrap_or_else(PoisonError::into_inner).clone();
        answers.extend(self.rules.links_seen().into_iter().map(|(path, target)| (Probe::Link(path), target)));
        Witness::new(&self.configuration(), answers)
    }

    /// Whether this machine still gives the same answers.
    pub(crate) fn bears_out(&self, witness: &Witness) -> bool {
        let answer = |probe: &Probe| match probe {
            Probe::Exists(path) => self.look_for(path),
            Probe::Delegate(name) => self.read_delegate(name).map(|file| format!("{file:?}")),
            Probe::Link(path) => link_at(path),
        };
        let answers = witness.probes.iter().map(|probe| (probe.clone(), answer(probe))).collect();
        Witness::new(&self.configuration(), answers) == *witness
    }

    fn configuration(&self) -> String {
        format!(
            "{:?}\n{}",
            (&self.agent, &self.place, self.is_on_this_machine, self.survey()),
            self.rules.fingerprint()
        )
    }

    fn record(&self, probe: Probe, answer: Option<String>) {
        self.answers.lock().unwrap_or_else(PoisonError::into_inner).entry(probe).or_insert(answer);
    }

    /// Whether a path, from the project's root, is there now.
    pub(crate) fn has_path(&self, path: &str) -> bool {
        let found = self.look_for(path);
        self.record(Probe::Exists(path.to_owned()), found.clone());
        found.is_some()
    }

    fn look_for(&self, path: &str) -> Option<String> {
        (self.is_on_this_machine && self.root.join(path).exists()).then(String::new)
    }

    pub(crate) fn delegate(&self, name: &str) -> Option<DelegateFile> {
        let file = self.read_delegate(name);
        self.record(Probe::Delegate(name.to_owned()), file.as_ref().map(|file| format!("{file:?}")));
        file
    }

    fn read_delegate(&self, name: &str) -> Option<DelegateFile> {
        self.is_on_this_machine.then(|| self.client.delegate(&self.place, name))?
    }

    pub(crate) fn settings_file(&self, destination: &Destination) -> Result<PathBuf, Error> {
        let usual = || self.client.settings_file(&self.place, destination.scope);
        destination.settings.clone().or_else(usual).ok_or_else(|| self.lack(destination))
    }

    pub(crate) fn settings_edits(&self, file: &Path, change: &Change) -> Result<Vec<edit::Change>, Error> {
        self.client.settings_edits(&self.place, file, change).map_err(|error| Error::in_file(file)(error.into()))
    }

    /// Whether it adds a rule with a path from the project's root.
    pub(crate) fn is_anchored(&self, change: &Change) -> bool {
        change.removal.is_none() && change.rules.iter().any(|rule| self.client.is_anchored(rule))
    }

    pub(crate) fn has_instruction_file(&self) -> bool {
        self.survey().instruction_file.is_some()
    }

    pub(crate) fn instruction_file(&self, destination: &Destination) -> Result<InstructionFile, Error> {
        if let Some(named) = &destination.instructions {
            return Ok(self.client.open_instructions(named.clone(), None));
        }
        let is_project = !self.root.as_os_str().is_empty();
        let scope = destination.scope.unwrap_or(if is_project { Scope::Project } else { Scope::User });
        if !is_project && scope != Scope::User {
            return Err(Error::UserOnly);
        }
        let path = self.client.instruction_file(&self.place, scope).ok_or_else(|| self.lack(destination))?;
        Ok(self.client.open_instructions(path, Some(scope)))
    }

    /// Whether a file is the user's own or the machine's, by whatever name or link it is reached.
    pub(crate) fn holds_in_every_project(&self, file: &Path) -> bool {
        // Some agents also read another's files.
        let shared = AGENTS.iter().flat_map(|agent| agent.shared_places(&self.place));
        let file = real_path(file);
        shared.chain(self.client.instruction_file(&self.place, Scope::User)).any(|it| file.starts_with(real_path(&it)))
    }

    /// Why a destination has no file.
    fn lack(&self, destination: &Destination) -> Error {
        if !self.has_instruction_file() {
            Error::NoFile(self.agent.clone())
        } else if destination.scope == Some(Scope::User) && self.place.folders.home.is_none() {
            Error::NoHome
        } else {
            Error::NoSuchScope(self.agent.clone())
        }
    }

    /// The instruction files that every session starts with.
    pub fn always_loaded(&self) -> Vec<LoadedFile> {
        self.client.always_loaded(&self.place)
    }

    /// The texts of those files.
    pub(crate) fn instructions(&self) -> impl Iterator<Item = &str> {
        self.survey().instructions.iter().map(String::as_str)
    }

    /// Where a lesson for all projects goes. None if the agent has files only in a project, and empty if it has none at all.
    pub fn user_files(&self) -> Option<Vec<String>> {
        match self.client.instruction_file(&self.place, Scope::User) {
            Some(file) => Some(vec![file.to_string_lossy().into_owned()]),
            None => (!self.has_instruction_file()).then(Vec::new),
        }
    }

    /// Where a change goes by default.
    pub(crate) fn files(&self, change: &Change) -> Vec<String> {
        let usual = self.survey();
        let adds_settings = change.setting.is_some()
            || !change.hidden_skills.is_empty()
            || change.stop_hook.is_some()
            || (!change.rules.is_empty() && change.removal.is_none());
        let files = [
            change.removal.as_ref().map(|removal| removal.file.clone()),
            usual.settings_file.clone().filter(|_| adds_settings),
            change.delegate.as_ref().map(|delegate| delegate.file.clone()),
            change.script.as_ref().map(|script| self.root.join(&script.path)),
            change.instruction.as_ref().and_then(|_| usual.instruction_file.clone()),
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
            None if change.delegate.is_some() || !change.hidden_skills.is_empty() || *change == Change::default() => {
                return false;
            }
            _ => Decision::Deny,
        };
        let has_line = |line: &String| self.survey().instructions.iter().any(|text| text.contains(line));
        change.rules.iter().all(|rule| self.rules.hold(list, rule))
            && change.stop_hook.iter().all(|command| self.rules.has_stop_hook(command))
            && change.setting.iter().all(|setting| self.meets(setting))
            && change.instruction.iter().all(has_line)
    }

    /// The settings that we propose are limits. A longer time meets one too, and so does a smaller size.
    fn meets(&self, setting: &Setting) -> bool {
        let present = self.rules.setting(&setting.name).and_then(|value| value.parse::<u64>().ok());
        let is_time = self.capabilities().timeout_setting == Some(&setting.name);
        present
            .zip(setting.value.parse().ok())
            .is_some_and(|(present, wanted)| if is_time { present >= wanted } else { present <= wanted })
    }

    /// A message for each file that counts, and whose rules are not known.
    pub fn faults(&self) -> Vec<String> {
        self.rules.faults()
    }

    /// A warning for each tool whose rules cannot be judged.
    pub fn unjudged_rules(&self) -> BTreeSet<String> {
        self.rules.unjudged()
    }

    /// Why the client will pass over the rules of a change that was just written.
    pub fn why_ignored(&self, change: &Change, destination: &Destination) -> Option<String> {
        let list = if change.rule_action? == RuleAction::Allow { Decision::Allow } else { Decision::Deny };
        self.rules.why_ignored(list, &self.settings_file(destination).ok()?)
    }
}
