//! The least and the greatest value of each integer, which show that a calculation cannot fail.

use super::{Expr, Loop, Node, Program};
use crate::{Arithmetic, Kind, Op};

impl Program {
    /// The least and the greatest value that `expr` can have, if it is an integer. Null counts as 0.
    pub fn bounds(&self, expr: Expr) -> Option<[i64; 2]> {
        self.entry(expr).bounds
    }

    /// The bounds of a calculation with two integers, if it is sure to fit a long.
    pub fn bounds_of_result(&self, op: Arithmetic, a: Expr, b: Expr) -> Option<[i64; 2]> {
        let [a, b] = [self.bounds(a)?, self.bounds(b)?].map(|ends| ends.map(i128::from));
        let largest = |ends: [i128; 2]| ends[0].abs().max(ends[1].abs());
        let corners = match op {
            Arithmetic::Add => [a[0] + b[0], a[1] + b[1], 0, 0],
            Arithmetic::Subtract => [a[0] - b[1], a[1] - b[0], 0, 0],
            Arithmetic::Multiply => [a[0] * b[0], a[0] * b[1], a[1] * b[0], a[1] * b[1]],
            Arithmetic::Divide if b[0] > 0 => [a[0] / b[0], a[1] / b[0], 0, 0],
            Arithmetic::Divide => [-largest(a), largest(a), 0, 0],
            Arithmetic::Remainder => {
                let most = (largest(b) - 1).max(0);
                [a[0].clamp(-most, 0), a[1].clamp(0, most), 0, 0]
            }
        };
        let [low, high] = [corners.into_iter().min()?, corners.into_iter().max()?];
        Some([low.try_into().ok()?, high.try_into().ok()?])
    }

    /// The bounds of the sum of an integer over a list, if that is sure to fit a long.
    pub fn bounds_of_sum(&self, addend: Expr) -> Option<[i64; 2]> {
        let ([low, high], most) = (self.bounds(addend)?, i32::MAX.into());
        Some([low.min(0).checked_mul(most)?, high.max(0).checked_mul(most)?])
    }

    /// Whether `op` is a calculation with integers that is sure to have a result of `kind`.
    pub fn is_safe(&self, op: &Op, operands: &[Expr], kind: &Kind) -> bool {
        let &Op::Arithmetic(op) = op else {
            let ends = || self.bounds(operands[0]).zip(of_kind(kind));
            return *op == Op::Abs && ends().is_some_and(|([low, _], [least, _])| low > least);
        };
        let divides = matches!(op, Arithmetic::Divide | Arithmetic::Remainder);
        let has_divisor = self.bounds(operands[1]).is_some_and(|[low, _]| low > 0);
        let result = self.bounds_of_result(op, operands[0], operands[1]);
        let fits = result.zip(of_kind(kind)).is_some_and(|(own, all)| within(own, all) == own);
        fits && (!divides || has_divisor)
    }

    pub(super) fn bounds_of(&self, node: &Node, kind: &Kind) -> Option<[i64; 2]> {
        let all = of_kind(kind)?;
        let own = match *node {
            Node::Constant(ref known) => Some([known.get().order_key(0).unwrap_or(0); 2]),
            Node::Apply(Op::Length, _) => Some([0, i32::MAX.into()]),
            Node::Apply(Op::Convert | Op::Require | Op::Assume, ref inner) => self.bounds(inner[0]),
            Node::Apply(Op::Arithmetic(op), ref sides) => {
                self.bounds_of_result(op, sides[0], sides[1])
            }
            Node::Apply(Op::Abs, ref inner) => self
                .bounds(inner[0])
                .map(|[low, high]| [0, low.saturating_abs().max(high.saturating_abs())]),
            Node::Let(ref items) => self.bounds(items[items.len() - 1]),
            Node::Named(_, value) => self.bounds(value),
            Node::If([_, a, b]) => {
                self.bounds(a).zip(self.bounds(b)).map(|(a, b)| [a[0].min(b[0]), a[1].max(b[1])])
            }
            Node::Each { action: Loop::Sum, operands: [_, addend], .. } => {
                self.bounds_of_sum(addend)
            }
            _ => None,
        };
        Some(own.map_or(all, |own| within(own, all)))
    }
}

fn of_kind(kind: &Kind) -> Option<[i64; 2]> {
    match kind {
        Kind::Int => Some([i32::MIN.into(), i32::MAX.into()]),
        Kind::Long => Some([i64::MIN, i64::MAX]),
        _ => None,
    }
}

fn within(ends: [i64; 2], [least, greatest]: [i64; 2]) -> [i64; 2] {
    ends.map(|end| end.clamp(least, greatest))
}
