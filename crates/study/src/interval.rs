//! 95% intervals that resample whole clusters, since the calls of a session are not independent.

use serde::Serialize;

use crate::{grouped, rounded};

/// The normal quantile of a two-sided 95% interval.
pub(crate) const Z: f64 = 1.959_964;
/// Fewer cannot show how clusters vary.
pub(crate) const MIN_CLUSTERS: usize = 10;
const RESAMPLES: usize = 1000;
const SEED: u64 = 1;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Estimate {
    pub estimate: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Share {
    pub part: u64,
    pub whole: u64,
    #[serde(flatten)]
    pub rate: Estimate,
}

/// Counts that one cluster adds to one stratum.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cell<const N: usize> {
    pub cluster: usize,
    pub stratum: usize,
    pub counts: [f64; N],
}

/// Wilson's score interval, for independent cases.
pub fn wilson(rate: f64, cases: f64) -> (f64, f64) {
    let centre = rate + Z * Z / (2.0 * cases);
    let margin = Z * (rate * (1.0 - rate) / cases + Z * Z / (4.0 * cases * cases)).sqrt();
    let scale = 1.0 + Z * Z / cases;
    ((centre - margin) / scale, (centre + margin) / scale)
}

impl Estimate {
    pub(crate) fn point(estimate: f64) -> Self {
        Self { estimate: estimate.is_finite().then(|| rounded(estimate)), ..Self::default() }
    }

    /// A statistic of the strata's totals, with its percentile interval.
    pub(crate) fn resampled<const N: usize>(cells: &[Cell<N>], statistic: impl Fn(&[[f64; N]]) -> f64) -> Self {
        let clusters: Vec<_> = grouped(cells, |cell| cell.cluster).into_values().collect();
        let point = Self::point(statistic(&totals(cells)));
        if clusters.len() < MIN_CLUSTERS || point.estimate.is_none() {
            return point;
        }
        let mut random = fastrand::Rng::with_seed(SEED);
        let mut strata = totals(cells);
        let resample = |_| {
            strata.fill([0.0; N]);
            for _ in 0..clusters.len() {
                add(&mut strata, clusters[random.u64(..clusters.len() as u64) as usize].iter().copied());
            }
            statistic(&strata)
        };
        let mut values: Vec<f64> = (0..RESAMPLES).map(resample).filter(|value| !value.is_nan()).collect();
        values.sort_by(f64::total_cmp);
        let tail = values.len() / 40;
        let bound = |value: Option<&f64>| value.filter(|value| value.is_finite()).map(|&value| rounded(value));
        Self { low: bound(values.get(tail)), high: bound(values.iter().nth_back(tail)), ..point }
    }

    /// Whether the whole interval lies above `null` or below it.
    pub(crate) fn side_of(self, null: f64) -> Option<std::cmp::Ordering> {
        let (low, high) = (self.low?, self.high.unwrap_or(f64::INFINITY));
        null.clamp(low, high).partial_cmp(&null)
    }
}

pub(crate) fn totals<const N: usize>(cells: &[Cell<N>]) -> Vec<[f64; N]> {
    let mut strata = vec![[0.0; N]; cells.iter().map(|cell| cell.stratum + 1).max().unwrap_or(1)];
    add(&mut strata, cells.iter());
    strata
}

fn add<'a, const N: usize>(strata: &mut [[f64; N]], cells: impl Iterator<Item = &'a Cell<N>>) {
    for cell in cells {
        for (total, count) in strata[cell.stratum].iter_mut().zip(cell.counts) {
            *total += count;
        }
    }
}

impl Share {
    /// From `(cluster, part, whole)`. Resampling cannot see past a sample with no case, so the
    /// interval is never narrower than that of independent cases.
    pub fn of(counts: impl IntoIterator<Item = (usize, u64, u64)>) -> Self {
        let by_cluster = grouped(counts, |it| it.0);
        let cell = |(cluster, counts): (usize, Vec<(usize, u64, u64)>)| {
            let counts = counts.iter().fold([0.0; 2], |sum, it| [sum[0] + it.1 as f64, sum[1] + it.2 as f64]);
            Cell { cluster, stratum: 0, counts }
        };
        let cells: Vec<_> = by_cluster.into_iter().map(cell).filter(|cell| cell.counts[1] > 0.0).collect();
        let [part, whole] = totals(&cells)[0];
        let rate = Estimate::resampled(&cells, |strata| strata[0][0] / strata[0][1]);
        let (low, high) = wilson(part / whole, whole);
        let rate = Estimate {
            low: rate.low.map(|bound| rounded(bound.min(low).max(0.0))),
            high: rate.high.map(|bound| rounded(bound.max(high).min(1.0))),
            ..rate
        };
        Self { part: part as u64, whole: whole as u64, rate }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_holds_the_truth_though_calls_come_in_clusters() {
        let mut random = fastrand::Rng::with_seed(2);
        let (mut held, mut held_if_independent) = (0, 0);
        for _ in 0..400 {
            let session = |cluster| {
                let rate = random.f64() * 0.4;
                (cluster, (0..60).filter(|_| random.f64() < rate).count() as u64, 60)
            };
            let share = Share::of((0..50).map(session).collect::<Vec<_>>());
            held += usize::from(share.rate.side_of(0.2) == Some(std::cmp::Ordering::Equal));
            let (low, high) = wilson(share.rate.estimate.unwrap(), 3000.0);
            held_if_independent += usize::from((low..high).contains(&0.2));
        }
        println!("{held} and {held_if_independent} of 400");
        assert!(held >= 368 && held_if_independent < 280, "{held}, {held_if_independent}");
    }

    #[test]
    fn no_case_is_no_certainty_and_few_clusters_give_no_interval() {
        assert!(Share::of((0..40).map(|cluster| (cluster, 0, 1))).rate.high.unwrap() > 0.08);
        assert_eq!(Share::of((0..9).map(|cluster| (cluster, 1, 4))).rate, Estimate::point(0.25));
        assert_eq!(Share::of([]), Share::default());
    }
}
