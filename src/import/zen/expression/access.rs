//! Names, fields, elements and slices.

use std::rc::Rc;

use rowmatch_grammar::Id;
use rowmatch_grammar::zen::Syntax;
use rowmatch_ir::Comparison::{GreaterOrEqual, Less, LessOrEqual};

use super::{Dollar, Reader, fails, misfit, numbers, texts};
use crate::import::zen::code::{Code, Test};
use crate::import::zen::ledger::{Halt, Outcome};
use crate::import::zen::shape::{Kind, inside};
use crate::import::zen::value::{Term, Value};

impl Reader<'_> {
    pub(super) fn name(&self, name: &str) -> Outcome {
        if let Some(local) = self.local(name) {
            return Ok(shared(local));
        }
        let input = self.scope.input;
        match (name, input.kind(), &self.scope.dollar) {
            ("$", _, Dollar::Is(value)) => Ok((**value).clone()),
            ("$", ..) => Halt::refused("`$` is here the value of whichever column was tested last"),
            ("$nodes", ..) | ("$root", Kind::Record(_), _) => {
                Halt::refused(format!("`{name}` can only be followed by a name"))
            }
            ("$root", ..) => Ok(input.clone()),
            (_, Kind::Record(_) | Kind::Null | Kind::Open(_), _) => self.field(input, name),
            (_, kind, _) if input.is_null().is(false) => misfit("object", &kind),
            _ => {
                let null = self.requiring(Code::literal("null"), &input.is_null(), "no object");
                Ok(Term::nullable(null, Kind::Never).into())
            }
        }
    }

    fn local(&self, name: &str) -> Option<Value> {
        let elements = self.elements.borrow();
        let element =
            elements.iter().rfind(|(alias, _)| name == "#" || alias.as_deref() == Some(name));
        let assigned = || self.assigned.borrow().get(name).map(|field| field.value.clone());
        element.map(|(_, value)| value.clone()).or_else(assigned)
    }

    pub(super) fn member(&self, holder: Id, key: Id) -> Outcome {
        let is_fixed = matches!(self.tree.syntax(key), Syntax::Text(_) | Syntax::Number(_));
        let (key, input) = (self.value(key)?, self.scope.input);
        let holder = match (self.tree.syntax(holder), key.as_text(), &self.scope.dollar) {
            (Syntax::Name(name), ..) if self.local(name).is_some() => self.value(holder)?,
            (Syntax::Name(name), Some(node), _) if name == "$nodes" => {
                return (self.scope.nodes)(node).map(shared);
            }
            (_, Some(key @ ("$nodes" | "$")), _) => {
                return Halt::refused(format!("`{key}` can only start a path"));
            }
            (Syntax::Name(name), Some(_), Dollar::Leftover { has_fields: false })
                if name == "$" =>
            {
                Value::null()
            }
            (Syntax::Name(name), Some(_), _) if name == "$root" => input.clone(),
            // Unlike a name alone, a path is null where the input is no object.
            (Syntax::Name(name), ..) if is_fixed && !name.starts_with('$') => {
                self.field(input, name)?
            }
            _ => self.value(holder)?,
        };
        match (key.as_text(), &holder, holder.kind(), key.kind()) {
            (Some(key), ..) => self.field(&holder, key),
            (_, Value::Object(object), _, Kind::Text | Kind::DatedText | Kind::Open(_)) => {
                if object.origin.is_some() {
                    self.ledger.note("a key that the event picks is null unless `[input]` has it");
                }
                let found = object.fields.iter().rev().try_fold(Value::null(), |others, field| {
                    let is_it = self.equal(&key, &Value::text(&field.key))?;
                    self.ledger.choose(&is_it, &self.ledger.field(object, &field.key)?, &others)
                });
                found.map(shared)
            }
            (_, _, Kind::Open(place), Kind::Number(_)) => {
                Ok(self.ledger.unknown(inside(&place, None)))
            }
            (_, _, Kind::Open(_), Kind::Text) => {
                Halt::refused("the keys of this object are not known; give a sample that has them")
            }
            (
                _,
                _,
                Kind::List(_) | Kind::Text | Kind::DatedText | Kind::Date,
                Kind::Number(_) | Kind::Open(_),
            ) => {
                let is_given = holder.is_null().or(&key.is_null()).not();
                let element =
                    self.branch(&is_given, || self.element(&holder.present(), &key.present()))?;
                self.ledger.choose(&is_given, &element, &Value::null())
            }
            (_, _, holder, key) => {
                self.ledger.rely_on(&holder).and(self.ledger.rely_on(&key)).map(|()| Value::null())
            }
        }
    }

    fn field(&self, holder: &Value, key: &str) -> Outcome {
        match (holder, holder.kind()) {
            (Value::Object(object), _) => self.ledger.field(object, key).map(shared),
            (_, Kind::Open(place)) => Ok(self.ledger.unknown(inside(&place, Some(key)))),
            (_, kind) => self.ledger.rely_on(&kind).map(|()| Value::null()),
        }
    }

    /// A whole number that counts from 0.
    pub(super) fn offset(&self, value: &Value) -> Outcome<Code> {
        let number = self.need(value, Kind::NUMBER)?;
        let is_valid = Test::compare(&number.code, GreaterOrEqual, &Code::literal(0));
        Ok(self.requiring(self.truncated(&number), &is_valid, "a position is negative"))
    }

    fn element(&self, holder: &Value, index: &Value) -> Outcome {
        let offset = self.offset(index)?;
        if let (Value::Items(items), Ok(at)) = (holder, offset.as_str().parse::<usize>())
            && items.iter().all(|(is_there, _)| is_there.is(true))
        {
            return Ok(items.get(at).map_or_else(Value::null, |(_, item)| item.clone()));
        }
        let position = numbers::plus(&offset, 1);
        if let Kind::List(element) = holder.shape()?.kind {
            return Ok(Value::of(holder.code().index(position), &element.kind.clone().shape(true)));
        }
        let text = texts::in_ascii(&self.need(holder, Kind::Text)?.code);
        let is_inside = Test::compare(&offset, Less, &Code::call("string length", [&text]));
        let letter = Code::call("substring", [&text, &position, &Code::literal(1)]);
        self.ledger.choose(&is_inside, &Term::new(letter, Kind::Text).into(), &Value::null())
    }

    /// Both ends are included.
    pub(super) fn slice(&self, whole: Id, [from, to]: [Option<Id>; 2]) -> Outcome {
        let whole = self.value(whole)?;
        let (whole, [length, part], empty) = if whole.is_list() {
            (self.list(&whole)?, ["count", "sublist"], Code::list([]))
        } else {
            let text = texts::in_ascii(&self.need(&whole, Kind::Text)?.code);
            (Term::new(text, Kind::Text), ["string length", "substring"], Code::text(""))
        };
        let length = Code::call(length, [&whole.code]);
        let offset = |id| self.offset(&self.value(id)?);
        let start = from.map_or(Ok(Code::literal(0)), offset)?;
        let (end, is_inside) = match to.map(offset).transpose()? {
            Some(last) => (numbers::plus(&last, 1), Test::compare(&last, Less, &length)),
            None => (length.clone(), Test::equal(&length, 0).not()),
        };
        let is_valid = is_inside.and(&Test::compare(&start, LessOrEqual, &end));
        if is_valid.is(false) {
            return fails("the slice ends before it starts");
        }
        let size = end.arithmetic('-', &start);
        let part = Code::call(part, [&whole.code, &numbers::plus(&start, 1), &size]);
        let part = Test::compare(&start, Less, &end).pick(&part, &empty);
        let part = self.requiring(part, &is_valid, "the slice is out of range");
        Ok(Term::new(part, whole.kind).into())
    }
}

/// A value that can also be reached in another way.
fn shared(mut value: Value) -> Value {
    if let Value::Object(object) = &mut value
        && object.is_fresh
    {
        Rc::make_mut(object).is_fresh = false;
    }
    value
}
