//! What instruction files cost.

use std::path::PathBuf;

/// Above this many tokens in all, the always-loaded files deserve a warning.
pub const INSTRUCTION_TOKEN_BUDGET: usize = 4_000;

/// An instruction file that every session starts with.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LoadedFile {
    /// Where it is.
    pub path: PathBuf,
    /// As by [`estimate_tokens`].
    pub tokens: usize,
}

/// A rough count of what Markdown costs the model: four bytes a token, without comments on lines of their own.
pub fn estimate_tokens(text: &str) -> usize {
    let mut in_comment = false;
    let sent = text.lines().filter(|line| {
        let hidden = in_comment || line.trim_start().starts_with("<!--");
        in_comment = hidden && !line.contains("-->");
        !hidden
    });
    sent.map(|line| line.len() + 1).sum::<usize>().div_ceil(4)
}
