//! Made-up teams, with and without a change.

use fastrand::Rng;

use super::*;

const MEASURES: [(&str, f64); 3] = [("edit_failures", 0.08), ("command_failures", 0.2), ("timeouts", 0.004)];

/// `sizes` are the sessions of each group, and `factor` multiplies a group's edit failures. Sessions differ in their length, and in
/// how much fails in them. Later groups do more of the harder work, which is no change.
fn team(random: &mut Rng, sizes: &[usize], factor: impl Fn(usize) -> f64) -> Vec<Count> {
    let mut counts = Vec::new();
    for (group, session) in sizes.iter().enumerate().flat_map(|(group, &size)| (0..size).map(move |it| (group, it))) {
        let length = (1.5 + 3.0 * random.f64()).exp();
        let roughness = if random.f64() < 0.05 { 3.0 } else { 0.3 + 1.2 * random.f64() };
        let hard_share = 0.2 + 0.6 * group as f64 / (sizes.len() - 1) as f64;
        for (work, share, difficulty) in [("easy", 1.0 - hard_share, 0.4), ("hard", hard_share, 1.6)] {
            for (measure, rate) in MEASURES {
                let rate = rate * difficulty * roughness * if measure == MEASURES[0].0 { factor(group) } else { 1.0 };
                let calls = (length * share).ceil() as u64;
                counts.push(Count {
                    series: None,
                    name: format!("1.{group}"),
                    began: Some(group as i64),
                    session_id: format!("{group} {session}"),
                    measure: measure.to_owned(),
                    work: work.to_owned(),
                    failures: (0..calls).filter(|_| random.f64() < rate).count() as u64,
                    calls,
                });
            }
        }
    }
    counts
}

fn changes(counts: &[Count], is_ordered: bool) -> Vec<Trend> {
    find(counts, is_ordered).rows.into_iter().filter(Trend::is_change).collect()
}

fn share_of_runs(runs: u64, holds: impl Fn(&mut Rng) -> bool) -> f64 {
    (0..runs).filter(|&seed| holds(&mut Rng::with_seed(seed))).count() as f64 / runs as f64
}

#[test]
fn false_alarms_stay_within_the_stated_rate() {
    let layouts: [&[usize]; 6] = [&[6, 6], &[100, 100], &[200, 8], &[8, 200], &[15; 12], &[60, 5, 30, 2, 9, 80]];
    for (sizes, is_ordered) in layouts.into_iter().flat_map(|it| [(it, true), (it, false)]) {
        let alarms = share_of_runs(400, |random| !changes(&team(random, sizes, |_| 1.0), is_ordered).is_empty());
        println!("{sizes:?}, ordered {is_ordered}: {alarms:.3} false alarms");
        assert!(alarms <= FALSE_ALARMS, "{sizes:?}, ordered {is_ordered}: {alarms}");
    }
}

#[test]
fn a_shift_towards_harder_work_would_alarm_if_the_work_were_not_told_apart() {
    let mixed = |random: &mut Rng| {
        let counts = team(random, &[100, 100], |_| 1.0);
        let sessions = grouped(counts, |it| (it.session_id.clone(), it.measure.clone())).into_values();
        let whole = |it: Vec<Count>| Count {
            failures: it[0].failures + it[1].failures,
            calls: it[0].calls + it[1].calls,
            ..it[0].clone()
        };
        !changes(&Vec::from_iter(sessions.map(whole)), true).is_empty()
    };
    assert!(share_of_runs(50, mixed) > 0.9);
}

#[test]
fn a_doubling_is_found_and_its_interval_holds_it() {
    for (sessions, least) in [(20, 0.1), (50, 0.6), (100, 0.95)] {
        let edits = |random: &mut Rng| {
            let rows = find(&team(random, &[sessions; 2], |group| [1.0, 2.0][group]), true).rows;
            rows.into_iter().find(|it| it.measure == "edit_failures").unwrap()
        };
        let found = share_of_runs(200, |random| edits(random).verdict == Verdict::Worse);
        // Both kinds of work weigh the same, and the mean roughness is about 1, so the difference is the first rate.
        let held = share_of_runs(200, |random| edits(random).difference.unwrap().side_of(0.08).unwrap().is_eq());
        println!("{sessions} sessions on each side: {found:.3} found, {held:.3} held");
        assert!(found >= least && held >= 0.95, "{sessions}: {found}, {held}");
    }
}

#[test]
fn a_change_is_placed_where_it_began() {
    let placed = |sizes: &[usize], is_ordered, factor: fn(usize) -> f64, expected: &[(&str, &str, Verdict)]| {
        let share = share_of_runs(100, |random| {
            let found = changes(&team(random, sizes, factor), is_ordered);
            expected.iter().all(|&it| found.iter().any(|row| (&*row.from, &*row.to, row.verdict) == it))
        });
        println!("{expected:?}: {share:.2}");
        assert!(share >= 0.8, "{expected:?}: {share}");
    };
    placed(&[60; 12], true, |group| if group >= 10 { 2.5 } else { 1.0 }, &[("1.9", "1.10", Verdict::Worse)]);
    let spike = [("1.2", "1.3", Verdict::Worse), ("1.3", "1.4", Verdict::Better)];
    placed(&[80; 7], true, |group| if group == 3 { 3.0 } else { 1.0 }, &spike);
    placed(&[80; 5], false, |group| if group == 2 { 2.5 } else { 1.0 }, &[("others", "1.2", Verdict::Worse)]);
}

#[test]
fn one_terrible_session_is_no_trend_and_four_sessions_get_no_verdict() {
    let mut counts = team(&mut Rng::with_seed(1), &[40, 40], |_| 1.0);
    counts.iter_mut().filter(|it| it.session_id == "1 0").for_each(|it| (it.failures, it.calls) = (900, 1000));
    assert!(changes(&counts, true).is_empty());
    let few = find(&team(&mut Rng::with_seed(1), &[40, 4], |group| [1.0, 9.0][group]), true).rows;
    assert_eq!(Vec::from_iter(few.iter().map(|it| (it.verdict, it.difference))), [(Verdict::NotEnoughData, None); 3]);
}

#[test]
fn versions_and_dates_are_in_their_order() {
    for names in
        [&["v0.9.0", "0.10.0-alpha.2", "0.10.0-alpha.10", "0.10.0", "0.10.1"][..], &["2025-12-29", "2026-01-05"]]
    {
        assert!(names.is_sorted_by_key(|name| numbers_in(name)), "{names:?}");
    }
}
