//! The difference between the failure rates of two sets of sessions, within each kind of work.

use std::f64::consts::SQRT_2;

use crate::strata::{Table, rate_difference, sum};

/// One session's calls in one kind of work.
#[derive(Debug, Clone, Copy)]
pub struct Cell {
    pub session: usize,
    pub group: usize,
    pub work: usize,
    pub failures: f64,
    pub calls: f64,
}

/// Of the work that both sides did.
#[derive(Debug, Clone, Copy, Default)]
pub struct Totals {
    pub sessions: u64,
    pub failures: f64,
    pub calls: f64,
    /// With each kind of work weighed alike on both sides.
    pub rate: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Contrast {
    pub sides: [Totals; 2],
    /// Mantel and Haenszel's: the second side less the first.
    pub difference: f64,
    weight: f64,
    /// Of the difference times its weight.
    variance: f64,
}

impl Contrast {
    /// `cells` are in the order of their sessions, and `sides` gives the side of each group. None if the sides share no work.
    pub fn of(cells: &[Cell], kinds_of_work: usize, sides: &[Option<usize>]) -> Option<Self> {
        let mut strata: Vec<Table> = vec![[0.0; 4]; kinds_of_work];
        for cell in cells {
            if let Some(side) = sides[cell.group] {
                strata[cell.work][2 * side] += cell.failures;
                strata[cell.work][2 * side + 1] += cell.calls;
            }
        }
        let weight = Some(sum(&strata, |[_, n0, _, n1]| n0 * n1 / (n0 + n1))).filter(|&it| it > 0.0)?;
        let rates =
            [sum(&strata, |[f0, n0, _, n1]| f0 * n1 / (n0 + n1)), sum(&strata, |[_, n0, f1, n1]| f1 * n0 / (n0 + n1))];
        let mut totals = rates.map(|rate| Totals { rate: rate / weight, ..Totals::default() });
        let (mut by_session, mut spread, mut independent_spread) = (0.0, 0.0, 0.0);
        for session in cells.chunk_by(|one, other| one.session == other.session) {
            let Some(side) = sides[session[0].group] else { continue };
            let (mut pull, mut surplus, calls_before) = (0.0, 0.0, totals[side].calls);
            for cell in session.iter().filter(|it| strata[it.work][1] > 0.0 && strata[it.work][3] > 0.0) {
                let [f0, n0, f1, n1] = strata[cell.work];
                let (calls, rate) = (n0 + n1, (f0 + f1) / (n0 + n1));
                // A session draws the common rate towards its own, which would hide how far off it is.
                let residual = (cell.failures - cell.calls * rate) / (1.0 - cell.calls / calls).sqrt();
                pull += residual * [n1, n0][side] / calls;
                surplus += residual;
                independent_spread += cell.calls * rate * (1.0 - rate);
                totals[side].failures += cell.failures;
                totals[side].calls += cell.calls;
            }
            totals[side].sessions += u64::from(totals[side].calls > calls_before);
            by_session += pull * pull;
            spread += surplus * surplus;
        }
        // A small side that happens to be calm shows too little spread of its own, so it gets at least that of both together.
        let independent =
            sum(&strata, |[f0, n0, f1, n1]| n0 * n1 * (f0 + f1) * (n0 + n1 - f0 - f1) / (n0 + n1).powi(3));
        let pooled = independent * (spread / independent_spread).max(1.0);
        Some(Self {
            sides: totals,
            difference: rate_difference(&strata),
            weight,
            variance: f64::max(by_session, pooled),
        })
    }

    /// Half of the interval, at `z` standard errors. Wilson's term keeps a few failures, or none, from looking certain.
    pub fn margin(&self, z: f64) -> f64 {
        z * (self.variance + z * z / 4.0).sqrt() / self.weight
    }
}

/// How many standard errors a normal value passes, to either side, with this chance.
pub fn critical_value(chance: f64) -> f64 {
    let halve = |(low, high): (f64, f64), _| {
        let middle = f64::midpoint(low, high);
        if libm::erfc(middle / SQRT_2) > chance { (middle, high) } else { (low, middle) }
    };
    (0..40).fold((0.0, 16.0), halve).1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_critical_values_are_those_of_the_tables() {
        assert_eq!([0.05, 0.001].map(|chance| format!("{:.4}", critical_value(chance))), ["1.9600", "3.2905"]);
    }
}
