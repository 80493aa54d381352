//! One struct per stored table. `docs/store.md` describes the columns; changing one changes the
//! store's format. A field whose name ends in `_at` becomes a UTC timestamp.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Microseconds since 1970, UTC.
pub type Micros = i64;

/// An agent's own structured fields, by name, for its message rules to read.
pub type Details = BTreeMap<String, String>;

/// One pass over one log file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// A digest of the file's path, size and times, and of the ingest settings.
    pub reading_id: i64,
    /// None when nothing from the file is kept, since a path names its session and project.
    pub source_path: Option<String>,
    pub format: String,
    pub ingest_version: i32,
    pub read_at: Micros,
    /// False when the system failed in mid-file, so that the file must be read again.
    pub is_complete: bool,
    pub lines: i64,
    pub damaged_lines: i64,
    pub unknown_records: i64,
    pub tags: Details,
}

/// What one reading saw of a session's main agent, or of one of its delegates.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Thread {
    pub reading_id: i64,
    pub agent: String,
    pub session_id: String,
    pub delegate_id: Option<String>,
    pub delegate_type: Option<String>,
    pub parent_call_id: Option<String>,
    pub forked_from: Option<String>,
    /// True when the log only relays records that the agent keeps more fully elsewhere.
    pub is_relayed: bool,
    /// Shared by the logs of one run that name their sessions differently.
    pub run_id: Option<String>,
    /// One of [`log_rank`]. Of the logs of one run, only those of the lowest rank count.
    pub log_rank: i32,
    pub started_at: Option<Micros>,
    pub ended_at: Option<Micros>,
    pub cwd: Option<String>,
    pub git_root: Option<String>,
    pub git_remote: Option<String>,
    pub git_branch: Option<String>,
    pub client_version: Option<String>,
    /// A benchmark's task, and how the run did at it.
    pub task_id: Option<String>,
    pub resolved: Option<bool>,
    pub reward: Option<f64>,
    pub exit_status: Option<String>,
    pub details: Details,
}

/// One model request: a step.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub reading_id: i64,
    pub source_line: i64,
    pub session_id: String,
    pub delegate_id: Option<String>,
    pub request_id: String,
    pub started_at: Option<Micros>,
    pub model: Option<String>,
    /// Leaves out cached tokens, whatever the agent's own convention.
    pub input_tokens: Option<i64>,
    pub cache_read_tokens: Option<i64>,
    pub cache_write_tokens: Option<i64>,
    pub output_tokens: Option<i64>,
    pub context_window: Option<i64>,
    pub stop_reason: Option<String>,
    /// Those of the cache writes that last an hour. Files of the first release lack this column and the next two.
    pub cache_write_1h_tokens: Option<i64>,
    /// The speed or priority that it was billed at, as the log names it.
    pub tier: Option<String>,
    /// None for a step. `advisor` is another model's pass inside one, and `turn` the sum of a turn's steps.
    pub kind: Option<String>,
}

/// A tool call, without its result, which may come earlier, later or in another file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub reading_id: i64,
    pub source_line: i64,
    /// Counts the calls of a reading, to order those that share a time or have none.
    pub ordinal: i64,
    pub session_id: String,
    pub delegate_id: Option<String>,
    pub call_id: String,
    pub native_id: Option<String>,
    pub request_id: Option<String>,
    pub started_at: Option<Micros>,
    pub tool: String,
    /// One of [`action`].
    pub action: String,
    pub command: Option<String>,
    /// None when there is no command, or it does not parse.
    pub shell_commands: Option<Vec<ShellCommand>>,
    pub paths: Vec<String>,
    /// The main argument when it is no command or path: a URL, pattern, skill or delegate type.
    pub subject: Option<String>,
    pub input_head: Option<String>,
    pub input_tail: Option<String>,
    pub input_bytes: Option<i64>,
    pub input_hash: Option<i64>,
    pub timeout_ms: Option<i64>,
    pub in_background: Option<bool>,
    pub cwd: Option<String>,
    pub permission_mode: Option<String>,
    pub client_version: Option<String>,
    pub details: Details,
}

/// One simple command of a shell line.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ShellCommand {
    pub part: i32,
    pub joined_by: Option<String>,
    pub is_nested: bool,
    pub assignments: Vec<String>,
    pub words: Vec<String>,
    pub writes_to: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CallResult {
    pub reading_id: i64,
    pub source_line: i64,
    pub session_id: String,
    pub delegate_id: Option<String>,
    pub call_id: String,
    pub ended_at: Option<Micros>,
    /// Only where the log states it.
    pub duration_ms: Option<i64>,
    pub is_error: Option<bool>,
    pub exit_code: Option<i32>,
    pub output_head: Option<String>,
    pub output_tail: Option<String>,
    pub output_bytes: Option<i64>,
    pub output_hash: Option<i64>,
    pub details: Details,
}

/// Anything else that happened in a thread.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub reading_id: i64,
    pub source_line: i64,
    pub session_id: String,
    pub delegate_id: Option<String>,
    pub event_id: String,
    /// That of the call before it.
    pub ordinal: i64,
    pub happened_at: Option<Micros>,
    /// One of [`event`].
    pub kind: String,
    pub call_id: Option<String>,
    pub details: Details,
}

/// How far a log stands from the agent's own record of the run.
pub mod log_rank {
    pub const NATIVE: i32 = 0;
    /// Made from the agent's record by another program.
    pub const CONVERTED: i32 = 10;
    /// Written beside the record, with some calls or facts missing.
    pub const PARTIAL: i32 = 20;
    /// Messages alone.
    pub const CHAT: i32 = 30;
    pub const TELEMETRY: i32 = 40;
}

/// What a tool is for, so that classifiers need not know any agent's tool names.
pub mod action {
    pub const SHELL: &str = "shell";
    pub const READ: &str = "read";
    pub const EDIT: &str = "edit";
    pub const SEARCH: &str = "search";
    pub const FETCH: &str = "fetch";
    pub const DELEGATE: &str = "delegate";
    pub const SKILL: &str = "skill";
    /// Puts a plan or a question to a person.
    pub const ASK: &str = "ask";
    /// Waits for, or looks in on, work that runs elsewhere.
    pub const WAIT: &str = "wait";
    /// The agent's own bookkeeping, such as a to-do list.
    pub const NOTE: &str = "note";
    pub const OTHER: &str = "other";
}

/// The kinds of [`Event`].
pub mod event {
    /// Starts a turn.
    pub const PROMPT: &str = "prompt";
    /// Reached the model as a user message, but no person typed it.
    pub const NOTICE: &str = "notice";
    pub const INTERRUPT: &str = "interrupt";
    pub const COMPACTION: &str = "compaction";
    pub const COMPACTION_SUMMARY: &str = "compaction_summary";
    /// Old tool results were dropped from the context, with no summary.
    pub const PRUNING: &str = "pruning";
    pub const API_RETRY: &str = "api_retry";
    pub const API_ERROR: &str = "api_error";
    /// A decision on whether a call may run, from a log other than the transcript.
    pub const APPROVAL: &str = "approval";
    pub const HOOK_BLOCK: &str = "hook_block";
    pub const BACKGROUND_END: &str = "background_end";
    /// The size of a request's context, where its usage adds up several passes. Its id is the request's.
    pub const CONTEXT_SIZE: &str = "context_size";
    pub const CONTEXT_WINDOW: &str = "context_window";
    /// What the client itself says that the session has cost so far.
    pub const CLIENT_TOTAL: &str = "client_total";
    /// The skills that the model was told of, each with the characters that its entry takes.
    pub const SKILL_LISTING: &str = "skill_listing";
    pub const TURN_END: &str = "turn_end";
    pub const RUN_END: &str = "run_end";
}
