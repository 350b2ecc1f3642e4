//! A compiled model, with the calls for single events and for frames.

use std::cell::Cell;
use std::sync::Arc;

use arrow_array::ArrayRef;
use bumpalo::Bump;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use rowmatch::formats::names;
use rowmatch::{Field, JoinOptions, Scratch};
use rowmatch_ir::lazy::Lazy;

use crate::compiled::{Compiled, Moment};
use crate::error::{failed_event, failed_join, unfit_frame};
use crate::frame::Frame;

static CORES: Lazy<usize> =
    Lazy::new(|| std::thread::available_parallelism().map_or(1, usize::from));

#[pyclass(frozen, subclass, module = "rowmatch._native")]
pub struct Model {
    #[pyo3(get, name = "_compiled")]
    compiled: Py<Compiled>,
    /// Which version of a `LiveModel` this is, from 1.
    #[pyo3(get)]
    version: u64,
}

thread_local! {
    /// Taken out while it is in use, since Python code that runs meanwhile may match too.
    static MEMORY: Cell<Option<Box<(Scratch, Bump)>>> = const { Cell::new(None) };
}

impl Model {
    #[inline]
    fn with_decision<T>(
        &self,
        event: &Bound<'_, PyAny>,
        as_of: Option<Moment>,
        finish: impl FnOnce(rowmatch::Decision<'_>) -> PyResult<T>,
    ) -> PyResult<T> {
        let (compiled, mut memory) = (self.compiled.get(), MEMORY.take().unwrap_or_default());
        let (scratch, arena) = &mut *memory;
        arena.reset();
        scratch.set_as_of(compiled.now(as_of));
        let event = compiled.events.read(event, arena).map_err(|misfit| misfit.raise(failed_event));
        let outcome = event.and_then(|event| {
            finish(compiled.matcher.decide(event, scratch).map_err(failed_event)?)
        });
        MEMORY.set(Some(memory));
        outcome
    }
}

#[pymethods]
impl Model {
    #[new]
    fn new(compiled: Py<Compiled>, version: u64) -> Model {
        Model { compiled, version }
    }

    /// The results of one event: the rows that it matches, the actions of the rules that it
    /// fires, or the port that it leaves by. An empty list is no match.
    #[pyo3(name = "match", signature = (event, /, *, as_of = None))]
    fn results<'py>(
        &self,
        event: &Bound<'py, PyAny>,
        as_of: Option<Moment>,
    ) -> PyResult<Bound<'py, PyList>> {
        self.with_decision(event, as_of, |decision| {
            self.compiled.get().results.list(event.py(), decision)
        })
    }

    /// The results of one event, their ids, and whether they are the defaults.
    fn _decide<'py>(
        &self,
        event: &Bound<'py, PyAny>,
        as_of: Option<Moment>,
    ) -> PyResult<(Bound<'py, PyList>, Vec<i64>, bool)> {
        self.with_decision(event, as_of, |decision| {
            let results = self.compiled.get().results.list(event.py(), decision)?;
            Ok((results, decision.ids().collect(), decision.is_default()))
        })
    }

    /// The type of each field of an event.
    #[getter]
    fn input<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        types(py, self.compiled.get().matcher.input())
    }

    /// The type of each field of a result.
    #[getter]
    fn output<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        types(py, self.compiled.get().matcher.output())
    }

    /// The text of the model file.
    #[getter]
    fn text(&self) -> &str {
        self.compiled.get().bundle.text()
    }

    /// The positions of the results that are worked out for each event.
    #[getter]
    fn _computed(&self) -> &[usize] {
        self.compiled.get().matcher.computed()
    }

    /// The position among `columns` of each input field, unless it is optional and not there.
    fn _bind(&self, columns: Vec<String>) -> PyResult<Vec<Option<usize>>> {
        let input = self.compiled.get().matcher.input();
        let wanted: Vec<&str> = input.iter().map(|field| field.name.as_str()).collect();
        names::bind(&columns, &wanted, |field| !input[field].ty.nullable)
            .map_err(|problems| unfit_frame(problems.join("\n")))
    }

    /// The columns that `request` asks for, and the event of each line unless they correspond.
    fn _join(
        &self,
        frame: &Bound<'_, PyAny>,
        request: Request,
        string_views: bool,
    ) -> PyResult<(Frame, Option<Frame>)> {
        let batches = Frame::import(frame)?.batches;
        let Request { results, id_column, error_column, matched, threads, as_of } = request;
        let (fail_fast, as_of) = (error_column.is_none(), self.compiled.get().now(as_of));
        let threads = threads.unwrap_or(*CORES);
        let options =
            JoinOptions { matched, fail_fast, string_views, as_of, threads, ..Default::default() };
        frame.py().detach(|| {
            let joined = self.compiled.get().join.run(&batches, options);
            let joined = joined.map_err(|error| Python::attach(|py| failed_join(py, error)))?;
            let (names, positions): (Vec<_>, Vec<_>) = results.into_iter().unzip();
            let arrays = joined.columns(&positions).map_err(unfit_frame)?;
            let mut columns: Vec<(String, ArrayRef)> = names.into_iter().zip(arrays).collect();
            columns.extend(id_column.map(|name| (name, Arc::new(joined.ids()) as _)));
            columns.extend(error_column.map(|name| (name, Arc::new(joined.errors()) as _)));
            let events = joined.events().map(|events| {
                Frame::of_columns(joined.lines(), vec![("event".into(), Arc::new(events.clone()))])
            });
            Ok((Frame::of_columns(joined.lines(), columns)?, events.transpose()?))
        })
    }
}

/// The attributes of a `Request` in `_frames.py`.
#[derive(FromPyObject)]
struct Request {
    results: Vec<(String, usize)>,
    id_column: Option<String>,
    error_column: Option<String>,
    matched: Option<bool>,
    threads: Option<usize>,
    as_of: Option<Moment>,
}

fn types<'py>(py: Python<'py>, fields: &[Field]) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    fields.iter().try_for_each(|field| dict.set_item(&field.name, field.ty.to_string()))?;
    Ok(dict)
}
