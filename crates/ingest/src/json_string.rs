//! Finds the end of a JSON string without stopping at each escape. The tests are those of [`crate::skim`].

const BLOCK: usize = 32;

/// The most troublesome kind in a string.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Escapes {
    None,
    /// Such as `\n`.
    Letters,
    /// Such as `\u00e9`.
    Numbers,
}

/// The place after the closing quote. `at` follows the opening one. None unless the string is valid.
#[inline]
pub fn end(bytes: &[u8], at: usize) -> Option<(usize, Escapes)> {
    let at = next_special(bytes, at)?;
    if bytes[at] == b'"' { Some((at + 1, Escapes::None)) } else { end_after_escape(bytes, at) }
}

fn end_after_escape(bytes: &[u8], mut at: usize) -> Option<(usize, Escapes)> {
    let mut escapes = Escapes::Letters;
    while bytes[at] == b'\\' {
        // The last byte of a block is the first of the next, so it has been checked unless it starts an escape.
        while bytes[at..].first_chunk().is_some_and(is_plain) {
            at += BLOCK;
        }
        at += match bytes[at..] {
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
            [b'\\', ..] => {
                escapes = Escapes::Numbers;
                numbered_length(&bytes[at..])?
            }
            _ => 1,
        };
        at = next_special(bytes, at)?;
    }
    (bytes[at] == b'"').then_some((at + 1, escapes))
}

/// Whether all but the first byte are within the string, with only the commonest escapes. Having no branch, it is
/// compiled to vector instructions.
fn is_plain(block: &[u8; BLOCK + 1]) -> bool {
    let is_odd = |before: u8, byte: u8| {
        let is_common = (byte == b'n') | (byte == b't') | (byte == b'r') | (byte == b'"');
        (byte < b' ') | ((before == b'\\') & !is_common) | ((before != b'\\') & (byte == b'"'))
    };
    (0..BLOCK).fold(0, |odd, at| odd | u8::from(is_odd(block[at], block[at + 1]))) == 0
}

/// That of `\uXXXX`, or of a surrogate pair.
fn numbered_length(bytes: &[u8]) -> Option<usize> {
    let unit = |at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(br"\u")?;
        digits.iter().try_fold(0, |unit, &digit| Some(unit * 16 + char::from(digit).to_digit(16)?))
    };
    match unit(0)? {
        0xD800..0xDC00 => matches!(unit(6)?, 0xDC00..0xE000).then_some(12),
        0xDC00..0xE000 => None,
        _ => Some(6),
    }
}

/// The next quote, backslash or control character, looked for in eight bytes at once.
#[inline]
fn next_special(bytes: &[u8], mut at: usize) -> Option<usize> {
    let each = |byte: u8| u64::from_ne_bytes([byte; 8]);
    let below = |word: u64, limit: u8| word.wrapping_sub(each(limit)) & !word & each(0x80);
    while let Some(word) = bytes[at..].first_chunk().copied().map(u64::from_le_bytes) {
        let found = below(word, b' ') | below(word ^ each(b'"'), 1) | below(word ^ each(b'\\'), 1);
        if found != 0 {
            return Some(at + found.trailing_zeros() as usize / 8);
        }
        at += 8;
    }
    Some(at + bytes[at..].iter().position(|byte| matches!(byte, ..b' ' | b'"' | b'\\'))?)
}

/// The inside of a string for which [`end`] gave [`Escapes::Letters`].
pub fn unescaped(inside: &str) -> String {
    let (mut text, mut done) = (String::with_capacity(inside.len()), 0);
    for at in memchr::memchr_iter(b'\\', inside.as_bytes()) {
        // The second of two stands for itself.
        if at < done {
            continue;
        }
        text.push_str(&inside[done..at]);
        text.push(match inside.as_bytes()[at + 1] {
            b'n' => '\n',
            b't' => '\t',
            b'r' => '\r',
            b'b' => '\u{8}',
            b'f' => '\u{c}',
            itself => char::from(itself),
        });
        done = at + 2;
    }
    text + &inside[done..]
}
