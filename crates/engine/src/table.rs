//! A query's result, as JSON values.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::Schema;
use datafusion::arrow::json::WriterBuilder;
use datafusion::arrow::json::writer::JsonArray;
use datafusion::error::DataFusionError;
use datafusion::prelude::DataFrame;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::Error;

#[derive(Debug)]
pub struct Table {
    pub columns: Vec<String>,
    json: Vec<u8>,
}

impl Table {
    pub(crate) async fn collect(frame: DataFrame) -> Result<Self, Error> {
        // A join may give two columns one name, and JSON would keep only the last.
        let mut columns: Vec<String> = Vec::new();
        for field in frame.schema().fields() {
            let mut names = (1..).map(|n| if n == 1 { field.name().clone() } else { format!("{}_{n}", field.name()) });
            columns.extend(names.find(|name| !columns.contains(name)));
        }
        let mut writer = WriterBuilder::new().with_explicit_nulls(true).build::<_, JsonArray>(Vec::new());
        for batch in frame.collect().await? {
            let fields = batch.schema_ref().fields().iter().zip(&columns);
            let renamed: Vec<_> = fields.map(|(field, name)| field.as_ref().clone().with_name(name)).collect();
            RecordBatch::try_new(Arc::new(Schema::new(renamed)), batch.columns().to_vec())
                .and_then(|batch| writer.write(&batch))
                .map_err(DataFusionError::from)?;
        }
        writer.finish().map_err(DataFusionError::from)?;
        Ok(Self { columns, json: writer.into_inner() })
    }

    pub fn objects(&self) -> Result<Vec<Map<String, Value>>, Error> {
        self.deserialize()
    }

    pub(crate) fn deserialize<T: DeserializeOwned>(&self) -> Result<Vec<T>, Error> {
        Ok(serde_json::from_slice(&self.json)?)
    }
}
