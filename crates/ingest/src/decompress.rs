//! Undoes gzip and zstd, up to a limit on how far a file may expand.

use std::cell::Cell;
use std::io::{self, Read};
use std::rc::Rc;

/// A file may expand to this size, and past it by at most `MAX_RATIO`.
const FREE_BYTES: u64 = 128 << 20;
const MAX_RATIO: u64 = 500;

/// Anything else passes unchanged.
pub fn decompressed(mut input: Box<dyn Read>) -> io::Result<Box<dyn Read>> {
    let mut magic = Vec::new();
    input.by_ref().take(4).read_to_end(&mut magic)?;
    let packed = Rc::default();
    let whole = Counted { input: io::Cursor::new(magic.clone()).chain(input), bytes: Rc::clone(&packed) };
    let input: Box<dyn Read> = match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(whole)),
        // The second is a skippable frame, which pzstd starts with.
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => Box::new(zstd::Decoder::new(whole)?),
        _ => return Ok(Box::new(whole)),
    };
    Ok(Box::new(Limited { unpacked: Counted { input, bytes: Rc::default() }, packed }))
}

struct Counted<R> {
    input: R,
    bytes: Rc<Cell<u64>>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.input.read(buffer).inspect(|&count| self.bytes.update(|bytes| bytes + count as u64))
    }
}

struct Limited {
    unpacked: Counted<Box<dyn Read>>,
    packed: Rc<Cell<u64>>,
}

impl Read for Limited {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unpacked.bytes.get() > FREE_BYTES.max(self.packed.get() * MAX_RATIO) {
            let reason = format!("it expands more than {MAX_RATIO}-fold; if it is a real log, decompress it first");
            return Err(io::Error::other(reason));
        }
        self.unpacked.read(buffer)
    }
}
