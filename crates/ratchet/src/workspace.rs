//! A project's configuration as it stands on this machine.

use std::fs;
use std::path::{Path, PathBuf};

use failstream_policy::claude_code::{InstructionFile, Locations, Policy};
use failstream_policy::{Decision, Scope};

use crate::Error;
use crate::proposal::{Change, RuleAction};

/// The only agent whose configuration we can read and write.
pub const AGENT: &str = "claude-code";

#[derive(Debug)]
pub struct Workspace {
    pub locations: Locations,
    pub policy: Policy,
}

/// The Principal's choice of files. Unless they choose, settings are local and instructions shared.
#[derive(Debug, Clone, Default)]
pub struct Destination {
    pub scope: Option<Scope>,
    pub instructions: Option<PathBuf>,
    pub settings: Option<PathBuf>,
}

impl Workspace {
    pub fn load(locations: Locations) -> Self {
        Self { policy: Policy::load(&locations), locations }
    }

    pub fn is_on_this_machine(&self) -> bool {
        self.locations.project.is_absolute() && self.locations.project.is_dir()
    }

    pub(crate) fn settings_file(&self, destination: &Destination) -> Result<PathBuf, Error> {
        let usual = || self.locations.settings_path(destination.scope.unwrap_or(Scope::Local));
        destination.settings.clone().or_else(usual).ok_or(Error::NoHome)
    }

    pub(crate) fn instruction_file(&self, destination: &Destination) -> Result<InstructionFile, Error> {
        let usual = || self.locations.instruction_file(destination.scope.unwrap_or(Scope::Project));
        destination.instructions.as_ref().map(InstructionFile::at).or_else(usual).ok_or(Error::NoHome)
    }

    /// Where a change goes by default.
    pub(crate) fn files(&self, change: &Change) -> Vec<String> {
        let usual = Destination::default();
        let adds_settings = change.setting.is_some() || (!change.rules.is_empty() && change.removal.is_none());
        let files = [
            change.removal.as_ref().map(|removal| removal.file.clone()),
            self.settings_file(&usual).ok().filter(|_| adds_settings),
            change.script.as_ref().map(|script| self.locations.project.join(&script.path)),
            change.instruction.as_ref().and_then(|_| Some(self.instruction_file(&usual).ok()?.path)),
        ];
        files.iter().flatten().map(|file| self.shown(file)).collect()
    }

    pub fn shown(&self, file: &Path) -> String {
        file.strip_prefix(&self.locations.project).unwrap_or(file).to_string_lossy().into_owned()
    }

    /// Whether the configuration already says all that a change would add, whoever put it there.
    pub(crate) fn has(&self, change: &Change) -> bool {
        let files = || self.policy.files().iter().filter(|file| file.voided.is_none());
        let list = match change.rule_action {
            Some(RuleAction::Allow) => Decision::Allow,
            Some(RuleAction::Remove) => return false,
            _ => Decision::Deny,
        };
        let has_rule = |rule: &String| files().any(|file| file.rules(list).any(|known| known == rule));
        let has_setting = change.setting.iter().all(|setting| {
            // The settings that we propose are limits, which a larger one already meets.
            let current = files().find_map(|file| file.env(&setting.name));
            current.and_then(|value| value.parse::<u64>().ok()) >= setting.value.parse().ok()
        });
        let has_line = change.instruction.iter().all(|line| {
            let loaded = self.locations.always_loaded();
            loaded.iter().any(|file| fs::read_to_string(&file.path).is_ok_and(|text| text.contains(line)))
        });
        change.rules.iter().all(has_rule) && has_setting && has_line
    }
}
