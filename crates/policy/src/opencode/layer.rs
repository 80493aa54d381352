//! What one file says about permissions, and how the files add up to a list of rules.

use std::path::PathBuf;

use serde_json::Value;

use crate::{Decision, RuleError, Scope, jsonc};

pub(super) const BASH: &str = "bash";

/// One file of the configuration. It need not exist.
#[derive(Debug, Clone)]
pub(super) struct Layer {
    pub path: PathBuf,
    pub scope: Scope,
    /// Empty for a file that does not exist. Only what is about permissions is looked at.
    pub text: String,
    /// Or why the client cannot start with it.
    pub settings: Result<Settings, String>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Settings {
    /// From the older key `tools`.
    switches: Permissions,
    general: Permissions,
    /// Those of the agent `build`, which is the usual one.
    of_agent: Permissions,
}

type Permissions = Vec<(String, Permission)>;

#[derive(Debug, Clone)]
struct Permission {
    /// It is written as one word, which replaces an earlier table and is replaced by a later one.
    is_word: bool,
    rules: Vec<Rule>,
}

#[derive(Debug, Clone)]
pub(super) struct Rule {
    pub permission: String,
    pub pattern: String,
    pub decision: Decision,
    /// The index of its layer.
    pub layer: usize,
}

pub(crate) fn check_pattern(pattern: &str) -> Result<(), RuleError> {
    let reason = match pattern {
        _ if pattern.trim() != pattern || pattern.is_empty() => "no command is empty, or starts or ends with a space",
        _ if pattern.contains('(') && pattern.ends_with(')') => {
            "write only the pattern for the command, such as: npm test *"
        }
        // JavaScript would move such a key to the front, and the client would put a value in place of the others.
        _ if pattern.bytes().all(|byte| byte.is_ascii_digit())
            || pattern.contains("{env:")
            || pattern.contains("{file:") =>
        {
            "the client would not read it as it is written"
        }
        _ => return Ok(()),
    };
    Err(RuleError { rule: pattern.to_owned(), reason })
}

impl Settings {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let file = jsonc::parse(text)?;
        if !file.is_object() && !file.is_null() {
            return Err("it is not a JSON object".to_owned());
        }
        let switch = |(tool, is_on): (&String, &Value)| {
            (tool.clone(), Value::from(if is_on == true { "allow" } else { "deny" }))
        };
        let switches = Value::from_iter(file["tools"].as_object().into_iter().flatten().map(switch));
        Ok(Self {
            switches: permissions(&switches)?,
            general: permissions(&file["permission"])?,
            of_agent: permissions(&file["agent"]["build"]["permission"])?,
        })
    }
}

fn permissions(value: &Value) -> Result<Permissions, String> {
    let invalid =
        || "a permission must be allow, ask or deny, or a table of patterns with one of those each".to_owned();
    // A word stands for a table whose only key is `*`.
    let entries = |value: &Value| match value {
        Value::Object(table) => Ok(Vec::from_iter(table.clone())),
        Value::String(_) => Ok(vec![("*".to_owned(), value.clone())]),
        _ => Err(invalid()),
    };
    let permission = |(name, value): (String, Value)| {
        let rule = |(pattern, decision)| {
            let decision = serde_json::from_value(decision).map_err(|_| invalid())?;
            Ok(Rule { permission: name.clone(), pattern, decision, layer: 0 })
        };
        let rules = entries(&value)?.into_iter().map(rule).collect::<Result<_, String>>()?;
        Ok((name, Permission { is_word: value.is_string(), rules }))
    };
    if value.is_null() { Ok(Vec::new()) } else { entries(value)?.into_iter().map(permission).collect() }
}

/// A later value takes the place of an earlier one with the same key, and new keys go last.
fn merge(merged: &mut Permissions, later: Permissions) {
    for (name, permission) in later {
        match merged.iter_mut().find(|(known, _)| *known == name) {
            None => merged.push((name, permission)),
            Some((_, earlier)) if earlier.is_word || permission.is_word => *earlier = permission,
            Some((_, earlier)) => {
                for rule in permission.rules {
                    match earlier.rules.iter_mut().find(|known| known.pattern == rule.pattern) {
                        Some(known) => *known = rule,
                        None => earlier.rules.push(rule),
                    }
                }
            }
        }
    }
}

fn merged(layers: &[Layer], part: fn(&Settings) -> &Permissions) -> Permissions {
    let mut merged = Vec::new();
    for (index, layer) in layers.iter().enumerate() {
        let mut own = layer.settings.as_ref().map(part).cloned().unwrap_or_default();
        own.iter_mut().flat_map(|(_, permission)| &mut permission.rules).for_each(|rule| rule.layer = index);
        merge(&mut merged, own);
    }
    merged
}

fn general(layers: &[Layer]) -> Permissions {
    let mut general = merged(layers, |it| &it.switches);
    merge(&mut general, merged(layers, |it| &it.general));
    general
}

/// In order, without the client's defaults.
pub(super) fn rules_of(layers: &[Layer]) -> Vec<Rule> {
    general(layers).into_iter().chain(merged(layers, |it| &it.of_agent)).flat_map(|(_, it)| it.rules).collect()
}

/// The decision, if these layers leave `bash` as one word.
pub(super) fn word_for_bash(layers: &[Layer]) -> Option<Decision> {
    let (_, bash) = general(layers).into_iter().find(|(name, _)| name == BASH)?;
    Some(bash.rules.first().filter(|_| bash.is_word)?.decision)
}
