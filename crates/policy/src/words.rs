//! Word lists, written as one string so that long tables stay readable.

/// Whether the whitespace-separated `list` holds `word`.
pub(crate) fn listed(list: &str, word: &str) -> bool {
    // The search is much quicker than the split, and most words are in no list.
    list.contains(word) && list.split_ascii_whitespace().any(|entry| entry == word)
}

/// The last segment of a path.
pub(crate) fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether `word` has the form `NAME=value`.
pub(crate) fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| is_variable_name(name))
}

pub(crate) fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

pub(crate) fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}
