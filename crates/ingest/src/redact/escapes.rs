//! Texts as they read without their escapes, which may stand within a name or a secret, or between the two.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

const ENTITIES: [(&str, u8); 5] =
    [("&quot;", b'"'), ("&apos;", b'\''), ("&amp;", b'&'), ("&lt;", b'<'), ("&gt;", b'>')];

#[derive(Default)]
pub struct Unescaped {
    pub text: String,
    /// For each escape, where it ends in `text`, and the bytes that `text` lacks up to there.
    gaps: Vec<(usize, usize)>,
    /// Whether each escape stands for a character.
    is_decoded: bool,
}

impl Unescaped {
    /// Without a terminal's escapes. None if there is none.
    pub fn uncoloured(coloured: &str) -> Option<Self> {
        static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?:\x1b|\\(?:u001[bB]|x1[bB]|033|e))(?:\[[0-9;:?]*[A-Za-z]|\([AB0])").expect("a valid pattern")
        });
        // Within JSON or code, an escape is spelled out.
        let bytes = coloured.as_bytes();
        let starts_escape = |at: usize| match &bytes[at..] {
            [0x1b, ..] => true,
            rest => [r"\u001", r"\x1", r"\033[", r"\e["].iter().any(|start| rest.starts_with(start.as_bytes())),
        };
        memchr::memchr2_iter(0x1b, b'\\', bytes).find(|&at| starts_escape(at))?;
        Self::replacing(coloured, ESCAPE.find_iter(coloured).map(|escape| (escape.range(), None)))
    }

    /// With the signs that a URL, HTML or JSON has encoded. None if there is none.
    pub fn decoded(encoded: &str) -> Option<Self> {
        let starts = memchr::memchr3_iter(b'%', b'&', b'\\', encoded.as_bytes());
        let escape = |at: usize| sign(&encoded[at..]).map(|(bytes, sign)| (at..at + bytes, Some(sign)));
        Self::replacing(encoded, starts.filter_map(escape))
    }

    fn replacing(original: &str, escapes: impl Iterator<Item = (Range<usize>, Option<u8>)>) -> Option<Self> {
        let (mut plain, mut done) = (Self::default(), 0);
        for (escape, sign) in escapes {
            plain.text.push_str(&original[done..escape.start]);
            plain.text.extend(sign.map(char::from));
            done = escape.end;
            plain.gaps.push((plain.text.len(), done - plain.text.len()));
            plain.is_decoded = sign.is_some();
        }
        plain.gaps.first()?;
        plain.text.push_str(&original[done..]);
        Some(plain)
    }

    /// Where a span of `text` stands in the original. A colour that follows it is left out.
    pub fn original(&self, span: Range<usize>) -> Range<usize> {
        let removed_before = |byte: usize| {
            let gaps = &self.gaps[..self.gaps.partition_point(|(at, _)| *at <= byte)];
            gaps.last().map_or(0, |(_, removed)| *removed)
        };
        span.start + removed_before(span.start)..span.end + removed_before(span.end - usize::from(!self.is_decoded))
    }
}

/// The length of the escape that starts a text, and the sign or space that it stands for.
fn sign(text: &str) -> Option<(usize, u8)> {
    let numbered = |(start, radix, end): (&str, u32, &str)| {
        let rest = text.strip_prefix(start)?;
        let digits = rest.get(..2).filter(|digits| digits.chars().all(|digit| digit.is_digit(radix)))?;
        rest[2..].starts_with(end).then_some((start.len() + 2 + end.len(), u8::from_str_radix(digits, radix).ok()?))
    };
    let forms = [("%", 16, ""), (r"\u00", 16, ""), ("&#x", 16, ";"), ("&#", 10, ";"), ("&#0", 10, ";")];
    let named = || ENTITIES.iter().find(|(name, _)| text.starts_with(name)).map(|(name, sign)| (name.len(), *sign));
    let found = forms.into_iter().find_map(numbered).or_else(named);
    found.filter(|(_, sign)| sign.is_ascii_punctuation() || sign.is_ascii_whitespace())
}
