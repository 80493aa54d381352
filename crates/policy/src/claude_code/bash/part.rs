//! One simple command, in the spellings that rules are matched against.

use std::iter::successors;

use super::files::{self, Files};
use super::line::Shape;
use super::variables::Values;
use super::word::Word;
use super::{read_only, sed, shapes, wrappers};
use crate::claude_code::command_pattern::{CommandPattern, squeeze};
use crate::programs::may_start_others;
use crate::words::{base_name, listed};

/// Each wrapper adds a spelling, so their number is bounded.
const MAX_WRAPPERS: usize = 8;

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
    filled_in: Option<Box<Self>>,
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
        for words in [&words[..]].into_iter().filter(|_| assignments > 0).chain(deny_layers(command)) {
            let unquoted = words.iter().map(|word| word.value.as_str()).collect::<Vec<_>>().join(" ");
            deny_spellings.extend([
                as_written(words),
                squeeze(&unquoted).trim_end().to_owned(),
                unquoted,
                by_name(words),
            ]);
        }
        deny_spellings.dedup();

        let checked = checked_layers(command).last().unwrap_or(command);
        let mut files = files::named_by(checked);
        if let Some(innermost) = deny_layers(command).last().filter(|words| words.len() < checked.len()) {
            let hidden = files::named_by(innermost);
            files.possible.extend(hidden.paths.into_iter().map(|path| (path, hidden.access)));
        }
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
            filled_in: None,
        }
    }

    pub(super) fn knowing(self, values: &Values) -> Self {
        if !self.words.iter().any(|word| word.expands) {
            return self;
        }
        let words = self.words.iter().map(|word| values.fill_in(word)).collect();
        Self { filled_in: Some(Box::new(Self::new(words, self.assignments, self.single_spaced))), ..self }
    }

    /// With the variables whose values are known. Only rules that restrict see those.
    pub(super) fn filled_in(&self) -> &Self {
        self.filled_in.as_deref().unwrap_or(self)
    }

    /// The program and its arguments, after variables and the wrappers that allow rules look past.
    pub fn command(&self) -> &[Word] {
        &self.words[self.start..]
    }

    /// As [`Self::command`], but also past `sudo`, `env`, `xargs` and the like.
    pub fn innermost_command(&self) -> &[Word] {
        let command = &self.words[self.assignments..];
        deny_layers(command).last().unwrap_or(command)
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

    /// Whether an expansion, or a program that starts others, could make it a command that `pattern` matches.
    pub(super) fn may_be_restricted_by(&self, pattern: &CommandPattern) -> bool {
        let command = &self.words[self.assignments..];
        let may_expand_to_it = deny_layers(command).filter_map(fixed_start).any(|start| pattern.may_follow(&start));
        may_expand_to_it || self.may_pass_on(pattern)
    }

    fn may_pass_on(&self, pattern: &CommandPattern) -> bool {
        let command = &self.words[self.assignments..];
        let values: Vec<&str> = command.iter().map(|word| word.value.as_str()).collect();
        let innermost = &values[values.len() - self.innermost_command().len()..];
        // A wrapper's options are read loosely, so the program may be another word than it seems.
        let is_certain =
            !may_start_others(innermost) && !command.iter().rev().skip(innermost.len()).any(Word::is_option);
        !is_certain && (pattern.occurs_in(&values.join(" ")) || pattern.occurs_in(&self.text))
    }

    /// Whether it runs a script, or a program whose name is known only when it runs.
    pub(super) fn hides_its_program(&self) -> bool {
        let mut starts = deny_layers(&self.words[self.assignments..]).filter_map(fixed_start);
        starts.any(|start| start.is_empty()) || self.script().is_some()
    }

    /// The words that differ from their text in the line, by their quotes or their variables.
    pub fn unspelled_words(&self) -> impl Iterator<Item = &str> {
        let unquoted = self.words.iter().filter(|word| word.value != word.source).map(|word| word.value.as_str());
        let filled_in = self.filled_in.iter().flat_map(|part| &part.words);
        unquoted.chain(filled_in.flat_map(|word| [word.source.as_str(), word.value.as_str()]))
    }

    /// The script in `bash -c SCRIPT` or `eval SCRIPT`.
    pub(super) fn script(&self) -> Option<String> {
        let (shell, arguments) = self.innermost_command().split_first()?;
        let text =
            |word: &Word| if word.expands { word.source.trim_matches('"').to_owned() } else { word.value.clone() };
        if shell.value == "eval" {
            return Some(arguments.iter().map(text).collect::<Vec<_>>().join(" "));
        }
        let option = arguments.iter().position(|word| word.short_options().contains('c'))?;
        let script = arguments[option..].iter().find(|word| !word.is_option() && word.value != "pipefail")?;
        self.is_shell().then(|| text(script))
    }

    pub(super) fn is_shell(&self) -> bool {
        let program = self.innermost_command().first();
        program.is_some_and(|word| listed("sh bash zsh dash ksh ash mksh rbash", base_name(&word.value)))
    }

    pub(super) fn by_name(&self) -> String {
        by_name(self.command())
    }

    /// The target of a `cd`.
    pub(super) fn folder_change(&self) -> Option<&str> {
        let target = || self.command().iter().skip(1).find(|word| !word.is_option()).map_or("~", |word| &word.value);
        listed("cd pushd popd", self.program()).then(target)
    }

    pub(super) fn unchecked_shape(&self) -> Option<Shape> {
        let mut layers = checked_layers(self.command());
        layers.find_map(shapes::of_program).or_else(|| shapes::of_arguments(self.innermost_command()))
    }
}

/// The command, and then what each of its wrappers starts.
fn deny_layers(command: &[Word]) -> impl Iterator<Item = &[Word]> {
    successors(Some(command), |words| wrappers::unwrap_for_deny(words)).take(MAX_WRAPPERS)
}

/// As [`deny_layers`], as far as the client checks paths and shapes.
fn checked_layers(command: &[Word]) -> impl Iterator<Item = &[Word]> {
    successors(Some(command), |words| wrappers::unwrap_for_checks(words)).take(MAX_WRAPPERS)
}

/// The text of a command before its first expansion, if it has one.
fn fixed_start(words: &[Word]) -> Option<String> {
    let program = words.first()?;
    if program.is_open() || (program.globs && !program.value.starts_with('[')) {
        return Some(String::new());
    }
    let open = words.iter().position(Word::is_open)?;
    let arguments = words[1..open].iter().map(|word| word.value.as_str());
    let start = [bare_name(&program.value)].into_iter().chain(arguments).chain([words[open].fixed_start()]);
    Some(start.collect::<Vec<_>>().join(" "))
}

/// Without quotes, and with the program's bare name.
fn by_name(words: &[Word]) -> String {
    let spell =
        |(index, word): (usize, &Word)| if index == 0 { bare_name(&word.value) } else { &word.value }.to_owned();
    words.iter().enumerate().map(spell).collect::<Vec<_>>().join(" ")
}

/// Without its folder, and without Windows' ending.
fn bare_name(program: &str) -> &str {
    let name = program.rsplit(['/', '\\']).next().unwrap_or(program);
    name.strip_suffix(".exe").or(name.strip_suffix(".EXE")).unwrap_or(name)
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
        "touch" => !arguments.iter().any(|word| word.is_option() || word.value.is_empty()),
        program => listed("mkdir rm rmdir cp", program),
    })
}
