//! A family of ordinary errors, from its proposal to its effect.

use crate::log::{Log, error, ok, sessions};
use crate::scratch::Scratch;

#[test]
fn a_family_that_many_sessions_share_is_taught_and_measured() {
    let scratch = Scratch::new();
    let project = scratch.project();
    let slip = |log: Log| log.cwd(&project).edit("a", "b", error("File has not been read yet."));
    scratch.ingest(sessions("few", 4, slip));
    assert!(scratch.proposals("teach").is_empty());
    scratch.ingest(sessions("more", 1, slip));
    scratch.run(&["accept", &scratch.proposal_id("teach"), "--yes"]);
    assert!(scratch.read("project/CLAUDE.md").unwrap().contains("An edit of an unread file is rejected"));
    scratch.ingest(sessions("later", 5, |log| log.at(jiff::Timestamp::now()).cwd(&project).edit("a", "b", ok(""))));
    assert_eq!(scratch.json(&["effect"])[0]["verdict"], "helped");
}
