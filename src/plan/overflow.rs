//! Tests of the event alone that rule out overflow on every row at once.
//!
//! A calculation over event and row is repeated on the extremes of each column. If those do not
//! overflow, nothing between them does.

use rowmatch_ir::functions::{digit_count, digits};
use rowmatch_ir::{Arithmetic, Comparison, Expr, Kind, Node, Op, Value};

use super::Planner;

/// A larger calculation is simply tried on each row.
const MOST_STEPS: usize = 400;
/// The digits that a decimal holds, and the fraction digits that a quotient adds.
const DECIMAL_DIGITS: i32 = 38;
const QUOTIENT_DIGITS: i32 = 19;

/// How plans show the test of a calculation that has no source text.
const GUARD: &str = "a calculation might overflow";

impl Planner<'_> {
    /// A test of the event that is true, at least, if `expr` overflows on some row.
    pub(super) fn might_overflow(&mut self, expr: Expr) -> Expr {
        let mut steps = Vec::new();
        let test = match self.program.ty(expr).kind {
            Kind::Decimal => self.digits(expr, &mut steps).map(|digits| {
                let most = self.int(DECIMAL_DIGITS);
                self.program.compare(Comparison::Greater, digits, most)
            }),
            _ => self.extremes(expr, &mut steps).map(|[low, _]| {
                let all = self.program.sharing(&steps, low);
                let fails = self.program.fails(all);
                let wording = self
                    .program
                    .source(expr)
                    .map_or(GUARD.into(), |text| format!("`{text}` might overflow"));
                self.program.locate(fails, &wording.as_str().into(), 0..wording.len());
                fails
            }),
        };
        match test {
            Some(test) => self.program.recover(test, Value::Bool(true)),
            None => self.program.bool(true),
        }
    }

    /// Bounds on an integer over all rows. `steps` gets everything that they compute, in order.
    fn extremes(&mut self, expr: Expr, steps: &mut Vec<Expr>) -> Option<[Expr; 2]> {
        let kind = self.program.ty(expr).kind.clone();
        let candidates = match self.program.node(expr).clone() {
            _ if steps.len() > MOST_STEPS => return None,
            _ if self.program.reads(expr).only_input() => vec![self.program.require(expr)],
            _ if self.program.reads(expr).only_row() => {
                let column = self.columns.get(&self.program, expr)?;
                let values = column.values().flatten().filter(|value| !value.is_null());
                let key = |value: &Value<'_>| value.order_key(0);
                let ends = [values.clone().min_by_key(key)?, values.max_by_key(key)?];
                ends.map(|end| self.program.constant(end, kind.clone())).into()
            }
            Node::Let(items) => return self.extremes(items[items.len() - 1], steps),
            Node::Apply(Op::Require | Op::Assume | Op::Convert, operand) => {
                self.extremes(operand[0], steps)?.map(|end| self.program.convert(end, &kind)).into()
            }
            Node::If([_, a, b]) => [self.extremes(a, steps)?, self.extremes(b, steps)?].concat(),
            Node::Apply(Op::Abs, operand) => {
                let ends = self.extremes(operand[0], steps)?;
                let [a, b] = ends.map(|end| self.program.apply(Op::Abs, &[end], kind.clone()));
                vec![self.program.constant(Value::zero(&kind), kind.clone()), a, b]
            }
            Node::Apply(Op::Arithmetic(op), operands) => {
                let (a, b) =
                    (self.extremes(operands[0], steps)?, self.extremes(operands[1], steps)?);
                let pairs = if let Arithmetic::Divide | Arithmetic::Remainder = op {
                    // Dividing an integer never moves it away from zero.
                    let signs = [self.int(1), self.int(-1)];
                    (Arithmetic::Multiply, signs.map(|sign| self.program.convert(sign, &kind)))
                } else {
                    (op, b)
                };
                let corners = a.into_iter().flat_map(|a| pairs.1.map(|b| [a, b]));
                let apply = |pair: [Expr; 2]| {
                    self.program.apply(Op::Arithmetic(pairs.0), &pair, kind.clone())
                };
                corners.map(apply).collect()
            }
            _ => return None,
        };
        steps.extend(&candidates);
        Some([Comparison::Less, Comparison::Greater].map(|beats| {
            let better = |best: Expr, next: Expr| {
                if best == next {
                    return best;
                }
                let test = self.program.compare(beats, next, best);
                let best = self.program.choose(test, next, best);
                steps.push(best);
                best
            };
            candidates.iter().copied().reduce(better).expect("there is a candidate")
        }))
    }

    /// A bound on the digits that a decimal needs, before and after its point together.
    fn digits(&mut self, expr: Expr, steps: &mut Vec<Expr>) -> Option<Expr> {
        steps.push(expr);
        let (operands, extra) = match self.program.node(expr).clone() {
            _ if steps.len() > MOST_STEPS => return None,
            _ if self.program.reads(expr).only_row() => {
                let column = self.columns.get(&self.program, expr)?;
                return Some(self.int(column.values().flatten().map(digits).max()?));
            }
            _ if self.program.reads(expr).only_input() => {
                return Some(self.program.apply(digit_count(), &[expr], Kind::Int));
            }
            Node::Let(items) => return self.digits(items[items.len() - 1], steps),
            Node::Apply(Op::Require | Op::Assume | Op::Abs, operand) => {
                return self.digits(operand[0], steps);
            }
            Node::Apply(Op::Convert, whole) if let Some(ends) = self.program.bounds(whole[0]) => {
                return Some(
                    self.int(ends.map(|end| digits(Value::Decimal(end.into()))).into_iter().max()?),
                );
            }
            Node::Apply(Op::Round(_), sides)
                if let Some(Value::Int(scale)) = self.program.value(sides[1]) =>
            {
                (vec![sides[0]], scale.saturating_abs().min(DECIMAL_DIGITS) + 1)
            }
            Node::If([_, a, b]) => (vec![a, b], 0),
            Node::Apply(Op::Arithmetic(op) | Op::Decimal128(op), sides) => {
                (sides.into(), if op == Arithmetic::Divide { QUOTIENT_DIGITS } else { 1 })
            }
            _ => return None,
        };
        operands.into_iter().try_fold(self.int(extra), |sum, operand| {
            let more = self.digits(operand, steps)?;
            Some(self.program.apply(Op::Arithmetic(Arithmetic::Add), &[sum, more], Kind::Int))
        })
    }

    fn int(&mut self, value: i32) -> Expr {
        self.program.constant(Value::Int(value), Kind::Int)
    }
}
