//! Arithmetic, which stays in machine integers wherever the result is sure to fit.

use rowmatch_ir::Arithmetic::{self, Add, Divide, Multiply, Remainder, Subtract};
use rowmatch_ir::{Comparison, Decimal, Expr, Kind, Op, Rounding, Value};

use super::{Checked, Checker, advice};

/// Up to this scale, a number of 20 digits can be padded with zeros.
const USUAL_SCALE: i32 = 18;

impl Checker<'_> {
    /// A constant of the narrowest kind that holds it.
    pub(super) fn number(&mut self, number: Decimal) -> Expr {
        let whole = number.rounded(0, Rounding::Unnecessary).ok().filter(|_| number.scale() <= 0);
        let value = match whole.and_then(|whole| i64::try_from(whole.mantissa()).ok()) {
            Some(whole) => i32::try_from(whole).map_or(Value::Long(whole), Value::Int),
            None => number.into(),
        };
        self.build.program.constant(value, value.scalar_kind().unwrap_or(Kind::Nothing))
    }

    pub(super) fn integer(&mut self, number: i64) -> Expr {
        self.number(number.into())
    }

    /// An infix operator on values that are not null.
    pub(super) fn calculate(&mut self, op: Arithmetic, a: Expr, b: Expr) -> Checked<Expr> {
        let kinds = [a, b].map(|side| self.build.kind(side));
        match &kinds {
            [x, y] if x.is_number() && y.is_number() => Ok(self.arithmetic(op, a, b)),
            [Kind::String, Kind::String] if op == Add => self.runtime("concat", &[a, b]),
            _ => self
                .calculate_times(op, a, b)
                .unwrap_or_else(|| Err(advice::not_calculable(op.symbol(), &kinds))),
        }
    }

    pub(super) fn negate(&mut self, value: Expr) -> Checked<Expr> {
        let kind = self.build.kind(value);
        let (zero, minus_one) = (self.integer(0), self.integer(-1));
        match self.build.program.value(value) {
            Some(Value::Decimal(number)) => Ok(self.number(number.negated())),
            _ if kind == Kind::Duration => self.runtime("negated", &[value]),
            _ if kind.is_number() => Ok(self.arithmetic(Subtract, zero, value)),
            _ => self.calculate(Multiply, value, minus_one).map_err(|_| advice::no_sign(&kind)),
        }
    }

    pub(super) fn power(&mut self, base: Expr, exponent: Expr) -> Checked<Expr> {
        let kinds = [base, exponent].map(|side| self.build.kind(side));
        if !kinds.iter().all(Kind::is_number) {
            return Err(advice::not_calculable("**", &kinds));
        }
        if self.build.program.value(exponent) == Some(Value::Int(2)) {
            let square = self.arithmetic(Multiply, base, base);
            return Ok(self.build.program.sharing(&[base], square));
        }
        self.runtime("feel power", &[base, exponent])
    }

    /// Calculates with two numbers.
    pub(super) fn arithmetic(&mut self, op: Arithmetic, a: Expr, b: Expr) -> Expr {
        if let Some(bounds) = self.build.program.bounds_of_result(op, a, b).filter(|_| op != Divide)
        {
            let is_int = bounds.iter().all(|&end| i32::try_from(end).is_ok())
                && [a, b].iter().all(|&side| self.build.kind(side) == Kind::Int);
            let kind = if is_int { Kind::Int } else { Kind::Long };
            let operands = [a, b].map(|side| self.build.coerce(side, &kind));
            return self.build.program.apply(Op::Arithmetic(op), &operands, kind);
        }
        let [a, b] = [a, b].map(|side| self.build.coerce(side, &Kind::Decimal));
        let (op, b) = match (op, self.reciprocal(b)) {
            (Remainder, _) => (Op::Arithmetic(op), b),
            (Divide, Some(factor)) if self.build.program.value(a).is_none() => {
                (Op::Decimal128(Multiply), factor)
            }
            _ => (Op::Decimal128(op), b),
        };
        self.build.program.apply(op, &[a, b], Kind::Decimal)
    }

    /// The reciprocal of a constant such as 100 or 4, whose digits end soon.
    fn reciprocal(&mut self, divisor: Expr) -> Option<Expr> {
        let Value::Decimal(divisor) = self.build.program.value(divisor)? else { return None };
        let exact = Decimal::from(1).divided_exactly(divisor).ok();
        let short = exact.filter(|it| it.precision() <= 4 && it.scale() >= 0)?;
        Some(self.build.program.constant(short.into(), Kind::Decimal))
    }

    /// The quotient of an integer and a constant, cut towards zero.
    pub(super) fn quotient(&mut self, value: Expr, divisor: i64) -> Expr {
        let operands = [value, self.integer(divisor)].map(|it| self.build.coerce(it, &Kind::Long));
        self.build.program.apply(Op::Arithmetic(Divide), &operands, Kind::Long)
    }

    /// The remainder that has the sign of the divisor.
    pub(super) fn modulo(&mut self, dividend: Expr, divisor: Expr) -> Checked<Expr> {
        let (rest, zero) = (self.arithmetic(Remainder, dividend, divisor), self.integer(0));
        let mut sign = |value, how| self.build.compare(how, value, zero);
        let (is_below, is_above) =
            (sign(rest, Comparison::Less)?, sign(rest, Comparison::Greater)?);
        let is_negative = sign(divisor, Comparison::Less)?;
        let has_other_sign = self.build.program.choose(is_negative, is_above, is_below);
        let moved = self.arithmetic(Add, rest, divisor);
        let result = self.build.choose(has_other_sign, moved, rest)?;
        Ok(self.sharing(&[divisor, rest], result))
    }

    /// `number` with `scale` fraction digits, or with none.
    pub(super) fn round(&mut self, operands: &[Expr], how: Rounding) -> Checked<Expr> {
        let (number, zero) = (operands[0], self.integer(0));
        let scale = operands.get(1).copied().unwrap_or(zero);
        if scale == zero && self.build.kind(number).is_integer() {
            return Ok(number);
        }
        let number = self.build.coerce(number, &Kind::Decimal);
        if let Some(Value::Int(..=USUAL_SCALE)) = self.build.program.value(scale) {
            return Ok(self.build.program.apply(Op::Round(how), &[number, scale], Kind::Decimal));
        }
        let scale = self.runtime("feel scale", &[number, scale])?;
        let result = self.build.program.apply(Op::Round(how), &[number, scale], Kind::Decimal);
        Ok(self.sharing(&[number], result))
    }

    /// `result`, after evaluating each of `shared` once. A constant stays one if none can fail.
    pub(super) fn sharing(&mut self, shared: &[Expr], result: Expr) -> Expr {
        let program = &mut *self.build.program;
        match program.value(result).is_some() && !shared.iter().any(|&it| program.can_fail(it)) {
            true => result,
            false => program.sharing(shared, result),
        }
    }
}
