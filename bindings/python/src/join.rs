//! The columns that a join of events to their results gives.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow_array::{Array, ArrayRef, BooleanArray, Int32Array, Int64Array, RecordBatch};
use arrow_select::filter::filter;
use chrono::{DateTime, Utc};
use pyo3::prelude::*;
use rowmatch::{JoinOptions, Joined, Matcher, Scratch};

use crate::compiled::{Compiled, Moment};
use crate::error::{failed_join, unfit_frame};
use crate::frame::Frame;

/// How many cores there are. Asking is slow, and a lock would not survive a fork.
fn cores() -> usize {
    static CORES: AtomicUsize = AtomicUsize::new(0);
    if CORES.load(Relaxed) == 0 {
        CORES.store(std::thread::available_parallelism().map_or(1, usize::from), Relaxed);
    }
    CORES.load(Relaxed)
}

/// The attributes of a `Request` in `_frames.py`.
#[derive(FromPyObject)]
pub struct Request {
    results: Vec<(String, usize)>,
    id_column: Option<String>,
    error_column: Option<String>,
    event_column: Option<String>,
    trail_column: Option<String>,
    row_columns: Vec<(String, String)>,
    matched: Option<bool>,
    threads: Option<usize>,
    as_of: Option<Moment>,
    decimal_scale: Option<u8>,
}

/// The columns of a [`Request`].
pub struct Lines<'m> {
    joined: Joined<'m>,
    columns: Vec<(String, ArrayRef)>,
    as_of: Option<DateTime<Utc>>,
}

impl Request {
    /// Joins events whose positions count from `start`.
    pub fn run<'m>(
        self,
        compiled: &'m Compiled,
        batches: &[RecordBatch],
        string_views: bool,
        start: usize,
    ) -> PyResult<Lines<'m>> {
        let options = JoinOptions {
            matched: self.matched,
            fail_fast: self.error_column.is_none(),
            string_views,
            scale: self.decimal_scale,
            table_rows: !self.row_columns.is_empty(),
            as_of: compiled.now(self.as_of),
            threads: self.threads.unwrap_or_else(cores),
        };
        let joined = compiled.join.run(batches, options);
        let joined = joined.map_err(|error| Python::attach(|py| failed_join(py, error, start)))?;
        let (names, positions): (Vec<_>, Vec<_>) = self.results.into_iter().unzip();
        let advice = "; for a decimal, choose another `decimal_scale`, or round it in the rule";
        let advice = options.scale.map_or("", |_| advice);
        let arrays =
            joined.columns(&positions).map_err(|why| unfit_frame(format!("{why}{advice}")))?;
        let mut columns: Vec<(String, ArrayRef)> = names.into_iter().zip(arrays).collect();
        columns.extend(self.id_column.map(|name| (name, Arc::new(joined.ids()) as _)));
        columns.extend(self.error_column.map(|name| (name, Arc::new(joined.errors()) as _)));
        if let Some(name) = self.event_column {
            let events = (0..joined.lines()).map(|line| (start + event_of(&joined, line)) as i64);
            columns.push((name, Arc::new(Int64Array::from_iter_values(events))));
        }
        if let Some(name) = self.trail_column {
            let advice = |why| unfit_frame(format!("{why}; load it with `trail=True`"));
            columns.push((name, Arc::new(joined.trails().map_err(advice)?)));
        }
        for (table, name) in self.row_columns {
            columns.push((name, Arc::new(rows_of(&joined, &table)?)));
        }
        Ok(Lines { joined, columns, as_of: options.as_of })
    }
}

impl Lines<'_> {
    /// The columns, and the event of each line unless they correspond.
    pub fn beside_events(self) -> PyResult<(Frame, Option<Frame>)> {
        let events = self.joined.events().map(|events| one_column(events.clone()));
        Ok((Frame::of_columns(self.joined.lines(), self.columns)?, events.transpose()?))
    }

    /// The columns, and the offsets between the lines of the events of `batches`. Unless misses
    /// are kept, an event without a result has no line.
    pub fn in_groups(
        self,
        matcher: &Matcher,
        batches: &[RecordBatch],
        keeps_misses: bool,
    ) -> PyResult<(Frame, Frame)> {
        let Lines { joined, mut columns, as_of } = self;
        let events = batches.iter().map(RecordBatch::num_rows).sum();
        let (ids, mut offsets) = (joined.ids(), vec![0; events + 1]);
        let mut is_kept = Vec::from_iter(ids.iter().map(|id| keeps_misses || id.is_some()));
        joined.failures().iter().for_each(|&(line, _)| is_kept[line] = true);
        // Defaults and totals have no id either. But a model that has them has no misses at all.
        let doubtful = is_kept.iter().position(|is_kept| !is_kept);
        if doubtful.is_some_and(|line| has_result(matcher, batches, event_of(&joined, line), as_of))
        {
            is_kept.fill(true);
        }
        for (line, &is_kept) in is_kept.iter().enumerate() {
            offsets[event_of(&joined, line) + 1] += usize::from(is_kept);
        }
        (0..events).for_each(|event| offsets[event + 1] += offsets[event]);
        let (lines, is_kept) = (offsets[events], BooleanArray::from(is_kept));
        for (_, values) in &mut columns {
            *values = filter(values, &is_kept).map_err(unfit_frame)?;
        }
        i32::try_from(lines).map_err(|_| unfit_frame("a batch has too many results for a list"))?;
        let offsets = Int32Array::from_iter_values(offsets.into_iter().map(|at| at as i32));
        Ok((Frame::of_columns(lines, columns)?, one_column(offsets)?))
    }
}

/// Whether the event at `position` has a result.
fn has_result(
    matcher: &Matcher,
    batches: &[RecordBatch],
    mut position: usize,
    as_of: Option<DateTime<Utc>>,
) -> bool {
    let (mut scratch, mut has_result) = (Scratch::default(), false);
    scratch.set_as_of(as_of);
    for batch in batches {
        if position < batch.num_rows() {
            let read = matcher.decide_arrow(&batch.slice(position, 1), &mut scratch, |_, it| {
                has_result = it.is_ok_and(|decision| decision.first().is_some());
            });
            return read.is_ok() && has_result;
        }
        position -= batch.num_rows();
    }
    false
}

fn one_column(values: impl Array + 'static) -> PyResult<Frame> {
    Frame::of_columns(values.len(), vec![("values".into(), Arc::new(values))])
}

/// The position of a line's event.
#[inline]
fn event_of(joined: &Joined<'_>, line: usize) -> usize {
    joined.events().map_or(line, |events| events.value(line) as usize)
}

/// Each line's row in the flow's `table`.
fn rows_of(joined: &Joined<'_>, table: &str) -> PyResult<Int64Array> {
    let rows = joined.table_rows().find(|(name, _)| *name == table).map(|(_, rows)| rows);
    rows.ok_or_else(|| {
        unfit_frame(format!("the model is no flow with a table in a step `{table}`"))
    })
}
