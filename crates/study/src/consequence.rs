//! Whether runs with a finding fail more often than runs of the same agent, model and length without one.

use std::cmp::Ordering;

use serde::Serialize;

use crate::frequency::Counts;
use crate::interval::{Z, totals};
use crate::{Estimate, Group, Share, strata};

/// Runs with a finding, and runs without, that must have a match on the other side.
const MIN_RUNS: f64 = 10.0;

#[derive(Debug, Serialize)]
pub struct Consequence {
    pub group: String,
    pub category: String,
    pub failed_with: Share,
    pub failed_without: Share,
    /// In the failure rate, between matched runs.
    pub difference: Estimate,
    pub link: Link,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    GoesWithFailure,
    GoesWithSuccess,
    NoneShown,
    NotEnoughData,
}

/// None where no run has an outcome.
pub fn of(group: &Group, category: &str, counts: &[Counts]) -> Option<Consequence> {
    let rows = group.own(counts.iter().filter(|it| it.category == category), |it| &it.session_id);
    let runs = rows.iter().filter_map(|(member, it)| {
        Some((member.cluster, &member.session.stratum, it.case_steps > 0, u64::from(member.session.failed?), 1))
    });
    runs.clone().next()?;
    let failed = |with: bool| Share::of(runs.clone().filter(|run| run.2 == with).map(|run| (run.0, run.3, 1)));
    let cells = strata::cells(runs.clone());
    let matched = totals(&cells);
    let is_enough = [1, 3].iter().all(|&side| strata::sum(&matched, |table| table[side]) >= MIN_RUNS);
    let difference = if is_enough { Estimate::resampled(&cells, strata::rate_difference) } else { Estimate::default() };
    // Resampling is too sure of itself when nearly all runs of a side end alike, and the test is not.
    let is_significant = strata::standard_errors(&matched) >= Z;
    let link = match difference.side_of(0.0) {
        None => Link::NotEnoughData,
        Some(Ordering::Greater) if is_significant => Link::GoesWithFailure,
        Some(Ordering::Less) if is_significant => Link::GoesWithSuccess,
        Some(_) => Link::NoneShown,
    };
    let (group, category) = (group.name.clone(), category.to_owned());
    Some(Consequence { group, category, failed_with: failed(true), failed_without: failed(false), difference, link })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Cluster, Session};

    /// Of 300 histories in which long runs have more findings and fail more, those with a link.
    fn links(planted: f64, stratum: fn(u64) -> String) -> usize {
        let mut random = fastrand::Rng::with_seed(3);
        let history = |_: &i32| {
            let run = |index: i32| {
                let (session_id, length) = (index.to_string(), random.u64(1..=8));
                let has_finding = random.f64() < length as f64 / 12.0;
                let failed = random.f64() < length as f64 / 12.0 + if has_finding { planted } else { 0.0 };
                let counts =
                    Counts { session_id: session_id.clone(), case_steps: has_finding.into(), ..Counts::default() };
                (Session { session_id, failed: Some(failed), stratum: stratum(length), ..Session::default() }, counts)
            };
            let (sessions, counts): (Vec<_>, Vec<_>) = (0..200).map(run).unzip();
            of(&Group::new(String::new(), &sessions, Cluster::Session), "", &counts).unwrap().link != Link::NoneShown
        };
        (0..300).filter(history).count()
    }

    #[test]
    fn a_planted_link_is_found_and_length_alone_makes_none() {
        let by_length = |length: u64| length.to_string();
        let found = [links(0.3, by_length), links(0.0, by_length), links(0.0, |_| String::new())];
        println!("planted, nothing planted, and that with no matching: {found:?} of 300");
        assert!(found[0] >= 270 && found[1] <= 15 && found[2] > 150, "{found:?}");
    }
}
