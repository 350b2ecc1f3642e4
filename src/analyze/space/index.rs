//! Finds the pieces that meet a region, through a tree of bounding boxes.

use super::{Budget, Region, Space};
use crate::plan::codes::Span;

const LEAF_SIZE: usize = 8;

pub struct Index<'s, 'a> {
    space: &'s Space<'a>,
    /// Each node holds a stretch of these, and its children the two halves of that.
    pieces: Vec<u32>,
    /// Node after node, as in a heap, a span for each axis.
    bounds: Vec<Span>,
}

fn extent(set: &[Span]) -> Span {
    Span { start: set[0].start, end: set[set.len() - 1].end }
}

impl<'s, 'a> Index<'s, 'a> {
    pub fn new(space: &'s Space<'a>, pieces: Vec<u32>) -> Self {
        let nodes = 2 * pieces.len().div_ceil(LEAF_SIZE).next_power_of_two();
        let bounds = vec![Span { start: u32::MAX, end: 0 }; nodes * space.axes.len()];
        let mut index = Index { space, pieces, bounds };
        index.build(1, 0, index.pieces.len());
        index
    }

    fn build(&mut self, node: usize, start: usize, end: usize) {
        let (space, width) = (self.space, self.space.axes.len());
        let (pieces, bounds) =
            (&mut self.pieces[start..end], &mut self.bounds[node * width..][..width]);
        let mut lengths = vec![0u64; width];
        for &piece in &*pieces {
            for (axis, bound) in bounds.iter_mut().enumerate() {
                let own = extent(space.set(piece, axis));
                *bound = Span { start: bound.start.min(own.start), end: bound.end.max(own.end) };
                lengths[axis] += u64::from(own.len());
            }
        }
        if pieces.len() <= LEAF_SIZE {
            return;
        }
        // Halving pays most along the axis in which the pieces are smallest beside their bounds.
        let spread = |&axis: &usize| (u64::from(bounds[axis].len()) << 32) / lengths[axis];
        let half = pieces.len() / 2;
        if let Some(axis) = (0..width).max_by_key(spread) {
            pieces.select_nth_unstable_by_key(half, |&piece| extent(space.set(piece, axis)));
        }
        self.build(2 * node, start, start + half);
        self.build(2 * node + 1, start + half, end);
    }

    /// The pieces that meet `region`, in order.
    pub fn meeting(&self, region: &Region, budget: &mut Budget) -> Vec<u32> {
        let extents: Vec<Span> = region.iter().map(|set| extent(set)).collect();
        let (mut found, mut pending) = (Vec::new(), vec![(1, 0, self.pieces.len())]);
        while let Some((node, start, end)) = pending.pop() {
            let mut bounds = self.bounds[node * extents.len()..].iter().zip(&extents);
            budget.spend(1);
            if bounds.any(|(a, b)| a.end <= b.start || b.end <= a.start) {
                continue;
            }
            if end - start > LEAF_SIZE {
                let middle = start + (end - start) / 2;
                pending.extend([(2 * node, start, middle), (2 * node + 1, middle, end)]);
                continue;
            }
            budget.spend(end - start);
            found
                .extend(self.pieces[start..end].iter().filter(|&&it| self.space.meets(it, region)));
        }
        found.sort_unstable();
        found
    }
}
