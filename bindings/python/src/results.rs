//! From results to Python objects.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList, PyString};
use rowmatch::{Field, Kind, Matcher, Record, Value};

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
    all: Vec<(Py<PyString>, usize)>,
    /// Those that a copy cannot share: the computed ones, and lists and records.
    fresh: Vec<(Py<PyString>, usize)>,
}

impl ResultWriter {
    pub fn new(py: Python<'_>, matcher: &Matcher) -> ResultWriter {
        let is_fresh = |&(field, at): &(&Field, usize)| {
            matcher.computed().binary_search(&at).is_ok()
                || matches!(field.ty.kind, Kind::List(_) | Kind::Record(_))
        };
        let key = |(field, at): (&Field, usize)| (PyString::intern(py, &field.name).unbind(), at);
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
        let set = |dict: &Bound<'py, PyDict>, (key, at): &(Py<PyString>, usize)| {
            dict.set_item(key, object(py, record.value(*at), &record.fields()[*at].ty.kind)?)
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
            layout.fresh.iter().try_for_each(|(key, _)| kept.set_item(key, py.None()))?;
            // Another thread may have been quicker, with an equal dict.
            _ = slot.set(py, kept.unbind());
        }
        Ok(dict)
    }
}

/// A value as Python has it, where times end at microseconds.
pub fn object<'py>(py: Python<'py>, value: Value<'_>, kind: &Kind) -> PyResult<Bound<'py, PyAny>> {
    let out_of_range =
        || PyOverflowError::new_err(format!("Python cannot hold the {kind} {value}"));
    match (value, kind.plain()) {
        (Value::Null, _) => Ok(py.None().into_bound(py)),
        (Value::Bool(flag), _) => flag.into_bound_py_any(py),
        (Value::Int(number), _) => number.into_bound_py_any(py),
        (Value::Long(number), _) => number.into_bound_py_any(py),
        (Value::Double(number), _) => number.into_bound_py_any(py),
        (Value::Decimal(number), _) => decimal(py)?.call1((number.to_string(),)),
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
            let items = items.iter().map(|&item| object(py, item, &element.kind));
            items.collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        (Value::Record(items), Kind::Record(fields)) => {
            let dict = PyDict::new(py);
            for (field, &item) in fields.iter().zip(items) {
                dict.set_item(&field.name, object(py, item, &field.ty.kind)?)?;
            }
            Ok(dict.into_any())
        }
        (Value::List(_) | Value::Record(_), _) => unreachable!("{value} is not a {kind}"),
    }
}
