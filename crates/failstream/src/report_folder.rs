//! The folder of a report, which may hold other people's files too. Ours are known by their name and their start.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use failstream_policy::edit::{Draft, link_target, missing_folders, remove_stale_drafts};
use failstream_report::Plots;

pub const PAGE: &str = "report.html";
pub const TEXT: &str = "report.md";
pub const DATA: &str = "report.json";
const PLOTS: &str = "plots";
const START_BYTES: u64 = 8192;

/// Nothing is replaced until every file is ready.
pub fn write(folder: &Path, files: [(&str, &str); 3], plots: &Plots) -> Result<()> {
    let plot_folder = folder.join(PLOTS);
    let plots = plots.all().map(|plot| (plot_folder.join(&plot.file), plot.svg.as_str()));
    let files: Vec<_> = plots.chain(files.map(|(name, text)| (folder.join(name), text))).collect();
    for (path, _) in &files {
        let is_free = fs::metadata(path).map_or(true, |file| file.is_file() && file.len() == 0);
        ensure!(
            is_free || is_ours(path),
            "{} is left alone, since failstream did not write it; move it, or name another folder with --out",
            path.display()
        );
    }
    let made = missing_folders(&plot_folder.join("any"));
    fs::create_dir_all(&plot_folder).with_context(|| format!("cannot create {}", plot_folder.display()))?;
    let written = Draft::all(&files).and_then(Draft::publish_all);
    let written = written.inspect_err(|_| made.iter().for_each(|folder| drop(fs::remove_dir(folder))));
    written.with_context(|| format!("cannot write the report in {}", folder.display()))?;
    // An earlier report's other plots may show what this one leaves out.
    own_files(folder).filter(|old| files.iter().all(|(path, _)| path != old)).try_for_each(|old| remove_file(&old))
}

/// Removes our files, and the folder if nothing else is in it.
pub fn remove(folder: &Path) -> Result<()> {
    own_files(folder).try_for_each(|path| remove_file(&path))?;
    for folder in [&folder.join(PLOTS), folder] {
        remove_stale_drafts(folder);
        let _ = fs::remove_dir(folder);
    }
    Ok(())
}

fn remove_file(path: &Path) -> Result<()> {
    fs::remove_file(link_target(path)?).with_context(|| format!("cannot remove {}", path.display()))
}

fn own_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let plots = fs::read_dir(folder.join(PLOTS)).into_iter().flatten().flatten();
    let plots = plots.filter(|entry| Plots::is_own_file(&entry.file_name().to_string_lossy()));
    plots.map(|entry| entry.path()).chain([PAGE, TEXT, DATA].map(|name| folder.join(name))).filter(|path| is_ours(path))
}

/// White space is left out of the comparison, since a checkout may have changed the line ends.
fn is_ours(path: &Path) -> bool {
    let mut bytes = Vec::new();
    if !path.is_file() || File::open(path).and_then(|file| file.take(START_BYTES).read_to_end(&mut bytes)).is_err() {
        return false;
    }
    let text = String::from_utf8_lossy(&bytes);
    let start: String = text.split_whitespace().collect();
    match path.file_name().and_then(|name| name.to_str()) {
        Some(PAGE) => start.contains("<title>failstreamreport</title><style>"),
        Some(TEXT) => text.lines().next() == Some("# failstream report") && start.contains("DatesareinUTC."),
        Some(DATA) => start.starts_with(r#"{"filters":{"since":"#) && start.contains(r#""calls_with_outcome":"#),
        _ => {
            start.starts_with(r#"<svgwidth="420"height=""#)
                && start.contains(r##"opacity="1"fill="#FFFFFF"stroke="none"/>"##)
        }
    }
}
