//! One reader per log format. `docs/architecture.md` says how to add one.

mod antigravity;
mod atif;
mod chat;
mod claude_code;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod journal;
mod kimi;
mod kiro;
mod mini_swe_agent;
mod opencode;
mod openhands;
mod otel;
mod pi;
mod plain;
mod session;
mod swe_agent;
pub mod tools;
mod vibe;

use std::path::{Path, PathBuf};

use self::tools::Dialect;
use crate::input::Input;
use crate::lines::Lines;
use crate::record::Record;
use crate::recorder::Recorder;
use crate::{Error, Folders, jsonl};

#[derive(Debug)]
pub struct Format {
    pub name: &'static str,
    /// Whether a record near the start of a file is one of the format's.
    recognizes: fn(&Record) -> bool,
    /// Whether a file is the format's by its place, where its records look like another's.
    owns: fn(&Path) -> bool,
    pub read: fn(&mut Input, &mut Recorder) -> Result<(), Error>,
    /// Whether a file or folder is one that the agent keeps beside its logs, and that stays closed.
    is_companion: fn(&Path) -> bool,
    /// Whether a file is worth opening, whatever its extension.
    is_log_name: fn(&str) -> bool,
    /// Other files whose change is a change of this log.
    depends_on: fn(&Path) -> Vec<PathBuf>,
    /// Where the agent keeps its logs.
    usual_paths: fn(&Folders) -> Vec<PathBuf>,
    /// For other formats that relay this agent's calls.
    dialect: Option<&'static Dialect>,
}

impl Format {
    const fn new(
        name: &'static str,
        recognizes: fn(&Record) -> bool,
        read: fn(&mut Input, &mut Recorder) -> Result<(), Error>,
    ) -> Self {
        Self {
            name,
            recognizes,
            owns: |_| false,
            read,
            is_companion: |_| false,
            is_log_name: |_| false,
            depends_on: |_| Vec::new(),
            usual_paths: |_| Vec::new(),
            dialect: None,
        }
    }
}

/// The first that recognizes a record wins. Chat is last, since other formats embed its messages.
pub const FORMATS: &[Format] = &[
    claude_code::FORMAT,
    claude_code::hooks::FORMAT,
    codex::FORMAT,
    codex::stream::FORMAT,
    gemini::FORMAT,
    gemini::stream::FORMAT,
    opencode::FORMAT,
    opencode::database::FORMAT,
    opencode::stream::FORMAT,
    atif::FORMAT,
    mini_swe_agent::FORMAT,
    swe_agent::FORMAT,
    openhands::FORMAT,
    openhands::completions::FORMAT,
    otel::FORMAT,
    plain::JSON_FORMAT,
    plain::CSV_FORMAT,
    copilot::FORMAT,
    pi::FORMAT,
    kiro::FORMAT,
    antigravity::FORMAT,
    vibe::FORMAT,
    kimi::FORMAT,
    cursor::FORMAT,
    chat::FORMAT,
];

pub fn detect(lines: &mut Lines, path: Option<&Path>) -> Option<&'static Format> {
    let owner = path.and_then(|path| FORMATS.iter().find(|format| (format.owns)(path)));
    lines.peek(|line| {
        let line = jsonl::mend(line);
        let record = Record::new(0, &line);
        FORMATS.iter().find(|format| (format.recognizes)(&record)).map(|format| owner.unwrap_or(format))
    })
}

pub fn is_companion(path: &Path) -> bool {
    FORMATS.iter().any(|format| (format.is_companion)(path))
}

pub fn is_log_name(name: &str) -> bool {
    FORMATS.iter().any(|format| (format.is_log_name)(name))
}

pub fn dependencies(log: &Path) -> impl Iterator<Item = PathBuf> {
    FORMATS.iter().flat_map(|format| (format.depends_on)(log))
}

/// Where an agent keeps its logs, or all of them do, whether or not these are there.
pub fn usual_paths(folders: &Folders, agent: Option<&str>) -> Vec<PathBuf> {
    let formats = FORMATS.iter().filter(|format| format.name.starts_with(agent.unwrap_or_default()));
    formats.flat_map(|format| (format.usual_paths)(folders)).collect()
}

/// Of the agents that run the hook. Through [`FORMATS`], its program would hold every reader, and start later.
pub const HOOK_DIALECTS: [Option<&Dialect>; 4] =
    [claude_code::FORMAT.dialect, codex::FORMAT.dialect, gemini::FORMAT.dialect, opencode::FORMAT.dialect];

/// By any name that the agent goes by.
fn dialect(agent: &str) -> Option<&'static Dialect> {
    FORMATS.iter().filter_map(|format| format.dialect).find(|dialect| dialect.names.contains(&agent))
}
