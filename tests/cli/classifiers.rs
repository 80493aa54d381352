//! From logs to findings, and the classifiers and thresholds of users. Each query's own cases lie beside it.
//! A session's name says what it holds.

use serde_json::json;

use crate::log::{Log, exit, killed, ok, refused};
use crate::scratch::Scratch;

/// Each finding of a category, as its classifier and its session's name.
fn found(scratch: &Scratch, category: &str) -> Vec<String> {
    let columns = "split_part(classifier, '.', 2), session_id";
    scratch.rows(&format!("SELECT {columns} FROM findings WHERE category = '{category}' ORDER BY 1, 2"))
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
fn a_call_that_a_person_stopped_or_moved_is_no_finding_and_a_timeout_has_a_cost() {
    let moved = "Command running in background with ID: b1";
    let scratch = Scratch::with_logs([
        Log::new("killed").bash("make", killed()),
        Log::new("moved-at-limit").bash("make", ok(moved).taking(120)),
        Log::new("moved-by-a-person").bash("make", ok(moved).taking(30)),
        Log::new("asked-for").call("Bash", json!({ "command": "make", "run_in_background": true }), ok(moved)),
        Log::new("quoted").bash("make", exit("test failed: Command timed out after 5s")),
        Log::new("refused").bash("make test", refused()),
        stopped_while_running(),
    ]);
    assert_eq!(
        scratch.rows("SELECT classifier, session_id FROM findings WHERE category IN ('denial', 'timeout') ORDER BY 1"),
        ["denial.refusal refused", "timeout.backgrounded moved-at-limit", "timeout.killed killed"]
    );
    assert_eq!(
        scratch.rows("SELECT cost_steps, cost_seconds, cost_tokens FROM findings WHERE classifier = 'timeout.killed'"),
        ["1 120 500"]
    );
}

#[test]
fn a_users_threshold_changes_the_findings() {
    let scratch = Scratch::with_logs([
        Log::new("near").context(180_000).browse(1),
        Log::new("auto").read("big.json", ok(&"x".repeat(5000))).browse(7).compaction("auto").browse(1),
        Log::new("manual").browse(2).compaction("manual"),
    ]);
    let findings = scratch.json(&["findings"]);
    assert_eq!(findings.as_array().unwrap().len(), 1);
    assert_eq!((&findings[0]["calls"], &findings[0]["evidence"][0]["target"]), (&json!(5), &json!("big.json")));
    configure(&scratch, "\"context_use.window_tokens\" = 200000");
    assert_eq!(found(&scratch, "context"), ["compaction auto", "near_window near"]);
    configure(&scratch, "context_use.window_tokens = 200000\ncontext_peaks.near_share = 0.95");
    assert_eq!(found(&scratch, "context"), ["compaction auto"]);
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
