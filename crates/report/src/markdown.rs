//! `report.md`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use failstream_ratchet::{Example, Proposal};

use crate::phrases;
use crate::report::{Finding, Report};
use crate::text::{code_block, code_span, counted, grouped, rate, sentence};

const PROPOSALS_IN_FULL: usize = 20;
const REASONS: usize = 10;
const FINDINGS_PER_CATEGORY: usize = 5;
const QUOTE_LIMIT: usize = 200;
const PATH_LIMIT: usize = 400;

pub fn markdown(report: &Report) -> String {
    let mut blocks =
        vec!["# failstream report".to_owned(), format!("{}. Dates are in UTC.", phrases::coverage(report))];
    blocks.extend(filters(report));
    blocks.push("## Proposals".to_owned());
    if report.proposals.is_empty() {
        blocks.push(phrases::nothing_to_propose(report));
    } else {
        blocks.push("The most valuable come first. Nothing changes until you run `failstream accept ID`.".to_owned());
    }
    let (leading, further) = report.proposals.split_at(report.proposals.len().min(PROPOSALS_IN_FULL));
    for (index, item) in leading.iter().enumerate() {
        blocks.extend(proposal(index + 1, item));
    }
    if !further.is_empty() {
        blocks.extend(further_proposals(further));
    }
    if !report.incurable_prompts.is_empty() {
        blocks.extend(incurable_prompts(report));
    }
    if report.totals.calls > 0 {
        blocks.extend(categories(report));
        blocks.extend(outcomes(report));
        blocks.extend(projects(report));
    }
    blocks.join("\n\n") + "\n"
}

fn filters(report: &Report) -> Option<String> {
    let filters = &report.filters;
    let parts = [
        filters.since.map(|time| format!("since {time}")),
        filters.until.map(|time| format!("before {time}")),
        filters.project.as_ref().map(|project| format!("project {}", code_span(project, PATH_LIMIT))),
        filters.agent.as_ref().map(|agent| format!("agent {}", code_span(agent, PATH_LIMIT))),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    (!parts.is_empty()).then(|| format!("Filters: {}.", parts.join(", ")))
}

fn proposal(rank: usize, proposal: &Proposal) -> Vec<String> {
    let files: Vec<_> = proposal.files.iter().map(|file| code_span(file, PATH_LIMIT)).collect();
    let savings = phrases::savings(&proposal.saves);
    let facts = [
        Some(format!("`{}`, a `{}` proposal that {}", proposal.id, proposal.kind, phrases::force(proposal))),
        Some(format!("Project: {}", code_span(&proposal.project, PATH_LIMIT))),
        (!files.is_empty()).then(|| format!("File: {}", files.join(", "))),
        (proposal.evidence.calls > 0).then(|| format!("Evidence: {}", phrases::evidence(&proposal.evidence))),
        (!savings.is_empty()).then(|| format!("Would have saved: {savings}")),
        proposal.replay.as_ref().map(|replay| format!("Replay: {}", phrases::replay(replay))),
        proposal.alternative.as_ref().map(|id| format!("The other way: `{id}`")),
    ];
    let facts = facts.into_iter().flatten().chain(proposal.notes.iter().map(|note| sentence(note)));
    let mut blocks = vec![format!("### {rank}. {}", sentence(&proposal.title)), list(facts)];
    for (what, text) in phrases::changes(&proposal.change) {
        blocks.extend([format!("{}:", sentence(&what)), code_block(&text)]);
    }
    if let Some(example) = proposal.evidence.examples.first() {
        let place = phrases::place(example.source_path.as_deref(), example.source_line);
        let call = format!("{} {}", example.tool, example.target.as_deref().unwrap_or_default());
        let result = example.error.as_deref().unwrap_or(&example.outcome);
        blocks.push(format!(
            "For example, {} gave {} at {}.",
            code_span(&call, QUOTE_LIMIT),
            code_span(result, QUOTE_LIMIT),
            code_span(&place, PATH_LIMIT)
        ));
    }
    blocks
}

fn further_proposals(proposals: &[Proposal]) -> [String; 3] {
    let rows = proposals.iter().map(|it| {
        let project = code_span(&it.project, PATH_LIMIT);
        vec![format!("`{}`", it.id), it.kind.to_string(), sentence(&it.title), project, phrases::savings(&it.saves)]
    });
    [
        "### Further proposals".to_owned(),
        "`failstream show ID` gives each in full.".to_owned(),
        table(&["Id", "Kind", "Change", "Project", "Would have saved"], rows),
    ]
}

fn incurable_prompts(report: &Report) -> [String; 3] {
    let mut reasons: BTreeMap<&str, (u64, &Example)> = BTreeMap::new();
    for incurable in &report.incurable_prompts {
        reasons.entry(&incurable.reason).or_insert((0, &incurable.example)).0 += incurable.prompts;
    }
    let mut reasons: Vec<_> = reasons.into_iter().collect();
    reasons.sort_by_key(|&(_, (prompts, _))| Reverse(prompts));
    let rows = reasons.into_iter().take(REASONS).map(|(reason, (prompts, example))| {
        let call = format!("{} {}", example.tool, example.target.as_deref().unwrap_or_default());
        vec![sentence(reason), grouped(prompts), code_span(&call, QUOTE_LIMIT / 2)]
    });
    [
        "## Prompts that get no rule".to_owned(),
        "The commonest reasons; `report.json` has all. Where approvals are not logged, the counts are estimates."
            .to_owned(),
        table(&["Why", "Prompts", "For example"], rows),
    ]
}

fn categories(report: &Report) -> Vec<String> {
    let rows = report.categories.iter().map(|category| {
        let cost = phrases::cost(&category.cost);
        vec![sentence(&category.category), grouped(category.findings), phrases::affected(category), cost]
    });
    let mut blocks = vec![
        "## Findings".to_owned(),
        "Each rate counts only the calls or threads in which the category could have been seen. A thread is \
         a session's main agent or one of its delegates. A step is one model request, and tokens leave out cache reads."
            .to_owned(),
        table(&["Category", "Findings", "Affected", "Cost"], rows),
    ];
    for category in report.categories.iter().filter(|category| category.findings > 0) {
        let findings = report.findings.iter().filter(|finding| finding.category == category.category);
        blocks.push(format!("### {}", sentence(&category.category)));
        if category.findings > FINDINGS_PER_CATEGORY as u64 {
            let all = counted(category.findings, "finding");
            blocks.push(format!("The costliest {FINDINGS_PER_CATEGORY} of {all}; `failstream findings` lists all."));
        }
        blocks.push(list(findings.take(FINDINGS_PER_CATEGORY).map(finding)));
    }
    blocks
}

fn finding(finding: &Finding) -> String {
    let cost = phrases::cost(&finding.cost);
    format!(
        "`{}` {}.{} At {}.",
        finding.finding_id,
        sentence(finding.summary.as_deref().unwrap_or(&finding.classifier)),
        if cost.is_empty() { cost } else { format!(" Cost: {cost}.") },
        code_span(&phrases::place(finding.source_path.as_deref(), finding.source_line), PATH_LIMIT)
    )
}

fn outcomes(report: &Report) -> [String; 2] {
    let rows = report.outcomes.iter().map(|it| {
        vec![it.outcome.clone(), sentence(it.cause.as_deref().unwrap_or_default()), rate(it.calls, report.totals.calls)]
    });
    ["## Outcomes".to_owned(), table(&["Outcome", "Cause", "Calls"], rows)]
}

fn projects(report: &Report) -> [String; 3] {
    let rows = report.projects.iter().map(|it| {
        let name = it.project.as_deref().map_or_else(|| "unknown".to_owned(), |path| code_span(path, PATH_LIMIT));
        vec![name, grouped(it.sessions), rate(it.failed_calls, it.calls_with_outcome), grouped(it.findings)]
    });
    [
        "## Projects".to_owned(),
        "Failed calls are errors, refusals and timeouts, out of the calls whose outcome is known.".to_owned(),
        table(&["Project", "Sessions", "Failed calls", "Findings"], rows),
    ]
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}

fn table(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    // A `|` ends a cell even inside a code span, and a `\` before it would undo its escape.
    let cell = |cell: &String| cell.replace("\\|", "\\ |").replace('|', "\\|");
    let line = |cells: Vec<String>| format!("| {} |", cells.iter().map(cell).collect::<Vec<_>>().join(" | "));
    let head = [format!("| {} |", header.join(" | ")), format!("|{}", "---|".repeat(header.len()))];
    head.into_iter().chain(rows.map(line)).collect::<Vec<_>>().join("\n")
}
