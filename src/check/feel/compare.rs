//! Equality, which null can pass, and order, which null makes null.

use rowmatch_ir::Comparison::{self, Equal, NotEqual};
use rowmatch_ir::{Decimal, Expr, Field, Kind, Rounding, Value};

use super::convert::common_type;
use super::item::Item;
use super::times::{is_stamp, is_zoned};
use super::{Checked, Checker, advice};
use crate::check::kinds;
use crate::check::term::{Guards, Term};

/// Whether `<` has a meaning.
pub fn is_ordered(kind: &Kind) -> bool {
    match kind {
        Kind::Bool | Kind::List(_) | Kind::Record(_) => false,
        _ => kinds::is_ordered(kind) || is_zoned(kind),
    }
}

/// Whether the contexts in values of these kinds have the same keys.
fn have_same_keys(a: &Kind, b: &Kind) -> bool {
    match (a, b) {
        (Kind::List(a), Kind::List(b)) => have_same_keys(&a.kind, &b.kind),
        (Kind::Record(a), Kind::Record(b)) => {
            let is_in_b = |a: &Field| {
                b.iter().any(|b| a.name == b.name && have_same_keys(&a.ty.kind, &b.ty.kind))
            };
            a.len() == b.len() && a.iter().all(is_in_b)
        }
        _ => true,
    }
}

impl Checker<'_> {
    pub(super) fn compare(&mut self, how: Comparison, a: &Item, b: &Item) -> Checked<Term> {
        if let Equal | NotEqual = how {
            let equal = self.equal(a, b)?;
            return Ok(if how == Equal { equal } else { self.build.program.not(equal) }.into());
        }
        if self.is_null(a) || self.is_null(b) {
            return Ok(self.null_from([a, b], Kind::Bool).into());
        }
        let (mut guards, sides) = (Guards::default(), [self.term(a)?, self.term(b)?]);
        let [a, b] = sides.map(|side| guards.pass(side, self.build.program));
        Ok(guards.around(self.order(how, a, b)?))
    }

    /// An ordering comparison of values that are not null.
    pub(super) fn order(&mut self, how: Comparison, a: Expr, b: Expr) -> Checked<Expr> {
        let [a, b] = self.comparable(a, b)?;
        match self.build.kind(a) {
            kind if is_ordered(&kind) => self.compare_alike(how, a, b),
            kind => Err(advice::no_order(&kind)),
        }
    }

    pub(super) fn equal(&mut self, a: &Item, b: &Item) -> Checked<Expr> {
        let mut pairs: Vec<(Item, Item)> = Vec::new();
        let may_be_equal = match (a, b) {
            (Item::Value(_), Item::Value(_)) => {
                let (a, b) = (self.expr(a)?, self.expr(b)?);
                return self.equal_values(a, b);
            }
            _ if self.is_null(a) || self.is_null(b) => false,
            (Item::List(a), Item::List(b)) => {
                pairs.extend(a.iter().cloned().zip(b.iter().cloned()));
                a.len() == b.len()
            }
            (Item::Context(a), Item::Context(b)) => {
                let partner = |key: &str| b.iter().find(|(other, _)| other == key);
                let pair =
                    |(key, value): &(String, Item)| Some((value.clone(), partner(key)?.1.clone()));
                pairs.extend(a.iter().filter_map(pair));
                pairs.len() == a.len() && a.len() == b.len()
            }
            (Item::Range(a), Item::Range(b)) => {
                pairs.extend(a.iter().zip(b).map(|(a, b)| (a.value.into(), b.value.into())));
                a.iter().zip(b).all(|(a, b)| a.is_included == b.is_included)
            }
            (Item::Test(how, a), Item::Test(other, b)) => {
                pairs.push((Item::clone(a), Item::clone(b)));
                how == other
            }
            (Item::Range(_), Item::Test(..)) | (Item::Test(..), Item::Range(_)) => false,
            _ => {
                let (a, b) = (self.expr(a)?, self.expr(b)?);
                return self.equal_values(a, b);
            }
        };
        if !may_be_equal {
            let equal = self.build.program.bool(false);
            return Ok(self.after_nulls([a, b], equal));
        }
        let tests = pairs.iter().map(|(a, b)| self.equal(a, b)).collect::<Checked<Vec<_>>>()?;
        Ok(self.build.program.all(tests))
    }

    pub(super) fn equal_values(&mut self, a: Expr, b: Expr) -> Checked<Expr> {
        let kinds = [a, b].map(|side| self.build.kind(side));
        let is_different = matches!(kinds, [Kind::Record(_), Kind::Record(_)])
            && !have_same_keys(&kinds[0], &kinds[1]);
        let [a_is_null, b_is_null] = [a, b].map(|side| self.build.program.is_null(side));
        let sides = [a, b].map(Item::from);
        match sides.each_ref().map(|side| self.is_null(side)) {
            [true, true] => {
                let equal = self.build.program.bool(true);
                return Ok(self.after_nulls(&sides, equal));
            }
            [true, _] => return Ok(self.after_nulls(&sides, b_is_null)),
            [_, true] => return Ok(self.after_nulls(&sides, a_is_null)),
            _ if is_different => return Ok(self.build.program.all([a_is_null, b_is_null])),
            _ if !have_same_keys(&kinds[0], &kinds[1]) => return Err(advice::incomparable(&kinds)),
            _ => {}
        }
        let [a, b] = self.comparable(a, b)?;
        let may_be_null = [a, b].iter().any(|&side| self.build.program.ty(side).nullable);
        match self.build.kind(a) {
            kind @ (Kind::List(_) | Kind::Record(_)) if is_zoned(&kind) => {
                Err(advice::zoned_inside())
            }
            kind if is_zoned(&kind) && may_be_null => {
                let equal = self.compare_alike(Equal, a, b)?;
                let program = &mut *self.build.program;
                let nulls = [a, b].map(|side| program.is_null(side));
                let (either, both) = (program.any(nulls), program.all(nulls));
                let result = program.choose(either, both, equal);
                Ok(self.sharing(&[a, b], result))
            }
            _ => self.compare_alike(Equal, a, b),
        }
    }

    /// Compares values of one kind. Times that may have zones are not null.
    fn compare_alike(&mut self, how: Comparison, a: Expr, b: Expr) -> Checked<Expr> {
        if !is_zoned(&self.build.kind(a)) {
            return Ok(self.build.program.compare(how, a, b));
        }
        let distance = self.since(a, b)?;
        let zero = self.build.program.constant(Value::zero(&Kind::Duration), Kind::Duration);
        Ok(self.build.program.compare(how, distance, zero))
    }

    /// Both in one kind. Where a constant can take the other's kind it does, so that an index can
    /// be used.
    pub(super) fn comparable(&mut self, a: Expr, b: Expr) -> Checked<[Expr; 2]> {
        if [a, b].iter().any(|&side| self.build.program.value(side).is_some_and(is_too_fine)) {
            return Err(advice::too_fine());
        }
        let (a, b) = (self.adapted(a, &self.build.kind(b)), self.adapted(b, &self.build.kind(a)));
        let kinds = [a, b].map(|side| self.build.kind(side));
        let kind = match kinds.contains(&Kind::Instant) && kinds.iter().all(is_stamp) {
            true => Kind::Instant,
            false => {
                let [x, y] = [a, b].map(|side| self.build.program.ty(side));
                common_type(x, y).ok_or_else(|| advice::incomparable(&kinds))?.kind
            }
        };
        Ok([self.convert(a, &kind)?, self.convert(b, &kind)?])
    }

    /// A constant decimal as the same number of `kind`, if there is one. Otherwise `value` itself.
    pub(super) fn adapted(&mut self, value: Expr, kind: &Kind) -> Expr {
        let Some(Value::Decimal(exact)) = self.build.program.value(value) else { return value };
        let double = exact.to_double();
        match kind {
            // A double stands for the shortest decimal that reads as it, which keeps their order.
            Kind::Double
                if Decimal::from_double(double).is_ok_and(|it| it.compare(exact).is_eq()) =>
            {
                self.build.program.constant(double.into(), Kind::Double)
            }
            Kind::Int | Kind::Long => {
                exact.rounded(0, Rounding::Unnecessary).map_or(value, |whole| self.number(whole))
            }
            _ => value,
        }
    }
}

/// Whether a time has digits below a millisecond, which FEEL's engines disagree about.
fn is_too_fine(time: Value<'_>) -> bool {
    match time {
        Value::Time(time) => time.nanos() % 1_000_000 != 0,
        Value::DateTime(moment) => moment.subsecond_nanos() % 1_000_000 != 0,
        _ => false,
    }
}
