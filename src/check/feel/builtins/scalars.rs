//! The functions of null, numbers, text and times that are more than one call.

use rowmatch_ir::Arithmetic::Remainder;
use rowmatch_ir::Comparison::Equal;
use rowmatch_ir::functions::{Special, throw};
use rowmatch_ir::{Expr, Kind, Loop, Node, Op, Relation, Value};

use crate::check::feel::item::Item;
use crate::check::feel::times::{is_clock, is_stamp, is_zoned};
use crate::check::feel::{Checked, Checker};
use crate::check::kinds::described;
use crate::check::mismatch::Mismatch;

impl Checker<'_> {
    /// Whether two values are the same, which for times means that their zones are too.
    pub(super) fn is_same(&mut self, a: &Item, b: &Item) -> Checked {
        if self.are_strangers(a, b) {
            let nulls = self.exprs(&[a.clone(), b.clone()])?.into_iter();
            let nulls: Vec<Expr> = nulls.map(|side| self.build.program.is_null(side)).collect();
            return Ok(self.build.program.all(nulls).into());
        }
        if ![a, b].iter().any(|side| self.kind(side).is_some_and(|kind| is_zoned(&kind))) {
            return self.equal(a, b).map(Item::from);
        }
        let sides = self.exprs(&[a.clone(), b.clone()])?;
        let sides = self.unify("values", &sides)?;
        Ok(self.build.program.compare(Equal, sides[0], sides[1]).into())
    }

    pub(super) fn is_defined(&mut self, value: &Item) -> Checked {
        let null = self.build.null().into();
        let is_null = self.equal(value, &null)?;
        Ok(self.build.program.not(is_null).into())
    }

    pub(super) fn or_else(&mut self, value: &Item, default: &Item) -> Checked {
        match value {
            Item::Value(term) if self.is_null(value) => {
                let null = term.value(self.build.program);
                if !self.build.program.can_fail(null) {
                    return Ok(default.clone());
                }
                let default = self.expr(default)?;
                Ok(self.after_nulls([value], default).into())
            }
            Item::Value(term) if term.is_nullable(self.build.program) => {
                let (value, default) = (self.expr(value)?, self.expr(default)?);
                self.value_or(value, default).map(Item::from)
            }
            _ => Ok(value.clone()),
        }
    }

    /// Where `value` chooses null itself, it chooses the default instead.
    fn value_or(&mut self, value: Expr, default: Expr) -> Checked<Expr> {
        let program = &*self.build.program;
        let (shared, is_missing, present) = match *program.node(value) {
            Node::Let(ref items) => {
                let items = items.clone();
                let (&last, shared) = items.split_last().expect("it has a body");
                let result = self.value_or(last, default)?;
                return Ok(self.sharing(shared, result));
            }
            Node::If([test, null, other])
                if program.value(null) == Some(Value::Null) && !program.ty(other).nullable =>
            {
                (None, test, other)
            }
            _ => (Some(value), self.build.program.is_null(value), self.present(value)),
        };
        let sides = self.unify("value and its default", &[default, present])?;
        let result = self.build.program.choose(is_missing, sides[0], sides[1]);
        Ok(self.sharing(shared.as_slice(), result))
    }

    /// The value, or a failure unless the condition is true.
    pub(super) fn assert(&mut self, operands: &[Expr]) -> Checked<Expr> {
        let holds = self.as_bool(&operands[1].into(), "")?.is(true, self.build.program);
        let usual = self.build.string("the assertion does not hold");
        let cause = self.or_else(&(*operands.get(2).unwrap_or(&usual)).into(), &usual.into())?;
        let cause = self.expr(&cause)?;
        let failure = self.build.program.apply(throw(), &[cause], Kind::Nothing);
        self.build.choose(holds, operands[0], failure)
    }

    /// `abs` of a number or of months.
    pub(super) fn magnitude(&mut self, value: Expr) -> Checked<Expr> {
        // The kind of the negated value is wide enough for the least one's magnitude.
        let negated = self.negate(value)?;
        let kind = self.build.kind(negated);
        let amount = self.build.coerce(value, kind.plain());
        let magnitude = self.build.program.apply(Op::Abs, &[amount], kind.plain().clone());
        Ok(self.build.program.convert(magnitude, &kind))
    }

    pub(super) fn has_parity(&mut self, number: Expr, parity: i64) -> Checked<Expr> {
        let (two, parity) = (self.integer(2), self.integer(parity));
        let rest = self.arithmetic(Remainder, number, two);
        let rest = self.magnitude(rest)?;
        self.equal_values(rest, parity)
    }

    pub(super) fn read_number(&mut self, operands: &[Expr]) -> Checked<Expr> {
        let null = self.build.null();
        self.runtime("feel number", &[0, 1, 2].map(|at| operands.get(at).copied().unwrap_or(null)))
    }

    /// `string(item)`. Text that `is_inside` a list or a context is in quotes, and null is a word.
    pub(super) fn text(&mut self, item: &Item, is_inside: bool) -> Checked<Expr> {
        if is_inside {
            let text = self.unless_null(
                std::slice::from_ref(item),
                |_| true,
                |this, item| {
                    let (text, quote) = (this.text(&item[0], false)?, this.build.string("\""));
                    let is_quoted = this.kind(&item[0]) == Some(Kind::String);
                    Ok(if is_quoted { this.build.concatenate(&[quote, text, quote]) } else { text }
                        .into())
                },
            )?;
            let word = self.build.string("null").into();
            return self.or_else(&text, &word).and_then(|text| self.expr(&text));
        }
        let (marks, parts) = if let Some(entries) = self.entries_of(item) {
            let entry = |(key, value): &(String, Item)| {
                let parts = [self.build.string(&format!("{key}: ")), self.text(value, true)?];
                Ok(self.build.concatenate(&parts))
            };
            let parts: Vec<Expr> = entries.iter().map(entry).collect::<Checked<_>>()?;
            (["{", "}"], self.build.list(&parts)?)
        } else if let Item::List(items) = item {
            let parts: Vec<Expr> =
                items.iter().map(|it| self.text(it, true)).collect::<Checked<_>>()?;
            (["[", "]"], self.build.list(&parts)?)
        } else if self.is_list(item) {
            let list = self.expr(item)?;
            (["[", "]"], self.looped(Loop::Map, list, |this, it| this.text(&it.into(), true))?)
        } else {
            return self.expr(item).and_then(|value| self.scalar_text(value));
        };
        let [open, comma, close] = [marks[0], ", ", marks[1]].map(|mark| self.build.string(mark));
        let inside = self.join_texts(&[parts, comma])?;
        Ok(self.build.concatenate(&[open, inside, close]))
    }

    fn scalar_text(&mut self, value: Expr) -> Checked<Expr> {
        let value = match self.build.kind(value) {
            Kind::String => return Ok(value),
            kind if is_stamp(&kind) => self.stamp(value)?,
            kind if is_clock(&kind) => self.convert(value, &Special::Clock.kind())?,
            Kind::Double | Kind::Decimal | Kind::Date | Kind::Duration => value,
            _ => return Ok(self.build.concatenate(&[value])),
        };
        self.runtime("feel string", &[value])
    }

    pub(super) fn join_texts(&mut self, operands: &[Expr]) -> Checked<Expr> {
        let (list, null) = (operands[0], self.build.null());
        match self.element_type(list).kind {
            Kind::String | Kind::Nothing => {
                self.runtime("string join", &[list, operands.get(1).copied().unwrap_or(null)])
            }
            kind => Err(Mismatch::new(format!(
                "`string join` needs text, but has {}",
                described(&kind)
            ))
            .with_help("write `for x in list return string(x)`")),
        }
    }

    /// A pattern for the `regex` crate. A constant that is none is refused.
    fn pattern(&mut self, pattern: Expr, flags: Option<&Expr>) -> Checked<Expr> {
        let null = self.build.null();
        let pattern = self.runtime("xpath pattern", &[pattern, flags.copied().unwrap_or(null)])?;
        self.build.certain_fault(pattern)?;
        Ok(pattern)
    }

    pub(super) fn matches(&mut self, operands: &[Expr]) -> Checked<Expr> {
        let operands = [operands[0], self.pattern(operands[1], operands.get(2))?];
        Ok(self.build.program.apply(Op::Relate(Relation::Matches), &operands, Kind::Bool))
    }

    pub(super) fn replace(&mut self, operands: &[Expr]) -> Checked<Expr> {
        let pattern = self.pattern(operands[1], operands.get(3))?;
        match operands.get(3).and_then(|&flags| self.build.text_of(flags)) {
            Some(flags) if flags.contains('q') => {
                Err(Mismatch::new("`replace` does not take the flag `q`")
                    .with_help("put a backslash before each mark in the pattern"))
            }
            _ => self.runtime("replaceAll", &[operands[0], pattern, operands[2]]),
        }
    }

    pub(super) fn split(&mut self, operands: &[Expr]) -> Checked<Expr> {
        let pattern = self.pattern(operands[1], None)?;
        self.runtime("#UTIL.split", &[operands[0], pattern])
    }

    pub(super) fn time_at_offset(&mut self, operands: &[Expr]) -> Checked<Expr> {
        let time = self.runtime("time of", &operands[..3])?;
        match self.is_null(&operands[3].into()) {
            true => Ok(time),
            false => self.runtime("at offset", &[time, operands[3]]),
        }
    }

    pub(super) fn date_and_time(&mut self, date: Expr, time: Expr) -> Checked<Expr> {
        let is_local = self.build.kind(time) == Kind::Time;
        self.runtime(if is_local { "atTime" } else { "as stamp" }, &[date, time])
    }
}
