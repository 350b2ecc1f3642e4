//! Turns many regions into few that read well.

use std::hash::BuildHasher;

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};

use super::{Region, Space, weight, with};
use crate::analyze::budget::Budget;
use crate::plan::codes::{CodeSet, union};

/// Cutting a box along several axes multiplies it, which only helps a reader up to a point.
const MOST_PARTS: usize = 8;

/// Boxes that are the same but for one axis.
struct Siblings {
    /// What they share. Its set along that axis is empty.
    rest: Region,
    hash: u64,
    first: CodeSet,
    others: Vec<CodeSet>,
}

impl Space<'_> {
    /// The same events as contiguous boxes, of which no two make one box, in the order of values.
    /// If the budget runs out they are still the same events, only less tidy.
    pub fn tidy(&self, regions: Vec<Region>, budget: Budget<'_>) -> Vec<Region> {
        let merged = self.merge(regions, false, budget);
        let mut room = self.most_regions().saturating_sub(merged.len());
        let mut regions = Vec::with_capacity(merged.len());
        for region in merged {
            let parts = self.parts(region, 1 + room, budget);
            room -= parts.len() - 1;
            regions.extend(parts);
        }
        let mut regions = self.merge(regions, true, budget);
        regions.sort_unstable();
        regions
    }

    /// Cuts a region where its values are not neighbours, into at most so many parts.
    fn parts(&self, region: Region, most: usize, budget: Budget<'_>) -> Vec<Region> {
        let mut parts = vec![region];
        for &axis in &self.order {
            let runs = self.axes[axis].contiguous(&parts[0][axis]);
            let most = if parts.len() == 1 { most } else { most.min(MOST_PARTS) };
            if runs.len() < 2 || parts.len() * runs.len() > most {
                continue;
            }
            let mut cut = Vec::new();
            for (part, run) in parts.iter().flat_map(|it| runs.iter().map(move |run| (it, run))) {
                if budget.is_spent() {
                    return parts;
                }
                cut.push(with(part, axis, run.clone()));
                self.meter.count(weight(&cut[cut.len() - 1]));
            }
            parts = cut;
        }
        parts
    }

    /// Unites the boxes that differ along one axis only. Undoing the last split first restores
    /// any box that a sweep has cut up.
    fn merge(&self, regions: Vec<Region>, contiguous: bool, budget: Budget<'_>) -> Vec<Region> {
        if regions.len() < 2 {
            return regions;
        }
        // The hash of a region is those of its sets combined, so one set is quickly left out.
        let hasher = DefaultHashBuilder::default();
        let hash = |axis: usize, set: &CodeSet| {
            self.meter.count(4 + set.len());
            hasher.hash_one((axis, set))
        };
        let hashed = |region: Region| {
            (region.iter().enumerate().fold(0, |all, (axis, set)| all ^ hash(axis, set)), region)
        };
        let mut regions: Vec<(u64, Region)> = regions.into_iter().map(hashed).collect();
        let mut before = usize::MAX;
        while regions.len() < before && regions.len() > 1 {
            before = regions.len();
            for &axis in self.order.iter().rev().take_while(|_| !budget.is_spent()) {
                let groups = siblings(std::mem::take(&mut regions), axis, hash);
                for Siblings { mut rest, hash: of_rest, mut first, others } in groups {
                    if !others.is_empty() {
                        first = union(first.into_iter().chain(others.into_iter().flatten()));
                        if contiguous {
                            let mut runs = self.axes[axis].contiguous(&first);
                            first = runs.pop().expect("a set has a run");
                            self.meter.count(runs.len() * weight(&rest));
                            let part = |run| (of_rest ^ hash(axis, &run), with(&rest, axis, run));
                            regions.extend(runs.into_iter().map(part));
                        }
                    }
                    rest[axis] = first;
                    regions.push((of_rest ^ hash(axis, &rest[axis]), rest));
                }
            }
        }
        regions.into_iter().map(|(_, region)| region).collect()
    }
}

/// Groups `regions` by all their sets but that along `axis`, in the order of each group's first.
fn siblings(
    regions: Vec<(u64, Region)>,
    axis: usize,
    hash_of: impl Fn(usize, &CodeSet) -> u64,
) -> Vec<Siblings> {
    let mut groups = Vec::<Siblings>::with_capacity(regions.len());
    let mut positions = HashTable::<usize>::with_capacity(regions.len());
    for (whole, mut rest) in regions {
        let set = std::mem::take(&mut rest[axis]);
        let hash = whole ^ hash_of(axis, &set);
        let is_same = |&at: &usize| groups[at].hash == hash && groups[at].rest == rest;
        match positions.entry(hash, is_same, |&at| groups[at].hash) {
            Entry::Occupied(known) => groups[*known.get()].others.push(set),
            Entry::Vacant(place) => {
                place.insert(groups.len());
                groups.push(Siblings { rest, hash, first: set, others: Vec::new() });
            }
        }
    }
    groups
}
