//! The description of a patch, for its pull request.

use failstream_ratchet::Proposal;

use crate::phrases;
use crate::text::{counted, sentence};

/// Markdown that quotes no call. Log text starts no line, so `git apply` cannot take it for a part of the diff.
pub fn description(proposals: &[Proposal]) -> String {
    let (loosening, others): (Vec<_>, Vec<_>) = proposals.iter().partition(|it| it.loosens);
    let mut text = format!(
        "Make {} to the coding agents' configuration\n\nfailstream proposed this from the agents' logs and settings.\n\n",
        counted(proposals.len() as u64, "change")
    );
    if !others.is_empty() {
        text += &format!("{}\n", others.into_iter().map(item).collect::<String>());
    }
    text += &match loosening.len() {
        0 => "Nothing here loosens the permissions.\n".to_owned(),
        1 => "This loosens the permissions, so review it with care:\n\n".to_owned(),
        _ => "These loosen the permissions, so review each on its own:\n\n".to_owned(),
    };
    text + &loosening.into_iter().map(item).collect::<String>()
}

fn item(proposal: &Proposal) -> String {
    let savings = phrases::savings(proposal);
    let facts = [
        Some(format!("It {}", phrases::force(proposal))),
        (proposal.evidence.calls > 0).then(|| format!("Evidence: {}", phrases::evidence(&proposal.evidence))),
        (!savings.is_empty()).then(|| format!("It would have saved {savings}")),
        proposal.replay.as_ref().map(|replay| format!("Replay: {}", phrases::replay(replay))),
    ];
    let risks = proposal.notes.iter().filter(|_| proposal.loosens).map(|note| sentence(note.trim_end_matches('.')));
    let lines: String = facts.into_iter().flatten().chain(risks).map(|line| format!("  - {line}.\n")).collect();
    format!("- {}, for {}: {}\n{lines}", proposal.id, sentence(&proposal.agent), sentence(&proposal.title))
}
