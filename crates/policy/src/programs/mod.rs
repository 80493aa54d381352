//! What common programs can do, whichever agent runs them.

mod catalog;
mod form;
mod names;
mod reach;

pub use form::Hazard;
pub(crate) use form::{identifying_words, safe_form};
pub(crate) use names::{hazard_in_name, is_plain_word, name_words};
pub(crate) use reach::{completes_to_any_program, leads_to_any_program};
