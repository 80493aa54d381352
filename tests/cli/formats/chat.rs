use serde_json::{Value, json};

use super::{assert_outcomes, count, ingested, lines, pretty};

fn step(id: &str, arguments: &str, output: &str) -> [Value; 2] {
    let call = json!({ "id": id, "function": { "name": "lookup", "arguments": arguments } });
    [
        json!({ "role": "assistant", "content": null, "tool_calls": [call] }),
        json!({ "role": "tool", "tool_call_id": id, "content": output }),
    ]
}

fn conversation() -> Vec<Value> {
    let prompt = json!({ "role": "user", "content": "Go" });
    [prompt].into_iter().chain(step("same", "{\"a\": 1}", "Error: no")).chain(step("same", "{\"a\":", "fine")).collect()
}

#[test]
fn every_wrapping_gives_the_same_calls_though_ids_repeat() {
    let request = |length: usize| json!({ "model": "m", "messages": conversation()[..length] });
    for log in [pretty(conversation().into()), lines(conversation()), pretty(request(5)), lines([1, 3, 5].map(request))]
    {
        let scratch = ingested([("log.json", log)]);
        let sql =
            "SELECT outcome, output_head, started_at FROM calls JOIN call_texts USING (call_id) ORDER BY position";
        assert_eq!(scratch.rows(sql), ["error Error: no", "unknown fine"]);
    }
}

#[test]
fn anthropic_results_are_no_prompts_and_old_function_calls_need_no_id() {
    let result = |id: &str, is_error: Value| json!({ "type": "tool_result", "tool_use_id": id, "content": "x", "is_error": is_error });
    let used = |id: &str| json!({ "type": "tool_use", "id": id, "name": "bash", "input": { "command": id } });
    let messages = json!([
        { "role": "user", "content": "Go" },
        { "role": "assistant", "content": [used("a"), used("b")], "usage": { "input_tokens": 10, "cache_read_input_tokens": 90 } },
        { "role": "user", "content": [result("b", true.into()), result("a", Value::Null)] },
        { "role": "assistant", "function_call": { "name": "lookup", "arguments": "{}" } },
        { "role": "function", "name": "lookup", "content": "Error: none" },
    ]);
    let scratch = ingested([("log.json", pretty(messages))]);
    assert_outcomes(&scratch, "ok 2x error:other");
    assert_eq!(count(&scratch, "events"), 1);
    assert_eq!(scratch.rows("SELECT count(context_tokens), max(context_tokens) FROM requests"), ["1 100"]);
}

#[test]
fn wrappers_give_their_outcomes_and_equal_trials_stay_apart() {
    let trial = |trial: i32| json!({ "task_id": 7, "trial": trial, "reward": trial, "traj": conversation() });
    let row = json!({ "instance_id": "t-1", "resolved": true, "messages": conversation() });
    let scratch = ingested([("tau.json", pretty(json!([trial(0), trial(1)]))), ("gym.jsonl", lines([row]))]);
    let sessions = scratch.rows("SELECT agent, task_id, reward, resolved FROM sessions ORDER BY 1, 3");
    assert_eq!(sessions, ["chat t-1  true", "tau-bench 7 0.0", "tau-bench 7 1.0"]);
}
