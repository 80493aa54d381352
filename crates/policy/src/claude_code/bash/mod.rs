//! How the client reads a Bash command.

mod files;
mod judge;
mod line;
mod part;
mod read_only;
mod sed;
mod text_checks;
mod word;
mod wrappers;

pub(super) use line::Line;
pub(super) use part::Part;
pub(super) use read_only::has_read_only_forms;
