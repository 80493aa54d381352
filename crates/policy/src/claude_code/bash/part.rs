//! One simple command, in the spellings that rules are matched against.

use std::iter::successors;

use super::files::{self, Files};
use super::line::Shape;
use super::word::Word;
use super::{read_only, sed, wrappers};
use crate::claude_code::command_pattern::CommandPattern;
use crate::words::{base_name, listed};

/// Each wrapper adds a spelling, so their number is bounded.
const MAX_WRAPPERS: usize = 8;

const RUNS_TEXT: &str = "exec . trap enable alias hash let coproc fc compgen complete bind mapfile readarray";
const STARTS_UNCHECKED: &str = "watch setsid flock ionice taskset chrt strace ltrace script unshare nsenter chroot";

#[derive(Debug, Clone)]
pub(in crate::claude_code) struct Part {
    /// As written, without redirections.
    pub text: String,
    words: Vec<Word>,
    assignments: usize,
    /// Where the command proper starts, after variables and wrappers.
    start: usize,
    single_spaced: bool,
    allow_spellings: Vec<String>,
    deny_spellings: Vec<String>,
    pub read_only: bool,
    /// Passes in the mode `acceptEdits`, given that its paths do.
    pub edits_files: bool,
    pub(super) files: Files,
}

impl Part {
    pub(super) fn new(words: Vec<Word>, assignments: usize, single_spaced: bool) -> Self {
        let assignments = assignments.min(words.len());
        let (variables, command) = words.split_at(assignments);
        let harmless = variables.iter().take_while(|word| wrappers::is_harmless_variable(word)).count();
        let sets_variable = harmless < assignments;
        let layers: Vec<_> =
            successors(Some(command), |words| wrappers::unwrap_for_allow(words)).take(MAX_WRAPPERS).collect();
        let inner = layers.last().copied().unwrap_or(command);

        let mut allow_spellings = vec![as_written(&words), as_written(&words[harmless..])];
        if !sets_variable {
            allow_spellings.extend(layers.iter().map(|words| as_written(words)));
        }
        allow_spellings.dedup();

        let mut deny_spellings = allow_spellings.clone();
        for words in successors(Some(command), |words| wrappers::unwrap_for_deny(words)).take(MAX_WRAPPERS) {
            let program = words.first().map_or("", |word| &word.value);
            let unquoted = words.iter().map(|word| word.value.as_str()).collect::<Vec<_>>().join(" ");
            let by_name = unquoted[program.len() - base_name(program).len()..].to_owned();
            deny_spellings.extend([as_written(words), unquoted, by_name]);
        }
        deny_spellings.dedup();

        let files = files::named_by(inner);
        let mut wrappers = layers.iter().rev().skip(1).filter_map(|words| words.first());
        let keeps_read_only = wrappers.all(|wrapper| listed("timeout command", &wrapper.value));
        Self {
            text: words.iter().map(|word| word.source.as_str()).collect::<Vec<_>>().join(" "),
            read_only: keeps_read_only && read_only::is_read_only(inner),
            edits_files: assignments == 0 && layers.len() == 1 && edits_files(inner),
            start: words.len() - inner.len(),
            words,
            assignments,
            single_spaced,
            allow_spellings,
            deny_spellings,
            files,
        }
    }

    /// The program and its arguments, after variables and the wrappers that allow rules look past.
    pub fn command(&self) -> &[Word] {
        &self.words[self.start..]
    }

    /// As [`Self::command`], but also past `sudo`, `env`, `xargs` and the like.
    pub fn innermost_command(&self) -> &[Word] {
        let command = &self.words[self.assignments..];
        successors(Some(command), |words| wrappers::unwrap_for_deny(words)).take(MAX_WRAPPERS).last().unwrap_or(command)
    }

    /// The words that an allow rule must start with, as they were written.
    pub fn rule_words(&self) -> Vec<&str> {
        let harmless =
            self.words[..self.assignments].iter().take_while(|word| wrappers::is_harmless_variable(word)).count();
        let start = if harmless < self.assignments { harmless } else { self.start };
        self.words[start..].iter().map(|word| word.source.as_str()).collect()
    }

    pub fn program(&self) -> &str {
        self.command().first().map_or("", |word| &word.value)
    }

    pub fn is_granted_by(&self, pattern: &CommandPattern) -> bool {
        self.allow_spellings.iter().any(|spelling| match pattern {
            CommandPattern::Exact(_) => self.single_spaced && pattern.grants(spelling),
            CommandPattern::Prefix(_) => {
                pattern.grants(spelling) || fed_by_xargs(spelling).is_some_and(|fed| pattern.grants(fed))
            }
            CommandPattern::Wildcard(_) => pattern.grants(spelling),
        })
    }

    pub fn is_restricted_by(&self, pattern: &CommandPattern) -> bool {
        self.deny_spellings.iter().any(|spelling| pattern.matches(spelling))
    }

    /// The script in `bash -c SCRIPT`.
    pub(super) fn shell_script(&self) -> Option<&str> {
        let (shell, arguments) = self.innermost_command().split_first()?;
        let option = arguments.iter().position(|word| word.is_option() && word.value.contains('c'))?;
        let script = arguments[option..].iter().find(|word| !word.is_option())?;
        listed("sh bash zsh dash ksh", base_name(&shell.value)).then_some(&script.value)
    }

    pub(super) fn unchecked_shape(&self) -> Option<Shape> {
        let (program, arguments) = self.command().split_first()?;
        let name = base_name(&program.value);
        if program.expands
            || (program.globs && name != "[")
            || program.value.is_empty()
            || program.value.contains(char::is_whitespace)
        {
            Some(Shape::new("a program whose name is computed"))
        } else if listed("eval source", name) {
            Some(Shape::yielding("a builtin that runs other commands"))
        } else if listed(RUNS_TEXT, name) {
            Some(Shape::new("a builtin that runs other commands"))
        } else if listed(STARTS_UNCHECKED, name) {
            Some(Shape::yielding("a program that starts another"))
        } else {
            unchecked_arguments(name, arguments).or_else(|| {
                let (program, arguments) = self.innermost_command().split_first()?;
                unchecked_arguments(base_name(&program.value), arguments)
            })
        }
    }
}

/// Allow rules see the program word without its quotes, and the arguments with them.
fn as_written(words: &[Word]) -> String {
    let spell = |(index, word): (usize, &Word)| {
        if index == 0 && !word.source.contains('=') { word.value.clone() } else { word.source.clone() }
    };
    words.iter().enumerate().map(spell).collect::<Vec<_>>().join(" ")
}

/// The command after a bare `xargs`, unless it would write to the paths that it is fed.
fn fed_by_xargs(spelling: &str) -> Option<&str> {
    let fed = spelling.strip_prefix("xargs ")?;
    let program = base_name(fed.split(' ').next()?);
    (program != "sed" && !listed(files::WRITERS, program)).then_some(fed)
}

fn edits_files(words: &[Word]) -> bool {
    words.split_first().is_some_and(|(program, arguments)| match program.value.as_str() {
        "sed" => sed::is_plain_edit(arguments),
        program => listed("mkdir touch rm rmdir cp", program),
    })
}

fn unchecked_arguments(program: &str, arguments: &[Word]) -> Option<Shape> {
    let has = |options: &str| arguments.iter().any(|word| listed(options, &word.value));
    let holds = |pieces: &[&str]| arguments.iter().any(|word| pieces.iter().any(|piece| word.value.contains(piece)));
    let computed = arguments.iter().any(|word| word.expands);
    match program {
        "find" if has("-exec -execdir -ok -okdir -delete -fprint -fprint0 -fprintf -fls -files0-from") => {
            Some(Shape::yielding("a find that runs commands or writes"))
        }
        "find" if computed || arguments.iter().any(|word| word.globs) => {
            Some(Shape::new("a find with an unquoted wildcard"))
        }
        "cp" | "mv" if arguments.iter().any(Word::is_option) => Some(Shape::new("cp or mv with options")),
        "awk" | "gawk" | "mawk" | "nawk" => {
            let odd_option =
                arguments.iter().any(|word| word.is_option() && !word.value.starts_with("-F") && word.value != "-v");
            let pipes =
                arguments.iter().any(|word| word.value.replace("||", "").contains('|') && word.value.contains("print"));
            (computed || odd_option || pipes || holds(&["system", "getline", "@", "ENVIRON"]))
                .then_some(Shape::new("an awk program that may run commands"))
        }
        "jq" if has("-f -L --from-file --rawfile --slurpfile --library-path")
            || holds(&["system", "include", "import"]) =>
        {
            Some(Shape::new("a jq program that loads other files"))
        }
        "printf" | "read" | "test" | "[" | "unset" if holds(&["["]) && (has("-v") || listed("read unset", program)) => {
            Some(Shape::new("an array subscript"))
        }
        _ => None,
    }
}
