//! A query's result.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Schema, SchemaRef};
use datafusion::arrow::error::ArrowError;
use datafusion::arrow::json::WriterBuilder;
use datafusion::arrow::json::writer::JsonArray;
use datafusion::error::DataFusionError;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::basic::{Compression, ZstdLevel};
use datafusion::parquet::file::properties::WriterProperties;
use datafusion::prelude::DataFrame;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{Error, stored};

#[derive(Debug)]
pub struct Table {
    pub columns: Vec<String>,
    schema: SchemaRef,
    batches: Vec<RecordBatch>,
}

impl Table {
    pub(crate) async fn collect(frame: DataFrame) -> Result<Self, Error> {
        // A join may give two columns one name, and JSON would keep only the last.
        let mut columns: Vec<String> = Vec::new();
        for field in frame.schema().fields() {
            let mut names = (1..).map(|n| if n == 1 { field.name().clone() } else { format!("{}_{n}", field.name()) });
            columns.extend(names.find(|name| !columns.contains(name)));
        }
        let renamed = |schema: &SchemaRef| {
            let fields =
                schema.fields().iter().zip(&columns).map(|(field, name)| field.as_ref().clone().with_name(name));
            Arc::new(Schema::new(Vec::from_iter(fields)))
        };
        let (planned, batches) = (frame.schema().inner().clone(), frame.collect().await?);
        let schema = renamed(batches.first().map_or(&planned, RecordBatch::schema_ref));
        let batches = batches.iter().map(|it| RecordBatch::try_new(renamed(it.schema_ref()), it.columns().to_vec()));
        Ok(Self { batches: batches.collect::<Result<_, _>>().map_err(DataFusionError::from)?, schema, columns })
    }

    /// A Parquet file, which has the columns and their types even with no row.
    pub fn parquet(&self) -> Result<Vec<u8>, Error> {
        let properties = WriterProperties::builder().set_compression(Compression::ZSTD(ZstdLevel::default())).build();
        let file = ArrowWriter::try_new(Vec::new(), stored::nullable(&self.schema), Some(properties)).and_then(
            |mut writer| {
                self.batches.iter().try_for_each(|batch| writer.write(batch))?;
                writer.into_inner()
            },
        );
        file.map_err(|error| {
            Error::Sql(format!("cannot write the rows as Parquet; CAST the column to another type: {error}"))
        })
    }

    pub fn objects(&self) -> Result<Vec<Map<String, Value>>, Error> {
        let mut writer = WriterBuilder::new().with_explicit_nulls(true).build::<_, JsonArray>(Vec::new());
        let written = self.batches.iter().try_for_each(|batch| writer.write(batch)).and_then(|()| writer.finish());
        written.map_err(DataFusionError::from)?;
        serde_json::from_slice(&writer.into_inner()).map_err(|error| Error::Sql(error.to_string()))
    }

    pub(crate) fn deserialize<T: DeserializeOwned>(self, sql: &str) -> Result<Vec<T>, Error> {
        deserialize(self.batches, sql)
    }
}

/// The rows that fit `T`. The others get a warning that names the first table of `sql`.
pub fn deserialize<T: DeserializeOwned>(
    batches: impl IntoIterator<Item = RecordBatch>,
    sql: &str,
) -> Result<Vec<T>, Error> {
    let (mut rows, mut misfits, mut reason) = (Vec::new(), 0, None);
    for batch in batches {
        let batch = with_times_as_text(&batch).map_err(DataFusionError::from)?;
        let reader =
            serde_arrow::Deserializer::from_record_batch(&batch).map_err(|error| Error::Sql(error.to_string()))?;
        for row in &reader {
            match T::deserialize(row) {
                Ok(row) => rows.push(row),
                Err(error) => (misfits, reason) = (misfits + 1, reason.or(Some(error))),
            }
        }
    }
    if let Some(reason) = reason {
        let table = sql.split("FROM ").nth(1).and_then(|rest| rest.split(' ').next()).unwrap_or_default();
        let reason = reason.to_string();
        log::warn!(
            "left out {misfits} of the rows of `{table}`, which do not fit: {}",
            reason.lines().next().unwrap_or_default()
        );
    }
    Ok(rows)
}

/// Inside a flattened struct, a time would otherwise arrive as a bare number.
fn with_times_as_text(batch: &RecordBatch) -> Result<RecordBatch, ArrowError> {
    let columns = batch.schema_ref().fields().iter().zip(batch.columns()).map(|(field, column)| {
        let column = if field.data_type().is_temporal() { cast(column, &DataType::Utf8)? } else { column.clone() };
        Ok((field.name(), column, true))
    });
    RecordBatch::try_from_iter_with_nullable(columns.collect::<Result<Vec<_>, ArrowError>>()?)
}
