//! Tables as people save them: any usual separator, any spelling of the header, titles and empty rows.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];

pub struct Row {
    pub line: i64,
    /// An object of the cells that are not empty, by [`column_name`].
    pub cells: Value,
    /// It has more cells than the header, so they may stand under the wrong names.
    pub is_too_long: bool,
    /// Semicolons separate its cells, as they do where a point may group thousands.
    pub may_group_by_points: bool,
}

/// `Session ID`, `session_id` and `sessionId` are one name.
pub fn column_name(header: &str) -> String {
    header.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

fn reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

/// The separator and the column names, if `is_wanted` takes the line for a header.
pub fn header(line: &str, is_wanted: impl Fn(&[String]) -> bool) -> Option<(u8, Vec<String>)> {
    SEPARATORS.into_iter().filter(|separator| line.as_bytes().contains(separator)).find_map(|separator| {
        let names: Vec<_> = reader(line, separator).records().next()?.ok()?.iter().map(column_name).collect();
        is_wanted(&names).then_some((separator, names))
    })
}

/// The rows below the first header. `text` starts at `first_line` of its file.
pub fn rows(text: &str, first_line: i64, is_wanted: impl Fn(&[String]) -> bool) -> Option<Vec<Row>> {
    let (mut offset, mut line) = (0, first_line);
    let (separator, names) = text.split_inclusive('\n').find_map(|candidate| {
        (offset, line) = (offset + candidate.len(), line + 1);
        header(candidate, &is_wanted)
    })?;
    let body = &text[offset..];
    let row = |record: csv::StringRecord| {
        let position = record.position()?;
        // A record's position is that of the empty lines before it.
        let skipped = body[position.byte() as usize..].bytes().take_while(|&byte| byte == b'\n').count();
        let filled = names.iter().zip(&record).filter(|(_, cell)| !cell.trim().is_empty());
        let cells: Map<_, _> = filled.map(|(name, cell)| (name.clone(), cell.trim().into())).collect();
        let is_header = record.iter().map(column_name).eq(names.iter().cloned());
        (!cells.is_empty() && !is_header).then(|| Row {
            line: line + position.line().cast_signed() - 1 + skipped as i64,
            cells: cells.into(),
            is_too_long: record.iter().skip(names.len()).any(|cell| !cell.trim().is_empty()),
            may_group_by_points: separator == b';',
        })
    };
    Some(reader(body, separator).records().flatten().filter_map(row).collect())
}

/// A JSON object with its fields named as a table's columns are.
pub fn as_cells(object: Value) -> Value {
    let Value::Object(fields) = object else { return Value::Null };
    let filled = fields.into_iter().filter(|(_, value)| value != "");
    filled.map(|(name, value)| (column_name(&name), value)).collect::<Map<_, _>>().into()
}

/// A number, with a decimal point or comma.
pub fn number(cell: &Value) -> Option<f64> {
    cell.as_f64().or_else(|| cell.as_str()?.replace(',', ".").parse().ok()).filter(|number: &f64| number.is_finite())
}

/// A number whose thousands may be grouped. None too for one, such as `1,500`, that could be either of two.
pub fn grouped_number(text: &str, may_group_by_points: bool) -> Option<f64> {
    static GROUPED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^([1-9][0-9]{0,2}(?:[,.'\s][0-9]{3})+)(?:[.,]([0-9]+))?$").expect("a valid pattern")
    });
    let Some(found) = GROUPED.captures(text) else { return number(&text.into()) };
    let marks: Vec<char> = found[1].chars().filter(|c| !c.is_ascii_digit()).collect();
    let fraction = found.get(2).map(|digits| digits.as_str());
    match (&marks[..], fraction) {
        (['.'], None) if !may_group_by_points => text.parse().ok(),
        ([',' | '.'], None) => None,
        // The last of two kinds of mark is the decimal one.
        ([first, .., last], _) if first != last => number(&text.replace(*first, "").into()),
        _ => format!("{}.{}", found[1].replace(marks[0], ""), fraction.unwrap_or("0")).parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grouped_thousands_are_read_unless_they_could_be_decimals() {
        for text in ["1234567.5", "1234567,5", "1,234,567.5", "1.234.567,500", "1 234 567,5", "1'234'567.50"] {
            assert_eq!(grouped_number(text, false), Some(1_234_567.5), "{text}");
        }
        assert_eq!(grouped_number("1\u{a0}500", true), Some(1500.0));
        assert_eq!(grouped_number("1.500", false), Some(1.5));
        assert_eq!([grouped_number("1.500", true), grouped_number("1,500", false)], [None; 2]);
    }
}
