use serde_json::{Value, json};

use super::{assert_outcomes, classifiers, count, ingested, lines, pretty, recorded};
use crate::log::{ok, sessions};

fn attributes(given: Value) -> Value {
    let pair = |(key, value): (&String, &Value)| json!({ "key": key, "value": { "stringValue": value } });
    given.as_object().unwrap().iter().map(pair).collect()
}

fn span(number: i64, status: Value, given: Value) -> Value {
    let start = 1_772_359_200_000_000_000 + number * 1_000_000_000;
    json!({ "traceId": "dHJhY2U=", "spanId": format!("s{number}"), "startTimeUnixNano": start.to_string(),
            "endTimeUnixNano": start + 5_000_000, "status": { "code": status }, "attributes": attributes(given) })
}

fn export(root: &str, spans: &[Value]) -> Value {
    json!({ root: [{ "resource": {}, "scopeSpans": [{ "spans": spans }] }] })
}

fn spans() -> Vec<Value> {
    vec![
        span(1, 0.into(), json!({ "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "a" })),
        span(2, "STATUS_CODE_ERROR".into(), json!({ "openinference.span.kind": "TOOL", "tool.name": "b" })),
        span(
            3,
            1.into(),
            json!({ "openinference.span.kind": "LLM", "llm.token_count.prompt": "70",
                                   "llm.input_messages.0.message.tool_calls.0.tool_call.function.name": "a" }),
        ),
    ]
}

#[test]
fn spans_count_once_in_any_container_and_order() {
    let (all, root) = (spans(), "resourceSpans");
    let retried = lines([export(root, &all[1..]), json!({ "resourceMetrics": [] }), export(root, &all[..2])]);
    for log in [retried, pretty(json!([export(root, &all)])), pretty(export("batches", &all))] {
        let scratch = ingested([("a.json", log), ("b.json", lines([export(root, &all[1..2])]))]);
        assert_eq!(
            scratch.rows("SELECT tool, outcome, duration_ms FROM calls ORDER BY position"),
            ["a ok 5", "b error 5"]
        );
        assert_eq!(scratch.rows("SELECT sum(input_tokens) FROM requests"), ["70"]);
    }
}

#[test]
fn without_arguments_repeats_are_no_loop() {
    for (arguments, expected) in [(Value::Null, &[][..]), ("{\"q\": 1}".into(), &["loop.failing"])] {
        let given = json!({ "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "a", "gen_ai.tool.call.arguments": arguments });
        let failures: Vec<_> = (0..6).map(|number| span(number, 2.into(), given.clone())).collect();
        assert_eq!(classifiers(&ingested([("a.json", lines([export("resourceSpans", &failures)]))])), expected);
    }
}

#[test]
fn recorded_events_give_the_truth_as_far_as_they_tell_it() {
    let reads = "error:missing_path ok denied:guard error:unknown_name";
    for (name, expected) in [
        ("claude-code/otel/otel-logs.jsonl", "ok 2x denied denied:hook error:exit"),
        ("codex/otel/otel-logs.jsonl", "ok error:exit denied:rule denied:sandbox ok"),
        // Its timeout passes for a success.
        ("gemini/telemetry.log", &format!("ok error:exit ok denied:rule {reads} denied:rule 2x ok")),
    ] {
        assert_outcomes(&ingested([("log.json", recorded(name))]), expected);
    }
}

#[test]
fn approvals_in_telemetry_are_evidence_for_a_rule_unless_the_run_was_headless() {
    for (terminal, source, expected) in
        [("xterm", "user_temporary", 1), ("non-interactive", "user_temporary", 0), ("xterm", "config", 0)]
    {
        let scratch = crate::scratch::Scratch::with_logs(sessions("s", 3, |log| log.bash("go test ./...", ok("ok"))));
        let record = |ids: String| {
            let (session, call) = ids.split_once(' ').unwrap();
            let given = json!({ "session.id": session, "tool_use_id": call, "tool_name": "Bash", "decision": "accept",
                                "source": source, "terminal.type": terminal });
            json!({ "body": { "stringValue": "claude_code.tool_decision" }, "attributes": attributes(given) })
        };
        let records: Value = scratch.rows("SELECT session_id, native_id FROM calls").into_iter().map(record).collect();
        scratch.write(
            "logs/otel.json",
            lines([json!({ "resourceLogs": [{ "scopeLogs": [{ "logRecords": records }] }] })]),
        );
        scratch.run(&["ingest", "logs"]);
        assert_eq!(count(&scratch, "calls"), 3);
        let proven = scratch.proposals("open").iter().filter(|it| it["replay"]["is_estimate"] == false).count();
        assert_eq!(proven, expected, "{terminal} {source}");
    }
}
