//! Writing outcomes. A [`Writer`] turns them into text or batches, on whichever thread has them.

mod batches;
mod cells;
mod lines;
pub mod records;
mod row_text;

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, UInt32Array};
use arrow_schema::SchemaRef;
use rowmatch_ir::graph::Graph;
use rowmatch_ir::{Kind, Value};

pub use batches::Batches;
pub use lines::{Lines, Style};

use super::decide::Outcome;
use super::parquet::Original;
use crate::formats::arrow::{ArrayBuilder, Scale};
use crate::formats::events::{Block, Raw, Schema, Syntax};
use crate::formats::json;

pub trait Writer: Send + Sync {
    /// What comes before the outcomes.
    fn head(&self) -> Head {
        Head::Text(Vec::new())
    }

    /// Whether the output can tell a failed event from one without a match. If not, it has none.
    fn shows_failures(&self) -> bool {
        false
    }

    /// Appends the outcomes of some events of `block`.
    fn write(
        &self,
        block: &Block<'_>,
        outcomes: &[Outcome<'_>],
        part: &mut Part,
    ) -> Result<(), String>;
}

#[derive(Clone, PartialEq)]
pub enum Head {
    Text(Vec<u8>),
    /// Batches may have a dictionary for a column that has none here.
    Arrow(SchemaRef),
}

/// A stretch of one output: text or batches, as the writer's [`Head`] says.
#[derive(Default)]
pub struct Part {
    pub text: Vec<u8>,
    pub batches: Vec<RecordBatch>,
    /// That of each batch, if it has one.
    pub originals: Vec<Option<Original>>,
    batch_bytes: usize,
    /// How many cells of the text have got an apostrophe, so as not to be formulas.
    pub escaped: usize,
}

impl Part {
    pub fn push(&mut self, batch: RecordBatch, original: Option<Original>) {
        // A slice counts only for its own part of the buffers.
        let bytes = |array: &ArrayRef| {
            array.to_data().get_slice_memory_size().unwrap_or(array.get_array_memory_size())
        };
        self.batch_bytes += batch.columns().iter().map(bytes).sum::<usize>();
        self.batches.push(batch);
        self.originals.push(original);
    }

    pub fn size(&self) -> usize {
        self.text.len() + self.batch_bytes
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.batches.clear();
        self.originals.clear();
        (self.batch_bytes, self.escaped) = (0, 0);
    }
}

/// The array of the output's column `name`.
fn array<'a>(
    name: &str,
    values: impl ExactSizeIterator<Item = Value<'a>> + Clone,
    kind: &Kind,
    scale: Scale,
) -> Result<ArrayRef, String> {
    let build = |scale| {
        let mut builder = ArrayBuilder::new(kind, scale, values.len());
        values.clone().for_each(|value| builder.push(&value));
        builder.finish()
    };
    build(scale).map_err(|why| {
        let advice = match build(Scale::Largest) {
            Ok(_) => "; round it in the model, or give another --decimal-scale",
            Err(_) => "",
        };
        format!("the column `{name}`: {why}{advice}")
    })
}

/// A JSON array for each event, of the ids of the rows that it matches in this graph's results.
pub struct Ids(pub Arc<Graph>);

impl Writer for Ids {
    fn shows_failures(&self) -> bool {
        true
    }

    fn write(
        &self,
        _: &Block<'_>,
        outcomes: &[Outcome<'_>],
        part: &mut Part,
    ) -> Result<(), String> {
        let (out, mut digits, results) = (&mut part.text, itoa::Buffer::new(), &self.0.results);
        for outcome in outcomes {
            match outcome.answer {
                Ok(answer) if answer.rows.is_empty() && results.default_row().is_some() => {
                    out.extend(b"[\"default\"]\n");
                }
                Ok(answer) => write_array(out, answer.rows.iter(), |out, &row| {
                    out.extend(digits.format(results.id(row).unwrap_or_default()).as_bytes());
                }),
                Err(why) => write_failure(out, why, b""),
            }
        }
        Ok(())
    }
}

/// Appends a line that is a JSON array with an element for each of `items`.
#[inline]
fn write_array<T>(
    out: &mut Vec<u8>,
    items: impl ExactSizeIterator<Item = T>,
    mut element: impl FnMut(&mut Vec<u8>, T),
) {
    let commas_too_many = items.len().min(1);
    out.push(b'[');
    for item in items {
        element(out, item);
        out.push(b',');
    }
    out.truncate(out.len() - commas_too_many);
    out.extend(b"]\n");
}

/// Appends the JSON line of an event that failed. Any `further` members begin with a comma.
fn write_failure(out: &mut Vec<u8>, why: &str, further: &[u8]) {
    out.extend(b"{\"error\":");
    json::write_string(out, why);
    out.extend(further);
    out.extend(b"}\n");
}

/// Events as they came, in the format of their stream.
pub struct Verbatim(Head);

impl Verbatim {
    pub fn new(schema: &Schema) -> Verbatim {
        Verbatim(match &schema.syntax {
            Syntax::Csv(_, line) => Head::Text(line.clone()),
            Syntax::Json => Head::Text(Vec::new()),
            Syntax::Arrow(schema) => Head::Arrow(schema.clone()),
        })
    }
}

impl Writer for Verbatim {
    fn head(&self) -> Head {
        self.0.clone()
    }

    fn write(
        &self,
        block: &Block<'_>,
        outcomes: &[Outcome<'_>],
        part: &mut Part,
    ) -> Result<(), String> {
        match &block.raw {
            Raw::Text(rows) => {
                outcomes.iter().for_each(|outcome| rows.copy(outcome.event, &mut part.text))
            }
            Raw::Arrow(batch, _) => {
                let events =
                    UInt32Array::from_iter_values(outcomes.iter().map(|it| it.event as u32));
                let taken = arrow_select::take::take_record_batch(batch, &events);
                part.push(taken.map_err(|error| error.to_string())?, None);
            }
        }
        Ok(())
    }
}
