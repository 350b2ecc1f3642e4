//! The values that an expression may have, and what operations make of them.
//!
//! A range may be too large, but never too small. It says nothing of whether evaluation fails,
//! unless it is empty.

use std::cmp::Ordering;

use rowmatch_ir::{Arithmetic, Comparison, Kind, Type, Value};

/// The least and the greatest of some values. An end that is absent is open.
pub type Ends<'v> = [Option<Value<'v>>; 2];

#[derive(Clone, Copy)]
pub struct Range<'v> {
    /// Around the values other than null, if there are any. Only open ends take in NaN as well.
    pub ends: Option<Ends<'v>>,
    pub has_null: bool,
}

impl<'v> Range<'v> {
    pub const EMPTY: Range<'static> = Range { ends: None, has_null: false };

    pub fn of(value: Value<'v>) -> Self {
        Range { ends: (!value.is_null()).then_some([Some(value); 2]), has_null: value.is_null() }
    }

    pub fn any(ty: &Type) -> Self {
        Range { ends: Some([None; 2]), has_null: ty.nullable }
    }

    pub fn between(ends: Ends<'v>) -> Self {
        Range { ends: Some(ends), has_null: false }
    }

    pub fn of_bools(may_be_false: bool, may_be_true: bool) -> Self {
        let ends = [!may_be_false, may_be_true].map(|end| Some(Value::Bool(end)));
        Range { ends: (may_be_false || may_be_true).then_some(ends), has_null: false }
    }

    pub fn is_empty(self) -> bool {
        self.ends.is_none() && !self.has_null
    }

    pub fn without_null(self) -> Self {
        Range { has_null: false, ..self }
    }

    /// Its value, if it has just one.
    pub fn value(self) -> Option<Value<'v>> {
        match (self.ends, self.has_null) {
            (None, true) => Some(Value::Null),
            (Some([Some(low), Some(high)]), false) if low.is_like(high) => Some(low),
            _ => None,
        }
    }

    pub fn may_be(self, outcome: bool) -> bool {
        let end = self.ends.map(|ends| ends[usize::from(outcome)]);
        end.is_some_and(|end| end.is_none_or(|end| end.is_true() == outcome))
    }

    /// The least range around both.
    pub fn or(self, other: Range<'v>) -> Self {
        let ends = match (self.ends, other.ends) {
            (Some(a), Some(b)) if is_ordered(a) && is_ordered(b) => {
                let outer = |end: usize, beats| {
                    let (a, b) = a[end].zip(b[end])?;
                    Some(if b.compare(a)? == beats { b } else { a })
                };
                Some([outer(0, Ordering::Less), outer(1, Ordering::Greater)])
            }
            (Some(_), Some(_)) => Some([None; 2]),
            (a, b) => a.or(b),
        };
        Range { ends, has_null: self.has_null || other.has_null }
    }

    /// Its values that can pass `comparison` with one of `other`, if neither has null.
    pub fn passing(self, comparison: Comparison, other: Range<'v>) -> Self {
        let (Some(mut ends), Some(limits), false) =
            (self.ends, other.ends, self.has_null || other.has_null)
        else {
            return self;
        };
        let (end, beats) = match comparison {
            Comparison::Greater | Comparison::GreaterOrEqual => (0, Ordering::Greater),
            Comparison::Less | Comparison::LessOrEqual => (1, Ordering::Less),
            Comparison::Equal | Comparison::NotEqual => return self,
        };
        if let Some(limit) = limits[end]
            && ends[end].is_none_or(|own| limit.compare(own) == Some(beats))
        {
            ends[end] = Some(limit);
        }
        Range::between(ends)
    }

    pub fn compare(self, comparison: Comparison, other: Range<'v>) -> Self {
        let mut outcomes = [false; 2];
        for (a, b) in self.parts().flat_map(|a| other.parts().map(move |b| (a, b))) {
            let order = |a: Option<Value<'_>>, b| a?.compare(b?);
            let (least, most) = (order(a[0], b[1]), order(a[1], b[0]));
            let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater].into_iter();
            let is_null = |part: Ends<'_>| part[0].is_some_and(Value::is_null);
            let possible = |&it: &Ordering| match (is_null(a), is_null(b)) {
                (false, false) => least.is_none_or(|l| l <= it) && most.is_none_or(|m| it <= m),
                (a, b) => it == b.cmp(&a),
            };
            orders.filter(possible).for_each(|it| {
                outcomes[usize::from(comparison.accepts(Some(it)))] = true;
            });
        }
        Range::of_bools(outcomes[0], outcomes[1])
    }

    /// Null, and the other values.
    fn parts(self) -> impl Iterator<Item = Ends<'v>> {
        self.has_null.then_some([Some(Value::Null); 2]).into_iter().chain(self.ends)
    }

    /// What a function that never falls makes of the values. Null stays null.
    pub fn map(self, function: impl Fn(Value<'v>) -> Option<Value<'v>>) -> Self {
        let ends = self.ends.map(|ends| ends.map(|end| function(end?)));
        Range { ends, ..self }.checked()
    }

    /// The magnitudes of numbers of `kind`, which `abs` gives.
    pub fn magnitude(self, kind: &Kind, abs: impl Fn(Value<'v>) -> Option<Value<'v>>) -> Self {
        let Some(ends) = self.ends else { return self };
        let zero = Value::zero(kind);
        let side = |end: Option<Value<'_>>| end?.compare(zero);
        let [low, high] = ends.map(|end| abs(end?));
        match ends.map(side) {
            [None, _] | [_, None] if *kind == Kind::Double => Range::between([None; 2]),
            [Some(Ordering::Equal | Ordering::Greater), _] => Range::between([low, high]),
            [_, Some(Ordering::Equal | Ordering::Less)] => Range::between([high, low]),
            _ => Range::between([Some(zero), low]).or(Range::between([Some(zero), high])),
        }
    }

    /// The same for a function of two values, neither null, that never falls in either.
    pub fn combine(self, other: Range<'v>, function: Binary<'_, 'v>) -> Self {
        let Some((a, b)) = self.ends.zip(other.ends) else { return Range::EMPTY };
        Range::between([0, 1].map(|end| function(a[end]?, b[end]?))).checked()
    }

    /// The results of `op`, which `apply` carries out.
    pub fn calculate(self, op: Arithmetic, other: Range<'v>, apply: Binary<'_, 'v>) -> Self {
        let Some((a, b)) = self.ends.zip(other.ends) else { return Range::EMPTY };
        let is_finite = |end: &Option<Value<'_>>| end.and_then(number).is_some_and(f64::is_finite);
        let is_double = a.iter().chain(&b).any(|end| matches!(end, Some(Value::Double(_))));
        let sign = |[low, high]: Ends<'_>| match (low.and_then(number), high.and_then(number)) {
            (Some(0.0..), _) => Some(1),
            (_, Some(..=0.0)) => Some(-1),
            _ => None,
        };
        let is_zero = |end: &Option<Value<'_>>| end.and_then(number) == Some(0.0);
        let reversed = |[low, high]: Ends<'v>| [high, low];
        let ends = match op {
            // Infinities make NaN.
            _ if is_double && !a.iter().chain(&b).all(is_finite) => [None; 2],
            Arithmetic::Add => return self.combine(other, apply),
            Arithmetic::Subtract => return self.combine(Range::between(reversed(b)), apply),
            Arithmetic::Divide if sign(b).is_none() || b.iter().any(is_zero) => [None; 2],
            Arithmetic::Multiply | Arithmetic::Divide => {
                let corner = |(x, y): (usize, usize)| Some(Range::of(apply(a[x]?, b[y]?)?));
                let mut corners = [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter();
                if let Some(hull) =
                    corners.try_fold(Range::EMPTY, |all, it| Some(all.or(corner(it)?)))
                {
                    return hull;
                }
                // A product rises with one factor where the other is positive.
                let facing = |ends, sign| if sign > 0 { ends } else { reversed(ends) };
                let is_constant = |ends| Range::between(ends).value().is_some();
                let (a, b) = match (sign(a), sign(b)) {
                    (_, Some(sign)) if is_constant(b) => (facing(a, sign), b),
                    _ if op == Arithmetic::Divide => ([None; 2], b),
                    (Some(sign), _) if is_constant(a) => (a, facing(b, sign)),
                    (Some(x), Some(y)) => (facing(a, y), facing(b, x)),
                    _ => ([None; 2], b),
                };
                return Range::between(a).combine(Range::between(b), apply);
            }
            Arithmetic::Remainder if sign(a) == Some(1) && sign(b) == Some(1) => {
                [b[1].and_then(|it| apply(it, it)), b[1]]
            }
            Arithmetic::Remainder => [None; 2],
        };
        Range::between(ends).checked()
    }

    /// Opens ends that have no order.
    fn checked(self) -> Self {
        Range { ends: self.ends.map(|it| if is_ordered(it) { it } else { [None; 2] }), ..self }
    }
}

/// An operation, which gives nothing where it fails.
pub type Binary<'f, 'v> = &'f dyn Fn(Value<'v>, Value<'v>) -> Option<Value<'v>>;

fn is_ordered(ends: Ends<'_>) -> bool {
    let is_ordered = |end: Value<'_>| end.scalar_kind().is_some() && end.compare(end).is_some();
    ends.into_iter().flatten().all(is_ordered)
}

/// Roughly, the number that `value` is.
pub fn number(value: Value<'_>) -> Option<f64> {
    match value {
        Value::Int(number) => Some(number.into()),
        Value::Long(number) => Some(number as f64),
        Value::Double(number) => Some(number),
        Value::Decimal(number) => Some(number.to_double()),
        _ => None,
    }
}
