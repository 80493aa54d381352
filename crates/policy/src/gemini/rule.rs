//! One rule, with one tool and one pattern.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use crate::{Decision, RuleError};

/// How the text of a rule starts that failstream writes.
pub const RULE_START: &str = "command";
pub(super) const SHELL: &str = "run_shell_command";
/// A rule's rank is its tier, in thousands, plus its priority.
pub(super) const USER_TIER: u32 = 4000;
const MAX_PATTERN_CHARS: usize = 2048;

/// The client's approval mode.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "they are the client's names")]
pub enum Mode {
    #[default]
    Default,
    AutoEdit,
    Yolo,
    Plan,
}

/// The name of no mode.
#[derive(Debug, thiserror::Error)]
#[error("Gemini CLI has no mode {0:?}; its modes are default, auto_edit, yolo and plan")]
pub struct UnknownMode(String);

impl FromStr for Mode {
    type Err = UnknownMode;

    fn from_str(name: &str) -> Result<Self, UnknownMode> {
        match name.trim().to_lowercase().replace(['_', '-'], "").as_str() {
            "default" => Ok(Self::Default),
            "autoedit" => Ok(Self::AutoEdit),
            "yolo" => Ok(Self::Yolo),
            "plan" => Ok(Self::Plan),
            _ => Err(UnknownMode(name.to_owned())),
        }
    }
}

/// What a rule asks of a call's arguments, as it is written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Pattern {
    Any,
    Prefix(String),
    Command(String),
    Arguments(String),
}

#[derive(Debug, Clone)]
pub(crate) struct Rule {
    pub(super) tool: String,
    pub(super) pattern: Pattern,
    /// Or why it has none.
    pub(super) regex: Result<Option<Regex>, Flaw>,
    pub(super) decision: Decision,
    pub(super) rank: u32,
    /// Empty for all.
    pub(super) modes: Vec<Mode>,
    pub(super) interactive: Option<bool>,
    /// It holds only for some subagent, server or annotation, and so for no command of the main agent.
    pub(super) is_special: bool,
    pub(super) allows_redirection: bool,
    pub(super) allows_substitution: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Flaw {
    Dropped(&'static str),
    /// The client's dialect of regular expressions may accept it.
    Unknown,
}

impl Rule {
    pub(super) fn new(tool: &str, pattern: Pattern, decision: Decision, rank: u32) -> Self {
        Self {
            tool: tool.to_owned(),
            regex: pattern.compile(),
            pattern,
            decision,
            rank,
            modes: Vec::new(),
            interactive: None,
            is_special: false,
            allows_redirection: false,
            allows_substitution: false,
        }
    }

    /// A rule as failstream writes it, from `commandPrefix = "npm test"`, `commandRegex = '...'` or just `npm test`.
    ///
    /// The highest rank wins, whatever it decides. So an allow rule gets the lowest priority, and a deny rule the highest.
    pub(crate) fn ours(text: &str, list: Decision) -> Result<Self, RuleError> {
        let error = |reason| RuleError { rule: text.to_owned(), reason };
        let table = text.parse::<toml::Table>().unwrap_or_default();
        let pattern = match Vec::from_iter(&table)[..] {
            [(key, toml::Value::String(value))] if key == "commandPrefix" && !value.is_empty() => {
                Pattern::Prefix(value.clone())
            }
            [(key, toml::Value::String(value))] if key == "commandRegex" && !value.is_empty() => {
                Pattern::Command(value.clone())
            }
            [] if crate::programs::form_words(text.trim()).is_some() => Pattern::Prefix(text.trim().to_owned()),
            _ => {
                return Err(error(
                    "write it as commandPrefix = \"npm test\", as a commandRegex, or as its words: npm test",
                ));
            }
        };
        let allows = list == Decision::Allow;
        let mut rule = Self::new(SHELL, pattern, list, USER_TIER + if allows { 0 } else { 999 });
        // It would open the plan mode, and in yolo it would make a redirection ask.
        rule.modes = if allows { vec![Mode::Default, Mode::AutoEdit] } else { Vec::new() };
        match (rule.flaw(), &rule.regex) {
            (Some(flaw), _) => Err(error(flaw)),
            (_, Err(_)) => Err(error("it is not a regular expression")),
            _ => Ok(rule),
        }
    }

    /// The lines of one of [our](Self::ours) rules in a policy file.
    pub(crate) fn table(&self) -> Vec<String> {
        let decision = if self.decision == Decision::Ask { "ask_user" } else { self.decision.as_str() };
        let mut lines = vec!["[[rule]]".to_owned(), format!("toolName = \"{SHELL}\""), self.to_string()];
        lines.extend([format!("decision = \"{decision}\""), format!("priority = {}", self.rank % 1000)]);
        lines.extend((!self.modes.is_empty()).then(|| r#"modes = ["default", "autoEdit"]"#.to_owned()));
        lines
    }

    pub(crate) fn says_the_same(&self, other: &Self) -> bool {
        (&self.tool, &self.pattern, self.decision) == (&other.tool, &other.pattern, other.decision)
    }

    /// Why it can match no call.
    pub(super) fn flaw(&self) -> Option<&'static str> {
        match (&self.regex, &self.pattern) {
            (Err(Flaw::Dropped(reason)), _) => Some(reason),
            (_, Pattern::Command(regex)) if regex.contains('|') => None,
            (_, Pattern::Command(regex)) if regex.starts_with('^') => {
                Some("a commandRegex already starts at the command's first character, so `^` never matches")
            }
            (_, Pattern::Command(regex))
                if regex.ends_with('$')
                    && !regex.ends_with("\\$")
                    && !regex.contains(".*")
                    && !regex.contains(".+") =>
            {
                Some("a commandRegex is searched in JSON, so the command ends at `\"`, and not at `$`")
            }
            (_, Pattern::Prefix(prefix)) if prefix.ends_with('*') => {
                Some("a commandPrefix has no wildcards; it already admits any further arguments")
            }
            _ => None,
        }
    }

    pub(super) fn is_about_commands(&self, mode: Mode) -> bool {
        (self.tool == SHELL || self.tool == "*")
            && (self.modes.is_empty() || self.modes.contains(&mode))
            && self.interactive != Some(false)
            && !self.is_special
    }

    pub(super) fn matches(&self, arguments: &str) -> bool {
        match (&self.pattern, &self.regex) {
            (Pattern::Prefix(prefix), _) => {
                let quoted = Value::from(prefix.as_str()).to_string();
                let rest = arguments
                    .strip_prefix("{\0\"command\":")
                    .and_then(|it| it.strip_prefix(&quoted[..quoted.len() - 1]));
                rest.is_some_and(|rest| {
                    rest.starts_with(|c: char| c == '"' || c.is_whitespace()) || rest.starts_with("\\\"")
                })
            }
            (_, Ok(regex)) => regex.as_ref().is_none_or(|regex| regex.is_match(arguments)),
            (_, Err(_)) => false,
        }
    }
}

/// The text in which the client searches for a pattern.
pub(super) fn arguments(command: &str, folder: Option<&str>) -> String {
    let folder = folder.map(|folder| format!(",\0\"dir_path\":{}\0", Value::from(folder))).unwrap_or_default();
    format!("{{\0\"command\":{}\0{folder}}}", Value::from(command))
}

impl Pattern {
    fn compile(&self) -> Result<Option<Regex>, Flaw> {
        static NESTED_REPEAT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\([^)]*[*+?{].*\)[*+?{]").expect("the pattern is valid"));
        let source = match self {
            Self::Any | Self::Prefix(_) => return Ok(None),
            Self::Command(regex) => format!(r#"\x00"command":"(?:{regex})"#),
            Self::Arguments(regex) => regex.clone(),
        };
        if source.chars().count() > MAX_PATTERN_CHARS || NESTED_REPEAT.is_match(&source) {
            Err(Flaw::Dropped(
                "the client drops a pattern that is very long, or that repeats a group with a repeat in it",
            ))
        } else if ["(?=", "(?!", "(?<=", "(?<!"].iter().any(|look| source.contains(look)) {
            Err(Flaw::Dropped("the client drops a pattern that looks ahead or behind"))
        } else {
            Regex::new(&source).map(Some).map_err(|_| Flaw::Unknown)
        }
    }
}

/// The line that tells it from other rules.
impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (key, value) = match &self.pattern {
            Pattern::Any => ("toolName", &self.tool),
            Pattern::Prefix(prefix) => ("commandPrefix", prefix),
            Pattern::Command(regex) => ("commandRegex", regex),
            Pattern::Arguments(regex) => ("argsPattern", regex),
        };
        write!(formatter, "{key} = {}", toml::Value::from(value.as_str()))
    }
}
