//! The functions of whole lists and objects.

use rowmatch_ir::Comparison::{Equal, Less};

use super::numbers::plus;
use super::{Reader, fails, misfit};
use crate::formats::text::quoted;
use crate::import::zen::code::{Code, Test};
use crate::import::zen::ledger::{Halt, Outcome};
use crate::import::zen::shape::{Digits, Kind, Order, Places, Rounding, inside};
use crate::import::zen::value::{Field, Object, Term, Value, common_shape};

/// ZEN keeps no order among more keys than this.
const MOST_IN_ORDER: usize = 32;

impl Reader<'_> {
    /// `sum`, `avg`, `min`, `max`, `median` and `mode`.
    pub(super) fn total(&self, name: &str, list: &Value) -> Outcome {
        let has_dates = matches!(list.shape(), Ok(it) if matches!(&it.kind, Kind::List(it) if it.kind == Kind::Date));
        let wanted =
            if has_dates && matches!(name, "min" | "max") { Kind::Date } else { Kind::NUMBER };
        let (mut terms, mut is_empty) = (Vec::new(), None);
        let list = match list {
            Value::Items(items) if items.iter().all(|(is_there, _)| is_there.is(true)) => {
                terms = items
                    .iter()
                    .map(|it| self.need(&it.1, wanted.clone()))
                    .collect::<Outcome<_>>()?;
                is_empty = Some(terms.is_empty().into());
                self.list(&Value::items(terms.iter().cloned().map(Value::from)))?
            }
            _ => self.list(list)?,
        };
        let is_empty = is_empty.unwrap_or_else(|| Test::of(Code::call("is empty", [&list.code])));
        let (variable, element) = self.over(&list, |element| element);
        let kind = match element.kind() {
            Kind::Null => Kind::WHOLE,
            kind if kind.is_like(&wanted) || matches!(kind, Kind::Open(_)) => {
                self.need(&element.present(), wanted)?.kind
            }
            kind => {
                return Halt::refused(format!("`{name}` needs numbers, but gets {}", kind.name()));
            }
        };
        // FEEL fails the event on a null element by itself.
        if terms.is_empty() && !is_empty.is(true) {
            self.fails_if(&element.is_null().for_some(&variable, &list.code));
        }
        let of = |function| Code::call(function, [&list.code]);
        let code = match name {
            "sum" if terms.is_empty() => Code::call("get or else", [&of("sum"), &Code::literal(0)]),
            _ if is_empty.is(true) => return fails(format!("`{name}` needs an element")),
            "avg" => of("mean"),
            "mode" => Code::call("max", [&of("mode")]),
            _ => of(name),
        };
        let code = if name == "sum" {
            code
        } else {
            self.requiring(code, &is_empty.not(), "the list is empty")
        };
        let Kind::Number(Digits { places, rounding }) = kind else {
            return Ok(Term::new(code, kind).into());
        };
        let rounding = match (name, rounding) {
            ("avg", Rounding::Exact) => Rounding::Once,
            ("min" | "max", _) | (_, Rounding::Exact) => rounding,
            _ => Rounding::Compounded,
        };
        let places = match (name, places) {
            ("sum" | "min" | "max" | "mode", Places::None) => Places::None,
            ("min" | "max" | "mode", Places::Fewest) => Places::Fewest,
            ("min" | "max", _) if !terms.is_empty() => self.ledger.given(|| {
                // Of equal numbers, the first is the least and the last the greatest.
                let pick = |others: Code, it: &Term| {
                    let is_it = Test::compare(&it.code, Equal, &code);
                    Some(is_it.pick(&self.ledger.places(it)?, &others))
                };
                match name {
                    "min" => terms.iter().rev().try_fold(Code::literal(0), pick),
                    _ => terms.iter().try_fold(Code::literal(0), pick),
                }
            }),
            ("sum", Places::Fewest) => self.ledger.given(|| {
                let (variable, places) = self.over(&list, |it| match it {
                    Value::Term(term) => self.ledger.places(&term),
                    _ => None,
                });
                // A sum that comes back to zero loses its places.
                let is_negative = Test::compare(&Code::name(&variable), Less, &Code::literal(0));
                let is_sure = is_negative.for_some(&variable, &list.code).not();
                let all = Code::each(&variable, &list.code, &places?);
                let most = Code::call("max", [&Code::call("append", [&all, &Code::literal(0)])]);
                Some(most.asserting(&is_sure, "ZEN may write zeros after this sum"))
            }),
            _ => Places::Unknown,
        };
        Ok(Term::new(self.fitted(code, rounding), Kind::Number(Digits { places, rounding })).into())
    }

    /// The fields of an object that must not be null, each with whether it is there.
    pub(super) fn entries(&self, object: &Object) -> Outcome<Vec<(Test, Field)>> {
        if object.origin.is_some() {
            self.ledger
                .note("the object is taken to get no other keys from an event than `[input]` has");
        }
        let is_given =
            Test::of(self.requiring(Code::literal(true), &object.null.not(), "the object is null"));
        let entry = |field: &Field| {
            let is_there = field.present.clone().unwrap_or_else(|| {
                let why =
                    format!("ZEN tells a null {} from a missing one here", quoted(&field.key));
                Test::of(Code::literal(true).asserting(&field.value.is_null().not(), &why))
            });
            let is_solid = is_there == field.value.is_null().not() || field.present.is_none();
            let value = if is_solid { field.value.present() } else { field.value.clone() };
            (is_given.and(&is_there), Field { value, ..field.clone() })
        };
        Ok(object.fields.iter().map(entry).filter(|(is_there, _)| !is_there.is(false)).collect())
    }

    pub(super) fn keys_or_values(&self, name: &str, value: &Value, is_ordered: bool) -> Outcome {
        let object = match (value, value.kind()) {
            (Value::Object(object), _) => object,
            (_, Kind::List(_)) if name == "keys" => {
                let last = plus(&Code::call("count", [&self.list(value)?.code]), -1);
                let all = self.whole_numbers(&Code::literal(0), &last);
                return Ok(Term::new(all, Kind::list(Kind::WHOLE.shape(false))).into());
            }
            (_, Kind::Open(_)) => {
                return Halt::refused(
                    "the keys of this object are not known; give a sample that has them",
                );
            }
            (_, kind) => return misfit("object", &kind),
        };
        let mut entries = self.entries(object)?;
        if is_ordered && (object.order == Order::Unknown || entries.len() > MOST_IN_ORDER) {
            return Halt::refused(format!("the order of what `{name}` gives here is not known"));
        } else if object.order == Order::Backwards {
            entries.reverse();
        }
        let part = |it: Field| if name == "keys" { Value::text(&it.key) } else { it.value };
        Ok(Value::Items(entries.into_iter().map(|(is_there, it)| (is_there, part(it))).collect()))
    }

    /// Takes away one level of lists.
    pub(super) fn flattened(&self, list: &Value) -> Outcome {
        if let Value::Items(items) = list {
            let parts = items.iter().map(|(is_there, item)| {
                let alone = Value::items([item.clone()]);
                let part = match item.is_list() {
                    true => self.ledger.choose(
                        &item.is_null(),
                        &Value::items([Value::null()]),
                        &item.present(),
                    )?,
                    false => alone,
                };
                Ok((is_there.clone(), part))
            });
            return self.concatenated(&parts.collect::<Outcome<Vec<_>>>()?);
        }
        let list = self.list(list)?;
        let (variable, element) = self.over(&list, |element| element);
        let Kind::List(inner) = element.kind() else { return Ok(list.into()) };
        let part = self.ledger.choose(
            &element.is_null(),
            &Value::items([Value::null()]),
            &element.present(),
        )?;
        let code = match inner.kind {
            Kind::List(_) => {
                return Halt::refused("FEEL cannot take only one level off such deep lists");
            }
            _ if part == element => list.code,
            _ => Code::each(&variable, &list.code, &part.code()),
        };
        Ok(Term::new(Code::call("flatten", [&code]), part.shape()?.kind).into())
    }

    /// The elements of those lists that are there.
    fn concatenated(&self, lists: &[(Test, Value)]) -> Outcome {
        let known = lists.iter().map(|(is_there, list)| match list {
            Value::Items(items) => Some(items.iter().map(|it| (is_there.and(&it.0), it.1.clone()))),
            _ => None,
        });
        if let Some(known) = known.collect::<Option<Vec<_>>>() {
            return Ok(Value::Items(known.into_iter().flatten().collect()));
        }
        let kind = common_shape(lists.iter().map(|it| &it.1))?.kind;
        let codes =
            lists.iter().map(|(is_there, list)| is_there.pick(&list.code(), &Code::list([])));
        Ok(Term::new(Code::call("concatenate", &Vec::from_iter(codes)), kind).into())
    }

    /// `merge` and `mergeDeep`, which skip nulls.
    pub(super) fn merged(&self, list: &Value, is_deep: bool) -> Outcome {
        if let Kind::Open(place) = list.kind() {
            return Ok(self.ledger.unknown(inside(&place, None)));
        }
        let Value::Items(items) = list else {
            return Halt::refused("only a list that is written out can be merged");
        };
        let given =
            items.iter().map(|(is_there, it)| (is_there.and(&it.is_null().not()), it.present()));
        let given = Vec::from_iter(given.filter(|(is_there, _)| !is_there.is(false)));
        if !is_deep && !given.is_empty() && given.iter().all(|(_, it)| it.is_list()) {
            let is_any = Test::any(given.iter().map(|it| it.0.clone()));
            return self
                .concatenated(&given)?
                .asserting(&is_any, "ZEN merges nulls into an object");
        }
        given.iter().try_fold(Value::empty(), |all, (is_there, item)| match item {
            Value::Object(_) => {
                self.ledger.choose(is_there, &self.laid_over(&all, item, is_deep)?, &all)
            }
            _ => Halt::refused(format!(
                "only arrays or only objects can be merged, not {}",
                item.kind().name()
            )),
        })
    }

    /// Unlike the merge between nodes, this keeps a null, and a deep one joins lists.
    fn laid_over(&self, base: &Value, patch: &Value, is_deep: bool) -> Outcome {
        let (Value::Object(old), Value::Object(new)) = (base, patch) else {
            return self.concatenated(&[(true.into(), base.clone()), (true.into(), patch.clone())]);
        };
        let mut merged = (**old).clone();
        for (is_there, Field { key, mut value, .. }) in self.entries(new)? {
            let (before, was_there) = match old.get(&key) {
                Some(field) => (field.value.clone(), field.present.clone()),
                None => (Value::null(), Some(false.into())),
            };
            let is_structure = matches!(value.kind(), Kind::List(_) | Kind::Record(_));
            if is_deep && is_structure && before.kind().is_like(&value.kind()) {
                let both = self.laid_over(&before.present(), &value.present(), true)?;
                value =
                    self.ledger.choose(&before.is_null().or(&value.is_null()), &value, &both)?;
            }
            let value = self.ledger.choose(&is_there, &value, &before)?;
            merged.set(Field { key, value, present: was_there.map(|it| it.or(&is_there)) });
        }
        Ok(Object { order: Order::Unknown, ..merged }.into())
    }
}
