//! Where the agents keep their files on this machine.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};
use failstream_ratchet::Folders;

pub fn from_env(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn claude_config() -> Result<PathBuf> {
    let usual = || Some(etcetera::home_dir().ok()?.join(".claude"));
    from_env("CLAUDE_CONFIG_DIR").or_else(usual).context("there is no home folder; set CLAUDE_CONFIG_DIR")
}

/// The folders that hold the agents' configuration.
pub fn configuration() -> Folders {
    Folders {
        home: etcetera::home_dir().ok(),
        managed: from_env("FAILSTREAM_MANAGED_DIR"),
        claude_config: from_env("CLAUDE_CONFIG_DIR"),
        codex_home: from_env("CODEX_HOME"),
        gemini_home: from_env("GEMINI_CLI_HOME"),
        xdg_config: from_env("XDG_CONFIG_HOME"),
    }
}
