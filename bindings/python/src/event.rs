//! From Python objects to the values of an event.
//!
//! The usual types go to the event builder as they are, and any other scalar as its JSON.

use std::cell::Cell;
use std::ptr::null_mut;

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::sync::critical_section::with_critical_section;
use pyo3::types::{
    PyBool, PyDate, PyDateTime, PyDict, PyFloat, PyInt, PyList, PyMapping, PySequence, PyString,
    PyTime, PyType,
};
use pyo3::{IntoPyObjectExt, ffi, intern};
use rowmatch::{
    Arena, Decimal, EventBuilder, EventError, Field, Kind, RecordBuilder, Value, ValueBuilder,
};

use crate::error::Misfit;
use crate::spelling::{Spelling, decimal, elements, unicode, unsuitable};

/// Reads the events of one model.
pub struct EventReader {
    builder: EventBuilder,
    members: Vec<Member>,
}

/// A field of the event, or of a record in it.
struct Member {
    /// Its name, with the hash that a dict needs.
    key: Py<PyString>,
    name: Box<str>,
    /// Those of the record that it is, or that its lists hold.
    members: Vec<Member>,
}

impl Member {
    fn all(py: Python<'_>, fields: &[Field]) -> Vec<Member> {
        let member = |field: &Field| {
            let key = PyString::intern(py, &field.name).unbind();
            Member {
                key,
                name: field.name.as_str().into(),
                members: Member::all(py, record_inside(field)),
            }
        };
        fields.iter().map(member).collect()
    }

    /// The item of `dict` at `cursor`, which moves on, if its key is this member's name. Keys tend
    /// to come in order, and to step to one is quicker than to look it up.
    #[inline(always)]
    fn next_in<'py>(
        &self,
        dict: &Bound<'py, PyDict>,
        cursor: &mut ffi::Py_ssize_t,
    ) -> Option<Bound<'py, PyAny>> {
        with_critical_section(dict, || {
            let (py, mut key, mut item) = (dict.py(), null_mut(), null_mut());
            // SAFETY: any cursor is valid, even if the dict has changed. It lends the key and the
            // item, and no code that could change it runs while they are borrowed.
            let (key, item) = unsafe {
                (ffi::PyDict_Next(dict.as_ptr(), cursor, &mut key, &mut item) != 0).then_some(())?;
                (Borrowed::from_ptr(py, key), Borrowed::from_ptr(py, item))
            };
            let is_equal =
                |key: &Bound<'_, PyString>| key.to_str().is_ok_and(|it| *it == *self.name);
            let is_named = key.is(&self.key) || key.cast_exact().is_ok_and(|key| is_equal(&key));
            is_named.then(|| item.to_owned())
        })
    }
}

/// The fields of the record that a field is, or that its lists hold.
fn record_inside(field: &Field) -> &[Field] {
    let mut kind = field.ty.kind.plain();
    while let Kind::List(element) = kind {
        kind = element.kind.plain();
    }
    if let Kind::Record(fields) = kind { fields } else { &[] }
}

impl EventReader {
    pub fn new(py: Python<'_>, builder: EventBuilder) -> EventReader {
        EventReader { members: Member::all(py, builder.fields()), builder }
    }

    /// The values of a mapping, of an object with an attribute for each field, or of JSON text.
    /// The outer error is an exception that the object itself has raised.
    #[inline]
    pub fn read<'a>(
        &self,
        event: &Bound<'_, PyAny>,
        arena: &'a Arena,
    ) -> PyResult<Result<&'a [Value<'a>], EventError>> {
        let walk = Walk::default();
        let values = self.builder.build(arena, |out| match event.cast_exact::<PyString>() {
            Ok(text) => out.json(walk.or_refuse(unicode(text))?),
            Err(_) => walk.record(event, &self.members, out),
        });
        walk.raised.into_inner().map_or(Ok(values), Err)
    }
}

type Built = Result<(), EventError>;

/// One walk through an event.
#[derive(Default)]
struct Walk {
    /// The exception that has cut it short.
    raised: Cell<Option<PyErr>>,
}

impl Walk {
    #[inline]
    fn or_refuse<T>(&self, outcome: Result<T, impl Into<Misfit>>) -> Result<T, EventError> {
        outcome.map_err(|misfit| self.refusal(misfit.into()))
    }

    #[cold]
    fn refusal(&self, misfit: Misfit) -> EventError {
        let why = misfit.reason().map_err(|error| self.raised.set(Some(error)));
        EventError::input(None, why.unwrap_or_default())
    }

    fn record(
        &self,
        object: &Bound<'_, PyAny>,
        members: &[Member],
        out: ValueBuilder<'_, '_>,
    ) -> Built {
        let copy;
        let dict = match object.cast_exact::<PyDict>() {
            Ok(dict) => dict,
            Err(_) => {
                copy = self.or_refuse(as_dict(object, members))?;
                &copy
            }
        };
        let (mut record, mut found, mut cursor) = (out.record()?, 0, Some(0));
        for (at, member) in members.iter().enumerate() {
            let mut item = cursor.as_mut().and_then(|cursor| member.next_in(dict, cursor));
            if item.is_none() {
                (cursor, item) = (None, self.or_refuse(dict.get_item(&member.key))?);
            }
            if let Some(item) = item {
                record.field(at, |field| self.value(&item, &member.members, field))?;
                found += 1;
            }
        }
        if found < members.len() && found < dict.len() {
            self.other_spellings(dict, members, &mut record)?;
        }
        record.finish()
    }

    /// Gives `record` the items whose keys only nearly are the names of its fields.
    fn other_spellings(
        &self,
        dict: &Bound<'_, PyDict>,
        members: &[Member],
        record: &mut RecordBuilder<'_, '_>,
    ) -> Built {
        // Reading an item may run code that changes the dict, so they are picked first.
        let picked = Vec::from_iter(dict.iter().filter_map(|(key, item)| {
            let key = key.cast::<PyString>().ok()?.to_str().ok()?;
            Some((record.meant_by(key)?, key.to_owned(), item))
        }));
        picked.iter().try_for_each(|(at, key, item)| {
            record.member(key, |field| self.value(item, &members[*at].members, field))
        })
    }

    #[inline(always)]
    fn value(
        &self,
        object: &Bound<'_, PyAny>,
        members: &[Member],
        out: ValueBuilder<'_, '_>,
    ) -> Built {
        let integer = || object.cast_exact::<PyInt>().ok()?.extract::<i64>().ok();
        match &out.ty().kind {
            _ if object.is_none() => out.set(Value::Null),
            Kind::Bool if let Ok(flag) = object.cast_exact::<PyBool>() => {
                out.set(Value::Bool(flag.is_true()))
            }
            Kind::Int if let Some(Ok(number)) = integer().map(i32::try_from) => {
                out.set(Value::Int(number))
            }
            Kind::Long if let Some(number) = integer() => out.set(Value::Long(number)),
            Kind::Decimal if let Some(number) = integer() => out.set(Value::Decimal(number.into())),
            Kind::Decimal
                if let Some(number) = real(object).and_then(Decimal::from_short_double) =>
            {
                out.set(Value::Decimal(number))
            }
            Kind::Double if let Some(number) = real(object) => out.set(Value::Double(number)),
            Kind::Double if let Some(number) = integer() => out.set(Value::Double(number as f64)),
            Kind::String | Kind::Ip if let Ok(text) = object.cast_exact::<PyString>() => {
                out.text(self.or_refuse(unicode(text))?)
            }
            _ => self.larger_value(object, members, out),
        }
    }

    #[inline(never)]
    fn larger_value(
        &self,
        object: &Bound<'_, PyAny>,
        members: &[Member],
        out: ValueBuilder<'_, '_>,
    ) -> Built {
        match &out.ty().kind {
            Kind::Date if let Some(day) = self.or_refuse(day(object))? => out.set(day.into()),
            kind @ (Kind::Time | Kind::DateTime | Kind::Instant)
                if let Some(time) = time(object, kind) =>
            {
                out.set(time)
            }
            Kind::Decimal if let Some(digits) = self.or_refuse(digits(object))? => {
                out.text(self.or_refuse(unicode(&digits))?)
            }
            Kind::Record(_) if object.is_exact_instance_of::<PyDict>() => {
                self.record(object, members, out)
            }
            Kind::List(_) if let Ok(list) = object.cast_exact::<PyList>() => out
                .items(list.len(), |at, element| {
                    self.value(&self.or_refuse(list.get_item(at))?, members, element)
                }),
            _ => self.any_value(object, members, out),
        }
    }

    #[inline(never)]
    fn any_value(
        &self,
        object: &Bound<'_, PyAny>,
        members: &[Member],
        out: ValueBuilder<'_, '_>,
    ) -> Built {
        match (self.or_refuse(Spelling::of(object))?, &out.ty().kind) {
            (Some(scalar), _) => self.scalar(object, scalar, out),
            (None, Kind::Record(_)) => self.record(object, members, out),
            (None, Kind::List(_)) if let Some(items) = self.or_refuse(elements(object))? => {
                out.items(items.len(), |at, element| self.value(&items[at], members, element))
            }
            (None, kind) => Err(self.refusal(unsuitable(object, kind))),
        }
    }

    fn scalar(
        &self,
        object: &Bound<'_, PyAny>,
        scalar: Spelling,
        out: ValueBuilder<'_, '_>,
    ) -> Built {
        match (&scalar.kind, &out.ty().kind) {
            (Kind::Double | Kind::Decimal, Kind::Double) if scalar.is_missing() => {
                let why = "nan may stand for a missing value; pass None for that, or else 'NaN'";
                Err(EventError::input(None, why))
            }
            _ if scalar.is_missing() => out.set(Value::Null),
            (Kind::String, _) | (Kind::Decimal, Kind::Decimal) => out.text(&scalar.text),
            // JSON would take these for text.
            (_, Kind::String) => Err(self.refusal(unsuitable(object, Kind::String))),
            // Its digits would hide that a large float has been rounded.
            (Kind::Double, Kind::Long) if let Ok(number) = scalar.text.parse() => {
                out.set(Value::Double(number))
            }
            _ => out.json(&scalar.into_json()),
        }
    }
}

/// The value of a `float`, unless it is NaN.
#[inline]
fn real(object: &Bound<'_, PyAny>) -> Option<f64> {
    Some(object.cast::<PyFloat>().ok()?.value()).filter(|number| !number.is_nan())
}

/// The text of `object`, if it is exactly a `Decimal`, and not NaN.
fn digits<'py>(object: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyString>>> {
    let is_decimal = object.is_exact_instance(decimal(object.py())?);
    let text = is_decimal.then(|| object.str()).transpose()?;
    Ok(text.filter(|text| text.to_str().is_ok_and(|text| !text.contains('N'))))
}

/// Reads an object of each type once, while the module is imported.
///
/// PyO3 looks up types and names on first use, under a lock that it holds while it waits for the
/// interpreter. A child that another thread forked just then would hang.
pub fn rehearse(py: Python<'_>) -> PyResult<()> {
    let (at, other) = (DateTime::UNIX_EPOCH, PyDict::new(py).into_any());
    let objects = (at, at.naive_utc(), at.date_naive(), at.time(), TimeDelta::zero(), &other);
    for object in objects.into_pyobject(py)? {
        let _ = (Spelling::of(&object), day(&object), time(&object, &Kind::Instant));
        let _ = (object.cast::<PyMapping>().is_ok(), object.cast::<PySequence>().is_ok());
    }
    let _ = as_dict(&other, &[]);
    Ok(())
}

/// The day that `object` is, if it is exactly a `date`.
fn day(object: &Bound<'_, PyAny>) -> PyResult<Option<NaiveDate>> {
    static DATE: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let py = object.py();
    if !object.is_exact_instance(DATE.get_or_init(py, || py.get_type::<PyDate>().unbind()).bind(py))
    {
        return Ok(None);
    }
    let ordinal = object.call_method0(intern!(py, "toordinal"))?.extract()?;
    Ok(NaiveDate::from_num_days_from_ce_opt(ordinal))
}

/// The value of `object`, if it is exactly the `time` or `datetime` that stands for `kind`.
fn time(object: &Bound<'_, PyAny>, kind: &Kind) -> Option<Value<'static>> {
    static EPOCH: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = object.py();
    let is_exact = match kind {
        Kind::Time => object.is_exact_instance_of::<PyTime>(),
        _ => object.is_exact_instance_of::<PyDateTime>(),
    };
    is_exact.then_some(())?;
    match (kind, object.getattr(intern!(py, "tzinfo")).ok()?.is_none()) {
        (Kind::Time, true) => object.extract::<NaiveTime>().ok().map(Value::from),
        (Kind::DateTime, true) => object.extract::<NaiveDateTime>().ok().map(Value::from),
        (Kind::Instant, false) => {
            let epoch = EPOCH.get_or_try_init(py, || DateTime::UNIX_EPOCH.into_py_any(py)).ok()?;
            let since: TimeDelta = object.sub(epoch).ok()?.extract().ok()?;
            Some((DateTime::UNIX_EPOCH + since).into())
        }
        _ => None,
    }
}

/// The items of a mapping, or the attributes of another object.
fn as_dict<'py>(
    object: &Bound<'py, PyAny>,
    members: &[Member],
) -> Result<Bound<'py, PyDict>, Misfit> {
    let (py, dict) = (object.py(), PyDict::new(object.py()));
    if object.getattr_opt(intern!(py, "keys"))?.is_some_and(|keys| keys.is_callable()) {
        dict.call_method1(intern!(py, "update"), (object,))?;
        return Ok(dict);
    }
    // Were optional attributes allowed to be absent, any object at all could pass for an event.
    for Member { key, .. } in members {
        let wanted = || format!("a dict or an object with the attribute `{}`", key.bind(py));
        let value = object.getattr_opt(key)?.ok_or_else(|| unsuitable(object, wanted()))?;
        dict.set_item(key, value)?;
    }
    Ok(dict)
}
