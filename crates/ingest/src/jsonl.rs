//! One JSON record a line, and the recovery of whole records from a line that is not.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use regex::{Captures, Regex};
use serde::Deserialize;

use crate::lines::MAX_LINE_BYTES;

/// Recovery may parse a line this many times over, which bounds its time on hostile nesting.
const RECOVERY_PASSES: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Damage {
    pub line: i64,
    pub kind: DamageKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DamageKind {
    Joined,
    PartlySkipped,
    Skipped,
    TooLong,
    /// What is wrong with a row of a plain log.
    Row(&'static str),
}

impl fmt::Display for DamageKind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Joined => out.write_str("records joined on one line; all were read"),
            Self::PartlySkipped => out.write_str("skipped damaged text; the whole records beside it were read"),
            Self::Skipped => out.write_str("skipped: not a whole JSON record"),
            Self::Row(fault) => out.write_str(fault),
            Self::TooLong => write!(out, "skipped: longer than {} MB", MAX_LINE_BYTES >> 20),
        }
    }
}

/// The records of a line, and what was wrong with it.
///
/// Inside a damaged line, objects nested in a cut record parse too. `is_top_level` tells a real
/// record from those.
pub fn records<'a, R: Deserialize<'a>>(
    line: &'a str,
    is_top_level: impl Fn(&R) -> bool,
) -> (Vec<R>, Option<DamageKind>) {
    let line = line.trim();
    if line.starts_with('{')
        && let Ok(record) = serde_json::from_str(line)
    {
        return (vec![record], None);
    }
    let (mut records, mut skipped) = (Vec::new(), false);
    let mut budget = line.len() * RECOVERY_PASSES;
    let mut rest = line;
    while let Some(start) = rest.find('{').filter(|_| budget > 0) {
        skipped |= !is_separator(&rest[..start]);
        rest = &rest[start..];
        let mut stream = serde_json::Deserializer::from_str(rest).into_iter::<R>();
        let advance = match stream.next() {
            Some(Ok(record)) if is_top_level(&record) => {
                records.push(record);
                stream.byte_offset()
            }
            failed => {
                skipped = true;
                let parsed = failed.and_then(Result::err).map(|error| error.column());
                budget = budget.saturating_sub(parsed.unwrap_or(stream.byte_offset()));
                1
            }
        };
        rest = &rest[advance..];
    }
    let damage = match (records.is_empty(), skipped || !is_separator(rest)) {
        (true, _) => Some(DamageKind::Skipped),
        (false, true) => Some(DamageKind::PartlySkipped),
        // A whole array of records, as `--output-format json --verbose` prints.
        (false, false) if line.starts_with('[') => None,
        // A mark at the start of a line is left by joining files.
        (false, false) if records.len() == 1 => None,
        (false, false) => Some(DamageKind::Joined),
    };
    (records, damage)
}

fn is_separator(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || matches!(c, '[' | ',' | ']' | '\u{feff}'))
}

/// Makes JSON of what JavaScript and Python write in its name.
pub fn mend(text: &str) -> Cow<'_, str> {
    static SUSPECT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)[:,\[\s]-?(?:NaN|Infinity)\s*(?:[,\]}]|$)").expect("a valid pattern"));
    // Strings are matched only to be passed over.
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|(NaN|-?Infinity)"#).expect("a valid pattern"));
    let text = mend_surrogates(text);
    if !SUSPECT.is_match(&text) {
        return text;
    }
    let as_null = |found: &Captures| found.get(1).map_or(&found[0], |_| "null").to_owned();
    Cow::Owned(TOKEN.replace_all(&text, as_null).into_owned())
}

/// Replaces half an escaped surrogate pair, which JavaScript writes and serde_json rejects.
pub fn mend_surrogates(line: &str) -> Cow<'_, str> {
    static START: LazyLock<Finder> = LazyLock::new(|| Finder::new(r"\u"));
    // Escaped backslashes and whole pairs are matched only to be passed over.
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})")
            .expect("a valid pattern")
    });
    if !START.find_iter(line.as_bytes()).any(|at| line[at + 2..].starts_with(['d', 'D'])) {
        return Cow::Borrowed(line);
    }
    ESCAPE.replace_all(line, |found: &Captures| match found.get(1) {
        Some(_) => r"\ufffd".to_owned(),
        None => found[0].to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::DamageKind::*;
    use super::*;

    fn ids(line: &str) -> (Vec<i64>, Option<DamageKind>) {
        let (found, damage) = records(line, |record: &Value| record["id"].is_i64());
        (found.iter().filter_map(|record| record["id"].as_i64()).collect(), damage)
    }

    /// The shapes of https://github.com/anthropics/claude-code/issues/81843
    #[test]
    fn whole_records_are_recovered_from_a_damaged_line() {
        assert_eq!(ids(r#"{"id":1}{"id":2}"#), (vec![1, 2], Some(Joined)));
        assert_eq!(ids(r#"{"id":1,"text":"cu{"id":2}"#), (vec![2], Some(PartlySkipped)));
        assert_eq!(ids(r#"{"id":1,"a":{"b":1},"c":{"id":2}"#), (vec![2], Some(PartlySkipped)));
        assert_eq!(ids("\0\0\0{\"id\":2}"), (vec![2], Some(PartlySkipped)));
        assert_eq!(ids(r#"{"id":1}{"id":"#), (vec![1], Some(PartlySkipped)));
        assert_eq!(ids(r#"{"id":1,"te"#), (vec![], Some(Skipped)));
        assert_eq!(ids("42"), (vec![], Some(Skipped)));
        assert_eq!(ids(r#"[{"id":1}, {"id":2}]"#), (vec![1, 2], None));
    }

    #[test]
    fn hostile_nesting_is_given_up_on() {
        let line = r#"{"a":"#.repeat(100_000);
        assert_eq!(records(&line, |_: &serde::de::IgnoredAny| false).1, Some(Skipped));
    }

    /// https://github.com/daaain/claude-code-log/issues/139
    #[test]
    fn only_lone_surrogates_are_replaced() {
        let mended = mend_surrogates(r#""\udcb2 \uD83D \ud83d\ude00 \\ud83d""#);
        assert_eq!(serde_json::from_str::<String>(&mended).unwrap(), "\u{fffd} \u{fffd} 😀 \\ud83d");
    }
}
