//! The hook, run as a client runs it.

mod audit;
mod checkout;
mod controller;
mod install;
mod lessons;
mod modes;
#[cfg(target_os = "linux")]
mod seal;
mod trouble;

use std::io::Write;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::history::wrong_flag_sessions;
use crate::patience::finish;
use crate::scratch::{Scratch, text};

const WRONG: &str = "gh pr diff 7 --stat";
const COMPLAINT: &str = "unknown flag: --stat";
const REMEDY: &str = "use `gh pr diff --name-only` instead";
const CONFIG: &str = "home/.config/failstream/failstream.toml";

/// A project with a lesson that the hook gives, and that lesson's id.
fn with_lesson(flags: &[&str]) -> (Scratch, String) {
    let scratch = Scratch::new();
    scratch.ingest(wrong_flag_sessions(&scratch.project(), 3));
    let id = scratch.proposal_id("teach");
    scratch.run(&[&["accept", &id, "--as", "hook"], flags].concat());
    (scratch, id)
}

fn start(mut command: Command, payload: &[u8]) -> Child {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // The hook need not read what it cannot use.
    let _ = child.stdin.take().unwrap().write_all(payload);
    child
}

/// Null for silence.
fn answer_of(child: Child) -> Value {
    let output = finish(child);
    assert_eq!((output.status.code(), text(&output.stderr)), (Some(0), String::new()));
    if output.stdout.is_empty() { Value::Null } else { serde_json::from_slice(&output.stdout).unwrap() }
}

fn decision(answer: &Value) -> &str {
    answer["hookSpecificOutput"]["permissionDecision"].as_str().or(answer["decision"].as_str()).unwrap_or_default()
}

fn note(answer: &Value) -> &str {
    answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default()
}

#[derive(Clone, Copy)]
struct Session<'a> {
    scratch: &'a Scratch,
    agent: &'a str,
    id: &'a str,
}

impl<'a> Session<'a> {
    fn new(scratch: &'a Scratch, id: &'a str) -> Self {
        Self { scratch, agent: "claude-code", id }
    }

    fn command(self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_failstream-hook"));
        let usual = self.scratch.command(&[]);
        command.env_clear().envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.args(["run", "--agent", self.agent]);
        command
    }

    fn payload(self, event: &str, fields: Value) -> Value {
        let mut payload = json!({ "hook_event_name": event, "session_id": self.id, "cwd": self.scratch.project() });
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        payload
    }

    fn send(self, event: &str, fields: Value) -> Value {
        answer_of(start(self.command(), self.payload(event, fields).to_string().as_bytes()))
    }

    fn shell(self, command: &str) -> Value {
        let tool = if self.agent == "gemini" { "run_shell_command" } else { "Bash" };
        json!({ "tool_name": tool, "tool_input": { "command": command }, "tool_use_id": format!("toolu_{}", fastrand::u64(..)) })
    }

    fn before(self, command: &str) -> Value {
        self.send(if self.agent == "gemini" { "BeforeTool" } else { "PreToolUse" }, self.shell(command))
    }

    fn after(self, command: &str, exit_code: i32, output: &str) -> Value {
        let mut fields = self.shell(command);
        let (event, key, value) = match (self.agent, exit_code) {
            ("claude-code", 0) => ("PostToolUse", "tool_response", json!({ "stdout": output, "stderr": "" })),
            ("claude-code", _) => ("PostToolUseFailure", "error", json!(format!("Exit code {exit_code}\n{output}"))),
            ("gemini", _) => (
                "AfterTool",
                "tool_response",
                json!({ "llmContent": format!("Output: {output}\nExit Code: {exit_code}") }),
            ),
            _ => ("PostToolUse", "tool_response", json!(output)),
        };
        fields[key] = value;
        self.send(event, fields)
    }
}

/// The status and advice of one of `doctor`'s checks.
fn check(scratch: &Scratch, agent: &str, name: &str) -> String {
    let checks = scratch.json(&["doctor"]);
    let found = checks.as_array().unwrap().iter().find(|it| it["agent"] == agent && it["check"] == name);
    found
        .map(|it| format!("{}: {}", it["status"].as_str().unwrap(), it["advice"].as_str().unwrap()))
        .unwrap_or_default()
}
