//! Explanations and comparisons. Each crosses as JSON, of which `reports.py` makes objects.

use std::cell::{Cell, OnceCell};
use std::fmt::Display;
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use rowmatch::analyze::{Analysis, Replay};
use rowmatch::{Arena, EventBuilder, Field};
use serde::Serialize;

use crate::compiled::{Compiled, Moment};
use crate::error::{failed_event, unfit_frame};
use crate::event::EventReader;
use crate::frame::Frame;
use crate::objects::Objects;

/// A report's JSON, its text, and its text with every list whole.
pub type Report = (String, String, String);

pub fn report(report: &(impl Serialize + Display)) -> Report {
    let json = serde_json::to_string(report).expect("a report is plain data");
    (json, report.to_string(), format!("{report:#}"))
}

/// A report whose JSON also has the member `html`.
fn with_page<T: Serialize + Display>(data: &T, html: String) -> Report {
    #[derive(Serialize)]
    struct Paged<'t, T> {
        #[serde(flatten)]
        data: &'t T,
        html: String,
    }

    let json = serde_json::to_string(&Paged { data, html }).expect("a report is plain data");
    (json, data.to_string(), format!("{data:#}"))
}

pub fn of_analysis(analysis: &Analysis, title: &str) -> Report {
    with_page(analysis, analysis.to_html(title, None))
}

#[pyfunction]
pub fn why(model: &Compiled, event: &Bound<'_, PyAny>, as_of: Option<Moment>) -> PyResult<Report> {
    let (arena, now) = (Arena::default(), model.now(as_of));
    if let Some(json) = event.cast_exact::<PyString>().ok().and_then(|text| text.to_str().ok()) {
        return Ok(event.py().detach(|| report(&model.model.why_json(json, now))));
    }
    let values = model.events.read(event, &arena)?;
    let keys = event.cast::<PyDict>().map(|dict| dict.keys()).into_iter().flatten();
    let keys: Vec<String> = keys.filter_map(|key| key.extract().ok()).collect();
    Ok(event.py().detach(|| report(&model.model.why_read(values, &keys, now))))
}

/// Runs `task` without the interpreter's lock. The function that it is given says to stop once a
/// signal's handler has raised an exception, as that of Ctrl-C does.
pub fn interruptible<T: Send>(
    py: Python<'_>,
    task: impl Send + FnOnce(&dyn Fn() -> bool) -> T,
) -> PyResult<T> {
    /// Taking the lock may mean waiting for another thread, so it is done seldom.
    const BETWEEN_CHECKS: Duration = Duration::from_millis(50);
    py.detach(|| {
        let (checked, raised) = (Cell::new(Instant::now()), OnceCell::new());
        let outcome = task(&|| {
            if raised.get().is_none() && checked.get().elapsed() >= BETWEEN_CHECKS {
                if let Err(error) = Python::attach(|py| py.check_signals()) {
                    _ = raised.set(error);
                }
                checked.set(Instant::now());
            }
            raised.get().is_some()
        });
        raised.into_inner().map_or(Ok(outcome), Err)
    })
}

#[pyfunction]
pub fn diff(py: Python<'_>, old: &Compiled, new: &Compiled) -> PyResult<Report> {
    interruptible(py, |should_stop| {
        of_analysis(&old.model.diff_until(&new.model, should_stop), "Changes to the rules")
    })
}

/// How many events of a frame are replayed between two looks for a signal.
const EVENTS_AT_ONCE: usize = 1 << 14;

/// `segment` gives the JSON of an event's member `by`, which is needed if no model knows that name.
#[pyfunction]
pub fn replay_events(
    old: &Compiled,
    new: &Compiled,
    events: &Bound<'_, PyAny>,
    by: Option<&str>,
    segment: &Bound<'_, PyAny>,
) -> PyResult<Report> {
    let (changes, mut replay) = interruptible(events.py(), |stop| replay(old, new, stop))?;
    let (unknown, mut arena, mut is_found) = (divide(&mut replay, by), Arena::default(), false);
    for (position, event) in events.try_iter()?.enumerate() {
        let (event, arena) = (event?, arena.cleared());
        let read = |model: &Compiled| {
            model.events.read(&event, arena).map(|values| values.map_err(|error| error.to_string()))
        };
        let values = [read(old)?, read(new)?];
        let values = values.each_ref().map(|it| it.as_deref().map_err(|why| &**why));
        let segment: Option<String> =
            if unknown.is_some() { segment.call1((&event,))?.extract()? } else { None };
        is_found |= segment.is_some();
        replay.add_in_segment(values, segment.as_deref().unwrap_or("null"), || place(position));
        events.py().check_signals()?;
    }
    match unknown {
        Some(why) if !is_found => Err(unfit_frame(why)),
        _ => Ok(of_tally(&changes, replay)),
    }
}

#[pyfunction]
pub fn replay_frame(
    old: &Compiled,
    new: &Compiled,
    frame: &Bound<'_, PyAny>,
    by: Option<&str>,
) -> PyResult<Report> {
    let batches = Frame::import(frame)?.batches;
    interruptible(frame.py(), |should_stop| {
        let ((changes, mut replay), mut offset) = (replay(old, new, should_stop), 0);
        divide(&mut replay, by);
        for batch in &batches {
            for start in
                (0..batch.num_rows()).step_by(EVENTS_AT_ONCE).take_while(|_| !should_stop())
            {
                let events = batch.slice(start, EVENTS_AT_ONCE.min(batch.num_rows() - start));
                replay.add_arrow(&events, |at| place(offset + start + at)).map_err(unfit_frame)?;
            }
            offset += batch.num_rows();
        }
        Ok(of_tally(&changes, replay))
    })?
}

fn replay(old: &Compiled, new: &Compiled, should_stop: &dyn Fn() -> bool) -> (Analysis, Replay) {
    let changes = old.model.diff_until(&new.model, should_stop);
    let mut replay = Replay::with_causes(&old.model, &new.model, &changes);
    replay.set_as_of([old.now(None), new.now(None)]);
    (changes, replay)
}

/// Divides the events by a name of the models, or else by a column. In that case it gives why.
fn divide(replay: &mut Replay, by: Option<&str>) -> Option<String> {
    let (name, why) = (by?, replay.divide_by(by?).err()?);
    replay.divide_by_column(name);
    Some(why)
}

fn of_tally(changes: &Analysis, replay: Replay) -> Report {
    let tally = replay.finish();
    with_page(&tally, changes.to_html("What the change does", Some(&tally)))
}

fn place(position: usize) -> String {
    format!("event {position}")
}

/// Gives the fields of a result that came as JSON the types that `match` gives them.
#[pyfunction]
pub fn type_result<'py>(
    model: &Compiled,
    result: Bound<'py, PyDict>,
) -> PyResult<Bound<'py, PyDict>> {
    let (py, arena, matcher) = (result.py(), Arena::default(), &model.matcher);
    // Of a flow's several outputs, the first field names the one that the result leaves by.
    let stream = matcher.output().first().map(|field| result.get_item(&field.name));
    let stream = stream.transpose()?.flatten();
    let is_named = |name: &str| stream.as_ref().is_some_and(|it| it.eq(name).unwrap_or(false));
    let members = matcher.members(matcher.outputs().iter().find(|it| is_named(&it.name)));
    let present = members.filter(|(field, _)| result.contains(&field.name).unwrap_or(false));
    let fields =
        Vec::from_iter(present.map(|(it, _)| Field::new(&it.name, it.ty.with_nullable(true))));
    let reader = EventReader::new(py, EventBuilder::new(&fields, matcher.timezone()));
    let values = reader.read(&result, &arena)?.map_err(|error| failed_event(py, &error, None))?;
    for (field, value) in fields.iter().zip(values) {
        result.set_item(&field.name, Objects::new(py, &field.ty.kind, 2).make(py, value)?)?;
    }
    Ok(result)
}
