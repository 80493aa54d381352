//! The sessions of Mistral Vibe 2: `messages.jsonl`, with the folder, the times and the tokens in `meta.json`.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use failstream_model::{Request, action, event};
use regex::Regex;
use serde_json::Value;

use super::Format;
use super::journal::{self, Journal, Writer};
use super::session::{cached_within, run_id};
use super::tools::{Answer, Vocabulary};
use crate::beside;
use crate::fields::{Fields, detail};
use crate::record::Record;
use crate::recorder::Recorder;

const AGENT: &str = "vibe";
const MESSAGES: &str = "messages.jsonl";
const META: &str = "meta.json";
const SUMMARY_START: &str = "You are continuing a trajectory after a context compaction";

pub const FORMAT: Format = Format {
    // Early versions write plain chat messages.
    owns: |path| path.ends_with(MESSAGES) && path.parent().is_some_and(|folder| !meta(folder).is_null()),
    is_companion: |path| path.ends_with(META) && path.with_file_name(MESSAGES).exists(),
    depends_on: |log| log.ends_with(MESSAGES).then(|| log.with_file_name(META)).into_iter().collect(),
    usual_paths: |folders| {
        let find = |place| folders.find("VIBE_HOME", ".vibe", &format!("logs/session/{place}/{MESSAGES}"));
        ["*", "*/agents/*"].map(find).concat()
    },
    ..Format::new(AGENT, |record| record.has("role") && record.get("injected").is_boolean(), journal::read::<Log>)
};

const TOOLS: Vocabulary = Vocabulary {
    actions: &[(action::EDIT, "search_replace"), (action::ASK, "ask_user_question"), (action::NOTE, "todo")],
    arguments: &[("timeout", "timeout_seconds"), ("agent", "agent_name")],
    noise: &[],
};

/// Null unless the folder is a session's.
fn meta(folder: &Path) -> Value {
    let meta = beside::json(&folder.join(META));
    if meta["session_id"].is_string() && meta["environment"]["working_directory"].is_string() {
        meta
    } else {
        Value::Null
    }
}

struct Log {
    writer: Writer,
    meta: Value,
    /// The session's folder, if it began with the summary of another.
    continued_in: Option<PathBuf>,
    messages: usize,
}

impl Journal for Log {
    fn is_record(record: &Record) -> bool {
        record.has("role")
    }

    fn open(first: &Value, path: Option<&Path>, out: &mut Recorder) -> Self {
        let folder = path.and_then(Path::parent);
        let own = folder.map(meta).unwrap_or_default();
        let agents = folder.and_then(Path::parent).filter(|folder| folder.ends_with("agents"));
        let parent = agents.and_then(Path::parent).and_then(|folder| meta(folder)["session_id"].scalar());
        let id = own["session_id"].scalar().unwrap_or_else(|| run_id(None, first));
        let mut writer = Writer::new(AGENT, &id, parent, own["environment"]["working_directory"].scalar());
        writer.at(out, 1, own["end_time"].time());
        let thread = writer.at(out, 1, own["start_time"].time());
        thread.git_branch = own["git_branch"].scalar();
        if thread.delegate_id.is_some() {
            thread.delegate_type = own["agent_profile"]["name"].scalar();
        } else {
            thread.forked_from = own["parent_session_id"].scalar();
        }
        let continued_in = folder.filter(|_| is_summary(first) && own["parent_session_id"].is_string());
        Self { writer, meta: own, continued_in: continued_in.map(Path::to_owned), messages: 0 }
    }

    fn record(&mut self, line: i64, message: &Value, out: &mut Recorder) {
        self.writer.at(out, line, None);
        self.messages += 1;
        let key = message["message_id"].scalar().unwrap_or_else(|| self.messages.to_string());
        match message["role"].text().unwrap_or_default() {
            "user" if is_summary(message) => self.writer.mark(out, &key, event::COMPACTION),
            "user" => self.writer.message(out, &key, message["injected"] != true),
            "assistant" => {
                self.writer.step(out, &key, Request { model: self.model(), ..Request::default() });
                for call in message["tool_calls"].list() {
                    let tool = TOOLS.tool(&call["function"]["name"].words(), call["function"]["arguments"].unquoted());
                    self.writer.call(out, &call["id"], tool);
                }
            }
            "tool" => {
                let answer = |action: &str| answer(action, &message["content"].words());
                self.writer.untimed_result(out, &message["tool_call_id"], answer);
            }
            other => out.pass_over(other, "system"),
        }
    }

    fn close(self, out: &mut Recorder) {
        let Some([input, cached, output]) = self.own_tokens().filter(|[input, ..]| input.count() > Some(0)) else {
            return;
        };
        let request = Request { model: self.model(), ..cached_within(&input, &cached, &output) };
        self.writer.usage(out, "total", "remainder", request);
    }
}

impl Log {
    /// The last that the session used.
    fn model(&self) -> Option<String> {
        let (config, alias) = (&self.meta["config"], &self.meta["config"]["active_model"]);
        let model = config["models"].list().iter().find(|model| model["alias"] == *alias);
        model.map_or(alias, |model| &model["name"]).scalar()
    }

    /// A compaction starts a new session, whose counts go on from those of the old one.
    fn own_tokens(&self) -> Option<[Value; 3]> {
        let counts = |meta: &Value| {
            ["prompt", "cached", "completion"].map(|kind| meta["stats"][format!("session_{kind}_tokens")].count())
        };
        let (own, mut earlier) = (counts(&self.meta), [None; 3]);
        if let Some(folder) = &self.continued_in {
            let id = self.meta["parent_session_id"].text()?;
            let folders = beside::entries(folder.parent()?);
            let named =
                folders.iter().filter(|folder| id.get(..8).is_some_and(|it| beside::name(folder).ends_with(it)));
            earlier = counts(&named.map(|folder| meta(folder)).find(|meta| meta["session_id"] == id)?);
        }
        // A resumed session counts from zero again.
        let earlier = if earlier[0] > own[0] { [None; 3] } else { earlier };
        Some(std::array::from_fn(|kind| own[kind].map(|count| count - earlier[kind].unwrap_or(0)).into()))
    }
}

fn is_summary(message: &Value) -> bool {
    message["injected"] == true && message["content"].text().is_some_and(|text| text.starts_with(SUMMARY_START))
}

/// A failure stands in a tag, and a success is a list of fields. Some refusals are bare sentences, and get no flag.
fn answer(action: &str, text: &str) -> Answer {
    static FORMS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        [
            r"(?s)^<(tool_error|user_cancellation)>(?:\w+ failed: )?(.*)</(?:tool_error|user_cancellation)>",
            r"(?s)^Command failed: [^\n]*\nReturn code: (?<code>-?\d+)(?:\nStderr: (?<one>.*?))?(?:\nStdout: (?<other>.*))?$",
            r"(?s)^(?:command: .*?\n)?stdout: (?<one>.*)\nstderr: (?<other>.*)\nreturncode: (?<code>-?\d+)",
            r"^[a-z_]+: ",
        ]
        .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
    });
    let [tagged, failed, ran, fields] = &*FORMS;
    let tag = tagged.captures(text);
    let text = tag.as_ref().map_or(text, |tag| &tag[2]);
    let mut answer = Answer {
        is_error: if tag.is_some() { Some(true) } else { fields.is_match(text).then_some(false) },
        details: tag.as_ref().map(|tag| detail("tag", &tag[1])).unwrap_or_default(),
        ..Answer::of(text.to_owned())
    };
    let form = if tag.is_some() { failed } else { ran };
    if let Some(run) = (action == action::SHELL).then(|| form.captures(text)).flatten() {
        let streams = ["one", "other"].map(|name| run.name(name).map_or("", |stream| stream.as_str()));
        answer.output = Some(streams.join("\n").trim().to_owned());
        answer.exit_code = Value::from(&run["code"]).exit_code();
    }
    answer
}
