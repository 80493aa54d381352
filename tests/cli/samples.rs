//! Keeps `sample-logs/scripted` and `reports/` in step with the code. `UPDATE=1` rewrites them.

use serde_json::json;

use crate::history::wrong_flag;
use crate::log::{Log, approved, error, exit, killed, ok, refused, sessions, unasked};
use crate::manual::assert_current;
use crate::scratch::{Scratch, column, files, repository};

fn scripted() -> Vec<Log> {
    let start = |log: Log, day, task: &str| log.cwd("/home/user/shop").days_later(day).prompt(task);
    let checks =
        |log: Log| log.bash("npm run format", approved()).bash("npm run lint", approved()).bash("npm test", approved());
    let patient = json!({ "command": "npm run e2e", "timeout": 600_000 });
    let flaky = |log: Log, index: usize| {
        let reply =
            if index < 16 || index.is_multiple_of(8) { unasked() } else { exit(&format!("{index} rows rejected")) };
        log.bash(&format!("./migrate {index}"), reply)
    };
    [
        sessions("review", 5, |log| checks(wrong_flag(start(log, 198, "Review pull request 7")))),
        sessions("script", 4, |log| {
            let missing = exit("bash: python: command not found");
            start(log, 199, "Refresh the prices").bash("python prices.py", missing).bash("python3 prices.py", unasked())
        }),
        sessions("release", 3, |log| {
            start(log, 200, "Fix the typo").edit("README.md", "new", unasked()).bash("git push origin main", refused())
        }),
        sessions("e2e", 3, |log| {
            start(log, 201, "Run the browser tests").bash("npm run e2e", killed()).call(
                "Bash",
                patient.clone(),
                unasked().taking(190),
            )
        }),
        sessions("catalog", 3, |log| {
            let too_large = error("File content (41000 tokens) exceeds maximum allowed tokens (25000).");
            start(log, 202, "Find the cheapest item")
                .read("data/catalog.json", too_large)
                .bash("jq 'min_by(.price)' data/catalog.json", ok("{}"))
        }),
        sessions("hurry", 3, |log| {
            let failure = ok("Tests:  1 failed, 40 passed");
            let log = start(log, 202, "Round the prices").edit("src/price.js", "new", unasked());
            log.bash("npm test 2>&1 | tail -5", failure).reply()
        }),
        vec![start(Log::new("migration"), 203, "Run the migrations").times(32, flaky)],
    ]
    .concat()
}

#[test]
fn the_sample_report_is_current_and_shows_every_category() {
    for log in scripted() {
        assert_current(&format!("sample-logs/scripted/{}.jsonl", log.session), &log.text());
    }
    let scratch = Scratch::new();
    let out = scratch.path("out");
    let mut run = scratch.command(&["run", "sample-logs", "--out", out.to_str().unwrap()]);
    assert!(run.current_dir(repository()).output().unwrap().status.success());
    for file in files(&out) {
        let name = file.strip_prefix(&out).unwrap().display();
        assert_current(&format!("reports/{name}"), &scratch.read(&format!("out/{name}")).unwrap());
    }
    let report: serde_json::Value = serde_json::from_str(&scratch.read("out/report.json").unwrap()).unwrap();
    assert!(!column(&report["categories"], "findings").contains(&"0".to_owned()));
    let kinds = column(&report["proposals"], "kind");
    assert!(
        ["open", "close", "teach", "tune", "promote", "verify"].iter().all(|kind| kinds.contains(&(*kind).to_owned()))
    );
}
