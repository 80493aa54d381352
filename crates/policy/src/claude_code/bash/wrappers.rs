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
    ("chrt", "-T -P -D"),
    ("command", ""),
    ("doas", "-u -C"),
    ("env", "-u -C --unset --chdir"),
    ("exec", "-a"),
    ("flock", "-w -E --timeout --wait --conflict-exit-code"),
    ("ionice", "-c -n --class --classdata"),
    ("ltrace", "-e -o -p -s -u -l -n"),
    ("nice", "-n --adjustment"),
    ("nocorrect", ""),
    ("noglob", ""),
    ("nohup", ""),
    ("nsenter", "-t -S -G --target"),
    ("pkexec", "--user"),
    ("script", "-E -T -I -O -B -m"),
    ("setsid", ""),
    ("stdbuf", "-i -o -e"),
    ("strace", "-e -o -p -s -u -E -P -a -b -I -O -S -X"),
    ("sudo", "-u -g -h -p -C -D -R -T -U --user --group --host --prompt --chdir"),
    ("taskset", ""),
    ("time", "-f -o"),
    ("timeout", "-k -s --kill-after --signal"),
    ("unshare", "-R -w -S -G"),
    ("watch", "-n --interval"),
    ("xargs", "-n -I -P -L -d -a -s -E --max-args --max-procs --delimiter --arg-file"),
];
/// These take a duration, a file, a priority or a mask before the command.
const TAKE_AN_OPERAND: &str = "timeout flock script chrt taskset";
/// The client checks the paths and the shape of what these start.
const CHECKED_WRAPPERS: &str = "timeout nice stdbuf nohup time command builtin noglob env";

pub(super) fn is_harmless_variable(assignment: &Word) -> bool {
    assignment.source.split_once('=').is_some_and(|(name, value)| {
        listed(HARMLESS_VARIABLES, name)
            && value.starts_with(|c: char| c.is_ascii_alphanumeric())
            && !value.contains("..")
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
                _ => {
                    return word
                        .strip_suffix(['s', 'm', 'h', 'd'])
                        .unwrap_or(word)
                        .splitn(2, '.')
                        .all(is_number)
                        .then_some(at + 1);
                }
            },
        };
    }
}

/// Whether a wrapper that allow rules would look past has options that stop them.
pub(super) fn has_unknown_options(words: &[Word]) -> bool {
    let Some(inner) = unwrap_for_checks(words) else { return false };
    let options = &words[1..words.len() - inner.len()];
    match base_name(&words[0].value) {
        "env" => options.iter().any(|word| word.is_option() && !listed("-i -u", &word.value)),
        _ => !options.is_empty() && unwrap_for_allow(words).is_none(),
    }
}

pub(super) fn unwrap_for_checks(words: &[Word]) -> Option<&[Word]> {
    listed(CHECKED_WRAPPERS, base_name(&words.first()?.value)).then(|| unwrap_for_deny(words))?
}

/// The command inside any wrapper, read loosely: this serves only rules that restrict.
pub(super) fn unwrap_for_deny(words: &[Word]) -> Option<&[Word]> {
    let program = base_name(&words.first()?.value);
    let (_, value_options) = WRAPPERS.iter().find(|(name, _)| *name == program)?;
    let mut awaits_operand = listed(TAKE_AN_OPERAND, program);
    let mut at = 1;
    loop {
        let word = words.get(at)?;
        match word.value.as_str() {
            "-v" | "-V" if program == "command" => return None,
            "-c" | "--command" if listed("flock script", program) => awaits_operand = false,
            _ if takes_next_word(word, value_options) => at += 1,
            text if text.starts_with('-') || is_assignment(text) => {}
            _ if awaits_operand => awaits_operand = false,
            _ => return Some(&words[at..]),
        }
        at += 1;
    }
}

/// In `-Eu root` the last letter takes the value, but in `-uE` the first one has it already.
fn takes_next_word(word: &Word, value_options: &str) -> bool {
    let first = word.short_options().chars().position(|letter| listed(value_options, &format!("-{letter}")));
    listed(value_options, &word.value) || first.is_some_and(|at| at + 2 == word.value.len())
}
