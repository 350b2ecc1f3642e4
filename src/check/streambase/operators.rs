//! Prefix, infix and conditional operators.

use rowmatch_grammar::Id;
use rowmatch_grammar::streambase::{Binary, Unary};
use rowmatch_ir::{Arithmetic, Comparison, Expr, Kind, Op, Relation, Value};

use super::{Checked, Checker, advice};
use crate::check::builder::Built;
use crate::check::kinds::{common_kind, described, is_spelt};
use crate::check::mismatch::Mismatch;
use crate::check::term::{Guards, Term};
use crate::formats::{Notation, day_alone};

impl Checker<'_> {
    pub(super) fn junction(&mut self, is_and: bool, ids: &[Id], items: Vec<Term>) -> Checked {
        let role = if is_and { "each side of `and`" } else { "each side of `or`" };
        let items = items.into_iter().zip(ids).map(|(item, &id)| self.bool(item, id, role));
        Ok(Term::Junction(is_and, items.collect::<Checked<_>>()?))
    }

    /// A null condition gives null, and not the `else` branch.
    pub(super) fn choice(&mut self, id: Id, [condition, then, otherwise]: [Term; 3]) -> Checked {
        let condition = self.bool(condition, id, "the test of `if`")?;
        let mut guards = Guards::default();
        let condition = Term::Plain(guards.pass(condition, self.build.program));
        let condition = condition.is(true, self.build.program);
        if self.kind(&then) == Kind::Bool && self.kind(&otherwise) == Kind::Bool {
            return Ok(guards.around(Term::Choice(condition, [then, otherwise].into())));
        }
        let [then, otherwise] = [then, otherwise].map(|branch| branch.value(self.build.program));
        Ok(guards.around(self.build.choose(condition, then, otherwise)?))
    }

    pub(super) fn unary(&mut self, operator: Unary, id: Id, [operand]: [Term; 1]) -> Checked {
        let kind = self.kind(&operand);
        match operator {
            Unary::Not => Ok(Term::Not(self.bool(operand, id, advice::NEGATED)?.into())),
            _ if !kind.is_number() && kind != Kind::Duration => Err(Mismatch::new(format!(
                "a sign needs a number, but this is {}",
                described(&kind)
            ))),
            Unary::Plus => Ok(operand),
            Unary::Minus => {
                let minus_one = self.build.program.constant(Value::Int(-1), Kind::Int);
                self.binary(Binary::Multiply, [operand, minus_one.into()])
            }
        }
    }

    pub(super) fn binary(&mut self, operator: Binary, operands: [Term; 2]) -> Checked {
        let mut guards = Guards::default();
        let [a, b] = operands.map(|operand| guards.pass(operand, self.build.program));
        let result = match operator {
            Binary::In => return Ok(guards.around(self.membership(a, b)?)),
            Binary::Compare(comparison) => self.compare(comparison, a, b),
            Binary::Add => self.calculate(Arithmetic::Add, a, b),
            Binary::Subtract => self.calculate(Arithmetic::Subtract, a, b),
            Binary::Multiply => self.calculate(Arithmetic::Multiply, a, b),
            Binary::Divide => self.calculate(Arithmetic::Divide, a, b),
            Binary::Remainder => self.calculate(Arithmetic::Remainder, a, b),
        };
        Ok(guards.around(result?))
    }

    fn compare(&mut self, comparison: Comparison, a: Expr, b: Expr) -> Built {
        self.whole_day(&self.build.kind(a), comparison, b)?;
        self.whole_day(&self.build.kind(b), comparison.swapped(), a)?;
        let (a, b) = (self.read_as(a, &self.build.kind(b))?, self.read_as(b, &self.build.kind(a))?);
        let help = advice::to_compare(&self.build.kind(a), &self.build.kind(b));
        self.build.compare(comparison, a, b).map_err(|mismatch| mismatch.or_help(help))
    }

    fn calculate(&mut self, operator: Arithmetic, mut a: Expr, b: Expr) -> Built {
        let kinds = [a, b].map(|operand| self.build.kind(operand));
        match common_kind(&kinds[0], &kinds[1]) {
            Some(kind) if kind.is_number() => {
                if operator == Arithmetic::Divide && kind.is_integer() {
                    a = self.build.demand(a, &Kind::Double.into());
                }
                let result = self.build.arithmetic(operator, a, b)?;
                let is_checked = self.is_action
                    && matches!(operator, Arithmetic::Divide | Arithmetic::Remainder)
                    && self.build.kind(result) == Kind::Double;
                if is_checked { self.failing_on_zero(b, result) } else { Ok(result) }
            }
            // Otherwise a constant string would be read as a time, which hides a mistake.
            None if kinds.contains(&Kind::String) => Err(advice::not_calculable(operator, &kinds)),
            _ => self
                .builtin(operator.symbol(), &[a, b])
                .unwrap_or_else(|| Err(advice::not_calculable(operator, &kinds))),
        }
    }

    /// The double `result` of a division, or a failure if `divisor` is zero.
    fn failing_on_zero(&mut self, divisor: Expr, result: Expr) -> Built {
        let zero = self.build.program.constant(Value::Int(0), Kind::Int);
        let is_zero = self.build.compare(Comparison::Equal, divisor, zero)?;
        if self.build.program.value(is_zero) == Some(false.into()) {
            return Ok(result);
        }
        // An integer remainder fails without a run-time function, which an object file would have
        // to link. It is made from `result` so that the error quotes this division and no other.
        let integer = self.build.program.order_key(result, 0);
        let failure = self.build.arithmetic(Arithmetic::Remainder, integer, zero)?;
        let checked = self.build.choose(is_zero, failure, result)?;
        Ok(self.build.program.sharing(&[divisor, result], checked))
    }

    /// `value >= low and value <= high`, so a null bound matters only if the other is met.
    pub(super) fn between(&mut self, [value, low, high]: [Term; 3]) -> Checked {
        let mut guards = Guards::default();
        let value = guards.pass(value, self.build.program);
        let mut tests = Vec::new();
        for (comparison, bound) in
            [(Comparison::GreaterOrEqual, low), (Comparison::LessOrEqual, high)]
        {
            let mut guards = Guards::default();
            let bound = guards.pass(bound, self.build.program);
            tests.push(guards.around(self.compare(comparison, value, bound)?));
        }
        Ok(guards.around(Term::Shared(vec![value], Term::Junction(true, tests).into())))
    }

    /// A chain of `==` and `or` in effect: a value that is not found is null if an element is.
    fn membership(&mut self, value: Expr, list: Expr) -> Checked {
        let (kind, list) = (self.build.kind(value), self.times_in(list, &self.build.kind(value))?);
        let Kind::List(element) = self.build.kind(list) else {
            let message =
                format!("`in` needs a list, but has {}", described(&self.build.kind(list)));
            return Err(Mismatch::new(message).with_help("write it like `x in [1, 2]`"));
        };
        let common = common_kind(&kind, &element.kind).ok_or_else(|| {
            let (value, element_kind) = (described(&kind), &element.kind);
            Mismatch::new(format!("cannot look for {value} in a list of {element_kind}"))
                .or_help(advice::to_compare(&kind, element_kind))
        })?;
        let value = self.build.coerce(value, &common);
        let elements = Kind::list(rowmatch_ir::Type { kind: common, nullable: element.nullable });
        let list = self.build.demand(list, &elements.into());
        let (null, program) = (self.build.null(), &mut *self.build.program);
        let null = program.convert(null, &program.ty(value).kind.clone());
        let [found, has_null] = [value, null].map(|sought| {
            program.apply(Op::Relate(Relation::HasElement), &[list, sought], Kind::Bool)
        });
        if !element.nullable {
            return Ok(found.into());
        }
        let (unknown, no) = (program.constant(Value::Null, Kind::Bool), program.bool(false));
        let otherwise = Term::Choice(has_null, [unknown.into(), no.into()].into());
        Ok(Term::Shared(vec![list], Term::Junction(false, vec![found.into(), otherwise]).into()))
    }

    /// Refuses a date alone as the `bound` of an instant, unless the day and its midnight agree.
    fn whole_day(&self, kind: &Kind, comparison: Comparison, bound: Expr) -> Checked<()> {
        if *kind == Kind::Instant
            && !matches!(comparison, Comparison::GreaterOrEqual | Comparison::Less)
            && let Some(text) = self.build.text_of(bound)
            && let Some(day) = day_alone(text, &Notation::default())
            && let Some(next) = day.succ_opt()
        {
            return Err(advice::day_or_midnight(day, next));
        }
        Ok(())
    }

    /// A constant string read as a time, if `kind` is one. An instant is read as `timestamp` does.
    fn read_as(&mut self, expr: Expr, kind: &Kind) -> Built {
        if *kind != Kind::Instant || self.build.text_of(expr).is_none() {
            return self.build.read_as(expr, kind);
        }
        let instant = self.builtin("timestamp", &[expr]).expect("`timestamp` takes a string")?;
        self.build.certain_fault(instant)?;
        Ok(instant)
    }

    /// A constant list of strings, read as times if `kind` is one.
    fn times_in(&mut self, list: Expr, kind: &Kind) -> Built {
        let texts: Option<Vec<String>> = match self.build.program.value(list) {
            Some(Value::List(items)) if is_spelt(kind) => {
                let text = |item: &Value<'_>| {
                    if let Value::String(text) = item { Some(text.to_string()) } else { None }
                };
                items.iter().map(text).collect()
            }
            _ => None,
        };
        let Some(texts) = texts else { return Ok(list) };
        let mut times = Vec::new();
        for text in texts {
            let text = self.build.string(&text);
            self.whole_day(kind, Comparison::Equal, text)?;
            times.push(self.read_as(text, kind)?);
        }
        self.build.list(&times)
    }
}
