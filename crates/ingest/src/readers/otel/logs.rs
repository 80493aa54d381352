//! The log events of Claude Code, Codex and Gemini CLI. Unlike transcripts, they record approvals.

use std::collections::{BTreeMap, HashSet};

use failstream_model::{Details, Request, digest, event, log_rank};
use serde_json::Value;

use super::Signal;
use crate::Error;
use crate::fields::{Fields, details};
use crate::readers::dialect;
use crate::readers::session::{Session, cached_within};
use crate::readers::tools::{Answer, COMMON, Dialect, Tool};
use crate::recorder::Recorder;

/// The start of each agent's event names, and the agent.
const AGENTS: [(&str, &str); 3] = [("claude_code.", "claude-code"), ("codex.", "codex"), ("gemini_cli.", "gemini")];

/// The starts of events that repeat a request of the agent's own, or that belong to no session.
const PASSED_OVER: [&str; 2] = ["gen_ai.", "codex.guardian_"];

struct Logged<'a> {
    signal: &'a Signal,
    agent: &'static str,
    name: String,
    session_id: String,
}

impl<'a> Logged<'a> {
    fn of(signal: &'a Signal) -> Option<Self> {
        let (attributes, body) = (&signal.attributes, &signal.fields["body"]);
        let bare = attributes["event.name"].text();
        let by_service =
            bare.filter(|_| attributes["service.name"] == "claude-code").map(|name| format!("claude_code.{name}"));
        let names = [
            bare,
            body.get("stringValue").unwrap_or(body).text(),
            signal.fields["eventName"].text(),
            by_service.as_deref(),
        ];
        let (agent, name) = names.into_iter().flatten().find_map(|name| {
            AGENTS.iter().find_map(|(start, agent)| Some((*agent, name.strip_prefix(start)?.to_owned())))
        })?;
        Some(Self { signal, agent, name, session_id: attributes.first(&["session.id", "conversation.id"]).scalar()? })
    }

    fn get(&self, names: &[&str]) -> &'a Value {
        self.signal.attributes.first(names)
    }

    fn native_id(&self) -> Option<String> {
        self.get(&["tool_use_id", "call_id"]).scalar()
    }

    /// The same for a record that was sent twice.
    fn key(&self) -> String {
        format!("{:x}", digest(&format!("{} {:?} {}", self.name, self.signal.started_at, self.signal.attributes)))
    }

    fn dialect(&self) -> &'static Dialect {
        dialect(self.agent).unwrap_or(&COMMON)
    }

    fn session(&self, out: &mut Recorder) -> Session {
        let mut session = Session::new(self.agent, &self.session_id, log_rank::TELEMETRY);
        session.version = self.get(&["app.version", "service.version"]).scalar();
        let thread = session.at(out, self.signal.line, self.signal.started_at);
        let by_source = Some(self.get(&["query_source"])).filter(|source| *source == "sdk");
        thread.details.extend(details([("entrypoint", by_source.unwrap_or(self.get(&["app.entrypoint"])))]));
        thread.details.extend(details([("terminal", self.get(&["terminal.type"]))]));
        session
    }

    fn tool(&self) -> Tool {
        let mut input = self.get(&["tool_input", "arguments", "function_args"]).unquoted();
        // `tool_input` cuts its values short, and a refused call has none.
        if let Some(command) = self.get(&["tool_parameters"]).unquoted()["full_command"].text() {
            let mut fields = input.as_object().cloned().unwrap_or_default();
            fields.insert("command".to_owned(), command.into());
            input = fields.into();
        }
        let mut tool = (self.dialect().tool)(&self.get(&["tool_name", "function_name"]).words(), input);
        tool.call.permission_mode = self.get(&["permission_mode"]).scalar();
        tool
    }

    fn decision(&self) -> Details {
        details([("decision", self.get(&["decision"])), ("decision_source", self.get(&["source", "decision_source"]))])
    }
}

/// A call's events. Any may be missing, or in another file.
#[derive(Default)]
struct Pair<'a> {
    decision: Option<&'a Logged<'a>>,
    result: Option<&'a Logged<'a>>,
    sandbox_outcome: Option<&'a Logged<'a>>,
}

pub fn read(signals: &[Signal], out: &mut Recorder) -> Result<(), Error> {
    let (mut events, mut keys) = (Vec::new(), HashSet::new());
    for signal in signals {
        if let Some(logged) = Logged::of(signal) {
            events.extend(keys.insert(logged.key()).then_some(logged));
        } else {
            let name = signal.attributes["event.name"].words();
            out.tally.unknown_records += u64::from(!PASSED_OVER.iter().any(|start| name.starts_with(start)));
        }
    }
    let pairs = pair(&events);
    for (place, logged) in events.iter().enumerate() {
        let mut session = logged.session(out);
        match logged.name.as_str() {
            "user_prompt" => session.event(out, logged.key(), event::PROMPT, Details::new()),
            "api_error" => {
                let fields = details([
                    ("message", logged.get(&["error", "error.message"])),
                    ("status", logged.get(&["status_code"])),
                ]);
                session.event(out, logged.key(), event::API_ERROR, fields);
            }
            "compaction" if logged.get(&["success"]).flag() != Some(false) => {
                let fields = ["trigger", "pre_tokens", "post_tokens"].map(|name| (name, logged.get(&[name])));
                session.event(out, logged.key(), event::COMPACTION, details(fields));
            }
            _ => request(logged).into_iter().for_each(|request| session.request(out, logged.key(), request)),
        }
        pairs.get(&place).into_iter().for_each(|pair| call(logged, pair, out));
        out.flush_if_full()?;
    }
    Ok(())
}

/// By the place of each call's first event. Early clients give no id, and then the tool must do.
fn pair<'a>(events: &'a [Logged<'a>]) -> BTreeMap<usize, Pair<'a>> {
    let (mut pairs, mut places) = (BTreeMap::<usize, Pair>::new(), BTreeMap::new());
    for (place, logged) in events.iter().enumerate() {
        let is_decision = match logged.name.as_str() {
            "tool_decision" => true,
            "tool_result" | "tool_call" | "sandbox_outcome" => false,
            _ => continue,
        };
        let name = (&logged.session_id, logged.native_id().ok_or_else(|| logged.get(&["tool_name"]).words()));
        let first = match (&name.1, is_decision) {
            (Ok(_), _) => *places.entry(name).or_insert(place),
            (Err(_), true) => *places.entry(name).insert_entry(place).get(),
            (Err(_), false) => places.remove(&name).unwrap_or(place),
        };
        let pair = pairs.entry(first).or_default();
        *match logged.name.as_str() {
            "tool_decision" => &mut pair.decision,
            "sandbox_outcome" => &mut pair.sandbox_outcome,
            _ => &mut pair.result,
        } = Some(logged);
    }
    pairs
}

fn call(first: &Logged, pair: &Pair, out: &mut Recorder) {
    let mut session = first.session(out);
    let key = first.native_id().unwrap_or_else(|| first.key());
    let mut tool = pair.result.unwrap_or(first).tool();
    tool.call.permission_mode = tool.call.permission_mode.or(first.tool().call.permission_mode);
    let action = tool.call.action.clone();
    session.call(out, &key, first.native_id(), tool);
    let decision = pair.decision.unwrap_or(first).decision();
    if decision.contains_key("decision") {
        let fields = decision.clone().into_iter().chain([("native_id".to_owned(), key.clone())]);
        session.event(out, &key, event::APPROVAL, fields.collect());
    }
    let Some(result) = pair.result else {
        // A refused call has no result of its own.
        if decision.get("decision").is_some_and(|decision| matches!(decision.as_str(), "reject" | "denied" | "abort")) {
            session.untimed_result(
                out,
                key,
                Answer { is_error: Some(true), details: decision, ..Answer::of(String::new()) },
            );
        }
        return;
    };
    let is_error = result.get(&["success"]).flag().map(|success| !success);
    // Claude Code gives every failed command the same message, which must not pass for its output.
    let error = result.get(&["error"]).scalar().filter(|_| result.get(&["error_type"]) != "ShellError");
    let text = result
        .get(&["output"])
        .as_str()
        .map(str::to_owned)
        .or(error)
        .or(is_error.filter(|&failed| failed).map(|_| String::new()));
    let mut answer = text.map(|text| (first.dialect().answer)(&action, text)).unwrap_or_default();
    answer.details.extend(decision.into_iter().chain(details([("error_type", result.get(&["error_type"]))])));
    answer
        .details
        .extend(pair.sandbox_outcome.iter().flat_map(|it| details([("sandbox_outcome", it.get(&["outcome"]))])));
    answer.exit_code = answer.exit_code.or(result.get(&["metadata"]).unquoted()["exitCode"].exit_code());
    session.untimed_result(out, key, Answer { is_error, duration_ms: result.get(&["duration_ms"]).count(), ..answer });
}

fn request(logged: &Logged) -> Option<Request> {
    let count = |name| logged.get(&[name]).count();
    let tokens = if count("input_token_count").is_some() {
        let cached = logged.get(&["cached_token_count", "cached_content_token_count"]);
        cached_within(logged.get(&["input_token_count"]), cached, logged.get(&["output_token_count"]))
    } else {
        Request {
            input_tokens: Some(count("input_tokens").filter(|_| logged.name == "api_request")?),
            cache_read_tokens: count("cache_read_tokens"),
            cache_write_tokens: count("cache_creation_tokens"),
            output_tokens: count("output_tokens"),
            context_window: count("context_window_size"),
            ..Request::default()
        }
    };
    Some(Request { model: logged.get(&["model"]).scalar(), ..tokens })
}
