//! Cursor's agent transcripts. They hold calls but no results, ids or tokens, and only prompts have a time.

use std::path::Path;
use std::sync::LazyLock;

use failstream_model::{Call, Micros, Request, action, digest, event};
use regex::Regex;
use serde_json::Value;

use super::Format;
use super::journal::{self, Journal, Writer};
use super::session::{is_unique, run_id};
use super::tools::Vocabulary;
use crate::fields::{Fields, detail, details};
use crate::record::Record;
use crate::recorder::Recorder;
use crate::{beside, folder, time};

const AGENT: &str = "cursor";
const TRANSCRIPTS: &str = "agent-transcripts";

pub const FORMAT: Format = Format {
    usual_paths: |folders| folders.find_at_home(&format!(".cursor/projects/*/{TRANSCRIPTS}")),
    ..Format::new(AGENT, is_message, journal::read::<Log>)
};

const TOOLS: Vocabulary = Vocabulary {
    actions: &[
        (action::READ, "ReadFile"),
        (action::EDIT, "StrReplace ApplyPatch Delete EditNotebook"),
        (action::SEARCH, "SemanticSearch rg"),
        (action::ASK, "AskQuestion CreatePlan SwitchMode"),
        (action::WAIT, "Await AwaitShell"),
    ],
    arguments: &[
        ("glob_pattern", "pattern"),
        ("search_term", "query"),
        ("target_directory", "path"),
        ("target_notebook", "path"),
    ],
    noise: &[],
};

fn is_message(record: &Record) -> bool {
    let message = record.child("message");
    record.has("role") && !record.has("content") && !message.has("role") && !message.list("content").is_empty()
}

struct Log {
    writer: Writer,
    /// The project's path as the client's folder spells it, with a hyphen for each other sign.
    project: Option<String>,
    records: usize,
}

impl Journal for Log {
    fn is_record(record: &Record) -> bool {
        is_message(record) || record.get("type") == "turn_ended"
    }

    fn open(first: &Value, path: Option<&Path>, _: &mut Recorder) -> Self {
        let project = path.and_then(|path| path.ancestors().find(|folder| folder.ends_with(TRANSCRIPTS))?.parent());
        let stem = path.and_then(|path| beside::name(path).split('.').next());
        let id = stem.filter(|stem| project.is_some() || is_unique(stem));
        let subagents = path.and_then(Path::parent).filter(|folder| folder.ends_with("subagents"));
        let parent = subagents.and_then(Path::parent).map(|folder| beside::name(folder).to_owned());
        let cwd = project.and_then(|it| beside::json(&it.join(".workspace-trusted"))["workspacePath"].scalar());
        let writer = Writer::new(AGENT, &id.map_or_else(|| run_id(None, first), str::to_owned), parent, cwd);
        Self { writer, project: project.map(|folder| beside::name(folder).to_owned()), records: 0 }
    }

    fn record(&mut self, line: i64, record: &Value, out: &mut Recorder) {
        let blocks = record["message"]["content"].list();
        let time = (record["role"] == "user").then(|| time_of(&record["message"]["content"].words())).flatten();
        let thread = self.writer.at(out, line, time);
        if let (Some(project), true) = (&self.project, thread.details.is_empty()) {
            thread.details = detail("project", &format!("{AGENT}:{project}"));
        }
        self.records += 1;
        // An edited prompt rewrites the file from there on, so a place alone does not name a record.
        let key = format!("{}:{:x}", self.records, digest(&record.to_string()));
        match (record.first(&["role", "type"]).text().unwrap_or_default(), record["status"].text()) {
            ("user", _) => self.writer.message(out, &key, true),
            ("assistant", _) => self.writer.step(out, &key, Request::default()),
            ("turn_ended", Some("success")) => self.writer.mark(out, &key, event::TURN_END),
            ("turn_ended", status)
                if status == Some("aborted") || record["error"].words().starts_with("User aborted") =>
            {
                self.writer.mark(out, &key, event::INTERRUPT);
            }
            ("turn_ended", _) => {
                self.writer.session.event(out, key, event::API_ERROR, details([("message", &record["error"])]));
            }
            _ => return out.tally.unknown_records += 1,
        }
        for block in blocks {
            match block["type"].text().unwrap_or_default() {
                "tool_use" => {
                    let tool = TOOLS.tool(&block["name"].words(), block["input"].clone());
                    if self.writer.session.cwd.is_none() {
                        self.writer.session.cwd = self.project_folder(&tool.call);
                        self.writer.at(out, line, None);
                    }
                    self.writer.unnamed_call(out, tool);
                }
                other => out.pass_over(other, "text image thinking"),
            }
        }
    }
}

impl Log {
    /// The folder, above a path that a call names, whose spelling is the project's.
    fn project_folder(&self, call: &Call) -> Option<String> {
        let letters = |path: &str| path.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "");
        let project = letters(self.project.as_ref()?);
        call.cwd.iter().chain(&call.paths).find_map(|path| {
            let path = folder::resolve(None, path)?;
            let folders = Path::new(&path).ancestors().filter_map(Path::to_str);
            folders.filter(|folder| letters(folder) == project).last().map(str::to_owned)
        })
    }
}

/// Of `<timestamp>Monday, Mar 2, 2026, 3:01 PM (UTC-5)</timestamp>`.
fn time_of(prompt: &str) -> Option<Micros> {
    static STAMP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"<timestamp>\w+, ([^<(]+)\(UTC(?:([+-])([0-9]+)(?::([0-9]+))?)?\)").expect("a valid pattern")
    });
    let stamp = STAMP.captures(prompt)?;
    let part = |index, absent| stamp.get(index).map_or(absent, |part| part.as_str());
    let clock = stamp[1].split_whitespace().collect::<Vec<_>>().join(" ");
    time::parse(&format!("{clock} {}{:0>2}:{}", part(2, "+"), part(3, "0"), part(4, "00")))
}
