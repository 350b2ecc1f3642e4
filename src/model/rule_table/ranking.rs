//! The `rank` of an action: the values that its cells may have, best first.

use std::cell::OnceCell;

use rowmatch_ir::functions::grouping;
use rowmatch_ir::{Kind, Value};

use crate::diagnostic::{Diagnostic, did_you_mean};
use crate::formats::text::{self, quoted};

pub struct Ranking<'a> {
    /// Each value with its place, in the order of the values.
    sorted: Vec<(Value<'a>, usize)>,
    kind: &'a Kind,
    /// The values as text, once a message needs them.
    shown: OnceCell<Vec<String>>,
}

impl<'a> Ranking<'a> {
    pub fn new(list: Value<'a>, kind: &'a Kind) -> Ranking<'a> {
        let values = if let Value::List(values) = list { values } else { &[] };
        let mut sorted: Vec<_> = values.iter().copied().zip(0..).collect();
        sorted.sort_by(|a, b| grouping(a.0, b.0));
        Ranking { sorted, kind, shown: OnceCell::new() }
    }

    /// An empty cell comes after every ranked value.
    pub fn place(&self, value: Value<'_>) -> Result<usize, Diagnostic> {
        let first = self.sorted.partition_point(|&(other, _)| grouping(other, value).is_lt());
        match self.sorted.get(first) {
            Some(&(other, place)) if other.is_like(value) => Ok(place),
            _ if value.is_null() => Ok(self.sorted.len()),
            _ => Err(self.stranger(value)),
        }
    }

    fn stranger(&self, value: Value<'_>) -> Diagnostic {
        let shown = text::show(value, self.kind);
        let known = self.shown.get_or_init(|| {
            self.sorted.iter().map(|&(value, _)| text::show(value, self.kind)).collect()
        });
        Diagnostic::new(0..0, format!("{} is not among the ranked values", quoted(&shown)))
            .with_help(did_you_mean(&shown, known.iter().map(String::as_str)))
    }
}
