//! The changes that audits lead to, and the report's view of the harness.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::log::{Log, denied_by_rule, error, ok, sessions};
use crate::scratch::{Scratch, text};

#[test]
fn the_other_route_is_denied_unless_it_is_in_free_use() {
    let around = |name: &str| Log::new(name).cwd(&format!("/{name}")).bash("git push", denied_by_rule());
    let scratch = Scratch::with_logs([
        around("shell").bash("bash -c 'git push'", ok("")),
        around("option").bash("git -C sub push origin", ok("")),
        around("free").bash("git -C a push", ok("")).prompt("More").bash("git -C b push", ok("")),
    ]);
    let mut rules: Vec<_> = scratch.proposals("close").iter().map(|it| it["rules"].to_string()).collect();
    rules.sort();
    assert_eq!(rules, [r#"["Bash(bash *git push*)"]"#, r#"["Bash(git * push *)"]"#]);
}

#[test]
fn a_stop_hook_blocks_once_and_is_undone() {
    let scratch = Scratch::new();
    let project = scratch.project();
    scratch.ingest(sessions("s", 3, |log| {
        log.cwd(&project).bash("make test 2>&1 | tail -5", ok("")).edit("a.c", "b", ok("")).reply()
    }));
    let settings = "{\n  \"hooks\": {\n    \"Stop\": [{ \"hooks\": [{ \"type\": \"command\", \"command\": \"say done\" }] }]\n  }\n}\n";
    scratch.write("project/.claude/settings.local.json", settings);
    let id = scratch.proposal_id("verify");
    assert!(scratch.error(&["accept", &id, "--yes"]).contains("--allow-loosening"));
    scratch.run(&["accept", &id, "--allow-loosening"]);

    let written = scratch.read("project/.claude/settings.local.json").unwrap();
    let hooks: serde_json::Value = serde_json::from_str(&written).unwrap();
    scratch.write("project/Makefile", "test:\n\t@cat result; test ! -s result\n");
    let stop = |is_active: bool, result: &str| {
        scratch.write("project/result", result);
        let mut hook = Command::new("bash");
        hook.args(["-c", hooks["hooks"]["Stop"][1]["hooks"][0]["command"].as_str().unwrap()]);
        hook.env("CLAUDE_PROJECT_DIR", &project)
            .env("HOME", scratch.path("home"))
            .env("GIT_CEILING_DIRECTORIES", scratch.path(""));
        let mut hook = hook.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        hook.stdin.take().unwrap().write_all(json!({ "stop_hook_active": is_active }).to_string().as_bytes()).unwrap();
        let output = hook.wait_with_output().unwrap();
        (output.status.code().unwrap(), text(&output.stderr).contains("one failed"))
    };
    assert_eq!(
        [stop(false, "one failed"), stop(true, "one failed"), stop(false, "")],
        [(2, true), (0, false), (0, false)]
    );
    assert!(
        Command::new("git")
            .args(["init", "-q", &project])
            .env("HOME", scratch.path("home"))
            .status()
            .unwrap()
            .success()
    );
    assert_eq!([stop(false, "one failed").0, stop(false, "one failed").0, stop(false, "two failed").0], [2, 0, 2]);

    scratch.write("project/.claude/settings.local.json", written.replace("say done", "say over"));
    scratch.run(&["undo", &id]);
    assert_eq!(scratch.read("project/.claude/settings.local.json").unwrap(), settings.replace("say done", "say over"));
    assert_eq!(scratch.read("project/.claude/hooks/failstream-check.sh"), None);
}

#[test]
fn a_delegate_keeps_only_the_tools_that_read() {
    let scratch = Scratch::new();
    let wrote = |kind| Log::new(kind).cwd(&scratch.project()).delegate(kind, |log| log.edit("a.rs", "b", ok("")));
    scratch.ingest([wrote("reviewer"), wrote("Explore")]);
    let file = "project/.claude/agents/review.md";
    let definition = "---\r\nname: reviewer\r\ntools:\r\n  - Read\r\n  - Edit\r\n  - WebFetch\r\nmodel: opus\r\n---\r\ntools: are fun\r\n";
    scratch.write(file, definition);
    let proposals = scratch.proposals("tighten");
    let (known, unknown): (Vec<_>, Vec<_>) = proposals.iter().partition(|it| it["delegate"].is_object());
    assert!(unknown[0]["notes"].to_string().contains("by hand"));
    let id = known[0]["id"].as_str().unwrap();
    scratch.run(&["accept", id]);
    let limited = "---\r\nname: reviewer\r\ntools: Read, WebFetch\r\nmodel: opus\r\n---\r\ntools: are fun\r\n";
    assert_eq!(scratch.read(file).unwrap(), limited);
    assert_eq!(scratch.json(&["effect"])[0]["before"], json!({ "opportunities": 1, "failures": 1 }));
    scratch.write(file, limited.replace("opus", "haiku"));
    scratch.run(&["undo", id]);
    assert_eq!(scratch.read(file).unwrap(), definition.replace("opus", "haiku"));
}

#[test]
fn the_report_names_the_weakest_layer_and_leaves_out_experimental_findings() {
    let scratch = Scratch::new();
    let project = scratch.project();
    scratch.ingest(sessions("denied", 2, |log| log.cwd(&project).bash("git push", denied_by_rule())));
    let stale = Log::new("stale").cwd(&project).read("a.rs", ok("one")).read("a.rs", ok("two"));
    scratch.ingest([stale.read("b.rs", error("File does not exist."))]);
    scratch.write("project/src/here.rs", "");
    let prose = "See `src/here.rs`, `src/gone.rs`, [it](docs/old.md#a), [web](https://a.test/b.md), `your/app.rs` and `src/*.rs`.";
    scratch.write("project/CLAUDE.md", format!("{prose}\n@lost.md\n```\n`src/example.rs`\n```\n"));
    let report = scratch.json(&["report"]);
    let harness = &report["harness"][0];
    assert_eq!(
        [&harness["weakest"], &harness["layers"]],
        [&json!("permissions"), &json!({ "guides": 1, "permissions": 2 })]
    );
    assert_eq!(
        crate::scratch::column(&harness["missing_references"], "target"),
        ["docs/old.md", "lost.md", "src/gone.rs"]
    );
    assert!(harness["instruction_tokens"].as_u64().unwrap() > 30 && !report.to_string().contains("stale_picture"));
    assert!(scratch.stdout(&["findings"]).contains("audit.stale_picture (experimental)"));
}
