//! Mantel and Haenszel's comparisons of two sides within strata.

use std::collections::BTreeMap;

use crate::interval::Cell;

/// Failures and trials of the reference side, then of the other.
pub(crate) type Table = [f64; 4];

/// Gathers counts by cluster and stratum.
pub(crate) fn cells<K: Ord>(rows: impl Iterator<Item = (usize, K, bool, u64, u64)>) -> Vec<Cell<4>> {
    let mut tables: BTreeMap<K, BTreeMap<usize, Table>> = BTreeMap::new();
    for (cluster, stratum, is_other_side, failures, trials) in rows {
        let table = tables.entry(stratum).or_default().entry(cluster).or_default();
        let side = 2 * usize::from(is_other_side);
        table[side] += failures as f64;
        table[side + 1] += trials as f64;
    }
    // A stratum with one side compares nothing.
    let compared = tables.into_values().filter(|it| [1, 3].iter().all(|&side| it.values().any(|it| it[side] > 0.0)));
    let cells = compared.enumerate().flat_map(|(stratum, clusters)| {
        clusters.into_iter().map(move |(cluster, counts)| Cell { cluster, stratum, counts })
    });
    cells.collect()
}

pub(crate) fn sum(strata: &[Table], term: impl Fn(Table) -> f64) -> f64 {
    strata.iter().filter(|it| it[1] > 0.0 && it[3] > 0.0).map(|&table| term(table)).sum()
}

pub(crate) fn rate_ratio(strata: &[Table]) -> f64 {
    sum(strata, |[_, n0, f1, n1]| f1 * n0 / (n0 + n1)) / sum(strata, |[f0, n0, _, n1]| f0 * n1 / (n0 + n1))
}

pub(crate) fn rate_difference(strata: &[Table]) -> f64 {
    excess(strata) / sum(strata, |[_, n0, _, n1]| n0 * n1 / (n0 + n1))
}

/// The Cochran-Mantel-Haenszel statistic in standard errors, with the continuity correction.
pub(crate) fn standard_errors(strata: &[Table]) -> f64 {
    let variance = sum(strata, |[f0, n0, f1, n1]| {
        let (failures, trials) = (f0 + f1, n0 + n1);
        n0 * n1 * failures * (trials - failures) / (trials * trials * (trials - 1.0))
    });
    (excess(strata).abs() - 0.5).max(0.0) / variance.sqrt()
}

fn excess(strata: &[Table]) -> f64 {
    sum(strata, |[f0, n0, f1, n1]| (f1 * n0 - f0 * n1) / (n0 + n1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shift_between_strata_is_no_effect_within_them() {
        let strata = [[1.0, 100.0, 0.1, 10.0], [2.0, 10.0, 20.0, 100.0]];
        assert!((rate_ratio(&strata) - 1.0).abs() < 1e-9 && rate_difference(&strata).abs() < 1e-9);
        assert!(rate_ratio(&[[3.0, 110.0, 20.1, 110.0]]) > 6.0);
    }

    #[test]
    fn the_statistic_is_the_published_one() {
        // The penicillin example of R's `mantelhaen.test`, which gives a chi-square of 3.9286.
        let rabbits = [[0., 5., 0., 6.], [0., 6., 3., 6.], [2., 6., 6., 6.], [6., 6., 5., 6.], [5., 5., 2., 2.]];
        assert_eq!(format!("{:.4}", standard_errors(&rabbits).powi(2)), "3.9286");
    }
}
