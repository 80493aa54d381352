//! The traps of the logs in `tests/fixtures/home`, which is laid out as the agents lay out a home folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use failstream_ingest::{Exclusions, Folders, Ingest, Outcome, Source, discover, usual_paths};
use failstream_model::{Call, CallResult, Request, Rows};
use serde_json::Value;
use tempfile::TempDir;

const AGENTS: [&str; 7] = ["antigravity", "copilot", "cursor", "kimi", "kiro", "pi", "vibe"];

fn home() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/home").canonicalize().unwrap()
}

fn logs(home: &Path, agent: Option<&str>) -> Vec<PathBuf> {
    let paths = usual_paths(&Folders { home: Some(home.to_owned()), variable: &|_| None }, agent);
    let sources = found(&paths.into_iter().filter(|path| path.exists()).collect::<Vec<_>>());
    sources.iter().map(|source| source.path().unwrap().to_owned()).collect()
}

fn found(paths: &[PathBuf]) -> Vec<Source> {
    discover(paths, &Exclusions::default()).unwrap().sources
}

fn read(paths: &[PathBuf]) -> Rows {
    let all = Mutex::new(Rows::default());
    let sink = |rows: Rows| {
        let mut all = all.lock().unwrap();
        all.readings.extend(rows.readings);
        all.threads.extend(rows.threads);
        all.requests.extend(rows.requests);
        all.calls.extend(rows.calls);
        all.results.extend(rows.results);
        all.events.extend(rows.events);
        Ok(())
    };
    for source in found(paths) {
        let outcome = Ingest::default().run_one(&source, &sink).unwrap();
        assert!(matches!(outcome, Outcome::Read(_)), "{source}: {outcome:?}");
    }
    all.into_inner().unwrap()
}

fn of(agent: &str) -> Rows {
    read(&logs(&home(), Some(agent)))
}

/// A log's text, in a file whose name and place say nothing.
fn read_text(text: &str) -> Rows {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("log.jsonl"), text).unwrap();
    read(&[folder.path().to_owned()])
}

fn text_of(agent: &str) -> String {
    fs::read_to_string(logs(&home(), Some(agent)).iter().max_by_key(|log| log.metadata().unwrap().len()).unwrap())
        .unwrap()
}

fn result<'a>(rows: &'a Rows, call: &Call) -> &'a CallResult {
    rows.results.iter().find(|result| result.call_id == call.call_id).unwrap()
}

fn ran<'a>(rows: &'a Rows, command: &str) -> (&'a Call, &'a CallResult) {
    let call = rows.calls.iter().find(|call| call.command.as_deref() == Some(command)).unwrap();
    (call, result(rows, call))
}

/// Input, cache reads and output, with each request once.
fn tokens(rows: &Rows) -> [Option<i64>; 3] {
    let requests: BTreeMap<_, _> = rows.requests.iter().map(|request| (&request.request_id, request)).collect();
    let sum = |count: fn(&Request) -> Option<i64>| requests.values().filter_map(|it| count(it)).reduce(|a, b| a + b);
    [sum(|it| it.input_tokens), sum(|it| it.cache_read_tokens), sum(|it| it.output_tokens)]
}

#[test]
fn each_agent_s_folder_gives_its_calls_and_one_unknown_record() {
    for (agent, actions) in AGENTS.into_iter().zip([
        "shell read shell shell",
        "shell shell shell shell wait delegate read shell",
        "shell edit search",
        "read shell shell shell",
        "shell shell read",
        "shell shell shell shell shell shell search",
        "read shell shell shell shell shell",
    ]) {
        let rows = of(agent);
        assert_eq!(rows.calls.iter().map(|call| &*call.action).collect::<Vec<_>>().join(" "), actions, "{agent}");
        assert!(rows.readings.iter().all(|reading| reading.format == agent), "{agent}");
        assert!(rows.threads.iter().all(|it| it.agent == agent && it.session_id.starts_with(agent)), "{agent}");
        assert_eq!(rows.readings.iter().map(|reading| reading.unknown_records).sum::<i64>(), 1, "{agent}");
        let mut reads = rows.calls.iter().filter(|call| call.action == "read");
        assert!(reads.all(|call| call.paths[0].ends_with("Makefile")), "{agent}");
        let folder = if agent == "cursor" { "/work/my-shop" } else { "/work/shop" };
        let mut sessions = rows.threads.iter().filter(|thread| thread.delegate_id.is_none());
        assert!(sessions.all(|it| it.cwd.as_deref() == Some(folder) && it.started_at.is_some()), "{agent}");
    }
}

#[test]
fn the_files_beside_a_log_are_no_logs_and_a_variable_moves_the_folder() {
    let usual = logs(&home(), None);
    assert_eq!(found(&[home()]).iter().filter_map(Source::path).collect::<Vec<_>>(), usual);
    for (agent, name, folder) in [
        ("copilot", "COPILOT_HOME", ".copilot"),
        ("kimi", "KIMI_CODE_HOME", ".kimi-code"),
        ("kiro", "KIRO_HOME", ".kiro"),
        ("pi", "PI_CODING_AGENT_DIR", ".pi/agent"),
        ("pi", "PI_CODING_AGENT_SESSION_DIR", ".pi/agent/sessions"),
        ("vibe", "VIBE_HOME", ".vibe"),
    ] {
        let variable = |asked: &str| (asked == name).then(|| home().join(folder));
        let moved = found(&usual_paths(&Folders { home: None, variable: &variable }, None));
        assert_eq!(moved.iter().filter_map(Source::path).collect::<Vec<_>>(), logs(&home(), Some(agent)));
    }
}

#[test]
fn a_log_is_known_by_its_content_however_it_was_saved_or_cut() {
    for agent in AGENTS {
        let text = text_of(agent);
        let ids = |rows: &Rows| rows.calls.iter().map(|call| call.call_id.clone()).collect::<Vec<_>>();
        let clean = read_text(&text);
        assert_eq!(clean.readings[0].format, agent);
        let resaved = read_text(&format!("\u{feff}{}", text.replace('\n', "\r\n\r\n")));
        assert_eq!(ids(&resaved), ids(&clean), "{agent}");
        let cut = read_text(&text[..text.len() - 20]);
        assert_eq!((ids(&cut), cut.readings[0].damaged_lines), (ids(&clean), 1), "{agent}");
        let headless = read_text(&text[20..]);
        assert_eq!((&*headless.readings[0].format, headless.calls.len()), (agent, clean.calls.len()));
    }
}

#[test]
fn logs_that_only_resemble_these_keep_their_format() {
    for (line, format) in [
        (r#"{"role":"user","content":"a","message_id":"1"}"#, "chat"),
        (r#"{"type":"user","role":"user","sessionId":"s","message":{"content":[{"text":"a"}]}}"#, "claude-code"),
        (r#"{"session_id":"s","tool":"bash","step_index":0,"source":"a","type":"b"}"#, "plain-jsonl"),
    ] {
        assert_eq!(read_text(line).readings[0].format, format);
    }
}

#[test]
fn a_call_in_a_block_of_an_unknown_kind_is_counted_and_so_is_its_result() {
    for (agent, kind, unknown) in [("cursor", "\"tool_use\"", 2), ("kiro", "\"toolUse\"", 3), ("pi", "\"toolCall\"", 3)]
    {
        let text = fs::read_to_string(&logs(&home(), Some(agent))[0]).unwrap();
        assert_eq!(read_text(&text.replacen(kind, "\"new\"", 1)).readings[0].unknown_records, unknown, "{agent}");
    }
}

#[test]
fn no_field_of_a_wrong_type_stops_a_reader() {
    fn spoil(value: &mut Value, random: &mut fastrand::Rng) {
        let wrong = ["null", "-1", "1e300", "\"é\"", "[]", "[[1]]", "{}", "true"];
        match value {
            _ if random.u8(..12) == 0 => *value = wrong[random.usize(..wrong.len())].parse().unwrap(),
            Value::Object(fields) => fields.values_mut().for_each(|field| spoil(field, random)),
            Value::Array(items) => items.iter_mut().for_each(|item| spoil(item, random)),
            _ => {}
        }
    }
    let mut random = fastrand::Rng::with_seed(17);
    for agent in AGENTS {
        let text = text_of(agent);
        for _ in 0..20 {
            let mut records: Vec<Value> = text.lines().map(|line| line.parse().unwrap()).collect();
            records[1..].iter_mut().for_each(|record| spoil(record, &mut random));
            let rows = read_text(&records.iter().map(|record| format!("{record}\n")).collect::<String>());
            assert!(rows.results.iter().all(|result| rows.calls.iter().any(|call| call.call_id == result.call_id)));
        }
    }
}

#[test]
fn a_command_s_exit_code_is_taken_out_of_its_text() {
    for agent in AGENTS.into_iter().filter(|agent| *agent != "cursor") {
        let rows = of(agent);
        let (_, result) = ran(&rows, "make test");
        let output = if agent == "kimi" { "" } else { "1 failed" };
        assert_eq!((result.exit_code, result.output_head.as_deref()), (Some(2), Some(output)), "{agent}");
    }
    for agent in ["kimi", "pi", "vibe"] {
        assert_eq!(ran(&of(agent), "make build").0.timeout_ms, Some(5000));
    }
    assert_eq!(ran(&of("kiro"), "make test").0.cwd.as_deref(), Some("/work/shop/api"));
}

#[test]
fn tokens_count_once_and_are_unknown_where_the_log_has_none() {
    for (agent, expected) in [
        ("antigravity", [Some(100), Some(900), Some(10)]),
        ("copilot", [Some(2100), Some(5900), Some(80)]),
        ("cursor", [None; 3]),
        ("kimi", [Some(500), Some(4500), Some(50)]),
        ("kiro", [None; 3]),
        ("pi", [Some(500), Some(4500), Some(50)]),
        ("vibe", [Some(5500), None, Some(55)]),
    ] {
        assert_eq!(tokens(&of(agent)), expected, "{agent}");
    }
    let aborted = of("pi").requests.into_iter().find(|it| it.stop_reason.as_deref() == Some("aborted")).unwrap();
    assert_eq!(aborted.input_tokens, None);
    let kinds = |agent| of(agent).requests.into_iter().filter_map(|request| request.kind).collect::<Vec<_>>();
    assert_eq!([kinds("copilot"), kinds("kimi"), kinds("pi")], [["remainder"], ["aside"], ["aside"]]);
}

#[test]
fn copilot_s_totals_may_begin_anew_on_a_resume() {
    let totals = r#""inputTokens":8000,"outputTokens":80,"cacheReadTokens":5900"#;
    let text = text_of("copilot").replace(totals, r#""inputTokens":1500,"outputTokens":15,"cacheReadTokens":900"#);
    assert_eq!(tokens(&read_text(&text)), [Some(2600), Some(5900), Some(85)]);
}

#[test]
fn copilot_s_shells_hide_no_repeat_and_a_long_command_ends_in_a_later_record() {
    let rows = of("copilot");
    let hashes = |call: &Call| (call.input_hash, result(&rows, call).output_hash);
    assert_eq!(hashes(&rows.calls[0]), hashes(&rows.calls[1]));
    let (build, poll) = (ran(&rows, "make build").1, result(&rows, &rows.calls[4]));
    assert_eq!((build.exit_code, build.output_head.as_deref()), (Some(1), Some("building\nno space")));
    assert_eq!((poll.exit_code, poll.is_error), (None, Some(false)));
    let serve = ran(&rows, "make serve").1;
    assert_eq!((serve.exit_code, serve.is_error), (None, None));
    assert_eq!(rows.threads[1].parent_call_id.as_ref(), Some(&rows.calls[5].call_id));
    assert_eq!(rows.threads[0].git_remote.as_deref(), Some("https://example.com/acme/shop"));
}

#[test]
fn a_delegate_belongs_to_its_session_and_starts_no_turn() {
    for (agent, session) in [("copilot", "copilot-1"), ("cursor", "cursor-1"), ("kimi", "kimi-1"), ("vibe", "vibe-001")]
    {
        let rows = of(agent);
        let calls = rows.calls.iter().filter(|call| call.delegate_id.is_some());
        assert_eq!(calls.map(|call| &*call.session_id).collect::<Vec<_>>(), [session]);
        let events = rows.events.iter().filter(|event| event.delegate_id.is_some());
        assert_eq!(events.map(|event| &*event.kind).collect::<Vec<_>>(), ["notice"], "{agent}");
        assert_eq!(rows.calls.iter().map(|call| &call.call_id).collect::<BTreeSet<_>>().len(), rows.calls.len());
    }
}

#[test]
fn a_fork_of_pi_keeps_the_ids_of_the_calls_that_it_copied() {
    let rows = of("pi");
    assert_eq!(rows.calls.iter().map(|call| &call.call_id).collect::<BTreeSet<_>>().len(), 4);
    assert_eq!(rows.threads[1].forked_from.as_deref(), Some("pi-1"));
}

#[test]
fn joined_files_hold_several_sessions() {
    for (agent, from, to) in
        [("copilot", "copilot-1", "two"), ("pi", "\"pi-", "\"two-"), ("antigravity", "2026", "2027")]
    {
        let text = text_of(agent);
        let rows = read_text(&(text.replace(from, to) + &text));
        assert_eq!(rows.threads.iter().filter(|thread| thread.delegate_id.is_none()).count(), 2, "{agent}");
    }
}

#[test]
fn a_call_without_a_time_takes_its_prompt_s_and_has_no_duration() {
    let expected = "2026-03-13T14:05:00Z".parse::<jiff::Timestamp>().unwrap().as_microsecond();
    let rows = of("cursor");
    assert!(rows.results.is_empty() && rows.calls.iter().all(|call| call.started_at == Some(expected)));
    for rows in ["kiro", "vibe"].map(of) {
        assert!(rows.results.iter().all(|result| result.ended_at.is_none() && result.duration_ms.is_none()));
    }
}

#[test]
fn antigravity_s_index_gives_the_folder_and_the_first_parent() {
    let home = TempDir::new().unwrap();
    let app = home.path().join(".gemini/antigravity");
    fs::create_dir_all(app.join("brain/grandchild/.system_generated/logs")).unwrap();
    fs::write(app.join("brain/grandchild/.system_generated/logs/transcript.jsonl"), text_of("antigravity")).unwrap();
    let index = "CREATE TABLE conversation_summaries (conversation_id, parent_conversation_id, workspace_uris);
        INSERT INTO conversation_summaries VALUES ('root', '', '[]'), ('child', 'root', '[]'),
            ('grandchild', 'child', '[\"file:///C:/my%20shop\"]')";
    rusqlite::Connection::open(app.join("conversation_summaries.db")).unwrap().execute_batch(index).unwrap();
    let rows = read(&logs(home.path(), None));
    let thread = &rows.threads[0];
    assert_eq!((&*thread.session_id, thread.delegate_id.as_deref()), ("root", Some("grandchild")));
    assert_eq!(thread.cwd.as_deref(), Some("C:/my shop"));
    assert_eq!(rows.requests[0].model.as_deref(), Some("Gemini 3.1 Pro"));
}
