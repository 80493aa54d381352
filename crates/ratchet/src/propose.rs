//! Makes the proposals of one agent in one project.

use failstream_policy::Scope;
use serde::{Deserialize, Serialize};

use crate::agent::SecretTest;
use crate::effect::{Effect, MarkedCall, effect};
use crate::ledger::Standing;
use crate::open::PromptsWithoutRule;
use crate::patterns::{self, PatternCall};
use crate::probe::Witness;
use crate::project::Project;
use crate::proposal::Proposal;
use crate::template::Remedy;
use crate::workspace::Workspace;
use crate::{bind, close, delegate, lesson, open, promote, route, tighten, trim, tune, verify};

/// What proposals rest on, besides a project's own calls.
pub struct ProposalInputs<'a> {
    pub holds_secret: SecretTest<'a>,
    pub min_open_sessions: usize,
    pub min_unused_sessions: usize,
}

/// All that follows from one agent's calls in one project. It takes long to make, so it is kept between commands.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Judgement {
    #[serde(serialize_with = "Proposal::serialize_whole")]
    pub(crate) proposals: Vec<Proposal>,
    pub(crate) prompts_without_rule: Vec<PromptsWithoutRule>,
    #[serde(serialize_with = "Effect::serialize_whole", deserialize_with = "Effect::deserialize_whole")]
    pub(crate) effects: Vec<Effect>,
    /// Of the files on this machine that it rests on.
    witness: Witness,
}

impl Judgement {
    /// `in_force` are the project's accepted changes, and `marked` its calls if there are any of those.
    pub fn of(
        project: &Project,
        pattern_calls: &[PatternCall],
        in_force: &[&Standing],
        marked: &[MarkedCall],
        inputs: &ProposalInputs,
    ) -> Self {
        let effects: Vec<_> = in_force.iter().map(|standing| effect(standing, marked, project)).collect();
        let patterns = patterns::group(pattern_calls);
        let wrong = open::WrongCommands::of(&patterns, in_force.iter().map(|it| &it.proposal.origin));
        let (mut proposals, prompts_without_rule) = open::propose(project, &wrong, inputs.min_open_sessions);
        // A lesson with too few sessions here may have more in other projects.
        for pattern in patterns.iter().filter(|it| it.has_enough_sessions() || it.origin.template.traits().is_personal)
        {
            let drafted = |draft| project.propose(draft, pattern.origin.clone(), &pattern.incidents);
            let proposal = match pattern.origin.template.traits().remedy {
                Remedy::Line(words) => lesson::propose(project, pattern, words),
                Remedy::CloseBoundary => close::propose(project, pattern, &wrong, &mut proposals),
                Remedy::CloseRoute(route) => route::propose(project, pattern, route),
                Remedy::LongerTimeout => tune::default_timeout(project, pattern).map(drafted),
                Remedy::Script => promote::propose(project, pattern),
                Remedy::StopHook => verify::propose(project, pattern),
                Remedy::ReadOnlyDelegate => delegate::propose(project, pattern),
                Remedy::Trim(draft) => trim::propose(project, pattern, draft),
                Remedy::None => None,
            };
            proposals.extend(proposal);
        }
        proposals.extend(
            in_force.iter().zip(&effects).filter_map(|(accepted, effect)| bind::propose(project, accepted, effect)),
        );
        proposals.retain(|proposal| !project.workspace.has(&proposal.change));
        let own_files = [Scope::Local, Scope::Project];
        proposals.extend(tighten::propose(project, &own_files, inputs.holds_secret, inputs.min_unused_sessions));
        Self { proposals, prompts_without_rule, effects, witness: project.workspace.witness() }
    }

    /// The user's own settings hold in every project, so they are audited once, outside any.
    pub fn of_user_settings(outside: &Project, inputs: &ProposalInputs) -> Self {
        let proposals = tighten::propose(outside, &[Scope::User], inputs.holds_secret, inputs.min_unused_sessions);
        Self { proposals, ..Self::default() }
    }

    /// Whether the files on this machine still say what they did when this was made. `workspace` is newly loaded.
    pub fn is_current(&self, workspace: &Workspace) -> bool {
        workspace.bears_out(&self.witness)
    }

    /// False if it holds a secret from the settings, which must not be written anywhere else.
    pub fn may_be_kept(&self) -> bool {
        self.proposals.iter().all(|it| it.change.removal.as_ref().is_none_or(|removal| removal.unmasked.is_none()))
    }
}
