use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use crate::FORMAT;

pub(crate) type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no home folder; set HOME, or pass --store DIR")]
    NoHome,
    #[error("there is no store in {0}; `failstream run` or `failstream ingest` creates it")]
    Missing(PathBuf),
    #[error(
        "{place} holds other things, such as {example}, and is no store; name a new or empty folder. \
         If it is a store that lost its failstream-store.json, write `{{\"format\": 1}}` into that file"
    )]
    Occupied { place: PathBuf, example: String },
    #[error(
        "{path} has store format {format}, and this failstream opens formats up to {FORMAT}; \
         the store is untouched, and a newer failstream will open it"
    )]
    NewerFormat { path: PathBuf, format: u32 },
    #[error(
        "the store file {path} is damaged ({reason}); restore it from a backup, \
         or run `failstream repair`, which keeps the rest"
    )]
    Damaged { path: PathBuf, reason: String },
    #[error("the store file {path} is damaged ({reason}); {remedy}")]
    BeyondRepair { path: PathBuf, reason: String, remedy: &'static str },
    #[error("cannot use {path}: {reason}")]
    Place { path: PathBuf, reason: &'static str },
    #[error("cannot use {path}; check the server and the AWS variables ({reason})")]
    Bucket { path: PathBuf, reason: String },
    #[error("cannot use {path}")]
    Io { path: PathBuf, source: io::Error },
    #[error("cannot encode rows")]
    Encode(#[from] serde_arrow::Error),
}

impl Error {
    pub(crate) fn damaged<E: Display>(path: &Path) -> impl Fn(E) -> Self {
        move |reason| Self::Damaged { path: path.to_owned(), reason: reason.to_string() }
    }

    pub(crate) fn in_marker(self) -> Self {
        let remedy = r#"write `{"format": 1}` into it"#;
        match self {
            Self::Damaged { path, reason } => Self::BeyondRepair { path, reason, remedy },
            other => other,
        }
    }

    pub(crate) fn is_missing_file(&self) -> bool {
        matches!(self, Self::Io { source, .. } if source.kind() == io::ErrorKind::NotFound)
    }
}

/// Names the file that an operation failed on.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> At<T> for std::result::Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| Error::Io { path: path.to_owned(), source: error.into() })
    }
}
