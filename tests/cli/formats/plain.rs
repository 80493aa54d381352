//! Plain tool-call logs, and Claude Code's hook payloads.

use serde_json::json;

use super::{assert_outcomes, classifiers, count, ingested, lines, messages, recorded, saved};

const CALLS: &str = "SELECT session_id, started_at, command, outcome, cause, duration_ms FROM calls ORDER BY position";

#[test]
fn a_table_gives_the_same_calls_however_it_was_saved() {
    let jsonl = lines([
        json!({ "session_id": "s", "timestamp": "2026-03-13T14:30:00Z", "tool": "bash", "command": "make é", "exit_code": 2, "duration_ms": 1500 }),
        json!({ "sessionId": "s", "timestamp": 1773412260, "tool": "bash", "command": "git push", "outcome": "denied", "cause": "rule" }),
    ]);
    let header = "session_id,timestamp,tool,command,exit_code,outcome,cause,duration_ms";
    let table = |first: &str, second: &str| {
        format!("{header}\ns,{first},bash,make é,2,,,1500\ns,{second},bash,git push,,denied,rule,\n")
    };
    let clean = table("2026-03-13T14:30:00Z", "2026-03-13T14:31:00Z");
    for log in [
        jsonl,
        clean.clone(),
        clean
            .replace(',', "\t")
            .replace(&header.replace(',', "\t"), &header.replace(',', "\t").replace('_', " ").to_uppercase()),
        format!(
            "\u{feff}Tool calls in March;;\n\n{};;;\n",
            table("13.03.2026 14:30", "13.03.2026 14:31").replace(',', ";")
        )
        .replace('\n', "\r\n"),
        table("3/13/2026 2:30 PM", "3/13/2026 2:31 PM")
            .replace("denied,rule", "Rejected,Rule")
            .replace("1500", "1 500 ms")
            .replace("\ns,", "\n\ns,"),
        table("13 Mar 2026 15:30 +01:00", "2026/03/13 14:31:00"),
    ] {
        let expected = ["s 2026-03-13T14:30:00Z make é error exit 1500", "s 2026-03-13T14:31:00Z git push denied rule"];
        assert_eq!(ingested([("log.csv", log.clone())]).rows(CALLS), expected, "{log}");
    }
}

#[test]
fn what_is_doubtful_in_a_table_is_named() {
    let scratch = saved([("a.csv", "session_id,tool,timestamp\ns,bash,03/04/2026 10:00\n".to_owned())]);
    let refusal = scratch.error(&["ingest", "logs"]);
    assert!(refusal.contains("`03/04/2026 10:00` on line 2 is ambiguous"), "{refusal}");

    scratch.write(
        "logs/a.csv",
        "session_id,tool,outcome,duration_ms\ns,a,ok,\"1,500\"\ns,b,ok,1,extra\n,c,ok\ns,d,splendid\n",
    );
    let warnings = messages(&scratch, &["ingest", "logs"]);
    for warning in [
        "a.csv:2: read without its duration_ms, which is ambiguous",
        "a.csv:3: skipped: it has more cells",
        "a.csv:4: skipped: it has no session_id",
        "a.csv:5: read without its outcome",
    ] {
        assert!(warnings.contains(warning), "{warnings}");
    }
    assert_outcomes(&scratch, "ok unknown");
}

#[test]
fn equal_rows_are_repeats_and_a_growing_log_counts_them_once() {
    let rows = |times| format!("session_id,tool,command,error\n{}", "s,sh,make,no rule\n".repeat(times));
    let scratch = ingested([("a.csv", rows(2))]);
    scratch.write("logs/a.csv", rows(5));
    scratch.run(&["ingest", "logs"]);
    assert_eq!((count(&scratch, "calls"), classifiers(&scratch)), (5, vec!["loop.failing".to_owned()]));
}

#[test]
fn recorded_hook_payloads_give_the_truth_as_far_as_they_tell_it() {
    for (name, expected) in [
        ("auto-mode", "ok denied:reviewer"),
        ("interactive", "3x ok unknown"),
        ("loop", "6x error:exit 4x ok 2x error:exit"),
        ("not-granted", "13x denied:not_granted"),
        ("subagent", "2x ok denied:not_granted denied:rule"),
        ("timeout-no-background", "2x timeout:killed"),
    ] {
        assert_outcomes(&ingested([("hooks.jsonl", recorded(&format!("claude-code/{name}/hooks.jsonl")))]), expected);
    }
}
