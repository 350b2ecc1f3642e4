//! Events that match two rows.

use std::collections::BTreeMap;

use super::Checker;
use crate::analyze::finding::{Finding, FindingKind, Level};
use crate::analyze::space::{Fit, Region, fit};
use crate::rules::Policy;

/// Overlaps grow with the square of the rows. Beyond one for each row, this many are listed.
const MOST_OVERLAPS: usize = 10_000;
/// What it costs to look for an event that passes two rows which could not be analysed.
const SEARCH_COST: usize = 20_000;

impl Checker<'_> {
    pub(super) fn overlaps(&mut self) {
        let (space, subject, mut budget) = (self.space, self.subject, self.budget());
        let may_clash = matches!(subject.policy, Policy::Unique | Policy::Any);
        let most = self.findings.len() + MOST_OVERLAPS + subject.rows() as usize;
        for row in self.sound_rows() {
            let mut shared = BTreeMap::<u32, Vec<Region>>::new();
            for region in self.pieces(row).iter().map(|&piece| space.region(piece)) {
                let near = self.index.meeting(&region, &mut budget);
                let (matches, failures): (Vec<u32>, Vec<u32>) =
                    near.iter().partition(|&&it| space.piece(it).is_match());
                for (piece, other) in matches.into_iter().map(|it| (it, space.piece(it).row)) {
                    let is_meant = self.catch_all == Some(other) && !self.clash(row, other);
                    if other > row && subject.is_sound(other) && !is_meant {
                        let parts = self.answered(
                            space.clipped(&region, piece),
                            other,
                            &failures,
                            &mut budget,
                        );
                        shared.entry(other).or_default().extend(parts);
                    }
                }
            }
            for (other, regions) in shared {
                let is_exact = self.is_exact(row) && self.is_exact(other) && space.is_real();
                if self.findings.len() >= most
                    || !budget.spend(if is_exact { 0 } else { SEARCH_COST })
                {
                    budget.spend(usize::MAX);
                    break;
                }
                for region in outermost(space.tidy(regions)) {
                    self.report_overlap([row, other], &region);
                }
            }
            if !budget.spend(0) {
                let name = subject.name(&[row]);
                let message = format!(
                    "there are too many overlaps to list; those from {name} on are left out"
                );
                return self.undecided(
                    if may_clash { Level::Warning } else { Level::Info },
                    &[],
                    message,
                );
            }
        }
    }

    fn report_overlap(&mut self, rows @ [a, b]: [u32; 2], region: &Region) {
        let (subject, trial) = (self.subject, self.trial);
        let pieces = [self.pieces(a), self.pieces(b)].concat();
        let Some(example) = self.search.find(region, &pieces, |event| trial.passes(event, &rows))
        else {
            return;
        };
        let is_calculated =
            rows.iter().any(|&row| self.results.is_computed(self.results.of(0, row)));
        let (level, effect) = match subject.policy {
            Policy::Unique => (Level::Error, ", so these events fail".into()),
            Policy::Any if self.clash(a, b) && is_calculated => {
                (Level::Warning, ", so these events fail unless their results agree".into())
            }
            Policy::Any if self.clash(a, b) => {
                (Level::Error, " with different results, so these events fail".into())
            }
            Policy::First => (Level::Info, format!(", and {} comes first", subject.name(&[a]))),
            _ => (Level::Info, String::new()),
        };
        let is_partial = !self.is_exact(a) || !self.is_exact(b);
        let some = if is_partial { " some events" } else { "" };
        let message = format!("{} both match{some}{effect}", subject.name(&rows));
        let finding = Finding {
            is_partial,
            is_implied: self.twins.get(&a).is_some_and(|first| self.twins.get(&b) == Some(first)),
            ..subject.finding(FindingKind::Overlap, level, &rows, message)
        };
        self.findings.push(finding.showing(self.space.cells(region), Some(example)));
    }
}

/// Leaves out the boxes that lie in another, as those of a row with alternatives may.
fn outermost(regions: Vec<Region>) -> Vec<Region> {
    const MOST_COMPARED: usize = 100;
    let is_inside =
        |a: &Region, b: &Region| a != b && a.iter().zip(b).all(|(a, b)| fit(a, b) == Fit::Whole);
    let is_kept =
        |it: &&Region| !regions.iter().take(MOST_COMPARED).any(|other| is_inside(it, other));
    regions.iter().filter(is_kept).cloned().collect()
}
