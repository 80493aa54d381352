//! Codex's rollouts: bare, legacy and paginated.
//!
//! A fork or a subagent may start with a copy of its parent's history, under new times. So ids come
//! from what a record says: a call's own id, and for the rest, the token totals at that point.

mod calls;
mod code_mode;
mod output;
pub mod stream;
mod tools;

use failstream_model::{Details, Micros, Request, digest, event, log_rank};
use serde_json::Value;

use self::calls::Calls;
use super::Format;
use super::session::{Session, cached_within, is_unique};
use crate::Error;
use crate::fields::{Fields, detail, details};
use crate::input::Input;
use crate::record::Record;
use crate::recorder::{Origin, Recorder};

const AGENT: &str = "codex";

pub const FORMAT: Format = Format {
    usual_paths: |folders| {
        let home = folders.get("CODEX_HOME", ".codex");
        home.iter().flat_map(|home| ["sessions", "archived_sessions"].map(|name| home.join(name))).collect()
    },
    dialect: Some(&tools::DIALECT),
    ..Format::new(AGENT, recognizes, read)
};

const ENVELOPES: [&str; 5] = ["session_meta", "turn_context", "response_item", "event_msg", "compacted"];
/// The records that say nothing that is stored, or say it a second time.
const PASSED_OVER: &str = "world_state inter_agent_communication_metadata token_usage_record state reasoning \
    ghost_snapshot compaction agent_message agent_reasoning agent_reasoning_raw_content context_compacted \
    web_search_end image_generation_end view_image_tool_call entered_review_mode exited_review_mode undo_completed \
    thread_name_updated thread_goal_updated thread_rolled_back guardian_assessment \
    sub_agent_activity collab_agent_spawn_end collab_agent_interaction_end collab_waiting_end collab_close_end \
    collab_resume_end dynamic_tool_call_request dynamic_tool_call_response additional_tools context_compaction \
    inter_agent_communication";

fn is_envelope(record: &Record) -> bool {
    record.has("payload") && record.string("type").is_some_and(|kind| ENVELOPES.contains(&kind.as_str()))
}

fn is_bare_header(record: &Record) -> bool {
    record.has("id")
        && record.has("timestamp")
        && !record.has("type")
        && record.names().any(|name| name == "instructions")
}

fn recognizes(record: &Record) -> bool {
    is_envelope(record) || is_bare_header(record) || record.string("record_type").as_deref() == Some("state")
}

fn read(input: &mut Input, out: &mut Recorder) -> Result<(), Error> {
    let mut rollout = None;
    let stem = input.name_before(".jsonl");
    input.each_record(out, recognizes, |record, out| {
        let line = record.value();
        let payload = if line["payload"].is_object() { &line["payload"] } else { &line };
        let is_header = line["type"] == "session_meta" || is_bare_header(record);
        let rollout = rollout.get_or_insert_with(|| {
            let header = if is_header { payload } else { &Value::Null };
            Rollout::new(header, stem.as_deref(), record, out)
        });
        let kind = match line["type"].text() {
            _ if is_header => "session_meta",
            Some("response_item" | "event_msg") => payload["type"].text().unwrap_or_default(),
            kind => kind.or(line["record_type"].text()).unwrap_or_default(),
        };
        rollout.record(kind, payload, record.line, line["timestamp"].time(), out);
    })?;
    if let Some(mut rollout) = rollout {
        rollout.end_turn(out);
        rollout.calls.finish(&mut rollout.session, out);
    }
    Ok(())
}

/// Its input includes what was read from the cache, and what was written to it.
fn usage(counts: &Value) -> Request {
    let request = cached_within(&counts["input_tokens"], &counts["cached_input_tokens"], &counts["output_tokens"]);
    let written = counts["cache_write_input_tokens"].count();
    let input_tokens = request.input_tokens.map(|input| (input - written.unwrap_or(0)).max(0));
    Request { input_tokens, cache_write_tokens: written, ..request }
}

struct Rollout {
    session: Session,
    calls: Calls,
    is_bare: bool,
    model: Option<String>,
    tier: Option<String>,
    /// The thread that wrote the records first, which a copy names too.
    lineage: String,
    turn_id: Option<String>,
    /// The token totals so far, and the number of events since they changed.
    totals: String,
    events: u32,
    turn: Turn,
}

/// Codex does not log why it compacted. `/compact` is a turn of its own, with no prompt or call.
#[derive(Default)]
struct Turn {
    is_marked: bool,
    has_work: bool,
    follows_result: bool,
    /// One that came before any work, with its key.
    compaction: Option<(Origin, String)>,
}

impl Rollout {
    fn new(header: &Value, stem: Option<&str>, first: &Record, out: &mut Recorder) -> Self {
        // `rollout-<time>-<id>`, for a file whose header is lost.
        let named = stem.map(|stem| stem.get("rollout-2026-01-01T00-00-00-".len()..).unwrap_or(stem).to_owned());
        let id = header["id"].scalar().or(named).unwrap_or_else(|| format!("{:x}", digest(first.text)));
        let subagent = &header["source"]["subagent"];
        let spawn = &subagent["thread_spawn"];
        let parent = [&header["session_id"], &spawn["parent_thread_id"], &header["parent_thread_id"]];
        let parent = parent.into_iter().filter_map(Value::scalar).find(|parent| *parent != id);
        let is_delegate = !subagent.is_null() || !header["parent_thread_id"].is_null();
        let mut session =
            Session::new(AGENT, &id, log_rank::NATIVE).within(is_delegate.then(|| parent.unwrap_or(id.clone())));
        session.scope = None;
        session.cwd = header["cwd"].scalar();
        session.version = header["cli_version"].scalar();
        let thread = session.at(out, first.line, header["timestamp"].time());
        thread.forked_from = header["forked_from_id"].scalar();
        thread.delegate_type = subagent.scalar().or_else(|| spawn["agent_role"].scalar());
        thread.git_branch = header["git"]["branch"].scalar();
        thread.git_remote = thread.git_remote.take().or_else(|| header["git"]["repository_url"].scalar());
        thread.details = details([("entrypoint", &header["originator"])]);
        Self {
            lineage: session.origin.session_id.clone(),
            session,
            calls: Calls::default(),
            is_bare: !first.has("payload"),
            model: None,
            tier: None,
            turn_id: None,
            totals: String::new(),
            events: 0,
            turn: Turn::default(),
        }
    }

    fn record(&mut self, kind: &str, payload: &Value, line: i64, time: Option<Micros>, out: &mut Recorder) {
        self.session.at(out, line, time);
        match kind {
            "session_meta" => {
                let original = payload.first(&["forked_from_id", "id"]).scalar();
                let is_first = self.totals.is_empty() && self.turn_id.is_none();
                if let Some(original) =
                    original.filter(|id| is_first && Some(id) != self.session.origin.delegate_id.as_ref())
                {
                    self.lineage = original;
                }
            }
            "turn_context" => {
                self.model = payload["model"].scalar().or(self.model.take());
                self.session.cwd = payload["cwd"].scalar().or(self.session.cwd.take());
                self.calls.take_policy(payload);
            }
            "thread_settings_applied" => {
                self.tier = payload["thread_settings"]["service_tier"].scalar().filter(|tier| tier != "default");
            }
            "task_started" | "turn_started" => {
                self.end_turn(out);
                self.turn.is_marked = true;
                self.turn_id = payload["turn_id"].scalar().filter(|id| is_unique(id));
            }
            "task_complete" | "turn_complete" => {
                self.api_error(&payload["error"], out);
                self.end_turn(out);
                self.event(event::TURN_END, details([("duration_ms", &payload["duration_ms"])]), out);
            }
            "turn_aborted" if payload["reason"] == "interrupted" => self.event(event::INTERRUPT, Details::new(), out),
            "turn_aborted" => self.event(event::TURN_END, details([("reason", &payload["reason"])]), out),
            "error" => self.api_error(payload, out),
            "token_count" => self.tokens(&payload["info"], out),
            "compacted" => self.compacted(out),
            "user_message" => self.prompt(out),
            "item_completed" if payload["item"]["type"] == "UserMessage" => self.prompt(out),
            "message" => self.message(payload, out),
            _ => self.tool_record(kind, payload, out),
        }
    }

    fn tool_record(&mut self, kind: &str, payload: &Value, out: &mut Recorder) {
        let place = self.key(&self.totals);
        let (calls, session) = (&mut self.calls, &mut self.session);
        match kind {
            "item_completed" => calls.status(&payload["item"], session, out),
            "exec_command_end" | "patch_apply_end" | "mcp_tool_call_end" => calls.status(payload, session, out),
            "function_call"
            | "custom_tool_call"
            | "local_shell_call"
            | "tool_search_call"
            | "web_search_call"
            | "image_generation_call" => {
                self.turn.has_work = true;
                calls.call(kind, payload, &place, session, out);
            }
            "function_call_output" | "custom_tool_call_output" | "local_shell_call_output" | "tool_search_output" => {
                self.turn.follows_result = true;
                calls.output(payload, session, out);
            }
            _ => out.pass_over(kind, PASSED_OVER),
        }
    }

    /// Elsewhere a prompt has an event of its own. A bare rollout has only messages, injected ones too.
    fn message(&mut self, message: &Value, out: &mut Recorder) {
        self.turn.follows_result = false;
        if !self.is_bare || message["role"] != "user" {
            return;
        }
        let text = message["content"].words();
        let tagged = |tag: &str| Some(text.split_once(&format!("<{tag}>"))?.1.split('<').next()?.to_owned());
        let stated = || Some(text.split_once("Current working directory: ")?.1.lines().next()?.to_owned());
        if text.trim_start().starts_with('<') {
            self.session.cwd = tagged("cwd").or_else(stated).or(self.session.cwd.take());
        } else {
            self.prompt(out);
        }
    }

    fn prompt(&mut self, out: &mut Recorder) {
        self.turn.has_work = true;
        let kind = if self.session.origin.delegate_id.is_some() { event::NOTICE } else { event::PROMPT };
        self.event(kind, Details::new(), out);
    }

    fn api_error(&mut self, error: &Value, out: &mut Recorder) {
        let fields = details([("api_error", &error["codex_error_info"]), ("message", &error["message"])]);
        if !fields.is_empty() {
            self.event(event::API_ERROR, fields, out);
        }
    }

    fn tokens(&mut self, info: &Value, out: &mut Recorder) {
        let (total, last) = (&info["total_token_usage"], &info["last_token_usage"]);
        let totals = format!("{}-{}", total["input_tokens"], total["output_tokens"]);
        // Totals are repeated unchanged, and after an overflow they hold only the window's size.
        if totals == self.totals || total["input_tokens"].count().unwrap_or(0) == 0 {
            return;
        }
        (self.totals, self.events) = (totals, 0);
        let request = Request {
            model: self.model.clone(),
            tier: self.tier.clone(),
            context_window: info["model_context_window"].count(),
            ..usage(last)
        };
        if last["input_tokens"].count().max(last["output_tokens"].count()) > Some(0) {
            self.session.request(out, self.key(&self.totals), request);
        }
        self.calls.end_step(&mut self.session, out);
    }

    fn key(&self, place: &str) -> String {
        format!("{}:{place}", self.turn_id.as_ref().unwrap_or(&self.lineage))
    }

    fn next_place(&mut self) -> String {
        self.events += 1;
        format!("{}:{}", self.totals, self.events)
    }

    fn event(&mut self, kind: &str, fields: Details, out: &mut Recorder) {
        self.calls.end_step(&mut self.session, out);
        let place = self.next_place();
        self.session.event(out, self.key(&place), kind, fields);
    }

    fn compacted(&mut self, out: &mut Recorder) {
        let turn = &self.turn;
        if turn.follows_result || (turn.is_marked && turn.has_work) {
            self.event(event::COMPACTION, detail("trigger", "auto"), out);
        } else if turn.is_marked {
            let place = self.next_place();
            self.turn.compaction = Some((self.session.origin.clone(), self.key(&place)));
        } else {
            self.event(event::COMPACTION, Details::new(), out);
        }
    }

    fn end_turn(&mut self, out: &mut Recorder) {
        let turn = std::mem::take(&mut self.turn);
        if let Some((origin, key)) = turn.compaction {
            let trigger = detail("trigger", if turn.has_work { "auto" } else { "manual" });
            self.session.back_at(origin, |session| session.event(out, key, event::COMPACTION, trigger));
        }
    }
}
