//! Deny rules for refused calls.

use failstream_policy::claude_code::{Boundary, Call, Decision, Mode};
use fastrand::Rng;
use serde_json::json;

use crate::support::{hostile_text, policy};

#[test]
fn the_rule_is_narrow_and_denies_the_call() {
    let bash = |command| Call::bash(command, None);
    let cases = [
        (bash("git push origin main"), "Bash(git push *)"),
        (bash("git push --force origin"), "Bash(git push --force *)"),
        (bash("npm test && timeout 9 git push | tail"), "Bash(git push *)"),
        (bash("rm -rf build"), "Bash(rm -rf *)"),
        (bash("npm run deploy -- --x"), "Bash(npm run deploy *)"),
        (bash("sudo apt install jq"), "Bash(sudo apt install *)"),
        (bash("uv run pytest -x"), "Bash(uv run pytest *)"),
        (bash("python3 -c 'print(1)'"), "Bash(python3 -c *)"),
        (bash("acme widgets sync a.txt"), "Bash(acme widgets sync *)"),
        (bash("cat /srv/a.txt"), "Read(//srv/a.txt)"),
        (Call::new("Read", &json!({ "file_path": "/home/user/.netrc" }), None), "Read(~/.netrc)"),
        (Call::new("Write", &json!({ "file_path": "a.lock" }), Some("/project/sub")), "Edit(/sub/a.lock)"),
        (Call::new("WebFetch", &json!({ "url": "https://example.test/a" }), None), "WebFetch(domain:example.test)"),
        (Call::new("Skill", &json!({ "skill": "deploy" }), None), "Skill(deploy)"),
        (Call::new("Task", &json!({ "subagent_type": "Explore" }), None), "Agent(Explore)"),
        (Call::new("mcp__tracker__create_issue", &json!({}), None), "mcp__tracker__create_issue"),
    ];
    let open = policy(json!({}));
    for (call, expected) in cases {
        assert_eq!(open.boundary_of(&call).and_then(|boundary| open.deny_rule(&boundary)).as_deref(), Some(expected));
        assert_eq!(
            open.with_rules(Decision::Deny, [expected]).unwrap().decide(&call, Mode::Default).decision,
            Decision::Deny,
            "{expected}"
        );
    }
}

#[test]
fn an_existing_restriction_tells_which_part_was_meant() {
    let call = Call::bash("make a && make b", None);
    assert_eq!(policy(json!({})).boundary_of(&call), None);
    assert_eq!(policy(json!({ "ask": ["Bash(make b)"] })).boundary_of(&call), Some(Boundary::Command("make b".into())));
}

#[test]
fn no_rule_stops_all_work() {
    let boundaries = [
        Boundary::Tool("Bash".into()),
        Boundary::Read(".".into()),
        Boundary::Write("/".into()),
        Boundary::Command(String::new()),
    ];
    assert_eq!(boundaries.map(|boundary| policy(json!({})).deny_rule(&boundary)), [None, None, None, None]);
}

#[test]
fn hostile_text_never_widens_a_deny_rule() {
    let open = policy(json!({}));
    let bystanders = [Call::bash("ls", None), Call::new("Read", &json!({ "file_path": "/project/README.md" }), None)];
    let kinds = [
        Boundary::Command,
        Boundary::Read,
        Boundary::Write,
        Boundary::Host,
        Boundary::Skill,
        Boundary::Delegate,
        Boundary::Tool,
    ];
    let mut rng = Rng::with_seed(1);
    let rules: Vec<String> =
        (0..5_000).filter_map(|round| open.deny_rule(&kinds[round % kinds.len()](hostile_text(&mut rng)))).collect();
    assert!(rules.len() > 50);
    for rule in rules {
        let literal = rule
            .strip_suffix(" *)")
            .or(rule.strip_suffix(')'))
            .unwrap_or(&rule)
            .replacen('(', "", 1)
            .replacen("~/", "", 1);
        assert!(literal.chars().all(|c| c.is_ascii_alphanumeric() || " _-./:=@,+".contains(c)), "{rule}");
        let closed = open.with_rules(Decision::Deny, [&rule]).unwrap();
        assert!(bystanders.iter().all(|call| closed.decide(call, Mode::Default).decision == Decision::Allow), "{rule}");
    }
}
