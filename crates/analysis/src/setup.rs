//! Where the store is, and how the user has configured its analysis.

use std::path::PathBuf;

use anyhow::Result;
use failstream_ingest::Redactor;
use failstream_store::Store;

use crate::config::Config;

#[derive(Debug, Default)]
pub struct Setup {
    pub config: Config,
    /// A folder or a bucket. None for the usual folder.
    pub store: Option<PathBuf>,
    /// The URL of a scheduler.
    pub cluster: Option<String>,
}

impl Setup {
    pub fn store(&self) -> Result<Store> {
        self.open_store(false)
    }

    pub(crate) fn open_store(&self, may_create: bool) -> Result<Store> {
        Ok(Store::open_place(self.store.as_deref(), may_create)?)
    }

    /// For commands that can do without a store.
    pub fn lacks_store(&self) -> bool {
        self.store().is_err_and(|error| matches!(error.downcast_ref(), Some(failstream_store::Error::Missing(_))))
    }

    pub fn redactor(&self) -> Result<Redactor> {
        Ok(Redactor::new(&self.config.ingest.redact)?)
    }
}

pub(crate) fn holds_secret(redactor: &Redactor, text: &str) -> bool {
    redactor.redact(text) != text
}
