//! The page's bound, on made-up rows.

use std::collections::HashMap;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::bill::Spend;
use crate::report::{Filters, Report, Totals};
use crate::{PlotData, Plots, html};

const PROJECTS: usize = 300;
const SESSIONS: usize = 15_000;
const FINDINGS: usize = 12_000;
/// As long as the many measures of a real day.
const CALLS_A_DAY: u64 = 10_000_000_000;

fn rows<T: DeserializeOwned>(count: usize, row: impl Fn(usize) -> Value) -> Vec<T> {
    (0..count).map(|index| serde_json::from_value(row(index)).unwrap()).collect()
}

/// Over ten times the sessions, findings and proposals of the corpus, with long texts that grow when they are escaped.
fn large_report() -> Report {
    let text = "<a \"b\"> && ".repeat(30);
    let project = |index: usize| format!("/work/project{}", index % PROJECTS);
    let time = |index: usize| jiff::Timestamp::from_second(1_700_000_000 + 4000 * index as i64).unwrap();
    let call = |session: usize| {
        json!({
            "session_id": format!("s{session}"), "call_id": format!("c{session}-1"), "tool": "Bash", "action": "shell",
            "target": text, "outcome": "error", "error": text, "source_path": text,
        })
    };
    let proposal = |index: usize| {
        let examples: Vec<_> = (0..5).map(|nth| call(5 * index + nth)).collect();
        json!({
            "id": format!("p-{index}"), "kind": "teach", "agent": "codex", "scope": "project", "project": project(index),
            "title": text, "rules": [], "instruction": text, "files": [], "force": "advises", "loosens": false,
            "layer": "guides", "notes": [text], "evidence": { "sessions": 5, "calls": 5, "examples": examples }, "saves": {},
            "is_estimate": false, "origin": { "template": "flag", "subject": "x" }, "refused_calls": [],
            "session_ids": [], "worth": 1,
            "support": { "fix_sessions": 0, "exceptions": 0, "min_sessions": 0 },
        })
    };
    let finding = |index: usize| {
        json!({
            "finding_id": format!("f-{index}"), "category": "slip", "classifier": "slip.call", "classifier_version": 1,
            "is_experimental": false, "session_id": format!("s{index}"), "agent": "codex", "project": project(index),
            "summary": text, "sessions": 1, "calls": 1, "evidence": [call(index)],
        })
    };
    let session = |index: usize| {
        json!({
            "session_id": format!("s{index}"), "agent": "codex", "project": project(index), "started_at": time(index),
            "calls": 500, "calls_with_outcome": 500, "failed_calls": 20, "wasted_steps": 3,
        })
    };
    let mark = |index: usize| {
        let (session, place) = (index / 20, index % 20 + 1);
        json!({
            "session_id": format!("s{session}"), "call_id": format!("c{session}-{place}"), "place": place, "tool": "Bash",
            "lanes": ["failed call"], "is_near_cited": false, "target": text, "outcome": "error", "message": text,
        })
    };
    // Each session's project is busy for a week.
    let day = |index: usize| {
        let (session, later) = (index / 7, index % 7);
        let day = crate::phrases::day(time(session + 22 * later));
        json!({ "agent": "codex", "project": project(session), "day": day, "measure": "calls", "amount": CALLS_A_DAY })
    };
    let size = |index| json!({ "project": project(index), "sessions": 1, "calls": 1, "calls_with_outcome": 1, "failed_calls": 1, "findings": 1 });
    Report {
        filters: Filters::default(),
        totals: Totals { calls: 7 * CALLS_A_DAY * SESSIONS as u64, ..Totals::default() },
        spend: Spend {
            usd: None,
            requests: 0,
            unpriced_requests: 0,
            unpriced_models: Vec::new(),
            prices_date: String::new(),
            client_total: None,
            causes: Vec::new(),
        },
        proposals: rows(1200, proposal),
        effects: Vec::new(),
        incurable_prompts: Vec::new(),
        categories: rows(
            1,
            |_| json!({ "category": "slip", "findings": 1, "affected": 1, "observable": 1, "unit": "calls" }),
        ),
        outcomes: Vec::new(),
        projects: rows(PROJECTS, size),
        harness: Vec::new(),
        classifiers: Vec::new(),
        findings: rows(FINDINGS, finding),
        is_anonymized: false,
        previews: HashMap::new(),
        plot_data: PlotData {
            days: rows(7 * SESSIONS, day),
            sessions: rows(SESSIONS, session),
            marks: rows(20 * 1200, mark),
            ..PlotData::default()
        },
    }
}

#[test]
fn a_large_history_makes_a_bounded_page_that_says_what_it_leaves_out() {
    let report = large_report();
    let page = html(&report, &Plots::of(&report).unwrap());
    println!("{} bytes", page.len());
    assert!(page.len() < 9_000_000);
    for all in ["1,200 proposals", "12,000 findings", "15,000 sessions", "300 projects"] {
        assert!(page.contains(&format!(" of the {all}, so no filter or search finds the others.")), "{all}");
    }
    assert!(page.contains("id=\"f-299\""), "the smallest project has a finding");

    let data = page.split("type=\"application/json\">").nth(1).and_then(|rest| rest.split('<').next()).unwrap();
    let data: Value = serde_json::from_str(data).unwrap();
    let calls: u64 = data["cells"].as_array().unwrap().iter().map(|cell| cell[3][0].as_u64().unwrap()).sum();
    assert_eq!((calls, &data["period"]), (report.totals.calls, &json!(7)), "days are merged, and none is lost");
}
