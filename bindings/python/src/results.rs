//! From results to Python objects.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList, PyString};
use rowmatch::{Decimal, Field, Kind, Matcher, Record, Value};

use crate::event::record_inside;
use crate::spelling::decimal;

/// The most rows whose dicts are kept, at about half a kilobyte each once they have matched.
const MOST_KEPT: usize = 1 << 17;

/// Makes the dicts of one model's results. Copying a row's dict is far quicker than filling one.
pub struct ResultWriter {
    /// One for each output, or else one for all rows.
    layouts: Vec<Layout>,
    kept: Box<[PyOnceLock<Py<PyDict>>]>,
}

/// The keys of a dict, each with the position of its field among those of all results.
struct Layout {
    all: Vec<(Key, usize)>,
    /// Those that a copy cannot share: the computed ones, and lists and records.
    fresh: Vec<(Key, usize)>,
}

/// The name of a field, with the hash that a dict needs.
pub struct Key {
    name: Py<PyString>,
    /// Those of the record that the field is, or that its lists hold.
    inner: Vec<Key>,
    /// Such a record with nothing but None in it. A copy of it never has to grow.
    blank: PyOnceLock<Py<PyDict>>,
}

impl Key {
    pub fn of(py: Python<'_>, field: &Field) -> Key {
        let inner = record_inside(field).iter().map(|field| Key::of(py, field)).collect();
        Key { name: PyString::intern(py, &field.name).unbind(), inner, blank: PyOnceLock::new() }
    }

    fn blank<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        if let Some(blank) = self.blank.get(py) {
            return blank.bind(py).copy();
        }
        let blank = PyDict::new(py);
        self.inner.iter().try_for_each(|key| blank.set_item(&key.name, py.None()))?;
        _ = self.blank.set(py, blank.copy()?.unbind());
        Ok(blank)
    }
}

impl ResultWriter {
    pub fn new(py: Python<'_>, matcher: &Matcher) -> ResultWriter {
        let is_fresh = |&(field, at): &(&Field, usize)| {
            matcher.computed().binary_search(&at).is_ok()
                || matches!(field.ty.kind, Kind::List(_) | Kind::Record(_))
        };
        let key = |(field, at): (&Field, usize)| (Key::of(py, field), at);
        let layout = |output| Layout {
            all: matcher.members(output).map(key).collect(),
            fresh: matcher.members(output).filter(is_fresh).map(key).collect(),
        };
        ResultWriter {
            layouts: match matcher.outputs() {
                [] => vec![layout(None)],
                outputs => outputs.iter().map(Some).map(layout).collect(),
            },
            kept: (0..matcher.table().rows.min(MOST_KEPT)).map(|_| PyOnceLock::new()).collect(),
        }
    }

    #[inline]
    pub fn list<'py>(
        &self,
        py: Python<'py>,
        decision: rowmatch::Decision<'_>,
    ) -> PyResult<Bound<'py, PyList>> {
        let list = PyList::empty(py);
        decision.records().try_for_each(|record| list.append(self.dict(py, record)?))?;
        Ok(list)
    }

    fn dict<'py>(&self, py: Python<'py>, record: Record<'_>) -> PyResult<Bound<'py, PyDict>> {
        let set = |dict: &Bound<'py, PyDict>, (key, at): &(Key, usize)| {
            dict.set_item(
                &key.name,
                object(py, record.value(*at), &record.fields()[*at].ty.kind, key)?,
            )
        };
        let row = record.row() as usize - 1;
        let (layout, slot) = (&self.layouts[row.min(self.layouts.len() - 1)], self.kept.get(row));
        if let Some(kept) = slot.and_then(|slot| slot.get(py)) {
            let dict = kept.bind(py).copy()?;
            layout.fresh.iter().try_for_each(|member| set(&dict, member))?;
            return Ok(dict);
        }
        let dict = PyDict::new(py);
        layout.all.iter().try_for_each(|member| set(&dict, member))?;
        if let Some(slot) = slot {
            let kept = dict.copy()?;
            layout.fresh.iter().try_for_each(|(key, _)| kept.set_item(&key.name, py.None()))?;
            // Another thread may have been quicker, with an equal dict.
            _ = slot.set(py, kept.unbind());
        }
        Ok(dict)
    }
}

/// A value as Python has it, where times end at microseconds.
pub fn object<'py>(
    py: Python<'py>,
    value: Value<'_>,
    kind: &Kind,
    key: &Key,
) -> PyResult<Bound<'py, PyAny>> {
    let out_of_range =
        || PyOverflowError::new_err(format!("Python cannot hold the {kind} {value}"));
    match (value, kind.plain()) {
        (Value::Null, _) => Ok(py.None().into_bound(py)),
        (Value::Bool(flag), _) => flag.into_bound_py_any(py),
        (Value::Int(number), _) => number.into_bound_py_any(py),
        (Value::Long(number), _) => number.into_bound_py_any(py),
        (Value::Double(number), _) => number.into_bound_py_any(py),
        (Value::Decimal(number), _) => exact(py, number),
        (Value::String(text), _) => text.into_bound_py_any(py),
        (Value::Date(day), _) => day.to_chrono().into_bound_py_any(py),
        (Value::Time(time), _) => time.to_chrono().into_bound_py_any(py),
        (Value::DateTime(at), _) => {
            at.to_utc().ok_or_else(out_of_range)?.naive_utc().into_bound_py_any(py)
        }
        (Value::Instant(at), _) => at.to_utc().ok_or_else(out_of_range)?.into_bound_py_any(py),
        (Value::Duration(length), _) => {
            let delta = chrono::TimeDelta::new(length.seconds(), length.subsecond_nanos());
            delta.ok_or_else(out_of_range)?.into_bound_py_any(py)
        }
        (Value::Ip(address), _) => std::net::IpAddr::from(address).into_bound_py_any(py),
        (Value::List(items), Kind::List(element)) => {
            let items = items.iter().map(|&item| object(py, item, &element.kind, key));
            items.collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        (Value::Record(items), Kind::Record(fields)) => {
            let dict = key.blank(py)?;
            for ((field, key), &item) in fields.iter().zip(&key.inner).zip(items) {
                if !item.is_null() {
                    dict.set_item(&key.name, object(py, item, &field.ty.kind, key)?)?;
                }
            }
            Ok(dict.into_any())
        }
        (Value::List(_) | Value::Record(_), _) => unreachable!("{value} is not a {kind}"),
    }
}

/// A `Decimal`. Python takes long to make one, so those of up to three digits are shared.
fn exact(py: Python<'_>, number: Decimal) -> PyResult<Bound<'_, PyAny>> {
    static SHORT: [[PyOnceLock<Py<PyAny>>; 1000]; 4] =
        [const { [const { PyOnceLock::new() }; 1000] }; 4];
    let of_scale = usize::try_from(number.scale()).ok().and_then(|scale| SHORT.get(scale));
    let slot = of_scale.and_then(|all| all.get(usize::try_from(number.mantissa()).ok()?));
    if let Some(shared) = slot.and_then(|slot| slot.get(py)) {
        return Ok(shared.bind(py).clone());
    }
    let made = match i64::try_from(number.mantissa()) {
        Ok(whole) if number.scale() == 0 => decimal(py)?.call1((whole,))?,
        _ => {
            let mut text = Vec::with_capacity(48);
            rowmatch::formats::json::write(&mut text, Value::Decimal(number), &Kind::Decimal);
            decimal(py)?.call1((String::from_utf8_lossy(&text),))?
        }
    };
    _ = slot.map(|slot| slot.set(py, made.clone().unbind()));
    Ok(made)
}
