use serde_json::{Value, json};

use super::{assert_outcomes, classifiers, count, ingested, lines, pretty};

const TIME: &str = "2026-03-01T10:00:00.000001";

fn v0_events() -> Vec<Value> {
    let step = |(number, (kind, code, suffix)): (i32, (&str, i32, &str))| {
        let response = json!({ "id": format!("r{number}"), "usage": { "prompt_tokens": 100, "completion_tokens": 5 } });
        let metadata = json!({ "function_name": "execute_bash", "model_response": response });
        let extras = json!({ "metadata": { "exit_code": code, "suffix": suffix } });
        let (id, args) = (number * 2, json!({ "command": format!("step {number}") }));
        [
            json!({ "id": id, "timestamp": TIME, "source": "agent", "action": "run", "args": args, "tool_call_metadata": metadata }),
            json!({ "id": id + 1, "cause": id, "timestamp": TIME, "source": "agent", "observation": kind, "content": "",
                    "extras": extras, "tool_call_metadata": metadata }),
        ]
    };
    let cases = [
        ("run", 0, ""),
        ("run", 2, "[The command completed with exit code 2.]"),
        ("run", -1, "[The command timed out after 120 seconds. You may wait longer.]"),
        ("run", -1, "[The command has no new output after 30 seconds. You may wait longer.]"),
        ("run", -1, "[Your command \"a\" is NOT executed. The previous command is still running.]"),
        ("user_rejected", 0, ""),
    ];
    (0..).zip(cases).flat_map(step).collect()
}

const V0_OUTCOMES: &str = "ok error:exit timeout:killed unknown error:other denied:person";

fn completion(messages: &[Value]) -> String {
    let response = json!({ "choices": [{ "message": { "role": "assistant", "content": "Done" } }] });
    json!({ "messages": [messages[0]], "fncall_messages": messages, "response": response, "kwargs": {}, "timestamp": 1.8e9 }).to_string()
}

fn chat() -> Vec<Value> {
    let step = |id: &str, code: i32| {
        let function = json!({ "name": "execute_bash", "arguments": json!({ "command": id }).to_string() });
        let notes =
            format!("out\n[The command completed with exit code {code}.]\n[Command finished with exit code {code}]");
        [
            json!({ "role": "assistant", "tool_calls": [{ "id": id, "function": function }] }),
            json!({ "role": "tool", "tool_call_id": id, "content": notes }),
        ]
    };
    [json!({ "role": "user", "content": "Fix it" })].into_iter().chain(step("a", 1)).chain(step("b", 0)).collect()
}

#[test]
fn v0_is_read_as_a_list_or_as_a_file_for_each_event() {
    let names: Vec<_> = (0..12).map(|id| format!("talk/events/{id}.json")).collect();
    let apart = ingested(names.iter().map(String::as_str).zip(v0_events().into_iter().map(pretty)));
    for scratch in [ingested([("run.json", pretty(v0_events().into()))]), apart] {
        assert_outcomes(&scratch, V0_OUTCOMES);
        assert_eq!(scratch.rows("SELECT sum(input_tokens) FROM requests"), ["600"]);
    }
}

#[test]
fn an_evaluation_keeps_its_label_and_hides_its_completion_logs() {
    let error = "AgentStuckInLoopError: Agent got stuck in a loop";
    let run = json!({ "instance_id": "t-1", "history": v0_events(), "test_result": {}, "error": error, "report": { "resolved": false } });
    let scratch = ingested([("output.jsonl", lines([run])), ("llm_completions/t-1/m-1.5.json", completion(&chat()))]);
    assert_outcomes(&scratch, V0_OUTCOMES);
    assert_eq!(scratch.rows("SELECT task_id, resolved, exit_status FROM sessions"), [format!("t-1 false {error}")]);
}

#[test]
fn of_completion_logs_only_the_last_counts() {
    let scratch = ingested([("t/m-9.5.json", completion(&chat()[..3]))]);
    scratch.write("logs/t/m-10.5.json", completion(&chat()));
    scratch.run(&["ingest", "logs"]);
    assert_outcomes(&scratch, "error:exit ok");
    assert_eq!(count(&scratch, "sessions"), 1);
}

#[test]
fn v1_events_are_ordered_by_number_and_paired_by_call() {
    let action = |id: &str| json!({ "kind": "ActionEvent", "tool_name": "terminal", "tool_call_id": id, "action": { "command": id } });
    let events = [
        action("a"),
        json!({ "kind": "ObservationEvent", "tool_call_id": "a", "action_id": "e99999", "observation": { "content": [], "exit_code": 1 } }),
        action("b"),
        json!({ "kind": "UserRejectObservation", "tool_call_id": "b", "action_id": "e100001", "rejection_source": "hook" }),
        action("call_0123456789ab"),
        json!({ "kind": "AgentErrorEvent", "tool_call_id": "call_0123456789ab", "error": "Bad arguments" }),
        json!({ "kind": "Condensation" }),
    ];
    let file = |(number, mut event): (u32, Value)| {
        (event["id"], event["timestamp"]) = (format!("e{number}").into(), TIME.into());
        (format!("talk/events/event-{number}-x.json"), event.to_string())
    };
    let files: Vec<_> = (99_999..).zip(events).map(file).collect();
    let state = ("talk/base_state.json", json!({ "session_id": "key", "tool": "must-stay-closed" }).to_string());
    let scratch = ingested(files.iter().map(|(name, event)| (name.as_str(), event.clone())).chain([state]));
    assert_outcomes(&scratch, "error:exit denied:hook error:other");
    assert!(classifiers(&scratch).contains(&"context.compaction".to_owned()));
}

#[test]
fn errors_that_share_only_their_heading_are_no_loop() {
    let edit = |(number, message): (i32, &str)| {
        let (id, args) = (number * 2, json!({ "path": "/p/a.c", "new_str": number }));
        [
            json!({ "id": id, "timestamp": TIME, "source": "agent", "action": "edit", "args": args }),
            json!({ "id": id + 1, "cause": id, "timestamp": TIME, "source": "agent", "observation": "edit",
                    "content": format!("ERROR:\n{message}") }),
        ]
    };
    for (messages, expected) in [(["a", "b", "c"], &[][..]), (["a"; 3], &["loop.near_duplicate"])] {
        let events = (0..).zip(messages).flat_map(edit).collect();
        assert_eq!(classifiers(&ingested([("run.json", pretty(events))])), expected);
    }
}

#[test]
fn a_forked_conversation_counts_its_history_once() {
    let action = |id: &str, call_id: &str| {
        let time = "2026-03-01T10:00:00";
        json!({ "kind": "ActionEvent", "id": id, "timestamp": time, "tool_name": "terminal", "tool_call_id": call_id, "action": { "command": "ls" } })
            .to_string()
    };
    let copied = action("f00d3a11-f97c-4043-bedf-df2855e27d00", "toolu_01a59660b3af326e2e864a4d");
    let scratch = ingested([
        ("a/events/event-00000.json", copied.clone()),
        ("a/events/event-00001.json", action("657a05c7-8865-4bea-906b-19ff8564d392", "functions.terminal:1")),
        ("b/events/event-00000.json", copied),
        ("b/events/event-00001.json", action("edb6cf36-c698-4a05-93a3-bf83fcc742ea", "functions.terminal:1")),
    ]);
    assert_eq!(scratch.rows("SELECT count(*) AS n, (SELECT count(*) FROM requests) FROM calls"), ["3 3"]);
}
