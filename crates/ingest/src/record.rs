//! A JSON value that knows its line, and is parsed only as far as a reader looks into it.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;

use serde_json::Value;
use serde_json::value::RawValue;

#[derive(Clone)]
pub struct Record<'a> {
    pub line: i64,
    pub text: &'a str,
    fields: OnceCell<HashMap<String, Range<usize>>>,
}

impl<'a> Record<'a> {
    pub fn new(line: i64, text: &'a str) -> Self {
        Self { line, text, fields: OnceCell::new() }
    }

    /// Null if the text is no JSON, or nests past serde_json's limit.
    pub fn value(&self) -> Value {
        serde_json::from_str(self.text).unwrap_or_default()
    }

    pub fn has(&self, name: &str) -> bool {
        self.field(name).is_some()
    }

    pub fn get(&self, name: &str) -> Value {
        self.field(name).map(|text| Self::new(self.line, text).value()).unwrap_or_default()
    }

    /// A field that is a string and not empty.
    pub fn string(&self, name: &str) -> Option<String> {
        serde_json::from_str(self.field(name)?).ok().filter(|text: &String| !text.is_empty())
    }

    pub fn child(&self, name: &str) -> Self {
        let text = self.field(name);
        text.map_or(Self::new(self.line, "null"), |text| self.parts([text]).remove(0))
    }

    /// None unless this is a list.
    pub fn items(&self) -> Vec<Self> {
        let items: Vec<&RawValue> = serde_json::from_str(self.text).unwrap_or_default();
        self.parts(items.into_iter().map(RawValue::get))
    }

    pub fn list(&self, name: &str) -> Vec<Self> {
        self.child(name).items()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.fields().keys().map(String::as_str)
    }

    fn fields(&self) -> &HashMap<String, Range<usize>> {
        self.fields.get_or_init(|| {
            let fields: HashMap<String, &RawValue> = serde_json::from_str(self.text).unwrap_or_default();
            fields.into_iter().map(|(name, raw)| (name, self.range_of(raw.get()))).collect()
        })
    }

    fn range_of(&self, slice: &str) -> Range<usize> {
        let start = slice.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + slice.len()
    }

    fn field(&self, name: &str) -> Option<&'a str> {
        self.fields().get(name).map(|range| &self.text[range.clone()]).filter(|text| *text != "null")
    }

    /// Records for slices of this one's text, which must come in order.
    pub fn parts(&self, slices: impl IntoIterator<Item = &'a str>) -> Vec<Self> {
        let (mut line, mut counted) = (self.line, 0);
        let located = |slice: &'a str| {
            let start = self.range_of(slice).start;
            line += memchr::memchr_iter(b'\n', &self.text.as_bytes()[counted..start]).count() as i64;
            counted = start;
            Self::new(line, slice)
        };
        slices.into_iter().map(located).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_items_know_their_lines() {
        let run = Record::new(3, "{\n\"a\": null,\n\"steps\": [\n{\"n\": \"x\"},\n\n{}]}");
        let steps = run.list("steps");
        assert_eq!(steps.iter().map(|step| step.line).collect::<Vec<_>>(), [6, 8]);
        assert_eq!(steps[0].string("n").as_deref(), Some("x"));
        assert!(!run.has("a") && run.list("missing").is_empty());
    }
}
