//! Accepts and undos in any order, through the ledger and on real files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use failstream_ratchet::{Change, Decided, Destination, Folders, Ledger, Workspace, plan};
use failstream_store::Store;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::scratch::{Scratch, files, fixture};

const LOCAL: &str = "project/.claude/settings.local.json";
const THEIRS: [(&str, &[&str]); 4] = [
    (
        LOCAL,
        &[
            "",
            "{ }",
            "{\r\n\t\"permissions\": {\"deny\": []}\r\n}",
            r#"{"permissions":{"deny":["Bash(a)"]},"env":{"T":1}}"#,
        ],
    ),
    ("project/CLAUDE.md", &["", "# Notes", "<!-- failstream:begin -->\n- one\n<!-- failstream:end -->"]),
    ("project/AGENTS.md", &["Be brief.\r\n"]),
    ("project/.claude/scripts/x.sh", &["run-x"]),
];

/// They share rules, lines, a setting, a script, files and folders. Each comes with texts that it puts in force.
fn changes() -> [(&'static str, Value, &'static [&'static str]); 8] {
    let script = json!({ "path": ".claude/scripts/x.sh", "content": "run-x" });
    let codex_rule = r#"prefix_rule(pattern=["a"], decision="forbidden")"#;
    [
        ("claude-code", json!({ "rules": ["Bash(a)"], "instruction": "one" }), &["Bash(a)", "- one"]),
        (
            "claude-code",
            json!({ "rules": ["Bash(b)", "Bash(a)"], "instruction": "two" }),
            &["Bash(a)", "Bash(b)", "- two"],
        ),
        ("claude-code", json!({ "rules": ["Bash(a)"] }), &["Bash(a)"]),
        ("claude-code", json!({ "rules": [], "setting": { "name": "T", "value": "2" }, "script": script }), &["run-x"]),
        ("claude-code", json!({ "rules": [], "setting": { "name": "T", "value": "3" }, "stop_hook": "h1" }), &["h1"]),
        ("claude-code", json!({ "rules": [], "script": script, "instruction": "two" }), &["run-x", "- two"]),
        ("codex", json!({ "rules": [codex_rule], "instruction": "one" }), &["forbidden", "- one"]),
        ("codex", json!({ "rules": [codex_rule] }), &["forbidden"]),
    ]
}

/// The entry that the first release wrote.
fn released_entry(number: u32) -> Value {
    let file = fixture(&format!("stores/format-1/store/ledger/{number:06}.json"));
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

fn accept(scratch: &Scratch, ledger: &mut Ledger, index: usize) {
    let (agent, change, _) = changes()[index].clone();
    let mut decided: Decided = serde_json::from_value(released_entry(1)["proposal"].take()).unwrap();
    let change: Change = serde_json::from_value(change).unwrap();
    (decided.id, decided.project, decided.change) = (index.to_string(), scratch.project(), change.clone());
    let folders =
        Folders { home: Some(scratch.path("home")), managed: Some(scratch.path("managed")), ..Folders::default() };
    let workspace = Workspace::load(agent, &scratch.project(), folders);
    ledger.accept(decided, || plan(&change, &workspace, &Destination::default())).unwrap().unwrap();
}

/// Every folder, and every file with its text.
fn tree(folder: &Path) -> BTreeMap<PathBuf, Option<String>> {
    let mut all = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        all.extend(if path.is_dir() { tree(&path) } else { BTreeMap::new() });
        all.insert(path.clone(), fs::read_to_string(path).ok());
    }
    all
}

fn all_text(scratch: &Scratch) -> String {
    tree(&scratch.path("project")).into_values().flatten().collect()
}

fn project() -> (Scratch, Store) {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("project/.git")).unwrap();
    let store = Store::open_or_create(&scratch.path("store")).unwrap();
    (scratch, store)
}

#[test]
fn any_order_of_accepts_and_undos_ends_in_the_original_tree() {
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let (scratch, store) = project();
        for (name, texts) in THEIRS {
            texts.get(rng.usize(..2 * texts.len() + 1)).into_iter().for_each(|text| scratch.write(name, text));
        }
        if rng.u8(..4) == 0 {
            fs::create_dir_all(scratch.path("project/.claude")).unwrap();
        }
        let original = tree(&scratch.path("project"));
        let mut in_force: Vec<usize> = Vec::new();
        let turns = rng.usize(2..12);
        for turn in 0.. {
            let index = if turn < turns { Some(rng.usize(..changes().len())) } else { rng.choice(in_force.clone()) };
            let Some(index) = index else { break };
            let mut ledger = Ledger::open(&store, "principal".to_owned()).unwrap();
            if in_force.contains(&index) {
                ledger.undo(&index.to_string(), false).unwrap();
                in_force.retain(|other| *other != index);
            } else {
                accept(&scratch, &mut ledger, index);
                in_force.push(index);
            }
            let text = all_text(&scratch);
            let mut needed = in_force.iter().flat_map(|&index| changes()[index].2);
            assert_eq!(needed.find(|part| !text.contains(**part)), None, "seed {seed}, turn {turn}");
        }
        assert_eq!(tree(&scratch.path("project")), original, "seed {seed}");
    }
}

#[test]
fn acceptances_of_the_first_release_share_their_rules_too() {
    for second in [1, 2] {
        let (scratch, store) = project();
        let mut ledger = Ledger::open(&store, "principal".to_owned()).unwrap();
        [0, second].into_iter().for_each(|index| accept(&scratch, &mut ledger, index));
        for file in files(&scratch.path("store/ledger")).iter().filter(|file| file.extension().is_some()) {
            let mut entry: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
            if entry.as_object_mut().unwrap().remove("is_complete").is_some() {
                let edits = entry["edits"].as_array_mut().unwrap();
                edits.retain(|edit| edit["before"] != edit["after"]);
                for edit in edits {
                    edit.as_object_mut().unwrap().remove("folders");
                    edit["receipt"].as_object_mut().unwrap().remove("changes");
                }
            }
            fs::write(file, entry.to_string()).unwrap();
        }
        let notes = ledger.undo("0", false).unwrap().notes;
        assert!(
            all_text(&scratch).contains("Bash(a)") && notes[0].contains(&format!("what {second} needs")),
            "{notes:?}"
        );
        ledger.undo(&second.to_string(), false).unwrap();
        assert_eq!(files(&scratch.path("project")).len(), 0);
    }
}

#[cfg(unix)]
#[test]
fn an_acceptance_that_the_first_release_recorded_is_undone() {
    let (scratch, _store) = project();
    for number in 1..=3 {
        let entry = released_entry(number).to_string().replace("/tmp/demo/shop", &scratch.project());
        scratch.write(&format!("store/ledger/{number:06}.json"), entry);
    }
    for edit in released_entry(1)["edits"].as_array().unwrap() {
        scratch.write(
            &edit["path"].as_str().unwrap().replace("/tmp/demo/shop", "project"),
            edit["after"].as_str().unwrap(),
        );
    }
    scratch.run(&["undo", "p-d5339", "p-8d87f"]);
    assert_eq!(files(&scratch.path("project")).len(), 0);
}
