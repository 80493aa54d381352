//! Which sessions make one project.

use crate::history::wrong_flag;
use crate::log::{Log, ok, sessions};
use crate::scratch::{Scratch, column};

fn push(log: Log, remote: &str) -> Log {
    log.bash("git push", ok(&format!("To {remote}\n   1a2b3c4..5d6e7f8  main -> main")))
}

fn projects(scratch: &Scratch) -> Vec<String> {
    scratch.rows("SELECT project, count(*) FROM sessions GROUP BY 1 ORDER BY 1")
}

#[test]
fn a_decision_outlives_regrouping_and_the_checkout_on_this_machine_is_written() {
    let scratch = Scratch::new();
    scratch.ingest(sessions("gone", 4, |log| wrong_flag(push(log.cwd("/gone/shop"), "git@example.com:ann/shop.git"))));
    let old_id = scratch.proposal_id("teach");
    scratch.run(&["reject", &old_id]);

    scratch.ingest([push(Log::new("here").cwd(&scratch.project()), "https://example.com/ann/shop")]);
    assert_eq!(projects(&scratch), [format!("{} 5", scratch.project())]);
    assert!(scratch.proposals("teach").is_empty());

    scratch.run(&["undo", &old_id]);
    let lessons = scratch.json(&["proposals", "--project", "/gone/shop"]);
    assert_eq!(column(&lessons, "project")[0], scratch.project());
    scratch.run(&["accept", &scratch.proposal_id("teach")]);
    assert!(scratch.read("project/CLAUDE.md").unwrap().contains("--name-only"));

    std::fs::remove_dir_all(scratch.project()).unwrap();
    assert_eq!(column(&scratch.json(&["effect"]), "project"), ["/gone/shop"]);
}

#[test]
fn a_person_can_join_and_part_folders() {
    let place = |name: &str, remote| push(Log::new(name).cwd(&format!("/w/{name}")), remote);
    let scratch = Scratch::with_logs([
        place("a", "h:x/one"),
        place("b", "h:x/one"),
        place("c", "h:x/two"),
        place("d", "h:x/two"),
    ]);
    assert_eq!(projects(&scratch), ["/w/a 2", "/w/c 2"]);
    let configure =
        |text: &str| scratch.write("home/.config/failstream/failstream.toml", format!("[projects]\n{text}"));
    configure("join = [['/w/b/', '/w/c']]\npart = ['/w/d']");
    assert_eq!(projects(&scratch), ["/w/a 3", "/w/d 1"]);
    configure("part = ['d']");
    assert!(scratch.error(&["proposals"]).contains("must be a whole path"));
}
