//! Events that match two rows.

use std::collections::BTreeMap;

use super::Checker;
use crate::analyze::budget::Budget;
use crate::analyze::finding::{Finding, FindingKind, Level};
use crate::analyze::space::{Fit, Region, Space, fit, weight};
use rowmatch_ir::rules::Policy;

/// Overlaps grow with the square of the rows. Beyond one for each row, this many are listed.
const MOST_OVERLAPS: usize = 10_000;

impl Checker<'_, '_> {
    pub(super) fn overlaps(&mut self) {
        let (view, budget) = (self.view, self.space.budget());
        let most = self.findings.len() + MOST_OVERLAPS + view.rows() as usize;
        let Some(row) =
            self.rows_with_valid_conditions().find(|&row| !self.overlaps_of(row, most, budget))
        else {
            return;
        };
        let may_clash = matches!(view.policy, Policy::Unique | Policy::Any | Policy::Longest);
        let name = view.name(&[row]);
        let message =
            format!("there are too many overlaps to list; those from {name} on are left out");
        self.undecided(if may_clash { Level::Warning } else { Level::Info }, &[], message);
    }

    /// Reports where `row` overlaps later ones, up to the `most` findings. Gives whether those
    /// were all.
    fn overlaps_of(&mut self, row: u32, most: usize, budget: Budget<'_>) -> bool {
        let (space, view) = (self.space, self.view);
        // By other row, each of its pieces that meets one of this row's.
        let mut meetings = BTreeMap::<u32, Vec<(usize, u32)>>::new();
        // The region of each piece of this row, and the failures that meet it.
        let mut own = Vec::<(Region, Vec<u32>)>::new();
        for &piece in self.pieces(row) {
            if budget.is_spent() {
                return false;
            }
            let region = space.region(piece);
            // A longer rule takes events out of an overlap as a failure does, and a shorter one is meant.
            let is_rival = |&it: &u32| {
                space.piece(it).is_match() && view.tier(space.piece(it).row) >= view.tier(row)
            };
            let (mut matches, failures): (Vec<u32>, Vec<u32>) =
                self.index.meeting(&region).into_iter().partition(is_rival);
            matches.retain(|&it| view.tier(space.piece(it).row) == view.tier(row));
            for (piece, other) in matches.into_iter().map(|it| (it, space.piece(it).row)) {
                let is_meant = self.catch_all == Some(other) && !self.clash(row, other);
                if other > row && view.has_valid_conditions(other) && !is_meant {
                    meetings.entry(other).or_default().push((own.len(), piece));
                }
            }
            own.push((region, failures));
        }
        for (other, meetings) in meetings {
            let last = if view.policy == Policy::First { other } else { u32::MAX };
            let mut regions = Vec::new();
            for (at, piece) in meetings {
                // An event that fails is in no overlap.
                let (region, failures) = &own[at];
                let failures =
                    &failures[..failures.partition_point(|&it| space.piece(it).row <= last)];
                if !space.subtract(space.clipped(region, piece), failures, budget, &mut regions) {
                    return false;
                }
            }
            for region in outermost(space, &space.tidy(regions, budget)) {
                if self.findings.len() >= most || budget.is_spent() {
                    return false;
                }
                self.report_overlap([row, other], region);
            }
        }
        true
    }

    fn report_overlap(&mut self, rows @ [a, b]: [u32; 2], region: &Region) {
        let (view, runner) = (self.view, self.runner);
        let pieces = [self.pieces(a), self.pieces(b)].concat();
        let passes = |event: &str| runner.passes(event, &rows);
        let Some(example) = self.search.find(region, &pieces, passes) else { return };
        let is_calculated =
            rows.iter().any(|&row| self.results.is_computed(self.results.of(0, row)));
        let (level, effect) = match view.policy {
            Policy::Unique => (Level::Error, ", so these events fail".into()),
            Policy::Longest => (Level::Error, " and are equally long, so these events fail".into()),
            Policy::Any if self.clash(a, b) && is_calculated => {
                (Level::Warning, ", so these events fail unless their results agree".into())
            }
            Policy::Any if self.clash(a, b) => {
                (Level::Error, " with different results, so these events fail".into())
            }
            Policy::First => (Level::Info, format!(", and {} comes first", view.name(&[a]))),
            _ => (Level::Info, String::new()),
        };
        let is_partial = !self.is_exact(a) || !self.is_exact(b);
        let some = if is_partial { " some events" } else { "" };
        let message = format!("{} both match{some}{effect}", view.name(&rows));
        let finding = Finding {
            is_partial,
            is_implied: self.twins.get(&a).is_some_and(|first| self.twins.get(&b) == Some(first)),
            ..view.finding(FindingKind::Overlap, level, &rows, message)
        };
        self.report(finding, &[region], example, &passes);
    }
}

/// Leaves out the boxes that lie in another, as those of a row with alternatives may.
fn outermost<'r>(space: &Space<'_>, regions: &'r [Region]) -> impl Iterator<Item = &'r Region> {
    const MOST_COMPARED: usize = 100;
    let is_inside =
        |a: &Region, b: &Region| a != b && a.iter().zip(b).all(|(a, b)| fit(a, b) == Fit::Whole);
    let others = &regions[..regions.len().min(MOST_COMPARED)];
    regions.iter().filter(move |region| {
        space.meter.count(weight(region) + others.len());
        !others.iter().any(|other| is_inside(region, other))
    })
}
