//! An example, once it has been read.

use bumpalo::Bump;
use chrono::{DateTime, Utc};
use rowmatch_ir::{Constant, Field, Kind, Value};

/// An event, and what the rules should make of it.
#[derive(Debug)]
pub(crate) struct Example {
    pub name: Option<String>,
    /// Where it is written.
    pub place: String,
    /// The position of the input that it arrives on.
    pub input: usize,
    /// A record of the input fields, or why the event does not fit them.
    pub event: Result<Constant, String>,
    /// An instant.
    pub as_of: Option<Constant>,
    pub expected: Expected,
}

impl Example {
    pub fn event(&self) -> Result<&[Value<'_>], String> {
        match self.event.as_ref()?.get() {
            Value::Record(values) => Ok(values),
            other => unreachable!("{other} is no event"),
        }
    }

    pub fn as_of(&self) -> Option<DateTime<Utc>> {
        if let Value::Instant(moment) = self.as_of.as_ref()?.get() { moment.to_utc() } else { None }
    }
}

/// At least one of these is given, and an error comes without ids and results.
#[derive(Debug, Default)]
pub(crate) struct Expected {
    /// Every row number, rule id, port number or output number, in order.
    pub ids: Option<Vec<i64>>,
    /// Values of every result, in order. Their other fields may hold anything.
    pub results: Option<Vec<Vec<ExpectedValue>>>,
    /// Tables and values of a decision, whose paths start with the number of their definition.
    pub values: Vec<ExpectedValue>,
    /// A part of the message with which the event fails.
    pub error: Option<String>,
}

/// A field of a result, or of a record in one.
#[derive(Clone, Debug)]
pub(crate) struct Member {
    /// Its type, and its name after those of the records that it is in.
    pub field: Field,
    /// Its position in the result, and then in each record on the way.
    pub path: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct ExpectedValue {
    pub member: Member,
    pub value: Constant,
}

impl Member {
    /// Its value in a result, given the `whole` field that it is in.
    pub fn of<'a>(&self, whole: Value<'a>, arena: &'a Bump) -> Value<'a> {
        fn inside<'a>(outer: Value<'a>, at: usize, arena: &'a Bump) -> Value<'a> {
            match outer {
                Value::Record(values) => values[at],
                Value::List(items) => Value::List(
                    arena.alloc_slice_fill_iter(items.iter().map(|&it| inside(it, at, arena))),
                ),
                _ => Value::Null,
            }
        }
        self.path[1..].iter().fold(whole, |outer, &at| inside(outer, at, arena))
    }

    /// Its own fields, if it is a record. Those of a list of records are lists, as in FEEL.
    pub(super) fn members(&self) -> Vec<Member> {
        let (fields, is_list) = match &self.field.ty.kind {
            Kind::Record(fields) => (fields, false),
            Kind::List(element) if let Kind::Record(fields) = &element.kind => (fields, true),
            _ => return Vec::new(),
        };
        let member = |(at, inner): (usize, &Field)| {
            let listed = is_list.then(|| Kind::list(inner.ty.with_nullable(true)).into());
            Member {
                field: Field::new(
                    format!("{}.{}", self.field.name, inner.name),
                    listed.unwrap_or(inner.ty.clone()),
                ),
                path: [&self.path[..], &[at]].concat(),
            }
        };
        fields.iter().enumerate().map(member).collect()
    }
}
