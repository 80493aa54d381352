//! The widest form of a command that is safe to allow, or why none is.

use serde::Serialize;

use super::catalog::{self, Kind, Known};
use super::names::{hazard_in_assignment, hazard_in_name, hazard_in_option, is_plain_word};
use super::reach::leads_to_any_program;
use crate::words::{base_name, is_assignment, listed};

const MAX_SUBCOMMANDS: usize = 3;
const MAX_LAUNCHERS: usize = 4;

/// After one of these, an unknown program probably takes another program or code.
const LAUNCHING_WORDS: &str =
    "run exec execute x eval shell sh call invoke do with spawn start proxy wrap watch time script sql query api";

/// A command that ends in one of these probably reads code from its input, which no rule constrains.
const PROMPT_WORDS: &str = "shell dbshell console repl tinker eval exec";

/// Arguments that are known to reach further than the command's name suggests.
const CAVEATS: &[(&str, &str)] = &[
    ("git commit", "`--amend` and `--no-verify`; it runs the repository's hooks"),
    ("git add", "`--force`, which stages ignored files"),
    ("git diff, git log, git show", "`--output`, which writes a file"),
    ("go test, go build, go vet", "`-exec`, `-toolexec` or `-vettool`, which start another program"),
    (
        "cargo build, cargo check, cargo test, cargo clippy, cargo bench, cargo doc",
        "`--config`, which can name another program",
    ),
    ("mise run", "`:::`, which adds further tasks"),
    ("turbo run, nx run", "the names of further tasks"),
];

/// Why a command or tool is never proposed for an allow rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Hazard {
    /// A shell, an interpreter, a wrapper, or a runner without a named script.
    #[error("it can run any program")]
    AnyProgram,
    /// Deletes, overwrites or stops something.
    #[error("it can destroy work")]
    Destructive,
    /// Changes what others see.
    #[error("it can publish or deploy")]
    Publishing,
    /// Talks to another machine or a database.
    #[error("it can send data to another machine or change it there")]
    Remote,
    /// Prints or holds credentials.
    #[error("it can expose secrets")]
    Secrets,
    /// An unlisted subcommand of a powerful program, or a tool whose name does not say that it only reads.
    #[error("it is not known to be harmless")]
    Unknown,
    /// Only its exact text could be allowed, and that holds quotes, wildcards or other odd characters.
    #[error("its words are not plain enough for a rule")]
    NotPlain,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Form {
    /// How many leading words may be followed by any arguments. `None` when only the whole command is safe.
    pub stem: Option<usize>,
    /// What the command does, as a sentence.
    pub effect: &'static str,
    pub caveat: Option<&'static str>,
    /// It reads or writes the files that its arguments name, and does little else.
    pub works_on_files: bool,
}

impl Form {
    /// The start of `words` that any arguments may follow.
    pub fn open_stem<'a>(&self, words: &'a [&'a str]) -> Option<&'a [&'a str]> {
        words.get(..self.stem?).filter(|stem| !leads_to_any_program(stem))
    }

    /// What a rule for everything that starts with `start` lets through.
    pub fn with_any_arguments(&self, start: &str) -> String {
        let caveat = self.caveat.map(|caveat| format!(", including {caveat}")).unwrap_or_default();
        format!("`{start}` with any arguments{caveat}. {}", self.effect)
    }
}

const RUNS_PROJECT_CODE: &str = "It runs the project's code, which the agent can edit.";
const UNKNOWN_EFFECT: &str = "What this program does is not known.";

/// `words` are a simple command as written, leading variables included.
pub(crate) fn safe_form(words: &[&str]) -> Result<Form, Hazard> {
    let variables = words.iter().take_while(|word| is_assignment(word)).count();
    let form = form_at(words, variables, 0)?;
    let hazard = words[..variables].iter().find_map(|word| hazard_in_assignment(word));
    if let Some(hazard) = hazard.or_else(|| words.iter().find_map(|word| hazard_in_option(word))) {
        return Err(hazard);
    }
    let spelled = &words[..form.stem.unwrap_or(words.len())];
    if spelled.last().is_some_and(|last| listed(PROMPT_WORDS, last)) {
        return Err(Hazard::AnyProgram);
    }
    if spelled.iter().all(|word| is_plain_word(word)) { Ok(form) } else { Err(Hazard::NotPlain) }
}

/// The form of the command that starts at `words[start]`.
fn form_at(words: &[&str], start: usize, launchers: usize) -> Result<Form, Hazard> {
    let Some(&program) = words.get(start).filter(|word| launchers <= MAX_LAUNCHERS && !word.starts_with('-')) else {
        return Err(Hazard::AnyProgram);
    };
    if program.contains('/') {
        check_project_file(program)?;
    }
    let Some(known) = catalog::look_up(&words[start..]) else { return unknown_form(words, start, launchers) };
    let end = start + known.length;
    let rest = &words[end..];
    let works_on_files = takes_paths(&known) || (known.kind == Kind::Inspects && known.name.starts_with("git "));
    let form = |stem, effect| Ok(Form { stem, effect, caveat: caveat(&known), works_on_files });
    match known.kind {
        _ if matches!(words[start + 1..], ["--version" | "--help"]) => form(None, "It only prints."),
        Kind::Inspects => form(Some(end), "It is meant to read and print."),
        Kind::Builds | Kind::Edits if runs_further_goals(&known) => {
            check_names(rest).and(form(None, RUNS_PROJECT_CODE))
        }
        Kind::Builds => form(Some(end), RUNS_PROJECT_CODE),
        Kind::Edits => form(Some(end), "It changes files."),
        Kind::AsSpelled => check_names(rest).and(check_inside(rest)).and(form(None, "")),
        Kind::Installs => {
            check_inside(rest).and(form(None, "It downloads packages and may run their install scripts."))
        }
        Kind::Targets if rest.iter().any(|word| listed("install uninstall distclean", word)) => {
            Err(Hazard::Destructive)
        }
        Kind::Targets => check_names(rest).and(check_inside(rest)).and(form(None, RUNS_PROJECT_CODE)),
        Kind::Interpreter if rest.first() == Some(&"-m") => form_at(words, end + 1, launchers + 1),
        // Where the project has no script of that name, these runners start the program.
        Kind::Scripts if catalog::look_up(rest).is_some_and(|inner| !is_usual_script_name(&inner)) => {
            form_at(words, end, launchers + 1)
        }
        Kind::Scripts | Kind::Interpreter => {
            let script = rest.first().filter(|word| !word.starts_with('-')).ok_or(Hazard::AnyProgram)?;
            let is_file = script.contains(['.', '/']) && !script.contains('@');
            if known.kind == Kind::Interpreter && (!is_file || listed("source .", &known.name)) {
                return Err(Hazard::AnyProgram);
            }
            check_project_file(script)?;
            // A script file may be a program with subcommands of its own, such as `manage.py`.
            if is_file {
                unknown_form(words, end, launchers)
            } else {
                check_names(&rest[..rest.len().min(2)]).and(form(Some(end + 1), RUNS_PROJECT_CODE))
            }
        }
        Kind::Runner => form_at(words, end, launchers + 1),
        Kind::Wrapper | Kind::RunsCode => Err(Hazard::AnyProgram),
        Kind::Group => Err(Hazard::Unknown),
        Kind::Destroys => Err(Hazard::Destructive),
        Kind::Publishes => Err(Hazard::Publishing),
        Kind::Remote => Err(Hazard::Remote),
        Kind::ShowsSecrets => Err(Hazard::Secrets),
    }
}

/// An unknown program keeps the subcommands that it was seen with. Any known program among its
/// words is taken for one that it starts, as a wrapper would.
fn unknown_form(words: &[&str], start: usize, launchers: usize) -> Result<Form, Hazard> {
    let (program, rest) = (words[start], &words[start + 1..]);
    if program == "export" {
        let hazard = rest
            .iter()
            .find_map(|word| if is_assignment(word) { hazard_in_assignment(word) } else { Some(Hazard::Unknown) });
        let form =
            Form { stem: None, effect: "It sets a variable for later commands.", caveat: None, works_on_files: false };
        return hazard.or(rest.is_empty().then_some(Hazard::Secrets)).map_or(Ok(form), Err);
    }
    let subcommands = rest.iter().take_while(|word| is_subcommand(word)).count();
    let inner = (0..rest.len()).find(|&at| {
        catalog::look_up(&rest[at..]).is_some_and(|known| !is_usual_script_name(&known) && known.name != ".")
    });
    check_names(&[base_name(program)])?;
    check_names(&rest[..inner.unwrap_or(rest.len())])?;
    if let Some(at) = inner {
        let form = form_at(words, start + 1 + at, launchers + 1)?;
        // Behind a wrapper the client checks no paths, so `cat` or `touch` would reach every file.
        let takes_paths = catalog::look_up(&rest[at..]).is_some_and(|known| takes_paths(&known));
        return Ok(Form {
            stem: form.stem.filter(|_| at <= subcommands && !takes_paths),
            effect: UNKNOWN_EFFECT,
            ..form
        });
    }
    let is_open_ended =
        program.contains('@') || rest[..subcommands].last().is_none_or(|last| listed(LAUNCHING_WORDS, last));
    let stem = (!is_open_ended && subcommands <= MAX_SUBCOMMANDS).then_some(start + 1 + subcommands);
    Ok(Form {
        stem,
        effect: if program.contains(['/', '.']) { RUNS_PROJECT_CODE } else { UNKNOWN_EFFECT },
        caveat: None,
        works_on_files: false,
    })
}

fn takes_paths(known: &Known) -> bool {
    !known.name.contains(' ') && matches!(known.kind, Kind::Inspects | Kind::Edits)
}

/// Known programs whose names are more often a script's or a subcommand's.
fn is_usual_script_name(known: &Known) -> bool {
    listed("type diff tree file task open install sort date id", &known.name)
}

/// In `zig build install`, a further word is a further goal.
fn runs_further_goals(known: &Known) -> bool {
    listed("tox nox", &known.name) || known.name.starts_with("zig ")
}

fn is_subcommand(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_lowercase())
        && word.chars().all(|c| c.is_ascii_lowercase() || "-_:".contains(c))
}

fn check_names(words: &[&str]) -> Result<(), Hazard> {
    let hazard =
        |word: &&str| if is_assignment(word) { hazard_in_assignment(word) } else { hazard_in_name(base_name(word)) };
    words.iter().filter(|word| !word.starts_with('-')).find_map(hazard).map_or(Ok(()), Err)
}

/// Others can put any code in a file outside the project.
fn check_project_file(path: &str) -> Result<(), Hazard> {
    if leaves_project(path) { Err(Hazard::AnyProgram) } else { Ok(()) }
}

fn check_inside(words: &[&str]) -> Result<(), Hazard> {
    if words.iter().flat_map(|word| word.split('=')).any(leaves_project) { Err(Hazard::Unknown) } else { Ok(()) }
}

fn leaves_project(path: &str) -> bool {
    path.starts_with(['/', '~']) || path.contains("://") || path.split('/').any(|segment| segment == "..")
}

fn caveat(known: &Known) -> Option<&'static str> {
    CAVEATS.iter().find(|(names, _)| names.split(", ").any(|name| name == known.name)).map(|(_, caveat)| *caveat)
}
