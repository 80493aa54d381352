//! `check`.

use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::{Value, json};

use crate::log::{Log, error, exit, killed, ok};
use crate::patience::{InTime, finish};
use crate::scratch::{Scratch, column, text};

fn looping(name: &str, command: &str) -> Log {
    Log::new(name).times(3, |log, _| log.bash(command, exit("no")))
}

fn check(scratch: &Scratch, args: &[&str]) -> (i32, Value) {
    let output = scratch.command(&[&["check", "logs", "--config", "ci.toml"], args].concat()).output_in_time();
    (
        output.status.code().unwrap(),
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", text(&output.stderr))),
    )
}

#[test]
fn only_a_new_critical_finding_fails_the_gate() {
    let scratch = Scratch::new();
    let stale = Log::new("b").read("a", ok("one")).read("a", ok("two"));
    scratch.save([looping("a", "make"), stale.bash("make", killed())]);
    scratch.write(
        "ci.toml",
        "[check]\ncritical = { loop.failing = 0, timeout = 1, audit = 0 }\nimportant = { timeout = 0 }",
    );
    let (status, breaches) = check(&scratch, &["--format", "json", "--store", "unused"]);
    assert_eq!((status, column(&breaches, "tier")), (1, vec!["critical".to_owned(), "important".to_owned()]));
    assert!(!scratch.path("unused").exists());

    let known = ["--format", "json", "--baseline", "known.json"];
    assert_eq!(check(&scratch, &["--format", "json", "--write-baseline", "known.json"]), (0, json!([])));
    scratch.write("logs/a.jsonl", looping("the-next-run", "make").text());
    assert_eq!(check(&scratch, &known), (0, json!([])));
    scratch.save([looping("c", "make all")]);
    let (status, breaches) = check(&scratch, &known);
    assert_eq!((status, column(&breaches, "source_path")), (1, vec!["logs/c.jsonl".to_owned()]));
}

#[test]
fn a_gate_that_would_check_nothing_is_refused() {
    let scratch = Scratch::new();
    assert!(scratch.error(&["check", "logs"]).contains("found no agent log"));
    for (limits, cause) in [
        ("critical = { lop = 0 }", "`lop` names no category"),
        ("critical = { audit.stale_picture = 0 }", "that the gate counts"),
        ("critical = { loop = '0' }", "whole number"),
        ("critcal = { loop = 0 }", "unknown field"),
    ] {
        scratch.write("ci.toml", format!("[check]\n{limits}"));
        assert!(scratch.error(&["check", "--config", "ci.toml"]).contains(cause), "{limits}");
    }
}

#[test]
fn sarif_locates_findings_and_the_repositorys_settings() {
    let scratch = Scratch::new();
    scratch.write("logs/a b.jsonl", looping("a", "make [x](y) {0}").text());
    scratch.write("ci.toml", "");
    let risky = "{\n  \"permissions\": {\n    \"allow\": [\"Bash(sudo *)\"]\n  }\n}";
    scratch.write("project/.claude/settings.json", risky);
    scratch.write("home/.claude/settings.json", risky.replace("sudo", "env"));
    let (status, sarif) = check(&scratch, &["--format", "sarif", "--repository", "project"]);
    let results = &sarif["runs"][0]["results"];
    assert_eq!((status, column(results, "level")), (1, vec!["error".to_owned(), "warning".to_owned()]));
    let place = |index: usize| results[index]["locations"][0]["physicalLocation"].clone();
    assert_eq!(
        place(0),
        json!({ "artifactLocation": { "uri": "project/.claude/settings.json" }, "region": { "startLine": 3 } })
    );
    assert_eq!(place(1)["artifactLocation"]["uri"], "logs/a%20b.jsonl");
    assert!(results[1]["message"]["text"].as_str().unwrap().contains(r"\[x\](y) {{0}}"));

    // `.ci/run` installs the schema and the validator.
    let Some(schema) = env::var_os("FAILSTREAM_TEST_SARIF_SCHEMA") else { return };
    scratch.write("check.sarif", sarif.to_string());
    let mut validator = Command::new("check-jsonschema");
    let output = validator
        .args(["--no-cache", "--regex-variant=nonunicode", "--schemafile"])
        .arg(schema)
        .arg(scratch.path("check.sarif"))
        .output_in_time();
    assert!(output.status.success(), "{}{}", text(&output.stdout), text(&output.stderr));
}

#[test]
fn sarif_of_a_piped_log_has_a_location_and_the_same_hashes_in_the_next_run() {
    let scratch = Scratch::new();
    let hashes = ["first", "next"].map(|run| {
        scratch.write("log", looping(run, "make").text() + &looping(&format!("{run}-twin"), "make").text());
        let mut command = scratch.command(&["check", "-", "--format", "sarif"]);
        command.stdin(fs::File::open(scratch.path("log")).unwrap()).stdout(Stdio::piped()).stderr(Stdio::null());
        let sarif: Value = serde_json::from_slice(&finish(command.spawn().unwrap()).stdout).unwrap();
        let results = sarif["runs"][0]["results"].as_array().unwrap().iter();
        let hash = |result: &Value| {
            assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], ".");
            assert!(result["message"]["text"].as_str().unwrap().ends_with("of standard input)"));
            result["partialFingerprints"]["primaryLocationLineHash"].as_str().unwrap().to_owned()
        };
        results.map(hash).collect::<std::collections::BTreeSet<_>>()
    });
    assert!(hashes[0].len() >= 2 && hashes[0] == hashes[1], "{hashes:?}");
}

#[test]
fn a_rate_is_held_against_the_calls_that_could_have_shown_it() {
    let scratch = Scratch::new();
    scratch.save([Log::new("s").browse(19).edit("a", "x", error("String to replace not found in file."))]);
    scratch.write("ci.toml", "[check]\ncritical = { slip = '5%' }\nimportant = { slip = '4.5%' }");
    let (status, breaches) = check(&scratch, &["--format", "json"]);
    assert_eq!((status, column(&breaches, "tier")), (0, vec!["important".to_owned()]));
    assert_eq!(breaches[0]["rate"], json!({ "allowed": 0.045, "affected": 1, "observable": 20, "unit": "calls" }));
}
