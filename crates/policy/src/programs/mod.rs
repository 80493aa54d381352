//! What common programs can do, whichever agent runs them.

mod catalog;
mod form;
mod names;
mod reach;

pub use form::Hazard;
pub(crate) use form::safe_form;
pub(crate) use names::{form_words, hazard_in_name, is_plain_word, name_words, spelled};
pub(crate) use reach::{completes_to_any_program, ends_in_command_name, leads_to_any_program, may_start_others};
