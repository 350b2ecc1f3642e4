//! Calculations that meet a decimal.
//!
//! `0.1` and `1 / 3` are doubles, so `3 * 0.1` would widen to the decimal 0.30000000000000004.
//! Where such a calculation meets a decimal and reads no double, it is built again in decimals.

use rowmatch_grammar::streambase::{Binary, Syntax};
use rowmatch_grammar::{Branch, Id};
use rowmatch_ir::{Decimal, Expr, Kind, Op, Rounding};

use super::Checker;
use crate::check::term::{Guards, Term};

/// The functions that take decimals as they take doubles.
const FUNCTIONS: [&str; 8] = ["abs", "ceil", "coalesce", "decimal", "floor", "max", "min", "round"];

impl Checker<'_> {
    /// Makes the operands of a node exact if they meet a decimal there. Otherwise keeps them, in
    /// case its result meets one later.
    pub(super) fn reconcile(&mut self, id: Id, operands: &mut [Term]) {
        let syntax = self.tree.syntax(id);
        let is_cast = match syntax {
            Syntax::Call(name, arguments)
                if let Some(parameters) = self.scope.own_functions.parameters(&name.text) =>
            {
                for ((argument, operand), to) in arguments.iter().zip(operands).zip(parameters) {
                    if to.ty.kind == Kind::Decimal
                        && let Some(exact) = self.in_decimals(argument.value, operand)
                    {
                        *operand = exact;
                    }
                }
                return;
            }
            Syntax::Call(name, _)
                if FUNCTIONS.contains(&&*name.text)
                    && self.scope.function(&name.text).is_none() =>
            {
                name.text == "decimal"
            }
            Syntax::Unary(..)
            | Syntax::Binary(..)
            | Syntax::Between(_)
            | Syntax::If(_)
            | Syntax::List(_) => false,
            _ => return,
        };
        let has = |kind: Kind| operands.iter().any(|operand| self.kind(operand) == kind);
        if is_cast || has(Kind::Decimal) {
            for (child, operand) in syntax.children().zip(&mut *operands) {
                if let Some(exact) = self.in_decimals(child, operand) {
                    *operand = exact;
                }
            }
            if rounding(syntax).is_some() {
                self.calculations.insert(id, operands.to_vec());
            }
        } else if has(Kind::Double) || is_division(syntax) {
            self.calculations.insert(id, operands.to_vec());
        }
    }

    /// The node `id`, which was built as `term`, without doubles. `None` if it reads one.
    pub(super) fn in_decimals(&mut self, id: Id, term: &Term) -> Option<Term> {
        if self.kind(term) != Kind::Double {
            return Some(term.clone());
        }
        let syntax = self.tree.syntax(id);
        if let (Syntax::Literal(_) | Syntax::Name(_), &Term::Plain(expr)) = (syntax, term) {
            return self.as_written(id, expr).map(Term::Plain);
        }
        let mut exact = Vec::new();
        for (child, operand) in syntax.children().zip(self.calculations.remove(&id)?) {
            exact.push(self.in_decimals(child, &operand)?);
        }
        if let Some(how) = rounding(syntax) {
            let mut guards = Guards::default();
            let number = guards.pass(exact.remove(0), self.build.program);
            let number = self.build.demand(number, &Kind::Decimal.into());
            let scale = self.build.program.constant(0.into(), Kind::Int);
            let whole = self.build.program.apply(Op::Round(how), &[number, scale], Kind::Decimal);
            return Some(guards.around(whole));
        }
        if is_division(syntax) && self.kind(&exact[0]).is_integer() {
            let mut guards = Guards::default();
            let dividend = guards.pass(exact.remove(0), self.build.program);
            exact.insert(0, guards.around(self.build.demand(dividend, &Kind::Decimal.into())));
        }
        self.combine(id, exact, false)
    }

    /// A constant double as a decimal. A literal keeps the digits that the double has lost.
    fn as_written(&mut self, id: Id, double: Expr) -> Option<Expr> {
        self.build.program.value(double)?;
        let written = self.source[self.tree.span(id)].trim_matches(['(', ')', ' ']);
        let decimal = match written.parse::<Decimal>() {
            Ok(number) => self.build.program.constant(number.into(), Kind::Decimal),
            Err(_) => self.build.coerce(double, &Kind::Decimal),
        };
        self.build.program.value(decimal).is_some().then_some(decimal)
    }
}

/// How a call of `floor` or `ceil` rounds. On its own, each gives a double.
fn rounding(syntax: &Syntax) -> Option<Rounding> {
    match syntax {
        Syntax::Call(name, _) if name.text == "floor" => Some(Rounding::Floor),
        Syntax::Call(name, _) if name.text == "ceil" => Some(Rounding::Ceiling),
        _ => None,
    }
}

fn is_division(syntax: &Syntax) -> bool {
    matches!(syntax, Syntax::Binary(Binary::Divide, _))
}
