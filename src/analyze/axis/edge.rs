//! The places between a term's values, exactly as its cells write them.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use bumpalo::Bump;
use rowmatch_ir::{Decimal, Kind, Relation, Value};
use smallvec::smallvec;

use crate::plan::TestOp;
use crate::plan::domain::{Accepts, Cut, Interval, Intervals};

/// A place beside a value.
#[derive(Clone, Copy, Debug)]
pub struct Edge<'a> {
    pub value: Value<'a>,
    pub side: Side,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    Before,
    After,
    /// After every string that starts with the value.
    AfterPrefix,
}

impl<'a> Edge<'a> {
    pub fn before(value: Value<'a>) -> Self {
        Edge { value, side: Side::Before }
    }

    pub fn after(value: Value<'a>) -> Self {
        Edge { value, side: Side::After }
    }

    pub fn is_nan(self) -> bool {
        matches!(self.value, Value::Double(number) if number.is_nan())
    }
}

/// Doubles are in their total order, where `-0.0 < 0.0` and NaN is greatest.
impl Ord for Edge<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        let order = match (self.value, other.value) {
            (Value::String(a), Value::String(b)) if a != b => {
                let encloses =
                    |edge: &Self, a, b: &str| edge.side == Side::AfterPrefix && b.starts_with(a);
                match (encloses(self, a, b), encloses(other, b, a)) {
                    (true, _) => Some(Ordering::Greater),
                    (_, true) => Some(Ordering::Less),
                    _ => self.value.compare(other.value),
                }
            }
            (a @ Value::Double(_), b) => a.order_key(0).partial_cmp(&b.order_key(0)),
            (a, b) => a.compare(b),
        };
        order.unwrap_or(Ordering::Equal).then(self.side.cmp(&other.side))
    }
}

impl PartialOrd for Edge<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Edge<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Edge<'_> {}

impl Hash for Edge<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.side.hash(state);
    }
}

/// Reads the cells of one test as edges among the values of a field, which the test may widen.
pub struct EdgeReader<'a> {
    pub arena: &'a Bump,
    /// The kind of the field.
    pub kind: Kind,
    /// Whether the test compares doubles by their order keys, which the cells then hold.
    pub by_order_key: bool,
    /// Whether strings are read from their end, which makes a suffix a prefix.
    pub is_backward: bool,
}

impl<'a> EdgeReader<'a> {
    fn text(&self, text: &str) -> Value<'a> {
        Value::String(match self.is_backward {
            true => self.arena.alloc_str(&reversed(text)),
            false => self.arena.alloc_str(text),
        })
    }

    fn double(&self, cell: Value<'_>) -> Option<f64> {
        match cell {
            Value::Double(number) => Some(number),
            Value::Long(key) if self.by_order_key => {
                Some(f64::from_bits((key ^ ((key >> 63) & i64::MAX)) as u64))
            }
            _ => None,
        }
    }

    /// The integers that widen to `cell`. If there are none, both ends are where they would be.
    fn integers(&self, cell: Value<'_>) -> Option<Interval<Edge<'a>>> {
        let (least, most) = match self.kind {
            Kind::Int => (i32::MIN.into(), i32::MAX.into()),
            _ => (i64::MIN, i64::MAX),
        };
        let order = |number: i64| match (self.double(cell), cell) {
            (Some(cell), _) if cell.is_nan() => Some(Ordering::Less),
            (Some(cell), _) if self.by_order_key => Some((number as f64).total_cmp(&cell)),
            (Some(cell), _) => (number as f64).partial_cmp(&cell),
            (_, Value::Long(cell)) => Some(number.cmp(&cell)),
            (_, Value::Decimal(cell)) => Some(Decimal::from(number).compare(cell)),
            _ => None,
        };
        order(0)?;
        let value = |number: i128| match self.kind {
            Kind::Int => Value::Int(number as i32),
            _ => Value::Long(number as i64),
        };
        Some([Ordering::Equal, Ordering::Greater].map(|wanted| {
            let (mut low, mut high) = (i128::from(least), i128::from(most) + 1);
            while low < high {
                let middle = (low + high) >> 1;
                if order(middle as i64) >= Some(wanted) { high = middle } else { low = middle + 1 }
            }
            if low > i128::from(most) {
                Cut::AfterAll
            } else {
                Cut::Before(Edge::before(value(low)))
            }
        }))
    }
}

impl<'a> Accepts for EdgeReader<'a> {
    type Key = Edge<'a>;

    fn has_points(&self) -> bool {
        false
    }

    fn equal(&self, cell: Value<'_>, _: bool) -> Option<Interval<Edge<'a>>> {
        let ends = match (&self.kind, cell) {
            (Kind::String, Value::String(text)) => [self.text(text); 2],
            (Kind::Double, Value::Double(0.0)) => [-0.0, 0.0].map(Value::Double),
            (Kind::Double, Value::Decimal(cell)) => {
                // A double widens to the decimal that it prints as.
                let nearest = cell.to_double();
                let edge = match Decimal::from_double(nearest).ok()?.compare(cell) {
                    Ordering::Equal => return self.equal(nearest.into(), true),
                    Ordering::Less => Edge::after(nearest.into()),
                    Ordering::Greater => Edge::before(nearest.into()),
                };
                return Some([Cut::Before(edge); 2]);
            }
            (Kind::Double, _) => [Value::Double(self.double(cell)?); 2],
            (kind, _) if !self.by_order_key && cell.scalar_kind().as_ref() == Some(kind) => {
                [cell.copy_into(self.arena); 2]
            }
            (Kind::Int | Kind::Long, _) => return self.integers(cell),
            _ => return None,
        };
        Some([Edge::before(ends[0]), Edge::after(ends[1])].map(Cut::Before))
    }

    fn top(&self, cell: Value<'_>) -> Option<Cut<Edge<'a>>> {
        match cell {
            Value::Double(number) if number.is_nan() => None,
            _ if self.kind == Kind::Double && !self.by_order_key => {
                Some(Cut::Before(Edge::before(f64::NAN.into())))
            }
            _ => Some(Cut::AfterAll),
        }
    }

    fn related(&self, op: TestOp, cell: &str, _: bool) -> Option<Intervals<Edge<'a>>> {
        let leading = if self.is_backward { Relation::EndsWith } else { Relation::StartsWith };
        (op == TestOp::Has(leading) && self.kind == Kind::String).then(|| {
            let value = self.text(cell);
            let ends = [Edge::before(value), Edge { value, side: Side::AfterPrefix }];
            smallvec![ends.map(Cut::Before)]
        })
    }
}

pub fn reversed(text: &str) -> String {
    text.chars().rev().collect()
}
