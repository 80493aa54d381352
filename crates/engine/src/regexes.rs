//! DataFusion's functions for regular expressions, with each pattern compiled once. Its own compile it again for every batch of rows.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use datafusion::arrow::array::{Array, ArrayRef, AsArray, BooleanArray, ListBuilder, StringArray, StringBuilder};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::Result;
use datafusion::functions::regex::{regexp_like, regexp_match, regexp_replace};
use datafusion::logical_expr::simplify::{ExprSimplifyResult, SimplifyContext};
use datafusion::logical_expr::{ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature};
use regex::Regex;

pub fn functions() -> [ScalarUDF; 3] {
    [regexp_like(), regexp_match(), regexp_replace()].map(|usual| CompiledOnce(usual).into())
}

/// Leaves to DataFusion's function all but a column of text with constant arguments.
#[derive(Debug, PartialEq, Eq, Hash)]
struct CompiledOnce(Arc<ScalarUDF>);

impl ScalarUDFImpl for CompiledOnce {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn signature(&self) -> &Signature {
        self.0.signature()
    }

    fn return_type(&self, types: &[DataType]) -> Result<DataType> {
        self.0.return_type(types)
    }

    /// `regexp_like` becomes the operator `~`, which compiles anew, so that is allowed only with flags.
    fn simplify(&self, arguments: Vec<Expr>, context: &SimplifyContext) -> Result<ExprSimplifyResult> {
        if arguments.len() > 2 {
            self.0.simplify(arguments, context)
        } else {
            Ok(ExprSimplifyResult::Original(arguments))
        }
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        match apply(self.name(), &call.args) {
            Some(column) => Ok(ColumnarValue::Array(column)),
            None => self.0.invoke_with_args(call),
        }
    }
}

fn apply(function: &str, arguments: &[ColumnarValue]) -> Option<ArrayRef> {
    let [ColumnarValue::Array(texts), constants @ ..] = arguments else { return None };
    let constants = constants.iter().map(|argument| match argument {
        ColumnarValue::Scalar(constant) => constant.try_as_str()?,
        ColumnarValue::Array(_) => None,
    });
    let (texts, constants) = (texts.as_string_opt::<i32>()?, constants.collect::<Option<Vec<_>>>()?);
    Some(match (function, &constants[..]) {
        ("regexp_like", [pattern]) => Arc::new(matches(texts, &*compiled(pattern)?)),
        ("regexp_match", [pattern]) => groups(texts, &*compiled(pattern)?),
        ("regexp_replace", [pattern, new]) => Arc::new(replaced(texts, &*compiled(pattern)?, new, 1)?),
        ("regexp_replace", [pattern, new, "g"]) => Arc::new(replaced(texts, &*compiled(pattern)?, new, 0)?),
        _ => return None,
    })
}

/// For when the queries that have run will not run again. Their patterns take tens of megabytes.
pub fn release() {
    known().clear();
}

fn known() -> MutexGuard<'static, HashMap<String, Arc<Regex>>> {
    static KNOWN: LazyLock<Mutex<HashMap<String, Arc<Regex>>>> = LazyLock::new(Mutex::default);
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// None if it is faulty.
fn compiled(pattern: &str) -> Option<Arc<Regex>> {
    if let Some(regex) = known().get(pattern) {
        return Some(regex.clone());
    }
    let regex = Arc::new(Regex::new(pattern).ok()?);
    known().insert(pattern.to_owned(), regex.clone());
    Some(regex)
}

fn matches(texts: &StringArray, regex: &Regex) -> BooleanArray {
    texts.iter().map(|text| Some(regex.is_match(text?))).collect()
}

/// The groups that took part in the first match, or that match itself if the pattern has no group.
fn groups(texts: &StringArray, regex: &Regex) -> ArrayRef {
    let (mut lists, mut places) = (ListBuilder::new(StringBuilder::new()), regex.capture_locations());
    for text in texts {
        let matched = text.filter(|text| regex.captures_read(&mut places, text).is_some());
        let groups = (usize::from(places.len() > 1)..places.len()).filter_map(|group| places.get(group));
        lists.append_option(matched.map(|text| groups.map(|(start, end)| Some(&text[start..end]))));
    }
    Arc::new(lists.finish())
}

/// A `limit` of 0 replaces every match.
fn replaced(texts: &StringArray, regex: &Regex, new: &str, limit: usize) -> Option<StringArray> {
    // SQL names a group as `\1`.
    let new = compiled(r"\\{1,2}(\d+)")?.replace_all(new, "$${$1}");
    let bytes = texts.value_offsets()[texts.len()] - texts.value_offsets()[0];
    let mut column = StringBuilder::with_capacity(texts.len(), bytes.unsigned_abs() as usize);
    column.extend(texts.iter().map(|text| Some(regex.replacen(text?, limit, &*new))));
    Some(column.finish())
}

#[cfg(test)]
mod tests {
    use datafusion::prelude::SessionContext;

    use super::*;
    use crate::Table;

    #[test]
    fn the_answers_and_errors_are_datafusions_own() {
        let (ours, usual) = (SessionContext::new(), SessionContext::new());
        functions().into_iter().for_each(|function| ours.register_udf(function));
        let texts = "(SELECT arrow_cast(unnest(['ab ab', 'b', 'Aé\nab', '', NULL]), 'Utf8') AS t)";
        let patterns = ["'b'", "''", "'(a)?(b)'", "'^(a)|é'", r"'^(\w+).*$'", "'x*'", "'('", "NULL", "t"];
        let calls = [
            "regexp_like(t, P)",
            "regexp_like(t, P, 'i')",
            "regexp_like(t, P, '')",
            "regexp_match(t, P)",
            "regexp_replace(t, P, '-')",
            r"regexp_replace(t, P, '\1')",
            r"regexp_replace(t, P, '<\\1x$2>', 'g')",
            "regexp_replace(t, P, '', 'gi')",
            "regexp_replace(t, P, t)",
        ];
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            for call in calls.iter().flat_map(|call| patterns.map(|pattern| call.replace('P', pattern))) {
                let sql = format!("SELECT {call} AS answer FROM {texts}");
                let rows = async |context: &SessionContext| {
                    Table::collect(context.sql(&sql).await.ok()?).await.ok()?.objects().ok()
                };
                let expected = rows(&usual).await;
                assert_eq!(expected.is_none(), call.contains("'('"), "{call}");
                assert_eq!(rows(&ours).await, expected, "{call}");
            }
        });
    }
}
