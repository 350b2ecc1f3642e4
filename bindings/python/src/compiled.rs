//! Loading and compiling, once or whenever the files change.

use std::path::PathBuf;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyDateTime, PyTuple};
use rowmatch::{ArrowJoin, Bundle, Matcher, SwapError};

use crate::error::invalid_model;
use crate::event::EventReader;
use crate::results::ResultWriter;

/// An aware `datetime`.
pub struct Moment(DateTime<Utc>);

impl FromPyObject<'_, '_> for Moment {
    type Error = PyErr;

    fn extract(time: Borrowed<'_, '_, PyAny>) -> PyResult<Moment> {
        // Python would take a naive one to be in the host's zone.
        if !time.is_instance_of::<PyDateTime>() || time.call_method0("utcoffset")?.is_none() {
            return Err(PyTypeError::new_err("`as_of` is a datetime with a time zone"));
        }
        time.call_method1("astimezone", (Utc,))?.extract().map(Moment)
    }
}

/// What all the versions and copies of a `Model` share.
#[pyclass(frozen, module = "rowmatch._native")]
pub struct Compiled {
    pub bundle: Bundle,
    pub model: rowmatch::Model,
    as_of: Option<DateTime<Utc>>,
    pub matcher: Arc<Matcher>,
    pub events: EventReader,
    pub results: ResultWriter,
    pub join: ArrowJoin,
}

/// The part of the work that does not need Python.
struct Loaded {
    bundle: Bundle,
    model: rowmatch::Model,
    as_of: Option<DateTime<Utc>>,
    matcher: Arc<Matcher>,
}

impl Loaded {
    fn new(bundle: &mut Bundle, as_of: Option<DateTime<Utc>>) -> Result<Loaded, SwapError> {
        let model = bundle.load_as_of(as_of.unwrap_or_else(Utc::now))?;
        Ok(Loaded { bundle: bundle.clone(), matcher: Arc::new(model.compile()?), model, as_of })
    }

    fn finish(self, py: Python<'_>) -> Compiled {
        let Loaded { bundle, model, as_of, matcher } = self;
        let (events, results) = (
            EventReader::new(py, matcher.event_builder().clone()),
            ResultWriter::new(py, &matcher),
        );
        let join = ArrowJoin::new(matcher.clone());
        Compiled { bundle, model, as_of, matcher, events, results, join }
    }
}

impl Compiled {
    /// The time that the rules are to see, unless it is the clock's.
    #[inline]
    pub fn now(&self, as_of: Option<Moment>) -> Option<DateTime<Utc>> {
        as_of.map(|time| time.0).or(self.as_of)
    }
}

#[pymethods]
impl Compiled {
    /// Without `text`, the model is read from `path`. Other files than `files` need `disk`.
    #[new]
    #[pyo3(signature = (path, text, files, disk, as_of, stream = None, trail = false))]
    #[expect(clippy::too_many_arguments, reason = "pickles hold them in this order")]
    fn new(
        py: Python<'_>,
        path: PathBuf,
        text: Option<String>,
        files: Vec<(String, PyBackedBytes)>,
        disk: bool,
        as_of: Option<Moment>,
        stream: Option<String>,
        trail: bool,
    ) -> PyResult<Compiled> {
        let loaded = py.detach(|| {
            let mut bundle = match text {
                Some(text) if disk => Bundle::new(&path, text).with_disk(),
                Some(text) => Bundle::new(&path, text),
                None => Bundle::open(&path).map_err(invalid_model)?,
            };
            if let Some(stream) = stream {
                bundle = bundle.on_input(stream);
            }
            if trail {
                bundle = bundle.with_trail();
            }
            files.iter().for_each(|(name, content)| bundle.insert(name, &content[..]));
            let loaded =
                Loaded::new(&mut bundle, as_of.map(|time| time.0)).map_err(invalid_model)?;
            // A misspelt name would leave the file on the disk in use, in silence.
            let is_named = |name: &str| loaded.model.files().contains(&path.with_file_name(name));
            match files.iter().find(|(name, _)| !is_named(name)) {
                Some((name, _)) => Err(invalid_model(format!("the model names no table `{name}`"))),
                None => Ok(loaded),
            }
        });
        Ok(loaded?.finish(py))
    }

    /// The call that makes the same model anywhere.
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let files = self.bundle.files().map(|(name, content)| (name, PyBytes::new(py, content)));
        let path = self.bundle.path().to_string_lossy();
        let (files, stream) = (Vec::from_iter(files), self.bundle.input());
        let (text, trail) = (self.bundle.text(), self.matcher.keeps_trail());
        let arguments = (path, text, files, false, self.as_of, stream, trail);
        (py.get_type::<Compiled>(), arguments).into_pyobject(py)
    }

    #[getter]
    fn warnings(&self) -> String {
        self.model.warnings().to_string().trim_end().to_owned()
    }

    /// Raises unless callers of `old` can carry on with this.
    fn check_replaces(&self, old: &Compiled) -> PyResult<()> {
        SwapError::check(&old.matcher, &self.matcher).map_err(invalid_model)
    }

    /// On another thread, gives `install` each new state of the files, or why it is invalid.
    /// It returns whether that now serves.
    fn watch(&self, install: Py<PyAny>) -> PyResult<Watch> {
        let as_of = self.as_of;
        let install = move |outcome: Result<Loaded, SwapError>| {
            let call = |py: Python<'_>| {
                let serves = match outcome {
                    Ok(loaded) => install.call1(py, (loaded.finish(py),)),
                    Err(why) => install.call1(py, (invalid_model(why),)),
                };
                let serves = serves.and_then(|serves| serves.is_truthy(py));
                serves.map_err(|error| error.write_unraisable(py, None)).unwrap_or(false)
            };
            Python::try_attach(call).unwrap_or(false)
        };
        let watch = self.bundle.clone().watch(move |bundle| Loaded::new(bundle, as_of), install)?;
        Ok(Watch { _watch: watch })
    }
}

/// Keeps files watched until it is dropped.
#[pyclass(frozen, module = "rowmatch._native")]
pub struct Watch {
    _watch: rowmatch::Watch,
}
