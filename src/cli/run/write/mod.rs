//! Writing answers. A [`Writer`] turns them into text or batches, on whichever thread has them.

mod batches;
mod cells;
mod columns;
mod lines;
pub mod records;
mod row_text;
mod streams;

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, UInt32Array};
use arrow_schema::SchemaRef;
use rowmatch_ir::{Kind, Value};

pub use batches::Batches;
pub use columns::choose;
pub use lines::{Lines, Style};
pub use streams::Streams;

use super::decide::Answer;
use crate::formats::arrow::{self, Scale};
use crate::formats::events::{Block, Raw, Schema, Syntax};
use crate::formats::json;
use rowmatch_ir::rules::RuleTable;

pub trait Writer: Send + Sync {
    /// What comes before the answers.
    fn head(&self) -> Head {
        Head::Text(Vec::new())
    }

    /// Whether the output can tell a failed event from one without a match. If not, it has none.
    fn shows_failures(&self) -> bool {
        false
    }

    /// Appends the answers to some events of `block`.
    fn write(
        &self,
        block: &Block<'_>,
        answers: &[Answer<'_>],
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
    batch_bytes: usize,
    /// How many cells of the text have got an apostrophe, so as not to be formulas.
    pub escaped: usize,
}

impl Part {
    pub fn push(&mut self, batch: RecordBatch) {
        // A slice counts only for its own part of the buffers.
        let bytes = |array: &ArrayRef| {
            array.to_data().get_slice_memory_size().unwrap_or(array.get_array_memory_size())
        };
        self.batch_bytes += batch.columns().iter().map(bytes).sum::<usize>();
        self.batches.push(batch);
    }

    pub fn size(&self) -> usize {
        self.text.len() + self.batch_bytes
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.batches.clear();
        (self.batch_bytes, self.escaped) = (0, 0);
    }
}

/// The array of the output's column `name`.
fn array<'a>(
    name: &str,
    values: impl Iterator<Item = Value<'a>>,
    kind: &Kind,
    scale: Scale,
) -> Result<ArrayRef, String> {
    let values: Vec<_> = values.collect();
    arrow::array_with(&values, kind, scale).map_err(|why| {
        let advice = match arrow::array(&values, kind) {
            Ok(_) => "; round it in the model, or give another --decimal-scale",
            Err(_) => "",
        };
        format!("the column `{name}`: {why}{advice}")
    })
}

/// A JSON array of row numbers per event, or of the ids that these rules have.
pub struct Ids(pub Option<Arc<RuleTable>>);

impl Writer for Ids {
    fn shows_failures(&self) -> bool {
        true
    }

    fn write(&self, _: &Block<'_>, answers: &[Answer<'_>], part: &mut Part) -> Result<(), String> {
        let (out, mut digits) = (&mut part.text, itoa::Buffer::new());
        for answer in answers {
            match answer.rows {
                Ok(_) => write_array(out, answer.fired(), |out, row| {
                    let id = self.0.as_ref().map_or(Some(row.into()), |rules| rules.id(row));
                    out.extend(id.map_or("\"default\"", |id| digits.format(id)).as_bytes());
                }),
                Err(why) => write_failure(out, why),
            }
        }
        Ok(())
    }
}

/// Appends a line that is a JSON array with an element per row.
#[inline]
fn write_array(out: &mut Vec<u8>, rows: &[u32], mut element: impl FnMut(&mut Vec<u8>, u32)) {
    out.push(b'[');
    for &row in rows {
        element(out, row);
        out.push(b',');
    }
    out.truncate(out.len() - usize::from(!rows.is_empty()));
    out.extend(b"]\n");
}

/// Appends the JSON line of an event that failed.
fn write_failure(out: &mut Vec<u8>, why: &str) {
    out.extend(b"{\"error\":");
    json::write_string(out, why);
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
        answers: &[Answer<'_>],
        part: &mut Part,
    ) -> Result<(), String> {
        match &block.raw {
            Raw::Text(rows) => {
                answers.iter().for_each(|answer| rows.copy(answer.event, &mut part.text))
            }
            Raw::Arrow(batch, _) => {
                let events = UInt32Array::from_iter_values(answers.iter().map(|a| a.event as u32));
                let taken = arrow_select::take::take_record_batch(batch, &events);
                part.push(taken.map_err(|error| error.to_string())?);
            }
        }
        Ok(())
    }
}
