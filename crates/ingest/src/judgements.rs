//! A table in which someone says whether calls or sessions belong to a category.

use std::path::Path;

use serde_json::Value;

use crate::fields::Fields;
use crate::{Error, beside, sheet};

#[derive(Debug, PartialEq)]
pub struct Judgement {
    pub line: i64,
    /// A category, or one classifier.
    pub category: String,
    pub session_id: Option<String>,
    /// Ours or the agent's. Without it, the whole session is judged.
    pub call_id: Option<String>,
    pub is_true: bool,
    pub weight: f64,
}

/// Rows whose label is empty are left out.
pub fn read_judgements(path: &Path) -> Result<Vec<Judgement>, Error> {
    path.metadata().map_err(|source| Error::Path { path: path.to_owned(), source })?;
    parse(&beside::text(path).unwrap_or_default()).map_err(|reason| Error::Labels { path: path.to_owned(), reason })
}

fn parse(text: &str) -> Result<Vec<Judgement>, String> {
    let is_header = |names: &[String]| ["category", "label"].iter().all(|&wanted| names.iter().any(|it| it == wanted));
    let rows = sheet::rows(text, 1, is_header).ok_or("it needs the columns `category` and `label`")?;
    let labelled = rows.iter().filter(|row| !row.cells["label"].is_null());
    let judgements = labelled.map(|row| judgement(row).map_err(|problem| format!("line {}: {problem}", row.line)));
    let judgements: Vec<_> = judgements.collect::<Result<_, _>>()?;
    if judgements.is_empty() { Err("no row has a label; write yes or no".to_owned()) } else { Ok(judgements) }
}

fn judgement(row: &sheet::Row) -> Result<Judgement, String> {
    let cells = &row.cells;
    let (session_id, call_id) = (cells["sessionid"].scalar(), cells["callid"].scalar());
    if row.is_too_long {
        return Err("it has more cells than the header".to_owned());
    }
    if session_id.is_none() && call_id.is_none() {
        return Err("it needs a `call_id` or a `session_id`".to_owned());
    }
    let weight = match &cells["weight"] {
        Value::String(text) => sheet::grouped_number(text, row.may_group_by_points).filter(|&weight| weight > 0.0),
        _ => Some(1.0),
    };
    Ok(Judgement {
        line: row.line,
        category: cells["category"].scalar().ok_or("it needs a `category`")?.to_lowercase(),
        session_id,
        call_id,
        is_true: cells["label"].flag().ok_or_else(|| format!("`label` must be yes or no, not {}", cells["label"]))?,
        weight: weight.ok_or_else(|| format!("`weight` must be one number above 0, not {}", cells["weight"]))?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_from_a_spreadsheet_gives_the_same_labels() {
        let facts = |text| parse(text).unwrap().into_iter().map(|it| Judgement { line: 0, ..it }).collect::<Vec<_>>();
        assert_eq!(
            facts("My labels\n\nCall ID;Category;Label;Weight\na;Loop;TRUE;1.234,5\n;;;\nb;loop;;1\nc;LOOP;No;\n"),
            facts("call_id,category,label,weight\na,loop,yes,1234.5\nc,loop,0,1\n")
        );
    }

    #[test]
    fn doubtful_rows_are_refused_with_the_cause() {
        for (row, cause) in [
            ("a,loop,maybe,", "line 2: `label` must be yes or no"),
            (",loop,yes,", "needs a `call_id`"),
            ("a,loop,yes,\"1,500\"", "`weight` must be one number"),
            ("a,loop,,", "no row has a label"),
        ] {
            assert!(parse(&format!("call_id,category,label,weight\n{row}")).unwrap_err().contains(cause), "{row}");
        }
    }
}
