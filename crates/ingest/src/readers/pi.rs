//! Pi's sessions. Their entries form a tree, and the calls of all its branches are read.

use std::path::Path;

use failstream_model::{Request, action, event};
use serde_json::Value;

use super::Format;
use super::journal::{self, Journal, Writer, ending_in_code, tokens};
use super::session::run_id;
use super::tools::{Answer, Vocabulary};
use crate::beside;
use crate::fields::{Fields, details};
use crate::record::Record;
use crate::recorder::Recorder;

const AGENT: &str = "pi";

pub const FORMAT: Format = Format {
    usual_paths: |folders| {
        let usual = folders.get("PI_CODING_AGENT_DIR", ".pi/agent").map(|folder| folder.join("sessions"));
        usual.into_iter().chain((folders.variable)("PI_CODING_AGENT_SESSION_DIR")).collect()
    },
    ..Format::new(AGENT, recognizes, journal::read::<Log>)
};

const TOOLS: Vocabulary =
    Vocabulary { actions: &[(action::SEARCH, "find")], arguments: &[("timeout", "timeout_seconds")], noise: &[] };

fn is_header(record: &Record) -> bool {
    record.get("type") == "session" && ["id", "timestamp", "cwd"].iter().all(|name| record.has(name))
}

fn recognizes(record: &Record) -> bool {
    is_header(record) || (record.get("type") == "message" && record.child("message").has("timestamp"))
}

/// A file is named `<time>_<id>.jsonl`, and a fork may name one from another system.
fn id_in_name(path: &str) -> Option<String> {
    Some(path.rsplit(['/', '\\']).next()?.split_once('_')?.1.split_once(".jsonl")?.0.to_owned())
}

struct Log(Writer);

impl Journal for Log {
    fn is_record(record: &Record) -> bool {
        record.has("type") && record.has("timestamp")
    }

    fn starts(record: &Record, is_first: bool) -> bool {
        is_header(record) || (is_first && recognizes(record))
    }

    fn open(first: &Value, path: Option<&Path>, _: &mut Recorder) -> Self {
        let id = first["id"].scalar().filter(|_| first["type"] == "session");
        let id = id.or_else(|| id_in_name(beside::name(path?))).unwrap_or_else(|| run_id(None, first));
        Self(Writer::new(AGENT, &id, None, first["cwd"].scalar()))
    }

    fn record(&mut self, line: i64, entry: &Value, out: &mut Recorder) {
        let time = entry["timestamp"].time();
        let thread = self.0.at(out, line, time);
        // An id has only eight digits, and the first version has none.
        let id = entry["id"].scalar().unwrap_or_else(|| line.to_string());
        let key = format!("{id}-{}", time.unwrap_or_default() / 1000);
        match entry["type"].text().unwrap_or_default() {
            "session" => thread.forked_from = entry["parentSession"].text().and_then(id_in_name),
            "message" => self.message(&key, &entry["message"], out),
            "compaction" => {
                self.0.session.event(out, &key, event::COMPACTION, details([("pre_tokens", &entry["tokensBefore"])]));
            }
            "branch_summary" | "custom_message" => self.0.message(out, &key, false),
            "context_edit" => self.0.mark(out, &key, event::PRUNING),
            other => out.pass_over(other, "model_change thinking_level_change usage custom label session_info"),
        }
        if entry["usage"].is_object() {
            self.0.usage(out, &key, "aside", request(entry));
        }
    }
}

impl Log {
    fn message(&mut self, key: &str, message: &Value, out: &mut Recorder) {
        match message["role"].text().unwrap_or_default() {
            "user" => self.0.message(out, key, true),
            // The first is a command that the person ran.
            "bashExecution" | "custom" | "hookMessage" => self.0.message(out, key, false),
            "assistant" => self.reply(key, message, out),
            "toolResult" => self.0.result(out, &message["toolCallId"], |action| answer(action, message)),
            other => out.pass_over(other, "system"),
        }
    }

    fn reply(&mut self, key: &str, message: &Value, out: &mut Recorder) {
        self.0.step(out, key, request(message));
        for block in message["content"].list() {
            match block["type"].text().unwrap_or_default() {
                "toolCall" => {
                    self.0.call(out, &block["id"], TOOLS.tool(&block["name"].words(), block["arguments"].clone()))
                }
                other => out.pass_over(other, "text thinking"),
            }
        }
        match message["stopReason"].text() {
            Some("aborted") => self.0.mark(out, key, event::INTERRUPT),
            Some("error") => {
                self.0.session.event(out, key, event::API_ERROR, details([("message", &message["errorMessage"])]));
            }
            _ => {}
        }
    }
}

fn request(holder: &Value) -> Request {
    let names = ["input", "cacheRead", "cacheWrite", "output"];
    // A request that was stopped before its usage came is logged with zeros.
    let is_counted = names.iter().any(|name| holder["usage"][name].count() > Some(0));
    let counts = if is_counted { tokens(&holder["usage"], names) } else { Request::default() };
    Request { model: holder["model"].scalar(), stop_reason: holder["stopReason"].scalar(), ..counts }
}

fn answer(action: &str, result: &Value) -> Answer {
    let (text, is_error) = (result["content"].words(), result["isError"].flag());
    let is_failed_command = action == action::SHELL && is_error == Some(true);
    let answer = if is_failed_command { ending_in_code(text, "Command exited with code ") } else { Answer::of(text) };
    Answer { is_error, duration_ms: result["durationMs"].count(), ..answer }
}
