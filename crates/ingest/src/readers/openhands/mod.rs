//! OpenHands' event logs, V0 and V1: a list, one file for each event, or an evaluation's `output.jsonl`.

pub mod completions;
mod v0;
mod v1;

use std::path::Path;
use std::sync::LazyLock;

use failstream_model::{action, digest, log_rank};
use regex::Regex;
use serde_json::Value;

use super::Format;
use super::session::{Session, is_unique, run_id};
use super::tools::{Answer, Dialect, Tool};
use crate::fields::{Fields, detail};
use crate::input::Input;
use crate::record::Record;
use crate::recorder::Recorder;
use crate::{Error, beside};

const AGENT: &str = "openhands";
const DIALECT: Dialect = Dialect { names: &[AGENT, "openhands-sdk"], tool, answer };

pub const FORMAT: Format = Format {
    // The first holds the model's key, and the second holds the events again.
    is_companion: |path| matches!(beside::name(path), "base_state.json" | "event_cache"),
    usual_paths: |folders| {
        let conversations =
            folders.home.iter().flat_map(|home| beside::entries(&home.join(".openhands/conversations")));
        conversations.map(|conversation| conversation.join("events")).collect()
    },
    dialect: Some(&DIALECT),
    ..Format::new(AGENT, |record| is_event(record) || listed_events(record).is_some(), read)
};

fn is_event(record: &Record) -> bool {
    v0::is_event(record) || v1::is_event(record)
}

fn listed_events<'a>(record: &Record<'a>) -> Option<Vec<Record<'a>>> {
    let is_evaluated = record.has("instance_id") && record.has("test_result");
    let mut lists = ["history", "items", "events"].into_iter().map(|name| record.list(name));
    lists.find(|list| list.iter().take(4).any(is_event)).or(is_evaluated.then(Vec::new))
}

/// What an evaluation's output and its completion logs both know of a run.
fn evaluated_run(folder: &Path, instance: &str) -> String {
    format!("{AGENT}:{:x}:{instance}", digest(&folder.to_string_lossy()))
}

/// The conversation and the event's number, from `<conversation>/events/[event-]<number>….json`.
fn place_of(path: &Path) -> Option<(String, u32)> {
    let conversation = path.parent().filter(|folder| folder.ends_with("events"))?.parent()?;
    let number = beside::name(path).trim_start_matches("event-").split(['-', '.']).next()?.parse().ok()?;
    let name = beside::name(conversation);
    Some((if is_unique(name) { name.to_owned() } else { run_id(Some(name), &conversation.display()) }, number))
}

/// The first event has the time at which the run began.
fn session_from(first: &Record, task: Option<&str>) -> Session {
    let mark = serde_json::json!([first.get("id"), first.get("timestamp")]);
    Session::new(AGENT, &run_id(task, &mark), log_rank::NATIVE)
}

fn read(input: &mut Input, out: &mut Recorder) -> Result<(), Error> {
    let folder = input.path.and_then(Path::parent);
    let mut loose = input.path.and_then(place_of).map(|(conversation, number)| {
        out.follow(number);
        out.tally.is_fruitful = true;
        Session { forks_keep_keys: true, ..Session::new(AGENT, &conversation, log_rank::NATIVE) }
    });
    input.each_record(out, FORMAT.recognizes, |record, out| {
        let Some(events) = listed_events(record) else {
            return event(loose.get_or_insert_with(|| session_from(record, None)), record, out);
        };
        let task = record.string("instance_id");
        let mut session = session_from(events.iter().find(|event| is_event(event)).unwrap_or(record), task.as_deref());
        let thread = session.at(out, record.line, None);
        thread.run_id = folder.zip(task.as_deref()).map(|(folder, task)| evaluated_run(folder, task));
        thread.task_id = task;
        thread.exit_status = record.string("error");
        let reports = [record.child("report"), record.child("test_result").child("report")];
        thread.resolved = reports.iter().find_map(|report| report.get("resolved").flag());
        events.iter().for_each(|record| event(&mut session, record, out));
    })
}

fn event(session: &mut Session, record: &Record, out: &mut Recorder) {
    let event = record.value();
    let folders = [&event["extras"], &event["observation"]].map(|holder| &holder["metadata"]["working_dir"]);
    session.cwd = folders.into_iter().find_map(Value::scalar).or(session.cwd.take());
    session.at(out, record.line, event["timestamp"].time());
    let key = event["id"].scalar().unwrap_or_else(|| format!("{:x}", digest(record.text)));
    if v0::is_event(record) { v0::read(session, &key, &event, out) } else { v1::read(session, &key, &event, out) }
}

fn tool(name: &str, input: Value) -> Tool {
    // Keys for a command that is running, or no keys, to see more of its output.
    let is_poll = input["is_input"].flag() == Some(true) || input["command"] == "";
    let mut tool = if is_poll { Tool::new(name, action::WAIT, input) } else { Tool::named(name, input) };
    tool.call.timeout_ms = tool.input["timeout"].count().map(|seconds| seconds * 1000);
    tool.without(&["kind", "thought", "confirmation_state"])
}

/// The harness's notes stand in brackets below a command's output.
fn answer(action: &str, text: String) -> Answer {
    static NOTES: LazyLock<Regex> = LazyLock::new(|| {
        let starts = "The command |Command finished|Current working directory|Python interpreter|Your command ";
        Regex::new(&format!(r"(?:(?:^|\n)\[(?:{starts}).*\]\s*)+$")).expect("a valid pattern")
    });
    static EXIT: LazyLock<Regex> = LazyLock::new(|| Regex::new("with exit code (-?[0-9]+)").expect("a valid pattern"));
    let Some(notes) = NOTES.find(&text).filter(|_| matches!(action, action::SHELL | action::WAIT)) else {
        return Answer::of(text);
    };
    Answer {
        exit_code: EXIT.captures(notes.as_str()).and_then(|found| found[1].parse().ok()),
        details: detail("note", notes.as_str().trim()),
        ..Answer::of(text[..notes.start()].to_owned())
    }
}

/// A result in either version's events, with the `metadata` of a command.
fn observed(text: String, metadata: &Value, exit_code: &Value) -> Answer {
    let mut answer = answer(action::SHELL, text);
    answer.exit_code = exit_code.exit_code().or(metadata["exit_code"].exit_code()).or(answer.exit_code);
    answer.details.extend(metadata["suffix"].text().iter().flat_map(|note| detail("note", note.trim())));
    answer
}
