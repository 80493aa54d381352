//! Whether the data support a category.

use serde::Serialize;

use crate::Share;
use crate::chance::Chance;
use crate::frequency::Frequency;

/// The thresholds of the `study_frequency` view.
#[derive(Debug, Clone, Copy)]
pub struct Rules {
    pub min_sessions: f64,
    pub min_cases: f64,
    pub rare_share: f64,
    pub min_share: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Supported,
    Rare,
    NoBetterThanChance,
    NotEnoughData,
}

#[derive(Debug, Serialize)]
pub struct Ruling {
    pub group: String,
    pub category: String,
    pub verdict: Verdict,
    pub reason: String,
    pub sessions: Share,
}

/// `chance` is None for a category that does not rest on the order of the calls. `average` is what the failure rates of
/// all sessions together say of decay, which can show where no single session does.
pub fn of(frequency: &Frequency, chance: Option<&Chance>, average: Option<(bool, String)>, rules: Rules) -> Ruling {
    let sessions = frequency.sessions;
    let percent = |share: f64| format!("{}%", crate::rounded(100.0 * share));
    let is_chance = chance.is_some_and(|chance| !chance.beats_chance);
    let (mut verdict, mut reason) = match (sessions.rate.low, sessions.rate.high) {
        _ if (sessions.whole as f64) < rules.min_sessions => {
            (Verdict::NotEnoughData, format!("fewer than {} sessions could show it", rules.min_sessions))
        }
        _ if is_chance && sessions.part as f64 >= rules.min_cases => {
            (Verdict::NoBetterThanChance, "shuffled calls can show it as often".to_owned())
        }
        (_, Some(high)) if high < rules.rare_share => {
            (Verdict::Rare, format!("found in under {} of sessions", percent(rules.rare_share)))
        }
        (Some(low), _) if low >= rules.min_share && !is_chance => {
            let beyond = if chance.is_some() { ", and beyond chance" } else { "" };
            (Verdict::Supported, format!("found in over {} of sessions{beyond}", percent(rules.min_share)))
        }
        (None, _) => (Verdict::NotEnoughData, "too few projects or tasks to resample".to_owned()),
        _ => {
            (Verdict::NotEnoughData, format!("its share of sessions may be under or over {}", percent(rules.min_share)))
        }
    };
    match average {
        Some((true, why)) if verdict != Verdict::Supported => {
            (verdict, reason) = (Verdict::Supported, format!("few single sessions stand out, but {why}"));
        }
        Some((_, why)) => reason = format!("{reason}; {why}"),
        None => {}
    }
    Ruling { group: frequency.group.clone(), category: frequency.category.clone(), verdict, reason, sessions }
}
