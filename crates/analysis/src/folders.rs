//! Where the agents keep their files on this machine.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};
use failstream_ratchet::{AGENTS, Folders};

pub fn from_env(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn claude_config() -> Result<PathBuf> {
    let usual = || Some(etcetera::home_dir().ok()?.join(".claude"));
    from_env("CLAUDE_CONFIG_DIR").or_else(usual).context("there is no home folder; set CLAUDE_CONFIG_DIR")
}

/// The folders that hold the agents' configuration.
pub fn configuration() -> Folders {
    let names = AGENTS.iter().flat_map(|agent| agent.folder_variables());
    Folders {
        home: etcetera::home_dir().ok(),
        managed: from_env("FAILSTREAM_MANAGED_DIR"),
        variables: names.filter_map(|&name| Some((name, from_env(name)?))).collect(),
    }
}
