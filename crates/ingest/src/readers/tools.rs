//! Calls and results, apart from any log's layout, and the names that agents commonly give to tools.

use std::sync::LazyLock;

use failstream_model::{Call, Details, action};
use regex::Regex;
use serde_json::Value;

use crate::fields::Fields;

/// A call's own columns, and its input less the noise. The input is null if the log lacks it.
pub struct Tool {
    pub call: Call,
    pub input: Value,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Answer {
    /// None if the log lacks it.
    pub output: Option<String>,
    pub is_error: Option<bool>,
    pub exit_code: Option<i32>,
    pub duration_ms: Option<i64>,
    pub details: Details,
}

/// How one agent words its calls and results, in whichever log they stand.
#[derive(Debug)]
pub struct Dialect {
    /// Ours first.
    pub names: &'static [&'static str],
    pub tool: fn(&str, Value) -> Tool,
    /// Reads the facts that the agent puts into the text of a result, given the call's action.
    pub answer: fn(&str, String) -> Answer,
}

pub const COMMON: Dialect = Dialect { names: &[], tool: Tool::named, answer: |_, text| Answer::of(text) };

impl Answer {
    pub fn of(output: String) -> Self {
        Self { output: Some(output), ..Self::default() }
    }
}

const ACTIONS: [(&str, &str); 10] = [
    (
        action::SHELL,
        "bash shell powershell terminal execute_bash bash_command run_command run_shell_command run_command_in_terminal",
    ),
    (action::READ, "read read_file read_many_files get_file view_file"),
    (action::EDIT, "edit write write_file edit_file create_file multiedit replace patch apply_patch"),
    (
        action::SEARCH,
        "grep glob ls list list_directory list_files search grep_search file_search code_search search_file_content",
    ),
    (action::FETCH, "fetch webfetch websearch web_fetch web_search google_web_search"),
    (action::DELEGATE, "task subagent delegate invoke_agent delegate_to_agent"),
    (action::SKILL, "skill activate_skill"),
    (action::ASK, "question ask_user exit_plan_mode enter_plan_mode plan_exit plan_enter"),
    (action::WAIT, "wait sleep"),
    (action::NOTE, "think finish submit todowrite todoread write_todos task_tracker update_topic"),
];

/// Words for people to read, which differ between repeats of one call.
const NOISE: [&str; 5] = ["description", "explanation", "security_risk", "summary", "thought"];

impl Tool {
    /// A tool whose purpose is told from its name.
    pub fn named(name: &str, input: Value) -> Self {
        let lower = name.to_lowercase();
        let action = match lower.as_str() {
            "str_replace_editor" | "str_replace_based_edit_tool" | "file_editor" => {
                if input["command"] == "view" {
                    action::READ
                } else {
                    action::EDIT
                }
            }
            _ if lower.starts_with("tracker_") => action::NOTE,
            _ => action_in(&ACTIONS, &lower).unwrap_or(action::OTHER),
        };
        Self::new(name, action, input)
    }

    pub fn shell(name: &str, command: &str) -> Self {
        Self::new(name, action::SHELL, serde_json::json!({ "command": command }))
    }

    pub fn new(name: &str, action: &str, mut input: Value) -> Self {
        let mut call = Call { tool: name.to_owned(), action: action.to_owned(), ..Call::default() };
        let subject_keys: &[&str] = match action {
            action::SEARCH => &["pattern", "query"],
            action::FETCH => &["url", "query"],
            action::DELEGATE => &["subagent_type", "agent_name", "agent_type"],
            action::SKILL => &["name", "skill"],
            _ => &[],
        };
        call.subject = input.first(subject_keys).scalar();
        if matches!(action, action::READ | action::EDIT | action::SEARCH) {
            let path = input.first(&["file_path", "filePath", "absolute_path", "dir_path", "path"]).scalar();
            let patch = input.text().or(input.first(&["patchText", "patch", "input"]).text());
            call.paths = path.into_iter().chain(patched_files(patch.unwrap_or_default())).collect();
        }
        if action == action::FETCH && call.subject.is_none() {
            call.subject = input["prompt"].text().and_then(first_url);
        }
        if action == action::READ && call.paths.is_empty() {
            let named = input.first(&["include", "paths"]).list().iter().filter_map(Value::scalar);
            let (globs, files): (Vec<_>, _) = named.partition(|name| name.contains(['*', '?', '{']));
            (call.paths, call.subject) = (files, (!globs.is_empty()).then(|| globs.join(" ")));
        }
        if action == action::SHELL {
            call.cwd = input.first(&["workdir", "working_directory", "dir_path", "directory", "cwd"]).scalar();
            call.in_background = input["is_background"].flag();
            call.command = match &mut input {
                Value::Object(fields) => ["command", "cmd", "keystrokes"].iter().find_map(|key| fields.remove(*key)),
                whole => Some(whole.take()),
            }
            .and_then(|command| command_line(&command));
        }
        let tool = Self { call, input };
        if action == action::OTHER { tool } else { tool.without(&NOISE) }
    }

    pub fn without(mut self, noise: &[&str]) -> Self {
        if let Some(fields) = self.input.as_object_mut() {
            fields.retain(|name, _| !noise.contains(&name.as_str()));
        }
        self
    }
}

/// One agent's tools, as far as their names and arguments differ from the common ones.
pub struct Vocabulary {
    pub actions: &'static [(&'static str, &'static str)],
    /// Its name for an argument, and the common one. `timeout_seconds` is a command's limit.
    pub arguments: &'static [(&'static str, &'static str)],
    /// Arguments that differ between repeats of one call.
    pub noise: &'static [&'static str],
}

impl Vocabulary {
    pub fn tool(&self, name: &str, mut input: Value) -> Tool {
        let action = action_in(self.actions, name).or_else(|| action_in(&ACTIONS, &name.to_lowercase()));
        if let (Some(_), Some(fields)) = (action, input.as_object_mut()) {
            for (own, common) in self.arguments {
                fields.remove(*own).and_then(|value| fields.insert((*common).to_owned(), value));
            }
        }
        let mut tool = Tool::new(name, action.unwrap_or(action::OTHER), input).without(self.noise);
        if tool.call.action == action::SHELL {
            tool.call.timeout_ms = tool.input["timeout_seconds"].count().map(|seconds| seconds * 1000);
        }
        tool
    }
}

fn first_url(text: &str) -> Option<String> {
    let start = ["https://", "http://"].iter().filter_map(|scheme| text.find(scheme)).min()?;
    let url = text[start..].split(|c: char| c.is_whitespace() || "\"'`<>".contains(c)).next()?;
    Some(url.trim_end_matches(['.', ',', ';', ':', '!', '?', ')', ']']).to_owned())
}

/// The action of a table's row that lists the tool.
pub fn action_in(table: &[(&'static str, &str)], tool: &str) -> Option<&'static str> {
    table.iter().find(|(_, names)| names.split(' ').any(|name| name == tool)).map(|(action, _)| *action)
}

/// A command given as text or as a list of words. Of `bash -lc SCRIPT` and its like on Windows, it is the script.
pub fn command_line(command: &Value) -> Option<String> {
    let words: Vec<&str> = command.list().iter().filter_map(Value::as_str).collect();
    let runs_script = |program: &str, options: &[&str]| {
        let program = program.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
        let options = options.join(" ").to_lowercase();
        match program.trim_end_matches(".exe") {
            "bash" | "zsh" | "sh" => matches!(options.as_str(), "-c" | "-lc"),
            "powershell" | "pwsh" => matches!(options.rsplit(' ').next(), Some("-command" | "-c")),
            "cmd" => options.ends_with("/c"),
            _ => false,
        }
    };
    match words[..] {
        [] => command.text().map(|line| line.trim_end().to_owned()),
        [program, ref options @ .., script] if runs_script(program, options) => Some(script.trim_end().to_owned()),
        _ => Some(shell_words::join(words)),
    }
}

/// The files that a patch in OpenAI's format names.
pub fn patched_files(patch: &str) -> impl Iterator<Item = String> {
    static FILE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)").expect("a valid pattern")
    });
    FILE.captures_iter(patch).map(|found| found[1].trim().to_owned())
}

/// An agent's name as the views give it.
pub fn agent_name(given: &str) -> Option<String> {
    let words: Vec<_> =
        given.split(|c: char| !c.is_alphanumeric() && c != '.').filter(|word| !word.is_empty()).collect();
    let name: String = words.join("-").to_lowercase().chars().take(64).collect();
    let ours = super::dialect(&name).map(|dialect| dialect.names[0].to_owned());
    ours.or(Some(name)).filter(|name| !name.is_empty())
}
