//! What a verdict says, beyond the decision.

use failstream_policy::Decision;
use failstream_policy::claude_code::{Call, Mode};
use fastrand::Rng;
use serde_json::json;

use crate::support::{hostile_text, policy};

#[test]
fn a_verdict_names_the_rule_or_the_uncovered_part() {
    let policy = policy(json!({ "allow": ["Bash(npm test *)"], "deny": ["Bash(git push *)"] }));
    let decide = |command| policy.decide(&Call::bash(command, None), Mode::Default);
    assert_eq!(decide("npm test && make lint | tail").reason, "no rule allows `make lint`");
    let denied = decide("npm test && git push");
    assert_eq!((denied.rule.as_deref(), denied.file), (Some("Bash(git push *)"), Some("/Local/settings.json".into())));
}

#[test]
fn a_bad_rule_is_a_clear_error() {
    let error = policy(json!({})).with_rules(Decision::Allow, ["Bash(make"]).unwrap_err();
    assert_eq!(error.to_string(), "the rule \"Bash(make\" has no effect: its parenthesis is not closed");
}

#[test]
fn what_cannot_be_read_asks() {
    let policy = policy(json!({ "allow": ["Bash(echo *)"] }));
    for input in [json!(null), json!({ "command": 1 }), json!({ "command": "echo 'open" }), json!({ "command": "" })] {
        assert_eq!(policy.decide(&Call::new("Bash", &input, None), Mode::Default).decision, Decision::Ask, "{input}");
    }
}

#[test]
fn no_text_before_a_denied_command_gets_it_allowed() {
    let policy = policy(json!({ "allow": ["Bash(echo *)"], "deny": ["Bash(git push *)"] }));
    let mut rng = Rng::with_seed(2);
    for _ in 0..3_000 {
        // After two line breaks the command stands on its own, or inside a quote that never closes.
        let command = format!("echo {}{}\n\ngit push", hostile_text(&mut rng), hostile_text(&mut rng));
        assert_ne!(policy.decide(&Call::bash(&command, None), Mode::Default).decision, Decision::Allow, "{command:?}");
    }
}

#[test]
fn what_may_turn_out_to_be_restricted_asks() {
    let open = policy(json!({ "allow": ["Bash"] }));
    let restricted = policy(json!({ "allow": ["Bash"], "deny": ["Bash(git push *)", "Read(.env)"] }));
    let doubtful = "$X a ¦ git $X ¦ git pu$X ¦ git {push,a} ¦ $(which git) push ¦ acme --wait 5 git push ¦ \
        su -c 'ls; git push' ¦ eval \"$X\" ¦ sudo $X ¦ cat $F ¦ cat .{env,a} ¦ cd $D && ls a ¦ sudo cat .env ¦ \
        for f in a; do cat $f; done ¦ bash -c 'cat .env' ¦ X=a; read X; cat $X";
    for command in doubtful.split(" ¦ ") {
        let decisions = [&open, &restricted].map(|policy| policy.decision(&Call::bash(command, None), Mode::Default));
        assert_eq!(decisions, [Decision::Allow, Decision::Ask], "{command}");
    }
    for command in ["git log $X", "echo $X", "echo git push", "acme git pushed", "F=a; cat $F", "cat $HOME/a"] {
        assert_eq!(restricted.decision(&Call::bash(command, None), Mode::Default), Decision::Allow, "{command}");
    }
}

#[test]
fn a_tool_whose_rules_cannot_be_judged_is_never_allowed_past_them() {
    let decide = |permissions, tool, mode| {
        policy(permissions).decide(&Call::new(tool, &json!({ "command": "Remove-Item .env" }), None), mode)
    };
    for tool in ["PowerShell", "Monitor"] {
        let rule = format!("{tool}(Remove-Item *)");
        for permissions in [json!({ "deny": [rule] }), json!({ "ask": [rule] }), json!({ "deny": ["Read(.env)"] })] {
            assert_eq!(decide(permissions, tool, Mode::BypassPermissions).decision, Decision::Ask, "{tool}");
        }
        assert!(decide(json!({ "allow": [rule] }), tool, Mode::Default).reason.contains("cannot judge"));
        assert_eq!(decide(json!({ "allow": [tool, rule] }), tool, Mode::Default).decision, Decision::Allow);
        assert_eq!(decide(json!({ "deny": [tool, rule] }), tool, Mode::Default).decision, Decision::Deny);
    }
}
