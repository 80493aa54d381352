//! Programs and arguments that make the client ask, though a wildcard rule covers them.

use super::line::Shape;
use super::variables::alters_shell;
use super::word::Word;
use super::wrappers;
use crate::words::{base_name, is_number, is_variable_name, listed};

const RUNS_TEXT: &str = "exec . trap enable alias hash let coproc fc compgen complete bind mapfile readarray";
const STARTS_UNCHECKED: &str = "watch setsid flock ionice taskset chrt strace ltrace script unshare nsenter chroot";
const ALTERS_PARSING: &str = "
    shopt setopt unsetopt emulate zmodload autoload functions sysopen sysread syswrite sysseek zpty ztcp zsocket
    zf_rm zf_mv zf_ln zf_chmod zf_chown zf_mkdir zf_rmdir zf_chgrp repeat foreach nocorrect";

pub(super) fn of_program(command: &[Word]) -> Option<Shape> {
    let program = command.first()?;
    let name = base_name(&program.value);
    if program.expands
        || (program.globs && name != "[")
        || program.value.is_empty()
        || program.value.contains(char::is_whitespace)
        || program.is_option()
        || program.value == "!"
    {
        Some(Shape::new("a program whose name is computed"))
    } else if listed("eval source", name) {
        Some(Shape::yielding("a builtin that runs other commands"))
    } else if listed(RUNS_TEXT, name) {
        Some(Shape::new("a builtin that runs other commands"))
    } else if listed(ALTERS_PARSING, name) {
        Some(Shape::new("a builtin that changes how the shell works"))
    } else if listed(STARTS_UNCHECKED, name) {
        Some(Shape::yielding("a program that starts another"))
    } else if wrappers::has_unknown_options(command) {
        Some(Shape::yielding("a wrapper with unusual options"))
    } else {
        of_arguments(command)
    }
}

pub(super) fn of_arguments(command: &[Word]) -> Option<Shape> {
    let (program, arguments) = command.split_first()?;
    let has = |options: &str| arguments.iter().any(|word| listed(options, &word.value));
    let has_letter = |letter| arguments.iter().any(|word| word.short_options().contains(letter));
    let holds = |pieces: &[&str]| arguments.iter().any(|word| pieces.iter().any(|piece| word.value.contains(piece)));
    let computed = arguments.iter().any(|word| word.expands);
    let name = match base_name(&program.value) {
        "find" if has("-exec -execdir -ok -okdir -delete -fprint -fprint0 -fprintf -fls -files0-from") => {
            return Some(Shape::yielding("a find that runs commands or writes"));
        }
        "find" if computed || arguments.iter().any(|word| word.globs) => "a find with an unquoted wildcard",
        "find"
            if arguments
                .iter()
                .take_while(|word| !word.is_option())
                .any(|word| word.value.contains(['*', '?', '['])) =>
        {
            "a find that starts from a wildcard"
        }
        "cp" | "mv" if arguments.iter().any(Word::is_option) => "cp or mv with options",
        "awk" | "gawk" | "mawk" | "nawk"
            if computed
                || arguments.iter().any(is_odd_for_awk)
                || holds(&["system", "getline", "@", "ENVIRON", "extension", "/inet"]) =>
        {
            "an awk program that may run commands"
        }
        "jq" if has_letter('f')
            || has_letter('L')
            || holds(&["--from-file", "--rawfile", "--slurpfile", "--library-path", "system", "include", "import"]) =>
        {
            "a jq program that loads other files"
        }
        "xargs" => match wrappers::unwrap_for_deny(command)? {
            [fed, ..] if listed("find jq xargs", base_name(&fed.value)) => "arguments that xargs adds",
            fed => return of_program(fed),
        },
        "printf" | "test" | "[" if holds(&["["]) && has("-v -R") => "an array subscript",
        "export" if arguments.iter().filter_map(|word| word.value.split('=').next()).any(is_odd_export) => {
            "a change to the shell's own variables"
        }
        "printf" | "test" | "[" | "read" | "unset" if computed => return Some(Shape::VARIABLE),
        "read" if !names_plain_variables(arguments, "-r -s -a") => "a change to the shell's own variables",
        "unset" if !names_plain_variables(arguments, "-v -f") => "a change to the shell's own variables",
        "getopts" if !names_plain_variables(arguments.get(1..)?, "") => "a change to the shell's own variables",
        "printf" | "wait"
            if (has_letter('v') || has_letter('p'))
                && !names_plain_variables(&arguments[..arguments.len().min(2)], "-v -p") =>
        {
            "a change to the shell's own variables"
        }
        "test" | "[" if has("-a -o < > ( )") || arguments.iter().any(|word| word.globs) => "a test of several parts",
        "test" | "[" if evaluates_text(arguments) => "a test that reads text as arithmetic",
        "set" if !sets_plain_options(arguments) => "a builtin that changes how the shell works",
        "jobs" if has_letter('x') => "a builtin that runs other commands",
        "print" if has_letter('P') => "a builtin that runs other commands",
        _ => return None,
    };
    Some(Shape::new(name))
}

fn is_odd_for_awk(word: &Word) -> bool {
    let pipes = word.value.replace("||", "").contains('|') && word.value.contains("print");
    pipes || (word.is_option() && !word.value.starts_with("-F") && word.value != "-v")
}

fn names_plain_variables(arguments: &[Word], options: &str) -> bool {
    let is_plain = |word: &str| listed(options, word) || (is_variable_name(word) && !alters_shell(word));
    arguments.iter().all(|word| is_plain(&word.value))
}

fn is_odd_export(name: &str) -> bool {
    listed("IFS PS4", name) || name.contains(['[', '\\'])
}

fn evaluates_text(arguments: &[Word]) -> bool {
    let is_text = |at: Option<usize>| at.and_then(|at| arguments.get(at)).is_some_and(|word| !is_number(&word.value));
    arguments.iter().enumerate().any(|(at, word)| match word.value.as_str() {
        "-t" => is_text(Some(at + 1)),
        "-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge" => is_text(at.checked_sub(1)) || is_text(Some(at + 1)),
        _ => false,
    })
}

fn sets_plain_options(arguments: &[Word]) -> bool {
    let mut options = arguments.iter().map(|word| word.value.as_str()).take_while(|word| *word != "--");
    options.all(|word| match word.strip_prefix(['-', '+']) {
        Some(letters) => letters.chars().all(|letter| "euxfo".contains(letter)),
        None => listed("pipefail errexit nounset xtrace", word),
    })
}
