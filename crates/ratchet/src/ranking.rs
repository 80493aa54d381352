//! Gathers the projects' proposals, sets those that are decided aside, and ranks the rest.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use crate::effect::Effect;
use crate::group;
use crate::ledger::Standing;
use crate::open::PromptsWithoutRule;
use crate::personal::{self, Experience};
use crate::proposal::Proposal;
use crate::propose::Judgement;

#[derive(Debug, Default)]
pub struct Proposals {
    /// The most valuable first.
    pub offered: Vec<Proposal>,
    /// Those that a standing decision answers. They can still be named by id.
    pub settled: Vec<Proposal>,
    pub prompts_without_rule: Vec<PromptsWithoutRule>,
    /// Of the changes in force in single projects.
    pub effects: Vec<Effect>,
}

impl Judgement {
    /// `people` gives the person of each tagged session. Each one after the first adds `share` of a proposal's worth.
    pub fn counting(mut self, people: &BTreeMap<String, String>, share: f64) -> Self {
        let counted = |proposal: Proposal| {
            let met = proposal.session_ids.iter().filter_map(|id| people.get(id)).cloned().collect();
            let proposal = proposal.met_by(met);
            let factor = 1.0 + share * proposal.people.len().saturating_sub(1) as f64;
            Proposal { worth: (proposal.worth as f64 * factor) as u64, ..proposal }
        };
        self.proposals = self.proposals.into_iter().map(counted).collect();
        self
    }
}

impl Proposals {
    /// Each judgement comes with the weight of its project's newest call, which is 1 for the newest of all.
    /// `user_files` gives the instruction file that an agent reads in every project.
    pub fn rank(
        judgements: impl IntoIterator<Item = (Judgement, f64)>,
        standing: &[Standing],
        experiences: &[Experience],
        user_files: &dyn Fn(&str) -> Option<Vec<String>>,
    ) -> Self {
        let (mut all, mut found) = (Self::default(), Vec::new());
        for (judgement, weight) in judgements {
            found.extend(judgement.proposals.into_iter().map(|proposal| {
                // A risk in the settings rests on no call, and does not age.
                let weight = if proposal.evidence.calls > 0 { weight } else { 1.0 };
                Proposal { worth: (proposal.worth as f64 * weight) as u64, ..proposal }
            }));
            all.prompts_without_rule.extend(judgement.prompts_without_rule);
            all.effects.extend(judgement.effects);
        }
        // What was decided for one project does not come back as a lesson for all.
        let in_project = |it: &Proposal| standing.iter().any(|own| !own.project.is_empty() && own.settles(it));
        let (settled, open): (Vec<_>, Vec<_>) = found.into_iter().partition(in_project);
        let gathered = personal::gather(open, experiences, user_files).into_iter();
        (all.settled, all.offered) = gathered.partition(|it| standing.iter().any(|standing| standing.settles(it)));
        all.settled.extend(settled);
        all.offered.sort_by_key(|proposal| Reverse(proposal.worth));
        // Two agents may read one file.
        let mut lines = HashSet::new();
        all.offered.retain(|it| {
            it.confidence.is_none()
                || it.files.is_empty()
                || lines.insert((it.project.clone(), it.files.clone(), it.title.clone()))
        });
        let offered: HashSet<String> = all.offered.iter().map(|proposal| proposal.id.clone()).collect();
        for proposal in &mut all.offered {
            proposal.alternative.take_if(|id| !offered.contains(id));
        }
        group::mark(&mut all.offered);
        all
    }
}
