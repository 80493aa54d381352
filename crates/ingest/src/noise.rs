//! Durations, clock times and memory addresses, which differ between two runs of one command.
//!
//! Every byte of every output passes here, and a regular expression takes several times as long. The test states it.

use std::borrow::Cow;
use std::ops::Range;

const UNITS: [&str; 7] = ["ms", "µs", "s", "secs", "sec", "seconds", "second"];
const ADDRESS_DIGITS: usize = 8;
const BLOCK: usize = 16;

/// The text with `#` for each of them.
pub fn masked(text: &str) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let (mut masked, mut copied, mut at, mut suspect_until) = (String::new(), 0, 0, 0);
    loop {
        if at >= suspect_until {
            Range { start: at, end: suspect_until } = next_suspect(bytes, at);
        }
        let Some(start) = bytes[at..suspect_until].iter().position(u8::is_ascii_digit).map(|found| at + found) else {
            at = suspect_until;
            if at == bytes.len() { break } else { continue }
        };
        at = digits_end(bytes, start);
        let noise = match bytes.get(at) {
            Some(b':') if at - start >= 2 => clock_end(bytes, at).map(|end| at - 2..end),
            Some(b'x') if bytes[at - 1] == b'0' => address_end(bytes, at + 1).map(|end| at - 1..end),
            _ => unit_end(bytes, fraction_end(bytes, at)).map(|end| start..end),
        };
        if let Some(noise) = noise {
            masked.extend([&text[copied..noise.start], "#"]);
            (copied, at) = (noise.end, noise.end);
        }
    }
    if copied == 0 { text.into() } else { (masked + &text[copied..]).into() }
}

/// The next stretch in which noise may start. Most numbers, such as those of lines, are followed by nothing that tells.
fn next_suspect(bytes: &[u8], from: usize) -> Range<usize> {
    // With no branch, this is compiled to vector instructions. The first byte of `µ` is 0xC2.
    let starts_unit = |byte: u8| (byte == b's') | (byte == b'm') | (byte == 0xC2);
    let is_telling = |digit: u8, next: u8, third: u8| {
        let is_clock = (next == b':') & third.is_ascii_digit();
        digit.is_ascii_digit() & (starts_unit(next) | ((next == b' ') & starts_unit(third)) | is_clock | (next == b'x'))
    };
    let is_quiet = |block: &[u8; BLOCK + 2]| {
        (0..BLOCK).fold(0, |found, at| found | u8::from(is_telling(block[at], block[at + 1], block[at + 2]))) == 0
    };
    let mut at = from;
    while bytes[at..].first_chunk().is_some_and(is_quiet) {
        at += BLOCK;
    }
    // A number may have started in the blocks that were passed over.
    let begun = bytes[from..at].iter().rev().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b',')).count();
    at - begun..bytes.len().min(at + BLOCK)
}

fn digits_end(bytes: &[u8], at: usize) -> usize {
    at + bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count()
}

fn fraction_end(bytes: &[u8], at: usize) -> usize {
    if matches!(bytes[at..], [b'.' | b',', b'0'..=b'9', ..]) { digits_end(bytes, at + 1) } else { at }
}

fn unit_end(bytes: &[u8], at: usize) -> Option<usize> {
    let at = at + usize::from(bytes.get(at) == Some(&b' '));
    let mut ends = UNITS.iter().filter(|unit| bytes[at..].starts_with(unit.as_bytes())).map(|unit| at + unit.len());
    ends.find(|&end| !bytes.get(end).is_some_and(|&next| next.is_ascii_alphanumeric() || next == b'_'))
}

/// `at` is the colon after the hours.
fn clock_end(bytes: &[u8], at: usize) -> Option<usize> {
    let is_clock = matches!(bytes[at..], [_, b'0'..=b'9', b'0'..=b'9', b':', b'0'..=b'9', b'0'..=b'9', ..]);
    is_clock.then(|| fraction_end(bytes, at + ":00:00".len()))
}

fn address_end(bytes: &[u8], at: usize) -> Option<usize> {
    let digits = bytes[at..].iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')).count();
    (digits >= ADDRESS_DIGITS).then_some(at + digits)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stores hold hashes that were made with this pattern.
    #[test]
    fn it_masks_what_the_pattern_matches() {
        let pattern = regex::Regex::new(concat!(
            r"[0-9]+(?:[.,][0-9]+)? ?(?:ms|µs|s|secs?|seconds?)(?-u:\b)",
            r"|[0-9]{2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?",
            r"|0x[0-9a-f]{8,}",
        ))
        .unwrap();
        let pieces: Vec<_> =
            "0|7|12|345|:|:00|12:34:56|.|,| |s|m|µ|ec|ond|x|0x|beef|F|_|é|\n|no digit in so long a text|1.2,34567890.123456".split('|').collect();
        let (mut random, mut changed) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..50_000 {
            let text: String = (0..random.usize(..14)).map(|_| *random.choice(&pieces).unwrap()).collect();
            assert_eq!(masked(&text), pattern.replace_all(&text, "#"), "{text}");
            changed += usize::from(masked(&text) != text);
        }
        assert!(changed > 5000, "{changed}");
    }
}
