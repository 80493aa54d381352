//! What was tried, and what failed. It holds the agent's own words and ours, and nothing of any output.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::facts::{Outcome, TestRun};

const REMEMBERED_CALLS: usize = 8;
/// Of what was tried, and of what failed.
const NAMED_CALLS: usize = 4;

/// The latest different calls, each with how it last failed.
#[derive(Default, Serialize, Deserialize)]
pub struct Trail(VecDeque<(String, Option<String>)>);

impl Trail {
    pub fn add(&mut self, label: &str, outcome: Outcome, tests: Option<TestRun>) {
        let fault = match (outcome, tests) {
            (_, Some(TestRun::Failed)) => Some("tests failed"),
            (Outcome::Error, _) => Some("error"),
            (Outcome::Denied, _) => Some("refused"),
            (Outcome::Timeout, _) => Some("timed out"),
            _ => None,
        };
        self.0.retain(|(known, _)| known != label);
        self.0.push_back((label.to_owned(), fault.map(str::to_owned)));
        self.0.drain(..self.0.len().saturating_sub(REMEMBERED_CALLS));
    }

    /// Sentences, each after a space.
    pub fn summary(&self) -> String {
        let listed = |heading: &str, mut items: Vec<String>| {
            let latest = items.split_off(items.len().saturating_sub(NAMED_CALLS));
            if latest.is_empty() { String::new() } else { format!(" {heading}: {}.", latest.join(", ")) }
        };
        let failed = self.0.iter().filter_map(|(label, fault)| Some(format!("{label} ({})", fault.as_ref()?)));
        listed("Tried", self.0.iter().map(|(label, _)| label.clone()).collect()) + &listed("Failed", failed.collect())
    }
}
