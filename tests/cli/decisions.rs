//! `accept`, `reject`, `undo` and the ledger.

use std::fs;

use serde_json::{Value, json};

use crate::history::wrong_flag_sessions;
use crate::log::{PROJECT, not_granted, refused, sessions};
use crate::patience::InTime;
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
        patch.contains("\n\n--- /dev/null\n+++ b/.claude/settings.json\n") && patch.contains("+++ b/CLAUDE.md"),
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
    scratch.write("home/.claude/settings.json", "{}");
    for destination in [
        ["--scope", "user"],
        ["--settings-file", "home/.claude/settings.json"],
        ["--settings-file", "project/../home/.claude/settings.json"],
        ["--settings-file", "managed/managed-settings.json"],
    ] {
        let args = [&["accept", closing["id"].as_str().unwrap()], &destination[..]].concat();
        assert!(scratch.error(&args).contains("--scope local"), "{destination:?}");
    }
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
        let output = scratch.command(&["undo", &id, "--dry-run"]).output_in_time();
        let case = format!("{entries_kept} entries, {files_made} files");
        assert!(text(&output.stderr).contains("an interrupted"), "{case}");
        assert_eq!(output.status.success(), is_in_force, "{case}");
        assert_eq!(files(&scratch.path("project")).len(), if is_in_force { 2 } else { 0 }, "{case}");
        assert_eq!(ledger(&scratch).as_array().unwrap().len(), entries_kept + 1, "{case}");
    }
}

#[test]
fn undo_waits_for_a_project_that_is_away() {
    let (scratch, id) = with_boundary();
    scratch.run(&["accept", &id]);
    let (project, away) = (scratch.path("project"), scratch.path("away"));
    fs::rename(&project, &away).unwrap();
    assert!(scratch.error(&["undo", &id]).contains("stays accepted"));
    // An unmounted disk leaves its mount point.
    fs::create_dir(&project).unwrap();
    assert!(scratch.error(&["undo", &id]).contains("stays accepted"));
    assert_eq!(scratch.json(&["undo", &id, "--force", "--dry-run"])[0]["files"], json!([]));
    fs::remove_dir(&project).unwrap();
    fs::rename(&away, &project).unwrap();
    scratch.run(&["undo", &id]);
    assert_eq!(fs::read_dir(project).unwrap().count(), 0);
}

#[test]
fn a_damaged_entry_stops_no_command_and_repair_sets_it_aside() {
    let (scratch, id) = with_boundary();
    scratch.run(&["accept", &id]);
    scratch.write("store/ledger/000002.json", "");
    assert!(text(&scratch.run(&["proposals"]).stderr).contains("000002.json is damaged"));
    assert_eq!(scratch.json(&["repair"])["damaged"], json!([scratch.path("store/ledger/000002.json")]));
    assert_eq!(scratch.read("store/damaged/ledger-000002.json").unwrap(), "");
    assert_eq!(text(&scratch.run(&["undo", &id]).stderr), "");
    assert_eq!(files(&scratch.path("project")).len(), 0);

    scratch.write("store/ledger/000001.json", r#"{"format": 1, "event": "accept"}"#);
    assert!(scratch.stdout(&["repair"]).contains("000001.json"));
    assert_eq!(scratch.json(&["repair"])["damaged"], json!([]));
}

#[cfg(target_os = "linux")]
#[test]
fn review_takes_single_keys_and_undo_takes_several_ids() {
    let Some(script) = crate::programs::find("script") else { return };
    let (scratch, boundary) = with_boundary();
    scratch.ingest(wrong_flag_sessions(&scratch.project(), 3));
    let ids = column(&scratch.json(&["proposals"]), "id");
    let review = |keys: &str| {
        scratch.write("keys", keys);
        let wrapper = ["/bin/sh", "-c", r#"exec "$0" -qec "'$1' $2" /dev/null < keys"#, script.to_str().unwrap()];
        text(&scratch.wrapped(&wrapper, &["review"]).output_in_time().stdout)
    };
    let screen = review("?\nx\ns\nq\n");
    for part in ["n = reject, s = skip, q = quit, ? = help", "decide another time", "`x` is not an answer"] {
        assert!(screen.contains(part), "{screen}");
    }
    assert!(!scratch.path("store/ledger").exists());
    let screen = review("y\nn\nquit\n");
    assert!(
        screen.contains(&format!("{} accepted", ids[0])) && screen.contains(&format!("{} rejected", ids[1])),
        "{screen}"
    );

    assert!(scratch.error(&["undo", &boundary, "p-nothing"]).contains("nothing to undo"));
    assert_eq!(column(&scratch.json(&["undo", &ids[0], &ids[1], &ids[0]]), "status"), ["undone", "undone"]);
    assert_eq!(fs::read_dir(scratch.path("project")).unwrap().count(), 0);

    review("e\nMy own words.\ny\nq\n");
    assert!(scratch.read("project/CLAUDE.md").unwrap().contains("\n- My own words.\n"));
}
