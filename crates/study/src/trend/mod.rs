//! Where a failure rate changes: between weeks or versions, which have an order, or between models or tags, which have none.
//!
//! The strongest difference is taken first, and the search goes on in what it leaves. So unless there is a change, only the
//! first round of comparisons is made, and those share one chance of a false alarm.

mod contrast;
#[cfg(test)]
mod simulations;

use std::collections::BTreeMap;
use std::ops::Range;

use contrast::{Cell, Contrast, critical_value};
use serde::{Deserialize, Serialize};

use crate::{Estimate, grouped, rounded};

/// The most that the chance may be of naming any change where there is none.
pub const FALSE_ALARMS: f64 = 0.05;
/// On each side. Fewer cannot show how sessions vary.
pub const MIN_SESSIONS: u64 = 5;

/// A row of the `trend_counts` query.
#[derive(Debug, Clone, Deserialize)]
pub struct Count {
    pub series: Option<String>,
    pub name: String,
    pub began: Option<i64>,
    pub session_id: String,
    pub measure: String,
    pub work: String,
    pub failures: u64,
    pub calls: u64,
}

#[derive(Debug, Default)]
pub struct Trends {
    /// Each change, and one comparison for each measure that has none. The changes come first.
    pub rows: Vec<Trend>,
    /// Those that share the chance of a false alarm.
    pub comparisons: usize,
}

#[derive(Debug, Serialize)]
pub struct Trend {
    pub measure: String,
    /// Whose versions these are.
    pub agent: Option<String>,
    pub from: String,
    pub to: String,
    pub before: Side,
    pub after: Side,
    pub difference: Option<Estimate>,
    pub verdict: Verdict,
}

#[derive(Debug, Serialize)]
pub struct Side {
    pub groups: Vec<String>,
    pub sessions: u64,
    pub opportunities: u64,
    pub failures: u64,
    pub rate: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Worse,
    Better,
    NoMeasurableChange,
    NotEnoughData,
}

impl Trend {
    pub fn is_change(&self) -> bool {
        matches!(self.verdict, Verdict::Worse | Verdict::Better)
    }
}

/// One measure, over groups that are compared with each other.
struct Series<'a> {
    agent: Option<&'a str>,
    measure: &'a str,
    is_ordered: bool,
    names: Vec<&'a str>,
    cells: Vec<Cell>,
    kinds_of_work: usize,
}

struct Comparison {
    groups: [Vec<usize>; 2],
    contrast: Contrast,
}

pub fn find(counts: &[Count], is_ordered: bool) -> Trends {
    let all = grouped(counts, |it| (it.series.as_deref(), it.measure.as_str()));
    let all: Vec<_> =
        all.into_iter().map(|((agent, measure), counts)| Series::new(agent, measure, is_ordered, counts)).collect();
    let first: Vec<_> = all.iter().map(|it| it.compare(&Vec::from_iter(0..it.names.len()))).collect();
    // A measure that never failed can raise no alarm.
    let may_alarm = all.iter().zip(&first).filter(|(it, _)| it.cells.iter().any(|cell| cell.failures > 0.0));
    let comparisons = may_alarm.flat_map(|(_, first)| first).filter(|it| it.has_enough_sessions()).count();
    let z = critical_value(FALSE_ALARMS / comparisons.max(1) as f64);
    let mut rows = Vec::new();
    for (series, first) in all.iter().zip(&first) {
        let mut changes = series.changes(first, z);
        if changes.is_empty() {
            let fewest = |it: &Comparison| it.contrast.sides[0].sessions.min(it.contrast.sides[1].sessions);
            changes.extend(first.iter().max_by_key(|it| fewest(it)).map(|it| series.trend(it, z)));
        }
        rows.extend(changes);
    }
    rows.sort_by_key(|it| it.verdict);
    Trends { rows, comparisons }
}

impl Comparison {
    fn has_enough_sessions(&self) -> bool {
        self.contrast.sides.iter().all(|side| side.sessions >= MIN_SESSIONS)
    }

    /// Above 1, the interval leaves out zero.
    fn strength(&self, z: f64) -> f64 {
        if self.has_enough_sessions() { self.contrast.difference.abs() / self.contrast.margin(z) } else { 0.0 }
    }
}

impl<'a> Series<'a> {
    fn new(agent: Option<&'a str>, measure: &'a str, is_ordered: bool, mut counts: Vec<&'a Count>) -> Self {
        counts.sort_by_key(|it| (&it.session_id, &it.work));
        let groups = grouped(counts.iter().copied(), |it| it.name.as_str());
        let mut names: Vec<&str> = groups.keys().copied().collect();
        if is_ordered {
            names.sort_by_cached_key(|name| numbers_in(name));
        } else {
            names.sort_by_cached_key(|name| groups[name].iter().filter_map(|it| it.began).min());
        }
        let places: BTreeMap<_, _> = names.iter().copied().zip(0..).collect();
        let (mut works, mut cells) = (BTreeMap::new(), Vec::new());
        for (session, counts) in counts.chunk_by(|one, other| one.session_id == other.session_id).enumerate() {
            for count in counts {
                let next = works.len();
                let (group, work) = (places[count.name.as_str()], *works.entry(&count.work).or_insert(next));
                cells.push(Cell { session, group, work, failures: count.failures as f64, calls: count.calls as f64 });
            }
        }
        Self { agent, measure, is_ordered, names, cells, kinds_of_work: works.len() }
    }

    /// With an order, all groups before a point meet the next one, and all later ones. Without, each meets all the others.
    fn compare(&self, groups: &[usize]) -> Vec<Comparison> {
        let count = groups.len();
        let mut seconds: Vec<Range<usize>> = match (self.is_ordered, count) {
            (true, _) | (false, 2) => (1..count).flat_map(|point| [point..point + 1, point..count]).collect(),
            (false, _) => (0..count).map(|one| one..one + 1).collect(),
        };
        seconds.dedup();
        let comparison = |second: Range<usize>| {
            let later = if self.is_ordered { &[] } else { &groups[second.end..] };
            let groups = [[&groups[..second.start], later].concat(), groups[second].to_vec()];
            let mut sides = vec![None; self.names.len()];
            for (side, groups) in groups.iter().enumerate() {
                groups.iter().for_each(|&group| sides[group] = Some(side));
            }
            Some(Comparison { contrast: Contrast::of(&self.cells, self.kinds_of_work, &sides)?, groups })
        };
        seconds.into_iter().filter_map(comparison).collect()
    }

    /// `comparisons` are all those of some groups. The changes are in the groups' order, if they have one.
    fn changes(&self, comparisons: &[Comparison], z: f64) -> Vec<Trend> {
        let strongest = comparisons.iter().max_by(|one, other| one.strength(z).total_cmp(&other.strength(z)));
        let Some(found) = strongest.filter(|it| it.strength(z) > 1.0) else { return Vec::new() };
        let last = comparisons.iter().flat_map(|it| &it.groups[1]).copied().max().unwrap_or_default();
        let later = if self.is_ordered { Vec::from_iter(found.groups[1][0]..=last) } else { Vec::new() };
        let [before, after] = [&found.groups[0], &later].map(|groups| self.changes(&self.compare(groups), z));
        before.into_iter().chain([self.trend(found, z)]).chain(after).collect()
    }

    fn trend(&self, comparison: &Comparison, z: f64) -> Trend {
        let Comparison { groups, contrast } = comparison;
        let [before, after] = [0, 1].map(|side| Side {
            groups: groups[side].iter().map(|&group| self.names[group].to_owned()).collect(),
            sessions: contrast.sides[side].sessions,
            opportunities: contrast.sides[side].calls as u64,
            failures: contrast.sides[side].failures as u64,
            rate: rounded(contrast.sides[side].rate),
        });
        let bound = |sign: f64| Some(rounded((contrast.difference + sign * contrast.margin(z)).clamp(-1.0, 1.0)));
        let difference = Estimate { low: bound(-1.0), high: bound(1.0), ..Estimate::point(contrast.difference) };
        let from = before.groups.last().filter(|_| self.is_ordered || before.groups.len() == 1);
        Trend {
            measure: self.measure.to_owned(),
            agent: self.agent.map(str::to_owned),
            from: from.map_or("others", String::as_str).to_owned(),
            to: after.groups[0].clone(),
            before,
            after,
            difference: comparison.has_enough_sessions().then_some(difference),
            verdict: match comparison.strength(z) > 1.0 {
                true if contrast.difference > 0.0 => Verdict::Worse,
                true => Verdict::Better,
                false if comparison.has_enough_sessions() => Verdict::NoMeasurableChange,
                false => Verdict::NotEnoughData,
            },
        }
    }
}

/// Orders dates and versions, so that 2.1.9 comes before 2.1.10, and `2.2.0-beta.1` before 2.2.0.
fn numbers_in(name: &str) -> (Vec<u64>, bool, Vec<u64>) {
    let numbers = |text: &str| text.split(|it: char| !it.is_ascii_digit()).filter_map(|it| it.parse().ok()).collect();
    let name = name.trim_start_matches(|it: char| !it.is_ascii_digit());
    let (release, preview) = name.split_at(name.find(char::is_alphabetic).unwrap_or(name.len()));
    (numbers(release), preview.is_empty(), numbers(preview))
}
