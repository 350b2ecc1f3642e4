//! Finds which of many regular expressions match a text.
//!
//! Most patterns have some letters that every match must have. Those are searched for all at once,
//! and a pattern is compiled and run only once a text has its letters. The others run as sets.

use hashbrown::HashMap;
use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::{Input, MatchKind, PatternSet, meta};

use super::substrings::Substrings;
use crate::clues::{Clues, lower};
use crate::lazy::OnceBox;

/// Larger sets of patterns outgrow the cache of their lazily built automaton.
const PATTERNS_PER_SET: usize = 256;

type Error = Box<dyn std::error::Error>;

/// A searcher for many patterns at once, which the `regex` crate is known to accept.
#[derive(Debug)]
pub struct Patterns {
    /// The longest clue of each pattern that has one.
    clues: Substrings,
    /// For each of those, the patterns that have it.
    by_clue: Vec<Vec<CluedPattern>>,
    /// The patterns without a clue, and their numbers.
    sets: Vec<(meta::Regex, Vec<usize>)>,
}

#[derive(Debug)]
struct CluedPattern {
    number: usize,
    other_clues: Clues,
    regex: OnceBox<meta::Regex>,
}

/// One thread's room for a search.
#[derive(Debug, Default)]
pub struct Room {
    lowered: String,
    clues: Vec<usize>,
    matching: Option<PatternSet>,
}

impl Patterns {
    pub(super) fn new(patterns: &[(&str, usize)]) -> Result<Patterns, Error> {
        let (mut positions, mut longest) = (HashMap::<String, usize>::new(), Vec::new());
        let (mut by_clue, mut clueless) = (Vec::<Vec<CluedPattern>>::new(), Vec::new());
        for &(pattern, number) in patterns {
            let mut other_clues = Clues::of(&regex_syntax::parse(pattern)?);
            let Some(clue) = other_clues.take_longest() else {
                clueless.push((pattern, number));
                continue;
            };
            let position = *positions.entry_ref(&clue).or_insert(longest.len());
            if position == longest.len() {
                longest.push(clue);
                by_clue.push(Vec::new());
            }
            by_clue[position].push(CluedPattern { number, other_clues, regex: OnceBox::new() });
        }
        let config = meta::Config::new().match_kind(MatchKind::All).nfa_size_limit(Some(1 << 28));
        let sets = clueless.chunks(PATTERNS_PER_SET).map(|patterns| {
            let (set, numbers): (Vec<&str>, _) = patterns.iter().copied().unzip();
            Ok((meta::Builder::new().configure(config.clone()).build_many(&set)?, numbers))
        });
        let clues =
            Substrings::new(&Vec::from_iter(longest.iter().map(String::as_str).zip(0..)), true)?;
        Ok(Patterns { clues, by_clue, sets: sets.collect::<Result<_, Error>>()? })
    }

    /// Calls `found` with the number of each pattern that matches `text`. `source` gives a pattern
    /// by its number.
    pub(super) fn find<'s>(
        &self,
        text: &str,
        source: impl Fn(usize) -> &'s str,
        Room { lowered, clues, matching }: &mut Room,
        mut found: impl FnMut(usize),
    ) {
        let lowered = lower(text, lowered);
        clues.clear();
        self.clues.find(lowered, |clue| clues.push(clue));
        clues.sort_unstable();
        clues.dedup();
        for CluedPattern { number, other_clues, regex } in
            clues.iter().flat_map(|&at| &self.by_clue[at])
        {
            let compile = || Box::new(compiled(source(*number)));
            if other_clues.are_in(lowered) && regex.get_or_init(compile).is_match(text) {
                found(*number);
            }
        }
        for (set, numbers) in &self.sets {
            let matching = matching.get_or_insert_with(|| PatternSet::new(PATTERNS_PER_SET));
            set.which_overlapping_matches(&Input::new(text), matching);
            if !matching.is_empty() {
                matching.iter().for_each(|pattern| found(numbers[pattern.as_usize()]));
                matching.clear();
            }
        }
    }

    pub(super) fn bytes(&self) -> usize {
        let by_clue = self.by_clue.iter().map(|all| size_of_val(&all[..]));
        let sets = self.sets.iter().map(|(set, _)| set.memory_usage());
        self.clues.bytes() + by_clue.chain(sets).sum::<usize>()
    }
}

/// An event waits for this, so it builds only what a test for a match needs.
fn compiled(pattern: &str) -> meta::Regex {
    let config =
        meta::Config::new().which_captures(WhichCaptures::Implicit).onepass(false).dfa(false);
    let regex = meta::Builder::new().configure(config.nfa_size_limit(None)).build(pattern);
    regex.expect("a pattern that parses compiles, given no limit")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clues_lose_no_match() {
        let pieces = [
            "abc",
            "Ab",
            "c",
            "[Aa][Bb][Cc]",
            "(?i:cab)",
            "(abc)+",
            "(bca)*",
            "(cab)?",
            "(ab){2}",
            "(a|bca)",
            ".*",
            "[ab]",
            "é",
            "\\b",
            "^",
            "(a(bc)+)",
        ];
        let patterns: Vec<String> = pieces
            .iter()
            .flat_map(|a| {
                pieces.iter().flat_map(move |b| ["", "c", "ab$"].map(|c| format!("{a}{b}{c}")))
            })
            .collect();
        let patterns: Vec<&str> = patterns.iter().map(String::as_str).collect();
        let regexes: Vec<_> = patterns.iter().map(|pattern| compiled(pattern)).collect();
        let numbered = Vec::from_iter(patterns.iter().copied().zip(0..));
        let (searcher, room) = (Patterns::new(&numbered).unwrap(), &mut Room::default());
        let words = ["", "abc", "ABC", "Ab", "c", "ab", "bc", "é", "CAB", " "];
        for text in words.iter().flat_map(|a| {
            words.iter().flat_map(move |b| ["", "c", "ab"].map(|c| format!("{a}{b}{c}")))
        }) {
            let mut found = Vec::new();
            searcher.find(&text, |at| patterns[at], room, |at| found.push(at));
            found.sort_unstable();
            let expected = (0..patterns.len()).filter(|&at| regexes[at].is_match(&text));
            assert_eq!(found, expected.collect::<Vec<_>>(), "{text}");
        }
    }
}
