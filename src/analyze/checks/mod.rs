//! The checks of one table, a file for each kind of question.

mod actions;
mod arrivals;
mod blanks;
mod failures;
mod gaps;
mod inexact;
mod overlaps;
mod reach;
mod rows;

use hashbrown::HashMap;

use super::arrival::{Entrance, Found};
use super::budget::Budget;
use super::finding::{Cell, Finding, FindingKind, Level};
use super::results::Results;
use super::runner::ExampleRunner;
use super::space::{ExampleSearch, Index, Space};
use super::view::TableView;
use rowmatch_ir::rules::Policy;

/// What becomes of an event that matches no row of a table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Miss {
    /// It has no result, which may or may not be meant.
    GetsNothing,
    Fails,
    /// The model says what to do with it.
    IsHandled,
}

/// The place of a table in its model, and what is asked about it.
#[derive(Clone, Copy)]
pub struct Setting<'s, 'a> {
    pub miss: Miss,
    /// Says which values arrive, unless the table is taken on its own.
    pub entrance: Option<Entrance<'s, 'a>>,
    /// The kinds of finding that are wanted. None stands for the usual ones.
    pub kinds: &'s [FindingKind],
}

/// The faults of the one table of `space`. There may be more kinds than are wanted.
pub fn faults(space: &Space<'_>, setting: Setting<'_, '_>) -> Vec<Finding> {
    let (view, Setting { miss, entrance, kinds }) = (&space.views[0], setting);
    if entrance.is_some_and(|it| matches!(it.arrives(&space.everything()), Found::Nothing)) {
        let message = "no event gets to this table".to_owned();
        return vec![Finding::new(FindingKind::Unreachable, Level::Warning, message)];
    }
    // A table that collects is meant to match any number of times.
    let is_routine = |kind| {
        let is_harmless = match kind {
            FindingKind::Gap => miss != Miss::Fails,
            _ => matches!(kind, FindingKind::Overlap | FindingKind::Conflict),
        };
        is_harmless && view.collects() && kinds.is_empty()
    };
    let is_wanted = |kind| match kinds {
        [] => !is_routine(kind) || entrance.is_none(),
        _ => kinds.contains(&kind),
    };
    let mut checker = Checker {
        space,
        view,
        miss,
        entrance,
        narrowing: space.budget(),
        by_row: &space.matches_by_row(),
        index: &Index::of_outcomes(space),
        runner: &ExampleRunner::new(view, space.meter),
        results: &Results::new(space),
        search: ExampleSearch::new(space),
        twins: HashMap::new(),
        catch_all: None,
        findings: Vec::new(),
    };
    if is_wanted(FindingKind::Invalid) {
        checker.invalid_cells();
        checker.failing_conditions();
        checker.failing_actions();
        checker.blank_numbers();
    }
    checker.constants();
    checker.duplicates();
    if is_wanted(FindingKind::Unreachable) {
        checker.unreachable_rows();
        checker.rows_that_nothing_arrives_for();
    }
    if is_wanted(FindingKind::Overlap) {
        checker.overlaps();
    }
    if is_wanted(FindingKind::Gap) {
        checker.gaps();
    }
    checker.unanalysed_tests();
    let mut findings = checker.findings;
    findings.retain(|it| is_wanted(it.kind) || it.kind == FindingKind::Unknown);
    for finding in findings.iter_mut().filter(|it| is_routine(it.kind)) {
        (finding.severity, finding.is_routine) = (Level::Info, true);
    }
    findings
}

struct Checker<'c, 'a> {
    space: &'c Space<'c>,
    view: &'c TableView<'c>,
    miss: Miss,
    entrance: Option<Entrance<'c, 'a>>,
    /// Once it is spent, regions keep the values that never arrive.
    narrowing: Budget<'c>,
    /// The pieces in which each row matches.
    by_row: &'c [Vec<u32>],
    /// Has every match, and the failures that are certain.
    index: &'c Index<'c, 'c>,
    runner: &'c ExampleRunner<'c>,
    results: &'c Results,
    search: ExampleSearch<'c, 'c>,
    /// For each row that has the same conditions as another, the first of them.
    twins: HashMap<u32, u32>,
    /// The last row, if it matches every event.
    catch_all: Option<u32>,
    findings: Vec<Finding>,
}

impl<'c> Checker<'c, '_> {
    fn pieces(&self, row: u32) -> &'c [u32] {
        &self.by_row[row as usize]
    }

    /// The rows that have no invalid cell in their conditions.
    fn rows_with_valid_conditions(&self) -> impl Iterator<Item = u32> + use<'c> {
        let view = self.view;
        (0..view.rows()).filter(|&row| view.has_valid_conditions(row))
    }

    fn is_exact(&self, row: u32) -> bool {
        self.pieces(row).iter().all(|&piece| self.space.piece(piece).is_exact())
    }

    /// Whether an event that matches both rows fails for that.
    fn clash(&self, a: u32, b: u32) -> bool {
        match self.view.policy {
            Policy::Unique => true,
            Policy::Longest => self.view.tier(a) == self.view.tier(b),
            Policy::Any => self.results.of(0, a) != self.results.of(0, b),
            _ => false,
        }
    }

    /// An event of the table's own that passes the conditions of `rows`, from the boxes of the first.
    fn own_example(&mut self, rows: &[u32], budget: Budget<'_>) -> Option<String> {
        let (space, runner, pieces) = (self.space, self.runner, self.pieces(rows[0]));
        let passes = |event: &str| runner.passes(event, rows);
        let mut tried = pieces.iter().take_while(|_| !budget.is_spent());
        tried.find_map(|&piece| self.search.find(&space.region(piece), pieces, passes))
    }

    /// The cells of a row, if one box holds all its events.
    fn cells_of(&self, row: u32, budget: Budget<'_>) -> Vec<Cell> {
        match self.pieces(row) {
            &[only] if self.is_exact(row) && !budget.is_spent() => {
                self.space.cells(&self.space.region(only))
            }
            _ => Vec::new(),
        }
    }

    fn undecided(&mut self, level: Level, rows: &[u32], message: String) {
        self.findings.push(self.view.finding(FindingKind::Unknown, level, rows, message));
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
