//! The families of ordinary errors.

use crate::log::{Log, error, exit, ok, sessions};
use crate::scratch::Scratch;

#[test]
fn a_message_names_the_family_before_the_command_does() {
    let cases = [
        ("go test ./...", "--- FAIL: TestA (0.00s)", "test"),
        ("go test ./...", "FAIL\ta [build failed]", "build"),
        ("go test ./...", "bash: go: command not found", "unknown_command"),
        ("npm run lint", "3 things to mend", "lint"),
        ("npm run lint && npm test", "3 things to mend", "none"),
        ("gh pr diff --stat", "unknown flag: --stat", "usage"),
        ("gh pr checks 7", "lint\tfail", "ci"),
        ("gh api a", "gh: Not Found (HTTP 404)", "service"),
        ("git pull", "fatal: unable to access: Could not resolve host: a.test", "network"),
        ("git merge a", "CONFLICT (content): a.rs", "merge_conflict"),
        ("git add a", "fatal: pathspec 'a' did not match any files", "git"),
        ("echo ===", "(eval):1: == not found", "shell_syntax"),
        ("sqlite3 a.db 'SELECT b'", "Error: in prepare, no such column: b", "sql"),
        ("cat a", "cat: a: No such file or directory", "missing_path"),
        ("cat a", "cat: a: Permission denied", "permission"),
        ("python3 a.py", "Traceback (most recent call last):\nModuleNotFoundError: No module named 'b'", "dependency"),
        ("python3 a.py", "Traceback (most recent call last):\nKeyError: 'b'", "exception"),
        ("grep test a", "", "no_match"),
        ("rg a", "rg : 无法\r\n    + FullyQualifiedErrorId : CommandNotFoundException\r\n", "unknown_command"),
        ("jq .", "jq: The term 'jq' is not recognized as a name of a cmdlet, function", "unknown_command"),
        ("jq .", "'jq' is not recognized as an internal or external command,\r\noperable program", "unknown_command"),
        ("cat a", "Get-Content: Cannot find path 'C:\\a' because it does not exist.", "missing_path"),
        ("type a", "The system cannot find the file specified.\r\n", "missing_path"),
        ("del a", "Access is denied.\r\n", "permission"),
        ("a && b", "The token '&&' is not a valid statement separator in this version.", "shell_syntax"),
        ("ls -la", "Get-ChildItem : A parameter cannot be found that matches parameter name 'la'.", "usage"),
        ("./deploy", "", "silent"),
        ("./deploy", "no luck", "none"),
    ];
    let log = cases.iter().fold(Log::new("s"), |log, (command, output, _)| log.bash(command, exit(output)));
    let families = Scratch::with_logs([log]).rows("SELECT coalesce(subcause, 'none') FROM calls ORDER BY position");
    assert_eq!(families, cases.map(|(_, _, family)| family));
}

#[test]
fn slips_make_findings_and_failing_checks_do_not() {
    let log = Log::new("s").edit("z", "b", error("File has not been read yet."));
    let log = log.edit("a", "b", error("String to replace not found in file.")).browse(5);
    let log =
        log.edit("c", "d", error("Found 2 matches of the string to replace")).read("e", error("File does not exist."));
    let log = log.bash("go test", exit("--- FAIL: TestA")).bash("ls e", exit("ls: e: No such file or directory"));
    assert_eq!(
        Scratch::with_logs([log]).rows("SELECT classifier, summary FROM findings ORDER BY 1, 2"),
        [
            "slip.call 1 call named a path that does not exist: `e`",
            "slip.edit 1 edit came before the file was read: `z`",
            "slip.edit \"2 edits did not fit the text of the file  first `a`\""
        ]
    );
}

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

#[test]
fn a_search_that_found_nothing_is_no_failure_and_one_that_broke_is() {
    let cases = [
        ("cd src && rg total", exit(""), "ok"),
        ("git grep -c total", exit("a.rs:0\n"), "ok"),
        ("npm test 2>&1 | grep FAIL", exit(""), "ok"),
        ("ls; grep total a", exit("a\nb"), "ok"),
        ("find . -name '*.rs' -exec grep total {} +", exit(""), "ok"),
        ("grep total a", error("Error"), "ok"),
        ("grep total a 2>/dev/null", error("Exit code 2"), "error"),
        ("rg '('", exit("rg: regex parse error:"), "error"),
        ("rg total", exit("Der Befehl \"rg\" konnte nicht gefunden werden."), "error"),
        ("cat a | grep total", exit("cat: a: No such file or directory"), "error"),
        ("cd gone && grep total a", exit("bash: cd: gone: No such file or directory"), "error"),
        ("./deploy && grep total a", exit(""), "error"),
        ("grep total a; false", exit(""), "error"),
    ];
    let log = cases.iter().fold(Log::new("s"), |log, (command, reply, _)| log.bash(command, reply.clone()));
    let again = Log::new("t").times(6, |log, _| log.bash("grep total a", exit("")));
    let scratch = Scratch::with_logs([log, again]);
    let outcomes = scratch.rows("SELECT outcome FROM calls WHERE session_id = 's' ORDER BY position");
    assert_eq!(outcomes, cases.map(|(_, _, outcome)| outcome));
    let failed = "SELECT classifier FROM findings WHERE session_id = 't' AND classifier = 'loop.failing'
                  UNION ALL SELECT family FROM failures WHERE session_id = 't'";
    assert_eq!(scratch.rows(failed), [""; 0]);
}
