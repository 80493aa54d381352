//! All that the ledger tells the hook, and the text of the file that holds it.
//!
//! Parsing every lesson at every event would take longer than all else. So each has a line of its own, which starts with
//! clues: for each trigger, a word without which no call can meet it.

use std::fmt::Write;

use serde::Deserialize;
use serde_json::json;

use crate::{Call, Lesson, Trial, Trigger};

#[derive(Debug, Default, PartialEq, Deserialize)]
pub struct Compiled {
    #[serde(default)]
    pub lessons: Vec<Lesson>,
    /// Of the controller's rules.
    pub trials: Vec<Trial>,
}

impl Compiled {
    pub(crate) fn to_lines(&self) -> serde_json::Result<String> {
        let mut text = json!({ "trials": self.trials }).to_string();
        for lesson in &self.lessons {
            let clues: Vec<_> = lesson.triggers.iter().map(clue).collect();
            let _ = write!(text, "\n{}\t{}", clues.join(" "), serde_json::to_string(lesson)?);
        }
        Ok(text)
    }

    pub(crate) fn from_lines(text: &str, is_wanted: impl Fn(&str) -> bool) -> serde_json::Result<Self> {
        let mut start = 0;
        let mut lines = memchr::memchr_iter(b'\n', text.as_bytes())
            .chain([text.len()])
            .map(|end| &text[std::mem::replace(&mut start, end + 1)..end]);
        let mut compiled: Self = serde_json::from_str(lines.next().unwrap_or_default())?;
        for (clues, lesson) in lines.filter_map(|line| line.split_once('\t')) {
            if clues.split(' ').any(&is_wanted) {
                compiled.lessons.push(serde_json::from_str(lesson)?);
            }
        }
        Ok(compiled)
    }

    /// Where the clues are looked for.
    pub(crate) fn searched_text(call: &Call) -> String {
        let subject = call.row.subject.as_deref().unwrap_or_default();
        format!("{} {} {subject} {} ", call.row.tool, call.command(), call.row.paths.join(" "))
    }
}

fn clue(trigger: &Trigger) -> &str {
    let needed = match trigger {
        Trigger::Command { starts, has, .. } => has.iter().chain([starts]).collect(),
        Trigger::Path(name) | Trigger::Name { name, .. } | Trigger::Tool { name, .. } => vec![name],
    };
    let words = needed.into_iter().flat_map(|text| text.split(|it: char| !it.is_alphanumeric()));
    words.max_by_key(|word| word.len()).unwrap_or_default()
}
