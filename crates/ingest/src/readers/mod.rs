//! One reader per log format.

mod claude_code;

use std::path::Path;

use crate::Error;
use crate::lines::Lines;
use crate::recorder::Recorder;

pub struct Format {
    pub name: &'static str,
    /// Whether a line near the start of a file holds one of the format's records.
    recognizes: fn(&str) -> bool,
    /// Whether a file or folder is one that the agent keeps beside its logs.
    is_companion: fn(&Path) -> bool,
    pub read: fn(Option<&Path>, &mut Lines, &mut Recorder) -> Result<(), Error>,
}

const FORMATS: &[Format] = &[claude_code::FORMAT];

pub fn detect(lines: &mut Lines) -> Option<&'static Format> {
    lines.peek(|line| FORMATS.iter().find(|format| (format.recognizes)(line)))
}

pub fn is_companion(path: &Path) -> bool {
    FORMATS.iter().any(|format| (format.is_companion)(path))
}
