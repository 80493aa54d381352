//! Variables and programs that stand before the command proper.

use super::word::Word;
use crate::words::{base_name, is_assignment, is_number, listed};

/// Allow rules look past these variables only.
const HARMLESS_VARIABLES: &str = "
    NODE_ENV CI RUST_LOG RUST_BACKTRACE LANG LC_ALL TZ TERM NO_COLOR FORCE_COLOR GOOS GOARCH
    GO111MODULE GOEXPERIMENT CGO_ENABLED PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTEST_DEBUG";

/// Programs that deny and ask rules look past, with their options that take a value.
const WRAPPERS: &[(&str, &str)] = &[
    ("builtin", ""),
    ("command", ""),
    ("doas", "-u"),
    ("env", "-u -C"),
    ("exec", "-a"),
    ("nice", "-n"),
    ("noglob", ""),
    ("nohup", ""),
    ("setsid", ""),
    ("stdbuf", "-i -o -e"),
    ("sudo", "-u -g -h -p -C -D"),
    ("time", "-f -o"),
    ("timeout", "-k -s --kill-after --signal"),
    ("watch", "-n"),
    ("xargs", "-n -I -P -L -d -a -s -E"),
];

pub(super) fn is_harmless_variable(assignment: &Word) -> bool {
    assignment.source.split_once('=').is_some_and(|(name, value)| {
        listed(HARMLESS_VARIABLES, name)
            && !value.is_empty()
            && value.chars().all(|c| c.is_ascii_alphanumeric() || "_./:-".contains(c))
    })
}

/// The command inside a wrapper that allow rules look past.
pub(super) fn unwrap_for_allow(words: &[Word]) -> Option<&[Word]> {
    let sources: Vec<&str> = words.iter().take(8).map(|word| word.source.as_str()).collect();
    let skip = match sources[..] {
        ["timeout", ref rest @ ..] => 1 + timeout_arguments(rest)?,
        ["nice", "-n", level, ..] if is_number(level.trim_start_matches('-')) => 3,
        ["stdbuf", ref rest @ ..] => 1 + rest.iter().take_while(|option| listed("-oL -eL -o0 -e0 -i0", option)).count(),
        ["time" | "nice" | "nohup" | "command" | "builtin" | "noglob", ..] => 1,
        _ => return None,
    };
    words
        .get(skip..)
        .filter(|inner| inner.first().is_some_and(|program| !program.is_option() && !is_assignment(&program.source)))
}

/// How many words the options and the duration take.
fn timeout_arguments(words: &[&str]) -> Option<usize> {
    let is_plain = |value: &str| value.chars().all(|c| c.is_ascii_alphanumeric() || c == '.');
    let mut at = 0;
    loop {
        at += match *words.get(at)? {
            "-k" | "-s" if is_plain(words.get(at + 1)?) => 2,
            "--foreground" | "--preserve-status" => 1,
            word => match word.split_once('=') {
                Some(("--signal" | "--kill-after", value)) if is_plain(value) => 1,
                _ => return word.trim_end_matches(['s', 'm', 'h', 'd']).split('.').all(is_number).then_some(at + 1),
            },
        };
    }
}

/// The command inside any wrapper, read loosely: this serves only rules that restrict.
pub(super) fn unwrap_for_deny(words: &[Word]) -> Option<&[Word]> {
    let program = base_name(&words.first()?.value);
    let (_, value_options) = WRAPPERS.iter().find(|(name, _)| *name == program)?;
    let mut at = 1;
    while let Some(word) = words.get(at).filter(|word| word.is_option() || is_assignment(&word.value)) {
        if program == "command" && listed("-v -V", &word.value) {
            return None;
        }
        at += if listed(value_options, &word.value) { 2 } else { 1 };
    }
    words.get(at + usize::from(program == "timeout")..).filter(|inner| !inner.is_empty())
}
