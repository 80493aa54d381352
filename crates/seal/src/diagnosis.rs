//! The one thing that comes out of a sealed `debug`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

/// In the run's temporary folder.
pub const FILE: &str = "failstream-diagnosis.json";
/// Claude Code shortens a note that is much longer.
const MAX_BYTES: u64 = 8 << 10;

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Diagnosis {
    pub test: String,
    pub expected: String,
    pub actual: String,
    pub location: String,
    pub hypothesis: String,
}

impl Diagnosis {
    pub(crate) fn read(path: &Path) -> Result<Option<Self>> {
        let Ok(found) = path.symlink_metadata() else { return Ok(None) };
        // A link would be followed out here, where it leads to other files than inside.
        ensure!(found.is_file(), "it is no plain file");
        ensure!(found.len() <= MAX_BYTES, "it has {} bytes, and the limit is {MAX_BYTES}", found.len());
        let text = fs::read_to_string(path).context("it is not UTF-8")?;
        let text = text.trim_start_matches('\u{feff}').trim_start();
        // serde would also take a list of five strings.
        ensure!(text.starts_with('{'), "it is no JSON object");
        let diagnosis: Self = serde_json::from_str(text)?;
        ensure!(!diagnosis.hypothesis.trim().is_empty(), "its `hypothesis` is empty");
        Ok(Some(diagnosis))
    }

    pub fn map(&self, change: impl Fn(&str) -> String) -> Self {
        let [test, expected, actual, location, hypothesis] =
            [&self.test, &self.expected, &self.actual, &self.location, &self.hypothesis].map(|it| change(it));
        Self { test, expected, actual, location, hypothesis }
    }
}
