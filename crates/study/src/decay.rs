//! Whether calls fail more often late in a thread, or in a deep context.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::interval::{Cell, MIN_CLUSTERS, totals};
use crate::{Estimate, Group, strata};

/// A row of the `study_decay` view.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Trials {
    session_id: String,
    thread_id: String,
    tool: String,
    axis: String,
    is_late: bool,
    answered: u64,
    errors: u64,
    trials: u64,
    wide: u64,
    wide_without_rereads: u64,
}

/// A name, and its failures out of its trials.
type Definition = (&'static str, fn(&Trials) -> (u64, u64));
/// A name, and what is held equal.
type Control = (&'static str, fn(&Trials) -> (&str, &str));

const DEFINITIONS: [Definition; 3] = [
    ("errors", |it| (it.errors, it.answered)),
    ("wide", |it| (it.wide, it.trials)),
    ("wide_without_rereads", |it| (it.wide_without_rereads, it.trials)),
];
const CONTROLS: [Control; 4] = [
    ("nothing", |_| ("", "")),
    ("tool", |it| ("", &it.tool)),
    ("session", |it| (&it.thread_id, "")),
    ("session_and_tool", |it| (&it.thread_id, &it.tool)),
];

#[derive(Debug, Serialize)]
pub struct Decay {
    pub group: String,
    pub definition: &'static str,
    pub axis: &'static str,
    pub within: &'static str,
    pub early: Tally,
    pub late: Tally,
    /// The late failure rate over the early one.
    pub ratio: Estimate,
    /// Its mean when the steps are shuffled. What differs from 1 here is built into the definition.
    pub shuffled_ratio: Option<f64>,
    pub trend: Trend,
}

#[derive(Debug, Serialize)]
pub struct Tally {
    pub failures: u64,
    pub trials: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Trend {
    Rises,
    Falls,
    /// The interval leaves out 1, but holds the ratio of the shuffled steps.
    AsShuffled,
    NoneShown,
    NotEnoughData,
}

pub fn of(group: &Group, real: &[Trials], shuffled: &[Vec<Trials>]) -> Vec<Decay> {
    let mut all = Vec::new();
    for definition in DEFINITIONS {
        for axis in ["position", "context"] {
            all.extend(CONTROLS.map(|control| contrast(group, definition, axis, control, real, shuffled)));
        }
    }
    all.retain(|it| it.late.trials > 0);
    all
}

impl Decay {
    /// The other rows can rise with no decay: with the mix of tools or sessions, or by how they define a failure.
    pub fn decides(&self) -> bool {
        (self.definition, self.within) == ("errors", "session_and_tool")
    }
}

/// Whether one group's rows show decay, and why.
pub fn conclusion<'a>(rows: impl IntoIterator<Item = &'a Decay>) -> Option<(bool, String)> {
    let deciding = rows.into_iter().filter(|it| it.decides() && it.trend != Trend::NotEnoughData);
    let row = deciding.min_by_key(|it| it.trend != Trend::Rises)?;
    let calls = if row.axis == "context" { "calls in a deep context" } else { "late calls" };
    let compared = format!("within a session and tool, {calls} fail {:.2} times as often", row.ratio.estimate?);
    Some(match row.trend {
        Trend::Rises => (true, format!("decay is shown: {compared}")),
        _ => (false, format!("no decay is shown on average: {compared}")),
    })
}

fn contrast(
    group: &Group,
    (definition, counts): Definition,
    axis: &'static str,
    (within, stratum): Control,
    real: &[Trials],
    shuffled: &[Vec<Trials>],
) -> Decay {
    let cells_of = |trials: &[Trials]| -> Vec<Cell<4>> {
        let rows = group.own(trials.iter().filter(|it| it.axis == axis), |it| &it.session_id);
        strata::cells(
            rows.iter().map(|(member, it)| (member.cluster, stratum(it), it.is_late, counts(it).0, counts(it).1)),
        )
    };
    let cells = cells_of(real);
    let compared = totals(&cells);
    let clusters = |has: fn(&strata::Table) -> bool| {
        cells.iter().filter(|cell| has(&cell.counts)).map(|cell| cell.cluster).collect::<BTreeSet<_>>().len()
    };
    let informative = [clusters(|it| it[0] + it[2] > 0.0), clusters(|it| it[1] > 0.0), clusters(|it| it[3] > 0.0)];
    let ratio = if informative.iter().all(|&clusters| clusters >= MIN_CLUSTERS) {
        Estimate::resampled(&cells, strata::rate_ratio)
    } else {
        Estimate::point(strata::rate_ratio(&compared))
    };
    let ratios = shuffled.iter().map(|trials| strata::rate_ratio(&totals(&cells_of(trials))));
    let shuffled_ratio = Estimate::point(ratios.sum::<f64>() / shuffled.len() as f64).estimate;
    let trend = match (ratio.side_of(1.0), ratio.side_of(shuffled_ratio.unwrap_or(1.0))) {
        (None, _) => Trend::NotEnoughData,
        (Some(Ordering::Equal), _) => Trend::NoneShown,
        (Some(Ordering::Greater), Some(Ordering::Greater)) => Trend::Rises,
        (Some(Ordering::Less), Some(Ordering::Less)) => Trend::Falls,
        _ => Trend::AsShuffled,
    };
    let [early, late] = [0, 2].map(|side| Tally {
        failures: strata::sum(&compared, |table| table[side]) as u64,
        trials: strata::sum(&compared, |table| table[side + 1]) as u64,
    });
    Decay { group: group.name.clone(), definition, axis, within, early, late, ratio, shuffled_ratio, trend }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Cluster, Session};

    /// Of 300 histories of 60 sessions that differ in their error rates, those with each trend.
    fn trends(planted: f64) -> [usize; 2] {
        let mut random = fastrand::Rng::with_seed(4);
        let sessions: Vec<_> = (0..60).map(|id| Session { session_id: id.to_string(), ..Session::default() }).collect();
        let group = Group::new(String::new(), &sessions, Cluster::Session);
        let history = |_| {
            let halves = sessions.iter().flat_map(|session| {
                let rate = random.f64() * 0.15;
                [(false, rate), (true, rate * planted)].map(|(is_late, rate)| Trials {
                    session_id: session.session_id.clone(),
                    thread_id: session.session_id.clone(),
                    is_late,
                    answered: 30,
                    errors: (0..30).filter(|_| random.f64() < rate).count() as u64,
                    ..Trials::default()
                })
            });
            contrast(&group, DEFINITIONS[0], "", CONTROLS[3], &halves.collect::<Vec<_>>(), &[]).trend
        };
        let found: Vec<_> = (0..300).map(history).collect();
        [Trend::Rises, Trend::Falls].map(|trend| found.iter().filter(|&&it| it == trend).count())
    }

    #[test]
    fn a_planted_decay_is_found_and_none_is_called_a_trend_about_once_in_twenty() {
        let (planted, [rises, falls]) = (trends(1.6), trends(1.0));
        println!("planted: {planted:?}; nothing planted: {rises} rise and {falls} fall, of 300");
        assert!(planted[0] >= 285 && (6..=24).contains(&(rises + falls)), "{planted:?}, {rises}, {falls}");
    }
}
