//! One version of the rules in a replay, and its answers in a form that compares with any other's.

use std::sync::Arc;

use rowmatch_ir::graph::Graph;
use rowmatch_ir::{ErrorKind, EventError, Value};

use super::numbers::{self, Amounts, Path};
use crate::analyze::diff::pair::compiled;
use crate::analyze::results;
use crate::matcher::{Decision, Engine, Matcher, Scratch};
use crate::model::Model;

pub struct Version {
    /// A flow with several inputs has none until one is chosen.
    pub matcher: Result<Arc<Matcher>, EventError>,
    /// Where its results have each number of the replay.
    numbers: Vec<Option<Path>>,
    /// The same for two versions whose results are laid out alike.
    layout: u64,
}

/// What a version gives for an event.
#[derive(Clone)]
pub struct Answer<'a> {
    pub decision: Option<Decision<'a>>,
    pub failure: Option<ErrorKind>,
    pub amounts: Amounts,
    layout: u64,
}

impl Version {
    pub fn of_model(model: &Model, numbers: &[String]) -> Version {
        Version::new(compiled(|engine| model.compile_with(engine), Engine::Compiled), numbers)
    }

    /// A decision that is made of the parts of `model`, and keeps a trail if that does.
    pub fn of_graph(graph: Graph, model: &Model, numbers: &[String]) -> Version {
        let graph = Arc::new(graph);
        let compile = |engine| Matcher::of_graph(graph.clone(), 0, engine, model.keeps_trail());
        Version::new(compiled(compile, Engine::Compiled), numbers)
    }

    fn new(matcher: Result<Matcher, EventError>, names: &[String]) -> Version {
        let (fields, outputs) =
            matcher.as_ref().map_or((&[][..], &[][..]), |it| (it.output(), it.outputs()));
        let paths = hashbrown::HashMap::<_, _>::from_iter(numbers::paths(fields));
        let numbers = names.iter().map(|name| paths.get(name).cloned()).collect();
        let fields = Vec::from_iter(fields.iter().map(|field| (&field.name, &field.ty.kind)));
        let outputs = Vec::from_iter(outputs.iter().map(|output| &output.columns));
        let hasher = std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::new();
        let layout = std::hash::BuildHasher::hash_one(&hasher, (fields, outputs));
        Version { matcher: matcher.map(Arc::new), numbers, layout }
    }

    #[inline]
    pub fn decide<'a>(
        &'a self,
        event: &'a [Value<'a>],
        scratch: &'a mut Scratch,
    ) -> Result<Decision<'a>, EventError> {
        self.matcher.as_ref().map_err(EventError::clone)?.decide(event, scratch)
    }

    #[inline]
    pub fn answer<'a>(
        &self,
        outcome: Result<Decision<'a>, impl std::borrow::Borrow<EventError>>,
    ) -> Answer<'a> {
        let (failure, decision) =
            (outcome.as_ref().err().map(|it| it.borrow().kind()), outcome.ok());
        let amounts = decision.map(|it| numbers::amounts(it, &self.numbers)).unwrap_or_default();
        Answer { decision, failure, amounts, layout: self.layout }
    }
}

impl Answer<'_> {
    /// Whether they have equal results, or both fail.
    #[inline]
    pub fn is_like(&self, other: &Answer<'_>) -> bool {
        let (Some(own), Some(other_decision)) = (self.decision, other.decision) else {
            return self.decision.is_none() && other.decision.is_none();
        };
        if self.layout != other.layout {
            return results::key(own, false) == results::key(other_decision, false);
        }
        let mut pairs = own.records().zip(other_decision.records());
        own.records().len() == other_decision.records().len()
            && pairs.all(|(a, b)| a.values().zip(b.values()).all(|(a, b)| a == b || a.is_like(b)))
    }
}
