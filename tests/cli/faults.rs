//! The process is killed, or a write fails, at each step that changes the disk. strace brings that about.

use std::fs;

use crate::history::one_call;
use crate::log::{refused, sessions};
use crate::patience::InTime;
use crate::programs;
use crate::scratch::{Scratch, copy_folder, files, text};

const RENAMES: &str = "?rename,?renameat,renameat2";
const UNLINKS: &str = "?unlink,unlinkat";
const KILL: &str = "signal=KILL";
const FULL: &str = "error=ENOSPC";
const DENIED: &str = "error=EACCES";
const FAULTS: [(&str, &str); 5] =
    [(RENAMES, KILL), (UNLINKS, KILL), ("fsync", FULL), (RENAMES, DENIED), (UNLINKS, DENIED)];
/// No file may grow, so that the first write fails.
const NO_ROOM: [&str; 3] = ["/bin/sh", "-c", r#"trap '' XFSZ; ulimit -f 0; exec "$0" "$@""#];

/// Runs the command from the same start once for each fault at each step, and has each state that it leaves checked.
fn at_every_step(scratch: &Scratch, args: &[&str], check: impl Fn(&str)) -> Option<usize> {
    let strace = programs::find("strace")?;
    let folders = ["store", "project"].map(|name| (scratch.path(name), scratch.path(&format!("start/{name}"))));
    folders.iter().for_each(|(folder, start)| copy_folder(folder, start));
    let mut states = Vec::new();
    let mut attempt = |wrapper: &[&str]| {
        folders.iter().for_each(|(folder, start)| copy_folder(start, folder));
        let output = scratch.wrapped(wrapper, args).output_in_time();
        let case = format!("{wrapper:?}: {}", text(&output.stderr));
        assert!(matches!(output.status.code(), None | Some(0 | 2)) && !case.contains("panicked"), "{case}");
        // Names of new files are random, so states are told apart by how many of each kind lie where.
        let all = folders.iter().flat_map(|(folder, _)| files(folder));
        let mut state: Vec<_> = all.map(|it| (it.with_file_name(""), it.extension().map(ToOwned::to_owned))).collect();
        state.sort();
        if !states.contains(&state) {
            states.push(state);
            check(&case);
        }
    };
    attempt(&NO_ROOM);
    let mut steps = 0;
    for (calls, fault) in FAULTS {
        for step in 1.. {
            let (trace, inject) = (format!("--trace={calls}"), format!("--inject={calls}:{fault}:when={step}"));
            attempt(&[strace.to_str().unwrap(), "--output=trace", &trace, &inject]);
            if !["(INJECTED)", "killed by"].iter().any(|sign| scratch.read("trace").unwrap().contains(sign)) {
                break;
            }
            steps += 1;
        }
    }
    Some(steps)
}

fn leftovers(scratch: &Scratch) -> Vec<String> {
    let paths = files(&scratch.path("store")).into_iter().map(|path| path.display().to_string());
    paths
        .filter(|path| path.rsplit('/').next().is_some_and(|it| it.starts_with('.') || it.ends_with(".pending")))
        .collect()
}

#[test]
fn an_interrupted_ingest_stores_all_or_nothing_and_the_next_completes_it() {
    let scratch = Scratch::with_logs([one_call("old")]);
    scratch.save(["a", "b"].map(one_call));
    let steps = at_every_step(&scratch, &["ingest", "logs"], |case| {
        assert!(["old", "a b old"].contains(&&*scratch.stored_calls().join(" ")), "{case}");
        scratch.ingest([]);
        assert_eq!(scratch.stored_calls(), ["a", "b", "old"], "{case}");
        assert_eq!(leftovers(&scratch), [""; 0], "{case}");
    });
    assert!(steps.is_none_or(|steps| steps >= 25), "{steps:?}");
}

#[test]
fn an_interrupted_first_ingest_leaves_a_store_that_the_next_fills() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("store")).unwrap();
    scratch.save([one_call("a")]);
    at_every_step(&scratch, &["ingest", "logs"], |case| {
        scratch.ingest([]);
        assert_eq!((scratch.stored_calls(), leftovers(&scratch)), (vec!["a".to_owned()], vec![]), "{case}");
    });
}

#[test]
fn an_interrupted_compaction_loses_nothing() {
    let scratch = Scratch::with_logs([one_call("a")]);
    scratch.ingest([one_call("b")]);
    let steps = at_every_step(&scratch, &["compact"], |case| {
        assert_eq!(scratch.stored_calls(), ["a", "b"], "{case}");
        scratch.run(&["compact"]);
        assert_eq!(scratch.stored_calls(), ["a", "b"], "{case}");
        assert_eq!((files(&scratch.path("store/data/calls")).len(), leftovers(&scratch)), (1, vec![]), "{case}");
    });
    assert!(steps.is_none_or(|steps| steps >= 45), "{steps:?}");
}

#[test]
fn an_interrupted_forget_keeps_the_rest_and_the_next_leaves_no_old_file() {
    let scratch = Scratch::with_logs(["kept", "secret"].map(one_call));
    let old_files = files(&scratch.path("store/data"));
    let steps = at_every_step(&scratch, &["forget", "secret"], |case| {
        assert!(["kept", "kept secret"].contains(&&*scratch.stored_calls().join(" ")), "{case}");
        scratch.command(&["forget", "secret"]).output_in_time();
        assert_eq!(scratch.stored_calls(), ["kept"], "{case}");
        assert!(!old_files.iter().any(|file| file.exists()), "{case}");
    });
    assert!(steps.is_none_or(|steps| steps >= 35), "{steps:?}");
}

#[test]
fn an_interrupted_accept_is_completed_and_can_be_undone() {
    const NOTES: &str = "# Notes\n";
    let scratch = Scratch::new();
    let project = scratch.project();
    scratch.ingest(sessions("s", 3, |log| log.cwd(&project).bash("git push", refused())));
    scratch.write("project/CLAUDE.md", NOTES);
    let id = scratch.proposal_id("close");
    let edited = || ["project/CLAUDE.md", "project/.claude/settings.local.json"].map(|file| scratch.read(file));
    let steps = at_every_step(&scratch, &["accept", &id], |case| {
        assert!(edited()[0].as_ref().unwrap().starts_with(NOTES), "{case}");
        scratch.run(&["accept", &id]);
        assert_eq!(edited().map(|text| text.unwrap().matches("git push *").count().min(2)), [0, 1], "{case}");
        assert_eq!(edited()[0].as_ref().unwrap().matches("git push").count(), 1, "{case}");
        scratch.run(&["undo", &id]);
        assert_eq!(edited(), [Some(NOTES.to_owned()), None], "{case}");
        assert_eq!(fs::read_dir(scratch.path("project")).unwrap().count(), 1, "{case}");
        assert_eq!(leftovers(&scratch), [""; 0], "{case}");
    });
    assert!(steps.is_none_or(|steps| steps >= 12), "{steps:?}");
}

#[test]
fn a_file_that_cannot_be_written_stays_as_it_was() {
    let scratch = Scratch::with_logs([one_call("a")]);
    scratch.run(&["report", "--out", "project"]);
    scratch.write("project/old", "old");
    let contents =
        || files(&scratch.path("project")).into_iter().map(|it| (fs::read(&it).unwrap(), it)).collect::<Vec<_>>();
    let before = contents();
    for args in [
        &["report", "--out", "project"][..],
        &["modes", "--out", "project/old"],
        &["taxonomy", "frequency", "--out", "project/old"],
        &["check", "--write-baseline", "project/old"],
    ] {
        let output = scratch.wrapped(&NO_ROOM, args).output_in_time();
        assert!(text(&output.stderr).contains("cannot write"), "{args:?}: {}", text(&output.stderr));
        assert!(contents() == before, "{args:?}");
    }
}
