//! Claude Code's transcripts, from 1.0 on, and its `stream-json` output.
//!
//! Tool call ids, message ids and record uuids are unique across all sessions, and a resumed or
//! forked session keeps them in its copies. Rows take their ids from these.

mod events;
pub mod hooks;
mod layout;
mod record;
mod replies;
mod tools;

use std::collections::{HashMap, HashSet};

use failstream_model::{Call, Details, Event, Request, digest, event};

use self::layout::Layout;
use self::record::{Message, Record, Usage};
use self::replies::{Marks, Replies};
use super::Format;
use super::tools::Tool;
use crate::fields::detail;
use crate::input::Input;
use crate::jsonl::{self, DamageKind};
use crate::lenient::Lenient;
use crate::recorder::{Origin, Recorder};
use crate::{Error, skim};

const AGENT: &str = "claude-code";

pub const FORMAT: Format = Format {
    is_companion: layout::is_companion,
    usual_paths: |folders| folders.get("CLAUDE_CONFIG_DIR", ".claude").iter().map(|dir| dir.join("projects")).collect(),
    dialect: Some(&tools::DIALECT),
    ..Format::new(AGENT, |line| recognizes(line.text), read)
};

fn recognizes(line: &str) -> bool {
    jsonl::records(line, Record::is_claude_code).0.iter().any(Record::is_claude_code)
}

fn read(input: &mut Input, out: &mut Recorder) -> Result<(), Error> {
    let mut reader = Reader { layout: input.path.map(Layout::of).unwrap_or_default(), ..Reader::default() };
    while let Some(line) = input.lines.next_line() {
        let Some(text) = &line.text else {
            out.damage(line.number, DamageKind::TooLong);
            continue;
        };
        if let Some(record) = &skim::object(text) {
            reader.record(record, line.number, out);
        } else {
            let text = jsonl::mend_surrogates(text);
            let (records, damage) = jsonl::records(&text, Record::is_claude_code);
            damage.into_iter().for_each(|kind| out.damage(line.number, kind));
            records.iter().for_each(|record| reader.record(record, line.number, out));
        }
        out.flush_if_full()?;
    }
    Ok(())
}

fn shared_id(native_id: &str) -> String {
    [AGENT, ":", native_id].concat()
}

/// The fields that are present, as text.
fn details<const N: usize>(fields: [(&str, &Lenient); N]) -> Details {
    fields.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value.scalar()?))).collect()
}

/// What only some records state, and later ones rely on.
#[derive(Default)]
struct Reader {
    layout: Layout,
    session_id: Option<String>,
    cwd: Option<String>,
    version: Option<String>,
    permission_mode: Option<String>,
    /// The delegate of each inline sidechain record, by uuid, and that of the latest.
    sidechains: HashMap<String, String>,
    last_sidechain: Option<String>,
    /// The calls that have reported progress, and have no result yet.
    running: HashSet<String>,
    replies: Replies,
}

impl Reader {
    fn record(&mut self, record: &Record, line: i64, out: &mut Recorder) {
        self.carry_forward(record, out);
        // A hook reports progress before its call is allowed.
        if record.data.object().and_then(|data| data.kind.text()).is_some_and(|kind| kind != "hook_progress") {
            let new = record.parent_call_id.text().filter(|call| !self.running.contains(*call));
            self.running.extend(new.map(str::to_owned));
        }
        self.client_total(record, line, out);
        let echo = record.data.object().and_then(|data| Some((data, data.message.object()?)));
        let (content, delegate_id) = match (record.kind(), echo) {
            ("progress", Some((data, echoed))) => {
                (echoed, data.agent_id.string().or_else(|| record.parent_call_id.string()))
            }
            ("user" | "assistant" | "system" | "attachment" | "result", _) => (record, self.delegate_of(record)),
            // A link in an inline sidechain's chain of parents, and nothing more.
            ("progress", None) => return drop(self.delegate_of(record)),
            _ => {
                out.tally.unknown_records += u64::from(!record.is_metadata());
                // The client leaves files that hold only titles or snapshots.
                out.tally.is_fruitful |= record.is_metadata();
                return;
            }
        };
        let time = content.timestamp.text().or(record.timestamp.text());
        let origin = Origin {
            session_id: self.session_id.clone().unwrap_or_else(|| self.layout.stem.clone()),
            delegate_id,
            line,
            time: time.and_then(|time| time.parse().ok()).map(jiff::Timestamp::as_microsecond),
        };
        self.describe_thread(record, &origin, out);
        match (content.kind(), content.message.object()) {
            ("assistant", Some(message)) => self.reply(content, message, &origin, out),
            ("user", Some(message)) => self.results(content, message, &origin, out),
            _ => {}
        }
        let events = events::events(content, origin.delegate_id.is_some());
        for (index, event) in events.into_iter().enumerate() {
            let event_id = format!("{}:{index}", shared_id(&record_id(content, &origin)));
            out.event(&origin, Event { event_id, ..event });
        }
    }

    fn client_total(&self, record: &Record, line: i64, out: &mut Recorder) {
        let usd = record.total_cost.and_then(|it| it.get().parse::<f64>().ok()).map(|usd| usd.to_string());
        if let (Some(usd), Some(session_id)) = (usd, self.session_id.clone()) {
            let event_id = shared_id(&format!("{session_id}:total:{usd}"));
            let event = Event {
                event_id,
                kind: event::CLIENT_TOTAL.to_owned(),
                details: detail("usd", &usd),
                ..Event::default()
            };
            out.event(&Origin { session_id, delegate_id: None, line, time: None }, event);
        }
    }

    fn carry_forward(&mut self, record: &Record, out: &mut Recorder) {
        let session_id = self.layout.parent_session().or(record.session());
        if let Some(session_id) = session_id.filter(|id| Some(*id) != self.session_id.as_deref()) {
            if self.layout.delegate_id.is_some() {
                out.exclude_by_parent(session_id, || self.layout.parent_cwd(session_id));
            }
            if self.session_id.replace(session_id.to_owned()).is_some() {
                self.cwd = None;
            }
        }
        for (known, stated) in [
            (&mut self.cwd, &record.cwd),
            (&mut self.version, &record.version),
            (&mut self.permission_mode, &record.permission_mode),
        ] {
            if stated.text().is_some() && stated.text() != known.as_deref() {
                *known = stated.string();
            }
        }
    }

    fn delegate_of(&mut self, record: &Record) -> Option<String> {
        if record.session_id.text().is_none() && record.parent_call_id.text().is_some() {
            return record.parent_call_id.string();
        }
        if !record.is_sidechain.is_true() && self.layout.parent_session().is_none() {
            return None;
        }
        if let Some(named) = record.agent_id.string().or_else(|| self.layout.delegate_id.clone()) {
            return Some(named);
        }
        // Inline sidechains interleave. Each is named for the prompt that its parents lead to.
        let uuid = record.uuid.string().unwrap_or_default();
        let is_prompt =
            record.kind() == "user" && record.message.object().is_some_and(|message| message.texts().next().is_some());
        let delegate = match record.parent_uuid.text().and_then(|uuid| self.sidechains.get(uuid)) {
            Some(delegate) => delegate.clone(),
            None => self.last_sidechain.clone().filter(|_| !is_prompt).unwrap_or_else(|| uuid.clone()),
        };
        self.sidechains.insert(uuid, delegate.clone());
        self.last_sidechain = Some(delegate.clone());
        Some(delegate)
    }

    fn describe_thread(&self, record: &Record, origin: &Origin, out: &mut Recorder) {
        fn fill(slot: &mut Option<String>, value: Option<&str>) {
            if slot.is_none() {
                *slot = value.map(str::to_owned);
            }
        }
        let thread = out.thread(AGENT, origin, self.cwd.as_deref());
        thread.is_relayed = record.kind() == "progress" || record.session_id.text().is_none();
        fill(&mut thread.client_version, self.version.as_deref());
        fill(&mut thread.git_branch, record.git_branch.text());
        fill(&mut thread.forked_from, record.forked_from.object().and_then(|fork| fork.session_id.text()));
        if origin.delegate_id.is_some() {
            let parent_call = self.layout.parent_call_id.as_deref().or(record.parent_call_id.text());
            fill(&mut thread.parent_call_id, parent_call.map(shared_id).as_deref());
            fill(&mut thread.delegate_type, self.layout.delegate_type.as_deref());
        }
        if thread.details.is_empty() {
            thread.details = details([("entrypoint", &record.entrypoint)]);
        }
    }

    fn reply(&mut self, record: &Record, message: &Message, origin: &Origin, out: &mut Recorder) {
        // The client writes these itself; no request was made.
        if message.model.text() == Some("<synthetic>") {
            return;
        }
        let usage = message.usage.object();
        let marks =
            Marks { request_id: record.request_id.text(), context_tokens: usage.and_then(Usage::context_tokens) };
        let request_id = match message.id.text() {
            Some(message_id) => shared_id(self.replies.key(message_id, marks)),
            None => shared_id(&record.request_id.string().unwrap_or_else(|| record_id(record, origin))),
        };
        if let Some(tokens) = usage.and_then(Usage::last_pass_tokens) {
            let (event_id, details) = (request_id.clone(), detail("tokens", &tokens.to_string()));
            out.event(origin, Event { event_id, kind: event::CONTEXT_SIZE.to_owned(), details, ..Event::default() });
        }
        out.request(
            origin,
            Request {
                request_id: request_id.clone(),
                model: message.model.string(),
                stop_reason: message.stop_reason.string(),
                ..usage.map(Usage::request).unwrap_or_default()
            },
        );
        // The outer counts leave these out.
        for (index, pass) in usage.iter().flat_map(|usage| usage.passes("advisor_message")).enumerate() {
            let (request_id, kind) = (format!("{request_id}:advisor:{index}"), Some("advisor".to_owned()));
            out.request(origin, Request { request_id, kind, model: pass.model.string(), ..pass.request() });
        }
        for block in message.blocks().filter(|block| block.kind.text() == Some("tool_use")) {
            let Some(native_id) = block.id.text() else {
                out.tally.unknown_records += 1;
                continue;
            };
            let Tool { call, input } = tools::call(block);
            let call = Call {
                call_id: shared_id(native_id),
                native_id: Some(native_id.to_owned()),
                request_id: Some(request_id.clone()),
                cwd: self.cwd.clone(),
                permission_mode: self.permission_mode.clone(),
                client_version: self.version.clone(),
                ..call
            };
            out.call(origin, call, input);
        }
    }

    fn results(&mut self, record: &Record, message: &Message, origin: &Origin, out: &mut Recorder) {
        self.replies.note_input();
        let results = || message.blocks().filter_map(|block| Some((block, block.tool_use_id.text()?)));
        let is_alone = results().count() == 1;
        for (block, native_id) in results() {
            let (text, attachments) = tools::output(block);
            let mut result = tools::result(record, block, native_id, &text, is_alone);
            if self.running.remove(native_id) {
                result.details.insert("showed_progress".to_owned(), "true".to_owned());
            }
            out.result(origin, result, Some(&text), &attachments);
        }
    }
}

/// The record's uuid, or else a stand-in that a second reading would give again.
fn record_id(record: &Record, origin: &Origin) -> String {
    record.uuid.string().unwrap_or_else(|| {
        let place = origin.time.unwrap_or(origin.line);
        format!("{:x}", digest(&format!("{} {place} {}", origin.session_id, record.kind())))
    })
}
