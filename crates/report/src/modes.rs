//! The modes of work and the replayed controller, as tables.

use std::cmp::Reverse;

use failstream_study::controller::Trial;
use failstream_study::modes::Mode;

use crate::detail::Page;
use crate::section::{Section, cells, share, words};
use crate::text::{duration, grouped, one_line, percent};

const NEXT_MODES: usize = 3;
const QUOTE_LIMIT: usize = 200;

pub fn modes(modes: &[Mode]) -> Section {
    let note = "`mixed` writes both source and tests. `other` is docs, configuration, commits and other tools. Those two fit no mode.";
    Section::new(
        "modes",
        note,
        "Mode | Stretches | Calls | Time | Failed calls | Most often followed by",
        modes,
        |it| {
            let mut next: Vec<_> = it.next.iter().collect();
            next.sort_by_key(|&(_, count)| Reverse(count));
            let next: Vec<_> = next
                .into_iter()
                .take(NEXT_MODES)
                .map(|(mode, &count)| format!("{} {}", words(mode), grouped(count)))
                .collect();
            let time = it.seconds.map(duration).unwrap_or_default();
            cells![
                words(it.mode),
                grouped(it.stretches),
                share(it.calls),
                time,
                share(it.failed_calls),
                next.join(", ")
            ]
        },
    )
}

pub fn controller(trials: &[Trial]) -> Section {
    let note =
        "Each rule at its configured threshold, and at others in brackets. A wasted step has a failure or a repeat.";
    let header =
        "Rule | Threshold | Firings | Sessions | Steps wasted afterwards | Usually | Recovered unaided | Advice";
    Section::new("controller", note, header, trials, |it| {
        let name = it.threshold.trim_start_matches("controller.");
        let threshold = if it.is_configured { format!("{name} = {}", it.value) } else { format!("({})", it.value) };
        let [firings, sessions] = [it.firings, it.sessions].map(grouped);
        cells![
            words(it.rule),
            threshold,
            firings,
            sessions,
            share(it.wasted_after),
            percent(it.usual_waste),
            share(it.recovered),
            words(it.advice)
        ]
    })
}

pub fn handoffs(trials: &[Trial]) -> String {
    let pages = trials.iter().filter_map(|trial| {
        let handoff = trial.handoff.as_ref()?;
        let mut page =
            Page::new(&format!("Handoff of `{}` at step {} of {}", trial.rule, handoff.step, handoff.session_id));
        page.section("Tried", handoff.tried.iter().map(|it| one_line(it, QUOTE_LIMIT)));
        page.section("Failed", handoff.failed.iter().map(|it| one_line(it, QUOTE_LIMIT)));
        Some(format!("\n{}", page.finish().replace("\n\n\n", "\n").replace("\n\n", "\n")))
    });
    pages.collect()
}
