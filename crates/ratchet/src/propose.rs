//! Gathers each project's proposals, drops those that are settled, and ranks the rest.

use std::cmp::Reverse;
use std::collections::HashSet;

use failstream_policy::Scope;

use crate::effect::Effect;
use crate::ledger::Standing;
use crate::open::Incurable;
use crate::patterns::{self, Pattern, PatternCall};
use crate::project::Project;
use crate::proposal::{Draft, Proposal};
use crate::rules::CLAUDE_CODE;
use crate::template::{Remedy, Template};
use crate::tighten::{self, SecretTest};
use crate::wording::{Advice, Facts};
use crate::{bind, close, delegate, open, promote, route, tune, verify};

/// General advice tells the agent less than a fact about its project does, so it ranks lower.
const HABIT_DISCOUNT: u64 = 10;

#[derive(Debug, Default)]
pub struct Outlook {
    /// The most valuable first.
    pub proposals: Vec<Proposal>,
    /// Those that a standing decision answers. They can still be named by id.
    pub settled: Vec<Proposal>,
    pub incurable: Vec<Incurable>,
    /// Of the changes in force.
    pub effects: Vec<Effect>,
}

/// What proposals rest on, besides a project's own calls.
pub struct Grounds<'a> {
    pub standing: &'a [Standing],
    pub holds_secret: SecretTest<'a>,
    pub min_open_sessions: usize,
    pub min_unused_sessions: usize,
}

impl Outlook {
    pub fn add(&mut self, project: &Project, pattern_calls: &[PatternCall], effects: &[Effect], grounds: &Grounds) {
        let patterns = patterns::group(pattern_calls);
        let in_force = grounds.standing.iter().filter(|it| it.edits.is_some() && it.project == project.path);
        let wrong = open::WrongCommands::of(&patterns, in_force.map(|it| &it.proposal.origin));
        let (mut proposals, incurable) = open::propose(project, &wrong, grounds.min_open_sessions);
        for pattern in &patterns {
            let drafted = |draft| project.propose(draft, pattern.origin.clone(), &pattern.incidents);
            let proposal = match pattern.origin.template.traits().remedy {
                Remedy::Line(words) => advice(project, pattern, words),
                Remedy::CloseBoundary => close::propose(project, pattern, &wrong, &mut proposals),
                Remedy::CloseRoute(route) => route::propose(project, pattern, route),
                Remedy::LongerTimeout => tune::default_timeout(pattern).map(drafted),
                Remedy::Script => promote::propose(project, pattern),
                Remedy::StopHook => verify::propose(project, pattern),
                Remedy::ReadOnlyDelegate => delegate::propose(project, pattern),
                Remedy::None => None,
            };
            proposals.extend(proposal);
        }
        for effect in effects {
            let accepted = grounds.standing.iter().find(|standing| standing.proposal.id == effect.id);
            proposals.extend(accepted.and_then(|accepted| bind::propose(project, accepted, effect)));
        }
        proposals.retain(|proposal| !project.workspace.has(&proposal.change));
        let own_files = [Scope::Local, Scope::Project];
        proposals.extend(tighten::propose(project, &own_files, grounds.holds_secret, grounds.min_unused_sessions));
        self.incurable.extend(incurable);
        self.effects.extend_from_slice(effects);
        self.offer(proposals, grounds);
    }

    /// The user's own settings hold in every project, so they are audited once, outside any.
    pub fn add_user_settings(&mut self, outside: &Project, grounds: &Grounds) {
        self.offer(
            tighten::propose(outside, &[Scope::User], grounds.holds_secret, grounds.min_unused_sessions),
            grounds,
        );
    }

    pub fn merge(&mut self, other: Self) {
        self.settled.extend(other.settled);
        self.incurable.extend(other.incurable);
        self.effects.extend(other.effects);
        self.proposals.extend(other.proposals);
        self.proposals.sort_by_key(|proposal| Reverse(proposal.worth));
    }

    fn offer(&mut self, proposals: Vec<Proposal>, grounds: &Grounds) {
        let is_settled = |proposal: &Proposal| grounds.standing.iter().any(|standing| standing.settles(proposal));
        let (settled, mut open): (Vec<_>, Vec<_>) = proposals.into_iter().partition(is_settled);
        let offered: HashSet<String> = open.iter().map(|proposal| proposal.id.clone()).collect();
        for proposal in &mut open {
            proposal.alternative.take_if(|id| !offered.contains(id));
        }
        self.settled.extend(settled);
        self.proposals.extend(open);
        self.proposals.sort_by_key(|proposal| Reverse(proposal.worth));
    }
}

fn advice(project: &Project, pattern: &Pattern, words: fn(&Facts) -> Option<Advice>) -> Option<Proposal> {
    let origin = &pattern.origin;
    // A file that exists by now needs no lesson.
    if origin.template == Template::MissingPath
        && project.workspace.is_on_this_machine()
        && project.workspace.root.join(&origin.subject).exists()
    {
        return None;
    }
    let has_timeout_setting = project.workspace.agent == CLAUDE_CODE;
    let Advice { line, note } =
        words(&Facts { subject: &origin.subject, fix: origin.fix.as_deref(), has_timeout_setting })?;
    let mut draft = Draft::advice(line.clone(), line + ".");
    draft.notes.extend(note.map(str::to_owned));
    let mut proposal = project.propose(draft, origin.clone(), &pattern.incidents);
    if origin.template == Template::Habit {
        proposal.worth /= HABIT_DISCOUNT;
    }
    Some(proposal)
}
