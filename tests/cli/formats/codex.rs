use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{assert_outcomes, classifiers, count, ingested, lines, messages, saved};
use crate::scratch::{Scratch, files, fixture, text};

fn envelope(kind: &str, payload: Value) -> Value {
    json!({ "timestamp": "2026-03-01T10:00:00Z", "type": kind, "payload": payload })
}

fn event(payload: Value) -> Vec<Value> {
    vec![envelope("event_msg", payload)]
}

fn call(id: &str, name: &str, arguments: Value, output: impl Into<Value>) -> Vec<Value> {
    let id = format!("call_{id:0>20}");
    let asked = json!({ "type": "function_call", "name": name, "call_id": id, "arguments": arguments.to_string() });
    let answered = json!({ "type": "function_call_output", "call_id": id, "output": output.into() });
    [asked, answered].map(|item| envelope("response_item", item)).into()
}

pub fn shell(id: &str, command: &str, output: &str) -> Vec<Value> {
    call(id, "exec_command", json!({ "cmd": command }), output)
}

fn exited(code: i32, output: &str) -> String {
    format!("Chunk ID: a1\nWall time: 0.1 seconds\nProcess exited with code {code}\nOutput:\n{output}")
}

fn tokens(total: i64, last: i64) -> Vec<Value> {
    let usage = |input: i64| json!({ "input_tokens": input, "cached_input_tokens": input / 10, "output_tokens": 5 });
    let info =
        json!({ "total_token_usage": usage(total), "last_token_usage": usage(last), "model_context_window": 9000 });
    event(json!({ "type": "token_count", "info": info }))
}

fn rollout_with(header: Value, steps: impl IntoIterator<Item = Vec<Value>>) -> String {
    let turn = json!({ "cwd": "/p", "approval_policy": "on-request", "sandbox_policy": { "mode": "workspace-write" } });
    let opening = [envelope("session_meta", header), envelope("turn_context", turn)];
    lines(opening.into_iter().chain(steps.into_iter().flatten()))
}

pub fn rollout(id: &str, steps: impl IntoIterator<Item = Vec<Value>>) -> String {
    rollout_with(json!({ "id": id, "cwd": "/p" }), steps)
}

fn recording(name: &str, file_start: &str) -> Scratch {
    let is_wanted = |path: &Path| path.file_name().unwrap().to_str().unwrap().starts_with(file_start);
    let all = files(Path::new(&fixture(&format!("recordings/codex/{name}"))));
    ingested([("log.jsonl", fs::read_to_string(all.iter().find(|path| is_wanted(path)).unwrap()).unwrap())])
}

#[test]
fn recorded_refusals_give_the_truth() {
    for (name, unanswered) in
        [("denials", "not_granted"), ("denials-code-mode", "not_granted"), ("denials-never", "mode")]
    {
        let scratch = recording(name, "rollout");
        assert_outcomes(&scratch, &format!("ok denied:rule denied:{unanswered} denied:sandbox denied:{unanswered} ok"));
        assert_eq!(scratch.rows("SELECT command FROM calls WHERE position = 2"), ["git push origin main"], "{name}");
    }
    let shapes = recording("shell-shapes", "rollout");
    assert_outcomes(&shapes, "6x denied:rule 10x ok denied:rule 5x ok 3x denied:sandbox");
}

#[test]
fn a_recorded_command_that_outlives_its_wait_is_no_timeout() {
    assert_outcomes(&recording("timeout", "rollout"), "unknown error:exit");
    assert_outcomes(&recording("timeout-code-mode", "rollout"), "unknown error:exit unknown");
}

#[test]
fn recorded_loops_and_full_contexts_are_found() {
    for (name, outcomes, classifier) in [
        ("loop", "5x error:exit", "loop.failing"),
        ("context-full", "ok", "context.overflow"),
        ("compaction", "2x ok", "context.compaction"),
    ] {
        let scratch = recording(name, "rollout");
        assert_outcomes(&scratch, outcomes);
        assert_eq!(classifiers(&scratch), [classifier]);
    }
}

#[test]
fn the_recorded_rules_file_that_stops_codex_does_not_load() {
    let input = r#"{"cmd": "git push"}"#;
    let check = |name: &str| {
        let rules = fixture(&format!("recordings/codex/{name}.rules"));
        Scratch::new().run(&[
            "rules",
            "check",
            "--agent",
            "codex",
            "--settings",
            &rules,
            "--tool",
            "shell",
            "--input",
            input,
        ])
    };
    assert!(text(&check("default").stdout).starts_with("deny"));
    let broken = check("broken");
    assert!(text(&broken.stdout).starts_with("ask") && text(&broken.stderr).contains("broken.rules"));
}

#[test]
fn a_stream_shows_loops_and_overflows_but_no_times_or_denials() {
    let scratch = recording("loop", "stream");
    assert_eq!(scratch.rows("SELECT DISTINCT command, started_at FROM calls"), ["pytest -x"]);
    assert_eq!(classifiers(&scratch), ["loop.failing"]);
    let report = scratch.stdout(&["report"]);
    assert!(report.lines().any(|line| line.contains("denial") && line.contains("not observable")), "{report}");
    assert_eq!(classifiers(&recording("context-full", "stream")), ["context.overflow"]);
}

#[test]
fn a_bare_rollout_is_read() {
    let output = json!({ "output": "no", "metadata": { "exit_code": 2 } }).to_string();
    let step = call("1", "shell", json!({ "command": ["bash", "-lc", "make all"] }), output);
    let said = |text: &str| json!({ "type": "message", "role": "user", "content": [{ "text": text }] });
    let opening = [
        json!({ "id": "old", "timestamp": "2025-08-01T10:00:00Z", "instructions": null }),
        json!({ "record_type": "state" }),
        said("<environment_context><cwd>/p</cwd></environment_context>"),
        said("Build it"),
    ];
    let scratch =
        ingested([("r.jsonl", lines(opening.into_iter().chain(step.iter().map(|it| it["payload"].clone()))))]);
    assert_eq!(scratch.rows("SELECT project, command, exit_code, started_at FROM calls"), ["/p make all 2"]);
    assert_eq!(scratch.rows("SELECT kind FROM events"), ["prompt"]);
}

#[test]
fn only_the_heading_of_a_result_gives_its_exit_code() {
    let cases = [
        ("exec command rejected by user", "denied:person"),
        (
            "Exit code: 124\nWall time: 10 seconds\nOutput:\ncommand timed out after 10000 milliseconds",
            "timeout:killed",
        ),
        // From here on, the words are the command's own.
        (&exited(0, "rm: a: Operation not permitted\nProcess exited with code 1"), "ok"),
        (&exited(1, "exec command rejected by user"), "error:exit"),
    ];
    let steps = cases.iter().enumerate().map(|(number, (output, _))| shell(&number.to_string(), "make", output));
    let expected = cases.map(|(_, outcome)| outcome).join(" ");
    assert_outcomes(&ingested([("r.jsonl", rollout("a", steps))]), &expected);
}

#[test]
fn a_later_poll_or_an_event_gives_the_end_and_is_no_second_call() {
    let running = "Wall time: 1.0 seconds\nProcess running with session ID 7\nOutput:\n";
    let mut patch = call("3", "apply_patch", json!({ "input": "*** Update File: a.rs" }), json!([{ "text": "Done" }]));
    let end = json!({ "type": "patch_apply_end", "call_id": patch[0]["payload"]["call_id"], "success": false });
    patch.splice(1..1, event(end));
    let steps =
        [shell("1", "make", running), call("2", "write_stdin", json!({ "session_id": 7 }), exited(2, "")), patch];
    assert_outcomes(&ingested([("r.jsonl", rollout("a", steps))]), "error:exit ok error:other");
}

#[test]
fn repeated_totals_injected_text_and_replaced_history_count_for_nothing() {
    let history = json!({ "replacement_history": [shell("9", "ls", "")[0]["payload"]] });
    let injected = json!({ "type": "message", "role": "user", "content": [{ "text": "# AGENTS.md" }] });
    let steps = [
        vec![envelope("response_item", injected)],
        event(json!({ "type": "user_message", "message": "Go" })),
        event(json!({ "type": "token_count", "info": null })),
        tokens(1000, 1000),
        tokens(1000, 1000),
        shell("1", "ls", &exited(0, "")),
        tokens(3000, 2000),
        vec![envelope("compacted", history)],
        event(json!({ "type": "context_compacted" })),
        tokens(0, 0),
        vec![envelope("from_the_future", json!({}))],
    ];
    let scratch = saved([("r.jsonl", rollout("a", steps))]);
    assert_eq!(scratch.json(&["ingest", "logs"])["unknown_records"], 1);
    assert_eq!(scratch.rows("SELECT input_tokens, context_tokens FROM requests ORDER BY 1"), ["900 1000", "1800 2000"]);
    assert_eq!(scratch.rows("SELECT kind FROM events ORDER BY 1"), ["compaction", "prompt"]);
    assert_outcomes(&scratch, "ok");
}

/// https://github.com/ccusage/ccusage/issues/950
#[test]
fn history_that_a_subagent_or_a_fork_replays_counts_once() {
    let history = || vec![shell("1", "ls", &exited(0, "")), tokens(1000, 1000)];
    let copy = |header: Value, own: &str, total| {
        let replayed = [vec![vec![envelope("session_meta", json!({ "id": "parent" }))]], history()].concat();
        let steps = replayed.into_iter().chain([shell(own, own, &exited(0, "")), tokens(total, 700)]);
        rollout_with(header, steps).replace("T10:", "T11:")
    };
    let spawned = json!({ "subagent": { "thread_spawn": { "parent_thread_id": "parent" } } });
    let quiet = json!({ "id": "quiet", "source": { "subagent": "review" }, "parent_thread_id": "parent" });
    let scratch = ingested([
        ("a.jsonl", copy(json!({ "id": "child", "forked_from_id": "parent", "source": spawned }), "child", 1700)),
        ("b.jsonl", copy(json!({ "id": "fork", "forked_from_id": "parent" }), "fork", 1701)),
        ("c.jsonl", rollout_with(quiet, [shell("quiet", "quiet", &exited(0, ""))])),
        ("d.jsonl", rollout("parent", history())),
    ]);
    let calls = scratch.rows("SELECT command, session_id, is_delegate FROM calls ORDER BY 1");
    assert_eq!(calls, ["child parent true", "fork fork false", "ls parent false", "quiet parent true"]);
    assert_eq!(scratch.rows("SELECT sum(context_tokens) FROM requests"), ["2400"]);
}

#[test]
fn searches_without_ids_are_told_from_their_copies() {
    let search = || vec![envelope("response_item", json!({ "type": "web_search_call", "status": "completed" }))];
    let fork = |id: &str, total| {
        let steps = [search(), tokens(1000, 1000), tokens(total, 700), search()];
        rollout_with(json!({ "id": id, "forked_from_id": "parent" }), steps).replace("T10:", "T11:")
    };
    let parent = rollout("parent", [search(), tokens(1000, 1000)]);
    let scratch = ingested([("a.jsonl", fork("a", 1700)), ("b.jsonl", fork("b", 1701)), ("p.jsonl", parent)]);
    assert_eq!(scratch.rows("SELECT session_id FROM calls ORDER BY 1"), ["a", "b", "parent"]);
}

/// https://github.com/vshulcz/deja-vu/issues/3640
#[test]
fn a_rollout_and_its_compressed_form_are_one_session() {
    let log = rollout("a", [shell("1", "ls", &exited(0, ""))]);
    let scratch = saved([("rollout-a.jsonl", log.clone()), ("rollout-a.jsonl.tmp", rollout("half", []))]);
    scratch.write("logs/rollout-a.jsonl.zst", zstd::encode_all(log.as_bytes(), 1).unwrap());
    assert!(!messages(&scratch, &["ingest", "logs"]).contains("warning"));
    assert_eq!((count(&scratch, "sessions"), count(&scratch, "calls")), (1, 1));
}

#[test]
fn a_windows_command_an_unavailable_tool_and_rarer_records_are_read() {
    let words =
        json!({ "command": [r"C:\Windows\powershell.exe", "-NoProfile", "-Command", "rg a"], "workdir": r"c:\p\sub" });
    let steps = [
        call("1", "shell", words, exited(1, "rg : no\r\n + FullyQualifiedErrorId : CommandNotFoundException")),
        call("2", "request_user_input", json!({}), "request_user_input is unavailable in Default mode"),
        vec![envelope("response_item", json!({ "type": "context_compaction" }))],
        vec![envelope("inter_agent_communication", json!({ "content": "hello" }))],
    ];
    assert_eq!(
        ingested([("a.jsonl", rollout("a", steps))])
            .rows("SELECT cwd, outcome, subcause, command FROM calls ORDER BY position"),
        ["C:/p/sub error unknown_command rg a", "/p error tool"]
    );
}
