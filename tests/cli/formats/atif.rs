use serde_json::{Value, json};

use super::{assert_outcomes, classifiers, codex, count, ingested, pretty};

fn trajectory(agent: &str, steps: Vec<Value>) -> Value {
    json!({ "schema_version": "ATIF-v1.7", "session_id": "shared", "agent": { "name": agent }, "steps": steps })
}

/// Its result does not name its call.
fn step(tool: &str, command: &str, output: &str) -> Value {
    let call = json!({ "tool_call_id": "c", "function_name": tool, "arguments": { "command": command } });
    json!({ "source": "agent", "tool_calls": [call], "observation": { "results": [{ "content": output }] } })
}

fn with(mut record: Value, name: &str, value: Value) -> Value {
    record[name] = value;
    record
}

#[test]
fn results_are_read_in_the_words_of_the_named_agent() {
    let failed = with(step("Bash", "a", "Exit code 1\nno"), "extra", json!({ "tool_result_is_error": true }));
    for (agent, step, expected) in [
        ("claude-code", failed, "error:exit"),
        ("codex", step("shell_command", "a", "exec command rejected by user"), "denied:person"),
        ("gemini-cli", step("run_shell_command", "a", "Output: no\nExit Code: 2"), "error:exit"),
        ("terminus-2", step("bash_command", "a", "Exit code 1"), "unknown"),
    ] {
        assert_outcomes(&ingested([("t.json", pretty(trajectory(agent, vec![step])))]), expected);
    }
}

#[test]
fn a_trial_counts_once_and_has_its_reward() {
    let converted = |command| pretty(trajectory("codex", vec![step("shell_command", command, "")]));
    let result = json!({ "task_name": "fix", "verifier_result": { "rewards": { "reward": 0.5 } },
                         "exception_info": { "exception_type": "AgentTimeoutError" } });
    let scratch = ingested([
        ("job/fix__a/agent/trajectory.json", converted("converted")),
        ("job/fix__a/agent/sessions/rollout-a.jsonl", codex::rollout("a", [codex::shell("1", "native", "")])),
        ("job/fix__a/result.json", pretty(result)),
        ("job/add__b/agent/trajectory.json", converted("only")),
        ("job/add__b/verifier/reward.txt", "1\n".to_owned()),
    ]);
    let sql = "SELECT command, task_id, reward, exit_status FROM calls JOIN sessions USING (session_id) ORDER BY 1";
    assert_eq!(scratch.rows(sql), ["native fix 0.5 AgentTimeoutError", "only add 1.0"]);
}

#[test]
fn continuations_and_subagents_join_their_run_and_copies_do_not_count() {
    let run = |command| step("bash", command, "");
    let summed = json!({ "source": "agent", "llm_call_count": 3, "metrics": { "prompt_tokens": 9000 } });
    let compaction = json!({ "source": "system", "extra": { "context_management": { "type": "compaction" } } });
    let references = json!([{ "trajectory_path": "sub.json" }, { "trajectory_path": "../../outside.json" }]);
    let mut first = with(run("first"), "metrics", json!({ "prompt_tokens": 100, "cached_tokens": 30 }));
    first["observation"]["results"][0]["subagent_trajectory_ref"] = references;
    let embedded = with(trajectory("own", vec![run("embedded")]), "trajectory_id", "e".into());
    let main = with(trajectory("own", vec![first, summed, compaction]), "subagent_trajectories", json!([embedded]));
    let copied = with(run("first"), "is_copied_context", true.into());
    let scratch = ingested([
        ("a/trajectory.json", pretty(main)),
        ("a/trajectory.cont-1.json", pretty(trajectory("own", vec![copied, run("continued")]))),
        ("a/sub.json", pretty(trajectory("own", vec![run("apart")]))),
        ("../outside.json", pretty(trajectory("own", vec![run("outside")]))),
    ]);
    let calls = scratch.rows("SELECT command, is_delegate, position FROM calls ORDER BY 1");
    assert_eq!(calls, ["apart true 1", "continued false 2", "embedded true 1", "first false 1"]);
    assert_eq!(count(&scratch, "sessions"), 1);
    assert_eq!(scratch.rows("SELECT max(input_tokens), max(context_tokens) FROM requests"), ["70 100"]);
    assert_eq!(classifiers(&scratch), ["context.compaction"]);
}
