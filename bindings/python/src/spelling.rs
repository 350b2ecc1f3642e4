//! The scalars of Python, NumPy and pandas as text, so that they are read by the rules for files.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDate, PyDateTime, PyDelta, PyFloat, PyInt, PyString, PyTime, PyType};
use pyo3::{PyTypeInfo, intern};
use rowmatch::Kind;

use crate::error::Misfit;

/// A scalar as a file would spell it. A missing value has the kind `Nothing`.
pub struct Spelling {
    pub kind: Kind,
    pub text: String,
}

impl Spelling {
    /// The spelling of `object`, if it is a scalar.
    pub fn of(object: &Bound<'_, PyAny>) -> Result<Option<Spelling>, Misfit> {
        let py = object.py();
        let spelt = |kind, text| Ok(Some(Spelling { kind, text }));
        let iso = || object.call_method0(intern!(py, "isoformat"))?.extract::<String>();
        if object.is_none() {
            Ok(Some(Spelling::missing()))
        } else if let Ok(text) = object.cast::<PyString>() {
            spelt(Kind::String, unicode(text)?.to_owned())
        } else if let Ok(flag) = object.cast::<PyBool>() {
            spelt(Kind::Bool, flag.is_true().to_string())
        } else if object.is_instance_of::<PyInt>() {
            let number = object.extract::<i128>();
            spelt(Kind::Long, number.map_err(|_| "the int is too large".to_owned())?.to_string())
        } else if let Ok(number) = object.cast::<PyFloat>() {
            spelt(Kind::Double, format!("{:?}", number.value()))
        } else if object.is_instance(decimal(py)?)? {
            spelt(Kind::Decimal, object.str()?.to_string())
        } else if PyDateTime::is_type_of(object) {
            match iso()? {
                text if text == "NaT" => Ok(Some(Spelling::missing())),
                text if object.call_method0(intern!(py, "utcoffset"))?.is_none() => {
                    spelt(Kind::DateTime, text)
                }
                text => spelt(Kind::Instant, text),
            }
        } else if PyDate::is_type_of(object) {
            spelt(Kind::Date, iso()?)
        } else if PyTime::is_type_of(object) {
            spelt(Kind::Time, iso()?)
        } else if PyDelta::is_type_of(object) {
            Ok(Some(Spelling::duration(nanoseconds(object)?)))
        } else if object.get_type().module()? == "ipaddress" {
            spelt(Kind::String, object.str()?.to_string())
        } else if object.get_type().name()? == "NAType" {
            Ok(Some(Spelling::missing()))
        } else if object.get_type().module()? == "numpy" && !object.hasattr("__len__")? {
            Spelling::of_numpy(object)
        } else {
            Ok(None)
        }
    }

    fn of_numpy(scalar: &Bound<'_, PyAny>) -> Result<Option<Spelling>, Misfit> {
        let Some(dtype) = scalar.getattr_opt("dtype")? else { return Ok(None) };
        let (dtype, text) = (dtype.getattr("str")?.to_string(), scalar.str()?.to_string());
        let kind = match dtype.get(1..).unwrap_or_default().as_bytes() {
            _ if text == "NaT" => return Ok(Some(Spelling::missing())),
            [b'i' | b'u', ..] => Kind::Long,
            // By way of its digits, so that a single-precision 0.1 equals the cell `0.1`.
            [b'f', ..] => Kind::Double,
            b"M8[D]" => Kind::Date,
            [b'M', ..] => Kind::DateTime,
            b"m8[ns]" => {
                return Ok(Some(Spelling::duration(scalar.call_method0("item")?.extract()?)));
            }
            [family @ (b'b' | b'm'), ..] => {
                let plain = Spelling::of(&scalar.call_method0("item")?)?;
                // Months and years have no exact length, and come as a bare count.
                return Ok(plain.filter(|plain| *family == b'b' || plain.kind == Kind::Duration));
            }
            _ => return Ok(None),
        };
        Ok(Some(Spelling { kind, text }))
    }

    fn missing() -> Spelling {
        Spelling { kind: Kind::Nothing, text: "null".into() }
    }

    fn duration(nanos: i128) -> Spelling {
        let (sign, nanos) = (if nanos < 0 { "-" } else { "" }, nanos.abs());
        let text = format!("{sign}PT{}.{:09}S", nanos / 1_000_000_000, nanos % 1_000_000_000);
        Spelling { kind: Kind::Duration, text }
    }

    /// Whether this is None, or one of the values that pandas and NumPy put in its place.
    pub fn is_missing(&self) -> bool {
        self.kind == Kind::Nothing || self.kind.is_number() && self.text.eq_ignore_ascii_case("nan")
    }

    pub fn into_json(self) -> String {
        let is_finite = self.kind.is_number() && self.text.contains(|c: char| c.is_ascii_digit());
        match self.kind {
            _ if self.is_missing() => "null".into(),
            _ if is_finite => self.text,
            Kind::Bool => self.text,
            _ => serde_json::Value::from(self.text).to_string(),
        }
    }
}

/// The length of a `timedelta`. That of pandas also has nanoseconds.
fn nanoseconds(delta: &Bound<'_, PyAny>) -> PyResult<i128> {
    let units = [
        ("days", 86_400_000_000_000),
        ("seconds", 1_000_000_000),
        ("microseconds", 1_000),
        ("nanoseconds", 1),
    ];
    let part = |(name, unit): (&str, i128)| {
        let count = delta.getattr_opt(name)?.map_or(Ok(0), |count| count.extract::<i64>())?;
        Ok(i128::from(count) * unit)
    };
    units.into_iter().map(part).sum()
}

#[inline]
pub fn unicode<'a>(text: &'a Bound<'_, PyString>) -> Result<&'a str, String> {
    text.to_str().map_err(|_| "the str has half of a surrogate pair".to_owned())
}

pub fn decimal(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static DECIMAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    DECIMAL.import(py, "decimal", "Decimal")
}

/// The elements of a list, tuple or array. A set has no order to rely on.
pub fn elements<'py>(object: &Bound<'py, PyAny>) -> PyResult<Option<Vec<Bound<'py, PyAny>>>> {
    let is_list = object.is_instance_of::<pyo3::types::PyList>()
        || object.is_instance_of::<pyo3::types::PyTuple>()
        || object.hasattr("__array__")? && object.len().is_ok();
    is_list.then(|| object.try_iter()?.collect()).transpose()
}

/// Says that `object` has a type that is of no use here.
pub fn unsuitable(object: &Bound<'_, PyAny>, wanted: impl std::fmt::Display) -> Misfit {
    match object.get_type().name() {
        Ok(name) => format!("expected {wanted}, but got an object of the type `{name}`").into(),
        Err(error) => error.into(),
    }
}
