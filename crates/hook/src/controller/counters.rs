//! The running totals that stand in for the windows of `controller.sql`.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::Rule;
use super::step::Done;
use crate::facts::{Outcome, TestRun};
use crate::trail::Trail;

/// Of different calls with no change between them.
const MAX_ATTEMPTS: usize = 200;
const MAX_RECENT_STEPS: usize = 1000;

#[derive(Default, Serialize, Deserialize)]
pub struct Counters {
    step: u64,
    turn: u64,
    turn_steps: u64,
    /// The successes, failures and refusals of each.
    recent: VecDeque<[u64; 3]>,
    timeouts: u64,
    streak: u64,
    failing_runs: u64,
    last_write: Option<u64>,
    most_tokens: i64,
    /// The rules whose condition held at the last step.
    holding: Vec<Rule>,
    attempts: VecDeque<Attempt>,
    pub tried: Trail,
    last_call_id: Option<String>,
}

/// A call's input and output, the steps that have made it, and the last of them.
#[derive(Serialize, Deserialize)]
struct Attempt(i64, i64, u64, u64);

impl Counters {
    pub fn hear_message(&mut self) {
        self.attempts.clear();
    }

    pub fn start_turn(&mut self) {
        self.turn_steps = 0;
        self.hear_message();
    }

    pub fn last_call_id(&self) -> Option<&String> {
        self.last_call_id.as_ref()
    }

    /// Gives the rules that fire. `context` is the request's tokens, and its window if that is known.
    pub fn add_step(
        &mut self,
        calls: &[Done],
        turn: u64,
        context: Option<(i64, Option<i64>)>,
        thresholds: &BTreeMap<String, f64>,
    ) -> Vec<Rule> {
        let limit = |name: &str| thresholds.get(name).copied().unwrap_or(f64::NAN);
        let count = |is_one: &dyn Fn(&Done) -> bool| calls.iter().filter(|call| is_one(call)).count() as u64;
        let with = |outcome| count(&|call| call.outcome == outcome);
        let (successes, failures, timeouts) = (with(Outcome::Ok), count(&Done::has_failed), with(Outcome::Timeout));
        let ran = |run| calls.iter().any(|call| call.tests == Some(run));

        self.step += 1;
        self.turn_steps = if std::mem::replace(&mut self.turn, turn) == turn { self.turn_steps + 1 } else { 1 };
        self.recent.push_back([successes, failures, with(Outcome::Denied)]);
        self.recent.drain(..self.recent.len().saturating_sub((limit("recent_steps") as usize).min(MAX_RECENT_STEPS)));
        self.timeouts += timeouts;
        self.streak = if failures == 0 { self.streak + successes } else { 0 };
        self.failing_runs = if ran(TestRun::Passed) { 0 } else { self.failing_runs } + u64::from(ran(TestRun::Failed));
        self.last_write = calls.iter().any(|call| call.wrote_source).then_some(self.step).or(self.last_write);
        self.most_tokens = self.most_tokens.max(context.map_or(0, |(tokens, _)| tokens));
        self.last_call_id = calls.last().and_then(|call| call.id.clone());
        let repeats = calls.iter().filter_map(|call| self.remember(call)).max().unwrap_or(1);

        let recent = |column: usize| self.recent.iter().map(|step| step[column]).sum::<u64>() as f64;
        let assumed_window = Some(limit("window_tokens")).filter(|window| self.most_tokens as f64 <= *window);
        let is_full = context.is_some_and(|(tokens, window)| {
            window.map(|it| it as f64).or(assumed_window).is_some_and(|it| tokens as f64 >= limit("context_share") * it)
        });
        let is_failing =
            self.step as f64 > limit("recent_steps") && recent(0) < limit("success_share") * (recent(0) + recent(1));
        let conditions =
            [(Rule::Tighten, recent(2) >= limit("denials")), (Rule::Compact, is_full), (Rule::Replan, is_failing)];
        let holding = conditions.into_iter().filter_map(|(rule, holds)| holds.then_some(rule)).collect();
        let held = std::mem::replace(&mut self.holding, holding);

        let follows_write = self.last_write.is_some_and(|step| ((self.step - step) as f64) < limit("recent_steps"));
        let passes =
            |total: u64, added: u64, name| total as f64 >= limit(name) && ((total - added) as f64) < limit(name);
        let events = [
            (Rule::Debug, ran(TestRun::Failed) && self.failing_runs as f64 == limit("test_failures") && follows_write),
            (Rule::Plan, repeats as f64 == limit("repeats")),
            (Rule::ChangeApproach, passes(self.timeouts, timeouts, "timeouts")),
            (Rule::Stop, self.turn_steps as f64 == limit("budget_steps")),
            (Rule::SuggestLoosening, failures == 0 && passes(self.streak, successes, "successes")),
        ];
        let begun = self.holding.iter().copied().filter(|rule| !held.contains(rule));
        events.into_iter().filter_map(|(rule, fires)| fires.then_some(rule)).chain(begun).collect()
    }

    /// Gives the steps that have made this call with this result, and no change between.
    fn remember(&mut self, call: &Done) -> Option<u64> {
        self.tried.add(&call.label, call.outcome, call.tests);
        self.attempts.retain(|attempt| !call.is_change || attempt.0 == call.input_hash);
        let key = (call.input_hash, call.output_hash?);
        let place = self.attempts.iter().position(|attempt| (attempt.0, attempt.1) == key);
        let Attempt(.., steps, last) =
            place.and_then(|place| self.attempts.remove(place)).unwrap_or(Attempt(0, 0, 0, 0));
        let steps = steps + u64::from(last != self.step);
        self.attempts.push_back(Attempt(key.0, key.1, steps, self.step));
        self.attempts.drain(..self.attempts.len().saturating_sub(MAX_ATTEMPTS));
        Some(steps)
    }
}
