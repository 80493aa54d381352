//! Where the agents keep their files on this machine.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};
use failstream_policy::claude_code::Locations;

fn from_env(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn claude_config() -> Result<PathBuf> {
    let usual = || Some(etcetera::home_dir().ok()?.join(".claude"));
    from_env("CLAUDE_CONFIG_DIR").or_else(usual).context("there is no home folder; set CLAUDE_CONFIG_DIR")
}

pub fn claude_logs() -> Result<PathBuf> {
    Ok(claude_config()?.join("projects"))
}

/// Where Claude Code's settings for a project are.
pub fn claude_settings(project: impl Into<PathBuf>) -> Locations {
    Locations {
        project: project.into(),
        home: etcetera::home_dir().ok(),
        config_dir: from_env("CLAUDE_CONFIG_DIR"),
        managed_dir: from_env("FAILSTREAM_MANAGED_DIR").or_else(|| Some(Locations::default_managed_dir())),
        extra_settings: None,
    }
}
