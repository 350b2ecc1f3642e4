//! A compiled model, with the calls for single events and for frames.

use std::cell::Cell;

use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyList};
use rowmatch::{Arena, Field, ModelKind, Scratch};

use crate::compiled::{Compiled, Moment};
use crate::error::{failed_event, unfit_frame};
use crate::frame::Frame;
use crate::join::Request;

#[pyclass(frozen, subclass, module = "rowmatch._native")]
pub struct Model {
    #[pyo3(get, name = "_compiled")]
    compiled: Py<Compiled>,
    /// Which version of a `LiveModel` this is, from 1.
    #[pyo3(get)]
    version: u64,
}

type Decided<'py> =
    (Bound<'py, PyList>, Vec<i64>, bool, Vec<Bound<'py, PyDict>>, Option<Bound<'py, PyDict>>);

thread_local! {
    /// Taken out while it is in use, since Python code that runs meanwhile may match too.
    static MEMORY: Cell<Option<Box<(Scratch, Arena)>>> = const { Cell::new(None) };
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
        scratch.set_as_of(compiled.now(as_of));
        let outcome = compiled.events.read(event, arena.cleared()).and_then(|values| {
            let decision = values.and_then(|values| compiled.matcher.decide(values, scratch));
            finish(decision.map_err(|error| failed_event(event.py(), &error, None))?)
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
    /// fires, the port that it leaves by, a decision's result, or what leaves a flow. An empty list
    /// is no match.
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

    /// The results of one event, their ids, whether they are the defaults, in a flow the rows of
    /// the tables behind each, and the trail.
    fn _decide<'py>(
        &self,
        event: &Bound<'py, PyAny>,
        as_of: Option<Moment>,
    ) -> PyResult<Decided<'py>> {
        self.with_decision(event, as_of, |decision| {
            let results = self.compiled.get().results.list(event.py(), decision)?;
            let is_flow = self.compiled.get().matcher.kind() == ModelKind::Flow;
            let records = decision.records().filter(|_| is_flow);
            let rows = records.map(|record| record.table_rows().into_py_dict(event.py()));
            let rows = rows.collect::<PyResult<_>>()?;
            let trail = decision.trail().map(|trail| {
                trail
                    .tables()
                    .map(|(name, ids)| (name, Vec::from_iter(ids)))
                    .into_py_dict(event.py())
            });
            Ok((results, decision.ids().collect(), decision.is_default(), rows, trail.transpose()?))
        })
    }

    /// The results of a decision that are not among its inputs too.
    #[getter]
    fn _new_results(&self) -> Vec<&str> {
        let matcher = &self.compiled.get().matcher;
        let is_new = |name: &&str| {
            matcher.kind() == rowmatch::ModelKind::Decision
                && matcher.input().iter().all(|it| it.name != *name)
        };
        matcher.output().iter().map(|it| &*it.name).filter(is_new).collect()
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

    /// For each output of a flow, the type of each of its fields. Any other model has none.
    #[getter]
    fn outputs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (matcher, dict) = (&self.compiled.get().matcher, PyDict::new(py));
        let mut outputs = matcher.outputs().iter().filter(|_| matcher.kind() == ModelKind::Flow);
        outputs.try_for_each(|output| dict.set_item(&output.name, types(py, &output.fields)?))?;
        Ok(dict)
    }

    /// The text of the model file.
    #[getter]
    fn text(&self) -> &str {
        self.compiled.get().bundle.text()
    }

    /// The SHA-256 of the model and its tables, as 64 hexadecimal digits.
    #[getter]
    fn hash(&self) -> &str {
        self.compiled.get().matcher.model_hash()
    }

    /// The position among `columns` of each input field, unless it is optional and not there.
    fn _bind(&self, columns: Vec<String>) -> PyResult<Vec<Option<usize>>> {
        self.compiled.get().matcher.event_builder().bind(&columns).map_err(unfit_frame)
    }

    /// The columns that `request` asks for, and the event of each line unless they correspond.
    /// Errors and the column of positions count the events from `start`.
    fn _join(
        &self,
        frame: &Bound<'_, PyAny>,
        request: Request,
        string_views: bool,
        start: usize,
    ) -> PyResult<(Frame, Option<Frame>)> {
        let batches = Frame::import(frame)?.batches;
        let run =
            || request.run(self.compiled.get(), &batches, string_views, start)?.beside_events();
        frame.py().detach(run)
    }

    /// Those columns, and the offsets at which the lines of each event start and end.
    fn _join_in_groups(
        &self,
        frame: &Bound<'_, PyAny>,
        request: Request,
        keeps_misses: bool,
    ) -> PyResult<(Frame, Frame)> {
        let batches = Frame::import(frame)?.batches;
        let compiled = self.compiled.get();
        let run = || request.run(compiled, &batches, false, 0);
        frame.py().detach(|| run()?.in_groups(&compiled.matcher, &batches, keeps_misses))
    }
}

fn types<'py>(py: Python<'py>, fields: &[Field]) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    fields.iter().try_for_each(|field| dict.set_item(&field.name, field.ty.to_string()))?;
    Ok(dict)
}
