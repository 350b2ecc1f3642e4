//! Runs an event through the whole model, and notes what one table is given.

use std::cell::{OnceCell, RefCell};

use chrono::Utc;
use rowmatch_ir::graph::{Graph, Searcher};
use rowmatch_ir::{Constant, Context, EventError, Moment, RowFailure, Value};

use crate::analyze::budget::Meter;
use crate::matcher::{Engine, Matcher, Scratch};
use crate::model::Model;

/// Up to this many rows in all, events run sooner in the interpreter than they would be compiled.
const MOST_INTERPRETED_ROWS: usize = 100;
/// A loop or a split can bring one event to a table any number of times.
const MOST_NOTED: usize = 16;

pub struct Trials<'m> {
    model: &'m Model,
    meter: &'m Meter<'m>,
    /// One for each input.
    matchers: Vec<OnceCell<Matcher>>,
    scratch: RefCell<Scratch>,
    now: Moment,
}

/// What one event did.
pub struct Trial {
    /// The records that the table was given, each with whether its search failed.
    pub given: Vec<(Constant, bool)>,
    /// Each table that was searched, with the numbers of the rows that counted.
    pub rows: Vec<(usize, Vec<u32>)>,
    pub error: Option<EventError>,
}

struct Watcher<'w> {
    trials: &'w Trials<'w>,
    searcher: &'w mut dyn Searcher,
    table: usize,
    trial: &'w mut Trial,
}

impl<'m> Trials<'m> {
    pub fn new(model: &'m Model, meter: &'m Meter<'m>) -> Self {
        let now = model.nearest_time(Utc::now());
        let matchers = model.inputs().map(|_| OnceCell::new()).collect();
        Trials { model, meter, matchers, scratch: RefCell::default(), now }
    }

    fn is_interpreted(&self) -> bool {
        let rows = self.model.tables().iter().map(|table| table.ruleset().table.rows);
        rows.sum::<usize>() <= MOST_INTERPRETED_ROWS
    }

    /// Runs an event on the input at this position, and watches `table`.
    pub fn run(&self, input: usize, event: &[Value<'_>], table: usize) -> Trial {
        let matcher = self.matchers[input].get_or_init(|| {
            let model = self.model.inputs().nth(input).and_then(|name| self.model.on_input(name));
            let model = model.expect("the model has this input");
            let compiled = (!self.is_interpreted()).then(|| model.compile().ok()).flatten();
            let matcher = compiled.or_else(|| model.compile_with(Engine::Interpreter).ok());
            matcher.expect("the interpreter needs no compiling")
        });
        let mut context = Context::default();
        context.set_as_of(Some(self.now));
        let mut trial = Trial { given: Vec::new(), rows: Vec::new(), error: None };
        matcher.with_searcher(&mut self.scratch.borrow_mut(), |searcher| {
            let watcher = &mut Watcher { trials: self, searcher, table, trial: &mut trial };
            trial.error = self.model.graph().interpret(input, event, &context, watcher).err();
        });
        trial
    }
}

impl Searcher for Watcher<'_> {
    fn set_now(&mut self, now: Moment) {
        self.searcher.set_now(now);
    }

    fn search(
        &mut self,
        graph: &Graph,
        table: usize,
        event: &[Value<'_>],
    ) -> Result<&[u32], RowFailure> {
        let (own, trial) = (&self.trials.model.tables()[table], &mut *self.trial);
        let found = self.searcher.search(graph, table, event);
        let rows = own.counted(found.as_deref().unwrap_or_default());
        self.trials.meter.count(100 + rows.len());
        if table == self.table && trial.given.len() < MOST_NOTED {
            trial.given.push((Constant::new(Value::Record(event)), found.is_err()));
        }
        if trial.given.is_empty() && trial.rows.len() < MOST_NOTED * graph.tables.len() {
            trial.rows.push((table, rows.to_vec()));
        }
        found
    }

    fn evaluated(&mut self, _: usize, _: Result<Value<'_>, &EventError>) {
        self.trials.meter.count(20);
    }

    fn visit(&mut self, _: usize, _: &[Value<'_>]) {
        self.trials.meter.count(20);
    }
}
