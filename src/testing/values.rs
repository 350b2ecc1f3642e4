//! The tables and values of a decision, as one event has them.

use bumpalo::Bump;
use hashbrown::HashMap;
use rowmatch_ir::graph::{Graph, Searcher};
use rowmatch_ir::{Constant, Context, EventError, Moment, RowFailure, Value};

use crate::formats::text::quoted;
use crate::model::{ExpectedValue, Model};
use crate::why::object_json;

/// By definition, the first value that it had. One that failed has none, and one that the answer
/// did not need is absent.
#[derive(Default)]
pub(super) struct NamedValues(HashMap<usize, Option<Constant>>);

struct Watcher<'w> {
    values: &'w mut NamedValues,
    searcher: &'w mut dyn Searcher,
}

impl NamedValues {
    /// Follows an event on the input at this position. Native code keeps no names, so this takes
    /// the interpreter.
    pub fn watch(
        &mut self,
        model: &Model,
        input: usize,
        event: &[Value<'_>],
        now: Moment,
        searcher: &mut dyn Searcher,
    ) {
        let mut context = Context::default();
        context.set_as_of(Some(now));
        _ = model.graph().interpret(
            input,
            event,
            &context,
            &mut Watcher { values: self, searcher },
        );
    }

    /// What is wrong, if `expected` is not met.
    pub fn objection(&self, ExpectedValue { member, value }: &ExpectedValue) -> Option<String> {
        let (name, arena) = (quoted(&member.field.name), Bump::new());
        match self.0.get(&member.path[0]) {
            None => Some(format!("no {name}, which the answer did not need")),
            Some(None) => Some(format!("no {name}, which fails")),
            Some(Some(whole)) => {
                let got = member.of(whole.get(), &arena);
                let json = || object_json([(&member.field, got)].into_iter()).get().to_owned();
                (!got.is_like(value.get())).then(json)
            }
        }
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
        self.searcher.search(graph, table, event)
    }

    fn evaluated(&mut self, definition: usize, outcome: Result<Value<'_>, &EventError>) {
        self.values.0.entry(definition).or_insert_with(|| outcome.ok().map(Constant::new));
    }
}
