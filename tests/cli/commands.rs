//! Filters, formats, `sql`, `show` and the report.

use serde_json::json;

use crate::history::wrong_flag_sessions;
use crate::log::{Log, PROJECT, exit, ok};
use crate::scratch::{Scratch, column};

#[test]
fn filters_narrow_every_view() {
    let mut timeless = Log::new("timeless").bash("timeless", ok(""));
    timeless.records.iter_mut().for_each(|record| drop(record.as_object_mut().unwrap().remove("timestamp")));
    let later = Log::new("b").cwd("/work/other").days_later(1).bash("second", ok(""));
    let scratch = Scratch::with_logs([Log::new("a").bash("first", ok("")), later, timeless]);
    let commands = |filters: &[&str]| {
        column(&scratch.json(&[&["sql", "SELECT command FROM calls ORDER BY 1"], filters].concat()), "command")
    };
    assert_eq!(commands(&["--agent", "Claude-Code"]), ["first", "second", "timeless"]);
    assert_eq!(commands(&["--since", "2026-06-02"]), ["second"]);
    assert_eq!(commands(&["--until", "2026-06-02T09:00:02Z"]), ["first"]);
    assert_eq!(commands(&["--project", "other/"]), ["second"]);
    assert_eq!(commands(&["--project", "ther"]), [""; 0]);
    assert!(scratch.error(&["findings", "--since", "06/02/2026"]).contains("year first"));
}

#[test]
fn sql_only_reads() {
    let scratch = Scratch::new();
    assert!(scratch.error(&["sql", "SELECT 1"]).contains("there is no store"));
    scratch.ingest([Log::new("s").bash("ls", ok(""))]);
    for statement in
        ["COPY calls TO 'out.parquet'", "CREATE TABLE t AS SELECT 1", "SET datafusion.execution.batch_size = 1"]
    {
        assert!(scratch.error(&["sql", statement]).contains("only a query that reads"), "{statement}");
    }
    assert!(!scratch.path("out.parquet").exists());
    assert!(scratch.error(&["sql", "SELECT * FROM nothing"]).contains("the views are call_texts, calls"));
    assert_eq!(
        scratch.json(&["sql", "SELECT started_at, cause FROM calls"]),
        json!([{ "started_at": "2026-06-01T09:00:02Z", "cause": null }])
    );
    assert_eq!(scratch.stdout(&["sql", "--format", "CSV", "SELECT tool FROM calls WHERE false"]), "tool\n");
}

#[test]
fn a_clean_history_is_called_clean() {
    let scratch = Scratch::with_logs([Log::new("s").browse(3).bash("make", exit("1 test failed"))]);
    assert!(scratch.stdout(&["report"]).contains("\nThis history is clean"));
    assert!(scratch.read("store/reports/report.md").unwrap().contains("| denial | 0 | 0 of 4 calls |"));
}

#[test]
fn show_gives_the_evidence_of_each_kind_of_id() {
    let scratch = Scratch::with_logs(wrong_flag_sessions(PROJECT, 3));
    let report = scratch.json(&["report"]);
    let proposal = report["proposals"][0]["id"].as_str().unwrap();
    let finding = report["findings"][0]["finding_id"].as_str().unwrap();
    for id in [proposal, &finding[..8].to_uppercase(), "flag-1"] {
        let shown = scratch.stdout(&["show", id]);
        assert!(shown.contains("unknown flag: --stat") && shown.contains("logs/flag-1.jsonl:1"), "{shown}");
    }
    assert!(scratch.error(&["show", "flag-"]).contains("more than one"));
    assert!(scratch.error(&["show", "nothing"]).contains("there is no"));
}
