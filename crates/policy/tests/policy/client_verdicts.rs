//! The matcher against verdicts recorded from the real client.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use failstream_policy::claude_code::{Call, Locations, Mode, Outline, Policy};
use failstream_policy::{Decision, Scope};
use serde_json::{Value, json};

use crate::support::write;

/// The links in the project that the client ran in.
fn resolve_link(path: &str) -> Option<String> {
    match path {
        "/project/link-out" => Some("/srv/shared/data.txt".to_owned()),
        "/project/link-env" => Some("/project/.env".to_owned()),
        _ => None,
    }
}

/// Writes the case's files to a scratch folder, reads them back, and pools them for `/project`.
fn policy_of(case: &Value) -> Policy {
    let scratch = tempfile::tempdir().unwrap();
    let (project, home) = (scratch.path().join("project"), scratch.path().join("home/user"));
    let locations = Locations {
        project: project.clone(),
        home: Some(home.clone()),
        managed_dir: Some(scratch.path().join("managed")),
        ..Locations::default()
    };
    // Also keeps the search for a repository inside the scratch folder.
    write(&project.join(".git/index"), if case["git"] == "tracked" { ".claude/settings.local.json" } else { "" });
    let trust = json!({ "projects": { project.to_str().unwrap(): { "hasTrustDialogAccepted": case["trusted"] } } });
    write(&home.join(".claude.json"), &trust.to_string());
    let others =
        case["other_settings"].as_object().into_iter().flatten().map(|(scope, content)| (scope.as_str(), content));
    for (scope, content) in others.chain([(case["scope"].as_str().unwrap(), &case["settings"])]) {
        let scope = match scope {
            "managed" => Scope::Managed,
            "local" => Scope::Local,
            "project" => Scope::Project,
            _ => Scope::User,
        };
        let text = content.as_str().map_or_else(|| content.to_string(), str::to_owned);
        write(&locations.settings_path(scope).unwrap(), &text);
    }
    let mut files = locations.read_settings();
    for file in &mut files {
        file.path = Path::new("/").join(file.path.strip_prefix(scratch.path()).unwrap());
    }
    Policy::from_files(Path::new("/project"), Some(Path::new("/home/user")), files).following_links(resolve_link)
}

fn cases(table: &str) -> Vec<Value> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/rules").join(table);
    fs::read_to_string(path).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Prints each disagreement, fails on a wrong `allow`, and gives the share of cases that agree.
fn agreement(table: &str) -> f64 {
    let cases = cases(table);
    let mut agreed = 0;
    let mut wrongly_allowed = Vec::new();
    for case in &cases {
        let policy = policy_of(case);
        let call = Call::new(case["tool"].as_str().unwrap(), &case["input"], case["cwd"].as_str());
        let verdict = policy.decide(&call, policy.default_mode());
        let (ours, theirs) =
            (verdict.decision.as_str(), case["decision"].as_str().unwrap().trim_end_matches("_by_mode"));
        if ours == theirs {
            agreed += 1;
            continue;
        }
        println!("{}: the client says {theirs}, we say {ours} ({}) for {}", case["id"], verdict.reason, case["input"]);
        if ours == "allow" {
            wrongly_allowed.push(&case["id"]);
        }
    }
    println!("{table}: {agreed} of {} agree", cases.len());
    assert!(wrongly_allowed.is_empty(), "allowed against the client: {wrongly_allowed:?}");
    f64::from(agreed) / cases.len() as f64
}

#[test]
fn agrees_with_the_client_and_never_allows_more() {
    assert!(agreement("claude-code-decisions.jsonl") >= 0.97);
}

#[test]
fn agrees_on_further_cases() {
    assert!(agreement("claude-code-further.jsonl") >= 0.97);
}

#[test]
fn agrees_on_cases_aimed_at_its_gaps() {
    assert!(agreement("claude-code-gaps.jsonl") >= 0.97);
}

#[test]
fn agrees_on_varied_cases() {
    assert!(agreement("claude-code-varied.jsonl") >= 0.97);
    assert!(agreement("claude-code-unseen.jsonl") >= 0.97);
}

/// Many of these are constructs that the matcher asks about on purpose.
#[test]
fn allows_no_probe_that_the_client_stops() {
    assert!(agreement("claude-code-probes.jsonl") >= 0.85);
}

#[test]
fn a_rule_that_cannot_grant_a_call_never_changes_its_decision() {
    let cases = cases("claude-code-decisions.jsonl");
    let listed = cases.iter().filter_map(|case| case["settings"]["permissions"]["allow"].as_array());
    let rules: BTreeSet<_> = listed.flatten().filter_map(Value::as_str).collect();
    let blank = Policy::from_files(Path::new("/project"), Some(Path::new("/home/user")), Vec::new());
    let policies: Vec<_> = rules.iter().filter_map(|rule| blank.with_rules(Decision::Allow, [rule]).ok()).collect();
    let mut spared = 0;
    for case in &cases {
        let call = Call::new(case["tool"].as_str().unwrap(), &case["input"], case["cwd"].as_str());
        let before = blank.decision(&call, Mode::Default);
        let outline = Outline::of(&call, "");
        for policy in policies.iter().filter(|policy| !policy.may_touch(&outline, "")) {
            assert_eq!(policy.decision(&call, Mode::Default), before, "{}", case["id"]);
            spared += 1;
        }
    }
    assert!(spared > cases.len() * policies.len() / 2, "{spared}");
}

/// To check another version of the client, record a table with it and name that in `FAILSTREAM_VERDICTS`.
#[test]
#[ignore = "needs a table of verdicts"]
fn agrees_on_a_given_table() {
    assert!(agreement(&std::env::var("FAILSTREAM_VERDICTS").unwrap()) >= 0.97);
}

#[test]
fn rules_that_cannot_touch_a_call_leave_its_decision() {
    let tables = ["decisions", "further", "probes", "unseen", "varied"];
    let blank = Policy::from_files(Path::new("/project"), Some(Path::new("/home/user")), Vec::new());
    let open = blank.with_rules(Decision::Allow, ["Bash"]).unwrap();
    let mut skipped = 0;
    for case in tables.iter().flat_map(|table| cases(&format!("claude-code-{table}.jsonl"))) {
        let call = Call::new(case["tool"].as_str().unwrap(), &case["input"], case["cwd"].as_str());
        let command = case["input"]["command"].as_str().unwrap_or_default();
        let outline = Outline::of(&call, command);
        for (list, before) in [(Decision::Allow, &blank), (Decision::Ask, &open), (Decision::Deny, &open)] {
            let own = case["settings"]["permissions"][list.as_str()].as_array().into_iter().flatten();
            for rule in own.filter_map(Value::as_str).chain(["Bash(rm *)", "Bash(git * -f)", "Skill(x)"]) {
                if blank.with_rules(list, [rule]).is_ok_and(|added| !added.may_touch(&outline, command)) {
                    let after = before.with_rules(list, [rule]).unwrap().decision(&call, Mode::Default);
                    assert_eq!(after, before.decision(&call, Mode::Default), "{list} {rule} for {}", case["input"]);
                    skipped += 1;
                }
            }
        }
    }
    assert!(skipped > 10_000, "only {skipped} were skipped");
}
