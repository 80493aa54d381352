//! Harbor's Agent Trajectory Interchange Format. It has no field for how a call ended, so the text
//! of a result is read in the dialect of the agent that it names.

use std::path::Path;

use failstream_model::{Details, Request, digest, event, log_rank};
use serde_json::{Value, json};

use super::Format;
use super::session::{Session, cached_within, is_unique, run_id};
use super::tools::{Answer, COMMON, Dialect, agent_name};
use crate::fields::{Fields, detail};
use crate::input::Input;
use crate::record::Record;
use crate::recorder::Recorder;
use crate::{Error, beside};

pub const FORMAT: Format = Format::new("atif", recognizes, read);

const MAX_DEPTH: usize = 16;

fn recognizes(record: &Record) -> bool {
    record.string("schema_version").is_some_and(|version| version.starts_with("ATIF-v"))
}

fn read(input: &mut Input, out: &mut Recorder) -> Result<(), Error> {
    let path = input.path;
    input.each_record(out, recognizes, |trajectory, out| {
        let main_text = path.and_then(|path| main_file(path, out));
        let main = main_text.as_ref().map(|(text, _)| Record::new(1, text)).filter(recognizes);
        let is_delegate = main.is_some() && main_text.as_ref().is_some_and(|(_, is_delegate)| *is_delegate);
        let main = main.as_ref().unwrap_or(trajectory);
        let given = main.string("session_id");
        let name = given.clone().or_else(|| main.string("trajectory_id"));
        let run = Run {
            id: given.clone().filter(|id| is_unique(id)).unwrap_or_else(|| run_id(name.as_deref(), &mark(main))),
            agent: main
                .child("agent")
                .string("name")
                .as_deref()
                .and_then(agent_name)
                .unwrap_or_else(|| "atif".to_owned()),
            given,
        };
        let own_name = || trajectory.string("trajectory_id").or_else(|| Some(beside::name(path?).to_owned()));
        run.trajectory(trajectory, own_name().filter(|_| is_delegate), 0, out);
    })
}

/// The text of the trajectory that this file continues or serves, and whether it is a delegate's.
/// A path in a log is never followed: the file looks for its own name in the usual main file.
fn main_file(path: &Path, out: &mut Recorder) -> Option<(String, bool)> {
    let name = beside::name(path);
    if let Some((stem, rest)) = name.rsplit_once(".cont-") {
        out.follow(rest.split('.').next()?.parse().ok()?);
        return Some((beside::text(&path.with_file_name(format!("{stem}.json")))?, false));
    }
    path.ancestors().skip(1).take(2).find_map(|folder| {
        let relative = path.strip_prefix(folder).ok()?.to_str().filter(|relative| *relative != "trajectory.json")?;
        let text = beside::text(&folder.join("trajectory.json"))?;
        (name.starts_with("trajectory.summarization-") || text.contains(&json!(relative).to_string()))
            .then_some((text, true))
    })
}

/// A session id may be shared by several files, or be missing.
fn mark(trajectory: &Record) -> i64 {
    let steps = trajectory.list("steps");
    let timed = steps.iter().find(|step| step.has("timestamp"));
    let content = timed.map_or_else(|| trajectory.get("steps"), Record::value);
    digest(&json!([trajectory.get("trajectory_id"), content]).to_string())
}

struct Run {
    id: String,
    given: Option<String>,
    agent: String,
}

impl Run {
    fn trajectory(&self, trajectory: &Record, delegate_id: Option<String>, depth: usize, out: &mut Recorder) {
        let agent = trajectory.child("agent");
        let mut session = Session::new(&self.agent, &self.id, log_rank::CONVERTED);
        session.scope = Some(format!("{}:{:x}", self.id, mark(trajectory)));
        session.version = agent.string("version");
        let extra = agent.get("extra");
        session.cwd = extra["cwd"].scalar().or_else(|| extra["cwds"][0].scalar());
        for (place, record) in trajectory.list("steps").iter().enumerate() {
            let step = record.value();
            if step["is_copied_context"] == true {
                continue;
            }
            let sidechain = (step["extra"]["is_sidechain"] == true)
                .then(|| step["extra"]["agent_id"].scalar().unwrap_or("sidechain".into()));
            session.origin.delegate_id = delegate_id.clone().or(sidechain);
            session.at(out, record.line, step["timestamp"].time()).run_id = self.given.clone();
            let context = &step["extra"]["context_management"];
            match (step["source"].text(), context["type"].text()) {
                (_, Some("compaction")) => session.event(out, place, event::COMPACTION, detail("trigger", "auto")),
                (_, Some("pruning")) => session.event(out, place, event::PRUNING, Details::new()),
                (Some("agent"), _) => {
                    let model = step["model_name"].scalar().or_else(|| agent.string("model_name"));
                    session.request(out, place, Request { model, ..request(&step) });
                    calls(&mut session, place, &step, super::dialect(&self.agent).unwrap_or(&COMMON), out);
                }
                (Some("user"), _) if session.origin.delegate_id.is_none() => {
                    session.event(out, place, event::PROMPT, Details::new())
                }
                (Some("user" | "system"), _) => session.event(out, place, event::NOTICE, Details::new()),
                _ => out.tally.unknown_records += 1,
            }
        }
        for (place, embedded) in
            trajectory.list("subagent_trajectories").iter().enumerate().filter(|_| depth < MAX_DEPTH)
        {
            let id = embedded.string("trajectory_id").unwrap_or_else(|| format!("{depth}.{place}"));
            self.trajectory(embedded, Some(id), depth + 1, out);
        }
    }
}

fn request(step: &Value) -> Request {
    let metrics = &step["metrics"];
    let request = cached_within(&metrics["prompt_tokens"], &metrics["cached_tokens"], &metrics["completion_tokens"]);
    // The sum over several requests is no context's size.
    let is_sum = step["llm_call_count"].count().is_some_and(|count| count > 1);
    if is_sum { Request { output_tokens: request.output_tokens, ..Request::default() } } else { request }
}

fn calls(session: &mut Session, place: usize, step: &Value, dialect: &Dialect, out: &mut Recorder) {
    let (calls, results) = (step["tool_calls"].list(), step["observation"]["results"].list());
    let is_named = |call: &Value| {
        results.iter().any(|result| result["source_call_id"] == call["tool_call_id"] && !call["tool_call_id"].is_null())
    };
    // Results that name no call are paired in order, if they are as many as the calls that lack one.
    let unnamed: Vec<_> = results.iter().filter(|result| result["source_call_id"].is_null()).collect();
    let is_even = unnamed.len() == calls.iter().filter(|call| !is_named(call)).count();
    let mut unnamed = unnamed.into_iter().filter(|_| is_even || calls.len() == 1);
    for (index, call) in calls.iter().enumerate() {
        let (key, tool) =
            (format!("{place}.{index}"), (dialect.tool)(&call["function_name"].words(), call["arguments"].unquoted()));
        let action = tool.call.action.clone();
        session.call(out, &key, call["tool_call_id"].scalar(), tool);
        let own = results.iter().find(|result| is_named(call) && result["source_call_id"] == call["tool_call_id"]);
        let Some(result) = own.or_else(|| unnamed.next()) else { continue };
        let answer = (dialect.answer)(&action, result["content"].words());
        let flag = |holder: &Value| holder["extra"]["tool_result_is_error"].flag();
        // A step's flag cannot say which of several calls failed.
        let is_error =
            flag(result).or_else(|| flag(step).filter(|&failed| !failed || calls.len() == 1)).or(answer.is_error);
        session.untimed_result(out, key, Answer { is_error, ..answer });
    }
}
