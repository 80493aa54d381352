//! `trends`. The statistics are tested in `crates/study`.

use serde_json::json;

use crate::log::{Log, error, ok};
use crate::scratch::{Scratch, column};

fn editing(name: &str, version: &str, days: i64, failures: usize) -> Log {
    let reply = |edit| if edit < failures { error("String to replace not found in file.") } else { ok("done") };
    let mut log =
        Log::new(name).days_later(days).times(20, |log, edit| log.edit(&format!("{edit}.rs"), "x", reply(edit)));
    log.records.iter_mut().for_each(|record| record["version"] = json!(version));
    log
}

#[test]
fn a_planted_change_is_named_with_its_client_and_its_week() {
    let versions = [("2.1.8", 0, 2), ("2.1.9", 7, 2), ("2.1.10", 14, 5)];
    let logs = versions.into_iter().flat_map(|(version, days, failures)| {
        (0..16).map(move |it| editing(&format!("{version}-{it}"), version, days, failures + it % 3))
    });
    let scratch = Scratch::with_logs(logs);
    let by_client = scratch.json(&["trends", "--by", "client"]);
    assert_eq!(column(&by_client, "verdict"), ["worse", "no_measurable_change"]);
    assert_eq!(
        by_client[0]["summary"],
        "Edit failures doubled with client claude-code 2.1.10: from 15% to 30% of calls."
    );
    assert_eq!((&by_client[0]["from"], &by_client[0]["after"]["failures"]), (&json!("2.1.9"), &json!(95)));
    assert!(scratch.stdout(&["trends"]).starts_with("Edit failures doubled in the week of 2026-06-15: "));
    assert!(scratch.stdout(&["trends", "--by", "tag:person"]).starts_with("There is too little to compare"));
}
