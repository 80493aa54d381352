//! Codex tells its hooks no exit code, no step, and nothing of a call that is refused or still running. Its log does.

use std::path::Path;

use failstream_ingest::{Answer, Fields};
use failstream_model::action;
use memchr::memmem;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::step::Done;
use super::{MAX_HELD, Pass, Watch, log};
use crate::Client;
use crate::facts::{Call, Ending, Outcome};

/// The record of a command's end holds its output.
const SEARCHED_BYTES: u64 = 256 << 10;
const CALLS: [&str; 4] = ["function_call", "custom_tool_call", "local_shell_call", "web_search_call"];
const OUTPUTS: [&str; 3] = ["function_call_output", "custom_tool_call_output", "local_shell_call_output"];

#[derive(Default, Serialize, Deserialize)]
pub struct Reading {
    /// The log has shown a call, so it can be relied on.
    is_followed: bool,
    model: String,
    is_fast: bool,
    totals: String,
    step: Vec<Open>,
    /// The step's request has been counted.
    has_usage: bool,
    /// Commands that have outlived their step.
    running: Vec<Open>,
}

#[derive(Serialize, Deserialize)]
struct Open {
    id: Option<String>,
    /// Where its record is in the log. The state holds no command, since one may hold a secret.
    offset: u64,
    exit_code: Option<i32>,
    process: Option<String>,
    done: Option<Done>,
}

impl Reading {
    pub fn is_followed(&self) -> bool {
        self.is_followed
    }
}

/// Of a command that has just ended.
pub fn exit_code(rollout: &Path, call_id: &str) -> Option<i32> {
    let bytes = log::last_bytes(rollout, SEARCHED_BYTES)?;
    let about_it = bytes.rsplit(|&byte| byte == b'\n').filter(|line| memmem::find(line, call_id.as_bytes()).is_some());
    let mut records = about_it.take(3).filter_map(|line| serde_json::from_slice::<Value>(line).ok());
    records.find_map(|record| status(&record["payload"]).filter(|(id, _)| id == call_id)).map(|(_, code)| code)
}

/// The call that a record reports the end of, and its exit code.
fn status(payload: &Value) -> Option<(String, i32)> {
    let item = if payload["type"] == "item_completed" { &payload["item"] } else { payload };
    let result = &item["result"];
    let has_failed = match item["type"].text()? {
        "patch_apply_end" => item["success"] != true,
        "mcp_tool_call_end" => !result["Err"].is_null() || result["Ok"].first(&["isError", "is_error"]) == true,
        // A command with no exit code never ran, and the client's message says why.
        "exec_command_end" | "CommandExecution" => item["exit_code"].exit_code()? != 0,
        "FileChange" | "McpToolCall" => item["status"] == "failed",
        _ => return None,
    };
    Some((item.first(&["call_id", "id"]).scalar()?, item["exit_code"].exit_code().unwrap_or(has_failed.into())))
}

impl Pass<'_> {
    pub(super) fn rollout_line(&mut self, watch: &mut Watch, offset: u64, line: &[u8]) {
        let Ok(record) = serde_json::from_slice::<Value>(line) else { return };
        let (payload, reading) = (&record["payload"], &mut watch.rollout);
        let id = payload.first(&["call_id", "id"]).scalar();
        match payload["type"].text().or(record["type"].text()).unwrap_or_default() {
            "turn_context" => reading.model = payload["model"].scalar().unwrap_or_default(),
            "thread_settings_applied" => {
                reading.is_fast =
                    matches!(payload["thread_settings"]["service_tier"].text(), Some("fast" | "priority"));
            }
            "token_usage_record" => {
                watch.meter.context_tokens = payload["usage"]["input_tokens"].count();
                reading.has_usage = !reading.step.is_empty();
            }
            "token_count" => self.count_tokens(watch, &payload["info"]),
            "compacted" | "turn_aborted" => watch.counters.hear_message(),
            kind if kind == "user_message" || payload["item"]["type"] == "UserMessage" => {
                self.close(watch);
                watch.counters.start_turn();
                // The person has spoken since.
                self.firings.clear();
            }
            kind if CALLS.contains(&kind) => {
                if reading.has_usage
                    || reading.step.len() == MAX_HELD
                    || reading.step.iter().any(|it| it.done.is_some())
                {
                    self.close(watch);
                }
                let mut open = Open { id, offset, exit_code: None, process: None, done: None };
                if kind == "web_search_call" {
                    let is_error = payload["status"].text().map(|status| status == "failed");
                    open.done = self.end(&mut open, |_| Answer { is_error, ..Answer::default() });
                }
                watch.rollout.is_followed = true;
                watch.rollout.step.push(open);
            }
            kind if OUTPUTS.contains(&kind) => self.output(reading, id, &payload["output"]),
            _ => {
                let Some((id, code)) = status(payload) else { return };
                let item = if payload["item"].is_object() { &payload["item"] } else { payload };
                if self.end_late(reading, |it| it.id.as_ref() == Some(&id), code, item["aggregated_output"].words()) {
                    return;
                }
                // The commands of a script have ids of their own, and the first that fails speaks for it.
                let place = reading.step.iter().position(|it| it.id.as_ref() == Some(&id));
                let place = place.or(reading.step.iter().rposition(|it| it.done.is_none()));
                if let Some(open) = place.map(|place| &mut reading.step[place]) {
                    open.exit_code = open.exit_code.filter(|&code| code != 0).or(Some(code));
                }
            }
        }
        self.close_if_whole(watch);
    }

    /// A result reaches the hook before it reaches the log.
    pub(super) fn answer_in_rollout(&mut self, watch: &mut Watch, call: &Call, ending: &Ending) {
        let open = watch.rollout.step.iter_mut().find(|open| open.id == call.id && open.done.is_none());
        if let Some(open) = open.filter(|_| ending.outcome != Outcome::NoStatus) {
            open.done = self.logged_call(open).map(|call| Done::new(&call, ending, &self.layout));
        }
        self.close_if_whole(watch);
    }

    fn count_tokens(&mut self, watch: &mut Watch, info: &Value) {
        let (total, last, reading) = (&info["total_token_usage"], &info["last_token_usage"], &mut watch.rollout);
        let totals = format!("{}-{}", total["input_tokens"], total["output_tokens"]);
        if totals == reading.totals || total["input_tokens"].count().unwrap_or(0) == 0 {
            return;
        }
        let [input, output, read, written] =
            ["input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens"]
                .map(|name| last[name].count().unwrap_or(0));
        let tokens = [(input - read - written).max(0), output, read, written, 0];
        watch.meter.add(totals.clone(), &reading.model, reading.is_fast, tokens);
        watch.meter.context_window = info["model_context_window"].count();
        (reading.totals, reading.has_usage) = (totals, !reading.step.is_empty());
    }

    fn output(&self, reading: &mut Reading, id: Option<String>, output: &Value) {
        let Some(open) = reading.step.iter_mut().find(|open| open.id == id && open.done.is_none()) else { return };
        let text = output.get("content").unwrap_or(output).words();
        let read = |call: &Call| (Client::Codex.dialect().answer)(call.action(), text.clone());
        open.done = self.end(open, read);
        let Some(call) = self.logged_call(open).filter(|call| call.action() == action::WAIT) else { return };
        let (polled, answer) = (call.row.details.get("process"), read(&call));
        if let Some(code) = answer.exit_code {
            self.end_late(reading, |it| it.process.as_ref() == polled, code, answer.output.unwrap_or_default());
        }
    }

    fn end(&self, open: &mut Open, read: impl Fn(&Call) -> Answer) -> Option<Done> {
        let call = self.logged_call(open)?;
        let answer = read(&call);
        let ending =
            Ending::of(Client::Codex, &call, Answer { exit_code: open.exit_code.or(answer.exit_code), ..answer });
        let done = Done::new(&call, &ending, &self.layout);
        open.process = ending.process.filter(|_| call.action() == action::SHELL);
        Some(done)
    }

    /// A command that outlived its call counts for the step in which it ends. False if there is no such command.
    fn end_late(&self, reading: &mut Reading, is_it: impl Fn(&Open) -> bool, code: i32, output: String) -> bool {
        if let Some(place) = reading.running.iter().position(&is_it) {
            reading.step.insert(0, reading.running.remove(place));
        }
        let Some(open) = reading.step.iter_mut().find(|it| it.process.is_some() && is_it(it)) else { return false };
        open.exit_code = Some(code);
        open.done = self.end(open, |_| Answer::of(output.clone()));
        true
    }

    fn logged_call(&self, open: &Open) -> Option<Call> {
        let event = self.controller.event;
        let record: Value = serde_json::from_slice(&log::line_at(event.transcript.as_deref()?, open.offset)?).ok()?;
        let item = &record["payload"];
        let name = item["name"].text().or(item["type"].text().map(|kind| kind.trim_end_matches("_call")))?;
        let input = item.first(&["arguments", "input", "action"]).unquoted();
        let mut call = Call::new(Client::Codex, open.id.clone(), name, input, &event.cwd);
        call.cwd = call.row.cwd.take().filter(|folder| folder.starts_with('/')).unwrap_or(call.cwd);
        Some(call)
    }

    /// While a command runs, a step lasts until the next one starts.
    fn close_if_whole(&mut self, watch: &mut Watch) {
        let Reading { has_usage, step, running, .. } = &watch.rollout;
        if *has_usage && running.is_empty() && step.iter().all(|open| open.done.is_some() && open.process.is_none()) {
            self.close(watch);
        }
    }

    fn close(&mut self, watch: &mut Watch) {
        let reading = &mut watch.rollout;
        let mut step = std::mem::take(&mut reading.step);
        reading.has_usage = false;
        if step.is_empty() {
            return;
        }
        let calls = step.iter_mut().filter_map(|open| open.done.take()).collect();
        reading.running.extend(step.into_iter().filter(|open| open.process.is_some()));
        reading.running.drain(..reading.running.len().saturating_sub(MAX_HELD));
        self.end_step(watch, calls);
    }
}
