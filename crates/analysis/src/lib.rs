//! The pipeline: logs go into the store, and findings, proposals and reports come out of it, as types.
//!
//! Nothing here prints. Warnings and notes go to the `log` crate.
//!
//! Internal to failstream: the public interface is the command line and its SQL views.

mod advisor;
mod analysis;
mod bill;
pub mod check;
mod config;
pub mod controller;
pub mod doctor;
pub mod draft;
mod evidence;
pub mod folders;
pub mod forget;
pub mod gate;
pub mod hook;
pub mod ids;
pub mod ingest;
mod labels;
mod past_calls;
mod report;
pub mod rules;
mod setup;
mod site;
pub mod study;
mod trends;

pub use advisor::{Advisor, open_ledger};
pub use analysis::Analysis;
pub use bill::By;
pub use config::Config;
pub use failstream_engine::Scope;
pub use setup::Setup;
pub use site::Site;
pub use trends::Dimension;

/// Is told how much of some work is done, and how much there is.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);
