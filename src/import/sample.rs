//! What a file of sample events shows of the input's types.

use std::io::Read;

use rowmatch_ir::{Field, Kind, Type};
use serde_json::value::RawValue;

use crate::formats::Notation;
use crate::formats::guess::Tally;

/// The most events that are read.
const MOST_EVENTS: usize = 10_000;

/// The evidence of some events. The default has none.
#[derive(Clone, Debug, Default)]
pub struct Sample(Tally);

impl Sample {
    /// Reads the first events of JSON Lines.
    pub fn read(events: impl Read) -> Result<Sample, String> {
        let (mut tally, notation) = (Tally::default(), Notation::default());
        let events = serde_json::Deserializer::from_reader(events).into_iter::<Box<RawValue>>();
        for (number, event) in (1..=MOST_EVENTS).zip(events) {
            let event = event.map_err(|error| error.to_string())?;
            if !event.get().starts_with('{') {
                return Err(format!("event {number} is not an object"));
            }
            tally.add_json(event.get(), &notation);
        }
        Ok(Sample(tally))
    }

    /// The fields by name, each of the narrowest kind that holds most of its values. What the
    /// events leave open, by being null or empty, is [`Kind::Nothing`].
    pub fn kinds(&self) -> Vec<Field> {
        self.0.record()
    }

    /// The fields in their order, for a language whose numbers are all decimals.
    ///
    /// At any depth, a type is nullable if some event has null there or nothing, and its kind is
    /// [`Kind::Nothing`] if all do. Text that always spells a time has the kind of that time.
    pub fn fields(&self) -> Vec<Field> {
        with_decimals(&self.0.json_fields())
    }
}

fn with_decimals(fields: &[Field]) -> Vec<Field> {
    fn widened(ty: &Type) -> Type {
        let kind = match &ty.kind {
            Kind::List(element) => Kind::list(widened(element)),
            Kind::Record(fields) => Kind::Record(with_decimals(fields).into()),
            kind if kind.is_number() => Kind::Decimal,
            kind => kind.clone(),
        };
        Type { kind, ..*ty }
    }
    fields.iter().map(|field| Field::new(&field.name, widened(&field.ty))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_null_or_missing_in_some_event_is_nullable() {
        let events = r#"{"z": 1, "day": "2024-01-31", "items": [{"a": 1.5}, {"a": 2, "b": "x"}]}
            {"z": null, "day": "2024-02-01", "items": [], "none": [], "code": "2024-01-01"}
            {"z": 2, "day": "2024-02-01", "items": [], "code": "x"}"#;
        let fields = Sample::read(events.as_bytes()).unwrap().fields();
        assert_eq!(
            Kind::Record(fields.into()).to_string(),
            "{z: decimal?, day: date, items: list<{a: decimal, b: string?}>, \
             none: list<null>?, code: string?}"
        );
    }
}
