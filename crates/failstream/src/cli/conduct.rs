//! The arguments of `modes` and `check`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use failstream_policy::claude_code::WorkMode;

use super::Filters;

#[derive(Debug, Args)]
pub struct ModesArgs {
    /// Print Claude Code settings that hold a session to this mode; needs no store
    #[arg(long, value_enum, ignore_case = true, value_name = "MODE", conflicts_with_all = ["replay", "out"])]
    pub emit: Option<ModeName>,
    /// Run a controller over the history, and say which of its rules are worth running live
    #[arg(long)]
    pub replay: bool,
    /// Also write the table to this Markdown file
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub filters: Filters,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum ModeName {
    Review,
    Debug,
    #[value(alias = "test_development")]
    TestDevelopment,
    Implementation,
}

impl From<ModeName> for WorkMode {
    fn from(name: ModeName) -> Self {
        match name {
            ModeName::Review => Self::Review,
            ModeName::Debug => Self::Debug,
            ModeName::TestDevelopment => Self::TestDevelopment,
            ModeName::Implementation => Self::Implementation,
        }
    }
}

#[derive(Debug, Args)]
pub struct GateArgs {
    /// The logs to check, which are not added to your store [default: what the store holds]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The folder whose Claude Code settings are checked
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub repository: PathBuf,
    /// Count only findings that are not in this file
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Record the present findings in this file, and pass
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    pub write_baseline: Option<PathBuf>,
    #[command(flatten)]
    pub filters: Filters,
}
