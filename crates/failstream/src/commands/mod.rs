//! One module per command, or per family of commands.

pub mod accept;
pub mod bill;
mod by_hook;
pub mod check;
pub mod decide;
pub mod effect;
pub mod forget;
pub mod graph;
pub mod hook;
pub mod ingest;
pub mod list;
pub mod modes;
mod patch;
pub mod report;
pub mod review;
pub mod rules;
pub mod show;
pub mod taxonomy;
pub mod trends;
pub mod upkeep;
