//! The calls behind a proposal, and what they cost.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

const EXAMPLES: usize = 3;

/// A stored call with its cost: a row of the `incidents` view.
#[derive(Debug, Clone, Deserialize)]
pub struct Incident {
    #[serde(flatten)]
    pub call: Example,
    pub agent: String,
    pub project: String,
    pub step_id: String,
    pub duration_ms: Option<u64>,
    pub tokens: Option<u64>,
    /// What its step added to the bill, in billionths of a dollar.
    pub step_nanos: Option<u64>,
    /// What sparing the call's step is worth, in millionths of a dollar; less for older calls.
    pub worth: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub sessions: u64,
    /// The distinct `person` tags of those sessions. None if they have none.
    pub people: Option<u64>,
    pub calls: u64,
    pub first_seen: Option<Timestamp>,
    pub last_seen: Option<Timestamp>,
    /// The newest calls, each from another session; failed ones first.
    pub examples: Vec<Example>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Example {
    pub session_id: String,
    pub call_id: String,
    pub started_at: Option<Timestamp>,
    pub tool: String,
    pub target: Option<String>,
    pub command: Option<String>,
    pub outcome: String,
    pub cause: Option<String>,
    pub error: Option<String>,
    pub person_said: Option<String>,
    pub source_path: Option<String>,
    pub source_line: Option<u64>,
}

/// What a change would have spared. None is unknown, or not claimed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Savings {
    pub steps: Option<u64>,
    pub seconds: Option<u64>,
    pub tokens: Option<u64>,
    pub prompts: Option<u64>,
    /// At list prices.
    pub usd: Option<Usd>,
    /// The range of a `trim`.
    pub usd_low: Option<Usd>,
    pub usd_high: Option<Usd>,
}

/// Dollars, held as whole millionths, so that sums and copies are exact.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "f64", into = "f64")]
pub struct Usd(i64);

impl Usd {
    pub(crate) fn from_nanos(nanos: f64) -> Self {
        Self::from(nanos / 1e9)
    }
}

impl From<f64> for Usd {
    fn from(dollars: f64) -> Self {
        Self((dollars * 1e6).round() as i64)
    }
}

impl From<Usd> for f64 {
    fn from(usd: Usd) -> Self {
        usd.0 as f64 / 1e6
    }
}

impl Evidence {
    pub fn of(incidents: &[&Incident]) -> Self {
        let calls = || incidents.iter().map(|it| &it.call);
        let mut by_interest: Vec<&Example> = calls().collect();
        by_interest.sort_by_key(|it| (it.outcome == "ok", std::cmp::Reverse(it.started_at), &it.call_id));
        let mut sessions = BTreeSet::new();
        by_interest.retain(|it| sessions.insert(&it.session_id));
        let times = || calls().filter_map(|it| it.started_at);
        Self {
            sessions: sessions.len() as u64,
            people: None,
            calls: calls().map(|it| &it.call_id).collect::<BTreeSet<_>>().len() as u64,
            first_seen: times().min(),
            last_seen: times().max(),
            examples: by_interest.into_iter().take(EXAMPLES).cloned().collect(),
        }
    }

    /// Of evidence from different sessions.
    pub(crate) fn sum(parts: &[&Self]) -> Self {
        // One example of each part comes before the second of any.
        let examples = (0..EXAMPLES).flat_map(|index| parts.iter().filter_map(move |it| it.examples.get(index)));
        Self {
            sessions: parts.iter().map(|it| it.sessions).sum(),
            people: None,
            calls: parts.iter().map(|it| it.calls).sum(),
            first_seen: parts.iter().filter_map(|it| it.first_seen).min(),
            last_seen: parts.iter().filter_map(|it| it.last_seen).max(),
            examples: examples.take(EXAMPLES).cloned().collect(),
        }
    }
}

impl Savings {
    pub(crate) fn sum(parts: &[&Self]) -> Self {
        let sum =
            |amount: fn(&Self) -> Option<u64>| parts.iter().filter_map(|it| amount(it)).reduce(u64::saturating_add);
        let usd = |amount: fn(&Self) -> Option<Usd>| {
            parts.iter().filter_map(|it| amount(it)).reduce(|one, other| Usd(one.0.saturating_add(other.0)))
        };
        Self {
            steps: sum(|it| it.steps),
            seconds: sum(|it| it.seconds),
            tokens: sum(|it| it.tokens),
            prompts: sum(|it| it.prompts),
            usd: usd(|it| it.usd),
            usd_low: usd(|it| it.usd_low),
            usd_high: usd(|it| it.usd_high),
        }
    }

    /// The cost of the steps that made these calls.
    pub fn of(incidents: &[&Incident]) -> Self {
        Self {
            steps: sum_over_steps(incidents, |_| Some(1)),
            seconds: sum_over_steps(incidents, |it| it.duration_ms).map(|ms| ms.saturating_add(500) / 1000),
            tokens: sum_over_steps(incidents, |it| it.tokens),
            usd: sum_over_steps(incidents, |it| it.step_nanos)
                .or(incidents.is_empty().then_some(0))
                .map(|it| Usd::from_nanos(it as f64)),
            ..Self::default()
        }
    }
}

pub(crate) fn worth(incidents: &[&Incident]) -> u64 {
    sum_over_steps(incidents, |it| Some(it.worth)).unwrap_or(0)
}

/// The calls of one step run side by side and share its tokens, so the step counts once.
fn sum_over_steps(incidents: &[&Incident], amount: impl Fn(&Incident) -> Option<u64>) -> Option<u64> {
    let mut steps: BTreeMap<&str, Option<u64>> = BTreeMap::new();
    for incident in incidents {
        let most = steps.entry(&incident.step_id).or_default();
        *most = amount(incident).max(*most);
    }
    steps.into_values().flatten().reduce(u64::saturating_add)
}
