//! Events joined to their results, as Arrow batches.

use std::sync::Arc;

use arrow_array::{
    Array, ArrayRef, BooleanArray, DictionaryArray, Int32Array, Int64Array, StringArray,
    UInt32Array, UInt64Array,
};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use arrow_select::nullif::nullif;
use arrow_select::take::take;
use rowmatch_ir::graph::Graph;
use rowmatch_ir::{Kind, Type, Value};

use super::{Head, Outcome, Part, Writer, array, records};
use crate::formats::arrow::{Lookup, Scale};
use crate::formats::events::{Block, Decoder, Raw, Syntax, TextRows};
use crate::formats::parquet::StoredFile;
use crate::formats::{Notation, arrow, json};
use crate::join::Trails;
use crate::matcher::{Matcher, Trail};
use crate::stream::columns::{Column, Columns, Content, Shapes};
use crate::stream::parquet::Original;
use crate::stream::path::Path;

pub struct Batches {
    graph: Arc<Graph>,
    schema: SchemaRef,
    columns: Vec<Maker>,
    shapes: Shapes,
    /// For each shape, whether it has the columns of the events.
    has_events: Vec<bool>,
    /// That of the decimals which are read from text or computed.
    scale: Scale,
    parquet: Option<Arc<StoredFile>>,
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
    Cell(Lookup),
    /// From values of this kind, which have a path in each shape that has them.
    Values(Kind, Vec<Option<Path>>),
    Id,
    Port,
    Version(u64),
    Hash(String),
    Trail,
    EventNumber,
}

impl Batches {
    pub fn new(
        columns: &Columns,
        decoder: &Decoder,
        matcher: &Matcher,
        scale: Scale,
    ) -> Result<Batches, String> {
        let (mut fields, mut makers) = (Vec::new(), Vec::new());
        for column @ Column { name, content } in &columns.list {
            let type_of = |kind: &Kind| {
                array(name, std::iter::empty(), kind, scale).map(|it| it.data_type().clone())
            };
            let (data_type, maker) = match (content, &decoder.schema.syntax) {
                (&Content::Event(at), Syntax::Arrow(schema)) => {
                    // Only its metadata says that a column holds UUIDs or JSON.
                    let mut field = schema.field(at).clone().with_name(name).with_nullable(true);
                    field.metadata_mut().retain(|key, _| key.starts_with("ARROW:extension:"));
                    fields.push(field);
                    makers.push(Maker::Event(at, Kind::Nothing.or_null()));
                    continue;
                }
                (&Content::Event(column), _) => {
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
                (&Content::Cell(at), _) => {
                    let lookup = matcher.constants.get(matcher.table(), at, false).cloned();
                    let lookup = lookup.map_err(|why| format!("the column `{name}`: {why}"))?;
                    (lookup.data_type().clone(), Maker::Cell(lookup))
                }
                (Content::Values(paths), _) => {
                    let kind = &paths[0].1.kind;
                    if paths.iter().any(|(_, path)| path.kind != *kind) {
                        return Err(format!(
                            "the outputs differ in the type of `{name}`; give each a file with --out-dir"
                        ));
                    }
                    let paths = (0..columns.has_events.len()).map(|it| column.path(it).cloned());
                    (type_of(kind)?, Maker::Values(kind.clone(), paths.collect()))
                }
                (Content::Id, _) => (DataType::Int64, Maker::Id),
                (Content::Port, _) => (DataType::Int32, Maker::Port),
                (Content::Version, _) => (DataType::UInt64, Maker::Version(matcher.version())),
                (Content::Hash, _) => (DataType::Utf8, Maker::Hash(matcher.model_hash().into())),
                (Content::Trail, _) => (DataType::Utf8, Maker::Trail),
                (Content::EventNumber, _) => (DataType::Int64, Maker::EventNumber),
            };
            fields.push(Field::new(name, data_type, true));
            makers.push(maker);
        }
        Ok(Batches {
            graph: matcher.graph().clone(),
            schema: Arc::new(Schema::new(fields)),
            columns: makers,
            shapes: columns.shapes,
            has_events: columns.has_events.clone(),
            scale,
            parquet: decoder.schema.parquet.clone(),
        })
    }

    /// That of lines for the events from `first` on.
    fn original(&self, block: &Block<'_>, first: usize) -> Option<Original> {
        let Raw::Arrow(_, number) = block.raw else { return None };
        let repeated =
            |maker: &Maker| if let Maker::Event(at, _) = *maker { Some(at) } else { None };
        let (file, columns) = (self.parquet.clone()?, self.columns.iter().map(repeated).collect());
        Some(Original { file, first_row: number - 1 + first as u64, columns })
    }
}

impl Writer for Batches {
    fn head(&self) -> Head {
        Head::Arrow(self.schema.clone())
    }

    fn write(
        &self,
        block: &Block<'_>,
        outcomes: &[Outcome<'_>],
        part: &mut Part,
    ) -> Result<(), String> {
        let room = || Vec::with_capacity(outcomes.len());
        let (mut events, mut rows, mut lines) = (room(), room(), Vec::new());
        let has_values = self.columns.iter().any(|maker| matches!(maker, Maker::Values(..)));
        let is_mixed = self.has_events.contains(&false);
        lines.reserve(if has_values { outcomes.len() } else { 0 });
        for outcome in outcomes {
            for (line, shape) in outcome.lines(&self.graph.results, self.shapes) {
                rows.push(line.row);
                events.push(line.event as u32);
                if has_values | is_mixed {
                    lines.push((line, shape));
                }
            }
        }
        // Neighbouring events with a line each need no copy.
        let are_next = events.windows(2).fold(true, |all, pair| all & (pair[0] + 1 == pair[1]));
        let stretch = events.first().filter(|_| are_next).map(|&first| first as usize);
        let (events, rows) = (UInt32Array::from(events), arrow::row_numbers(rows));
        let lacks_events = lines.iter().map(|&(_, shape)| !self.has_events[shape]);
        let lacks_events = is_mixed.then(|| BooleanArray::from(Vec::from_iter(lacks_events)));
        let of_events = |name: &str, kind: &Kind, value: &dyn Fn(usize) -> Result<_, String>| {
            let mut values = Vec::with_capacity(events.len());
            for event in events.values().iter().map(|&event| event as usize) {
                let at_fault = |why| format!("{}: the column `{name}`: {why}", block.place(event));
                values.push(value(event).map_err(at_fault)?);
            }
            array(name, values.iter().copied(), kind, self.scale)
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
            (Maker::Cell(lookup), _) => lookup.cells(&rows),
            (Maker::Values(kind, paths), _) => {
                let values = lines.iter().map(|&(line, shape)| match &paths[shape] {
                    Some(path) => path.value(&self.graph, block, line),
                    None => Value::Null,
                });
                array(name, values, kind, self.scale)
            }
            (&Maker::Version(version), _) => {
                Ok(Arc::new(UInt64Array::from_value(version, rows.len())) as ArrayRef)
            }
            (Maker::Hash(hash), _) => {
                let only = Arc::new(StringArray::from(vec![&**hash]));
                let keys = Int32Array::from_value(0, rows.len());
                Ok(Arc::new(DictionaryArray::new(keys, only)) as ArrayRef)
            }
            (Maker::Trail, _) => {
                let mut trails = Trails::default();
                for outcome in outcomes {
                    let trail = outcome.answer.ok().map(|it| Trail::of(&self.graph, it));
                    trails.push(trail, outcome.lines(&self.graph.results, self.shapes).count());
                }
                Ok(Arc::new(trails.finish()?) as ArrayRef)
            }
            (Maker::Id, _) => {
                let rules = self.graph.only_table().and_then(|table| table.rules());
                Ok(Arc::new(arrow::ids(&rows, rules.map(|rules| &**rules))) as ArrayRef)
            }
            (Maker::Port, _) => {
                let ports: Int32Array = rows.unary(|row| row as i32);
                Ok(Arc::new(ports) as ArrayRef)
            }
            (Maker::EventNumber, _) => {
                let numbers: Int64Array = events.unary(|event| block.number(event as usize) as i64);
                Ok(Arc::new(numbers) as ArrayRef)
            }
        };
        let columns = self.schema.fields().iter().zip(&self.columns).map(|(field, maker)| {
            let column = column(field.name(), maker)?;
            let column = match (maker, &lacks_events) {
                (Maker::Event(..), Some(lacks)) => {
                    nullif(&column, lacks).map_err(|it| it.to_string())?
                }
                _ => column,
            };
            Ok((field.name(), column))
        });
        let batch = arrow::batch(rows.len(), columns.collect::<Result<Vec<_>, String>>()?)?;
        part.push(batch, stretch.filter(|_| !is_mixed).and_then(|it| self.original(block, it)));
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
