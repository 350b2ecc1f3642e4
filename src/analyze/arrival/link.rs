//! Translates between the codes of one table's axis and those of its variable, which are finer.

use crate::analyze::axis::Axis;
use crate::plan::boxes::Coded;
use crate::plan::codes::{CodeSet, Span, intersection, union};

pub struct Link {
    pub variable: usize,
    /// The table's code for each code of the variable, unless it cannot be given such a value.
    coarse: Vec<Option<u32>>,
    /// The variable's codes for each of the table's.
    fine: Vec<CodeSet>,
    /// The table's codes that have any.
    possible: CodeSet,
    /// Whether both number their values in one order, so that a span maps to a span.
    is_ordered: bool,
}

pub fn only(code: u32) -> Span {
    Span { start: code, end: code + 1 }
}

pub fn each(set: &[Span]) -> impl Iterator<Item = u32> {
    set.iter().flat_map(|span| span.start..span.end)
}

impl Link {
    pub fn new(own: &Axis<'_>, variable: usize, shared: &Axis<'_>) -> Link {
        let coarse = Vec::from_iter((0..shared.codes()).map(|it| own.code_of(shared.sample(it))));
        let mut fine = vec![CodeSet::new(); own.codes() as usize];
        for (code, own) in (0..).zip(&coarse) {
            own.iter().for_each(|&own| fine[own as usize].push(only(code)));
        }
        Link {
            variable,
            fine: fine.into_iter().map(union).collect(),
            possible: union(coarse.iter().flatten().copied().map(only)),
            is_ordered: coarse.is_sorted() && !coarse.contains(&None),
            coarse,
        }
    }

    /// Whether a set of the table's codes has them all.
    pub fn is_open(&self, set: &[Span]) -> bool {
        set == [Span { start: 0, end: self.fine.len() as u32 }]
    }

    /// The variable's codes for a set of the table's.
    pub fn to_variable(&self, set: &[Span]) -> CodeSet {
        if !self.is_ordered {
            return union(each(set).flat_map(|code| &self.fine[code as usize]).copied());
        }
        let first = |code| self.coarse.partition_point(|&it| it < Some(code)) as u32;
        union(set.iter().map(|span| Span { start: first(span.start), end: first(span.end) }))
    }

    /// The table's codes for a set of the variable's, or for all of them.
    pub fn to_table(&self, set: Option<&CodeSet>) -> CodeSet {
        let Some(set) = set else { return self.possible.clone() };
        let own = |code: u32| self.coarse[code as usize];
        if !self.is_ordered {
            return union(each(set).filter_map(own).map(only));
        }
        let ends = |it: &Span| Some(Span { start: own(it.start)?, end: own(it.end - 1)? + 1 });
        intersection(&union(set.iter().filter_map(ends)), &self.possible)
    }

    /// The steps that it takes to translate `set`.
    pub fn steps(&self, set: &[Span]) -> usize {
        4 + if self.is_ordered { set.len() } else { set.iter().map(|it| it.len() as usize).sum() }
    }
}

/// The lower and the upper half of a set of at least two codes.
pub fn halves(set: &[Span]) -> [CodeSet; 2] {
    let mut left = set.iter().map(|span| span.len()).sum::<u32>() / 2;
    let middle = set.iter().find_map(|span| {
        let middle = (left < span.len()).then(|| span.start + left);
        left = left.saturating_sub(span.len());
        middle
    });
    let middle = middle.expect("the set is not empty");
    let sides = [Span { start: 0, end: middle }, Span { start: middle, end: u32::MAX }];
    sides.map(|side| intersection(set, &[side]))
}

/// The code of a set that has just one.
pub fn single(set: &[Span]) -> Option<u32> {
    matches!(set, [span] if span.len() == 1).then(|| set[0].start)
}
