//! The controller's rules, and what each says.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Rule {
    Debug,
    Tighten,
    Plan,
    ChangeApproach,
    Compact,
    Replan,
    Stop,
    SuggestLoosening,
    Budget,
}

impl Rule {
    pub const ALL: [Self; 9] = [
        Self::Debug,
        Self::Tighten,
        Self::Plan,
        Self::ChangeApproach,
        Self::Compact,
        Self::Replan,
        Self::Stop,
        Self::SuggestLoosening,
        Self::Budget,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Debug => "debug",
            Self::Tighten => "tighten",
            Self::Plan => "plan",
            Self::ChangeApproach => "change_approach",
            Self::Compact => "compact",
            Self::Replan => "replan",
            Self::Stop => "stop",
            Self::SuggestLoosening => "suggest_loosening",
            Self::Budget => "budget",
        }
    }

    pub fn named(typed: &str) -> Option<Self> {
        let name = typed.trim().to_lowercase().replace([' ', '-'], "_");
        Self::ALL.into_iter().find(|rule| rule.name() == name)
    }
}

pub fn text(rule: Rule, thresholds: &BTreeMap<String, f64>, handoff: &str) -> String {
    let limit = |name: &str| thresholds.get(name).copied().unwrap_or_default();
    let percent = |name| (limit(name) * 100.0).round();
    let advice = match rule {
        Rule::Debug => "Tests fail after a change to the source. Find the cause before you change more.".to_owned(),
        Rule::Tighten => format!(
            "{} recent calls were refused. Do not look for a way around; work with what is allowed, or ask the user.",
            limit("denials")
        ),
        Rule::Plan => format!(
            "The same call has given the same result {} times, and nothing has changed. Make a plan before you go on.",
            limit("repeats")
        ),
        Rule::ChangeApproach => {
            format!("{} calls have timed out. Run less at once, or run it in the background.", limit("timeouts"))
        }
        Rule::Compact => format!(
            "The context is {}% full or more. Finish the present piece of work, and write down what must not be lost.",
            percent("context_share")
        ),
        Rule::Replan => format!(
            "Fewer than {}% of the recent calls have worked. Step back, and plan again.",
            percent("success_share")
        ),
        Rule::Stop => format!("This turn has taken {} steps. Stop, and report to the user.", limit("budget_steps")),
        Rule::SuggestLoosening => {
            return format!(
                "{} calls in a row have worked. If you keep approving the same ones, `failstream review` may have rules for them.",
                limit("successes")
            );
        }
        Rule::Budget => String::new(),
    };
    advice + handoff
}

pub fn over_budget(usd: f64, budget: f64) -> String {
    format!(
        "This session has cost ${usd:.2} at list prices, which is past its budget of ${budget:.2}. \
         Stop, and report to the user what is done and what is left."
    )
}
