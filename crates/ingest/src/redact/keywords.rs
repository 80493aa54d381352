//! Finds some hundreds of keywords, in any letter case, in one pass.
//!
//! Each pair of places is tested by its first five bytes, apart from the pair before it. That is faster than an
//! automaton, whose every step waits for the last, and there is nothing to build but a table.

use std::ops::Range;

/// The table then fits the fastest cache of a processor.
const HASH_BITS: u32 = 13;
/// So many places are tested without a branch.
const BLOCK: usize = 2 * u32::BITS as usize;

pub struct Keywords<T> {
    /// By the hash of three bytes: [`BEFORE`] for each byte with which a keyword starts that goes on with them, and
    /// [`AFTER`] for each with which one goes on that starts with them.
    neighbours: Box<[u32; 1 << HASH_BITS]>,
    /// By the hash of their first three bytes: where keywords are in `words`.
    places: Vec<Range<u16>>,
    words: Vec<(&'static str, T)>,
}

/// That of the first three bytes, in either letter case.
fn hash(start: [u8; 4]) -> usize {
    let folded = (u32::from_le_bytes(start) | 0x20_20_20) << 8;
    (folded.wrapping_mul(0x9E37_79B1) >> (u32::BITS - HASH_BITS)) as usize
}

fn hash_of_start(bytes: &[u8]) -> usize {
    hash([bytes[0], bytes[1], bytes[2], 0])
}

/// A bit for each byte, the same for either letter case. Looking it up is faster than shifting.
static BEFORE: [u32; 256] = bits_from(0);
static AFTER: [u32; 256] = bits_from(16);

const fn bits_from(lowest: usize) -> [u32; 256] {
    let (mut bits, mut byte) = ([0; 256], 0);
    while byte < bits.len() {
        bits[byte] = 1 << (lowest + byte % 16);
        byte += 1;
    }
    bits
}

impl<T: Copy> Keywords<T> {
    /// Each keyword has three bytes or more.
    pub fn new(keywords: impl Iterator<Item = (&'static str, T)>) -> Self {
        let mut words: Vec<_> = keywords.collect();
        words.sort_by_key(|(word, _)| hash_of_start(word.as_bytes()));
        let (mut neighbours, mut places) = (Box::new([0; 1 << HASH_BITS]), vec![0..0; 1 << HASH_BITS]);
        for (index, word) in (0..).zip(words.iter().map(|(word, _)| word.as_bytes())) {
            let start = hash_of_start(word);
            places[start] = if places[start].is_empty() { index } else { places[start].start }..index + 1;
            for fourth in word.get(3).map_or(0..=u8::MAX, |&fourth| fourth..=fourth) {
                neighbours[start] |= AFTER[usize::from(fourth)];
                neighbours[hash([word[1], word[2], fourth, 0])] |= BEFORE[usize::from(word[0])];
            }
        }
        Self { neighbours, places, words }
    }

    /// Visits the place and the meaning of each keyword that starts before a text's last three bytes, in order.
    pub fn find(&self, text: &str, mut visit: impl FnMut(usize, T)) {
        let (text, end) = (text.as_bytes(), text.len().saturating_sub(3));
        let mut look = |at: usize| {
            let Range { start, end } = self.places[hash_of_start(&text[at..])];
            for &(word, meaning) in &self.words[start.into()..end.into()] {
                if text.get(at..at + word.len()).is_some_and(|found| found.eq_ignore_ascii_case(word.as_bytes())) {
                    visit(at, meaning);
                }
            }
        };
        for block in (0..end).step_by(BLOCK) {
            let mut pairs = match text[block..].first_chunk::<{ BLOCK + 3 }>() {
                // The compiler unrolls a loop of known length.
                Some(whole) => self.suspects(whole),
                None => self.suspects(&text[block..]),
            };
            while pairs != 0 {
                let at = block + 2 * pairs.trailing_zeros() as usize;
                (at..at + 2).for_each(&mut look);
                pairs &= pairs - 1;
            }
        }
        // The last place may be in no pair.
        (end - end % 2..end).for_each(look);
    }

    /// A bit for each pair of places at which a keyword may start.
    #[inline(always)]
    fn suspects(&self, block: &[u8]) -> u32 {
        (0..block.len().saturating_sub(3) / 2).rev().fold(0, |pairs, pair| {
            let (before, rest) = (block[2 * pair], block[2 * pair + 1..].first_chunk().copied().unwrap_or([0; 4]));
            let around = BEFORE[usize::from(before)] | AFTER[usize::from(rest[3])];
            pairs + pairs + u32::from(self.neighbours[hash(rest)] & around != 0)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_keyword_is_found_at_every_place() {
        let words = ["key", "keys", "://", "_pw", "secret", "eyj"];
        let keywords = Keywords::new(words.into_iter().map(|word| (word, word)));
        let (mut random, pieces) =
            (fastrand::Rng::with_seed(1), ["KEY", "key", "s", "://", "_pW", "SeCret", "j", "é", "."]);
        for _ in 0..2000 {
            let text: String = (0..random.usize(..70)).map(|_| random.choice(pieces).unwrap()).collect();
            let (lower, mut found) = (text.to_ascii_lowercase().into_bytes(), Vec::new());
            keywords.find(&text, |at, word| found.push((at, word)));
            let all = (0..text.len().saturating_sub(3)).flat_map(|at| words.map(|word| (at, word)));
            let expected: Vec<_> = all.filter(|(at, word)| lower[*at..].starts_with(word.as_bytes())).collect();
            assert_eq!(found, expected, "{text}");
        }
    }
}
