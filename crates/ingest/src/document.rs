//! JSON that is not one record a line: a value over many lines, or one list that is the whole file.
//! Each value, or item of the list, is handed on as if it were a line.

use serde::de::IgnoredAny;
use serde_json::Deserializer;
use serde_json::value::RawValue;

use crate::jsonl;
use crate::lines::{Line, Lines};
use crate::record::Record;

/// How many lines of other text, such as a command's greeting, may stand above a document.
const MAX_TITLE_LINES: usize = 3;
/// A log with a cut first line can pass for the start of a document for two lines, but not three.
const TESTED_LINES: usize = 3;

/// Gives the error that ends a document early. The values before it are kept.
pub fn regroup(lines: &mut Lines) -> Option<serde_json::Error> {
    let start = start_of_document(lines.opening(MAX_TITLE_LINES + TESTED_LINES))?;
    let (first_line, text) = lines.join_from(start)?;
    let text = jsonl::mend(&text);
    let (values, error) = values(&text);
    let parts = Record::new(first_line, &text).parts(values);
    lines.put_back(parts.into_iter().map(|part| Line { number: part.line, text: Some(part.text.to_owned().into()) }));
    error
}

fn start_of_document(opening: &[Line]) -> Option<usize> {
    let texts: Vec<&str> = opening.iter().map(|line| line.text.as_deref().unwrap_or_default().trim()).collect();
    let start = texts.iter().take(MAX_TITLE_LINES + 1).position(|text| text.starts_with(['{', '[']))?;
    let goes_on = |text: &str| serde_json::from_str::<IgnoredAny>(text).is_err_and(|error| error.is_eof());
    let is_document = match &texts[start..] {
        [only] => only.starts_with('[') || goes_on(only),
        [first, ..] if !goes_on(first) => false,
        several => {
            let tested = several[..several.len().min(TESTED_LINES)].join("\n");
            let parsed = Deserializer::from_str(&jsonl::mend(&tested)).into_iter::<IgnoredAny>().find_map(Result::err);
            parsed.is_none_or(|error| error.is_eof())
        }
    };
    is_document.then_some(start)
}

/// After an error, the last value is the text that is left.
fn values(text: &str) -> (Vec<&str>, Option<serde_json::Error>) {
    let is_between = |c: char| c.is_whitespace() || matches!(c, ',' | ']');
    let mut rest = text.trim_start();
    rest = rest.strip_prefix('[').unwrap_or(rest);
    let mut values = Vec::new();
    loop {
        rest = rest.trim_start_matches(is_between);
        let mut stream = Deserializer::from_str(rest).into_iter::<&RawValue>();
        match stream.next() {
            None => return (values, None),
            Some(Ok(value)) => values.push(value.get()),
            Some(Err(error)) => return ([values, vec![rest]].concat(), Some(error)),
        }
        rest = &rest[stream.byte_offset()..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn regrouped(text: &'static str) -> (Vec<(i64, String)>, bool) {
        let mut lines = Lines::new(Box::new(text.as_bytes())).unwrap();
        let is_broken = regroup(&mut lines).is_some();
        let squeezed = |line: Line| (line.number, line.text.unwrap().replace(['\n', ' '], ""));
        (std::iter::from_fn(|| lines.next_line().map(squeezed)).collect(), is_broken)
    }

    #[test]
    fn values_and_items_become_lines() {
        let both = |first, second| (vec![(first, "{\"a\":1}".to_owned()), (second, "{\"b\":null}".to_owned())], false);
        assert_eq!(regrouped("[{\"a\": 1}, {\"b\": NaN}]"), both(1, 1));
        assert_eq!(regrouped("[\r\n {\"a\": 1},\r\n\r\n {\"b\":\r\n null}\r\n]"), both(2, 4));
        assert_eq!(regrouped("{\n\"a\": 1\n}\n{\n\"b\": null\n}\n"), both(1, 4));
        assert_eq!(regrouped("{\"a\": 1}\n{\"b\": null}\n"), both(1, 2));
    }

    #[test]
    fn a_cut_list_keeps_its_whole_items_and_a_cut_line_is_no_document() {
        assert_eq!(regrouped("[\n{},\n{\"b\""), (vec![(2, "{}".into()), (3, "{\"b\"".into())], true));
        assert_eq!(regrouped("{\"a\":\n{}\n{}\n").0.len(), 3);
    }
}
