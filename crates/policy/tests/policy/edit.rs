//! Text edits and their undoing.

use failstream_policy::Decision;
use failstream_policy::edit::{Change, EditError, Receipt, apply, withdraw};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::hostile_text;

const SETTINGS: [Option<&str>; 10] = [
    None,
    Some(""),
    Some("{}"),
    Some("\u{feff}{ }\r\n"),
    Some(r#"{"model":"é","permissions":{"deny":["Bash(a)"]}}"#),
    Some("{\n\t\"permissions\": {\n\t\t\"allow\": []\n\t},\n\t\"env\": {\"A\": 1}\n}"),
    Some(
        "{\r\n    \"permissions\": {\r\n        \"allow\": [\r\n            \"Bash(a)\",\r\n            \"Bash(b)\", \"Bash(a)\"\r\n        ]\r\n    }\r\n}\r\n",
    ),
    Some("{ \"permissions\" : { \"allow\" : [ \"Bash(\\u0061)\" , 7 ] } }\n\n"),
    Some(r#"{"permissions": {"allow": ["Bash(b)"]}, "permissions": {"ask": []}}"#),
    Some("{\n  \"env\": {\n    \"B\": \"x\"\n  }\n}\n"),
];

const MARKDOWN: [Option<&str>; 6] = [
    None,
    Some(""),
    Some("# Notes"),
    Some("\u{feff}# Notes\r\n\r\n- a\r\n"),
    Some("top\n\n<!-- failstream:begin -->\n- a\n<!-- failstream:end -->\n\nbottom"),
    Some("<!-- failstream:begin -->\n- a\n- b\n<!-- failstream:end -->"),
];

fn allow(rule: &str) -> Change {
    Change::AddRule { list: Decision::Allow, rule: rule.into() }
}

fn line(line: &str) -> Change {
    Change::AddLine { line: line.into(), imports: Vec::new() }
}

fn edit(change: Change, old: &str) -> (String, Receipt) {
    let edited = apply(&[change], Some(old)).unwrap();
    (edited.text.unwrap(), edited.receipt)
}

fn items(markdown: &str) -> Vec<&str> {
    markdown.lines().filter_map(|line| line.strip_prefix("- ")).collect()
}

fn parse(text: Option<&str>) -> Value {
    serde_json::from_str(text.unwrap_or_default().trim_start_matches('\u{feff}')).unwrap_or_else(|_| json!({}))
}

fn random_case(rng: &mut Rng) -> (Option<&'static str>, Change) {
    let word = if rng.bool() { hostile_text(rng) } else { ["a", "b", "c"][rng.usize(..3)].to_owned() };
    let (list, rule) = ([Decision::Allow, Decision::Ask, Decision::Deny][rng.usize(..3)], format!("Bash({word})"));
    let (settings, markdown) = (SETTINGS[rng.usize(..SETTINGS.len())], MARKDOWN[rng.usize(..MARKDOWN.len())]);
    match rng.u8(..5) {
        0 => (settings, Change::AddRule { list, rule }),
        1 => (settings, Change::RemoveRule { list, rule }),
        2 => (settings, Change::RemoveRepeats { list, rule }),
        3 => (settings, Change::SetEnv { name: ["A", "B"][rng.usize(..2)].into(), value: word }),
        _ => (markdown, line(&word)),
    }
}

#[test]
fn applying_twice_changes_nothing_and_undo_restores_the_bytes() {
    let mut changed = 0;
    for seed in 0..4_000 {
        let (old, change) = random_case(&mut Rng::with_seed(seed));
        let changes = [change];
        let Ok(once) = apply(&changes, old) else { continue };
        let twice = apply(&changes, once.text.as_deref()).unwrap();
        assert!(twice.text == once.text && twice.receipt.is_empty(), "seed {seed}");
        assert_eq!(once.receipt.is_empty(), once.text.as_deref() == old, "seed {seed}");

        let receipt: Receipt = serde_json::from_str(&serde_json::to_string(&once.receipt).unwrap()).unwrap();
        assert_eq!(receipt.undo(once.text.as_deref()).unwrap().as_deref(), old, "seed {seed}");
        changed += usize::from(!receipt.is_empty());
    }
    assert!(changed > 1_000);
}

#[test]
fn undo_after_a_later_edit_keeps_that_edit() {
    for seed in 0..4_000 {
        let (old, change) = random_case(&mut Rng::with_seed(seed));
        let is_markdown = matches!(change, Change::AddLine { .. });
        let later =
            [if is_markdown { line("later") } else { Change::SetEnv { name: "LATER".into(), value: "1".into() } }];
        let Ok(ours) = apply(&[change], old) else { continue };
        let both = apply(&later, ours.text.as_deref()).unwrap().text;
        let undone = ours.receipt.undo(both.as_deref()).unwrap().unwrap();
        let expected = apply(&later, old).unwrap().text.unwrap();
        if is_markdown {
            let sorted = |text| items(text).into_iter().collect::<std::collections::BTreeSet<_>>();
            assert_eq!(sorted(&undone), sorted(&expected), "seed {seed}");
        } else {
            assert_eq!(parse(Some(&undone)), parse(Some(&expected)), "seed {seed}");
        }
    }
}

#[test]
fn hostile_text_stays_in_its_rule_or_line() {
    let mut accepted = 0;
    for seed in 0..3_000 {
        let mut rng = Rng::with_seed(seed);
        let text = hostile_text(&mut rng);
        let (old, rule) = (SETTINGS[rng.usize(..SETTINGS.len())], format!("Bash(x{text})"));
        if let Ok(edited) = apply(&[allow(&rule)], old) {
            let mut expected = parse(old);
            let mut rules = expected["permissions"]["allow"].as_array().cloned().unwrap_or_default();
            rules.push(json!(rule));
            expected["permissions"]["allow"] = json!(rules);
            assert_eq!(parse(edited.text.as_deref()), expected, "seed {seed}");
        }
        if let Ok(edited) = apply(&[line(&text)], None) {
            let new = edited.text.unwrap();
            assert_eq!(items(&new), [text.trim()], "seed {seed}");
            assert_eq!(
                (new.lines().count(), new.matches("<!--").count(), new.matches("-->").count()),
                (3, 2, 2),
                "seed {seed}"
            );
            assert!(!new.split('`').step_by(2).any(|prose| prose.contains(" @")), "seed {seed}");
            accepted += 1;
        }
    }
    assert!(accepted > 500);
}

#[test]
fn the_layout_is_kept() {
    for (old, new) in [
        ("{}\n", "{\n  \"permissions\": {\n    \"allow\": [\n      \"X\"\n    ]\n  }\n}\n"),
        (
            "{\r\n\t\"a\": 1\r\n}",
            "{\r\n\t\"a\": 1,\r\n\t\"permissions\": {\r\n\t\t\"allow\": [\r\n\t\t\t\"X\"\r\n\t\t]\r\n\t}\r\n}",
        ),
        (r#"{"permissions": {"allow": ["A"]}, "a": 1.0}"#, r#"{"permissions": {"allow": ["A", "X"]}, "a": 1.0}"#),
        (r#"{"a":1}"#, r#"{"a":1,"permissions":{"allow":["X"]}}"#),
    ] {
        assert_eq!(edit(allow("X"), old).0, new);
    }
    assert_eq!(edit(line("b"), "a\r\n").0, "a\r\n\r\n<!-- failstream:begin -->\r\n- b\r\n<!-- failstream:end -->\r\n");
}

#[test]
fn undo_leaves_what_the_person_wrote_since() {
    let (text, receipt) = edit(line("b"), "a\n");
    assert_eq!(receipt.undo(Some(&format!("top\n{text}bottom\n"))).unwrap().unwrap(), "top\na\nbottom\n");

    let (text, receipt) = edit(Change::SetEnv { name: "A".into(), value: "2".into() }, r#"{"env": {"A": "1"}}"#);
    let theirs = text.replace('2', "3");
    assert_eq!(receipt.undo(Some(&theirs)).unwrap().unwrap(), theirs);
}

#[test]
fn a_file_made_for_lines_goes_with_the_last_of_them() {
    let add = |text: &str| [Change::AddLine { line: text.into(), imports: vec!["AGENTS.md".into()] }];
    let first = apply(&add("a"), None).unwrap();
    let second = apply(&add("b"), first.text.as_deref()).unwrap();
    let rest = first.receipt.undo(second.text.as_deref()).unwrap().unwrap();
    assert!(rest.contains("\n@AGENTS.md\n"));
    assert_eq!(second.receipt.undo(Some(&rest)).unwrap(), None);

    let with_notes = format!("mine\n{}", first.text.unwrap());
    assert!(first.receipt.undo(Some(&with_notes)).unwrap().unwrap().contains("\n@AGENTS.md\n"));
}

#[test]
fn a_broken_file_is_an_error() {
    for text in ["{", "[]", "// note\n{}", r#"{"a": 1,}"#, r#"{"permissions": {"allow": "X"}}"#, &"[".repeat(100_000)] {
        assert!(matches!(apply(&[allow("X")], Some(text)), Err(EditError::Settings(_))));
    }
    assert!(matches!(edit(allow("X"), "{}").1.undo(Some("{")), Err(EditError::Settings(_))));
    assert_eq!(apply(&[line("a")], Some("<!-- failstream:begin -->\n")), Err(EditError::Markers));
    assert!(matches!(apply(&[allow("bash(make)")], None), Err(EditError::Rule(_))));
}

/// One file, and the edits of ours that stand in it, oldest first.
struct Stack {
    text: Option<String>,
    edits: Vec<(Vec<Change>, Receipt)>,
}

impl Stack {
    fn on(text: Option<&str>) -> Self {
        Self { text: text.map(str::to_owned), edits: Vec::new() }
    }

    fn push(&mut self, changes: Vec<Change>) {
        let edited = apply(&changes, self.text.as_deref()).unwrap();
        self.text = edited.text;
        self.edits.push((changes, edited.receipt));
    }

    fn undo(&mut self, index: usize) {
        let (_, receipt) = self.edits.remove(index);
        let later: Vec<_> = self.edits[index..].iter().map(|edit| &edit.1).collect();
        let withdrawn = withdraw(&receipt, &later, self.text.as_deref()).unwrap();
        self.text = withdrawn.text;
        self.edits[index..].iter_mut().zip(withdrawn.later).for_each(|(edit, receipt)| edit.1 = receipt);
    }
}

fn clashing_change(rng: &mut Rng, is_markdown: bool, word: &str) -> Change {
    let (list, rule) = ([Decision::Allow, Decision::Deny][rng.usize(..2)], format!("Bash({word})"));
    match rng.u8(..6) {
        _ if is_markdown => line(word),
        0 => Change::RemoveRule { list, rule },
        1 => Change::RemoveRepeats { list, rule },
        2 => Change::SetEnv { name: "A".into(), value: word.into() },
        3 => Change::AddStopHook { command: word.into() },
        _ => Change::AddRule { list, rule },
    }
}

#[test]
fn after_any_undo_the_file_is_as_if_only_the_other_edits_had_been_made() {
    for seed in 0..1_000 {
        let mut rng = Rng::with_seed(seed);
        let is_markdown = seed % 4 == 0;
        let original = rng.choice(if is_markdown { &MARKDOWN[..] } else { &SETTINGS }).copied().unwrap();
        let mut stack = Stack::on(original);
        for turn in 0..16 {
            if turn < 8 && rng.u8(..3) > 0 {
                let words = rng.choice([&["a"][..], &["b"], &["c"], &["b", "a"], &["a", "c"]]).unwrap();
                let mut changes: Vec<_> =
                    words.iter().map(|word| clashing_change(&mut rng, is_markdown, word)).collect();
                // No proposal sets one variable twice.
                changes.dedup_by(|one, other| matches!((one, other), (Change::SetEnv { .. }, Change::SetEnv { .. })));
                stack.push(changes);
            } else if !stack.edits.is_empty() {
                stack.undo(rng.usize(..stack.edits.len()));
                let mut expected = Stack::on(original);
                stack.edits.iter().for_each(|(changes, _)| expected.push(changes.clone()));
                assert_eq!(stack.text, expected.text, "seed {seed}, turn {turn}");
            }
        }
        assert_eq!(stack.text.as_deref(), original, "seed {seed}");
    }
}

#[test]
fn with_the_persons_edits_in_between_only_theirs_are_left() {
    let meaning = |text: Option<&str>| {
        let mut settings = parse(text);
        for list in
            settings.get_mut("permissions").and_then(Value::as_object_mut).into_iter().flat_map(|it| it.values_mut())
        {
            let rules = list.as_array_mut().unwrap();
            rules.sort_by_key(Value::to_string);
            rules.dedup();
        }
        settings
    };
    for seed in 0..1_000 {
        let mut rng = Rng::with_seed(seed);
        let original = rng.choice(SETTINGS).unwrap();
        let (mut stack, mut theirs) = (Stack::on(original), Stack::on(original));
        for turn in 0..16 {
            if turn < 8 && rng.u8(..3) == 0 {
                let own = vec![Change::SetEnv { name: format!("OWN{turn}"), value: "1".into() }];
                stack.text = apply(&own, stack.text.as_deref()).unwrap().text;
                theirs.push(own);
            } else if turn < 8 && rng.u8(..3) > 0 {
                let word = rng.choice(["a", "b", "c"]).unwrap();
                stack.push(vec![clashing_change(&mut rng, false, word)]);
            } else if !stack.edits.is_empty() {
                stack.undo(rng.usize(..stack.edits.len()));
            }
        }
        assert_eq!(meaning(stack.text.as_deref()), meaning(theirs.text.as_deref()), "seed {seed}");
    }
}

#[test]
fn an_undo_moves_no_line_revives_none_and_keeps_the_imports() {
    let mut stack = Stack::on(None);
    stack.push(vec![Change::AddLine { line: "a".into(), imports: vec!["AGENTS.md".into()] }]);
    ["b", "c", "d"].into_iter().for_each(|text| stack.push(vec![line(text)]));
    stack.undo(0);
    let text = stack.text.clone().unwrap();
    assert!(text.contains("\n@AGENTS.md\n"));
    let edited = text.replace("- d\n", "") + "mine\n";
    stack.text = Some(edited.clone());
    stack.undo(0);
    assert_eq!(stack.text, Some(edited.replace("- b\n", "")));
}
