//! The study of the taxonomy, as tables.

use failstream_study::{Study, decay, frequency};

use crate::section::{Section, cells, ranged, share, words};
use crate::text::{code_span, grouped, percent};

/// Of each group's leftovers.
const LEFTOVERS: usize = 20;

pub fn sections(study: &Study, is_grouped: bool) -> Vec<Section> {
    let leftovers: Vec<_> =
        study.leftovers.chunk_by(|a, b| a.group == b.group).flat_map(|it| it.iter().take(LEFTOVERS)).collect();
    let mut sections = vec![
        Section::new(
            "verdicts",
            "Sessions with a finding, of those in which the category could have been seen. In brackets are 95% intervals. \
             For decay, a finding is one thread whose second half clearly fails more than its first.",
            "Category | Verdict | Sessions | Why",
            &study.verdicts,
            |it| cells![it.group, it.category, words(it.verdict), share(it.sessions), it.reason],
        ),
        Section::new(
            "frequency",
            "Each rate counts only the cases in which the category could have been seen.",
            "Category | Calls | Steps | Sessions | Projects",
            &study.frequency,
            |it| {
                let calls = it.calls.map(share).unwrap_or_default();
                cells![it.group, it.category, calls, share(it.steps), share(it.sessions), projects(it)]
            },
        ),
        Section::new(
            "coverage",
            "A step counts as wasted if one of its calls failed, or a finding says so. `a+b` is an overlap. \
             Few logs give the tokens of a compaction.",
            "Explained by | Failed calls | Wasted steps | Their tokens",
            &study.coverage,
            |it| {
                let name = if it.explained_by == "the_five" { "the five" } else { &it.explained_by };
                cells![
                    it.group,
                    name,
                    share(it.failed_calls),
                    share(it.wasted_steps),
                    ranged(it.wasted_tokens.rate, percent)
                ]
            },
        ),
        Section::new(
            "families",
            "All failed calls. Those left over are in no finding.",
            "Family | Calls | Left over | Sessions | Projects",
            &study.families,
            |it| {
                let counts = [it.spread.calls, it.left_over, it.spread.sessions, it.spread.projects].map(grouped);
                [cells![it.group, it.family], counts.into()].concat()
            },
        ),
        Section::new(
            "leftovers",
            "At most the 20 most widespread; JSON and CSV have all. `--draft ID` starts a classifier for one.",
            "Id | Projects | Sessions | Calls | Family | Message",
            &leftovers,
            |it| {
                let counts = [it.spread.projects, it.spread.sessions, it.spread.calls].map(grouped);
                let message = if it.message.is_empty() { String::new() } else { format!("`{}`", it.message) };
                [cells![it.group, it.id], counts.into(), cells![it.family, message]].concat()
            },
        ),
        Section::new(
            "chance",
            "Sessions with a finding, as they ran and with each thread's steps shuffled.",
            "Classifier | Sessions | Shuffled, mean | Shuffled, most | p | Beats chance",
            &study.chance,
            |it| {
                let (mean, p) = (format!("{:.1}", it.shuffled_mean), format!("{:.3}", it.p));
                cells![
                    it.group,
                    it.classifier,
                    it.sessions,
                    mean,
                    it.shuffled_max,
                    p,
                    if it.beats_chance { "yes" } else { "no" }
                ]
            },
        ),
        Section::new(
            "sensitivity",
            "Findings with one threshold at two thirds of its value, at its value, and at one and a half times it.",
            "Classifier | Threshold | Values | Findings",
            &study.sensitivity,
            |it| {
                let settings = [&it.lower, &it.present, &it.higher];
                let values = settings.map(|it| it.value.to_string()).join(" / ");
                let own_name = it.threshold.strip_prefix(&format!("{}.", it.classifier)).unwrap_or(&it.threshold);
                cells![it.group, it.classifier, own_name, values, settings.map(|it| grouped(it.findings)).join(" / ")]
            },
        ),
        Section::new(
            "consequence",
            "Runs that failed. The difference, in points, is between runs of one agent, model and length. A link is no cause.",
            "Category | With a finding | Without | Difference | Link",
            &study.consequence,
            |it| {
                let difference = ranged(it.difference, |value| format!("{:+.0}", 100.0 * value));
                cells![
                    it.group,
                    it.category,
                    share(it.failed_with),
                    share(it.failed_without),
                    difference,
                    words(it.link)
                ]
            },
        ),
        Section::new(
            "decay",
            "Average failure rates in the first and second half of a thread, or in a fresh and a deep context. The rows \
             marked `decides` compare tool errors within one session and tool. The others show how a rise can appear without \
             decay: from a change in the mix of tools or sessions, or from counting refusals, retries and files read again \
             as failures (`wide`). A ratio that shuffling keeps is no decay.",
            "Failure | Against | Within | Early | Late | Ratio | Shuffled | Trend",
            &study.decay,
            |it| {
                let ratio = |value: f64| format!("{value:.2}");
                let rate = |it: &decay::Tally| {
                    format!("{} of {}", percent(it.failures as f64 / it.trials as f64), grouped(it.trials))
                };
                let shuffled = it.shuffled_ratio.map(ratio).unwrap_or_default();
                let (early, late) = (rate(&it.early), rate(&it.late));
                cells![
                    it.group,
                    words(it.definition),
                    it.axis,
                    words(it.within),
                    early,
                    late,
                    ranged(it.ratio, ratio),
                    shuffled,
                    words(it.trend) + if it.decides() { " (decides)" } else { "" }
                ]
            },
        ),
        Section::new(
            "accuracy",
            "The counts are of labels. Where their weights differ, the rate is weighted and has no interval.",
            "Category | Precision | Recall | False alarms",
            &study.accuracy,
            |it| cells![it.group, it.category, share(it.precision), share(it.recall), share(it.false_alarms)],
        ),
    ];
    let conclusions = study.decay.chunk_by(|a, b| a.group == b.group).filter_map(|rows| {
        let group = if is_grouped { format!(" for {}", code_span(&rows[0].group, 100)) } else { String::new() };
        Some(format!("\n\nConclusion{group}: {}.", decay::conclusion(rows)?.1))
    });
    if let Some(section) = sections.iter_mut().find(|it| it.name == "decay") {
        section.note.extend(conclusions);
    }
    // Each row starts with its group.
    for section in &mut sections {
        match is_grouped {
            true => section.header.insert(0, "Group"),
            false => section.rows.iter_mut().for_each(|row| drop(row.remove(0))),
        }
    }
    sections
}

fn projects(frequency: &frequency::Frequency) -> String {
    let name = frequency.top_project.as_ref().map_or("one".to_owned(), |project| format!("`{project}`"));
    match frequency.top_project_share.filter(|&share| share > 0.5 && frequency.projects > 1) {
        Some(share) => format!("{}; {name} has {:.0}% of the cases", frequency.projects, 100.0 * share),
        None => frequency.projects.to_string(),
    }
}
