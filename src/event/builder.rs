//! Events from any kind of object.

use chrono_tz::Tz;
use rowmatch_ir::batch::BatchError;
use rowmatch_ir::{EventError, Field, Kind, Type, Value};

use super::Arena;
use crate::formats::builder::{ValueBuilder, misfit};
use crate::formats::{Notation, names};

/// Makes events of objects, by the rule that JSON, serde and every binding follow.
///
/// A member gives the field that has its name. If there is no such member, one whose name differs
/// only in letter case, spaces, `_` and `-` does, and two of those fail the event. Other members are
/// ignored, and an optional field without a member is null. A value is read as its JSON would be:
/// a number of another kind is converted if nothing is lost, and text is never a number.
///
/// ```
/// use rowmatch::{Arena, Model, Scratch};
///
/// let matcher = Model::load("examples/trades/model.toml")?.compile()?;
/// let (mut arena, mut scratch) = (Arena::default(), Scratch::default());
/// let event = matcher.event_builder().build(arena.cleared(), |event| {
///     let mut trade = event.record()?;
///     trade.member("Symbol", |symbol| symbol.text("SAP"))?;
///     trade.member("quantity", |quantity| quantity.set(25_000i64.into()))?;
///     trade.finish()
/// })?;
/// assert!(matcher.decide(event, &mut scratch)?.is_match());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct EventBuilder {
    /// The fields, as the type of a record. A null gets past it, to be refused in plainer words.
    ty: Type,
    pub(crate) notation: Notation,
}

impl EventBuilder {
    /// A builder of events with these fields. An instant without an offset is in `timezone`.
    pub fn new(fields: &[Field], timezone: Tz) -> EventBuilder {
        let notation = Notation { timezone, ..Notation::default() };
        EventBuilder { ty: Kind::Record(fields.into()).or_null(), notation }
    }

    /// The fields of an event, in the order of their values.
    #[inline]
    pub fn fields(&self) -> &[Field] {
        self.shared_fields()
    }

    #[inline]
    pub(super) fn shared_fields(&self) -> &std::sync::Arc<[Field]> {
        let Kind::Record(fields) = &self.ty.kind else { unreachable!("it is a record") };
        fields
    }

    /// The values of the event that `fill` describes. To refuse a value of your own, return
    /// [`EventError::input`] without a field, and its place is added.
    #[inline(always)]
    pub fn build<'a>(
        &self,
        arena: &'a Arena,
        fill: impl FnOnce(ValueBuilder<'_, 'a>) -> Result<(), EventError>,
    ) -> Result<&'a [Value<'a>], EventError> {
        let (ty, notation, mut event) = (&self.ty, &self.notation, Value::Null);
        fill(ValueBuilder { ty, notation, arena: arena.used(), out: &mut event })?;
        match event {
            Value::Record(values) => Ok(values),
            _ => Err(misfit("the event is null, and not an object".into())),
        }
    }

    /// For each field, its position among the names of some `columns`, unless it is optional and
    /// is not there.
    pub fn bind(&self, columns: &[String]) -> Result<Vec<Option<usize>>, BatchError> {
        names::bind_fields(columns, self.fields())
    }
}
