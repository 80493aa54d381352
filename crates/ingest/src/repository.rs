//! The git repository of a working folder, when that folder is on this machine.

use std::fs;
use std::path::{Path, PathBuf};

#[derive(Debug, PartialEq)]
pub struct Repository {
    /// The main checkout, also when the folder is in a linked worktree.
    pub root: PathBuf,
    /// The worktree or checkout that holds the folder.
    pub checkout: PathBuf,
    pub remote: Option<String>,
}

/// Reads git's files itself: running `git` in a folder that a log names would obey its settings.
pub fn find(cwd: &Path) -> Option<Repository> {
    if !cwd.is_absolute() || !cwd.is_dir() {
        return None;
    }
    let checkout = cwd.ancestors().find(|folder| folder.join(".git").exists())?;
    let mut git_dir = checkout.join(".git");
    let mut root = checkout.to_owned();
    if let Some(pointer) = read(&git_dir) {
        git_dir = checkout.join(pointer.strip_prefix("gitdir:")?.trim());
        // A worktree names the shared folder; a submodule does not, and is a project of its own.
        if let Some(common) = read(&git_dir.join("commondir")) {
            git_dir = git_dir.join(common.trim()).canonicalize().ok()?;
            if git_dir.ends_with(".git") {
                root = git_dir.parent()?.to_owned();
            }
        }
    }
    let remote = read(&git_dir.join("config")).and_then(|text| origin(&text));
    Some(Repository { root, checkout: checkout.to_owned(), remote })
}

fn read(path: &Path) -> Option<String> {
    path.is_file().then(|| fs::read_to_string(path).ok())?
}

fn origin(config: &str) -> Option<String> {
    let lines = config.lines().map(str::trim);
    let section = lines.skip_while(|line| *line != r#"[remote "origin"]"#).skip(1);
    section
        .take_while(|line| !line.starts_with('['))
        .filter_map(|line| line.split_once('='))
        .find_map(|(key, value)| (key.trim() == "url").then(|| value.trim().to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_worktree_belongs_to_its_main_checkout() {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        fs::create_dir_all(top.join("shop/.git/worktrees/fix")).unwrap();
        fs::create_dir_all(top.join("fix/src")).unwrap();
        let config = "[core]\n\turl = no\n[remote \"origin\"]\n\turl = git@example.com:shop.git\n";
        fs::write(top.join("shop/.git/config"), config).unwrap();
        fs::write(top.join("shop/.git/worktrees/fix/commondir"), "../..\n").unwrap();
        fs::write(top.join("fix/.git"), "gitdir: ../shop/.git/worktrees/fix\n").unwrap();

        let remote = Some("git@example.com:shop.git".to_owned());
        let shop = |name| Some(Repository { root: top.join("shop"), checkout: top.join(name), remote: remote.clone() });
        assert_eq!(find(&top.join("shop")), shop("shop"));
        assert_eq!(find(&top.join("fix/src")), shop("fix"));
        assert_eq!(find(&top.join("shop/deleted")), None);
    }
}
