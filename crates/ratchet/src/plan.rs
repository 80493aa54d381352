//! The edits of files that make a change, or take it back.

use std::path::{Path, PathBuf};

use failstream_policy::edit::{self, Receipt, read_file, replace_file};
use failstream_policy::{Decision, Scope};
use serde::{Deserialize, Serialize};
use similar::TextDiff;

use crate::Error;
use crate::proposal::{Change, RuleAction};
use crate::rules::Rules;
use crate::workspace::{Destination, Workspace};

/// One file before and after; None is a file that does not exist. The ledger stores it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileEdit {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
    /// None for a file that is wholly ours, and for an undo.
    pub receipt: Option<Receipt>,
}

/// Reads the files as they are now. Those that need no edit are left out.
pub fn plan(change: &Change, workspace: &Workspace, destination: &Destination) -> Result<Vec<FileEdit>, Error> {
    // In the user's files, a path from the project's root would name something else.
    let is_anchored =
        |rule: &String| rule.split_once("(/").is_some_and(|(tool, path)| tool != "Bash" && !path.starts_with('/'));
    let names_project_files =
        change.script.is_some() || (change.removal.is_none() && change.rules.iter().any(is_anchored));
    if names_project_files && destination.scope == Some(Scope::User) {
        return Err(Error::ProjectOnly);
    }
    let mut edits = Vec::new();
    let settings = match workspace.rules {
        Rules::Codex(_) => change.rules.iter().cloned().map(|rule| edit::Change::AppendRule { rule }).collect(),
        _ => settings_changes(change),
    };
    if !settings.is_empty() {
        let path = match &change.removal {
            Some(removal) => removal.file.clone(),
            None => workspace.settings_file(destination)?,
        };
        edits.push(FileEdit::changing(path, &settings)?);
    }
    if let Some(script) = &change.script {
        let path = workspace.root.join(&script.path);
        let before = read_file(&path)?;
        if before.as_ref().is_some_and(|text| *text != script.content) {
            return Err(Error::Occupied(path));
        }
        edits.push(FileEdit { path, before, after: Some(script.content.clone()), receipt: None });
    }
    if let Some(delegate) = &change.delegate {
        edits.push(FileEdit::changing(
            delegate.file.clone(),
            &[edit::Change::SetTools { tools: delegate.tools.clone() }],
        )?);
    }
    if let Some(line) = &change.instruction {
        let file = workspace.instruction_file(destination)?;
        edits.push(FileEdit::changing(file.path.clone(), &[file.add_line(line)])?);
    }
    edits.retain(|edit| edit.before != edit.after);
    Ok(edits)
}

fn settings_changes(change: &Change) -> Vec<edit::Change> {
    let written = change.removal.as_ref().map_or(&change.rules, |removal| &removal.unmasked);
    let rules = written.iter().cloned().map(|rule| match (&change.removal, change.rule_action) {
        (Some(removal), _) if removal.keeps_first => edit::Change::RemoveRepeats { list: removal.list, rule },
        (Some(removal), _) => edit::Change::RemoveRule { list: removal.list, rule },
        (None, Some(RuleAction::Allow)) => edit::Change::AddRule { list: Decision::Allow, rule },
        (None, _) => edit::Change::AddRule { list: Decision::Deny, rule },
    });
    let setting = change.setting.clone().map(|it| edit::Change::SetEnv { name: it.name, value: it.value });
    rules.chain(setting).chain(change.stop_hook.clone().map(|command| edit::Change::AddStopHook { command })).collect()
}

/// The edits that take `made` back, as far as it still stands, and keep what others changed since.
pub fn plan_undo(made: &[FileEdit]) -> Result<Vec<FileEdit>, Error> {
    let mut edits = Vec::new();
    for edit in made.iter().rev() {
        let before = read_file(&edit.path)?;
        let after = match &edit.receipt {
            Some(receipt) => receipt.undo(before.as_deref()).map_err(Error::in_file(&edit.path))?,
            None if before == edit.after => edit.before.clone(),
            None => continue,
        };
        if before != after {
            edits.push(FileEdit { path: edit.path.clone(), before, after, receipt: None });
        }
    }
    Ok(edits)
}

impl FileEdit {
    fn changing(path: PathBuf, changes: &[edit::Change]) -> Result<Self, Error> {
        let before = read_file(&path)?;
        let edited = edit::apply(changes, before.as_deref()).map_err(Error::in_file(&path))?;
        Ok(Self { path, before, after: edited.text, receipt: Some(edited.receipt) })
    }

    /// Writes unless the file has changed since it was read, and reads it back.
    pub(crate) fn write(&self) -> Result<(), Error> {
        replace_file(&self.path, self.before.as_deref(), self.after.as_deref())?;
        if read_file(&self.path)? != self.after {
            return Err(edit::FileError::Changed(self.path.clone()).into());
        }
        Ok(())
    }

    /// A unified diff that `git apply` takes in `root`, with `context` lines around each change.
    pub fn diff(&self, root: &Path, context: usize) -> String {
        let path = self.path.strip_prefix(root).unwrap_or(&self.path).to_string_lossy();
        let name = |side: &str, text: &Option<String>| match text {
            Some(_) => format!("{side}/{}", path.trim_start_matches('/')),
            None => "/dev/null".to_owned(),
        };
        let (before, after) = (self.before.as_deref().unwrap_or_default(), self.after.as_deref().unwrap_or_default());
        let diff = TextDiff::from_lines(before, after);
        diff.unified_diff()
            .context_radius(context)
            .header(&name("a", &self.before), &name("b", &self.after))
            .to_string()
    }
}
