//! Calls and results, from `tool_use` and `tool_result` blocks.

use std::borrow::Cow;

use failstream_model::{Call, CallResult, Details, action};
use serde_json::Value;

use super::record::{Block, Record};
use super::{AGENT, details, shared_id};
use crate::lenient::Lenient;
use crate::readers::tools::{Answer, Dialect, Tool};
use crate::skim;

pub const DIALECT: Dialect = Dialect {
    names: &[AGENT, "claude"],
    tool,
    answer: |_, text| Answer { exit_code: exit_code(&text), ..Answer::of(text) },
};

fn action_of(tool: &str) -> &'static str {
    match tool {
        "Bash" | "PowerShell" => action::SHELL,
        "Read" | "NotebookRead" => action::READ,
        "Edit" | "MultiEdit" | "Write" | "NotebookEdit" => action::EDIT,
        "Grep" | "Glob" | "LS" | "LSP" => action::SEARCH,
        "WebFetch" | "WebSearch" => action::FETCH,
        "Task" | "Agent" | "Workflow" => action::DELEGATE,
        "Skill" | "SlashCommand" => action::SKILL,
        "ExitPlanMode" | "exit_plan_mode" | "EnterPlanMode" | "AskUserQuestion" => action::ASK,
        "TaskOutput" | "BashOutput" | "AgentOutputTool" | "Monitor" | "ScheduleWakeup" | "TaskList" | "TaskGet"
        | "ListAgents" | "Sleep" => action::WAIT,
        "TodoWrite" | "TodoRead" | "TaskCreate" | "TaskUpdate" | "ToolSearch" => action::NOTE,
        _ => action::OTHER,
    }
}

pub fn call(block: &Block) -> Tool {
    let raw = block.input.map_or("{}", |input| input.get());
    // Nesting past serde_json's limit is kept as text.
    let input = skim::object(raw).or_else(|| serde_json::from_str(raw).ok());
    tool(block.name.text().unwrap_or_default(), input.unwrap_or_else(|| raw.into()))
}

fn tool(tool: &str, input: Value) -> Tool {
    let action = action_of(tool);
    let text = |key: &str| input[key].as_str().map(str::to_owned);
    let is_shell = action == action::SHELL;
    let subject_keys: &[&str] = match action {
        action::SEARCH => &["pattern"],
        action::FETCH => &["url", "query"],
        action::DELEGATE => &["subagent_type"],
        action::SKILL => &["skill", "command"],
        _ => &[],
    };
    let has_paths = matches!(action, action::READ | action::EDIT | action::SEARCH);
    let path_keys = ["file_path", "notebook_path", "path"].into_iter().filter(|_| has_paths);
    let call = Call {
        tool: tool.to_owned(),
        action: action.to_owned(),
        command: text("command").filter(|_| is_shell),
        paths: path_keys.filter_map(text).collect(),
        subject: subject_keys.iter().find_map(|key| text(key)),
        // Models sometimes send numbers and flags as strings.
        timeout_ms: input["timeout"].as_i64().or_else(|| text("timeout")?.parse().ok()),
        in_background: Some(input["run_in_background"] == true || input["run_in_background"] == "true"),
        ..Call::default()
    };
    Tool { call, input }.without(if is_shell { &["description"] } else { &[] })
}

fn exit_code(output: &str) -> Option<i32> {
    output.strip_prefix("Exit code ")?.split_whitespace().next()?.parse().ok()
}

/// A result's text, and its parts that are no text.
pub fn output<'a>(block: &'a Block) -> (Cow<'a, str>, Vec<&'a str>) {
    let parts = || block.content.list().iter().filter_map(Lenient::object);
    let text = block
        .content
        .text()
        .map(Cow::Borrowed)
        .unwrap_or_else(|| parts().filter_map(|part| part.text.text()).collect::<Vec<_>>().join("\n").into());
    (text, parts().filter_map(|part| Some(part.source?.get())).collect())
}

/// `is_alone` says that the record holds no other result, so that its fields describe this one.
pub fn result(record: &Record, block: &Block, native_id: &str, text: &str, is_alone: bool) -> CallResult {
    let is_error = block.is_error.is_true();
    let mut fields = if is_alone { record_fields(record) } else { Details::new() };
    let mut metas = record.result_meta.list().iter().filter_map(Lenient::object);
    let meta = metas.find(|meta| meta.id.text() == Some(native_id));
    if let Some(meta) = meta {
        fields.extend(details([
            ("denial_kind", &meta.non_execution_kind),
            ("refused_by", &meta.refused_by),
            ("call_ended", &meta.call_ended),
        ]));
    }
    let on_record = record.permission_decision.object().filter(|_| is_alone);
    if let Some(decision) = on_record.or_else(|| meta?.permission_decision.object()) {
        fields.extend(details([
            ("decision", &decision.decision),
            ("decision_source", &decision.source),
            ("reason_type", &decision.reason_type),
            ("reason_code", &decision.reason_code),
            ("rule_source", &decision.rule_source),
        ]));
    }
    CallResult {
        call_id: shared_id(native_id),
        is_error: Some(is_error),
        exit_code: exit_code(text).filter(|_| is_error),
        details: fields,
        ..CallResult::default()
    }
}

fn record_fields(record: &Record) -> Details {
    let mut fields = details([
        ("denial_kind", &record.tool_denial_kind),
        ("denied_by_person", &record.tool_denial_by_person),
        ("call_ended", &record.tool_call_ended),
        ("sandboxed", &record.sandboxed),
    ]);
    if let Some(result) = record.tool_use_result.object() {
        fields.extend(details([
            ("delegate_id", &result.agent_id),
            ("delegate_type", &result.agent_type),
            ("background_task_id", &result.background_task_id),
            ("backgrounded_by_user", &result.backgrounded_by_user),
            ("interrupted", &result.interrupted),
            ("persisted_bytes", &result.persisted_output_size),
            ("exit_meaning", &result.return_code_interpretation),
            ("retrieval_status", &result.retrieval_status),
            ("status", &result.status),
            ("timed_out_after_ms", &result.timed_out_after_ms),
            ("user_modified", &result.user_modified),
        ]));
    }
    fields
}
