//! Codex's tools and their arguments.

use failstream_model::action;
use serde_json::Value;

use super::output::{self, PROCESS};
use super::{AGENT, code_mode};
use crate::fields::{Fields, details};
use crate::readers::tools::{Dialect, Tool, action_in, patched_files};

pub const DIALECT: Dialect =
    Dialect { names: &[AGENT, "codex-cli"], tool, answer: |action, text| output::answer(action, &text.into()) };

pub const SCRIPT_TOOL: &str = "exec";

const ACTIONS: [(&str, &str); 7] = [
    (action::SHELL, "exec_command shell_command local_shell container.exec"),
    (action::READ, "view_image"),
    (action::SEARCH, "list_dir grep_files"),
    (action::DELEGATE, "spawn_agent send_input"),
    (action::ASK, "request_user_input"),
    (action::WAIT, "write_stdin wait_agent"),
    (action::NOTE, "update_plan tool_search"),
];

/// These say how long to wait, how much to show and what to tell the person, and not what to run.
const NOISE: [&str; 6] = ["yield_time_ms", "max_output_tokens", "justification", "prefix_rule", "login", "type"];

pub fn tool(name: &str, input: Value) -> Tool {
    if let (SCRIPT_TOOL, Some(script)) = (name, input.as_str()) {
        return code_mode::tool(script);
    }
    // Early models send their patches through the shell tool.
    if let [program, patch] = input["command"].list()
        && program == "apply_patch"
    {
        let paths = patched_files(&patch.words()).collect();
        let mut tool = Tool::new(name, action::EDIT, input);
        tool.call.paths = paths;
        return tool;
    }
    let mut tool = match action_in(&ACTIONS, name) {
        Some(action) => Tool::new(name, action, input),
        None => Tool::named(name, input),
    };
    let (call, input) = (&mut tool.call, &tool.input);
    if name == "write_stdin" {
        call.details = details([(PROCESS, &input["session_id"])]);
    }
    if call.action != action::SHELL {
        return tool;
    }
    let is_escalated =
        input["sandbox_permissions"] == "require_escalated" || input["with_escalated_permissions"] == true;
    call.details = details([("escalated", &is_escalated.into())]);
    call.timeout_ms = input.first(&["timeout_ms", "timeout"]).count();
    tool.without(&NOISE)
}
