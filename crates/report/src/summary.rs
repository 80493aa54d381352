//! The one-screen summary.

use failstream_ratchet::{Proposal, decisions};

use crate::phrases;
use crate::report::Report;
use crate::text::{counted, grouped, one_line};

const SHOWN: usize = 5;
/// So that one kind does not crowd out the others.
const SHOWN_PER_KIND: usize = 2;

pub fn summary(report: &Report, width: Option<u16>) -> String {
    let width = width.map_or(usize::MAX, usize::from).max(40);
    let mut lines = Vec::new();
    if !report.spend.causes.is_empty() {
        lines.push(format!("{} (`failstream bill`)", report.spend.headline()));
        lines.extend(report.spend.chart().iter().map(|line| format!("  {line}").chars().take(width).collect()));
        lines.extend(report.spend.unpriced());
        lines.push(String::new());
    }
    let decisions = decisions(&report.proposals);
    let shown = leading(&decisions);
    match decisions.len() {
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
            facts += &format!(": {savings} in {}", phrases::sessions(&proposal.evidence));
        } else if proposal.evidence.sessions > 0 {
            facts += &format!(": seen in {}", phrases::sessions(&proposal.evidence));
        }
        lines.push(format!("          {}", one_line(&facts, width - 10)));
    }
    lines.extend(phrases::largest_source_of_prompts(report));
    lines.push(String::new());
    lines.push(format!("{} (UTC)", phrases::coverage(report)));
    for category in report.categories.iter().filter(|_| report.totals.calls > 0) {
        let name = one_line(&category.category, 20);
        let harmless = report.findings_of(&category.category).iter().filter(|it| report.is_harmless(it)).count() as u64;
        let findings = category.findings.saturating_sub(harmless);
        let noun = if findings == 1 { "finding " } else { "findings" };
        let more = match harmless {
            0 => phrases::affected(category),
            _ => format!("and {} of a harmless kind, which `failstream findings` lists", grouped(harmless)),
        };
        lines.push(format!("  {name:<9} {:>5} {noun}  {more}", grouped(findings)));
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
