//! SWE-agent, mini-swe-agent, and the labels of their runs.

use serde_json::{Value, json};

use super::{assert_outcomes, classifiers, count, ingested, messages, pretty};

fn swe_run(steps: &[(&str, &str)], exit_status: &str) -> String {
    let step = |(action, observation): &(&str, &str)| json!({ "action": action, "observation": observation, "state": "{\"working_dir\": \"/repo\"}" });
    let message = |(action, _): &(&str, &str)| json!({ "role": "assistant", "content": "", "action": action });
    let (trajectory, history): (Value, Value) = (steps.iter().map(step).collect(), steps.iter().map(message).collect());
    pretty(
        json!({ "environment": "main", "trajectory": trajectory, "history": history, "info": { "exit_status": exit_status } }),
    )
}

fn mini_run(format: &str, messages: Value) -> String {
    pretty(json!({ "trajectory_format": format, "info": { "exit_status": "Submitted" }, "messages": messages }))
}

#[test]
fn swe_agent_shows_only_what_its_harness_says() {
    let steps = [
        ("python a.py", "Traceback (most recent call last)"),
        ("open a.py", "[File: a.py]"),
        ("edit 1:1\nx\nend_of_edit", "Your proposed edit has introduced new syntax error(s)."),
        ("sleep 99", "The command 'sleep 99' was cancelled because it took more than 30 seconds."),
        ("vim a.py", "Operation 'vim a.py' is not supported by this environment."),
    ];
    let scratch = ingested([("t-1.traj", swe_run(&steps, "submitted"))]);
    assert_outcomes(&scratch, "unknown ok error:other timeout:killed denied:guard");
    assert_eq!(scratch.rows("SELECT task_id, project, exit_status, resolved FROM sessions"), ["t-1 /repo submitted"]);
    let report = scratch.json(&["report"]);
    let context = report["categories"].as_array().unwrap().iter().find(|it| it["category"] == "context").unwrap();
    assert_eq!(context["observable"], 0);
}

#[test]
fn the_closing_step_of_swe_agent_reaches_no_classifier() {
    for closing in [("", "Exit due to context window"), ("exit_context", ""), ("submit", "Exit due to context window")]
    {
        let scratch = ingested([("t-1.traj", swe_run(&[("ls", "a"), closing], "submitted (exit_context)"))]);
        assert_eq!((count(&scratch, "calls"), classifiers(&scratch)), (1, Vec::new()));
        assert_eq!(scratch.rows("SELECT exit_status FROM sessions"), ["submitted (exit_context)"]);
    }
}

#[test]
fn repositories_that_share_a_folder_are_projects_of_their_own() {
    let run = || swe_run(&[("open /repo/a.py", "")], "submitted");
    let scratch = ingested(["a__b-1.traj", "a__b-2.traj", "c-d__e-f-3.traj"].map(|name| (name, run())));
    let projects = scratch.rows("SELECT project, target, count(*) FROM calls GROUP BY 1, 2 ORDER BY 1");
    assert_eq!(projects, ["benchmark:a/b a.py 2", "benchmark:c-d/e-f a.py 1"]);
}

#[test]
fn mini_v1_reads_neither_its_prompt_nor_its_patch() {
    let block = |command: &str| format!("```bash\n{command}\n```");
    let messages = json!([
        { "role": "user", "content": block("example") },
        { "role": "assistant", "content": block("make") },
        { "role": "user", "content": [{ "text": "<returncode>2</returncode>\n<output>\n<returncode>0</returncode></output>" }] },
        { "role": "assistant", "content": format!("{}\n{}", block("one"), block("two")) },
        { "role": "user", "content": "Please always provide EXACTLY ONE action" },
        { "role": "assistant", "content": block("sleep 99") },
        { "role": "user", "content": "The last command <command>sleep 99</command> timed out and has been killed." },
        { "role": "assistant", "content": block("echo COMPLETE") },
        { "role": "user", "content": "diff --git a/a b/a\n+timed out and has been killed" },
    ]);
    let scratch = ingested([("t-1/t-1.traj.json", mini_run("mini-swe-agent-1", messages))]);
    assert_outcomes(&scratch, "error:exit timeout:killed unknown");
    assert_eq!(scratch.rows("SELECT task_id, exit_status, resolved FROM sessions"), ["t-1 Submitted"]);
}

#[test]
fn mini_v2_trusts_its_fields_over_its_wording() {
    let asked = |ids: &[&str]| {
        let actions: Value = ids.iter().map(|id| json!({ "command": id, "tool_call_id": id })).collect();
        json!({ "role": "assistant", "content": null, "extra": { "actions": actions, "timestamp": 1772359200.5 } })
    };
    let result = |id: &str, code: i32, exception: &str| json!({ "role": "tool", "tool_call_id": id, "content": "own words", "extra": { "returncode": code, "exception_info": exception } });
    let messages = json!([
        asked(&["a", "b", "c"]),
        result("b", -1, "Command 'b' timed out after 30 seconds"),
        result("a", 0, ""),
        result("c", -1, "action was not executed"),
        asked(&["d"]),
        { "role": "user", "content": "own words", "extra": { "interrupt_type": "UserRejection" } },
        { "role": "exit", "content": "ContextWindowExceededError" },
    ]);
    let scratch = ingested([("t-1.traj.json", mini_run("mini-swe-agent-1.1", messages))]);
    assert_outcomes(&scratch, "ok timeout:killed cancelled denied:person");
    assert_eq!(count(&scratch, "calls WHERE started_at = '2026-03-01T10:00:00.5Z'"), 4);
    assert_eq!(count(&scratch, "findings WHERE category = 'context'"), 0);
}

#[test]
fn labels_come_from_beside_the_runs_or_from_a_flag_and_an_absent_id_is_unknown() {
    let run = |command| swe_run(&[(command, "")], "submitted");
    let results = json!({ "resolved": ["a"], "unresolved": ["b"] }).to_string();
    let scratch =
        ingested([("t/a.traj", run("a")), ("t/b.traj", run("b")), ("t/c.traj", run("c")), ("results.json", results)]);
    let labels = || scratch.rows("SELECT task_id, resolved, reward FROM sessions ORDER BY 1");
    assert_eq!(labels(), ["a true", "b false", "c"]);

    scratch.write("given.csv", "Run 7\nInstance ID;Resolved;Reward\nb;yes;0,5\n");
    assert_eq!(messages(&scratch, &["ingest", "logs", "--labels", "given.csv"]), "");
    assert_eq!(labels(), ["a true", "b true 0.5", "c"]);
    scratch.write("other.csv", "id,resolved\nz,true\n");
    assert!(messages(&scratch, &["ingest", "logs", "--labels", "other.csv"]).contains("no id in other.csv"));
    scratch.write("bad.csv", "id,resolved\na,perhaps\n");
    assert!(scratch.error(&["ingest", "logs", "--labels", "bad.csv"]).contains("must be true or false"));
}
