use serde_json::json;

use crate::log::{Log, error, exit, ok, sessions};
use crate::scratch::Scratch;

/// https://github.com/anthropics/claude-code/issues/81620
#[test]
fn the_passes_around_the_advisor_add_up_to_the_cost_but_not_to_the_context() {
    let mut log = Log::new("s").bash("ls", ok(""));
    let pass = |kind, cached: u32| json!({ "type": kind, "input_tokens": 2, "cache_read_input_tokens": cached });
    log.records[0]["message"]["usage"] = json!({
        "input_tokens": 4, "cache_read_input_tokens": 1700,
        "iterations": [pass("message", 800), pass("advisor_message", 5), pass("message", 900)],
    });
    let sql = "SELECT cache_read_tokens, context_tokens, (SELECT count(*) FROM events) FROM requests ORDER BY 1 DESC";
    assert_eq!(Scratch::with_logs([log]).rows(sql), ["1700 902 0", "5  0"]);
}

/// https://github.com/anthropics/claude-code/issues/64880
#[test]
fn replies_that_share_a_message_id_are_steps_of_their_own() {
    let mut log = Log::new("s").times(6, |log, _| log.bash("make test", exit("FAIL")));
    for (index, reply) in log.records.iter_mut().step_by(2).enumerate() {
        reply["message"]["id"] = "msg_same".into();
        reply["requestId"] = format!("req_{index}").into();
    }
    let sql = "SELECT count(DISTINCT step), count(DISTINCT request_id) FROM calls JOIN requests USING (request_id)";
    assert_eq!(Scratch::with_logs([log]).rows(sql), ["6 6"]);
}

#[test]
fn a_hook_s_question_is_no_missing_rule() {
    let scratch = Scratch::new();
    let asked = |log: Log| {
        let mut log = log.cwd(&scratch.project()).bash("npm test", error("Ask first.")).bash("npm test", ok(""));
        for (index, decision, source) in [(1, "reject", "config"), (3, "accept", "user_temporary")] {
            log.records[index]["permissionDecision"] = json!({ "decision": decision, "source": source, "reasonType": "hook", "reasonCode": "hook:PreToolUse" });
        }
        log.records[1]["toolDenialKind"] = "user-rejected".into();
        log
    };
    scratch.ingest(sessions("s", 4, asked));
    assert_eq!(scratch.rows("SELECT DISTINCT cause, subcause FROM calls WHERE outcome = 'denied'"), ["hook ask"]);
    assert!(scratch.proposals("open").is_empty());
}
