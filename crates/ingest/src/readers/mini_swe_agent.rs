//! mini-swe-agent's trajectories, v1 and v2. Its only tool is a shell.

use std::collections::VecDeque;
use std::sync::LazyLock;

use failstream_model::{Details, event, log_rank};
use regex::Regex;
use serde_json::Value;

use super::Format;
use super::session::{Session, api_request, run_id};
use super::tools::{Answer, Dialect, Tool};
use crate::Error;
use crate::fields::{Fields, details};
use crate::input::Input;
use crate::record::Record;
use crate::recorder::Recorder;

const AGENT: &str = "mini-swe-agent";

pub const FORMAT: Format = Format {
    dialect: Some(&Dialect { names: &[AGENT], tool: Tool::named, answer: |_, text| answer(&text) }),
    ..Format::new(AGENT, recognizes, read)
};

fn recognizes(record: &Record) -> bool {
    record.string("trajectory_format").is_some_and(|format| format.starts_with(AGENT))
        || record.child("info").has("mini_version")
}

fn read(input: &mut Input, out: &mut Recorder) -> Result<(), Error> {
    let stem = input.name_before(".traj");
    input.each_record(out, recognizes, |run, out| read_run(run, run.string("instance_id").or(stem.clone()), out))
}

fn read_run(run: &Record, task: Option<String>, out: &mut Recorder) {
    let info = run.get("info");
    let messages: Vec<_> = run.list("messages").iter().map(|message| (message.line, message.value())).collect();
    let first_reply =
        messages.iter().map(|(_, message)| &message["extra"]).find(|extra| extra["response"]["id"].is_string());
    let mark = first_reply.map_or_else(|| run.get("messages"), Value::clone);
    let mut session = Session::new(AGENT, &run_id(task.as_deref(), &mark), log_rank::NATIVE);
    let environment = &info["config"]["environment"];
    session.cwd = environment["cwd"].scalar();
    session.version = info["mini_version"].scalar();
    let thread = session.at(out, run.line, None);
    (thread.task_id, thread.exit_status) = (task, info["exit_status"].scalar());

    // The harness closes a run with the patch or the reason that it stopped, which is no result.
    let has_closing = info["exit_status"].text().is_some()
        && messages.last().is_some_and(|(_, last)| {
            last["role"] == "exit" || (last["role"] == "user" && result(last).exit_code.is_none())
        });
    let mut waiting = VecDeque::new();
    let mut has_begun = false;
    for (place, (line, message)) in messages[..messages.len() - usize::from(has_closing)].iter().enumerate() {
        let extra = &message["extra"];
        let time = [&extra["timestamp"], &message["timestamp"], &extra["response"]["created"]]
            .into_iter()
            .find_map(Value::time);
        session.at(out, *line, time);
        if message["role"] == "assistant" || extra["actions"].is_array() {
            has_begun = true;
            session.request(out, place, api_request(extra.get("response").unwrap_or(message)));
            waiting.clear();
            for (index, (command, id)) in commands(message).into_iter().enumerate() {
                let (key, mut tool) = (format!("{place}.{index}"), Tool::shell("bash", &command));
                tool.call.timeout_ms = environment["timeout"].count().map(|seconds| seconds * 1000);
                session.call(out, &key, id.clone(), tool);
                waiting.push_back((key, id));
            }
        } else if waiting.is_empty() {
            if message["role"] == "user" {
                let kind = if has_begun { event::NOTICE } else { event::PROMPT };
                session.event(out, place, kind, details([("tag", &extra["interrupt_type"])]));
            }
        } else {
            let id = message.first(&["tool_call_id", "call_id"]).scalar();
            let own = waiting.iter().position(|(_, waiting)| id.is_some() && *waiting == id).unwrap_or(0);
            // One refusal answers all the commands of a step.
            let answered = if extra["interrupt_type"].is_null() { own..own + 1 } else { 0..waiting.len() };
            waiting.drain(answered).for_each(|(key, _)| session.result(out, key, result(message)));
        }
    }
}

/// Each with its id. In text, a reply must have exactly one block, or nothing is run.
fn commands(reply: &Value) -> Vec<(String, Option<String>)> {
    static BLOCK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?s)```(?:bash|mswea_bash_command)\s*\n(.*?)\n```").expect("a valid pattern"));
    if let Some(actions) = reply["extra"]["actions"].as_array() {
        let command = |action: &Value| action.get("command").unwrap_or(action).words();
        return actions.iter().map(|action| (command(action), action["tool_call_id"].scalar())).collect();
    }
    let text = reply["content"].words();
    let blocks: Vec<_> = BLOCK.captures_iter(&text).map(|found| (found[1].trim().to_owned(), None)).collect();
    if blocks.len() == 1 { blocks } else { Vec::new() }
}

/// The wording comes from the configuration's templates, so `extra` beats it.
fn result(message: &Value) -> Answer {
    let extra = &message["extra"];
    let worded = answer(&message.first(&["content", "output"]).words());
    let mut fields: Details = worded.details;
    fields.extend(details([("exception", &extra["exception_info"]), ("interrupt_type", &extra["interrupt_type"])]));
    Answer {
        output: extra["raw_output"].as_str().map(str::to_owned).or(worded.output),
        exit_code: extra["returncode"].exit_code().or(worded.exit_code),
        details: fields,
        ..worded
    }
}

fn answer(text: &str) -> Answer {
    static RESULT: LazyLock<Regex> = LazyLock::new(|| {
        let head = r"^\s*(?:<exception>(.*?)</exception>\s*)?<returncode>(-?[0-9]+)</returncode>\s*";
        Regex::new(&format!(r"(?s){head}(?:<output>\n?)?")).expect("a valid pattern")
    });
    let Some(head) = RESULT.captures(text) else { return Answer::of(text.to_owned()) };
    let output = text[head[0].len()..].trim_end();
    Answer {
        exit_code: head[2].parse().ok(),
        details: details([("exception", &head.get(1).map(|exception| exception.as_str()).into())]),
        ..Answer::of(output.strip_suffix("</output>").unwrap_or(output).to_owned())
    }
}
