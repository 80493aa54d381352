//! A titled table with a note, for a terminal and as Markdown, and the cells of a study.

use failstream_study::{Estimate, Share};
use serde::Serialize;

use crate::listing::Listing;
use crate::markdown::table;
use crate::text::{grouped, percent, sentence};

const NOTHING: &str = "These logs have nothing for this part.";

macro_rules! cells {
    ($($cell:expr),*) => { vec![$($cell.to_string()),*] };
}
pub(crate) use cells;

pub struct Section {
    pub name: &'static str,
    pub(crate) note: String,
    pub(crate) header: Vec<&'static str>,
    pub(crate) rows: Vec<Vec<String>>,
}

impl Section {
    pub(crate) fn new<T>(
        name: &'static str,
        note: &'static str,
        header: &'static str,
        items: &[T],
        row: impl Fn(&T) -> Vec<String>,
    ) -> Self {
        Self {
            name,
            note: note.to_owned(),
            header: header.split(" | ").collect(),
            rows: items.iter().map(row).collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    fn title(&self) -> String {
        self.name[..1].to_uppercase() + &self.name[1..]
    }
}

pub fn text(sections: &[Section], width: Option<u16>) -> String {
    let section = |section: &Section| {
        let columns: Vec<String> = section.header.iter().map(|&name| name.to_owned()).collect();
        let rows =
            section.rows.iter().map(|row| columns.iter().cloned().zip(row.iter().cloned().map(Into::into)).collect());
        let listing = Listing { rows: rows.collect(), columns };
        let body = if listing.rows.is_empty() { format!("{NOTHING}\n") } else { listing.table(width) };
        format!("{}\n{}\n\n{body}", section.title().to_uppercase(), section.note)
    };
    sections.iter().map(section).collect::<Vec<_>>().join("\n")
}

pub fn markdown(sections: &[Section]) -> String {
    let section = |section: &Section| {
        let rows = section.rows.iter().map(|row| row.iter().map(|cell| sentence(cell)).collect());
        let body = if section.rows.is_empty() { NOTHING.to_owned() } else { table(&section.header, rows) };
        format!("### {}\n\n{}\n\n{body}\n", section.title(), section.note)
    };
    sections.iter().map(section).collect::<Vec<_>>().join("\n")
}

/// An enumeration's value, as JSON spells it, in words.
pub(crate) fn words(value: impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().replace('_', " ")
}

pub(crate) fn ranged(value: Estimate, show: impl Fn(f64) -> String) -> String {
    let interval = value.low.map(|low| format!(" ({} to {})", show(low), value.high.map_or("∞".to_owned(), &show)));
    value.estimate.map(|estimate| show(estimate) + &interval.unwrap_or_default()).unwrap_or_default()
}

pub(crate) fn share(share: Share) -> String {
    let counts = format!("{} of {}", grouped(share.part), grouped(share.whole));
    if share.whole == 0 { counts } else { format!("{counts}: {}", ranged(share.rate, percent)) }
}
