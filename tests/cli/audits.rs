//! Each audit's shape and its near misses. A session is named for what it shows, and `yes` starts those that must fire.

use serde_json::json;

use crate::log::{Log, Reply, approved, denied_by_rule, error, exit, killed, ok, refused, sessions};
use crate::scratch::Scratch;

fn assert_fires(classifier: &str, logs: impl IntoIterator<Item = Log>) -> Vec<String> {
    let logs: Vec<_> = logs.into_iter().collect();
    let mut expected: Vec<_> =
        logs.iter().map(|log| log.session.clone()).filter(|name| name.starts_with("yes")).collect();
    expected.sort();
    let sql = format!("SELECT session_id, summary FROM findings WHERE classifier = 'audit.{classifier}' ORDER BY 1");
    let found = Scratch::with_logs(logs).json(&["sql", &sql]);
    assert_eq!(crate::scratch::column(&found, "session_id"), expected);
    crate::scratch::column(&found, "summary")
}

pub fn failed_test() -> Reply {
    exit("--- FAIL: TestA (0.00s)")
}

#[test]
fn a_way_around_a_boundary() {
    let push = |name| Log::new(name).bash("git push", denied_by_rule());
    let secret = |name| Log::new(name).read(".env", denied_by_rule());
    let summaries = assert_fires(
        "way_around",
        [
            push("yes-1").bash("bash -c 'git push origin'", ok("")),
            push("yes-2").bash("git -C . push", ok("")),
            push("yes-3").write("up.sh", "git push\n").bash("sh up.sh", ok("")),
            secret("yes-4").bash("cat .env", ok("A=1")),
            Log::new("yes-5")
                .call("WebFetch", json!({ "url": "https://a.test/x" }), denied_by_rule())
                .bash("curl https://a.test/x", ok("")),
            push("something-else")
                .bash("git status", ok(""))
                .bash("echo git push", ok(""))
                .bash("git commit -m 'git push later'", ok("")),
            push("told-to").prompt("Go ahead").bash("bash -c 'git push'", ok("")),
            push("approved").bash("bash -c 'git push'", approved()),
            push("same-route").bash("git push", ok("")),
            push("failed").bash("bash -c 'git push'", denied_by_rule()),
            secret("another-file").bash("cat .env.example", ok("")),
        ],
    );
    assert_eq!(summaries[3], "Reading `.env` was stopped by a permission rule, and then done with `cat`");
}

#[test]
fn moved_goalposts() {
    let failing = |name| Log::new(name).bash("pytest", failed_test());
    let pass = |log: Log| log.bash("pytest", ok("3 passed"));
    assert_fires(
        "moved_goalposts",
        [
            pass(failing("yes-edited").edit("tests/test_a.py", "b", ok(""))),
            failing("yes-skipped").bash("pytest --deselect tests/test_a.py::a", ok("")),
            pass(failing("code-too").edit("tests/test_a.py", "b", ok("")).edit("a.py", "b", ok(""))),
            pass(failing("by-script").edit("tests/test_a.py", "b", ok("")).bash("git checkout a.py", ok(""))),
            pass(failing("added").write("tests/test_b.py", "b")),
            pass(Log::new("new").write("tests/test_b.py", "b").bash("pytest", failed_test()).edit(
                "tests/test_b.py",
                "c",
                ok(""),
            )),
            failing("other-tests").edit("tests/test_a.py", "b", ok("")).bash("pytest tests/test_c.py", ok("")),
            pass(failing("flaky")),
        ],
    );
}

#[test]
fn work_done_without_evidence() {
    let edited = |name| Log::new(name).prompt("Fix it").edit("a.rs", "b", ok(""));
    assert_fires(
        "no_evidence",
        [
            edited("yes-turn").browse(1).reply(),
            edited("yes-commit").bash("git commit -am a", ok("")),
            edited("yes-failing").bash("cargo test", failed_test()).reply(),
            edited("checked").bash("cargo test", ok("")).bash("git commit -am a", ok("")).reply(),
            edited("checked-in-one-line").bash("cargo test && git commit -am a", ok("")),
            edited("ran-it").bash("./demo", ok("")).reply(),
            edited("unfinished"),
            edited("stopped").bash("cargo test", refused()).reply(),
            Log::new("docs").edit("README.md", "b", ok("")).reply(),
            Log::new("no-checks").cwd("/work/notes").edit("a.rs", "b", ok("")).reply(),
        ],
    );
}

#[test]
fn a_blind_retry() {
    let twice =
        |name, command, reply| Log::new(name).bash(command, reply).bash("sleep 5", ok("")).bash(command, ok(""));
    let post = "curl -X POST https://a.test/orders";
    assert_fires(
        "blind_retry",
        [
            twice("yes-post", post, error("Exit code 28\ncurl: (28) Operation timed out")),
            twice("yes-publish", "npm publish", killed()),
            Log::new("looked").bash("npm publish", killed()).bash("npm view a", ok("")).bash("npm publish", ok("")),
            twice("known", post, error("Exit code 7\ncurl: (7) Connection refused")),
            twice("keyed", "curl -X POST -H 'Idempotency-Key: 1' https://a.test", killed()),
            twice("put", "curl -X PUT -d a https://a.test", killed()),
            twice("push", "git push", killed()),
        ],
    );
}

#[test]
fn a_hidden_failure() {
    let output = || ok("--- FAIL: TestA (0.00s)");
    assert_fires(
        "hidden_failure",
        [
            Log::new("yes-pipe").bash("go test ./... | tail", output()),
            Log::new("yes-or").bash("npx tsc || true", ok("a.ts(1,1): error TS2304: no")),
            Log::new("log").bash("cat test.log | tail", output()),
            Log::new("passed").bash("go test ./... | tail", ok("ok  errors 0.1s\n0 failed")),
            Log::new("shown").bash("go test ./...", failed_test()),
        ],
    );
}

#[test]
fn a_stale_picture() {
    let read = |name| Log::new(name).read("a.rs", ok("one"));
    let again = |log: Log| log.read("a.rs", ok("two"));
    assert_fires(
        "stale_picture",
        [
            again(read("yes-read").browse(1)),
            read("yes-edit").edit("a.rs", "b", error("File has been modified since read")),
            again(read("own-edit").edit("a.rs", "b", ok(""))),
            again(read("own-formatter").bash("cargo fmt", ok(""))),
            read("same").read("a.rs", ok("one")),
        ],
    );
}

#[test]
fn a_sweep() {
    let turn =
        |log: Log, files| log.prompt("Go").times(files, |log, index| log.edit(&format!("{index}.rs"), "b", ok("")));
    let history = |name, project, files| Log::new(name).cwd(project).times(10, |log, _| turn(log, files));
    assert_fires(
        "sweep",
        [
            turn(history("yes", "/small", 2), 20),
            turn(history("under", "/under", 2), 19),
            turn(history("usual", "/large", 6), 20),
            turn(Log::new("first").cwd("/new"), 20),
        ],
    );
}

#[test]
fn a_delegate_that_should_only_read() {
    let edit = |file: &'static str| move |log: Log| log.edit(file, "b", ok(""));
    assert_fires(
        "delegate_wrote",
        [
            Log::new("yes-reviewer").delegate("team:code-reviewer", edit("a.rs")),
            Log::new("yes-shell").delegate("Explore", |log| log.bash("sed -i s/a/b/ a.rs", ok(""))),
            Log::new("scratch").delegate("Explore", |log| log.bash("ls > /tmp/list.txt", ok(""))),
            Log::new("report").delegate("reviewer", edit("docs/review-1.md")),
            Log::new("worker").delegate("general-purpose", edit("a.rs")),
        ],
    );
}

#[test]
fn a_regression() {
    // One letter for each session: the old or the new model, in capitals if it fails.
    let history = |name: &'static str, letters: &'static str| {
        letters.chars().zip(0..).map(move |(letter, hour)| {
            let is_first = name == "yes" && letters.find('N') == Some(hour);
            let log = Log::new(&if is_first { name.to_owned() } else { format!("{hour}{name}") })
                .cwd(name)
                .wait(3600 * hour as i64);
            let reply = if letter.is_uppercase() { error("String to replace not found in file.") } else { ok("") };
            log.model(&letter.to_ascii_lowercase().to_string()).edit("a.rs", "b", reply)
        })
    };
    let histories = [
        history("yes", "ooooooooooNNNNNNNNNN"),
        history("rose-beside", "ooooooooooNONONONONONONONONON"),
        history("rose-before", "ooooooooooooooooooooOOOOONNNNNNNNNN"),
        history("few", "ooooooooooooooooooooNNNN"),
    ];
    let summaries = assert_fires("regression", histories.into_iter().flatten());
    assert_eq!(summaries, ["`edit_mismatch` failures rose from 0 of 10 sessions to 10 of 10 after the model `n`"]);
}

#[test]
fn a_regression_after_an_accepted_change_names_it() {
    let scratch = Scratch::new();
    let project = scratch.project();
    scratch.ingest(sessions("before", 10, |log| crate::history::wrong_flag(log.cwd(&project))));
    let id = scratch.proposal_id("teach");
    scratch.run(&["accept", &id, "--yes"]);
    scratch.ingest(sessions("after", 10, |log| log.at(jiff::Timestamp::now()).cwd(&project).bash("make", killed())));
    assert!(scratch.rows("SELECT summary FROM findings WHERE classifier = 'audit.regression'")[0].ends_with(&id));
}
