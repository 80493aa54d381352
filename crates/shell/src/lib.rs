//! Reads shell command lines, without running or expanding anything.
//!
//! Internal to failstream: the public interface is the command line and its SQL views.

mod plain;
mod split;
pub mod syntax;

pub use split::{SimpleCommand, split};
pub use syntax::MAX_LINE_BYTES;
