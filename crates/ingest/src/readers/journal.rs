//! What the readers of journals share: logs of one JSON record to a line, in which replies make
//! calls and later records answer them.

use std::collections::HashMap;
use std::path::Path;

use failstream_model::{Details, Micros, Request, Thread, digest, event, log_rank};
use serde_json::Value;

use super::session::Session;
use super::tools::{Answer, Tool};
use crate::Error;
use crate::fields::Fields;
use crate::input::Input;
use crate::record::Record;
use crate::recorder::Recorder;

/// The reading of one session.
pub trait Journal: Sized {
    /// Tells records from the objects nested in one that was cut.
    fn is_record(record: &Record) -> bool;

    /// Whether a record starts a session. Files that were joined hold several.
    fn starts(record: &Record, is_first: bool) -> bool {
        is_first && Self::is_record(record)
    }

    /// `first` is then given to [`Self::record`] too.
    fn open(first: &Value, path: Option<&Path>, out: &mut Recorder) -> Self;

    fn record(&mut self, line: i64, record: &Value, out: &mut Recorder);

    fn close(self, _out: &mut Recorder) {}
}

pub fn read<J: Journal>(input: &mut Input, out: &mut Recorder) -> Result<(), Error> {
    let (mut journal, path) = (None::<J>, input.path);
    input.each_record(out, J::is_record, |record, out| {
        let value = record.value();
        if J::starts(record, journal.is_none()) {
            journal.take().into_iter().for_each(|ended| ended.close(out));
            journal = Some(J::open(&value, path, out));
        }
        match &mut journal {
            Some(journal) => journal.record(record.line, &value, out),
            None => out.tally.unknown_records += 1,
        }
    })?;
    journal.into_iter().for_each(|ended| ended.close(out));
    Ok(())
}

/// A key for a record that has a time and no id, which its copy in a fork has too.
pub fn content_key(record: &Value, time: Option<Micros>) -> String {
    format!("{:016x}-{}", digest(&record.to_string()), time.unwrap_or_default())
}

/// A call that has no result yet.
pub struct Pending {
    pub key: String,
    pub action: String,
}

/// Writes one thread. Models repeat their call ids, so a call is keyed by its place in its step.
pub struct Writer {
    pub session: Session,
    step: String,
    calls_in_step: usize,
    pending: HashMap<String, Pending>,
}

impl Writer {
    pub fn new(agent: &str, id: &str, parent: Option<String>, cwd: Option<String>) -> Self {
        let session = Session::new(agent, id, log_rank::NATIVE).within(parent);
        let session = Session { forks_keep_keys: true, cwd, ..session };
        Self { session, step: String::new(), calls_in_step: 0, pending: HashMap::new() }
    }

    /// For a delegate whose name is unique only within its session.
    pub fn of_delegate(mut self, name: Option<&str>) -> Self {
        if let Some(name) = name {
            self.session.scope = Some(format!("{}/{name}", self.session.origin.session_id));
            self.session.origin.delegate_id = Some(name.to_owned());
        }
        self
    }

    /// Moves to a record. One without a time keeps the last that the log gave.
    pub fn at<'a>(&mut self, out: &'a mut Recorder, line: i64, time: Option<Micros>) -> &'a mut Thread {
        let time = time.or(self.session.origin.time);
        self.session.at(out, line, time)
    }

    /// Starts a step, whose request is recorded apart.
    pub fn begin(&mut self, key: &str) {
        (self.step, self.calls_in_step) = (key.to_owned(), 0);
        self.session.request_id = Some(self.session.id(key));
    }

    pub fn step(&mut self, out: &mut Recorder, key: &str, request: Request) {
        self.begin(key);
        self.session.request(out, key, request);
    }

    /// Tokens that belong to no step. [`Request::kind`] lists the kinds.
    pub fn usage(&self, out: &mut Recorder, key: &str, kind: &str, request: Request) {
        let request_id = self.session.id(format_args!("{key}:{kind}"));
        out.request(&self.session.origin, Request { request_id, kind: Some(kind.to_owned()), ..request });
    }

    /// A call that no result will name by an id.
    pub fn unnamed_call(&mut self, out: &mut Recorder, tool: Tool) -> Pending {
        self.write_call(out, None, tool)
    }

    pub fn call(&mut self, out: &mut Recorder, id: &Value, tool: Tool) {
        let call = self.write_call(out, id.scalar(), tool);
        self.pending.insert(id.words(), call);
    }

    fn write_call(&mut self, out: &mut Recorder, id: Option<String>, tool: Tool) -> Pending {
        let call = Pending { key: format!("{}:{}", self.step, self.calls_in_step), action: tool.call.action.clone() };
        self.calls_in_step += 1;
        self.session.call(out, &call.key, id, tool);
        call
    }

    pub fn call_id(&self, id: &Value) -> Option<String> {
        self.pending.get(&id.words()).map(|call| self.session.id(&call.key))
    }

    /// The call that a result names. A result of no call is counted as an unknown record.
    pub fn answered(&mut self, out: &mut Recorder, id: &Value) -> Option<Pending> {
        let call = self.pending.remove(&id.words());
        out.tally.unknown_records += u64::from(call.is_none());
        call
    }

    /// `answer` is given the call's action.
    pub fn result(&mut self, out: &mut Recorder, id: &Value, answer: impl FnOnce(&str) -> Answer) {
        if let Some(call) = self.answered(out, id) {
            self.session.result(out, &call.key, answer(&call.action));
        }
    }

    /// For a log that gives results no time of their own.
    pub fn untimed_result(&mut self, out: &mut Recorder, id: &Value, answer: impl FnOnce(&str) -> Answer) {
        if let Some(call) = self.answered(out, id) {
            self.session.untimed_result(out, &call.key, answer(&call.action));
        }
    }

    /// A message to the model. No person types those of a delegate.
    pub fn message(&self, out: &mut Recorder, key: &str, is_typed: bool) {
        let is_prompt = is_typed && self.session.origin.delegate_id.is_none();
        self.mark(out, key, if is_prompt { event::PROMPT } else { event::NOTICE });
    }

    /// An event that has no details.
    pub fn mark(&self, out: &mut Recorder, key: &str, kind: &str) {
        self.session.event(out, key, kind, Details::new());
    }
}

/// A request's tokens, from the fields for uncached input, cache reads, cache writes and output.
pub fn tokens(usage: &Value, names: [&str; 4]) -> Request {
    with_tokens(names.map(|name| usage[name].count()))
}

pub fn with_tokens([input_tokens, cache_read_tokens, cache_write_tokens, output_tokens]: [Option<i64>; 4]) -> Request {
    Request { input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, ..Request::default() }
}

/// The result of a command whose client adds a last line such as `Command exited with code 1` to a failure.
pub fn ending_in_code(text: String, words: &str) -> Answer {
    let (output, last_line) = text.rsplit_once('\n').unwrap_or(("", &text));
    match last_line.strip_prefix(words).and_then(|code| code.trim_end_matches('.').parse::<i64>().ok()) {
        Some(code) => Answer { exit_code: Some(code as i32), ..Answer::of(output.trim_end().to_owned()) },
        None => Answer::of(text),
    }
}
