//! Logs for the queries that neither the samples nor the recordings give a row.

use serde_json::json;

use crate::audits::failed_test;
use crate::bill::{growing, pausing};
use crate::lessons::each_kind_of_remedy;
use crate::log::{Log, error, exit, killed, ok, sessions};
use crate::scratch::Scratch;

pub fn save(scratch: &Scratch) {
    scratch.save(claude_code().into_iter().chain(lessons()).chain(spending()));
    let call = json!({ "id": "a", "function": { "name": "execute_bash", "arguments": r#"{"command": "make"}"# } });
    let chat = json!([
        { "role": "user", "content": "Go" },
        { "role": "assistant", "tool_calls": [call] },
        { "role": "tool", "tool_call_id": "a", "content": "Error: no" },
    ]);
    let mini_swe_agent = json!({ "trajectory_format": "mini-swe-agent-1", "info": {}, "messages": [
        { "role": "assistant", "content": "```bash\nsleep 99\n```" },
        { "role": "user", "content": "The last command <command>sleep 99</command> timed out and has been killed." },
    ] });
    let swe_agent = json!({ "environment": "main", "info": {}, "history": [], "trajectory": [
        { "action": "vim", "observation": "Operation 'vim' is not supported by this environment." },
    ] });
    let (time, metadata) = ("2026-03-01T10:00:00", json!({ "function_name": "execute_bash" }));
    let openhands = json!([
        { "id": 0, "timestamp": time, "source": "agent", "action": "run", "args": { "command": "make" }, "tool_call_metadata": metadata },
        { "id": 1, "timestamp": time, "source": "agent", "observation": "user_rejected", "cause": 0, "content": "", "tool_call_metadata": metadata },
    ]);
    let files = [
        ("tau.json", json!([{ "task_id": 1, "traj": chat }])),
        ("mini.traj.json", mini_swe_agent),
        ("swe.traj", swe_agent),
        ("openhands.json", openhands),
    ];
    for (name, log) in files {
        scratch.write(&format!("logs/{name}"), log.to_string());
    }
}

fn claude_code() -> Vec<Log> {
    let edit = |log: Log, text| log.edit("a.rs", text, ok(text));
    let turn =
        |log: Log, files| log.prompt("Go").times(files, |log, index| log.edit(&format!("{index}.rs"), "b", ok("")));
    let variant = |log: Log, index| log.bash(&format!("make build{}", " -s".repeat(index)), exit("no compiler"));
    let failing = Log::new("goalposts").bash("pytest", failed_test());
    let mismatch = |log: Log| log.edit("a.rs", "b", error("String to replace not found in file."));
    [
        vec![
            Log::new("retry").bash("npm publish", killed()).bash("npm publish", ok("")),
            Log::new("delegate").delegate("reviewer", |log| edit(log, "b")),
            failing.edit("tests/test_a.py", "b", ok("")).bash("pytest", ok("3 passed")),
            turn(Log::new("sweep").cwd("/sweep").times(10, |log, _| turn(log, 1)), 20),
            Log::new("alternating").times(3, |log, _| edit(edit(log, "x"), "y")),
            Log::new("variants").times(3, variant),
        ],
        sessions("old", 10, |log| edit(log.cwd("/regression").model("old"), "b")),
        sessions("new", 10, |log| mismatch(log.cwd("/regression").model("new").days_later(1))),
        sessions("full", 3, |log| log.bash("git log -p", ok(&"x".repeat(30_000))).compaction("auto")),
    ]
    .concat()
}

fn lessons() -> Vec<Log> {
    let missing = |log: Log, name: &str| {
        log.read(&format!("cli/old/{name}"), error("File does not exist.")).read(&format!("cli/{name}"), ok(""))
    };
    let mistakes = |log: Log| {
        missing(missing(log.cwd("/lessons"), "run.go"), "stop.go")
            .bash("git log --oneline", ok("abc1234 Add\ndef5678 Fix"))
            .bash("sudo make", exit("sudo: a password is required"))
            .bash("oldpm add left-pad", error("PreToolUse:Bash hook error: Use newpm here."))
            .bash("newpm add left-pad", ok(""))
            .cwd("/lessons/cli")
            .bash("git add cli/run.go", exit("fatal: pathspec 'cli/run.go' did not match any files"))
    };
    let clone = Log::new("clone").cwd("/clone").bash("git log; git push", ok("abc1234 Add\ndef5678 Fix\nTo h:a/b.git"));
    [each_kind_of_remedy(), sessions("mistakes", 3, mistakes), vec![clone]].concat()
}

fn spending() -> Vec<Log> {
    let listing =
        json!({ "type": "attachment", "attachment": { "type": "skill_listing", "content": "- idle: Rests." } });
    let long = |log: Log| growing(log.cwd("/long"), 4000).browse(40);
    let loud = |log: Log| {
        let log = log.cwd("/loud").record(listing.clone()).bash("git diff", ok(&"x".repeat(29_000))).context(30_000);
        pausing(log.bash("git diff --stat", ok("1"))).record(json!({ "type": "cost-state", "totalCostUSD": 0.5 }))
    };
    [sessions("long", 3, long), sessions("loud", 5, loud)].concat()
}
