//! `teach`: one line on what fails, and what worked instead.

use crate::proposal::{Draft, Kind, Origin};
use crate::quote;

pub(crate) fn draft(origin: &Origin) -> Option<Draft> {
    let Origin { template, subject, fix } = origin;
    let command = || quote::command(subject);
    let remedy = fix.as_deref().and_then(|fix| quote::remedy(fix, subject));
    let other_name = fix.as_deref().and_then(quote::name);
    let use_or = |remedy: &Option<String>, otherwise: &str| {
        remedy.as_ref().map_or_else(|| otherwise.to_owned(), |remedy| format!("use {remedy} instead"))
    };
    let (fault, advice) = match template.as_str() {
        "flag" => {
            let (family, flag) = subject.rsplit_once(' ')?;
            let fault = format!("{} has no {} option here", quote::command(family)?, quote::command(flag)?);
            let is_left_out = fix.as_deref() == Some(family);
            (fault, if is_left_out { "leave it out".to_owned() } else { use_or(&remedy, "do not pass it") })
        }
        "subcommand" => (format!("{} is not a command here", command()?), use_or(&remedy, "do not try it")),
        "script" => (format!("{} names no script of this project", command()?), use_or(&remedy, "do not try it")),
        "program" | "module" => (format!("{} is not installed here", command()?), use_or(&remedy, "do not try it")),
        // With no safe remedy there is nothing to say but "this sometimes fails".
        "command" => (format!("{} on its own fails here", command()?), format!("use {} instead", remedy?)),
        "zsh_glob" => (
            "The shell is zsh, which rejects an unquoted `*` in an option".to_owned(),
            "quote it, as in `--include='*.txt'`".to_owned(),
        ),
        "zsh_equals" => (
            "The shell is zsh, which takes a word that starts with `=` for a command's name".to_owned(),
            "quote it, as in `echo '==='`".to_owned(),
        ),
        "missing_path" => {
            (format!("{} does not exist", quote::name(subject)?), use_or(&other_name, "do not try to read it"))
        }
        "skill" => {
            (format!("There is no skill {}", quote::name(subject)?), use_or(&other_name, "do the work directly"))
        }
        "delegate" => {
            (format!("There is no agent type {}", quote::name(subject)?), use_or(&other_name, "choose a listed type"))
        }
        "habit" => habit(subject).map(|(fault, advice)| (fault.to_owned(), advice.to_owned()))?,
        _ => return None,
    };
    let title = format!("{fault}; {advice}");
    let mut draft = Draft::advice(Kind::Teach, title.clone(), title + ".");
    if template == "habit" {
        let note =
            "This is general advice, which the agent may know already. `failstream effect` will show whether it helps.";
        draft.notes.push(note.to_owned());
    } else if fix.is_none() && !template.starts_with("zsh") {
        draft.notes.push(
            "No correction recurred. If a prompt, hook or instruction leads the agent to this, mend that instead."
                .to_owned(),
        );
    }
    Some(draft)
}

fn habit(family: &str) -> Option<(&'static str, &'static str)> {
    Some(match family {
        "unread_file" => {
            ("An edit of an unread file is rejected", "open each file with the read tool before you change it")
        }
        "stale_file" => {
            ("Files change between a read and an edit here", "read a file again after a formatter or generator has run")
        }
        "edit_mismatch" => (
            "Edits often miss their text here",
            "copy it from a fresh read of the file, with enough lines around it to occur only once",
        ),
        "directory" => ("The read tool takes no folder", "list a folder, or search it"),
        _ => return None,
    })
}
