//! Turns results into text for a terminal, Markdown, HTML, JSON and CSV.
//!
//! Internal to failstream: the public interface is the command line and its SQL views.

mod anonymous;
pub mod bill;
pub mod detail;
pub mod gate;
pub mod graph;
mod html;
mod listing;
mod markdown;
pub mod modes;
pub mod patch;
mod phrases;
mod plots;
pub mod ratchet;
mod report;
pub mod section;
mod summary;
pub mod taxonomy;
pub mod text;
pub mod trends;

pub use html::{PROPOSALS_IN_PAGE, html};
pub use listing::{Format, Listing, json};
pub use markdown::markdown;
pub use phrases::short_project;
pub use plots::{PlotData, Plots, Rates};
pub use report::{
    CallLine, Category, Classifier, Cost, Filters, Finding, Outcome, Preview, Project, Report, Session, Totals,
};
pub use summary::summary;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot write JSON")]
    Json(#[from] serde_json::Error),
    #[error("cannot write CSV")]
    Csv(#[from] csv::Error),
    #[error("cannot draw a plot")]
    Plot(#[from] plotters::drawing::DrawingAreaErrorKind<std::io::Error>),
}
