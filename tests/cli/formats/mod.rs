//! The readers: real recordings, and each format's traps.

mod atif;
mod benchmarks;
mod chat;
mod claude_code;
mod codex;
mod gemini;
mod journals;
mod opencode;
mod openhands;
mod otel;
mod plain;

use std::fs;

use serde_json::Value;

use crate::recordings::spelled_out;
use crate::scratch::{Scratch, fixture, text};

fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

fn pretty(document: Value) -> String {
    format!("{document:#}")
}

fn recorded(name: &str) -> String {
    fs::read_to_string(fixture(&format!("recordings/{name}"))).unwrap()
}

fn saved<'a>(files: impl IntoIterator<Item = (&'a str, String)>) -> Scratch {
    let scratch = Scratch::new();
    files.into_iter().for_each(|(name, content)| scratch.write(&format!("logs/{name}"), content));
    scratch
}

/// Ingests the files, which must give no warning.
fn ingested<'a>(files: impl IntoIterator<Item = (&'a str, String)>) -> Scratch {
    let scratch = saved(files);
    assert_eq!(messages(&scratch, &["ingest", "logs"]), "");
    scratch
}

fn messages(scratch: &Scratch, args: &[&str]) -> String {
    text(&scratch.run(args).stderr)
}

/// Every call's outcome and cause, in order. `3x` repeats the next one.
#[track_caller]
fn assert_outcomes(scratch: &Scratch, expected: &str) {
    let sql = "SELECT concat_ws(':', outcome, cause) FROM calls ORDER BY session_id, is_delegate, position";
    assert_eq!(scratch.rows(sql), spelled_out(expected));
}

fn count(scratch: &Scratch, rows: &str) -> usize {
    scratch.rows(&format!("SELECT count(*) FROM {rows}"))[0].parse().unwrap()
}

fn classifiers(scratch: &Scratch) -> Vec<String> {
    scratch.rows("SELECT classifier FROM findings ORDER BY 1")
}

#[test]
fn a_mixed_tree_is_read_with_no_flags_and_each_run_counts_once() {
    let scratch = Scratch::new();
    let report = scratch.json(&["run", &fixture("recordings")]);
    let per_agent = "SELECT agent, count(DISTINCT session_id), count(*) FROM calls GROUP BY 1 ORDER BY 1";
    assert_eq!(scratch.rows(per_agent), ["claude-code 23 116", "codex 10 61", "gemini 1 11", "opencode 1 10"]);
    assert_eq!(report["totals"]["calls"], 198);
}

#[test]
fn with_no_path_each_agent_s_logs_are_read_and_nothing_else_in_its_folder() {
    let scratch = Scratch::new();
    let decoy = |name: &str| format!("{{\"session_id\": \"{name}\", \"tool\": \"must-stay-closed\"}}\n");
    for name in
        [".codex/auth.json", ".codex/history.jsonl", ".gemini/oauth_creds.json", ".local/share/opencode/auth.json"]
    {
        scratch.write(&format!("home/{name}"), decoy(name));
    }
    scratch.write("home/.codex/archived_sessions/rollout-a.jsonl", codex::rollout("a", [codex::shell("1", "ls", "")]));
    scratch.write("home/.gemini/tmp/p/chats/session-a.jsonl", gemini::session(vec![gemini::passed("m", "a", "ls")]));
    opencode::database(&scratch, "home/.local/share/opencode/opencode.db", "");
    scratch.run(&["ingest"]);
    assert_eq!(scratch.rows("SELECT agent FROM sessions ORDER BY 1"), ["codex", "gemini", "opencode"]);

    fs::remove_file(scratch.path("home/.codex/history.jsonl")).unwrap();
    scratch.run(&["ingest", "home"]);
    assert_eq!(count(&scratch, "sessions"), 3);
}

#[test]
fn a_flag_forces_the_format_and_a_fruitless_file_is_named() {
    let scratch = saved([("a.jsonl", codex::rollout("a", [codex::shell("1", "ls", "")]))]);
    let warnings = messages(&scratch, &["ingest", "logs", "--input-format", "gemini"]);
    assert!(warnings.contains("a.jsonl was read as gemini, but held no call"), "{warnings}");
    assert!(warnings.contains("records of an unknown kind"), "{warnings}");
    assert!(scratch.error(&["ingest", "logs", "--input-format", "xml"]).contains("codex-exec"));
    assert_eq!(scratch.json(&["ingest", "logs"])["calls_read"], 1);
}
