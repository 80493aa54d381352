//! `report.md`.

use failstream_ratchet::{Effect, Proposal};

use crate::plots::{Plot, Plots};
use crate::report::{Finding, Report};
use crate::text::{code_block, code_span, counted, grouped, rate, sentence};
use crate::{bill, phrases, ratchet};

const PROPOSALS_IN_FULL: usize = 20;
const REASONS: usize = 10;
const FINDINGS_PER_CATEGORY: usize = 5;
const QUOTE_LIMIT: usize = 200;
const PATH_LIMIT: usize = 400;

pub fn markdown(report: &Report, plots: &Plots) -> String {
    let mut blocks =
        vec!["# failstream report".to_owned(), format!("{}. Dates are in UTC.", phrases::coverage(report))];
    blocks.extend(phrases::scope_notes(report).map(|note| sentence(&note)));
    if !report.spend.causes.is_empty() {
        let spend = &report.spend;
        blocks.extend([
            "## Where the money went".to_owned(),
            spend.headline() + ".",
            code_block(&spend.chart().join("\n")),
        ]);
        blocks.push(sentence(&format!("{} {}", bill::METHOD, spend.caveats().join(" "))));
    }
    blocks.push("## Proposals".to_owned());
    if report.proposals.is_empty() {
        blocks.push(phrases::nothing_to_propose(report));
    } else {
        blocks.push("The most valuable come first. Nothing changes until you run `failstream accept ID`.".to_owned());
    }
    blocks.extend(phrases::largest_source_of_prompts(report).map(|it| sentence(&it)));
    let (leading, further) = report.proposals.split_at(report.proposals.len().min(PROPOSALS_IN_FULL));
    for (index, item) in leading.iter().enumerate() {
        blocks.extend(proposal(index + 1, item));
    }
    if !further.is_empty() {
        blocks.extend(further_proposals(further));
    }
    if !report.effects.is_empty() {
        blocks.extend(effects(report));
    }
    if !report.incurable_prompts.is_empty() {
        blocks.extend(incurable_prompts(report));
    }
    if report.totals.calls > 0 {
        blocks.extend(categories(report));
        let overview: Vec<_> = plots.over_time.iter().chain(&plots.overview).flat_map(picture).collect();
        blocks.extend((!overview.is_empty()).then(|| "## Plots".to_owned()));
        blocks.extend(overview);
        blocks.extend((!plots.timelines.is_empty()).then(|| format!("## Worst sessions\n\n{}", phrases::TIMELINES)));
        blocks.extend(plots.timelines.iter().flat_map(picture));
        blocks.extend(harness(report, plots));
        blocks.extend(outcomes(report));
        blocks.extend(projects(report));
    }
    blocks.join("\n\n") + "\n"
}

fn effects(report: &Report) -> [String; 2] {
    let effect = |it: &Effect| {
        let facts: Vec<_> =
            ratchet::effect_facts(it).into_iter().map(|(name, value)| format!("{name}: {value}.")).collect();
        let text = [vec![format!("`{}` {}.", it.id, it.title)], facts, it.notes.clone()].concat();
        format!("**{}**: {}", ratchet::verdict(it), text.iter().map(|it| sentence(it)).collect::<Vec<_>>().join(" "))
    };
    ["## Earlier decisions".to_owned(), list(report.effects.iter().map(effect))]
}

fn harness(report: &Report, plots: &Plots) -> Vec<String> {
    let rows = report.harness.iter().map(|it| {
        let facts = [&it.agent, &phrases::layers(it), &phrases::instructions(it)].map(|fact| sentence(fact));
        [code_span(&it.project, PATH_LIMIT)].into_iter().chain(facts).collect()
    });
    let table = table(&["Project", "Agent", "Layers, the weakest first", "Always-loaded instructions"], rows);
    let blocks = ["## Harness".to_owned(), phrases::LAYERS.to_owned(), table];
    blocks.into_iter().chain(plots.graphs.iter().flat_map(picture)).filter(|_| !report.harness.is_empty()).collect()
}

fn picture(plot: &Plot) -> [String; 3] {
    let project = plot.project.as_ref().map(|it| format!("{}: ", code_span(it, PATH_LIMIT))).unwrap_or_default();
    let title = sentence(&plot.title);
    [format!("### {title}"), format!("![{title}](plots/{})", plot.file), project + &sentence(&plot.caption)]
}

fn proposal(rank: usize, proposal: &Proposal) -> Vec<String> {
    let files: Vec<_> = proposal.files.iter().map(|file| code_span(file, PATH_LIMIT)).collect();
    let savings = phrases::savings(proposal);
    let facts = [
        Some(format!("`{}`, a `{}` proposal that {}", proposal.id, proposal.kind, phrases::force(proposal))),
        Some(format!("Project: {}", code_span(phrases::project(&proposal.project), PATH_LIMIT))),
        (!files.is_empty()).then(|| format!("File: {}", files.join(", "))),
        (proposal.evidence.calls > 0).then(|| format!("Evidence: {}", phrases::evidence(&proposal.evidence))),
        proposal.confidence.map(|_| format!("Confidence: {}", phrases::confidence(proposal))),
        (!savings.is_empty()).then(|| format!("Would have saved: {savings}")),
        proposal.replay.as_ref().map(|replay| format!("Replay: {}", phrases::replay(replay))),
        proposal.alternative.as_ref().map(|id| format!("The other way: `{id}`")),
    ];
    let facts = facts.into_iter().flatten().chain(proposal.notes.iter().map(|note| sentence(note)));
    let mut blocks = vec![format!("### {rank}. {}", sentence(&proposal.title)), list(facts)];
    for (what, text) in ratchet::changes(&proposal.agent, &proposal.change) {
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
        let project = code_span(phrases::project(&it.project), PATH_LIMIT);
        vec![format!("`{}`", it.id), it.kind.to_string(), sentence(&it.title), project, phrases::savings(it)]
    });
    [
        "### Further proposals".to_owned(),
        "`failstream show ID` gives each in full.".to_owned(),
        table(&["Id", "Kind", "Change", "Project", "Would have saved"], rows),
    ]
}

fn incurable_prompts(report: &Report) -> [String; 3] {
    let rows = phrases::prompts_without_rule(report).into_iter().take(REASONS).map(|it| {
        let call = format!("{} {}", it.example.tool, it.example.target.as_deref().unwrap_or_default());
        let count = grouped(it.prompts) + if it.is_estimate { " (estimated)" } else { "" };
        vec![sentence(&it.reason), count, code_span(&call, QUOTE_LIMIT / 2)]
    });
    [
        "## Prompts that get no rule".to_owned(),
        "The commonest reasons; `report.json` has all.".to_owned(),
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
        phrases::RATES.to_owned(),
        table(&["Category", "Findings", "Affected", "Cost"], rows),
    ];
    for category in report.categories.iter().filter(|category| category.findings > 0) {
        let findings = report.findings_of(&category.category).into_iter();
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
    let place = finding.source_path.as_deref().map(|path| phrases::place(Some(path), finding.source_line));
    format!(
        "`{}` {}.{}{}",
        finding.finding_id,
        sentence(finding.summary.as_deref().unwrap_or(&finding.classifier)),
        if cost.is_empty() { cost } else { format!(" Cost: {cost}.") },
        place.map(|place| format!(" At {}.", code_span(&place, PATH_LIMIT))).unwrap_or_default()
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
        phrases::FAILED_CALLS.to_owned(),
        table(&["Project", "Sessions", "Failed calls", "Findings"], rows),
    ]
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}

pub(crate) fn table(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    // A `|` ends a cell even inside a code span, and a `\` before it would undo its escape.
    let cell = |cell: &String| cell.replace("\\|", "\\ |").replace('|', "\\|");
    let line = |cells: Vec<String>| format!("| {} |", cells.iter().map(cell).collect::<Vec<_>>().join(" | "));
    let head = [format!("| {} |", header.join(" | ")), format!("|{}", "---|".repeat(header.len()))];
    head.into_iter().chain(rows.map(line)).collect::<Vec<_>>().join("\n")
}
