//! A compiled model, with the calls for single events and for frames.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow_array::{ArrayRef, Int64Array};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyList};
use rowmatch::{Arena, Field, JoinOptions, Joined, ModelKind, Scratch};

use crate::compiled::{Compiled, Moment};
use crate::error::{failed_event, failed_join, unfit_frame};
use crate::frame::Frame;

/// How many cores there are. Asking is slow, and a lock would not survive a fork.
fn cores() -> usize {
    static CORES: AtomicUsize = AtomicUsize::new(0);
    if CORES.load(Relaxed) == 0 {
        CORES.store(std::thread::available_parallelism().map_or(1, usize::from), Relaxed);
    }
    CORES.load(Relaxed)
}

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

    /// The positions of the results that are worked out for each event.
    #[getter]
    fn _computed(&self) -> &[usize] {
        self.compiled.get().matcher.computed()
    }

    /// The position among `columns` of each input field, unless it is optional and not there.
    fn _bind(&self, columns: Vec<String>) -> PyResult<Vec<Option<usize>>> {
        self.compiled.get().matcher.event_builder().bind(&columns).map_err(unfit_frame)
    }

    /// The columns that `request` asks for, and the event of each line unless they correspond.
    fn _join(
        &self,
        frame: &Bound<'_, PyAny>,
        request: Request,
        string_views: bool,
    ) -> PyResult<(Frame, Option<Frame>)> {
        let batches = Frame::import(frame)?.batches;
        let Request { results, id_column, error_column, event_column, row_columns, .. } = request;
        let Request { trail_column, matched, threads, as_of, .. } = request;
        let (fail_fast, as_of) = (error_column.is_none(), self.compiled.get().now(as_of));
        let (threads, table_rows) = (threads.unwrap_or_else(cores), !row_columns.is_empty());
        let options = JoinOptions {
            matched,
            fail_fast,
            string_views,
            scale: None,
            table_rows,
            as_of,
            threads,
        };
        frame.py().detach(|| {
            let joined = self.compiled.get().join.run(&batches, options);
            let joined = joined.map_err(|error| Python::attach(|py| failed_join(py, error)))?;
            let (names, positions): (Vec<_>, Vec<_>) = results.into_iter().unzip();
            let arrays = joined.columns(&positions).map_err(unfit_frame)?;
            let mut columns: Vec<(String, ArrayRef)> = names.into_iter().zip(arrays).collect();
            columns.extend(id_column.map(|name| (name, Arc::new(joined.ids()) as _)));
            columns.extend(error_column.map(|name| (name, Arc::new(joined.errors()) as _)));
            columns.extend(event_column.map(|name| (name, Arc::new(positions_of(&joined)) as _)));
            if let Some(name) = trail_column {
                let advice = |why| unfit_frame(format!("{why}; load it with `trail=True`"));
                columns.push((name, Arc::new(joined.trails().map_err(advice)?)));
            }
            for (table, name) in row_columns {
                columns.push((name, Arc::new(rows_of(&joined, &table)?)));
            }
            let events = joined.events().map(|events| {
                Frame::of_columns(joined.lines(), vec![("event".into(), Arc::new(events.clone()))])
            });
            Ok((Frame::of_columns(joined.lines(), columns)?, events.transpose()?))
        })
    }
}

/// The position of each line's event.
fn positions_of(joined: &Joined<'_>) -> Int64Array {
    let in_step = || Int64Array::from_iter_values(0..joined.lines() as i64);
    joined.events().map_or_else(in_step, |events| events.unary(i64::from))
}

/// Each line's row in the flow's `table`.
fn rows_of(joined: &Joined<'_>, table: &str) -> PyResult<Int64Array> {
    let rows = joined.table_rows().find(|(name, _)| *name == table).map(|(_, rows)| rows);
    rows.ok_or_else(|| {
        unfit_frame(format!("the model is no flow with a table in a step `{table}`"))
    })
}

/// The attributes of a `Request` in `_frames.py`.
#[derive(FromPyObject)]
struct Request {
    results: Vec<(String, usize)>,
    id_column: Option<String>,
    error_column: Option<String>,
    event_column: Option<String>,
    trail_column: Option<String>,
    row_columns: Vec<(String, String)>,
    matched: Option<bool>,
    threads: Option<usize>,
    as_of: Option<Moment>,
}

fn types<'py>(py: Python<'py>, fields: &[Field]) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    fields.iter().try_for_each(|field| dict.set_item(&field.name, field.ty.to_string()))?;
    Ok(dict)
}
