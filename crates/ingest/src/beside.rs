//! Small files that stand beside a log and say more about it.

use std::fs::File;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::jsonl;
use crate::lines::Lines;

/// None for anything but a readable, regular file.
pub fn lines(path: &Path) -> Option<Lines> {
    let file = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    Lines::new(Box::new(file)).ok()
}

pub fn text(path: &Path) -> Option<String> {
    Some(lines(path)?.join_from(0)?.1)
}

pub fn json(path: &Path) -> Value {
    text(path).and_then(|text| serde_json::from_str(&jsonl::mend(&text)).ok()).unwrap_or_default()
}

/// In order of name.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// What is there of a path below `root`, in which a part `*` stands for any name.
pub fn matching(root: &Path, pattern: &str) -> Vec<PathBuf> {
    let below = |found: Vec<PathBuf>, part| {
        let within = |folder: &PathBuf| if part == "*" { entries(folder) } else { vec![folder.join(part)] };
        found.iter().flat_map(within).filter(|path| path.exists()).collect()
    };
    pattern.split('/').fold(vec![root.to_owned()], below)
}

/// The last part of a path, or nothing.
pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
