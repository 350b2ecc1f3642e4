//! Runs one event through two tables.

use chrono::Utc;
use rowmatch_ir::{EventError, FaultKind};

use crate::analyze::finding::Response;
use crate::analyze::results;
use crate::analyze::view::TableView;
use crate::matcher::{CompileError, Decision, Engine, Matcher, Scratch};
use crate::model::Model;

/// What is equal for equal results. All failures are alike, and have none.
pub type Key = Option<Vec<u8>>;

/// An old and a new table, ready to run.
pub struct TablePair {
    sides: [(Result<Matcher, EventError>, Scratch); 2],
    counts_digits: bool,
    /// How many rows have matched since [`TablePair::take_matched`].
    matched: usize,
}

/// The matcher on `engine` or else on the interpreter, or the error that every event then gets.
pub fn compiled(
    compile: impl Fn(Engine) -> Result<Matcher, CompileError>,
    engine: Engine,
) -> Result<Matcher, EventError> {
    let matcher = compile(engine).or_else(|_| compile(Engine::Interpreter));
    matcher.map_err(|error| EventError::input(None, error.to_string()))
}

impl TablePair {
    /// Each table as a model of its own.
    pub fn new(views: &[TableView<'_>; 2]) -> TablePair {
        let now = Utc::now();
        let sides = views.each_ref().map(|view| {
            let (model, mut scratch) = (Model::of_table(view.table.clone()), Scratch::default());
            scratch.set_as_of(model.nearest_time(now).to_utc());
            (compiled(|engine| model.compile_with(engine), view.engine()), scratch)
        });
        TablePair { sides, counts_digits: views[0].counts_digits, matched: 0 }
    }

    /// What `finish` makes of the answer of each table to an event in JSON.
    fn run<T>(
        &mut self,
        event: &str,
        finish: impl Fn(Result<Decision<'_>, EventError>) -> T,
    ) -> [T; 2] {
        self.sides.each_mut().map(|(matcher, scratch)| {
            let matcher = matcher.as_ref().map_err(EventError::clone);
            let decided = matcher.and_then(|matcher| matcher.decide_json(event, scratch));
            self.matched += decided.as_ref().map_or(0, |it| it.ids().len());
            finish(decided)
        })
    }

    /// How many rows have matched since the last call, which is a measure of work.
    pub fn take_matched(&mut self) -> usize {
        std::mem::take(&mut self.matched)
    }

    pub fn keys(&mut self, event: &str) -> [Key; 2] {
        let counts_digits = self.counts_digits;
        self.run(event, |decided| Some(results::key(decided.ok()?, counts_digits)))
    }

    pub fn responses(&mut self, event: &str) -> [Response; 2] {
        self.run(event, |decided| Response::of(decided.as_ref().copied()))
    }

    /// Whether just one model answers `event`, and the other fails in a calculation, for another
    /// reason than a null.
    pub fn one_fails_to_calculate(&mut self, event: &str) -> bool {
        let fates = self.run(event, |decided| match decided {
            Ok(_) => Ok(()),
            Err(error) => {
                let fault = error.expression().and(error.fault());
                Err(fault.is_some_and(|fault| fault.kind() != FaultKind::Null))
            }
        });
        fates.contains(&Ok(())) && fates.contains(&Err(true))
    }
}
