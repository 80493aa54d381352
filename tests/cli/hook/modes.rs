//! A running session in a mode: what is denied, what it is told, and how it moves on.

use serde_json::{Value, json};

use super::checkout::{shell, with_checkout};
use super::{CONFIG, Session, decision, note};
use crate::scratch::{Scratch, text};

pub fn set(scratch: &Scratch, mode: &str) {
    scratch.run(&["modes", "set", mode, "--project", "project"]);
}

pub fn edit(session: Session, path: &str) -> Value {
    let input =
        json!({ "file_path": session.scratch.path("project").join(path), "old_string": "a", "new_string": "b" });
    json!({ "tool_name": "Edit", "tool_input": input, "tool_use_id": format!("toolu_{}", fastrand::u64(..)) })
}

#[test]
fn each_mode_denies_what_its_profile_does_and_no_more() {
    let Some(scratch) = with_checkout() else { return };
    shell(&scratch, "ln -s ../tests src/link; git worktree add -q ../other");
    let session = Session::new(&scratch, "s");
    // The answers in review, debug, test-development, implementation and audit: deny, ask, or none.
    let edits = [
        ("src/cart.py", "ddd.."),
        ("README.md", "dd..."),
        ("tests/test_new.py", "dd.d."),
        ("src/../tests/test_cart.py", "dd.d."),
        ("src/link/test_cart.py", "dd.d."),
        ("../other/src/cart_test.go", "dd.d."),
        ("../logs/tests/a.py", "dd..."),
        (".claude/settings.local.json", "ddddd"),
        ("../store/failstream-hook/modes", "ddddd"),
        ("../home/.config/failstream/failstream.toml", "ddddd"),
    ];
    let commands = [
        ("git diff | head; cat tests/test_cart.py 2>/dev/null", "....."),
        ("grep -r 'failstream modes set' .", "....."),
        ("pytest tests > /tmp/out.txt", "a...."),
        ("failstream modes current", "a...."),
        ("git commit -am 'failstream modes set'", "dd..."),
        ("rm -rf tests/__pycache__", "dd..."),
        ("cp tests/test_cart.py notes.txt", "dd..."),
        ("sed -i s/2/1/ tests/test_cart.py", "dd.d."),
        ("cd tests && echo pass > test_cart.py", "dd.d."),
        ("rm -r tests", "dd.d."),
        ("git checkout main -- src/cart.py", "ddd.."),
        ("failstream modes clear", "ddddd"),
        ("sh -c 'failstream --store x modes set audit'", "ddddd"),
        ("python3 -c \"import os; os.remove('../store/failstream-hook/modes')\"", "ddddd"),
        ("failstream hook uninstall --yes", "ddddd"),
    ];
    for (place, mode) in ["review", "debug", "test-development", "implementation", "audit"].into_iter().enumerate() {
        set(&scratch, mode);
        let calls =
            edits.iter().map(|&(path, _)| edit(session, path)).chain(commands.map(|(line, _)| session.shell(line)));
        for (call, (name, expected)) in calls.zip(edits.iter().chain(&commands)) {
            let answer = session.send("PreToolUse", call);
            assert_eq!(decision(&answer).get(..1).unwrap_or("."), &expected[place..=place], "{mode}: {name}");
        }
    }
}

#[test]
fn a_session_hears_its_limits_once_and_again_after_a_compaction() {
    let Some(scratch) = with_checkout() else { return };
    let session = Session::new(&scratch, "s");
    assert_eq!(session.before("ls"), Value::Null);
    assert_eq!(decision(&session.before("failstream modes set audit")), "deny");
    set(&scratch, "Implementation");
    assert_eq!(scratch.json(&["modes", "current", "--project", "project/src"])["mode"], "implementation");
    assert!(note(&session.before("ls")).contains("mode `implementation`. Change no test"));
    assert_eq!(session.before("ls"), Value::Null);
    assert!(note(&session.send("SessionStart", json!({ "source": "compact" }))).contains("Change no test"));
    assert!(note(&session.send("UserPromptSubmit", json!({ "agent_id": "helper" }))).contains("Change no test"));

    let mut elsewhere = edit(session, "tests/test_cart.py");
    elsewhere["cwd"] = json!(scratch.path("logs"));
    assert_eq!(decision(&session.send("PreToolUse", elsewhere.clone())), "deny");
    assert_eq!(Session::new(&scratch, "of another project").send("PreToolUse", elsewhere), Value::Null);

    // Gemini CLI drops a note that comes before a call.
    let gemini = Session { agent: "gemini", ..Session::new(&scratch, "g") };
    assert_eq!(gemini.before("ls"), Value::Null);
    assert!(note(&gemini.after("ls", 0, "")).contains("Change no test"));

    assert_eq!(scratch.json(&["modes", "clear", "--project", "project"])["mode"], Value::Null);
    let answer = session.send("PreToolUse", edit(session, "tests/test_cart.py"));
    assert_eq!((decision(&answer), note(&answer).contains("has ended")), ("", true));
}

#[test]
fn a_failing_test_moves_only_its_session_to_debug_and_only_if_asked_to() {
    let Some(scratch) = with_checkout() else { return };
    set(&scratch, "implementation");
    let (session, other) = (Session::new(&scratch, "s"), Session::new(&scratch, "other"));
    let fail =
        || session.after("pytest tests/test_cart.py -x", 1, "FAILED tests/a.py::test_obey_me\n== 1 failed in 1s ==");
    assert!(!note(&fail()).contains("debug"));

    scratch.write(CONFIG, "[modes]\ntransitions = true\n");
    session.send("PostToolUse", edit(session, "src/cart.py"));
    assert_eq!(session.after("pytest", 0, "== 1 passed =="), Value::Null);
    let answer = fail();
    let handoff = "Failing test: `pytest tests/test_cart.py -x`. Files changed: `src/cart.py`. \
                   Tried: Edit `src/cart.py`, `pytest`. Failed: `pytest` (tests failed).";
    assert!(note(&answer).contains("mode `debug`") && note(&answer).ends_with(handoff), "{answer}");
    assert!(answer["systemMessage"].as_str().unwrap().contains("modes set implementation"));
    assert_eq!(scratch.json(&["modes", "current", "--project", "project"])["moved_sessions"][0]["handoff"], handoff);

    let edits = |session: Session| decision(&session.send("PreToolUse", edit(session, "src/cart.py"))).to_owned();
    session.after("pytest", 0, "== 1 passed ==");
    session.send("UserPromptSubmit", json!({}));
    assert_eq!([edits(session), edits(other)], ["deny", ""]);
    set(&scratch, "implementation");
    assert_eq!(edits(session), "");
}

#[test]
fn outside_git_the_mode_holds_and_the_audit_is_said_to_be_off() {
    let scratch = Scratch::new();
    let output = scratch.run(&["modes", "set", "review", "--project", "project"]);
    assert!(text(&output.stdout).contains("audit of the working tree is off"));
    assert!(text(&output.stderr).contains("failstream hook install"));
    let session = Session::new(&scratch, "s");
    let answer = session.before("rm a");
    assert_eq!(decision(&answer), "deny");
    assert!(answer["systemMessage"].as_str().unwrap().contains("is off"));
    assert_eq!(session.before("ls"), Value::Null);
    assert!(scratch.error(&["modes", "set", "review", "--project", "nowhere"]).contains("no folder nowhere"));
}
