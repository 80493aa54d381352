//! What is kept between commands changes no answer.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::Value;

use crate::history::{wrong_flag, wrong_flag_sessions};
use crate::log::{Log, approved, error, exit, killed, ok, refused};
use crate::patience::InTime;
use crate::scratch::{Scratch, column, copy_folder, files, text};

const CONFIG: &str = "home/.config/failstream/failstream.toml";

/// The answer of a copy of the store that has no place for a cache, so that every query runs on all stored rows at once.
fn without_cache(scratch: &Scratch, args: &[&str]) -> Value {
    copy_folder(&scratch.path("store"), &scratch.path("plain"));
    let _ = fs::remove_dir_all(scratch.path("plain/cache"));
    scratch.write("plain/cache", "");
    let mut command = scratch.command(&[args, &["--format=json", "--store=plain"]].concat());
    let output = command.env("TMPDIR", scratch.path("nowhere")).output_in_time();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", text(&output.stderr)))
}

/// The tables that a command computed.
fn computed(scratch: &Scratch, args: &[&str]) -> Vec<String> {
    let output = scratch.command(args).env("FAILSTREAM_TIMINGS", "1").output_in_time();
    assert!(output.status.success(), "{}", text(&output.stderr));
    text(&output.stderr).lines().filter_map(|line| Some(line.split_once(" ms ")?.1.to_owned())).collect()
}

fn work(random: &mut Rng, log: Log) -> Log {
    (0..random.usize(3..7)).fold(log.prompt("go"), |log, _| match random.u8(..8) {
        0 | 1 => wrong_flag(log),
        2 => log.bash("git push", refused()).bash("bash -c 'git push'", ok("")),
        3 => log.times(3, |log, _| log.bash("make", exit("no rule"))),
        4 => log.bash("make e2e", killed()),
        5 => log.bash("npm test", approved()),
        6 => log.edit("src/a.rs", "new", ok("")).reply(),
        _ => log.read("NOTES.md", error("File does not exist.")).compaction("auto"),
    })
}

/// A fork repeats its parent's records, ids and times included, in a session of its own.
fn fork(parent: &Log, name: &str) -> Log {
    let mut copy = parent.clone();
    name.clone_into(&mut copy.session);
    copy.records.iter_mut().for_each(|record| record["sessionId"] = name.into());
    copy
}

#[test]
fn any_order_of_changes_and_kills_gives_the_answers_of_a_store_without_a_cache() {
    let seed = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
    let (mut random, scratch) = (Rng::with_seed(seed), Scratch::new());
    let projects = [scratch.project(), "/work/other".to_owned()];
    let session = |random: &mut Rng, index: usize| {
        work(
            &mut random.fork(),
            Log::new(&format!("session-{index}")).cwd(&projects[index % 2]).days_later(index as i64),
        )
    };
    let mut logs: Vec<Log> = (0..10).map(|index| session(&mut random, index)).collect();
    scratch.ingest(logs.clone());
    let start = Instant::now();
    let first = scratch.json(&["report"]);
    let whole_run = start.elapsed();
    assert!(first["proposals"].as_array().unwrap().len() > 3 && first["findings"].as_array().unwrap().len() > 10);

    let mut changes = ["add", "grow", "fork", "forget", "threshold", "kill", "damage", "accept", "settings", "compact"];
    random.shuffle(&mut changes);
    let mut report = first;
    for (round, changes) in changes.chunks(2).enumerate() {
        for &change in changes {
            let index = random.usize(..logs.len());
            match change {
                "add" => logs.push(session(&mut random, 10 + round)),
                "grow" => logs[index] = work(&mut random, logs[index].clone()),
                // Its start ties with its parent's, and the earlier end decides who owns the copied calls.
                "fork" => {
                    logs.push(fork(&logs[index], "a-fork"));
                    logs[index] = work(&mut random, logs[index].clone());
                }
                "forget" => drop(scratch.run(&["forget", &logs.remove(index).session])),
                "threshold" => {
                    let name = ["loop.failing.min_repeats", "recurrences.min_sessions"][random.usize(..2)];
                    scratch.write(CONFIG, format!("[thresholds]\n{name} = 4\n"));
                }
                "kill" => {
                    scratch.ingest([session(&mut random, 20)]);
                    let mut child = scratch.command(&["report"]).stdout(Stdio::null()).spawn().unwrap();
                    std::thread::sleep(whole_run.mul_f64(random.f64() * 0.8).min(Duration::from_secs(20)));
                    child.kill().and_then(|()| child.wait()).unwrap();
                }
                "damage" => {
                    let kept = files(&scratch.path("store/cache"));
                    for file in random.choose_multiple(kept, 4) {
                        let bytes = fs::read(&file).unwrap();
                        fs::write(&file, &bytes[..bytes.len() / 2]).unwrap();
                    }
                }
                "accept" => {
                    let mut proposals = report["proposals"].as_array().unwrap().iter();
                    let own = proposals.find(|it| it["project"] == projects[0] && it["loosens"] == false).unwrap();
                    // An earlier change of this round may have taken its evidence away.
                    scratch.command(&["accept", own["id"].as_str().unwrap()]).output_in_time();
                }
                "settings" => {
                    scratch.write("project/.claude/settings.json", r#"{"permissions": {"ask": ["Bash(npm test)"]}}"#)
                }
                _ => drop(scratch.run(&["compact"])),
            }
            scratch.ingest(logs.clone());
        }
        report = scratch.json(&["report"]);
        assert_eq!(report, without_cache(&scratch, &["report"]), "seed {seed}, after {changes:?}");
    }
    // The time cuts through a session, and the project may part a fork from its parent.
    let filtered = ["report", "--since=2026-06-03T09:00:09Z", "--project=other"];
    assert_eq!(scratch.json(&filtered), without_cache(&scratch, &filtered), "seed {seed}");
    assert_eq!(computed(&scratch, &["findings"]).iter().filter(|it| *it == "call_facts").count(), 0);
}

#[test]
fn only_what_changed_is_computed_again_and_forget_erases_it() {
    let scratch = Scratch::new();
    scratch.ingest(wrong_flag_sessions(&scratch.project(), 3));
    let has = |tables: &[String], name: &str| tables.iter().any(|it| it == name);
    assert!(has(&computed(&scratch, &["proposals"]), "call_facts"));
    let id = scratch.proposal_id("teach");
    for args in [&["proposals"][..], &["show", &id], &["accept", "--dry-run", &id]] {
        assert_eq!(computed(&scratch, args), [""; 0], "{args:?}");
    }

    scratch.write(CONFIG, "[thresholds]\nrecurrences.min_sessions = 2\n");
    let tables = computed(&scratch, &["findings"]);
    assert!(has(&tables, "recurrences") && !has(&tables, "call_facts"), "{tables:?}");

    scratch.write("store/cache/notes.txt", "mine");
    scratch.run(&["forget", "--project", "project"]);
    let left: Vec<_> =
        files(&scratch.path("store/cache")).iter().map(|it| it.file_name().unwrap().to_owned()).collect();
    assert_eq!(left, ["lock.kept", "notes.txt"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_or_a_store_that_cannot_be_written_still_answers() {
    let scratch = Scratch::with_logs(wrong_flag_sessions("/work/shop", 3));
    let no_room = ["/bin/sh", "-c", r#"trap '' XFSZ; ulimit -f 0; exec "$0" "$@""#];
    let output = scratch.wrapped(&no_room, &["proposals", "--format=json"]).output_in_time();
    assert!(text(&output.stderr).contains("cannot keep results for the next command"), "{}", text(&output.stderr));
    let expected: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(column(&expected, "kind").contains(&"teach".to_owned()));

    // Root may write to any folder, but not through a file.
    fs::remove_dir_all(scratch.path("store/cache")).unwrap();
    scratch.write("store/cache", "");
    fs::create_dir(scratch.path("temporary")).unwrap();
    let output =
        scratch.command(&["proposals", "--format=json"]).env("TMPDIR", scratch.path("temporary")).output_in_time();
    assert_eq!(
        (serde_json::from_slice::<Value>(&output.stdout).unwrap(), text(&output.stderr)),
        (expected, String::new())
    );
    assert_eq!(fs::read_dir(scratch.path("temporary")).unwrap().count(), 0);
}
