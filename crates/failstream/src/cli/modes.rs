//! The arguments of the commands that deal with modes of work.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use failstream_hook::Mode;
use failstream_policy::claude_code::WorkMode;

use super::Filters;

#[derive(Debug, Subcommand)]
pub enum ModeCommand {
    /// Hold sessions to a mode of work, or see how past work divides into modes
    Modes(ModesArgs),
    /// Run an agent in a sandbox, from which only a diagnosis or a patch comes out
    Seal(SealArgs),
}

#[derive(Debug, Subcommand)]
pub enum Live {
    /// Put a project's sessions in a mode, from their next call on
    Set {
        #[arg(value_enum, ignore_case = true)]
        mode: LiveModeName,
        #[command(flatten)]
        place: Place,
    },
    /// Show a project's mode
    Current(Place),
    /// End a project's mode
    Clear(Place),
    /// List the changes of files that the audit has recorded
    Changes(Place),
}

#[derive(Debug, Args)]
pub struct Place {
    /// The project: a folder of it, or its last folder names [default: the current folder's]
    #[arg(long)]
    pub project: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct SealArgs {
    /// What the command may change; of debug, only a diagnosis comes out
    #[arg(long, value_enum, ignore_case = true, default_value = "debug")]
    pub mode: ModeName,
    /// Close the network, which a client needs unless its model runs inside
    #[arg(long)]
    pub no_network: bool,
    /// Copy the project, so that what you edit in the meantime does not show inside
    #[arg(long)]
    pub copy: bool,
    /// The folder that gets diagnosis.json or changes.patch [default: a new one in the store]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// How failstream starts itself in the sandbox
    #[arg(long, hide = true)]
    pub inside: Option<String>,
    /// The agent's client, with its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,
}

#[derive(Debug, Args)]
pub struct ModesArgs {
    #[command(subcommand)]
    pub live: Option<Live>,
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

impl From<ModeName> for Mode {
    fn from(name: ModeName) -> Self {
        match name {
            ModeName::Review => Self::Review,
            ModeName::Debug => Self::Debug,
            ModeName::TestDevelopment => Self::TestDevelopment,
            ModeName::Implementation => Self::Implementation,
        }
    }
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum LiveModeName {
    /// Only read
    Review,
    /// Read and run, but change no file
    Debug,
    /// Change tests, but no source
    #[value(alias = "test_development")]
    TestDevelopment,
    /// Change anything but the tests
    Implementation,
    /// Restrict nothing, and record every change of a file
    Audit,
}

impl From<LiveModeName> for Mode {
    fn from(name: LiveModeName) -> Self {
        match name {
            LiveModeName::Review => Self::Review,
            LiveModeName::Debug => Self::Debug,
            LiveModeName::TestDevelopment => Self::TestDevelopment,
            LiveModeName::Implementation => Self::Implementation,
            LiveModeName::Audit => Self::Audit,
        }
    }
}
