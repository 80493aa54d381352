//! Input past a limit, under a cap on memory and time; and runs that are cut off.

use std::io::{Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::{fs, io};

use serde_json::json;

use crate::history::{one_call, wrong_flag_sessions};
use crate::log::{Log, ok};
use crate::patience::{InTime, finish, wait_for};
use crate::scratch::{Scratch, files, text};

/// 500 MB. The harness limits the time.
const CAPPED: [&str; 3] = ["/bin/sh", "-c", r#"ulimit -d 500000; RAYON_NUM_THREADS=2 exec "$0" "$@""#];

/// The messages of a run that must succeed.
fn capped(scratch: &Scratch, args: &[&str]) -> String {
    let output = scratch.wrapped(&CAPPED, args).output_in_time();
    assert!(output.status.success(), "{}: {}", output.status, text(&output.stderr));
    text(&output.stderr)
}

#[test]
fn a_file_that_expands_too_far_is_refused_and_the_rest_is_read() {
    let scratch = Scratch::new();
    scratch.save([one_call("fine")]);
    let frame = zstd::encode_all(io::repeat(b'x').take(100 << 20), 1).unwrap();
    scratch.write("logs/terabyte.jsonl.zst", frame.repeat(10_000));
    assert!(capped(&scratch, &["ingest", "logs"]).contains("terabyte.jsonl.zst: it expands more than 500-fold"));
    assert_eq!(scratch.stored_calls(), ["fine"]);
}

#[test]
fn a_line_past_the_limit_is_not_held_in_memory() {
    let scratch = Scratch::new();
    scratch.save([one_call("s")]);
    let mut file = fs::File::options().append(true).open(scratch.path("logs/s.jsonl")).unwrap();
    file.set_len(600 << 20).unwrap();
    write!(file, "\n{}", one_call("t").text()).unwrap();
    assert!(capped(&scratch, &["ingest", "logs"]).contains("skipped: longer than 64 MB"));
    assert_eq!(scratch.stored_calls(), ["s", "t"]);
}

#[test]
fn deep_nesting_costs_its_own_record_at_most() {
    let scratch = Scratch::new();
    let nested = |open: &str, close: &str| format!("{}0{}", open.repeat(100_000), close.repeat(100_000));
    let input = Log::new("input").call("Tool", json!({ "a": "NEST" }), ok("")).text();
    scratch.write("logs/input.jsonl", input.replace("\"NEST\"", &nested("[", "]")));
    let echo = nested(r#"{"type":"progress","data":{"message":"#, "}}");
    scratch.write("logs/echo.jsonl", format!("{}{echo}\n", one_call("echo").text()));
    scratch.write("logs/document.json", nested("[\n", "]"));
    let messages = capped(&scratch, &["ingest", "logs"]);
    assert!(messages.contains("echo.jsonl:") && messages.contains("document.json"), "{messages}");
    assert_eq!(scratch.stored_calls(), ["echo", "input"]);
}

#[test]
fn a_command_too_long_or_too_tangled_is_stored_unparsed() {
    let commands = [
        "true; ".repeat(200_000),
        format!("{}ls{}", "$(".repeat(30_000), ")".repeat(30_000)),
        "<<a ( { ".repeat(12_000),
        "a=( [".repeat(19_000),
    ];
    let scratch = Scratch::new();
    scratch.save([commands.iter().fold(one_call("s"), |log, command| log.bash(command, ok("")))]);
    capped(&scratch, &["ingest", "logs"]);
    assert_eq!(scratch.rows("SELECT count(*), count(shell_commands) FROM stored_calls"), ["5 1"]);
}

#[test]
fn link_cycles_and_pipes_hang_nothing() {
    let scratch = Scratch::new();
    scratch.save(wrong_flag_sessions(&scratch.project(), 3));
    for pipe in [
        "logs/pipe.jsonl",
        "logs/results.json",
        "project/.git/config",
        "project/.git/index",
        "project/.claude/settings.local.json",
        "project/AGENTS.md",
    ] {
        fs::create_dir_all(scratch.path(pipe).parent().unwrap()).unwrap();
        assert!(Command::new("mkfifo").arg(scratch.path(pipe)).output_in_time().status.success());
    }
    for (link, target) in [("logs/up", "logs"), ("logs/self.jsonl", "logs/self.jsonl")] {
        symlink(scratch.path(target), scratch.path(link)).unwrap();
    }
    symlink("/dev/zero", scratch.path("project/.claude/settings.json")).unwrap();
    assert!(capped(&scratch, &["run", "logs"]).contains("Read 6 calls from 3 files"));
}

#[test]
fn ctrl_c_ends_an_ingest_quietly_and_changes_nothing() {
    let scratch = Scratch::with_logs([one_call("old")]);
    // A shell makes a job in the background ignore the signal, and its children inherit that.
    let mut command = scratch.wrapped(&["env", "--default-signal=INT"], &["ingest", "-"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    input.write_all(Log::new("new").browse(3000).text().as_bytes()).unwrap();
    wait_for("a draft", || files(&scratch.path("store/data/calls")).len() > 1);
    Command::new("/bin/sh").args(["-c", &format!("kill -INT {}", child.id())]).output_in_time();
    let output = finish(child);
    assert_eq!((output.status.signal(), text(&output.stderr)), (Some(2), String::new()));
    assert_eq!(scratch.stored_calls(), ["old"]);
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let scratch = Scratch::with_logs([one_call("s")]);
    for args in [&["sql", "SELECT * FROM stored_calls"][..], &["classifiers"], &["completions", "zsh"], &["--help"]] {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let output = finish(scratch.command(args).stdout(writer).stderr(Stdio::piped()).spawn().unwrap());
        assert_eq!((output.status.code(), text(&output.stderr)), (Some(0), String::new()), "{args:?}");
    }
}

#[test]
fn only_its_owner_can_enter_the_store() {
    let scratch = Scratch::new();
    scratch.save([one_call("s")]);
    let lax = ["/bin/sh", "-c", r#"umask 0; exec "$0" "$@""#];
    assert!(scratch.wrapped(&lax, &["run", "logs"]).output_in_time().status.success());
    let is_private = |path: &std::path::Path| fs::metadata(path).unwrap().permissions().mode() & 0o077 == 0;
    assert!(is_private(&scratch.path("store")));
    // Each part guards itself too, for a store in a folder that was there before.
    for entry in fs::read_dir(scratch.path("store")).unwrap().map(|entry| entry.unwrap().path()) {
        assert!(is_private(&entry), "{entry:?}");
    }
}
