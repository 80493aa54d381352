//! Kiro CLI's sessions: `<id>.jsonl`, with the folder and the model in `<id>.json`. Only prompts have a time.

use std::path::Path;

use failstream_model::{Request, action, event};
use serde_json::Value;

use super::Format;
use super::journal::{self, Journal, Writer, with_tokens};
use super::session::{is_unique, run_id};
use super::tools::{Answer, Tool, Vocabulary};
use crate::beside;
use crate::fields::{Fields, details};
use crate::record::Record;
use crate::recorder::Recorder;

const AGENT: &str = "kiro";

pub const FORMAT: Format = Format {
    is_companion: |path| is_in_usual_folder(path) && path.extension().is_some_and(|extension| extension != "jsonl"),
    depends_on: |log| if is_in_usual_folder(log) { vec![log.with_extension("json")] } else { Vec::new() },
    usual_paths: |folders| folders.find("KIRO_HOME", ".kiro", "sessions/cli"),
    ..Format::new(AGENT, recognizes, journal::read::<Log>)
};

const TOOLS: Vocabulary = Vocabulary {
    actions: &[
        (action::SHELL, "execute_cmd"),
        (action::READ, "fs_read"),
        (action::EDIT, "fs_write"),
        (action::DELEGATE, "use_subagent"),
        (action::NOTE, "todo todo_list thinking"),
    ],
    arguments: &[("working_dir", "cwd")],
    noise: &["__tool_use_purpose"],
};

/// What the client writes in the model's place.
const INTERRUPTS: [&str; 2] = ["Response was interrupted by the user", "Tool uses were interrupted, waiting for"];

fn is_in_usual_folder(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with("sessions/cli")) && path.with_extension("jsonl").exists()
}

fn recognizes(record: &Record) -> bool {
    Log::is_record(record)
        && matches!(record.string("kind").as_deref(), Some("Prompt" | "AssistantMessage" | "ToolResults"))
}

struct Log {
    writer: Writer,
    /// From the file beside the log.
    state: Value,
}

impl Journal for Log {
    fn is_record(record: &Record) -> bool {
        record.has("version") && record.has("kind")
    }

    fn open(first: &Value, path: Option<&Path>, _: &mut Recorder) -> Self {
        let stem = path.and_then(|path| beside::name(path).split_once(".jsonl")).map(|(stem, _)| stem);
        let about = path.zip(stem).map(|(path, stem)| beside::json(&path.with_file_name(format!("{stem}.json"))));
        let mut about = about.filter(|about| about["session_state"].is_object()).unwrap_or_default();
        let id = about["session_id"].text().or(stem.filter(|stem| is_unique(stem)));
        let id = id.map_or_else(|| run_id(None, first), str::to_owned);
        Self { writer: Writer::new(AGENT, &id, None, about["cwd"].scalar()), state: about["session_state"].take() }
    }

    fn record(&mut self, line: i64, record: &Value, out: &mut Recorder) {
        let data = &record["data"];
        self.writer.at(out, line, data["meta"]["timestamp"].time());
        let key = data["message_id"].scalar().unwrap_or_else(|| line.to_string());
        for block in data["content"].list() {
            out.pass_over(&block["kind"].words(), "text image thinking toolUse toolResult");
        }
        let is_interrupt = |text: &Value| INTERRUPTS.iter().any(|start| text.words().starts_with(start));
        match record["kind"].text().unwrap_or_default() {
            "Prompt" => {
                self.writer.message(out, &key, true);
                self.turn_usage(&key, out);
            }
            "AssistantMessage" if blocks(data, "text").any(is_interrupt) => {
                self.writer.mark(out, &key, event::INTERRUPT);
            }
            "AssistantMessage" => {
                self.writer.step(out, &key, self.of_model(Request::default()));
                blocks(data, "toolUse").for_each(|call| self.writer.call(out, &call["toolUseId"], tool(call)));
            }
            "ToolResults" => {
                for result in blocks(data, "toolResult") {
                    let ending = &data["results"][result["toolUseId"].words()]["result"];
                    self.writer.untimed_result(out, &result["toolUseId"], |action| answer(action, result, ending));
                }
            }
            "Compaction" => self.writer.mark(out, &key, event::COMPACTION),
            "Clear" => self.writer.mark(out, &key, event::PRUNING),
            other => out.pass_over(other, "ResetTo CancelledPrompt"),
        }
    }
}

impl Log {
    /// The model is the last that the session used.
    fn of_model(&self, request: Request) -> Request {
        let model = &self.state["rts_model_state"]["model_info"];
        Request { model: model["model_id"].scalar(), context_window: model["context_window_tokens"].count(), ..request }
    }

    fn turn_usage(&self, prompt: &str, out: &mut Recorder) {
        let mut turns = self.state["conversation_metadata"]["user_turn_metadatas"].list().iter();
        let Some(turn) = turns.find(|turn| turn["message_ids"][0] == prompt) else { return };
        // Where the service reports credits instead, the client writes zeros.
        let [input, output] =
            ["input_token_count", "output_token_count"].map(|name| turn[name].count().filter(|&count| count > 0));
        if input.or(output).is_some() {
            self.writer.usage(out, prompt, "turn", self.of_model(with_tokens([input, None, None, output])));
        }
    }
}

fn blocks<'a>(holder: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    holder["content"].list().iter().filter(move |block| block["kind"] == kind).map(|block| &block["data"])
}

fn tool(call: &Value) -> Tool {
    let mut tool = TOOLS.tool(&call["name"].words(), call["input"].clone());
    if tool.call.action == action::READ {
        let operations = call["input"].first(&["operations", "ops"]).list();
        tool.call.paths.extend(operations.iter().filter_map(|operation| operation["path"].scalar()));
    }
    tool
}

/// A command that ran has the status `success`, however it ended.
fn answer(action: &str, result: &Value, ending: &Value) -> Answer {
    let parts: Vec<_> = result["content"].list().iter().map(|block| block["data"].words()).collect();
    let is_error = result["status"].text().map(|status| status != "success");
    let mut answer = Answer { is_error, details: details([("status", ending)]), ..Answer::of(parts.join("\n")) };
    let run = blocks(result, "json").find(|run| action == action::SHELL && !run["exit_status"].is_null());
    if let Some(run) = run {
        // `exit status: 1`, `exit code: 1` on Windows, or `signal: 9 (SIGKILL)`.
        let status = run["exit_status"].words();
        answer.exit_code = Value::from(status.rsplit(' ').next()).exit_code().filter(|_| !status.starts_with("signal"));
        answer.is_error = answer.exit_code.map(|code| code != 0).or(status.starts_with("signal").then_some(true));
        let streams: Vec<_> = ["stdout", "stderr"].iter().filter_map(|name| run[name].text()).collect();
        answer.output = Some(streams.join("\n"));
    }
    answer
}
