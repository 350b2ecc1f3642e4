//! The exceptions of the package.

use pyo3::create_exception;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rowmatch::JoinError;

create_exception!(rowmatch, Error, PyValueError, "The base of rowmatch's exceptions.");
create_exception!(rowmatch, ModelError, Error, "A model is invalid. The message has every reason.");
create_exception!(
    rowmatch,
    EventError,
    Error,
    "An event does not fit the model, or a rule failed."
);
create_exception!(rowmatch, FrameError, Error, "The columns of a frame do not suit the model.");

pub fn invalid_model(why: impl ToString) -> PyErr {
    ModelError::new_err(why.to_string().trim_end().to_owned())
}

/// The attributes of an `EventError`, which are None unless they are set.
pub const EVENT_ERROR_PARTS: [&str; 6] = ["position", "kind", "field", "table", "row", "step"];

/// The exception for `error`, of the event at `position` of a frame or of a single one.
#[cold]
pub fn failed_event(
    py: Python<'_>,
    error: &rowmatch::EventError,
    position: Option<usize>,
) -> PyErr {
    let place = position.map(|position| format!("event {position}: ")).unwrap_or_default();
    let raised = EventError::new_err(format!("{place}{error}"));
    let (kind, row) = (error.kind().name(), error.row());
    let parts = (position, kind, error.field(), error.table(), row, error.step()).into_pyobject(py);
    let set = |(name, part)| raised.value(py).setattr(name, part);
    let filled = parts.and_then(|parts| EVENT_ERROR_PARTS.into_iter().zip(parts).try_for_each(set));
    filled.err().unwrap_or(raised)
}

pub fn failed_join(py: Python<'_>, error: JoinError, start: usize) -> PyErr {
    match error {
        JoinError::Event(position, error) => failed_event(py, &error, Some(start + position)),
        error => unfit_frame(error),
    }
}

pub fn unfit_frame(why: impl ToString) -> PyErr {
    FrameError::new_err(why.to_string())
}

/// Why a Python object is no value of rowmatch.
pub enum Misfit {
    Because(String),
    /// Python raised this while the object was read.
    Raised(PyErr),
}

impl Misfit {
    /// Says where in a larger value the problem is.
    pub fn within(self, place: impl FnOnce(&str) -> String) -> Misfit {
        match self {
            Misfit::Because(why) => Misfit::Because(place(&why)),
            raised => raised,
        }
    }

    /// The reason, unless it is an exception.
    pub fn reason(self) -> PyResult<String> {
        match self {
            Misfit::Because(why) => Ok(why),
            Misfit::Raised(error) => Err(error),
        }
    }

    pub fn raise(self, exception: fn(String) -> PyErr) -> PyErr {
        self.reason().map_or_else(|raised| raised, exception)
    }
}

impl From<String> for Misfit {
    fn from(why: String) -> Misfit {
        Misfit::Because(why)
    }
}

impl From<PyErr> for Misfit {
    fn from(error: PyErr) -> Misfit {
        Misfit::Raised(error)
    }
}
