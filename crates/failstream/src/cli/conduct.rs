//! The arguments of `check`.

use std::path::PathBuf;

use clap::Args;

use super::Filters;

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
