//! Events decoded beforehand, by event and by column, as a program would hold them.

use std::path::Path;

use rowmatch_ir::{Date, Pool};

use crate::cli::Stop;
use crate::cli::options::Reading;
use crate::formats::events::{Decoder, Events, Request};
use crate::{Batch, BatchColumn, Field, Kind, Model, Value};

/// The events of a batch.
const BATCH: usize = 4096;

pub struct Sample {
    /// The values of each event in turn.
    values: Pool,
    width: usize,
}

impl Sample {
    /// Reads a whole file, in which every event must fit the model.
    pub fn read(path: &Path, reading: &Reading, model: &Model) -> Result<Sample, Stop> {
        let (input, notation) = (&model.ruleset().input, &reading.notation(model.timezone())?);
        let wanted: &Vec<&str> = &input.iter().map(|field| field.name.as_str()).collect();
        let request = Request {
            path: Some(path),
            format: reading.from,
            notation,
            wanted,
            keep_others: false,
        };
        let mut events = Events::open(request)?;
        let (decoder, mut values) =
            (Decoder::new(&events.schema, input, notation)?, Pool::default());
        while let Some(chunk) = events.next_chunk()? {
            decoder.decode(&chunk, |block| {
                if let Some((&event, why)) = block.failures.first_key_value() {
                    return Err(format!("{}, {}: {why}", path.display(), block.place(event)));
                }
                for event in 0..block.len {
                    block.columns.iter().for_each(|column| _ = values.push(column[event]));
                }
                Ok(())
            })?;
        }
        if values.values().is_empty() {
            return Err(format!("{} has no events with fields to time", path.display()).into());
        }
        Ok(Sample { values, width: input.len() })
    }

    pub fn len(&self) -> usize {
        self.events().len()
    }

    pub fn events(&self) -> std::slice::ChunksExact<'_, Value<'_>> {
        self.values.values().chunks_exact(self.width)
    }
}

/// The owned columns of one batch.
pub struct Columns<'a> {
    len: usize,
    columns: Vec<Column<'a>>,
}

struct Column<'a> {
    elements: Elements<'a>,
    /// A bit per value that is not null, if the field may be null.
    validity: Option<Vec<u8>>,
}

enum Elements<'a> {
    Bools(Vec<bool>),
    Ints(Vec<i32>),
    Longs(Vec<i64>),
    Doubles(Vec<f64>),
    Dates(Vec<Date>),
    Strings(Vec<&'a str>),
    Values(Vec<Value<'a>>),
}

impl<'a> Columns<'a> {
    /// The events, cut into batches.
    pub fn of(events: &[&[Value<'a>]], input: &[Field]) -> Vec<Columns<'a>> {
        let batches = events.chunks(BATCH).map(|events| {
            let columns = input.iter().enumerate().map(|(at, field)| {
                Column::new(events.iter().map(|event| event[at]).collect(), field)
            });
            Columns { len: events.len(), columns: columns.collect() }
        });
        batches.collect()
    }

    pub fn batch(&self) -> Batch<'_> {
        let columns = self.columns.iter().map(Column::borrowed).collect();
        Batch::new(self.len, columns).expect("each column has a value per event")
    }
}

impl<'a> Column<'a> {
    fn new(values: Vec<Value<'a>>, field: &Field) -> Column<'a> {
        macro_rules! plain {
            ($variant:ident, $for_null:expr) => {
                values
                    .iter()
                    .map(|&v| if let Value::$variant(v) = v { v } else { $for_null })
                    .collect()
            };
        }
        let bits = |values: &[Value<'_>]| {
            values.iter().rfold(0, |bits, v| bits << 1 | u8::from(!v.is_null()))
        };
        let validity = field.ty.nullable.then(|| values.chunks(8).map(bits).collect());
        let elements = match field.ty.kind {
            Kind::Bool => Elements::Bools(plain!(Bool, false)),
            Kind::Int => Elements::Ints(plain!(Int, 0)),
            Kind::Long => Elements::Longs(plain!(Long, 0)),
            Kind::Double => Elements::Doubles(plain!(Double, 0.0)),
            Kind::Date => Elements::Dates(plain!(Date, chrono::NaiveDate::default().into())),
            Kind::String => Elements::Strings(plain!(String, "")),
            _ => Elements::Values(values),
        };
        Column { elements, validity }
    }

    fn borrowed(&self) -> BatchColumn<'_> {
        let column: BatchColumn<'_> = match &self.elements {
            Elements::Bools(values) => values[..].into(),
            Elements::Ints(values) => values[..].into(),
            Elements::Longs(values) => values[..].into(),
            Elements::Doubles(values) => values[..].into(),
            Elements::Dates(values) => values[..].into(),
            Elements::Strings(values) => values[..].into(),
            Elements::Values(values) => values[..].into(),
        };
        match &self.validity {
            Some(bits) => column.with_validity(bits).expect("there is a bit per value"),
            None => column,
        }
    }
}
