//! The arguments of `hook`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use failstream_hook::Client;

use super::ScopeName;

#[derive(Debug, Subcommand)]
pub enum HookCommand {
    /// Have an agent's client run the hook
    Install(InstallArgs),
    /// Take the hook out of the clients' settings again
    Uninstall(InstallArgs),
    /// Answer one event of a client, given as JSON on standard input; always exits with 0
    Run {
        /// claude-code, codex, gemini or opencode
        #[arg(long, value_parser = client)]
        agent: Client,
    },
    /// The work that the hook starts in the background when a session ends
    #[command(hide = true)]
    Finish {
        #[arg(long, value_parser = client)]
        agent: Client,
        logs: Vec<PathBuf>,
    },
}

#[derive(Debug, Args)]
pub struct InstallArgs {
    /// claude-code, codex, gemini or opencode [default: each that has a folder on this machine, or has the hook]
    #[arg(long, value_parser = client)]
    pub agent: Option<Client>,
    /// Whose files are edited: yours, or those of the current folder's project [default: user; for uninstall, all]
    #[arg(long, value_enum, ignore_case = true)]
    pub scope: Option<ScopeName>,
    /// Show the edits, and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Do not ask first
    #[arg(long, short)]
    pub yes: bool,
}

fn client(typed: &str) -> Result<Client, String> {
    Client::named(typed).ok_or_else(|| format!("only these run a hook: {}", Client::ALL.map(Client::name).join(", ")))
}
