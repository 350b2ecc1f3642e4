//! Strict operations and their meaning.
//!
//! Generated code inlines the common cases and calls [`Op::apply`] for all others, so a new
//! operation or function runs compiled as soon as it is defined here.

use std::cmp::Ordering;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    Context, Decimal, Fault, FaultKind, Function, Interval, Ip, Kind, MomentUnit, Rounding, Value,
};

/// An operation whose arguments are all evaluated first, from left to right.
///
/// Arguments are never null unless the operation says so.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// Negates a bool.
    Not,
    /// Whether the argument is null.
    IsNull,
    /// The argument, or a failure if it is null.
    Require,
    /// A scalar or list that is known not to be null where it matters. Null gives any value of the kind.
    Assume,
    /// Widens a number to the node's kind, and renames any other value. Null stays null.
    Convert,
    /// Calculates with two numbers of one kind.
    Arithmetic(Arithmetic),
    /// Calculates with two decimals as FEEL does. Up to 34 significant digits, a sum, difference
    /// or product is that of [`Op::Arithmetic`]. Beyond them it is rounded, as a quotient is.
    Decimal128(Arithmetic),
    /// A decimal with as many fraction digits as the second argument, an int, says.
    Round(Rounding),
    /// The magnitude of a number. That of the least int or long overflows.
    Abs,
    /// How many elements a list has, as an int.
    Length,
    /// Compares two values of one kind, either of which may be null, by [`Value::compare`].
    Compare(Comparison),
    /// Looks for the second argument in the first.
    Relate(Relation),
    /// A long that sorts as the argument does. Null stays null.
    ///
    /// Doubles get their total order, where `-0.0 < 0.0` and NaN is greatest. Decimals and
    /// moments (in seconds) are counted in units of `10^-scale`: a whole number of units `n` has
    /// the key `2n`, the values between it and the next share `2n + 1`, and keys saturate.
    /// An IPv4 address is its number, and all IPv6 addresses share the next.
    OrderKey {
        /// The unit, for decimals and moments.
        scale: i8,
    },
    /// One field of a record.
    Field(u32),
    /// A list of the arguments, which may be null.
    List,
    /// A record of the arguments, which may be null.
    Record,
    /// Calls a function, with null wherever an argument's type allows it.
    Call(#[serde(with = "crate::functions::recipe")] Arc<Function>),
}

/// A calculation. Integers and decimals fail rather than wrap or round silently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Arithmetic {
    /// `+`
    Add,
    /// `-`
    Subtract,
    /// `*`
    Multiply,
    /// `/`, truncating for integers.
    Divide,
    /// `%`, with the sign of the dividend.
    Remainder,
}

/// A comparison. Unordered values are only [`NotEqual`](Comparison::NotEqual).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Comparison {
    /// `==`
    Equal,
    /// `!=`
    NotEqual,
    /// `<`
    Less,
    /// `<=`
    LessOrEqual,
    /// `>`
    Greater,
    /// `>=`
    GreaterOrEqual,
}

/// A search that the planner can index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Relation {
    /// A string begins with another.
    StartsWith,
    /// A string ends with another.
    EndsWith,
    /// A string has another inside it.
    Contains,
    /// A string has a match for a pattern that the `regex` crate is known to accept.
    Matches,
    /// A list has an element [like](Value::is_like) a value, which may be null.
    HasElement,
    /// A list has an element in an [`Interval`].
    HasWithin,
    /// A list of [`Interval`]s has one that holds a value, which may be null.
    Covers,
}

impl Op {
    /// Applies the operation to well-typed arguments, for a result of `kind`.
    pub fn apply<'a>(
        &self,
        context: &'a Context,
        arguments: &[Value<'a>],
        kind: &Kind,
    ) -> Result<Value<'a>, Fault> {
        Ok(match (self, arguments) {
            (Op::Not, &[Value::Bool(value)]) => Value::Bool(!value),
            (Op::IsNull, &[value]) => Value::Bool(value.is_null()),
            (Op::Require, &[Value::Null]) => {
                return Err(Fault::new(FaultKind::Null, "a value is needed, but this is null"));
            }
            (Op::Assume, &[Value::Null]) => Value::zero(kind),
            (Op::Require | Op::Assume, &[value]) => value,
            (Op::Convert, &[value]) => convert(value, kind)?,
            (Op::Arithmetic(op), &[a, b]) => op.apply(a, b)?,
            (Op::Decimal128(op), &[Value::Decimal(a), Value::Decimal(b)]) => {
                a.calculate(*op, b)?.into()
            }
            (Op::Round(how), &[Value::Decimal(n), Value::Int(scale)]) => {
                n.rounded(scale, *how)?.into()
            }
            (Op::Abs, &[number]) => magnitude(number)?,
            (Op::Length, &[Value::List(items)]) => Value::Int(items.len() as i32),
            (Op::Compare(op), &[a, b]) => Value::Bool(op.accepts(a.compare(b))),
            (Op::Relate(op), &[whole, part]) => Value::Bool(op.holds(context, whole, part)?),
            (Op::OrderKey { scale }, &[value]) => value.order_key(*scale).into(),
            (Op::Field(index), &[Value::Record(fields)]) => fields[*index as usize],
            (Op::List, items) => Value::List(context.copy(items)?),
            (Op::Record, items) => Value::Record(context.copy(items)?),
            (Op::Call(function), arguments) => function.call(context, arguments)?,
            _ => unreachable!("ill-typed IR: {self:?} of {arguments:?}"),
        })
    }

    /// The addition with which a [`Loop::Sum`](crate::Loop::Sum) of `kind` adds.
    pub fn summing(kind: &Kind) -> Op {
        match kind {
            Kind::Decimal => Op::Decimal128(Arithmetic::Add),
            _ => Op::Arithmetic(Arithmetic::Add),
        }
    }

    /// Whether vector instructions can do this to numbers and bools, for a result of `kind`.
    pub fn has_vector_form(&self, kind: &Kind) -> bool {
        match self {
            Op::Not | Op::Convert | Op::Require | Op::Assume | Op::Abs | Op::Compare(_) => true,
            Op::Arithmetic(Arithmetic::Divide) => *kind == Kind::Double,
            Op::Arithmetic(op) => *op != Arithmetic::Remainder,
            _ => false,
        }
    }

    /// Whether some arguments, the first of kind `operand`, make the operation fail.
    pub fn can_fail(&self, operand: Option<&Kind>, result: &Kind) -> bool {
        match self {
            Op::Require | Op::Decimal128(_) | Op::Round(_) => true,
            Op::Convert => operand == Some(&Kind::Double) && *result == Kind::Decimal,
            Op::Arithmetic(_) => *result != Kind::Double,
            Op::Abs => result.is_integer(),
            Op::Call(function) => function.can_fail(),
            _ => false,
        }
    }
}

fn convert<'a>(value: Value<'a>, kind: &Kind) -> Result<Value<'a>, Fault> {
    Ok(match (value, kind.plain()) {
        (Value::Int(value), Kind::Long) => Value::Long(value.into()),
        (Value::Int(value), Kind::Double) => Value::Double(value.into()),
        (Value::Int(value), Kind::Decimal) => Value::Decimal(i64::from(value).into()),
        (Value::Long(value), Kind::Double) => Value::Double(value as f64),
        (Value::Long(value), Kind::Decimal) => Value::Decimal(value.into()),
        (Value::Double(value), Kind::Decimal) => Value::Decimal(Decimal::from_double(value)?),
        _ => value,
    })
}

fn magnitude(number: Value<'_>) -> Result<Value<'_>, Fault> {
    match number {
        Value::Int(..0) => Arithmetic::Subtract.apply(Value::Int(0), number),
        Value::Long(..0) => Arithmetic::Subtract.apply(Value::Long(0), number),
        Value::Double(value) => Ok(value.abs().into()),
        Value::Decimal(value) if value.mantissa() < 0 => Ok(value.negated().into()),
        _ => Ok(number),
    }
}

impl Arithmetic {
    /// The operator as it is written.
    pub fn symbol(self) -> &'static str {
        match self {
            Arithmetic::Add => "+",
            Arithmetic::Subtract => "-",
            Arithmetic::Multiply => "*",
            Arithmetic::Divide => "/",
            Arithmetic::Remainder => "%",
        }
    }

    /// Calculates with two numbers of one kind.
    pub fn apply<'a>(self, a: Value<'a>, b: Value<'a>) -> Result<Value<'a>, Fault> {
        let overflow = |kind: Kind| {
            let message = format!("integer overflow: {a} {} {b} is no {kind}", self.symbol());
            Fault::new(FaultKind::Overflow, message)
        };
        Ok(match (a, b) {
            (Value::Int(a), Value::Int(b)) => {
                let exact = self.on_integers(a.into(), b.into())?;
                Value::Int(exact.try_into().map_err(|_| overflow(Kind::Int))?)
            }
            (Value::Long(a), Value::Long(b)) => {
                Value::Long(self.on_integers(a, b)?.try_into().map_err(|_| overflow(Kind::Long))?)
            }
            (Value::Double(a), Value::Double(b)) => Value::Double(match self {
                Arithmetic::Add => a + b,
                Arithmetic::Subtract => a - b,
                Arithmetic::Multiply => a * b,
                Arithmetic::Divide => a / b,
                Arithmetic::Remainder => a % b,
            }),
            (Value::Decimal(a), Value::Decimal(b)) => Value::Decimal(match self {
                Arithmetic::Add => a.plus(b),
                Arithmetic::Subtract => a.minus(b),
                Arithmetic::Multiply => a.times(b),
                Arithmetic::Divide => a.divided_by(b),
                Arithmetic::Remainder => a.remainder(b),
            }?),
            _ => unreachable!("ill-typed IR: {a:?} {} {b:?}", self.symbol()),
        })
    }

    fn on_integers(self, a: i64, b: i64) -> Result<i128, Fault> {
        let (a, b) = (i128::from(a), i128::from(b));
        match self {
            Arithmetic::Add => Some(a + b),
            Arithmetic::Subtract => Some(a - b),
            Arithmetic::Multiply => Some(a * b),
            Arithmetic::Divide => a.checked_div(b),
            Arithmetic::Remainder => a.checked_rem(b),
        }
        .ok_or_else(Fault::division_by_zero)
    }
}

impl Comparison {
    /// The operator as it is written.
    pub fn symbol(self) -> &'static str {
        match self {
            Comparison::Equal => "==",
            Comparison::NotEqual => "!=",
            Comparison::Less => "<",
            Comparison::LessOrEqual => "<=",
            Comparison::Greater => ">",
            Comparison::GreaterOrEqual => ">=",
        }
    }

    /// Whether two values that are ordered like this pass.
    pub fn accepts(self, order: Option<Ordering>) -> bool {
        match self {
            Comparison::Equal => order.is_some_and(Ordering::is_eq),
            Comparison::NotEqual => order.is_none_or(Ordering::is_ne),
            Comparison::Less => order.is_some_and(Ordering::is_lt),
            Comparison::LessOrEqual => order.is_some_and(Ordering::is_le),
            Comparison::Greater => order.is_some_and(Ordering::is_gt),
            Comparison::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
        }
    }

    /// The comparison that means the same with its sides exchanged.
    pub fn swapped(self) -> Comparison {
        match self {
            Comparison::Equal | Comparison::NotEqual => self,
            Comparison::Less => Comparison::Greater,
            Comparison::LessOrEqual => Comparison::GreaterOrEqual,
            Comparison::Greater => Comparison::Less,
            Comparison::GreaterOrEqual => Comparison::LessOrEqual,
        }
    }
}

impl Relation {
    /// The name that plans show.
    pub fn name(self) -> &'static str {
        match self {
            Relation::StartsWith => "startsWith",
            Relation::EndsWith => "endsWith",
            Relation::Contains | Relation::HasElement => "contains",
            Relation::Matches => "matches",
            Relation::HasWithin => "hasWithin",
            Relation::Covers => "covers",
        }
    }

    fn holds(self, context: &Context, whole: Value<'_>, part: Value<'_>) -> Result<bool, Fault> {
        Ok(match (self, whole, part) {
            (Relation::StartsWith, Value::String(text), Value::String(part)) => {
                text.starts_with(part)
            }
            (Relation::EndsWith, Value::String(text), Value::String(part)) => text.ends_with(part),
            (Relation::Contains, Value::String(text), Value::String(part)) => {
                memchr::memmem::find(text.as_bytes(), part.as_bytes()).is_some()
            }
            (Relation::Matches, Value::String(text), Value::String(pattern)) => {
                context.is_match(pattern, text)?
            }
            (Relation::HasElement, Value::List(items), value) => {
                items.iter().any(|item| item.is_like(value))
            }
            (Relation::HasWithin, Value::List(items), _) if let Some(it) = Interval::of(part) => {
                items.iter().any(|&item| it.contains(item))
            }
            (Relation::Covers, Value::List(intervals), value) => {
                intervals.iter().filter_map(|&it| Interval::of(it)).any(|it| it.contains(value))
            }
            _ => unreachable!("ill-typed IR: {self:?} of {whole:?} and {part:?}"),
        })
    }
}

impl Value<'_> {
    /// Some value of a scalar kind or a list: zero, what is empty or the start of 1970.
    pub fn zero(kind: &Kind) -> Value<'static> {
        let epoch = chrono::NaiveDateTime::default();
        match kind.plain() {
            Kind::Bool => Value::Bool(false),
            Kind::String => Value::String(""),
            Kind::Date => epoch.date().into(),
            Kind::Time => epoch.time().into(),
            Kind::DateTime => Value::DateTime(epoch.into()),
            Kind::Instant => Value::Instant(epoch.into()),
            Kind::Duration => Value::Duration(epoch.into()),
            Kind::Ip => Ip::default().into(),
            Kind::List(_) => Value::List(&[]),
            number => convert(Value::Int(0), number).unwrap_or(Value::Null),
        }
    }

    /// The result of [`Op::OrderKey`], or `None` for null and for kinds that have no key.
    pub fn order_key(self, scale: i8) -> Option<i64> {
        Some(match self {
            Value::Null | Value::String(_) | Value::List(_) | Value::Record(_) => return None,
            Value::Bool(value) => value.into(),
            Value::Int(value) => value.into(),
            Value::Long(value) => value,
            Value::Double(value) if value.is_nan() => i64::MAX,
            Value::Double(value) => {
                let bits = value.to_bits() as i64;
                bits ^ ((bits >> 63) & i64::MAX)
            }
            Value::Date(date) => date.epoch_days().into(),
            Value::Time(time) => time.nanos(),
            Value::Ip(address) => {
                address.position().min(Ip::LAST_OF_VERSION_4.position() + 1) as i64
            }
            Value::Decimal(value) => {
                let (units, exact) = value.floor_at_scale(scale.into());
                let key = units.saturating_mul(2).saturating_add(i128::from(!exact));
                key.clamp(i64::MIN.into(), i64::MAX.into()) as i64
            }
            Value::DateTime(moment) | Value::Instant(moment) | Value::Duration(moment) => {
                let unit = MomentUnit::new(scale);
                let (seconds, nanos) = (moment.seconds(), i64::from(moment.subsecond_nanos()));
                match seconds {
                    _ if seconds > unit.most_seconds => i64::MAX,
                    _ if seconds < -unit.most_seconds => i64::MIN,
                    _ => {
                        let units = seconds * unit.per_second + nanos / unit.nanos;
                        2 * units + i64::from(nanos % unit.nanos != 0)
                    }
                }
            }
        })
    }
}
