//! Events decoded beforehand, by event and by column, as a program would hold them.

use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch, StringViewArray, make_array};
use arrow_buffer::Buffer;
use rowmatch_ir::batch::{Batch, BatchColumn};
use rowmatch_ir::{Field, Kind, Pool, Value};

use crate::cli::Stop;
use crate::cli::options::Reading;
use crate::formats::events::{Decoder, Events, Request};
use crate::formats::{arrow, json};
use crate::model::Model;

/// The events of a batch.
const BATCH: usize = 8192;

pub struct Sample {
    /// The values of each event in turn.
    values: Pool,
    width: usize,
}

impl Sample {
    /// No events yet, of so many fields.
    pub fn new(width: usize) -> Sample {
        Sample { values: Pool::default(), width }
    }

    pub fn push<'v>(&mut self, event: impl Iterator<Item = Value<'v>>) {
        event.for_each(|value| _ = self.values.push(value));
    }

    /// Reads a whole file, in which every event must fit the model.
    pub fn read(path: &Path, reading: &Reading, model: &Model) -> Result<Sample, Stop> {
        let (input, notation) = (model.input(), &reading.notation(model.timezone())?);
        let wanted: &Vec<&str> = &input.iter().map(|field| field.name.as_str()).collect();
        let request = Request {
            path: Some(path),
            format: reading.from,
            notation,
            wanted,
            keep_others: false,
        };
        let mut events = Events::open(request)?;
        let (decoder, mut sample) =
            (Decoder::new(&events.schema, input, notation)?, Sample::new(input.len()));
        while let Some(chunk) = events.next_chunk()? {
            decoder.decode(&chunk, |block| {
                if let Some((&event, why)) = block.failures.first_key_value() {
                    return Err(format!("{}, {}: {why}", path.display(), block.place(event)));
                }
                for event in 0..block.len {
                    sample.push(block.columns.iter().map(|column| column.get(event)));
                }
                Ok(())
            })?;
        }
        if sample.len() == 0 {
            return Err(format!("{} has no events with fields to time", path.display()).into());
        }
        Ok(sample)
    }

    pub fn len(&self) -> usize {
        self.events().len()
    }

    pub fn events(&self) -> std::slice::ChunksExact<'_, Value<'_>> {
        self.values.values().chunks_exact(self.width.max(1))
    }

    /// Each event as a JSON object with the fields of `input`.
    pub fn json(&self, input: &[Field]) -> Vec<String> {
        let text = |event: &[Value<'_>]| {
            let mut text = Vec::new();
            json::write_object(&mut text, input, event.iter().copied());
            String::from_utf8(text).expect("JSON is text")
        };
        self.events().map(text).collect()
    }
}

/// The columns of one batch: as Arrow arrays where those can be read in place, or else as values.
pub struct Columns<'a> {
    len: usize,
    columns: Vec<(&'a Kind, Vec<Value<'a>>, Option<ArrayRef>)>,
}

impl<'a> Columns<'a> {
    /// The events, cut into batches.
    pub fn of(sample: &'a Sample, input: &'a [Field]) -> Vec<Columns<'a>> {
        let events = Vec::from_iter(sample.events());
        let batches = events.chunks(BATCH).map(|events| {
            let columns = input.iter().enumerate().map(|(at, Field { ty, .. })| {
                let values: Vec<_> = events.iter().map(|event| event[at]).collect();
                let array = arrow::array(&values, &ty.kind).ok().map(with_views).map(aligned);
                (&ty.kind, values, array)
            });
            Columns { len: events.len(), columns: columns.collect() }
        });
        batches.collect()
    }

    /// The same in Arrow alone, if that can hold every value.
    pub fn record_batch(&self, input: &[Field]) -> Option<RecordBatch> {
        let named = input.iter().zip(&self.columns);
        let named = named.map(|(field, (.., array))| Some((&field.name, array.clone()?)));
        arrow::batch(self.len, named.collect::<Option<Vec<_>>>()?).ok()
    }

    pub fn batch(&self) -> Batch<'_> {
        let columns = self.columns.iter().map(|(kind, values, array)| {
            let borrowed = array.as_ref().and_then(|array| BatchColumn::borrowing(array, kind));
            borrowed.unwrap_or_else(|| values[..].into())
        });
        Batch::new(self.len, columns.collect()).expect("each column has a value per event")
    }
}

/// A copy whose buffers start at a cache line, as Arrow's format recommends and its files have them.
fn aligned(array: ArrayRef) -> ArrayRef {
    let data = array.to_data();
    let buffers = data.buffers().iter().map(|it| Buffer::from_slice_ref(it.as_slice())).collect();
    data.into_builder().buffers(buffers).build().map_or(array, make_array)
}

/// Strings in the layout that Polars uses.
fn with_views(array: ArrayRef) -> ArrayRef {
    match array.as_string_opt::<i32>() {
        Some(strings) => Arc::new(StringViewArray::from(strings)),
        None => array,
    }
}
