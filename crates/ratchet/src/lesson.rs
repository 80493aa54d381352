//! A pattern becomes one line of instruction, with how sure we are of it.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::change::Change;
use crate::evidence::Savings;
use crate::hook::HookForm;
use crate::patterns::Pattern;
use crate::project::Project;
use crate::proposal::{Draft, Kind, Proposal};
use crate::template::{Origin, Template};
use crate::wording::{Advice, Facts};

/// A workaround wastes no step, so it ranks below a failure.
const WORKAROUND_DISCOUNT: u64 = 20;
/// Sessions that make a lesson sure, if they agree on its remedy or it needs none.
const SURE_SESSIONS: u64 = 3;

/// The counts behind a lesson.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Support {
    /// Sessions in which the remedy worked.
    pub fix_sessions: u64,
    /// Calls that worked without the remedy. For a first step, sessions.
    pub exceptions: u64,
    /// Those that it takes to propose it.
    pub min_sessions: u64,
    /// The sessions since the last failure, if they are too many for chance.
    pub quiet_sessions: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    High,
    Medium,
}

pub(crate) fn propose(project: &Project, pattern: &Pattern, words: fn(&Facts) -> Option<Advice>) -> Option<Proposal> {
    let Origin { template, subject, fix, .. } = &pattern.origin;
    let workspace = &project.workspace;
    if is_about_a_path(&pattern.origin) && (workspace.has_path(subject) || is_instruction_file(subject)) {
        return None;
    }
    let has_timeout_setting = workspace.capabilities().timeout_setting.is_some();
    let is_rare = pattern.support.exceptions > 2 * pattern.support.fix_sessions;
    let Advice { line, note } =
        words(&Facts { subject, fix: fix.as_deref(), details: &pattern.details, has_timeout_setting, is_rare })?;
    let mut draft = Draft::advice(line.clone(), line + ".");
    if workspace.has(&draft.change) {
        return None;
    }
    draft.notes.extend(note.map(str::to_owned));
    let teachers: HashSet<_> = pattern.incidents.iter().map(|it| &it.agent).collect();
    if teachers.iter().any(|agent| **agent != workspace.agent) {
        draft.notes.push("The evidence takes in the sessions of other agents in this project.".to_owned());
    }
    let is_lesson = pattern.origin.class().kind == Kind::Teach;
    let text = draft.change.instruction.clone()?;
    if is_lesson {
        heed_instructions(project, &pattern.origin, &mut draft)?;
    }
    let mut proposal = project.propose(draft, pattern.origin.clone(), &pattern.incidents);
    if *template == Template::Workaround {
        (proposal.saves, proposal.worth) = (Savings::of(&[]), proposal.worth / WORKAROUND_DISCOUNT);
    }
    if is_lesson {
        (proposal.support, proposal.as_hook) = (pattern.support, HookForm::of(project, pattern, text));
        weigh(&mut proposal);
    }
    Some(proposal)
}

fn is_about_a_path(origin: &Origin) -> bool {
    matches!(origin.template, Template::MissingPath | Template::MissingFolder)
}

/// Accepting a lesson may create one of these.
fn is_instruction_file(path: &str) -> bool {
    ["CLAUDE.md", "AGENTS.md", "GEMINI.md"].iter().any(|name| path.eq_ignore_ascii_case(name))
}

/// Says so where the instructions have the lesson already, in any words. None if there is then nothing left to tell.
fn heed_instructions(project: &Project, origin: &Origin, draft: &mut Draft) -> Option<()> {
    let is_said = |terms: &[&str]| {
        let says = |line: &str| terms.iter().all(|term| terms_of(line).any(|word| word == *term));
        !terms.is_empty() && project.workspace.instructions().flat_map(str::lines).any(says)
    };
    let subject: Vec<&str> = terms_of(&origin.subject).collect();
    if origin.template == Template::Workaround {
        return (!is_said(&subject)).then_some(());
    }
    let is_example = matches!(
        origin.template,
        Template::StrayFolder | Template::Quoting | Template::ProtectedBranch | Template::UnknownColumn
    );
    let fix = origin.fix.iter().filter(|_| !is_example).flat_map(|fix| terms_of(fix));
    let added: Vec<&str> = fix.filter(|term| !subject.contains(term)).collect();
    if !added.is_empty() && is_said(&[&subject[..], &added].concat()) {
        draft.title = format!("The instructions already say this, and the agent still failed: {}", draft.title);
        draft.change = Change::default();
        draft.notes.push(
            "Saying it twice will not help. If that line is newer than the last failure, nothing needs doing. \
             Otherwise move it up, or put it more plainly; `accept --text` adds a line in your own words."
                .to_owned(),
        );
    } else if is_about_a_path(origin) && spellings_of(&origin.subject).any(|path| is_said(&[path])) {
        let note =
            "The instructions mention this path, and may be what sends the agent there. If so, mend that line instead.";
        draft.notes.push(note.to_owned());
    } else if is_said(&added) {
        let note =
            "The instructions already mention the remedy, and the agent still failed. This line names the mistake too.";
        draft.notes.push(note.to_owned());
    }
    Some(())
}

/// Instructions often leave out a path's first folders. A bare name tells too little, unless it is all of the path.
fn spellings_of(path: &str) -> impl Iterator<Item = &str> {
    let tails = path.match_indices('/').map(|(at, _)| &path[at + 1..]).filter(|tail| tail.contains('/'));
    terms_of(path).filter(|whole| whole.contains(['/', '.'])).chain(tails)
}

fn terms_of(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|it: char| !it.is_alphanumeric() && !"_-./:".contains(it));
    words.map(|word| word.trim_start_matches("./").trim_end_matches(['.', ':', '/'])).filter(|word| !word.is_empty())
}

/// Sets the confidence from the evidence and the support.
pub(crate) fn weigh(proposal: &mut Proposal) {
    let (Support { fix_sessions, exceptions, quiet_sessions, .. }, sessions) =
        (proposal.support, proposal.evidence.sessions);
    let template = proposal.origin.template;
    let is_sure = exceptions == 0
        && quiet_sessions.is_none()
        && template != Template::Workaround
        && (if fix_sessions > 0 { fix_sessions } else { sessions }) >= SURE_SESSIONS;
    let seen = match (template, fix_sessions) {
        (Template::Workaround, _) => {
            format!("The agent did this in {sessions} sessions, but no failure shows that it must.")
        }
        (Template::StrayFolder, _) => format!("In {sessions} sessions, a call failed from such a folder."),
        (_, 0) => format!("It failed in {sessions} sessions, with a message that names the cause."),
        _ => format!("It failed in {sessions} sessions, and the remedy worked in {}.", fix_sessions.min(sessions)),
    };
    let against = match (template, exceptions) {
        (_, 0) if fix_sessions == 0 => String::new(),
        (_, 0) => " It was not seen to work without.".to_owned(),
        (Template::FirstStep | Template::WorktreeStep, 1) => " One other session did not need it.".to_owned(),
        (Template::FirstStep | Template::WorktreeStep, _) => format!(" {exceptions} other sessions did not need it."),
        (_, 1) => " One call worked without it.".to_owned(),
        _ => format!(" {exceptions} calls worked without it."),
    };
    let since = quiet_sessions
        .map(|later| format!(" It has not recurred in the {later} sessions since, so its cause may have gone."));
    proposal.confidence = Some(if is_sure { Confidence::High } else { Confidence::Medium });
    proposal.confidence_reason = Some(seen + &against + &since.unwrap_or_default());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_known_by_its_last_folders_but_not_by_a_bare_name() {
        assert_eq!(
            Vec::from_iter(spellings_of("app/lib/cli/tasks")),
            ["app/lib/cli/tasks", "lib/cli/tasks", "cli/tasks"]
        );
        assert_eq!(Vec::from_iter(spellings_of("NOTES.md")), ["NOTES.md"]);
        assert_eq!(spellings_of("tasks").count(), 0);
    }
}
