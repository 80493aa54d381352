//! Turns results into text for a terminal, Markdown, JSON and CSV.
//!
//! Internal to failstream: the public interface is the command line and its SQL views.

mod listing;
pub mod text;

pub use listing::{Format, Listing, json};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot write JSON")]
    Json(#[from] serde_json::Error),
    #[error("cannot write CSV")]
    Csv(#[from] csv::Error),
}
