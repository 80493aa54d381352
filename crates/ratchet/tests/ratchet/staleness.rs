//! A kept judgement is current until something that it read from the machine changes.

use std::fs;

use failstream_ratchet::{Judgement, Workspace};
use serde_json::json;

use crate::support::{Machine, with};

const SECRET: &str = "not-for-the-cache";

fn machine() -> Machine {
    let machine = Machine::new();
    let settings = json!({ "permissions": { "allow": ["Read(/tmp/**)"] }, "env": { "TOKEN": SECRET } });
    machine.write("project/.claude/settings.json", &settings.to_string());
    machine.write("project/.codex/rules/a.rules", r#"prefix_rule(pattern=["make"])"#);
    machine.write("project/AGENTS.md", "See @notes.md");
    machine.write("project/src/a.c", "");
    machine.write("outside/a.c", "");
    machine
}

/// As a later command finds it.
fn kept(machine: &Machine, agent: &str) -> Judgement {
    let read = json!({ "tool": "Read", "command": null, "path": machine.path("project/src/a.c") });
    let calls = [with(machine.call(agent, 0, ""), read), machine.call(agent, 1, "cat /dev/stdin")];
    let patterns =
        [machine.pattern(agent, "missing_path", "gone.txt"), machine.pattern(agent, "delegate_tools", "critic")];
    let text = serde_json::to_string(&machine.judge(agent, &calls, &patterns)).unwrap();
    assert!(!text.contains(SECRET));
    serde_json::from_str(&text).unwrap()
}

fn assert_goes_stale(agent: &str, what: &str, change: impl Fn(&Machine)) {
    let machine = machine();
    let judgement = kept(&machine, agent);
    assert!(judgement.is_current(&machine.workspace(agent)), "{agent}, before {what}");
    change(&machine);
    assert!(!judgement.is_current(&machine.workspace(agent)), "{agent}, after {what}");
    assert!(kept(&machine, agent).is_current(&machine.workspace(agent)), "{agent}, judged again after {what}");
}

#[test]
fn each_file_that_was_read_makes_it_stale() {
    let deny = r#"{"permissions": {"deny": ["WebSearch"]}}"#;
    for (agent, path, text) in [
        ("claude-code", "project/.claude/settings.local.json", deny),
        ("claude-code", "home/.claude/settings.json", deny),
        ("claude-code", "managed/managed-settings.d/a.json", deny),
        ("claude-code", "project/AGENTS.md", "Other words"),
        ("claude-code", "project/notes.md", "Imported"),
        ("claude-code", "project/CLAUDE.md", "See @notes.md"),
        ("claude-code", "home/.claude/rules/a.md", "A rule"),
        ("claude-code", "project/.claude/agents/a.md", "---\nname: critic\n---\n"),
        ("claude-code", "home/.claude/agents/a.md", "---\nname: critic\n---\n"),
        ("claude-code", "project/gone.txt", ""),
        ("claude-code", "project/tmp/a", ""),
        ("codex", "project/.codex/rules/a.rules", ""),
        ("codex", "home/.codex/rules/a.rules", "broken("),
        ("codex", "project/AGENTS.override.md", "See @notes.md"),
        ("codex", "project/gone.txt", ""),
        ("gemini", "home/.gemini/GEMINI.md", "A line"),
    ] {
        assert_goes_stale(agent, path, |machine| machine.write(path, text));
    }
}

#[test]
fn trust_and_the_place_of_the_project_make_it_stale() {
    assert_goes_stale("claude-code", "trust", |machine| {
        let state = json!({ "projects": { machine.root(): { "hasTrustDialogAccepted": true } } });
        machine.write("home/.claude.json", &state.to_string());
    });
    assert_goes_stale("codex", "trust", |machine| {
        machine.write("home/.codex/config.toml", &format!("[projects.'{}']\ntrust_level = 'trusted'", machine.root()));
    });
    assert_goes_stale("claude-code", "a new root of the repository", |machine| {
        fs::rename(machine.path("project/.git"), machine.path(".git")).unwrap();
    });
    assert_goes_stale("novel", "its removal", |machine| fs::remove_dir_all(machine.path("project")).unwrap());
}

#[test]
fn other_folders_make_it_stale() {
    let machine = machine();
    let (mut home, mut variable) = (machine.folders(), machine.folders());
    home.home = Some(machine.path("elsewhere"));
    variable.variables.insert("CLAUDE_CONFIG_DIR", machine.path("elsewhere"));
    for folders in [home, variable] {
        assert!(!kept(&machine, "claude-code").is_current(&Workspace::load("claude-code", &machine.root(), folders)));
    }
}

#[cfg(unix)]
#[test]
fn a_link_on_the_way_to_a_file_makes_it_stale() {
    for (link, target) in [("project/src/a.c", "outside/a.c"), ("project/src", "outside")] {
        assert_goes_stale("claude-code", link, |machine| {
            fs::rename(machine.path(link), machine.path("aside")).unwrap();
            std::os::unix::fs::symlink(machine.path(target), machine.path(link)).unwrap();
        });
    }
}

#[test]
fn ordinary_work_leaves_it_current() {
    let machine = machine();
    let judgements = ["claude-code", "codex"].map(|agent| (agent, kept(&machine, agent)));
    machine.write("project/src/a.c", "int a;");
    machine.write("project/src/b.c", "");
    machine.write("project/.claude/agents/other.md", "---\nname: other\n---\n");
    machine.write("home/.claude.json", r#"{"numStartups": 2, "projects": {}}"#);
    for (agent, judgement) in judgements {
        assert!(judgement.is_current(&machine.workspace(agent)), "{agent}");
    }
}
