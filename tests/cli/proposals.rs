//! What is proposed, and what never is.

use serde_json::{Value, json};

use crate::history::wrong_flag;
use crate::log::{
    Log, PROJECT, Reply, approved, denied_by_rule, error, exit, killed, not_granted, ok, refused, sessions, unasked,
};
use crate::scratch::{Scratch, column};

fn field(proposals: &[Value], name: &str) -> Vec<String> {
    column(&proposals.into(), name)
}

/// One project's logs, and a check of its proposals of one kind, or of all.
struct Scenario {
    kind: Option<&'static str>,
    logs: Vec<Log>,
    check: fn(Vec<Value>),
}

impl Scenario {
    fn new(kind: Option<&'static str>, logs: Vec<Log>, check: fn(Vec<Value>)) -> Self {
        Self { kind, logs, check }
    }
}

/// The scenarios share one store, since each start of the command takes seconds.
#[test]
fn each_project_gets_what_its_own_history_calls_for() {
    let scenarios = [
        a_lesson_names_the_mistake_the_remedy_and_its_evidence(),
        variants_merge_and_old_evidence_counts_less(),
        lessons_that_no_longer_hold_or_override_a_safeguard_are_left_out(),
        timeouts_and_oversized_reads_are_tuned(),
        a_boundary_is_closed_only_after_several_sessions_and_if_nothing_passes_it(),
        a_boundary_is_shown_both_ways_each_with_its_replay(),
        allow_rules_are_chosen_together_and_ranked_by_what_they_remove(),
        no_rule_allows_a_command_that_is_wrong_or_never_worked(),
        no_invisible_character_reaches_an_instruction(),
    ];
    let scratch = Scratch::new();
    // One person's projects would share their lessons.
    let project = |index: usize| format!("/home/person-{index}/shop");
    for (index, scenario) in scenarios.iter().enumerate() {
        for log in &scenario.logs {
            let file = format!("logs/{}.jsonl", log.session);
            assert_eq!(scratch.read(&file), None, "two sessions have one name");
            scratch.write(&file, log.text().replace(PROJECT, &project(index)));
        }
    }
    scratch.run(&["ingest", "logs"]);
    let all = scratch.json(&["proposals"]);
    for (index, Scenario { kind, check, .. }) in scenarios.into_iter().enumerate() {
        let is_own = |it: &&Value| it["project"] == project(index) && kind.is_none_or(|kind| it["kind"] == kind);
        check(all.as_array().unwrap().iter().filter(is_own).cloned().collect());
    }
}

fn a_lesson_names_the_mistake_the_remedy_and_its_evidence() -> Scenario {
    Scenario::new(Some("teach"), sessions("flag", 3, wrong_flag), |lessons| {
        let [lesson] = &lessons[..] else { panic!("{lessons:?}") };
        assert_eq!(
            lesson["instruction"],
            "`gh pr diff` has no `--stat` option here; use `gh pr diff --name-only` instead."
        );
        assert_eq!(
            (&lesson["files"], &lesson["force"], &lesson["rules"]),
            (&json!(["CLAUDE.md"]), &json!("advises"), &json!([]))
        );
        assert_eq!(
            lesson["saves"],
            json!({ "steps": 3, "seconds": 3, "tokens": 300, "prompts": null, "usd": 0.0225, "usd_low": null, "usd_high": null })
        );
        let example = &lesson["evidence"]["examples"][0];
        assert_eq!(
            (&example["command"], &example["error"]),
            (&json!("gh pr diff 7 --stat"), &json!("unknown flag: --stat"))
        );
    })
}

fn variants_merge_and_old_evidence_counts_less() -> Scenario {
    let wrapper = |log: Log| {
        let script = format!("run {}", log.session);
        log.days_later(120)
            .bash(&format!("wrap bun {script}"), exit("error: unrecognized subcommand 'bun'"))
            .bash(&format!("bun {script}"), ok(""))
    };
    let logs = [sessions("old", 8, wrong_flag), sessions("recent", 3, wrapper)];
    Scenario::new(Some("teach"), logs.concat(), |lessons| {
        let titles = field(&lessons, "title");
        assert_eq!((titles.len(), titles[0].as_str()), (2, "`wrap bun` is not a command here; use `bun` instead"));
    })
}

fn lessons_that_no_longer_hold_or_override_a_safeguard_are_left_out() -> Scenario {
    let ignored = exit("The following paths are ignored by one of your .gitignore files");
    let logs = [
        sessions("outdated", 3, wrong_flag),
        vec![Log::new("upgraded").days_later(3).bash("gh pr diff 9 --stat", ok("1 file"))],
        sessions("forced", 4, |log| log.bash("git add dist", ignored.clone()).bash("git add -f dist", ok(""))),
    ];
    Scenario::new(Some("teach"), logs.concat(), |lessons| {
        assert_eq!(lessons, [Value::Null; 0]);
    })
}

fn timeouts_and_oversized_reads_are_tuned() -> Scenario {
    let patient = json!({ "command": "make e2e", "timeout": 600_000 });
    let logs = [
        sessions("slow", 3, |log| log.bash("make e2e", killed()).call("Bash", patient.clone(), ok("").taking(200))),
        sessions("endless", 3, |log| log.bash("npm run dev", killed())),
        sessions("rarely-slow", 2, |log| log.bash("cargo bench", killed())),
        sessions("large", 3, |log| {
            log.read("data.json", error("File content (30000 tokens) exceeds maximum allowed tokens"))
        }),
        sessions("full", 3, |log| log.bash("git log -p", ok(&"x".repeat(30_000))).compaction("auto")),
        sessions("roomy", 3, |log| log.bash("git diff", ok(&"x".repeat(29_999))).compaction("auto")),
    ];
    Scenario::new(Some("tune"), logs.concat(), |tunings| {
        let mut titles = field(&tunings, "title");
        titles.sort();
        let expected = [
            "`data.json` is very large; search it, or read only the range of lines that you need",
            "`git log` prints enough to crowd the context; narrow or filter its output",
            "`make e2e` outlasts the default time limit; raise it to 5 minutes",
            "`npm run dev` outlasts its time limit here; start it in the background",
        ];
        assert_eq!(titles, expected);
        let binding = tunings.iter().find(|tuning| tuning["force"] == "binds").unwrap();
        assert_eq!(binding["setting"], json!({ "name": "BASH_DEFAULT_TIMEOUT_MS", "value": "300000" }));
    })
}

fn a_boundary_is_closed_only_after_several_sessions_and_if_nothing_passes_it() -> Scenario {
    let logs = [
        sessions("push", 3, |log| log.bash("git push origin main", refused())),
        sessions("rule", 3, |log| log.bash("terraform apply", denied_by_rule())),
        sessions("rarely-refused", 2, |log| log.bash("npm publish", refused())),
        sessions("mixed", 3, |log| log.bash("git commit", refused()).bash("git commit", ok(""))),
    ];
    Scenario::new(Some("close"), logs.concat(), |mut closings| {
        closings.sort_by_key(|closing| closing["title"].to_string());
        let titles =
            ["Do not run `git push`: the user refuses it", "Do not run `terraform apply`: a permission rule denies it"];
        assert_eq!(field(&closings, "title"), titles);
        assert_eq!(field(&closings, "rules"), [r#"["Bash(git push *)"]"#, "[]"]);
        assert!(closings[0]["notes"].to_string().contains("not offered the other way"));
    })
}

fn a_boundary_is_shown_both_ways_each_with_its_replay() -> Scenario {
    let logs = sessions("ungranted", 3, |log| log.bash("npm test", not_granted()));
    Scenario::new(None, logs, |proposals| {
        assert_eq!(field(&proposals, "kind"), ["open", "close"]);
        let (opening, closing) = (&proposals[0], &proposals[1]);
        assert_eq!((&opening["alternative"], &closing["alternative"]), (&closing["id"], &opening["id"]));
        assert_eq!((&opening["rules"], &opening["loosens"]), (&json!(["Bash(npm test)"]), &json!(true)));
        assert_eq!(
            (&opening["replay"]["refusals_allowed"], &closing["replay"]["refusals_allowed"]),
            (&json!(3), &json!(0))
        );
        assert_eq!((&opening["replay"]["asks_after"], &closing["replay"]["asks_after"]), (&json!(0), &json!(0)));
    })
}

fn allow_rules_are_chosen_together_and_ranked_by_what_they_remove() -> Scenario {
    let logs = [
        sessions("pair", 3, |log| log.bash("cargo fmt && cargo clippy", approved())),
        sessions("often", 3, |log| log.times(3, |log, _| log.bash("make lint", approved()).browse(1))),
        sessions("rare", 2, |log| log.bash("make docs", approved())),
        sessions("unasked", 4, |log| log.bash("make bench", unasked())),
        sessions("disliked", 3, |log| log.bash("make reformat", approved()).bash("make reformat", refused())),
    ];
    Scenario::new(Some("open"), logs.concat(), |openings| {
        let mut pair: Vec<String> = serde_json::from_value(openings[1]["rules"].clone()).unwrap();
        pair.sort();
        assert_eq!((openings.len(), &openings[0]["rules"]), (2, &json!(["Bash(make lint)"])));
        assert_eq!(pair, ["Bash(cargo clippy)", "Bash(cargo fmt)"]);
        assert_eq!(
            (&openings[0]["saves"]["prompts"], &openings[0]["replay"]["is_estimate"]),
            (&json!(9), &json!(false))
        );
    })
}

fn no_rule_allows_a_command_that_is_wrong_or_never_worked() -> Scenario {
    let logs = sessions("wrong", 4, |log| {
        log.bash("npm run lnt", exit("npm error Missing script: \"lnt\""))
            .bash("npm run lint", ok(""))
            .bash("npm run bild | tail", ok("npm error Missing script: \"bild\""))
            .bash("make docs", exit("broken"))
    });
    Scenario::new(Some("open"), logs, |openings| {
        assert_eq!(field(&openings, "rules"), [r#"["Bash(npm run lint)"]"#]);
    })
}

fn no_invisible_character_reaches_an_instruction() -> Scenario {
    let logs = sessions("invisible", 3, |log| {
        log.read("SECURITY.md\u{3164}", error("File does not exist.")).read("über.md", error("File does not exist."))
    });
    Scenario::new(Some("teach"), logs, |lessons| {
        assert_eq!(
            field(&lessons, "title"),
            ["`über.md` does not exist; skip it, and correct any note that still points to it"]
        );
    })
}

#[test]
fn a_lesson_that_the_instructions_hold_is_not_proposed() {
    let scratch = Scratch::new();
    let project = scratch.project();
    scratch
        .ingest(sessions("s", 3, |log| wrong_flag(log.cwd(&project)).read("NOTES.md", error("File does not exist."))));
    let lessons = field(&scratch.proposals("teach"), "instruction");
    assert_eq!(lessons.len(), 2);
    scratch.write("project/NOTES.md", "");
    scratch.write("project/AGENTS.md", lessons.iter().find(|lesson| lesson.contains("--stat")).unwrap());
    assert_eq!(scratch.proposals("teach"), [Value::Null; 0]);
}

#[test]
fn unsafe_or_needless_rules_are_never_proposed_and_the_report_says_why() {
    let scratch = Scratch::new();
    scratch.write("project/.claude/settings.local.json", r#"{"permissions": {"ask": ["Bash(make lint)"]}}"#);
    let commands =
        ["bash -c 'make'", "python3 -c 'pass'", "sudo make", "git reset --hard", "git push", "git status", "make lint"];
    let project = scratch.project();
    scratch.ingest(sessions("s", 4, |log| commands.iter().fold(log.cwd(&project), |log, it| log.bash(it, ok("")))));
    let report = scratch.json(&["report"]);
    assert_eq!(report["proposals"], json!([]));
    let reasons = column(&report["incurable_prompts"], "reason").join("\n");
    for reason in ["any program", "destroy", "publish", "ask or deny rule"] {
        assert!(reasons.contains(reason), "{reasons}");
    }
}

#[test]
fn a_script_spares_steps_adds_no_prompt_and_runs_where_its_commands_ran() {
    let scratch = Scratch::new();
    scratch.write("project/.git/HEAD", "ref: refs/heads/main");
    let web = format!("{}/web", scratch.project());
    scratch.write("project/web/Makefile", "");
    let run = |commands: [&'static str; 3], reply: fn() -> Reply| {
        let web = web.clone();
        move |log: Log| commands.iter().fold(log.cwd(&web), |log, it| log.bash(it, reply()))
    };
    let long = "cargo test --workspace --all-features --no-fail-fast --locked -- --test-threads 2";
    let logs = [
        sessions("checks", 5, run(["make fmt", "make lint V=1", "make test"], approved)),
        sessions("unasked", 5, run(["cargo fmt", "cargo clippy", "cargo test"], unasked)),
        sessions("rare", 4, run(["npm run a", "npm run b", "npm run c"], approved)),
        sessions("ships", 5, run(["git add .", "git commit --amend --no-edit", "git push -f"], approved)),
        sessions("long", 5, |log| log.bash(long, approved())),
    ];
    scratch.ingest(logs.concat());
    let scripts = scratch.proposals("promote");
    let [script] = &scripts[..] else { panic!("{scripts:?}") };
    assert_eq!(
        script["script"]["content"],
        "#!/usr/bin/env bash\ncd \"$(dirname \"$0\")/../../web\" &&\nmake fmt &&\nmake lint V=1 &&\nmake test\n"
    );
    let path = script["script"]["path"].as_str().unwrap();
    let expected = format!(
        "To run `make fmt`, then `make lint V=1`, then `make test` in `web`, stopping at the first failure, \
         use `bash {path}` from the project's root."
    );
    assert_eq!(script["instruction"], expected);
}

#[test]
fn prompts_are_counted_only_in_a_mode_that_could_ask_and_their_largest_source_comes_first() {
    let edits = |log: Log| log.times(3, |log, index| log.edit(&format!("{index}.rs"), "new", ok("")));
    let scratch = Scratch::with_logs(sessions("unrecorded", 4, edits));
    assert_eq!(scratch.json(&["rules", "replay"])["asks_before"], 0);
    scratch.ingest(sessions("strict", 2, |log| edits(log.mode("default"))));
    let summary = scratch.stdout(&["report"]);
    assert!(
        summary.contains("(6 estimated prompts): it writes a file; inside the project, the mode acceptEdits"),
        "{summary}"
    );

    let elsewhere = |log: Log| log.cwd("/work/other");
    scratch.ingest(sessions("free", 4, |log| elsewhere(log).mode("bypassPermissions").bash("make a", ok(""))));
    scratch.ingest(sessions("likewise", 3, |log| elsewhere(log).bash("make a", ok(""))));
    assert_eq!(scratch.json(&["rules", "replay", "--project", "other"])["asks_before"], 0);
}
