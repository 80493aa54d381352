//! V1 events. A result names its action by the event's id, and most also by the model's call id.

use failstream_model::{Details, Request, event};
use serde_json::Value;

use super::{observed, tool};
use crate::fields::{Fields, detail, details};
use crate::readers::session::{Session, is_unique};
use crate::readers::tools::Answer;
use crate::record::Record;
use crate::recorder::Recorder;

const PASSED_OVER: &str =
    "SystemPromptEvent ConversationStateUpdateEvent CondensationRequest CondensationSummaryEvent TokenEvent";

pub fn is_event(record: &Record) -> bool {
    let is_kind = |kind: String| {
        ["Event", "Observation", "Condensation", "CondensationRequest"].iter().any(|end| kind.ends_with(end))
    };
    record.has("timestamp") && record.has("id") && record.string("kind").is_some_and(is_kind)
}

pub fn read(session: &mut Session, key: &str, event: &Value, out: &mut Recorder) {
    let (kind, fields) = match event["kind"].text().unwrap_or_default() {
        "ActionEvent" => return call(session, key, event, out),
        kind @ ("ObservationEvent" | "AgentErrorEvent" | "UserRejectObservation") => {
            return result(session, kind, event, out);
        }
        "MessageEvent" if event["source"] == "user" => (event::PROMPT, Details::new()),
        "MessageEvent" => return,
        "Condensation" => (event::COMPACTION, detail("trigger", "auto")),
        "PauseEvent" | "InterruptEvent" => (event::INTERRUPT, Details::new()),
        "ConversationErrorEvent" if event["code"] == "MaxIterationsReached" => {
            (event::RUN_END, details([("reason", &event["code"])]))
        }
        "ConversationErrorEvent" => {
            (event::API_ERROR, details([("api_error", &event["code"]), ("message", &event["detail"])]))
        }
        _ if event["key"] == "execution_status" && event["value"] == "stuck" => {
            (event::RUN_END, detail("reason", "stuck"))
        }
        other => return out.pass_over(other, PASSED_OVER),
    };
    session.event(out, key, kind, fields);
}

/// The model's id where it is unique, since an `AgentErrorEvent` has no other.
fn call_key(event: &Value, action_id: Option<String>) -> Option<String> {
    let call_id = event["tool_call_id"].scalar();
    call_id.clone().filter(|id| is_unique(id)).or(action_id).or(call_id)
}

fn call(session: &mut Session, key: &str, event: &Value, out: &mut Recorder) {
    session.request(out, event["llm_response_id"].text().unwrap_or(key), Request::default());
    let asked = &event["tool_call"];
    let input = if event["action"].is_object() {
        event["action"].clone()
    } else {
        asked.get("function").unwrap_or(asked)["arguments"].unquoted()
    };
    let tool = tool(event["tool_name"].text().unwrap_or("unknown"), input);
    session.call(out, call_key(event, Some(key.to_owned())).unwrap_or_default(), event["tool_call_id"].scalar(), tool);
}

fn result(session: &Session, kind: &str, event: &Value, out: &mut Recorder) {
    let Some(key) = call_key(event, event["action_id"].scalar()) else { return };
    let seen = &event["observation"];
    let answer = match kind {
        "AgentErrorEvent" => Answer { is_error: Some(true), ..Answer::of(event["error"].words()) },
        "UserRejectObservation" => Answer {
            details: details([("is_rejected", &true.into()), ("rejected_by", &event["rejection_source"])]),
            ..Answer::of(event["rejection_reason"].words())
        },
        _ => Answer {
            is_error: Some(seen["is_error"] == true || seen["error"] == true),
            ..observed(seen.first(&["content", "output"]).words(), &seen["metadata"], &seen["exit_code"])
        },
    };
    session.result(out, key, answer);
}
