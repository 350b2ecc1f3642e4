//! Arithmetic, which stays in machine integers wherever the result is sure to fit.

use rowmatch_ir::Arithmetic::{self, Add, Divide, Multiply, Remainder, Subtract};
use rowmatch_ir::{Comparison, Decimal, Expr, Kind, Node, Op, Rounding, Value};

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
        if let Some(bounds) = self.bounds_of_result(op, a, b) {
            let widest =
                [bounds, self.bounds_of(a).unwrap_or(bounds), self.bounds_of(b).unwrap_or(bounds)];
            let is_int = widest.as_flattened().iter().all(|&end| i32::try_from(end).is_ok())
                && [a, b].iter().all(|&side| self.build.kind(side) == Kind::Int);
            let kind = if is_int { Kind::Int } else { Kind::Long };
            let operands = [a, b].map(|side| self.build.coerce(side, &kind));
            let result = self.build.program.apply(Op::Arithmetic(op), &operands, kind);
            self.bounds.insert(result, bounds);
            return result;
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

    /// The bounds of a calculation with integers, if they fit a long.
    fn bounds_of_result(&self, op: Arithmetic, a: Expr, b: Expr) -> Option<[i128; 2]> {
        let ([a_low, a_high], [b_low, b_high]) = (self.bounds_of(a)?, self.bounds_of(b)?);
        let corners = match op {
            Add => [a_low + b_low, a_high + b_high].into(),
            Subtract => [a_low - b_high, a_high - b_low].into(),
            Multiply => vec![a_low * b_low, a_low * b_high, a_high * b_low, a_high * b_high],
            Remainder => {
                let most = (b_low.abs().max(b_high.abs()) - 1).max(0);
                vec![a_low.clamp(-most, 0), a_high.clamp(0, most)]
            }
            Divide => return None,
        };
        let bounds = [*corners.iter().min()?, *corners.iter().max()?];
        bounds.iter().all(|&end| i64::try_from(end).is_ok()).then_some(bounds)
    }

    /// The least and the greatest value that an integer can have.
    pub(super) fn bounds_of(&self, value: Expr) -> Option<[i128; 2]> {
        const MOST_LOOKED_THROUGH: usize = 6;
        self.bounds_within(value, MOST_LOOKED_THROUGH)
    }

    fn bounds_within(&self, value: Expr, levels: usize) -> Option<[i128; 2]> {
        let program = &*self.build.program;
        let of_kind = match program.ty(value).kind {
            Kind::Int => [i32::MIN.into(), i32::MAX.into()],
            Kind::Long => [i64::MIN.into(), i64::MAX.into()],
            _ => return None,
        };
        let inner = |inner| self.bounds_within(inner, levels.checked_sub(1)?);
        let known = match program.node(value) {
            _ if let Some(&bounds) = self.bounds.get(&value) => Some(bounds),
            // Null is taken for 0.
            Node::Constant(known) => Some([known.get().order_key(0).unwrap_or(0).into(); 2]),
            Node::Apply(Op::Length, _) => Some([0, i32::MAX.into()]),
            Node::Apply(Op::Convert | Op::Require | Op::Assume, operand) => inner(operand[0]),
            Node::Let(items) => inner(items[items.len() - 1]),
            &Node::If([_, a, b]) => {
                inner(a).zip(inner(b)).map(|(a, b)| [a[0].min(b[0]), a[1].max(b[1])])
            }
            _ => None,
        };
        Some(known.unwrap_or(of_kind))
    }

    /// The quotient of an integer and a constant, cut towards zero.
    pub(super) fn quotient(&mut self, value: Expr, divisor: i64) -> Expr {
        let [low, high] = self.bounds_of(value).expect("it is an integer");
        let operands = [value, self.integer(divisor)].map(|it| self.build.coerce(it, &Kind::Long));
        let result = self.build.program.apply(Op::Arithmetic(Divide), &operands, Kind::Long);
        self.bounds.insert(result, [low, high].map(|end| end / i128::from(divisor)));
        result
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

    /// `result`, which mentions `shared` more than once. A constant stays one.
    pub(super) fn sharing(&mut self, shared: &[Expr], result: Expr) -> Expr {
        match self.build.program.value(result) {
            Some(_) => result,
            None => self.build.program.sharing(shared, result),
        }
    }
}
