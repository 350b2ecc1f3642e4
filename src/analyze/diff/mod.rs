//! The events whose results differ between two models.
//!
//! Rows that both models have, in the same order, cannot be the cause of a difference. The others
//! are *edited*, and only the regions that they reach are taken apart. Each region gets a label
//! that says which results go into its outcome on each side; regions with one label are merged,
//! and running an example through both models then settles whether that outcome differs.

mod align;
mod judge;
mod replay;

use std::cmp::Reverse;

use bumpalo::Bump;
use hashbrown::HashMap;

use super::finding::{Analysis, Finding, FindingKind, Level, Outcome};
use super::report::record;
use super::results::{Layout, Results};
use super::space::{Budget, Index, Region, Role, Search, Space};
use super::subject::Subject;
use crate::Model;
use judge::{Judge, Label};
use replay::Pair;
pub use replay::{Replay, Shift, Tally};

/// Of regions that are not the whole story, only so many of the broadest are reported.
const MOST_SAMPLED: usize = 100;

impl Model {
    /// Finds the regions of input in which `new` gives other results than this model.
    ///
    /// Results are compared by value, and not by the rows that they come from. Those of a match
    /// table are the columns that its condition does not read.
    pub fn diff(&self, new: &Model) -> Analysis {
        let (subjects, arena) = ([self, new].map(Subject::new), Bump::new());
        let space = &Space::new(&subjects, &arena);
        let results = &Results::new(space, &Layout::of(&subjects));
        let judge = &Judge::new(space, results);
        let pieces = space.select(|piece| piece.is_match() || piece.is_exact());
        let (mut labels, mut count) = (HashMap::<Label, Vec<Region>>::new(), 0);
        let mut budget = Budget::for_pieces(pieces.len());
        let unvisited = space.sweep(space.everything(), &pieces, &mut budget, |region, active| {
            judge.step(active, |label| {
                labels.entry(label).or_default().push(region.clone());
                count += 1;
                count < space.most_regions()
            })
        });

        let tidied = labels.iter_mut().flat_map(|(label, regions)| {
            let label = &*label;
            space.tidy(std::mem::take(regions)).into_iter().map(move |region| (region, label))
        });
        let mut regions: Vec<(Region, &Label)> = tidied.collect();
        regions.sort_unstable();
        if !unvisited.is_empty() {
            regions.sort_by_cached_key(|(region, _)| Reverse(space.breadth(region)));
        }
        let mut differ = Differ {
            space,
            judge,
            index: Index::new(space, if regions.is_empty() { Vec::new() } else { pieces }),
            pair: None,
            search: Search::new(space),
            findings: Vec::new(),
        };
        for (region, label) in regions {
            if unvisited.is_empty() || differ.findings.len() < MOST_SAMPLED {
                differ.settle(&region, label);
            }
        }
        differ.calculations_that_fail();
        differ.retyped_fields();
        if !unvisited.is_empty() {
            let message = "the rows cut the input into too many regions to find every change; \
                           those that are listed are real, but there may be more";
            differ.findings.push(Finding::new(
                FindingKind::Unknown,
                Level::Warning,
                message.into(),
            ));
        }
        Analysis::new(differ.findings, "No change: every event gets the same results.".into())
    }
}

struct Differ<'d> {
    space: &'d Space<'d>,
    judge: &'d Judge<'d>,
    index: Index<'d, 'd>,
    /// Compiled once there is an example to run.
    pair: Option<Pair>,
    search: Search<'d, 'd>,
    findings: Vec<Finding>,
}

impl Differ<'_> {
    /// Reports a region, unless its outcome is the same on both sides after all.
    fn settle(&mut self, region: &Region, label: &Label) {
        let space = self.space;
        let pair = self.pair.get_or_insert_with(|| Pair::new(space.subjects));
        let near = self.index.meeting(region, &mut Budget::for_pieces(0));
        let causes = self.judge.causes(label, &near);
        let is_uniform = self.judge.is_uniform(label);
        let mut has_answer = false;
        let example = self.search.quick(region, |event| {
            let keys = pair.keys(event);
            has_answer |= keys.iter().any(Option::is_some);
            keys[0] != keys[1]
        });
        // One answer stands for all if the label leaves nothing open.
        if example.is_none() && is_uniform && has_answer {
            return;
        }
        let example = example.or_else(|| self.search.find(region, &causes, |it| pair.differ(it)));
        if example.is_some() || !is_uniform || !space.is_real() {
            self.report(region, &causes, example, !is_uniform);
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
        let outcomes =
            example.as_ref().zip(self.pair.as_mut()).map(|(event, pair)| pair.outcomes(event));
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
        let space = self.space;
        let doubts = self.judge.unshared_failures();
        let mut is_found = false;
        for &piece in doubts.iter().take(MOST_SAMPLED) {
            let (region, pair) =
                (space.region(piece), self.pair.get_or_insert_with(|| Pair::new(space.subjects)));
            let side = usize::from(space.piece(piece).side);
            let one_fails =
                |event: &str| pair.fails_to_calculate(side, event) && pair.differ(event);
            if let example @ Some(_) = self.search.find(&region, &[piece], one_fails) {
                self.report(&region, &[piece], example, true);
                is_found = true;
                break;
            }
        }
        if !doubts.is_empty() && !is_found {
            let message =
                "a calculation that can fail, as by overflow, may now do so for other events";
            self.findings.push(Finding::new(FindingKind::Unknown, Level::Info, message.into()));
        }
    }

    fn retyped_fields(&mut self) {
        for member in self.space.fields.0.iter().filter(|member| member.is_retyped()) {
            let types: Vec<String> =
                member.declared.iter().flatten().map(ToString::to_string).collect();
            let (name, types) = (member.name(), types.join(" to "));
            let message = format!(
                "`{name}` goes from {types}, and only values of the type {} are compared",
                member.ty.kind
            );
            self.findings.push(Finding::new(FindingKind::Unknown, Level::Warning, message));
        }
    }
}

/// What differs between two outcomes, in a few words.
fn summary(before: &Outcome, after: &Outcome) -> String {
    let (old, new) = match (before, after) {
        (Outcome::Results(old), Outcome::Results(new)) => (old, new),
        (Outcome::Failed(_), _) => return "events no longer fail".into(),
        (_, Outcome::Failed(_)) => return "events now fail".into(),
    };
    let (lost, gained) = align::unshared(old, new);
    let records = |records: &[&Vec<_>]| match records {
        [only] => record(only),
        _ => format!("{} results", records.len()),
    };
    match (&lost[..], &gained[..]) {
        _ if old.is_empty() => "events now match".into(),
        _ if new.is_empty() => "events no longer match".into(),
        ([], []) => "the results come in another order".into(),
        ([], _) => format!("the results gain {}", records(&gained)),
        (_, []) => format!("the results lose {}", records(&lost)),
        ([old], [new]) if old.iter().map(|it| &it.0).eq(new.iter().map(|it| &it.0)) => {
            let changed = old.iter().zip(*new).filter(|(old, new)| old != new);
            let changed =
                changed.map(|((name, old), (_, new))| format!("`{name}` goes from {old} to {new}"));
            changed.collect::<Vec<_>>().join(", and ")
        }
        _ => format!("the results lose {} and gain {}", records(&lost), records(&gained)),
    }
}
