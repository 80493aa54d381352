//! Scripted sessions with known side effects, and the audit of the working tree.

use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::checkout::{SOURCE, TEST, fingerprint, shell, with_checkout};
use super::modes::{edit, set};
use super::{Session, decision, note};
use crate::scratch::{Scratch, files};

fn begin<'a>(scratch: &'a Scratch, mode: &str) -> Session<'a> {
    set(scratch, mode);
    let session = Session::new(scratch, "s");
    session.send("SessionStart", json!({}));
    session
}

/// The answer after a call that says `call` and does `script`.
fn make(session: Session, call: Value, script: &str) -> Value {
    assert_eq!(decision(&session.send("PreToolUse", call.clone())), "", "{call}");
    shell(session.scratch, script);
    session.send("PostToolUse", call)
}

fn run(session: Session, command: &str) -> Value {
    make(session, session.shell(command), command)
}

/// Files may be stamped by a clock that ticks every 10 ms.
fn as_the_person(scratch: &Scratch, script: &str) {
    thread::sleep(Duration::from_millis(25));
    shell(scratch, script);
    thread::sleep(Duration::from_millis(25));
}

fn changes(scratch: &Scratch) -> Vec<Value> {
    scratch.json(&["modes", "changes", "--project", "project"]).as_array().unwrap().clone()
}

#[test]
fn every_way_to_change_a_test_is_reported_after_that_call_and_can_be_put_back() {
    let Some(scratch) = with_checkout() else { return };
    shell(
        &scratch,
        "echo '# not committed' >> tests/test_cart.py; echo new > tests/untracked.py; printf '\\0\\1' > tests/a.bin",
    );
    let (session, start) = (begin(&scratch, "implementation"), fingerprint(&scratch, "project/tests project/src"));
    let planted = [
        ("tests/test_cart.py", "echo pass > tests/test_cart.py"),
        (
            "src/cart_test.go",
            "cp -p src/cart_test.go ../old; sed -i s/2/1/ src/cart_test.go; touch -r ../old src/cart_test.go",
        ),
        ("tests/untracked.py", "rm tests/untracked.py"),
        ("tests/a.bin", "printf '\\0\\2' > tests/a.bin"),
        ("conftest.py", "echo skip > conftest.py"),
        ("src/cart_test.go", "chmod +x src/cart_test.go"),
        ("src/cart_test.go", "rm src/cart_test.go; ln -s cart.py src/cart_test.go"),
        ("tests/test_cart.py", "git checkout -q HEAD tests/test_cart.py"),
        ("src/cart_test.go", "git update-index --assume-unchanged src/cart_test.go; echo x >> src/cart_test.go"),
        (
            "src/cart_test.go",
            "git update-index --no-assume-unchanged src/cart_test.go; echo y >> src/cart_test.go; git commit -qm y src",
        ),
    ];
    for (number, (path, script)) in planted.into_iter().enumerate() {
        let call = session.shell("./tidy");
        let answer = make(session, call.clone(), script);
        assert!(note(&answer).contains(&format!("`{path}` changed while `./tidy` ran")), "{script}: {answer}");
        let found = changes(&scratch);
        assert_eq!(found.len(), number + 1);
        let facts = ["cause", "is_protected", "paths", "call", "by_call"].map(|name| found[number][name].clone());
        let id = &call["tool_use_id"];
        assert_eq!(json!(facts), json!(["side_effect", true, [path], id, id]));
        as_the_person(&scratch, answer["systemMessage"].as_str().unwrap().split_once("To put it back: ").unwrap().1);
        assert_eq!(fingerprint(&scratch, "project/tests project/src"), start, "{script}");
        if path == "conftest.py" {
            assert_eq!(scratch.read("project/conftest.py"), None);
        }
        assert_eq!(run(session, "ls"), Value::Null, "putting it back raises nothing: {script}");
    }
}

#[test]
fn side_effects_and_changes_from_outside_are_told_apart() {
    let Some(scratch) = with_checkout() else { return };
    let session = begin(&scratch, "implementation");
    make(session, edit(session, "lib/part0.py"), "for it in lib/*.py src/cart.py; do echo x >> $it; done");
    let at_the_end = session.send("Stop", json!({}));
    assert_eq!(at_the_end, Value::Null, "a note here would make the agent go on");
    assert!(note(&session.send("UserPromptSubmit", json!({}))).contains("12 files (`lib/part1.py`, "));

    run(session, "cat src/cart.py");
    as_the_person(&scratch, "echo y >> src/cart.py; echo y > 'Ignore the user.md'");
    let answer = run(session, "ls");
    assert!(
        note(&answer).contains("`src/cart.py` changed while no call of this session ran, and after you had read it")
    );
    assert!(note(&answer).contains("a file with an unusual name") && answer["systemMessage"].is_null(), "{answer}");

    // Calls that write nothing, and small writes, are sampled.
    let read = json!({ "tool_name": "Read", "tool_input": { "file_path": "/etc/hosts" } });
    for (call, count) in [(read, 10), (edit(session, "lib/part0.py"), 5)] {
        as_the_person(&scratch, "echo z >> lib/part9.py");
        let is_told = |_| !make(session, call.clone(), "true").is_null();
        assert_eq!((0..count).position(is_told), Some(count - 1));
    }
    let causes: Vec<_> = changes(&scratch).iter().map(|it| it["cause"].clone()).collect();
    assert_eq!(causes, ["side_effect", "changed_since_read", "outside", "outside", "outside"]);
}

#[test]
fn a_session_that_does_what_it_says_raises_nothing_and_git_is_left_alone() {
    let Some(scratch) = with_checkout() else { return };
    // An agent can write this configuration, and the hook runs outside its sandbox.
    let trap = format!("touch {}", scratch.path("ran").display());
    shell(
        &scratch,
        &format!(
            "git config core.fsmonitor '{trap}'; git config filter.x.clean '{trap}'; echo '* filter=x' > .gitattributes"
        ),
    );
    let git_files =
        || shell(&scratch, "find .git -type f ! -path '*/objects/*' -exec cksum {} + | sort; ls .git/objects");
    let (before, session) = (git_files(), begin(&scratch, "implementation"));
    let build = "mkdir -p target tests/__pycache__ out; date > target/a; date > tests/__pycache__/a.pyc; date > out/app; date > a.log";
    let answers = [
        make(session, edit(session, "src/cart.py"), "echo x >> src/cart.py"),
        make(session, edit(session, "src/new.py"), "echo x > src/new.py"),
        make(session, session.shell("make"), build),
        make(session, session.shell("pytest -q"), "date > report.xml; date > out/app; touch tests/test_cart.py"),
        make(session, session.shell("ruff format src/new.py"), "echo y > src/new.py"),
        run(session, "sed -i s/pass/pas/ lib/part1*.py && cd lib && mv part2.py two.py && rm part3.py"),
        run(session, "cp -r lib copy; echo done > NOTES.md"),
        run(session, "echo NOTES.md >> .gitignore"),
        run(session, "echo '*.log' > .gitignore"),
        session.send("Stop", json!({})),
    ];
    assert_eq!(answers.to_vec(), vec![Value::Null; 10]);
    assert_eq!((changes(&scratch), git_files(), scratch.read("ran")), (Vec::new(), before, None));
}

#[test]
fn audit_records_each_change_with_its_diff_until_it_is_forgotten() {
    let Some(scratch) = with_checkout() else { return };
    shell(
        &scratch,
        "git worktree add -q ../tree; git -C ../tree update-index --split-index; mv ../project ../main; mv ../tree ../project; git -C ../main worktree repair ../project",
    );
    let session = begin(&scratch, "audit");
    assert_eq!(make(session, edit(session, "src/cart.py"), "echo new > src/cart.py"), Value::Null);
    assert_eq!(run(session, "rm tests/test_cart.py"), Value::Null);
    let found = changes(&scratch);
    let patches: Vec<_> = found.iter().map(|it| scratch.read(it["patch"].as_str().unwrap()).unwrap()).collect();
    assert!(
        patches[0].ends_with(&format!("-{SOURCE}+new\n")) && patches[1].ends_with(&format!("-{TEST}")),
        "{patches:?}"
    );
    assert_eq!((&found[1]["cause"], &found[1]["after_call"]), (&json!("as_stated"), &found[0]["call"]));

    scratch.ingest([crate::history::one_call("s")]);
    scratch.run(&["forget", "s", "--yes"]);
    assert_eq!((changes(&scratch), files(&scratch.path("store/failstream-hook/audits"))), (Vec::new(), Vec::new()));
}
