//! Follows `docs/walkthrough.md`, and compares what it shows with what is printed.

use std::fs;
use std::process::Command;

use crate::patience::InTime;
use crate::programs;
use crate::scratch::{Scratch, column, repository, text};

const FOLDER: &str = "/tmp/demo";
const OMISSION: &str = "…";

/// Each command of the `console` blocks, with the lines that the page shows under it.
fn steps(page: &str) -> Vec<(&str, Vec<&str>)> {
    let blocks = page.split("```console\n").skip(1).filter_map(|rest| rest.split("```").next());
    let mut steps: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in blocks.flat_map(str::lines) {
        match line.strip_prefix("$ ") {
            Some(command) => steps.push((command, Vec::new())),
            None => steps.last_mut().unwrap().1.push(line),
        }
    }
    steps
}

/// Ids depend on the project's path.
fn without_ids(line: &str) -> String {
    let words = line.trim_end().split(' ').map(|word| if word.starts_with("p-") { "ID" } else { word });
    words.collect::<Vec<_>>().join(" ")
}

#[test]
fn the_walk_through_shows_what_is_printed() {
    let Some(python) = programs::find("python3") else { return };
    let mut scratch = Scratch::new();
    let folder = scratch.path("demo").to_str().unwrap().to_owned();
    scratch.variables = vec![
        ("HOME", format!("{folder}/home")),
        ("FAILSTREAM_STORE", format!("{folder}/home/.local/share/failstream")),
    ];
    let script = |arguments: &[&str]| {
        let output = Command::new(&python).args(arguments).current_dir(repository()).output_in_time();
        assert!(output.status.success(), "{}", text(&output.stderr));
        output
    };
    script(&["scripts/demo.py", "before", &folder]);
    let page = fs::read_to_string(repository().join("docs/walkthrough.md")).unwrap().replace(FOLDER, &folder);
    let mut ids: Vec<(&str, String)> = Vec::new();
    for (command, shown) in steps(&page) {
        if let Some(id) = command.strip_prefix("demo show ") {
            let proposals = scratch.json(&["proposals"]);
            let place = column(&proposals, "title").iter().position(|title| title == shown[0]).unwrap();
            ids.push((id, column(&proposals, "id").swap_remove(place)));
        }
        let command = ids.iter().fold(command.to_owned(), |command, (id, own)| command.replace(id, own));
        let output = match &command.split(' ').collect::<Vec<_>>()[..] {
            ["demo", arguments @ ..] => scratch.run(arguments),
            ["python3", arguments @ ..] => script(arguments),
            _ => continue,
        };
        let printed = text(&output.stderr) + &text(&output.stdout);
        for line in shown.into_iter().filter(|line| *line != OMISSION) {
            assert!(printed.lines().any(|it| without_ids(it) == without_ids(line)), "{command}: {line}\n{printed}");
        }
    }
    assert_eq!(fs::read_dir(scratch.path("demo/shop")).unwrap().count(), 0);
}
