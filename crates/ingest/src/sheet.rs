//! Tables as people save them: any usual separator, any spelling of the header, titles and empty rows.

use serde_json::{Map, Value};

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];

pub struct Row {
    pub line: i64,
    /// An object of the cells that are not empty, by [`column_name`].
    pub cells: Value,
    /// It has more cells than the header, so they may stand under the wrong names.
    pub is_too_long: bool,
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
