//! What came of an accepted change.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::history::{wrong_flag, wrong_flag_sessions};
use crate::log::{Log, allowed_by_local_rule, approved, error, exit, ok, refused, sessions};
use crate::scratch::{Scratch, column, text};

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

#[test]
fn an_allow_rule_is_measured_by_the_estimate_that_proposed_it() {
    let scratch = Scratch::new();
    scratch.ingest(sessions("before", 4, |log| log.cwd(&scratch.project()).bash("make lint", ok(""))));
    let opening = scratch.proposals("open").remove(0);
    assert_eq!((&opening["is_estimate"], &opening["saves"]["prompts"]), (&json!(true), &json!(4)));
    scratch.run(&["accept", opening["id"].as_str().unwrap(), "--allow-loosening"]);
    later(&scratch, "after", 4, |log| log.bash("make lint", ok("")));
    later(&scratch, "never-asks", 4, |log| log.mode("bypassPermissions").bash("make lint", ok("")));
    let effect = effect(&scratch);
    assert_eq!(
        [&effect["is_estimate"], &effect["before"], &effect["after"]],
        [&json!(true), &json!({ "opportunities": 4, "failures": 4 }), &json!({ "opportunities": 4, "failures": 0 })]
    );
    assert!(scratch.stdout(&["effect"]).contains("helped (estimated)"));
}

#[test]
fn other_work_is_no_evidence_for_any_kind_of_change_and_an_odd_command_stops_nothing() {
    let scratch = Scratch::new();
    scratch.ingest(sessions("before", 4, |log| {
        log.cwd(&scratch.project())
            .call("Skill", json!({ "skill": "deploy" }), error("Unknown skill: deploy"))
            .call("mcp__db__drop", json!({}), refused())
            .read("NOTES.md", error("File does not exist."))
            .read(".env", error("Permission to read .env has been denied."))
            .bash("fd x", exit("bash: fd: command not found"))
            .bash("grep -r a --include=*.rs .", exit("(eval):1: no matches found: --include=*.rs"))
            .bash("git push", refused())
    }));
    let proposals = scratch.json(&["proposals"]);
    let ids = column(&proposals, "id");
    assert_eq!(ids.len(), 7, "{:?}", column(&proposals, "title"));
    let ids: Vec<_> = ids.iter().map(String::as_str).collect();
    scratch.run(&[&["accept"], &ids[..]].concat());
    later(&scratch, "other", 6, |log| {
        log.bash("ls", ok("")).bash("git log |\u{a0}grep a", ok("")).bash("\"\" a", ok("")).read("README.md", ok(""))
    });
    let output = scratch.run(&["effect", "--format", "json"]);
    assert_eq!(text(&output.stderr), "");
    for effect in serde_json::from_slice::<Vec<Value>>(&output.stdout).unwrap() {
        assert_eq!(
            (&effect["verdict"], &effect["after"]["opportunities"]),
            (&json!("not_enough_data"), &json!(0)),
            "{effect}"
        );
    }
}
