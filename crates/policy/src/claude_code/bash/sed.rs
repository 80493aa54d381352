//! The few forms of `sed` that the client takes to be harmless.

use super::word::Word;
use crate::words::{is_number, listed};

/// Prints numbered lines, or makes one substitution in its standard input.
pub(super) fn is_read_only(arguments: &[Word]) -> bool {
    let (options, operands) = partition(arguments);
    match (&options[..], &operands[..]) {
        (["-n"], [script, ..]) => script.split(';').all(prints_lines),
        (_, [script]) => options.iter().all(|option| listed("-E -r", option)) && substitutes(script),
        _ => false,
    }
}

/// Makes one substitution, perhaps in place.
pub(super) fn is_plain_edit(arguments: &[Word]) -> bool {
    let (options, operands) = partition(arguments);
    options.iter().all(|option| listed("-i -E -r", option))
        && operands.first().is_some_and(|script| substitutes(script))
}

fn partition(arguments: &[Word]) -> (Vec<&str>, Vec<&str>) {
    arguments.iter().map(|word| word.value.as_str()).partition(|value| value.starts_with('-'))
}

fn prints_lines(command: &str) -> bool {
    command.strip_suffix('p').is_some_and(|range| range.splitn(2, ',').all(is_number))
}

fn substitutes(script: &str) -> bool {
    let ["s", _, _, flags] = script.split('/').collect::<Vec<_>>()[..] else { return false };
    script.is_ascii()
        && !script.contains([';', '\n', '{', '}', '!', '#', '~'])
        && !script.contains("\\/")
        // It could be the command that writes, or the one that executes.
        && !script.split([' ', '\t']).skip(1).any(|word| word.starts_with(['w', 'W', 'e', 'E']))
        && flags.chars().all(|flag| "gpiI".contains(flag))
}
