//! Finding logs, and keeping them in the store.

use std::fs::{self, File};
use std::io::Write;
use std::process::Stdio;

use parquet::basic::Compression;
use parquet::file::reader::{FileReader, SerializedFileReader};

use crate::history::wrong_flag_sessions;
use crate::log::{Log, PROJECT, exit, ok, sessions};
use crate::scratch::{Scratch, files, text};

fn listing(name: &str) -> Log {
    Log::new(name).bash("ls", ok("a"))
}

/// Every stored value, as text.
pub fn stored_text(scratch: &Scratch) -> String {
    let readers =
        files(&scratch.path("store/data")).into_iter().map(|path| SerializedFileReader::new(File::open(path).unwrap()));
    readers.flat_map(|reader| reader.unwrap().into_iter()).map(|row| row.unwrap().to_string()).collect()
}

#[test]
fn compressed_files_and_standard_input_are_read() {
    let scratch = Scratch::new();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(listing("gz").text().as_bytes()).unwrap();
    scratch.write("logs/gz.jsonl.gz", gzip.finish().unwrap());
    scratch.write("logs/zst.jsonl.zst", zstd::encode_all(listing("zst").text().as_bytes(), 1).unwrap());
    let mut child =
        scratch.command(&["ingest", "logs", "-"]).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(listing("piped").text().as_bytes()).unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(scratch.rows("SELECT session_id FROM calls ORDER BY 1"), ["gz", "piped", "zst"]);
}

#[test]
fn with_no_path_the_usual_folder_is_read() {
    let scratch = Scratch::new();
    assert!(scratch.error(&["run"]).contains("there are no logs in"));
    scratch.write("home/.claude/projects/p/usual.jsonl", listing("usual").text());
    scratch.write("moved/projects/p/moved.jsonl", listing("moved").text());
    assert!(scratch.command(&["ingest"]).env("CLAUDE_CONFIG_DIR", "moved").output().unwrap().status.success());
    assert_eq!(scratch.rows("SELECT session_id FROM sessions"), ["moved"]);
    assert_eq!(scratch.json(&["ingest"])["files_read"], 1);
}

#[test]
fn paths_without_logs_are_an_error_and_other_files_a_note() {
    let scratch = Scratch::new();
    assert!(scratch.error(&["ingest", "nowhere"]).contains("cannot read nowhere"));
    scratch.write("logs/package.json", "{\"name\": \"x\"}\n");
    assert!(scratch.error(&["ingest", "logs"]).contains("found no agent log in logs"));
    scratch.save([listing("s").record(serde_json::json!({ "type": "from-the-future" }))]);
    let notes = text(&scratch.run(&["ingest", "logs"]).stderr);
    assert!(
        notes.contains("package.json: it is no agent log") && notes.contains("1 record of an unknown kind"),
        "{notes}"
    );
}

#[test]
fn a_second_ingest_adds_nothing() {
    let scratch = Scratch::with_logs([listing("a"), listing("b")]);
    let before = files(&scratch.path("store"));
    assert_eq!(scratch.ingest([])["files_unchanged"], 2);
    assert_eq!(files(&scratch.path("store")), before);
    assert_eq!(scratch.ingest([listing("a").bash("pwd", ok("/"))])["files_read"], 1);
    assert_eq!(scratch.rows("SELECT count(*) FROM calls"), ["3"]);
}

#[test]
fn the_order_of_files_does_not_change_the_report() {
    let scratch = Scratch::new();
    let mut logs = wrong_flag_sessions(PROJECT, 4);
    let mut copy = logs[0].clone().days_later(1).bash("make", exit("no"));
    copy.session = "copy".to_owned();
    copy.records.iter_mut().for_each(|record| record["sessionId"] = "copy".into());
    logs.push(copy);
    let names: Vec<_> = logs.iter().map(|log| format!("logs/{}.jsonl", log.session)).collect();
    scratch.save(logs);
    scratch.run(&["run", "logs", "--out", "together"]);
    for name in names.iter().rev() {
        scratch.run(&["ingest", name, "--store", "other"]);
    }
    scratch.run(&["report", "--store", "other", "--out", "singly"]);
    for file in ["report.md", "report.json"] {
        assert_eq!(
            scratch.read(&format!("together/{file}")).unwrap(),
            scratch.read(&format!("singly/{file}")).unwrap()
        );
    }
}

#[test]
fn writers_that_run_together_store_each_call_once() {
    let scratch = Scratch::new();
    scratch.save(sessions("s", 20, |log| log.browse(5)));
    let writers: Vec<_> =
        (0..4).map(|_| scratch.command(&["ingest", "logs"]).stdout(Stdio::null()).spawn().unwrap()).collect();
    for mut writer in writers {
        assert!(writer.wait().unwrap().success());
    }
    assert_eq!(scratch.rows("SELECT count(*) FROM calls"), ["100"]);
}

#[test]
fn secrets_never_reach_the_store() {
    let token = format!("ghp_{}", "s3cr3t".repeat(6));
    let texts = [
        format!("echo {token}"),
        "git clone https://me:s3cr3t-pass@example.com/x".to_owned(),
        "curl -H 'Authorization: Bearer s3cr3t0123456789abcdef' example.com".to_owned(),
        "DB_PASSWORD=s3cr3t make".to_owned(),
        "echo '-----BEGIN RSA PRIVATE KEY-----\ns3cr3tAAAA\n-----END RSA PRIVATE KEY-----'".to_owned(),
        // The cut at a kilobyte would split this token, were it made first.
        format!("echo {} {token} {}", "x".repeat(1000), "y".repeat(3000)),
        "echo ACME-s3cr3t".to_owned(),
    ];
    let log = texts
        .iter()
        .fold(Log::new("s").prompt("my s3cr3t plan"), |log, it| log.bash(it, exit(it)).edit("a", it, ok(it)));
    let scratch = Scratch::new();
    scratch.write("home/.config/failstream/failstream.toml", "\u{feff}[ingest]\r\nredact = ['ACME-\\w+']\r\n");
    scratch.ingest([log]);
    let stored = stored_text(&scratch);
    assert!(stored.contains("DB_PASSWORD=[redacted] make") && !stored.contains("s3cr3t"), "{stored}");
}

#[test]
fn tags_label_a_batch_and_exclusions_keep_logs_out() {
    let scratch = Scratch::new();
    scratch.save([listing("kept"), listing("private"), Log::new("client").cwd("/work/client/api").bash("ls", ok(""))]);
    scratch.run(&["ingest", "logs", "--tag", "arm=a", "--exclude", "private.*", "--exclude-project", "client"]);
    assert_eq!(scratch.rows("SELECT * FROM session_tags"), ["kept arm a"]);
    assert!(!stored_text(&scratch).contains("client/api"));
    assert!(scratch.error(&["ingest", "logs", "--tag", "arm"]).contains("KEY=VALUE"));
}

#[test]
fn the_store_is_lz4_parquet_and_only_commits_count() {
    let scratch = Scratch::with_logs([listing("s")]);
    let file = &files(&scratch.path("store/data/calls"))[0];
    let reader = SerializedFileReader::new(File::open(file).unwrap()).unwrap();
    assert_eq!(reader.metadata().row_group(0).column(0).compression(), Compression::LZ4_RAW);
    scratch.write("store/data/calls/crashed.parquet", "half a file");
    assert_eq!(scratch.rows("SELECT count(*) FROM calls"), ["1"]);
    fs::write(file, "overwritten").unwrap();
    assert!(scratch.error(&["findings"]).contains("is damaged"));
}

#[test]
fn a_newer_store_is_refused_and_untouched() {
    let scratch = Scratch::new();
    scratch.write("store/failstream-store.json", "{\"format\": 2}");
    scratch.save([listing("s")]);
    assert!(scratch.error(&["run", "logs"]).contains("store format 2"));
    assert_eq!(files(&scratch.path("store")).len(), 1);
}

#[test]
fn what_is_forgotten_is_gone_and_stays_gone() {
    let log = |name: &str| Log::new(name).bash(&format!("echo {name}"), ok(name));
    let logs = || {
        let elsewhere = Log::new("in-other").cwd("/work/other").days_later(2).bash("ls", ok(""));
        [
            log("ancient"),
            Log::new("mistaken").days_later(2).bash("echo mistaken", ok("")),
            elsewhere,
            Log::new("kept").days_later(2).bash("ls", ok("")),
        ]
    };
    let scratch = Scratch::with_logs(logs());
    scratch.run(&["forget", "mistaken"]);
    scratch.run(&["forget", "--project", "other"]);
    scratch.run(&["forget", "--before", "2026-06-02"]);
    let copy = logs()[1].text().replace("\"sessionId\":\"mistaken\"", "\"sessionId\":\"kept\"");
    scratch.write("logs/copy.jsonl", copy);
    scratch.ingest(logs());
    assert_eq!(scratch.rows("SELECT session_id FROM calls"), ["kept"]);
    let stored = stored_text(&scratch);
    assert!(["ancient", "mistaken", "other"].iter().all(|word| !stored.contains(word)), "{stored}");
    assert!(scratch.error(&["forget", "unheard-of"]).contains("holds no session"));
}

#[test]
fn a_new_pattern_reaches_every_view_even_if_the_log_has_moved() {
    let scratch = Scratch::new();
    let log = Log::new("s").cwd("/work/ACME-1").model("ACME-2").prompt("go").bash("echo ACME-3", exit("ACME-4"));
    scratch.write("logs/ACME-5/s.jsonl", log.text());
    scratch.run(&["ingest", "logs"]);
    fs::rename(scratch.path("logs/ACME-5"), scratch.path("logs/later-ACME-5")).unwrap();
    scratch.write("home/.config/failstream/failstream.toml", "[ingest]\nredact = ['ACME-\\d']\n");
    scratch.run(&["ingest", "logs"]);
    let views = "SELECT concat(project, cwd) FROM sessions
                 UNION ALL SELECT concat(project, cwd, command, error, source_path) FROM calls
                 UNION ALL SELECT output_head FROM call_texts
                 UNION ALL SELECT concat(project, model, source_path) FROM requests
                 UNION ALL SELECT concat(project, source_path) FROM events";
    let shown = scratch.rows(views).concat();
    assert_eq!((shown.matches("[redacted]").count(), shown.contains("ACME")), (13, false), "{shown}");
}

#[test]
fn a_folder_on_windows_is_one_project_in_any_spelling() {
    let spellings =
        [r"C:\dev\Shop", r"c:\dev\Shop\", r"\\?\C:\dev\Shop", "c:/dev/shop", r"\\?\UNC\host\Shop", r"\\host\Shop"];
    let logs = spellings.iter().enumerate().map(|(index, cwd)| {
        let input = serde_json::json!({ "file_path": format!(r"{}\src\a.ts", cwd.trim_end_matches('\\')) });
        Log::new(&format!("s{index}")).cwd(cwd).call("Read", input, ok(""))
    });
    let scratch = Scratch::with_logs(logs);
    assert_eq!(
        scratch.rows("SELECT project, target, count(*) FROM calls GROUP BY 1, 2 ORDER BY 1"),
        ["//host/Shop src/a.ts 2", "C:/dev/Shop src/a.ts 4"]
    );
    for (typed, expected) in [(r"c:\dev\shop", 4), (r"\\?\UNC\host\Shop", 2), ("shop", 6)] {
        assert_eq!(scratch.json(&["sql", "--project", typed, "SELECT count(*) AS n FROM sessions"])[0]["n"], expected);
    }
}
