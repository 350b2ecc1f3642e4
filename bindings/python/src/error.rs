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

pub fn failed_event(why: impl ToString) -> PyErr {
    EventError::new_err(why.to_string())
}

pub fn failed_join(py: Python<'_>, error: JoinError) -> PyErr {
    let JoinError::Event(position, _) = error else { return unfit_frame(error) };
    let raised = failed_event(error);
    raised.value(py).setattr("position", position).err().unwrap_or(raised)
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
