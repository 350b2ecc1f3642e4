//! Finds which of many strings occur in a text.
//!
//! An Aho-Corasick automaton mispredicts a branch, and in a large one misses the cache, on most
//! bytes. A Bloom filter of how the strings begin does neither, so it picks the stretches of text
//! that are worth the automaton's time.

use aho_corasick::{AhoCorasick, BuildError, Input};

use super::hash::{MULTIPLIER, fold};

/// Strings per 64-bit word of the filter, each with two bits in it.
const STRINGS_PER_WORD: usize = 3;

/// A searcher for many strings at once.
#[derive(Debug)]
pub struct Substrings {
    automaton: AhoCorasick,
    filter: Vec<u64>,
    /// How many leading bytes the filter knows of each string: as many as all of them have.
    head: usize,
}

impl Substrings {
    pub(super) fn new(parts: &[&str]) -> Result<Substrings, BuildError> {
        let head = parts.iter().map(|part| part.len().min(8)).min().unwrap_or(0);
        let filter = vec![0; (parts.len() / STRINGS_PER_WORD).next_power_of_two().max(64)];
        let mut searcher = Substrings { automaton: AhoCorasick::new(parts)?, filter, head };
        for part in parts {
            let (word, bits) = searcher.place(part.bytes().take(head).fold(0, shift_in));
            searcher.filter[word] |= bits;
        }
        Ok(searcher)
    }

    /// Calls `found` with the position of each string that occurs in `text`, once or more.
    pub(super) fn find(&self, text: &str, mut found: impl FnMut(usize)) {
        let mut search = |start: usize, end: usize| {
            let stretch = Input::new(text).span(start..end.min(text.len()));
            self.automaton
                .find_overlapping_iter(stretch)
                .for_each(|at| found(at.pattern().as_usize()));
        };
        if self.automaton.patterns_len() == 0 {
            return;
        } else if self.head == 0 {
            return search(0, text.len());
        }
        let (mut recent, mut stretch) = (0, None);
        for (end, byte) in (1usize..).zip(text.bytes()) {
            recent = shift_in(recent, byte);
            let (word, bits) = self.place(recent);
            if self.filter[word] & bits == bits && end >= self.head {
                let start = end - self.head;
                let joined =
                    stretch.take_if(|&mut (_, end)| start < end).map_or(start, |(start, _)| start);
                if let Some((start, end)) =
                    stretch.replace((joined, start + self.automaton.max_pattern_len()))
                {
                    search(start, end);
                }
            }
        }
        if let Some((start, end)) = stretch {
            search(start, end);
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.automaton.memory_usage() + size_of_val(&self.filter[..])
    }

    /// The word and bits of the filter for the last `head` of these bytes.
    fn place(&self, recent: u64) -> (usize, u64) {
        let hash =
            fold(recent.unbounded_shl(64 - 8 * self.head as u32).rotate_left(32), MULTIPLIER);
        ((hash >> 12) as usize & (self.filter.len() - 1), 1 << (hash & 63) | 1 << (hash >> 6 & 63))
    }
}

fn shift_in(recent: u64, byte: u8) -> u64 {
    recent << 8 | u64::from(byte)
}
