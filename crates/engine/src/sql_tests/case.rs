//! One case of a `.test.toml`: given rows, and expected rows. `docs/development.md` describes the format.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{DataType, SchemaRef};
use datafusion::arrow::json::ReaderBuilder;
use datafusion::datasource::MemTable;
use failstream_queries::Query;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::views::Tables;
use crate::{Engine, Table, stored};

type Row = Map<String, Value>;
type Outcome<T> = Result<T, Box<dyn Error>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    /// For each table, the values of the columns that a row leaves out.
    #[serde(default)]
    defaults: BTreeMap<String, Row>,
    case: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    #[serde(default)]
    thresholds: BTreeMap<String, f64>,
    #[serde(default)]
    parameters: Vec<String>,
    #[serde(default)]
    given: BTreeMap<String, Vec<Row>>,
    expect: Vec<Row>,
}

/// TOML has no null.
const NULL: &str = "NULL";

pub fn parse(text: &str) -> Outcome<Vec<Case>> {
    let File { defaults, case: mut cases } = toml::from_str(text)?;
    for (table, rows) in cases.iter_mut().flat_map(|case| &mut case.given) {
        for row in rows {
            *row = defaults
                .get(table)
                .into_iter()
                .flatten()
                .chain(&*row)
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect();
        }
    }
    let expects_a_value = cases.iter().flat_map(|case| &case.expect).any(|row| !row.is_empty());
    if expects_a_value { Ok(cases) } else { Err("no case expects a row".into()) }
}

impl Case {
    pub fn run(&self, engine: &Engine, query: &Query) -> Outcome<()> {
        let mut catalog = engine.views.catalog().clone();
        for (name, value) in &self.thresholds {
            catalog.set_threshold(&format!("{}.{name}", query.id), *value)?;
        }
        let sql = catalog.all().find(|it| it.id == query.id).ok_or("it is not in the catalog")?.sql();
        let actual = engine.run.runtime.block_on(async {
            let (needs, mut tables) = (engine.views.tables_in(&sql)?, Tables::new());
            if let Some(name) = self.given.keys().find(|name| !needs.contains(*name)) {
                return Err(format!("it does not read `{name}`").into());
            }
            for name in needs {
                let schema =
                    stored::nullable(engine.views.plan(&format!("SELECT * FROM {name}")).await?.schema().inner());
                let no_filter = if name == "scope" { vec![Row::new()] } else { Vec::new() };
                let rows = batch(self.given.get(&name).unwrap_or(&no_filter), &schema)
                    .map_err(|it| format!("in `{name}`: {it}"))?;
                tables.insert(name, Arc::new(MemTable::try_new(schema, vec![vec![rows]])?));
            }
            let views = engine.views.fork(catalog, |_| false).await?;
            views.replace(tables)?;
            let parameters: Vec<_> = self.parameters.iter().map(String::as_str).collect();
            Outcome::Ok(Table::collect(crate::with_parameters(views.plan(&sql).await?, &parameters)?).await?)
        })?;
        let columns: BTreeSet<&String> = self.expect.iter().flat_map(Row::keys).collect();
        if let Some(name) = columns.iter().find(|name| !actual.columns.contains(name)) {
            return Err(format!("it has no column `{name}`").into());
        }
        let shown = |rows: &[Row]| {
            let is_compared =
                |(name, value): &(&String, Value)| (columns.is_empty() || columns.contains(name)) && !value.is_null();
            let cells = |row: &Row| {
                json!(
                    row.iter()
                        .map(|(name, value)| (name, plain(value)))
                        .filter(is_compared)
                        .collect::<BTreeMap<_, _>>()
                )
            };
            let mut lines: Vec<String> = rows.iter().map(|row| format!("  {}\n", cells(row))).collect();
            lines.sort();
            lines.concat()
        };
        let (expected, actual) = (shown(&self.expect), shown(&actual.objects()?));
        if expected == actual { Ok(()) } else { Err(format!("expected\n{expected}but got\n{actual}").into()) }
    }
}

/// A time is given as a number of seconds.
fn batch(rows: &[Row], schema: &SchemaRef) -> Outcome<RecordBatch> {
    let cell = |(name, value): (&String, &Value)| {
        let is_time = matches!(schema.field_with_name(name).map(|it| it.data_type()), Ok(DataType::Timestamp(..)));
        let micros = value.as_f64().filter(|_| is_time).map(|seconds| json!((seconds * 1e6) as i64));
        (value != NULL).then(|| (name.clone(), micros.unwrap_or_else(|| value.clone())))
    };
    let text: String =
        rows.iter().map(|row| Value::Object(row.iter().filter_map(cell).collect()).to_string()).collect();
    let reader = ReaderBuilder::new(schema.clone()).with_strict_mode(true).with_batch_size(rows.len().max(1));
    Ok(reader.build(text.as_bytes())?.next().transpose()?.unwrap_or_else(|| RecordBatch::new_empty(schema.clone())))
}

/// Times as seconds, and numbers to six decimals.
fn plain(value: &Value) -> Value {
    let time = value.as_str().and_then(|text| text.parse::<jiff::Timestamp>().ok());
    match time
        .map(|time| time.as_duration().as_secs_f64())
        .or(value.as_f64())
        .map(|it| if it.fract() == 0.0 { it } else { (it * 1e6).round() / 1e6 })
    {
        Some(number) if number.fract() == 0.0 => json!(number as i64),
        Some(number) => json!(number),
        None if value == NULL => Value::Null,
        None => value.clone(),
    }
}
