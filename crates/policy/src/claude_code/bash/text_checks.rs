//! The checks that the client makes on a line's text, whatever its syntax.

use std::sync::LazyLock;

use regex::RegexSet;

use super::word::unquoted_chars;

const MAX_CHARS: usize = 10_000;

const CHECKS: [(&str, &str); 5] = [
    (
        r"[\x00-\x08\x0B-\x1F\x7F\u{A0}\u{1680}\u{2000}-\u{200B}\u{2028}\u{2029}\u{202F}\u{205F}\u{3000}\u{FEFF}]",
        "an invisible character",
    ),
    (r"\\[ \t]|[^ \t\\]\\\n", "a backslash before a space or a line break"),
    (r"(?:^|[ \t\n;&|])=[A-Za-z_]|~\[|<[0-9]*-[0-9]*>", "text that zsh would expand"),
    (r"/proc/.*/environ", "a process's environment"),
    (r"(?:^|\s)\{[A-Za-z_][A-Za-z0-9_]*\}[<>]", "a redirection that sets a variable"),
];

static PATTERNS: LazyLock<RegexSet> =
    LazyLock::new(|| RegexSet::new(CHECKS.map(|(pattern, _)| pattern)).expect("the patterns are constant"));

/// Whether the line's punctuation goes beyond one line of words, pipes and lists.
pub(super) fn has_elaborate_text(line: &str) -> bool {
    let is_elaborate = |(at, c): (usize, char)| {
        !c.is_ascii() || "\n{}[]$!".contains(c) || ["&>", "|&"].iter().any(|operator| line[at..].starts_with(operator))
    };
    line.contains("\\\n") || line.trim_end().ends_with(';') || unquoted_chars(line).any(is_elaborate)
}

/// Text that makes the client ask wherever it stands, even in quotes or a here-document.
pub(super) fn unchecked_text(line: &str) -> Option<&'static str> {
    if line.encode_utf16().count() > MAX_CHARS {
        return Some("a command of more than 10,000 characters");
    }
    if let Some(index) = PATTERNS.matches(line).iter().next() {
        return Some(CHECKS[index].1);
    }
    let quote_comes_first = |rest: &str| rest.chars().find(|c| "}'\"".contains(*c)).is_some_and(|c| c != '}');
    unquoted_chars(line)
        .any(|(at, c)| c == '{' && quote_comes_first(&line[at..]))
        .then_some("a quote after an opening brace")
}
