//! Halves a region until a judge can tell what the pieces in each part come to.

use smallvec::{SmallVec, smallvec};

use super::region::{extent, within};
use super::{Fit, Region, Space, fit, weight, with};
use crate::analyze::budget::Budget;
use crate::plan::boxes::Coded;
use crate::plan::codes::{CodeSet, Span, complement, intersection};

/// With so few different sets along an axis, splitting by one of them keeps lists of values whole.
const FEW_SETS: usize = 8;

/// A piece that meets the current region.
#[derive(Clone, Copy)]
pub struct ActivePiece {
    pub piece: u32,
    /// Whether the next split is to help decide this piece.
    pub is_wanted: bool,
    /// The axes along which it takes in only a part of the region.
    partial: u64,
}

impl ActivePiece {
    /// Whether the region lies wholly inside it.
    pub fn is_whole(self) -> bool {
        self.partial == 0
    }
}

/// What a judge makes of a region.
pub enum Next {
    Done,
    /// Split it. Some piece that is wanted must not be whole.
    Split,
    /// Look no further, here or elsewhere.
    Stop,
}

/// Whether some pieces together take in all of a region.
pub enum Cover {
    /// These do.
    Whole(Vec<u32>),
    HasHole,
    /// The budget ran out.
    Unknown,
}

impl Space<'_> {
    /// Shows `judge` the parts of `region`, each with those of `pieces` that meet it, in their
    /// order. The judge may drop pieces. Gives whether it got to every part.
    pub fn sweep(
        &self,
        region: Region,
        pieces: &[u32],
        budget: Budget<'_>,
        mut judge: impl FnMut(&Region, &mut Vec<ActivePiece>) -> Next,
    ) -> bool {
        let mut active: Vec<ActivePiece> = pieces
            .iter()
            .map(|&piece| ActivePiece { piece, is_wanted: true, partial: u64::MAX })
            .collect();
        let unused = u64::MAX.checked_shl(region.len() as u32).unwrap_or(0);
        active.iter_mut().for_each(|it| it.partial ^= unused);
        for (axis, set) in region.iter().enumerate() {
            active = self.narrowed(&active, axis, set);
        }
        let mut pending = vec![(region, active)];
        while let Some((region, mut active)) = pending.pop() {
            if budget.is_spent() {
                return false;
            }
            self.meter.count(weight(&region));
            match judge(&region, &mut active) {
                Next::Done => continue,
                Next::Stop => break,
                Next::Split => {}
            }
            let open = active.iter().filter(|it| it.is_wanted).fold(0, |all, it| all | it.partial);
            let axis = self.order.iter().copied().find(|axis| open >> axis & 1 != 0);
            let axis = axis.expect("a piece that is wanted is not whole");
            let pivot = self.pivot(&region[axis], &active, axis);
            self.meter.count(pivot.len());
            let rest = complement(&pivot, self.axes[axis].codes());
            let mut halves = [pivot, rest].map(|side| {
                let set = intersection(&region[axis], &side);
                (self.narrowed(&active, axis, &set), set)
            });
            // The half with fewer pieces goes first, as it is the quicker to show something.
            halves.sort_by_key(|(active, _)| std::cmp::Reverse(active.len()));
            pending.extend(halves.map(|(active, set)| (with(&region, axis, set), active)));
        }
        pending.is_empty()
    }

    fn narrowed(&self, active: &[ActivePiece], axis: usize, set: &[Span]) -> Vec<ActivePiece> {
        let mut steps = 0;
        let narrow = |&it: &ActivePiece| {
            if it.partial >> axis & 1 == 0 {
                return Some(it);
            }
            let own = self.set(it.piece, axis);
            steps += set.len().min(own.len()) / 4;
            match fit(set, own) {
                Fit::None => None,
                Fit::Part => Some(it),
                Fit::Whole => Some(ActivePiece { partial: it.partial ^ 1 << axis, ..it }),
            }
        };
        let narrowed = active.iter().filter_map(narrow).collect();
        self.meter.count(active.len() + steps);
        narrowed
    }

    /// Some, but not all, of the codes in `set`.
    fn pivot(&self, set: &[Span], active: &[ActivePiece], axis: usize) -> CodeSet {
        let wanted = active.iter().filter(|it| it.is_wanted && it.partial >> axis & 1 != 0);
        let sets = wanted.map(|it| within(self.set(it.piece, axis), extent(set)));
        let mut distinct = SmallVec::<[&[Span]; FEW_SETS + 1]>::new();
        for set in sets.clone() {
            distinct.extend((!distinct.contains(&set)).then_some(set));
            if distinct.len() > FEW_SETS {
                break;
            }
        }
        if distinct.len() <= FEW_SETS {
            return distinct[0].into();
        }
        let first = set[0].start;
        let first_end = |own: &[Span]| {
            let span = own[own.partition_point(|span| span.end <= first)];
            if span.start > first { span.start } else { span.end }
        };
        let mut ends: Vec<u32> = sets.map(first_end).collect();
        let middle = ends.len() / 2;
        smallvec![Span { start: 0, end: *ends.select_nth_unstable(middle).1 }]
    }

    /// Shows `found` each part of `region` that none of `pieces` takes in, until it says to stop,
    /// and `covered` a piece that takes in each other part. Gives whether it saw them all.
    pub fn uncovered(
        &self,
        region: Region,
        pieces: &[u32],
        budget: Budget<'_>,
        mut found: impl FnMut(&Region) -> Next,
        mut covered: impl FnMut(u32),
    ) -> bool {
        let judge = |region: &Region, active: &mut Vec<ActivePiece>| {
            match active.iter().find(|it| it.is_whole()) {
                Some(whole) => covered(whole.piece),
                None if active.is_empty() => return found(region),
                None => return Next::Split,
            }
            Next::Done
        };
        self.sweep(region, pieces, budget, judge)
    }

    pub fn cover(&self, region: Region, pieces: &[u32], budget: Budget<'_>) -> Cover {
        let (mut has_hole, mut used) = (false, Vec::new());
        let stop = |_: &Region| {
            has_hole = true;
            Next::Stop
        };
        let is_finished = self.uncovered(region, pieces, budget, stop, |piece| used.push(piece));
        match is_finished {
            _ if has_hole => Cover::HasHole,
            true => Cover::Whole(used),
            false => Cover::Unknown,
        }
    }

    /// Adds to `parts` those of `region` outside `pieces`, and gives whether they are all of them.
    pub fn subtract(
        &self,
        region: Region,
        pieces: &[u32],
        budget: Budget<'_>,
        parts: &mut Vec<Region>,
    ) -> bool {
        let most = self.most_regions();
        let keep = |part: &Region| {
            parts.push(part.clone());
            if parts.len() < most { Next::Done } else { Next::Stop }
        };
        self.uncovered(region, pieces, budget, keep, |_| {})
    }
}
