//! The calls that serve every kind of model.

use rowmatch_ir::batch::Batch;
use rowmatch_ir::graph::Answer;
use rowmatch_ir::{EventError, Type, Value};
use serde::Serialize;

use super::batch::Progress;
use super::{Decision, Event, Matcher, Scratch, Work};
use crate::event::{Arena, BindError, ToValue, serialize};

impl Matcher {
    /// The results of `event`: the rows that it matches, the actions of the rules that it fires,
    /// the port that it leaves by, or what a flow makes of it. Its strings are read where they lie.
    #[inline(always)]
    pub fn decide<'a>(
        &'a self,
        event: &'a (impl Event + ?Sized),
        scratch: &'a mut Scratch,
    ) -> Result<Decision<'a>, EventError> {
        event.decided_by(self, scratch)
    }

    /// Binds the fields of the struct `E` to the input now, and not at its first event.
    pub fn bind<E: Event + ToValue>(&self) -> Result<(), BindError> {
        self.bindings.of(E::ty, self.input()).map(drop).map_err(BindError::clone)
    }

    /// The results of the event in a JSON object, which is read as `rowmatch run` reads it.
    pub fn decide_json<'a>(
        &'a self,
        event: &'a str,
        scratch: &'a mut Scratch,
    ) -> Result<Decision<'a>, EventError> {
        let event = scratch.json.read(event, &self.events, scratch.copies.cleared().used());
        self.decide_values(event?, &mut scratch.work)
    }

    /// The results of a struct or a map, which is read by the rule of an
    /// [`EventBuilder`](crate::EventBuilder).
    pub fn decide_serialized<'a>(
        &'a self,
        event: &(impl Serialize + ?Sized),
        scratch: &'a mut Scratch,
    ) -> Result<Decision<'a>, EventError> {
        let event = self.events.build(scratch.copies.cleared(), |it| serialize(event, it))?;
        self.decide_values(event, &mut scratch.work)
    }

    /// What `#[derive(Event)]` calls, with the type of the struct and the values of its fields.
    #[doc(hidden)]
    #[inline(always)]
    pub fn decide_fields<'a, const N: usize>(
        &'a self,
        ty: fn() -> Type,
        scratch: &'a mut Scratch,
        values: impl FnOnce(&'a Arena) -> [Value<'a>; N],
    ) -> Result<Decision<'a>, EventError> {
        let binding = self.bindings.of(ty, self.input())?;
        let (arena, work) = (scratch.copies.cleared(), &mut scratch.work);
        let (mut event, positions) = ([Value::Null; N], &binding.positions[..N]);
        for (value, &position) in values(arena).iter().zip(positions) {
            event[position] = *value;
        }
        let event = &mut event[..self.input().len()];
        if binding.converts() {
            binding.convert(event, self.input(), &self.events.notation, arena)?;
        }
        self.decide_values(event, work)
    }

    #[inline(always)]
    pub(crate) fn decide_values<'a>(
        &'a self,
        event: &[Value<'a>],
        work: &'a mut Work,
    ) -> Result<Decision<'a>, EventError> {
        self.answer(event, work).map(|answer| Decision { matcher: self, answer })
    }

    /// Hands `each` the position and the outcome of every event of `batch`, in order. An event
    /// that fails does not affect the others.
    pub fn decide_batch(
        &self,
        batch: &Batch<'_>,
        scratch: &mut Scratch,
        mut each: impl FnMut(usize, Result<Decision<'_>, EventError>),
    ) {
        let Scratch { work, matches, .. } = scratch;
        self.answer_batch(batch, work, &mut matches.rows, |progress| match progress {
            Progress::Failed(position, error) => each(position, Err(error)),
            Progress::Answered(positions, rows, mut rest) => {
                for position in positions {
                    let (rows, mut values) = (rows.get(position).unwrap_or_default(), &[][..]);
                    if self.results.width > 0 {
                        let of_results = self.results.rows(rows).len() * self.results.width;
                        (values, rest) =
                            rest.split_at(of_results + usize::from(self.has_trail_value));
                    }
                    each(position, Ok(Decision { matcher: self, answer: Answer { rows, values } }));
                }
            }
        });
    }

    /// [`decide_batch`](Self::decide_batch) for Arrow columns, which bind by name and are read
    /// as an [`ArrowReader`](crate::ArrowReader) reads them.
    #[cfg(feature = "arrow")]
    pub fn decide_arrow(
        &self,
        events: &arrow_array::RecordBatch,
        scratch: &mut Scratch,
        each: impl FnMut(usize, Result<Decision<'_>, EventError>),
    ) -> Result<(), rowmatch_ir::batch::BatchError> {
        let mut reader =
            crate::formats::arrow::ArrowReader::new(self.input().to_vec(), self.timezone());
        reader.batch(events).map(|batch| self.decide_batch(&batch, scratch, each))
    }
}
