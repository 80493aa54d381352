//! Which rules of a replayed controller would be worth running live.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Group, Share};

/// Each rule, its threshold in the `controller` view, and two other values to try.
pub const RULES: [(&str, &str, [f64; 2]); 8] = [
    ("debug", "test_failures", [2.0, 3.0]),
    ("tighten", "denials", [2.0, 5.0]),
    ("plan", "repeats", [2.0, 4.0]),
    ("change_approach", "timeouts", [1.0, 2.0]),
    ("compact", "context_share", [0.6, 0.9]),
    ("replan", "success_share", [0.65, 0.8]),
    ("stop", "budget_steps", [50.0, 200.0]),
    ("suggest_loosening", "successes", [15.0, 60.0]),
];
/// A rule is worth running if it foretells this many times the usual waste,
const MIN_WASTE_RATIO: f64 = 2.0;
/// and the agent gets out by itself less often than this.
const MAX_RECOVERY: f64 = 2.0 / 3.0;

/// A row of the `controller_outcomes` view.
#[derive(Debug, Deserialize)]
pub struct Firing {
    pub rule: String,
    pub session_id: String,
    pub thread_id: String,
    pub step: u64,
    later_steps: u64,
    wasted_steps: u64,
    recovered: bool,
}

#[derive(Debug, Serialize)]
pub struct Trial {
    pub rule: &'static str,
    pub threshold: String,
    pub value: f64,
    pub is_configured: bool,
    pub firings: u64,
    pub sessions: u64,
    pub wasted_after: Share,
    /// The share of all steps that were wasted.
    pub usual_waste: f64,
    pub recovered: Share,
    pub advice: Advice,
    /// What the latest firing would have said. Only for the configured value.
    pub handoff: Option<Handoff>,
}

#[derive(Debug, Serialize)]
pub struct Handoff {
    pub session_id: String,
    pub step: u64,
    pub tried: Vec<String>,
    pub failed: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Advice {
    RunLive,
    /// Waste follows, but the agent mostly gets out by itself.
    WarnOnly,
    NoNeedShown,
    /// A controller never loosens.
    SuggestOnly,
    NotEnoughData,
}

pub fn trial(
    group: &Group,
    (rule, threshold): (&'static str, &str),
    value: f64,
    firings: &[Firing],
    usual_waste: f64,
) -> Trial {
    let rows = group.own(firings.iter().filter(|it| it.rule == rule), |it| &it.session_id);
    let wasted_after = Share::of(rows.iter().map(|(member, it)| (member.cluster, it.wasted_steps, it.later_steps)));
    let recovered = Share::of(rows.iter().map(|(member, it)| (member.cluster, it.recovered.into(), 1)));
    let advice = match wasted_after.rate.low.zip(recovered.rate.high) {
        _ if rule == "suggest_loosening" => Advice::SuggestOnly,
        None => Advice::NotEnoughData,
        Some((waste, _)) if waste <= MIN_WASTE_RATIO * usual_waste => Advice::NoNeedShown,
        Some((_, recovery)) if recovery < MAX_RECOVERY => Advice::RunLive,
        Some(_) => Advice::WarnOnly,
    };
    Trial {
        rule,
        threshold: format!("controller.{threshold}"),
        value,
        is_configured: false,
        firings: rows.len() as u64,
        sessions: rows.iter().map(|(_, it)| &it.session_id).collect::<BTreeSet<_>>().len() as u64,
        wasted_after,
        usual_waste: crate::rounded(usual_waste),
        recovered,
        advice,
        handoff: None,
    }
}
