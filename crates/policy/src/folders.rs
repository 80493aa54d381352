//! The ways in which several clients search for their files.

use std::fs;
use std::path::{Path, PathBuf};

/// From the project up to its repository's root. None for a project that is not on this machine.
pub(crate) fn project_folders(project: &Path) -> Vec<&Path> {
    if !project.is_absolute() || !project.is_dir() {
        return Vec::new();
    }
    let above = project.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    project.ancestors().take(above + 1).collect()
}

/// Those of a folder, in the order of their names. The clients skip symbolic links.
pub(crate) fn regular_files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    let mut paths: Vec<PathBuf> = files.map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|own| own == extension));
    paths.sort();
    paths
}
