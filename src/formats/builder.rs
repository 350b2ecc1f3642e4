//! The one rule for making an event of an object: which member is which field, and what a value
//! becomes. JSON, serde and the bindings only walk their objects.

use bumpalo::Bump;
use rowmatch_ir::{EventError, Field, Kind, Type, Value};

use super::convert::convert;
use super::names::same_name;
use super::text::{self, not_a};
use super::{Notation, json};

/// Whether a value could be built. The error names the field that is to blame.
pub(crate) type Built = Result<(), EventError>;

/// Takes one value of an event, or the whole event, and gives it the type that the model declares.
/// [`EventBuilder`](crate::EventBuilder) has the rules and an example.
// It writes the value in place, which is quicker than returning it.
pub struct ValueBuilder<'t, 'a> {
    pub(crate) ty: &'t Type,
    pub(crate) notation: &'t Notation,
    pub(crate) arena: &'a Bump,
    pub(crate) out: &'t mut Value<'a>,
}

impl<'t, 'a> ValueBuilder<'t, 'a> {
    /// The type that the value gets.
    #[inline]
    pub fn ty(&self) -> &'t Type {
        self.ty
    }

    /// Takes null or a scalar, and converts it if it is of another kind.
    #[inline(always)]
    pub fn set(self, value: Value<'a>) -> Result<(), EventError> {
        *self.out = value;
        match (value, &self.ty.kind) {
            (Value::Bool(_), Kind::Bool)
            | (Value::Int(_), Kind::Int)
            | (Value::Long(_), Kind::Long)
            | (Value::Double(_), Kind::Double)
            | (Value::Decimal(_), Kind::Decimal)
            | (Value::String(_), Kind::String)
            | (Value::Date(_), Kind::Date) => Ok(()),
            (Value::Null, _) if self.ty.nullable => Ok(()),
            _ => self.convert(),
        }
    }

    fn convert(self) -> Built {
        let ValueBuilder { ty, notation, arena, out } = self;
        match out.scalar_kind() {
            // The JSON of a date would pass for text.
            Some(kind) if ty.kind == Kind::String => {
                Err(format!("the {kind} {}", not_a(&text::show(*out, &kind), &ty.kind)))
            }
            Some(kind) => convert(out, &kind, ty, notation, arena),
            None if out.is_null() => text::null(ty).map(drop),
            None if ty.admits(*out) => Ok(()),
            None => Err(format!("{out} does not have the type {ty}")),
        }
        .map_err(misfit)
    }

    /// Takes a copy of a string, which may also spell a decimal, a time or an address.
    #[inline]
    pub fn text(self, text: &str) -> Result<(), EventError> {
        let copy = self.arena.alloc_str(text);
        self.set(Value::String(copy))
    }

    /// Takes a copy of a value that is written in JSON.
    pub fn json(self, json: &str) -> Result<(), EventError> {
        let ValueBuilder { ty, notation, arena, out } = self;
        *out = json::checked(arena.alloc_str(json), ty, notation, arena)?;
        Ok(())
    }

    /// Takes the `count` elements of a list, or all the fields of a record in order. `each` is
    /// called with the position and the builder of each.
    #[inline(always)]
    pub fn items(
        self,
        count: usize,
        mut each: impl FnMut(usize, ValueBuilder<'_, 'a>) -> Result<(), EventError>,
    ) -> Result<(), EventError> {
        let (element, fields) = match self.ty.kind.plain() {
            Kind::List(element) => (Some(&**element), &[][..]),
            Kind::Record(fields) if fields.len() == count => (None, &fields[..]),
            _ => return Err(self.refusal(&format!("a sequence of {count}"))),
        };
        let values = self.arena.alloc_slice_fill_copy(count, Value::Null);
        for (at, value) in values.iter_mut().enumerate() {
            let ty = element.unwrap_or_else(|| &fields[at].ty);
            each(at, self.part(ty, value)).map_err(|error| match fields.get(at) {
                Some(field) => in_field(field, &error),
                None => in_element(at, &error),
            })?;
        }
        *self.out = if element.is_some() { Value::List(values) } else { Value::Record(values) };
        Ok(())
    }

    /// Starts a record whose members come by name, in any order.
    #[inline(always)]
    pub fn record(self) -> Result<RecordBuilder<'t, 'a>, EventError> {
        let Kind::Record(fields) = &self.ty.kind else { return Err(self.refusal("an object")) };
        Ok(RecordBuilder::new(fields, self.notation, self.arena, self.out))
    }

    /// The builder of one part of this value.
    #[inline]
    pub(crate) fn part<'p>(&'p self, ty: &'p Type, out: &'p mut Value<'a>) -> ValueBuilder<'p, 'a> {
        ValueBuilder { ty, notation: self.notation, arena: self.arena, out }
    }

    #[cold]
    pub(crate) fn refusal(&self, what: &str) -> EventError {
        misfit(format!("{what} does not have the type {}", self.ty.kind))
    }
}

/// How well the name of the member that gave a field its value fits.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Spelling {
    Absent,
    Near,
    Exact,
}

/// Takes the members of an object, and makes a record of them when it is
/// [finished](Self::finish).
#[must_use]
pub struct RecordBuilder<'t, 'a> {
    fields: &'t [Field],
    pub(crate) notation: &'t Notation,
    pub(crate) arena: &'a Bump,
    out: &'t mut Value<'a>,
    values: &'a mut [Value<'a>],
    spellings: &'a mut [Spelling],
    /// How many fields have been given under their exact names.
    exact: usize,
    /// The field after the last one that was given, since members tend to come in order.
    expected: usize,
    /// What is wrong with near spellings. It does not count if the exact one comes too.
    objections: Vec<(usize, EventError)>,
}

impl<'t, 'a> RecordBuilder<'t, 'a> {
    #[inline(always)]
    pub(crate) fn new(
        fields: &'t [Field],
        notation: &'t Notation,
        arena: &'a Bump,
        out: &'t mut Value<'a>,
    ) -> Self {
        let values = arena.alloc_slice_fill_copy(fields.len(), Value::Null);
        let spellings = arena.alloc_slice_fill_copy(fields.len(), Spelling::Absent);
        let (exact, expected, objections) = Default::default();
        RecordBuilder {
            fields,
            notation,
            arena,
            out,
            values,
            spellings,
            exact,
            expected,
            objections,
        }
    }

    /// Takes the member called `key`. Unless no field has that name, `fill` is asked for its value.
    #[inline(always)]
    pub fn member(
        &mut self,
        key: &str,
        fill: impl FnOnce(ValueBuilder<'_, 'a>) -> Result<(), EventError>,
    ) -> Result<(), EventError> {
        let (at, spelling) = match self.fields.get(self.expected) {
            Some(field) if field.name == key => (self.expected, Spelling::Exact),
            _ if let Some(found) = self.find(key) => found,
            _ => return Ok(()),
        };
        self.expected = at + 1;
        self.take(at, spelling, fill)
    }

    /// Takes the member that has exactly the name of the field at `position`.
    ///
    /// # Panics
    ///
    /// If there is no such field.
    #[inline(always)]
    pub fn field(
        &mut self,
        position: usize,
        fill: impl FnOnce(ValueBuilder<'_, 'a>) -> Result<(), EventError>,
    ) -> Result<(), EventError> {
        self.take(position, Spelling::Exact, fill)
    }

    /// The position of the field that a member called `key` would give, among those that have not
    /// come under their exact names. It helps a caller that has looked those names up itself.
    #[inline]
    pub fn meant_by(&self, key: &str) -> Option<usize> {
        let is_exact = || self.fields.iter().any(|field| field.name == key);
        self.near(key).find(|&at| self.spellings[at] != Spelling::Exact).filter(|_| !is_exact())
    }

    /// Ends the record. Fails if a required field has not come.
    #[inline(always)]
    pub fn finish(self) -> Result<(), EventError> {
        if self.exact < self.fields.len() {
            self.check_the_rest()?;
        }
        *self.out = Value::Record(self.values);
        Ok(())
    }

    #[inline(always)]
    fn take(
        &mut self,
        at: usize,
        spelling: Spelling,
        fill: impl FnOnce(ValueBuilder<'_, 'a>) -> Built,
    ) -> Built {
        let (field, notation, arena) = (&self.fields[at], self.notation, self.arena);
        let built = match std::mem::replace(&mut self.spellings[at], spelling) == spelling {
            true => Err(EventError::input(Some(&field.name), json::repeated(&field.name))),
            false => {
                fill(ValueBuilder { ty: &field.ty, notation, arena, out: &mut self.values[at] })
                    .map_err(|error| in_field(field, &error))
            }
        };
        self.exact += usize::from(spelling == Spelling::Exact);
        match built {
            Err(error) if spelling == Spelling::Near => self.objections.push((at, error)),
            built => return built,
        }
        Ok(())
    }

    fn find(&mut self, key: &str) -> Option<(usize, Spelling)> {
        if let Some(at) = self.fields.iter().position(|field| field.name == key) {
            return Some((at, Spelling::Exact));
        }
        let mut near = self.near(key);
        let first = near.next()?;
        let Some(second) = near.next() else {
            return (self.spellings[first] != Spelling::Exact).then_some((first, Spelling::Near));
        };
        let why = json::ambiguous(key, &self.fields[first].name, &self.fields[second].name);
        let objection = |at: usize| (at, EventError::input(Some(&self.fields[at].name), &why));
        let objections = Vec::from_iter([first, second].into_iter().chain(near).map(objection));
        self.objections.extend(objections);
        None
    }

    /// The fields that are called `key`, or nearly.
    #[inline]
    fn near(&self, key: &str) -> impl Iterator<Item = usize> {
        (0..self.fields.len()).filter(move |&at| same_name(&self.fields[at].name, key))
    }

    fn check_the_rest(&self) -> Built {
        let stands = |(at, _): &&(usize, _)| self.spellings[*at] != Spelling::Exact;
        if let Some((_, error)) = self.objections.iter().find(stands) {
            return Err(error.clone());
        }
        let absent =
            self.fields.iter().zip(&*self.spellings).filter(|it| *it.1 == Spelling::Absent);
        absent.map(|(field, _)| field).try_for_each(|field| {
            text::null(&field.ty).map(drop).map_err(|why| in_field(field, &misfit(why)))
        })
    }
}

/// The error of a value, before it is known where in the event that is.
#[cold]
pub(crate) fn misfit(why: String) -> EventError {
    EventError::input(None, why)
}

/// The same error, seen from the record that has `field`.
#[cold]
pub(crate) fn in_field(field: &Field, error: &EventError) -> EventError {
    within(&field.name, json::in_field(field, &error.to_string()), error)
}

/// The same error, seen from the list that has an element at `position`.
#[cold]
pub(crate) fn in_element(position: usize, error: &EventError) -> EventError {
    within(&format!("[{position}]"), format!("element {}: {error}", position + 1), error)
}

fn within(outer: &str, message: String, error: &EventError) -> EventError {
    let inner = error.field().unwrap_or_default();
    let dot = if inner.is_empty() || inner.starts_with('[') { "" } else { "." };
    EventError::input(Some(&format!("{outer}{dot}{inner}")), message)
}
