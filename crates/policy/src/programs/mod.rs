//! What common programs can do, whichever agent runs them.

mod catalog;
mod reach;

pub(crate) use reach::{completes_to_any_program, leads_to_any_program};
