//! `effect` on simulated trials.

use failstream_hook::{Rule, Trial};
use failstream_model::Intervention;
use failstream_ratchet::{Decided, MarkedCall, Standing, Verdict, effect};
use jiff::Timestamp;

use crate::support::Machine;

const RUNS: i64 = 1000;

/// The shares of trials with a verdict of `helped` or `worse`, and with an interval that holds the truth. `rate` is the chance of a
/// failure without the rule, for a session's place from 0 to 1, and the rule adds `change` to it.
fn simulate(sessions: usize, rate: fn(f64) -> f64, change: f64) -> (f64, f64) {
    let (project, mut random) = (Machine::new().project("gemini", &[]), fastrand::Rng::with_seed(15));
    let (mut decided, mut covered) = (0, 0);
    for seed in 0..RUNS {
        let (mut firings, mut marked) = (Vec::new(), Vec::new());
        for number in 0..sessions {
            let session_id = format!("session-{number}");
            let is_withheld = Trial { source: "plan".into(), seed }.withholds(&session_id);
            let has_failed =
                random.f64() < rate(number as f64 / sessions as f64) + if is_withheld { 0.0 } else { change };
            marked.push(MarkedCall {
                call_id: format!("call-{number}"),
                session_id: session_id.clone(),
                session_started_at: None,
                started_at: Timestamp::from_second(1).unwrap(),
                client_version: None,
                model: None,
                marks: Vec::from_iter(has_failed.then(|| "family:test".to_owned())),
                session_nanos: None,
                session_requests: None,
            });
            let [agent, source, action] = ["gemini", "plan", "note"].map(str::to_owned);
            firings.push(Intervention { agent, session_id, native_id: None, at: 0, source, action, is_withheld });
        }
        let standing = Standing {
            at: Timestamp::UNIX_EPOCH,
            who: String::new(),
            proposal: Decided::trial_of(Rule::Plan),
            edits: Some(Vec::new()),
            project: String::new(),
            firings,
            is_stale: false,
        };
        let effect = effect(&standing, &marked, &project);
        decided += i32::from(matches!(effect.verdict, Verdict::Helped | Verdict::Worse));
        covered += i32::from(effect.difference.is_some_and(|it| (it.low..=it.high).contains(&change)));
    }
    (f64::from(decided) / RUNS as f64, f64::from(covered) / RUNS as f64)
}

#[test]
fn a_trial_is_right_at_the_rate_that_its_interval_claims() {
    let steady: fn(f64) -> f64 = |_| 0.5;
    let falling: fn(f64) -> f64 = |time| 0.9 - 0.6 * time;
    for (name, rate) in [("steady", steady), ("falling", falling)] {
        for (sessions, change) in [(40, 0.0), (200, 0.0), (40, -0.3), (200, -0.3)] {
            let (decided, covered) = simulate(sessions, rate, change);
            println!(
                "{name} rate, {sessions} sessions, effect {change}: {decided:.3} with a verdict, {covered:.3} covered"
            );
            assert!((0.925..=0.975).contains(&covered), "{name} {sessions} {change}: {covered}");
            assert!(if change == 0.0 { decided <= 0.075 } else { sessions < 200 || decided > 0.95 }, "{decided}");
        }
    }
}
