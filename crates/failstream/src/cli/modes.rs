//! The arguments of the commands that deal with modes of work.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use failstream_policy::claude_code::WorkMode;

use super::Filters;

#[derive(Debug, Subcommand)]
pub enum ModeCommand {
    /// Divide the work into modes, print a mode's settings, or replay a controller
    Modes(ModesArgs),
}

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
