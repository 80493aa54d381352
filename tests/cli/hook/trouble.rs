//! No payload and no damaged file makes the hook allow, block by accident, hang or panic.

use std::fs;
use std::process::Stdio;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{CONFIG, Session, WRONG, answer_of, check, decision, note, start, with_lesson};
use crate::scratch::{Scratch, files, fixture};

const AGENTS: [&str; 4] = ["claude-code", "codex", "gemini", "opencode"];

/// Replaces one value, anywhere in it.
fn spoil(value: &mut Value, random: &mut Rng) {
    let odd = [
        json!(null),
        json!(-1),
        json!(1e300),
        json!(""),
        json!("é\0$(`"),
        json!([[]]),
        json!({ "a": {} }),
        json!("a && ".repeat(3000)),
    ];
    let inner: Vec<&mut Value> = match value {
        Value::Object(fields) => fields.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    match random.choice(inner).filter(|_| random.u8(..5) > 0) {
        Some(inner) => spoil(inner, random),
        None => *value = odd[random.usize(..odd.len())].clone(),
    }
}

fn damage(bytes: &mut Vec<u8>, random: &mut Rng) {
    let place = random.usize(..bytes.len());
    match random.u8(..3) {
        0 => bytes[place] ^= 1 << random.u8(..8),
        1 => bytes.truncate(place.max(1)),
        _ => bytes.insert(place, random.u8(..)),
    }
}

#[test]
fn no_payload_gets_more_than_a_note() {
    let (scratch, _) = with_lesson(&[]);
    let rules = ["debug", "tighten", "plan", "change_approach", "compact", "replan", "stop"]
        .map(|it| format!("{it} = \"warn\"\n"));
    scratch.write(CONFIG, format!("[controller]\nbudget_usd = 1\n{}", rules.concat()));
    let logs = files(fixture("recordings/claude-code").as_ref()).into_iter().filter(|it| it.ends_with("hooks.jsonl"));
    let recorded: String = logs.map(|log| fs::read_to_string(log).unwrap()).collect();
    let (payloads, mut random) = (Vec::from_iter(recorded.lines()), Rng::with_seed(15));
    for _ in 0..1000 {
        let mut payload: Value = serde_json::from_str(payloads[random.usize(..payloads.len())]).unwrap();
        (0..random.u8(..3)).for_each(|_| spoil(&mut payload, &mut random));
        let mut bytes = payload.to_string().into_bytes();
        if random.u8(..4) == 0 {
            damage(&mut bytes, &mut random);
        }
        let agent = AGENTS[random.usize(..AGENTS.len())];
        // Its end would start an ingest.
        if (agent, &payload["hook_event_name"]) != ("opencode", &json!("SessionEnd")) {
            let answer = answer_of(start(Session { agent, ..Session::new(&scratch, "") }.command(), &bytes));
            assert!(
                answer.is_null() || (decision(&answer).is_empty() && note(&answer).starts_with("[failstream] ")),
                "{answer}"
            );
            let trouble = scratch.read("store/failstream-hook/trouble.jsonl").unwrap_or_default();
            assert!(!trouble.contains("own code") && !trouble.contains("gave up"), "{agent}: {payload}");
        }
    }
    assert!(check(&scratch, "codex", "trouble").starts_with("warning: It met trouble"));
}

#[test]
fn a_damaged_file_means_silence_until_it_is_mended() {
    let (scratch, _) = with_lesson(&[]);
    let (lessons, mut random) = (scratch.path("store/failstream-hook/lessons"), Rng::with_seed(15));
    let session = Session::new(&scratch, "s");
    session.before("ls");
    for file in [files(&scratch.path("store/failstream-hook/sessions")).remove(0), lessons.clone()] {
        let whole = fs::read(&file).unwrap();
        for _ in 0..150 {
            let mut bytes = whole.clone();
            damage(&mut bytes, &mut random);
            fs::write(&file, bytes).unwrap();
            assert_eq!(session.before(WRONG), Value::Null);
        }
    }
    assert!(check(&scratch, "claude-code", "lessons").starts_with("broken"));
    scratch.run(&["repair"]);
    let whole = fs::read_to_string(&lessons).unwrap();
    fs::write(&lessons, whole.replacen(" 1 ", " 2 ", 1)).unwrap();
    assert_eq!(session.before(WRONG), Value::Null);
    assert!(check(&scratch, "claude-code", "trouble").contains("a newer failstream"));
    scratch.run(&["repair"]);

    // A stop that cannot be remembered would never let the repeat through.
    let states = scratch.path("store/failstream-hook/sessions");
    fs::remove_dir_all(&states).and_then(|()| fs::write(&states, "")).unwrap();
    assert_eq!(session.before(WRONG), Value::Null);
    fs::remove_file(&states).unwrap();
    assert_eq!(decision(&session.before(WRONG)), "deny");
}

#[test]
fn wrong_arguments_and_an_input_that_never_ends_are_met_with_silence() {
    let scratch = Scratch::new();
    for args in [
        &["hook", "run"][..],
        &["hook", "run", "--agent=nobody"],
        &["--format", "json", "hook", "run", "--agent", "codex", "--x"],
    ] {
        assert_eq!(answer_of(start(scratch.command(args), b"{}")), Value::Null, "{args:?}");
    }
    let mut command = Session::new(&scratch, "s").command();
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let _open = child.stdin.take();
    assert_eq!(answer_of(child), Value::Null);
    assert!(check(&scratch, "claude-code", "trouble").contains("gave up waiting"));
    // What the hook left does not keep the folder from becoming a store, and it leaves nothing in a stranger's.
    scratch.run(&["hook", "install", "--agent", "codex"]);
    scratch.write("project/notes.txt", "");
    answer_of(start(scratch.command(&["hook", "run", "--store", "project"]), b""));
    assert_eq!(files(&scratch.path("project")).len(), 1);
}

#[test]
fn fifty_hooks_at_once_lose_no_event() {
    let (scratch, id) = with_lesson(&[]);
    scratch.write(CONFIG, "[controller]\nstop = \"warn\"\n[thresholds]\ncontroller.budget_steps = 50\n");
    let session = Session::new(&scratch, "s");
    let at_once = |event: &str, fields: &dyn Fn(usize) -> Value| {
        let start = |number| start(session.command(), session.payload(event, fields(number)).to_string().as_bytes());
        Vec::from_iter((0..50).map(start)).into_iter().map(answer_of).filter(|it| !it.is_null()).count()
    };
    assert_eq!(at_once("PreToolUse", &|_| session.shell(WRONG)), 1);
    assert_eq!(at_once("PostToolUse", &|number| session.shell(&format!("make part-{number}"))), 1);
    let of_delegate = |number| {
        session.payload(
            "PreToolUse",
            json!({ "agent_id": number, "tool_name": "Bash", "tool_input": { "command": WRONG } }),
        )
    };
    assert_eq!(at_once("PreToolUse", &of_delegate), 50);
    let sql = "SELECT source, count(*) FROM interventions GROUP BY 1 ORDER BY 1";
    assert_eq!(scratch.rows(sql), [format!("{id} 51"), "stop 1".to_owned()]);
}
