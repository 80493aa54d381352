//! Since when a checkout's main branch has held some edits.

use std::path::Path;
use std::process::{Command, Stdio};

use failstream_policy::edit::{self, read_file};
use jiff::Timestamp;

use crate::plan::FileEdit;

/// The first that exists is the one that everyone's checkout follows.
const MAIN_BRANCHES: [&str; 6] = ["origin/HEAD", "origin/main", "origin/master", "main", "master", "HEAD"];

/// None while it does not hold them. Without git, the files themselves are asked.
pub fn held_since(root: &Path, edits: &[FileEdit]) -> Option<Timestamp> {
    if git(root, &["rev-parse", "--git-dir"]).is_none() {
        let changed_at = |edit: &FileEdit| {
            let time = edit.path.metadata().and_then(|it| it.modified()).ok()?;
            Timestamp::try_from(time).ok().filter(|_| is_in(edit, read_file(&edit.path).ok().flatten()))
        };
        return edits.iter().map(changed_at).collect::<Option<Vec<_>>>()?.into_iter().max();
    }
    let name = |edit: &FileEdit| Some(format!("./{}", edit.path.strip_prefix(root).ok()?.to_str()?.replace('\\', "/")));
    let names: Vec<String> = edits.iter().map(name).collect::<Option<_>>()?;
    // Along first parents, a branch's work dates from the commit that merged it.
    let log = |branch| {
        let start = ["rev-list", "--first-parent", "--timestamp", branch, "--"];
        git(root, &Vec::from_iter(start.into_iter().chain(names.iter().map(String::as_str))))
    };
    let commits = MAIN_BRANCHES.into_iter().find_map(log)?;
    let holds_all = |(_, commit): &(&str, &str)| {
        let text = |name| git(root, &["cat-file", "blob", &format!("{commit}:{name}")]);
        edits.iter().zip(&names).all(|(edit, name)| is_in(edit, text(name)))
    };
    let (seconds, _) = commits.lines().filter_map(|line| line.split_once(' ')).take_while(holds_all).last()?;
    Timestamp::from_second(seconds.parse().ok()?).ok()
}

/// A reviewer may have moved a line, or changed a script.
fn is_in(edit: &FileEdit, text: Option<String>) -> bool {
    let Some(text) = text else { return false };
    edit.receipt.iter().flat_map(|receipt| receipt.wanted()).all(|change| match change {
        edit::Change::AddLine { line, .. } => text.contains(&line),
        other => edit::apply(&[other], Some(&text)).is_ok_and(|edited| edited.receipt.is_empty()),
    })
}

fn git(root: &Path, arguments: &[&str]) -> Option<String> {
    let mut command = Command::new("git");
    command.arg("--literal-pathspecs").args(arguments).current_dir(root).stdin(Stdio::null());
    // A git hook sets these for its own repository, and a partial clone would go to the network.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env("GIT_NO_LAZY_FETCH", "1");
    String::from_utf8(command.output().ok().filter(|output| output.status.success())?.stdout).ok()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn lesson(root: &Path) -> [FileEdit; 1] {
        let line = edit::Change::AddLine { line: "Use `pnpm`.".to_owned(), imports: Vec::new() };
        [FileEdit::changing(root.join("AGENTS.md"), &[line]).unwrap()]
    }

    #[test]
    fn a_change_dates_from_the_commit_that_brought_it_to_the_main_branch() {
        let folder = tempfile::tempdir().unwrap();
        let (root, edits) = (folder.path(), lesson(folder.path()));
        if git(root, &["init", "-b", "main"]).is_none() {
            return eprintln!("skipping a test that needs git");
        }
        let on_day = |day: i64, words: &str| {
            let mut command = Command::new("git");
            command
                .args(["-c", "user.name=t", "-c", "user.email=t@example.com"])
                .args(words.split(' '))
                .current_dir(root);
            command
                .env("GIT_CONFIG_GLOBAL", "/dev/null")
                .env("GIT_COMMITTER_DATE", format!("2026-03-{day:02}T00:00:00Z"));
            assert!(command.output().unwrap().status.success(), "{words}");
        };
        let commit = |day, text: &str| {
            fs::write(root.join("AGENTS.md"), text).unwrap();
            on_day(day, "add .");
            on_day(day, "commit -m change");
        };
        let since = || held_since(root, &edits).map(|time| time.strftime("%d").to_string());
        commit(1, "Be brief.");
        on_day(2, "switch -c topic");
        commit(2, edits[0].after.as_ref().unwrap());
        assert_eq!(since(), None);
        on_day(3, "switch main");
        on_day(3, "update-ref refs/remotes/origin/main main");
        on_day(5, "merge --no-ff -m merge topic");
        commit(9, "Moved and reformatted: Use `pnpm`.");
        assert_eq!(since(), None, "it is not pushed");
        on_day(9, "update-ref refs/remotes/origin/main main");
        assert_eq!(since().as_deref(), Some("05"));
    }

    #[test]
    fn a_folder_without_git_is_asked_itself() {
        let folder = tempfile::tempdir().unwrap();
        let edits = lesson(folder.path());
        assert_eq!(held_since(folder.path(), &edits), None);
        edits[0].write().unwrap();
        assert!(held_since(folder.path(), &edits).is_some());
    }
}
