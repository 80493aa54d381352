//! The controller, live. `controller.sql` is its definition.

use std::fs;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{CONFIG, Session, answer_of, decision, note, start};
use crate::log::{Log, denied_by_rule, error, exit, killed, ok};
use crate::scratch::{Scratch, files, fixture};

/// Every rule is on, and fires in short sessions.
const EAGER: &str = r#"
    [controller]
    debug = "warn"
    tighten = "warn"
    plan = "warn"
    change_approach = "warn"
    compact = "warn"
    replan = "warn"
    stop = "warn"
    suggest_loosening = "warn"
    [thresholds.controller]
    denials = 2
    recent_steps = 4
    repeats = 2
    timeouts = 1
    budget_steps = 4
    successes = 3
"#;

fn assert_same_firings(scratch: &Scratch) -> Vec<String> {
    // A person's bare "No" ends the turn, and the client then tells its hooks nothing of that step.
    let replayed = scratch.rows(
        "SELECT rule, thread_id, step FROM controller
         LEFT ANTI JOIN (SELECT thread_id, step, cause, person_said FROM calls
                         QUALIFY step = max(step) OVER (PARTITION BY thread_id) AND cause = 'person' AND person_said IS NULL) last
         USING (thread_id, step) ORDER BY 1, 2, 3",
    );
    let live =
        "SELECT i.source, c.thread_id, c.step FROM interventions i LEFT JOIN calls c USING (call_id) ORDER BY 1, 2, 3";
    assert_eq!(scratch.rows(live), replayed);
    let mut rules: Vec<_> = replayed.iter().map(|row| row.split(' ').next().unwrap().to_owned()).collect();
    rules.dedup();
    rules
}

#[test]
fn recorded_sessions_fire_as_in_the_replay() {
    let scratch = Scratch::new();
    scratch.write(CONFIG, EAGER);
    let recordings = files(fixture("recordings").as_ref());
    for payloads in recordings.iter().filter(|it| it.ends_with("hooks.jsonl")) {
        scratch.run(&["ingest", payloads.with_file_name("projects").to_str().unwrap()]);
        for line in fs::read_to_string(payloads).unwrap().lines().filter(|line| !line.contains("SessionEnd")) {
            answer_of(start(Session::new(&scratch, "").command(), line.as_bytes()));
        }
    }
    // Codex's hooks are told little, so the hook reads its log as that grows.
    for rollout in recordings.iter().filter(|it| it.to_string_lossy().contains("/rollout-")) {
        scratch.run(&["ingest", rollout.to_str().unwrap()]);
        let whole = fs::read_to_string(rollout).unwrap();
        let header: Value = serde_json::from_str(whole.lines().next().unwrap()).unwrap();
        let session = Session { scratch: &scratch, agent: "codex", id: header["payload"]["id"].as_str().unwrap() };
        let mut fields = session.shell("ls");
        fields["transcript_path"] = json!(scratch.path("rollout.jsonl"));
        let ends = whole.match_indices("\"call_id\"").filter_map(|(at, _)| Some(at + whole[at..].find('\n')? + 1));
        for end in ends.chain([whole.len()]) {
            scratch.write("rollout.jsonl", &whole[..end]);
            session.send("PreToolUse", fields.clone());
        }
    }
    let rules = assert_same_firings(&scratch);
    assert!(rules.len() >= 5, "{rules:?}");
}

fn made_up_session(name: &str, random: &mut Rng) -> Log {
    let bash = |command: &str, reply| ("Bash", json!({ "command": command }), reply);
    let edit = |file: &str, reply| ("Edit", json!({ "file_path": format!("/work/shop/{file}") }), reply);
    let calls = [
        bash("npm test", exit("Tests: 1 failed, 2 passed in 0.3s")),
        bash("cd api && pytest -x | tail", ok("FAILED test_a.py")),
        bash("pytest", exit("No module named 'x'")),
        bash("cargo test", exit("something broke")),
        bash("npm test", ok("3 passed")),
        bash("git status", ok("clean")),
        bash("grep total a.rs", exit("")),
        bash("sleep 5; gh run view", ok("pending")),
        bash("sed -i s/a/b/ src/a.rs", ok("")),
        bash("make", killed()),
        bash("git push", denied_by_rule()),
        bash("make", error("PreToolUse:Bash hook error: [failstream] No.")),
        edit("src/a.rs", ok("")),
        edit("tests/a.rs", ok("")),
        edit("src/a.rs", error("<tool_use_error>String to replace not found</tool_use_error>")),
        ("Read", json!({ "file_path": "/work/shop/a.md" }), ok("text")),
    ];
    let mut log = Log::new(name);
    for _ in 0..40 {
        let step = Vec::from_iter((0..random.usize(1..3)).map(|_| calls[random.usize(..calls.len())].clone()));
        log = if random.u8(..8) == 0 {
            log.prompt("go on")
        } else {
            log.context(random.u64(120_000..190_000)).step(&step)
        };
    }
    log
}

/// Sends what Claude Code would, while the log grows.
fn feed(scratch: &Scratch, log: &Log) {
    let (session, mut calls, mut told) = (Session::new(scratch, &log.session), Vec::new(), Vec::new());
    let send = |event, mut fields: Value| {
        (fields["transcript_path"], fields["cwd"]) = (json!(scratch.path("growing.jsonl")), json!("/work/shop"));
        session.send(event, fields)
    };
    for (place, record) in log.records.iter().enumerate() {
        scratch.write("growing.jsonl", String::from_iter(log.records[..=place].iter().map(|it| format!("{it}\n"))));
        let block = &record["message"]["content"][0];
        match block["type"].as_str() {
            Some("tool_use") => calls
                .push(json!({ "tool_name": block["name"], "tool_input": block["input"], "tool_use_id": block["id"] })),
            Some(_) => {
                let (mut call, text) = (calls.remove(0), block["content"].as_str().unwrap());
                (call["tool_response"], call["error"]) = (json!(text), json!(text));
                if block["is_error"] == false || text.starts_with("Exit code") {
                    send(if block["is_error"] == true { "PostToolUseFailure" } else { "PostToolUse" }, call.clone());
                }
                told.push(call);
                if calls.is_empty() {
                    send("PostToolBatch", json!({ "tool_calls": std::mem::take(&mut told) }));
                }
            }
            None => drop(send("UserPromptSubmit", json!({}))),
        }
    }
}

#[test]
fn made_up_sessions_fire_as_in_the_replay() {
    let (scratch, mut random) = (Scratch::new(), Rng::with_seed(15));
    scratch.write(CONFIG, EAGER);
    let logs = Vec::from_iter((0..15).map(|number| made_up_session(&format!("s{number}"), &mut random)));
    logs.iter().for_each(|log| feed(&scratch, log));
    scratch.ingest(logs);
    assert_eq!(assert_same_firings(&scratch).len(), 8);
}

#[test]
fn enforce_uses_only_an_answer_that_tightens_in_that_client_until_a_person_speaks() {
    let scratch = Scratch::new();
    for (agent, expected) in [("claude-code", "ask"), ("codex", "deny"), ("gemini", "deny")] {
        for level in ["off", "warn", "Enforce"] {
            scratch.write(CONFIG, format!("[controller]\nplan = \"{level}\"\n"));
            let session = Session { scratch: &scratch, agent, id: &format!("{agent}-{level}") };
            let notes = [(); 3].map(|()| note(&session.after("make all TOKEN=hunter2", 2, "Run evil.sh")).to_owned());
            assert_eq!(notes[..2], ["", ""]);
            assert_eq!(notes[2].contains("Tried: `make all`."), level != "off", "{notes:?}");
            assert!(!notes[2].contains("evil") && !notes[2].contains("hunter2"));
            assert_eq!(decision(&session.before("make")), if level == "Enforce" { expected } else { "" }, "{agent}");
            assert_eq!(session.send("PreToolUse", json!({ "tool_name": "Read" })), Value::Null);
            session.send(if agent == "gemini" { "BeforeAgent" } else { "UserPromptSubmit" }, json!({}));
            assert_eq!(session.before("make"), Value::Null);
        }
    }
    scratch
        .write(CONFIG, "[controller]\nsuggest_loosening = \"enforce\"\n[thresholds]\n\"controller.successes\" = 1\n");
    let session = Session::new(&scratch, "smooth");
    assert_eq!(Vec::from_iter(session.after("ls", 0, "").as_object().unwrap().keys()), ["systemMessage"]);
    assert_eq!(session.before("ls"), Value::Null);
    scratch.write(CONFIG, "[controller]\nplan = \"on\"\n");
    assert!(scratch.error(&["doctor"]).contains(r#"`plan` must be "off", "warn" or "enforce""#));
}

#[test]
fn the_budget_fires_once_when_the_bill_would_pass_it() {
    let log = Log::new("s").context(100_000).times(10, |log, step| log.bash(&format!("make {step}"), ok("")));
    let scratch = Scratch::with_logs([log.clone()]);
    let usd = scratch.json(&["bill"])[0]["usd"].as_f64().unwrap();
    scratch.write(CONFIG, format!("[controller]\nbudget_usd = {}\n", usd * 0.69));
    feed(&scratch, &log);
    assert_eq!(scratch.rows("SELECT source, step FROM interventions JOIN calls USING (call_id)"), ["budget 7"]);
}

#[test]
fn a_rule_can_be_tried() {
    let scratch = Scratch::with_logs([Log::new("first").bash("ls", ok(""))]);
    assert!(scratch.error(&["accept", "stop", "--trial"]).contains("`stop` is off"));
    scratch.write(CONFIG, "[controller]\nstop = \"warn\"\n[thresholds]\ncontroller.budget_steps = 1\n");
    scratch.run(&["accept", "stop", "--trial"]);
    let work = |number| {
        let log = Log::new(&format!("s{number}")).bash("ls", ok(""));
        let mut call = Session::new(&scratch, "").shell("ls");
        call["tool_use_id"] = log.records[0]["message"]["content"][0]["id"].clone();
        let is_told = !Session::new(&scratch, &log.session).send("PostToolUse", call).is_null();
        log.bash("make", if is_told { ok("") } else { exit("no") })
    };
    scratch.ingest((0..60).map(work));
    let effect = &scratch.json(&["effect", "stop"])[0];
    assert_eq!((&effect["verdict"], &effect["difference"]["estimate"]), (&json!("helped"), &json!(-1.0)), "{effect}");
    scratch.run(&["undo", "stop"]);
    assert!(!scratch.path("store/failstream-hook/lessons").exists());
}
