//! `accept`, `reject`, `undo` and the ledger.

use std::fs;

use serde_json::{Value, json};

use crate::history::wrong_flag_sessions;
use crate::log::{PROJECT, not_granted, refused, sessions};
use crate::scratch::{Scratch, column, files, text};

const LOCAL: &str = "project/.claude/settings.local.json";
const INSTRUCTIONS: &str = "project/CLAUDE.md";

fn with_lesson() -> (Scratch, String) {
    let scratch = Scratch::new();
    scratch.ingest(wrong_flag_sessions(&scratch.project(), 3));
    let id = scratch.proposal_id("teach");
    (scratch, id)
}

/// A proposal that edits two files.
fn with_boundary() -> (Scratch, String) {
    let scratch = Scratch::new();
    let project = scratch.project();
    scratch.ingest(sessions("s", 3, |log| log.cwd(&project).bash("git push", refused())));
    let id = scratch.proposal_id("close");
    (scratch, id)
}

fn ledger(scratch: &Scratch) -> Value {
    let entries = files(&scratch.path("store/ledger")).into_iter().filter(|path| path.extension().is_some());
    entries.map(|path| serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap()).collect()
}

#[test]
fn accepting_twice_changes_nothing_and_undo_restores_the_bytes() {
    let (scratch, id) = with_boundary();
    let (settings, instructions) = ("{\r\n\t\"model\": \"opus\"\r\n}", "# Shop\r\n\r\nBe brief.");
    scratch.write(LOCAL, settings);
    scratch.write(INSTRUCTIONS, instructions);
    assert_eq!(scratch.json(&["accept", &id, "--yes"])[0]["status"], "accepted");
    let accepted = (scratch.read(LOCAL).unwrap(), scratch.read(INSTRUCTIONS).unwrap());
    assert!(accepted.0.contains("Bash(git push *)") && accepted.1.contains("Do not run `git push`"));
    assert_eq!(scratch.json(&["accept", &id, "--yes"])[0]["status"], "already_accepted");
    assert_eq!((scratch.read(LOCAL).unwrap(), scratch.read(INSTRUCTIONS).unwrap()), accepted);
    assert_eq!(scratch.json(&["proposals"]), json!([]));
    assert_eq!(scratch.json(&["show", &id])["accepted_by"], "principal");

    scratch.run(&["undo", &id]);
    assert_eq!([scratch.read(LOCAL).unwrap(), scratch.read(INSTRUCTIONS).unwrap()], [settings, instructions]);
    assert_eq!(scratch.proposal_id("close"), id);
    let ledger = ledger(&scratch);
    assert_eq!(column(&ledger, "event"), ["accept", "done", "undo", "done"]);
    assert_eq!(
        (&ledger[0]["edits"][0]["before"], &ledger[0]["edits"][0]["after"]),
        (&json!(settings), &json!(accepted.0))
    );
    assert_eq!(ledger[0]["proposal"]["evidence"]["sessions"], 3);
    assert_eq!(ledger[0]["proposal"]["classifier_versions"]["denial.refusal"], 1);
}

#[test]
fn undo_keeps_what_others_wrote_since() {
    let (scratch, id) = with_boundary();
    scratch.run(&["accept", &id]);
    scratch.write(LOCAL, r#"{"permissions": {"allow": ["Bash(ls)"], "deny": ["Bash(git push *)", "Read(.env)"]}}"#);
    scratch.write(INSTRUCTIONS, format!("# Mine\n\n{}", scratch.read(INSTRUCTIONS).unwrap()));
    scratch.run(&["undo", &id]);
    assert_eq!(scratch.read(LOCAL).unwrap(), r#"{"permissions": {"allow": ["Bash(ls)"], "deny": ["Read(.env)"]}}"#);
    assert_eq!(scratch.read(INSTRUCTIONS).unwrap().trim_end(), "# Mine");
    assert!(scratch.error(&["undo", &id]).contains("nothing to undo"));
}

#[test]
fn loosening_needs_its_own_id_and_flag() {
    let (scratch, lesson) = with_lesson();
    let project = scratch.project();
    scratch.ingest(sessions("s", 3, |log| log.cwd(&project).times(3, |log, _| log.bash("npm test", not_granted()))));
    let id = scratch.proposal_id("open");
    assert!(scratch.error(&["accept", &id, "--yes"]).contains("--allow-loosening"));
    assert!(scratch.error(&["accept", &lesson, &id, "--yes", "--allow-loosening"]).contains("on its own"));
    assert!(scratch.error(&["review"]).contains("needs a terminal"));
    assert_eq!(files(&scratch.path("project")).len(), 0);
    scratch.run(&["accept", &id, "--allow-loosening"]);
    assert!(scratch.read(LOCAL).unwrap().contains("Bash(npm test)"));
    assert_eq!(scratch.proposals("close"), [Value::Null; 0]);
}

#[test]
fn previews_write_nothing_and_destinations_can_be_chosen() {
    let (scratch, id) = with_boundary();
    assert!(scratch.stdout(&["accept", &id, "--dry-run"]).contains("+++ b/.claude/settings.local.json"));
    let patch = scratch.stdout(&["accept", &id, "--patch"]);
    assert!(
        patch.starts_with("--- /dev/null\n+++ b/.claude/settings.json\n") && patch.contains("+++ b/CLAUDE.md"),
        "{patch}"
    );
    assert!(files(&scratch.path("project")).is_empty() && !scratch.path("store/ledger").exists());
    for (args, written) in [
        (&["--scope", "user"][..], ["home/.claude/settings.json", "home/.claude/CLAUDE.md"]),
        (&["--into", "notes.md", "--settings-file", "own.json"], ["own.json", "notes.md"]),
    ] {
        assert_eq!(
            scratch.json(&[&["accept", &id], args].concat())[0]["files"],
            json!(written.map(|it| scratch.path(it)))
        );
        scratch.run(&["undo", &id]);
        assert!(written.iter().all(|file| !scratch.path(file).exists()));
    }
}

#[test]
fn a_rule_for_a_project_file_stays_out_of_the_users_settings() {
    let scratch = Scratch::new();
    scratch.ingest(sessions("s", 3, |log| log.cwd(&scratch.project()).edit("dist/app.js", "x", refused())));
    let closing = &scratch.proposals("close")[0];
    assert_eq!(closing["rules"], json!(["Edit(/dist/app.js)"]));
    assert!(scratch.error(&["accept", closing["id"].as_str().unwrap(), "--scope", "user"]).contains("--scope local"));
}

#[test]
fn a_broken_file_or_an_absent_project_stops_every_edit() {
    let (scratch, id) = with_boundary();
    scratch.write(LOCAL, "{ not json");
    assert!(scratch.error(&["accept", &id]).contains("settings.local.json is left alone"));
    assert_eq!((scratch.read(LOCAL).unwrap().as_str(), scratch.read(INSTRUCTIONS)), ("{ not json", None));

    let elsewhere = Scratch::with_logs(wrong_flag_sessions(PROJECT, 3));
    let id = elsewhere.proposal_id("teach");
    assert!(elsewhere.error(&["accept", &id]).contains("not on this machine"));
    assert!(elsewhere.stdout(&["accept", &id, "--dry-run"]).contains("+++ b/CLAUDE.md"));
}

#[test]
fn agents_md_is_used_and_its_size_is_watched() {
    let (scratch, id) = with_lesson();
    scratch.write("project/AGENTS.md", "word ".repeat(3300));
    assert!(text(&scratch.run(&["accept", &id]).stderr).contains("past 4,000"));
    assert!(scratch.read("project/AGENTS.md").unwrap().contains("--name-only") && scratch.read(INSTRUCTIONS).is_none());
}

#[test]
fn a_rejected_proposal_is_quiet_until_its_evidence_doubles() {
    let (scratch, id) = with_lesson();
    scratch.run(&["reject", &id, "--reason", "gh will be upgraded"]);
    scratch.ingest(wrong_flag_sessions(&scratch.project(), 5));
    assert_eq!(scratch.proposals("teach"), [Value::Null; 0]);
    scratch.ingest(wrong_flag_sessions(&scratch.project(), 6));
    assert_eq!(scratch.proposal_id("teach"), id);
}

#[test]
fn decisions_survive_a_regrouping_of_projects() {
    let scratch = Scratch::new();
    let logs = || wrong_flag_sessions(&format!("{}/api", scratch.project()), 3);
    fs::create_dir(scratch.path("project/api")).unwrap();
    scratch.ingest(logs());
    scratch.run(&["reject", &scratch.proposal_id("teach")]);
    scratch.write("project/.git/HEAD", "ref: refs/heads/main\n");
    scratch.ingest(logs().into_iter().map(|log| log.prompt("more")));
    assert_eq!(scratch.rows("SELECT DISTINCT project FROM sessions"), [scratch.project()]);
    assert_eq!(scratch.proposals("teach"), [Value::Null; 0]);
}

/// Rebuilds the state after a crash at each step of `accept`, then of `undo`.
#[test]
fn the_next_run_settles_what_a_crash_left() {
    let (scratch, id) = with_boundary();
    scratch.run(&["accept", &id]);
    let made = [LOCAL, INSTRUCTIONS].map(|file| (file, scratch.read(file).unwrap()));
    scratch.run(&["undo", &id]);
    let entries = [1, 2, 3]
        .map(|number| format!("store/ledger/00000{number}.json"))
        .map(|name| (scratch.read(&name).unwrap(), name));
    for (entries_kept, files_made, is_in_force) in
        [(1, 0, false), (1, 1, false), (1, 2, true), (3, 2, false), (3, 1, false), (3, 0, false)]
    {
        for folder in ["store/ledger", "project"] {
            fs::remove_dir_all(scratch.path(folder)).unwrap();
            fs::create_dir(scratch.path(folder)).unwrap();
        }
        entries[..entries_kept].iter().for_each(|(content, name)| scratch.write(name, content));
        made[..files_made].iter().for_each(|(file, content)| scratch.write(file, content));
        let output = scratch.command(&["undo", &id, "--dry-run"]).output().unwrap();
        let case = format!("{entries_kept} entries, {files_made} files");
        assert!(text(&output.stderr).contains("an interrupted"), "{case}");
        assert_eq!(output.status.success(), is_in_force, "{case}");
        assert_eq!(files(&scratch.path("project")).len(), if is_in_force { 2 } else { 0 }, "{case}");
        assert_eq!(ledger(&scratch).as_array().unwrap().len(), entries_kept + 1, "{case}");
    }
}
