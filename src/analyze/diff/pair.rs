//! Runs one event through two models.

use chrono::{DateTime, Utc};
use rowmatch_ir::rules::Period;
use rowmatch_ir::{EventError, FaultKind, Moment, Value};

use crate::analyze::finding::Response;
use crate::analyze::results;
use crate::analyze::view::TableView;
use crate::matcher::{Decision, Engine, Matcher, Scratch};
use crate::model::Model;

/// What is equal for equal results. All failures are alike, and have none.
pub type Key = Option<Vec<u8>>;

#[derive(Clone, Copy)]
pub enum Event<'e> {
    Json(&'e str),
    /// The values of each model's input, or why it has none.
    Read([Result<&'e [Value<'e>], &'e str>; 2]),
}

/// An old and a new model, ready to run.
pub struct ModelPair {
    models: [CompiledModel; 2],
    counts_digits: bool,
    /// How many rows have matched since [`ModelPair::take_matched`].
    matched: usize,
}

struct CompiledModel {
    /// A flow with several inputs has none until one is chosen.
    matcher: Result<Matcher, EventError>,
    /// When all its tables apply.
    period: Period,
    scratch: Scratch,
}

impl CompiledModel {
    fn new(model: &Model, engine: Engine) -> CompiledModel {
        let matcher =
            model.compile_with(engine).or_else(|_| model.compile_with(Engine::Interpreter));
        let periods = model.tables().iter().map(|table| table.lookup.period());
        let effective = periods.clone().filter_map(|period| period.effective).max();
        CompiledModel {
            matcher: matcher.map_err(|error| EventError::input(None, error.to_string())),
            period: Period { effective, expires: periods.filter_map(|it| it.expires).min() },
            scratch: Scratch::default(),
        }
    }
}

impl ModelPair {
    pub fn of_models(models: [&Model; 2]) -> ModelPair {
        ModelPair::new(models.map(|model| CompiledModel::new(model, Engine::Compiled)), false)
    }

    /// Each table as a model of its own.
    pub fn of_tables(views: &[TableView<'_>; 2]) -> ModelPair {
        let compile = |view: &TableView<'_>| {
            CompiledModel::new(&Model::of_table(view.table.clone()), view.engine())
        };
        ModelPair::new(views.each_ref().map(compile), views[0].counts_digits)
    }

    fn new(models: [CompiledModel; 2], counts_digits: bool) -> ModelPair {
        let mut pair = ModelPair { models, counts_digits, matched: 0 };
        pair.set_as_of([None; 2]);
        pair
    }

    /// Tables that follow one another never apply together, so each is run at the nearest time at
    /// which it applies.
    pub fn set_as_of(&mut self, times: [Option<DateTime<Utc>>; 2]) {
        let now = Utc::now();
        for (CompiledModel { period, scratch, .. }, time) in self.models.iter_mut().zip(times) {
            scratch.set_as_of(period.nearest(Moment::from(time.unwrap_or(now))).to_utc());
        }
    }

    /// What `finish` makes of the answer of each model.
    fn run<T>(
        &mut self,
        event: Event<'_>,
        finish: impl Fn(Result<Decision<'_>, EventError>) -> T,
    ) -> [T; 2] {
        [0, 1].map(|side| {
            let CompiledModel { matcher, scratch, .. } = &mut self.models[side];
            let decided =
                matcher.as_ref().map_err(EventError::clone).and_then(|matcher| match event {
                    Event::Json(json) => matcher.decide_json(json, scratch),
                    Event::Read(sides) => match sides[side] {
                        Ok(values) => matcher.decide(values, scratch),
                        Err(why) => Err(EventError::input(None, why)),
                    },
                });
            self.matched += decided.as_ref().map_or(0, |it| it.ids().len());
            finish(decided)
        })
    }

    /// How many rows have matched since the last call, which is a measure of work.
    pub fn take_matched(&mut self) -> usize {
        std::mem::take(&mut self.matched)
    }

    pub fn keys(&mut self, event: Event<'_>) -> [Key; 2] {
        let counts_digits = self.counts_digits;
        self.run(event, |decided| Some(results::key(decided.ok()?, counts_digits)))
    }

    pub fn responses(&mut self, event: Event<'_>) -> [Response; 2] {
        self.run(event, |decided| match decided {
            Ok(decision) => Response::Results(results::records(decision)),
            Err(error) => Response::Failed(error.to_string()),
        })
    }

    /// Whether just one model answers `event`, and the other fails in a calculation, for another
    /// reason than a null.
    pub fn one_fails_to_calculate(&mut self, event: Event<'_>) -> bool {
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
