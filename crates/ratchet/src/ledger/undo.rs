//! The edits that take an acceptance back, and leave all others in force.

use std::fs;
use std::path::Path;

use failstream_policy::edit::{FileError, check_replaceable, read_file, real_path, withdraw};

use super::decision::{Handover, Standing};
use crate::Error;
use crate::plan::FileEdit;

#[derive(Debug, Default)]
pub struct Undoing {
    pub edits: Vec<FileEdit>,
    /// What stays in the files, and why.
    pub notes: Vec<String>,
    pub(crate) handovers: Vec<Handover>,
}

/// Takes `made` back as far as it still stands, and keeps what others changed since or still need.
///
/// `earlier` and `later` are the other decisions that stand, oldest first.
pub fn plan_undo(made: &[FileEdit], earlier: &[Standing], later: &[Standing]) -> Result<Undoing, Error> {
    let mut undoing = Undoing::default();
    for edit in made.iter().rev() {
        let (earlier, later) = (edit.in_same_file(earlier), edit.in_same_file(later));
        let before = read_file(&edit.path)?;
        let (after, handovers) = take_back(edit, &later, before.as_deref())?;
        undoing.handovers.extend(handovers);
        let sharer = earlier.iter().chain(&later).find(|(_, other)| edit.overlaps(other));
        let why = match sharer.filter(|_| after.is_some()) {
            Some((id, _)) => Some(format!("keeps what {id} needs too, until that is undone as well")),
            None if before != after => None,
            None if edit.has_effect() => Some("is left as it is: the change there was edited or removed since".into()),
            None => Some("is left as it is: this acceptance has nothing of its own there".into()),
        };
        undoing.notes.extend(why.map(|why| format!("{} {why}", edit.path.display())));
        if before != after {
            check_replaceable(&edit.path)?;
            undoing.edits.push(FileEdit::new(edit.path.clone(), before, after));
        }
    }
    Ok(undoing)
}

fn take_back(
    edit: &FileEdit,
    later: &[(&str, &FileEdit)],
    current: Option<&str>,
) -> Result<(Option<String>, Vec<Handover>), Error> {
    let handover =
        |&(id, heir): &(&str, &FileEdit), receipt| Handover { id: id.into(), path: heir.path.clone(), receipt };
    let Some(receipt) = &edit.receipt else {
        let is_ours = edit.has_effect() && current == edit.after.as_deref();
        return Ok(match later.iter().find(|(_, other)| edit.overlaps(other)) {
            None if is_ours => (edit.before.clone(), Vec::new()),
            heir => (
                current.map(str::to_owned),
                heir.filter(|_| is_ours).map(|it| handover(it, None)).into_iter().collect(),
            ),
        });
    };
    let (heirs, receipts): (Vec<_>, Vec<_>) = later.iter().filter_map(|it| Some((it, it.1.receipt.as_ref()?))).unzip();
    let withdrawn = withdraw(receipt, &receipts, current).map_err(Error::in_file(&edit.path))?;
    let handovers = heirs.into_iter().zip(withdrawn.later).map(|(heir, receipt)| handover(heir, Some(receipt)));
    Ok((withdrawn.text, handovers.collect()))
}

impl FileEdit {
    /// A file that is missing was deleted only if its surroundings are there. An unmounted disk leaves an empty folder.
    pub(crate) fn check_in_reach(&self, project: &Path) -> Result<(), FileError> {
        if self.path.exists() {
            return Ok(());
        }
        let broken_link = self.path.ancestors().find(|it| it.is_symlink() && !it.exists());
        let is_bare = |folder: &&Path| !fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some());
        let nearest = self.folders.last().unwrap_or(&self.path).parent();
        let surroundings = match (project.is_absolute() && self.path.starts_with(project), &self.before) {
            (true, _) => Some(project).filter(is_bare),
            (false, Some(_)) => nearest.filter(is_bare),
            (false, None) => nearest.filter(|folder| !folder.is_dir()),
        };
        match broken_link.or(surroundings) {
            Some(folder) => Err(FileError::Away { file: self.path.clone(), folder: folder.to_owned() }),
            None => Ok(()),
        }
    }

    fn in_same_file<'a>(&self, decisions: &'a [Standing]) -> Vec<(&'a str, &'a Self)> {
        let real = real_path(&self.path);
        let all = decisions.iter().flat_map(|it| it.edits.iter().flatten().map(|edit| (it.proposal.id.as_str(), edit)));
        all.filter(|(_, edit)| real_path(&edit.path) == real).collect()
    }

    fn overlaps(&self, other: &Self) -> bool {
        match (&self.receipt, &other.receipt) {
            (Some(own), Some(theirs)) => own.wanted().iter().any(|change| theirs.wanted().contains(change)),
            (None, None) => self.after == other.after,
            _ => false,
        }
    }
}
