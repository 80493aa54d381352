//! The transcripts of Antigravity's CLI and editor. Each record is a numbered step.
//!
//! Calls have no ids. Their results take the numbers after the reply's, but may be written in another order.

mod layout;

use std::path::Path;
use std::sync::LazyLock;

use failstream_model::{Request, action, event};
use regex::Regex;
use serde_json::Value;

use self::layout::Conversation;
use super::Format;
use super::journal::{self, Journal, Pending, Writer, tokens};
use super::session::run_id;
use super::tools::{Answer, Tool, Vocabulary};
use crate::fields::{Fields, detail, details};
use crate::record::Record;
use crate::recorder::Recorder;
use crate::time;

const AGENT: &str = "antigravity";

pub const FORMAT: Format = Format {
    is_companion: layout::is_companion,
    usual_paths: layout::usual_paths,
    ..Format::new(AGENT, Log::is_record, journal::read::<Log>)
};

const TOOLS: Vocabulary = Vocabulary {
    actions: &[
        (action::READ, "view_file_outline view_code_item"),
        (action::EDIT, "write_to_file replace_file_content multi_replace_file_content"),
        (action::SEARCH, "list_dir find_by_name codebase_search"),
        (action::FETCH, "search_web read_url_content"),
        (action::DELEGATE, "invoke_subagent browser_subagent"),
        (action::ASK, "ask_question ask_permission"),
        (action::WAIT, "command_status manage_task schedule"),
        (action::NOTE, "task_boundary"),
    ],
    arguments: &[
        ("CommandLine", "command"),
        ("Cwd", "cwd"),
        ("AbsolutePath", "path"),
        ("TargetFile", "path"),
        ("Path", "path"),
        ("DirectoryPath", "path"),
        ("SearchPath", "path"),
        ("SearchDirectory", "path"),
        ("Pattern", "pattern"),
        ("Query", "query"),
        ("Url", "url"),
    ],
    noise: &["toolAction", "toolSummary", "WaitMsBeforeAsync", "SafeToAutoRun", "Description", "Instruction"],
};

struct Log {
    writer: Writer,
    /// The calls of the latest reply, each with the number of the step that will answer it.
    awaited: Vec<(i64, Pending)>,
    model: Option<String>,
}

impl Journal for Log {
    fn is_record(record: &Record) -> bool {
        ["step_index", "source", "type"].iter().all(|name| record.has(name))
    }

    fn starts(record: &Record, is_first: bool) -> bool {
        Self::is_record(record) && (is_first || (record.get("step_index") == 0 && record.get("type") == "USER_INPUT"))
    }

    fn open(first: &Value, path: Option<&Path>, _: &mut Recorder) -> Self {
        let Conversation { id, parent, workspace } = path.and_then(Conversation::of).unwrap_or_default();
        let writer = Writer::new(AGENT, &id.unwrap_or_else(|| run_id(None, first)), parent, workspace);
        Self { writer, awaited: Vec::new(), model: None }
    }

    fn record(&mut self, line: i64, step: &Value, out: &mut Recorder) {
        let Some(number) = step["step_index"].count() else { return out.tally.unknown_records += 1 };
        let time = step["created_at"].time();
        self.writer.at(out, line, time);
        // A rewind uses numbers again.
        let key = format!("{number}:{}", time.unwrap_or_default());
        let kind = step["type"].text().unwrap_or_default();
        if let Some(place) = self.awaited.iter().position(|(awaited, _)| *awaited == number) {
            if kind == "ERROR_MESSAGE" || (step["source"] == "MODEL" && kind != "PLANNER_RESPONSE") {
                let (_, call) = self.awaited.remove(place);
                return self.writer.session.untimed_result(out, call.key, answer(&call.action, step));
            }
            self.awaited[place..].iter_mut().for_each(|(awaited, _)| *awaited += 1);
        }
        match kind {
            "USER_INPUT" => {
                self.awaited.clear();
                self.model = chosen_model(&step["content"].words()).or(self.model.take());
                self.writer.message(out, &key, step["source"] == "USER_EXPLICIT");
            }
            "PLANNER_RESPONSE" => self.reply(&key, number, step, out),
            "ERROR_MESSAGE" => {
                let message = step.first(&["error", "error_message", "content"]);
                self.writer.session.event(out, key, event::API_ERROR, details([("message", message)]));
            }
            // A checkpoint follows the first reply of every conversation, so it shows no compaction.
            "CHECKPOINT" | "SYSTEM_MESSAGE" => self.writer.message(out, &key, false),
            // What the person ran or edited.
            "RUN_COMMAND" | "CODE_ACTION" | "VIEW_FILE" if step["source"] == "USER_EXPLICIT" => {
                self.writer.message(out, &key, false);
            }
            other => out.pass_over(other, "CONVERSATION_HISTORY EPHEMERAL_MESSAGE KNOWLEDGE_ARTIFACTS"),
        }
    }
}

impl Log {
    fn reply(&mut self, key: &str, number: i64, step: &Value, out: &mut Recorder) {
        let counts = tokens(step, ["input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"]);
        self.writer.step(out, key, Request { model: step["model"].scalar().or(self.model.clone()), ..counts });
        self.awaited.clear();
        for (call, answering) in step["tool_calls"].list().iter().zip(number + 1..) {
            let tool = tool(call);
            if self.writer.session.cwd.is_none() {
                self.writer.session.cwd = tool.call.cwd.clone().filter(|folder| !layout::is_own_folder(folder));
                self.writer.at(out, self.writer.session.origin.line, None);
            }
            self.awaited.push((answering, self.writer.unnamed_call(out, tool)));
        }
    }
}

fn chosen_model(prompt: &str) -> Option<String> {
    static CHOICE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"<USER_SETTINGS_CHANGE>\s*[^\n]*`Model Selection` from [^\n]+? to ([^\n]{1,64}?)(?: \(|\.\s)")
            .expect("a valid pattern")
    });
    Some(CHOICE.captures(prompt)?[1].to_owned())
}

/// Each argument is JSON within a string. A bare word may be a command, such as `false`, and stays as it is.
fn tool(call: &Value) -> Tool {
    let mut input = call["args"].clone();
    let arguments = input.as_object_mut().into_iter().flat_map(|arguments| arguments.values_mut());
    for value in arguments.filter(|value| value.text().is_some_and(|text| text.starts_with(['"', '[', '{']))) {
        *value = value.unquoted();
    }
    let mut tool = TOOLS.tool(&call["name"].words(), input);
    tool.call.subject = tool.call.subject.or(tool.input["Subagents"][0]["TypeName"].scalar());
    tool
}

/// The times at a result's start are left out of its text, since they would hide a repeat.
fn answer(action: &str, step: &Value) -> Answer {
    static FORMS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r"^(?:The tool's output was truncated[^\n]*\s+Here is a preview[^\n]*\n)?(?:Created At: (\S+)\s+(?:Completed At: (\S+)\s*)?)+",
            r"^\s*(?:The c|C)ommand (?:completed successfully|(?:failed with exit code:|exited with code) (-?[0-9]+))\.?",
            r"(?m)^\t*(?:Output|Stdout|Stderr|Command output):\n\t*|^No output from the command\.$",
        ]
        .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
    });
    let [times, ending, labels] = &*FORMS;
    let whole = step.first(&["content", "error"]).words();
    let times = times.captures(&whole);
    let text = &whole[times.as_ref().map_or(0, |times| times[0].len())..];
    let time = |index| time::parse(times.as_ref()?.get(index)?.as_str());
    let duration_ms = time(1).zip(time(2)).map(|(start, end)| (end - start) / 1000);
    let status = step["status"].text().unwrap_or_default();
    let failure = text.strip_prefix("Encountered error in step execution: ");
    let has_failed = failure.is_some() || matches!(status, "ERROR" | "INVALID") || step["type"] == "ERROR_MESSAGE";
    let mut answer = Answer {
        is_error: if has_failed { Some(true) } else { (status == "DONE" && action != action::SHELL).then_some(false) },
        duration_ms,
        details: detail("status", status),
        ..Answer::of(step["error"].text().or(failure).unwrap_or(text).to_owned())
    };
    if let Some(ending) = ending.captures(text).filter(|_| action == action::SHELL) {
        answer.exit_code = Value::from(ending.get(1).map_or("0", |code| code.as_str())).exit_code();
        answer.output = Some(labels.replace_all(&text[ending[0].len()..], "").trim().to_owned());
    }
    answer
}
