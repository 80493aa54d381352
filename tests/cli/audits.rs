//! What the audits need from the readers and the ledger. Each query's own cases lie beside it.

use crate::log::{Log, Reply, denied_by_rule, error, exit, killed, ok, sessions};
use crate::scratch::Scratch;

pub fn failed_test() -> Reply {
    exit("--- FAIL: TestA (0.00s)")
}

#[test]
fn audits_see_scripts_delegates_and_replies_in_a_log() {
    let scratch = Scratch::with_logs([
        Log::new("script").bash("git push", denied_by_rule()).write("up.sh", "git push\n").bash("sh up.sh", ok("")),
        Log::new("delegate").delegate("Explore", |log| log.bash("sed -i s/a/b/ a.rs", ok(""))),
        Log::new("reply").prompt("Fix it").edit("a.rs", "b", ok("")).bash("cargo test", failed_test()).reply(),
        Log::new("checked").prompt("Fix it").edit("a.rs", "b", ok("")).bash("cargo test", ok("")).reply(),
        Log::new("checked-too").prompt("Fix it").edit("a.rs", "b", ok("")).bash("cargo test", ok("")).reply(),
        Log::new("stale").read("a.rs", ok("one")).edit("a.rs", "b", error("File has been modified since read")),
    ]);
    assert_eq!(
        scratch.rows("SELECT classifier, session_id FROM findings WHERE category = 'audit' ORDER BY 1, 2"),
        [
            "audit.delegate_wrote delegate",
            "audit.no_evidence reply",
            "audit.stale_picture stale",
            "audit.way_around script"
        ]
    );
}

#[test]
fn a_regression_after_an_accepted_change_names_it() {
    let scratch = Scratch::new();
    let project = scratch.project();
    scratch.ingest(sessions("before", 10, |log| crate::history::wrong_flag(log.cwd(&project))));
    let id = scratch.proposal_id("teach");
    scratch.run(&["accept", &id, "--yes"]);
    scratch.ingest(sessions("after", 10, |log| log.at(jiff::Timestamp::now()).cwd(&project).bash("make", killed())));
    assert!(scratch.rows("SELECT summary FROM findings WHERE classifier = 'audit.regression'")[0].ends_with(&id));
}
