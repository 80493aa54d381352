//! Ids as people type them: whole, or only their start.

use anyhow::{Result, bail};

const MIN_PREFIX: usize = 6;

/// The one item that `typed` names. A session's id may be given without its agent.
pub fn find<T>(typed: &str, items: impl IntoIterator<Item = T>, id: impl Fn(&T) -> &str) -> Result<Option<T>> {
    let typed = typed.trim().to_lowercase();
    let spellings = |item: &T| {
        let id = id(item).to_lowercase();
        [id.split_once(':').map_or(id.as_str(), |(_, native)| native).to_owned(), id]
    };
    let (mut exact, mut others): (Vec<T>, Vec<T>) =
        items.into_iter().partition(|item| spellings(item).contains(&typed));
    if exact.is_empty() && typed.len() >= MIN_PREFIX {
        others.retain(|item| spellings(item).iter().any(|id| id.starts_with(&typed)));
        exact = others;
    }
    if let [first, second, ..] = &exact[..] {
        bail!("{typed} fits more than one id, such as {} and {}", id(first), id(second));
    }
    Ok(exact.pop())
}
