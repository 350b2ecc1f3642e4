//! Boxes of input, and how they meet.

use super::Space;
use crate::analyze::finding::Cell;
use crate::plan::codes::{CodeSet, Span, intersection, union};

/// The steps that it takes to word a cell, beside those for its length.
const CELL_STEPS: usize = 50;

/// A set of codes for each axis, none of them empty.
pub type Region = Vec<CodeSet>;

/// How much of one set another takes in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    None,
    Part,
    Whole,
}

/// How much of `set` lies in `cover`.
pub fn fit(set: &[Span], cover: &[Span]) -> Fit {
    match meets(set, cover) {
        false => Fit::None,
        true if is_subset(set, cover) => Fit::Whole,
        true => Fit::Part,
    }
}

/// Whether two sets share a code. Each leaps over the other, so a long list costs little.
pub fn meets<'s>(mut a: &'s [Span], mut b: &'s [Span]) -> bool {
    if let ([a], [b]) = (a, b) {
        return a.start < b.end && b.start < a.end;
    }
    while let Some(span) = b.first() {
        a = from(a, span.start);
        if a.first().is_some_and(|it| it.start < span.end) {
            return true;
        }
        (a, b) = (b, a);
    }
    false
}

fn is_subset(mut set: &[Span], mut cover: &[Span]) -> bool {
    if let ([inner], [outer]) = (set, cover) {
        return outer.start <= inner.start && inner.end <= outer.end;
    }
    while let Some(span) = set.first() {
        cover = from(cover, span.start);
        match cover.first() {
            Some(it) if it.start <= span.start && span.end <= it.end => {
                set = &set[set.partition_point(|inner| inner.end <= it.end)..];
            }
            _ => return false,
        }
    }
    true
}

/// The spans of `set` that reach `code` or lie above it.
fn from(set: &[Span], code: u32) -> &[Span] {
    &set[set.partition_point(|span| span.end <= code)..]
}

/// The spans of `set` that meet `bounds`.
pub fn within(set: &[Span], bounds: Span) -> &[Span] {
    let set = from(set, bounds.start);
    &set[..set.partition_point(|span| span.start < bounds.end)]
}

/// The least span around a set that is not empty.
pub fn extent(set: &[Span]) -> Span {
    Span { start: set[0].start, end: set[set.len() - 1].end }
}

/// The steps that it takes to copy a region, or to go through it.
pub fn weight(region: &Region) -> usize {
    region.iter().map(|set| 4 + set.len()).sum()
}

impl Space<'_> {
    pub fn everything(&self) -> Region {
        self.counted(self.axes.iter().map(|axis| axis.everything()).collect())
    }

    pub fn region(&self, piece: u32) -> Region {
        self.counted((0..self.axes.len()).map(|axis| self.set(piece, axis).into()).collect())
    }

    fn counted(&self, region: Region) -> Region {
        self.meter.count(weight(&region));
        region
    }

    /// The part of `region` in a piece that meets it.
    pub fn clipped(&self, region: &Region, piece: u32) -> Region {
        let clip = |(axis, set): (usize, &CodeSet)| {
            let own = self.set(piece, axis);
            let (set, own) = (within(set, extent(own)), within(own, extent(set)));
            self.meter.count(4 + set.len() + own.len());
            intersection(set, own)
        };
        region.iter().enumerate().map(clip).collect()
    }

    pub fn meets(&self, piece: u32, region: &Region) -> bool {
        self.along_all_axes(piece, region, meets)
    }

    pub fn covers(&self, piece: u32, region: &Region) -> bool {
        self.along_all_axes(piece, region, is_subset)
    }

    fn along_all_axes<'s>(
        &'s self,
        piece: u32,
        region: &'s Region,
        test: impl Fn(&'s [Span], &'s [Span]) -> bool,
    ) -> bool {
        let mut steps = 0;
        let holds = self.order.iter().all(|&axis| {
            let (set, own) = (&region[axis], self.set(piece, axis));
            steps += set.len().min(own.len());
            test(set, own)
        });
        self.meter.count(steps);
        holds
    }

    /// Ranks regions by how few axes they limit, and then by how many codes they have.
    pub fn breadth(&self, region: &Region) -> (usize, u64) {
        let open = self.axes.iter().zip(region).filter(|(axis, set)| axis.everything() == **set);
        (open.count(), region.iter().flatten().map(|span| u64::from(span.len())).sum())
    }

    /// The least box around `pieces`. Its sets are empty if there are no pieces.
    pub fn hull(&self, pieces: &[u32]) -> Region {
        let spans = |axis| pieces.iter().flat_map(move |&piece| self.set(piece, axis)).copied();
        self.counted((0..self.axes.len()).map(|axis| union(spans(axis))).collect())
    }

    /// A cell for each axis that `region` limits: the fields in their order, then calculations.
    pub fn cells(&self, region: &Region) -> Vec<Cell> {
        let mut limited: Vec<usize> =
            (0..self.axes.len()).filter(|&at| region[at] != self.axes[at].everything()).collect();
        limited.sort_by_key(|&at| match self.terms[at] {
            super::Term::Field(field) => field,
            super::Term::Calculated { .. } => usize::MAX,
        });
        let cell = |at: usize| {
            let text = self.axes[at].cell(&region[at]);
            self.meter.count(CELL_STEPS + 4 * text.len());
            Cell { field: self.axes[at].name.clone(), text }
        };
        limited.into_iter().map(cell).collect()
    }
}

/// `region` with another set along one axis.
pub fn with(region: &Region, axis: usize, set: CodeSet) -> Region {
    let others = region.iter().enumerate();
    let mut changed: Region =
        others.map(|(at, own)| if at == axis { CodeSet::new() } else { own.clone() }).collect();
    changed[axis] = set;
    changed
}
