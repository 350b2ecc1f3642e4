//! The events whose results differ between two models.
//!
//! Rows that both models have, in the same order, cannot be the cause of a difference. The others
//! are *edited*, and only the regions that they reach are taken apart. Each region gets a label
//! that says which results go into its outcome on each side; regions with one label are merged,
//! and running an example through both models then settles whether that outcome differs.

mod align;
mod inputs;
mod judge;
mod pair;
mod replay;
mod summary;

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::BTreeSet;

use bumpalo::Bump;
use hashbrown::HashMap;

use super::finding::{Analysis, Closing, Finding, FindingKind, Level, MOST_SAMPLED};
use super::report::listed;
use super::results::{Layout, Results, tested_columns};
use super::space::{Budget, Index, Region, Role, Search, Space};
use super::subject::Subject;
use crate::Model;
use crate::formats::text::quoted;
use judge::{Judge, Label};
use pair::{Event, Pair};
pub use replay::{Replay, Shift, Tally};
use summary::summary;

impl Model {
    /// Finds the regions of input in which `new` gives other results than this model.
    ///
    /// Results are compared by value, and not by the rows that they come from. Those of a match
    /// table are the columns that its condition does not test the event against.
    pub fn diff(&self, new: &Model) -> Analysis {
        let (subjects, arena) = ([self, new].map(Subject::new), Bump::new());
        let space = &Space::new(&subjects, &arena);
        let results = &Results::new(space, &Layout::of(&subjects));
        let mut differ = Differ {
            space,
            judge: &Judge::new(space, results),
            pair: LazyCell::new(Box::new(|| Pair::new(space.subjects))),
            search: Search::new(space),
            findings: Vec::new(),
        };
        differ.inputs();
        differ.regions();
        differ.calculations_that_fail();
        let tested: Vec<String> = tested_columns(&subjects).into_iter().map(quoted).collect();
        let note = (!tested.is_empty()).then(|| {
            format!("Not compared as results, since the condition tests them: {}.", listed(&tested))
        });
        let proof = "every event gets the same results".into();
        Analysis::new(differ.findings, Closing { verdict: "No change", proof, note })
    }
}

struct Differ<'d> {
    space: &'d Space<'d>,
    judge: &'d Judge<'d>,
    /// Compiled once there is an example to run.
    pair: LazyCell<Pair, Box<dyn FnOnce() -> Pair + 'd>>,
    search: Search<'d, 'd>,
    findings: Vec<Finding>,
}

impl Differ<'_> {
    fn regions(&mut self) {
        let (space, judge) = (self.space, self.judge);
        let pieces = space.select(|piece| piece.is_match() || piece.is_exact());
        let (mut labels, mut count) = (HashMap::<Label, (Vec<Region>, BTreeSet<u32>)>::new(), 0);
        let mut budget = Budget::for_pieces(pieces.len());
        let unvisited = space.sweep(space.everything(), &pieces, &mut budget, |region, active| {
            judge.step(active, |label, causes| {
                let (regions, all_causes) = labels.entry(label).or_default();
                regions.push(region.clone());
                all_causes.extend(causes);
                count += 1;
                count < space.most_regions()
            })
        });
        let is_finished = unvisited.is_empty();

        let (mut regions, mut groups) = (Vec::new(), Vec::new());
        for (label, (parts, causes)) in labels {
            regions.extend(space.tidy(parts).into_iter().map(|region| (region, groups.len())));
            groups.push((judge.is_uniform(&label), Index::new(space, Vec::from_iter(causes))));
        }
        regions.sort_unstable();
        if !is_finished {
            regions.sort_by_cached_key(|(region, _)| Reverse(space.breadth(region)));
        }
        let most = if is_finished { usize::MAX } else { self.findings.len() + MOST_SAMPLED };
        for (region, group) in regions {
            if self.findings.len() == most {
                break;
            }
            let (is_uniform, causes) = &groups[group];
            self.settle(&region, &causes.meeting(&region, &mut budget), *is_uniform);
        }
        self.findings.extend((!is_finished).then(|| Finding::of_unfinished_search("change")));
    }

    /// Reports a region, unless its outcome is the same on both sides after all. If it
    /// `is_uniform`, the first event that either model answers speaks for all.
    fn settle(&mut self, region: &Region, causes: &[u32], is_uniform: bool) {
        let mut differs = false;
        let event = self.search.find(region, causes, |event| {
            let [old, new] = self.pair.keys(Event::Json(event));
            differs = old != new;
            differs || (is_uniform && old.is_some())
        });
        if differs || event.is_none() {
            self.report(region, causes, event, !is_uniform);
        }
    }

    fn report(
        &mut self,
        region: &Region,
        causes: &[u32],
        example: Option<String>,
        is_partial: bool,
    ) {
        let space = self.space;
        let [old, new] = [0, 1].map(|side| {
            let pieces = causes.iter().map(|&it| space.piece(it));
            let mut rows: Vec<u32> = pieces
                .filter(|it| it.side == side && it.role != Role::Refused)
                .map(|it| it.row)
                .collect();
            rows.dedup();
            rows
        });
        let [before, after] = [&space.subjects[0], &space.subjects[1]];
        let place = match (&old[..], &new[..]) {
            ([], []) => String::new(),
            (_, []) => format!(" (old {})", before.name(&old)),
            ([], _) => format!(" (new {})", after.name(&new)),
            _ if before.name(&old) == after.name(&new) => format!(" ({})", after.name(&new)),
            _ => format!(" (old {}, new {})", before.name(&old), after.name(&new)),
        };
        let outcomes = example.as_ref().map(|event| self.pair.outcomes(Event::Json(event)));
        let aside = if is_partial { "at least for the example, " } else { "" };
        let (kind, what) = match &outcomes {
            Some([before, after]) => {
                (FindingKind::Changed, format!("{aside}{}", summary(before, after)))
            }
            None => {
                (FindingKind::Unknown, "these events may change, but no example was found".into())
            }
        };
        let finding = after.finding(kind, Level::Warning, &new, what + &place);
        let (old_rows, [before, after]) =
            (before.ids(&old), outcomes.map_or([None, None], |it| it.map(Some)));
        let rows = if new.is_empty() { old_rows.clone() } else { finding.rows.clone() };
        let finding = Finding { rows, old_rows, before, after, is_partial, ..finding };
        self.findings.push(finding.showing(space.cells(region), example));
    }

    /// Looks for events that only one model fails, by a calculation that has no exact box.
    fn calculations_that_fail(&mut self) {
        let doubts = self.judge.unshared_failures();
        for &piece in doubts.iter().take(MOST_SAMPLED) {
            let region = self.space.region(piece);
            let one_fails = |event: &str| self.pair.one_fails_to_calculate(Event::Json(event));
            if let Some(example) = self.search.find(&region, &[piece], one_fails) {
                let mut shown = self.findings.iter().filter_map(|it| it.example.as_ref());
                if !shown.any(|known| known.get() == example) {
                    self.report(&region, &[piece], Some(example), true);
                }
                return;
            }
        }
        if !doubts.is_empty() {
            let message =
                "a calculation that can fail, as by overflow, may now do so for other events";
            self.findings.push(Finding::new(FindingKind::Unknown, Level::Info, message.into()));
        }
    }
}
