use std::fs;

use failstream_model::{Call, Reading, Rows, Thread};
use failstream_store::Store;
use rusqlite::Connection;
use serde_json::{Value, json};

use super::{assert_outcomes, count, ingested, messages, pretty, recorded};
use crate::scratch::{Scratch, files};

const RECORDED: &str = "ok error:exit timeout:killed denied:rule error:missing_path ok error:edit_mismatch error:invalid_input ok denied:not_granted";

/// The recorded session tables, and then `more`.
pub fn database(scratch: &Scratch, name: &str, more: &str) -> Connection {
    scratch.write(name, "");
    let database = Connection::open(scratch.path(name)).unwrap();
    database
        .execute_batch(&format!("PRAGMA foreign_keys = OFF; {} {more}", recorded("opencode/sessions.sql")))
        .unwrap();
    database
}

fn part(id: &str, state: Value) -> Value {
    json!({ "id": id, "type": "tool", "tool": "bash", "callID": id, "state": state })
}

#[test]
fn the_recorded_export_stream_and_database_agree() {
    for name in ["export.json", "run.jsonl"] {
        let scratch = ingested([(name, recorded(&format!("opencode/{name}")))]);
        assert_outcomes(&scratch, RECORDED);
        assert_eq!(scratch.rows("SELECT count(*), sum(input_tokens) FROM requests"), ["10 13350"], "{name}");
        database(&scratch, "logs/opencode.db", "");
        assert_eq!(messages(&scratch, &["ingest", "logs"]), "");
        assert_outcomes(&scratch, &format!("{RECORDED} ok"));
        assert_eq!(scratch.rows("SELECT project FROM sessions"), ["/home/user/project"]);
    }
}

#[test]
fn a_database_is_left_as_it_was_and_its_logins_stay_out() {
    let scratch = Scratch::new();
    let logins = "CREATE TABLE credential (id, data); INSERT INTO credential VALUES ('a', 'plain words'); PRAGMA journal_mode = WAL;";
    drop(database(&scratch, "logs/opencode.db", logins));
    let contents = |folder| files(&scratch.path(folder)).iter().map(|file| fs::read(file).unwrap()).collect::<Vec<_>>();
    let before = contents("logs");
    scratch.run(&["ingest", "logs"]);
    assert_eq!(contents("logs"), before);
    assert!(!crate::ingest::stored_text(&scratch).contains("plain words"));

    let live = Connection::open(scratch.path("logs/opencode.db")).unwrap();
    live.execute("UPDATE part SET data = json_set(data, '$.state.metadata.exit', 0) WHERE data LIKE '%pytest%'", [])
        .unwrap();
    assert_eq!(messages(&scratch, &["ingest", "logs"]), "");
    assert_eq!(scratch.rows("SELECT outcome FROM calls WHERE command = 'pytest -x'"), ["ok"]);
}

#[test]
fn the_tables_of_2x_replace_those_of_1x_and_are_never_added() {
    let tool = |id: &str, state: Value| json!({ "type": "tool", "id": id, "name": "shell", "state": state });
    let content = [
        tool(
            "a",
            json!({ "status": "completed", "input": { "command": "a" }, "content": [{ "text": "no" }], "metadata": { "exit": 1 } }),
        ),
        tool(
            "b",
            json!({ "status": "error", "input": { "command": "b" }, "error": { "type": "permission.rejected", "message": "No" } }),
        ),
        tool("c", json!({ "status": "running", "input": { "command": "c" } })),
    ];
    let upgrade = format!(
        "CREATE TABLE session_v2 AS SELECT * FROM session;
         INSERT INTO session_message SELECT 'msg_a', id, 'assistant', 1, 0, 0, '{}' FROM session WHERE parent_id IS NULL;",
        json!({ "content": content })
    );
    for (rest, delegate) in [("", " ok"), ("DROP TABLE session; DROP TABLE message; DROP TABLE part;", "")] {
        let scratch = Scratch::new();
        database(&scratch, "logs/opencode-beta.db", &format!("{upgrade}{rest}"));
        scratch.run(&["ingest", "logs"]);
        assert_outcomes(&scratch, &format!("error:exit denied unknown{delegate}"));
    }
}

#[test]
fn the_tree_is_read_and_one_refusal_of_several_calls_is_one_decision() {
    let refused = |command: &str| {
        let error = "Error: The user rejected permission to use this specific tool call.";
        json!({ "status": "error", "input": { "command": command }, "error": error })
    };
    let error = json!({ "name": "ContextOverflowError", "data": { "message": "too long" } });
    let message = json!({ "id": "msg_a", "sessionID": "ses_a", "role": "assistant", "time": { "created": 1772359200000_i64 }, "error": error });
    let scratch = ingested([
        ("storage/session/p/ses_a.json", pretty(json!({ "id": "ses_a", "directory": "/p" }))),
        ("storage/message/ses_a/msg_a.json", pretty(message)),
        ("storage/part/msg_a/prt_1.json", pretty(part("1", refused("git push")))),
        ("storage/part/msg_a/prt_2.json", pretty(part("2", refused("ls")))),
    ]);
    assert_eq!(
        scratch.rows("SELECT project, cause, subcause FROM calls ORDER BY position"),
        ["/p person", "/p person while_waiting"]
    );
    assert_eq!(super::classifiers(&scratch), ["context.overflow", "denial.refusal"]);

    scratch.write("logs/storage/part/msg_a/prt_3.json", pretty(part("3", json!({ "status": "pending" }))));
    scratch.run(&["ingest", "logs"]);
    assert_eq!(count(&scratch, "calls"), 3);
}

/// A session that began at `start`, with one reply for each time.
fn export(id: &str, start: i64, times: &[i64]) -> String {
    const DAY: i64 = 1_772_359_200_000;
    let message = |time: &i64| {
        let tokens = json!({ "input": 10, "output": 5, "reasoning": 100 });
        let state = json!({ "status": "completed", "input": { "command": "make", "workdir": "/p/sub" } });
        json!({
            "info": { "id": format!("msg_{id}{time}"), "role": "assistant", "time": { "created": DAY + time }, "tokens": tokens },
            "parts": [part("call_0", state)],
        })
    };
    let info = json!({ "id": format!("ses_{id}"), "directory": "/p", "time": { "created": DAY + start } });
    pretty(json!({ "info": info, "messages": times.iter().map(message).collect::<Vec<_>>() }))
}

/// https://github.com/anomalyco/opencode/issues/31032
#[test]
fn a_fork_counts_its_history_once_and_a_session_beside_it_keeps_its_own() {
    let scratch = ingested([
        ("a.json", export("first", 0, &[10, 20])),
        ("b.json", export("copy", 30, &[10, 20, 40])),
        ("c.json", export("beside", 0, &[11, 20])),
    ]);
    let sql = "SELECT c.session_id, cwd, count(*), sum(output_tokens)
               FROM calls c FULL JOIN requests USING (request_id) GROUP BY 1, 2 ORDER BY 1";
    assert_eq!(scratch.rows(sql), ["ses_beside /p/sub 2 210", "ses_copy /p/sub 1 105", "ses_first /p/sub 2 210"]);
}

#[test]
fn rows_that_the_first_release_stored_under_other_ids_give_way() {
    let scratch = Scratch::new();
    let store = Store::open_or_create(&scratch.path("store")).unwrap();
    let transaction = store.begin().unwrap();
    let mut rows = Rows { readings: vec![Reading { ingest_version: 1, ..Reading::default() }], ..Rows::default() };
    for session_id in ["ses_a", "ses_gone"].map(String::from) {
        let call_id = format!("opencode:{session_id}:msg_a10:call_0");
        rows.calls.push(Call { session_id: session_id.clone(), call_id, ..Call::default() });
        rows.threads.push(Thread { session_id, agent: "opencode".to_owned(), ..Thread::default() });
    }
    transaction.append(&rows).unwrap();
    transaction.commit().unwrap();
    drop(store);
    scratch.write("logs/a.json", export("a", 0, &[10]));
    scratch.run(&["ingest", "logs"]);
    assert_eq!(scratch.rows("SELECT session_id, tool FROM calls ORDER BY 1"), ["ses_a bash", "ses_gone"]);
}
