//! A lesson about a person's machine, or one that several of their projects teach, goes once into their own instructions. Advice to
//! them is given once too.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jiff::Timestamp;

use crate::lesson;
use crate::proposal::{Kind, Proposal, ProposalScope};

/// What a project shows that bears on the lessons of others.
#[derive(Debug)]
pub struct Experience {
    pub project: String,
    /// When each program, and each family of commands, last worked.
    pub worked: BTreeMap<String, Timestamp>,
}

/// Puts one lesson in the place of those that it covers, and drops each lesson that is left with too few sessions.
///
/// `user_files` gives an agent's own instruction file, and None where such a lesson could not be written.
pub(crate) fn gather(
    proposals: Vec<Proposal>,
    experiences: &[Experience],
    user_files: &dyn Fn(&str) -> Option<Vec<String>>,
) -> Vec<Proposal> {
    let (advice, proposals): (Vec<_>, Vec<_>) =
        proposals.into_iter().partition(|it| it.kind == Kind::Trim && it.origin.template.traits().is_personal);
    let (mut alike, mut all) = (BTreeMap::<_, Vec<Proposal>>::new(), given_once(advice));
    for proposal in proposals {
        let origin = &proposal.origin;
        let is_of_a_file =
            [Some(&origin.subject), origin.fix.as_ref()].into_iter().flatten().any(|it| names_project_file(it));
        if origin.template.traits().is_personal
            && !is_of_a_file
            && !origin.is_binding
            && proposal.change.instruction.is_some()
        {
            alike.entry((proposal.agent.clone(), origin.template, origin.subject.clone())).or_default().push(proposal);
        } else {
            all.push(proposal);
        }
    }
    for ((agent, template, _), lessons) in alike {
        let has_company = |it: &Proposal| {
            template.traits().is_of_machine
                || lessons
                    .iter()
                    .any(|other| other.project != it.project && have_one_owner(&it.project, &other.project))
        };
        let (shared, alone): (Vec<_>, Vec<_>) = lessons.iter().cloned().partition(has_company);
        // What several people met belongs where all of them get it.
        let is_of_one = shared.iter().all(|it| shared.iter().all(|other| have_one_owner(&it.project, &other.project)));
        let merged = merge(&shared).filter(|it| is_of_one && it.people.len() <= 1);
        let merged = merged.filter(|it| it.has_enough_sessions() && !works_elsewhere(it, &shared, experiences));
        match merged.and_then(|it| Some(Proposal { files: user_files(&agent)?, ..it })) {
            Some(lesson) => all.push(lesson),
            None => all.extend(shared),
        }
        all.extend(alone);
    }
    all.retain(Proposal::has_enough_sessions);
    all
}

/// It changes no file, so it does not matter whose the projects are.
fn given_once(mut advice: Vec<Proposal>) -> Vec<Proposal> {
    advice.sort_by_key(|it| (it.agent.clone(), it.origin.template));
    let alike = advice.chunk_by(|one, other| (&one.agent, &one.origin) == (&other.agent, &other.origin));
    let once = |parts: &[Proposal]| {
        let mut merged = for_all_projects(&parts[0], parts);
        merged.notes.push(format!("It was seen in {} projects.", parts.len()));
        merged
    };
    alike.map(|parts| if parts.len() == 1 { parts[0].clone() } else { once(parts) }).collect()
}

fn for_all_projects(model: &Proposal, parts: &[Proposal]) -> Proposal {
    Proposal {
        id: model.origin.proposal_id(&model.agent, ""),
        project: String::new(),
        scope: ProposalScope::User,
        ..model.with_evidence_of(parts)
    }
}

fn names_project_file(text: &str) -> bool {
    text.split([' ', '=', '\n']).any(|word| word.contains('/') && !word.starts_with(['/', '~', '$']))
}

/// A store may hold a team's logs. Folders in different people's homes are not one person's.
fn have_one_owner(one: &str, other: &str) -> bool {
    fn owner(project: &str) -> Option<&str> {
        let mut folders = project.split('/').take(5).skip_while(|it| !["home", "Users"].contains(it));
        folders.nth(1).filter(|_| !Path::new(project).is_dir())
    }
    owner(one).zip(owner(other)).is_none_or(|(one, other)| one.eq_ignore_ascii_case(other))
}

/// What fails in two projects may be just right in a third.
fn works_elsewhere(lesson: &Proposal, parts: &[Proposal], experiences: &[Experience]) -> bool {
    let is_other = |it: &&Experience| {
        parts.iter().all(|part| part.project != it.project)
            && parts.iter().any(|part| have_one_owner(&part.project, &it.project))
    };
    let last_worked = experiences.iter().filter(is_other).filter_map(|it| it.worked.get(&lesson.origin.subject));
    last_worked.max().is_some_and(|&time| Some(time) > lesson.evidence.first_seen)
}

/// None where the projects disagree on the remedy.
fn merge(lessons: &[Proposal]) -> Option<Proposal> {
    let fixes: BTreeSet<_> = lessons.iter().filter_map(|it| it.origin.fix.as_ref()).collect();
    let best = lessons.iter().max_by_key(|it| (it.origin.fix.is_some(), it.evidence.sessions));
    let mut merged = for_all_projects(best.filter(|_| fixes.len() <= 1)?, lessons);
    merged.support.fix_sessions = lessons.iter().map(|it| it.support.fix_sessions).sum();
    merged.support.exceptions = lessons.iter().map(|it| it.support.exceptions).sum();
    merged.support.quiet_sessions = lessons.iter().map(|it| it.support.quiet_sessions).sum();
    merged.as_hook = merged.as_hook.map(|it| it.with_replays_of(lessons.iter().filter_map(|it| it.as_hook.as_ref())));
    let reason = match merged.origin.template.traits().is_of_machine {
        true => "is about your machine or client".to_owned(),
        false => format!("was seen in {} projects", lessons.len()),
    };
    merged.notes.push(format!("It {reason}, so it goes into your own instructions."));
    if merged.confidence.is_some() {
        lesson::weigh(&mut merged);
    }
    Some(merged)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_home_folder_tells_whose_a_project_is() {
        assert!(have_one_owner("/Users/ann/a", "/home/ann/b"));
        assert!(have_one_owner("C:/Users/Ann/a", "/mnt/c/Users/ann/b"));
        assert!(have_one_owner("/home/ann/a", "/srv/b"));
        assert!(!have_one_owner("/home/ann/a", "/home/bob/a"));
    }
}
