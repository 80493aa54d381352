//! `taxonomy`, on histories in which the truth is known.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::log::{Log, error, exit, killed, ok, refused, sessions};
use crate::scratch::{Scratch, column};

/// A plain log of `runs` sessions in a project. `step` gives each of their calls a command and an exit code.
fn history(project: &str, runs: usize, steps: usize, mut step: impl FnMut(usize, usize) -> (String, bool)) -> String {
    let calls = (0..runs).flat_map(|run| (0..steps).map(move |index| (run, index)));
    let row = |(run, index)| {
        let (command, fails) = step(run, index);
        let row = json!({
            "session_id": format!("{project}-{run}"), "project": project, "tool": "bash", "command": command,
            "exit_code": u8::from(fails), "output": command,
        });
        format!("{row}\n")
    };
    calls.map(row).collect()
}

fn with_history(text: String) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("logs/calls.jsonl", text);
    scratch.run(&["ingest", "logs"]);
    scratch
}

fn row<'a>(rows: &'a Value, fields: &[(&str, &str)]) -> &'a Value {
    let is_wanted = |row: &&Value| fields.iter().all(|(name, value)| row[name] == *value);
    rows.as_array().unwrap().iter().find(is_wanted).unwrap_or_else(|| panic!("no {fields:?} in {rows}"))
}

#[test]
fn what_is_planted_is_supported_and_what_is_random_is_not() {
    let mut random = Rng::with_seed(1);
    let scratch = with_history(
        [
            history("loops", 30, 24, |run, step| match (run % 2, step) {
                (0, 10..13) => ("make".to_owned(), true),
                _ => (format!("touch {step}"), false),
            }),
            history("decays", 30, 40, |_, step| {
                (format!("job {step}"), random.f64() < if step < 20 { 0.05 } else { 0.7 })
            }),
            history("drifts", 60, 30, |_, step| {
                (format!("job {step}"), random.f64() < if step < 15 { 0.1 } else { 0.2 })
            }),
            history("random", 30, 30, |_, _| (format!("cat {}", random.u8(..8)), false)),
            history("small", 5, 3, |_, _| ("make".to_owned(), true)),
        ]
        .concat(),
    );
    let study = scratch.json(&["taxonomy", "--by", "project", "--shuffles", "19", "--out", "study.md"]);
    for (group, category, verdict) in [
        ("loops", "loop", "supported"),
        ("decays", "decay", "supported"),
        // No single session stands out, but the table of rates shows it, and the verdict must agree.
        ("drifts", "decay", "supported"),
        ("random", "loop", "no_better_than_chance"),
        ("small", "loop", "not_enough_data"),
        ("loops", "context", "not_enough_data"),
    ] {
        assert_eq!(row(&study["verdicts"], &[("group", group), ("category", category)])["verdict"], verdict, "{group}");
    }
    let decay = [("group", "decays"), ("definition", "errors"), ("within", "session_and_tool")];
    assert_eq!(row(&study["decay"], &decay)["trend"], "rises");
    let moved = row(&study["sensitivity"], &[("group", "loops"), ("threshold", "loop.failing.min_repeats")]);
    assert_eq!(["lower", "present", "higher"].map(|it| &moved[it]["findings"]), [15, 15, 0]);
    assert!(scratch.read("study.md").unwrap().contains("Conclusion for `drifts`: decay is shown: within a session"));
    assert!(scratch.read("study.md").unwrap().contains("| loops | loop | supported | 15 of 30: 50% ("));
}

#[test]
fn with_nothing_planted_chance_is_beaten_at_most_once_in_twenty() {
    let mut random = Rng::with_seed(2);
    let project = |index| history(&format!("p{index}"), 8, 10, |_, _| (format!("cat {}", random.u8(..10)), false));
    let scratch = with_history((0..100).map(project).collect());
    let tests = scratch.json(&["taxonomy", "chance", "--by", "project", "--shuffles", "19"]);
    let loops: Vec<_> = tests.as_array().unwrap().iter().filter(|it| it["classifier"] == "loop").collect();
    let beaten = loops.iter().filter(|it| it["beats_chance"] == true).count();
    let mean = |field: &str| loops.iter().map(|it| it[field].as_f64().unwrap()).sum::<f64>() / 100.0;
    println!(
        "{beaten} of 100 beat chance; {} sessions fired, and {} shuffled",
        mean("sessions"),
        mean("shuffled_mean")
    );
    assert!(loops.len() == 100 && beaten <= 5, "{beaten}");
    assert!((2.0..6.0).contains(&mean("sessions")) && (mean("sessions") - mean("shuffled_mean")).abs() < 0.3);
}

#[test]
fn files_read_again_rise_with_position_whatever_the_order() {
    let mut random = Rng::with_seed(3);
    let mut session = |index| {
        (0..24).fold(Log::new(&format!("s{index}")), |log, step| {
            let reply = if random.f64() < 0.1 { error("no luck") } else { ok("text") };
            log.context(50_000 + step * 5000).read(&format!("{}.rs", random.u8(..20)), reply)
        })
    };
    let rows = Scratch::with_logs((0..40).map(&mut session)).json(&["taxonomy", "decay"]);
    for axis in ["position", "context"] {
        let of = |definition| row(&rows, &[("definition", definition), ("axis", axis), ("within", "session_and_tool")]);
        assert_eq!([&of("errors")["trend"], &of("wide")["trend"]], ["none_shown", "as_shuffled"], "{axis}");
        assert!(of("wide")["ratio"]["low"].as_f64().unwrap() > 1.3);
    }
}

#[test]
fn a_link_to_outcome_is_told_from_one_to_length() {
    let scratch = Scratch::new();
    let mut labels = "session_id,resolved\n".to_owned();
    let mut run = |index: usize| {
        let (is_long, is_refused, times_out) =
            (index % 2 == 1, index.is_multiple_of(3), index / 6 % 5 < 1 + 3 * (index % 2));
        let fails = is_refused || (is_long && index >= 30);
        labels += &format!("s{index},{}\n", !fails);
        let log = Log::new(&format!("s{index}")).browse(if is_long { 8 } else { 1 });
        log.bash("make", if times_out { killed() } else { ok("") })
            .bash("git push", if is_refused { refused() } else { ok("") })
    };
    scratch.save((0..120).map(&mut run).collect::<Vec<_>>());
    scratch.write("outcomes.csv", labels);
    scratch.run(&["ingest", "logs", "--labels", "outcomes.csv"]);
    let rows = scratch.json(&["taxonomy", "consequence"]);
    assert_eq!(row(&rows, &[("category", "denial")])["link"], "goes_with_failure");
    let timeout = row(&rows, &[("category", "timeout")]);
    let rate = |side: &str| timeout[side]["estimate"].as_f64().unwrap();
    assert!(rate("failed_with") > rate("failed_without") + 0.25 && timeout["link"] == "none_shown", "{timeout}");
}

fn mixed() -> Scratch {
    let quota = |log: Log, index: usize| {
        log.bash("./sync", exit(&format!("fatal: can't sync '/a/{index}.db': ${{min_calls}} \\ é over {index}")))
    };
    let busy =
        Log::new("busy").cwd("/work/busy").times(3, |log, _| log.edit("a", "b", error("File has not been read yet.")));
    let busy = quota(busy.bash("git push", refused()).bash("git push -f", refused()), 7).bash("./a", exit("no luck"));
    Scratch::with_logs([busy, quota(Log::new("calm").bash("rm a", refused()), 8).browse(2)])
}

#[test]
fn the_parts_that_count_agree_with_a_mixed_history() {
    let scratch = mixed();
    assert!(scratch.stdout(&["taxonomy", "consequence"]).contains("nothing for this part"));
    frequency_and_coverage_count_each_case_once(&scratch);
    a_draft_finds_its_group_and_takes_it_out_of_the_leftovers(&scratch);
}

fn frequency_and_coverage_count_each_case_once(scratch: &Scratch) {
    let frequency = scratch.json(&["taxonomy", "frequency"]);
    let denial = row(&frequency, &[("category", "denial")]);
    assert_eq!([&denial["calls"]["part"], &denial["calls"]["whole"], &denial["sessions"]["part"]], [3, 11, 2]);
    assert!(scratch.stdout(&["taxonomy", "frequency"]).contains("2; `/work/busy` has 67% of the cases"));
    let csv = scratch.stdout(&["taxonomy", "coverage", "--format", "csv"]);
    assert!(csv.starts_with("group,explained_by,failed_calls.part,failed_calls.whole,"));
    for line in ["the_five,6,9", "none,3,9", "denial,3,9", "slip,3,9", "loop+slip,3,9"] {
        assert!(csv.contains(&format!("\nall,{line},")), "{line} in {csv}");
    }
}

fn a_draft_finds_its_group_and_takes_it_out_of_the_leftovers(scratch: &Scratch) {
    let leftovers = scratch.json(&["taxonomy", "leftovers"]);
    assert_eq!(column(&leftovers, "message"), ["fatal: can't sync …: ${min_calls} … é over …", "no luck"]);
    let id = leftovers[0]["id"].as_str().unwrap();
    let advice = crate::scratch::text(&scratch.run(&["taxonomy", "--draft", id]).stderr);
    assert!(scratch.error(&["taxonomy", "--draft", id]).contains("exists"));
    scratch.write("home/.config/failstream/failstream.toml", advice.split_once('\n').unwrap().1);
    assert_eq!(scratch.rows("SELECT session_id FROM findings WHERE category = 'draft' ORDER BY 1"), ["busy", "calm"]);
    assert_eq!(column(&scratch.json(&["taxonomy", "leftovers"]), "message"), ["no luck"]);
}

#[test]
fn a_labelled_sample_gives_precision_and_weighted_recall() {
    let scratch = Scratch::with_logs(sessions("s", 4, |log| {
        log.bash("rm a", refused()).bash("./a", exit("not allowed")).browse(3)
    }));
    let sample = scratch.stdout(&["taxonomy", "--sample", "2"]);
    // Every row is labelled, as a person would do.
    let label = |line: &str| {
        let is_true = line.starts_with("denial,") && !line.contains(",ok,");
        line.replacen(",,", if is_true { ",yes," } else { ",no," }, 1) + "\n"
    };
    scratch.write("labels.csv", sample.lines().map(label).collect::<String>());
    let accuracy = scratch.json(&["taxonomy", "accuracy", "--labels", "labels.csv"]);
    let denial = row(&accuracy, &[("category", "denial")]);
    assert_eq!(["precision", "recall", "false_alarms"].map(|it| &denial[it]["estimate"]), [1.0, 0.5, 0.0]);

    scratch
        .write("labels.csv", "session_id,category,label,weight\ns-0,denial,yes,3\ns-1,denial,no,1\ngone,denial,no,1\n");
    assert_eq!(scratch.json(&["taxonomy", "accuracy", "--labels", "labels.csv"])[0]["precision"]["estimate"], 0.75);
    for (rows, cause) in [
        ("s-0,denail,yes", "labels.csv:2: `denail` is no category"),
        ("s-0,loop,yes\ns-0,loop,no", "labels.csv:3: an earlier row"),
        ("gone,loop,yes", "no label of labels.csv names a stored call"),
    ] {
        scratch.write("labels.csv", format!("session_id,category,label\n{rows}\n"));
        assert!(scratch.error(&["taxonomy", "--labels", "labels.csv"]).contains(cause), "{rows}");
    }
}
