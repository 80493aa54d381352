//! Where each agent's configuration is on this machine.

use std::path::{Path, PathBuf};

use failstream_policy::{Scope, claude_code, codex};

use crate::rules::CODEX;

/// The folders that the environment names. None stands for the usual one.
#[derive(Debug, Clone, Default)]
pub struct Folders {
    pub home: Option<PathBuf>,
    /// Replaces every agent's folder of machine-wide settings.
    pub managed: Option<PathBuf>,
    pub claude_config: Option<PathBuf>,
    pub codex_home: Option<PathBuf>,
    /// Replaces the home folder, for Gemini CLI.
    pub gemini_home: Option<PathBuf>,
    pub xdg_config: Option<PathBuf>,
}

impl Folders {
    pub fn claude_code(&self, project: &Path) -> claude_code::Locations {
        claude_code::Locations {
            project: project.to_owned(),
            home: self.home.clone(),
            config_dir: self.claude_config.clone(),
            managed_dir: self.managed.clone().or_else(|| Some(claude_code::Locations::default_managed_dir())),
            extra_settings: None,
        }
    }

    pub fn codex(&self, project: &Path) -> codex::Locations {
        codex::Locations {
            project: project.to_owned(),
            user_dir: self.codex_home.clone().or_else(|| self.in_home(".codex")),
            managed_dir: self.managed.clone().or_else(codex::Locations::default_managed_dir),
            extra_rules: None,
        }
    }

    /// The instruction file that an agent other than Claude Code reads. It need not exist yet.
    pub(crate) fn instruction_file(&self, agent: &str, project: &Path, scope: Scope) -> Option<PathBuf> {
        match (agent, scope) {
            (CODEX, Scope::Project) => Some(codex_instructions(project)),
            (CODEX, Scope::User) => Some(codex_instructions(&self.codex(project).user_dir?)),
            ("gemini", Scope::Project) => Some(project.join("GEMINI.md")),
            ("gemini", Scope::User) => {
                Some(self.gemini_home.as_ref().or(self.home.as_ref())?.join(".gemini/GEMINI.md"))
            }
            ("opencode", Scope::Project) => Some(unless_hiding(project.join("AGENTS.md"), project.join("CLAUDE.md"))),
            ("opencode", Scope::User) => {
                let own = self.xdg_config.clone().or_else(|| self.in_home(".config"))?.join("opencode/AGENTS.md");
                Some(unless_hiding(own, self.in_home(".claude/CLAUDE.md")?))
            }
            ("openhands", Scope::Project) => Some(project.join("AGENTS.md")),
            _ => None,
        }
    }

    fn in_home(&self, path: &str) -> Option<PathBuf> {
        Some(self.home.as_ref()?.join(path))
    }
}

/// Where there is an override, Codex reads nothing else.
fn codex_instructions(folder: &Path) -> PathBuf {
    Some(folder.join("AGENTS.override.md")).filter(|file| file.is_file()).unwrap_or_else(|| folder.join("AGENTS.md"))
}

/// OpenCode reads `fallback` only while `own` does not exist, so creating that would hide it.
fn unless_hiding(own: PathBuf, fallback: PathBuf) -> PathBuf {
    if !own.is_file() && fallback.is_file() { fallback } else { own }
}
