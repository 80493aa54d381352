//! The one-screen summary.

use failstream_ratchet::Proposal;

use crate::phrases;
use crate::report::Report;
use crate::text::{counted, grouped, one_line};

const SHOWN: usize = 5;
/// So that one kind does not crowd out the others.
const SHOWN_PER_KIND: usize = 2;

pub fn summary(report: &Report, width: Option<u16>) -> String {
    let width = width.map_or(usize::MAX, usize::from).max(40);
    let mut lines = Vec::new();
    let shown = leading(&report.proposals);
    match report.proposals.len() {
        0 => lines.push(phrases::nothing_to_propose(report)),
        all if all == shown.len() => lines.push(counted(all as u64, "proposal")),
        all => lines.push(format!("{} of {all} proposals (`failstream proposals` lists all)", shown.len())),
    }
    let projects: Vec<&str> = report.projects.iter().filter_map(|it| it.project.as_deref()).collect();
    for proposal in shown {
        lines.push(format!("  {:<7} {}", proposal.kind.to_string(), one_line(&proposal.title, width - 10)));
        let savings = phrases::savings(proposal);
        let mut facts = format!("{} in {}", proposal.id, phrases::short_project(&proposal.project, &projects));
        if !savings.is_empty() {
            facts += &format!(": {savings} in {}", counted(proposal.evidence.sessions, "session"));
        } else if proposal.evidence.sessions > 0 {
            facts += &format!(": seen in {}", counted(proposal.evidence.sessions, "session"));
        }
        lines.push(format!("          {}", one_line(&facts, width - 10)));
    }
    lines.extend(phrases::largest_source_of_prompts(report));
    lines.push(String::new());
    lines.push(format!("{} (UTC)", phrases::coverage(report)));
    for category in report.categories.iter().filter(|_| report.totals.calls > 0) {
        let name = one_line(&category.category, 20);
        let noun = if category.findings == 1 { "finding " } else { "findings" };
        lines.push(format!("  {name:<9} {:>5} {noun}  {}", grouped(category.findings), phrases::affected(category)));
    }
    lines.join("\n") + "\n"
}

/// The best proposals in their order, with room left for each kind's best.
fn leading(proposals: &[Proposal]) -> Vec<&Proposal> {
    let rank_in_kind = |index: usize| proposals[..index].iter().filter(|it| it.kind == proposals[index].kind).count();
    let mut chosen: Vec<usize> = (0..proposals.len()).collect();
    chosen.sort_by_cached_key(|&index| rank_in_kind(index) >= SHOWN_PER_KIND);
    chosen.truncate(SHOWN);
    chosen.sort_unstable();
    chosen.into_iter().map(|index| &proposals[index]).collect()
}
