//! Replays events that are in columns, a batch at a time.

use std::collections::BTreeMap;

use arrow_array::RecordBatch;
use bumpalo::Bump;
use rowmatch_ir::batch::{Batch, BatchError};
use rowmatch_ir::{EventError, Value};

use super::Replay;
use super::counter::{Counter, Event, Memory};
use super::hybrid::{NEW, OLD};
use crate::formats::names::same_name;
use crate::formats::{arrow, json};
use crate::matcher::Decisions;

/// How many events are decided at once, which keeps their answers in the cache.
const STEP: usize = 1024;

/// Events in columns.
pub(crate) struct Columns<'c> {
    /// For the input of each model.
    pub batches: [&'c Batch<'c>; 2],
    /// Why events could not be read.
    pub failures: &'c BTreeMap<usize, String>,
    pub place: &'c dyn Fn(usize) -> String,
    pub write_segment: &'c dyn Fn(usize, &mut Vec<u8>),
}

impl<'c> Event<'c> for (&Columns<'c>, usize) {
    #[inline]
    fn field(&self, side: usize, at: usize) -> Option<Value<'c>> {
        let (columns, position) = *self;
        let column = columns.batches[side].columns().get(at)?;
        (!columns.failures.contains_key(&position)).then(|| column.get(position))
    }

    fn place(&self) -> String {
        (self.0.place)(self.1)
    }

    fn write_segment(&self, out: &mut Vec<u8>) {
        (self.0.write_segment)(self.1, out);
    }
}

impl Replay {
    /// Adds Arrow events, which are read as by an [`ArrowReader`](crate::ArrowReader). `place` says
    /// where the one at a position is.
    pub fn add_arrow(
        &mut self,
        events: &RecordBatch,
        place: impl Fn(usize) -> String,
    ) -> Result<(), BatchError> {
        let [mut old, mut new] = self.setup.models.each_ref().map(|model| model.arrow_reader());
        let names = Vec::from_iter(events.schema_ref().fields().iter().map(|it| it.name().clone()));
        let (column, arena) = (self.position_of_dividing_column(&names), Bump::new());
        if let (Some(name), None) = (self.dividing_column(), column) {
            return Err(BatchError(format!("there is no column `{name}` to divide the events by")));
        }
        self.counter().add_columns(&Columns {
            batches: [&old.batch(events)?, &new.batch(events)?],
            failures: &BTreeMap::new(),
            place: &place,
            write_segment: &cell_writer(events, column, &arena).map_err(BatchError)?,
        });
        Ok(())
    }

    /// That of the [dividing column](Self::divide_by_column) among these `names`.
    pub(super) fn position_of_dividing_column(&self, names: &[String]) -> Option<usize> {
        let name = self.dividing_column()?;
        let exact = names.iter().position(|it| it == name);
        exact.or_else(|| names.iter().position(|it| same_name(it, name)))
    }
}

/// What appends the JSON of an event's value in this `column`.
pub fn cell_writer<'a>(
    events: &'a RecordBatch,
    column: Option<usize>,
    arena: &'a Bump,
) -> Result<impl Fn(usize, &mut Vec<u8>), String> {
    let values = column.map(|at| arrow::values(events.column(at), arena)).transpose()?;
    let kind = column.and_then(|at| arrow::kind_of_field(events.schema_ref().field(at)));
    Ok(move |at: usize, out: &mut Vec<u8>| match values.as_deref().zip(kind.as_ref()) {
        Some((values, kind)) => json::write(out, values[at], kind),
        None => out.extend(b"null"),
    })
}

impl Counter<'_> {
    pub(crate) fn add_columns(&mut self, columns: &Columns<'_>) {
        let (Memory { sides: [old_scratch, new_scratch], inner }, tallier) =
            (&mut *self.memory, &mut self.tallier);
        let [old, new] = tallier.setup.versions.each_ref().map(|version| &version.matcher);
        let (Ok(old), Ok(new)) = (old, new) else {
            let errors = [old, new].map(|it| it.as_ref().err());
            let error = errors[NEW].or(errors[OLD]).expect("one model has no matcher");
            let fails = |at| _ = tallier.count(&(columns, at), [Err(error); 2], inner);
            return (0..columns.batches[NEW].len()).for_each(fails);
        };
        let mut before = Decisions::new(old.clone());
        for start in (0..columns.batches[NEW].len()).step_by(STEP) {
            let [old_events, new_events] = columns.batches.map(|batch| {
                let events = start..batch.len().min(start + STEP);
                let columns = batch.columns().iter().map(|column| column.slice(events.clone()));
                Batch::new(events.len(), columns.collect()).expect("the columns have one length")
            });
            before.clear();
            before.decide_batch(&old_events, old_scratch);
            new.decide_batch(&new_events, new_scratch, |at, after| {
                let unread =
                    columns.failures.get(&(start + at)).map(|why| EventError::input(None, why));
                let outcomes = match &unread {
                    Some(error) => [Err(error); 2],
                    None => [before.get(at), after.as_ref().copied()],
                };
                tallier.count(&(columns, start + at), outcomes, inner);
            });
        }
    }
}
