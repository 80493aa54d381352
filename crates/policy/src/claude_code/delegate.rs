//! A type of delegate: a Markdown file whose front matter may list its tools.

use std::fs;
use std::ops::Range;
use std::path::PathBuf;

use super::Locations;
use crate::edit::read_file;

/// The file that defines a type.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DelegateFile {
    /// Where it is.
    pub path: PathBuf,
    /// `None` where it inherits every tool.
    pub tools: Option<Vec<String>>,
}

impl Locations {
    /// The project's definition of a type, or else the user's.
    pub fn delegate(&self, name: &str) -> Option<DelegateFile> {
        let folders = [Some(self.project.join(".claude")), self.user_dir()];
        folders.into_iter().flatten().find_map(|folder| {
            let mut paths: Vec<_> = fs::read_dir(folder.join("agents")).ok()?.flatten().map(|it| it.path()).collect();
            paths.sort();
            paths.into_iter().filter(|path| path.extension().is_some_and(|it| it == "md")).find_map(|path| {
                let text = read_file(&path).ok()??;
                (values(&text, "name")? == [name]).then(|| DelegateFile { path, tools: values(&text, "tools") })
            })
        })
    }
}

/// The lines of a key of the front matter; where it has none, the empty place at its end.
pub(crate) fn entry(text: &str, key: &str) -> Option<Range<usize>> {
    let mut lines = text.split_inclusive('\n');
    let mut at = lines.next().filter(|line| line.trim_start_matches('\u{feff}').trim_end() == "---")?.len();
    let mut found: Option<Range<usize>> = None;
    for line in lines {
        if line.trim_end() == "---" {
            return Some(found.unwrap_or(at..at));
        }
        match &mut found {
            Some(range) if range.end == at && (line.starts_with([' ', '\t', '-', '#']) || line.trim().is_empty()) => {
                range.end += line.len();
            }
            None if line.strip_prefix(key).is_some_and(|rest| rest.starts_with(':')) => {
                found = Some(at..at + line.len())
            }
            _ => {}
        }
        at += line.len();
    }
    None
}

/// Of a list in any of YAML's spellings, or of one string with commas.
fn values(text: &str, key: &str) -> Option<Vec<String>> {
    let lines = text[entry(text, key)?].split_once(':')?.1.lines().filter_map(|line| line.split('#').next());
    let items = lines.flat_map(|line| line.split(',')).map(|it| it.trim_matches([' ', '\t', '-', '[', ']', '"', '\'']));
    Some(items.filter(|it| !it.is_empty()).map(str::to_owned).collect::<Vec<_>>()).filter(|items| !items.is_empty())
}
