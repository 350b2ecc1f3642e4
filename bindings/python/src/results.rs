//! From results to Python objects.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList, PyString};
use rowmatch::{Kind, Matcher, Record, Value};

use crate::spelling::decimal;

/// The most rows whose dicts are kept, at about half a kilobyte each once they have matched.
const MOST_KEPT: usize = 1 << 17;

/// Makes the dicts of one model's results. Copying a row's dict is far quicker than filling one.
pub struct ResultWriter {
    keys: Vec<Py<PyString>>,
    /// The fields that a copy cannot share: those that are computed, and lists and records.
    fresh: Vec<usize>,
    kept: Box<[PyOnceLock<Py<PyDict>>]>,
}

impl ResultWriter {
    pub fn new(py: Python<'_>, matcher: &Matcher) -> ResultWriter {
        let fields = matcher.output();
        let is_fresh = |at: &usize| {
            matcher.computed().contains(at)
                || matches!(fields[*at].ty.kind, Kind::List(_) | Kind::Record(_))
        };
        ResultWriter {
            keys: fields.iter().map(|field| PyString::intern(py, &field.name).unbind()).collect(),
            fresh: (0..fields.len()).filter(is_fresh).collect(),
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
        let set = |dict: &Bound<'py, PyDict>, at: usize| {
            dict.set_item(
                &self.keys[at],
                object(py, record.value(at), &record.fields()[at].ty.kind)?,
            )
        };
        let slot = self.kept.get(record.row() as usize - 1);
        if let Some(kept) = slot.and_then(|slot| slot.get(py)) {
            let dict = kept.bind(py).copy()?;
            self.fresh.iter().try_for_each(|&at| set(&dict, at))?;
            return Ok(dict);
        }
        let dict = PyDict::new(py);
        (0..self.keys.len()).try_for_each(|at| set(&dict, at))?;
        if let Some(slot) = slot {
            let kept = dict.copy()?;
            self.fresh.iter().try_for_each(|&at| kept.set_item(&self.keys[at], py.None()))?;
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
