//! Reads shell command lines, without running or expanding anything.

mod split;
pub(crate) mod syntax;

pub use split::{SimpleCommand, split};
pub use syntax::MAX_LINE_BYTES;
