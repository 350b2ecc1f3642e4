//! Finds which of many strings occur in a text.
//!
//! An Aho-Corasick automaton mispredicts a branch, and in a large one misses the cache, on most
//! bytes. A Bloom filter of how the strings begin does neither, so it picks the places that are
//! worth a closer look. Where few strings begin that way they are simply compared, and the
//! automaton has only the others. A few strings need no filter, as vectors find their beginnings.

use aho_corasick::{AhoCorasick, BuildError, Input, packed};
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::hash::{MULTIPLIER, fold};

/// Strings per 64-bit word of the filter, each with two bits in it.
const STRINGS_PER_WORD: usize = 3;
/// Up to so many strings, a search in vectors beats the filter.
const FEW_STRINGS: usize = 32;
/// The most bytes that are compared at one place, which keeps a search linear in the text.
const MOST_COMPARED: usize = 96;

/// A string and its number. Most lie in the table itself, and cost no second cache miss.
type Entry = (SmallVec<[u8; 16]>, usize);

/// A searcher for many strings at once.
#[derive(Debug)]
pub struct Substrings {
    filter: Vec<u64>,
    few: Option<packed::Searcher>,
    /// How many leading bytes the filter knows of each string: as many as all of them have.
    head: usize,
    /// By those bytes, the strings that are compared.
    compared: HashMap<u64, SmallVec<[Entry; 1]>>,
    /// The other strings, and their numbers.
    automaton: AhoCorasick,
    numbers: Vec<usize>,
}

impl Substrings {
    /// Unless it `is_filtered`, the automaton does all the work.
    pub(super) fn new(
        parts: &[(&str, usize)],
        is_filtered: bool,
    ) -> Result<Substrings, BuildError> {
        let shortest = parts.iter().map(|(part, _)| part.len().min(8)).min().unwrap_or(8);
        let head = if is_filtered { shortest } else { 0 };
        let heads = parts.iter().map(|(part, _)| &part.as_bytes()[..head]);
        let few = (head >= 3 && parts.len() <= FEW_STRINGS)
            .then(|| packed::Searcher::new(heads))
            .flatten();
        let mut filter = vec![0; (parts.len() / STRINGS_PER_WORD).next_power_of_two().max(64)];
        let mut compared = HashMap::<_, SmallVec<[Entry; 1]>>::new();
        for &(part, number) in parts {
            let key = key(part.bytes().take(head).fold(0, shift_in), head);
            let (word, bits) = place(key, &filter);
            filter[word] |= bits;
            compared.entry(key).or_default().push((part.as_bytes().into(), number));
        }
        let mut others: Vec<Entry> = compared
            .extract_if(|_, entries| {
                head == 0
                    || entries.iter().map(|it| it.0.len().max(8)).sum::<usize>() > MOST_COMPARED
            })
            .flat_map(|(_, entries)| entries)
            .collect();
        others.sort_unstable_by_key(|&(_, number)| number);
        compared.shrink_to_fit();
        let automaton = AhoCorasick::new(others.iter().map(|(part, _)| part))?;
        let numbers = others.iter().map(|&(_, number)| number).collect();
        Ok(Substrings { filter, few, head, compared, automaton, numbers })
    }

    /// Calls `found` with the number of each string that occurs in `text`, once or more.
    pub(super) fn find(&self, text: &str, mut found: impl FnMut(usize)) {
        if self.head == 0 {
            return self.search(text, [0, text.len()], &mut found);
        }
        let mut stretch = None::<[usize; 2]>;
        self.for_each_beginning(text.as_bytes(), |start, key| {
            if let Some(entries) = self.compared.get(&key) {
                let is_here = |(part, _): &&Entry| text.as_bytes()[start..].starts_with(part);
                entries.iter().filter(is_here).for_each(|&(_, number)| found(number));
            } else if !self.numbers.is_empty() {
                let joined = stretch.take_if(|&mut [_, end]| start < end).map_or(start, |it| it[0]);
                let ended = stretch.replace([joined, start + self.automaton.max_pattern_len()]);
                ended.inspect(|&ended| self.search(text, ended, &mut found));
            }
        });
        stretch.inspect(|&stretch| self.search(text, stretch, &mut found));
    }

    /// Calls `look` with each place at which a string may begin, and the key of the bytes there.
    #[inline(always)]
    fn for_each_beginning(&self, text: &[u8], mut look: impl FnMut(usize, u64)) {
        if let Some(few) = self.few.as_ref().filter(|few| text.len() >= few.minimum_len()) {
            let mut from = 0;
            while let Some(head) = few.find_in(text, (from..text.len()).into()) {
                look(
                    head.start(),
                    key(text[head.range()].iter().copied().fold(0, shift_in), self.head),
                );
                from = head.start() + 1;
            }
            return;
        }
        let mut recent = 0;
        for (end, &byte) in (1usize..).zip(text) {
            recent = shift_in(recent, byte);
            let key = key(recent, self.head);
            let (word, bits) = place(key, &self.filter);
            if self.filter[word] & bits == bits && end >= self.head {
                look(end - self.head, key);
            }
        }
    }

    fn search(&self, text: &str, [start, end]: [usize; 2], found: &mut impl FnMut(usize)) {
        let stretch = Input::new(text).span(start..end.min(text.len()));
        let matches = self.automaton.find_overlapping_iter(stretch);
        matches.for_each(|at| found(self.numbers[at.pattern().as_usize()]));
    }

    pub(super) fn bytes(&self) -> usize {
        self.automaton.memory_usage() + self.compared.allocation_size() + 8 * self.filter.len()
    }
}

/// The last `head` of the `recent` bytes.
fn key(recent: u64, head: usize) -> u64 {
    recent.unbounded_shl(64 - 8 * head as u32).rotate_left(32)
}

/// The word and bits of `filter` for a key.
fn place(key: u64, filter: &[u64]) -> (usize, u64) {
    let hash = fold(key, MULTIPLIER);
    ((hash >> 12) as usize & (filter.len() - 1), 1 << (hash & 63) | 1 << (hash >> 6 & 63))
}

fn shift_in(recent: u64, byte: u8) -> u64 {
    recent << 8 | u64::from(byte)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rare_and_common_beginnings_are_both_found() {
        let spelled = |number: usize| format!("{number:b}").replace('0', "a").replace('1', "é");
        for (least, step) in [(1, 1), (4, 3), (40, 7), (300, 1), (300, 97)] {
            let mut parts = Vec::from_iter((least..3000).step_by(step).map(spelled));
            parts.extend((step == 3).then(String::new));
            let numbered = Vec::from_iter(parts.iter().map(String::as_str).zip(5..));
            let searcher = Substrings::new(&numbered, true).unwrap();
            for text in (0..40).map(|at| spelled(at * 1_234_567_891) + "-" + &spelled(at * 71)) {
                let mut found = std::collections::BTreeSet::new();
                searcher.find(&text, |number| _ = found.insert(number));
                let expected = numbered.iter().filter(|(part, _)| text.contains(part));
                assert!(found.iter().eq(expected.map(|(_, number)| number)), "{text}");
            }
        }
    }
}
