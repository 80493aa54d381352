//! Rules, `env` values and skills in a settings file.

use super::json::{self, quoted};
use super::receipt::Step;
use super::{EditError, check_visible};
use crate::Decision;
use crate::claude_code::{check_rule, validate_settings};
use crate::words::is_variable_name;

fn path_of(list: Decision) -> [&'static str; 2] {
    ["permissions", list.as_str()]
}

/// A change to a file that the client ignores would have no effect.
pub(super) fn check_file(text: &str) -> Result<(), EditError> {
    validate_settings(text).map(drop).map_err(EditError::Settings)
}

fn positions(text: &str, list: Decision, rule: &str) -> Result<Vec<usize>, EditError> {
    Ok(json::find(text, &path_of(list))?.map(|rules| rules.positions_of_string(rule)).unwrap_or_default())
}

fn remove_at(text: &mut String, list: Decision, index: usize) -> Result<(), EditError> {
    if let Some(rules) = json::find(text, &path_of(list))? {
        rules.remove(text, index);
    }
    Ok(())
}

pub(super) fn add_rule(text: &mut String, list: Decision, rule: &str) -> Result<Option<Step>, EditError> {
    check_visible(rule)?;
    check_rule(rule, list)?;
    check_file(text)?;
    if !positions(text, list, rule)?.is_empty() {
        return Ok(None);
    }
    let (rules, created) = json::ensure(text, &path_of(list), "[]")?;
    rules.insert(text, usize::MAX, &quoted(rule));
    Ok(Some(Step::AddedRule { list, rule: rule.to_owned(), created }))
}

/// Takes out one copy: another was put there by someone else.
pub(super) fn withdraw_rule(text: &mut String, list: Decision, rule: &str, created: usize) -> Result<(), EditError> {
    if let Some(&index) = positions(text, list, rule)?.first() {
        remove_at(text, list, index)?;
    }
    json::prune(text, &path_of(list), created)
}

/// Removes all copies but the first `kept`.
pub(super) fn remove_rule(
    text: &mut String,
    list: Decision,
    rule: &str,
    kept: usize,
) -> Result<Option<Step>, EditError> {
    check_file(text)?;
    let positions: Vec<usize> = positions(text, list, rule)?.into_iter().skip(kept).collect();
    for &index in positions.iter().rev() {
        remove_at(text, list, index)?;
    }
    Ok((!positions.is_empty()).then(|| Step::RemovedRule { list, rule: rule.to_owned(), positions, kept }))
}

pub(super) fn restore_rule(
    text: &mut String,
    list: Decision,
    rule: &str,
    at: &[usize],
    kept: usize,
) -> Result<(), EditError> {
    // Any other count means that someone has since decided about this rule.
    if positions(text, list, rule)?.len() == kept {
        check_file(text)?;
        for &index in at {
            json::ensure(text, &path_of(list), "[]")?.0.insert(text, index, &quoted(rule));
        }
    }
    Ok(())
}

pub(super) fn set_env(text: &mut String, name: &str, value: &str) -> Result<Option<Step>, EditError> {
    if !is_variable_name(name) {
        return Err(EditError::Text("is not the name of a variable"));
    }
    check_visible(value)?;
    let made = set_text(text, "env", name, value)?;
    Ok(made.map(|(previous, created)| Step::SetEnv {
        name: name.to_owned(),
        value: value.to_owned(),
        previous,
        created,
    }))
}

pub(super) const SKILLS: &str = "skillOverrides";
/// The model is no longer told of the skill, and a person can still call it.
pub(super) const HIDDEN: &str = "user-invocable-only";

pub(super) fn hide_skill(text: &mut String, name: &str) -> Result<Option<Step>, EditError> {
    check_visible(name)?;
    let made = set_text(text, SKILLS, name, HIDDEN)?;
    Ok(made.map(|(previous, created)| Step::HidSkill { name: name.to_owned(), previous, created }))
}

/// Gives the JSON that stood there, and the number of objects that had to be made. None if the value was there.
fn set_text(
    text: &mut String,
    table: &str,
    name: &str,
    value: &str,
) -> Result<Option<(Option<String>, usize)>, EditError> {
    check_file(text)?;
    let (object, created) = json::ensure(text, &[table], "{}")?;
    let mut previous = None;
    match object.position_of_key(name).map(|index| &object.items[index]) {
        Some(item) if item.string.as_deref().unwrap_or(&text[item.value.clone()]) == value => return Ok(None),
        Some(item) => {
            previous = Some(text[item.value.clone()].to_owned());
            text.replace_range(item.value.clone(), &quoted(value));
        }
        None => object.append_property(text, name, &quoted(value)),
    }
    Ok(Some((previous, created)))
}

pub(super) fn restore_text(
    text: &mut String,
    table: &str,
    name: &str,
    value: &str,
    previous: Option<&str>,
    created: usize,
) -> Result<(), EditError> {
    let Some(object) = json::find(text, &[table])? else { return Ok(()) };
    match (object.position_of_key(name).filter(|&index| object.items[index].string.as_deref() == Some(value)), previous)
    {
        (Some(index), Some(json)) => text.replace_range(object.items[index].value.clone(), json),
        (Some(index), None) => object.remove(text, index),
        (None, _) => {}
    }
    json::prune(text, &[table], created)
}
