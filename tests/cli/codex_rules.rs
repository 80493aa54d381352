//! Rules and instructions for Codex.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::log::{approved, refused, sessions};
use crate::scratch::{Scratch, column, text};

const OWN_RULES: &str = "project/.codex/rules/failstream.rules";
const USER_RULES: &str = "home/.codex/rules/default.rules";
const GO_TEST: &str = r#"prefix_rule(pattern=["go", "test"], decision="allow")"#;
const NO_PUSH: &str = r#"prefix_rule(pattern=["git", "push"], decision="forbidden")"#;

const PASSED: &str = "Chunk ID: a\nWall time: 1.0 seconds\nProcess exited with code 0\nOutput:\nok\n";
const KEPT_IN: &str = "Chunk ID: a\nWall time: 1.0 seconds\nProcess exited with code 1\nOutput:\n\
                       mkdir: cannot create directory '/srv/cache': Read-only file system\n";
const REFUSED: &str = "exec command rejected by user";

/// A shell call's arguments, and its output.
type Step = (Value, &'static str);

fn plain(command: &str, output: &'static str) -> Step {
    (json!({ "cmd": command }), output)
}

fn escalated(command: &str, output: &'static str) -> Step {
    (json!({ "cmd": command, "sandbox_permissions": "require_escalated", "justification": "May I?" }), output)
}

/// Ingests three sessions in the scratch project. `steps` is given each one's number.
fn ingest(scratch: &Scratch, name: &str, policy: &str, steps: impl Fn(usize) -> Vec<Step>) {
    for number in 0..3 {
        let (id, cwd) = (format!("{name}-{number}"), scratch.project());
        let sandbox = json!({ "type": "workspace-write" });
        let mut records = vec![
            ("session_meta", json!({ "id": id, "cwd": cwd, "cli_version": "0.177.3" })),
            ("turn_context", json!({ "cwd": cwd, "approval_policy": policy, "sandbox_policy": sandbox })),
        ];
        for (index, (arguments, output)) in steps(number).into_iter().enumerate() {
            let (call_id, arguments) = (format!("call_{id}_{index}"), arguments.to_string());
            let call =
                json!({ "type": "function_call", "name": "exec_command", "call_id": call_id, "arguments": arguments });
            let result = json!({ "type": "function_call_output", "call_id": call_id, "output": output });
            records.extend([("response_item", call), ("response_item", result)]);
        }
        let start = Timestamp::now();
        let line = |((kind, payload), millis)| {
            let timestamp = start + SignedDuration::from_millis(millis);
            format!("{}\n", json!({ "timestamp": timestamp, "type": kind, "payload": payload }))
        };
        scratch.write(&format!("logs/rollout-{id}.jsonl"), records.into_iter().zip(1..).map(line).collect::<String>());
    }
    scratch.run(&["ingest", "logs"]);
}

fn with_sessions(steps: impl Fn(usize) -> Vec<Step>) -> Scratch {
    let scratch = Scratch::new();
    ingest(&scratch, "first", "on-request", steps);
    scratch
}

fn go_test(number: usize) -> Vec<Step> {
    vec![escalated(&format!("go test ./p{number}"), PASSED)]
}

fn trust(scratch: &Scratch) {
    let config = format!("[projects.{:?}]\ntrust_level = \"trusted\"\n", scratch.project());
    scratch.write("home/.codex/config.toml", config);
}

fn check(scratch: &Scratch, input: &Value, more: &[&str]) -> Value {
    let args = ["rules", "check", "--agent", "codex", "--project", "project", "--tool", "exec_command", "--input"];
    scratch.json(&[&args[..], &[&input.to_string()], more].concat())
}

fn decision(scratch: &Scratch, command: &str) -> Value {
    check(scratch, &json!({ "cmd": command }), &[])["decision"].take()
}

#[test]
fn check_tells_a_rule_from_the_sandbox() {
    let scratch = Scratch::new();
    scratch.write(USER_RULES, GO_TEST);
    scratch.write("managed/rules/admin.rules", NO_PUSH);
    scratch.write("extra.rules", r#"prefix_rule(pattern=["go"], decision="prompt")"#);
    let allowed = check(&scratch, &json!({ "command": ["bash", "-lc", "go test ./..."] }), &[]);
    assert_eq!([&allowed["decision"], &allowed["rule"]], ["allow", GO_TEST]);
    assert_eq!(allowed["file"], json!(scratch.path(USER_RULES)));
    assert_eq!(["ls && git push", "git push 2>&1"].map(|it| decision(&scratch, it)), ["deny", "sandboxed"]);
    let compound = check(&scratch, &escalated("go test && make", "").0, &[]);
    assert_eq!(compound["decision"], "ask");
    assert_eq!(compound["uncovered"], json!([{ "part": "make", "cause": "no_rule" }]));
    let with = |more: &[&str]| check(&scratch, &json!({ "cmd": "go test" }), more)["decision"].take();
    assert_eq!(with(&["--settings", "extra.rules"]), "ask");
    assert_eq!(with(&["--settings", "extra.rules", "--mode", "never"]), "deny");

    let args = ["rules", "check", "--agent", "codex", "--tool", "shell", "--input", r#"{"cmd": "go test"}"#];
    let moved = scratch.command(&args).env("CODEX_HOME", scratch.path("elsewhere")).output().unwrap();
    assert!(text(&moved.stdout).starts_with("sandboxed: "));
    assert!(scratch.error(&[&args[..], &["--mode", "dontAsk"]].concat()).contains("on-request"));
}

#[test]
fn replay_counts_escalations_and_keeps_agents_apart() {
    let scratch = with_sessions(|_| {
        let runs = [escalated("go test", PASSED), escalated("go test 2>&1", PASSED), plain("git push", PASSED)];
        [runs.to_vec(), vec![escalated("go test -race", REFUSED)]].concat()
    });
    scratch.ingest(sessions("claude", 1, |log| log.cwd(&scratch.project()).bash("go test", approved())));
    let figures = |args: &[&str]| {
        let replay = scratch.json(&[&["rules", "replay"], args].concat());
        json!(["calls", "asks_before", "asks_after", "successes_blocked", "refusals_allowed"].map(|it| &replay[it]))
    };
    assert_eq!(figures(&["--agent", "codex", "--allow", "go test", "--deny", NO_PUSH]), json!([12, 9, 3, 3, 3]));
    assert_eq!(figures(&["--allow", GO_TEST]), json!([12, 9, 3, 0, 3]));
    assert_eq!(figures(&[]), json!([1, 1, 1, 0, 0]));
    assert!(scratch.error(&["rules", "replay", "--agent", "codex", "--allow", "Bash(go *)"]).contains("prefix_rule"));
    assert!(scratch.error(&["rules", "replay", "--agent", "pi"]).contains("no rules of pi"));
}

#[test]
fn an_allow_rule_says_that_it_leaves_the_sandbox_and_can_be_undone() {
    let scratch = with_sessions(|number| {
        let unsafe_ones = ["git push", "touch /srv/a", "make lint", "python3 -c 1"].map(|it| escalated(it, PASSED));
        [go_test(number), unsafe_ones.to_vec(), vec![plain("go vet", PASSED)]].concat()
    });
    let [opening] = &scratch.proposals("open")[..] else { panic!("one rule is safe and needed") };
    assert_eq!((&opening["agent"], &opening["rules"]), (&json!("codex"), &json!([GO_TEST])));
    assert_eq!(opening["title"], "Allow `go test` to run outside the sandbox");
    assert_eq!((&opening["saves"]["prompts"], &opening["replay"]["is_estimate"]), (&json!(3), &json!(true)));
    let id = opening["id"].as_str().unwrap();
    assert!(!scratch.stdout(&["show", id]).contains("permissions.allow"));
    assert!(scratch.error(&["accept", id]).contains("--allow-loosening"));
    assert!(scratch.error(&["accept", id, "--allow-loosening", "--scope", "local"]).contains("no file for this scope"));

    let warning = text(&scratch.run(&["accept", id, "--allow-loosening"]).stderr);
    assert!(warning.contains("until you trust the project"), "{warning}");
    assert_eq!(scratch.read(OWN_RULES), Some(format!("{GO_TEST}\n")));
    trust(&scratch);
    assert_eq!(decision(&scratch, "go test ./x"), "allow");
    scratch.run(&["undo", id]);
    assert_eq!(scratch.read(OWN_RULES), None);

    scratch.run(&["accept", id, "--allow-loosening", "--scope", "user"]);
    assert_eq!(scratch.read("home/.codex/rules/failstream.rules"), Some(format!("{GO_TEST}\n")));
}

#[test]
fn a_refused_command_is_forbidden_and_named_in_the_instructions() {
    let scratch = with_sessions(|number| vec![escalated(&format!("git push origin b{number}"), REFUSED)]);
    trust(&scratch);
    scratch.write("project/CLAUDE.md", "For another agent.\n");
    let closing = &scratch.proposals("close")[0];
    assert_eq!(closing["rules"], json!([NO_PUSH]));
    assert_eq!(closing["files"], json!([".codex/rules/failstream.rules", "AGENTS.md"]));
    let id = closing["id"].as_str().unwrap();
    scratch.run(&["accept", id]);
    assert_eq!(decision(&scratch, "git push"), "deny");
    assert!(scratch.read("project/AGENTS.md").unwrap().contains("- Do not run `git push`: the user refuses it."));
    scratch.run(&["undo", id]);
    assert_eq!([scratch.read(OWN_RULES), scratch.read("project/AGENTS.md")], [None, None]);

    scratch.write("project/AGENTS.override.md", "Only this is read.\n");
    assert_eq!(scratch.proposals("close")[0]["files"][1], "AGENTS.override.md");
}

#[test]
fn what_the_sandbox_stops_is_shown_both_ways_and_opening_it_helps() {
    let scratch = Scratch::new();
    ingest(&scratch, "headless", "never", |number| vec![plain(&format!("go test ./p{number}"), KEPT_IN)]);
    let (opening, closing) = (&scratch.proposals("open")[0], &scratch.proposals("close")[0]);
    assert_eq!((&opening["rules"], &opening["alternative"]), (&json!([GO_TEST]), &closing["id"]));
    assert_eq!(opening["replay"]["refusals_allowed_by_cause"], json!({ "sandbox": 3 }));
    assert_eq!((&opening["saves"]["prompts"], &closing["rules"]), (&json!(0), &json!([])));

    scratch.run(&["accept", opening["id"].as_str().unwrap(), "--allow-loosening"]);
    ingest(&scratch, "later", "never", |_| vec![plain("go test ./p", PASSED)]);
    let effect = &scratch.json(&["effect"])[0];
    assert_eq!((&effect["verdict"], &effect["before"]["failures"]), (&json!("helped"), &json!(3)));
}

#[test]
fn nothing_is_opened_against_a_stricter_or_unreadable_rule() {
    let scratch = with_sessions(go_test);
    let id = scratch.proposal_id("open");
    scratch.write("broken.rules", "prefix_rule(\n");
    let refusal = scratch.error(&["accept", &id, "--allow-loosening", "--settings-file", "broken.rules"]);
    assert!(refusal.contains("broken.rules is left alone: line 1"), "{refusal}");
    assert_eq!(scratch.read("broken.rules").unwrap(), "prefix_rule(\n");

    scratch.write(USER_RULES, r#"prefix_rule(pattern=["go"], decision="prompt")"#);
    assert!(scratch.proposals("open").is_empty());
    scratch.write(USER_RULES, "prefix_rule(\n");
    let listed = scratch.run(&["proposals"]);
    assert!(text(&listed.stdout).contains("nothing to propose") && text(&listed.stderr).contains("default.rules"));
}

#[test]
fn one_pattern_in_two_agents_is_two_proposals_with_their_own_effects() {
    let scratch = with_sessions(|_| vec![escalated("git push", REFUSED)]);
    scratch.ingest(sessions("claude", 3, |log| log.cwd(&scratch.project()).bash("git push", refused())));
    let closings = json!(scratch.proposals("close"));
    let (agents, ids) = (column(&closings, "agent"), column(&closings, "id"));
    assert_eq!(agents, ["codex", "claude-code"]);
    scratch.run(&["accept", &ids[0]]);
    assert_eq!(scratch.proposal_id("close"), ids[1]);

    ingest(&scratch, "later", "on-request", |_| vec![plain("git commit -m a", PASSED)]);
    let effects = scratch.json(&["effect"]);
    assert_eq!(column(&effects, "agent"), ["codex"]);
    assert_eq!(effects[0]["before"], json!({ "opportunities": 3, "failures": 3 }));
    assert_eq!(effects[0]["after"], json!({ "opportunities": 3, "failures": 0 }));
    assert_eq!(scratch.json(&["effect", "--agent", "claude-code"]), json!([]));
}
