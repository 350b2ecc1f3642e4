//! Proves that no event matches two rows of one tier, so that the first match is the longest.

use super::codes::intersection;
use super::space::Space;

/// The work that the proof may take for each box. Past that, ties are taken to be possible.
const STEPS_PER_BOX: usize = 256;
/// So few boxes are quickest compared in pairs.
const FEW: usize = 8;

/// Whether the boxes of two rows overlap that have the same of `tiers`, which ascend.
pub fn are_possible(space: &Space<'_>, tiers: &[u32]) -> bool {
    let members = Vec::from_iter(0..space.boxes.len() as u32);
    let tier = |&member: &u32| tiers[space.boxes.rows[member as usize] as usize];
    // An event has several codes in the other dimensions, so boxes apart there can both hold it.
    let mut dimensions = Vec::from_iter(space.each(space.single(space.boxes.shape_of(&members))));
    dimensions.sort_by_key(|&at| std::cmp::Reverse(space.terms[at].domain.codes));
    let mut search =
        Search { space, dimensions, steps_left: STEPS_PER_BOX * (members.len() + 4096) };
    members.chunk_by(|a, b| tier(a) == tier(b)).any(|members| search.has_overlap(members, 0))
}

struct Search<'s> {
    space: &'s Space<'s>,
    dimensions: Vec<usize>,
    steps_left: usize,
}

impl Search<'_> {
    /// Parts `members` into runs that do not meet in one dimension, and each run by the next.
    fn has_overlap(&mut self, members: &[u32], depth: usize) -> bool {
        let Some(&dimension) = self.dimensions.get(depth).filter(|_| members.len() > FEW) else {
            return self.has_overlapping_pair(members);
        };
        let spans = |&member: &u32| {
            self.space.boxes.set(member, dimension).iter().map(move |it| (it.start, it.end, member))
        };
        let mut spans = Vec::from_iter(members.iter().flat_map(spans));
        spans.sort_unstable();
        if !self.affords(spans.len()) {
            return true;
        }
        let (mut run, mut reach) = (Vec::new(), 0);
        for (at, &(_, end, member)) in spans.iter().enumerate() {
            run.push(member);
            reach = end.max(reach);
            if spans.get(at + 1).is_none_or(|&(start, ..)| start >= reach) {
                run.sort_unstable();
                run.dedup();
                if self.has_overlap(&run, depth + 1) {
                    return true;
                }
                run.clear();
            }
        }
        false
    }

    fn has_overlapping_pair(&mut self, members: &[u32]) -> bool {
        let boxes = &self.space.boxes;
        if !self.affords(members.len() * members.len() / 2) {
            return true;
        }
        let overlap = |a: u32, b: u32| {
            let meet = |&at: &usize| !intersection(boxes.set(a, at), boxes.set(b, at)).is_empty();
            boxes.rows[a as usize] != boxes.rows[b as usize] && self.dimensions.iter().all(meet)
        };
        (0..members.len()).any(|at| members[..at].iter().any(|&other| overlap(members[at], other)))
    }

    fn affords(&mut self, steps: usize) -> bool {
        self.steps_left = self.steps_left.saturating_sub(steps);
        self.steps_left > 0
    }
}
