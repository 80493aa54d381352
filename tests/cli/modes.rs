//! `modes`: stretches, profiles and the controller.

use serde_json::json;

use crate::audits::failed_test;
use crate::log::{Log, denied_by_rule, exit, killed, ok};
use crate::scratch::Scratch;

#[test]
fn stretches_get_the_mode_of_what_they_touched() {
    let turns: [fn(Log) -> Log; 6] = [
        |log| log.browse(12),
        |log| log.browse(1).bash("./demo", exit("no")),
        |log| log.edit("checks/a.rs", "b", ok("")).bash("cargo test", ok("")),
        |log| log.bash("echo a > src/a.rs", ok("")),
        |log| log.edit("checks/a.rs", "b", ok("")).edit("src/a.rs", "b", ok("")),
        |log| log.bash("git commit -am a", ok("")),
    ];
    let scratch = Scratch::with_logs([turns.iter().fold(Log::new("s"), |log, turn| turn(log.prompt("Next")))]);
    scratch.write("home/.config/failstream/failstream.toml", "[paths]\ntests = ['/checks/']");
    assert_eq!(
        scratch.rows("SELECT mode, calls FROM stretches ORDER BY stretch"),
        ["review 12", "debug 2", "test_development 2", "implementation 1", "mixed 2", "other 1"]
    );
    let debug = &scratch.json(&["modes"])[1];
    assert_eq!(
        [&debug["seconds"], &debug["failed_calls"]["part"], &debug["next"]],
        [&json!(4), &json!(1), &json!({ "test_development": 1 })]
    );
    scratch.write("home/.config/failstream/failstream.toml", "[paths]\ntests = [\"a' OR (\"]");
    assert!(scratch.error(&["modes", "--emit", "review"]).contains("no pattern for tests"));
}

#[test]
fn a_profile_denies_what_its_mode_forbids() {
    let scratch = Scratch::new();
    let files = ["src/a.go", "src/a_test.go", "pkg/tests/data/b.go", "README.md"];
    for (mode, denied) in [
        ("review", [true, true, true, true]),
        ("implementation", [false, true, true, false]),
        ("test-development", [true, false, false, false]),
    ] {
        scratch.write("profile.json", scratch.stdout(&["modes", "--emit", mode]));
        let is_denied = |file| {
            let input = json!({ "file_path": format!("{}/{file}", scratch.project()) }).to_string();
            let check = [
                "rules",
                "check",
                "--project",
                "project",
                "--settings",
                "profile.json",
                "--tool",
                "Write",
                "--input",
                &input,
            ];
            scratch.json(&check)["decision"] == "deny"
        };
        assert_eq!(files.map(is_denied), denied, "{mode}");
    }
}

fn one_of_each() -> Vec<Log> {
    let numbered = |name, count, reply: fn() -> _| {
        Log::new(name).times(count, |log, index| log.bash(&format!("./job {index}"), reply()))
    };
    vec![
        Log::new("debug")
            .edit("a.go", "b", ok(""))
            .bash("go test", failed_test())
            .edit("a.go", "c", ok(""))
            .bash("go test", ok("")),
        numbered("tighten", 16, denied_by_rule),
        Log::new("plan").times(4, |log, _| log.bash("make", exit("no"))).prompt("Stop").browse(5),
        numbered("change_approach", 4, killed).browse(5),
        Log::new("compact").browse(1).context(160_000).browse(2),
        numbered("replan", 22, || exit("no")),
        Log::new("stop").times(5, |log, index| log.browse(20).bash(&format!("./job {index}"), exit("no"))),
        Log::new("suggest_loosening").browse(31),
    ]
}

#[test]
fn each_rule_of_the_controller_fires_once_and_is_judged_by_what_followed() {
    let trials = Scratch::with_logs(one_of_each()).json(&["modes", "--replay"]);
    let configured = trials.as_array().unwrap().iter().filter(|it| it["is_configured"] == true);
    assert_eq!(configured.map(|it| it["firings"].as_u64().unwrap()).collect::<Vec<_>>(), [1; 8]);
    let of = |rule: &str| trials.as_array().unwrap().iter().find(|it| it["rule"] == rule).unwrap();
    assert_eq!(["debug", "plan", "change_approach"].map(|rule| &of(rule)["recovered"]["part"]), [1, 0, 1]);
    assert_eq!(
        [&of("change_approach")["wasted_after"]["part"], &of("change_approach")["wasted_after"]["whole"]],
        [1, 6]
    );
    assert_eq!(of("debug")["handoff"]["failed"], json!(["--- FAIL: TestA (0.00s) (Bash go test)"]));
    assert_eq!(of("suggest_loosening")["advice"], "suggest_only");
}

#[test]
fn a_rule_is_worth_running_where_the_agent_stays_stuck() {
    let session = |index: usize| {
        let log = Log::new(&format!("s{index}")).browse(12).edit("a.go", "b", ok("")).bash("go test", failed_test());
        log.bash("go test", ok("")).prompt("Next").times(5, |log, _| log.bash("make", exit("no")))
    };
    let trials = Scratch::with_logs((0..12).map(session)).json(&["modes", "--replay"]);
    let advice =
        |rule: &str| trials.as_array().unwrap().iter().find(|it| it["rule"] == rule).unwrap()["advice"].clone();
    assert_eq!(["plan", "debug", "stop"].map(advice), ["run_live", "no_need_shown", "not_enough_data"]);
}
