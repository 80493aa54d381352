//! What a reader reads: one source's lines, and its path.

use std::path::Path;

use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::jsonl::{self, DamageKind};
use crate::lines::Lines;
use crate::record::Record;
use crate::recorder::Recorder;
use crate::{Error, beside};

pub struct Input<'a> {
    /// None for standard input and pipes.
    pub path: Option<&'a Path>,
    pub lines: Lines,
}

impl Input<'_> {
    /// The file's name up to an extension such as `.traj`, if it has that one.
    pub fn name_before(&self, extension: &str) -> Option<String> {
        Some(beside::name(self.path?).split_once(extension)?.0.to_owned())
    }

    /// Gives `read` each whole JSON record. In a damaged line, `is_record` tells those from the
    /// objects nested in a cut one.
    pub fn each_record(
        &mut self,
        out: &mut Recorder,
        is_record: impl Fn(&Record) -> bool,
        mut read: impl FnMut(&Record, &mut Recorder),
    ) -> Result<(), Error> {
        while let Some(line) = self.lines.next_line() {
            let Some(text) = &line.text else {
                out.damage(line.number, DamageKind::TooLong);
                continue;
            };
            let text = jsonl::mend(text);
            if serde_json::from_str::<IgnoredAny>(&text).is_ok() {
                read(&Record::new(line.number, &text), out);
            } else {
                let (records, damage) =
                    jsonl::records(&text, |raw: &&RawValue| is_record(&Record::new(line.number, raw.get())));
                damage.into_iter().for_each(|kind| out.damage(line.number, kind));
                records.into_iter().for_each(|raw| read(&Record::new(line.number, raw.get()), out));
            }
            out.flush_if_full()?;
        }
        Ok(())
    }
}
