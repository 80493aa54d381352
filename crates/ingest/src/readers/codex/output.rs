//! What Codex puts around a tool's output. Only that header is parsed: the same words further in
//! are the command's own.

use std::sync::LazyLock;

use failstream_model::action;
use regex::Regex;
use serde_json::Value;

use crate::fields::{Fields, detail, details};
use crate::readers::tools::Answer;

/// The detail that names a process which is still running.
pub const PROCESS: &str = "process";

static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"^(?:Command: (?s:.*?)\n)??(?:Chunk ID: \w+\n)?",
        r"(?:Exit code: (?<old_exit>-?[0-9]+)\n|Script (?<script>\w+).*\n)?Wall time:? [0-9.]+ seconds\n",
        r"(?:Process (?:exited with code (?<exit>-?[0-9]+)|running with session ID (?<process>[0-9]+))\n)?",
        r"(?:[A-Z][a-z ]+: [0-9]+\n)*Output:\n?",
    ))
    .expect("a valid pattern")
});

pub fn answer(action: &str, output: &Value) -> Answer {
    let text = output.get("content").unwrap_or(output).words();
    let Some(header) = HEADER.captures(&text) else {
        let is_wrapped = matches!(action, action::SHELL | action::EDIT) && text.starts_with('{');
        let wrapped = if is_wrapped { Value::from(text.as_str()).unquoted() } else { Value::Null };
        return match wrapped["metadata"]["exit_code"].exit_code() {
            Some(code) => Answer { exit_code: Some(code), ..Answer::of(wrapped["output"].words()) },
            None => Answer { is_error: output["success"].flag().map(|success| !success), ..Answer::of(text) },
        };
    };
    let body = &text[header[0].len()..];
    let part = |name| header.name(name).map_or(Value::Null, |part| part.as_str().into());
    if let Some(ending) = header.name("script") {
        return script(ending.as_str(), body.trim_start());
    }
    Answer {
        exit_code: part("exit").exit_code().or_else(|| part("old_exit").exit_code()),
        details: details([(PROCESS, &part("process"))]),
        ..Answer::of(body.to_owned())
    }
}

/// The header speaks of the script. A command's own result shows only if the script printed it.
fn script(ending: &str, printed: &str) -> Answer {
    let mut answer = Answer { details: detail("script", ending), ..Answer::default() };
    let mut texts = Vec::new();
    for line in printed.lines() {
        let result = if line.starts_with('{') { Value::from(line).unquoted() } else { Value::Null };
        if result["wall_time_seconds"].is_null() {
            texts.push(line.to_owned());
            continue;
        }
        answer.exit_code =
            answer.exit_code.filter(|&code| code != 0).or(result["exit_code"].exit_code()).or(answer.exit_code);
        answer.details.extend(details([(PROCESS, &result["session_id"])]));
        texts.push(result["output"].words());
    }
    Answer { output: Some(texts.join("\n")), ..answer }
}

/// How an event or a finished item says that a command, a patch or an MCP call ended.
pub fn status(item: &Value) -> Option<Answer> {
    let result = &item["result"];
    let is_error = match item["type"].text()? {
        "patch_apply_end" => item["success"] != true,
        "mcp_tool_call_end" => !result["Err"].is_null() || result["Ok"].first(&["isError", "is_error"]) == true,
        "exec_command_end" | "CommandExecution" | "FileChange" | "McpToolCall" | "command_execution"
        | "file_change" | "mcp_tool_call" => {
            item["status"] == "failed"
                || item["status"] == "declined"
                || item["exit_code"].exit_code().unwrap_or(0) != 0
        }
        _ => return None,
    };
    let details = details([("status", &item["status"])]);
    Some(Answer { is_error: Some(is_error), exit_code: item["exit_code"].exit_code(), details, ..Answer::default() })
}
