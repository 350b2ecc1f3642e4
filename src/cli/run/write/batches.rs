//! Events joined to their rows, as Arrow batches.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, UInt32Array, UInt64Array};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use arrow_select::take::take;
use rowmatch_ir::{Kind, Type, Value};

use super::columns::{Column, Source};
use super::{Answer, Head, Part, Writer, array, records};
use crate::cli::run::results::Results;
use crate::formats::arrow::{Lookup, Scale};
use crate::formats::events::{Block, Decoder, Raw, Syntax, TextRows};
use crate::formats::{Notation, arrow, json};
use rowmatch_ir::rules::RuleTable;

pub struct Batches {
    schema: SchemaRef,
    columns: Vec<Maker>,
    /// That of the decimals which are read from text or computed.
    scale: Scale,
}

/// How a column of the output is made.
enum Maker {
    /// From this column of the events: as it is in Arrow, and otherwise read as this type.
    Event(usize, Type),
    /// From the values of this input field.
    Input(usize, Kind),
    /// From those of an input field with [records], and from the text of its column.
    Records {
        input: usize,
        column: usize,
        kind: Kind,
    },
    /// From the cells of a table.
    Row(Lookup),
    /// From the computed values of this kind, which have this place among so many for each row.
    Computed(Kind, usize, usize),
    Ids(Option<Arc<RuleTable>>),
    Version(u64),
}

impl Batches {
    pub fn new(
        columns: &[Column],
        decoder: &Decoder,
        results: Results<'_>,
        scale: Scale,
    ) -> Result<Batches, String> {
        let table = results.table;
        let (mut fields, mut makers) = (Vec::new(), Vec::new());
        for Column { name, source } in columns {
            let type_of = |kind: &Kind| {
                array(name, std::iter::empty(), kind, scale).map(|it| it.data_type().clone())
            };
            let (data_type, maker) = match (*source, &decoder.schema.syntax) {
                (Source::Event(at), Syntax::Arrow(schema)) => {
                    // Only its metadata says that a column holds UUIDs or JSON.
                    let mut field = schema.field(at).clone().with_name(name).with_nullable(true);
                    field.metadata_mut().retain(|key, _| key.starts_with("ARROW:extension:"));
                    fields.push(field);
                    makers.push(Maker::Event(at, Kind::Nothing.or_null()));
                    continue;
                }
                (Source::Event(column), _) => {
                    let stored = decoder.schema.stored[column].clone();
                    match decoder.input_at(column).map(|at| (at, &decoder.input[at].ty.kind)) {
                        Some((input, declared)) if records::has_record(declared) => {
                            let kind = stored.unwrap_or_else(|| declared.clone());
                            (type_of(&kind)?, Maker::Records { input, column, kind })
                        }
                        Some((input, kind)) => (type_of(kind)?, Maker::Input(input, kind.clone())),
                        None => {
                            let kind = stored.unwrap_or(Kind::String);
                            (type_of(&kind)?, Maker::Event(column, kind.or_null()))
                        }
                    }
                }
                (Source::Row(at), _) => {
                    let lookup = Lookup::new(table, at);
                    let lookup = lookup.map_err(|why| format!("the column `{name}`: {why}"))?;
                    (lookup.data_type().clone(), Maker::Row(lookup))
                }
                (Source::Computed(at, place), _) => {
                    let kind = &table.fields[at].ty.kind;
                    (type_of(kind)?, Maker::Computed(kind.clone(), place, results.computed().len()))
                }
                (Source::Number, _) => (DataType::Int64, Maker::Ids(results.rules.cloned())),
                (Source::Version, _) => (DataType::UInt64, Maker::Version(results.version)),
            };
            fields.push(Field::new(name, data_type, true));
            makers.push(maker);
        }
        Ok(Batches { schema: Arc::new(Schema::new(fields)), columns: makers, scale })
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
        let of_events = |name: &str, kind: &Kind, value: &dyn Fn(usize) -> Result<_, String>| {
            let mut values = Vec::with_capacity(events.len());
            for event in events.values().iter().map(|&event| event as usize) {
                let at_fault = |why| format!("{}: the column `{name}`: {why}", block.place(event));
                values.push(value(event).map_err(at_fault)?);
            }
            array(name, values.into_iter(), kind, self.scale)
        };
        let column = |name: &str, maker: &Maker| match (maker, &block.raw) {
            (Maker::Event(at, _), Raw::Arrow(batch, _)) => match stretch {
                Some(first) => Ok(batch.column(*at).slice(first, rows.len())),
                None => take(batch.column(*at), &events, None).map_err(|error| error.to_string()),
            },
            (Maker::Event(at, ty), Raw::Text(text)) => {
                of_events(name, &ty.kind, &|event| cell(block, text, event, *at, ty))
            }
            (Maker::Input(input, kind), _) => {
                of_events(name, kind, &|event| Ok(block.columns[*input].get(event)))
            }
            (Maker::Records { input, column, kind }, _) => of_events(name, kind, &|event| {
                let text = records::json_of(block, event, *column);
                records::completed(block.columns[*input].get(event), text, kind, block.arena)
            }),
            (Maker::Row(lookup), _) => lookup.cells(&rows),
            (Maker::Computed(kind, place, width), _) => {
                let values = answers.iter().flat_map(|answer| {
                    let lines = 0..answer.rows.unwrap_or_default().len().max(1);
                    lines.map(move |line| answer.computed(line * width + place))
                });
                array(name, values, kind, self.scale)
            }
            (&Maker::Version(version), _) => {
                Ok(Arc::new(UInt64Array::from_value(version, rows.len())) as ArrayRef)
            }
            (Maker::Ids(rules), _) => Ok(Arc::new(arrow::ids(&rows, rules.as_deref())) as ArrayRef),
        };
        let columns = (self.schema.fields().iter().zip(&self.columns))
            .map(|(field, maker)| Ok((field.name(), column(field.name(), maker)?)));
        part.push(arrow::batch(rows.len(), columns.collect::<Result<Vec<_>, String>>()?)?);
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
