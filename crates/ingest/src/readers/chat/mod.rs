//! Lists of OpenAI or Anthropic messages: bare, under a key, or one run after another.
//!
//! Call ids are not unique even within a run, so calls are keyed by their place.

mod messages;

use std::collections::{HashMap, VecDeque};

use failstream_model::log_rank;
use serde_json::Value;

pub use self::messages::{Message, read_messages};
use super::Format;
use super::session::{Session, is_unique, run_id};
use super::tools::COMMON;
use crate::Error;
use crate::fields::Fields;
use crate::input::Input;
use crate::record::Record;
use crate::recorder::Recorder;

pub const FORMAT: Format = Format::new("chat", recognizes, read);

const LIST_NAMES: [&str; 5] = ["fncall_messages", "messages", "traj", "trajectory", "history"];
/// How many conversations a request log may interleave.
const MAX_OPEN_RUNS: usize = 32;

fn is_message(record: &Record) -> bool {
    record.has("role") && ["content", "tool_calls", "function_call"].iter().any(|name| record.has(name))
}

fn message_list<'a>(record: &Record<'a>) -> Option<Vec<Record<'a>>> {
    let wrapped = LIST_NAMES.iter().map(|name| record.list(name));
    wrapped
        .chain([record.items(), record.child("request").list("messages")])
        .find(|list| list.iter().take(3).any(is_message))
}

fn recognizes(record: &Record) -> bool {
    let is_voice_run = record.has("ticks") && record.has("task_id");
    is_message(record)
        || is_voice_run
        || message_list(record).is_some()
        || record.list("simulations").first().is_some_and(recognizes)
}

fn read(input: &mut Input, out: &mut Recorder) -> Result<(), Error> {
    let mut runs = Runs::default();
    let mut loose = Run::default();
    input.each_record(
        out,
        |record| message_list(record).is_some(),
        |record, out| {
            if record.has("role") {
                loose.messages.push(Message::of(record));
            } else if record.has("simulations") {
                record.list("simulations").iter().for_each(|run| runs.add(run, out));
            } else {
                runs.add(record, out);
            }
        },
    )?;
    for run in std::mem::take(&mut runs.open).into_iter().chain([loose]) {
        runs.write(run, out);
    }
    Ok(())
}

#[derive(Default)]
struct Run {
    messages: Vec<Message>,
    /// The fields beside the messages.
    wrapper: Value,
    is_tau_bench: bool,
}

#[derive(Default)]
struct Runs {
    /// The latest runs, which a later request may still continue.
    open: VecDeque<Run>,
    written: HashMap<String, u32>,
}

const WRAPPER_FIELDS: [&str; 12] = [
    "id",
    "session_id",
    "instance_id",
    "task_id",
    "trial",
    "model",
    "resolved",
    "target",
    "reward",
    "reward_info",
    "exit_status",
    "termination_reason",
];

impl Runs {
    fn add(&mut self, record: &Record, out: &mut Recorder) {
        let listed = message_list(record).map(|list| list.iter().map(Message::of).collect());
        let Some(mut messages): Option<Vec<_>> = listed.or_else(|| voice_messages(record)) else {
            return out.tally.unknown_records += 1;
        };
        messages.extend(Message::reply_in(&record.child("response")));
        let wrapper: Value = WRAPPER_FIELDS.into_iter().map(|name| (name, record.get(name))).collect();
        let is_tau_bench = record.has("task_id") && (record.has("traj") || record.has("termination_reason"));
        let mut run = Run { messages, wrapper, is_tau_bench };
        if let Some(earlier) =
            self.open.iter().rposition(|earlier| run.continues(earlier)).and_then(|at| self.open.remove(at))
        {
            // The earlier copies have the usage, and the lines on which each message first stood.
            run.messages.splice(..earlier.messages.len(), earlier.messages);
        }
        self.open.push_back(run);
        if self.open.len() > MAX_OPEN_RUNS
            && let Some(oldest) = self.open.pop_front()
        {
            self.write(oldest, out);
        }
    }

    fn write(&mut self, run: Run, out: &mut Recorder) {
        let Some(first) = run.messages.first() else { return };
        let (wrapper, task) = (&run.wrapper, run.task());
        let own_id = wrapper.first(&["session_id", "id"]).scalar().filter(|id| is_unique(id));
        let mut id =
            own_id.unwrap_or_else(|| run_id(task.as_deref(), &format_args!("{} {}", wrapper["trial"], run.mark())));
        // Two trials can be the same word for word.
        let copies = self.written.entry(id.clone()).and_modify(|copies| *copies += 1).or_default();
        if *copies > 0 {
            id = format!("{id}-{copies}");
        }
        let mut session = Session::new(if run.is_tau_bench { "tau-bench" } else { "chat" }, &id, log_rank::CHAT);
        let thread = session.at(out, first.line, None);
        thread.task_id = task;
        thread.resolved = wrapper.first(&["resolved", "target"]).flag();
        thread.reward = wrapper["reward"].number().or_else(|| wrapper["reward_info"]["reward"].number());
        thread.exit_status = wrapper.first(&["exit_status", "termination_reason"]).scalar();
        read_messages(&mut session, &run.messages, &COMMON, wrapper["model"].text(), out);
    }
}

impl Run {
    fn task(&self) -> Option<String> {
        self.wrapper.first(&["instance_id", "task_id"]).scalar()
    }

    /// Whether this is a later request of the same conversation, which repeats its history.
    fn continues(&self, earlier: &Self) -> bool {
        let names = |run: &Self| (run.task(), run.wrapper["trial"].clone(), run.wrapper["session_id"].clone());
        names(self) == names(earlier)
            && self.messages.len() > earlier.messages.len()
            && self.messages.iter().zip(&earlier.messages).all(|(later, earlier)| later.says() == earlier.says())
    }

    /// The messages up to the first call with a random id. A task's trials may share even that.
    fn mark(&self) -> String {
        let has_random_id =
            |message: &Message| message.calls().iter().any(|call| call.id.as_deref().is_some_and(is_unique));
        let end = self.messages.iter().position(has_random_id).filter(|_| self.task().is_none());
        self.messages[..end.map_or(self.messages.len(), |end| end + 1)].iter().map(Message::says).collect()
    }
}

/// tau2-bench's voice runs keep their calls and results in ticks.
fn voice_messages(run: &Record) -> Option<Vec<Message>> {
    let of_tick = |tick: Record| {
        let calls = serde_json::json!({ "role": "assistant", "tool_calls": tick.get("agent_tool_calls"), "timestamp": tick.get("timestamp") });
        let results = tick.list("agent_tool_results");
        let calls = (!calls["tool_calls"].list().is_empty()).then_some(Message { line: tick.line, value: calls });
        calls.into_iter().chain(results.iter().map(Message::of)).collect::<Vec<_>>()
    };
    run.has("ticks").then(|| run.list("ticks").into_iter().flat_map(of_tick).collect())
}
