//! Runs an example on the conditions of a table, before anything is claimed of it.

use std::cell::RefCell;
use std::sync::Arc;

use bumpalo::Bump;
use rowmatch_ir::{Context, EventError, Field, Hit, Kind, Node, Ruleset};

use super::budget::Meter;
use super::view::TableView;
use crate::matcher::{Engine, Matcher, Scratch};
use crate::table::ColumnBuilder;

/// Tests example events on the rows whose conditions are valid.
pub struct ExampleRunner<'s> {
    view: &'s TableView<'s>,
    meter: &'s Meter<'s>,
    ruleset: Arc<Ruleset>,
    matcher: Matcher,
    scratch: RefCell<(Scratch, Context)>,
}

impl<'s> ExampleRunner<'s> {
    pub fn new(view: &'s TableView<'s>, meter: &'s Meter<'s>) -> Self {
        let mut ruleset = view.ruleset.clone();
        if ruleset.hit == Hit::Unique {
            ruleset.hit = Hit::All;
        }
        if (0..view.rows()).any(|row| !view.has_valid_conditions(row)) {
            let mut valid = ColumnBuilder::default();
            (0..view.rows()).for_each(|row| valid.push(view.has_valid_conditions(row).into()));
            let cell =
                ruleset.program.add(Node::Cell(ruleset.table.columns.len() as u32), Kind::Bool);
            ruleset.table.columns.push(valid.finish());
            ruleset.table.fields.push(Field::new("valid", Kind::Bool));
            ruleset.condition = ruleset.program.all([cell, ruleset.condition]);
        }
        let ruleset = Arc::new(ruleset);
        let compile = |engine| Matcher::new(ruleset.clone(), engine);
        let matcher = compile(view.engine()).or_else(|_| compile(Engine::Interpreter));
        let matcher = matcher.expect("the interpreter needs no compiling");
        ExampleRunner { view, meter, ruleset, matcher, scratch: RefCell::default() }
    }

    /// The first row that `event` matches, counted from 0.
    pub fn first(&self, event: &str) -> Result<Option<u32>, EventError> {
        let scratch = &mut self.scratch.borrow_mut().0;
        let mut ids = self.matcher.decide_json(event, scratch)?.ids();
        self.meter.count(ids.len());
        Ok(ids.next().map(|id| id as u32 - 1))
    }

    /// Whether `event` has an answer, and passes the condition of each of `rows`.
    pub fn passes(&self, event: &str, rows: &[u32]) -> bool {
        let arena = Bump::new();
        let passes = |values, row: u32| {
            self.ruleset.test_row(values, row + 1, &mut self.scratch.borrow_mut().1) == Ok(true)
        };
        self.view.decode(event, &arena).is_some_and(|it| rows.iter().all(|&row| passes(it, row)))
            && self.first(event).is_ok()
    }
}
