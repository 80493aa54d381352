//! A hook in a settings file. Claude Code, Codex and Gemini CLI lay them out alike.

use serde_json::Value;

use super::json::{self, Container, quoted};
use super::settings::check_file;
use super::{EditError, check_visible};

pub(super) struct Hook<'a> {
    pub event: &'a str,
    pub command: &'a str,
    pub timeout: Option<u32>,
}

impl<'a> Hook<'a> {
    pub(super) fn stop(command: &'a str) -> Self {
        Self { event: "Stop", command, timeout: None }
    }

    fn entry(&self) -> String {
        let timeout = self.timeout.map(|limit| format!(r#", "timeout": {limit}"#)).unwrap_or_default();
        format!(r#"{{"hooks": [{{"type": "command", "command": {}{timeout}}}]}}"#, quoted(self.command))
    }

    /// An entry that someone has added to since is no longer ours.
    fn find(&self, text: &str) -> Result<Option<(Container, usize)>, EditError> {
        let parsed = |json: &str| serde_json::from_str::<Value>(json).ok();
        Ok(json::find(text, &["hooks", self.event])?.and_then(|hooks| {
            let index =
                hooks.items.iter().position(|item| parsed(&text[item.value.clone()]) == parsed(&self.entry()))?;
            Some((hooks, index))
        }))
    }

    /// Gives the number of lists and objects that had to be made, and None if it was there. It goes last, since Codex
    /// trusts a hook by its place.
    pub(super) fn add(&self, text: &mut String) -> Result<Option<usize>, EditError> {
        check_visible(self.command)?;
        check_file(text)?;
        if self.find(text)?.is_some() {
            return Ok(None);
        }
        let (hooks, created) = json::ensure(text, &["hooks", self.event], "[]")?;
        hooks.insert(text, usize::MAX, &self.entry());
        Ok(Some(created))
    }

    pub(super) fn withdraw(&self, text: &mut String, created: usize) -> Result<(), EditError> {
        if let Some((hooks, index)) = self.find(text)? {
            hooks.remove(text, index);
        }
        json::prune(text, &["hooks", self.event], created)
    }
}
