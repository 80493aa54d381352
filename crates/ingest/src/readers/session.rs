//! What a reader writes one thread through: it keeps the place in the log, and makes the ids.

use std::fmt::Display;

use failstream_model::{Call, CallResult, Details, Event, Micros, Request, Thread, digest};
use serde_json::Value;

use super::tools::{Answer, Tool};
use crate::fields::Fields;
use crate::folder;
use crate::recorder::{Origin, Recorder};

pub struct Session {
    pub agent: String,
    pub origin: Origin,
    /// Within which the reader's keys are unique: at first, the thread. None if they are everywhere.
    pub scope: Option<String>,
    /// Whether a fork copies rows under their keys, so that a random key needs no scope.
    pub forks_keep_keys: bool,
    /// The step that the next calls belong to.
    pub request_id: Option<String>,
    pub cwd: Option<String>,
    pub version: Option<String>,
    pub log_rank: i32,
}

impl Session {
    pub fn new(agent: &str, session_id: &str, log_rank: i32) -> Self {
        Self {
            agent: agent.to_owned(),
            origin: Origin { session_id: session_id.to_owned(), delegate_id: None, line: 1, time: None },
            scope: Some(session_id.to_owned()),
            forks_keep_keys: false,
            request_id: None,
            cwd: None,
            version: None,
            log_rank,
        }
    }

    /// Makes this a delegate's thread in the session `parent`.
    pub fn within(mut self, parent: Option<String>) -> Self {
        self.origin.delegate_id = parent.map(|parent| std::mem::replace(&mut self.origin.session_id, parent));
        self
    }

    /// Moves to a record, and gives the thread to fill in.
    pub fn at<'a>(&mut self, out: &'a mut Recorder, line: i64, time: Option<Micros>) -> &'a mut Thread {
        (self.origin.line, self.origin.time) = (line, time);
        let thread = out.thread(&self.agent, &self.origin, self.cwd.as_deref());
        thread.log_rank = self.log_rank;
        thread.client_version = thread.client_version.take().or_else(|| self.version.clone());
        thread
    }

    pub fn id(&self, key: impl Display) -> String {
        match self.scope.as_ref().filter(|_| !(self.forks_keep_keys && starts_random(&key.to_string()))) {
            Some(scope) => format!("{}:{scope}:{key}", self.agent),
            None => format!("{}:{key}", self.agent),
        }
    }

    pub fn request(&mut self, out: &mut Recorder, key: impl Display, request: Request) {
        let request_id = self.request_id.insert(self.id(key)).clone();
        out.request(&self.origin, Request { request_id, ..request });
    }

    pub fn call(&self, out: &mut Recorder, key: impl Display, native_id: Option<String>, tool: Tool) {
        let call = Call {
            call_id: self.id(key),
            native_id,
            request_id: self.request_id.clone(),
            cwd: tool
                .call
                .cwd
                .as_deref()
                .map_or_else(|| self.cwd.clone(), |own| folder::resolve(self.cwd.as_deref(), own)),
            client_version: self.version.clone(),
            ..tool.call
        };
        out.call(&self.origin, call, tool.input);
    }

    pub fn result(&self, out: &mut Recorder, key: impl Display, answer: Answer) {
        self.result_at(out, &self.origin, key, answer);
    }

    pub fn result_at(&self, out: &mut Recorder, origin: &Origin, key: impl Display, answer: Answer) {
        let result = CallResult {
            call_id: self.id(key),
            duration_ms: answer.duration_ms,
            is_error: answer.is_error,
            exit_code: answer.exit_code,
            details: answer.details,
            ..CallResult::default()
        };
        out.result(origin, result, answer.output.as_deref(), &[]);
    }

    /// For a result that shares its call's record, whose time is not the result's.
    pub fn untimed_result(&mut self, out: &mut Recorder, key: impl Display, answer: Answer) {
        self.back_at(Origin { time: None, ..self.origin.clone() }, |session| session.result(out, key, answer));
    }

    /// Writes rows for a record that was held back.
    pub fn back_at(&mut self, origin: Origin, write: impl FnOnce(&Self)) {
        let current = std::mem::replace(&mut self.origin, origin);
        write(self);
        self.origin = current;
    }

    pub fn event(&self, out: &mut Recorder, key: impl Display, kind: &str, details: Details) {
        let event_id = self.id(format_args!("{key}:{kind}"));
        out.event(&self.origin, Event { event_id, kind: kind.to_owned(), details, ..Event::default() });
    }
}

/// Whether an id is long enough to be random, and not a counter or a placeholder.
pub fn is_unique(id: &str) -> bool {
    id.len() >= 16 && id.contains(|c: char| c.is_ascii_digit())
}

/// Stricter than [`is_unique`], which a numbered name such as `functions.execute_bash:12` passes.
fn starts_random(key: &str) -> bool {
    let start = key.split([':', '.']).next().unwrap_or_default();
    start.len() >= 20 && start.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty()).count() >= 2
}

/// A session id for a run that has none, the same wherever its file is copied to. `mark` is what
/// sets the run apart from others of its task: best a time or a random id from its start, which
/// lasts as the file grows; else all of it.
pub fn run_id(task: Option<&str>, mark: &impl Display) -> String {
    format!("{}-{:012x}", task.unwrap_or("run"), digest(&mark.to_string()).cast_unsigned() >> 16)
}

/// A request whose count of input tokens includes the cached ones.
pub fn cached_within(input: &Value, cached: &Value, output: &Value) -> Request {
    Request {
        input_tokens: input.count().map(|input| (input - cached.count().unwrap_or(0)).max(0)),
        cache_read_tokens: cached.count(),
        output_tokens: output.count(),
        ..Request::default()
    }
}

/// A request from a reply of the OpenAI or the Anthropic API.
pub fn api_request(response: &Value) -> Request {
    let usage = &response["usage"];
    let output = usage.first(&["completion_tokens", "output_tokens"]);
    let is_anthropic = usage["prompt_tokens"].is_null() && usage["input_tokens_details"].is_null();
    let tokens = if is_anthropic {
        Request {
            cache_read_tokens: usage["cache_read_input_tokens"].count(),
            cache_write_tokens: usage["cache_creation_input_tokens"].count(),
            ..cached_within(&usage["input_tokens"], &Value::Null, output)
        }
    } else {
        let cached = &usage.first(&["prompt_tokens_details", "input_tokens_details"])["cached_tokens"];
        cached_within(usage.first(&["prompt_tokens", "input_tokens"]), cached, output)
    };
    let stop_reason = response["choices"][0]["finish_reason"].scalar().or_else(|| response["stop_reason"].scalar());
    Request { model: response["model"].scalar(), stop_reason, ..tokens }
}
