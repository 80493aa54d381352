//! Patterns under `permission.bash` in OpenCode's configuration, whose order and comments are kept.

use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde::{Deserialize, Serialize};

use super::receipt::Step;
use super::{EditError, check_visible};
use crate::opencode::{Settings, check_pattern};
use crate::{Decision, jsonc};

/// The client writes this key into a file that lacks it.
const NEW_FILE: &str = "{\n  \"$schema\": \"https://opencode.ai/config.json\"\n}\n";

/// What stood where a table was needed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Was {
    Table,
    Word,
    Nothing,
}

fn edited<T>(text: &mut String, edit: impl FnOnce(CstObject) -> T) -> Result<T, EditError> {
    Settings::parse(text).map_err(EditError::Settings)?;
    let body = text.trim_start_matches('\u{feff}');
    let root = CstRootNode::parse(body, &jsonc::OPTIONS).map_err(|error| EditError::Settings(error.to_string()))?;
    let outcome = edit(root.object_value_or_set());
    text.replace_range(text.len() - body.len().., &root.to_string());
    Ok(outcome)
}

fn word_of(property: &CstObjectProp) -> Option<String> {
    property.value()?.as_string_lit()?.decoded_value().ok()
}

/// A word becomes a table that says the same.
fn table(parent: &CstObject, key: &str) -> (CstObject, Was) {
    let was = match parent.get(key).map(|property| (word_of(&property), property)) {
        Some((Some(word), property)) => {
            property.set_value(CstInputValue::Object(vec![("*".to_owned(), word.into())]));
            Was::Word
        }
        Some(_) => Was::Table,
        None => Was::Nothing,
    };
    (parent.object_value_or_set(key), was)
}

/// `otherwise` is what earlier files say in one word, which a new table would replace.
pub(super) fn add(
    text: &mut String,
    list: Decision,
    rule: &str,
    otherwise: Option<Decision>,
) -> Result<Option<Step>, EditError> {
    check_visible(rule)?;
    check_pattern(rule)?;
    if text.is_empty() {
        NEW_FILE.clone_into(text);
    }
    edited(text, |root| {
        let (permission, outer) = table(&root, "permission");
        let (bash, inner) = table(&permission, "bash");
        if let Some(otherwise) = otherwise.filter(|_| inner == Was::Nothing) {
            bash.append("*", otherwise.as_str().into());
        }
        let previous = bash.get(rule).as_ref().and_then(word_of);
        match bash.get(rule) {
            _ if previous.as_deref() == Some(list.as_str()) && inner == Was::Table => return None,
            Some(known) => known.set_value(list.as_str().into()),
            // The last match wins, so an allow rule goes before all that are narrower than `*`.
            None if list == Decision::Allow => {
                bash.insert(bash.get("*").map_or(0, |all| all.property_index() + 1), rule, list.as_str().into());
            }
            None => drop(bash.append(rule, list.as_str().into())),
        }
        Some(Step::AddedPermission { list, rule: rule.to_owned(), otherwise, previous, was: [outer, inner] })
    })
}

pub(super) fn withdraw(
    text: &mut String,
    list: Decision,
    rule: &str,
    otherwise: Option<Decision>,
    previous: Option<&str>,
    [outer, inner]: [Was; 2],
) -> Result<(), EditError> {
    edited(text, |root| {
        let permission = root.object_value("permission")?;
        let ours =
            permission.object_value("bash")?.get(rule).filter(|it| word_of(it).as_deref() == Some(list.as_str()))?;
        match previous {
            Some(word) => ours.set_value(word.into()),
            None => ours.remove(),
        }
        restore(&permission, "bash", inner, otherwise);
        restore(&root, "permission", outer, None)
    })
    .map(drop)
}

/// Takes back the making of a table, unless it has since got other rules.
fn restore(parent: &CstObject, key: &str, was: Was, carried: Option<Decision>) -> Option<()> {
    let (property, entries) = (parent.get(key)?, parent.object_value(key)?.properties());
    let word = match &entries[..] {
        [] => None,
        [only] if only.decoded_name()? == "*" => Some(word_of(only)?),
        _ => return None,
    };
    match was {
        Was::Word => property.set_value(word?.into()),
        Was::Nothing if word.as_deref() == carried.map(Decision::as_str) => property.remove(),
        _ => {}
    }
    Some(())
}
