//! Ids as people type them: whole, or only their start.

use anyhow::{Result, bail};

const MIN_PREFIX: usize = 5;

/// The one item that `typed` names.
pub fn find<T>(typed: &str, items: impl IntoIterator<Item = T>, id: impl Fn(&T) -> &str) -> Result<Option<T>> {
    let typed = typed.trim().to_lowercase();
    let (mut exact, mut others): (Vec<T>, Vec<T>) =
        items.into_iter().partition(|item| id(item).to_lowercase() == typed);
    if exact.is_empty() && typed.len() >= MIN_PREFIX {
        others.retain(|item| id(item).to_lowercase().starts_with(&typed));
        exact = others;
    }
    if let [first, second, ..] = &exact[..] {
        bail!("{typed} fits more than one id, such as {} and {}", id(first), id(second));
    }
    Ok(exact.pop())
}
