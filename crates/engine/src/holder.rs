//! Holds a view's rows for those that read it, until the command ends.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::datasource::{MemTable, TableProvider};
use datafusion::prelude::DataFrame;

use crate::Error;
#[cfg(feature = "cluster")]
use crate::cluster::Cluster;
use crate::local::Local;

#[derive(Debug)]
pub enum Holder {
    Local(Local),
    #[cfg(feature = "cluster")]
    Cluster(Cluster),
}

impl Holder {
    pub fn is_remote(&self) -> bool {
        !matches!(self, Self::Local(_))
    }

    pub async fn hold(&self, frame: DataFrame) -> Result<Arc<dyn TableProvider>, Error> {
        match self {
            Self::Local(local) => local.hold(frame).await,
            #[cfg(feature = "cluster")]
            Self::Cluster(cluster) => cluster.hold(frame).await,
        }
    }

    /// For a few rows that this process made.
    pub async fn hold_rows(&self, rows: RecordBatch) -> Result<Arc<dyn TableProvider>, Error> {
        match self {
            Self::Local(_) => Ok(Arc::new(MemTable::try_new(rows.schema(), vec![vec![rows]])?)),
            #[cfg(feature = "cluster")]
            Self::Cluster(cluster) => cluster.hold_rows(rows).await,
        }
    }

    pub async fn clear(&self) {
        #[cfg(feature = "cluster")]
        if let Self::Cluster(cluster) = self {
            cluster.clear().await;
        }
    }
}
