//! One message of OpenCode. In 1.x its parts are kept apart from it; in 2.x they are its `content`.

use std::collections::HashMap;

use failstream_model::{Details, Micros, Request, event};
use serde_json::Value;

use crate::fields::{Fields, detail, details};
use crate::readers::session::Session;
use crate::readers::tools::{Answer, Tool};
use crate::recorder::Recorder;

/// The messages and parts that say nothing that is stored. `step-finish` repeats its message's usage.
const PASSED_OVER: &str = "text reasoning file step-start step-finish snapshot patch agent subtask system skill \
    agent-switched model-switched location-switched idle";

/// Names the messages of a session. A fork copies them under new ids but keeps their times, so a
/// message is known by its own time and that of the session's first.
#[derive(Default)]
pub struct Keys {
    first: Option<Micros>,
    repeats: HashMap<String, u32>,
}

impl Keys {
    pub fn new<'a>(messages: impl IntoIterator<Item = &'a Value>) -> Self {
        let first = messages.into_iter().find(|info| matches!(role(info), "user" | "assistant"));
        Self { first: first.and_then(created), repeats: HashMap::new() }
    }

    /// Sets the session's scope too. Delegates start side by side, and are not forked.
    fn of(&mut self, session: &mut Session, line: i64, info: &Value) -> String {
        let times = self.first.zip(created(info)).filter(|_| session.origin.delegate_id.is_none());
        let Some((first, own)) = times else {
            session.scope = Some(session.origin.delegate_id.as_ref().unwrap_or(&session.origin.session_id).clone());
            return info["id"].scalar().unwrap_or_else(|| format!("line-{line}"));
        };
        session.scope = Some(first.to_string());
        let key = format!("{}-{own}", role(info));
        let repeats = self.repeats.entry(key.clone()).and_modify(|count| *count += 1).or_default();
        format!("{key}-{repeats}")
    }
}

fn role(info: &Value) -> &str {
    info.first(&["role", "type"]).text().unwrap_or_default()
}

fn created(info: &Value) -> Option<Micros> {
    info["time"]["created"].time().filter(|&time| time > 0)
}

pub fn read(session: &mut Session, keys: &mut Keys, line: i64, info: &Value, parts: &[Value], out: &mut Recorder) {
    let key = keys.of(session, line, info);
    let created = info["time"]["created"].time();
    session.cwd = info["path"]["cwd"].scalar().or(session.cwd.take());
    let thread = session.at(out, line, created);
    thread.delegate_type = thread.delegate_id.as_ref().and(info["agent"].scalar()).or(thread.delegate_type.take());
    match role(info) {
        "assistant" => session.request(out, &key, request(info)),
        "user" | "synthetic" | "shell" => {
            let is_typed =
                info["role"] == "user" && parts.iter().any(|part| part["type"] == "text" && part["synthetic"] != true);
            let is_prompt = (is_typed || info["type"] == "user") && session.origin.delegate_id.is_none();
            session.event(out, &key, if is_prompt { event::PROMPT } else { event::NOTICE }, Details::new());
        }
        "compaction" if info["status"] == "completed" => {
            session.event(out, &key, event::COMPACTION, details([("trigger", &info["reason"])]));
        }
        "compaction" => {}
        other => out.pass_over(other, PASSED_OVER),
    }
    for (index, part) in parts.iter().chain(info["content"].list()).enumerate() {
        session.at(out, line, created);
        match part["type"].text().unwrap_or_default() {
            "tool" => call(session, &key, index, part, out),
            "compaction" => {
                let trigger =
                    part["auto"].flag().map(|is_auto| detail("trigger", if is_auto { "auto" } else { "manual" }));
                session.event(out, &key, event::COMPACTION, trigger.unwrap_or_default());
            }
            "retry" => session.event(
                out,
                format_args!("{key}:{index}"),
                event::API_RETRY,
                details([("attempt", &part["attempt"])]),
            ),
            other => out.pass_over(other, PASSED_OVER),
        }
    }
    let error = &info["error"];
    if let Some(name) = error.first(&["name", "type"]).text() {
        session.at(out, line, info["time"]["completed"].time().or(created));
        let kind = if matches!(name, "MessageAbortedError" | "aborted") { event::INTERRUPT } else { event::API_ERROR };
        let message = &error.get("data").unwrap_or(error)["message"];
        session.event(out, &key, kind, details([("api_error", &name.into()), ("message", message)]));
    }
}

fn request(info: &Value) -> Request {
    let tokens = &info["tokens"];
    // Later versions leave reasoning out of `output`. Where there is a total, it shows which this is.
    let others = [&tokens["input"], &tokens["output"], &tokens["cache"]["read"], &tokens["cache"]["write"]];
    let is_within = tokens["total"].count() == Some(others.into_iter().filter_map(Value::count).sum());
    let reasoning = tokens["reasoning"].count().filter(|_| !is_within).unwrap_or(0);
    Request {
        model: info["modelID"].scalar().or_else(|| info["model"].first(&["id", "modelID"]).scalar()),
        input_tokens: tokens["input"].count(),
        cache_read_tokens: tokens["cache"]["read"].count(),
        cache_write_tokens: tokens["cache"]["write"].count(),
        output_tokens: tokens["output"].count().map(|output| output + reasoning),
        stop_reason: info["finish"].scalar(),
        ..Request::default()
    }
}

fn call(session: &mut Session, message: &str, index: usize, part: &Value, out: &mut Recorder) {
    let (state, line) = (&part["state"], session.origin.line);
    let native_id = part.first(&["callID", "id"]).scalar();
    let key = format!("{message}:{}", native_id.clone().unwrap_or_else(|| index.to_string()));
    let times = if state["time"].is_object() { &state["time"] } else { &part["time"] };
    let mut tool = Tool::named(&part.first(&["tool", "name"]).words(), state["input"].clone());
    tool.call.timeout_ms = state["input"]["timeout"].count();
    session.at(out, line, times.first(&["start", "created"]).time().or(session.origin.time));
    session.call(out, &key, native_id, tool);
    if state["status"] != "completed" && state["status"] != "error" {
        return;
    }
    let (error, metadata) = (&state["error"], &state["metadata"]);
    let text =
        if error.is_null() { state.first(&["output", "content"]) } else { error.get("message").unwrap_or(error) };
    let text = text.words();
    // The client stores our plugin's note as a part of the tool's output.
    let own = text.rsplit_once(&format!("\n\n{} ", failstream_model::MARKER)).filter(|(_, note)| !note.contains('\n'));
    let answer = Answer {
        is_error: Some(state["status"] == "error"),
        exit_code: metadata["exit"].exit_code(),
        details: details([
            ("error_type", &error["type"]),
            ("timed_out", &metadata["timeout"]),
            ("delegate_id", &metadata["sessionId"]),
        ]),
        ..Answer::of(own.map_or(&*text, |(output, _)| output).to_owned())
    };
    session.at(out, line, times.first(&["end", "completed"]).time());
    session.result(out, key, answer);
}
