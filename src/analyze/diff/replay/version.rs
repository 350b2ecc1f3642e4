//! One version of the rules in a replay, and its answers in a form that compares with any other's.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use rowmatch_ir::graph::{Graph, ModelKind};
use rowmatch_ir::{EventError, Value};

use super::amount::Amount;
use super::numbers::{self, Path, member};
use crate::analyze::diff::pair::compiled;
use crate::analyze::results;
use crate::matcher::{Decision, Engine, Matcher, Record, Scratch};
use crate::model::Model;

pub struct Version {
    /// A flow with several inputs has none until one is chosen.
    pub matcher: Result<Arc<Matcher>, EventError>,
    /// Where its results have each number of the replay.
    numbers: Vec<Option<Path>>,
    /// The same for two versions whose results are laid out alike.
    layout: u64,
    /// How many fields its one result has, if it is a decision. They are the first values of an answer.
    width: Option<usize>,
}

/// What a version gives for an event.
#[derive(Clone, Copy)]
pub struct Answer<'a> {
    version: &'a Version,
    /// There is none if the event fails.
    pub decision: Option<Decision<'a>>,
}

/// Keeps the bytes that it is given, which tell values apart without any chance of a collision.
struct Recorder<'k>(&'k mut Vec<u8>);

impl Recorder<'_> {
    /// Adds a value of a type that the reader of the key knows.
    fn add(&mut self, value: &Value<'_>) {
        self.write_u8(value.is_null().into());
        match *value {
            Value::Decimal(number) => number.without_trailing_zeros().hash(self),
            Value::List(items) | Value::Record(items) => {
                self.write_u32(items.len() as u32);
                items.iter().for_each(|item| self.add(item));
            }
            _ => value.hash(self),
        }
    }
}

impl Hasher for Recorder<'_> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("the bytes themselves are the key")
    }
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
        let layout = BuildHasherDefault::<DefaultHasher>::new().hash_one((&fields, outputs));
        let is_decision = matcher.as_ref().is_ok_and(|it| it.kind() == ModelKind::Decision);
        let width = is_decision.then_some(fields.len());
        Version { matcher: matcher.map(Arc::new), numbers, layout, width }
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
    pub fn answer<'a>(&'a self, decision: Option<Decision<'a>>) -> Answer<'a> {
        Answer { version: self, decision }
    }
}

impl<'a> Answer<'a> {
    /// The fields of the one result of a decision, which are quicker to read than its records.
    #[inline]
    fn fields(self) -> Option<&'a [Value<'a>]> {
        Some(&self.decision?.answer.values[..self.version.width?])
    }

    /// Its number at this position, if it has one. Several results count with their sum.
    #[inline]
    pub fn amount(self, at: usize) -> Option<Amount> {
        let (&field, members) = self.version.numbers[at].as_ref()?.split_first()?;
        if let Some(fields) = self.fields() {
            return Amount::of(member(fields[field], members));
        }
        let each =
            self.decision?.records().filter_map(|it| Amount::of(member(it.value(field), members)));
        each.reduce(|sum, amount| sum + amount)
    }

    /// Whether they have equal results, or both fail.
    #[inline]
    pub fn is_like(self, other: Answer<'_>) -> bool {
        let (Some(own), Some(others)) = (self.decision, other.decision) else {
            return self.decision.is_none() && other.decision.is_none();
        };
        if self.version.layout != other.version.layout {
            return results::key(own, false) == results::key(others, false);
        }
        if let (Some(own), Some(others)) = (self.fields(), other.fields()) {
            return own.iter().zip(others).all(|(a, b)| are_alike(a, b));
        }
        let mut pairs = own.records().zip(others.records());
        own.records().len() == others.records().len()
            && pairs.all(|(a, b)| a.values().zip(b.values()).all(|(a, b)| are_alike(&a, &b)))
    }

    /// Appends what is equal for equal answers of its version.
    #[inline]
    pub fn write_key(self, key: &mut Vec<u8>) {
        let recorder = &mut Recorder(key);
        recorder.write_u32(self.decision.map_or(u32::MAX, |it| it.records().len() as u32));
        match (self.fields(), self.decision) {
            (Some(fields), _) => fields.iter().for_each(|it| recorder.add(it)),
            (_, Some(decision)) => {
                decision.records().flat_map(Record::values).for_each(|it| recorder.add(&it))
            }
            _ => {}
        }
    }
}

#[inline]
fn are_alike(a: &Value<'_>, b: &Value<'_>) -> bool {
    match (a, b) {
        (Value::Decimal(a), Value::Decimal(b)) if a.scale() == b.scale() => a == b,
        (Value::List([]), Value::List([])) | (Value::Null, Value::Null) => true,
        _ => a == b || a.is_like(*b),
    }
}
