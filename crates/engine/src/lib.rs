//! Runs the queries over a store, on DataFusion.
//!
//! A view is computed when a query first names it, and at most once per run.
//!
//! Internal to failstream: the public interface is the command line and its SQL views.

mod stored;
mod table;
mod views;

use datafusion::error::DataFusionError;
use datafusion::prelude::{SessionConfig, SessionContext};
use datafusion::scalar::ScalarValue;
use failstream_model::Micros;
use failstream_queries::Catalog;
use failstream_store::Snapshot;
use serde::de::DeserializeOwned;

pub use table::Table;
use views::Views;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{file}: {message}")]
    Query { file: String, message: String },
    #[error("{0}")]
    Sql(String),
    #[error(transparent)]
    Store(#[from] failstream_store::Error),
    #[error("cannot start the query engine")]
    Start(#[from] std::io::Error),
    #[error("a query returned rows of an unexpected shape")]
    Shape(#[from] serde_json::Error),
}

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Self {
        Self::Sql(error.strip_backtrace())
    }
}

/// The part of the store that the views show.
#[derive(Debug, Clone, Default)]
pub struct Scope {
    pub since: Option<Micros>,
    pub until: Option<Micros>,
    /// A project's path, or its last folder names.
    pub project: Option<String>,
    pub agent: Option<String>,
}

pub struct Engine {
    runtime: tokio::runtime::Runtime,
    views: Views,
}

impl Engine {
    pub fn open(snapshot: &Snapshot, catalog: Catalog, scope: &Scope) -> Result<Self, Error> {
        let context = SessionContext::new_with_config(SessionConfig::new());
        stored::register(&context, snapshot, scope)?;
        let runtime = tokio::runtime::Builder::new_multi_thread().build()?;
        Ok(Self { runtime, views: Views::new(context, catalog) })
    }

    /// Runs one read-only statement. `parameters` are the texts for `$1`, `$2` and so on.
    pub fn table(&self, sql: &str, parameters: &[&str]) -> Result<Table, Error> {
        self.runtime.block_on(async {
            let mut frame = self.views.plan(sql).await?;
            if !parameters.is_empty() {
                let values: Vec<ScalarValue> = parameters.iter().map(|&text| text.into()).collect();
                frame = frame.with_param_values(values)?;
            }
            Table::collect(frame).await
        })
    }

    pub fn rows<T: DeserializeOwned>(&self, sql: &str, parameters: &[&str]) -> Result<Vec<T>, Error> {
        self.table(sql, parameters)?.deserialize()
    }
}
