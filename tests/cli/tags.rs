//! Tags as filters, and the people behind a proposal.

use serde_json::json;

use crate::history::wrong_flag;
use crate::log::{Log, exit, ok, sessions};
use crate::scratch::{Scratch, column};

fn ingest_as(scratch: &Scratch, person: &str, logs: Vec<Log>) {
    scratch.save(logs);
    scratch.run(&["ingest", "logs", "--tag", &format!("person={person}")]);
}

#[test]
fn a_problem_of_several_people_ranks_higher_and_each_filter_gets_its_own_results() {
    let scratch = Scratch::new();
    let alone =
        |log: Log| log.bash("python a.py", exit("bash: python: command not found")).bash("python3 a.py", ok("a"));
    ingest_as(&scratch, "a", [sessions("alone", 4, alone), sessions("a", 1, wrong_flag)].concat());
    ingest_as(&scratch, "b", sessions("b", 1, wrong_flag));
    scratch.save(sessions("c", 1, wrong_flag));
    let evidence = |filters: &[&str]| {
        let proposals = scratch.json(&[&["proposals"], filters].concat());
        let lessons = proposals.as_array().unwrap().iter().filter(|it| it["kind"] == "teach");
        json!(Vec::from_iter(lessons.map(|it| [&it["evidence"]["sessions"], &it["evidence"]["people"]])))
    };
    // On `run` a tag labels the new logs, and the report is still of the whole store.
    let summary = scratch.stdout(&["run", "logs", "--tag", "person=c"]);
    assert!(summary.contains("in 3 sessions of 3 people"), "{summary}");
    assert_eq!(evidence(&["--tag", "person=a"]), json!([[4, 1]]));
    assert_eq!(evidence(&["--tag", "person=b"]), json!([]));
    assert_eq!(evidence(&[]), json!([[3, 3], [4, 1]]));
    let sql = "SELECT DISTINCT session_id FROM calls ORDER BY 1";
    assert_eq!(
        column(&scratch.json(&["sql", sql, "--tag", "person=B", "--tag", "person=c"]), "session_id"),
        ["b-0", "c-0"]
    );
    assert!(scratch.error(&["check", "logs", "--tag", "person=a"]).contains("have no tags"));
}
