//! The ways in which values are put together: by a condition, by merging, and under a key.

use rowmatch_grammar::MAX_NESTING;

use super::code::{Code, Rank, Test};
use super::ledger::{Halt, Ledger, Outcome};
use super::shape::{Digits, Kind, Order, Place, Places, inside, interleave};
use super::value::{Field, Object, Term, Value};
use crate::formats::text::quoted;

impl Ledger {
    /// `a` where `test` holds, and otherwise `b`.
    pub fn choose(&self, test: &Test, a: &Value, b: &Value) -> Outcome {
        self.spend(1)?;
        let kinds = [a.kind(), b.kind()];
        match (a, b, &kinds) {
            _ if test.is(true) || a == b => Ok(a.clone()),
            _ if test.is(false) => Ok(b.clone()),
            (Value::Object(a), Value::Object(b), _) => self.choose_object(test, a, b),
            (Value::Object(a), _, [_, Kind::Null]) => Ok(or_null(&test.not(), a)),
            (_, Value::Object(b), [Kind::Null, _]) => Ok(or_null(test, b)),
            (_, _, [Kind::Never, _]) if a.is_null().is(false) => b.asserting(&test.not(), FAILS),
            (_, _, [_, Kind::Never]) if b.is_null().is(false) => a.asserting(test, FAILS),
            (_, other, [Kind::Open(place), _]) | (other, _, [_, Kind::Open(place)])
                if !matches!(other.kind(), Kind::Null) =>
            {
                self.learn(place, other.shape()?.kind, false);
                Ok(other.clone())
            }
            _ => self.choose_term(test, a, b),
        }
    }

    fn choose_term(&self, test: &Test, a: &Value, b: &Value) -> Outcome {
        let shapes = [a.shape()?, b.shape()?];
        let Some(mut kind) = shapes[0].kind.unify(&shapes[1].kind) else {
            return self.keep_one_type(test, a, b);
        };
        if let Kind::Number(Digits { places: places @ Places::Unknown, .. }) = &mut kind {
            let [a, b] = [a, b].map(|side| match side {
                Value::Term(term @ Term { kind: Kind::Number(_), .. }) => self.places(term),
                _ => Some(Code::literal(0)),
            });
            *places = self.given(|| Some(test.pick(&a?, &b?)));
        }
        let (codes, nulls) = ([a.code(), b.code()], [a.is_null(), b.is_null()]);
        if kind == Kind::Bool && nulls.iter().all(|null| null.is(false)) {
            let [a, b] = codes.map(Test::of);
            return Ok(test.pick_test(&a, &b).into());
        }
        let code = picked(test, &codes[0], &codes[1])
            .or_else(|| picked(&test.not(), &codes[1], &codes[0]))
            .unwrap_or_else(|| test.pick(&codes[0], &codes[1]));
        let null = match nulls.each_ref().map(Test::constant) {
            [Some(_), Some(_)] => test.pick_test(&nulls[0], &nulls[1]),
            [None, Some(false)] if nulls[0] == test.not() => false.into(),
            [Some(false), None] if nulls[1] == *test => false.into(),
            _ => Test::null(&code),
        };
        Ok(match kind {
            Kind::Record(_) => Value::of(code, &kind.shape(true)),
            _ => Term { null, ..Term::new(code, kind) }.into(),
        })
    }

    /// Where the two sides have no common type, the event fails on a value of the second.
    fn keep_one_type(&self, test: &Test, kept: &Value, other: &Value) -> Outcome {
        let why = self.note_other_type(&kept.kind(), &other.kind());
        let kept = if other.is_null().is(false) {
            kept.clone()
        } else {
            self.choose(test, kept, &Value::null())?
        };
        kept.asserting(&test.or(&other.is_null()), &why)
    }

    /// Notes that events will fail on a value of the `other` kind, and gives their error.
    pub fn note_other_type(&self, kept: &Kind, other: &Kind) -> String {
        if *other != Kind::Never {
            self.doubtful.borrow_mut().insert(kept.name());
        }
        let why = match kept.is_like(other) {
            true => format!("an {} may hold other types than usual", kept.name()),
            false => format!("a value of type {} may be of type {}", kept.name(), other.name()),
        };
        self.note(&format!("{why}, and the event then fails"));
        why
    }

    fn choose_object(&self, test: &Test, a: &Object, b: &Object) -> Outcome {
        let null = test.pick_test(&a.null, &b.null);
        let (a, b) = (&self.opened(a)?, &self.opened(b)?);
        let keys = [a, b].map(|it| Vec::from_iter(it.fields.iter().map(|field| &*field.key)));
        let (keys, order) = interleave(keys, [a.order, b.order]);
        let absent =
            Field { key: String::new(), value: Value::null(), present: Some(false.into()) };
        let field = |key: &str| {
            let [a, b] = [a, b].map(|it| it.get(key).unwrap_or(&absent));
            let value = self.choose(test, &a.value, &b.value)?;
            let present = match a.present.as_ref().zip(b.present.as_ref()) {
                Some((a, b)) if a == b || a.constant().and(b.constant()).is_some() => {
                    Some(test.pick_test(a, b))
                }
                _ if has_no_null(a) && has_no_null(b) => Some(value.is_null().not()),
                both => both.map(|(a, b)| test.pick_test(a, b)),
            };
            Ok(Field { key: key.into(), value, present })
        };
        let fields = keys.into_iter().map(field).collect::<Outcome<_>>()?;
        let (origin, is_fresh) = (a.origin.clone().or(b.origin.clone()), a.is_fresh && b.is_fresh);
        Ok(Object { fields, null, is_opened: true, whole: None, order, origin, is_fresh }.into())
    }

    /// A field of an object, or null.
    pub fn field(&self, object: &Object, key: &str) -> Outcome {
        match (object.get(key), &object.origin) {
            (Some(field), _) if object.is_opened => Ok(field.value.clone()),
            (Some(field), _) => self.choose(&object.null, &Value::null(), &field.value),
            (None, Some(origin)) => Ok(self.unknown(inside(origin, Some(key)))),
            (None, None) => Ok(Value::null()),
        }
    }

    /// The object that has no fields where this one is null.
    pub fn opened(&self, object: &Object) -> Outcome<Object> {
        let field = |field: &Field| {
            let value = self.field(object, &field.key)?;
            let present = match field.value.is_null().is(false) || !has_no_null(field) {
                true => field.present.as_ref().map(|present| object.null.not().and(present)),
                false => Some(value.is_null().not()),
            };
            Ok(Field { key: field.key.clone(), value, present })
        };
        if object.null.is(false) {
            return Ok(object.clone());
        } else if object.is_opened {
            return Ok(Object { null: false.into(), whole: None, ..object.clone() });
        }
        let fields = object.fields.iter().map(field).collect::<Outcome<_>>()?;
        let origin = object.origin.clone();
        Ok(Object { fields, null: false.into(), whole: None, origin, ..*object })
    }

    /// What a node sees of the first value that reaches it.
    pub fn received(&self, value: &Value) -> Outcome {
        match value {
            Value::Object(object) => Ok(self.opened(object)?.into()),
            _ => self.merge(&Value::empty(), value),
        }
    }

    /// `patch` laid over `base`. A list replaces it, and what is no object either changes nothing.
    pub fn merge(&self, base: &Value, patch: &Value) -> Outcome {
        match patch {
            Value::Object(_) => {}
            _ if patch.is_list() => {}
            _ => return Ok(base.clone()),
        }
        self.choose(&patch.is_null().not(), &self.overlay(base, &patch.present())?, base)
    }

    /// The same for a patch that is not null. In it, a null removes a field.
    fn overlay(&self, base: &Value, patch: &Value) -> Outcome {
        let (old, new) = match (base, patch) {
            (Value::Object(old), Value::Object(new)) if base.present() != *patch => (old, new),
            (Value::Term(Term { kind: Kind::Open(place), .. }), Value::Object(_)) => {
                self.learn(place, patch.kind(), false);
                return Ok(patch.clone());
            }
            (Value::Term(term), Value::Object(_)) => {
                return self.rely_on(&term.kind).map(|()| patch.clone());
            }
            _ => return Ok(patch.clone()),
        };
        let mut merged = self.opened(old)?;
        merged.origin = merged.origin.or(new.origin.clone());
        for field in &new.fields {
            let mut laid = match merged.get(&field.key) {
                Some(old) if old == field && has_no_null(old) => continue,
                Some(old) if old == field => Field { present: None, ..field.clone() },
                Some(old) => self.overlay_field(old, field)?,
                None => {
                    let origin = old.origin.as_ref().map(|it| inside(it, Some(&field.key)));
                    let value = match (&field.value, origin) {
                        (Value::Object(object), Some(origin)) => with_origin(object, origin),
                        (value, _) => value.clone(),
                    };
                    Field { key: field.key.clone(), present: Some(value.is_null().not()), value }
                }
            };
            // Where there is no object to merge with, the patch keeps its nulls.
            if !old.null.is(false) && !has_no_null(field) {
                laid.present = field
                    .present
                    .as_ref()
                    .zip(laid.present)
                    .map(|(a, b)| old.null.pick_test(a, &b));
            }
            merged.set(laid);
        }
        if new.order != Order::Forwards && new.fields.len() > 1 {
            merged.order = Order::Unknown;
        }
        Ok(merged.into())
    }

    fn overlay_field(&self, old: &Field, new: &Field) -> Outcome<Field> {
        let is_given = new.value.is_null().not();
        let otherwise = match &new.present {
            _ if has_no_null(new) || old.value.is_null().is(true) => old.value.clone(),
            Some(present) => self.choose(present, &Value::null(), &old.value)?,
            None => {
                let why = format!("ZEN tells a null {} from a missing one here", quoted(&new.key));
                // The assertion is the condition, so that a mere test for null meets it too.
                let is_removed =
                    Test::of(Code::literal(true).asserting(&old.value.is_null(), &why));
                self.choose(&is_removed, &Value::null(), &old.value)?
            }
        };
        let given = self.overlay(&old.value, &new.value.present())?;
        let value = self.choose(&is_given, &given, &otherwise)?;
        let is_known = is_given.is(true) || has_no_null(old) || new.present == Some(true.into());
        let present = is_known.then(|| value.is_null().not());
        Ok(Field { key: new.key.clone(), value, present })
    }

    /// `object` with a value under a key such as `a.b`.
    pub fn insert(&self, object: &Object, key: &str, value: Value) -> Outcome<Object> {
        if key.split('.').count() > MAX_NESTING / 8 {
            return Halt::refused(format!("the key {} has too many parts", quoted(key)));
        }
        let mut object = object.clone();
        let Some((first, rest)) = key.split_once('.') else {
            object.set(Field::new(key, value));
            return Ok(object);
        };
        let inner = match object.get(first).map(|field| &field.value) {
            None => self.insert(&Object::new(Vec::new()), rest, value)?,
            Some(Value::Object(inner)) if inner.is_fresh && inner.null.is(false) => {
                self.insert(inner, rest, value)?
            }
            Some(Value::Object(_) | Value::Term(Term { kind: Kind::Open(_), .. })) => {
                return Halt::refused(format!(
                    "{} is assigned inside an object that may be null or be seen elsewhere",
                    quoted(key)
                ));
            }
            // ZEN drops what is assigned inside anything else.
            Some(_) => return Ok(object),
        };
        object.set(Field::new(first, inner.into()));
        Ok(object)
    }
}

const FAILS: &str = "ZEN fails on this branch";

/// Whether a field is absent wherever it is null.
fn has_no_null(field: &Field) -> bool {
    field.present == Some(field.value.is_null().not())
        || field.present.is_some() && field.value.is_null().is(false)
}

fn or_null(null: &Test, object: &Object) -> Value {
    let whole = object.whole.as_ref().and_then(|it| picked(null, &Code::literal("null"), it));
    let null = whole.as_ref().map_or_else(|| null.or(&object.null), Test::null);
    Object { null, whole, is_opened: false, ..object.clone() }.into()
}

/// A shorter way to write `if test then a else b`, where the test is whether `b` or its holder is null.
fn picked(test: &Test, a: &Code, b: &Code) -> Option<Code> {
    let subject = test.holds.as_str().strip_suffix(" = null")?;
    let is_inside = b.as_str().strip_prefix(subject).is_some_and(|rest| rest.starts_with('.'));
    match a.as_str() {
        "null" => (*test == Test::null(b) || is_inside && b.rank == Rank::Path).then(|| b.clone()),
        _ => (*test == Test::null(b)).then(|| Code::call("get or else", [b, a])),
    }
}

/// An object that stands where the input may have one too.
fn with_origin(object: &Object, origin: Place) -> Value {
    let mut object = object.clone();
    for field in &mut object.fields {
        if let Value::Object(inner) = &field.value {
            field.value = with_origin(inner, inside(&origin, Some(&field.key)));
        }
    }
    object.origin.get_or_insert(origin);
    object.into()
}
