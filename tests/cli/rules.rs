//! `rules check`, `rules replay` and `rules audit`.

use serde_json::{Value, json};

use crate::log::{Log, approved, not_granted, ok, refused, sessions, unasked};
use crate::scratch::{Scratch, column, text};

const LOCAL: &str = "project/.claude/settings.local.json";

fn figures(replay: &Value) -> [u64; 4] {
    ["asks_before", "asks_after", "successes_blocked", "refusals_allowed"].map(|name| replay[name].as_u64().unwrap())
}

#[test]
fn check_names_the_rule_the_file_and_the_uncovered_part() {
    let scratch = Scratch::new();
    scratch.write(LOCAL, r#"{"permissions": {"allow": ["Bash(npm test *)"]}}"#);
    scratch.write("managed/managed-settings.json", r#"{"permissions": {"deny": ["Bash(git push *)"]}}"#);
    scratch.write("extra.json", r#"{"permissions": {"allow": ["Bash(make)"]}}"#);
    let check = |command: &str, more: &[&str]| {
        let input = json!({ "command": command }).to_string();
        let args =
            ["rules", "check", "--agent", "claude-code", "--project", "project", "--tool", "Bash", "--input", &input];
        scratch.json(&[&args, more].concat())
    };
    let allowed = check("npm test", &[]);
    assert_eq!([&allowed["decision"], &allowed["rule"]], ["allow", "Bash(npm test *)"]);
    assert_eq!(allowed["file"], json!(scratch.path(LOCAL)));
    let compound = check("npm test && make", &[]);
    assert_eq!([&compound["decision"], &compound["reason"]], ["ask", "no rule allows `make`"]);
    assert_eq!(check("make", &["--settings", "extra.json"])["decision"], "allow");
    assert_eq!(check("make", &["--mode", "dontAsk"])["decision"], "deny");
    assert_eq!(check("git push", &["--mode", "bypassPermissions"])["decision"], "deny");
    assert!(!scratch.path("store").exists());
    assert!(scratch.error(&["rules", "check", "--tool", "Bash", "--input", "ls"]).contains("not valid JSON"));
    assert!(
        scratch
            .error(&["rules", "check", "--tool", "Bash", "--input", "{}", "--settings", "no.json"])
            .contains("no.json")
    );
}

#[test]
fn rules_that_cannot_be_judged_are_named_by_every_command() {
    let scratch = Scratch::new();
    scratch
        .write(LOCAL, r#"{"permissions": {"allow": ["PowerShell(node *)"], "deny": ["PowerShell(Remove-Item *)"]}}"#);
    scratch.ingest([Log::new("a").cwd(&scratch.project()).call(
        "PowerShell",
        json!({ "command": "node a.js" }),
        ok(""),
    )]);
    let run = |args: &[&str]| {
        let output = scratch.run(&[&["rules"], args, &["--format", "json"]].concat());
        let warnings = text(&output.stderr);
        assert!(warnings.contains("cannot match the PowerShell rules in "), "{args:?}: {warnings}");
        (serde_json::from_slice::<Value>(&output.stdout).unwrap(), warnings)
    };
    let input = r#"{"command": "Remove-Item a.txt"}"#;
    let check =
        ["check", "--project", "project", "--tool", "PowerShell", "--input", input, "--mode", "bypassPermissions"];
    assert_eq!(run(&check).0["decision"], "ask");
    assert_eq!(column(&run(&["audit"]).0, "kind"), ["any_program"]);
    assert!(run(&["replay", "--deny", "Monitor(make *)"]).1.contains("the Monitor rules that you gave"));
}

#[test]
fn replay_counts_prompts_blocked_successes_and_allowed_refusals() {
    let scratch = Scratch::new();
    scratch.write(LOCAL, r#"{"permissions": {"allow": ["Bash(make lint)"]}}"#);
    let work = |log: Log| {
        log.bash("make lint", ok("")).bash("npm test", ok("")).bash("npm test", refused()).bash("ls", ok("")).edit(
            "a",
            "b",
            ok(""),
        )
    };
    scratch.ingest([work(Log::new("here").cwd(&scratch.project())), work(Log::new("absent"))]);
    let replay = |args: &[&str]| scratch.json(&[&["rules", "replay"], args].concat());
    // No mode is recorded, so the edits are not taken to have asked.
    assert_eq!(figures(&replay(&[])), [5, 5, 0, 0]);
    let changed = replay(&["--tool", "Bash", "--allow", "Bash(npm test)", "--deny", "Bash(ls *)"]);
    assert_eq!((figures(&changed), &changed["is_estimate"]), ([5, 1, 2, 2], &json!(true)));
    assert_eq!(changed["examples"]["refusals_allowed"][0]["command"], "npm test");
    assert!(scratch.error(&["rules", "replay", "--allow", "Bash(npm test"]).contains("Bash(npm test"));
}

#[test]
fn replay_believes_logged_approvals_and_modes() {
    let mut unattended = Log::new("bypass").prompt("go").bash("make", ok(""));
    unattended.records[0]["permissionMode"] = "bypassPermissions".into();
    let logged = Log::new("logged").bash("make", approved()).bash("make", unasked()).bash("make", not_granted());
    let replay = Scratch::with_logs([logged, unattended]).json(&["rules", "replay", "--allow", "Bash(make)"]);
    assert_eq!((figures(&replay), &replay["is_estimate"]), ([2, 0, 0, 1], &json!(false)));
}

#[test]
fn an_audit_becomes_proposals_that_can_be_accepted_together_and_undone() {
    let scratch = Scratch::new();
    let secret = format!("Bash(deploy --key ghp_{})", "a1".repeat(18));
    let allow = ["Bash(make lint)", "Bash(make lint)", "Bash(python3 *)", &secret, "Bash(make docs)"];
    let settings = serde_json::to_string_pretty(&json!({ "permissions": { "allow": allow } })).unwrap();
    scratch.write(LOCAL, &settings);
    scratch.write("home/.claude/settings.json", "{\"permissions\": {\"deny\": [\"Bash(rm *)\"],}}");
    let without_store = scratch.json(&["rules", "audit", "--project", "project"]);
    assert_eq!(column(&without_store, "kind"), ["ignored_file", "secret", "any_program", "duplicate"]);

    let project = scratch.project();
    scratch.ingest(sessions("s", 10, |log| log.cwd(&project).bash("make lint", unasked())));
    let tightenings = scratch.proposals("tighten");
    let (by_hand, removals): (Vec<_>, Vec<_>) = tightenings.iter().partition(|it| it["rules"] == json!([]));
    assert_eq!((by_hand.len(), removals.len()), (1, 4));
    assert!(scratch.error(&["accept", by_hand[0]["id"].as_str().unwrap()]).contains("by hand"));
    let ids: Vec<_> = removals.iter().map(|it| it["id"].as_str().unwrap()).collect();
    let printed = scratch.stdout(&[&["accept"], &ids[..]].concat());
    assert!(!format!("{printed}{tightenings:?}{without_store}").contains("ghp_"));
    let left: Value = serde_json::from_str(&scratch.read(LOCAL).unwrap()).unwrap();
    assert_eq!(left["permissions"]["allow"], json!(["Bash(make lint)"]));
    for id in ids.iter().rev() {
        scratch.run(&["undo", id]);
    }
    assert_eq!(scratch.read(LOCAL).unwrap(), settings);
}
