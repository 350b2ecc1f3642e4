//! The types that the first events of a stream seem to have.

use bumpalo::Bump;
use rowmatch_ir::{Field, Kind};

use super::{Decoder, Events, Raw, Syntax};
use crate::formats::Notation;
use crate::formats::guess::Tally;

/// How many chunks of a file are looked at.
const CHUNKS: usize = 4;

/// What some events show of their fields.
#[derive(Default)]
pub struct Sample {
    /// The kind that each field mostly has, or `Nothing`.
    pub fields: Vec<Field>,
    /// Whether the events are CSV, where what looks like a number or a date may be text.
    pub is_untyped: bool,
}

impl Events {
    /// Looks at the fields of these names in the first events, which are still there to be read.
    pub fn guess(&mut self, names: &[&str], notation: &Notation) -> Result<Sample, String> {
        let fields: Vec<Field> =
            names.iter().map(|&name| Field::new(name, Kind::String.or_null())).collect();
        let decoder = Decoder::new(&self.schema, &fields, notation)?;
        let mut tallies = vec![Tally::default(); names.len()];
        let is_text = !matches!(self.schema.syntax, Syntax::Arrow(_));
        for chunk in self.sample(if is_text { CHUNKS } else { 0 })? {
            decoder.decode(chunk, |block| {
                let (Raw::Text(rows), arena) = (&block.raw, Bump::new()) else { return Ok(()) };
                for (tally, position) in tallies.iter_mut().zip(&decoder.positions) {
                    for cell in position
                        .iter()
                        .flat_map(|&at| (0..block.len).map(move |event| rows.cell(event, at)))
                    {
                        match rows.dialect {
                            Some(dialect) => {
                                tally.add_text(dialect.content(cell, &arena), notation)
                            }
                            None => tally.add_json(cell, notation),
                        }
                    }
                }
                Ok::<(), String>(())
            })?;
        }
        let fields =
            names.iter().zip(tallies).zip(&decoder.positions).map(|((&name, tally), at)| {
                let stored = at.and_then(|at| self.schema.stored[at].clone());
                let seen = if tally.has_bands || tally.has_codes && tally.majority().is_integer() {
                    Kind::String
                } else {
                    tally.majority()
                };
                Field::new(name, stored.unwrap_or(seen))
            });
        Ok(Sample {
            fields: fields.collect(),
            is_untyped: matches!(self.schema.syntax, Syntax::Csv(..)),
        })
    }
}
