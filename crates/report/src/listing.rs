//! Rows as a table, JSON or CSV.

use comfy_table::{Cell, CellAlignment, ContentArrangement, Table, presets};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::Error;
use crate::text::{one_line, printable, spreadsheet_cell};

/// A table shows this much of a cell; JSON and CSV show all.
const CELL_LIMIT: usize = 300;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Table,
    Json,
    Csv,
}

#[derive(Debug)]
pub struct Listing {
    pub columns: Vec<String>,
    pub rows: Vec<Map<String, Value>>,
}

impl Listing {
    /// Tables and CSV show the fields that `columns` names, where `a.b` is a field of a field. JSON shows all.
    pub fn of<T: Serialize>(columns: &str, items: &[T]) -> Result<Self, Error> {
        let rows = serde_json::from_value(serde_json::to_value(items)?)?;
        Ok(Self { columns: columns.split_whitespace().map(str::to_owned).collect(), rows })
    }

    /// Every field of a list's objects, and every field of those fields.
    pub fn flattened(list: &Value) -> Self {
        let rows: Vec<_> = list.as_array().into_iter().flatten().filter_map(Value::as_object).cloned().collect();
        let columns = rows.first().into_iter().flat_map(Map::keys).flat_map(|name| {
            match rows.iter().find_map(|row| row.get(name)?.as_object()) {
                Some(inner) => inner.keys().map(|inner| format!("{name}.{inner}")).collect(),
                None => vec![name.clone()],
            }
        });
        Self { columns: columns.collect(), rows }
    }

    pub fn render(&self, format: Format, width: Option<u16>) -> Result<String, Error> {
        match format {
            Format::Table => Ok(self.table(width)),
            Format::Json => json(&self.rows),
            Format::Csv => self.csv(),
        }
    }

    pub fn table(&self, width: Option<u16>) -> String {
        let mut table = Table::new();
        table.load_style(presets::NOTHING);
        let is_nested = |column: &str| self.rows.first().is_some_and(|row| !row.contains_key(column));
        let last_name = |column: &str| printable(column.rsplit('.').next().unwrap_or(column));
        table.set_header(self.columns.iter().map(|it| if is_nested(it) { last_name(it) } else { printable(it) }));
        if let Some(width) = width {
            table.set_content_arrangement(ContentArrangement::Dynamic).set_width(width);
        }
        for row in &self.rows {
            table.add_row(self.columns.iter().map(|column| Cell::new(one_line(&text(field(row, column)), CELL_LIMIT))));
        }
        for (name, column) in self.columns.iter().zip(table.column_iter_mut()) {
            column.set_padding((0, 1));
            if self.rows.iter().any(|row| is_amount(field(row, name))) {
                column.set_cell_alignment(CellAlignment::Right);
            }
            // An id that is wrapped cannot be copied.
            if name.eq_ignore_ascii_case("id") || name.ends_with("_id") {
                column.set_constraint(comfy_table::ColumnConstraint::ContentWidth);
            }
        }
        table.trim_fmt() + "\n"
    }

    fn csv(&self) -> Result<String, Error> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(self.columns.iter().map(|column| spreadsheet_cell(column)))?;
        for row in &self.rows {
            writer.write_record(self.columns.iter().map(|column| match field(row, column) {
                Value::Number(number) => number.to_string(),
                other => spreadsheet_cell(&text(other)),
            }))?;
        }
        let bytes = writer.into_inner().map_err(|error| csv::Error::from(error.into_error()))?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// Indented JSON. Controls that JSON allows raw are escaped too, since it is often read in a terminal.
pub fn json(value: &impl Serialize) -> Result<String, Error> {
    let mut escaped = String::new();
    for character in serde_json::to_string_pretty(value)?.chars() {
        match character {
            '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                escaped.push_str(&format!("\\u{:04x}", u32::from(character)));
            }
            _ => escaped.push(character),
        }
    }
    Ok(escaped + "\n")
}

fn field<'a>(row: &'a Map<String, Value>, column: &str) -> &'a Value {
    let nested = || column.split_once('.').and_then(|(outer, inner)| row.get(outer)?.get(inner));
    row.get(column).or_else(nested).unwrap_or(&Value::Null)
}

/// A number, or one that is already written out for a person.
fn is_amount(value: &Value) -> bool {
    let is_written = |text: &str| {
        let digits = text.trim_start_matches('$');
        digits.starts_with(|it: char| it.is_ascii_digit())
            && digits.chars().all(|it| it.is_ascii_digit() || it == ',' || (it == '.' && digits != text))
    };
    value.is_number() || value.as_str().is_some_and(is_written)
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
