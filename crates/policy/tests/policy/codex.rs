//! Codex's rules: where they come from, which are proposed, and how they are written.

use failstream_policy::codex::{Approval, Call, Fate, Locations, Mode, Policy, Prompt, RulesFile};
use failstream_policy::codex::{check_rule, forbidding_rule};
use failstream_policy::edit::{Change, EditError, apply};
use failstream_policy::{Decision, Hazard, Obstacle};
use fastrand::Rng;
use serde_json::json;
use tempfile::TempDir;

use crate::support::{hostile_text, write};

const NO_PUSH: &str = r#"prefix_rule(pattern=["git", "push"], decision="forbidden")"#;
const GO_TEST: &str = r#"prefix_rule(pattern=["go", "test"], decision="allow")"#;

fn policy(rules: &str) -> Policy {
    Policy::from_files(vec![RulesFile::parse("test.rules".into(), rules)])
}

fn fate(policy: &Policy, script: &str) -> Fate {
    policy.decide(&Call::script(script), Mode::default()).decision
}

fn escalated(script: &str) -> Call {
    Call::script(script).escalated(true)
}

/// The rules for calls that each come from another session, or the first obstacle.
fn choose(policy: &Policy, calls: &[Call], min_sessions: usize) -> Result<Vec<String>, Obstacle> {
    let sessions: Vec<String> = (0..calls.len()).map(|index| index.to_string()).collect();
    let prompt = |(call, session)| Prompt { call, mode: Mode::default(), session, weight: 1, observed: false };
    let prompts: Vec<Prompt> = calls.iter().zip(sessions.iter().map(String::as_str)).map(prompt).collect();
    let choice = policy.choose_allow_rules(&prompts, min_sessions);
    choice.uncured.first().map_or(Ok(choice.rules.into_iter().map(|it| it.rule).collect()), |it| Err(it.reason))
}

fn append(rule: &str) -> [Change; 1] {
    [Change::AppendRule { rule: rule.to_owned() }]
}

#[test]
fn a_projects_rules_count_once_it_is_trusted() {
    let folder = TempDir::new().unwrap();
    let (root, user) = (folder.path().join("shop"), folder.path().join("codex"));
    write(&root.join(".git/HEAD"), "");
    write(&root.join(".codex/rules/team.rules"), NO_PUSH);
    write(&root.join("api/main.go"), "");
    write(&user.join("rules/default.rules"), GO_TEST);
    write(&user.join("rules/notes.txt"), "not Starlark (");
    #[cfg(unix)]
    std::os::unix::fs::symlink(root.join(".codex/rules/team.rules"), user.join("rules/link.rules")).unwrap();
    let locations = Locations { project: root.join("api"), user_dir: Some(user.clone()), ..Locations::default() };
    let fates = || ["go test", "git push"].map(|script| fate(&Policy::load(&locations), script));
    let trust = |level| write(&user.join("config.toml"), &format!("[projects.{root:?}]\ntrust_level = {level:?}"));
    assert_eq!(fates(), [Fate::Allow, Fate::Sandboxed]);
    trust("trusted");
    assert_eq!((fates(), locations.default_mode()), ([Fate::Allow, Fate::Deny], Mode::default()));
    trust("untrusted");
    assert_eq!((fates()[1], locations.default_mode().approval), (Fate::Sandboxed, Approval::Untrusted));
}

#[test]
fn what_cannot_be_told_asks() {
    let saved = policy(r#"prefix_rule(pattern=["/bin/zsh", "-lc", "go test > log"])"#);
    assert_eq!(["go test > log", "go test > other"].map(|script| fate(&saved, script)), [Fate::Ask, Fate::Sandboxed]);
    assert_eq!(fate(&policy(GO_TEST), &format!("go test {}", "a ".repeat(60_000))), Fate::Ask);
    for (tool, input) in [("apply_patch", json!({ "command": "go test" })), ("shell", json!({ "command": [] }))] {
        assert_eq!(policy(GO_TEST).decide(&Call::new(tool, &input), Mode::default()).decision, Fate::Ask);
    }
}

#[test]
fn a_file_that_multiplies_or_nests_is_given_up() {
    let loops: String = (0..12).map(|depth| format!("{}for x in ten:\n", " ".repeat(depth))).collect();
    for text in [
        format!("a = \"a\"\n{}", "a = a + a\n".repeat(60)),
        format!("a = []\n{}", "a = [a]\n".repeat(50_000)),
        format!("a = {}{}", "[".repeat(20_000), "]".repeat(20_000)),
        format!("ten = {:?}\n{loops}{}pass\n", ["a"; 10], " ".repeat(12)),
    ] {
        assert_eq!(fate(&policy(&text), "ls"), Fate::Ask);
    }
}

#[test]
fn a_rule_is_as_long_as_the_sessions_allow() {
    let blank = Policy::default();
    let same = choose(&blank, &["go test ./..."; 3].map(escalated), 3);
    assert_eq!(same.unwrap(), [r#"prefix_rule(pattern=["go", "test", "./..."], decision="allow")"#]);
    let varied = ["go test ./a", "go test ./b", "go test -run 'A|B'"].map(escalated);
    assert_eq!(choose(&blank, &varied, 3).unwrap(), [GO_TEST]);
    assert_eq!(choose(&blank, &varied, 4), Err(Obstacle::TooFewSessions));
    assert_eq!(choose(&policy(GO_TEST), &[escalated("go test && go vet")], 1).unwrap().len(), 1);
}

#[test]
fn unsafe_and_needless_rules_are_never_chosen() {
    let restricted = policy(r#"prefix_rule(pattern=["go", "vet"], decision="prompt")"#);
    for (obstacle, scripts) in [
        (Hazard::AnyProgram.into(), "python3 -c 1; bash; env A=1 go test; sudo ls; npx; npm run; go test -exec sh"),
        (Hazard::Destructive.into(), "rm -rf build; git reset --hard; git checkout -b a"),
        (Hazard::Publishing.into(), "git push; go test && npm publish; npm run deploy"),
        (Hazard::Remote.into(), "curl a.test"),
        (Obstacle::OnlyExact, "make lint; npm install; git fetch origin; ./check.sh; python3 a.py; acme"),
        (Obstacle::AnyFile, "touch /srv/a; mkdir a; cat a; git status; npx prettier a; go test | tail"),
        (Obstacle::Restricted, "go vet; go test && go vet ./..."),
    ] {
        for script in scripts.split("; ") {
            assert_eq!(choose(&restricted, &[escalated(script)], 1), Err(obstacle), "{script}");
        }
    }
    assert!(matches!(choose(&restricted, &[escalated("go test 2>&1")], 1), Err(Obstacle::Shape(_))));
    assert_eq!(choose(&restricted, &[Call::script("go test")], 1), Ok(Vec::new()));
    assert_eq!(choose(&restricted, &[escalated("go test\ngo build").batch(true)], 1), Err(Obstacle::MayNotPrompt));
    assert_eq!(choose(&policy("def"), &[escalated("go test")], 1), Err(Obstacle::UnreadableRules));
}

#[test]
fn hostile_text_stays_inside_its_string() {
    let mut written = 0;
    for seed in 0..2_000 {
        let word = hostile_text(&mut Rng::with_seed(seed));
        let spelled = format!("prefix_rule(pattern=[\"acme\", {}], decision=\"forbidden\")", json!(word));
        for rule in [Some(spelled), forbidding_rule(&format!("acme {word}"))].into_iter().flatten() {
            let Ok(edited) = apply(&append(&rule), Some(GO_TEST)) else { continue };
            let text = edited.text.unwrap();
            let fates = ["go test", "acme", "ls"].map(|script| fate(&policy(&text), script));
            assert_eq!((fates, text.lines().count()), ([Fate::Allow, Fate::Sandboxed, Fate::Sandboxed], 2), "{text}");
            written += 1;
        }
    }
    assert!(written > 1_000);
    assert!(apply(&append(&format!("{NO_PUSH}; {GO_TEST}")), None).is_err());
}

#[test]
fn a_rule_is_appended_once_and_undone_alone() {
    for old in [None, Some(""), Some("# mine"), Some("a = \"b\"\r\n"), Some("for x in [\"a\"]:\n    prefix_rule([x])")]
    {
        let once = apply(&append(NO_PUSH), old).unwrap();
        assert_eq!(fate(&policy(once.text.as_deref().unwrap()), "git push"), Fate::Deny);
        assert!(apply(&append(NO_PUSH), once.text.as_deref()).unwrap().receipt.is_empty());
        assert_eq!(once.receipt.undo(once.text.as_deref()).unwrap().as_deref(), old);
    }
    let first = apply(&append(NO_PUSH), None).unwrap();
    let second = apply(&append(GO_TEST), first.text.as_deref()).unwrap();
    let rest = first.receipt.undo(second.text.as_deref()).unwrap().unwrap();
    assert_eq!(rest, format!("{GO_TEST}\n"));
    assert_eq!(second.receipt.undo(Some(&rest)).unwrap(), None);
}

#[test]
fn a_file_that_may_not_load_is_left_alone() {
    for old in ["prefix_rule(", "prefix_rule(pattern=[])", "load(\"a\", \"b\")", "for x in [\"a\"]:", "a = \\"] {
        assert!(matches!(apply(&append(NO_PUSH), Some(old)), Err(EditError::RulesFile(_))), "{old}");
    }
}

#[test]
fn a_typed_rule_is_a_call_or_its_words() {
    for rule in ["git push", NO_PUSH, r#"prefix_rule(pattern=["git", ["push", "pull"]])"#] {
        assert_eq!(check_rule(rule, Decision::Deny), Ok(()));
        assert_eq!(fate(&Policy::default().with_rules(Decision::Deny, [rule]).unwrap(), "git push -f"), Fate::Deny);
    }
    for rule in ["Bash(git push *)", "a && b", "", GO_TEST, "prefix_rule(pattern=[])"] {
        assert!(check_rule(rule, Decision::Deny).is_err(), "{rule}");
    }
}
