//! The edits of files that make a change.

use std::fs;
use std::path::{Path, PathBuf};

use failstream_policy::Scope;
use failstream_policy::edit::{
    self, Receipt, missing_folders, read_file, real_path, remove_stale_drafts, replace_file,
};
use serde::{Deserialize, Serialize};
use similar::TextDiff;

use crate::Error;
use crate::change::Change;
use crate::workspace::{Destination, Workspace};

/// One file before and after; None is a file that does not exist. The ledger stores it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileEdit {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
    /// None for a file that is wholly ours, and for an undo.
    pub receipt: Option<Receipt>,
    /// The folders above it that are there only for our files, the innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub folders: Vec<PathBuf>,
}

/// Reads the files as they are now. One that needs no edit is listed too, since the change relies on it.
pub fn plan(change: &Change, workspace: &Workspace, destination: &Destination) -> Result<Vec<FileEdit>, Error> {
    // In the user's files, a path from the project's root would name something else.
    let is_anchored = workspace.is_anchored(change);
    if (is_anchored || change.script.is_some()) && destination.scope == Some(Scope::User) {
        return Err(Error::ProjectOnly);
    }
    let mut edits = Vec::new();
    if workspace.capabilities().has_rules && !change.settings_edits().is_empty() {
        let path = match &change.removal {
            Some(removal) => removal.file.clone(),
            None => workspace.settings_file(destination)?,
        };
        if is_anchored && workspace.holds_in_every_project(&path) {
            return Err(Error::ProjectOnly);
        }
        let settings = workspace.settings_edits(&path, change)?;
        edits.push(FileEdit::changing(path, &settings)?);
    }
    if let Some(script) = &change.script {
        let path = workspace.root.join(&script.path);
        let before = read_file(&path)?;
        if before.as_ref().is_some_and(|text| *text != script.content) {
            return Err(Error::Occupied(path));
        }
        edits.push(FileEdit::new(path, before, Some(script.content.clone())));
    }
    if let Some(delegate) = &change.delegate {
        edits.push(FileEdit::changing(
            delegate.file.clone(),
            &[edit::Change::SetTools { tools: delegate.tools.clone() }],
        )?);
    }
    if let Some(line) = &change.instruction {
        let file = workspace.instruction_file(destination)?;
        if change.script.is_some() && workspace.holds_in_every_project(&file.path) {
            return Err(Error::ProjectOnly);
        }
        edits.push(FileEdit::changing(file.path.clone(), &[file.add_line(line)])?);
    }
    Ok(edits)
}

/// Whether a change asks for this addition, in whichever file.
pub(crate) fn asks_for(change: &Change, addition: &edit::Change) -> bool {
    match addition {
        edit::Change::AddLine { line, .. } => change.instruction.as_ref() == Some(line),
        edit::Change::AppendRule { rule } => change.rules.contains(rule),
        edit::Change::AppendPolicy { list, rule } | edit::Change::AddPermission { list, rule, .. } => {
            change.new_rules().any(|own| own == (*list, rule))
        }
        other => change.settings_edits().contains(other),
    }
}

impl FileEdit {
    pub(crate) fn new(path: PathBuf, before: Option<String>, after: Option<String>) -> Self {
        Self { folders: missing_folders(&path), path, before, after, receipt: None }
    }

    pub(crate) fn changing(path: PathBuf, changes: &[edit::Change]) -> Result<Self, Error> {
        let before = read_file(&path)?;
        let edited = edit::apply(changes, before.as_deref()).map_err(Error::in_file(&path))?;
        Ok(Self { receipt: Some(edited.receipt), ..Self::new(path, before, edited.text) })
    }

    /// False where the file was found as it should be.
    pub fn has_effect(&self) -> bool {
        self.receipt.as_ref().map_or(self.before != self.after, |receipt| !receipt.is_empty())
    }

    /// Takes a share in the folders that another edit made, so that they go with whichever is undone last.
    pub(crate) fn share_folders(&mut self, other: &Self) {
        let real = real_path(&self.path);
        self.folders.extend(other.folders.iter().filter(|folder| real.starts_with(folder)).cloned());
        self.folders.sort_by(|one, other| other.cmp(one));
        self.folders.dedup();
    }

    /// Removes what a killed run left beside the file, and our folders as far as they are empty.
    pub(crate) fn tidy(&self) {
        real_path(&self.path).parent().into_iter().for_each(remove_stale_drafts);
        self.folders.iter().for_each(|folder| drop(fs::remove_dir(folder)));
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
        let (before, after) = (self.before.as_deref().unwrap_or_default(), self.after.as_deref().unwrap_or_default());
        let [old_name, new_name] = self.names(root);
        TextDiff::from_lines(before, after)
            .unified_diff()
            .context_radius(context)
            .header(&old_name, &new_name)
            .to_string()
    }

    /// Like a diff, but with none of the file's own text, which even a changed line may hold.
    pub fn outline(&self, root: &Path) -> String {
        let Some(receipt) = self.receipt.as_ref().filter(|receipt| self.before.is_some() && !receipt.is_empty()) else {
            return self.diff(root, 0);
        };
        let line = |change| match change {
            edit::Change::AddRule { list, rule } => format!("+permissions.{list}: {rule}\n"),
            edit::Change::RemoveRule { list, .. } => format!("-permissions.{list}: a rule\n"),
            edit::Change::RemoveRepeats { list, .. } => format!("-permissions.{list}: the repeats of a rule\n"),
            edit::Change::HideSkill { name } => format!("+skillOverrides.{name}: user-invocable-only\n"),
            edit::Change::SetEnv { name, value } => format!("+env.{name}: {value}\n"),
            edit::Change::AddStopHook { command } => format!("+hooks.Stop: {command}\n"),
            edit::Change::AddHook { event, command, .. } => format!("+hooks.{event}: {command}\n"),
            edit::Change::SetTools { tools } => format!("+tools: {}\n", tools.join(", ")),
            edit::Change::AppendRule { rule } => format!("+{rule}\n"),
            edit::Change::AppendPolicy { list, rule } => format!("+{list}: {rule}\n"),
            edit::Change::AddPermission { list, rule, .. } => format!("+permission.bash.{rule}: {list}\n"),
            edit::Change::AddLine { line, .. } => format!("+- {line}\n"),
        };
        let [old_name, new_name] = self.names(root);
        format!("--- {old_name}\n+++ {new_name}\n{}", receipt.made().into_iter().map(line).collect::<String>())
    }

    fn names(&self, root: &Path) -> [String; 2] {
        let path = self.path.strip_prefix(root).unwrap_or(&self.path).to_string_lossy();
        [("a", &self.before), ("b", &self.after)].map(|(side, text)| match text {
            Some(_) => format!("{side}/{}", path.trim_start_matches('/')),
            None => "/dev/null".to_owned(),
        })
    }
}
