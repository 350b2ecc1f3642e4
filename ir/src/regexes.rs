//! One thread's compiled patterns. Events can bring new ones without end, so their memory is bounded.

use std::ops::Range;

use hashbrown::HashMap;
use regex_automata::Input;
use regex_automata::meta::{Cache, Regex};
use regex_automata::util::captures::Captures;

use crate::Fault;
use crate::clues::{Clues, lower};

/// Once the patterns take more bytes than this, all are forgotten.
const MOST_BYTES: usize = 256 << 20;
/// Roughly what an entry takes besides what it reports.
const OVERHEAD: usize = 1 << 10;
/// A compiled pattern decides a shorter text as quickly as its clues do.
const LONG_TEXT: usize = 64;

/// Rewrites a pattern for the `regex` crate: as one for a whole string, if the flag is set.
pub(crate) type Translate = fn(&str, Syntax) -> Result<String, Fault>;

#[derive(Default)]
pub(crate) struct Regexes {
    /// What a pattern was translated to, for each [`Syntax`].
    translations: [HashMap<String, Result<String, Fault>>; 3],
    patterns: HashMap<String, Pattern>,
    lowered: String,
    bytes: usize,
}

/// How a pattern is written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Syntax {
    Java,
    /// Java's, for a match of all of a string.
    WholeJava,
    XPath,
}

/// A pattern is compiled only once a text has its clues.
struct Pattern {
    clues: Clues,
    searcher: Option<Box<Searcher>>,
}

/// A compiled pattern, and the automaton that its searches build up.
pub(crate) struct Searcher {
    pub regex: Regex,
    cache: Cache,
    /// The most that the cache has taken.
    cache_bytes: usize,
}

impl Regexes {
    pub(crate) fn translation(
        &mut self,
        pattern: &str,
        syntax: Syntax,
        translate: Translate,
    ) -> Result<&str, Fault> {
        self.make_room();
        let outcome = self.translations[syntax as usize].entry_ref(pattern).or_insert_with(|| {
            let outcome = translate(pattern, syntax);
            self.bytes += OVERHEAD + pattern.len() + outcome.as_ref().map_or(0, String::len);
            outcome
        });
        outcome.as_deref().map_err(Fault::clone)
    }

    /// Lends `pattern`, which is in the syntax of the `regex` crate.
    pub(crate) fn search<T>(
        &mut self,
        pattern: &str,
        task: impl FnOnce(&mut Searcher) -> T,
    ) -> Result<T, Fault> {
        self.make_room();
        let known = self.patterns.entry_ref(pattern);
        let known = known.or_insert_with(|| Pattern::new(pattern, &mut self.bytes));
        known.search(pattern, &mut self.bytes, task)
    }

    pub(crate) fn is_match(&mut self, pattern: &str, text: &str) -> Result<bool, Fault> {
        self.make_room();
        let known = self.patterns.entry_ref(pattern);
        let known = known.or_insert_with(|| Pattern::new(pattern, &mut self.bytes));
        let clues_pay = known.searcher.is_none() || text.len() >= LONG_TEXT;
        if clues_pay && !known.clues.are_in(lower(text, &mut self.lowered)) {
            return Ok(false);
        }
        known.search(pattern, &mut self.bytes, |Searcher { regex, cache, .. }| {
            regex.search_half_with(cache, &Input::new(text).earliest(true)).is_some()
        })
    }

    fn make_room(&mut self) {
        if self.bytes > MOST_BYTES {
            *self = Regexes::default();
        }
    }
}

impl Pattern {
    fn new(source: &str, bytes: &mut usize) -> Pattern {
        *bytes += OVERHEAD + 2 * source.len();
        let clues = regex_syntax::parse(source).map(|parsed| Clues::of(&parsed));
        Pattern { clues: clues.unwrap_or_default(), searcher: None }
    }

    fn search<T>(
        &mut self,
        source: &str,
        bytes: &mut usize,
        task: impl FnOnce(&mut Searcher) -> T,
    ) -> Result<T, Fault> {
        let searcher = match &mut self.searcher {
            Some(searcher) => searcher,
            unset => {
                let regex = Regex::new(source).map_err(|why| Fault::argument(why.to_string()))?;
                *bytes += size_of::<Searcher>() + regex.memory_usage();
                unset.insert(Searcher { cache: regex.create_cache(), regex, cache_bytes: 0 }.into())
            }
        };
        let result = task(searcher);
        let growth = searcher.cache.memory_usage().saturating_sub(searcher.cache_bytes);
        searcher.cache_bytes += growth;
        *bytes += growth;
        Ok(result)
    }
}

impl Searcher {
    /// The first match that starts at byte `from` or later.
    pub(crate) fn find_at(&mut self, text: &str, from: usize) -> Option<Range<usize>> {
        Some(self.regex.search_with(&mut self.cache, &Input::new(text).range(from..))?.range())
    }

    /// The groups of that match.
    pub(crate) fn groups_at(&mut self, text: &str, from: usize) -> Captures {
        let (input, mut groups) = (Input::new(text).range(from..), self.regex.create_captures());
        self.regex.search_captures_with(&mut self.cache, &input, &mut groups);
        groups
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_patterns_do_not_pile_up() {
        let mut regexes = Regexes::default();
        for number in 0..300 {
            let outcome = regexes.translation(&number.to_string(), Syntax::WholeJava, |_, _| {
                Ok("a".repeat(1 << 20))
            });
            assert_eq!(outcome.map(str::len), Ok(1 << 20));
        }
        assert!((1..256).contains(&regexes.translations[1].len()));
    }
}
