//! Whether the cost of a request changed. Sessions are the units, since a session's requests depend on each other.

use serde::{Deserialize, Serialize};

use crate::comparison::Verdict;
use crate::evidence::Usd;

const MIN_SESSIONS: usize = 3;
/// A change of this share or less is not worth telling from none.
const NEGLIGIBLE: f64 = 0.1;

/// The mean cost of a request on each side, and the 95% interval of the change.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct CostChange {
    pub before: Usd,
    pub after: Usd,
    pub low: Usd,
    pub high: Usd,
}

/// A session's cost in billionths of a dollar, and its requests.
pub(crate) type SessionCost = (f64, f64);

/// The cost of all sessions over their requests, and the variance of that ratio.
fn ratio(sessions: &[SessionCost]) -> (f64, f64) {
    let (count, requests) = (sessions.len() as f64, sessions.iter().map(|it| it.1).sum::<f64>());
    let mean = sessions.iter().map(|it| it.0).sum::<f64>() / requests;
    let squares: f64 = sessions.iter().map(|(cost, own)| (cost - mean * own).powi(2)).sum();
    (mean, squares * count / (count - 1.0) / requests.powi(2))
}

pub(crate) fn compare(before: &[SessionCost], after: &[SessionCost]) -> (Verdict, Option<CostChange>) {
    let fewer = before.len().min(after.len());
    if fewer < MIN_SESSIONS {
        return (Verdict::NotEnoughData, None);
    }
    let ((before, before_variance), (after, after_variance)) = (ratio(before), ratio(after));
    // Within 5% of Student's t from two degrees of freedom up.
    let freedom = (fewer - 1) as f64;
    let margin = (1.96 + 2.4 / freedom + 4.5 / freedom.powi(2)) * (before_variance + after_variance).sqrt();
    let (low, high) = (after - before - margin, after - before + margin);
    let verdict = match () {
        () if high < 0.0 => Verdict::Helped,
        () if low > 0.0 => Verdict::Worse,
        () if low < -NEGLIGIBLE * before => Verdict::NotEnoughData,
        () => Verdict::NoMeasurableEffect,
    };
    let [before, after, low, high] = [before, after, low, high].map(Usd::from_nanos);
    (verdict, Some(CostChange { before, after, low, high }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sessions(costs: &[f64]) -> Vec<SessionCost> {
        costs.iter().map(|&cost| (cost * 1e6, 10.0)).collect()
    }

    #[test]
    fn a_verdict_needs_a_change_beyond_the_spread_of_the_sessions() {
        let before = sessions(&[100.0, 102.0, 98.0, 101.0]);
        let verdict = |after: &[f64]| compare(&before, &sessions(after)).0;
        assert_eq!(verdict(&[60.0, 62.0, 58.0]), Verdict::Helped);
        assert_eq!(verdict(&[160.0, 162.0, 158.0]), Verdict::Worse);
        assert_eq!(verdict(&[100.0, 101.0, 99.0]), Verdict::NoMeasurableEffect);
        assert_eq!(verdict(&[20.0, 150.0, 60.0]), Verdict::NotEnoughData);
        assert_eq!(verdict(&[60.0, 62.0]), Verdict::NotEnoughData);
    }
}
