//! One permission rule: `Tool` or `Tool(specifier)`.

use super::command_pattern::{CommandPattern, matches_stars};
use super::path_pattern::PathPattern;
use crate::programs::is_plain_word;
use crate::words::listed;
use crate::{Decision, RuleError};

/// Input fields that a deny or ask rule can name, as in `Bash(run_in_background:true)`.
const PARAMETERS: &str =
    "run_in_background timeout dangerouslyDisableSandbox description model isolation subagent_type";

#[derive(Debug, Clone)]
pub(super) struct Rule {
    pub text: String,
    pub list: Decision,
    pub tool: String,
    pub target: Target,
}

#[derive(Debug, Clone)]
pub(super) enum Target {
    WholeTool,
    Command(CommandPattern),
    Path(PathPattern),
    Domain(String),
    Parameter {
        name: String,
        value: String,
    },
    /// A skill or a delegate type.
    Name(String),
    /// The specifier of a tool whose matching is not known, such as PowerShell.
    Unjudged,
}

impl Rule {
    pub fn parse(text: &str, list: Decision) -> Result<Self, RuleError> {
        let error = |reason| RuleError { rule: text.to_owned(), reason };
        let (tool, specifier) = match text.split_once('(') {
            Some((tool, rest)) => (tool, Some(rest.strip_suffix(')').ok_or(error("its parenthesis is not closed"))?)),
            None => (text, None),
        };
        check_tool_name(tool, list).map_err(error)?;
        let target = match specifier {
            None => Target::WholeTool,
            Some(specifier) => parse_target(tool, specifier, list).map_err(error)?,
        };
        Ok(Self { text: text.to_owned(), list, tool: current_name(tool).to_owned(), target })
    }

    pub fn command(&self) -> Option<&CommandPattern> {
        match &self.target {
            Target::Command(pattern) => Some(pattern),
            _ => None,
        }
    }

    /// What stands between the parentheses.
    pub fn specifier(&self) -> &str {
        self.text.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')')).unwrap_or_default()
    }

    pub fn is_about_paths(&self) -> bool {
        matches!(self.target, Target::Path(_))
    }

    pub fn is_unjudged(&self) -> bool {
        matches!(self.target, Target::Unjudged)
    }

    /// Whether it is a path pattern written with `!`.
    pub fn is_exception(&self) -> bool {
        matches!(&self.target, Target::Path(pattern) if pattern.negated)
    }

    /// Whether, as an allow rule, it leaves open which program will run.
    pub fn allows_any_program(&self) -> bool {
        match &self.target {
            Target::WholeTool => listed("Bash PowerShell", &self.tool),
            Target::Command(pattern) => pattern.reaches_any_program(),
            Target::Unjudged if self.tool == "PowerShell" => {
                // `&` calls the program that follows, and names have no case.
                let command =
                    self.specifier().trim_start_matches(['&', ' ']).replace(['"', '\''], "").replace('\\', "/");
                CommandPattern::parse(&command.to_lowercase()).reaches_any_program()
            }
            _ => false,
        }
    }

    /// Whether the rule's tool name, which may be a server or hold a star, stands for `tool`.
    pub fn names(&self, tool: &str) -> bool {
        if self.tool.contains('*') {
            return matches_stars(&self.tool, tool);
        }
        let is_server = self.tool.strip_prefix("mcp__").is_some_and(|name| !name.contains("__"));
        tool.strip_prefix(&self.tool).is_some_and(|rest| rest.is_empty() || (is_server && rest.starts_with("__")))
    }
}

/// Whether `text` is a rule that can have an effect in `list`.
pub fn check_rule(text: &str, list: Decision) -> Result<(), RuleError> {
    Rule::parse(text, list).map(drop)
}

/// Whether the name of a tool, skill, delegate type or host stands for only itself in a rule.
pub(super) fn is_plain_name(name: &str) -> bool {
    is_plain_word(name)
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && !name.contains(['/', '=', '@', ',', '+'])
}

/// The tool `Task` was renamed; the client takes both names.
pub(super) fn current_name(tool: &str) -> &str {
    if tool == "Task" { "Agent" } else { tool }
}

fn check_tool_name(tool: &str, list: Decision) -> Result<(), &'static str> {
    let server = tool.strip_prefix("mcp__").and_then(|name| name.split_once("__")).map(|(server, _)| server);
    if tool.is_empty() || !tool.chars().all(|c| c.is_ascii_alphanumeric() || "_-*.".contains(c)) {
        Err("it does not start with a tool's name")
    } else if tool.starts_with(|c: char| c.is_ascii_lowercase()) && !tool.starts_with("mcp__") {
        Err("tool names start with a capital letter")
    } else if list == Decision::Allow && server.unwrap_or(tool).contains('*') {
        Err("an allow rule must name its tool or server")
    } else {
        Ok(())
    }
}

fn parse_target(tool: &str, specifier: &str, list: Decision) -> Result<Target, &'static str> {
    let restricts = list != Decision::Allow;
    let specifier = specifier.replace("\\(", "(").replace("\\)", ")").replace("\\\\", "\\");
    let is_mcp = tool.starts_with("mcp__");
    if let Some((name, value)) = specifier.split_once(':')
        && restricts
        && (is_mcp || listed(PARAMETERS, name))
        // `Bash(timeout:*)` is the program `timeout`.
        && !(tool == "Bash" && value == "*")
    {
        return Ok(Target::Parameter { name: name.to_owned(), value: value.to_owned() });
    }
    match tool {
        _ if specifier.is_empty() => Err("its parentheses are empty"),
        _ if is_mcp && !(restricts && specifier == "*") => Err("an MCP rule takes no parentheses"),
        "Read" | "Edit" if specifier != "*" => {
            PathPattern::parse(&specifier, restricts).map(Target::Path).ok_or("its path pattern is malformed")
        }
        _ if specifier == "*" => Ok(Target::WholeTool),
        "Bash" => Ok(Target::Command(CommandPattern::parse(&specifier))),
        "Write" | "MultiEdit" | "NotebookEdit" => Err("only Edit(path) rules govern writing"),
        "Glob" | "Grep" | "LS" => Err("only Read(path) rules govern reading"),
        "WebFetch" => specifier
            .strip_prefix("domain:")
            .map(|host| Target::Domain(host.to_lowercase()))
            .ok_or("a WebFetch rule needs `domain:`"),
        "Skill" | "Agent" | "Task" => Ok(Target::Name(specifier)),
        _ => Ok(Target::Unjudged),
    }
}

/// `*.h` is every subdomain of `h`; any other star stays within one label.
pub(super) fn matches_domain(pattern: &str, host: &str) -> bool {
    let any_depth = pattern == "*" || pattern.starts_with("*.");
    let (wanted, found) = (pattern.split('.').count(), host.split('.').count());
    (found == wanted || (any_depth && found > wanted))
        && pattern.rsplit('.').zip(host.rsplit('.')).all(|(pattern, label)| matches_stars(pattern, label))
}

/// `Skill(deploy *)` has no word boundary: it also matches `deploy-docs`.
pub(super) fn matches_name(pattern: &str, name: &str) -> bool {
    match pattern.strip_suffix(" *").or(pattern.strip_suffix(":*")) {
        Some(prefix) => name.starts_with(prefix),
        None => pattern == name,
    }
}
