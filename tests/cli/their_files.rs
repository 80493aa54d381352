//! We delete, overwrite and pass on only what we wrote.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::history::one_call;
use crate::log::{denied_by_rule, killed, ok, refused, sessions};
use crate::scratch::{Scratch, column, files};

#[test]
fn a_folder_that_holds_other_things_is_no_store() {
    let scratch = Scratch::new();
    scratch.save([one_call("a")]);
    scratch.write("store/reports/2025/sales.txt", "mine");
    assert!(scratch.error(&["ingest", "logs"]).contains("holds other things, such as reports"));
    assert_eq!(files(&scratch.path("store")).len(), 1);
    fs::create_dir_all(scratch.path("disk/lost+found")).unwrap();
    scratch.run(&["ingest", "logs", "--store", "disk"]);
}

#[test]
fn upkeep_removes_our_reports_and_keeps_every_other_file_in_the_store() {
    let scratch = Scratch::with_logs([one_call("kept")]);
    scratch.ingest([one_call("secret")]);
    scratch.run(&["report"]);
    fs::write(&files(&scratch.path("store/commits"))[0], "").unwrap();
    let theirs = [
        ".tmpAb12Cd",
        "commits/.tmp-notes",
        "commits/letter.pending",
        "commits/notes.json",
        "damaged/commits-notes.json",
        "data/calls/.tmp.txt",
        "data/calls/5b1f0c1e-8c1a-4d6b-9d53-0d8c6a2f7e11.parquet",
        "ledger/2025.json",
        "reports/2025/sales.txt",
        "reports/plots/session-99.svg",
        "scratch/5b1f0c1e-8c1a-4d6b-9d53-0d8c6a2f7e11/work",
    ]
    .map(|name| format!("store/{name}"));
    theirs.iter().for_each(|name| scratch.write(name, "mine"));
    symlink("loop", scratch.path("store/data/calls/loop")).unwrap();
    assert_eq!(scratch.json(&["repair"])["damaged"].as_array().unwrap().len(), 1);
    for args in [&["ingest", "logs"][..], &["compact"], &["forget", "secret"]] {
        scratch.run(args);
    }
    assert_eq!(scratch.stored_calls(), ["kept"]);
    assert_eq!(theirs.each_ref().map(|name| scratch.read(name)), theirs.each_ref().map(|_| Some("mine".to_owned())));
    assert_eq!(["reports", "damaged"].map(|it| files(&scratch.path("store").join(it)).len()), [2, 1]);
}

#[test]
fn a_report_replaces_only_an_earlier_one_and_files_keep_their_mode() {
    let scratch = Scratch::with_logs([one_call("a")]);
    scratch.write("out/report.md", "# Annual report\n");
    assert!(scratch.error(&["report", "--out", "out"]).contains("report.md is left alone"));
    assert_eq!(files(&scratch.path("out")).len(), 1);

    fs::remove_file(scratch.path("out/report.md")).unwrap();
    scratch.write("out/plots/graph-7.svg", "<svg/>");
    scratch.run(&["report", "--out", "out"]);
    let first = files(&scratch.path("out"));
    fs::copy(scratch.path("out/plots/graph-1.svg"), scratch.path("out/plots/graph-2.svg")).unwrap();
    scratch.write("modes.md", "old");
    let guarded = ["out/report.html", "modes.md"].map(|name| scratch.path(name));
    guarded.iter().for_each(|file| fs::set_permissions(file, fs::Permissions::from_mode(0o640)).unwrap());
    scratch.run(&["report", "--out", "out"]);
    scratch.run(&["modes", "--out", "modes.md"]);
    assert_eq!((files(&scratch.path("out")), scratch.read("out/plots/graph-7.svg").unwrap()), (first, "<svg/>".into()));
    assert_eq!(guarded.map(|file| fs::metadata(file).unwrap().permissions().mode() & 0o777), [0o640; 2]);
    assert!(scratch.stdout(&["modes", "--out", "/dev/stdout"]).starts_with(&scratch.read("modes.md").unwrap()));
}

#[test]
fn a_report_shows_nothing_from_the_persons_settings() {
    let scratch = Scratch::new();
    scratch.ingest(sessions("s", 3, |log| {
        let log = log.cwd(&scratch.project()).bash("git push", refused()).bash("rm a", denied_by_rule());
        log.bash("make all", killed()).bash("make docs", killed()).bash("ls", ok(""))
    }));
    let settings = json!({
        "permissions": {
            "allow": ["Bash(hush a)", "Bash(hush a)", "WebFetch(domain:hush.example)", "mcp__hush"],
            "deny": ["Bash(r* a)", "Read(hush)"],
        },
        "env": { "BASH_DEFAULT_TIMEOUT_MS": "70707", "LOGIN": "hush" },
    });
    scratch.write("project/CLAUDE.md", "hush, with no line end");
    for text in [format!("{settings}"), format!("{settings:#}")] {
        scratch.write("project/.claude/settings.local.json", text);
        let kinds = column(&scratch.json(&["report", "--out", "out"])["proposals"], "kind");
        assert!(["close", "tighten"].iter().all(|kind| kinds.contains(&(*kind).to_owned())), "{kinds:?}");
        for file in files(&scratch.path("out")) {
            let text = fs::read_to_string(&file).unwrap();
            assert_eq!(["hush", "70707", "r* a"].map(|word| text.contains(word)), [false; 3], "{file:?}");
        }
        assert!(scratch.read("out/report.html").unwrap().contains("+permissions.deny: Bash(git push *)"));
    }
}
