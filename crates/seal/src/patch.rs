//! What a command changed in its copy, as one patch for the checkout and its submodules.

use std::fs;
use std::path::Path;

use anyhow::Result;
use failstream_hook::{Git, git_fields};
use serde::{Deserialize, Serialize};

use crate::Patch;
use crate::plan::Plan;

const START: &str = "start.json";
const PATCH: &str = "changes.patch";
const SUMMARY: &str = "changes.json";

/// The checkout or one of its submodules, as the command found it.
#[derive(Serialize, Deserialize)]
struct Start {
    /// Its path in the checkout, with a final `/` unless it is empty.
    prefix: String,
    tree: String,
}

fn git(scratch: &Path, number: usize, checkout: &Path, prefix: &str) -> Git {
    Git { folder: scratch.join(format!("git/{number}")), checkout: checkout.join(prefix), deadline: None }
}

fn stage<'a>(git: &Git, paths: impl Iterator<Item = &'a String>) -> failstream_hook::Result<()> {
    let list: String = paths.map(|path| format!("{path}\0")).collect();
    git.run(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], list.as_bytes()).map(drop)
}

/// Uncommitted changes are part of the start, and so not of the patch.
pub fn note_start(plan: &Plan, scratch: &Path) -> failstream_hook::Result<()> {
    let (mut starts, mut prefixes) = (Vec::new(), vec![String::new()]);
    while let Some(prefix) = prefixes.pop() {
        let git = git(scratch, starts.len(), plan.checkout(), &prefix);
        git.create()?;
        stage(&git, git.differing()?.keys())?;
        if git.checkout.join(".gitmodules").exists() {
            let entries = git.run(&["ls-files", "-z", "--stage"], &[])?;
            let links =
                git_fields(&entries).filter_map(|it| Some(it.strip_prefix("160000 ")?.split_once('\t')?.1.to_owned()));
            prefixes.extend(
                links.filter(|it| git.checkout.join(it).join(".git").exists()).map(|it| format!("{prefix}{it}/")),
            );
        }
        starts.push(Start { tree: git.write_tree("index")?, prefix });
    }
    Ok(fs::write(scratch.join(START), serde_json::to_vec(&starts)?)?)
}

/// `copy` shows the command's work, and `written` holds only what it wrote.
pub fn write(plan: &Plan, scratch: &Path, copy: &Path, written: &Path) -> failstream_hook::Result<()> {
    let starts: Vec<Start> = serde_json::from_slice(&fs::read(scratch.join(START))?)?;
    let (mut patch, mut files, mut left_out, protection) = (Vec::new(), 0, Vec::new(), plan.protection());
    for (number, Start { prefix, tree }) in starts.iter().enumerate() {
        let git = git(scratch, number, copy, prefix);
        if git.checkout.canonicalize().is_ok_and(|it| !it.is_dir() || it != git.checkout) {
            left_out.push(prefix.clone());
            continue;
        }
        fs::create_dir_all(&git.checkout)?;
        // An overlay also shows what the person has changed in the meantime.
        let is_the_commands = |path: &String| {
            let is_in = |folder: &Path| folder.join(prefix).join(path).symlink_metadata().is_ok();
            is_in(written) || (!is_in(copy) && is_in(plan.checkout()))
        };
        let is_protected = |path: &String| protection.covers(&format!("{prefix}{path}"));
        let (protected, free): (Vec<_>, Vec<_>) =
            git.differing()?.into_keys().filter(is_the_commands).partition(is_protected);
        let changed = || git.run(&["diff-index", "--cached", "--name-only", "-z", tree], &[]);
        stage(&git, free.iter())?;
        patch.extend(git.patch_since(tree, prefix, "index")?);
        files += git_fields(&changed()?).count();
        // A copy makes every file look touched, so git is asked which of these truly differ.
        stage(&git, protected.iter())?;
        left_out.extend(git_fields(&changed()?).filter(is_protected).map(|path| format!("{prefix}{path}")));
    }
    fs::write(scratch.join(PATCH), patch)?;
    Ok(fs::write(scratch.join(SUMMARY), serde_json::to_vec(&(files, left_out))?)?)
}

pub fn read(scratch: &Path) -> Result<Patch> {
    let (files, left_out) = serde_json::from_slice(&fs::read(scratch.join(SUMMARY))?)?;
    Ok(Patch { bytes: fs::read(scratch.join(PATCH))?, files, left_out })
}
