//! The checks of one table, a file for each kind of question.

mod actions;
mod failures;
mod gaps;
mod inexact;
mod overlaps;
mod reach;
mod rows;

use std::sync::Arc;

use bumpalo::Bump;
use hashbrown::HashMap;

use super::budget::{Budget, Meter};
use super::finding::{Cell, Finding, FindingKind, Level};
use super::results::Results;
use super::runner::ExampleRunner;
use super::space::{ExampleSearch, Index, Space};
use super::view::TableView;
use crate::model::ModelTable;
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

/// The faults of one table.
pub fn faults(table: &Arc<ModelTable>, miss: Miss, meter: &Meter<'_>) -> Vec<Finding> {
    let (views, arena) = ([TableView::new(table)], Bump::new());
    let (view, space) = (&views[0], &Space::new(&views, meter, &arena));
    let mut by_row = vec![Vec::new(); view.rows() as usize];
    for piece in space.select(|piece| piece.is_match()) {
        by_row[space.piece(piece).row as usize].push(piece);
    }
    let mut checker = Checker {
        space,
        view,
        miss,
        by_row: &by_row,
        index: &Index::new(space, space.select(|it| it.is_match() || it.is_exact())),
        runner: &ExampleRunner::new(view, meter),
        results: &Results::new(space),
        search: ExampleSearch::new(space),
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
    checker.findings
}

struct Checker<'c> {
    space: &'c Space<'c>,
    view: &'c TableView<'c>,
    miss: Miss,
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

impl<'c> Checker<'c> {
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

    /// An event that passes the conditions of `rows`, from the boxes of the first.
    fn example(&mut self, rows: &[u32], budget: Budget<'_>) -> Option<String> {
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
