//! The payloads that Claude Code gives its hooks, saved one after another.

use std::collections::{HashMap, HashSet};

use failstream_model::{Details, event, log_rank};
use serde_json::Value;

use super::AGENT;
use super::tools::DIALECT;
use crate::Error;
use crate::fields::{Fields, detail, details};
use crate::input::Input;
use crate::readers::Format;
use crate::readers::session::Session;
use crate::readers::tools::Answer;
use crate::record::Record;
use crate::recorder::Recorder;

pub const FORMAT: Format = Format::new("claude-code-hooks", recognizes, read);

/// The hooks that say nothing that is stored.
const PASSED_OVER: &str = "SessionStart Setup SubagentStart SubagentStop Notification PostCompact InstructionsLoaded \
    ConfigChange CwdChanged FileChanged TaskCreated TaskCompleted TeammateIdle WorktreeCreate WorktreeRemove";

fn recognizes(record: &Record) -> bool {
    record.has("hook_event_name") && record.has("session_id")
}

fn read(input: &mut Input, out: &mut Recorder) -> Result<(), Error> {
    let mut calls = Calls::default();
    input.each_record(out, recognizes, |record, out| {
        let payload = record.value();
        let Some(session_id) = payload["session_id"].text() else { return out.tally.unknown_records += 1 };
        let mut session = Session::new(AGENT, session_id, log_rank::PARTIAL);
        session.origin.delegate_id = payload["agent_id"].scalar();
        session.cwd = payload["cwd"].scalar();
        let thread = session.at(out, record.line, payload["timestamp"].time());
        thread.delegate_type = thread.delegate_id.as_ref().and(payload["agent_type"].scalar());
        calls.hook(&payload, session, out);
    })
}

#[derive(Default)]
struct Calls {
    /// The key of each call that has no result yet, by what it is.
    open: HashMap<String, String>,
    seen: HashSet<String>,
    answered: HashSet<String>,
    asked: HashSet<String>,
    events: HashMap<String, u64>,
}

/// Not every payload has the call's id, but each repeats its tool and input.
fn signature(session: &Session, call: &Value) -> String {
    format!(
        "{} {:?} {} {}",
        session.origin.session_id, session.origin.delegate_id, call["tool_name"], call["tool_input"]
    )
}

impl Calls {
    fn hook(&mut self, payload: &Value, session: Session, out: &mut Recorder) {
        let failure = |text: &Value| Answer { is_error: Some(true), ..(DIALECT.answer)("", text.words()) };
        let (kind, fields) = match payload["hook_event_name"].text().unwrap_or_default() {
            "PreToolUse" => {
                self.open.remove(&signature(&session, payload));
                return drop(self.call(payload, payload, &session, out));
            }
            "PermissionRequest" => return self.asked.extend(self.open.get(&signature(&session, payload)).cloned()),
            "PostToolUse" => return self.result(payload, payload, success(&payload["tool_response"]), &session, out),
            "PostToolUseFailure" => {
                let details = details([("is_interrupt", &payload["is_interrupt"])]);
                return self.result(payload, payload, Answer { details, ..failure(&payload["error"]) }, &session, out);
            }
            "PermissionDenied" => {
                let details = detail("denial_kind", "automode-blocked");
                return self.result(payload, payload, Answer { details, ..failure(&payload["reason"]) }, &session, out);
            }
            // The only word of a call that was refused. It does not say which results are errors.
            "PostToolBatch" => {
                for call in payload["tool_calls"].list() {
                    self.result(payload, call, (DIALECT.answer)("", call["tool_response"].words()), &session, out);
                }
                return;
            }
            "UserPromptSubmit" => (event::PROMPT, Details::new()),
            "PreCompact" => (event::COMPACTION, details([("trigger", &payload["trigger"])])),
            "Stop" => (event::TURN_END, Details::new()),
            "StopFailure" => (event::API_ERROR, details([("message", payload.first(&["error_details", "error"]))])),
            "SessionEnd" => (event::RUN_END, details([("reason", &payload["reason"])])),
            other => return out.pass_over(other, PASSED_OVER),
        };
        session.event(out, self.next_key(&session), kind, fields);
    }

    fn next_key(&mut self, session: &Session) -> String {
        let count = self.events.entry(session.origin.session_id.clone()).or_default();
        *count += 1;
        format!("hook-{count}")
    }

    /// Records the call unless an earlier payload did, and gives its key.
    fn call(&mut self, payload: &Value, call: &Value, session: &Session, out: &mut Recorder) -> String {
        let (signature, native_id) = (signature(session, call), call["tool_use_id"].scalar());
        let known = native_id.clone().or_else(|| self.open.get(&signature).cloned());
        let key = known.unwrap_or_else(|| self.next_key(session));
        if self.seen.insert(session.id(&key)) {
            let mut tool = (DIALECT.tool)(call["tool_name"].text().unwrap_or_default(), call["tool_input"].clone());
            tool.call.permission_mode = payload["permission_mode"].scalar();
            session.call(out, &key, native_id, tool);
            self.open.insert(signature, key.clone());
        }
        key
    }

    fn result(&mut self, payload: &Value, call: &Value, answer: Answer, session: &Session, out: &mut Recorder) {
        let key = self.call(payload, call, session, out);
        self.open.remove(&signature(session, call));
        if !self.answered.insert(session.id(&key)) {
            return;
        }
        let has_run = payload["hook_event_name"].text().is_some_and(|hook| hook.starts_with("PostToolUse"));
        if self.asked.remove(&key) && has_run {
            let approval = [("native_id", key.as_str()), ("decision", "accept"), ("decision_source", "prompt")];
            session.event(out, &key, event::APPROVAL, approval.map(|(name, value)| (name.into(), value.into())).into());
        }
        session.result(out, key, Answer { duration_ms: call["duration_ms"].count(), ..answer });
    }
}

fn success(response: &Value) -> Answer {
    let output = match response["stdout"].as_str() {
        Some(stdout) => format!("{stdout}{}", response["stderr"].words()),
        None => response.words(),
    };
    let details = details([
        ("timed_out_after_ms", &response["timedOutAfterMs"]),
        ("backgrounded_by_user", &response["backgroundedByUser"]),
    ]);
    Answer { is_error: Some(false), details, ..Answer::of(output) }
}
