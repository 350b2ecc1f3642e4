//! Events that match no row.

use std::cmp::Reverse;

use super::{Checker, Miss, events_of};
use crate::analyze::budget::Budget;
use crate::analyze::finding::{Finding, FindingKind, Level, MOST_SAMPLED};
use crate::analyze::space::{ActivePiece, Next, Region, with};
use crate::plan::boxes::Coded;
use crate::plan::codes::complement;
use rowmatch_ir::rules::{Aggregate, Policy};

impl Checker<'_, '_> {
    pub(super) fn gaps(&mut self) {
        if self.view.has_default() || self.miss == Miss::IsHandled {
            return;
        }
        let (space, found_before) = (self.space, self.findings.len());
        self.search.renew();
        let pieces = space.select(|piece| piece.is_match() || piece.is_exact());
        if pieces.is_empty() {
            return self.report_gap(&space.everything(), &space.everything(), false);
        }
        // What no row has in one field is a gap whatever the others are, and best said so.
        let (hull, everything) = (space.hull(&pieces), space.everything());
        let widened = |region: Region| -> Region {
            let sets = region.into_iter().zip(&hull).zip(&everything);
            sets.map(|((set, hull), all)| if set == *hull { all.clone() } else { set }).collect()
        };
        let (mut gaps, mut possible_gaps, most) = (Vec::new(), Vec::new(), space.most_regions());
        let judge = |region: &Region, active: &mut Vec<ActivePiece>| {
            let is_exact = |it: &ActivePiece| space.piece(it.piece).is_exact();
            if active.iter().any(|it| it.is_whole() && is_exact(it)) {
                return Next::Done;
            }
            if let Some(loose) = active.iter().find(|it| it.is_whole()).copied() {
                active.retain(|it| is_exact(it) || it.piece == loose.piece);
            }
            match active[..] {
                [] => gaps.push(region.clone()),
                [only] if only.is_whole() => possible_gaps.push(region.clone()),
                _ => return Next::Split,
            }
            if gaps.len() + possible_gaps.len() < most { Next::Done } else { Next::Stop }
        };
        let is_swept = space.sweep(hull.clone(), &pieces, space.budget(), judge);

        let mut is_finished = is_swept;
        for (regions, is_uncertain) in [(gaps, false), (possible_gaps, true)] {
            let mut regions = space.tidy(regions, space.budget());
            if !is_swept || is_uncertain {
                regions.sort_by_cached_key(|region| Reverse(space.breadth(region)));
                is_finished &= regions.len() <= MOST_SAMPLED;
                regions.truncate(MOST_SAMPLED);
            }
            let regions = regions.into_iter().map(|core| (widened(core.clone()), core));
            is_finished &= self.report_gaps(regions, is_uncertain, space.budget());
        }
        let (hull, everything) = (&hull, &everything);
        let outside = space.axes.iter().enumerate().flat_map(|(at, axis)| {
            let sets = axis.contiguous(&complement(&hull[at], axis.codes())).into_iter();
            sets.filter(|set| !set.is_empty())
                .map(move |set| (with(everything, at, set.clone()), with(hull, at, set)))
        });
        is_finished &= self.report_gaps(outside, false, space.budget());
        if !is_finished {
            // The regions that were reached may have no events, while most events are in a gap.
            if self.findings.len() == found_before {
                self.search.renew();
                self.report_gap(everything, everything, true);
            }
            self.findings.push(Finding::of_unfinished_search("gap"));
        }
    }

    /// Reports regions, each with its core, and gives whether the budget was enough for all.
    fn report_gaps(
        &mut self,
        regions: impl Iterator<Item = (Region, Region)>,
        is_uncertain: bool,
        budget: Budget<'_>,
    ) -> bool {
        for (region, core) in regions {
            if budget.is_spent() {
                return false;
            }
            self.report_gap(&region, &core, is_uncertain);
        }
        true
    }

    /// Reports `region`, with an example from its `core`. If it `is_uncertain`, some row that
    /// could not be analysed may match there.
    fn report_gap(&mut self, region: &Region, core: &Region, is_uncertain: bool) {
        let (space, view, runner) = (self.space, self.view, self.runner);
        let near = if is_uncertain { self.index.meeting(core) } else { Vec::new() };
        let misses = |event: &str| runner.first(event) == Ok(None);
        let example = self.search.find(core, &near, misses);
        let example = example
            .or_else(|| (region != core).then(|| self.search.find(region, &near, misses))?);
        let mut invalid: Vec<u32> = near.iter().map(|&piece| space.piece(piece).row).collect();
        invalid.retain(|&row| !view.has_valid_conditions(row));
        invalid.dedup();

        let (noun, cells) = (view.table.noun(), space.cells(region));
        let is_partial = is_uncertain && invalid.is_empty();
        let events = events_of(&cells, is_partial);
        let finding = match (&example, view.policy) {
            // The rows that could not be analysed are reported already.
            (None, _) if is_uncertain || !space.is_real() || self.is_ruled_out(region) => return,
            (None, _) => {
                Finding::unknown(format!("no {noun} matches {events}, but they may all fail first"))
            }
            _ if !invalid.is_empty() => {
                let name = view.name(&invalid);
                let message =
                    format!("no valid {noun} matches {events}, but {name} may be meant to");
                view.finding(FindingKind::Unknown, Level::Warning, &invalid, message)
            }
            _ if view.is_filter() => {
                let message = format!("no predicate is true for {events}, so they are dropped");
                Finding::new(FindingKind::Gap, Level::Info, message)
            }
            (_, policy) => {
                let adds_up =
                    matches!(policy, Policy::Aggregate(Aggregate::Sum | Aggregate::Count));
                let (level, effect) = match self.miss {
                    Miss::Fails => (Level::Error, ", so they fail"),
                    _ if adds_up => (Level::Info, ""),
                    _ => (Level::Warning, ""),
                };
                let message = match is_partial {
                    true => format!("{events} match no {noun}{effect}"),
                    false => format!("no {noun} matches {events}{effect}"),
                };
                Finding::new(FindingKind::Gap, level, message)
            }
        };
        let finding = Finding { is_partial, ..finding };
        match example {
            Some(example) => self.report(finding, &[core, region], example, &misses),
            None => self.findings.push(finding.showing(cells, None)),
        }
    }
}
