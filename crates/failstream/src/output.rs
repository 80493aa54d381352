//! A result that goes to a file which the user names.

use std::fs::{self, File};
use std::io::Write;
use std::iter;
use std::path::Path;

use anyhow::{Context, Result};
use failstream_policy::edit::Draft;

use crate::terminal;

const MAX_LINKS: usize = 40;

/// A file is replaced whole or not at all, and keeps its access rights.
pub fn write(path: &Path, text: &str) -> Result<()> {
    let names: Vec<_> =
        iter::successors(Some(path.to_owned()), |name| fs::read_link(name).ok()).take(MAX_LINKS).collect();
    let leads_to = |places: &[&str]| names.iter().any(|name| places.iter().any(|place| name.starts_with(place)));
    let written = if leads_to(&["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"]) {
        terminal::print(text)
    } else if leads_to(&["/dev/stderr", "/dev/fd", "/proc"]) || fs::metadata(path).is_ok_and(|it| !it.is_file()) {
        // A pipe, a device or an open descriptor cannot be replaced.
        File::options().append(true).open(path).and_then(|mut file| file.write_all(text.as_bytes())).map_err(Into::into)
    } else {
        Draft::new(path, text).and_then(Draft::publish).map_err(Into::into)
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}
