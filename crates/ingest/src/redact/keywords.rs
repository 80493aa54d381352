//! Finds some hundreds of keywords, in any letter case, in one pass.
//!
//! Each place is tested by its first four bytes, apart from the place before it. That is faster than an
//! automaton, whose every step waits for the last, and there is nothing to build but a table.

/// The table then fits the fastest cache of a processor.
const HASH_BITS: u32 = 13;

pub struct Keywords<T> {
    /// By the hash of three bytes: a bit for each fourth byte with which a keyword may go on.
    starts: Box<[u16; 1 << HASH_BITS]>,
    /// In order of hash.
    words: Vec<(usize, &'static str, T)>,
}

/// That of the first three bytes, in either letter case.
fn hash(start: &[u8; 4]) -> usize {
    let folded = (u32::from_le_bytes(*start) | 0x20_20_20) << 8;
    (folded.wrapping_mul(0x9E37_79B1) >> (u32::BITS - HASH_BITS)) as usize
}

/// The same for either letter case.
fn bit(byte: u8) -> u16 {
    1 << (byte % 16)
}

impl<T: Copy> Keywords<T> {
    /// Each keyword has three bytes or more.
    pub fn new(keywords: impl Iterator<Item = (&'static str, T)>) -> Self {
        let (mut starts, mut words) = (Box::new([0; 1 << HASH_BITS]), Vec::new());
        for (word, meaning) in keywords {
            let bytes = word.as_bytes();
            let hash = hash(&[bytes[0], bytes[1], bytes[2], 0]);
            starts[hash] |= bytes.get(3).map_or(u16::MAX, |&fourth| bit(fourth));
            words.push((hash, word, meaning));
        }
        words.sort_by_key(|(hash, ..)| *hash);
        Self { starts, words }
    }

    /// Visits the place and the meaning of each keyword that starts before a text's last three bytes, in order.
    pub fn find(&self, text: &str, mut visit: impl FnMut(usize, T)) {
        let (text, starts) = (text.as_bytes(), &*self.starts);
        let mut places = text.array_windows().enumerate();
        while let Some((at, start)) = places.find(|(_, start)| starts[hash(start)] & bit(start[3]) != 0) {
            let hash = hash(start);
            let words = self.words[self.words.partition_point(|word| word.0 < hash)..].iter();
            for &(_, word, meaning) in words.take_while(|word| word.0 == hash) {
                if text.get(at..at + word.len()).is_some_and(|found| found.eq_ignore_ascii_case(word.as_bytes())) {
                    visit(at, meaning);
                }
            }
        }
    }
}
