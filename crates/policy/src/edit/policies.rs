//! Rules in one of Gemini CLI's policy files.

use super::receipt::Step;
use super::{EditError, check_visible, line_end};
use crate::Decision;
use crate::gemini::{Rule, rules_in};

/// The client drops a file with any error in it, so it is checked before and after.
pub(super) fn append(text: &mut String, list: Decision, rule: &str) -> Result<Option<Step>, EditError> {
    check_visible(rule)?;
    let ours = Rule::ours(rule, list)?;
    if rules_in(text, 0).map_err(EditError::Settings)?.iter().any(|known| known.says_the_same(&ours)) {
        return Ok(None);
    }
    let end = line_end(text);
    let separator = end.repeat(if text.is_empty() { 0 } else { 1 + usize::from(!text.ends_with('\n')) });
    text.push_str(&format!("{separator}{}{end}", ours.table().join(end)));
    rules_in(text, 0).map_err(EditError::Settings)?;
    Ok(Some(Step::AppendedPolicy { list, rule: rule.to_owned() }))
}

/// A table that someone has changed since is theirs, and stays.
pub(super) fn withdraw(text: &mut String, list: Decision, rule: &str) -> Result<(), EditError> {
    let table = Rule::ours(rule, list)?.table();
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    let is_ours = |&start: &usize| {
        let mut rest = lines[start..].iter().map(|line| line.trim());
        rest.by_ref().take(table.len()).eq(&table)
            && rest.find(|line| !line.is_empty() && !line.starts_with('#')).is_none_or(|line| line.starts_with("[["))
    };
    if let Some(start) = (0..lines.len()).find(is_ours) {
        let is_blank = |at: usize| usize::from(lines.get(at).is_some_and(|line| line.trim().is_empty()));
        let end = start + table.len();
        let span = if start > 0 { start - is_blank(start - 1)..end } else { start..end + is_blank(end) };
        lines.drain(span);
        *text = lines.concat();
    }
    Ok(())
}
