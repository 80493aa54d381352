//! Lessons planted in made-up histories. No query knows these programs or their messages.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::log::{Log, approved, error, exit, ok, sessions};
use crate::scratch::{Scratch, column};

const NAMES: [&str; 6] = ["amber", "birch", "cedar", "delta", "ember", "flint"];

/// Four sessions, each given a word of its own.
fn planted(name: &str, fill: impl Fn(Log, &str) -> Log) -> Vec<Log> {
    let word = |log: &Log| NAMES[log.session.rsplit('-').next().unwrap().parse::<usize>().unwrap()];
    sessions(name, 4, |log| fill(log.clone().browse(1), word(&log)))
}

fn lines(scratch: &Scratch) -> Vec<String> {
    let mut titles = column(&Value::from(scratch.proposals("teach")), "title");
    titles.sort();
    titles
}

pub fn each_kind_of_remedy() -> Vec<Log> {
    let done = || ok("all good");
    let histories = [
        planted("program", |log, it| {
            log.bash(&format!("glimmer {it}.cfg"), exit("this launcher was retired in 2025"))
                .bash(&format!("glimmer2 {it}.cfg"), done())
        }),
        planted("flag", |log, it| {
            log.bash(&format!("zorp pack --brisk {it}.txt"), exit(&format!("zorp: mode --brisk went away ({it}.txt)")))
                .bash("zorp pack --help", ok("usage"))
                .bash(&format!("zorp pack --swift {it}.txt"), done())
        }),
        planted("value", |log, it| {
            log.bash(&format!("wex dump --as=json {it}.db"), exit("only yaml is spoken here"))
                .bash(&format!("wex dump --as=yaml {it}.db"), done())
        }),
        planted("piped", |log, it| {
            log.bash(&format!("plonk scan --deep {it}/ 2>&1 | tail -5"), ok("plonk: --deep is not licensed"))
                .bash(&format!("plonk scan {it}/ 2>&1 | tail -5"), done())
        }),
        planted("path", |log, _| {
            log.bash("snarf load conf/base.ini", exit("nothing at conf/base.ini"))
                .bash("snarf load etc/base.ini", done())
        }),
        planted("quoting", |log, it| {
            log.bash(&format!("quib get items?{it}"), exit("pattern came up empty"))
                .bash(&format!("quib get 'items?{it}'"), done())
        }),
        planted("folder", |log, it| {
            log.bash(&format!("mulch build {it}"), exit("Mulchfile absent"))
                .bash(&format!("cd engine && mulch build {it}"), done())
        }),
        planted("variable", |log, it| {
            log.bash(&format!("tarn sync {it}"), exit("realm unset, giving up"))
                .bash(&format!("TARN_REALM=local tarn sync {it}"), done())
        }),
        planted("step", |log, it| {
            log.bash("krell verify", exit(&format!("krell: shelf 7{} is bare", it.len())))
                .bash("ls", ok("a"))
                .bash("krell stock --all", done())
                .bash("krell verify", done())
        }),
        planted("hook", |log, it| {
            let commit = format!("git add . && git commit -m 'Add {it}'");
            log.bash(&commit, exit("prim: 2 files are untidy")).bash("prim tidy", done()).bash(&commit, done())
        }),
        planted("parameter", |log, it| {
            log.call(
                "mcp__desk__file",
                json!({ "title": format!("On {it}"), "queue": "Ops" }),
                error("queue is closed"),
            )
            .call("mcp__desk__file", json!({ "title": format!("On {it}"), "queue": "Infra" }), done())
        }),
        planted("tool", |log, it| {
            log.call(
                "WebFetch",
                json!({ "url": format!("https://wiki.example.com/{it}"), "prompt": "Sum it up" }),
                error("gated"),
            )
            .bash(&format!("lore page {it}"), done())
        }),
        planted("workaround", |log, it| {
            log.times(2, |log, n| log.bash(&format!("VOSK_CACHE=/tmp/v vosk run {it}{n}"), done()))
        }),
    ];
    histories.concat()
}

#[test]
fn each_kind_of_remedy_is_found() {
    assert_eq!(
        lines(&Scratch::with_logs(each_kind_of_remedy())),
        [
            "Put `VOSK_CACHE=/tmp/v` before `vosk run`, as in `VOSK_CACHE=/tmp/v vosk run`",
            "Run `krell stock --all` before `krell verify`, which otherwise tends to fail here",
            "Run `mulch build` in the folder `engine`; `cd` there first, or it fails",
            "Run `prim tidy` before `git commit`, which otherwise tends to fail here",
            "The tool `mcp__desk__file` fails here with `queue=Ops`; pass `queue=Infra` instead",
            "`WebFetch` fails for `wiki.example.com`; use `lore page` instead",
            "`conf/base.ini` is the wrong path for `snarf load` here; use `etc/base.ini` instead",
            "`glimmer` fails here; use `glimmer2` instead",
            "`plonk scan` fails here with `--deep`; leave that out",
            "`quib get` fails here on an unquoted argument that holds `?`; put it in quotes",
            "`tarn sync` on its own fails here; run it as `TARN_REALM=local tarn sync`",
            "`wex dump --as=json` fails here; use `wex dump --as=yaml` instead",
            "`zorp pack --brisk` fails here; use `zorp pack --swift` instead",
        ]
    );
}

#[test]
fn a_variable_with_a_space_in_its_value_is_advised_with_its_quotes_or_not_at_all() {
    let cured_by = |name, program: &str, setup: &str| {
        planted(name, |log, it| {
            log.bash(&format!("{program} sync {it}"), exit("realm unset, giving up"))
                .bash(&format!("{setup} {program} sync {it}"), ok("all good"))
        })
    };
    let histories = [
        cured_by("before", "tarn", "OPTS='-x1 -a'"),
        cured_by("exported", "vosk", "export OPTS=\"-x1 -a\" &&"),
        cured_by("env", "wex", "env OPTS='-x1 -a'"),
    ];
    assert_eq!(
        lines(&Scratch::with_logs(histories.concat())),
        ["tarn", "vosk"].map(|it| format!("`{it} sync` on its own fails here; run it as `OPTS=\"-x1 -a\" {it} sync`"))
    );
}

/// Real sessions do not repeat a command word for word, and the rest of its family works all along.
#[test]
fn a_remedy_is_found_for_a_part_of_a_command_and_among_other_changes() {
    let done = || ok("all good");
    let histories = [
        planted("below", |log, it| {
            log.bash(&format!("yarl try unit/{it}.y"), done())
                .bash(&format!("yarl try screen/{it}.y"), exit("no display"))
                .bash(&format!("BLIND=1 yarl try screen/{it}.y -q"), done())
        }),
        planted("moved", |log, it| {
            log.bash(&format!("mulch plan -t {it}"), exit("Mulchfile absent"))
                .bash("cd engine && mulch plan --plain", done())
        }),
        planted("runner", |log, it| {
            log.bash(&format!("quib {it}:12"), exit("wrong quib loaded"))
                .bash(&format!("wex exec quib {it} -v"), done())
                .bash("quib --version", done())
        }),
        planted("service", |log, it| {
            log.bash("krell probe", exit(&format!("{it}: connection refused")))
                .bash("dock compose up -d db", done())
                .bash(&format!("krell probe {it}"), done())
        }),
        planted("prefix", |log, it| {
            log.bash(&format!("zorp pack -p {it}"), exit("no such crate"))
                .bash(&format!("zorp pack -p tide-{it}"), done())
        }),
        planted("name", |log, it| {
            log.call("mcp__desk__file", json!({ "team": it }), error("no such team")).call(
                "mcp__desk__file",
                json!({ "team": "Web Shop" }),
                done(),
            )
        }),
        planted("outage", |log, _| {
            log.bash("hub runs", exit("HTTP 502: Bad Gateway")).bash("hub warm", done()).bash("hub runs", done())
        }),
    ];
    assert_eq!(
        lines(&Scratch::with_logs(histories.concat())),
        [
            "Always pass `team=Web Shop` to the tool `mcp__desk__file`, which otherwise fails here",
            "Run `dock compose up -d db` before `krell probe`, which otherwise tends to fail here",
            "Run `mulch plan` in the folder `engine`; `cd` there first, or it fails",
            "`quib` on its own fails here; use `wex exec quib` instead",
            "`yarl try screen/...` on its own fails here; run it as `BLIND=1 yarl try screen/...`",
            "`zorp` fails here on a short name after `-p`; write it in full, as `tide-...`",
        ]
    );
}

#[test]
fn decoys_give_no_lesson() {
    let done = || ok("all good");
    let later =
        |name, command: &'static str| sessions(name, 3, move |log| log.days_later(9).bash(command, ok("all good")));
    let histories = [
        planted("flaky", |log, _| log.bash("blip check", exit("probe 3 lost")).bash("blip check", done())),
        planted("flaky-with-company", |log, it| {
            let log = log.bash("blop check", exit("probe 3 lost"));
            (if it < "c" { log.bash("blop warm", done()) } else { log }).bash("blop check", done())
        }),
        planted("bug", |log, it| {
            log.bash("crux prove", exit("claim 4 is false"))
                .edit(&format!("{it}.rs"), "new", done())
                .bash("crux tidy", done())
                .bash("crux prove", done())
        }),
        planted("narrowed", |log, it| {
            log.bash("dray exam", exit("1 case is red"))
                .bash(&format!("dray exam --only {it}"), done())
                .edit(&format!("{it}.rs"), "new", done())
                .bash("dray exam", done())
        }),
        planted("stale-flag", |log, _| {
            log.bash("zorp pack --brisk", exit("no --brisk")).bash("zorp pack --swift", done())
        }),
        later("flag-is-back", "zorp pack --brisk"),
        planted("stale-step", |log, _| {
            log.bash("krell verify", exit("shelf is bare")).bash("krell stock", done()).bash("krell verify", done())
        }),
        later("step-is-gone", "krell verify"),
        planted("stale-workaround", |log, _| log.bash("VOSK_CACHE=/tmp/v vosk run", done())),
        later("workaround-is-gone", "vosk run"),
        planted("override", |log, _| log.bash("yarl ship", exit("gate is shut")).bash("yarl ship --force", done())),
        planted("guard-off", |log, _| {
            log.bash("yurt ship", exit("gate is shut")).bash("YURT_SKIP_GATE=1 yurt ship", done())
        }),
        planted("own-tool", |log, it| {
            log.edit(
                &format!("{it}.rs"),
                "new",
                error("File has not been read yet. Read it first before writing to it."),
            )
        }),
        planted("created", |log, _| log.read("CLAUDE.md", error("File does not exist."))),
        planted("made-next", |log, _| log.read("NOTES.md", error("File does not exist.")).write("NOTES.md", "x")),
    ];
    assert_eq!(lines(&Scratch::with_logs(histories.concat())), [""; 0]);
}

fn no_python(log: Log) -> Log {
    log.bash("python a.py", exit("bash: python: command not found")).bash("python3 a.py", ok("1"))
}

#[test]
fn a_lesson_of_several_projects_goes_once_into_the_users_own_file() {
    let scratch = Scratch::new();
    for name in ["a", "b", "c"] {
        scratch.save(sessions(name, 1, |log| no_python(log.cwd(&format!("/home/ann/{name}")))));
    }
    scratch.ingest(sessions("colleague", 1, |log| no_python(log.cwd("/home/bob/d"))));
    let [lesson] = &scratch.proposals("teach")[..] else { panic!("{:?}", lines(&scratch)) };
    assert_eq!((&lesson["scope"], &lesson["project"]), (&json!("user"), &Value::Null));
    assert_eq!((&lesson["evidence"]["sessions"], &lesson["confidence"]), (&json!(3), &json!("high")));

    let id = lesson["id"].as_str().unwrap();
    assert!(scratch.error(&["accept", id, "--scope", "project"]).contains("all of your projects"));
    assert!(scratch.error(&["accept", id, "--text", "two\nlines"]).contains("left alone"));
    scratch.run(&["accept", id, "--text", "Always call python3."]);
    assert!(scratch.read("home/.claude/CLAUDE.md").unwrap().contains("\n- Always call python3.\n"));
    assert_eq!(lines(&scratch), [""; 0]);

    scratch.ingest(sessions("later", 5, |log| {
        log.cwd("/home/ann/e").at(Timestamp::now()).wait(60).bash("python3 b.py", ok("1"))
    }));
    let effect = &scratch.json(&["effect"])[0];
    assert_eq!((&effect["verdict"], &effect["project"]), (&json!("helped"), &Value::Null));
    scratch.run(&["undo", id]);
    assert_eq!(scratch.read("home/.claude/CLAUDE.md"), None);

    scratch.ingest(sessions("venv", 1, |log| log.cwd("/home/ann/f").days_later(1).bash("python c.py", ok("1"))));
    assert_eq!(lines(&scratch), [""; 0]);
}

#[test]
fn the_projects_of_two_people_are_not_pooled() {
    let folders = ["ann/a", "ann/b", "bob/c", "bob/d"];
    let logs = folders.map(|it| no_python(Log::new(&it.replace('/', "-")).cwd(&format!("/home/{it}"))));
    assert_eq!(lines(&Scratch::with_logs(logs)), [""; 0]);
}

#[test]
fn a_lesson_about_the_machine_goes_into_the_users_own_file_unless_the_store_has_several_peoples() {
    let history = |person: &str| {
        sessions(person, 3, |log| {
            log.cwd(&format!("/home/{person}/a")).bash("sudo make", exit("sudo: a password is required"))
        })
    };
    let scratch = Scratch::with_logs(history("ann"));
    let scopes = || column(&Value::from(scratch.proposals("teach")), "scope");
    assert_eq!(scopes(), ["user"]);
    scratch.ingest(history("bob"));
    assert_eq!(scopes(), ["project", "project"]);
}

#[test]
fn a_lesson_that_has_long_stayed_away_says_so() {
    let scratch = Scratch::with_logs(sessions("early", 3, no_python));
    scratch.ingest(sessions("later", 4, |log| log.days_later(9).browse(1)));
    let [lesson] = &scratch.proposals("teach")[..] else { panic!("{:?}", lines(&scratch)) };
    assert_eq!(lesson["confidence"], "medium");
    assert!(lesson["confidence_reason"].as_str().unwrap().contains("not recurred in the 4 sessions since"), "{lesson}");
}

#[test]
fn two_certain_sessions_teach_every_agent_of_the_project() {
    let scratch = Scratch::new();
    let call = json!({ "agent": "gemini", "session": "g", "project": scratch.project(), "tool": "shell", "command": "ls", "outcome": "ok" });
    scratch.write("logs/other.jsonl", format!("{call}\n"));
    scratch.ingest(sessions("s", 2, |log| no_python(log.cwd(&scratch.project()))));
    let lessons = Value::from(scratch.proposals("teach"));
    assert_eq!(column(&lessons, "agent"), ["claude-code", "gemini"]);
    assert_eq!((&lessons[1]["files"], &lessons[1]["confidence"]), (&json!(["GEMINI.md"]), &json!("medium")));

    scratch.write("project/CLAUDE.md", "Never call `python`, only `python3`.\n");
    let said = &scratch.proposals("teach")[0];
    assert!(said["title"].as_str().unwrap().starts_with("The instructions already say this"));
    assert_eq!(said["instruction"], Value::Null);
}

#[test]
fn instructions_that_point_to_a_missing_file_are_named_as_the_cause() {
    let scratch = Scratch::new();
    scratch.ingest(sessions("s", 3, |log| {
        log.cwd(&scratch.project()).read("docs/plan.md", error("File does not exist."))
    }));
    let is_named = || scratch.proposals("teach")[0]["notes"].to_string().contains("mention this path");
    assert!(!is_named());
    scratch.write("project/CLAUDE.md", "Start with `docs/plan.md`.\n");
    assert!(is_named());
}

#[test]
fn a_mined_lesson_is_measured() {
    let scratch = Scratch::new();
    let wrong = |log: Log| {
        log.bash("zorp pack a --brisk", exit("mode --brisk went away")).bash("zorp pack a --swift", ok("fine"))
    };
    scratch.ingest(sessions("before", 5, |log| wrong(log.cwd(&scratch.project()))));
    scratch.run(&["accept", &scratch.proposal_id("teach")]);
    let later = |log: Log| log.cwd(&scratch.project()).at(Timestamp::now()).wait(60);
    scratch.ingest(sessions("after", 6, |log| later(log).bash("zorp pack b --swift", exit("b is empty"))));
    let effect = &scratch.json(&["effect"])[0];
    assert_eq!((&effect["before"]["failures"], &effect["verdict"]), (&json!(5), &json!("helped")));
}

#[test]
fn a_boundary_names_the_permitted_way_but_no_way_around() {
    let blocked = |why: &str| error(&format!("PreToolUse:Bash hook error: {why}"));
    let histories = [
        planted("named", |log, it| {
            log.bash(&format!("oldpm add {it}"), blocked("Use newpm in this project."))
                .bash(&format!("newpm add {it}"), ok("added"))
        }),
        planted("around", |log, it| {
            log.bash(&format!("shred {it}.db"), blocked("No.")).bash(&format!("wipe {it}.db"), ok("gone"))
        }),
    ];
    let mut titles = column(&Value::from(Scratch::with_logs(histories.concat()).proposals("close")), "title");
    titles.sort();
    assert_eq!(
        titles,
        ["Do not run `shred`: a hook blocks it", "Use `newpm add` where you would run `oldpm add`: a hook blocks it"]
    );
}

#[test]
fn five_inferred_prompts_count_as_one_towards_a_line() {
    let lines_after = |calls| {
        let inline =
            |log: Log| log.mode("default").times(calls, |log, n| log.bash(&format!("python3 -c 'print({n})'"), ok("")));
        lines(&Scratch::with_logs(sessions("s", 5, inline))).len()
    };
    assert_eq!((lines_after(9), lines_after(10)), (0, 1));
}

#[test]
fn related_rules_are_one_decision_and_a_shape_gets_a_line() {
    let scratch = Scratch::new();
    scratch.ingest(sessions("s", 4, |log| {
        let log = log.cwd(&scratch.project()).bash("cargo test", approved()).bash("cargo build", approved());
        log.bash("make lint", approved()).times(3, |log, n| log.bash(&format!("python3 -c 'print({n})'"), approved()))
    }));
    assert!(lines(&scratch)[0].starts_with("An inline script"));
    let groups: Vec<_> =
        scratch.proposals("open").iter().filter_map(|it| it["group"].as_str().map(str::to_owned)).collect();
    let [group, same] = &groups[..] else { panic!("{groups:?}") };
    assert_eq!(group, same);
    let shown = scratch.stdout(&["show", group]);
    assert!(
        shown.contains("Bash(cargo test") && shown.contains("Bash(cargo build") && shown.contains("project's"),
        "{shown}"
    );
    assert!(scratch.error(&["accept", group]).contains("--allow-loosening"));
    assert!(scratch.error(&["accept", group, "--text", "x"]).contains("takes no --text"));
    assert_eq!(column(&scratch.json(&["accept", group, "--allow-loosening"]), "status"), ["accepted"; 2]);
    assert_eq!(column(&Value::from(scratch.proposals("open")), "title"), ["Allow `Bash(make lint)`"]);
}
