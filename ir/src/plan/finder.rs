//! Run-time searchers, for tests in which one event can meet many different cells.

use hashbrown::{Equivalent, HashMap};

use super::intervals::Intervals;
use super::patterns::{Patterns, Room};
use super::substrings::Substrings;
use crate::{Constant, Fault, FaultKind, Relation, Value};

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
    Patterns(Patterns),
    /// The values that are elements of a list.
    Elements(HashMap<Constant, u32>),
    /// The intervals that hold an element of a list.
    Intervals(Intervals),
}

/// One thread's room for what a finder finds.
#[derive(Debug, Default)]
pub struct Found {
    numbers: Vec<u32>,
    seen: Vec<bool>,
    patterns: Room,
}

impl Finder {
    /// In place of a cell that need not be found, so that the others keep their numbers.
    pub const GAP: Value<'static> = Value::List(&[]);

    /// A finder of the `cells` to which a value has this relation.
    pub fn new(relation: Relation, cells: &[Value<'_>]) -> Result<Finder, Fault> {
        Finder::with_filter(relation, cells, true)
    }

    /// The same with or without the filter before a search for substrings, to measure its worth.
    pub fn with_filter(
        relation: Relation,
        cells: &[Value<'_>],
        is_filtered: bool,
    ) -> Result<Finder, Fault> {
        let texts = cells.iter().zip(0..).filter_map(|(&cell, number)| match cell {
            Value::String(text) => Some((text, number)),
            _ => None,
        });
        let texts: Vec<(&str, usize)> = texts.collect();
        let searcher = match relation {
            Relation::HasElement => {
                Searcher::Elements(cells.iter().map(|&cell| Constant::new(cell)).zip(0..).collect())
            }
            Relation::HasWithin => Searcher::Intervals(Intervals::new(cells)),
            Relation::Matches => Searcher::Patterns(Patterns::new(&texts).map_err(too_large)?),
            _ => Searcher::Substrings(Substrings::new(&texts, is_filtered).map_err(too_large)?),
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
            (Searcher::Patterns(searcher), Value::String(text)) => {
                searcher.find(text, |number| self.text(number), patterns, insert);
            }
            (Searcher::Elements(known), Value::List(items)) => {
                let numbers = items.iter().filter_map(|item| known.get(item));
                numbers.for_each(|&number| insert(number as usize));
            }
            (Searcher::Intervals(searcher), Value::List(items))
                if let Value::List(cells) = self.cells.get() =>
            {
                items.iter().for_each(|&item| searcher.find(cells, item, &mut insert));
            }
            _ => {}
        }
        numbers
    }

    fn text(&self, number: usize) -> &str {
        match self.cells.get() {
            Value::List(cells) if let Value::String(text) = cells[number] => text,
            _ => unreachable!("the cells of a finder of patterns are strings"),
        }
    }

    /// The memory that the finder takes, in bytes.
    pub fn bytes(&self) -> usize {
        match &self.searcher {
            Searcher::Substrings(searcher) => searcher.bytes(),
            Searcher::Patterns(searcher) => searcher.bytes(),
            Searcher::Elements(known) => known.allocation_size(),
            Searcher::Intervals(searcher) => searcher.bytes(),
        }
    }
}

impl Equivalent<Constant> for Value<'_> {
    fn equivalent(&self, constant: &Constant) -> bool {
        *self == constant.get()
    }
}

fn too_large(error: impl std::fmt::Display) -> Fault {
    Fault::new(FaultKind::Limit, format!("the column is too large to search: {error}"))
}
