//! Compares the matchers for Gemini CLI and OpenCode with what the real clients decided.

use std::fs;
use std::path::{Path, PathBuf};

use failstream_policy::commands::{Command, CommandRules};
use failstream_policy::{Decision, gemini, opencode};
use serde_json::Value;

pub fn gemini_in(root: &Path) -> gemini::Policy {
    let (project, user_dir) = (root.join("project"), Some(root.join("home/.gemini")));
    gemini::Policy::load(&gemini::Locations { project, user_dir, ..Default::default() })
}

pub fn opencode_in(root: &Path) -> opencode::Policy {
    let (project, home) = (root.join("project"), root.join("home"));
    let user_dir = Some(home.join(".config/opencode"));
    opencode::Policy::load(&opencode::Locations { project, home: Some(home), user_dir, ..Default::default() })
}

/// A name is relative to the project, or starts with `~/`.
pub fn machine<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir_all(root.path().join("project/.git")).unwrap();
    for (name, text) in files {
        let path =
            root.path().join(name.strip_prefix("~/").map_or(format!("project/{name}"), |it| format!("home/{it}")));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    root
}

/// The cases that agree, and all cases. No case may be wrongly allowed.
fn compare<P: CommandRules>(table: &str, load: impl Fn(&Path, Option<&str>) -> P) -> (usize, usize) {
    let (mut agreeing, mut all, mut wrongly_allowed) = (0, 0, 0);
    let path = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/rules").join(table);
    for line in fs::read_to_string(path).unwrap().lines() {
        let setup: Value = serde_json::from_str(line).unwrap();
        let root =
            machine(setup["files"].as_object().unwrap().iter().map(|(name, text)| (&**name, text.as_str().unwrap())));
        let policy = load(root.path(), setup["mode"].as_str());
        for case in setup["cases"].as_array().unwrap() {
            let moved = |key: &str| {
                Some(case[key].as_str()?.replace("/project", root.path().join("project").to_str().unwrap()))
            };
            let verdict = policy.decide(&Command::new(&moved("command").unwrap(), moved("folder").as_deref()));
            all += 1;
            if verdict.decision.as_str() == case["decision"] {
                agreeing += 1;
            } else {
                println!("{}: {case}, but {}: {}", setup["name"], verdict.decision, verdict.reason);
                wrongly_allowed += usize::from(verdict.decision == Decision::Allow);
            }
        }
    }
    assert_eq!(wrongly_allowed, 0, "in {table}");
    (agreeing, all)
}

#[test]
fn agrees_with_gemini_cli() {
    let load = |root: &Path, mode: Option<&str>| match mode {
        Some(mode) => gemini_in(root).in_mode(mode.parse().unwrap()),
        None => gemini_in(root),
    };
    assert_eq!(compare("gemini-decisions.jsonl", load), (148, 148));
    assert_eq!(compare("gemini-unseen.jsonl", load), (110, 110));
}

#[test]
fn agrees_with_opencode() {
    assert_eq!(compare("opencode-decisions.jsonl", |root, _| opencode_in(root)), (96, 97));
    assert_eq!(compare("opencode-unseen.jsonl", |root, _| opencode_in(root)), (108, 108));
}
