//! The calls that serve every kind of rule.

use rowmatch_ir::batch::Batch;
use rowmatch_ir::{Type, Value};
use serde::Serialize;

use super::{Decision, EventError, Matcher, Scratch, Work};
use crate::event::{Arena, BindError, Event, ToValue, serialized};
use crate::formats::json;

impl Matcher {
    /// The results of `event`: the rows that it matches, the actions of the rules that it fires,
    /// or the port that it leaves by. Its strings are read where they lie.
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
        let event =
            json::event(event, self.input(), &self.notation, scratch.copies.cleared().used());
        self.decide_values(event.map_err(EventError::Input)?, &mut scratch.work)
    }

    /// The results of a struct or a map, whose values are read as their JSON would be. Names may
    /// differ from the model's in letter case, spaces, `_` and `-`.
    pub fn decide_serialized<'a>(
        &'a self,
        event: &(impl Serialize + ?Sized),
        scratch: &'a mut Scratch,
    ) -> Result<Decision<'a>, EventError> {
        let arena = scratch.copies.cleared().used();
        let event = serialized(event, &self.event_type, &self.notation, arena);
        self.decide_values(event.map_err(EventError::Input)?, &mut scratch.work)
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
        let binding = self.bindings.of(ty, self.input()).map_err(EventError::unbound)?;
        let (arena, work) = (scratch.copies.cleared(), &mut scratch.work);
        let (mut event, positions) = ([Value::Null; N], &binding.positions[..N]);
        for (value, &position) in values(arena).iter().zip(positions) {
            event[position] = *value;
        }
        let event = &mut event[..self.input().len()];
        if binding.converts() {
            binding
                .convert(event, self.input(), &self.notation, arena)
                .map_err(EventError::Input)?;
        }
        if !self.is_plain {
            return self.decide_copy(event, arena, work);
        }
        match self.find_with_context(event, &mut work.event) {
            (Ok(fired), _) => Ok(self.plainly(fired)),
            (Err(error), context) => Err(self.blame(error, event, context)),
        }
    }

    /// Computed results may refer to the event, which therefore has to leave the stack.
    fn decide_copy<'a>(
        &'a self,
        event: &[Value<'a>],
        arena: &'a Arena,
        work: &'a mut Work,
    ) -> Result<Decision<'a>, EventError> {
        self.decide_values(arena.used().alloc_slice_copy(event), work)
    }

    #[inline]
    pub(crate) fn decide_values<'a>(
        &'a self,
        event: &'a [Value<'a>],
        work: &'a mut Work,
    ) -> Result<Decision<'a>, EventError> {
        if !self.is_plain {
            work.event.workspace.context.next_event();
        }
        let (found, context) = self.find_with_context(event, &mut work.event);
        match found {
            Ok(fired) if self.is_plain => Ok(self.plainly(fired)),
            found => self.conclude(event, found, context, &mut work.actions),
        }
    }

    /// Hands `each` the position and the outcome of every event of `batch`, in order. An event
    /// that fails does not affect the others.
    pub fn decide_batch(
        &self,
        batch: &Batch<'_>,
        scratch: &mut Scratch,
        mut each: impl FnMut(usize, Result<Decision<'_>, EventError>),
    ) {
        self.find_batch(batch, scratch);
        let Work { event: work, actions } = &mut scratch.work;
        let (context, mut event) = (&mut work.workspace.context, Vec::new());
        let reads_event = self
            .rule_table()
            .is_some_and(|table| table.actions.iter().any(|action| action.expressions.is_some()));
        for (position, found) in scratch.matches.iter().enumerate() {
            let outcome = match found {
                Ok(fired) if self.is_plain => Ok(self.plainly(fired)),
                found => {
                    context.next_event();
                    if reads_event || found.is_err() {
                        event.clear();
                        event.extend(batch.event(position));
                    }
                    self.conclude(&event, found.map_err(EventError::clone), context, actions)
                }
            };
            each(position, outcome);
        }
    }

    /// [`decide_batch`](Self::decide_batch) for Arrow columns, which bind by name and are read
    /// as an [`ArrowReader`](crate::ArrowReader) reads them.
    #[cfg(feature = "arrow")]
    pub fn decide_arrow(
        &self,
        events: &arrow_array::RecordBatch,
        scratch: &mut Scratch,
        each: impl FnMut(usize, Result<Decision<'_>, EventError>),
    ) -> Result<(), crate::BatchError> {
        let mut reader = crate::ArrowReader::new(self.input().to_vec(), self.notation.timezone);
        reader.batch(events).map(|batch| self.decide_batch(&batch, scratch, each))
    }

    /// The constants of the rows that were found, or else those of a rule table's defaults.
    #[inline]
    pub(super) fn plainly<'a>(&'a self, fired: &'a [u32]) -> Decision<'a> {
        // Whether an event matches is hard to predict, so nothing branches on it.
        let fired = std::hint::select_unpredictable(fired.is_empty(), &self.otherwise[..], fired);
        Decision { matcher: self, fired, rows: fired, computed: &[] }
    }
}
