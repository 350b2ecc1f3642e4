//! What a ZEN value is while a graph is translated: FEEL at the leaves of a known structure.
//!
//! ZEN hands one growing object from node to node. Keeping it apart field by field makes every
//! merge happen now, so that the model only has the formulas that are left.

use std::rc::Rc;

use super::code::{Code, Rank, Test};
use super::ledger::{Halt, Outcome};
use super::shape::{Digits, Kind, Order, Place, Places, Record, Shape};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Term(Term),
    Object(Rc<Object>),
    /// A list whose candidates are known, each with when it is in the list.
    Items(Rc<[(Test, Value)]>),
}

/// A value that is one expression. Its kind is never a record.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub code: Code,
    pub kind: Kind,
    pub null: Test,
    pub shortcut: Option<Shortcut>,
}

/// Simpler code for a term, which is right wherever ZEN gives neither null nor an error.
#[derive(Clone, Debug, PartialEq)]
pub struct Shortcut {
    pub code: Code,
    /// Whether it may then give null. If not, it fails by itself.
    pub spreads_null: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    /// They may be evaluated only if the object is not null, unless it is `is_opened`.
    pub fields: Vec<Field>,
    pub null: Test,
    /// Whether the fields are absent by themselves where the object is null.
    pub is_opened: bool,
    /// The object as one expression, while it is unchanged.
    pub whole: Option<Code>,
    pub order: Order,
    /// Where in the input any other keys would be.
    pub origin: Option<Place>,
    /// Whether it is seen only through the key that it is being assigned to.
    pub is_fresh: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub key: String,
    /// It is null where the field is absent.
    pub value: Value,
    /// A model cannot tell a null in an event from a missing field, so this is not always known.
    pub present: Option<Test>,
}

impl Term {
    pub fn new(code: Code, kind: Kind) -> Term {
        Term { code, kind, null: false.into(), shortcut: None }
    }

    pub fn nullable(code: Code, kind: Kind) -> Term {
        Term { null: Test::null(&code), ..Term::new(code, kind) }
    }

    /// The result of an operation on two terms that FEEL spreads null through.
    pub fn joined(&self, other: &Term, kind: Kind, apply: impl Fn(&Code, &Code) -> Code) -> Term {
        let spreads_null = [self, other].iter().any(|it| it.shortcut.is_some());
        let shortcut = || Shortcut { code: apply(self.short(), other.short()), spreads_null };
        let shortcut = spreads_null.then(shortcut);
        Term { shortcut, ..Term::new(apply(&self.code, &other.code), kind) }
    }

    pub fn mapped(&self, kind: Kind, apply: impl Fn(&Code) -> Code) -> Term {
        self.joined(self, kind, |code, _| apply(code))
    }

    /// Its code for where it is known not to be null.
    pub fn short(&self) -> &Code {
        self.shortcut.as_ref().map_or(&self.code, |shortcut| &shortcut.code)
    }
}

impl From<Term> for Value {
    fn from(term: Term) -> Value {
        Value::Term(term)
    }
}

impl From<Object> for Value {
    fn from(object: Object) -> Value {
        Value::Object(Rc::new(object))
    }
}

impl From<Test> for Value {
    fn from(test: Test) -> Value {
        Term::new(test.holds, Kind::Bool).into()
    }
}

impl Field {
    pub fn new(key: &str, value: Value) -> Field {
        Field { key: key.into(), value, present: Some(true.into()) }
    }
}

impl Object {
    pub fn new(fields: Vec<Field>) -> Object {
        let (null, order) = (false.into(), Order::Forwards);
        Object { fields, null, is_opened: false, whole: None, order, origin: None, is_fresh: true }
    }

    pub fn get(&self, key: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.key == key)
    }

    /// Replaces the field of that key, or else adds it at the end.
    pub fn set(&mut self, field: Field) {
        let is_forwards = self.order == Order::Forwards || self.fields.len() < 2;
        let is_last = self.fields.last().is_some_and(|last| last.key == field.key);
        match self.fields.iter_mut().find(|old| old.key == field.key) {
            Some(old) => {
                // A key that may have been absent may now be the last.
                if !is_last && old.present != field.present && old.present != Some(true.into()) {
                    self.order = Order::Unknown;
                }
                *old = field;
            }
            None => {
                self.order = if is_forwards { Order::Forwards } else { Order::Unknown };
                self.fields.push(field);
            }
        }
        self.whole = None;
    }

    /// The object whose fields are those of a record, each read as `read` says.
    pub fn of(record: &Record, read: impl Fn(&str) -> Code) -> Object {
        let field = |(key, shape): &(String, Shape)| Field {
            present: (!shape.nullable).then(|| true.into()),
            ..Field::new(key, Value::of(read(key), shape))
        };
        let fields = record.fields.iter().map(field).collect();
        let origin = record.origin.clone();
        Object { order: record.order, origin, is_fresh: false, ..Object::new(fields) }
    }
}

impl Value {
    pub fn null() -> Value {
        Term::nullable(Code::literal("null"), Kind::Null).into()
    }

    pub fn text(text: &str) -> Value {
        Term::new(Code::text(text), Kind::Text).into()
    }

    pub fn empty() -> Value {
        Object::new(Vec::new()).into()
    }

    /// What fails any event that needs it.
    pub fn never(why: &str) -> Value {
        Term::new(Code::text("").asserting(&false.into(), why), Kind::Never).into()
    }

    pub fn items(items: impl IntoIterator<Item = Value>) -> Value {
        Value::Items(items.into_iter().map(|item| (true.into(), item)).collect())
    }

    /// The value of an expression.
    pub fn of(code: Code, shape: &Shape) -> Value {
        let null = if shape.nullable { Test::null(&code) } else { false.into() };
        match &shape.kind {
            Kind::Null => Value::null(),
            Kind::Record(record) => {
                let object = Object::of(record, |key| code.member(key));
                Object { null, whole: Some(code), ..object }.into()
            }
            kind => Term { null, ..Term::new(code, kind.clone()) }.into(),
        }
    }

    pub fn is_null(&self) -> Test {
        match self {
            Value::Term(term) => term.null.clone(),
            Value::Object(object) => object.null.clone(),
            Value::Items(_) => false.into(),
        }
    }

    /// The same, for where it is known not to be null.
    pub fn present(&self) -> Value {
        match self {
            _ if self.is_null().constant().is_some() => self.clone(),
            Value::Term(term) => Term::new(term.short().clone(), term.kind.clone()).into(),
            Value::Object(object) => Object { null: false.into(), ..(**object).clone() }.into(),
            Value::Items(_) => self.clone(),
        }
    }

    /// Its kind, without what is inside a structure.
    pub fn kind(&self) -> Kind {
        match self {
            Value::Term(term) => term.kind.clone(),
            Value::Object(_) => Kind::Record(Rc::default()),
            Value::Items(_) => Kind::list(Kind::Null.shape(false)),
        }
    }

    pub fn is_list(&self) -> bool {
        matches!(self.kind(), Kind::List(_))
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Value::Term(term) = self { term.code.as_text() } else { None }
    }

    pub fn is_literal(&self) -> bool {
        matches!(self, Value::Term(term) if term.code.rank == Rank::Literal)
    }

    /// How many values it is made of.
    pub fn size(&self) -> usize {
        1 + match self {
            Value::Term(term) => term.code.as_str().len() / 64,
            Value::Object(object) => object.fields.iter().map(|it| it.value.size()).sum(),
            Value::Items(items) => items.iter().map(|(_, item)| item.size()).sum(),
        }
    }

    pub fn depth(&self) -> usize {
        let inside = match self {
            Value::Term(term) => return term.kind.depth(),
            Value::Object(object) => object.fields.iter().map(|it| it.value.depth()).max(),
            Value::Items(items) => items.iter().map(|(_, item)| item.depth()).max(),
        };
        1 + inside.unwrap_or(0)
    }

    pub fn shape(&self) -> Outcome<Shape> {
        let kind = match self {
            Value::Term(Term {
                kind: Kind::Number(Digits { places: Places::Given(_), rounding }),
                ..
            }) => Kind::Number(Digits { places: Places::Unknown, rounding: *rounding }),
            Value::Term(term) => term.kind.clone(),
            Value::Object(object) => {
                let field = |it: &Field| Ok((it.key.clone(), it.value.shape()?));
                let fields = object.fields.iter().map(field).collect::<Outcome<_>>()?;
                let (order, origin) = (object.order, object.origin.clone());
                Kind::Record(Rc::new(Record { fields, order, origin }))
            }
            Value::Items(items) => Kind::list(common_shape(items.iter().map(|(_, item)| item))?),
        };
        Ok(kind.shape(!self.is_null().is(false)))
    }

    /// The value as one expression.
    pub fn code(&self) -> Code {
        match self {
            Value::Term(term) => term.code.clone(),
            Value::Object(object) => object.whole.clone().unwrap_or_else(|| {
                let fields = object.fields.iter().filter(|it| it.value.kind() != Kind::Null);
                let entries = fields.map(|it| (&*it.key, it.value.code()));
                let context = Code::context(&Vec::from_iter(entries));
                object.null.pick(&Code::literal("null"), &context)
            }),
            Value::Items(items) => {
                let runs = items.chunk_by(|a, b| a.0 == b.0).map(|run| {
                    let list = Code::list(&Vec::from_iter(run.iter().map(|it| it.1.code())));
                    run[0].0.pick(&list, &Code::list([]))
                });
                match &Vec::from_iter(runs)[..] {
                    [] => Code::list([]),
                    [only] => only.clone(),
                    runs => Code::call("concatenate", runs),
                }
            }
        }
    }

    /// The same, in an event that fails unless `test` holds.
    pub fn asserting(&self, test: &Test, why: &str) -> Outcome {
        Ok(match self {
            _ if test.is(true) => self.clone(),
            Value::Term(Term { kind: Kind::Null, .. }) => {
                Term::nullable(self.code().asserting(test, why), Kind::Never).into()
            }
            Value::Term(term) => {
                let code = term.code.asserting(test, why);
                let null = if term.null.is(false) { false.into() } else { Test::null(&code) };
                Term { null, ..Term::new(code, term.kind.clone()) }.into()
            }
            _ => Value::of(self.code().asserting(test, why), &self.shape()?),
        })
    }
}

/// The shape that holds all these values.
pub fn common_shape<'v>(values: impl IntoIterator<Item = &'v Value>) -> Outcome<Shape> {
    values.into_iter().try_fold(Kind::Null.shape(false), |all, value| {
        let shape = value.shape()?;
        all.unify(&shape).ok_or_else(|| Halt::mixed(&all.kind, &shape.kind))
    })
}
