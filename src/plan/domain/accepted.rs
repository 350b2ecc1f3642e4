//! The intervals of values that one test accepts for one cell.

use std::hash::Hash;

use bumpalo::Bump;
use rowmatch_ir::{Comparison, Interval as Range, Ip, Relation, Value};
use smallvec::{SmallVec, smallvec};

use super::Use;
use crate::plan::indexable::TestOp;

/// A cell has as many prefixes as bytes, so a long one would take quadratic space.
const LONGEST_SPLIT_CELL: usize = 64;

/// A place between values, where null sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cut<K> {
    BeforeNull,
    AfterNull,
    Before(K),
    AfterAll,
}

pub type Interval<K> = [Cut<K>; 2];
pub type Intervals<K> = SmallVec<[Interval<K>; 1]>;

/// A way to read values as keys. `None` always means that keys cannot express the answer exactly.
pub trait Accepts {
    type Key: Copy + Ord + Hash;

    /// Whether the values that equal a cell all have one key.
    fn has_points(&self) -> bool;

    /// The values that equal `cell`, which is not null. The end may be left out unless `ordered`.
    fn equal(&self, cell: Value<'_>, ordered: bool) -> Option<Interval<Self::Key>>;

    /// The cut above all the values that compare with `cell`, or `None` if none does.
    fn top(&self, cell: Value<'_>) -> Option<Cut<Self::Key>>;

    /// The values that pass a string test.
    fn related(&self, op: TestOp, cell: &str, ordered: bool) -> Option<Intervals<Self::Key>>;

    /// The values that pass `op`. Where the test fails, the answer has no effect.
    fn intervals(
        &self,
        op: TestOp,
        cell: Value<'_>,
        ordered: bool,
    ) -> Option<Intervals<Self::Key>> {
        let like = |cell: Value<'_>| match cell {
            Value::Null => Some([Cut::BeforeNull, Cut::AfterNull]),
            cell => self.equal(cell, ordered),
        };
        match (op, cell) {
            (TestOp::Compare(comparison), cell) => {
                let [before, after] = like(cell)?;
                let top = if cell.is_null() { Some(Cut::AfterAll) } else { self.top(cell) };
                Some(match (comparison, top) {
                    (Comparison::Less | Comparison::LessOrEqual, None) => {
                        smallvec![[Cut::BeforeNull, Cut::AfterNull]]
                    }
                    (_, None) => smallvec![],
                    (Comparison::Less, _) => smallvec![[Cut::BeforeNull, before]],
                    (Comparison::LessOrEqual, _) => smallvec![[Cut::BeforeNull, after]],
                    (Comparison::Greater, Some(top)) => smallvec![[after, top]],
                    (Comparison::GreaterOrEqual, Some(top)) => smallvec![[before, top]],
                    (Comparison::Equal | Comparison::NotEqual, _) => smallvec![[before, after]],
                })
            }
            (TestOp::In(Relation::Covers), Value::List(items)) => {
                let mut covered = Intervals::new();
                for Range { low, high } in items.iter().filter_map(|&item| Range::of(item)) {
                    let tops = [low, high].map(|end| self.top(end.value));
                    let [Some(top), Some(_)] = tops else { continue };
                    let start =
                        like(low.value)?[usize::from(!low.is_included || low.value.is_null())];
                    let end = match high.value {
                        Value::Null => top,
                        value => like(value)?[usize::from(high.is_included)],
                    };
                    covered.push([start, end]);
                }
                Some(covered)
            }
            (_, Value::List(items)) => items.iter().copied().map(like).collect(),
            (_, Value::String(text)) => self.related(op, text, ordered),
            _ => Some(smallvec![]),
        }
    }
}

/// Reads values as their order keys.
pub struct Numbers {
    pub scale: i8,
    has_doubles: bool,
}

impl Numbers {
    /// The reading under which most cells have an exact key.
    pub fn fitting(uses: &[Use<'_>]) -> Numbers {
        let (mut scales, mut has_doubles) = (std::collections::BTreeSet::from([0]), false);
        each_cell(uses, |cell| {
            has_doubles |= matches!(cell, Value::Double(_));
            scales.extend(own_scale(cell).filter(|&scale| scale != 0));
        });
        let misfits = |&scale: &i8| {
            let mut count = 0;
            each_cell(uses, |cell| count += usize::from(exact_key(cell, scale).is_none()));
            count
        };
        let scale = if scales.len() == 1 { None } else { scales.into_iter().min_by_key(misfits) };
        Numbers { scale: scale.unwrap_or(0), has_doubles }
    }
}

/// Visits the cells of all tests, and the elements and the ends of intervals in those that are lists.
fn each_cell(uses: &[Use<'_>], mut visit: impl FnMut(Value<'_>)) {
    for cell in uses.iter().flat_map(|(_, column)| column.values().flatten()) {
        match cell {
            Value::List(items) => items.iter().for_each(|&item| match Range::of(item) {
                Some(Range { low, high }) => {
                    [low.value, high.value].into_iter().for_each(&mut visit)
                }
                None => visit(item),
            }),
            cell => visit(cell),
        }
    }
}

/// The scale that suits `cell`, if its key depends on one.
fn own_scale(cell: Value<'_>) -> Option<i8> {
    match cell {
        Value::Decimal(value) => Some(value.scale().try_into().unwrap_or(i8::MAX)),
        Value::DateTime(moment) | Value::Instant(moment) | Value::Duration(moment) => {
            let fits = |&scale: &i8| moment.subsecond_nanos() % 10u32.pow(9 - scale as u32) == 0;
            [0, 3, 6, 9].into_iter().find(fits)
        }
        _ => None,
    }
}

/// The key of `cell`, unless different values share it.
fn exact_key(cell: Value<'_>, scale: i8) -> Option<i64> {
    let is_shared = |key: i64| own_scale(cell).is_some() && (key % 2 != 0 || key == i64::MIN);
    cell.order_key(scale).filter(|&key| !is_shared(key))
}

impl Accepts for Numbers {
    type Key = i64;

    fn has_points(&self) -> bool {
        !self.has_doubles
    }

    fn equal(&self, cell: Value<'_>, ordered: bool) -> Option<Interval<i64>> {
        let [low, high] = match cell {
            Value::Double(0.0) => [Value::Double(-0.0), Value::Double(0.0)],
            cell => [cell; 2],
        };
        let start = match exact_key(low, self.scale)? {
            i64::MIN if ordered => Cut::AfterNull,
            key => Cut::Before(key),
        };
        Some([
            start,
            exact_key(high, self.scale)?.checked_add(1).map_or(Cut::AfterAll, Cut::Before),
        ])
    }

    fn top(&self, cell: Value<'_>) -> Option<Cut<i64>> {
        match cell {
            Value::Double(value) if value.is_nan() => None,
            Value::Double(_) => Value::Double(f64::NAN).order_key(0).map(Cut::Before),
            _ => Some(Cut::AfterAll),
        }
    }

    fn related(&self, _: TestOp, _: &str, _: bool) -> Option<Intervals<i64>> {
        None
    }
}

/// Reads addresses as their positions.
pub struct Addresses;

impl Addresses {
    /// Whether some cell is an IPv6 address, which has no order key of its own.
    pub fn are_needed(uses: &[Use<'_>]) -> bool {
        let mut found = false;
        each_cell(uses, |cell| found |= matches!(cell, Value::Ip(it) if !it.is_version_4()));
        found
    }
}

impl Accepts for Addresses {
    type Key = Ip;

    fn has_points(&self) -> bool {
        false
    }

    fn equal(&self, cell: Value<'_>, _: bool) -> Option<Interval<Ip>> {
        let Value::Ip(address) = cell else { return None };
        let next = address.position().checked_add(1).map(Ip::from_position);
        Some([Cut::Before(address), next.map_or(Cut::AfterAll, Cut::Before)])
    }

    fn top(&self, _: Value<'_>) -> Option<Cut<Ip>> {
        Some(Cut::AfterAll)
    }

    fn related(&self, _: TestOp, _: &str, _: bool) -> Option<Intervals<Ip>> {
        None
    }
}

/// Reads strings as their bytes, in which a prefix is an interval.
pub struct Texts<'a> {
    pub arena: &'a Bump,
    /// Whether bytes are reversed, which makes a suffix a prefix.
    pub backward: bool,
}

impl<'a> Texts<'a> {
    /// From `text` up to `text` followed by the byte `next`.
    fn up_to(&self, text: &str, next: u8) -> Interval<&'a [u8]> {
        let bytes = self.arena.alloc_slice_fill_copy(text.len() + 1, next);
        bytes[..text.len()].copy_from_slice(text.as_bytes());
        if self.backward {
            bytes[..text.len()].reverse();
        }
        [Cut::Before(&bytes[..text.len()]), Cut::Before(bytes)]
    }
}

impl<'a> Accepts for Texts<'a> {
    type Key = &'a [u8];

    fn has_points(&self) -> bool {
        true
    }

    fn equal(&self, cell: Value<'_>, ordered: bool) -> Option<Interval<&'a [u8]>> {
        let Value::String(text) = cell else { return None };
        // Rules order strings as UTF-16 does, which differs from the bytes from U+E000 up.
        (!ordered || text.bytes().all(|byte| byte < 0xEE)).then(|| self.up_to(text, 0))
    }

    fn top(&self, _: Value<'_>) -> Option<Cut<&'a [u8]>> {
        Some(Cut::AfterAll)
    }

    fn related(&self, op: TestOp, cell: &str, _: bool) -> Option<Intervals<&'a [u8]>> {
        let splits = (0..=cell.len()).filter_map(|at| cell.split_at_checked(at));
        match op {
            // No UTF-8 text has the byte 0xFF.
            TestOp::Has(_) => Some(smallvec![self.up_to(cell, 0xFF)]),
            _ if cell.len() > LONGEST_SPLIT_CELL => None,
            TestOp::In(Relation::StartsWith) => {
                Some(splits.map(|(head, _)| self.up_to(head, 0)).collect())
            }
            _ => Some(splits.map(|(_, tail)| self.up_to(tail, 0)).collect()),
        }
    }
}
