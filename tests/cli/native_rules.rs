//! Rules for Gemini CLI and OpenCode, through the command line.

use serde_json::{Value, json};

use crate::scratch::{Scratch, column};

const POLICIES: &str = "home/.gemini/policies/failstream.toml";
const ASKING: &str = r#"{"permission": {"bash": "ask"}}"#;

fn check(scratch: &Scratch, agent: &str, command: &str) -> Value {
    let input = json!({ "command": command }).to_string();
    scratch.json(&["rules", "check", "--agent", agent, "--project", "project", "--tool", "shell", "--input", &input])
}

#[test]
fn check_and_audit_read_each_agents_own_files() {
    let scratch = Scratch::new();
    let python =
        "[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = \"python3\"\ndecision = \"allow\"\npriority = 1";
    scratch.write(POLICIES, python);
    scratch.write("project/opencode.json", r#"{"permission": {"bash": {"git push *": "deny", "*": "ask"}}}"#);
    scratch.write("home/.codex/rules/default.rules", r#"prefix_rule(pattern=["git push"], decision="forbidden")"#);
    let allowed = check(&scratch, "gemini", "python3 a.py");
    assert_eq!([&allowed["decision"], &allowed["file"]], [&json!("allow"), &json!(scratch.path(POLICIES))]);
    assert_eq!(
        check(&scratch, "opencode", "git push")["uncovered"],
        json!([{ "part": "git push", "cause": "no_rule" }])
    );

    let audit =
        |more: &[&str]| column(&scratch.json(&[&["rules", "audit", "--project", "project"], more].concat()), "kind");
    assert_eq!(audit(&[]), ["dead", "any_program", "shadowed"]);
    assert_eq!(audit(&["--agent", "OpenCode"]), ["shadowed"]);
    let other_tool = ["rules", "check", "--agent", "opencode", "--tool", "read", "--input", "{}"];
    assert!(scratch.error(&other_tool).contains("only shell commands"));
    assert!(scratch.error(&["rules", "replay", "--agent", "opencode", "--deny", "Bash(rm *)"]).contains("npm test *"));
}

#[test]
fn a_rule_is_proposed_written_and_undone() {
    let scratch = Scratch::new();
    scratch.write("home/.config/opencode/opencode.json", ASKING);
    scratch.write("project/README.md", "");
    let call = |agent: &str, number: usize| {
        let (session, command) = (format!("{agent}-{number}"), format!("cargo test case_{number}"));
        let call = json!({
            "agent": agent, "session_id": session, "project": scratch.project(), "tool": "shell", "command": command,
            "outcome": "ok", "timestamp": "2026-03-01T10:00:00Z", "duration_ms": 9000,
        });
        format!("{call}\n")
    };
    let calls = ["gemini", "opencode"].into_iter().flat_map(|agent| (0..3).map(move |number| (agent, number)));
    scratch.write("calls.jsonl", String::from_iter(calls.map(|(agent, number)| call(agent, number))));
    scratch.run(&["ingest", "calls.jsonl"]);

    let proposals = scratch.proposals("open");
    for (agent, file, warning) in
        [("gemini", POLICIES, "all of your projects"), ("opencode", "project/opencode.json", "teammate")]
    {
        let proposal = proposals.iter().find(|it| it["agent"] == agent).unwrap();
        assert!(proposal["notes"].to_string().contains(warning), "{proposal}");
        let decisions =
            || ["cargo test --all", "cargo publish"].map(|it| check(&scratch, agent, it)["decision"].take());
        let id = proposal["id"].as_str().unwrap();
        scratch.run(&["accept", id, "--yes", "--allow-loosening"]);
        assert_eq!(decisions(), ["allow", "ask"], "{:?}", scratch.read(file));
        scratch.run(&["undo", id, "--yes"]);
        assert_eq!((decisions(), scratch.read(file)), (["ask", "ask"].map(Value::from), None));
    }
}
