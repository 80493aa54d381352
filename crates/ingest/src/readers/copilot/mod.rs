//! GitHub Copilot CLI's `events.jsonl`, which holds the events of a session and of its delegates.

mod shells;
mod usage;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use failstream_model::{Details, action, event};
use serde_json::Value;

use self::shells::Shells;
use self::usage::Usage;
use super::Format;
use super::journal::{self, Journal, Writer};
use super::session::run_id;
use super::tools::{Answer, Tool, Vocabulary};
use crate::beside;
use crate::fields::{Fields, details};
use crate::record::Record;
use crate::recorder::Recorder;

const AGENT: &str = "copilot";
const EVENTS: &str = "events.jsonl";

pub const FORMAT: Format = Format {
    usual_paths: |folders| {
        // Early versions keep `<id>.jsonl` in place of a folder.
        let sessions = folders.find("COPILOT_HOME", ".copilot", "session-state/*").into_iter();
        let logs = sessions.map(|path| if path.is_dir() { path.join(EVENTS) } else { path });
        logs.filter(|log| beside::name(log).ends_with(".jsonl") && log.exists()).collect()
    },
    ..Format::new(AGENT, recognizes, journal::read::<Log>)
};

const TOOLS: Vocabulary = Vocabulary {
    actions: &[
        (action::READ, "view"),
        (action::EDIT, "create"),
        (action::SEARCH, "rg"),
        (action::WAIT, "read_bash list_bash read_powershell list_powershell read_agent list_agents"),
        (action::NOTE, "report_intent update_todo task_complete store_memory"),
    ],
    arguments: &[],
    noise: &["shellId", "sessionId", "initial_wait"],
};

/// Events that say nothing of calls, or repeat what others say.
const PASSED_OVER: &str = "assistant.reasoning assistant.turn_end assistant.fusion_phase_completed \
    assistant.fusion_phase_failed external_tool.completed external_tool.requested hook.end hook.start \
    permission.assentDetected permission.carriedForward permission.contextualAuthorization \
    permission.messageAuthorization permission.messageAuthorizationDegraded permission.messageAuthorizationRead \
    permission.requested session.auto_mode_resolved session.autopilot_objective_changed session.binary_asset \
    session.canvas.recorded session.canvas.removed session.compaction_complete session.compaction_start \
    session.completion_receipt session.fusion_commit_started session.fusion_completed session.fusion_handoff \
    session.fusion_resolved session.fusion_route_failed session.handoff session.info session.mode_changed \
    session.mode_notice_delivered session.permissions_changed session.plan_changed session.remote_steerable_changed \
    session.schedule_cancelled session.schedule_created session.schedule_rearmed session.session_limits_changed \
    session.task_complete session.usage_checkpoint session.warning session.workspace_file_changed \
    skill.context_delivered skill.context_delivered_ref skill.invoked skill.invoked_ref subagent.completed \
    subagent.configured subagent.deselected subagent.failed subagent.selected system.message tool_search.activated";

fn is_header(record: &Record) -> bool {
    record.get("type") == "session.start" && record.child("data").has("sessionId")
}

fn recognizes(record: &Record) -> bool {
    let kind = record.string("type");
    is_header(record)
        || (matches!(kind.as_deref(), Some("user.message" | "assistant.message" | "tool.execution_start"))
            && Log::is_record(record))
}

struct Log {
    id: String,
    cwd: Option<String>,
    version: Option<String>,
    model: Option<String>,
    /// By delegate.
    threads: BTreeMap<Option<String>, Thread>,
    usage: Usage,
    /// How each prompt for approval ended, by the id of the call.
    permissions: HashMap<String, Details>,
    /// The commands that the person ran.
    typed_calls: HashSet<String>,
}

struct Thread {
    writer: Writer,
    shells: Shells,
    /// The API call of the current step, and the step's key.
    reply: Option<(String, String)>,
}

impl Thread {
    /// The key of the step that a message belongs to. None for a message of the client's own, with which it
    /// fetches the output of a command that has ended.
    fn step(&mut self, key: String, api_call: String) -> Option<String> {
        let current = self.reply.as_ref().filter(|(last, _)| !last.is_empty());
        if let Some((_, step)) = current.filter(|(last, _)| *last == api_call) {
            return Some(step.clone());
        }
        self.writer.begin(&key);
        if current.is_some() && api_call.is_empty() {
            return None;
        }
        self.reply = Some((api_call, key.clone()));
        Some(key)
    }
}

impl Journal for Log {
    fn is_record(record: &Record) -> bool {
        ["type", "data", "id", "timestamp"].iter().all(|name| record.has(name))
    }

    fn starts(record: &Record, is_first: bool) -> bool {
        is_header(record) || (is_first && recognizes(record))
    }

    fn open(first: &Value, path: Option<&Path>, _: &mut Recorder) -> Self {
        let folder = path.filter(|path| path.ends_with(EVENTS)).and_then(Path::parent).map(beside::name);
        let data = &first["data"];
        Self {
            id: data["sessionId"].text().or(folder).map_or_else(|| run_id(None, first), str::to_owned),
            cwd: None,
            version: data["copilotVersion"].scalar(),
            model: None,
            threads: BTreeMap::new(),
            usage: Usage::default(),
            permissions: HashMap::new(),
            typed_calls: HashSet::new(),
        }
    }

    fn record(&mut self, line: i64, record: &Value, out: &mut Recorder) {
        let (kind, data) = (record["type"].text().unwrap_or_default(), &record["data"]);
        let key = record["id"].scalar().unwrap_or_else(|| line.to_string());
        let call = &data["toolCallId"];
        let started_by = (kind == "subagent.started").then_some(call);
        let parent_call = started_by.and_then(|id| self.threads.values().find_map(|it| it.writer.call_id(id)));
        let delegate = record["agentId"].scalar().or(started_by.unwrap_or(&data["parentToolCallId"]).scalar());
        let context = if kind == "session.context_changed" { data } else { &data["context"] };
        self.cwd = context["cwd"].scalar().or(self.cwd.take());

        let thread = self.threads.entry(delegate).or_insert_with_key(|delegate| {
            let writer = Writer::new(AGENT, &self.id, None, None).of_delegate(delegate.as_deref());
            Thread { writer, shells: Shells::default(), reply: None }
        });
        let Thread { writer, shells, reply } = thread;
        writer.session.cwd.clone_from(&self.cwd);
        writer.session.version.clone_from(&self.version);
        let row = writer.at(out, line, record["timestamp"].time());
        row.git_branch = row.git_branch.take().or(context["branch"].scalar());
        if let (None, Some(host), Some(name)) =
            (&row.git_remote, context["repositoryHost"].text(), context["repository"].text())
        {
            row.git_remote = Some(format!("https://{host}/{name}"));
        }
        match kind {
            "session.start" | "session.resume" | "session.model_change" | "session.context_changed" => {
                self.model = data.first(&["newModel", "selectedModel"]).scalar().or(self.model.take());
            }
            "subagent.started" => (row.delegate_type, row.parent_call_id) = (data["agentName"].scalar(), parent_call),
            "user.message" => {
                let is_typed = data["source"].text().is_none_or(|source| source == "user");
                writer.message(out, &key, is_typed && data["isAutopilotContinuation"] != true);
            }
            "system.notification" => {
                shells.end(&writer.session, &data["kind"]["shellId"], &data["kind"]["exitCode"], None, out);
                writer.message(out, &key, false);
            }
            "session.usage_record" => self.usage.announce(&data["usage"]),
            "assistant.turn_start" => *reply = None,
            "assistant.message" => {
                if let Some(key) = thread.step(key, data["apiCallId"].words()) {
                    let model = self.model.as_deref().filter(|model| *model != "auto");
                    thread.writer.session.request(out, &key, self.usage.step(&key, data, model));
                }
            }
            "tool.user_requested" => {
                self.typed_calls.insert(call.words());
                writer.message(out, &key, false);
            }
            "tool.execution_start" | "tool.execution_complete" if self.typed_calls.contains(&call.words()) => {}
            "tool.execution_start" => writer.call(out, call, tool(data)),
            "permission.completed" => {
                let (result, source) = (&data["result"], &data["decisionSource"]);
                let fields =
                    [("decision", &result["kind"]), ("decision_source", source), ("feedback", &result["feedback"])];
                self.permissions.insert(call.words(), details(fields));
            }
            "tool.execution_complete" => {
                let details = self.permissions.remove(&call.words()).unwrap_or_default();
                if let Some(call) = writer.answered(out, call) {
                    shells.result(&writer.session, call, answer(data, details), out);
                }
            }
            "session.shutdown" => {
                for request in self.usage.remainders(&data["modelMetrics"]) {
                    let key = format!("{key}:{}", request.model.as_deref().unwrap_or_default());
                    writer.usage(out, &key, "remainder", request);
                }
                shells.abandon(&writer.session, out);
            }
            _ => match session_event(kind, data) {
                Some((kind, details)) => writer.session.event(out, key, kind, details),
                None => out.pass_over(kind, PASSED_OVER),
            },
        }
    }

    fn close(self, out: &mut Recorder) {
        self.threads.into_values().for_each(|mut thread| thread.shells.abandon(&thread.writer.session, out));
    }
}

fn session_event(kind: &str, data: &Value) -> Option<(&'static str, Details)> {
    Some(match kind {
        "abort" => (event::INTERRUPT, Details::new()),
        "session.error" => {
            (event::API_ERROR, details([("api_error", &data["errorType"]), ("message", &data["message"])]))
        }
        "session.truncation" | "session.context_cleared" => (event::PRUNING, Details::new()),
        "session.compaction_complete" if data["success"] == true => {
            let trigger = match &data["trigger"] {
                trigger if trigger == "threshold" || trigger == "context_limit_retry" => &Value::from("auto"),
                other => other,
            };
            let (before, after) = (&data["preCompactionTokens"], &data["postCompactionTokens"]);
            (event::COMPACTION, details([("trigger", trigger), ("pre_tokens", before), ("post_tokens", after)]))
        }
        _ => return None,
    })
}

fn tool(start: &Value) -> Tool {
    let (name, input) = (start["toolName"].words(), start["arguments"].clone());
    let mut tool = if name == "str_replace_editor" { Tool::named(&name, input) } else { TOOLS.tool(&name, input) };
    if tool.call.action == action::SHELL {
        tool.call.in_background = tool.input["mode"].text().map(|mode| mode != "sync");
    }
    tool
}

fn answer(end: &Value, mut fields: Details) -> Answer {
    fields.extend(details([("error_type", &end["error"]["code"])]));
    let text = if end["error"].is_null() { &end["result"]["content"] } else { &end["error"]["message"] };
    Answer {
        output: text.as_str().map(str::to_owned),
        is_error: end["success"].flag().map(|success| !success),
        details: fields,
        ..Answer::default()
    }
}
