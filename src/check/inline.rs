//! Calls that some kinds of argument reduce to plain IR, which cannot fail and has a vector form.

use rowmatch_ir::functions::{Definition, Shape, definitions, rounding_mode};
use rowmatch_ir::{Arithmetic, Comparison, Expr, Kind, Network, Op};

use super::builder::Builder;

impl Builder<'_> {
    /// What a call of `definition` comes to for these converted operands, if that is simpler.
    pub(super) fn inlined(&mut self, definition: &Definition, operands: &[Expr]) -> Option<Expr> {
        if let ("inNetwork", &[address, network]) = (&*definition.spel, operands) {
            // A constant that is no network stays a call, which reports it.
            let is_valid = self.text_of(network).is_none_or(|it| it.parse::<Network>().is_ok());
            return is_valid.then(|| self.in_network(address, network));
        }
        if let Some(rounded) = self.rounded(definition, operands) {
            return Some(rounded);
        }
        let &[number] = operands else { return None };
        let name = definition.spel.rsplit('.').next().filter(|_| !definition.is_host())?;
        Some(match (name, self.kind(number)) {
            ("negate", Kind::Double) => {
                let minus_one = self.program.constant((-1.0).into(), Kind::Double);
                let times = Op::Arithmetic(Arithmetic::Multiply);
                self.program.apply(times, &[number, minus_one], Kind::Double)
            }
            // Only integers overflow, so the method of a decimal serves.
            ("negate", Kind::Decimal) => {
                let is_method = |method: &&Definition| {
                    method.spel == name && method.result == Shape::Exactly(Kind::Decimal)
                };
                let op = definitions().iter().find(is_method)?.op();
                self.program.apply(op, operands, Kind::Decimal)
            }
            ("intValue", Kind::Int) => number,
            ("longValue", Kind::Int | Kind::Long) => self.coerce(number, &Kind::Long),
            ("doubleValue", Kind::Int | Kind::Long | Kind::Double) => {
                self.coerce(number, &Kind::Double)
            }
            _ => return None,
        })
    }

    /// Two comparisons, which an index can decide.
    fn in_network(&mut self, address: Expr, network: Expr) -> Expr {
        let ends = [
            ("first address", Comparison::GreaterOrEqual),
            ("last address", Comparison::LessOrEqual),
        ];
        let tests = ends.map(|(end, comparison)| {
            let end = self.internal(end, &[network], Kind::Ip);
            self.program.compare(comparison, address, end)
        });
        self.program.all(tests)
    }

    /// A decimal's `setScale` with a known mode.
    fn rounded(&mut self, definition: &Definition, operands: &[Expr]) -> Option<Expr> {
        let ("setScale", &[number, scale, mode]) = (&*definition.spel, operands) else {
            return None;
        };
        let how = rounding_mode(self.program.value(mode)?);
        Some(self.program.apply(Op::Round(how), &[number, scale], Kind::Decimal))
    }
}
