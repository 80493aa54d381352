//! Gemini CLI's sessions, as one JSON object or as JSONL.
//!
//! JSONL writes a message again as its calls finish, and can rewind or replace the history. Calls
//! that ran are kept whatever became of their message, each with the first result that it had.
//!
//! `--session-file` copies messages into a new session under their ids, so rows are named after their message.

mod output;
pub mod stream;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use failstream_model::{Details, Micros, Request, event, log_rank};
use serde_json::Value;

use self::output::answer;
use super::Format;
use super::session::{Session, cached_within, is_unique};
use super::tools::{Answer, Dialect, Tool};
use crate::fields::{Fields, detail, details};
use crate::input::Input;
use crate::record::Record;
use crate::recorder::Recorder;
use crate::{Error, beside};

const AGENT: &str = "gemini";

pub const FORMAT: Format = Format {
    is_companion: |path| path.ends_with("tool-outputs"),
    usual_paths: |folders| {
        let Some(home) = folders.get("GEMINI_CLI_HOME", "") else { return Vec::new() };
        beside::entries(&home.join(".gemini/tmp")).iter().map(|project| project.join("chats")).collect()
    },
    dialect: Some(&Dialect { names: &[AGENT, "gemini-cli"], tool: Tool::named, answer }),
    ..Format::new(AGENT, recognizes, read)
};

/// The client adds the calls of a reply without text to the message before it. Those of one batch
/// are stamped together, so a longer gap is another step.
const BATCH_MICROS: Micros = 1_000_000;

fn recognizes(record: &Record) -> bool {
    record.has("sessionId") && record.has("projectHash")
}

fn read(input: &mut Input, out: &mut Recorder) -> Result<(), Error> {
    let mut chat = None;
    let path = input.path;
    let is_record = |record: &Record| recognizes(record) || (record.has("type") && record.has("timestamp"));
    input.each_record(out, is_record, |record, out| {
        if recognizes(record) {
            chat = Some(Chat::new(record, path, out));
        }
        let Some(chat) = &mut chat else { return out.tally.unknown_records += 1 };
        if record.has("type") {
            chat.message(record, out);
        } else if recognizes(record) || record.has("$set") {
            let messages = [record.list("messages"), record.child("$set").list("messages")].concat();
            messages.iter().for_each(|message| chat.message(message, out));
        } else {
            out.tally.unknown_records += u64::from(!record.has("$rewindTo"));
        }
    })
}

struct Chat {
    session: Session,
    id: String,
    /// The keys of the results and events that are recorded.
    seen: HashSet<String>,
    /// The scope of each recorded call. A replaced history may put the call into another message.
    calls: HashMap<String, Option<String>>,
}

impl Chat {
    fn new(header: &Record, path: Option<&Path>, out: &mut Recorder) -> Self {
        let id = header.get("sessionId").words();
        let chats = path.and_then(|path| path.ancestors().take(3).find(|folder| folder.ends_with("chats")));
        let folder = path.and_then(Path::parent).filter(|folder| chats.is_some_and(|chats| chats != *folder));
        let parent = folder.map_or(id.as_str(), beside::name).to_owned();
        let mut session =
            Session::new(AGENT, &id, log_rank::NATIVE).within((header.get("kind") == "subagent").then_some(parent));
        session.cwd =
            chats.and_then(Path::parent).and_then(project_root).or_else(|| header.get("directories")[0].scalar());
        let hash: String = header.get("projectHash").words().chars().take(12).collect();
        session.at(out, header.line, header.get("startTime").time()).details =
            detail("project", &format!("{AGENT}:{hash}"));
        Self { session, id, seen: HashSet::new(), calls: HashMap::new() }
    }

    fn message(&mut self, record: &Record, out: &mut Recorder) {
        let message = record.value();
        let key = message["id"].scalar().unwrap_or_else(|| format!("line-{}", record.line));
        self.session.at(out, record.line, message["timestamp"].time());
        // The client's opening message has the same id in every session.
        let time = self.session.origin.time.filter(|_| message["type"] == "user").unwrap_or_default();
        self.session.scope = Some(if is_unique(&key) { format!("{key}@{time}") } else { self.id.clone() });
        let text = message["content"].words();
        let (kind, fields) = match message["type"].text().unwrap_or_default() {
            "gemini" | "model" => return self.reply(&key, record, &message, out),
            "user" if message["content"].list().iter().any(|part| !part["functionResponse"].is_null()) => {
                return message["content"].list().iter().for_each(|part| self.refusal(&part["functionResponse"], out));
            }
            "user" if is_injected(&text) || self.session.origin.delegate_id.is_some() => {
                (event::NOTICE, Details::new())
            }
            "user" => (event::PROMPT, Details::new()),
            "error" => (event::API_ERROR, detail("message", &text)),
            "info" | "warning" => match client_note(&text) {
                Some(note) => note,
                None => return,
            },
            _ => return out.tally.unknown_records += 1,
        };
        if self.seen.insert(format!("event {key}")) {
            self.session.event(out, key, kind, fields);
        }
    }

    fn reply(&mut self, key: &str, record: &Record, message: &Value, out: &mut Recorder) {
        let tokens = &message["tokens"];
        let mut request = cached_within(&tokens["input"], &tokens["cached"], &tokens["output"]);
        request.output_tokens = request.output_tokens.map(|output| output + tokens["thoughts"].count().unwrap_or(0));
        self.session.request(out, key, Request { model: message["model"].scalar(), ..request });
        let mut previous = None;
        for (index, (place, call)) in record.list("toolCalls").iter().zip(message["toolCalls"].list()).enumerate() {
            let time = call["timestamp"].time().or(message["timestamp"].time());
            if time.zip(previous).is_some_and(|(time, previous)| time - previous > BATCH_MICROS) {
                self.session.request_id = Some(self.session.id(format_args!("{key}:{index}")));
            }
            previous = time;
            self.session.at(out, place.line, time);
            self.call(call["id"].scalar().unwrap_or_else(|| format!("{key}:call-{index}")), call, out);
        }
    }

    fn call(&mut self, key: String, call: &Value, out: &mut Recorder) {
        let tool = Tool::named(&call["name"].words(), call["args"].clone());
        let action = tool.call.action.clone();
        if !self.calls.contains_key(&key) {
            self.calls.insert(key.clone(), self.session.scope.clone());
            self.session.call(out, &key, call["id"].scalar(), tool);
        }
        let status = call["status"].text().unwrap_or_default();
        if !matches!(status, "success" | "error" | "cancelled") || !self.seen.insert(format!("result {key}")) {
            return;
        }
        // The list may hold the responses of the whole batch.
        let mut responses = call["result"].list().iter().map(|part| &part["functionResponse"]);
        let own = responses
            .find(|response| response.is_object() && (response["id"].is_null() || response["id"] == call["id"]));
        let text = own.map_or(&call["resultDisplay"], |own| own["response"].first(&["error", "output"])).words();
        let mut answer = Answer { is_error: Some(status != "success"), ..answer(&action, text) };
        answer.details.extend(details([("status", &call["status"]), ("delegate_id", &call["agentId"])]));
        if own.is_none() && status == "success" {
            answer.output = None;
        }
        self.result(key, answer, out);
    }

    /// In an editor, a call that is refused stays `scheduled`, and only the message to the model tells of it.
    fn refusal(&mut self, response: &Value, out: &mut Recorder) {
        let known = response["id"].scalar().filter(|key| self.calls.contains_key(key));
        if let Some((key, error)) = known.zip(response["response"]["error"].text())
            && self.seen.insert(format!("result {key}"))
        {
            let action = Tool::named(&response["name"].words(), Value::Null).call.action;
            self.result(key, Answer { is_error: Some(true), ..answer(&action, error.to_owned()) }, out);
        }
    }

    fn result(&mut self, key: String, answer: Answer, out: &mut Recorder) {
        let scope = std::mem::replace(&mut self.session.scope, self.calls[&key].clone());
        self.session.untimed_result(out, key, answer);
        self.session.scope = scope;
    }
}

fn is_injected(text: &str) -> bool {
    ["System: ", "<session_context>", "<state_snapshot>"].iter().any(|start| text.starts_with(start))
}

fn client_note(text: &str) -> Option<(&'static str, Details)> {
    Some(
        if text.starts_with("Context compressed from") || text.contains("conversation approached the input token limit")
        {
            (event::COMPACTION, detail("trigger", "auto"))
        } else if text.contains("might exceed the context window limit") {
            (event::API_ERROR, detail("message", text))
        } else if text.starts_with("Request cancelled") {
            (event::INTERRUPT, Details::new())
        } else if text.starts_with("A potential loop was detected") {
            (event::NOTICE, detail("tag", "loop-detected"))
        } else {
            return None;
        },
    )
}

/// A log does not say where it ran. The client notes that in the project's folder, and in a register.
fn project_root(project: &Path) -> Option<String> {
    let registered = || {
        let register = beside::json(&project.parent()?.with_file_name("projects.json"));
        let mut projects = register["projects"].as_object()?.iter();
        projects.find(|(_, name)| *name == beside::name(project)).map(|(path, _)| path.clone())
    };
    beside::text(&project.join(".project_root")).map(|root| root.trim().to_owned()).or_else(registered)
}
