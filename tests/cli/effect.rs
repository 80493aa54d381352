//! What came of an accepted change.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::history::{wrong_flag, wrong_flag_sessions};
use crate::log::{Log, allowed_by_local_rule, approved, error, ok, sessions};
use crate::scratch::{Scratch, text};

fn later(scratch: &Scratch, name: &str, count: usize, fill: impl Fn(Log) -> Log) {
    scratch.ingest(sessions(name, count, |log| fill(log.cwd(&scratch.project()).at(Timestamp::now()).wait(60))));
}

fn with_accepted_lesson(sessions: usize) -> Scratch {
    let scratch = Scratch::new();
    scratch.ingest(wrong_flag_sessions(&scratch.project(), sessions));
    scratch.run(&["accept", &scratch.proposal_id("teach")]);
    scratch
}

fn effect(scratch: &Scratch) -> Value {
    scratch.json(&["effect"])[0].clone()
}

#[test]
fn only_sessions_with_the_opportunity_count() {
    let scratch = with_accepted_lesson(6);
    later(&scratch, "other-work", 20, |log| log.bash("make", ok("")));
    assert_eq!(effect(&scratch)["verdict"], "not_enough_data");

    later(&scratch, "right", 6, |log| log.model("claude-opus-5").bash("gh pr diff 8 --name-only", ok("")));
    let effect = effect(&scratch);
    assert_eq!(
        (&effect["verdict"], &effect["after"]),
        (&json!("helped"), &json!({ "opportunities": 6, "failures": 0 }))
    );
    assert!(effect["difference"]["high"].as_f64().unwrap() < 0.0);
    assert!(effect["notes"][0].as_str().unwrap().contains("from claude-sonnet-4-5 to claude-opus-5"));
    assert!(scratch.stdout(&["effect"]).contains("6 of 6 sessions"));
}

#[test]
fn an_ignored_instruction_returns_as_a_rule_and_may_be_retired() {
    let scratch = with_accepted_lesson(6);
    later(&scratch, "ignored", 6, wrong_flag);
    let ignored = effect(&scratch);
    assert_eq!(ignored["verdict"], "no_measurable_effect");
    let binding = &scratch.proposals("close")[0];
    assert_eq!((&binding["force"], &binding["replay"]["successes_blocked"]), (&json!("binds"), &json!(0)));
    scratch.run(&["accept", binding["id"].as_str().unwrap()]);
    let check = |command: &str| {
        let input = json!({ "command": command }).to_string();
        scratch.json(&["rules", "check", "--project", "project", "--tool", "Bash", "--input", &input])["decision"]
            .clone()
    };
    assert_eq!([check("gh pr diff 9 --stat"), check("gh pr diff 9 --name-only")], ["deny", "ask"]);

    later(&scratch, "new", 3, |log| log.read("TODO.md", error("File does not exist.")));
    scratch.write("project/CLAUDE.local.md", "word ".repeat(3300));
    let offer = text(&scratch.run(&["accept", "--dry-run", &scratch.proposal_id("teach")]).stderr);
    assert!(offer.contains(&format!("`failstream undo {}` retires", ignored["id"].as_str().unwrap())), "{offer}");
}

#[test]
fn more_failures_are_called_worse() {
    let scratch = with_accepted_lesson(3);
    scratch.ingest(sessions("fine", 20, |log| log.cwd(&scratch.project()).bash("gh pr diff 7", ok(""))));
    later(&scratch, "wrong", 8, wrong_flag);
    assert_eq!(effect(&scratch)["verdict"], "worse");
}

#[test]
fn an_allow_rule_is_measured_by_logged_prompts() {
    let scratch = Scratch::new();
    scratch.ingest(sessions("before", 4, |log| log.cwd(&scratch.project()).bash("make lint", approved())));
    scratch.run(&["accept", &scratch.proposal_id("open"), "--allow-loosening"]);
    later(&scratch, "after", 4, |log| log.bash("make lint", allowed_by_local_rule()).bash("make docs", approved()));
    let effect = effect(&scratch);
    assert_eq!(
        (&effect["verdict"], &effect["before"]["failures"], &effect["after"]["failures"]),
        (&json!("helped"), &json!(4), &json!(0))
    );
}
