//! A lesson in the form that the hook gives it in, replayed over the project's calls.

use std::collections::HashSet;

use failstream_hook::{Call, Client, Sign, Trigger};
use failstream_model::action;
use serde::{Deserialize, Serialize};

use crate::history::PastCall;
use crate::patterns::Pattern;
use crate::project::Project;
use crate::template::{Origin, Template};
use crate::wording::with_spaces;

/// Failures that must have been replayed before a call is taken to be certain to fail.
const MIN_FAILURES: u64 = 2;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HookForm {
    pub text: String,
    /// The hook would stop the call once. Otherwise it would give the lesson after a failure.
    pub stops: bool,
    /// The past calls that a stop would have met, by how they ended.
    pub failures: u64,
    pub successes: u64,
}

impl HookForm {
    /// None if the agent runs no hook, or no call marks the moment for this lesson.
    pub(crate) fn of(project: &Project, pattern: &Pattern, text: String) -> Option<Self> {
        let (client, (triggers, _)) = (Client::named(&project.workspace.agent)?, watch_for(&pattern.origin)?);
        let mut form = Self { text, stops: false, failures: 0, successes: 0 };
        if !may_stop(&pattern.origin) {
            return Some(form);
        }
        let is_met = |past: &&PastCall| {
            let input = &past.request.input;
            let call = || Call::stored(client, &input.tool, input.command());
            triggers.iter().any(|trigger| trigger.may_be_in(input.command()) && trigger.is_certain_in(&call()))
        };
        let evidence: HashSet<&str> = pattern.incidents.iter().map(|it| it.call.call_id.as_str()).collect();
        for call in project.calls.iter().filter(is_met) {
            let has_failed = &*call.outcome == "error" || call.is_misuse || evidence.contains(&*call.call_id);
            form.failures += u64::from(has_failed);
            form.successes += u64::from(!has_failed && &*call.outcome == "ok");
        }
        // An agent without rules has no calls to replay, and the queries' count of exceptions must do.
        let is_replayed = project.workspace.capabilities().has_rules;
        form.stops =
            pattern.support.exceptions == 0 && form.successes == 0 && (form.failures >= MIN_FAILURES || !is_replayed);
        Some(form)
    }

    pub(crate) fn unreplayed(agent: &str, origin: &Origin, text: String) -> Option<Self> {
        Client::named(agent).and(watch_for(origin)).map(|_| Self { text, stops: false, failures: 0, successes: 0 })
    }

    /// For a lesson that several projects share.
    pub(crate) fn with_replays_of<'a>(self, all: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let (failures, successes) = (all.clone().map(|it| it.failures).sum(), all.clone().map(|it| it.successes).sum());
        Self { stops: successes == 0 && all.clone().any(|it| it.stops), failures, successes, ..self }
    }
}

/// Only the words of a command can make its failure certain. And with no remedy, a stop would spare nothing.
fn may_stop(origin: &Origin) -> bool {
    use Template::{Flag, Module, Program, Rewrite, Script, Subcommand, Variable};
    origin.fix.is_some()
        && matches!(origin.template, Flag | Subcommand | Script | Program | Module | Rewrite | Variable)
}

/// The calls that a lesson is about, and how one shows that it failed in that way.
pub(super) fn watch_for(Origin { template, subject, fix, is_binding }: &Origin) -> Option<(Vec<Trigger>, Sign)> {
    let (subject, fix) = (subject.as_str(), fix.as_deref().unwrap_or_default());
    let owned = |words: &[&str]| {
        Vec::from_iter(words.iter().map(|word| word.trim_end_matches("...").to_owned()).filter(|it| !it.is_empty()))
    };
    let command = |starts: &str, has: &[&str], remedy: &[&str]| Trigger::Command {
        starts: starts.to_owned(),
        has: owned(has),
        remedy: owned(remedy),
    };
    let runs = |starts: &str| vec![command(starts, &[], &[])];
    let says = |messages: &[&str]| Sign::Says(owned(messages));
    let words: Vec<&str> = subject.split(' ').collect();
    let ((first, rest), last) = (words.split_first()?, *words.last()?);
    let added: Vec<&str> = fix.split(' ').filter(|word| !words.contains(word)).collect();
    let named = |action: &str| vec![Trigger::Name { action: action.to_owned(), name: subject.to_owned() }];
    let command_or_tool =
        || vec![command(first, rest, &[]), Trigger::Tool { name: subject.to_owned(), has: Vec::new() }];
    Some(match template {
        _ if *is_binding => return None,
        Template::Flag => (vec![command(subject.rsplit_once(' ')?.0, &[last], &[])], Sign::Blames(last.to_owned())),
        Template::Subcommand | Template::Script | Template::Program | Template::Module => {
            (runs(subject), Sign::Blames(last.to_owned()))
        }
        Template::Rewrite | Template::Command => (vec![command(first, rest, &added)], Sign::AnyFailure),
        Template::Variable => (vec![command(subject, &[], &settings(fix))], Sign::AnyFailure),
        Template::Workaround => {
            (fix.lines().map(|it| command(it, &[], &settings(subject))).collect(), Sign::AnyFailure)
        }
        Template::FirstStep | Template::WorktreeStep => {
            (vec![command(subject, &[], &[fix.rsplit(" && ").next()?])], Sign::AnyFailure)
        }
        Template::Folder | Template::Quoting => (runs(subject), Sign::AnyFailure),
        Template::Parameter | Template::OtherTool => {
            let tool =
                Trigger::Tool { name: (*first).to_owned(), has: rest.iter().map(|it| with_spaces(it)).collect() };
            (vec![tool, command(subject, &[], &[])], Sign::AnyFailure)
        }
        Template::Prefix => (command_or_tool(), Sign::AnyFailure),
        Template::ZshGlob => (runs(""), says(&["no matches found: -"])),
        Template::ZshNoMatch => (runs(""), says(&["no matches found: "])),
        Template::ZshEquals => (runs(""), says(&["= not found"])),
        Template::NeedsPassword => {
            (runs("sudo"), says(&["sudo: a terminal is required", "sudo: a password is required"]))
        }
        Template::SystemPython => (runs(""), says(&["externally-managed-environment"])),
        Template::IgnoredPath => {
            (vec![command("git add", &[], &[])], says(&[&format!("files:\n{}", subject.to_lowercase())]))
        }
        Template::ProtectedBranch => {
            (runs(subject), says(&["protected branch", "through a pull request", "through a merge request"]))
        }
        Template::UnknownColumn => {
            (command_or_tool(), says(&["no such column", "no such table", "does not exist", "unknown column"]))
        }
        Template::BsdSed => (runs("sed"), says(&["sed: 1: \"", "sed: -i or -i may not"])),
        Template::MissingPath | Template::MissingFolder => {
            (vec![Trigger::Path(subject.to_owned())], says(&["does not exist", "not found", "no such file"]))
        }
        Template::Skill => (named(action::SKILL), Sign::AnyFailure),
        Template::Delegate => (named(action::DELEGATE), says(&["not found"])),
        _ => return None,
    })
}

/// What shows that a command was given these variables, with any value, or these sourced files.
fn settings(setup: &str) -> Vec<&str> {
    setup
        .lines()
        .map(|line| line.find('=').map_or(line.rsplit("source ").next().unwrap_or(line), |at| &line[..=at]))
        .collect()
}
