//! Turns results into text for a terminal, Markdown, JSON and CSV.
//!
//! Internal to failstream: the public interface is the command line and its SQL views.

pub mod detail;
mod listing;
mod markdown;
mod phrases;
pub mod ratchet;
mod report;
mod summary;
pub mod text;

pub use listing::{Format, Listing, json};
pub use markdown::markdown;
pub use phrases::short_project;
pub use report::{CallLine, Category, Classifier, Cost, Filters, Finding, Outcome, Project, Report, Session, Totals};
pub use summary::summary;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot write JSON")]
    Json(#[from] serde_json::Error),
    #[error("cannot write CSV")]
    Csv(#[from] csv::Error),
}
