//! A Stop hook in a settings file.

use serde_json::Value;

use super::json::{self, Container, quoted};
use super::receipt::Step;
use super::settings::check_file;
use super::{EditError, check_visible};

const PATH: [&str; 2] = ["hooks", "Stop"];

fn entry(command: &str) -> String {
    format!(r#"{{"hooks": [{{"type": "command", "command": {}}}]}}"#, quoted(command))
}

/// An entry that someone has added to since is no longer ours.
fn find(text: &str, command: &str) -> Result<Option<(Container, usize)>, EditError> {
    let parsed = |json: &str| serde_json::from_str::<Value>(json).ok();
    Ok(json::find(text, &PATH)?.and_then(|hooks| {
        let index = hooks.items.iter().position(|item| parsed(&text[item.value.clone()]) == parsed(&entry(command)))?;
        Some((hooks, index))
    }))
}

pub(super) fn add(text: &mut String, command: &str) -> Result<Option<Step>, EditError> {
    check_visible(command)?;
    check_file(text)?;
    if find(text, command)?.is_some() {
        return Ok(None);
    }
    let (hooks, created) = json::ensure(text, &PATH, "[]")?;
    hooks.insert(text, usize::MAX, &entry(command));
    Ok(Some(Step::AddedStopHook { command: command.to_owned(), created }))
}

pub(super) fn withdraw(text: &mut String, command: &str, created: usize) -> Result<(), EditError> {
    if let Some((hooks, index)) = find(text, command)? {
        hooks.remove(text, index);
    }
    json::prune(text, &PATH, created)
}
