//! An accepted lesson as the hook reads it, and the calls that it is about.

use std::path::{Path, PathBuf};

use failstream_ingest::{Fields, find_repository};
use failstream_model::{Micros, action, digest};
use serde::{Deserialize, Serialize};

use crate::facts::{Call, Ending, Outcome, Part};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    pub id: String,
    pub accepted_at: Micros,
    pub agent: String,
    /// The project's checkouts. None of them stands for every project.
    pub folders: Vec<PathBuf>,
    pub text: String,
    pub triggers: Vec<Trigger>,
    pub sign: Sign,
    /// The call is certain to fail, so it is stopped once.
    pub stops: bool,
    pub is_trial: bool,
}

/// Withholds a lesson or a rule in half of the sessions.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub source: String,
    pub seed: Micros,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    /// A simple command that starts with some words and has others, in a call that lacks some text of the remedy.
    Command { starts: String, has: Vec<String>, remedy: Vec<String> },
    /// A read of this file of the project, or of one below it.
    Path(String),
    /// A use of a skill, or of a type of delegate.
    Name { action: String, name: String },
    /// A call of a tool with these `name=value` words, where `...` is any value.
    Tool { name: String, has: Vec<String> },
}

/// How the output of a call shows that it failed in the lesson's way. The output is only searched, and never passed on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sign {
    AnyFailure,
    /// A line complains about this word of the call.
    Blames(String),
    /// It holds one of these, in lower case.
    Says(Vec<String>),
}

impl Trial {
    pub fn withholds(&self, session_id: &str) -> bool {
        digest(&format!("{} {} {session_id}", self.seed, self.source)) & 1 == 1
    }
}

impl Lesson {
    pub(crate) fn is_withheld_in(&self, session_id: &str) -> bool {
        self.is_trial && Trial { source: self.id.clone(), seed: self.accepted_at }.withholds(session_id)
    }

    /// A worktree belongs to its repository, and another repository below the project does not.
    pub(crate) fn holds_in(&self, cwd: &str) -> bool {
        let cwd = Path::new(cwd);
        let repository = find_repository(cwd).map(|it| it.root);
        let is_within = |folder: &PathBuf| match &repository {
            Some(root) if root.starts_with(folder) => root == folder,
            _ => cwd.starts_with(folder),
        };
        self.folders.is_empty() || self.folders.iter().any(is_within)
    }
}

impl Trigger {
    pub fn is_met_by(&self, call: &Call) -> bool {
        match self {
            Self::Command { .. } => self.parts_of(call).next().is_some(),
            Self::Path(path) => {
                let below = |read: &String| {
                    format!("/{}/", read.replace('\\', "/")).contains(&format!("/{}/", path.trim_matches('/')))
                };
                [action::READ, action::SEARCH].contains(&call.action()) && call.row.paths.iter().any(below)
            }
            Self::Name { action, name } => call.action() == action && call.row.subject.as_ref() == Some(name),
            Self::Tool { name, has } => {
                let is_given = |word: &String| match word.split_once('=') {
                    Some((key, value)) => {
                        call.input[key].scalar().is_some_and(|it| value == "..." || it.contains(value))
                    }
                    None => call.input.to_string().contains(word),
                };
                call.row.tool == *name && has.iter().all(is_given)
            }
        }
    }

    /// Whether the command is sure to run, and with nothing before it that could make it work.
    pub fn is_certain_in(&self, call: &Call) -> bool {
        let is_unprepared = |part: &Part| {
            let mut before = call.parts().iter().take_while(|other| !std::ptr::eq(*other, part));
            before.all(|other| other.is_read_only() && !other.line.starts_with("export "))
        };
        !call.command().contains("PATH=")
            && !call.is_in_background()
            && self.parts_of(call).any(|part| part.is_relied_on && is_unprepared(part))
    }

    /// A quick test of a command's text. If it fails, the command need not be parsed.
    pub fn may_be_in(&self, command: &str) -> bool {
        let Self::Command { starts, has, remedy } = self else { return true };
        let is_spelled = |word: &str| command.contains(if is_letter_option(word) { &word[1..] } else { word });
        starts.split(' ').chain(has.iter().map(String::as_str)).all(is_spelled)
            && (remedy.is_empty() || !remedy.iter().all(|text| has_text(command, text)))
    }

    fn parts_of<'a>(&'a self, call: &'a Call) -> impl Iterator<Item = &'a Part> {
        let parts = if self.may_be_in(call.command()) { call.parts() } else { &[] };
        parts.iter().filter(move |part| {
            let Self::Command { starts, has, .. } = self else { return false };
            let is_given = |wanted: &String| part.words.iter().any(|word| spells(word, wanted));
            let has_start = part.line.strip_prefix(starts).is_some_and(|rest| rest.starts_with(' '))
                || part.words.first() == Some(starts)
                || (starts.contains(' ') && starts_with_stem(&part.line, starts));
            (starts.is_empty() || has_start) && has.iter().all(is_given)
        })
    }
}

/// A lesson may be about all that lies below a folder, or after a colon: `spec/system` or `:batch:`.
pub fn starts_with_stem(text: &str, stem: &str) -> bool {
    text.strip_prefix(stem).is_some_and(|rest| rest.starts_with('/') || stem.ends_with([':', '/']))
}

fn is_letter_option(word: &str) -> bool {
    word.len() == 2 && word.starts_with('-') && word != "--"
}

/// An option may have its value attached, or stand among other letters.
fn spells(word: &str, wanted: &str) -> bool {
    let is_cluster = || word.len() <= 4 && word.strip_prefix('-').is_some_and(|it| it.chars().all(char::is_alphabetic));
    word.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('=') || wanted.ends_with('='))
        || starts_with_stem(word, wanted)
        || (is_letter_option(wanted) && is_cluster() && word.contains(&wanted[1..]))
}

/// As a word of its own, so that `lint` is not found in `lint:fix`.
fn has_text(text: &str, word: &str) -> bool {
    let is_inside = |it: char| it.is_alphanumeric() || it == '_';
    let joins = |rest: &str| {
        let mut next = rest.chars();
        next.next().is_some_and(|it| is_inside(it) || ("-:.".contains(it) && next.next().is_some_and(is_inside)))
    };
    text.match_indices(word)
        .any(|(at, _)| !text[..at].ends_with(is_inside) && (word.ends_with('=') || !joins(&text[at + word.len()..])))
}

impl Sign {
    pub(crate) fn shows_in(&self, call: &Call, ending: &Ending) -> bool {
        let has_failed = ending.outcome == Outcome::Error;
        let has_run = matches!(ending.outcome, Outcome::Ok | Outcome::Error | Outcome::NoStatus);
        let text = ending.ends.to_lowercase();
        let complaints = [
            "unknown",
            "unrecogni",
            "not recogni",
            "illegal",
            "invalid",
            "unexpected",
            "no such",
            "not found",
            "not defined",
            "is not a",
            "missing script",
            "no rule to",
            "no task",
            "no module",
            "failed to spawn",
            "does not",
        ];
        // A call that plainly worked may still print such words, as when it shows a log.
        has_run
            && !ending.is_plain_success(call)
            && match self {
                Self::AnyFailure => has_failed || starts_with_complaint(call, &text),
                Self::Blames(word) => {
                    let word = word.trim_start_matches('-').to_lowercase();
                    text.lines().any(|line| has_text(line, &word) && complaints.iter().any(|it| line.contains(it)))
                }
                Self::Says(messages) => messages.iter().any(|message| text.contains(message)),
            }
    }
}

/// A line that shows a failure by itself, as in `symptoms.sql`.
fn starts_with_complaint(call: &Call, text: &str) -> bool {
    let is_program = |name: &str| call.parts().iter().any(|part| part.words.first().is_some_and(|it| it == name));
    let mut speakers = text.lines().filter_map(|line| Some(line.split_once(':')?.0));
    speakers.any(|speaker| ["error", "fatal"].contains(&speaker) || is_program(speaker))
}
