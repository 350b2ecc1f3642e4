//! Hit policies: what becomes of the rules that fire.

use std::fmt;

use crate::{Arithmetic, Fault, Hit, Value};

/// Which of the rules that fire give results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Policy {
    /// Each gives one.
    #[default]
    All,
    /// The first does. Later rules are not tested.
    First,
    /// The only one does. An event that fires several fails.
    Unique,
    /// The first does. An event fails if others fire that have different actions.
    Any,
    /// The one with the longest prefix or narrowest network does. A tie fails the event.
    Longest,
    /// Together they give one.
    Aggregate(Aggregate),
}

/// How the actions of several rules become one result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aggregate {
    /// The sum of each action.
    Sum,
    /// The least value of each action.
    Min,
    /// The greatest value of each action.
    Max,
    /// How many rules fire.
    Count,
}

/// The order of rules that have one priority.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ties {
    /// As they stand in the table.
    #[default]
    TableOrder,
    /// The greatest id first.
    DescendingId,
}

impl Ties {
    /// Each order with its name in a model.
    pub const CHOICES: [(&str, Ties); 2] =
        [("table-order", Ties::TableOrder), ("descending-id", Ties::DescendingId)];
}

impl Policy {
    /// Each policy with its name in a model.
    pub const CHOICES: [(&str, Policy); 9] = [
        ("all", Policy::All),
        ("first", Policy::First),
        ("unique", Policy::Unique),
        ("any", Policy::Any),
        ("longest", Policy::Longest),
        ("sum", Policy::Aggregate(Aggregate::Sum)),
        ("min", Policy::Aggregate(Aggregate::Min)),
        ("max", Policy::Aggregate(Aggregate::Max)),
        ("count", Policy::Aggregate(Aggregate::Count)),
    ];

    /// Whether the first rule that fires outranks the others.
    pub fn takes_first(self) -> bool {
        matches!(self, Policy::First | Policy::Longest)
    }

    /// The rows that a matcher has to find.
    pub fn hit(self) -> Hit {
        match self {
            Policy::First => Hit::First,
            Policy::Unique => Hit::Unique,
            _ => Hit::All,
        }
    }
}

/// Writes the name that a model has for the policy.
impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = Policy::CHOICES.iter().find(|(_, policy)| policy == self);
        f.write_str(named.map_or("", |(name, _)| name))
    }
}

impl Aggregate {
    /// Takes one more value into a sum, minimum or maximum. Nulls are left out, and NaN stays.
    #[inline]
    pub fn add<'a>(self, total: Value<'a>, next: Value<'a>) -> Result<Value<'a>, Fault> {
        Ok(match (self, total, next) {
            (_, Value::Null, value) | (_, value, Value::Null) => value,
            (Aggregate::Sum, ..) => Arithmetic::Add.apply(total, next)?,
            _ => match next.compare(total) {
                None => Value::Double(f64::NAN),
                Some(order) if order.is_ne() && order.is_lt() == (self == Aggregate::Min) => next,
                Some(_) => total,
            },
        })
    }
}
