//! The families of ordinary errors.

use crate::log::{Log, exit};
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
        ("./deploy", "", "silent"),
        ("./deploy", "no luck", "none"),
    ];
    let log = cases.iter().fold(Log::new("s"), |log, (command, output, _)| log.bash(command, exit(output)));
    let families = Scratch::with_logs([log]).rows("SELECT coalesce(subcause, 'none') FROM calls ORDER BY position");
    assert_eq!(families, cases.map(|(_, _, family)| family));
}
