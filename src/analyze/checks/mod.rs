//! The checks of one model, a file for each kind of question.

mod doubts;
mod failures;
mod gaps;
mod overlaps;
mod reach;
mod rows;

use bumpalo::Bump;
use hashbrown::HashMap;

use super::finding::{Analysis, Cell, Closing, Finding, FindingKind, Level};
use super::results::{Layout, Results};
use super::space::{Budget, Index, Region, Search, Space};
use super::subject::Subject;
use super::trial::Trial;
use crate::Model;
use crate::rules::Policy;

impl Model {
    /// Looks for constant, duplicate, conflicting and unreachable rows, overlaps and gaps.
    ///
    /// [`Bundle::analyze`](crate::Bundle::analyze) also takes a table with invalid cells.
    pub fn analyze(&self) -> Analysis {
        let (subjects, arena) = ([Subject::new(self)], Bump::new());
        let (subject, space) = (&subjects[0], &Space::new(&subjects, &arena));
        let mut by_row = vec![Vec::new(); subject.rows() as usize];
        for piece in space.select(|piece| piece.is_match()) {
            by_row[space.piece(piece).row as usize].push(piece);
        }
        let mut checker = Checker {
            space,
            subject,
            by_row: &by_row,
            index: &Index::new(space, space.select(|it| it.is_match() || it.is_exact())),
            trial: &Trial::new(subject),
            results: &Results::new(space, &Layout::of(&subjects)),
            search: Search::new(space),
            twins: HashMap::new(),
            catch_all: None,
            findings: Vec::new(),
        };
        checker.invalid_cells();
        checker.failing_conditions();
        checker.failing_actions();
        checker.constants();
        checker.duplicates();
        checker.unreachable_rows();
        checker.overlaps();
        checker.gaps();
        checker.unanalysed_tests();
        let noun = self.noun();
        let proof = format!("there is no gap, and no {noun} is constant, repeated or hidden");
        Analysis::new(checker.findings, Closing { verdict: "No faults", proof, note: None })
    }
}

struct Checker<'c> {
    space: &'c Space<'c>,
    subject: &'c Subject<'c>,
    /// The pieces in which each row matches.
    by_row: &'c [Vec<u32>],
    /// Has every match, and the failures that are certain.
    index: &'c Index<'c, 'c>,
    trial: &'c Trial<'c>,
    results: &'c Results,
    search: Search<'c, 'c>,
    /// For each row that has the same conditions as another, the first of them.
    twins: HashMap<u32, u32>,
    /// The last row, if it matches every event.
    catch_all: Option<u32>,
    findings: Vec<Finding>,
}

impl<'c> Checker<'c> {
    fn budget(&self) -> Budget {
        Budget::for_pieces(self.space.pieces.len())
    }

    fn pieces(&self, row: u32) -> &'c [u32] {
        &self.by_row[row as usize]
    }

    /// The rows that have no invalid cell in their conditions.
    fn sound_rows(&self) -> impl Iterator<Item = u32> + use<'c> {
        let subject = self.subject;
        (0..subject.rows()).filter(|&row| subject.is_sound(row))
    }

    fn is_exact(&self, row: u32) -> bool {
        self.pieces(row).iter().all(|&piece| self.space.piece(piece).is_exact())
    }

    /// Whether an event that matches both rows fails for that.
    fn clash(&self, a: u32, b: u32) -> bool {
        match self.subject.policy {
            Policy::Unique => true,
            Policy::Any => self.results.of(0, a) != self.results.of(0, b),
            _ => false,
        }
    }

    /// An event that passes the conditions of `rows`, from the boxes of the first.
    fn example(&mut self, rows: &[u32]) -> Option<String> {
        let (space, trial, pieces) = (self.space, self.trial, self.pieces(rows[0]));
        let passes = |event: &str| trial.passes(event, rows);
        pieces.iter().find_map(|&piece| self.search.find(&space.region(piece), pieces, passes))
    }

    /// The cells of a row, if one box holds all its events.
    fn cells_of(&self, row: u32) -> Vec<Cell> {
        match self.pieces(row) {
            &[only] if self.is_exact(row) => self.space.cells(&self.space.region(only)),
            _ => Vec::new(),
        }
    }

    /// The parts of `region` in which no row up to `last` makes the event fail.
    fn answered(
        &self,
        region: Region,
        last: u32,
        near: &[u32],
        budget: &mut Budget,
    ) -> Vec<Region> {
        let last = if self.subject.policy == Policy::First { last } else { u32::MAX };
        let fails = |&piece: &u32| {
            !self.space.piece(piece).is_match() && self.space.piece(piece).row <= last
        };
        match &near.iter().copied().filter(fails).collect::<Vec<_>>()[..] {
            [] => vec![region],
            failures => self.space.without(region, failures, budget),
        }
    }

    fn undecided(&mut self, level: Level, rows: &[u32], message: String) {
        self.findings.push(self.subject.finding(FindingKind::Unknown, level, rows, message));
    }
}

/// What a message calls the events of a region with these cells, or only some of them.
fn events_of(cells: &[Cell], is_partial: bool) -> &'static str {
    match (cells, is_partial) {
        ([], false) => "any event",
        ([], true) => "some events",
        (_, false) => "these events",
        (_, true) => "some of these events",
    }
}
