//! Lowers operations: the common ones inline, and all others as a call to their definition.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::I64;
use rowmatch_ir::plan::Extent;
use rowmatch_ir::{Arithmetic, Comparison, Expr, Ip, Kind, MomentUnit, Op, Relation, Type, Value};
use rowmatch_runtime::helper::Helper;
use smallvec::SmallVec;

use super::decimal::{Guarded, Number};
use super::text::Text;
use super::{Lowering, decimal};
use crate::abi::{Held, Merge, VALUE_BYTES};
use crate::emit::Reg;

impl<'e> Lowering<'e> {
    pub(super) fn apply(&mut self, expr: Expr, op: &Op, operands: &[Expr]) -> Held<'e> {
        let arguments: SmallVec<[Held<'e>; 2]> = operands.iter().map(|&it| self.expr(it)).collect();
        match self.inline(expr, op, operands, &arguments) {
            Some(result) => result,
            None => self.call(expr, operands, &arguments),
        }
    }

    /// Whether `op` is a few instructions in a straight line.
    pub(super) fn is_branch_free(&self, op: &Op, operands: &[Expr]) -> bool {
        let kind = self.program.ty(operands[0]).kind.plain();
        match op {
            Op::Not | Op::IsNull | Op::Assume | Op::Length => true,
            Op::Relate(Relation::HasElement) => self.unit.stored.sets.contains_key(&operands[0]),
            Op::Compare(Comparison::Equal | Comparison::NotEqual) if *kind == Kind::String => {
                operands.iter().any(|&operand| self.short_constant(operand).is_some())
            }
            Op::Arithmetic(op) => *op != Arithmetic::Remainder && *kind != Kind::Decimal,
            Op::Compare(_) | Op::OrderKey { .. } | Op::Convert | Op::Abs => {
                !matches!(kind, Kind::String | Kind::Decimal | Kind::List(_) | Kind::Record(_))
            }
            _ => false,
        }
    }

    fn call(&self, expr: Expr, operands: &[Expr], arguments: &[Held<'e>]) -> Held<'e> {
        let (e, ty) = (self.e, self.program.ty(expr));
        let values = e.shared_stack(VALUE_BYTES * operands.len().max(1) as u32);
        for ((position, argument), &operand) in (0..).zip(arguments).zip(operands) {
            argument.write(values + position * VALUE_BYTES, &self.program.ty(operand).kind);
        }
        let number = e.int(self.unit.stored.operation_numbers[&expr].into());
        let succeeded = e.call(Helper::Apply, &[self.workspace, self.rules, number, values]);
        e.jump_unless(succeeded, self.on_failure);
        Held::read(values, ty, self.zeros())
    }

    fn inline(
        &self,
        expr: Expr,
        op: &Op,
        operands: &[Expr],
        arguments: &[Held<'e>],
    ) -> Option<Held<'e>> {
        let (e, ty) = (self.e, self.program.ty(expr));
        if let Op::List | Op::Record = op {
            let len = e.int(arguments.len() as i64);
            let items = self.allocate(len);
            for ((position, argument), &operand) in (0..).zip(arguments).zip(operands) {
                argument.write(items + position * VALUE_BYTES, &self.program.ty(operand).kind);
            }
            return Some(Held::of([items, len]));
        }
        let (first, kind) = (arguments.first()?, self.program.ty(*operands.first()?).kind.plain());
        let keeping_null = |word: Reg<'e>| Held { null: first.null, ..word.into() };
        Some(match (op, kind) {
            (Op::Not, _) => first.word().negated().into(),
            (Op::IsNull, _) => first.null.unwrap_or_else(|| e.bool(false)).into(),
            (Op::Require, _) => {
                first.null.inspect(|&null| e.jump_if(null, self.on_failure));
                Held { null: None, ..first.clone() }
            }
            (Op::Assume, Kind::String | Kind::List(_)) if let Some(null) = first.null => {
                Held::of([
                    null.select(self.zeros(), first.word()),
                    null.negated().select(first.words[1], 0),
                ])
            }
            (Op::Assume, _) => Held { null: None, ..first.clone() },
            (Op::Length, _) => first.words[1].into(),
            (Op::Field(position), _) => {
                Held::read(first.word() + position * VALUE_BYTES, ty, self.zeros())
            }
            (Op::Convert, _) => match (kind, ty.kind.plain()) {
                (Kind::Int | Kind::Long, Kind::Double) => keeping_null(first.word().to_double()),
                (Kind::Int | Kind::Long, Kind::Decimal) => {
                    let words = [e.int(0), first.word(), first.word().shr_signed(63)];
                    Held { null: first.null, ..Held::of(words) }
                }
                (Kind::Double, Kind::Decimal) => return None,
                _ => first.clone(),
            },
            (Op::OrderKey { scale }, _) => keeping_null(order_key(first, kind, *scale)?),
            (Op::Abs, Kind::Double) => e.op(|ins| ins.fabs(first.word().value)).into(),
            (Op::Abs, Kind::Decimal) => self.decimal(operands[0], first).magnitude().held(),
            (Op::Abs, _) => {
                let opposite = self.on_integers(Arithmetic::Subtract, kind, e.int(0), first.word());
                opposite.max(first.word()).into()
            }
            (Op::Arithmetic(op), Kind::Double) => {
                on_doubles(*op, first.word(), arguments[1].word())?.into()
            }
            (Op::Arithmetic(op), Kind::Int | Kind::Long) => {
                self.on_integers(*op, kind, first.word(), arguments[1].word()).into()
            }
            (Op::Arithmetic(_) | Op::Decimal128(_), Kind::Decimal) => {
                let sides = [0, 1].map(|at| self.decimal(operands[at], &arguments[at]));
                self.on_decimals(expr, op, [operands[0], operands[1]], sides)?
            }
            (Op::Round(how), _)
                if let Some(Value::Int(scale)) = self.program.value(operands[1]) =>
            {
                let rounded = decimal::round(self.decimal(operands[0], first), scale, *how)?;
                self.or_call(rounded, expr, operands, arguments)
            }
            (Op::Compare(comparison), _) => {
                let kinds = [kind, self.program.ty(operands[1]).kind.plain()];
                self.compare(*comparison, operands, kinds, [first, &arguments[1]])?.into()
            }
            (Op::Relate(Relation::StartsWith), _) => {
                self.has_affix(Text::of(first), operands[1], Text::of(&arguments[1]), false).into()
            }
            (Op::Relate(Relation::EndsWith), _) => {
                self.has_affix(Text::of(first), operands[1], Text::of(&arguments[1]), true).into()
            }
            (Op::Relate(Relation::HasElement), Kind::List(element)) => {
                let in_set = self.is_in_set(operands[0], &arguments[1]);
                in_set.or_else(|| self.is_in_list(element, operands, arguments))?.into()
            }
            _ => return None,
        })
    }

    /// Calculates inline if the decimals are of usual size, and otherwise calls `expr`'s operation.
    pub(super) fn on_decimals(
        &self,
        expr: Expr,
        op: &Op,
        operands: [Expr; 2],
        [a, b]: [Number<'e>; 2],
    ) -> Option<Held<'e>> {
        let (Op::Arithmetic(arithmetic) | Op::Decimal128(arithmetic)) = *op else { return None };
        let exact = decimal::calculate(arithmetic, a, b)?;
        let usual = if let Op::Decimal128(_) = op { exact.within_decimal128() } else { exact };
        Some(self.or_call(usual, expr, &operands, &[a.held(), b.held()]))
    }

    /// The `usual` value of `expr` or, where its guard fails, what its operation gives.
    fn or_call(
        &self,
        usual: Guarded<'e>,
        expr: Expr,
        operands: &[Expr],
        arguments: &[Held<'e>],
    ) -> Held<'e> {
        let Some(guard) = usual.guard else { return usual.value.held() };
        let result = Merge::new(self.e, self.program.ty(expr));
        result.set(usual.value.held());
        self.e.unless_usual(guard, || result.set(self.call(expr, operands, arguments)));
        result.get()
    }

    /// The `value` of the decimal `expr`, with what the plan knows of it.
    pub(super) fn decimal(&self, expr: Expr, value: &Held<'e>) -> Number<'e> {
        Number::of(value, self.unit.stored.extents.get(&expr).copied().unwrap_or(Extent::ANY))
    }

    fn is_in_set(&self, list: Expr, value: &Held<'e>) -> Option<Reg<'e>> {
        let (set, Value::List(items)) =
            (self.unit.stored.sets.get(&list)?, self.program.value(list)?)
        else {
            return None;
        };
        let words = value.words.iter().map(|word| word.widened());
        let found = (self.encode(set, &Held::of(words)) & 1).differs(0);
        let has_null = self.e.bool(items.contains(&Value::Null));
        Some(value.null.map_or(found, |null| null.select(has_null, found)))
    }

    /// Searches a list of scalars, one by one.
    fn is_in_list(&self, element: &Type, operands: &[Expr], sides: &[Held<'e>]) -> Option<Reg<'e>> {
        let (e, kind) = (self.e, element.kind.plain());
        let is_alike = kind == self.program.ty(operands[1]).kind.plain();
        (is_alike && Kind::SCALARS.contains(kind)).then_some(())?;
        let (items, len, value) = (sides[0].words[0], sides[0].words[1], &sides[1]);
        let (found, after) = (e.var(e.bool(true)), e.label());
        e.each(items, items + len * VALUE_BYTES, VALUE_BYTES, |address| {
            let item = Held::read(address, element, self.zeros());
            let compare = |comparison, sides| {
                self.compare(comparison, operands, [kind; 2], sides)
                    .expect("scalars compare inline")
            };
            e.jump_if(compare(Comparison::Equal, [&item, value]), after);
            if *kind == Kind::Double {
                let is_nan = |side| compare(Comparison::NotEqual, [side, side]);
                e.jump_if(is_nan(&item) & is_nan(value), after);
            }
        });
        found.set(e.bool(false));
        e.place(after);
        Some(found.get())
    }

    /// Ints are held as longs, so one overflows if its result does not narrow.
    fn on_integers(&self, op: Arithmetic, kind: &Kind, a: Reg<'e>, b: Reg<'e>) -> Reg<'e> {
        let e = self.e;
        let checked = |(result, overflowed)| {
            e.jump_if(e.reg(overflowed), self.on_failure);
            e.reg(result)
        };
        if let Arithmetic::Divide | Arithmetic::Remainder = op {
            e.jump_if(b.equals(0), self.on_failure);
        }
        let result = match (op, kind) {
            (Arithmetic::Add, Kind::Int) => a + b,
            (Arithmetic::Subtract, Kind::Int) => a - b,
            (Arithmetic::Multiply, Kind::Int) => a * b,
            (Arithmetic::Add, _) => checked(e.with(|f| f.ins().sadd_overflow(a.value, b.value))),
            (Arithmetic::Subtract, _) => {
                checked(e.with(|f| f.ins().ssub_overflow(a.value, b.value)))
            }
            (Arithmetic::Multiply, _) => {
                checked(e.with(|f| f.ins().smul_overflow(a.value, b.value)))
            }
            (Arithmetic::Divide, _) => {
                e.jump_if(a.equals(i64::MIN) & b.equals(-1), self.on_failure);
                a.quotient(b)
            }
            (Arithmetic::Remainder, _) => return a.remainder(b),
        };
        if *kind == Kind::Int {
            e.jump_unless((result - i32::MIN).at_most(u32::MAX), self.on_failure);
        }
        result
    }

    fn compare(
        &self,
        comparison: Comparison,
        operands: &[Expr],
        kinds: [&Kind; 2],
        [a, b]: [&Held<'e>; 2],
    ) -> Option<Reg<'e>> {
        let (e, condition) = (self.e, integer_condition(comparison));
        let of_values = match kinds {
            [Kind::Nothing, _] | [_, Kind::Nothing] => e.bool(false),
            [Kind::Bool | Kind::Int | Kind::Long | Kind::Date | Kind::Time, _] => {
                a.word().compare(condition, b.word())
            }
            [Kind::Double, _] => compare_doubles(comparison, a.word(), b.word()),
            [Kind::Decimal, _] => {
                let [a, b] = [(operands[0], a), (operands[1], b)]
                    .map(|(expr, held)| self.decimal(expr, held));
                decimal::order(a, b).compare(condition, 0)
            }
            [Kind::DateTime | Kind::Instant | Kind::Duration, _] => {
                let [of_seconds, of_nanos] =
                    [0, 1].map(|at| a.words[at].compare(condition, b.words[at]));
                a.word().equals(b.word()).select(of_nanos, of_seconds)
            }
            [Kind::Ip, _] => {
                // With their top bits flipped, words compare as if they had no sign.
                let word = |of: &Held<'e>, at: usize| of.words[at] ^ i64::MIN;
                let [high, low] = [0, 1].map(|at| word(a, at).compare(condition, word(b, at)));
                a.word().equals(b.word()).select(low, high)
            }
            [Kind::String, _] => self.compare_texts(comparison, operands, [a, b].map(Text::of)),
            _ => return None,
        };
        if a.null.is_none() && b.null.is_none() {
            return Some(of_values);
        }
        let [a, b] = [a, b].map(|side| side.null.unwrap_or_else(|| e.bool(false)));
        Some((a | b).select(b.compare(condition, a), of_values))
    }
}

/// See [`Value::order_key`].
fn order_key<'e>(value: &Held<'e>, kind: &Kind, scale: i8) -> Option<Reg<'e>> {
    let word = *value.words.first()?;
    let e = word.emitter();
    Some(match kind {
        Kind::Bool | Kind::Int | Kind::Long | Kind::Date | Kind::Time => word.widened(),
        Kind::Double => {
            let bits = word.cast(I64);
            let key = bits ^ (bits.shr_signed(63) >> 1);
            (bits << 1).at_most(f64::INFINITY.to_bits() << 1).select(key, i64::MAX)
        }
        Kind::Decimal => decimal::order_key(value, scale),
        Kind::Ip => {
            let beyond = Ip::LAST_OF_VERSION_4.position() as i64 + 1;
            word.equals(0).select(value.words[1].min_unsigned(beyond), beyond)
        }
        Kind::DateTime | Kind::Instant | Kind::Duration => {
            let (unit, nanos) = (MomentUnit::new(scale), value.words[1]);
            let whole = nanos.quotient(unit.nanos);
            let key = (word * unit.per_second + whole) * 2
                + (whole * unit.nanos).differs(nanos).widened();
            let key = word.greater(unit.most_seconds).select(e.int(i64::MAX), key);
            word.less(-unit.most_seconds).select(e.int(i64::MIN), key)
        }
        _ => return None,
    })
}

/// Calculates with doubles, or vectors of them, where there is an instruction for that.
pub(super) fn on_doubles<'e>(op: Arithmetic, a: Reg<'e>, b: Reg<'e>) -> Option<Reg<'e>> {
    let (e, a, b) = (a.emitter(), a.value, b.value);
    match op {
        Arithmetic::Add => Some(e.op(|ins| ins.fadd(a, b))),
        Arithmetic::Subtract => Some(e.op(|ins| ins.fsub(a, b))),
        Arithmetic::Multiply => Some(e.op(|ins| ins.fmul(a, b))),
        Arithmetic::Divide => Some(e.op(|ins| ins.fdiv(a, b))),
        Arithmetic::Remainder => None,
    }
}

pub(super) fn compare_doubles<'e>(comparison: Comparison, a: Reg<'e>, b: Reg<'e>) -> Reg<'e> {
    let condition = match comparison {
        Comparison::Equal => FloatCC::Equal,
        Comparison::NotEqual => FloatCC::NotEqual,
        Comparison::Less => FloatCC::LessThan,
        Comparison::LessOrEqual => FloatCC::LessThanOrEqual,
        Comparison::Greater => FloatCC::GreaterThan,
        Comparison::GreaterOrEqual => FloatCC::GreaterThanOrEqual,
    };
    a.emitter().op(|ins| ins.fcmp(condition, a.value, b.value))
}

pub(super) fn integer_condition(comparison: Comparison) -> IntCC {
    match comparison {
        Comparison::Equal => IntCC::Equal,
        Comparison::NotEqual => IntCC::NotEqual,
        Comparison::Less => IntCC::SignedLessThan,
        Comparison::LessOrEqual => IntCC::SignedLessThanOrEqual,
        Comparison::Greater => IntCC::SignedGreaterThan,
        Comparison::GreaterOrEqual => IntCC::SignedGreaterThanOrEqual,
    }
}
