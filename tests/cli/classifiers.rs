//! Each classifier below, at and above its thresholds, and on what only resembles its pattern.
//! A session's name says what it holds.

use serde_json::json;

use crate::history::wrong_flag;
use crate::log::{Log, denied_by_rule, error, exit, killed, ok, refused, sessions};
use crate::scratch::Scratch;

/// Each finding of a category, as its classifier and its session's name.
fn found(scratch: &Scratch, category: &str) -> Vec<String> {
    let columns = "split_part(classifier, '.', 2), session_id";
    scratch.rows(&format!("SELECT {columns} FROM findings WHERE category = '{category}' ORDER BY 1, 2"))
}

/// One session for each of three counts around a threshold.
fn around(name: &str, threshold: usize, fill: impl Fn(Log, usize) -> Log) -> Vec<Log> {
    (threshold - 1..=threshold + 1).map(|count| fill(Log::new(&format!("{name}-{count}")), count)).collect()
}

fn configure(scratch: &Scratch, thresholds: &str) {
    scratch.write("home/.config/failstream/failstream.toml", format!("[thresholds]\n{thresholds}\n"));
}

fn stopped_while_running() -> Log {
    let progress =
        json!({ "type": "progress", "parentToolUseID": "toolu_stopped_0_0", "data": { "type": "bash_progress" } });
    let mut log = Log::new("stopped").bash("make test", refused()).record(progress);
    log.records.swap(1, 2);
    log
}

#[test]
fn denials() {
    let distinct = |log: Log, index: usize| log.bash(&format!("tool{index} run"), refused());
    let logs = [
        around("again", 2, |log, hits| log.times(hits, |log, _| log.bash("git push", denied_by_rule()).browse(4))),
        around("apart", 10, |log, gap| log.times(2, |log, _| log.bash("git push", denied_by_rule()).browse(gap - 1))),
        around("steps", 3, |log, steps| log.times(steps, distinct)),
        around("gap", 3, |log, gap| log.times(3, |log, index| distinct(log, index).browse(gap - 1))),
        vec![
            Log::new("batch").step(&vec![("Bash", json!({ "command": "git push" }), refused()); 4]),
            Log::new("plan").times(3, |log, _| log.call("ExitPlanMode", json!({ "plan": "p" }), refused())),
            Log::new("outage").times(3, |log, _| log.bash("make", error("Auto mode is unavailable"))),
            stopped_while_running(),
            Log::new("waiting").bash("ls", error("The user doesn't want to take this action right now.")),
            Log::new("told").times(2, |log, _| log.prompt("try now").bash("git push", denied_by_rule())),
            Log::new("system").bash("./run.sh", exit("bash: ./run.sh: Permission denied")),
        ],
    ];
    let findings = found(&Scratch::with_logs(logs.concat()), "denial");
    let (refusals, patterns): (Vec<_>, Vec<_>) = findings.iter().partition(|it| it.starts_with("refusal"));
    assert_eq!(
        patterns,
        [
            "burst gap-2",
            "burst gap-3",
            "burst steps-3",
            "burst steps-4",
            "repeat again-2",
            "repeat again-3",
            "repeat apart-10",
            "repeat apart-9"
        ]
    );
    assert_eq!(refusals.len(), 6 + 6 + 9 + 9 + 4 + 3 + 2);
}

#[test]
fn loops() {
    let failing = |log: Log| log.bash("pytest -x", exit("1 failed"));
    let variant = |log: Log, index: usize| log.bash(&format!("make build{}", " -s".repeat(index)), exit("no compiler"));
    let logs = [
        around("fails", 3, |log, times| log.times(times, |log, _| failing(log))),
        around("gap", 5, |log, gap| log.times(3, |log, _| failing(log).browse(gap - 1))),
        around("reads", 3, |log, times| log.times(times, |log, _| log.read("a.rs", ok("same")))),
        around("variants", 3, |log, times| log.times(times, variant)),
        around("variant-gap", 3, |log, gap| log.times(3, |log, index| variant(log, index).browse(gap - 1))),
        around("turns", 3, |log, cycles| {
            log.times(cycles, |log, _| log.edit("a", "x", ok("1")).edit("a", "y", ok("2")))
        }),
    ];
    let expected = [
        "alternating turns-3",
        "alternating turns-4",
        "failing fails-3",
        "failing fails-4",
        "failing gap-4",
        "failing gap-5",
        "near_duplicate variant-gap-2",
        "near_duplicate variant-gap-3",
        "near_duplicate variants-3",
        "near_duplicate variants-4",
        "same_output reads-3",
        "same_output reads-4",
    ];
    assert_eq!(found(&Scratch::with_logs(logs.concat()), "loop"), expected);
}

#[test]
fn repetition_with_progress_is_no_loop() {
    let failing = |log: Log| log.bash("pytest -x", exit("1 failed"));
    let scratch = Scratch::with_logs([
        Log::new("polls").times(6, |log, _| log.bash("gh pr checks 7", exit("pending"))),
        Log::new("sleeps").times(6, |log, _| log.bash("sleep 5 && ./ready.sh", exit("not yet"))),
        Log::new("edits").times(6, |log, index| failing(log).edit("a.py", &index.to_string(), ok("done"))),
        Log::new("asked").times(6, |log, _| failing(log).prompt("I changed it; try again")),
        Log::new("improves").times(6, |log, index| log.bash("pytest -x", exit(&format!("{} failed", 6 - index)))),
        Log::new("batch").step(&vec![("Bash", json!({ "command": "pytest -x" }), exit("1 failed")); 6]),
    ]);
    assert_eq!(found(&scratch, "loop"), [""; 0]);
}

#[test]
fn timeouts() {
    let moved = "Command running in background with ID: b1";
    let scratch = Scratch::with_logs([
        Log::new("killed").bash("make", killed()),
        Log::new("moved-at-limit").bash("make", ok(moved).taking(120)),
        Log::new("moved-by-a-person").bash("make", ok(moved).taking(30)),
        Log::new("asked-for").call("Bash", json!({ "command": "make", "run_in_background": true }), ok(moved)),
        Log::new("quoted").bash("make", exit("test failed: Command timed out after 5s")),
    ]);
    assert_eq!(found(&scratch, "timeout"), ["backgrounded moved-at-limit", "killed killed"]);
    assert_eq!(
        scratch.rows("SELECT cost_steps, cost_seconds, cost_tokens FROM findings WHERE classifier = 'timeout.killed'"),
        ["1 120 500"]
    );
}

#[test]
fn decay() {
    let thread = |log: Log, trials: usize, late_failures: usize| {
        log.times(trials, |log, index| {
            log.bash(&format!("job{index}"), if index + late_failures >= trials { exit("no") } else { ok("") })
        })
    };
    // Of 40 trials, 9 late failures lie 2.99 standard errors out, and 10 lie 3.24.
    let mut logs = [
        around("trials", 30, |log, trials| thread(log, trials, 14)),
        around("z", 10, |log, late| thread(log, 40, late)),
    ]
    .concat();
    let shell_fails_half_the_time =
        |log: Log, index| log.bash(&format!("job{index}"), if index % 2 == 0 { exit("no") } else { ok("") });
    logs.push(Log::new("mix").browse(40).times(40, shell_fails_half_the_time));
    let scratch = Scratch::with_logs(logs);
    let names = |findings: Vec<String>| findings.join(" ").replace("success_rate ", "");
    assert_eq!(names(found(&scratch, "decay")), "trials-30 trials-31 z-10 z-11");
    // The rate rises by 0.45, 0.5 and 0.55 in the `z` sessions.
    configure(&scratch, "decay.success_rate.min_z = 0\ndecay.success_rate.min_rise = 0.5\ndecay_tests.min_trials = 40");
    assert_eq!(names(found(&scratch, "decay")), "z-10 z-11");
}

#[test]
fn context() {
    let mut logs = around("near", 180_000, |log, tokens| log.context(tokens as u64).browse(1));
    logs.push(Log::new("auto").read("big.json", ok(&"x".repeat(5000))).browse(7).compaction("auto").browse(1));
    logs.push(Log::new("manual").browse(2).compaction("manual"));
    let scratch = Scratch::with_logs(logs);
    let findings = scratch.json(&["findings"]);
    assert_eq!(findings.as_array().unwrap().len(), 1);
    assert_eq!((&findings[0]["calls"], &findings[0]["evidence"][0]["target"]), (&json!(5), &json!("big.json")));
    configure(&scratch, "\"context_use.window_tokens\" = 200000");
    assert_eq!(found(&scratch, "context"), ["compaction auto", "near_window near-180000", "near_window near-180001"]);
}

#[test]
fn recurring_mistakes() {
    let in_project =
        |name: &str, count, fill: &dyn Fn(Log) -> Log| sessions(name, count, |log| fill(log.cwd(&format!("/{name}"))));
    let mistake = |log: Log| log.bash("gh pr diff 7 --stat", exit("unknown flag: --stat"));
    let corrected_after =
        |steps: usize| move |log| mistake(log).browse(steps - 1).bash("gh pr diff 7 --name-only", ok(""));
    let corrected_in = |count: usize| {
        move |log: Log| match log.session.ends_with(&['0', '1', '2'][..count]) {
            true => wrong_flag(log),
            false => mistake(log),
        }
    };
    let logs = [
        in_project("sessions-2", 2, &wrong_flag),
        in_project("sessions-3", 3, &wrong_flag),
        in_project("sessions-4", 4, &wrong_flag),
        in_project("steps-3", 3, &corrected_after(3)),
        in_project("steps-4", 3, &corrected_after(4)),
        in_project("steps-5", 3, &corrected_after(5)),
        in_project("votes-1", 3, &corrected_in(1)),
        in_project("votes-2", 3, &corrected_in(2)),
        in_project("failing-tests", 5, &|log| {
            log.bash("npm test", exit("2 failed")).edit("a", "x", ok("")).bash("npm test", ok(""))
        }),
        in_project("quoted", 5, &|log| log.bash("cat notes.txt", ok("unknown flag: --stat"))),
        in_project("other-program", 5, &|log| {
            log.bash("find . -name x | sort", error("Exit code 2\nsort: invalid option -- a"))
        }),
    ];
    let sql = "SELECT project, sessions, summary LIKE '%`gh pr diff --name-only` then succeeded' FROM findings WHERE category = 'recurring' ORDER BY 1";
    let expected = [
        "/sessions-3 3 true",
        "/sessions-4 4 true",
        "/steps-3 3 true",
        "/steps-4 3 true",
        "/steps-5 3 false",
        "/votes-1 3 false",
        "/votes-2 3 true",
    ];
    assert_eq!(Scratch::with_logs(logs.concat()).rows(sql), expected);
}

#[test]
fn a_bare_interpreter_is_no_cure_for_a_missing_module() {
    let scratch = Scratch::with_logs(sessions("s", 3, |log| {
        log.bash("python3 -m pytest a.py", exit("python3: No module named pytest")).bash("python3 a.py", ok(""))
    }));
    assert_eq!(scratch.rows("SELECT sessions, summary LIKE '%then succeeded' FROM findings"), ["3 false"]);
}

#[test]
fn a_user_adds_a_classifier_and_is_told_of_mistakes_in_it() {
    let scratch = Scratch::with_logs([Log::new("s").bash("sudo ls", ok("")).bash("ls", ok(""))]);
    let header = "-- id: house.sudo\n-- version: 2\n-- purpose: Uses of sudo.\n-- false alarms: None.\n";
    let query = "SELECT call_id AS finding_key, call_id, 'Ran sudo' AS summary FROM calls WHERE command LIKE 'sudo %'";
    scratch.write("own/sudo.sql", format!("{header}{query}"));
    scratch.write("own.toml", "[classifiers]\nfolder = 'own'\n");
    let report = scratch.json(&["report", "--config", "own.toml"]);
    assert_eq!(
        (&report["findings"][0]["classifier_version"], &report["categories"][8]["affected"]),
        (&json!(2), &json!(1))
    );
    scratch.write("own/sudo.sql", format!("{header}SELECT call_id FROM calls"));
    assert!(
        scratch
            .error(&["findings", "--config", "own.toml"])
            .contains("sudo.sql: it must return a column `finding_key`")
    );
    configure(&scratch, "loop.failing.repeats = 2");
    assert!(scratch.error(&["findings"]).contains("loop.failing.min_repeats"));
}
