//! The rules in a policy file, and those that the settings stand for.

use serde::Deserialize;
use serde_json::Value;

use super::rule::{Mode, Pattern, Rule, SHELL, USER_TIER};
use crate::Decision;

#[derive(Deserialize)]
struct PolicyFile {
    #[serde(default)]
    rule: Vec<Table>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Table {
    tool_name: Texts,
    decision: Named,
    priority: u32,
    command_prefix: Option<Texts>,
    command_regex: Option<String>,
    args_pattern: Option<String>,
    #[serde(default)]
    modes: Vec<Mode>,
    interactive: Option<bool>,
    subagent: Option<String>,
    mcp_name: Option<String>,
    tool_annotations: Option<toml::Table>,
    #[serde(default, alias = "allow_redirection")]
    allow_redirection: bool,
    #[serde(default, alias = "allow_command_substitution")]
    allow_command_substitution: bool,
    #[serde(rename = "denyMessage", alias = "deny_message")]
    _message: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a string or a list of strings")]
enum Texts {
    One(String),
    Several(Vec<String>),
}

#[derive(Deserialize, Clone, Copy)]
#[serde(rename_all = "snake_case")]
enum Named {
    Allow,
    AskUser,
    Deny,
}

impl Texts {
    fn all(&self) -> &[String] {
        match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::Several(texts) => texts,
        }
    }
}

/// Or why the client drops the whole file. The reason quotes no line of it, which might hold a secret.
pub(crate) fn rules_in(text: &str, tier: u32) -> Result<Vec<Rule>, String> {
    let line = |error: &toml::de::Error| {
        text.bytes().take(error.span().map_or(0, |it| it.start)).filter(|&it| it == b'\n').count() + 1
    };
    let file: PolicyFile =
        toml::from_str(text).map_err(|error| format!("line {}: {}", line(&error), error.message()))?;
    if file.rule.iter().any(|table| table.priority > 999) {
        return Err("a priority must be from 0 to 999".to_owned());
    }
    Ok(file.rule.iter().flat_map(|table| table.rules(tier)).collect())
}

impl Table {
    fn rules(&self, tier: u32) -> Vec<Rule> {
        let filled = |text: &Option<String>| text.clone().filter(|it| !it.is_empty());
        let patterns = match (&self.command_prefix, filled(&self.command_regex), filled(&self.args_pattern)) {
            (Some(prefixes), ..) => prefixes.all().iter().cloned().map(Pattern::Prefix).collect(),
            (_, Some(regex), _) => vec![Pattern::Command(regex)],
            (.., regex) => vec![regex.map_or(Pattern::Any, Pattern::Arguments)],
        };
        let decision = match self.decision {
            Named::Allow => Decision::Allow,
            Named::AskUser => Decision::Ask,
            Named::Deny => Decision::Deny,
        };
        let rule = |tool: &String, pattern: &Pattern| Rule {
            modes: self.modes.clone(),
            interactive: self.interactive,
            is_special: self.subagent.is_some() || self.mcp_name.is_some() || self.tool_annotations.is_some(),
            allows_redirection: self.allow_redirection,
            allows_substitution: self.allow_command_substitution,
            ..Rule::new(tool, pattern.clone(), decision, tier + self.priority)
        };
        patterns.iter().flat_map(|pattern| self.tool_name.all().iter().map(|tool| rule(tool, pattern))).collect()
    }
}

/// The rules about commands that the lists under `tools` stand for, whichever file they are in.
pub(super) fn rules_of_settings(settings: &Value) -> Vec<Rule> {
    let lists = [
        ("exclude", Decision::Deny, 400),
        ("confirmationRequired", Decision::Ask, 350),
        ("allowed", Decision::Allow, 300),
        ("core", Decision::Allow, 250),
    ];
    let mut rules = Vec::new();
    for (key, decision, priority) in lists {
        let Some(entries) = settings["tools"][key].as_array() else { continue };
        let rule = |pattern, decision, priority| Rule {
            modes: if key == "core" { vec![Mode::Default, Mode::AutoEdit, Mode::Yolo] } else { Vec::new() },
            ..Rule::new(SHELL, pattern, decision, USER_TIER + priority)
        };
        let mut denies_the_rest = key == "core";
        for entry in entries.iter().filter_map(Value::as_str) {
            let rest = [SHELL, "ShellTool"].iter().find_map(|name| entry.strip_prefix(name));
            match rest.and_then(|rest| rest.strip_prefix('(')?.strip_suffix(')')) {
                Some(prefix) if decision == Decision::Allow => {
                    rules.push(rule(Pattern::Prefix(prefix.to_owned()), decision, priority));
                    denies_the_rest = true;
                }
                _ if rest == Some("") => rules.push(rule(Pattern::Any, decision, priority)),
                _ => {}
            }
        }
        rules.extend(denies_the_rest.then(|| rule(Pattern::Any, Decision::Deny, priority - 10)));
    }
    rules
}
