//! Kimi Code's `wire.jsonl`, of which a session has one for each of its agents.

use std::collections::HashMap;
use std::path::Path;

use failstream_model::{Details, Request, action, event};
use serde_json::Value;

use super::Format;
use super::journal::{self, Journal, Writer, content_key, ending_in_code, tokens};
use super::session::run_id;
use super::tools::{Answer, Vocabulary};
use crate::beside;
use crate::fields::{Fields, details};
use crate::record::Record;
use crate::recorder::{Origin, Recorder};

const AGENT: &str = "kimi";
const STATE: &str = "state.json";

pub const FORMAT: Format = Format {
    is_companion: |path| {
        let has_beside = |name| path.with_file_name(name).exists();
        (path.ends_with(STATE) && (has_beside("wire.jsonl") || has_beside("agents/main/wire.jsonl")))
            || ((path.ends_with("tasks") || path.ends_with("file-history")) && has_beside("wire.jsonl"))
    },
    usual_paths: |folders| folders.find("KIMI_CODE_HOME", ".kimi-code", "sessions/*/*/agents/*/wire.jsonl"),
    ..Format::new(AGENT, recognizes, journal::read::<Log>)
};

const TOOLS: Vocabulary = Vocabulary {
    actions: &[
        (action::READ, "ReadMediaFile"),
        (action::FETCH, "FetchURL"),
        (action::DELEGATE, "Agent AgentSwarm"),
        (action::ASK, "AskUserQuestion EnterPlanMode ExitPlanMode"),
        (action::WAIT, "TaskOutput TaskList"),
        (action::NOTE, "TodoList"),
    ],
    arguments: &[("timeout", "timeout_seconds"), ("run_in_background", "is_background")],
    noise: &[],
};

/// Records that say nothing of calls, or repeat what others say.
const PASSED_OVER: &str = "metadata forked config.update profile.bind runtime.set_binding plugin.session_start \
    context.append_message context.undo llm.tools_snapshot mcp.tools_discovered agent.message.appended \
    agent.turn.started agent.turn.ended cron.add cron.cursor cron.delete file_history.checkpoint file_history.tracked \
    full_compaction.cancel full_compaction.complete goal.clear goal.create goal.update interaction.request \
    interaction.resolved interruptionReminder.recorded permission.set_mode plan.revision plan_mode.cancel \
    plan_mode.enter plan_mode.exit prompt.aborted prompt.completed prompt.steered subagent.spawned subagent.started \
    subagent.completed subagent.failed subagent.cancelled swarm_mode.enter swarm_mode.exit task.started \
    task.waitDelivered token_counting.measured token_counting.rebased token_counting.truncated \
    token_counting.turn_recorded tools.register_user_tool tools.reset_active_tools tools.set_active_tools \
    tools.unregister_user_tool tools.update_store tower_mode.enter tower_mode.exit turn.step.interrupted";

fn is_header(record: &Record) -> bool {
    record.get("type") == "metadata" && record.has("protocol_version") && record.has("created_at")
}

fn recognizes(record: &Record) -> bool {
    let kind = record.get("type");
    is_header(record) || (record.has("time") && (kind == "turn.prompt" || kind == "context.append_loop_event"))
}

struct Log {
    writer: Writer,
    /// Where the current step began.
    step: Option<Origin>,
    model: Option<String>,
    /// Whether the latest request was the client's own, such as one for a summary.
    is_aside: bool,
    compaction_source: Value,
    /// A person's answers, by the id of the call.
    approvals: HashMap<String, Details>,
}

impl Journal for Log {
    fn is_record(record: &Record) -> bool {
        is_header(record) || (record.has("type") && record.has("time"))
    }

    fn starts(record: &Record, is_first: bool) -> bool {
        is_header(record) || (is_first && recognizes(record))
    }

    fn open(first: &Value, path: Option<&Path>, _: &mut Recorder) -> Self {
        let place = path.and_then(Path::parent).and_then(place);
        let state = place.map(|(session, _)| session).or(path.and_then(Path::parent));
        let state = state.map(|folder| beside::json(&folder.join(STATE))).filter(|state| state["agents"].is_object());
        let state = state.unwrap_or_default();
        let home = state["agents"]["main"]["homedir"].words().replace('\\', "/");
        let folder = place.or_else(|| self::place(Path::new(&home))).map(|(session, _)| beside::name(session));
        let id = folder.map_or_else(|| run_id(None, first), str::to_owned);
        let delegate = place.map(|(_, agent)| agent).filter(|agent| *agent != "main");
        let writer = Writer::new(AGENT, &id, None, state.first(&["cwd", "workDir"]).scalar()).of_delegate(delegate);
        Self {
            writer,
            step: None,
            model: None,
            is_aside: false,
            compaction_source: Value::Null,
            approvals: HashMap::new(),
        }
    }

    fn record(&mut self, line: i64, record: &Value, out: &mut Recorder) {
        let time = record.first(&["time", "created_at"]).time();
        let thread = self.writer.at(out, line, time);
        if thread.delegate_id.is_some() {
            thread.delegate_type = thread.delegate_type.take().or(record["profileName"].scalar());
        }
        let key = || content_key(record, time);
        let event = |out: &mut Recorder, kind, fields| self.writer.session.event(out, key(), kind, fields);
        match record["type"].text().unwrap_or_default() {
            "context.append_loop_event" => self.loop_event(&record["event"], out),
            "turn.prompt" | "turn.steer" => {
                let is_typed = record["origin"]["kind"] == "user" || record["origin"]["trigger"] == "user-slash";
                self.writer.message(out, &key(), is_typed);
            }
            "llm.request" => {
                self.model = record["model"].scalar();
                self.is_aside = record["kind"].text().is_some_and(|kind| kind != "loop");
            }
            "usage.record" if self.is_aside || record["usageScope"] != "turn" || self.step.is_none() => {
                self.writer.usage(out, &key(), "aside", self.request(record));
            }
            "usage.record" => self.step_usage(record, out),
            "permission.record_approval_result" => {
                let answer = &record["result"];
                let fields = details([("decision", &answer["decision"]), ("feedback", &answer["feedback"])]);
                self.approvals.insert(record["toolCallId"].words(), fields);
            }
            "full_compaction.begin" => self.compaction_source = record["source"].clone(),
            "context.apply_compaction" => {
                let (before, after) = (&record["tokensBefore"], &record["tokensAfter"]);
                let fields = [("trigger", &self.compaction_source), ("pre_tokens", before), ("post_tokens", after)];
                event(out, event::COMPACTION, details(fields));
            }
            "context.clear" => event(out, event::PRUNING, Details::new()),
            "task.terminated" => event(out, event::BACKGROUND_END, details([("status", &record["info"]["status"])])),
            "turn.step.retrying" => event(out, event::API_RETRY, Details::new()),
            "turn.cancel" if record["target"] != "queued" => event(out, event::INTERRUPT, Details::new()),
            "turn.ended" if record["reason"] == "failed" => {
                event(out, event::API_ERROR, details([("message", &record["error"]["message"])]));
            }
            "turn.cancel" | "turn.ended" => {}
            other => out.pass_over(other, PASSED_OVER),
        }
    }
}

/// The session's folder and the agent's name, of `<session>/agents/<agent>`.
fn place(folder: &Path) -> Option<(&Path, &str)> {
    Some((folder.parent().filter(|agents| agents.ends_with("agents"))?.parent()?, beside::name(folder)))
}

impl Log {
    fn loop_event(&mut self, event: &Value, out: &mut Recorder) {
        match event["type"].text().unwrap_or_default() {
            "step.begin" => {
                self.writer.begin(&event["uuid"].words());
                self.step = Some(self.writer.session.origin.clone());
            }
            "step.end" => self.step_usage(event, out),
            "tool.call" => {
                self.writer.call(out, &event["toolCallId"], TOOLS.tool(&event["name"].words(), event["args"].clone()));
            }
            "tool.result" => {
                let details = self.approvals.remove(&event["toolCallId"].words()).unwrap_or_default();
                let answer = |action: &str| Answer { details, ..answer(action, &event["result"]) };
                self.writer.result(out, &event["toolCallId"], answer);
            }
            other => out.pass_over(other, "content.part"),
        }
    }

    /// A step's usage is logged twice, and either may be missing. Both make the same request.
    fn step_usage(&self, holder: &Value, out: &mut Recorder) {
        if let (Some(began), Some(id), true) =
            (&self.step, &self.writer.session.request_id, holder["usage"].is_object())
        {
            out.request(began, Request { request_id: id.clone(), ..self.request(holder) });
        }
    }

    fn request(&self, holder: &Value) -> Request {
        Request {
            model: self.model.clone().or(holder["model"].scalar()),
            stop_reason: holder["finishReason"].scalar(),
            ..tokens(&holder["usage"], ["inputOther", "inputCacheRead", "inputCacheCreation", "output"])
        }
    }
}

fn answer(action: &str, result: &Value) -> Answer {
    let (text, is_error) = (result["output"].words(), result["isError"] == true);
    let is_failed_command = action == action::SHELL && is_error;
    let mut answer =
        if is_failed_command { ending_in_code(text, "Command failed with exit code: ") } else { Answer::of(text) };
    // The client's words for no output.
    if answer.exit_code.is_some_and(|code| answer.output == Some(format!("Process exited with code {code}"))) {
        answer.output = Some(String::new());
    }
    Answer { is_error: Some(is_error), duration_ms: result["durationMs"].count(), ..answer }
}
