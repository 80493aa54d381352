//! How much of the failures and of the waste the categories explain.

use serde::{Deserialize, Serialize};

use crate::{Group, Share, grouped};

const TOTALS: [&str; 3] = ["the_five", "any", "none"];

/// A row of the `study_coverage` view.
#[derive(Debug, Deserialize)]
pub struct Losses {
    session_id: String,
    explained_by: String,
    calls: u64,
    steps: u64,
    tokens: u64,
}

#[derive(Debug, Serialize)]
pub struct Coverage {
    pub group: String,
    pub explained_by: String,
    pub failed_calls: Share,
    pub wasted_steps: Share,
    pub wasted_tokens: Share,
}

/// The totals, then each category, then each overlap.
pub fn of(group: &Group, categories: &[String], losses: &[Losses]) -> Vec<Coverage> {
    let rows = grouped(group.own(losses, |it| &it.session_id), |(_, it)| it.explained_by.as_str());
    let of_kind = |name: &str| rows.get(name).into_iter().flatten();
    let overlaps = rows.keys().copied().filter(|name| name.contains('+'));
    let names = TOTALS.into_iter().chain(categories.iter().map(String::as_str)).chain(overlaps);
    let coverage = |name: &str| {
        let share = |amount: fn(&Losses) -> u64| {
            let wholes = of_kind("any").chain(of_kind("none")).map(|(member, it)| (member.cluster, 0, amount(it)));
            Share::of(of_kind(name).map(|(member, it)| (member.cluster, amount(it), 0)).chain(wholes))
        };
        let mut wasted_tokens = share(|it| it.tokens);
        // Tokens are no cases, so their number puts no bound on a share of none.
        if wasted_tokens.part == 0 {
            (wasted_tokens.rate.low, wasted_tokens.rate.high) = (None, None);
        }
        Coverage {
            group: group.name.clone(),
            explained_by: name.to_owned(),
            failed_calls: share(|it| it.calls),
            wasted_steps: share(|it| it.steps),
            wasted_tokens,
        }
    };
    if rows.is_empty() { Vec::new() } else { names.map(coverage).collect() }
}
