//! Boxes of input: how they meet, and how many become few.

use hashbrown::HashMap;

use super::Space;
use crate::analyze::finding::Cell;
use crate::plan::codes::{CodeSet, Span, intersection, union};

/// Cutting a box along several axes multiplies it, which only helps a reader up to a point.
const MOST_PARTS: usize = 256;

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
pub fn fit(set: &[Span], mut cover: &[Span]) -> Fit {
    let (mut meets, mut is_whole) = (false, true);
    for span in set {
        cover = &cover[cover.partition_point(|it| it.end <= span.start)..];
        let first = cover.first().filter(|it| it.start < span.end);
        meets |= first.is_some();
        is_whole &= first.is_some_and(|it| it.start <= span.start && span.end <= it.end);
        if meets && !is_whole {
            return Fit::Part;
        }
    }
    if meets { Fit::Whole } else { Fit::None }
}

impl Space<'_> {
    pub fn everything(&self) -> Region {
        self.axes.iter().map(|axis| axis.everything()).collect()
    }

    pub fn region(&self, piece: u32) -> Region {
        (0..self.axes.len()).map(|axis| self.set(piece, axis).into()).collect()
    }

    /// The part of `region` in a piece that meets it.
    pub fn clipped(&self, region: &Region, piece: u32) -> Region {
        region
            .iter()
            .enumerate()
            .map(|(axis, set)| intersection(set, self.set(piece, axis)))
            .collect()
    }

    pub fn meets(&self, piece: u32, region: &Region) -> bool {
        self.order.iter().all(|&axis| fit(&region[axis], self.set(piece, axis)) != Fit::None)
    }

    pub fn covers(&self, piece: u32, region: &Region) -> bool {
        self.order.iter().all(|&axis| fit(&region[axis], self.set(piece, axis)) == Fit::Whole)
    }

    /// Ranks regions by how few axes they limit, and then by how many codes they have.
    pub fn breadth(&self, region: &Region) -> (usize, u64) {
        let open = self.axes.iter().zip(region).filter(|(axis, set)| axis.everything() == **set);
        (open.count(), region.iter().flatten().map(|span| u64::from(span.len())).sum())
    }

    /// The least box around `pieces`. Its sets are empty if there are no pieces.
    pub fn hull(&self, pieces: &[u32]) -> Region {
        let spans = |axis| pieces.iter().flat_map(move |&piece| self.set(piece, axis)).copied();
        (0..self.axes.len()).map(|axis| union(spans(axis))).collect()
    }

    /// The same events as contiguous boxes, of which no two make one box, in the order of values.
    pub fn tidy(&self, regions: Vec<Region>) -> Vec<Region> {
        let merged = self.merge(regions, false);
        let mut regions =
            self.merge(merged.into_iter().flat_map(|it| self.parts(it)).collect(), true);
        regions.sort_unstable();
        regions
    }

    fn parts(&self, region: Region) -> Vec<Region> {
        let mut parts = vec![region];
        for &axis in &self.order {
            let runs = self.axes[axis].contiguous(&parts[0][axis]);
            if runs.len() > 1 && (parts.len() == 1 || parts.len() * runs.len() <= MOST_PARTS) {
                let cut = |part: &Region| {
                    runs.iter().map(|run| with(part, axis, run.clone())).collect::<Vec<_>>()
                };
                parts = parts.iter().flat_map(cut).collect();
            }
        }
        parts
    }

    /// Unites the boxes that differ along one axis only. Undoing the last split first restores
    /// any box that a sweep has cut up.
    fn merge(&self, mut regions: Vec<Region>, contiguous: bool) -> Vec<Region> {
        let mut before = usize::MAX;
        while regions.len() < before && regions.len() > 1 {
            before = regions.len();
            for &axis in self.order.iter().rev() {
                let mut groups = HashMap::<Region, (usize, Vec<CodeSet>)>::new();
                for (position, mut region) in regions.drain(..).enumerate() {
                    let set = std::mem::take(&mut region[axis]);
                    groups.entry(region).or_insert((position, Vec::new())).1.push(set);
                }
                let mut groups: Vec<_> = groups.into_iter().collect();
                groups.sort_unstable_by_key(|(_, (position, _))| *position);
                for (rest, (_, mut sets)) in groups {
                    if sets.len() > 1 {
                        let united = union(sets.into_iter().flatten());
                        sets = if contiguous {
                            self.axes[axis].contiguous(&united)
                        } else {
                            vec![united]
                        };
                    }
                    regions.extend(sets.into_iter().map(|set| with(&rest, axis, set)));
                }
            }
        }
        regions
    }

    /// A cell for each axis that `region` limits: the fields in their order, then calculations.
    pub fn cells(&self, region: &Region) -> Vec<Cell> {
        let mut limited: Vec<usize> =
            (0..self.axes.len()).filter(|&at| region[at] != self.axes[at].everything()).collect();
        limited.sort_by_key(|&at| match self.terms[at] {
            super::Term::Field(field) => field,
            super::Term::Calculated { .. } => usize::MAX,
        });
        let cell = |at: usize| Cell {
            field: self.axes[at].name.clone(),
            text: self.axes[at].cell(&region[at]),
        };
        limited.into_iter().map(cell).collect()
    }
}

/// `region` with another set along one axis.
pub fn with(region: &Region, axis: usize, set: CodeSet) -> Region {
    let mut changed = region.clone();
    changed[axis] = set;
    changed
}
