//! Which sessions get a timeline, since a page cannot hold all.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use failstream_ratchet::Example;

use super::Report;
use crate::PROPOSALS_IN_PAGE;

const WORST_SESSIONS: usize = 30;
const SESSIONS: usize = 1200;

impl Report {
    /// The calls that the page gives as the evidence and the replay of a proposal.
    pub(crate) fn cited(&self) -> impl Iterator<Item = &Example> {
        self.proposals.iter().take(PROPOSALS_IN_PAGE).flat_map(|proposal| {
            let replayed = proposal.replay.iter().map(|replay| &replay.examples);
            let replayed = replayed.flat_map(|it| it.successes_blocked.iter().chain(&it.refusals_allowed));
            proposal.evidence.examples.iter().chain(replayed)
        })
    }

    pub fn cited_calls(&self) -> Vec<&str> {
        self.cited().map(|it| it.call_id.as_str()).collect()
    }

    /// The worst sessions, then those that a proposal cites. One may come twice.
    pub(crate) fn leading_sessions(&self) -> impl Iterator<Item = &str> {
        let worst = self.plot_data.sessions.iter().take(WORST_SESSIONS);
        let worst = worst.filter(|it| it.wasted_steps + it.failed_calls > 0).map(|it| it.session_id.as_str());
        worst.chain(self.cited().map(|it| it.session_id.as_str()))
    }

    /// In the order of their claim to the page: the leading ones, those with a finding, and those with a failed call.
    pub fn timeline_sessions(&self) -> Vec<&str> {
        let found = in_turns(self.findings.iter(), |it| (&it.project, &it.agent, &it.category));
        let found = found.into_iter().flat_map(|(_, finding)| {
            [&finding.session_id].into_iter().chain(finding.evidence.iter().take(3).map(|call| &call.session_id))
        });
        let failing = self.plot_data.sessions.iter().filter(|it| it.failed_calls > 0);
        let failing = in_turns(failing, |it| (&it.project, &it.agent)).into_iter().map(|(_, it)| &it.session_id);
        let mut seen = HashSet::new();
        let all = self.leading_sessions().chain(found.chain(failing).map(String::as_str));
        all.filter(|id| seen.insert(*id)).take(SESSIONS).collect()
    }
}

/// The items with their places, in an order that can be cut anywhere. The first of all alternate with the first of each
/// group, so that a filter to a small group still shows something.
pub fn in_turns<T: Copy, Group: Eq + Hash>(
    items: impl Iterator<Item = T>,
    group: impl Fn(T) -> Group,
) -> Vec<(usize, T)> {
    let mut sizes: HashMap<Group, usize> = HashMap::new();
    let mut items: Vec<_> = items.enumerate().collect();
    let rank_in_group =
        |(index, item): &(usize, T)| (*sizes.entry(group(*item)).and_modify(|rank| *rank += 1).or_default(), *index);
    let mut by_group: Vec<_> = items.iter().map(rank_in_group).collect();
    by_group.sort_unstable();
    let mut turns = vec![0; items.len()];
    for (turn, (_, index)) in by_group.into_iter().enumerate() {
        turns[index] = turn.min(index);
    }
    items.sort_by_key(|&(index, _)| turns[index]);
    items
}

#[cfg(test)]
mod tests {
    use super::in_turns;

    #[test]
    fn a_small_group_gets_its_turn_early() {
        let order = in_turns("aaaaaab".chars(), |letter| letter);
        assert_eq!(order[..4], [(0, 'a'), (1, 'a'), (6, 'b'), (2, 'a')]);
    }
}
