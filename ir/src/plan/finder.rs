//! Run-time searchers, for tests in which one event can meet many different cells.

use hashbrown::{Equivalent, HashMap};
use regex_automata::{Input, MatchKind, PatternSet, meta};

use super::substrings::Substrings;
use crate::{Constant, Fault, FaultKind, Relation, Value};

/// Larger sets of patterns outgrow the cache of their lazily built automaton.
const PATTERNS_PER_SET: usize = 256;

/// Numbers some cells from 0, and finds those that a value meets.
#[derive(Debug)]
pub struct Finder {
    /// What a value has to the cells that it meets.
    pub relation: Relation,
    /// The cells, as a list.
    pub cells: Constant,
    searcher: Searcher,
}

#[derive(Debug)]
enum Searcher {
    /// The strings that occur in a string.
    Substrings(Substrings),
    /// The patterns that match a string.
    Patterns(Vec<meta::Regex>),
    /// The values that are elements of a list.
    Elements(HashMap<Constant, u32>),
}

/// One thread's room for what a finder finds.
#[derive(Debug, Default)]
pub struct Found {
    numbers: Vec<u32>,
    seen: Vec<bool>,
    patterns: Option<PatternSet>,
}

impl Finder {
    /// A finder of the `cells` to which a value has this relation.
    pub fn new(relation: Relation, cells: &[Value<'_>]) -> Result<Finder, Fault> {
        let texts = cells
            .iter()
            .filter_map(|&cell| if let Value::String(text) = cell { Some(text) } else { None });
        let texts: Vec<&str> = texts.collect();
        let searcher = match relation {
            Relation::HasElement => {
                Searcher::Elements(cells.iter().map(|&cell| Constant::new(cell)).zip(0..).collect())
            }
            Relation::Matches => {
                let config =
                    meta::Config::new().match_kind(MatchKind::All).nfa_size_limit(Some(1 << 28));
                let compile = |set| {
                    meta::Builder::new()
                        .configure(config.clone())
                        .build_many(set)
                        .map_err(too_large)
                };
                Searcher::Patterns(
                    texts.chunks(PATTERNS_PER_SET).map(compile).collect::<Result<_, _>>()?,
                )
            }
            _ => Searcher::Substrings(Substrings::new(&texts).map_err(too_large)?),
        };
        Ok(Finder { relation, cells: Constant::new(Value::List(cells)), searcher })
    }

    /// The numbers of the cells that `value` meets, each once, in any order.
    pub fn find<'f>(&self, value: Value<'_>, found: &'f mut Found) -> &'f [u32] {
        let Found { numbers, seen, patterns } = found;
        for number in numbers.drain(..) {
            seen[number as usize] = false;
        }
        let mut insert = |number: usize| {
            seen.resize(seen.len().max(number + 1), false);
            if !std::mem::replace(&mut seen[number], true) {
                numbers.push(number as u32);
            }
        };
        match (&self.searcher, value) {
            (Searcher::Substrings(searcher), Value::String(text)) => searcher.find(text, insert),
            (Searcher::Patterns(sets), Value::String(text)) => {
                let matching = patterns.get_or_insert_with(|| PatternSet::new(PATTERNS_PER_SET));
                for (first, set) in (0..).step_by(PATTERNS_PER_SET).zip(sets) {
                    set.which_overlapping_matches(&Input::new(text), matching);
                    if !matching.is_empty() {
                        matching.iter().for_each(|pattern| insert(first + pattern.as_usize()));
                        matching.clear();
                    }
                }
            }
            (Searcher::Elements(known), Value::List(items)) => {
                let numbers = items.iter().filter_map(|item| known.get(item));
                numbers.for_each(|&number| insert(number as usize));
            }
            _ => {}
        }
        numbers
    }

    /// The memory that the finder takes, in bytes.
    pub fn bytes(&self) -> usize {
        match &self.searcher {
            Searcher::Substrings(searcher) => searcher.bytes(),
            Searcher::Patterns(sets) => sets.iter().map(meta::Regex::memory_usage).sum(),
            Searcher::Elements(known) => known.allocation_size(),
        }
    }
}

impl Equivalent<Constant> for Value<'_> {
    fn equivalent(&self, constant: &Constant) -> bool {
        *self == constant.get()
    }
}

fn too_large(error: impl std::error::Error) -> Fault {
    Fault::new(FaultKind::Limit, format!("the column is too large to search: {error}"))
}
