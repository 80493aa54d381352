//! The normalized rows that readers produce and the store keeps.
//!
//! Internal to failstream: the public interface is the command line and its SQL views.

mod erasure;
mod intervention;
mod rows;
mod table;

pub use erasure::{Erased, Erasure};
pub use intervention::{Intervention, MARKER};
pub use rows::{
    Call, CallResult, Details, Event, Micros, Reading, Request, ShellCommand, Thread, action, event, log_rank,
};
pub use table::{Fact, Row, Rows};

/// Stands where a secret was.
pub const REDACTED: &str = "[redacted]";

/// A 64-bit digest that is the same in every release, since stores hold it.
pub fn digest(text: &str) -> i64 {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes()).cast_signed()
}

#[cfg(test)]
mod tests {
    #[test]
    fn digest_is_xxh3() {
        assert_eq!(super::digest(""), 0x2D06_8005_38D3_94C2);
    }
}
