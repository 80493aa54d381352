//! Undoing an edit that later edits of ours have built on.

use std::slice;

use super::{Change, EditError, Receipt, apply, block};

/// The outcome of [`withdraw`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Withdrawn {
    /// The new content. `None` when the file should not exist.
    pub text: Option<String>,
    /// A new receipt for each of the later edits, in their order.
    pub later: Vec<Receipt>,
}

/// Takes an edit out from under the `later` ones, which are given oldest first.
///
/// They are undone and then made again without it. So each comes to own what it shared with that edit, such as a
/// rule, a list or the file itself, and the last one to be undone restores the first bytes.
pub fn withdraw(receipt: &Receipt, later: &[&Receipt], current: Option<&str>) -> Result<Withdrawn, EditError> {
    let mut text = current.map(str::to_owned);
    let mut is_untouched = true;
    let mut standing = Vec::new();
    for edit in later.iter().rev() {
        standing.push(still_standing(edit, text.as_deref())?);
        is_untouched &= edit.fits(text.as_deref());
        text = edit.undo(text.as_deref())?;
    }
    is_untouched &= receipt.fits(text.as_deref());
    text = receipt.undo(text.as_deref())?;

    let imports = block::imports(current.unwrap_or_default());
    let with_imports = |change: &Change| match change {
        Change::AddLine { line, .. } => Change::AddLine { line: line.clone(), imports: imports.clone() },
        other => other.clone(),
    };
    let mut receipts = Vec::new();
    for changes in standing.iter().rev() {
        let edited = apply(&changes.iter().map(with_imports).collect::<Vec<_>>(), text.as_deref())?;
        text = edited.text;
        receipts.push(edited.receipt);
    }
    // Making edits again would move them past what the person has written since.
    if let Some(current) = current.filter(|_| !is_untouched) {
        text = receipt.revert(current, &standing.concat())?;
    }
    Ok(Withdrawn { text, later: receipts })
}

/// What the person has taken out by hand must not come back.
fn still_standing(edit: &Receipt, text: Option<&str>) -> Result<Vec<Change>, EditError> {
    let mut standing = Vec::new();
    for change in edit.wanted() {
        match apply(slice::from_ref(&change), text) {
            Ok(edited) if edited.receipt.is_empty() => standing.push(change),
            // In a broken file there is no telling, and a guess could cost the later edit its undo.
            Err(error) if text.is_some() => return Err(error),
            _ => {}
        }
    }
    Ok(standing)
}
