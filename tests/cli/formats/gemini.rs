use serde_json::{Value, json};

use super::{assert_outcomes, classifiers, count, ingested, lines, messages, pretty, recorded, saved};
use crate::scratch::{Scratch, fixture};

fn header() -> Value {
    json!({ "sessionId": "s", "projectHash": "abc", "startTime": "2026-03-01T10:00:00Z" })
}

pub fn session(records: Vec<Value>) -> String {
    lines([header()].into_iter().chain(records))
}

fn response(id: &str, text: &str) -> Value {
    json!({ "functionResponse": { "id": id, "response": { "output": text } } })
}

fn reply(message: &str, id: &str, command: &str, status: &str, result: Value) -> Value {
    let call = json!({ "id": id, "name": "run_shell_command", "args": { "command": command }, "status": status, "result": result });
    json!({ "id": message, "type": "gemini", "timestamp": "2026-03-01T10:00:01Z", "toolCalls": [call] })
}

pub fn passed(message: &str, id: &str, command: &str) -> Value {
    reply(message, id, command, "success", json!([response(id, "Output: fine")]))
}

#[test]
fn a_recorded_session_gives_the_truth() {
    let scratch = Scratch::new();
    assert_eq!(messages(&scratch, &["ingest", &fixture("recordings/gemini/tmp")]), "");
    let reads = "error:missing_path ok denied:guard error:unknown_name";
    assert_outcomes(&scratch, &format!("ok error:exit timeout:killed denied:rule {reads} denied:rule 2x ok"));
    assert_eq!(scratch.rows("SELECT project FROM sessions"), ["/home/user/project"]);
    assert_eq!(count(&scratch, "events WHERE kind = 'prompt'"), 1);
    assert_eq!(scratch.rows("SELECT count(*), min(input_tokens), min(context_tokens) FROM requests"), ["11 850 1050"]);
}

#[test]
fn a_recorded_stream_does_not_say_how_a_command_ended() {
    let reads = "error:missing_path ok denied:guard error:unknown_name";
    let scratch = ingested([("out.jsonl", recorded("gemini/stream.jsonl"))]);
    assert_outcomes(&scratch, &format!("2x unknown timeout:killed denied:rule {reads} denied:rule 2x unknown"));
}

#[test]
fn a_refusal_in_an_editor_is_only_in_the_message_to_the_model() {
    let refusal = json!({ "id": "a", "name": "run_shell_command", "response": { "error": "Tool \"run_shell_command\" was canceled by the user." } });
    let told = json!({ "id": "m2", "type": "user", "content": [{ "functionResponse": refusal }] });
    let scratch =
        ingested([("session.jsonl", session(vec![reply("m1", "a", "git push", "scheduled", Value::Null), told]))]);
    assert_outcomes(&scratch, "denied:person");
}

/// https://github.com/jhlee0409/claude-code-history-viewer/pull/393
#[test]
fn calls_outlast_rewinds_replaced_histories_and_the_move_to_jsonl() {
    let mut old = header();
    old["messages"] = json!([passed("m1", "a", "first")]);
    let failed = |text| reply("m2", "b", "second", "success", json!([response("b", text)]));
    let new = session(vec![
        passed("m1", "a", "first"),
        reply("m2", "b", "second", "scheduled", Value::Null),
        failed("Output: no\nExit Code: 2"),
        json!({ "$rewindTo": "m2" }),
        json!({ "$set": { "messages": [failed("<tool_output_masked>"), passed("m3", "c", "third")] } }),
    ]);
    let scratch = ingested([("chats/session-a.json", pretty(old)), ("chats/session-a.jsonl", new)]);
    assert_eq!(
        scratch.rows("SELECT command, outcome FROM calls ORDER BY position"),
        ["first ok", "second error", "third ok"]
    );

    scratch.write("logs/chats/session-b.jsonl", session(vec![json!({ "$set": { "summary": "x" } })]));
    assert!(messages(&scratch, &["ingest", "logs"]).contains("session-b.jsonl was read as gemini, but held no call"));
}

#[test]
fn a_call_takes_its_own_response_and_its_last_exit_code() {
    let old = "Command: make\nDirectory: (root)\nOutput: Exit Code: 9\nError: (none)\nExit Code: 0\nSignal: (none)";
    let said = |id: &str, status, text| {
        reply(id, id, id, status, json!([response("other", "Output: a\nExit Code: 1"), response(id, text)]))
    };
    let scratch = ingested([(
        "s.jsonl",
        session(vec![
            said("a", "success", old),
            said("b", "cancelled", "[Operation Cancelled] Reason: User denied execution."),
            said("c", "cancelled", "[Operation Cancelled] Reason: User cancelled the operation."),
            said("d", "error", "Tool execution blocked: by a hook"),
            said("e", "error", "Command rejected because it could not be parsed safely"),
            json!({ "id": "i", "type": "info", "timestamp": "2026-03-01T10:00:02Z", "content": "Context compressed from 55% to 9%." }),
        ]),
    )]);
    assert_outcomes(&scratch, "ok denied:person interrupted denied:hook denied:guard");
    assert!(classifiers(&scratch).contains(&"context.compaction".to_owned()));
}

#[test]
fn a_subagent_belongs_to_the_session_that_its_folder_names() {
    let child = json!({ "sessionId": "child", "projectHash": "abc", "kind": "subagent" });
    let scratch = saved([
        ("p/chats/session-s.jsonl", session(vec![passed("m", "a", "main")])),
        ("p/chats/s/child.jsonl", lines([child, passed("m", "a", "sub")])),
    ]);
    scratch.run(&["ingest", "logs"]);
    assert_eq!(
        scratch.rows("SELECT command, session_id, is_delegate FROM calls ORDER BY 1"),
        ["main s false", "sub s true"]
    );
}

#[test]
fn what_the_client_calls_a_success_may_be_a_failure_or_a_refusal() {
    let wrapped = |text: &str| format!("<untrusted_context>\n{text}\nProcess Group PGID: 7\n</untrusted_context>");
    let texts = [
        format!(
            "Output too large. Showing less.\n{}\n\n<hook_context>a</hook_context>",
            wrapped("Output: a\nExit Code: 1")
        ),
        "Command injection detected: command substitution syntax found in command arguments.".to_owned(),
        wrapped("Output: (empty)\nSignal: 9"),
        wrapped("Output: a\nExit Code: 0\nSignal: 0"),
    ];
    let replies = ["a", "b", "c", "d"]
        .iter()
        .zip(texts)
        .map(|(id, text)| reply(id, id, id, "success", json!([response(id, &text)])));
    assert_outcomes(&ingested([("s.jsonl", session(replies.collect()))]), "error:exit denied:guard error:exit ok");
}

#[test]
fn calls_have_their_purpose_target_and_folder() {
    let calls = [
        ("run_shell_command", json!({ "command": "make", "dir_path": "sub" })),
        ("web_fetch", json!({ "prompt": "Sum up https://a.example/b, briefly" })),
        ("read_many_files", json!({ "include": ["src/*.rs"] })),
        ("update_topic", json!({})),
        ("tracker_create_task", json!({})),
    ];
    let calls = calls.map(|(name, args)| json!({ "id": name, "name": name, "args": args }));
    let message = json!({ "id": "m", "type": "gemini", "timestamp": "2026-03-01T10:00:01Z", "toolCalls": calls });
    let scratch = saved([("p/chats/s.jsonl", session(vec![message])), ("p/.project_root", "/p".to_owned())]);
    scratch.run(&["ingest", "logs"]);
    assert_eq!(
        scratch.rows("SELECT action, cwd, target FROM calls ORDER BY position"),
        ["shell /p/sub make", "fetch /p https://a.example/b", "read /p src/*.rs", "note /p", "note /p"]
    );
}

/// https://github.com/google-gemini/gemini-cli/pull/26514
#[test]
fn an_imported_session_counts_its_history_once() {
    let copied = passed("f00d3a11-f97c-4043-bedf-df2855e27d00", "a", "first");
    let own = passed("657a05c7-8865-4bea-906b-19ff8564d392", "a2", "second");
    let header = json!({ "sessionId": "fork", "projectHash": "abc", "startTime": "2026-03-02T10:00:00Z" });
    let scratch = ingested([("s.jsonl", session(vec![copied.clone()])), ("fork.jsonl", lines([header, copied, own]))]);
    let sql = "SELECT c.session_id, command, outcome FROM calls c JOIN requests USING (request_id) ORDER BY 2";
    assert_eq!(scratch.rows(sql), ["s first ok", "fork second ok"]);
}
