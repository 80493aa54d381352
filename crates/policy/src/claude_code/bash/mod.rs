//! How the client reads a Bash command.

mod files;
mod git;
mod judge;
mod line;
mod part;
mod read_only;
mod removal;
mod restrict;
mod sed;
mod shapes;
mod text_checks;
mod variables;
mod word;
mod wrappers;

pub(super) use line::Line;
pub(super) use part::Part;
pub(super) use read_only::has_read_only_forms;
