//! The prefix and infix operators.

use rowmatch_grammar::zen::{Binary, Syntax};
use rowmatch_grammar::{Id, Unary};
use rowmatch_ir::Comparison::{self, Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};

use super::{Reader, misfit};
use crate::import::zen::code::{Code, Rank, Test};
use crate::import::zen::ledger::{Halt, Outcome};
use crate::import::zen::shape::{Kind, inside};
use crate::import::zen::value::Value;

impl Reader<'_> {
    pub(super) fn unary(&self, operator: Unary, operand: Id) -> Outcome {
        match operator {
            Unary::Plus => self.value(operand),
            Unary::Not => Ok(self.truth(operand)?.not().into()),
            Unary::Minus => Ok(self.negated(&self.number(operand)?).into()),
        }
    }

    pub(super) fn binary(&self, operator: Binary, a: &Value, b: Id) -> Outcome {
        match operator {
            Binary::Compare(_) | Binary::In | Binary::NotIn => {
                Ok(self.relation(operator, a, b)?.into())
            }
            Binary::OrElse => {
                let is_null = self.is_null(a);
                let default = self.branch(&is_null, || self.value(b))?;
                self.ledger.choose(&is_null.not(), &a.present(), &default)
            }
            _ => {
                let b = self.value(b)?;
                let is_text =
                    |it: &Value| matches!(it.kind(), Kind::Text | Kind::DatedText | Kind::Date);
                if operator == Binary::Add && (is_text(a) || is_text(&b)) {
                    let (a, b) = (self.need(a, Kind::Text)?, self.need(&b, Kind::Text)?);
                    return Ok(a.joined(&b, Kind::Text, |a, b| a.arithmetic('+', b)).into());
                }
                let (a, b) = (self.need(a, Kind::NUMBER)?, self.need(&b, Kind::NUMBER)?);
                self.arithmetic(operator, &a, &b)
            }
        }
    }

    /// A comparison, `in` or `not in`.
    pub(super) fn relation(&self, operator: Binary, a: &Value, b: Id) -> Outcome<Test> {
        match operator {
            Binary::Compare(Equal) => self.equal(a, &self.value(b)?),
            Binary::Compare(NotEqual) => Ok(self.equal(a, &self.value(b)?)?.not()),
            Binary::Compare(comparison) => self.ordered(a, comparison, &self.value(b)?),
            Binary::NotIn => Ok(self.within(a, b)?.not()),
            _ => self.within(a, b),
        }
    }

    /// Whether a value is null, where the graph expects that it may be.
    fn is_null(&self, value: &Value) -> Test {
        if value.is_null().is(false) && value.code().rank == Rank::Path {
            self.ledger.optional.borrow_mut().insert(value.code().to_string());
        }
        // A part of an invalid date is null in ZEN. Evaluating it fails the event instead.
        let may_be_of_date =
            self.ledger.uses_time_zone.get() && matches!(value.kind(), Kind::Number(_));
        if may_be_of_date && value.is_null().is(false) {
            Test::equal(&Code::call("string", [&value.code()]), r#""""#)
        } else {
            value.is_null()
        }
    }

    /// Values of different types are unequal, and so are any two lists or objects.
    pub(super) fn equal(&self, a: &Value, b: &Value) -> Outcome<Test> {
        use Kind::*;
        let are_null = a.is_null().and(&b.is_null());
        Ok(match (a.kind(), b.kind()) {
            (Null, _) => self.is_null(b),
            (_, Null) => self.is_null(a),
            (Open(place), kind) | (kind, Open(place)) => {
                self.ledger.learn(&place, kind, true);
                Test::of(a.code())
            }
            (Date | DatedText, Date | DatedText | Text) | (Text, Date | DatedText) => {
                let are_given = a.is_null().or(&b.is_null()).not();
                let (a, b) = (self.moment(&a.present())?, self.moment(&b.present())?);
                are_null.or(&are_given.and(&Test::compare(&a, Equal, &b)))
            }
            (Bool, Bool) | (Text, Text) | (Number(_), Number(_)) => {
                [a, b].into_iter().for_each(|side| self.look_closely(&side.kind()));
                Test::compare(&a.code(), Equal, &b.code())
            }
            (a, b) => {
                self.ledger.rely_on(&a).and(self.ledger.rely_on(&b))?;
                are_null
            }
        })
    }

    fn ordered(&self, a: &Value, comparison: Comparison, b: &Value) -> Outcome<Test> {
        let is_date = |it: &Value| matches!(it.kind(), Kind::Date | Kind::DatedText);
        let side = |it: &Value| match (is_date(a) || is_date(b), it) {
            (true, Value::Term(term)) if is_date(it) => self.moment(&self.sure(term).into()),
            (true, _) => self.moment(&self.need(it, Kind::Text)?.into()),
            (false, _) => {
                self.look_closely(&it.kind());
                Ok(self.need(it, Kind::NUMBER)?.code)
            }
        };
        Ok(Test::compare(&side(a)?, comparison, &side(b)?))
    }

    fn within(&self, value: &Value, collection: Id) -> Outcome<Test> {
        if let &Syntax::Range([low, high], [has_low, has_high]) = self.tree.syntax(collection) {
            let (low, high) = (self.value(low)?, self.value(high)?);
            if let Some(text) = [value, &low, &high].iter().find(|it| it.kind() == Kind::Text) {
                return misfit("number", &text.kind());
            }
            let above =
                self.ordered(value, if has_low { GreaterOrEqual } else { Greater }, &low)?;
            return Ok(above.and(&self.ordered(
                value,
                if has_high { LessOrEqual } else { Less },
                &high,
            )?));
        }
        match (self.value(collection)?, value.kind()) {
            (Value::Object(object), _) => {
                let key = Value::from(self.need(value, Kind::Text)?);
                let found = self.entries(&object)?.into_iter().map(|(is_there, field)| {
                    Ok(self.equal(&key, &Value::text(&field.key))?.and(&is_there))
                });
                found.collect::<Outcome<Vec<_>>>().map(Test::any)
            }
            (_, kind @ (Kind::List(_) | Kind::Record(_))) if value.is_null().is(false) => {
                misfit("number or string", &kind)
            }
            (_, Kind::List(_) | Kind::Record(_)) => {
                Halt::refused("ZEN cannot look for an array or an object")
            }
            (list, _) => self.has_element(&list, value),
        }
    }

    pub(super) fn has_element(&self, list: &Value, value: &Value) -> Outcome<Test> {
        let is_plain = |kind: &Kind| {
            self.look_closely(kind);
            kind.is_like(&value.kind()) && matches!(kind, Kind::Bool | Kind::Text | Kind::Number(_))
        };
        let contains = |list: &Code| Test::of(Code::call("list contains", [list, &value.code()]));
        match (list, list.kind()) {
            (Value::Items(items), _) => {
                if items.len() > 1
                    && items.iter().all(|(_, it)| it.is_literal() && is_plain(&it.kind()))
                {
                    return Ok(contains(&list.code()));
                }
                let each =
                    items.iter().map(|(is_there, it)| Ok(is_there.and(&self.equal(value, it)?)));
                each.collect::<Outcome<Vec<_>>>().map(Test::any)
            }
            (_, Kind::Open(place)) => self.equal(&self.ledger.unknown(inside(&place, None)), value),
            (_, Kind::List(element)) if is_plain(&element.kind) => {
                Ok(contains(&self.list(list)?.code))
            }
            _ => {
                let list = self.list(list)?;
                let (variable, test) = self.over(&list, |element| self.equal(value, &element));
                Ok(test?.for_some(&variable, &list.code))
            }
        }
    }
}
