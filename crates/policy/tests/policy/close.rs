//! Deny rules for refused calls.

use failstream_policy::Boundary;
use failstream_policy::Decision;
use failstream_policy::claude_code::{Call, Mode};
use fastrand::Rng;
use serde_json::json;

use crate::support::{hostile_text, policy};

#[test]
fn the_rule_is_narrow_and_denies_the_call() {
    let bash = |command| Call::bash(command, None);
    let call = |tool, input| Call::new(tool, &input, None);
    let cases = [
        (Boundary::Command("git push".into()), bash("npm test && timeout 9 git push | tail"), "Bash(git push *)"),
        (Boundary::Command("rm -rf".into()), bash("rm -rf build"), "Bash(rm -rf *)"),
        (Boundary::Read("/srv/a.txt".into()), bash("cat /srv/a.txt"), "Read(//srv/a.txt)"),
        (
            Boundary::Read("/home/user/.netrc".into()),
            call("Read", json!({ "file_path": "~/.netrc" })),
            "Read(~/.netrc)",
        ),
        (
            Boundary::Write("sub/a.lock".into()),
            call("Write", json!({ "file_path": "sub/a.lock" })),
            "Edit(/sub/a.lock)",
        ),
        (
            Boundary::Host("a.test".into()),
            call("WebFetch", json!({ "url": "https://a.test/b" })),
            "WebFetch(domain:a.test)",
        ),
        (Boundary::Skill("deploy".into()), call("Skill", json!({ "skill": "deploy" })), "Skill(deploy)"),
        (Boundary::Delegate("Plan".into()), call("Task", json!({ "subagent_type": "Plan" })), "Agent(Plan)"),
        (Boundary::Tool("mcp__a__b".into()), call("mcp__a__b", json!({})), "mcp__a__b"),
    ];
    let open = policy(json!({}));
    for (boundary, call, expected) in cases {
        assert_eq!(open.deny_rule(&boundary).as_deref(), Some(expected));
        assert_eq!(
            open.with_rules(Decision::Deny, [expected]).unwrap().decide(&call, Mode::Default).decision,
            Decision::Deny,
            "{expected}"
        );
    }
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
