//! Inserts and removes items of a JSON document, in the layout that the document already has.

use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use serde_json::Value;

use super::{EditError, line_end};

/// An object or a list. Its offsets hold until the text changes.
pub(super) struct Container {
    /// Between the brackets.
    inside: Range<usize>,
    pub items: Vec<Item>,
}

pub(super) struct Item {
    /// With the key, in an object.
    whole: Range<usize>,
    pub key: Option<String>,
    pub value: Range<usize>,
    pub string: Option<String>,
}

pub(super) fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

pub(super) fn is_blank(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').trim().is_empty()
}

/// The container under a path of keys, if there is one.
pub(super) fn find(text: &str, path: &[&str]) -> Result<Option<Container>, EditError> {
    if is_blank(text) {
        return Ok(None);
    }
    let body = text.strip_prefix('\u{feff}').unwrap_or(text);
    let span =
        |range: jsonc_parser::common::Range| range.start + text.len() - body.len()..range.end + text.len() - body.len();
    let malformed = |error: &dyn std::fmt::Display| EditError::Settings(format!("it is not strict JSON: {error}"));
    // The parser that gives offsets is lenient, so a strict one goes first.
    serde_json::from_str::<Value>(body).map_err(|error| malformed(&error))?;
    let parsed =
        parse_to_ast(body, &CollectOptions::default(), &ParseOptions::default()).map_err(|error| malformed(&error))?;

    let mut node = parsed.value.as_ref();
    for key in path {
        // Of a repeated key, the last counts.
        let properties = node.and_then(Node::as_object).map(|object| &object.properties);
        node = properties
            .and_then(|all| all.iter().rfind(|property| property.name.as_str() == *key))
            .map(|property| &property.value);
    }
    let item = |whole, key: Option<&str>, value: &Node| Item {
        whole: span(whole),
        key: key.map(str::to_owned),
        value: span(value.range()),
        string: value.as_string_lit().map(|literal| literal.value.to_string()),
    };
    let (whole, items) = match node {
        Some(Node::Object(object)) => {
            let items = object
                .properties
                .iter()
                .map(|property| item(property.range, Some(property.name.as_str()), &property.value));
            (span(object.range), items.collect())
        }
        Some(Node::Array(list)) => {
            (span(list.range), list.elements.iter().map(|value| item(value.range(), None, value)).collect())
        }
        _ => return Ok(None),
    };
    Ok(Some(Container { inside: whole.start + 1..whole.end - 1, items }))
}

/// The container under `path`, made from `empty` if it is missing, and how many levels had to be made.
pub(super) fn ensure(text: &mut String, path: &[&str], empty: &str) -> Result<(Container, usize), EditError> {
    if let Some(container) = find(text, path)? {
        return Ok((container, 0));
    }
    let mut created = 1;
    match path.split_last() {
        Some((key, parents)) => {
            let (parent, levels) = ensure(text, parents, "{}")?;
            parent.append_property(text, key, empty);
            created += levels;
        }
        None => text.push_str(&format!("{empty}{}", line_end(text))),
    }
    let container = find(text, path)?.ok_or_else(|| EditError::Settings("it is not a JSON object".to_owned()))?;
    Ok((container, created))
}

/// Removes up to `levels` containers from the end of `path`, as long as they are empty.
pub(super) fn prune(text: &mut String, path: &[&str], levels: usize) -> Result<(), EditError> {
    let Some((key, parents)) = path.split_last().filter(|_| levels > 0) else { return Ok(()) };
    if find(text, path)?.is_some_and(|container| container.items.is_empty())
        && let Some(parent) = find(text, parents)?
        && let Some(index) = parent.position_of_key(key)
    {
        parent.remove(text, index);
        prune(text, parents, levels - 1)?;
    }
    Ok(())
}

impl Container {
    pub fn position_of_key(&self, key: &str) -> Option<usize> {
        self.items.iter().rposition(|item| item.key.as_deref() == Some(key))
    }

    pub fn positions_of_string(&self, string: &str) -> Vec<usize> {
        (0..self.items.len()).filter(|&index| self.items[index].string.as_deref() == Some(string)).collect()
    }

    pub fn append_property(self, text: &mut String, key: &str, json: &str) {
        let property = format!("{}:{}{json}", quoted(key), padding(text));
        self.insert(text, usize::MAX, &property);
    }

    /// Inserts before the item at `index`, or after the last one.
    pub fn insert(self, text: &mut String, index: usize, json: &str) {
        let Some(last) = self.items.last() else { return self.fill(text, json) };
        let before_last = &text[..last.whole.start];
        let gap = match &before_last[before_last.trim_end().len()..] {
            "" if self.items.len() == 1 => padding(text),
            gap => gap,
        };
        match self.items.get(index) {
            Some(next) => text.insert_str(next.whole.start, &format!("{json},{gap}")),
            None => text.insert_str(last.whole.end, &format!(",{gap}{json}")),
        }
    }

    fn fill(self, text: &mut String, json: &str) {
        let is_one_line = !text.trim().contains('\n') && text.contains('"');
        let line = text[..self.inside.start].rsplit('\n').next().unwrap_or_default();
        let (outer, end) = (indent_of(line), line_end(text));
        let unit = text.lines().map(indent_of).find(|indent| !indent.is_empty()).unwrap_or("  ");
        let inside = if is_one_line { json.to_owned() } else { format!("{end}{outer}{unit}{json}{end}{outer}") };
        text.replace_range(self.inside, &inside);
    }

    pub fn remove(self, text: &mut String, index: usize) {
        let Some(item) = self.items.get(index) else { return };
        let span = match (self.items[..index].last(), self.items.get(index + 1)) {
            (_, Some(next)) => item.whole.start..next.whole.start,
            (Some(previous), None) => previous.whole.end..item.whole.end,
            (None, None) => self.inside,
        };
        text.replace_range(span, "");
    }
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// A minified document has no space after its colons and commas.
fn padding(text: &str) -> &'static str {
    if text.contains("\":") && !text.contains("\": ") { "" } else { " " }
}
