//! What the calls imply of the working tree, and the likely cause of a change that they do not.

use std::path::Path;

use failstream_model::action;
use serde::{Deserialize, Serialize};

use super::snapshot::{Change, Content, FileTime};
use crate::facts::{Call, Layout, TestRun};
use crate::modes::{Protection, targets};

const MAX_NAMED_PATHS: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The call said that it would write the file.
    AsStated,
    /// A call ran at that time, and did not name the file.
    SideEffect,
    /// No call ran at that time, and the agent had read the file.
    ChangedSinceRead,
    /// No call ran at that time.
    Outside,
}

/// The time in which one call may have written.
#[derive(Serialize, Deserialize)]
pub struct Span {
    pub key: String,
    pub call_id: Option<String>,
    pub label: String,
    pub start: FileTime,
    /// None while it runs.
    pub end: Option<FileTime>,
    is_edit: bool,
    /// It builds, lints or tests.
    is_check: bool,
    /// Files, folders and patterns that it says it writes.
    written: Vec<String>,
    /// Those of programs that may write, such as a formatter's.
    arguments: Vec<String>,
}

/// Gemini CLI gives a call no id.
pub fn key_of(call: &Call) -> String {
    call.id.clone().unwrap_or_else(|| call.input_hash().to_string())
}

impl Span {
    /// None for a call that cannot write. A delegate's calls have spans of their own.
    pub fn of(call: &Call, checkout: &Path, start: FileTime) -> Option<Self> {
        use action::{ASK, DELEGATE, FETCH, NOTE, READ, SEARCH, SKILL};
        if [READ, SEARCH, FETCH, NOTE, ASK, DELEGATE, SKILL].contains(&call.action()) {
            return None;
        }
        let own = |paths: Vec<_>| {
            let inside = paths.into_iter().filter_map(|it: std::path::PathBuf| targets::relative(&it, checkout));
            inside.take(MAX_NAMED_PATHS).collect()
        };
        // An argument may hold a secret, so only the names of files are kept.
        let mut arguments = targets::mentioned(call, |part| !part.is_read_only());
        arguments.retain(|path| path.is_file());
        Some(Self {
            key: key_of(call),
            call_id: call.id.clone(),
            label: call.label(&Layout::new(&checkout.to_string_lossy(), "")),
            start,
            end: None,
            is_edit: call.action() == action::EDIT,
            is_check: TestRun::is_check(call),
            written: own(targets::written(call)),
            arguments: own(arguments),
        })
    }

    pub fn ended(self, at: FileTime) -> Self {
        Self { end: Some(at), ..self }
    }

    pub fn is_edit(&self) -> bool {
        self.is_edit
    }

    fn holds(&self, time: FileTime) -> bool {
        self.start <= time && self.end.is_none_or(|end| time <= end)
    }

    fn names(&self, path: &str) -> bool {
        let covers = |named: &String| match named.split_once(['*', '?', '[', '{']) {
            _ if named.is_empty() || named == path => true,
            Some((start, _)) => {
                path.starts_with(start) && path.ends_with(named.rsplit(['*', '?', ']', '}']).next().unwrap_or_default())
            }
            None => path.strip_prefix(named.as_str()).is_some_and(|rest| rest.starts_with('/')),
        };
        self.written.iter().any(covers) || self.arguments.iter().any(|it| it == path)
    }

    /// An untracked file that a build or a test run writes is its output, unless it is code.
    pub fn has_as_output(&self, change: &Change, protection: &Protection) -> bool {
        self.is_check && !change.is_tracked && !protection.is_code(&change.path)
    }
}

/// The cause, and the place among `spans` of the call to blame.
pub fn explain(change: &Change, spans: &[Span], was_read: bool) -> (Cause, Option<usize>) {
    // The time of a removal is its folder's, which later changes move on.
    let may_be_its = |span: &Span| span.holds(change.at) || change.after == Content::Absent;
    if let Some(place) = spans.iter().rposition(|span| may_be_its(span) && span.names(&change.path)) {
        return (Cause::AsStated, Some(place));
    }
    let running = spans.iter().enumerate().filter(|(_, span)| span.holds(change.at));
    match running.max_by_key(|(_, span)| (!span.is_edit, span.start)) {
        Some((place, _)) => (Cause::SideEffect, Some(place)),
        None if was_read => (Cause::ChangedSinceRead, None),
        None => (Cause::Outside, None),
    }
}
