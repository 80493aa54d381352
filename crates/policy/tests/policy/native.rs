//! Choosing, writing, undoing and auditing the rules of Gemini CLI and OpenCode, and auditing Codex's.

use std::fs;

use failstream_policy::Decision::{Allow, Ask, Deny};
use failstream_policy::commands::{Command, CommandRules};
use failstream_policy::edit::{Change, apply};
use failstream_policy::{AuditItem, AuditKind, Decision, Obstacle, Prompt, Scope, codex, gemini};

use crate::native_verdicts::{gemini_in, machine, opencode_in};

const USERS: &str = "~/.config/opencode/opencode.json";
const ASKS: &str = r#"{"permission": {"bash": "ask"}}"#;

fn decide(policy: &impl CommandRules, command: &str) -> Decision {
    policy.decide(&Command::new(command, None)).decision
}

/// The rules for these commands, each from a session of its own, and why the others get none.
fn choose(policy: &impl CommandRules, commands: &[&str]) -> (Vec<String>, Vec<Obstacle>) {
    let calls = Vec::from_iter(commands.iter().enumerate().map(|(at, it)| (at.to_string(), Command::new(it, None))));
    let prompts = calls.iter().map(|(session, call)| Prompt { call, mode: (), session, weight: 1, observed: true });
    let choice = policy.choose_allow_rules(&Vec::from_iter(prompts), 2);
    let mut rules = Vec::from_iter(choice.rules.into_iter().map(|it| it.rule));
    rules.sort();
    (rules, choice.uncured.into_iter().map(|it| it.reason).collect())
}

fn found(items: Vec<AuditItem>) -> Vec<(AuditKind, String)> {
    items.into_iter().map(|item| (item.kind, item.rule.unwrap_or_default())).collect()
}

fn expected<const N: usize>(items: [(AuditKind, &str); N]) -> Vec<(AuditKind, String)> {
    items.map(|(kind, rule)| (kind, rule.to_owned())).into()
}

fn holds_secret(text: &str) -> bool {
    text.contains("hunter2")
}

fn table(pattern: &str, decision: &str, priority: u32) -> String {
    format!("[[rule]]\ntoolName = \"run_shell_command\"\n{pattern}\ndecision = \"{decision}\"\npriority = {priority}\n")
}

#[test]
fn a_rule_is_as_narrow_as_the_commands_and_opens_no_file() {
    let commands =
        ["cargo test a | tail -20", "cargo test b | tail -20", "./a.sh", "./a.sh", "cat /etc/x", "cat /etc/x"];
    let root = machine([(USERS, ASKS)]);
    let (rules, left) = choose(&gemini_in(root.path()), &commands);
    assert_eq!(
        rules,
        [r#"commandPrefix = "cargo test""#, r#"commandRegex = '\./a\.sh"'"#, r#"commandRegex = 'tail -20"'"#]
    );
    assert_eq!(left, [Obstacle::AnyFile; 2]);
    assert_eq!(choose(&opencode_in(root.path()), &commands).0, ["./a.sh", "cargo test *", "tail -20"]);
}

#[test]
fn a_gemini_rule_leaves_the_other_modes_and_the_persons_rules_alone() {
    let theirs = table(r#"commandPrefix = "cargo test --release""#, "deny", 1)
        + &table(r#"commandPrefix = "git""#, "allow", 998);
    let root = machine([("~/.gemini/policies/theirs.toml", &*theirs)]);
    let changes =
        [(Allow, "cargo test"), (Deny, "git push")].map(|(list, it)| Change::AppendPolicy { list, rule: it.into() });
    fs::write(root.path().join("home/.gemini/policies/failstream.toml"), apply(&changes, None).unwrap().text.unwrap())
        .unwrap();
    let policy = gemini_in(root.path());
    assert_eq!(["cargo test", "cargo test --release", "git push"].map(|it| decide(&policy, it)), [Allow, Deny, Deny]);
    assert_eq!(decide(&policy.clone().in_mode(gemini::Mode::Plan), "cargo test"), Deny);
    assert_eq!(decide(&policy.in_mode(gemini::Mode::Yolo), "cargo test 2>&1"), Allow);
}

#[test]
fn an_opencode_rule_never_overrides_a_narrower_restriction() {
    let strict = r#"{"permission": {"bash": {"*": "ask", "* --release*": "deny"}}}"#;
    let commands = ["cargo test a", "cargo test b"];
    // In the same file it goes before the restriction. A project's file comes after all of the user's.
    let same = opencode_in(machine([("opencode.json", strict)]).path());
    assert_eq!(choose(&same, &commands).0, ["cargo test *"]);
    assert_eq!(decide(&same.with_rule(Allow, "cargo test *").unwrap(), "cargo test --release"), Deny);
    assert_eq!(choose(&opencode_in(machine([(USERS, strict)]).path()), &commands).0, [""; 0]);
}

#[test]
fn an_opencode_table_keeps_what_a_word_said() {
    for file in [USERS, "opencode.json"] {
        let closed = opencode_in(machine([(file, ASKS)]).path()).with_rule(Deny, "git push *").unwrap();
        assert_eq!(["git push", "make"].map(|it| decide(&closed, it)), [Deny, Ask], "{file}");
    }
    // Making a table of the project's word would bring the user's allow rule back.
    let root =
        machine([(USERS, r#"{"permission": {"bash": {"*": "ask", "rm *": "allow"}}}"#), ("opencode.json", ASKS)]);
    let refusal = opencode_in(root.path()).with_rule(Deny, "git push *").unwrap_err();
    assert!(refusal.reason.contains("make both tables"), "{refusal}");
}

#[test]
fn an_edit_is_undone_even_after_the_person_has_added_a_comment() {
    let permission = |list, rule: &str| Change::AddPermission { list, rule: rule.into(), otherwise: Some(Ask) };
    let permissions = [permission(Allow, "cargo test *"), permission(Deny, "git push *")];
    let policies = [Allow, Deny].map(|list| Change::AppendPolicy { list, rule: "go test".into() });
    let theirs = table(r#"commandPrefix = "make""#, "allow", 5);
    for (changes, old, comment) in [
        (&permissions, "{\n  \"permission\": \"ask\"\n}\n", "// mine\n"),
        (&permissions, "{\n  \"permission\": {\n    \"bash\": \"ask\"\n  }\n}\n", "// mine\n"),
        (&permissions, "{\r\n\t\"model\": \"a\", // why\r\n}\r\n", "// mine\r\n"),
        (
            &permissions,
            "{\n  \"permission\": {\n    \"bash\": {\n      \"git push *\": \"ask\"\n    }\n  }\n}\n",
            "// mine\n",
        ),
        (&policies, &theirs, "# mine\n"),
        (&policies, &theirs.replace('\n', "\r\n"), "# mine\r\n"),
    ] {
        let edited = apply(changes, Some(old)).unwrap();
        let new = edited.text.unwrap();
        assert!(apply(changes, Some(&new)).unwrap().receipt.is_empty(), "{new}");
        assert_eq!(edited.receipt.undo(Some(&new)).unwrap().unwrap(), old);
        assert_eq!(edited.receipt.undo(Some(&format!("{comment}{new}"))).unwrap().unwrap(), format!("{comment}{old}"));
    }
    for (change, broken) in
        [(&permissions[..1], "{\"permission\": {\"bash\": \"yes\"}}"), (&policies[..1], "[[rule]]\n")]
    {
        assert!(apply(change, Some(broken)).is_err(), "{broken}");
    }
}

#[test]
fn a_gemini_table_that_the_person_has_extended_stays() {
    let edited = apply(&[Change::AppendPolicy { list: Deny, rule: "git push".into() }], None).unwrap();
    let extended = edited.text.unwrap() + "denyMessage = \"Ask me\"\n";
    assert_eq!(edited.receipt.undo(Some(&extended)).unwrap().unwrap(), extended);
}

#[test]
fn the_audit_of_gemini_cli() {
    let rules = [
        table(r#"commandPrefix = ["python3", "git log", "git log", "curl -u me:hunter2"]"#, "allow", 50),
        table(r#"commandPrefix = "git log -p""#, "deny", 10),
        table(r#"commandRegex = "^rm""#, "deny", 10),
        table(r#"commandPrefix = "git log --all""#, "deny", 60),
    ]
    .concat();
    let root = machine([("~/.gemini/policies/a.toml", &*rules), (".gemini/policies/team.toml", "")]);
    assert_eq!(
        found(gemini_in(root.path()).audit(&[], &holds_secret)),
        expected([
            (AuditKind::IgnoredFile, ""),
            (AuditKind::Secret, "…"),
            (AuditKind::Dead, r#"commandRegex = "^rm""#),
            (AuditKind::AnyProgram, r#"commandPrefix = "python3""#),
            (AuditKind::Duplicate, r#"commandPrefix = "git log""#),
            (AuditKind::Shadowed, r#"commandPrefix = "git log -p""#),
        ])
    );
}

#[test]
fn the_audit_of_opencode() {
    let rules = r#"{"permission": {
        "bash": {"rm *": "deny", "*": "ask", "uv run *": "allow", "make *": "allow", "go vet *": "allow", "go test *": "allow",
                 "curl * | sh": "deny", "git * --dry-run": "allow"},
        "read": {"/etc/*": "deny", "*.key": "deny"}}}"#;
    let calls = ["go test ./...", "git push --dry-run"].map(|it| Command::new(it, None));
    assert_eq!(
        found(opencode_in(machine([("opencode.json", rules)]).path()).audit(&calls.each_ref(), &holds_secret)),
        expected([
            (AuditKind::Dead, "curl * | sh"),
            (AuditKind::Dead, "read: /etc/*"),
            (AuditKind::AnyProgram, "uv run *"),
            (AuditKind::AnyProgram, "make *"),
            (AuditKind::Shadowed, "rm *"),
            (AuditKind::Unused, "go vet *"),
        ])
    );
}

#[test]
fn the_audit_of_codex() {
    let rule = |words: &str, decision: &str| format!("prefix_rule(pattern=[{words}], decision=\"{decision}\")");
    let rules = [
        rule(r#""git push""#, "forbidden"),
        rule(r#"["jq", "node"]"#, "allow"),
        rule(r#""go", "test""#, "allow"),
        rule(r#""gh", "pr", "view""#, "allow"),
        rule(r#""bash", "-lc", "LONG""#, "allow").replace("LONG", &"make a > b; ".repeat(20)),
        rule(r#""go", "vet""#, "allow"),
    ];
    let sound = [rule(r#""go", "test""#, "allow"), rule(r#""gh""#, "prompt")];
    let mut file = codex::RulesFile::parse("a.rules".into(), &[&sound[..], &rules[..]].concat().join("\n"));
    file.scope = Scope::Project;
    let policy = codex::Policy::from_files(vec![file, codex::RulesFile::parse("b.rules".into(), "prefix_rule()")]);
    let kinds = [
        AuditKind::Dead,
        AuditKind::AnyProgram,
        AuditKind::Duplicate,
        AuditKind::Shadowed,
        AuditKind::Junk,
        AuditKind::Unused,
    ];
    let wanted = [(AuditKind::IgnoredFile, String::new())].into_iter().chain(kinds.into_iter().zip(rules));
    assert_eq!(found(policy.audit(&[&codex::Call::script("go test ./...")], &holds_secret)), Vec::from_iter(wanted));
}
