//! The values between two bounds, as [`Relation::HasWithin`] and [`Relation::Covers`] take them.
//!
//! [`Relation::HasWithin`]: crate::Relation::HasWithin
//! [`Relation::Covers`]: crate::Relation::Covers

use std::cmp::Ordering;

use crate::{Field, Kind, Value};

/// One end of an interval.
#[derive(Clone, Copy, Debug)]
pub struct Bound<'a> {
    /// Null if the end is open.
    pub value: Value<'a>,
    /// Whether the value itself is inside.
    pub is_included: bool,
}

/// Some values of one kind. Null and NaN are in no interval.
#[derive(Clone, Copy, Debug)]
pub struct Interval<'a> {
    /// Where it starts.
    pub low: Bound<'a>,
    /// Where it ends.
    pub high: Bound<'a>,
}

impl Bound<'_> {
    /// No bound at all.
    pub const OPEN: Bound<'static> = Bound { value: Value::Null, is_included: true };

    /// Whether `value` is on the inner side, given that the `outer` one is below or above.
    pub fn admits(self, value: Value<'_>, outer: Ordering) -> bool {
        self.value.is_null()
            || value.compare(self.value).is_some_and(|order| match order {
                Ordering::Equal => self.is_included,
                _ => order != outer,
            })
    }

    /// How this compares with `other` in the values that it admits.
    pub fn compare_reach(self, other: Bound<'_>, outer: Ordering) -> Ordering {
        let by_value = self.value.compare(other.value).unwrap_or(Ordering::Equal);
        (self.value.is_null().cmp(&other.value.is_null()))
            .then(if outer == Ordering::Less { by_value.reverse() } else { by_value })
            .then(self.is_included.cmp(&other.is_included))
    }
}

impl<'a> Interval<'a> {
    /// The kind of record that holds an interval of `element`s.
    pub fn kind(element: &Kind) -> Kind {
        let end = |name| Field::new(name, element.clone().or_null());
        let flag = |name| Field::new(name, Kind::Bool);
        Kind::Record([end("from"), flag("from included"), end("to"), flag("to included")].into())
    }

    /// The fields of that record.
    pub fn fields(self) -> [Value<'a>; 4] {
        let Interval { low, high } = self;
        [low.value, low.is_included.into(), high.value, high.is_included.into()]
    }

    /// The interval that `record` holds, if it is one.
    pub fn of(record: Value<'a>) -> Option<Interval<'a>> {
        let Value::Record(&[low, has_low, high, has_high]) = record else { return None };
        let bound = |value, flag: Value<'_>| Bound { value, is_included: flag.is_true() };
        Some(Interval { low: bound(low, has_low), high: bound(high, has_high) })
    }

    /// Whether `value` is inside.
    pub fn contains(self, value: Value<'_>) -> bool {
        is_ordered(value)
            && self.low.admits(value, Ordering::Less)
            && self.high.admits(value, Ordering::Greater)
    }
}

fn is_ordered(value: Value<'_>) -> bool {
    !value.is_null() && value.compare(value).is_some()
}

/// The least string above all that start with `prefix`, in the order of UTF-16.
pub fn past_prefix(prefix: &str) -> Option<String> {
    let mut text = prefix.trim_end_matches('\u{FFFF}').to_owned();
    let next = match text.pop()? {
        '\u{D7FF}' => '\u{10000}',
        char::MAX => '\u{E000}',
        last => char::from_u32(u32::from(last) + 1)?,
    };
    text.push(next);
    Some(text)
}
