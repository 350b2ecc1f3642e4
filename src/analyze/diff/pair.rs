//! Runs one event through two models.

use chrono::{DateTime, Utc};
use rowmatch_ir::{Moment, Value};

use crate::analyze::finding::Response;
use crate::analyze::results::ResultLayout;
use crate::analyze::view::ModelView;
use crate::{Decision, EventError, FaultKind, Matcher, Scratch};
use rowmatch_ir::rules::Period;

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
    /// How many rows have matched since [`ModelPair::take_matched`].
    matched: usize,
}

struct CompiledModel {
    matcher: Matcher,
    layout: ResultLayout,
    period: Period,
    scratch: Scratch,
}

impl ModelPair {
    pub fn new(views: &[ModelView<'_>]) -> ModelPair {
        let models = [&views[0], &views[1]].map(|view| CompiledModel {
            matcher: view.matcher(|engine| view.model.compile_with(engine)),
            layout: ResultLayout::of(view),
            period: view.period(),
            scratch: Scratch::default(),
        });
        let mut pair = ModelPair { models, matched: 0 };
        pair.set_as_of([None; 2]);
        pair
    }

    /// Tables that follow one another never apply together, so each is run at the nearest time at
    /// which it applies.
    pub fn set_as_of(&mut self, times: [Option<DateTime<Utc>>; 2]) {
        let now = Utc::now();
        for (CompiledModel { period, scratch, .. }, time) in self.models.iter_mut().zip(times) {
            let time = Moment::from(time.unwrap_or(now));
            let time = time.max(period.effective.unwrap_or(time));
            let last = period.expires.and_then(|end| Moment::from_nanos(end.total_nanos() - 1));
            scratch.set_as_of(time.min(last.unwrap_or(time)).to_utc());
        }
    }

    /// What `finish` makes of the answer of each model.
    fn run<T>(
        &mut self,
        event: Event<'_>,
        finish: impl Fn(&ResultLayout, Result<Decision<'_>, EventError>) -> T,
    ) -> [T; 2] {
        [0, 1].map(|side| {
            let CompiledModel { matcher, layout, scratch, .. } = &mut self.models[side];
            let decided = match event {
                Event::Json(json) => matcher.decide_json(json, scratch),
                Event::Read(sides) => match sides[side] {
                    Ok(values) => matcher.decide(values, scratch),
                    Err(why) => Err(EventError::input(None, why)),
                },
            };
            self.matched += decided.as_ref().map_or(0, |it| it.ids().len());
            finish(layout, decided)
        })
    }

    /// How many rows have matched since the last call, which is a measure of work.
    pub fn take_matched(&mut self) -> usize {
        std::mem::take(&mut self.matched)
    }

    pub fn keys(&mut self, event: Event<'_>) -> [Key; 2] {
        self.run(event, |layout, decided| Some(layout.key(decided.ok()?)))
    }

    pub fn responses(&mut self, event: Event<'_>) -> [Response; 2] {
        self.run(event, |layout, decided| match decided {
            Ok(decision) => Response::Results(layout.records(decision)),
            Err(error) => Response::Failed(error.to_string()),
        })
    }

    /// Whether just one model answers `event`, and the other fails in a calculation, for another
    /// reason than a null.
    pub fn one_fails_to_calculate(&mut self, event: Event<'_>) -> bool {
        let fates = self.run(event, |_, decided| match decided {
            Ok(_) => Ok(()),
            Err(error) => {
                let fault = error.expression().and(error.fault());
                Err(fault.is_some_and(|fault| fault.kind() != FaultKind::Null))
            }
        });
        fates.contains(&Ok(())) && fates.contains(&Err(true))
    }
}
