//! What is kept of a long text: its two ends, its size and a hash.

use failstream_model::digest;

use crate::noise;

const END_BYTES: usize = 1024;

/// The head, and the tail of what follows it. A text of up to two ends' length is kept whole.
pub fn ends(text: &str) -> (String, Option<String>) {
    let (head, rest) = text.split_at(text.floor_char_boundary(END_BYTES));
    let tail = &rest[rest.ceil_char_boundary(rest.len().saturating_sub(END_BYTES))..];
    (head.to_owned(), (!tail.is_empty()).then(|| tail.to_owned()))
}

pub fn truncate(text: &mut String, bytes: usize) {
    text.truncate(text.floor_char_boundary(bytes));
}

/// Equal for two outputs that differ only in durations, clock times and memory addresses.
pub fn output_hash(output: &str) -> i64 {
    digest(&noise::masked(output.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ends_fall_on_character_boundaries_and_never_overlap() {
        assert_eq!(ends("short"), ("short".into(), None));
        let medium = "€".repeat(400);
        let (head, tail) = ends(&medium);
        assert_eq!(head + &tail.unwrap(), medium);
        assert_eq!(ends(&"€".repeat(4000)), ("€".repeat(341), Some("€".repeat(341))));
    }

    #[test]
    fn the_hash_ignores_timing_but_not_counts() {
        let hash = output_hash("2 failed in 0.31s at 10:00:01");
        assert_eq!(hash, output_hash("2 failed in 12.5s at 10:07:44\n"));
        assert_ne!(hash, output_hash("1 failed in 0.31s at 10:00:01"));
    }
}
