//! `test`, `record` and `analyze`: what is asked of one model.

use std::path::PathBuf;

use chrono::Utc;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyString;
use rowmatch::analyze::{Analysis, FindingKind, RowCounter, Usage};
use rowmatch::examples::Recorder;
use rowmatch::{Arena, Batch, Bundle, CompileError};

use crate::compiled::{Compiled, Moment};
use crate::error::{ModelError, failed_event, invalid_model, unfit_frame};
use crate::frame::Frame;
use crate::reports::{Report, interruptible, of_analysis, report};

/// The report, and the same as JUnit XML.
#[pyfunction]
pub fn test(
    py: Python<'_>,
    model: &Compiled,
    examples: Option<PathBuf>,
    as_of: Option<Moment>,
) -> PyResult<(Report, String)> {
    let now = model.now(as_of).unwrap_or_else(Utc::now);
    py.detach(|| {
        let other = examples.map(|path| model.model.with_examples(path)).transpose();
        let tested = other.and_then(|it| it.as_ref().unwrap_or(&model.model).test_as_of(now));
        tested.map(|it| (report(&it), it.to_junit())).map_err(invalid_model)
    })
}

/// `events` is an Arrow stream if it `is_frame`, and otherwise an iterable.
#[pyfunction]
pub fn record(
    model: &Compiled,
    events: &Bound<'_, PyAny>,
    is_frame: bool,
    as_of: Option<Moment>,
) -> PyResult<String> {
    let now = model.now(as_of).unwrap_or_else(Utc::now);
    let mut recorder = Recorder::new(&model.model, now).map_err(uncompiled)?;
    let (py, mut lines, mut arena) = (events.py(), String::new(), Arena::default());
    if is_frame {
        each_batch(model, events, |batch, _| {
            for at in 0..batch.len() {
                lines.extend([&recorder.example(&Vec::from_iter(batch.event(at))), "\n"]);
            }
        })?;
        return Ok(lines);
    }
    for (position, event) in events.try_iter()?.enumerate() {
        let event = event?;
        let line = match event.cast_exact::<PyString>() {
            Ok(json) => recorder.example_json(json.to_str()?),
            Err(_) => model.events.read(&event, arena.cleared())?.map(|it| recorder.example(it)),
        };
        lines.extend([&line.map_err(|error| failed_event(py, &error, Some(position)))?, "\n"]);
        py.check_signals()?;
    }
    Ok(lines)
}

/// `events` are as for [`record`].
#[pyfunction]
pub fn analyze(
    py: Python<'_>,
    model: &Compiled,
    kinds: Vec<String>,
    events: Option<Bound<'_, PyAny>>,
    is_frame: bool,
) -> PyResult<Report> {
    let kinds = read_kinds(&kinds, events.is_some())?;
    let usage = events.map(|events| count(model, &events, is_frame)).transpose()?;
    interruptible(py, |should_stop| {
        let analysis = model.model.analyze_for(&kinds, should_stop);
        of_analysis(&usage.into_iter().fold(analysis, Analysis::with_usage), "Analysis")
    })
}

#[pyfunction]
pub fn analyze_file(py: Python<'_>, path: PathBuf, kinds: Vec<String>) -> PyResult<Report> {
    let kinds = read_kinds(&kinds, false)?;
    let analysis = interruptible(py, |should_stop| {
        Bundle::open(path)?.analyze_for(&kinds, should_stop).map(|it| of_analysis(&it, "Analysis"))
    });
    analysis?.map_err(invalid_model)
}

fn read_kinds(names: &[String], has_events: bool) -> PyResult<Vec<FindingKind>> {
    let read = |name: &String| match name.parse()? {
        FindingKind::Unused if !has_events => Err("the kind `unused` needs `events`".to_owned()),
        kind => Ok(kind),
    };
    names.iter().map(read).collect::<Result<_, _>>().map_err(PyValueError::new_err)
}

fn count(model: &Compiled, events: &Bound<'_, PyAny>, is_frame: bool) -> PyResult<Usage> {
    let mut counter = RowCounter::new(&model.model).map_err(uncompiled)?;
    model.now(None).into_iter().for_each(|now| counter.set_as_of(now));
    if is_frame {
        each_batch(model, events, |batch, first| {
            counter.add_batch(batch, |at| format!("event {}", first + at));
        })?;
        return Ok(counter.finish());
    }
    let mut arena = Arena::default();
    for (position, event) in events.try_iter()?.enumerate() {
        let values = model.events.read(&event?, arena.cleared())?.map_err(|it| it.to_string());
        counter.add(values.as_deref().map_err(|why| &**why), || format!("event {position}"));
        events.py().check_signals()?;
    }
    Ok(counter.finish())
}

/// Hands `each` the batches of a frame, with the position of the first event of each.
fn each_batch(
    model: &Compiled,
    frame: &Bound<'_, PyAny>,
    mut each: impl Send + FnMut(&Batch<'_>, usize),
) -> PyResult<()> {
    let batches = Frame::import(frame)?.batches;
    interruptible(frame.py(), |should_stop| {
        let (mut reader, mut position) = (model.model.arrow_reader(), 0);
        for batch in batches.iter().take_while(|_| !should_stop()) {
            each(&reader.batch(batch).map_err(unfit_frame)?, position);
            position += batch.num_rows();
        }
        Ok(())
    })?
}

fn uncompiled(error: CompileError) -> PyErr {
    ModelError::new_err(error.to_string())
}
