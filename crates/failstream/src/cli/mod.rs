//! The command line. `docs/commands.md` is its manual.

mod conduct;
mod help;
mod hook;
pub mod modes;
mod taxonomy;

use std::path::PathBuf;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use failstream_analysis::{By, Dimension};
use failstream_model::Micros;
use failstream_policy::Scope;
use failstream_queries::{Catalog, Role};
use failstream_ratchet::CLAUDE_CODE;
use failstream_report::Format;

use crate::time;
pub use conduct::GateArgs;
pub use hook::{HookCommand, InstallArgs};
use modes::ModeCommand;
pub use taxonomy::{Part, TaxonomyArgs};

const LABEL: &str = "Label the files that this run reads";

#[derive(Debug, Parser)]
#[command(version, about, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub globals: Globals,
}

impl Cli {
    /// Ends the program if the arguments are wrong, or ask for help.
    pub fn from_arguments() -> Self {
        Self::from_arg_matches(&help::grouped(Self::command()).get_matches()).unwrap_or_else(|error| error.exit())
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Global options")]
pub struct Globals {
    /// The store's folder, or s3://bucket/prefix [default: failstream in your data folder]
    #[arg(long, global = true, env = "FAILSTREAM_STORE", value_name = "DIR")]
    pub store: Option<PathBuf>,
    /// Run the queries on the Ballista cluster of this scheduler, such as df://host:50050
    #[arg(long, global = true, value_name = "URL")]
    pub cluster: Option<String>,
    /// How results are printed; mermaid and dot are for graph, sarif for check, and parquet for sql
    #[arg(long, global = true, value_enum, ignore_case = true, default_value = "table")]
    pub format: FormatName,
    /// The configuration [default: failstream/failstream.toml in your configuration folder]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Read your agents' logs, and report what is worth changing
    #[command(mut_arg("tags", |tag| tag.help(LABEL).help_heading(None::<&str>)))]
    Run {
        #[command(flatten)]
        ingest: IngestArgs,
        #[command(flatten)]
        report: ReportArgs,
    },
    /// Add logs to the store
    Ingest {
        #[command(flatten)]
        args: IngestArgs,
        #[arg(long = "tag", value_name = "KEY=VALUE", value_parser = parse_tag, help = LABEL)]
        tags: Vec<(String, String)>,
    },
    /// Write the report as HTML, Markdown and JSON, and print a summary
    Report(ReportArgs),
    /// Total the tokens and their cost at list prices, and show why they were spent
    Bill {
        /// project, day, model, agent, session, cause or tag:KEY
        #[arg(long, default_value = "project")]
        by: By,
        #[command(flatten)]
        filters: Filters,
    },
    /// Compare failure rates between weeks, models, client versions or tags, and name what changed
    Trends {
        /// week, model, client or tag:KEY
        #[arg(long, default_value = "week")]
        by: Dimension,
        #[command(flatten)]
        filters: Filters,
    },
    /// List the proposed changes, most valuable first
    Proposals(Filters),
    /// List what the classifiers found, costliest first
    #[command(after_long_help = built_in_classifiers())]
    Findings(Filters),
    /// Show a proposal, finding or session with its evidence
    Show {
        /// An id, or enough of its start to tell it from the others
        id: String,
        #[command(flatten)]
        filters: Filters,
    },
    /// Go through the proposals in a terminal, and decide on each
    Review(ReviewArgs),
    /// Write proposed changes into the agent's configuration
    Accept(AcceptArgs),
    /// Silence proposals until their evidence has doubled
    Reject(RejectArgs),
    /// Take back acceptances or rejections
    Undo(UndoArgs),
    /// Compare the sessions before and after each accepted change
    Effect {
        /// Only this change
        id: Option<String>,
        #[command(flatten)]
        filters: Filters,
    },
    /// Check, replay and audit permission rules
    #[command(subcommand)]
    Rules(RulesCommand),
    /// Test the categories of failure against the stored calls
    Taxonomy(TaxonomyArgs),
    /// Show what a project's agents used, were refused, and could reach
    Graph(Filters),
    #[command(flatten)]
    Modes(ModeCommand),
    /// Fail if logs or the repository's settings are past their limits; for CI
    Check(GateArgs),
    /// Run a read-only SQL query
    Sql {
        #[arg(allow_hyphen_values = true)]
        query: String,
        #[command(flatten)]
        filters: Filters,
    },
    /// List the classifiers and what each looks for
    Classifiers,
    /// Erase sessions, a project, or all before a date, so that no ingest brings them back
    Forget(ForgetArgs),
    /// Merge the store's small files; an ingest does this for a folder when it is due
    Compact,
    /// Set damaged files of the store and its ledger aside, and keep all that can still be read
    Repair,
    /// Install the hook, which gives lessons and runs the controller inside a session
    #[command(subcommand)]
    Hook(HookCommand),
    /// Say for each agent whether the hook is installed, trusted and at work
    Doctor,
    /// Print a shell's completions
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

#[derive(Debug, Subcommand)]
pub enum RulesCommand {
    /// Say which rule decides a call; needs no store
    Check(CheckArgs),
    /// Run the stored calls through the present rules, and again with more
    Replay(ReplayArgs),
    /// List rules that do nothing or too much, and settings that the client ignores
    Audit(Filters),
}

#[derive(Debug, Clone, Default, Args)]
pub struct IngestArgs {
    /// Log files or folders, or - for standard input [default: the agents' usual folders]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Skip files and folders that match
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
    /// Skip sessions whose project matches
    #[arg(long = "exclude-project", value_name = "GLOB")]
    pub exclude_projects: Vec<String>,
    /// Read every file as this format, and not as the one that its content shows
    #[arg(long, value_name = "NAME", value_parser = clap::builder::PossibleValuesParser::new(
        failstream_ingest::FORMATS.iter().map(|format| format.name)
    ))]
    pub input_format: Option<String>,
    /// How these benchmark runs turned out: a table or JSON with resolved, reward or exit_status
    #[arg(long, value_name = "FILE")]
    pub labels: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct ReportArgs {
    /// Where the report is written [default: reports in the store]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Leave out commands, paths and names, for sharing
    #[arg(long)]
    pub anonymize: bool,
    /// Open the page in your browser
    #[arg(long)]
    pub open: bool,
    #[command(flatten)]
    pub filters: Filters,
}

#[derive(Debug, Default, Args)]
pub struct Filters {
    /// Only from this time on: 2026-01-31, 2026-01-31T09:30:00Z, or an age such as 30d
    #[arg(long, value_name = "TIME", value_parser = time::parse, help_heading = "Filters")]
    pub since: Option<Micros>,
    /// Only before this time
    #[arg(long, value_name = "TIME", value_parser = time::parse, help_heading = "Filters")]
    pub until: Option<Micros>,
    /// Only this project: its path, or its last folder names
    #[arg(long, help_heading = "Filters")]
    pub project: Option<String>,
    /// Only this agent, such as claude-code
    #[arg(long, help_heading = "Filters")]
    pub agent: Option<String>,
    /// Only sessions that were ingested with this tag; several values of one key mean any of them
    #[arg(long = "tag", value_name = "KEY=VALUE", value_parser = parse_tag, help_heading = "Filters")]
    pub tags: Vec<(String, String)>,
}

#[derive(Debug, Args)]
#[command(group = clap::ArgGroup::new("what").required(true).args(["sessions", "project", "before"]))]
pub struct ForgetArgs {
    /// Session ids, or enough of their start
    #[arg(value_name = "SESSION")]
    pub sessions: Vec<String>,
    /// Every stored session of this project: its path, or its last folder names
    #[arg(long)]
    pub project: Option<String>,
    /// Everything before this time
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    pub before: Option<Micros>,
    /// Do not ask first
    #[arg(long, short)]
    pub yes: bool,
}

#[derive(Debug, Args)]
pub struct ReviewArgs {
    #[command(flatten)]
    pub destination: DestinationArgs,
    #[command(flatten)]
    pub filters: Filters,
}

#[derive(Debug, Args)]
pub struct AcceptArgs {
    /// The proposals; one that loosens must stand alone, except in a patch
    #[arg(value_name = "ID", required = true)]
    pub ids: Vec<String>,
    /// Show the edits, and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Print one diff with its description, for a pull request, and change no file of the agents
    #[arg(long)]
    pub patch: bool,
    /// The checkout that the patch is for [default: the project's on this machine, else the current one]
    #[arg(long, value_name = "DIR", requires = "patch")]
    pub repository: Option<PathBuf>,
    /// Do not ask first
    #[arg(long, short)]
    pub yes: bool,
    /// Write the instruction in these words
    #[arg(long, allow_hyphen_values = true)]
    pub text: Option<String>,
    /// How a lesson reaches the agent [default: instruction]
    #[arg(long = "as", value_enum, ignore_case = true, value_name = "FORM")]
    pub form: Option<Form>,
    /// Have the hook withhold the lesson, or a rule of the controller, in half of the sessions, for effect to compare
    #[arg(long, conflicts_with = "patch")]
    pub trial: bool,
    /// Accept an allow rule without being asked
    #[arg(long)]
    pub allow_loosening: bool,
    #[command(flatten)]
    pub destination: DestinationArgs,
    #[command(flatten)]
    pub filters: Filters,
}

#[derive(Debug, Args)]
pub struct DestinationArgs {
    /// Whose files are edited [default: local for Claude Code's settings, else project]
    #[arg(long, value_enum, ignore_case = true)]
    pub scope: Option<ScopeName>,
    /// The file for instructions
    #[arg(long, value_name = "FILE")]
    pub into: Option<PathBuf>,
    /// The file for rules and settings
    #[arg(long, value_name = "FILE")]
    pub settings_file: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct RejectArgs {
    #[arg(value_name = "ID", required = true)]
    pub ids: Vec<String>,
    /// Why, for the ledger
    #[arg(long)]
    pub reason: Option<String>,
    /// Changes nothing: reject never asks
    #[arg(long, short)]
    pub yes: bool,
    #[command(flatten)]
    pub filters: Filters,
}

#[derive(Debug, Args)]
pub struct UndoArgs {
    #[arg(value_name = "ID", required = true)]
    pub ids: Vec<String>,
    /// Give up the decision even though its project or files are out of reach; what they hold stays
    #[arg(long)]
    pub force: bool,
    /// Show the edits, and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Do not ask first
    #[arg(long, short)]
    pub yes: bool,
}

#[derive(Debug, Args)]
pub struct CheckArgs {
    /// Whose rules: claude-code, codex, gemini or opencode
    #[arg(long, default_value = CLAUDE_CODE)]
    pub agent: String,
    /// The folder that the client runs in
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub project: PathBuf,
    /// The tool, such as Bash or Read
    #[arg(long, value_name = "NAME")]
    pub tool: String,
    /// The call's input, such as '{"command": "npm test"}'
    #[arg(long, value_name = "JSON")]
    pub input: String,
    /// One more file of settings or rules, as with Claude Code's --settings
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    /// The permission mode, or the approval policy [default: the one that the settings choose]
    #[arg(long)]
    pub mode: Option<String>,
}

#[derive(Debug, Args)]
pub struct ReplayArgs {
    /// An allow rule to add
    #[arg(long, value_name = "RULE")]
    pub allow: Vec<String>,
    /// A deny rule to add
    #[arg(long, value_name = "RULE")]
    pub deny: Vec<String>,
    /// Only this tool's calls
    #[arg(long, value_name = "NAME")]
    pub tool: Option<String>,
    #[command(flatten)]
    pub filters: Filters,
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
pub enum Form {
    /// A line that every request carries
    Instruction,
    /// Given by the hook, at the call that it is about
    Hook,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum ScopeName {
    Local,
    Project,
    User,
}

impl From<ScopeName> for Scope {
    fn from(name: ScopeName) -> Self {
        match name {
            ScopeName::Local => Self::Local,
            ScopeName::Project => Self::Project,
            ScopeName::User => Self::User,
        }
    }
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum FormatName {
    #[value(alias = "text")]
    Table,
    Json,
    Csv,
    Mermaid,
    Dot,
    Sarif,
    Parquet,
}

impl From<FormatName> for Format {
    fn from(name: FormatName) -> Self {
        match name {
            FormatName::Table | FormatName::Mermaid | FormatName::Dot => Self::Table,
            FormatName::Json | FormatName::Sarif => Self::Json,
            FormatName::Csv | FormatName::Parquet => Self::Csv,
        }
    }
}

fn built_in_classifiers() -> String {
    let Ok(catalog) = Catalog::built_in() else { return String::new() };
    let entries =
        catalog.with_role(Role::Classifier).map(|query| format!("\n  {}\n          {}\n", query.id, query.purpose));
    format!("Classifiers:{}", entries.collect::<String>())
}

fn parse_tag(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.trim().is_empty()).ok_or("write it as KEY=VALUE")?;
    Ok((key.trim().to_owned(), value.trim().to_owned()))
}
