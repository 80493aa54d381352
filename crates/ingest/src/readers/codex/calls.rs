//! Pairs a rollout's calls with their results. A call is held until the token count that names its
//! request, and a command that is still running until a later record gives its exit code.

use std::collections::{BTreeMap, HashMap};

use failstream_model::{action, digest};
use serde_json::Value;

use super::output::{self, PROCESS};
use super::tools;
use crate::fields::{Fields, detail};
use crate::readers::session::{Session, is_unique};
use crate::readers::tools::{Answer, Tool};
use crate::recorder::{Origin, Recorder};

/// The recorder keeps only an output's ends, so a process that prints without end need not fill memory.
const MAX_HELD_OUTPUT_BYTES: usize = 1 << 20;

struct Held {
    origin: Origin,
    key: String,
    native_id: Option<String>,
    tool: Tool,
}

/// A call that has no output yet.
struct Open {
    key: String,
    action: String,
    /// The process that it feeds or polls.
    polls: Option<String>,
    /// What an event has said of its end.
    status: Option<Answer>,
}

struct Running {
    origin: Origin,
    key: String,
    native_id: String,
    answer: Answer,
}

#[derive(Default)]
pub struct Calls {
    approval_policy: Option<String>,
    sandbox: Option<String>,
    step: Vec<Held>,
    is_step_answered: bool,
    open: HashMap<String, Open>,
    /// The code-mode script that is open, to which events of its commands belong.
    script: Option<String>,
    /// By process.
    running: BTreeMap<String, Running>,
    /// How often each call without a unique id was made.
    repeats: HashMap<String, u32>,
}

impl Calls {
    pub fn take_policy(&mut self, turn: &Value) {
        let policy = &turn["approval_policy"];
        self.approval_policy = policy.scalar().or_else(|| policy.is_object().then(|| "granular".to_owned()));
        self.sandbox = turn["sandbox_policy"].first(&["type", "mode"]).scalar();
    }

    /// `place` is the point in the history, which tells calls without a unique id apart, but not from their copies.
    pub fn call(&mut self, kind: &str, item: &Value, place: &str, session: &mut Session, out: &mut Recorder) {
        if self.is_step_answered {
            self.end_step(session, out);
        }
        let name = item["name"].text().unwrap_or(kind.trim_end_matches("_call"));
        let input = item.first(&["arguments", "input", "action"]).unquoted();
        let native_id = item.first(&["call_id", "id"]).scalar();
        let key = native_id.clone().filter(|id| is_unique(id)).unwrap_or_else(|| {
            let key = format!("{place}:{:x}", digest(&format!("{native_id:?} {name} {input}")));
            let repeats = self.repeats.entry(key.clone()).and_modify(|count| *count += 1).or_default();
            format!("{key}:{repeats}")
        });
        let mut tool = tools::tool(name, input);
        tool.call.permission_mode = self.approval_policy.clone();
        tool.call.details.extend(self.sandbox.iter().flat_map(|sandbox| detail("sandbox", sandbox)));
        if matches!(kind, "web_search_call" | "image_generation_call") {
            // The provider runs these, and no output follows.
            let is_error = item["status"].text().map(|status| status == "failed");
            session.untimed_result(out, &key, Answer { is_error, ..Answer::default() });
        } else if let Some(native_id) = &native_id {
            let polls = tool.call.details.remove(PROCESS);
            let open = Open { key: key.clone(), action: tool.call.action.clone(), polls, status: None };
            self.open.insert(native_id.clone(), open);
            self.script = (name == tools::SCRIPT_TOOL).then(|| native_id.clone());
        }
        self.step.push(Held { origin: session.origin.clone(), key, native_id, tool });
    }

    /// Records the held calls, as those of the session's request if it has just named one.
    pub fn end_step(&mut self, session: &mut Session, out: &mut Recorder) {
        if session.request_id.is_none() {
            session.request_id = self.step.first().map(|first| session.id(format_args!("{}:step", first.key)));
        }
        for Held { origin, key, native_id, tool } in self.step.drain(..) {
            session.back_at(origin, |session| session.call(out, key, native_id, tool));
        }
        (session.request_id, self.is_step_answered) = (None, false);
    }

    pub fn output(&mut self, item: &Value, session: &mut Session, out: &mut Recorder) {
        self.is_step_answered = !self.step.is_empty();
        let native_id = item["call_id"].scalar().unwrap_or_default();
        self.script.take_if(|script| *script == native_id);
        let Some(open) = self.open.remove(&native_id) else {
            // Its call is in the history that a fork points to.
            if is_unique(&native_id) {
                session.result(out, native_id, output::answer(action::OTHER, &item["output"]));
            }
            return;
        };
        let mut answer = output::answer(&open.action, item.first(&["output", "tools"]));
        if let Some(status) = open.status {
            end_with(&mut answer, status);
        }
        let process = answer.details.remove(PROCESS);
        if let Some(polled) = open.polls {
            self.poll(&polled, &answer, session, out);
        } else if let Some(process) = process.filter(|_| answer.exit_code.is_none()) {
            let running = Running { origin: session.origin.clone(), key: open.key, native_id, answer };
            let replaced = self.running.insert(process, running);
            return replaced.into_iter().for_each(|running| running.leave(session, out));
        }
        session.result(out, open.key, answer);
    }

    fn poll(&mut self, process: &str, poll: &Answer, session: &Session, out: &mut Recorder) {
        let Some(running) = self.running.get_mut(process) else { return };
        let output = running.answer.output.get_or_insert_default();
        if output.len() < MAX_HELD_OUTPUT_BYTES || poll.exit_code.is_some() {
            output.push_str(poll.output.as_deref().unwrap_or_default());
        }
        if poll.exit_code.is_some()
            && let Some(Running { key, answer, .. }) = self.running.remove(process)
        {
            session.result(out, key, Answer { exit_code: poll.exit_code, ..answer });
        }
    }

    /// An event that says how a call ended, which beats what its output says.
    pub fn status(&mut self, item: &Value, session: &Session, out: &mut Recorder) {
        let Some(status) = output::status(item) else { return };
        let native_id = item.first(&["call_id", "id"]).scalar().unwrap_or_default();
        let process = item["process_id"].scalar();
        let is_its =
            |(id, running): &(&String, &Running)| running.native_id == native_id || Some(*id) == process.as_ref();
        let late = self.running.iter().find(is_its).map(|(process, _)| process.clone());
        if let Some(Running { key, mut answer, .. }) = late.and_then(|process| self.running.remove(&process)) {
            answer.output = item["aggregated_output"].scalar().or(answer.output);
            answer.details.extend(detail("outlived_wait", "true"));
            end_with(&mut answer, status);
            return session.result(out, key, answer);
        }
        let owner = Some(&native_id).filter(|id| self.open.contains_key(*id)).or(self.script.as_ref());
        if let Some(open) = owner.and_then(|id| self.open.get_mut(id)) {
            // Of a script's commands, the first that fails speaks for it.
            open.status = open.status.take().filter(|earlier| earlier.is_error == Some(true)).or(Some(status));
        }
    }

    pub fn finish(&mut self, session: &mut Session, out: &mut Recorder) {
        self.end_step(session, out);
        std::mem::take(&mut self.running).into_values().for_each(|running| running.leave(session, out));
    }
}

impl Running {
    fn leave(mut self, session: &mut Session, out: &mut Recorder) {
        self.answer.details.extend(detail("outlived_wait", "true"));
        session.back_at(self.origin, |session| session.result(out, self.key, self.answer));
    }
}

fn end_with(answer: &mut Answer, status: Answer) {
    answer.exit_code = status.exit_code.or(answer.exit_code);
    answer.is_error = answer.is_error.max(status.is_error);
    answer.details.extend(status.details);
}
