//! Where the agents keep their files on this machine.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};

fn from_env(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn claude_config() -> Result<PathBuf> {
    let usual = || Some(etcetera::home_dir().ok()?.join(".claude"));
    from_env("CLAUDE_CONFIG_DIR").or_else(usual).context("there is no home folder; set CLAUDE_CONFIG_DIR")
}

pub fn claude_logs() -> Result<PathBuf> {
    Ok(claude_config()?.join("projects"))
}
