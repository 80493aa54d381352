//! Compares the Codex matcher with what the real client decided.

use std::fs;
use std::path::Path;

use failstream_policy::codex::{Call, Fate, Fault, Mode, Policy, RulesFile};
use serde_json::{Value, json};

fn cases(name: &str) -> Vec<Value> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/rules").join(name);
    fs::read_to_string(path).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Our answer in the words of the tables.
fn answer(case: &Value, unmatched: &'static str) -> &'static str {
    let file = RulesFile::parse("case.rules".into(), case["rules"].as_str().unwrap());
    let fault = file.fault().cloned();
    let call = Call::new("shell", &json!({ "command": case.get("script").unwrap_or(&case["command"]) }));
    let mode = Mode::named(case["mode"].as_str(), case["sandbox"].as_str());
    let verdict = Policy::from_files(vec![file]).decide(&call.escalated(case["escalated"] == true), mode);
    match (verdict.decision, fault) {
        (Fate::Ask, Some(Fault::Invalid(..))) => "load_error",
        (Fate::Ask, Some(_)) => "cannot_tell",
        (Fate::Ask, None) => "prompt",
        (Fate::Allow, _) => "allow",
        (Fate::Sandboxed, _) => unmatched,
        (Fate::Deny, _) if verdict.rule.is_some_and(|rule| rule.contains("forbidden")) => "forbidden",
        (Fate::Deny, _) => "refused_by_mode",
    }
}

#[test]
fn agrees_with_execpolicy_check_where_a_live_session_does() {
    let cases = cases("codex-decisions.jsonl");
    assert_eq!(cases.len(), 45);
    for case in cases {
        // A live session resolves paths, and looks inside `bash -lc`.
        let differs_live = case["id"] == "check-08" || case["id"] == "check-12";
        let expected = if differs_live { "allow" } else { case["decision"].as_str().unwrap() };
        assert_eq!(answer(&case, "no_match"), expected, "{case}");
    }
}

#[test]
fn agrees_with_live_sessions() {
    let cases = [cases("codex-shell-decisions.jsonl"), cases("codex-further.jsonl")].concat();
    assert_eq!(cases.len(), 25 + 145);
    for case in cases {
        // Such a command printed nothing, so only the sandbox's part is not recorded.
        let unmatched = if case["decision"] == "ran" { "ran" } else { "sandboxed" };
        assert_eq!(answer(&case, unmatched), case["decision"], "{case}");
    }
}

#[test]
fn reads_a_file_as_the_client_does_or_says_that_it_cannot() {
    let cases = cases("codex-files.jsonl");
    let (untold, told): (Vec<_>, Vec<_>) = cases.iter().partition(|case| answer(case, "") == "cannot_tell");
    for case in &told {
        assert_eq!(answer(case, "no_match"), case["decision"], "{case}");
    }
    let loadable = untold.iter().filter(|case| case["decision"] != "load_error").count();
    assert_eq!((told.len(), untold.len(), loadable), (64, 17, 7));
}
