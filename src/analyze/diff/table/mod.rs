//! The events whose results differ between two tables.
//!
//! Rows that both models have, in the same order, cannot be the cause of a difference. The others
//! are *edited*, and only the regions that they reach are taken apart. Each region gets a label
//! that says which results go into its response on each side; regions with one label are merged,
//! and running an example through both models then settles whether that response differs.

mod align;
mod inputs;
mod judge;
mod settings;
mod summary;

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use bumpalo::Bump;
use hashbrown::{HashMap, HashSet};

use super::pair::TablePair;
use crate::analyze::budget::Meter;
use crate::analyze::finding::{Finding, FindingKind, Level, MOST_SAMPLED, Response};
use crate::analyze::results::Results;
use crate::analyze::space::{ExampleSearch, Index, Region, Role, Space};
use crate::analyze::view::TableView;
use crate::model::ModelTable;
use judge::{Judge, Label};
use summary::summary;

/// The steps that it takes to write one field of a result.
const FIELD_STEPS: usize = 20;

/// The changes between two tables, and if there are none, what differs all the same.
///
/// A table that `is_part` of a larger model gives its results to formulas, and its input is not its
/// own to change.
pub fn changes(
    tables: [&Arc<ModelTable>; 2],
    is_part: bool,
    meter: &Meter<'_>,
) -> (Vec<Finding>, Vec<&'static str>) {
    let view = |table| {
        let mut view = TableView::new(table);
        view.counts_digits = is_part;
        view
    };
    let (views, arena) = (&tables.map(view), Bump::new());
    let space = &Space::new(views, meter, &arena);
    let results = &Results::new(space);
    let mut differ = Differ {
        space,
        is_part,
        judge: &Judge::new(space, results),
        pair: LazyCell::new(Box::new(|| TablePair::new(views))),
        search: ExampleSearch::new(space),
        findings: Vec::new(),
    };
    differ.period();
    differ.result_types();
    if !is_part {
        differ.inputs();
    }
    differ.regions();
    differ.calculations_that_fail();
    differ.ids();
    let remarks = differ.remarks();
    (differ.findings, remarks)
}

struct Differ<'d> {
    space: &'d Space<'d>,
    /// Whether the tables are parts of larger models.
    is_part: bool,
    judge: &'d Judge<'d>,
    /// Compiled once there is an example to run.
    pair: LazyCell<TablePair, Box<dyn FnOnce() -> TablePair + 'd>>,
    search: ExampleSearch<'d, 'd>,
    findings: Vec<Finding>,
}

/// The regions that have one label, as the sweep finds them.
#[derive(Default)]
struct Group {
    regions: Vec<Region>,
    causes: BTreeSet<u32>,
    has_unedited: bool,
}

/// How much an example says of the other events of its region.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Certainty {
    /// They all change as it does.
    Region,
    /// They all change, but unedited rows add to the results of some.
    Difference,
    /// Nothing.
    Example,
}

impl Differ<'_> {
    fn regions(&mut self) {
        let (space, judge, most) = (self.space, self.judge, self.space.most_regions());
        let pieces = space.select(|piece| piece.is_match() || piece.is_exact());
        // Groups keep the order in which they were found, so that budgets end alike in every run.
        let (mut positions, mut groups) = (HashMap::<Label, usize>::new(), Vec::<Group>::new());
        let mut count = 0;
        let is_swept =
            space.sweep(space.everything(), &pieces, space.budget(), |region, active| {
                judge.step(active, |label, causes, active| {
                    let position = *positions.entry(label).or_insert(groups.len());
                    groups.resize_with(groups.len().max(position + 1), Group::default);
                    groups[position].regions.push(region.clone());
                    groups[position].causes.extend(causes);
                    groups[position].has_unedited |= judge.has_unedited(active);
                    count += 1;
                    count < most
                })
            });
        let mut certainties = vec![Certainty::Example; groups.len()];
        for (label, at) in positions.into_iter().filter(|(label, _)| judge.is_uniform(label)) {
            let is_shared = label.is_difference && groups[at].has_unedited;
            certainties[at] = if is_shared { Certainty::Difference } else { Certainty::Region };
        }

        let (mut regions, mut causes, budget) = (Vec::new(), Vec::new(), space.budget());
        for (at, group) in groups.into_iter().enumerate() {
            // Once the regions are many, cutting them up would only make them more.
            let budget = budget.at_most(if regions.len() < most { u32::MAX.into() } else { 0 });
            regions.extend(space.tidy(group.regions, budget).into_iter().map(|it| (it, at)));
            causes.push(Index::new(space, group.causes));
        }
        regions.sort_unstable();
        if !is_swept {
            regions.sort_by_cached_key(|(region, _)| Reverse(space.breadth(region)));
        }
        let (found_before, budget, mut is_finished) =
            (self.findings.len(), space.budget(), is_swept);
        for (region, at) in regions {
            if budget.is_spent()
                || (!is_swept && self.findings.len() == found_before + MOST_SAMPLED)
            {
                is_finished = false;
                break;
            }
            let causes = causes[at].meeting(&region);
            // What a table's input allows is compared where that is declared.
            if self.is_part && causes.iter().any(|&it| space.piece(it).role == Role::Refused) {
                continue;
            }
            if !self.settle(&region, &causes, certainties[at]) && is_swept {
                self.report(&region, &causes, None, certainties[at]);
            }
        }
        if !is_finished {
            if self.findings.len() == found_before {
                self.sample_edited_rows();
            }
            self.findings.push(Finding::of_unfinished_search("change"));
        }
    }

    /// Looks for a change in each of the first edited rows, when the sweep did not get to one.
    fn sample_edited_rows(&mut self) {
        let (space, judge, budget) = (self.space, self.judge, self.space.budget());
        let edited = judge.edited_matches().take(MOST_SAMPLED);
        self.search.renew();
        for piece in edited.take_while(|_| !budget.is_spent()) {
            self.settle(&space.region(piece), &[piece], Certainty::Example);
        }
    }

    /// Reports a region if an example shows that it changes, and gives whether an example decided
    /// it either way. The first event that either model answers speaks for all, if any can.
    fn settle(&mut self, region: &Region, causes: &[u32], certainty: Certainty) -> bool {
        let (meter, mut differs) = (self.space.meter, false);
        let event = self.search.find(region, causes, |event| {
            let [old, new] = self.pair.keys(event);
            let written: usize = old.iter().chain(&new).map(Vec::len).sum();
            meter.count(self.pair.take_matched() + written);
            differs = old != new;
            differs || (certainty != Certainty::Example && old.is_some())
        });
        let is_decided = event.is_some();
        if differs {
            self.report(region, causes, event, certainty);
        }
        is_decided
    }

    fn report(
        &mut self,
        region: &Region,
        causes: &[u32],
        example: Option<String>,
        certainty: Certainty,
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
        let [before, after] = [&space.views[0], &space.views[1]];
        let place = match (&old[..], &new[..]) {
            ([], []) => String::new(),
            (_, []) => format!(" (old {})", before.name(&old)),
            ([], _) => format!(" (new {})", after.name(&new)),
            _ if before.name(&old) == after.name(&new) => format!(" ({})", after.name(&new)),
            _ => format!(" (old {}, new {})", before.name(&old), after.name(&new)),
        };
        let responses = example.as_ref().map(|event| self.pair.responses(event));
        let aside = match certainty {
            Certainty::Example => "at least for the example, ",
            Certainty::Difference if self.judge.has_totals() => {
                "the totals of all these events change; for the example, "
            }
            _ => "",
        };
        let is_partial = !aside.is_empty();
        space
            .meter
            .count(FIELD_STEPS * responses.iter().flatten().map(Response::fields).sum::<usize>());
        let (kind, what) = match &responses {
            Some([before, after]) => (
                FindingKind::Changed,
                format!("{aside}{}", summary(before, after, certainty == Certainty::Difference)),
            ),
            None => {
                (FindingKind::Unknown, "these events may change, but no example was found".into())
            }
        };
        let finding = after.finding(kind, Level::Warning, &new, what + &place);
        let (old_rows, [before, after]) =
            (before.ids(&old), responses.map_or([None, None], |it| it.map(Some)));
        let rows = if new.is_empty() { old_rows.clone() } else { finding.rows.clone() };
        let finding = Finding { rows, old_rows, before, after, is_partial, ..finding };
        self.findings.push(finding.showing(space.cells(region), example));
    }

    /// Looks for events that only one model fails, by a calculation that has no exact box.
    fn calculations_that_fail(&mut self) {
        let (space, pieces) = (self.space, self.judge.unshared_failures());
        let examples = self.findings.iter().filter_map(|it| it.example.as_ref());
        let mut shown: HashSet<String> = examples.map(|it| it.get().to_owned()).collect();
        let (budget, mut settled) = (space.budget(), 0);
        for &piece in pieces.iter().take(MOST_SAMPLED).take_while(|_| !budget.is_spent()) {
            let region = space.region(piece);
            let one_fails = |event: &str| self.pair.one_fails_to_calculate(event);
            let Some(example) = self.search.find(&region, &[piece], one_fails) else { continue };
            settled += 1;
            if shown.insert(example.clone()) {
                self.report(&region, &[piece], Some(example), Certainty::Example);
            }
        }
        if settled < pieces.len() {
            let message =
                "a calculation that can fail, as by overflow, may now do so for other events";
            self.findings.push(Finding::unknown(message.into()));
        }
    }
}
