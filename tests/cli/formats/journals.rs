//! Copilot CLI, Pi, Kiro CLI, Antigravity, Mistral Vibe, Kimi Code and Cursor, from their logs to a proposal.
//! `crates/ingest/tests/journals.rs` has the traps of each format.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::scratch::{Scratch, column, copy_folder, fixture};

#[test]
fn with_no_path_each_agent_s_calls_get_their_outcomes() {
    let scratch = Scratch::new();
    copy_folder(Path::new(&fixture("home")), &scratch.path("home"));
    let ingested = scratch.json(&["ingest"]);
    assert_eq!([&ingested["unknown_records"], &ingested["files_skipped"]], [7, 0]);
    let sql = "SELECT agent, string_agg(concat_ws(':', outcome, cause), ' ' ORDER BY session_id, is_delegate, position)
               FROM calls GROUP BY 1 ORDER BY 1";
    let expected = [
        "antigravity error:exit ok denied unknown",
        "copilot error:exit error:exit denied:person error:exit ok ok unknown ok",
        "cursor unknown unknown unknown",
        "kimi error:exit denied:person timeout:backgrounded ok",
        "kiro error:exit denied:person ok",
        "pi error:exit timeout:killed ok ok",
        "vibe error:exit denied:person denied:rule timeout:killed ok ok",
    ];
    assert_eq!(scratch.rows(sql), expected);
}

#[test]
fn an_agent_whose_settings_are_unknown_gets_instructions_and_no_file_of_another() {
    let scratch = Scratch::new();
    let log = fs::read_to_string(fixture("home/.kimi-code/sessions/wd_shop_0/kimi-1/agents/main/wire.jsonl")).unwrap();
    for run in 1..=3 {
        let state = json!({ "cwd": scratch.project(), "agents": {} });
        scratch.write(&format!("logs/{run}/state.json"), state.to_string());
        scratch.write(&format!("logs/{run}/agents/main/wire.jsonl"), log.replace("dddd-", &format!("ddd{run}-")));
    }
    scratch.run(&["ingest", "logs"]);
    let proposals = scratch.json(&["proposals"]);
    assert_eq!(column(&proposals, "kind"), ["tune", "close"]);
    for proposal in proposals.as_array().unwrap() {
        assert_eq!([&proposal["agent"], &proposal["force"]], ["kimi", "advises"]);
        assert!(proposal["instruction"].is_string() && proposal["setting"].is_null(), "{proposal}");
        assert_eq!([&proposal["rules"], &proposal["files"]], [&json!([]); 2]);
    }
}
