//! The output of `gemini --output-format stream-json`. It gives a result as it was shown to the
//! person, and leaves out a command's exit code.

use std::collections::HashSet;

use failstream_model::{Details, action, event, log_rank};

use super::AGENT;
use crate::Error;
use crate::fields::{Fields, details};
use crate::input::Input;
use crate::readers::Format;
use crate::readers::session::Session;
use crate::readers::tools::{Answer, Tool};
use crate::record::Record;
use crate::recorder::Recorder;

pub const FORMAT: Format = Format::new("gemini-stream", recognizes, read);

fn recognizes(record: &Record) -> bool {
    record.has("session_id") && record.has("timestamp") && record.get("type") == "init"
}

fn read(input: &mut Input, out: &mut Recorder) -> Result<(), Error> {
    let (mut session, mut commands) = (None, HashSet::new());
    let is_event = |record: &Record| record.has("type") && record.has("timestamp");
    input.each_record(out, is_event, |record, out| {
        let line = record.value();
        if recognizes(record) {
            session = Some(Session::new(AGENT, &line["session_id"].words(), log_rank::PARTIAL));
        }
        let Some(session) = &mut session else { return out.tally.unknown_records += 1 };
        session.at(out, record.line, line["timestamp"].time());
        let key = line.first(&["tool_id", "timestamp"]).words();
        match line["type"].text().unwrap_or_default() {
            "message" if line["role"] == "user" => session.event(out, key, event::PROMPT, Details::new()),
            "tool_use" => {
                let tool = Tool::named(&line["tool_name"].words(), line["parameters"].clone());
                commands.extend((tool.call.action == action::SHELL).then(|| key.clone()));
                session.call(out, &key, line["tool_id"].scalar(), tool);
            }
            "tool_result" => {
                let answer = match (line["status"] == "error", commands.remove(&key)) {
                    (true, _) => Answer { is_error: Some(true), ..Answer::of(line["error"]["message"].words()) },
                    (false, true) => Answer::of(line["output"].words()),
                    (false, false) => Answer { is_error: Some(false), ..Answer::default() },
                };
                session.result(out, key, answer);
            }
            "result" if line["status"] == "error" => {
                session.event(out, key, event::API_ERROR, details([("message", &line["error"]["message"])]));
            }
            "result" => session.event(out, key, event::TURN_END, Details::new()),
            other => out.pass_over(other, "init message error"),
        }
    })
}
