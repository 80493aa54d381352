//! Sharing requests, and dropping their syntax, changes no answer.

use failstream_ratchet::Replay;
use serde_json::json;

use crate::support::{Machine, with};

#[test]
fn equal_requests_are_decided_in_their_own_modes() {
    let machine = Machine::new();
    let call = |(number, mode)| with(machine.call("claude-code", number, "make"), json!({ "permission_mode": mode }));
    let calls = [(0, "default"), (1, "bypassPermissions"), (2, "default")].map(call);
    let mut replay = Replay::default();
    machine.project("claude-code", &calls).replay_into(&mut replay, &[], &["Bash(make *)".to_owned()]).unwrap();
    assert_eq!((replay.calls, replay.asks_before, replay.successes_blocked), (3, 2, 3));
}

#[test]
fn requests_whose_syntax_is_not_kept_get_the_same_proposal() {
    let machine = Machine::new();
    let calls: Vec<_> = (0..3).map(|number| machine.call("claude-code", number, "cargo test | tail -3")).collect();
    // It takes all the room, and is too long to be parsed.
    let huge = with(machine.call("claude-code", 9, &"x".repeat(5 << 20)), json!({ "prompt": "none" }));
    let proposals = |calls: &[_]| json!(machine.proposals("claude-code", calls, &[]));
    let (first, last) = ([vec![huge.clone()], calls.clone()].concat(), [calls, vec![huge]].concat());
    assert_eq!(proposals(&first)[0]["rules"], json!(["Bash(cargo test)"]));
    assert_eq!(proposals(&first), proposals(&last));
}
