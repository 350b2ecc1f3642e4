//! The calls that serve every kind of rule.

use rowmatch_ir::Value;
use rowmatch_ir::batch::Batch;

use super::{Decision, EventError, Matcher, Scratch, Work};
use crate::formats::json;

impl Matcher {
    /// The results of `event`: the rows that it matches, the actions of the rules that it fires,
    /// or the port that it leaves by.
    #[inline]
    pub fn decide<'a>(
        &'a self,
        event: &'a [Value<'a>],
        scratch: &'a mut Scratch,
    ) -> Result<Decision<'a>, EventError> {
        self.decide_values(event, &mut scratch.work)
    }

    /// The results of the event in a JSON object, which is read as `rowmatch run` reads it.
    pub fn decide_json<'a>(
        &'a self,
        event: &'a str,
        scratch: &'a mut Scratch,
    ) -> Result<Decision<'a>, EventError> {
        scratch.copies.reset();
        let event = json::event(event, self.input(), &self.notation, &scratch.copies);
        self.decide_values(event.map_err(EventError::Input)?, &mut scratch.work)
    }

    #[inline]
    pub(super) fn decide_values<'a>(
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

    /// The constants of the rows that were found, or else those of a rule table's defaults.
    #[inline]
    pub(super) fn plainly<'a>(&'a self, fired: &'a [u32]) -> Decision<'a> {
        let fired = if fired.is_empty() { &self.otherwise } else { fired };
        Decision { matcher: self, fired, rows: fired, computed: &[] }
    }
}
