//! Small histories that several tests share.

use crate::log::{Log, exit, ok, sessions};

pub fn one_call(session: &str) -> Log {
    Log::new(session).bash(&format!("echo {session}"), ok(session))
}

/// The mistake `gh pr diff --stat`, and its correction.
pub fn wrong_flag(log: Log) -> Log {
    log.bash("gh pr diff 7 --stat", exit("unknown flag: --stat")).bash("gh pr diff 7 --name-only", ok("a.rs"))
}

pub fn wrong_flag_sessions(project: &str, count: usize) -> Vec<Log> {
    sessions("flag", count, |log| wrong_flag(log.cwd(project)))
}
