//! Reading one JSON event after another, more quickly if they are laid out alike.

use std::ops::Range;
use std::sync::Arc;

use bumpalo::Bump;
use rowmatch_ir::{EventError, Field, Value};

use super::EventBuilder;
use crate::formats::builder::{RecordBuilder, ValueBuilder};
use crate::formats::json;
use crate::formats::outline::Outline;

/// Gives what [`json::event`] gives.
#[derive(Default)]
pub(crate) struct JsonReader {
    /// That of an earlier event, with the field that each member gave, if it gave one.
    outline: Outline<Option<usize>>,
    /// The fields that the event was read for.
    fields: Option<Arc<[Field]>>,
}

impl JsonReader {
    #[inline]
    pub fn read<'a>(
        &mut self,
        json: &'a str,
        builder: &EventBuilder,
        arena: &'a Bump,
    ) -> Result<&'a [Value<'a>], EventError> {
        if let Some(event) = self.read_alike(json, builder, arena) {
            return Ok(event);
        }
        let event = json::event(json, builder.fields(), &builder.notation, arena)?;
        if self.outline.is_due() {
            self.trace(json, builder, arena);
        }
        Ok(event)
    }

    #[inline(always)]
    fn read_alike<'a>(
        &self,
        json: &'a str,
        builder: &EventBuilder,
        arena: &'a Bump,
    ) -> Option<&'a [Value<'a>]> {
        let fields = self.fields.as_ref().filter(|it| Arc::ptr_eq(it, builder.shared_fields()))?;
        let event = arena.alloc_slice_fill_copy(fields.len(), Value::Null);
        let member = |&field: &Option<usize>, place: Range<usize>| {
            let Some(at) = field else { return Some(()) };
            let (ty, notation, out) = (&fields[at].ty, &builder.notation, &mut event[at]);
            json::build_part(json, place, ValueBuilder { ty, notation, arena, out }).ok()
        };
        self.outline.fit(json, member)?;
        Some(event)
    }

    /// Builds a record of the members' positions, which shows the field that each one gives.
    fn trace(&mut self, json: &str, builder: &EventBuilder, arena: &Bump) {
        let (mut givers, mut position) = (Value::Null, 0);
        let mut record =
            RecordBuilder::new(builder.fields(), &builder.notation, arena, &mut givers);
        self.outline.trace(json, |key, _| {
            let _ = record.member(key, |field| {
                *field.out = Value::Long(position);
                Ok(())
            });
            position += 1;
            None
        });
        let (Ok(()), Value::Record(givers)) = (record.finish(), givers) else {
            return self.outline.forget();
        };
        for (field, giver) in givers.iter().enumerate() {
            if let Value::Long(member) = *giver {
                self.outline.notes[member as usize] = Some(field);
            }
        }
        self.fields = Some(builder.shared_fields().clone());
    }
}
