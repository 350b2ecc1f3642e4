//! From Python objects to the values of an event.
//!
//! The usual types are read directly. Any other scalar is read as its JSON would be.

use bumpalo::Bump;
use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{
    PyBool, PyDate, PyDateTime, PyDict, PyFloat, PyInt, PyMapping, PySequence, PyString, PyTime,
    PyType,
};
use pyo3::{IntoPyObjectExt, intern};
use rowmatch::formats::{Notation, exact_long, json};
use rowmatch::{Field, Kind, Type, Value};

use crate::error::Misfit;
use crate::spelling::{Spelling, elements, unicode, unsuitable};

/// Reads the events of one model.
pub struct EventReader {
    input: Vec<Field>,
    members: Vec<Member>,
    notation: Notation,
}

/// A field of the event, or of a record in it.
struct Member {
    field: Field,
    /// Its name, with the hash that a dict needs.
    key: Py<PyString>,
    /// Those of the record that it is, or that its lists hold.
    members: Vec<Member>,
}

impl Member {
    fn all(py: Python<'_>, fields: &[Field]) -> Vec<Member> {
        let member = |field: &Field| {
            let mut kind = &field.ty.kind;
            while let Kind::List(element) = kind {
                kind = &element.kind;
            }
            let inner = if let Kind::Record(fields) = kind { &fields[..] } else { &[] };
            let key = PyString::intern(py, &field.name).unbind();
            Member { field: field.clone(), key, members: Member::all(py, inner) }
        };
        fields.iter().map(member).collect()
    }
}

impl EventReader {
    pub fn new(py: Python<'_>, input: Vec<Field>, matcher: &rowmatch::Matcher) -> EventReader {
        let notation = Notation { timezone: matcher.timezone(), ..Notation::default() };
        EventReader { members: Member::all(py, &input), input, notation }
    }

    /// The values of a mapping, of an object with an attribute for each field, or of JSON text.
    #[inline]
    pub fn read<'a>(
        &self,
        event: &Bound<'_, PyAny>,
        arena: &'a Bump,
    ) -> Result<&'a [Value<'a>], Misfit> {
        match event.cast_exact::<PyString>() {
            Ok(text) => Ok(json::event(
                arena.alloc_str(unicode(text)?),
                &self.input,
                &self.notation,
                arena,
            )?),
            Err(_) => self.record(event, &self.members, arena),
        }
    }

    fn record<'a>(
        &self,
        object: &Bound<'_, PyAny>,
        members: &[Member],
        arena: &'a Bump,
    ) -> Result<&'a [Value<'a>], Misfit> {
        let copy;
        let dict = match object.cast_exact::<PyDict>() {
            Ok(dict) => dict,
            Err(_) => {
                copy = as_dict(object, members)?;
                &copy
            }
        };
        let py = object.py();
        let values = arena.alloc_slice_fill_copy(members.len(), Value::Null);
        let mut found = 0;
        for (value, Member { field, key, members }) in values.iter_mut().zip(members) {
            if let Some(item) = dict.get_item(key.bind(py))? {
                let read = self.value(&item, &field.ty, members, arena);
                *value = read.map_err(|misfit| misfit.within(|why| json::in_field(field, why)))?;
                found += 1;
            }
        }
        if found < members.len() {
            check_absent(dict, members, found)?;
        }
        Ok(values)
    }

    #[inline]
    fn value<'a>(
        &self,
        object: &Bound<'_, PyAny>,
        ty: &Type,
        members: &[Member],
        arena: &'a Bump,
    ) -> Result<Value<'a>, Misfit> {
        let integer = || object.cast_exact::<PyInt>().ok()?.extract::<i64>().ok();
        let usual = match ty.kind {
            _ if object.is_none() => ty.nullable.then_some(Value::Null),
            Kind::Bool => object.cast_exact::<PyBool>().ok().map(|flag| flag.is_true().into()),
            Kind::Int => integer().and_then(|number| number.try_into().ok()).map(Value::Int),
            Kind::Long => integer().map(Value::Long),
            Kind::Double => match object.cast::<PyFloat>() {
                Ok(number) => Some(number.value()).filter(|n| !n.is_nan()).map(Value::Double),
                Err(_) => integer().map(|number| Value::Double(number as f64)),
            },
            Kind::String => match object.cast_exact::<PyString>() {
                Ok(text) => Some(Value::String(arena.alloc_str(unicode(text)?))),
                Err(_) => None,
            },
            Kind::Date => day(object)?.map(Value::from),
            Kind::Time | Kind::DateTime | Kind::Instant => time(object, &ty.kind),
            _ => None,
        };
        usual.map_or_else(|| self.any_value(object, ty, members, arena), Ok)
    }

    fn any_value<'a>(
        &self,
        object: &Bound<'_, PyAny>,
        ty: &Type,
        members: &[Member],
        arena: &'a Bump,
    ) -> Result<Value<'a>, Misfit> {
        let is_container = object.is_exact_instance_of::<PyDict>()
            || object.is_exact_instance_of::<pyo3::types::PyList>();
        let scalar = if is_container { None } else { Spelling::of(object)? };
        match (scalar, &ty.kind) {
            (Some(scalar), _) => self.scalar(object, scalar, ty, arena),
            (None, Kind::Record(_)) => self.record(object, members, arena).map(Value::Record),
            (None, Kind::List(element)) if let Some(items) = elements(object)? => {
                let values = arena.alloc_slice_fill_copy(items.len(), Value::Null);
                for (at, (value, item)) in values.iter_mut().zip(&items).enumerate() {
                    let place = |why: &str| format!("element {}: {why}", at + 1);
                    let read = self.value(item, element, members, arena);
                    *value = read.map_err(|misfit| misfit.within(place))?;
                }
                Ok(Value::List(values))
            }
            (None, kind) => Err(unsuitable(object, kind)),
        }
    }

    fn scalar<'a>(
        &self,
        object: &Bound<'_, PyAny>,
        scalar: Spelling,
        ty: &Type,
        arena: &'a Bump,
    ) -> Result<Value<'a>, Misfit> {
        match (&scalar.kind, &ty.kind) {
            (Kind::Double | Kind::Decimal, Kind::Double) if scalar.is_missing() => {
                let why = "nan may stand for a missing value; pass None for that, or else 'NaN'";
                return Err(why.to_owned().into());
            }
            _ if scalar.is_missing() => {}
            // JSON would take these for text.
            (kind, Kind::String) if *kind != Kind::String => {
                return Err(unsuitable(object, &ty.kind));
            }
            _ => {}
        }
        let is_rounded = scalar.kind == Kind::Double;
        match json::read(arena.alloc_str(&scalar.into_json()), ty, &self.notation, arena)? {
            Value::Long(number) if is_rounded => Ok(exact_long(number as f64)?.into()),
            value => Ok(value),
        }
    }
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
    for Member { field, key, .. } in members {
        let wanted = || format!("a dict or an object with the attribute `{}`", field.name);
        let value = object.getattr_opt(key)?.ok_or_else(|| unsuitable(object, wanted()))?;
        dict.set_item(key, value)?;
    }
    Ok(dict)
}

/// Fails if a member that `dict` lacks is required, or is there in another letter case.
fn check_absent(dict: &Bound<'_, PyDict>, members: &[Member], found: usize) -> Result<(), Misfit> {
    for Member { field, key, .. } in members {
        if dict.contains(key)? {
            continue;
        }
        for (key, _) in dict.iter().take_while(|_| dict.len() > found) {
            if let Some(key) = key.cast::<PyString>().ok().and_then(|key| key.to_str().ok())
                && key.eq_ignore_ascii_case(&field.name)
                && members.iter().all(|member| member.field.name != key)
            {
                return Err(json::misspelt(&field.name, key).into());
            }
        }
        if !field.ty.nullable {
            return Err(format!("field `{}` is required, but is missing", field.name).into());
        }
    }
    Ok(())
}
