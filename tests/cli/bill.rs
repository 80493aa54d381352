//! The bill, and the proposals that lower it.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::log::{Log, exit, ok, sessions};
use crate::scratch::{Scratch, column};

fn total(rows: &Value) -> f64 {
    rows.as_array().unwrap().iter().filter_map(|row| row["usd"].as_f64()).sum()
}

fn request(log: Log, model: &str, usage: Value) -> Log {
    let message = json!({ "id": format!("m{}", log.records.len()), "model": model, "content": [], "usage": usage });
    log.record(json!({ "type": "assistant", "message": message }))
}

#[test]
fn each_request_is_priced_once_and_a_model_without_a_price_is_named() {
    let million = 1_000_000;
    let advisor =
        json!({ "type": "advisor_message", "model": "claude-fable-5", "input_tokens": million, "output_tokens": 0 });
    let usage = json!({
        "input_tokens": 0, "output_tokens": 0, "cache_creation_input_tokens": 2 * million,
        "cache_creation": { "ephemeral_1h_input_tokens": million }, "iterations": [advisor],
    });
    let log = request(Log::new("s"), "claude-haiku-4-5-20251001", usage);
    let mut log = request(log, "house-model", json!({ "input_tokens": million, "output_tokens": million }));
    log.records.extend(log.records.clone());
    let scratch = Scratch::new();
    scratch.save([log.record(json!({ "type": "cost-state", "totalCostUSD": 32.5 }))]);
    scratch.run(&["ingest", "logs", "--tag", "team=core"]);

    let models = scratch.json(&["bill", "--by", "model"]);
    assert_eq!(column(&models, "key"), ["claude-fable-5", "claude-haiku-4-5-20251001", "house-model"]);
    assert_eq!([0, 1, 2].map(|row| models[row]["usd"].as_f64()), [Some(10.0), Some(3.25), None]);
    assert!(scratch.stdout(&["bill"]).contains("1 request, of `house-model`"));
    assert_eq!(column(&scratch.json(&["bill", "--by", "tag:team"]), "key"), ["core"]);
    assert!(scratch.error(&["bill", "--by", "colour"]).contains("tag:KEY"));

    let configure = |text: &str| scratch.write("home/.config/failstream/failstream.toml", text);
    configure("[prices.House-Model]\ninput = 1\noutput = 2");
    assert_eq!(total(&scratch.json(&["bill", "--by", "day"])), 16.25);
    assert!(scratch.stdout(&["bill"]).contains("own total is $32.50, and this one $16.25, which is 50%"));
    configure("[prices.other]\ninput = 1");
    assert!(scratch.error(&["bill"]).contains("needs `input` and `output`"));
}

/// Its context grows by `growth` tokens in each of 60 steps.
pub fn growing(log: Log, growth: u64) -> Log {
    log.times(60, |log, step| {
        log.context(20_000 + growth * step as u64).read(&format!("f{step}.rs"), ok(&"x".repeat(600)))
    })
}

#[test]
fn causes_add_up_and_a_trim_is_replayed_accepted_and_measured() {
    let scratch = Scratch::new();
    let work = |log: Log| {
        growing(log.cwd(&scratch.project()), 4000).bash("make", exit("no")).times(150, |log, _| log.browse(1))
    };
    scratch.ingest(sessions("long", 4, work));
    let causes = scratch.json(&["bill", "--by", "cause"]);
    assert!((total(&causes) - total(&scratch.json(&["bill"]))).abs() < 1e-5);
    for cause in ["preamble", "tool_output", "conversation", "failures", "output"] {
        assert!(column(&causes, "key").contains(&cause.to_owned()), "{causes}");
    }
    assert!(scratch.stdout(&["show", "long-0"]).contains("20,000 tokens at first, and 256,000 at most"));

    let trim = &scratch.proposals("trim")[0];
    assert_eq!(trim["setting"]["name"], "CLAUDE_CODE_AUTO_COMPACT_WINDOW");
    let [low, usual, high] = ["usd_low", "usd", "usd_high"].map(|name| trim["saves"][name].as_f64().unwrap());
    assert!(0.0 < low && low < usual && usual < high && high < total(&causes), "{trim}");
    scratch.run(&["accept", trim["id"].as_str().unwrap()]);
    assert!(scratch.read("project/.claude/settings.local.json").unwrap().contains("AUTO_COMPACT_WINDOW"));

    scratch.ingest(sessions("short", 4, |log| growing(log.cwd(&scratch.project()).at(Timestamp::now()).wait(60), 500)));
    let effect = &scratch.json(&["effect"])[0];
    assert_eq!(effect["verdict"], "helped");
    assert!(effect["usd_per_request"]["high"].as_f64().unwrap() < 0.0);
    assert_eq!(effect["notes"][0], "Failed calls did not measurably rise.");
}

#[test]
fn long_instructions_are_priced_for_the_person_to_shorten() {
    let scratch = Scratch::new();
    scratch.ingest(sessions("s", 5, |log| log.cwd(&scratch.project()).browse(3)));
    assert!(scratch.proposals("trim").is_empty());
    scratch.write("project/CLAUDE.md", "word ".repeat(8000));
    let trim = &scratch.proposals("trim")[0];
    assert!(
        trim["title"].as_str().unwrap().starts_with("Shorten `CLAUDE.md`") && trim["saves"]["usd"].as_f64() > Some(0.0)
    );
    assert!(scratch.error(&["accept", trim["id"].as_str().unwrap()]).contains("changes no file"));
}

#[test]
fn only_the_persons_own_unused_skills_are_hidden() {
    let scratch = Scratch::new();
    let entry = |name| format!("- {name}: {}", "Does a chore. ".repeat(50));
    let content = ["idle", "mine", "used", "bundled", "plugin:skill"].map(entry).join("\n");
    let listing = json!({ "type": "attachment", "attachment": { "type": "skill_listing", "content": content } });
    scratch.ingest(sessions("s", 5, |log| {
        log.cwd(&scratch.project()).record(listing.clone()).call("Skill", json!({ "skill": "used" }), ok("")).browse(2)
    }));
    for folder in ["project/.claude/skills/idle", "project/.claude/skills/used", "home/.claude/skills/mine"] {
        scratch.write(&format!("{folder}/SKILL.md"), "");
    }
    let trim = &scratch.proposals("trim")[0];
    assert_eq!((&trim["hidden_skills"], &trim["force"]), (&json!(["idle", "mine"]), &json!("binds")));
    let (file, own) = ("project/.claude/settings.local.json", r#"{"skillOverrides": {"other": "off"}}"#);
    scratch.write(file, own);
    scratch.run(&["accept", trim["id"].as_str().unwrap()]);
    scratch.write(file, scratch.read(file).unwrap().replace("other", "edited"));
    assert!(scratch.read(file).unwrap().contains(r#""mine": "user-invocable-only""#));
    scratch.run(&["undo", trim["id"].as_str().unwrap()]);
    assert_eq!(scratch.read(file).unwrap(), own.replace("other", "edited"));
}

/// A session that pays for its whole context again.
pub fn pausing(log: Log) -> Log {
    let mut log =
        log.context(30_000).times(9, |log, n| log.bash(&format!("ls {n}"), ok(""))).wait(900).bash("ls", ok(""));
    let after_pause = log.records.len() - 2;
    log.records[after_pause]["message"]["usage"] = json!({ "input_tokens": 30_000, "output_tokens": 1 });
    log
}

#[test]
fn advice_about_pauses_is_given_once_for_all_projects() {
    let scratch =
        Scratch::with_logs(["a", "b"].map(|it| sessions(it, 3, |log| pausing(log.cwd(&format!("/{it}"))))).concat());
    let [advice] = &scratch.proposals("trim")[..] else { panic!("{:?}", scratch.proposals("trim")) };
    assert_eq!((&advice["scope"], &advice["evidence"]["sessions"]), (&json!("user"), &json!(6)));
    let alone = &scratch.json(&["proposals", "--project", "/a"])[0];
    assert_eq!(advice["saves"]["usd_high"], 2.0 * alone["saves"]["usd_high"].as_f64().unwrap());
    scratch.run(&["reject", advice["id"].as_str().unwrap()]);
    assert_eq!(scratch.proposals("trim").len(), 0);
}

#[test]
fn a_trim_shows_calls_that_worked_since_it_is_about_no_failure() {
    let work = |log: Log| growing(log, 4000).times(150, |log, _| log.browse(1)).context(300_000);
    let ending = |name, reply: fn(&str) -> _| sessions(name, 3, |log| work(log).bash("make", reply("at the end")));
    let scratch = Scratch::with_logs([ending("failed", exit), ending("worked", ok)].concat());
    assert_eq!(column(&scratch.proposals("trim")[0]["evidence"]["examples"], "outcome"), ["ok"; 3]);
}
