//! Prefix, infix and conditional operators.

use rowmatch_grammar::spel::{Binary, Id, Syntax, Unary};
use rowmatch_ir::{Arithmetic, Comparison, Expr, Kind, Loop, Node, Op, Relation, Value};

use super::{Checker, Role, advice};
use crate::check::builder::Built;
use crate::check::kinds::{self, described};
use crate::check::means_any;
use crate::check::mismatch::Mismatch;

impl Checker<'_> {
    pub(super) fn junction(&mut self, is_and: bool, items: &[Id]) -> Option<Expr> {
        let role = if is_and { "each side of `and`" } else { "each side of `or`" };
        let mut tests = Vec::with_capacity(items.len());
        for &item in items {
            tests.extend(self.bool(item, role));
        }
        (tests.len() == items.len()).then(|| self.build.program.junction(is_and, tests))
    }

    pub(super) fn ternary(&mut self, id: Id, [test, then, otherwise]: [Id; 3]) -> Option<Expr> {
        let test = self.bool(test, "the test before `?`");
        let (then, otherwise) = (self.check(then), self.check(otherwise));
        let test_or_any = test.unwrap_or_else(|| self.build.program.bool(true));
        let choice = self.build.choose(test_or_any, then?, otherwise?);
        self.placed(id, choice).filter(|_| test.is_some())
    }

    pub(super) fn unary(&mut self, id: Id, operator: Unary, operand: Id) -> Option<Expr> {
        if operator == Unary::Not {
            let test = self.bool(operand, "what follows `not`")?;
            return Some(self.build.program.not(test));
        }
        let number = self.check(operand)?;
        let signed = self.signed(operator, number);
        self.placed(id, signed)
    }

    fn signed(&mut self, operator: Unary, number: Expr) -> Built {
        let kind = self.build.kind(number);
        if kinds::rank(&kind).is_none() {
            let message = format!("a sign needs a number, but this is {}", described(&kind));
            return Err(Mismatch::new(message).or_help(advice::to_calculate(&kind, &kind)));
        }
        match (operator, kind) {
            (Unary::Minus, Kind::Decimal) => self.builtin("negate", &[number]),
            (Unary::Minus, _) => {
                let zero = self.build.program.constant(Value::Int(0), Kind::Int);
                self.build.arithmetic(Arithmetic::Subtract, zero, number)
            }
            _ => Ok(self.build.program.require(number)),
        }
    }

    pub(super) fn binary(
        &mut self,
        id: Id,
        operator: Binary,
        [left, right]: [Id; 2],
    ) -> Option<Expr> {
        let role = match operator {
            Binary::Compare(_) | Binary::Between => Role::ValueAlone,
            _ => Role::Typed,
        };
        let a = self.check_as(left, role);
        let result = match (operator, self.tree.syntax(right)) {
            // Each bound is compared on its own, so the two need no common type.
            (Binary::Between, Syntax::List(bounds)) => {
                let bounds: Vec<_> = bounds.iter().map(|&id| self.check_as(id, role)).collect();
                let bounds = bounds.into_iter().collect::<Option<Vec<_>>>()?;
                self.between(a?, &bounds)
            }
            _ => {
                let b = self.check_as(right, role)?;
                self.operation(operator, a?, b)
            }
        };
        self.placed(id, result)
    }

    fn operation(&mut self, operator: Binary, a: Expr, b: Expr) -> Built {
        let (left, right) = (self.build.kind(a), self.build.kind(b));
        let arithmetic = match operator {
            Binary::Elvis => return self.elvis(a, b),
            Binary::Matches => return self.matches(a, b),
            Binary::Between => return self.between_elements(a, b),
            Binary::Add if left == Kind::String || right == Kind::String => {
                return Ok(self.build.concatenate(&[a, b]));
            }
            Binary::Add => self.build.arithmetic(Arithmetic::Add, a, b),
            Binary::Subtract => self.build.arithmetic(Arithmetic::Subtract, a, b),
            Binary::Multiply => self.build.arithmetic(Arithmetic::Multiply, a, b),
            Binary::Divide => self.build.arithmetic(Arithmetic::Divide, a, b),
            Binary::Remainder => self.build.arithmetic(Arithmetic::Remainder, a, b),
            Binary::Power => self.power(a, b),
            Binary::Compare(comparison) => return self.compare(comparison, a, b),
        };
        arithmetic.map_err(|mismatch| mismatch.or_help(advice::to_calculate(&left, &right)))
    }

    fn compare(&mut self, comparison: Comparison, a: Expr, b: Expr) -> Built {
        if let Some([a, b]) = self.compared_with_zero(a, b) {
            return self.build.compare_totally(comparison, a, b);
        }
        if let Some([b, a]) = self.compared_with_zero(b, a) {
            return self.build.compare_totally(comparison, a, b);
        }
        if let Some(test) = self
            .search_for_null(comparison, a, b)
            .or_else(|| self.search_for_null(comparison, b, a))
        {
            return Ok(test);
        }
        let test = self.build.compare(comparison, a, b);
        test.map_err(|mismatch| self.advise_comparing(mismatch, a, b))
    }

    /// `a` and `b`, if this is `a.compareTo(b)` and `0`. Comparing them directly can be indexed.
    fn compared_with_zero(&self, call: Expr, zero: Expr) -> Option<[Expr; 2]> {
        let program = &self.build.program;
        match (program.node(call), program.value(zero)?) {
            (Node::Apply(Op::Call(function), operands), Value::Int(0))
                if function.name() == "compareTo"
                    && kinds::is_ordered(&program.ty(operands[0]).kind) =>
            {
                Some([operands[0], operands[1]])
            }
            _ => None,
        }
    }

    /// `list.^[#this == x] != null` as `list.contains(x)`, which can be indexed.
    fn search_for_null(
        &mut self,
        comparison: Comparison,
        search: Expr,
        null: Expr,
    ) -> Option<Expr> {
        let program = &mut *self.build.program;
        let &Node::Each { action: Loop::First | Loop::Last, level, operands: [list, test] } =
            program.node(search)
        else {
            return None;
        };
        let Node::Apply(Op::Compare(Comparison::Equal), sides) = program.node(test) else {
            return None;
        };
        let element = sides.iter().position(|&side| *program.node(side) == Node::Element(level))?;
        let wanted = sides[1 - element];
        // `contains` evaluates its argument even for an empty list, and finds NaN.
        let is_same = matches!(comparison, Comparison::Equal | Comparison::NotEqual)
            && program.value(null)?.is_null()
            && program.reads(wanted).element.is_none()
            && !program.can_fail(wanted)
            && *program.ty(wanted).kind.plain() != Kind::Double;
        if !is_same {
            return None;
        }
        let may_find_null = program.ty(sides[element]).nullable;
        let has = program.apply(Op::Relate(Relation::HasElement), &[list, wanted], Kind::Bool);
        let is_null = if may_find_null { program.is_null(wanted) } else { program.bool(false) };
        let is_present = program.not(is_null);
        let mut found = program.all([has, is_present]);
        if found != has {
            found = program.sharing(&[wanted], found);
        }
        Some(if comparison == Comparison::Equal { program.not(found) } else { found })
    }

    fn advise_comparing(&self, mismatch: Mismatch, a: Expr, b: Expr) -> Mismatch {
        let mut sides = [a, b].into_iter().filter_map(|side| self.build.text_of(side));
        if sides.any(|text| text.is_empty() || means_any(text)) {
            let help = "only a string can be this text; for any value, leave the cell empty and test `== null`";
            return mismatch.replacing_help(help);
        }
        mismatch.or_help(advice::to_compare(&self.build.kind(a), &self.build.kind(b)))
    }

    fn elvis(&mut self, value: Expr, default: Expr) -> Built {
        let mut tests = vec![self.build.program.is_null(value)];
        if self.build.kind(value) == Kind::String {
            let empty = self.build.string("");
            tests.push(self.build.program.compare(Comparison::Equal, value, empty));
        }
        let is_missing = self.build.program.any(tests);
        let is_present = self.build.program.not(is_missing);
        let choice = self.build.choose(is_present, value, default)?;
        Ok(self.build.program.sharing(&[value], choice))
    }

    fn matches(&mut self, text: Expr, pattern: Expr) -> Built {
        let kinds = [text, pattern].map(|side| self.build.kind(side));
        if let Some(kind) = kinds.iter().find(|kind| !matches!(kind, Kind::String | Kind::Nothing))
        {
            let message = format!("`matches` needs two strings, but has {}", described(kind));
            return Err(Mismatch::new(message).with_help("add `.toString` to test a value's text"));
        }
        self.builtin("matches", &[text, pattern])
    }

    fn between(&mut self, value: Expr, bounds: &[Expr]) -> Built {
        let &[low, high] = bounds else { return Err(advice::not_two_bounds()) };
        let tests = self.bound_tests(value, low, high)?;
        let within = self.build.program.all(tests);
        Ok(self.build.program.sharing(&[value, low, high], within))
    }

    /// `value >= low` and `value <= high`.
    pub(super) fn bound_tests(
        &mut self,
        value: Expr,
        low: Expr,
        high: Expr,
    ) -> Result<[Expr; 2], Mismatch> {
        let mut test = |comparison, bound| {
            let test = self.build.compare_totally(comparison, value, bound);
            test.map_err(|mismatch| self.advise_comparing(mismatch, value, bound))
        };
        Ok([test(Comparison::GreaterOrEqual, low)?, test(Comparison::LessOrEqual, high)?])
    }

    fn between_elements(&mut self, value: Expr, list: Expr) -> Built {
        let Kind::List(_) = self.build.kind(list) else { return Err(advice::not_two_bounds()) };
        let pair = self.builtin("two bounds", &[list])?;
        let [first, second] =
            [0, 1].map(|at| self.build.program.constant(Value::Int(at), Kind::Int));
        let bounds = [self.builtin("get", &[pair, first])?, self.builtin("get", &[pair, second])?];
        let within = self.between(value, &bounds)?;
        Ok(self.build.program.sharing(&[value, pair], within))
    }

    fn power(&mut self, base: Expr, exponent: Expr) -> Built {
        let wider = self.build.number_kind("^", base, exponent)?;
        let kinds = match [base, exponent].map(|operand| self.build.kind(operand)) {
            [Kind::Decimal, _] => [Kind::Decimal, Kind::Int],
            kinds if kinds.iter().any(|kind| *kind.plain() == Kind::Double) => {
                [Kind::Double, Kind::Double]
            }
            [_, Kind::Decimal] => [Kind::Long, Kind::Decimal],
            _ => [wider.clone(), wider.clone()],
        };
        let operands = [self.build.coerce(base, &kinds[0]), self.build.coerce(exponent, &kinds[1])];
        let power = self.builtin("to the power", &operands)?;
        // A power of ints is an int in SpEL if it fits. Only of a constant is that known here.
        Ok(match self.build.program.value(power) {
            Some(Value::Long(exact)) if wider == Kind::Int && i32::try_from(exact).is_ok() => {
                self.build.coerce(power, &Kind::Int)
            }
            _ => power,
        })
    }
}
