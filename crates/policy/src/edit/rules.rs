//! Rules in one of Codex's `.rules` files.

use super::receipt::Step;
use super::{EditError, check_visible, line_end};
use crate::codex::Contents;

/// A file that does not load stops the client from starting, so it is checked before and after.
pub(super) fn append_rule(text: &mut String, rule: &str) -> Result<Option<Step>, EditError> {
    check_visible(rule)?;
    if !Contents::parse(rule).is_ok_and(|alone| alone.holds(rule)) {
        return Err(EditError::Text("is not one `prefix_rule`"));
    }
    let before = Contents::parse(text)?;
    if before.holds(rule) {
        return Ok(None);
    }
    let owns_file = !text.is_empty() && text.lines().all(|line| before.holds(line));
    let end = line_end(text);
    let separator = if text.is_empty() || text.ends_with('\n') { "" } else { end };
    text.push_str(&format!("{separator}{rule}{end}"));
    Contents::parse(text)?;
    Ok(Some(Step::AppendedRule { rule: rule.to_owned(), owns_file }))
}

/// Takes out one copy: another was put there by someone else.
pub(super) fn withdraw_rule(text: &mut String, rule: &str) {
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    if let Some(index) = lines.iter().position(|line| line.trim_end() == rule) {
        lines.remove(index);
        *text = lines.concat();
    }
}
