//! From Python objects to the values of an event.
//!
//! The usual types go to the event builder as they are, and any other scalar as its JSON.

use std::cell::Cell;

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{
    PyBool, PyDate, PyDateTime, PyDict, PyFloat, PyInt, PyMapping, PySequence, PyString, PyTime,
    PyType,
};
use pyo3::{IntoPyObjectExt, intern};
use rowmatch::{
    Arena, Decimal, EventBuilder, EventError, Field, Kind, RecordBuilder, Value, ValueBuilder,
};

use crate::error::Misfit;
use crate::spelling::{Spelling, elements, unicode, unsuitable};

/// Reads the events of one model.
pub struct EventReader {
    builder: EventBuilder,
    members: Vec<Member>,
}

/// A field of the event, or of a record in it.
struct Member {
    /// Its name, with the hash that a dict needs.
    key: Py<PyString>,
    /// Those of the record that it is, or that its lists hold.
    members: Vec<Member>,
}

impl Member {
    fn all(py: Python<'_>, fields: &[Field]) -> Vec<Member> {
        let member = |field: &Field| {
            let key = PyString::intern(py, &field.name).unbind();
            Member { key, members: Member::all(py, record_inside(field)) }
        };
        fields.iter().map(member).collect()
    }
}

/// The fields of the record that a field is, or that its lists hold.
pub fn record_inside(field: &Field) -> &[Field] {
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
        let (mut record, mut found) = (out.record()?, 0);
        for (at, Member { key, members }) in members.iter().enumerate() {
            if let Some(item) = self.or_refuse(dict.get_item(key.bind(object.py())))? {
                record.field(at, |field| self.value(&item, members, field))?;
                found += 1;
            }
        }
        if found < members.len().min(dict.len()) {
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

    #[inline]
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
            Kind::Date if let Some(day) = self.or_refuse(day(object))? => out.set(day.into()),
            kind @ (Kind::Time | Kind::DateTime | Kind::Instant)
                if let Some(time) = time(object, kind) =>
            {
                out.set(time)
            }
            _ => self.any_value(object, members, out),
        }
    }

    fn any_value(
        &self,
        object: &Bound<'_, PyAny>,
        members: &[Member],
        out: ValueBuilder<'_, '_>,
    ) -> Built {
        let is_container = object.is_exact_instance_of::<PyDict>()
            || object.is_exact_instance_of::<pyo3::types::PyList>();
        let scalar = if is_container { None } else { self.or_refuse(Spelling::of(object))? };
        match (scalar, &out.ty().kind) {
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
