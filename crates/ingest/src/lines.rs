//! The lines of a source, decompressed and decoded, one in memory at a time.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::decompress::decompressed;
use crate::line_buffer::LineBuffer;
pub use crate::line_buffer::MAX_LINE_BYTES;

/// For a JSON document or a table, which is held in memory whole.
pub const MAX_JOINED_BYTES: usize = 512 << 20;
/// How far into a file a first record is looked for.
const MAX_PEEKED_LINES: usize = 1000;
const MAX_PEEKED_BYTES: usize = 32 << 20;

#[derive(Debug, PartialEq)]
pub struct Line<'a> {
    pub number: i64,
    /// None past [`MAX_LINE_BYTES`].
    pub text: Option<Cow<'a, str>>,
}

impl Line<'_> {
    fn into_owned(self) -> Line<'static> {
        Line { number: self.number, text: self.text.map(|text| text.into_owned().into()) }
    }
}

/// Yields the lines that are not blank. LF, CRLF and CR all end one.
pub struct Lines {
    buffer: LineBuffer,
    count: i64,
    peeked: VecDeque<Line<'static>>,
    failure: Option<io::Error>,
}

impl Lines {
    pub fn new(input: Box<dyn Read>) -> io::Result<Self> {
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(decompressed(input)?);
        Ok(Self { buffer: LineBuffer::new(Box::new(text)), count: 0, peeked: VecDeque::new(), failure: None })
    }

    /// The first answer that `probe` gives on the opening lines, which remain to be read.
    pub fn peek<T>(&mut self, probe: impl Fn(&str) -> Option<T>) -> Option<T> {
        let mut bytes = 0;
        for index in 0..MAX_PEEKED_LINES {
            let text = self.opening(index + 1).get(index)?.text.as_deref();
            bytes += text.map_or(0, str::len);
            let answer = text.and_then(&probe);
            if answer.is_some() || bytes >= MAX_PEEKED_BYTES {
                return answer;
            }
        }
        None
    }

    /// Up to `count` of the next lines, which remain to be read.
    pub fn opening(&mut self, count: usize) -> &[Line<'static>] {
        while self.peeked.len() < count
            && let Some(line) = self.read()
        {
            let line = line.into_owned();
            self.peeked.push_back(line);
        }
        let lines = self.peeked.make_contiguous();
        &lines[..count.min(lines.len())]
    }

    /// Takes all but the first `kept` lines of the [`opening`](Self::opening), as one text with the
    /// number of its first line. Past a limit it gives nothing, and sets the failure.
    pub fn join_from(&mut self, kept: usize) -> Option<(i64, String)> {
        let mut taken = self.peeked.split_off(kept);
        let (mut joined, mut first, mut last) = (String::new(), None, None);
        while let Some(line) = taken.pop_front().or_else(|| self.read()) {
            let Some(text) = line.text.filter(|text| joined.len() + text.len() <= MAX_JOINED_BYTES) else {
                let (whole, line) = (MAX_JOINED_BYTES >> 20, MAX_LINE_BYTES >> 20);
                let limits = format!("a JSON document or table may have {whole} MB, and {line} MB on one line");
                self.failure = Some(io::Error::other(limits));
                return None;
            };
            first.get_or_insert(line.number);
            let line_ends = last.replace(line.number).map_or(0, |last| line.number - last);
            joined.extend((0..line_ends).map(|_| '\n'));
            joined.push_str(&text);
        }
        Some((first?, joined))
    }

    /// After [`join_from`](Self::join_from), makes these the next lines.
    pub fn put_back(&mut self, lines: impl Iterator<Item = Line<'static>>) {
        self.peeked.extend(lines);
    }

    pub fn next_line(&mut self) -> Option<Line<'_>> {
        self.peeked.pop_front().or_else(|| self.read())
    }

    pub fn count(&self) -> i64 {
        self.count
    }

    /// The error that ended the lines early.
    pub fn into_failure(self) -> Option<io::Error> {
        self.failure
    }

    fn read(&mut self) -> Option<Line<'_>> {
        while self.failure.is_none() {
            match self.buffer.advance().inspect(|line| self.count += i64::from(line.is_some())) {
                Ok(None) => break,
                Ok(Some(length)) if length > MAX_LINE_BYTES => return Some(Line { number: self.count, text: None }),
                Ok(_) if !self.buffer.line().iter().any(u8::is_ascii_graphic) && self.text().trim().is_empty() => {}
                Ok(_) => return Some(Line { number: self.count, text: Some(self.text()) }),
                Err(error) => self.failure = Some(error),
            }
        }
        None
    }

    fn text(&self) -> Cow<'_, str> {
        encoding_rs::UTF_8.decode_without_bom_handling(self.buffer.line()).0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(input: impl Read + 'static) -> Vec<(i64, Option<String>)> {
        let mut lines = Lines::new(Box::new(input)).unwrap();
        std::iter::from_fn(|| lines.next_line().map(|line| (line.number, line.text.map(String::from)))).collect()
    }

    #[test]
    fn every_line_end_and_marked_encoding_gives_the_same_lines() {
        let utf16 = "\u{feff}a\r\n\r\né".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let saved = ["a\n\né\n", "a\r\n\r\né", "a\r \ré\r", "\u{feff}a\n\t\né"].map(Vec::from);
        for bytes in saved.into_iter().chain([utf16]) {
            assert_eq!(read(io::Cursor::new(bytes)), [(1, Some("a".into())), (3, Some("é".into()))]);
        }
    }

    #[test]
    fn a_line_past_the_limit_is_marked_and_the_next_is_read() {
        let long = io::repeat(b'x').take(MAX_LINE_BYTES as u64 + 1);
        assert_eq!(read(long.chain(&b"\nnext"[..])), [(1, None), (2, Some("next".into()))]);
    }
}
