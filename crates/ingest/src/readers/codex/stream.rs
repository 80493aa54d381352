//! The output of `codex exec --json`. It has no times, model or prompt, and lacks some refused calls.

use std::collections::HashMap;

use failstream_model::{Details, Request, action, digest, event, log_rank};
use serde_json::{Value, json};

use super::{AGENT, output};
use crate::Error;
use crate::fields::{Fields, details};
use crate::input::Input;
use crate::readers::Format;
use crate::readers::session::Session;
use crate::readers::tools::{Answer, Tool, command_line};
use crate::record::Record;
use crate::recorder::Recorder;

pub const FORMAT: Format = Format::new("codex-exec", recognizes, read);

fn recognizes(record: &Record) -> bool {
    record.has("thread_id") && record.get("type") == "thread.started"
}

fn read(input: &mut Input, out: &mut Recorder) -> Result<(), Error> {
    let mut session = None;
    // Item ids start again when a thread is resumed, so a key is a digest of all that came before.
    let mut history = 0;
    let mut open = HashMap::new();
    let is_event = |record: &Record| record.string("type").is_some_and(|kind| kind.contains('.'));
    input.each_record(out, is_event, |record, out| {
        let line = record.value();
        history = digest(&format!("{history} {line}"));
        let key = format!("{history:x}");
        if let Some(thread_id) = line["thread_id"].text().filter(|_| recognizes(record)) {
            session = Some(Session::new(AGENT, thread_id, log_rank::PARTIAL));
            open.clear();
        }
        let Some(session) = &mut session else { return out.tally.unknown_records += 1 };
        session.at(out, record.line, None);
        match line["type"].text().unwrap_or_default() {
            "turn.started" => session.event(out, key, event::PROMPT, Details::new()),
            "turn.completed" => {
                // Its usage is a sum over requests, and no context's size.
                let request = Request {
                    request_id: session.id(&key),
                    kind: Some("turn".to_owned()),
                    ..super::usage(&line["usage"])
                };
                out.request(&session.origin, request);
                session.event(out, key, event::TURN_END, Details::new());
            }
            "turn.failed" => {
                session.event(out, key, event::API_ERROR, details([("message", &line["error"]["message"])]))
            }
            kind @ ("item.started" | "item.completed") => {
                let item = &line["item"];
                let Some(tool) = tool(item, out) else { return };
                let native_id = item["id"].scalar();
                let key = open.remove(&native_id).unwrap_or_else(|| {
                    session.call(out, &key, native_id.clone(), tool);
                    key
                });
                if kind == "item.started" {
                    open.insert(native_id, key);
                } else {
                    session.result(out, key, answer(item));
                }
            }
            "thread.started" | "item.updated" | "error" => {}
            _ => out.tally.unknown_records += 1,
        }
    })
}

fn tool(item: &Value, out: &mut Recorder) -> Option<Tool> {
    Some(match item["type"].text().unwrap_or_default() {
        kind @ "command_execution" => {
            let line = item["command"].words();
            let words = shell_words::split(&line)
                .ok()
                .filter(|words| matches!(&words[..], [_, flag, _] if flag.ends_with('c')));
            Tool::shell(kind, &words.and_then(|words| command_line(&words.into())).unwrap_or(line))
        }
        kind @ "file_change" => {
            // The patch itself is left out, so two changes of one file cannot be compared.
            let mut tool = Tool::new(kind, action::EDIT, Value::Null);
            tool.call.paths = item["changes"].list().iter().filter_map(|change| change["path"].scalar()).collect();
            tool
        }
        "mcp_tool_call" => {
            let name = format!("mcp__{}__{}", item["server"].words(), item["tool"].words());
            Tool::new(&name, action::OTHER, item["arguments"].clone())
        }
        kind @ "web_search" => Tool::named(kind, json!({ "query": item["query"] })),
        "collab_tool_call" => super::tools::tool(&item["tool"].words(), Value::Null),
        "agent_message" | "reasoning" | "todo_list" | "error" => return None,
        _ => {
            out.tally.unknown_records += 1;
            return None;
        }
    })
}

fn answer(item: &Value) -> Answer {
    let texts = [&item["aggregated_output"], &item["error"]["message"], &item["result"]["content"]];
    let output = texts.into_iter().find(|text| !text.is_null()).map(Value::words);
    Answer { output, ..output::status(item).unwrap_or_default() }
}
