//! Where the store is, and how the user has configured its analysis.

use std::path::PathBuf;

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use failstream_ingest::Redactor;
use failstream_store::{BucketUrl, Store};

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
        let data_dir = |name| {
            let folders = etcetera::choose_base_strategy();
            folders.map(|it| it.data_dir().join(name)).context("there is no home folder; set HOME, or pass --store DIR")
        };
        let place = self.store.clone().map_or_else(|| data_dir("failstream"), Ok)?;
        Ok(match BucketUrl::parse(&place)? {
            Some(url) => Store::open_bucket(&url, &data_dir("failstream-buckets")?, may_create),
            None if may_create => Store::open_or_create(&place),
            None => Store::open(&place),
        }?)
    }

    /// For commands that can do without a store.
    pub(crate) fn lacks_store(&self) -> bool {
        self.store().is_err_and(|error| matches!(error.downcast_ref(), Some(failstream_store::Error::Missing(_))))
    }

    pub fn redactor(&self) -> Result<Redactor> {
        Ok(Redactor::new(&self.config.ingest.redact)?)
    }
}

pub(crate) fn holds_secret(redactor: &Redactor, text: &str) -> bool {
    redactor.redact(text) != text
}
