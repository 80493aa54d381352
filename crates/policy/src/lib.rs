//! Shell parsing and, per agent, permission rules: matching, choosing, auditing and editing them.
//!
//! Nothing here reads the environment or runs a program. Every folder is a parameter.

#![warn(missing_docs)]

pub mod claude_code;
pub mod edit;
mod programs;
pub mod shell;
mod words;

pub use programs::Hazard;
