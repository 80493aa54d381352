//! The Arrow schemas, derived from the model's structs.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use arrow::datatypes::{DataType, FieldRef, Schema, SchemaRef, TimeUnit};
use failstream_model::{Call, CallResult, Erasure, Event, Reading, Request, Row, Thread};
use serde_arrow::schema::{SchemaLike, TracingOptions};

use crate::Result;

/// Every table of the store, by name.
pub fn tables() -> Result<BTreeMap<&'static str, SchemaRef>> {
    static TABLES: OnceLock<BTreeMap<&str, SchemaRef>> = OnceLock::new();
    if let Some(tables) = TABLES.get() {
        return Ok(tables.clone());
    }
    let tables = [
        table::<Reading>(),
        table::<Thread>(),
        table::<Request>(),
        table::<Call>(),
        table::<CallResult>(),
        table::<Event>(),
        table::<Erasure>(),
    ];
    let tables = tables.into_iter().collect::<Result<_>>()?;
    Ok(TABLES.get_or_init(|| tables).clone())
}

fn table<T: Row>() -> Result<(&'static str, SchemaRef)> {
    let options =
        TracingOptions::default().map_as_struct(false).strings_as_large_utf8(false).sequence_as_large_list(false);
    let timestamp = DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()));
    let fields = Vec::<FieldRef>::from_type::<T>(options)?.into_iter().map(|field| {
        if field.name().ends_with("_at") {
            Arc::new(field.as_ref().clone().with_data_type(timestamp.clone()))
        } else {
            field
        }
    });
    Ok((T::TABLE, Arc::new(Schema::new(fields.collect::<Vec<_>>()))))
}
