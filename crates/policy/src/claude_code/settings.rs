//! One settings file, read as the client reads it.

use std::path::PathBuf;

use serde_json::Value;

use super::Mode;
use crate::{Decision, Scope};

/// One settings file, as the client reads it.
#[derive(Debug, Clone)]
pub struct SettingsFile {
    /// Its precedence.
    pub scope: Scope,
    /// Where it is.
    pub path: PathBuf,
    /// Why the client ignores the whole file, deny rules included.
    pub voided: Option<String>,
    /// Its allow rules and further folders wait for the person to trust the workspace.
    pub untrusted: bool,
    content: Value,
}

impl SettingsFile {
    /// Never fails: a text that the client would ignore gives a [`voided`](Self::voided) file.
    pub fn parse(scope: Scope, path: PathBuf, text: &str) -> Self {
        match validate(text) {
            Ok(content) => Self { scope, path, voided: None, untrusted: false, content },
            Err(reason) => Self::void(scope, path, reason),
        }
    }

    pub(super) fn void(scope: Scope, path: PathBuf, reason: String) -> Self {
        Self { scope, path, voided: Some(reason), untrusted: false, content: Value::Null }
    }

    /// The rules in one list, as written.
    pub fn rules(&self, list: Decision) -> impl Iterator<Item = &str> {
        self.strings(list.as_str())
    }

    /// A value under `env`.
    pub fn env(&self, name: &str) -> Option<String> {
        self.content["env"].get(name).map(plain_text)
    }

    /// Whether it says anything of how a skill is listed.
    pub fn overrides_skill(&self, name: &str) -> bool {
        self.content["skillOverrides"].get(name).is_some()
    }

    /// Whether it runs this command at the end of a turn.
    pub fn has_stop_hook(&self, command: &str) -> bool {
        let entries = self.content["hooks"]["Stop"].as_array().into_iter().flatten();
        entries.filter_map(|entry| entry["hooks"].as_array()).flatten().any(|hook| hook["command"] == command)
    }

    /// The setting by which it keeps the client from running the user's and the project's hooks.
    pub fn ban_on_hooks(&self) -> Option<&'static str> {
        let is_set =
            |key: &&str| self.content[key] == true && (*key == "disableAllHooks" || self.scope == Scope::Managed);
        ["disableAllHooks", "allowManagedHooksOnly"].into_iter().find(is_set)
    }

    pub(super) fn additional_directories(&self) -> impl Iterator<Item = &str> {
        self.strings("additionalDirectories")
    }

    pub(super) fn default_mode(&self) -> Option<Mode> {
        let mode = self.content["permissions"]["defaultMode"].as_str()?.parse().ok()?;
        let in_repository = matches!(self.scope, Scope::Project | Scope::Local);
        (!(in_repository && matches!(mode, Mode::BypassPermissions | Mode::Auto))).then_some(mode)
    }

    pub(super) fn voids_other_allow_rules(&self) -> bool {
        self.scope == Scope::Managed && self.content["allowManagedPermissionRulesOnly"] == true
    }

    pub(super) fn disables_bypass(&self) -> bool {
        self.content["permissions"]["disableBypassPermissionsMode"] == "disable"
    }

    fn strings(&self, key: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.content["permissions"][key].as_array().into_iter().flatten().filter_map(Value::as_str)
    }
}

/// A string without its quotes; any other value as JSON.
pub(super) fn plain_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

type Check = fn(&Value) -> bool;

/// One wrong value voids the file. The client checks more keys than these.
const SCHEMA: &[(&str, &str, Check)] = &[
    ("/permissions", "an object", Value::is_object),
    ("/permissions/allow", "a list", Value::is_array),
    ("/permissions/ask", "a list", Value::is_array),
    ("/permissions/deny", "a list", Value::is_array),
    ("/permissions/additionalDirectories", "a list of strings", |value| {
        value.as_array().is_some_and(|items| items.iter().all(Value::is_string))
    }),
    ("/permissions/defaultMode", "a known mode", |value| {
        value.as_str().is_some_and(|name| name.parse::<Mode>().is_ok())
    }),
    ("/cleanupPeriodDays", "a whole number of at least 1", |value| {
        value.as_f64().is_some_and(|days| days >= 1.0 && days.fract() == 0.0)
    }),
    ("/env", "an object", Value::is_object),
    ("/model", "a string", Value::is_string),
    ("/includeCoAuthoredBy", "true or false", Value::is_boolean),
    ("/enableAllProjectMcpServers", "true or false", Value::is_boolean),
    ("/hooks", "an object whose entries each hold a `hooks` list", hooks_are_valid),
];

fn hooks_are_valid(hooks: &Value) -> bool {
    hooks.as_object().is_some_and(|events| {
        let mut entries = events.values().filter_map(Value::as_array).flatten();
        entries.all(|entry| entry["hooks"].is_array())
    })
}

/// The content of a settings file, or why the client would ignore it.
pub(crate) fn validate(text: &str) -> Result<Value, String> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    if text.trim().is_empty() {
        return Ok(Value::Null);
    }
    let content: Value = serde_json::from_str(text).map_err(|error| format!("it is not strict JSON: {error}"))?;
    if !content.is_object() {
        return Err("it is not a JSON object".to_owned());
    }
    for (pointer, expected, check) in SCHEMA {
        if content.pointer(pointer).is_some_and(|value| !check(value)) {
            return Err(format!("`{}` must be {expected}", pointer[1..].replace('/', ".")));
        }
    }
    Ok(content)
}
