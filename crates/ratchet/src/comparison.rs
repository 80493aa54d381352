//! Whether a failure rate changed.

use failstream_study::wilson;
use serde::{Deserialize, Serialize};

/// With fewer on a side, no verdict is given.
const MIN_OPPORTUNITIES: u64 = 3;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub opportunities: u64,
    pub failures: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Helped,
    NoMeasurableEffect,
    Worse,
    NotEnoughData,
}

/// The rate after less the rate before, with its 95% interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

impl Tally {
    fn rate(self) -> f64 {
        self.failures as f64 / self.opportunities as f64
    }

    fn interval(self) -> (f64, f64) {
        wilson(self.rate(), self.opportunities as f64)
    }
}

/// Newcombe's hybrid score interval, which holds up at small counts and at rates of 0 and 1.
pub(crate) fn compare(before: Tally, after: Tally) -> (Verdict, Option<Difference>) {
    if before.opportunities.min(after.opportunities) < MIN_OPPORTUNITIES {
        return (Verdict::NotEnoughData, None);
    }
    let ((before_low, before_high), (after_low, after_high)) = (before.interval(), after.interval());
    let estimate = after.rate() - before.rate();
    let low = estimate - (after.rate() - after_low).hypot(before_high - before.rate());
    let high = estimate + (after_high - after.rate()).hypot(before.rate() - before_low);
    let verdict = if high < 0.0 {
        Verdict::Helped
    } else if low > 0.0 {
        Verdict::Worse
    } else if low <= -before.rate() {
        // The data fit a complete cure as well as no change.
        Verdict::NotEnoughData
    } else {
        Verdict::NoMeasurableEffect
    };
    (verdict, Some(Difference { estimate, low, high }))
}

#[cfg(test)]
mod tests {
    use super::*;

    const RUNS: usize = 4000;

    fn tally(failures: u64, opportunities: u64) -> Tally {
        Tally { opportunities, failures }
    }

    /// The shares of simulated histories that get `verdict`, and whose interval holds the truth.
    fn simulate(sessions: u64, rates: [f64; 2], verdict: &[Verdict]) -> (f64, f64) {
        let mut random = fastrand::Rng::with_seed(sessions);
        let (mut given, mut covered) = (0, 0);
        for _ in 0..RUNS {
            let [before, after] = rates.map(|rate| (0..sessions).filter(|_| random.f64() < rate).count() as u64);
            let (found, difference) = compare(tally(before, sessions), tally(after, sessions));
            let Difference { low, high, .. } = difference.unwrap();
            given += usize::from(verdict.contains(&found));
            covered += usize::from((low..=high).contains(&(rates[1] - rates[0])));
        }
        (given as f64 / RUNS as f64, covered as f64 / RUNS as f64)
    }

    #[test]
    fn the_interval_is_the_published_one() {
        // Newcombe (1998), Statistics in Medicine 17, table II, method 10: 56/70 less 48/80.
        let Difference { low, high, .. } = compare(tally(48, 80), tally(56, 70)).1.unwrap();
        assert_eq!(format!("{low:.4} {high:.4}"), "0.0524 0.3339");
    }

    #[test]
    fn no_effect_is_called_one_about_once_in_twenty() {
        for (sessions, rate) in [10, 20, 50, 200].into_iter().flat_map(|n| [0.1, 0.3, 0.5, 0.8].map(|rate| (n, rate))) {
            let (false_alarms, _) = simulate(sessions, [rate, rate], &[Verdict::Helped, Verdict::Worse]);
            println!("no effect, {sessions} sessions at {rate}: {false_alarms:.3} false alarms");
            assert!(false_alarms <= 0.07, "{sessions} sessions at {rate}: {false_alarms}");
        }
    }

    #[test]
    fn a_true_effect_is_found_and_its_interval_holds_it() {
        for (sessions, rates, verdict) in [
            (20, [0.7, 0.1], Verdict::Helped),
            (50, [0.6, 0.2], Verdict::Helped),
            (200, [0.3, 0.1], Verdict::Helped),
            (50, [0.2, 0.6], Verdict::Worse),
        ] {
            let (found, covered) = simulate(sessions, rates, &[verdict]);
            println!("{rates:?}, {sessions} sessions: {found:.3} found, {covered:.3} covered");
            assert!(found >= 0.95 && covered >= 0.93, "{sessions} sessions at {rates:?}: {found}, {covered}");
        }
    }

    #[test]
    fn little_work_is_no_success() {
        assert_eq!(compare(tally(30, 30), tally(0, 2)).0, Verdict::NotEnoughData);
        assert_eq!(compare(tally(3, 30), tally(0, 5)).0, Verdict::NotEnoughData);
        assert_eq!(compare(tally(3, 3), tally(0, 3)).0, Verdict::Helped);
        assert_eq!(compare(tally(15, 30), tally(14, 30)).0, Verdict::NoMeasurableEffect);
    }
}
