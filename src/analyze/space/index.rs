//! Finds the pieces that meet a region, through a tree of bounding boxes.

use super::region::{extent, meets};
use super::{Region, Space};
use crate::plan::codes::Span;

const LEAF_SIZE: usize = 8;
/// A list is scattered if its bounds hold this many times as many codes as it has.
const SCATTERED: u32 = 16;

pub struct Index<'s, 'a> {
    space: &'s Space<'a>,
    /// Each node holds a stretch of these, and its children the two halves of that.
    entries: Vec<Entry>,
    /// Node after node, as in a heap, a span for each axis.
    bounds: Vec<Span>,
}

/// A piece, or the slice of it at one span of a scattered list. Bounds around the whole of such a
/// list would meet those of every other.
#[derive(Clone, Copy)]
struct Entry {
    piece: u32,
    slice: Option<(u8, Span)>,
}

impl Entry {
    fn all_of(space: &Space<'_>, piece: u32) -> impl Iterator<Item = Entry> {
        let scatter = |&axis: &usize| {
            let set = space.set(piece, axis);
            extent(set).len() / set.iter().map(|span| span.len()).sum::<u32>()
        };
        let axis = (0..space.axes.len()).max_by_key(scatter).filter(|it| scatter(it) >= SCATTERED);
        let slices = axis.into_iter().flat_map(move |axis| {
            space.set(piece, axis).iter().map(move |&span| Some((axis as u8, span)))
        });
        slices.chain(axis.is_none().then_some(None)).map(move |slice| Entry { piece, slice })
    }

    fn extent(self, space: &Space<'_>, axis: usize) -> Span {
        match self.slice {
            Some((sliced, span)) if usize::from(sliced) == axis => span,
            _ => extent(space.set(self.piece, axis)),
        }
    }
}

impl<'s, 'a> Index<'s, 'a> {
    pub fn new(space: &'s Space<'a>, pieces: impl IntoIterator<Item = u32>) -> Self {
        let entries: Vec<Entry> =
            pieces.into_iter().flat_map(|piece| Entry::all_of(space, piece)).collect();
        let nodes = 2 * entries.len().div_ceil(LEAF_SIZE).next_power_of_two();
        let bounds = vec![Span { start: u32::MAX, end: 0 }; nodes * space.axes.len()];
        let mut index = Index { space, entries, bounds };
        index.build(1, 0, index.entries.len());
        index
    }

    /// The index of every match, and of the failures that are certain.
    pub fn of_outcomes(space: &'s Space<'a>) -> Self {
        Index::new(space, space.select(|it| it.is_match() || it.is_exact()))
    }

    fn build(&mut self, node: usize, start: usize, end: usize) {
        let (space, width) = (self.space, self.space.axes.len());
        let (entries, bounds) =
            (&mut self.entries[start..end], &mut self.bounds[node * width..][..width]);
        space.meter.count(entries.len() * width);
        let mut lengths = vec![0u64; width];
        for entry in &*entries {
            for (axis, bound) in bounds.iter_mut().enumerate() {
                let own = entry.extent(space, axis);
                *bound = Span { start: bound.start.min(own.start), end: bound.end.max(own.end) };
                lengths[axis] += u64::from(own.len());
            }
        }
        if entries.len() <= LEAF_SIZE {
            return;
        }
        // Halving pays most along the axis in which the pieces are smallest beside their bounds.
        let spread = |&axis: &usize| (u64::from(bounds[axis].len()) << 32) / lengths[axis];
        let half = entries.len() / 2;
        if let Some(axis) = (0..width).max_by_key(spread) {
            entries.select_nth_unstable_by_key(half, |entry| entry.extent(space, axis));
        }
        self.build(2 * node, start, start + half);
        self.build(2 * node + 1, start + half, end);
    }

    /// The pieces that meet `region`, in order.
    pub fn meeting(&self, region: &Region) -> Vec<u32> {
        let (space, mut steps) = (self.space, 0);
        let (mut near, mut pending) = (Vec::new(), vec![(1, 0, self.entries.len())]);
        while let Some((node, start, end)) = pending.pop() {
            let mut bounds = self.bounds[node * region.len()..].iter().zip(region);
            steps += 1 + region.len() / 4;
            if !bounds.all(|(bound, set)| meets(set, &[*bound])) {
                continue;
            }
            if end - start > LEAF_SIZE {
                let middle = start + (end - start) / 2;
                pending.extend([(2 * node, start, middle), (2 * node + 1, middle, end)]);
                continue;
            }
            steps += end - start;
            let is_near = |entry: &&Entry| {
                entry.slice.is_none_or(|(axis, span)| meets(&region[usize::from(axis)], &[span]))
            };
            near.extend(self.entries[start..end].iter().filter(is_near).map(|entry| entry.piece));
        }
        space.meter.count(steps);
        near.sort_unstable();
        near.dedup();
        near.retain(|&piece| space.meets(piece, region));
        near
    }
}
