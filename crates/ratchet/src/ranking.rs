//! Gathers the projects' proposals, sets those that are decided aside, and ranks the rest.

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::effect::Effect;
use crate::ledger::Standing;
use crate::open::PromptsWithoutRule;
use crate::proposal::Proposal;
use crate::propose::Judgement;

#[derive(Debug, Default)]
pub struct Proposals {
    /// The most valuable first.
    pub offered: Vec<Proposal>,
    /// Those that a standing decision answers. They can still be named by id.
    pub settled: Vec<Proposal>,
    pub prompts_without_rule: Vec<PromptsWithoutRule>,
    /// Of the changes in force.
    pub effects: Vec<Effect>,
}

impl Proposals {
    /// Each judgement comes with the weight of its project's newest call, which is 1 for the newest of all.
    pub fn rank(judgements: impl IntoIterator<Item = (Judgement, f64)>, standing: &[Standing]) -> Self {
        let (mut all, mut ranked) = (Self::default(), Vec::new());
        for (judgement, weight) in judgements {
            let is_settled = |proposal: &Proposal| standing.iter().any(|standing| standing.settles(proposal));
            let (settled, open): (Vec<_>, Vec<_>) = judgement.proposals.into_iter().partition(is_settled);
            let offered: HashSet<String> = open.iter().map(|proposal| proposal.id.clone()).collect();
            for mut proposal in open {
                proposal.alternative.take_if(|id| !offered.contains(id));
                // A risk in the settings rests on no call, and does not age.
                let weight = if proposal.evidence.calls > 0 { weight } else { 1.0 };
                ranked.push(((proposal.worth as f64 * weight) as u64, proposal));
            }
            all.settled.extend(settled);
            all.prompts_without_rule.extend(judgement.prompts_without_rule);
            all.effects.extend(judgement.effects);
        }
        ranked.sort_by_key(|(worth, _)| Reverse(*worth));
        Self { offered: ranked.into_iter().map(|(_, proposal)| proposal).collect(), ..all }
    }
}
