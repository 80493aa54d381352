//! V0 events: actions, and the observations whose `cause` they are.

use failstream_model::{Details, action, event};
use serde_json::Value;

use super::{observed, tool};
use crate::fields::{Fields, detail, details};
use crate::readers::session::{Session, api_request};
use crate::readers::tools::{Answer, Tool};
use crate::record::Record;
use crate::recorder::Recorder;

pub fn is_event(record: &Record) -> bool {
    let has_half = |kind, body| record.string(kind).is_some() && record.has(body);
    record.has("id")
        && record.has("source")
        && (has_half("action", "args") || has_half("observation", "extras") || has_half("observation", "content"))
}

pub fn read(session: &mut Session, key: &str, event: &Value, out: &mut Recorder) {
    let (kind, fields) = match (event["action"].text(), event["observation"].text()) {
        (Some("message"), _) if event["source"] == "user" => (event::PROMPT, Details::new()),
        (Some("condensation"), _) | (_, Some("condense")) => (event::COMPACTION, detail("trigger", "auto")),
        (Some("message" | "system" | "recall" | "change_agent_state" | "condensation_request" | "null"), _) => return,
        (Some(_), _) if event["source"] == "user" => (event::NOTICE, Details::new()),
        (Some(kind), _) => return call(session, key, kind, event, out),
        (_, Some("recall" | "null")) => return,
        (_, Some("agent_state_changed")) => match event["extras"]["agent_state"].text() {
            Some("paused" | "stopped") => (event::INTERRUPT, Details::new()),
            Some("error") => (event::RUN_END, details([("reason", &event["extras"]["reason"])])),
            _ => return,
        },
        (_, Some(kind)) if event["cause"].is_number() => {
            let extras = &event["extras"];
            let mut answer = observed(event["content"].words(), &extras["metadata"], &extras["exit_code"]);
            answer.details.extend(details([("is_rejected", &(kind == "user_rejected").then_some(true).into())]));
            return session.result(out, &event["cause"], Answer { is_error: Some(kind == "error"), ..answer });
        }
        (_, Some("error")) => (event::API_ERROR, details([("message", &event["content"])])),
        _ => return out.tally.unknown_records += 1,
    };
    session.event(out, key, kind, fields);
}

fn call(session: &mut Session, key: &str, kind: &str, event: &Value, out: &mut Recorder) {
    // An observation repeats this, and `llm_metrics` has only running totals.
    let metadata = &event["tool_call_metadata"];
    let response = &metadata["model_response"];
    session.request(out, response["id"].text().unwrap_or(key), api_request(response));
    let (name, input) = (metadata["function_name"].text().unwrap_or(kind), event["args"].clone());
    let mut tool = match kind {
        "run" => tool("execute_bash", input),
        "read" => Tool::new(name, action::READ, input),
        "edit" | "write" => Tool::new(name, action::EDIT, input),
        "browse" => Tool::new(name, action::FETCH, input),
        _ => tool(name, input),
    };
    tool.call.tool = name.to_owned();
    session.call(out, key, metadata["tool_call_id"].scalar(), tool);
}
