//! Events joined to their rows, as Arrow batches.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchOptions, UInt32Array, UInt64Array};
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef};
use arrow_select::take::take;
use rowmatch_ir::{Kind, Type, Value};

use super::columns::{Column, Source};
use super::{Answer, Head, Part, Writer, stored};
use crate::cli::run::results::Results;
use crate::formats::arrow::Lookup;
use crate::formats::events::{Block, Decoder, Raw, Syntax, TextRows};
use crate::formats::{Notation, arrow, json};

pub struct Batches {
    schema: SchemaRef,
    columns: Vec<Maker>,
}

/// How a column of the output is made.
enum Maker {
    /// From this column of the events: as it is in Arrow, and otherwise read as this type.
    Event(usize, Type),
    /// From the values of this input field.
    Input(usize, Kind),
    /// From the cells of a table.
    Row(Lookup),
    /// From the computed values of this kind, which have this place among so many for each row.
    Computed(Kind, usize, usize),
    Number,
    Version(u64),
}

impl Batches {
    pub fn new(
        columns: &[Column],
        decoder: &Decoder,
        results: Results<'_>,
    ) -> Result<Batches, String> {
        let table = results.table;
        let (mut fields, mut makers) = (Vec::new(), Vec::new());
        for Column { name, source } in columns {
            let (data_type, maker) = match (*source, &decoder.schema.syntax) {
                (Source::Event(at), Syntax::Arrow(schema)) => {
                    let maker = Maker::Event(at, Kind::Nothing.or_null());
                    (schema.field(at).data_type().clone(), maker)
                }
                (Source::Event(at), _) => match decoder.input_at(at) {
                    Some(input) if stored::is_uniform(&decoder.input[input].ty.kind) => {
                        let kind = decoder.input[input].ty.kind.clone();
                        (stored::data_type(&kind)?, Maker::Input(input, kind))
                    }
                    input => {
                        let known = decoder.schema.stored[at].clone().filter(|_| input.is_none());
                        let kind = known.unwrap_or(Kind::String);
                        (stored::data_type(&kind)?, Maker::Event(at, kind.or_null()))
                    }
                },
                (Source::Row(at), _) => {
                    let lookup = Lookup::new(table, at)?;
                    (lookup.data_type().clone(), Maker::Row(lookup))
                }
                (Source::Computed(at, place), _) => {
                    let kind = &table.fields[at].ty.kind;
                    let data_type = stored::data_type(kind)?;
                    (data_type, Maker::Computed(kind.clone(), place, results.computed().len()))
                }
                (Source::Number, _) if results.rules.is_some() => {
                    let ids: Vec<_> =
                        (1..=table.rows as u32).map(|row| results.identify(row)).collect();
                    let values = arrow::array(&ids, &Kind::Long)?;
                    let entries = (0..table.rows as u32).collect();
                    (DataType::Int64, Maker::Row(Lookup { values, entries }))
                }
                (Source::Number, _) => (DataType::UInt32, Maker::Number),
                (Source::Version, _) => (DataType::UInt64, Maker::Version(results.version)),
            };
            fields.push(Field::new(name, data_type, true));
            makers.push(maker);
        }
        Ok(Batches { schema: Arc::new(Schema::new(fields)), columns: makers })
    }
}

impl Writer for Batches {
    fn head(&self) -> Head {
        Head::Arrow(self.schema.clone())
    }

    fn write(
        &self,
        block: &Block<'_>,
        answers: &[Answer<'_>],
        part: &mut Part,
    ) -> Result<(), String> {
        let (mut events, mut rows) =
            (Vec::with_capacity(answers.len()), Vec::with_capacity(answers.len()));
        for answer in answers {
            let matched = answer.rows.unwrap_or_default();
            for &row in if matched.is_empty() { &[0] } else { matched } {
                rows.push(row);
                events.push(answer.event as u32);
            }
        }
        // Neighbouring events with a line each need no copy.
        let stretch = answers.first().map(|first| first.event).filter(|first| {
            rows.len() == answers.len() && answers[rows.len() - 1].event - first == rows.len() - 1
        });
        let (events, rows) = (UInt32Array::from(events), arrow::row_numbers(rows));
        let failed = |error: ArrowError| error.to_string();
        let of_events = |kind: &Kind, value: &dyn Fn(usize) -> Result<_, String>| {
            let values = events.values().iter().map(|&event| value(event as usize));
            arrow::array(&values.collect::<Result<Vec<_>, _>>()?, kind)
        };
        let columns = self.columns.iter().map(|maker| match (maker, &block.raw) {
            (Maker::Event(at, _), Raw::Arrow(batch, _)) => match stretch {
                Some(first) => Ok(batch.column(*at).slice(first, rows.len())),
                None => take(batch.column(*at), &events, None).map_err(failed),
            },
            (Maker::Event(at, ty), Raw::Text(text)) => {
                of_events(&ty.kind, &|event| cell(block, text, event, *at, ty))
            }
            (Maker::Input(input, kind), _) => {
                of_events(kind, &|event| Ok(block.columns[*input].get(event)))
            }
            (Maker::Row(lookup), _) => lookup.cells(&rows),
            (Maker::Computed(kind, place, width), _) => {
                let values = answers.iter().flat_map(|answer| {
                    let lines = 0..answer.rows.unwrap_or_default().len().max(1);
                    lines.map(move |line| answer.computed(line * width + place))
                });
                stored::array(values, kind, block.arena)
            }
            (&Maker::Version(version), _) => {
                Ok(Arc::new(UInt64Array::from_value(version, rows.len())) as _)
            }
            (Maker::Number, _) => Ok(Arc::new(rows.clone()) as _),
        });
        let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
        let columns: Vec<ArrayRef> = columns.collect::<Result<_, _>>()?;
        let fields = (self.schema.fields().iter().zip(&columns))
            .map(|(field, column)| Field::new(field.name(), column.data_type().clone(), true));
        let schema = Schema::new(fields.collect::<Vec<_>>()).into();
        part.push(RecordBatch::try_new_with_options(schema, columns, &options).map_err(failed)?);
        Ok(())
    }
}

/// A cell that the rules do not read, as text unless it is JSON of a plainer type.
fn cell<'a>(
    block: &Block<'a>,
    rows: &TextRows<'a>,
    event: usize,
    column: usize,
    ty: &Type,
) -> Result<Value<'a>, String> {
    let cell = rows.cell(event, column);
    match (rows.dialect, &ty.kind) {
        (Some(dialect), _) => {
            Ok(Some(dialect.content(cell, block.arena)).filter(|text| !text.is_empty()).into())
        }
        (None, Kind::String) => Ok(json::as_text(cell, block.arena).into()),
        (None, _) => json::read(cell, ty, &Notation::default(), block.arena),
    }
}
