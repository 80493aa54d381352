//! Several changes as one diff against a checkout, for a pull request.

mod history;
mod waiting;

use std::path::{Path, PathBuf};

use failstream_policy::edit::{self, real_path};
pub use waiting::Waiting;
pub(crate) use waiting::WaitingList;

use crate::Error;
use crate::change::Change;
use crate::plan::{FileEdit, plan};
use crate::workspace::{Destination, Workspace};

#[derive(Debug)]
pub struct Patch {
    pub root: PathBuf,
    /// Each file once, as it is and as it would be after all changes.
    files: Vec<FileEdit>,
}

impl Patch {
    pub fn new(root: &Path) -> Self {
        Self { root: real_path(root), files: Vec::new() }
    }

    /// Gives the change's own edits, which start from the files as the earlier changes leave them.
    /// `project` is the checkout in which it was proposed, and `workspace` the patch's.
    pub fn add(
        &mut self,
        change: &Change,
        project: &str,
        workspace: &Workspace,
        destination: &Destination,
    ) -> Result<Vec<FileEdit>, Error> {
        let mut change = change.clone();
        let named =
            change.removal.iter_mut().map(|it| &mut it.file).chain(change.delegate.iter_mut().map(|it| &mut it.file));
        for file in named {
            *file = file.strip_prefix(project).map_or_else(|_| file.clone(), |below| workspace.root.join(below));
        }
        // git changes a link itself, and never the file behind it.
        let planned =
            plan(&change, workspace, destination)?.into_iter().map(|it| FileEdit { path: real_path(&it.path), ..it });
        planned.map(|edit| self.stack(edit)).collect()
    }

    fn stack(&mut self, edit: FileEdit) -> Result<FileEdit, Error> {
        let Some(file) = self.files.iter_mut().find(|it| it.path == edit.path) else {
            self.files.extend(edit.has_effect().then(|| edit.clone()));
            return Ok(edit);
        };
        let before = file.after.clone();
        let edit = match &edit.receipt {
            Some(receipt) => {
                let edited = edit::apply(&receipt.wanted(), before.as_deref()).map_err(Error::in_file(&edit.path))?;
                FileEdit { before, after: edited.text, receipt: Some(edited.receipt), ..edit }
            }
            None if before == edit.after => FileEdit { before, ..edit },
            None => return Err(Error::Occupied(edit.path)),
        };
        file.after.clone_from(&edit.after);
        Ok(edit)
    }

    /// One of its files that is no part of the checkout.
    pub fn file_outside(&self) -> Option<&Path> {
        self.files.iter().map(|it| it.path.as_path()).find(|path| !path.starts_with(&self.root))
    }

    pub fn diff(&self, context: usize) -> String {
        self.files.iter().map(|file| file.diff(&self.root, context)).collect()
    }
}
