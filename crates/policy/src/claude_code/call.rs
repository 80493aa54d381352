//! A tool call, parsed once so that it can be judged many times.

use serde_json::Value;

use super::bash::Line;
use super::paths;
use super::rule::current_name;
use super::settings::plain_text;
use crate::words::listed;

/// Tools that the client runs without asking.
const FREE_TOOLS: &str = "
    TodoWrite TodoRead TaskCreate TaskUpdate TaskList TaskGet TaskOutput TaskStop BashOutput KillBash
    KillShell ToolSearch EnterPlanMode SendMessage TeamCreate TeamDelete";

const COMMAND_AND_PATH_FIELDS: [&str; 5] = ["command", "file_path", "filePath", "notebook_path", "path"];

/// Longer input fields are file contents and prompts, which no rule names.
const MAX_PARAMETER_BYTES: usize = 200;

/// A tool call, parsed once. Parsing costs more than judging, so keep it.
#[derive(Debug, Clone)]
pub struct Call {
    pub(super) tool: String,
    pub(super) cwd: Option<String>,
    pub(super) action: Action,
    pub(super) parameters: Vec<(String, String)>,
}

#[derive(Debug, Clone)]
pub(super) enum Action {
    Run(Line),
    Read(String),
    Write(String),
    Fetch {
        host: String,
    },
    Delegate {
        kind: String,
    },
    Skill {
        name: String,
    },
    Free,
    /// A question to the person, which no rule answers.
    Question,
    /// The input lacks the field that rules are matched against.
    Unreadable,
    /// Another of the client's tools that takes a command or a path, such as PowerShell.
    Foreign,
    /// An MCP tool, or one that is judged by its name alone.
    Other,
}

impl Call {
    /// `cwd` is the folder that the call ran in; `None` stands for the project's.
    pub fn new(tool: &str, input: &Value, cwd: Option<&str>) -> Self {
        let tool = current_name(tool);
        let fields = input.as_object().into_iter().flatten();
        let is_short = |value: &Value| match value {
            Value::String(text) => text.len() <= MAX_PARAMETER_BYTES,
            _ => value.is_boolean() || value.is_number(),
        };
        Self {
            tool: tool.to_owned(),
            cwd: cwd.map(|cwd| paths::absolute(cwd, "/")),
            action: action(tool, input).unwrap_or(Action::Unreadable),
            parameters: fields
                .filter(|(_, value)| is_short(value))
                .map(|(name, value)| (name.clone(), plain_text(value)))
                .collect(),
        }
    }

    /// A Bash call with no other input than its command.
    pub fn bash(command: &str, cwd: Option<&str>) -> Self {
        Self::new("Bash", &serde_json::json!({ "command": command }), cwd)
    }

    /// The tool's current name: `Task` is `Agent`.
    pub fn tool(&self) -> &str {
        &self.tool
    }
}

fn action(tool: &str, input: &Value) -> Option<Action> {
    let field = |name: &str| input[name].as_str().map(str::to_owned);
    let folder = || field("path").unwrap_or_else(|| ".".to_owned());
    Some(match tool {
        "Bash" => Action::Run(Line::parse(input["command"].as_str()?)),
        "Read" => Action::Read(field("file_path")?),
        "Grep" | "LS" => Action::Read(folder()),
        "Glob" => Action::Read(glob_folder(&field("pattern").unwrap_or_default(), &folder())),
        "Edit" | "Write" | "MultiEdit" => Action::Write(field("file_path")?),
        "NotebookEdit" => Action::Write(field("notebook_path").or_else(|| field("file_path"))?),
        "WebFetch" => Action::Fetch { host: host(&field("url")?)? },
        "Agent" => Action::Delegate { kind: field("subagent_type").unwrap_or_else(|| "general-purpose".to_owned()) },
        "Skill" => Action::Skill { name: field("skill")?.trim_start_matches('/').to_owned() },
        "AskUserQuestion" | "ExitPlanMode" => Action::Question,
        _ if listed(FREE_TOOLS, tool) => Action::Free,
        _ if !tool.starts_with("mcp__") && COMMAND_AND_PATH_FIELDS.iter().any(|name| input[name].is_string()) => {
            Action::Foreign
        }
        _ => Action::Other,
    })
}

/// The folder that a search starts in: the pattern can lead out of `path`.
fn glob_folder(pattern: &str, path: &str) -> String {
    let literal = pattern.split(['*', '?', '[', '{']).next().unwrap_or_default();
    let folder = &literal[..literal.rfind('/').map_or(0, |slash| slash + 1)];
    if folder.starts_with(['/', '~']) { folder.to_owned() } else { format!("{path}/{folder}") }
}

/// `None` for a host that a URL parser might read differently, such as one with escapes.
fn host(url: &str) -> Option<String> {
    let rest = url.strip_prefix("https://").or(url.strip_prefix("http://"))?;
    let authority = rest.split(['/', '\\', '?', '#']).next()?;
    let host = authority.rsplit('@').next()?.split(':').next()?.trim_end_matches('.');
    let plain = host.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
    (plain && !host.is_empty()).then(|| host.to_ascii_lowercase())
}
