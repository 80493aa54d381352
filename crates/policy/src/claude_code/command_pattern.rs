//! The specifier of a `Bash(...)` rule.

use crate::programs::{completes_to_any_program, leads_to_any_program};
use crate::words::is_assignment;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum CommandPattern {
    Exact(String),
    /// `npm test:*` or `npm test *`: these words, then any others or none.
    Prefix(String),
    /// The literal pieces around the stars.
    Wildcard(Vec<String>),
}

impl CommandPattern {
    pub fn parse(specifier: &str) -> Self {
        if let Some(prefix) = specifier.strip_suffix(":*") {
            return Self::Prefix(squeeze(prefix));
        }
        let pieces = split_at_stars(squeeze(specifier).trim());
        match &pieces[..] {
            [_] => Self::Exact(specifier.to_owned()),
            [head, tail] if tail.is_empty() && head.ends_with(' ') => Self::Prefix(head.trim_end().to_owned()),
            _ => Self::Wildcard(pieces),
        }
    }

    /// The text that every matching command starts with.
    pub fn head(&self) -> &str {
        match self {
            Self::Exact(text) | Self::Prefix(text) => text,
            Self::Wildcard(pieces) => pieces.first().map_or("", String::as_str),
        }
    }

    pub fn reaches_any_program(&self) -> bool {
        let words: Vec<&str> = self.head().split_ascii_whitespace().collect();
        match self {
            Self::Exact(_) => false,
            Self::Wildcard(_) if !self.head().ends_with(' ') => completes_to_any_program(&words),
            _ => leads_to_any_program(&words),
        }
    }

    /// Matches a command whose words are separated by single spaces.
    pub fn matches(&self, command: &str) -> bool {
        match self {
            Self::Exact(text) => command == text,
            Self::Prefix(prefix) => {
                command.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
            }
            Self::Wildcard(pieces) => matches_pieces(pieces, command),
        }
    }

    /// Whether it holds an operator, as in `curl * | sh`.
    pub fn spans_parts(&self) -> bool {
        let has_operator = |text: &String| text.contains(['|', '&', ';']);
        match self {
            Self::Exact(_) => false,
            Self::Prefix(prefix) => has_operator(prefix),
            Self::Wildcard(pieces) => pieces.iter().any(has_operator),
        }
    }

    /// Whether it can match a command of which only the start is known.
    pub fn may_follow(&self, start: &str) -> bool {
        // The rest may also be nothing at all.
        self.head().starts_with(start)
            || self.matches(start.trim_end())
            || (matches!(self, Self::Wildcard(_)) && start.starts_with(self.head()))
    }

    /// Whether a command that it matches may stand somewhere inside `text`.
    pub fn occurs_in(&self, text: &str) -> bool {
        let is_edge = |c: char| c.is_whitespace() || "'\"`;&|()<>".contains(c);
        let text = squeeze(text);
        let starts = text.match_indices(self.head()).map(|(at, _)| at);
        let mut starts =
            starts.filter(|&at| text[..at].chars().next_back().is_none_or(|c| is_edge(c) || "/=".contains(c)));
        match self {
            Self::Wildcard(pieces) => starts.next().is_some_and(|at| {
                pieces.iter().try_fold(&text[at..], |rest, piece| Some(rest.split_once(piece.as_str())?.1)).is_some()
            }),
            _ => starts.any(|at| text[at + self.head().len()..].chars().next().is_none_or(is_edge)),
        }
    }

    /// As an allow rule, a star stands for no leading variable and no `..` under a folder.
    pub fn grants(&self, command: &str) -> bool {
        let Self::Wildcard(pieces) = self else { return self.matches(command) };
        let mut variables = command.split(' ').take_while(|word| is_assignment(word));
        let climbs = command.split(['/', ' ', '"', '\'']).any(|segment| segment == "..");
        self.matches(command)
            && variables.all(|word| self.head().contains(&format!("{word} ")))
            && !(climbs && pieces.iter().any(|piece| piece.ends_with('/')))
    }
}

pub(super) fn squeeze(text: &str) -> String {
    let mut squeezed = text.replace('\t', " ");
    while squeezed.contains("  ") {
        squeezed = squeezed.replace("  ", " ");
    }
    squeezed
}

fn split_at_stars(pattern: &str) -> Vec<String> {
    let mut pieces = Vec::new();
    let mut piece = String::new();
    let mut chars = pattern.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\\' if chars.next_if_eq(&'*').is_some() => piece.push('*'),
            '*' => pieces.push(std::mem::take(&mut piece)),
            _ => piece.push(c),
        }
    }
    pieces.push(piece);
    pieces
}

/// Matches `pattern`, in which `*` stands for any text.
pub(super) fn matches_stars(pattern: &str, text: &str) -> bool {
    matches_pieces(&pattern.split('*').collect::<Vec<_>>(), text)
}

fn matches_pieces(pieces: &[impl AsRef<str>], text: &str) -> bool {
    let [first, middle @ .., last] = pieces else {
        return pieces.first().is_some_and(|only| only.as_ref() == text);
    };
    let inner = text.strip_prefix(first.as_ref()).and_then(|rest| rest.strip_suffix(last.as_ref()));
    inner
        .and_then(|inner| middle.iter().try_fold(inner, |rest, piece| Some(rest.split_once(piece.as_ref())?.1)))
        .is_some()
}
