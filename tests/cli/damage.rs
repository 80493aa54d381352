//! Logs that are damaged, repeated or misleading. Each link is a report of such a log.

use std::fs;

use serde_json::json;

use crate::log::{Log, error, exit, ok, refused};
use crate::scratch::{Scratch, column, fixture, text};

const COUNTS: &str = "SELECT count(*) FILTER (WHERE outcome = 'ok'), count(*) FILTER (WHERE outcome = 'error'), \
    count(*) FILTER (WHERE outcome = 'denied'), count(*) FILTER (WHERE outcome = 'timeout'), \
    count(*) FILTER (WHERE outcome = 'cancelled'), count(*) FILTER (WHERE outcome = 'unknown') FROM calls";

fn two_calls(name: &str) -> Log {
    Log::new(name).prompt("go").bash("make", exit("no")).bash("ls", ok("a"))
}

#[test]
fn every_input_case_gives_its_counts() {
    let table = fs::read_to_string(fixture("inputs/expected.tsv")).unwrap();
    let cases: Vec<_> = table.lines().skip(1).filter_map(|line| line.split_once('\t')).collect();
    assert_eq!(cases.len(), 11);
    for (case, counts) in cases {
        let scratch = Scratch::new();
        scratch.run(&["ingest", &fixture(&format!("inputs/{case}"))]);
        assert_eq!(scratch.rows(COUNTS), [counts.replace('\t', " ")], "{case}");
    }
}

#[test]
fn line_ends_marks_and_empty_lines_change_nothing() {
    let clean = fs::read_to_string(fixture("inputs/clean/s1.jsonl")).unwrap();
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants: [Vec<u8>; 6] = [
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        format!("\u{feff}{clean}").into(),
        format!("\n\n{}", clean.replace('\n', "\n \n\n")).into(),
        clean.trim_end().into(),
        utf16(&clean),
    ];
    for (index, variant) in variants.iter().enumerate() {
        let scratch = Scratch::new();
        scratch.write("logs/s1.jsonl", variant);
        assert_eq!(scratch.ingest([])["damaged_lines"], 0, "variant {index}");
        assert_eq!(scratch.rows(COUNTS), ["1 1 1 1 0 0"], "variant {index}");
    }
}

/// <https://github.com/anthropics/claude-code/issues/56196>, and `/92089` for a compaction.
#[test]
fn records_appended_again_count_once_at_their_first_place() {
    let mut log = two_calls("s").compaction("auto");
    let again = log.records.iter().cloned().map(|mut record| {
        record["cwd"] = "/elsewhere".into();
        record
    });
    log.records.extend(again.collect::<Vec<_>>());
    let scratch = Scratch::with_logs([log]);
    assert_eq!(
        scratch.rows("SELECT command, source_line, project FROM calls ORDER BY 2"),
        ["make 2 /work/shop", "ls 4 /work/shop"]
    );
    assert_eq!(scratch.rows("SELECT count(*) FROM events WHERE kind = 'compaction'"), ["1"]);
}

/// <https://github.com/Clawdi-AI/clawdi/pull/81>
#[test]
fn a_resumed_copy_belongs_to_the_earlier_session() {
    let first = two_calls("z-first");
    let mut resumed = Log::new("a-resumed").days_later(1).bash("pwd", ok("/"));
    let copies = first.records.iter().cloned().map(|mut record| {
        record["sessionId"] = "a-resumed".into();
        record
    });
    resumed.records.splice(0..0, copies);
    let scratch = Scratch::with_logs([resumed]);
    scratch.ingest([first]);
    let per_session = |view| scratch.rows(&format!("SELECT session_id, count(*) FROM {view} GROUP BY 1 ORDER BY 1"));
    assert_eq!(per_session("calls"), ["a-resumed 1", "z-first 2"]);
    assert_eq!(per_session("requests"), per_session("calls"));
}

/// <https://github.com/ccusage/ccusage/issues/938>, and `/976` for the empty `requestId`.
#[test]
fn a_request_on_several_lines_has_all_its_calls_and_its_final_usage() {
    let call = |command| ("Bash", json!({ "command": command }), ok(""));
    let mut log = Log::new("s").step(&[call("ls"), call("pwd")]).bash("date", ok(""));
    log.records[0]["message"]["usage"]["output_tokens"] = 3.into();
    log.records.iter_mut().for_each(|record| record["requestId"] = "".into());
    let scratch = Scratch::with_logs([log]);
    assert_eq!(scratch.rows("SELECT count(*), sum(output_tokens) FROM requests"), ["2 200"]);
    assert_eq!(scratch.rows("SELECT count(*), max(step) FROM calls"), ["3 2"]);
}

/// <https://github.com/ccusage/ccusage/issues/873>
#[cfg(target_os = "linux")]
#[test]
fn a_huge_log_is_read_in_bounded_memory() {
    use std::io::Write;
    use std::process::Stdio;

    let scratch = Scratch::new();
    let mut child = scratch.command(&["ingest", "-"]).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let snapshot =
        json!({ "type": "file-history-snapshot", "messageId": "m", "snapshot": { "text": "x".repeat(1 << 20) } });
    let snapshot = format!("{snapshot}\n");
    for _ in 0..300 {
        input.write_all(snapshot.as_bytes()).unwrap();
    }
    input.write_all(two_calls("s").text().as_bytes()).unwrap();
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<u32>().ok());
    drop(input);
    assert!(child.wait().unwrap().success());
    assert!(peak.unwrap() < 150_000, "{peak:?} kB");
    assert_eq!(scratch.rows(COUNTS), ["1 1 0 0 0 0"]);
}

/// <https://github.com/specstoryai/getspecstory/issues/108>
#[test]
fn a_very_long_line_is_read_and_one_past_the_limit_is_counted() {
    let mut log = two_calls("s");
    log.records[2]["toolUseResult"] = json!({ "content": "x".repeat(15 << 20) });
    let scratch = Scratch::new();
    scratch.write("logs/s.jsonl", format!("{}{{\"text\":\"{}\"}}\n", log.text(), "x".repeat(65 << 20)));
    assert_eq!(scratch.ingest([])["damaged_lines"], 1);
    assert_eq!(scratch.rows(COUNTS), ["1 1 0 0 0 0"]);
}

/// <https://github.com/daaain/claude-code-log/issues/139>
#[test]
fn half_a_character_becomes_a_replacement_mark() {
    let scratch = Scratch::new();
    scratch.write("logs/s.jsonl", Log::new("s").bash("make", error("cut HALF")).text().replace("HALF", "\\uD83D"));
    scratch.ingest([]);
    assert_eq!(scratch.rows("SELECT error FROM calls"), ["cut \u{fffd}"]);
}

/// <https://github.com/anthropics/claude-code/issues/53821>
#[test]
fn a_cut_last_line_is_read_once_it_is_whole() {
    let (scratch, whole) = (Scratch::new(), two_calls("s").text());
    scratch.write("logs/s.jsonl", &whole[..whole.len() - 30]);
    scratch.ingest([]);
    assert_eq!(scratch.rows(COUNTS), ["0 1 0 0 0 1"]);
    scratch.ingest([two_calls("s")]);
    assert_eq!(scratch.rows(COUNTS), ["1 1 0 0 0 0"]);
}

/// <https://github.com/anthropics/claude-code/issues/81843>
#[test]
fn whole_records_are_recovered_and_damage_is_named() {
    let lines: Vec<_> = two_calls("s").records.iter().map(ToString::to_string).collect();
    let [prompt, call, result, second_call, second_result] = &lines[..] else { panic!() };
    let scratch = Scratch::new();
    let cut = &prompt[..50];
    scratch
        .write("logs/s.jsonl", format!("{prompt}\n{cut}{call}\n{result}{second_call}\n\0\0\0{second_result}\nnoise\n"));
    let warnings = text(&scratch.run(&["ingest", "logs"]).stderr);
    for line in 2..=5 {
        assert!(warnings.contains(&format!("s.jsonl:{line}: ")), "{warnings}");
    }
    assert_eq!(scratch.rows(COUNTS), ["1 1 0 0 0 0"]);
}

/// <https://github.com/kenn-io/agentsview/issues/596>
#[test]
fn delegates_of_all_four_layouts_join_their_session() {
    let delegate = |name: &str, id: Option<&str>| {
        let mut log = Log::new(name).wait(60).bash(name, ok(""));
        for record in &mut log.records {
            (record["sessionId"], record["isSidechain"]) = ("s".into(), true.into());
            record.as_object_mut().unwrap().extend(id.map(|id| ("agentId".to_owned(), id.into())));
        }
        log.text()
    };
    let scratch = Scratch::new();
    scratch.write("logs/s.jsonl", two_calls("s").text() + &delegate("inline", None));
    scratch.write("logs/agent-a1.jsonl", delegate("beside", Some("a1")));
    scratch.write("logs/s/subagents/agent-a2.jsonl", delegate("below", Some("a2")));
    scratch.write("logs/s/subagents/workflows/w/agent-a3.jsonl", delegate("nested", Some("a3")));
    scratch.ingest([]);
    let sql = "SELECT session_id, is_delegate, count(*), count(DISTINCT thread_id) FROM calls GROUP BY 1, 2 ORDER BY 2";
    assert_eq!(scratch.rows(sql), ["s false 2 1", "s true 4 4"]);
}

/// <https://github.com/vshulcz/deja-vu/pull/217>
#[test]
fn the_project_comes_from_the_records_not_the_folder_name() {
    let (scratch, project) = (Scratch::new(), r"C:\Users\x\Downloads\domain-manage\工具");
    scratch.write(
        "logs/C--Users-x-Downloads-domain-manage---/s.jsonl",
        Log::new("s").cwd(project).bash("ls", ok("")).text(),
    );
    scratch.ingest([]);
    assert_eq!(
        column(&scratch.json(&["sql", "--project", "工具", "SELECT project FROM sessions"]), "project"),
        [project.replace('\\', "/")]
    );
}

/// <https://github.com/ccusage/ccusage/issues/349>
#[test]
fn times_are_utc_whatever_the_zone() {
    let mut log = Log::new("s").bash("ls", ok(""));
    log.records.iter_mut().for_each(|record| record["timestamp"] = "2026-06-01T20:08:00-07:00".into());
    let scratch = Scratch::with_logs([log]);
    let summary = text(&scratch.command(&["report"]).env("TZ", "America/Los_Angeles").output().unwrap().stdout);
    assert!(summary.contains("on 2026-06-02 (UTC)"), "{summary}");
}

/// <https://github.com/Maciek-roboblog/Claude-Code-Usage-Monitor/issues/226>
#[test]
fn rows_stay_when_their_file_is_rewritten_or_deleted() {
    let scratch = Scratch::with_logs([two_calls("s")]);
    let mut rewritten = two_calls("s").bash("pwd", ok("/"));
    rewritten.records.drain(..5);
    scratch.ingest([rewritten]);
    fs::remove_file(scratch.path("logs/s.jsonl")).unwrap();
    scratch.ingest([Log::new("t").prompt("hello")]);
    assert_eq!(scratch.rows("SELECT command FROM calls ORDER BY position"), ["make", "ls", "pwd"]);
}

/// <https://github.com/anthropics/claude-code/issues/64346>
#[test]
fn cancelled_siblings_are_no_failures() {
    let batch = [
        ("Bash", json!({ "command": "ls" }), error("<tool_use_error>Sibling tool call errored</tool_use_error>")),
        ("Bash", json!({ "command": "pwd" }), error("Cancelled: parallel tool call Bash(grep x) errored")),
    ];
    let scratch = Scratch::with_logs([Log::new("s").times(5, |log, _| log.step(&batch))]);
    assert_eq!(scratch.rows(COUNTS), ["0 0 0 0 10 0"]);
    assert_eq!(scratch.json(&["findings"]), json!([]));
}

/// <https://github.com/anthropics/claude-code/issues/29499>
#[test]
fn refusals_in_one_session_make_no_rule() {
    let scratch = Scratch::with_logs([Log::new("s").times(5, |log, _| log.bash("git push", refused()))]);
    assert_eq!(scratch.json(&["proposals"]), json!([]));
}

#[test]
fn random_damage_never_ends_a_run() {
    let mut random = fastrand::Rng::with_seed(7);
    let scratch = Scratch::new();
    for index in 0..200 {
        let mut bytes = two_calls(&format!("s{index}")).compaction("auto").text().into_bytes();
        for _ in 0..random.usize(1..6) {
            let at = random.usize(..bytes.len());
            let end = (at + random.usize(..40)).min(bytes.len());
            bytes.splice(
                at..end,
                random.choice([&b""[..], b"\"", b"\xff", b"-9", b"}{", b"\n", b"null"]).unwrap().to_vec(),
            );
        }
        scratch.write(&format!("logs/s{index}.jsonl"), bytes);
    }
    assert!(scratch.json(&["run", "logs"])["totals"]["calls"].as_u64().unwrap() > 100);
}
