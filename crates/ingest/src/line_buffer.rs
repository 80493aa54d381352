//! Cuts a stream of bytes at LF, CRLF and CR, and lends each line from where it was read to.

use std::cell::Cell;
use std::io::{self, Read};
use std::mem;
use std::ops::Range;

/// Real lines reach 15 MB.
pub const MAX_LINE_BYTES: usize = 64 << 20;
const READ_BYTES: usize = 128 << 10;
const MAX_GAP_BYTES: usize = 512 << 10;
const MAX_SPARE_BYTES: usize = 2 << 20;

thread_local! {
    /// The buffer of the thread's last file. New memory costs more than reading into it does.
    static SPARE: Cell<Vec<u8>> = Cell::default();
}

pub struct LineBuffer {
    input: Box<dyn Read>,
    bytes: Vec<u8>,
    line: Range<usize>,
    unread: Range<usize>,
    after_cr: bool,
}

impl LineBuffer {
    pub fn new(input: Box<dyn Read>) -> Self {
        Self { input, bytes: SPARE.take(), line: 0..0, unread: 0..0, after_cr: false }
    }

    /// The latest line, if it is within the limit.
    pub fn line(&self) -> &[u8] {
        &self.bytes[self.line.clone()]
    }

    /// Moves on to the next line, and gives its whole length.
    pub fn advance(&mut self) -> io::Result<Option<usize>> {
        let (mut searched, mut dropped) = (0, 0);
        loop {
            let unread = &self.bytes[self.unread.clone()];
            if !unread.is_empty() && mem::take(&mut self.after_cr) && unread[0] == b'\n' {
                self.unread.start += 1;
                continue;
            }
            if let Some(end) = memchr::memchr2(b'\n', b'\r', &unread[searched..]).map(|at| searched + at) {
                self.after_cr = unread[end] == b'\r';
                self.line = self.unread.start..self.unread.start + end;
                self.unread.start = self.line.end + 1;
                return Ok(Some(dropped + end));
            }
            searched = unread.len();
            if dropped + searched > MAX_LINE_BYTES {
                dropped += mem::take(&mut searched);
                self.unread = 0..0;
            }
            if self.fill()? == 0 {
                self.line = mem::take(&mut self.unread);
                return Ok(Some(dropped + searched).filter(|&length| length > 0));
            }
        }
    }

    fn fill(&mut self) -> io::Result<usize> {
        // Moving a long line's start after each read would cost more than the cache that this saves.
        if self.unread.start > 4 * self.unread.len() || self.unread.start > MAX_GAP_BYTES {
            self.bytes.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
        }
        let room = self.unread.end..self.unread.end + READ_BYTES;
        self.bytes.resize(self.bytes.len().max(room.end), 0);
        self.input.read(&mut self.bytes[room]).inspect(|count| self.unread.end += count)
    }
}

impl Drop for LineBuffer {
    fn drop(&mut self) {
        if self.bytes.len() <= MAX_SPARE_BYTES {
            SPARE.set(mem::take(&mut self.bytes));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives a few bytes at a time, as a pipe may.
    struct Trickle(io::Cursor<String>, fastrand::Rng);

    impl Read for Trickle {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.read(&mut buffer[..self.1.usize(1..6)])
        }
    }

    #[test]
    fn the_lines_are_the_same_however_the_bytes_arrive() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let text: String =
                (0..random.usize(..20)).map(|_| random.choice(['a', 'b', '\r', '\n']).unwrap()).collect();
            let mut buffer = LineBuffer::new(Box::new(Trickle(io::Cursor::new(text.clone()), random.fork())));
            let next = || buffer.advance().unwrap().map(|_| String::from_utf8(buffer.line().to_vec()).unwrap());
            let expected = text.replace("\r\n", "\n").replace('\r', "\n");
            assert!(std::iter::from_fn(next).eq(expected.lines()), "{text:?}");
        }
    }
}
