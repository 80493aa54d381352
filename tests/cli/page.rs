//! `report.html` and its plots.

mod explore;

use std::fs;

use serde_json::{Value, json};

use crate::log::{approved, error, exit, ok, refused, sessions};
use crate::scratch::{Scratch, files};

#[test]
fn an_anonymous_report_keeps_no_command_path_or_name() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("hush")).unwrap();
    let project = scratch.path("hush");
    scratch.save(sessions("hush", 4, |log| {
        let log = log.cwd(project.to_str().unwrap()).model("hush").bash("make hush", approved());
        let log = log.bash("hush --x", exit("unknown flag: --x")).bash("hush", ok("")).bash("./hush push", refused());
        log.read("hush", error("File does not exist. hush")).call(
            "mcp__hush",
            json!({}),
            error("InputValidationError: hush"),
        )
    }));
    scratch.run(&["ingest", "logs", "--tag", "person=hush"]);
    scratch.run(&["accept", &scratch.proposal_id("teach"), "--yes"]);
    let written =
        || files(&scratch.path("out")).iter().map(|file| fs::read_to_string(file).unwrap()).collect::<String>();
    let named = scratch.json(&["report", "--out", "out", "--project", "hush", "--tag", "person=hush"]);
    let page = scratch.read("out/report.html").unwrap();
    assert!(page.contains("--project=hush --tag='person=hush'</pre>") && page.contains("by principal"));
    assert!(page.contains("in 4 sessions of 1 person"));
    assert!(scratch.read("out/report.md").unwrap().contains("](plots/groups.svg)"));

    let anonymous =
        scratch.json(&["report", "--out", "out", "--project", "hush", "--tag", "person=hush", "--anonymize"]);
    let study = scratch.stdout(&["taxonomy", "frequency", "--by", "project", "--anonymize", "--format", "json"]);
    for word in ["hush", "principal", scratch.path("").to_str().unwrap()] {
        assert!(!written().contains(word) && !study.contains(word), "{word}");
    }
    assert!(scratch.read("out/report.html").unwrap().contains(r#"{"id":"session 1","#), "the timelines stay");
    for list in ["proposals", "effects", "findings"] {
        let length = |report: &Value| report[list].as_array().unwrap().len();
        assert!(length(&named) > 0 && length(&named) == length(&anonymous), "{list}");
    }
}
