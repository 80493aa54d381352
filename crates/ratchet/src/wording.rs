//! The words of each one-line instruction. None is given where the log's words cannot be quoted safely.

use crate::quote;

/// What a query found, and what the agent can do about it.
pub(crate) struct Facts<'a> {
    pub subject: &'a str,
    pub fix: Option<&'a str>,
    /// The agent has a setting for the time limit of commands, so a line need not mention that limit.
    pub has_timeout_setting: bool,
}

pub(crate) struct Advice {
    /// A sentence, without its full stop.
    pub line: String,
    pub note: Option<&'static str>,
}

const NO_CORRECTION: &str =
    "No correction recurred. If a prompt, hook or instruction leads the agent to this, mend that instead.";
const GENERAL: &str =
    "This is general advice, which the agent may know already. `failstream effect` will show whether it helps.";

fn line(line: impl Into<String>) -> Option<Advice> {
    Some(Advice { line: line.into(), note: None })
}

impl Facts<'_> {
    fn command(&self) -> Option<String> {
        quote::command(self.subject)
    }

    fn name(&self) -> Option<String> {
        quote::name(self.subject)
    }

    fn other_command(&self) -> Option<String> {
        quote::remedy(self.fix?, self.subject)
    }

    fn other_name(&self) -> Option<String> {
        quote::name(self.fix?)
    }

    fn lesson(&self, fault: String, remedy: Option<String>, otherwise: &str) -> Option<Advice> {
        let advice = remedy.map_or_else(|| otherwise.to_owned(), |remedy| format!("use {remedy} instead"));
        Some(Advice { line: format!("{fault}; {advice}"), note: self.fix.is_none().then_some(NO_CORRECTION) })
    }
}

pub(crate) fn flag(it: &Facts) -> Option<Advice> {
    let (family, flag) = it.subject.rsplit_once(' ')?;
    let fault = format!("{} has no {} option here", quote::command(family)?, quote::command(flag)?);
    match it.fix == Some(family) {
        true => it.lesson(fault, None, "leave it out"),
        false => it.lesson(fault, it.other_command(), "do not pass it"),
    }
}

pub(crate) fn subcommand(it: &Facts) -> Option<Advice> {
    it.lesson(format!("{} is not a command here", it.command()?), it.other_command(), "do not try it")
}

pub(crate) fn script(it: &Facts) -> Option<Advice> {
    it.lesson(format!("{} names no script of this project", it.command()?), it.other_command(), "do not try it")
}

pub(crate) fn program(it: &Facts) -> Option<Advice> {
    it.lesson(format!("{} is not installed here", it.command()?), it.other_command(), "do not try it")
}

/// With no safe remedy there is nothing to say but "this sometimes fails".
pub(crate) fn command(it: &Facts) -> Option<Advice> {
    line(format!("{} on its own fails here; use {} instead", it.command()?, it.other_command()?))
}

pub(crate) fn zsh_glob(_: &Facts) -> Option<Advice> {
    line("The shell is zsh, which rejects an unquoted `*` in an option; quote it, as in `--include='*.txt'`")
}

pub(crate) fn zsh_equals(_: &Facts) -> Option<Advice> {
    line("The shell is zsh, which takes a word that starts with `=` for a command's name; quote it, as in `echo '==='`")
}

pub(crate) fn missing_path(it: &Facts) -> Option<Advice> {
    it.lesson(format!("{} does not exist", it.name()?), it.other_name(), "do not try to read it")
}

pub(crate) fn skill(it: &Facts) -> Option<Advice> {
    it.lesson(format!("There is no skill {}", it.name()?), it.other_name(), "do the work directly")
}

pub(crate) fn delegate(it: &Facts) -> Option<Advice> {
    it.lesson(format!("There is no agent type {}", it.name()?), it.other_name(), "choose a listed type")
}

pub(crate) fn habit(it: &Facts) -> Option<Advice> {
    let line = match it.subject {
        "unread_file" => {
            "An edit of an unread file is rejected; open each file with the read tool before you change it"
        }
        "stale_file" => {
            "Files change between a read and an edit here; read a file again after a formatter or generator has run"
        }
        "edit_mismatch" => {
            "Edits often miss their text here; \
             copy it from a fresh read of the file, with enough lines around it to occur only once"
        }
        "directory" => "The read tool takes no folder; list a folder, or search it",
        _ => return None,
    };
    Some(Advice { line: line.to_owned(), note: Some(GENERAL) })
}

pub(crate) fn slow_command(it: &Facts) -> Option<Advice> {
    let longer = if it.has_timeout_setting { "" } else { "give it a longer one, or " };
    line(format!("{} outlasts its time limit here; {longer}start it in the background", it.command()?))
}

pub(crate) fn large_file(it: &Facts) -> Option<Advice> {
    line(format!("{} is too large to read whole; search it, or read a range of lines", it.name()?))
}

pub(crate) fn large_output(it: &Facts) -> Option<Advice> {
    line(format!("{} prints enough to crowd the context; narrow or filter its output", it.command()?))
}

pub(crate) fn guard_sleep(_: &Facts) -> Option<Advice> {
    line("Do not wait with a long `sleep`, which is blocked; run the work in the background")
}

pub(crate) fn guard_isolation(_: &Facts) -> Option<Advice> {
    line("In a background session, enter a worktree before the first edit, and edit only its files")
}
