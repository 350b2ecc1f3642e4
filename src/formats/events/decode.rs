//! From chunks to blocks. Only the fields that the rules take become values.

use std::borrow::Cow;
use std::collections::BTreeMap;

use arrow_array::{Array, RecordBatch};
use bumpalo::Bump;
use rowmatch_ir::batch::BatchColumn;
use rowmatch_ir::{Field, Kind, Value};

use super::object::{Members, Unknown, UnknownMembers, UsualMembers};
use super::{Block, Chunk, Raw, Schema, Syntax, TextChunk, TextRows, quick};
use crate::formats::csv::{self, Header, Record, Repeat, Span, Splitter};
use crate::formats::limits::{MAX_RECORD_BYTES, too_long};
use crate::formats::{Notation, arrow, json, names, text};

/// The most events of a block of text, which then stays in the cache.
const EVENTS: usize = 1024;
/// The most cells of a block, unless one event has more.
const CELLS: usize = 1 << 16;

/// Reads the input fields of a model from the events of one stream.
pub struct Decoder {
    pub schema: Schema,
    pub input: Vec<Field>,
    /// The column of each input field. An optional field may have none.
    pub positions: Vec<Option<usize>>,
    pub notation: Notation,
    members: Members,
    /// Columns of Arrow whose values must be in range, even if the rules do not read them.
    shown: Vec<usize>,
}

/// The events of one block of text, as they are found.
#[derive(Default)]
struct Found {
    events: Vec<Span>,
    cells: Vec<Span>,
    unknown: UnknownMembers,
    usual: UsualMembers,
    failures: BTreeMap<usize, String>,
}

impl Found {
    #[inline]
    fn push(&mut self, event: Span, shape: Result<(), String>) {
        if let Err(why) = shape {
            self.failures.insert(self.events.len(), why);
        }
        self.events.push(event);
    }

    fn is_full(&self) -> bool {
        self.events.len() == EVENTS || self.cells.len() >= CELLS
    }
}

impl Decoder {
    /// Binds the input fields to columns.
    pub fn new(schema: &Schema, input: &[Field], notation: &Notation) -> Result<Decoder, String> {
        let wanted: Vec<&str> = input.iter().map(|field| field.name.as_str()).collect();
        let positions = names::bind(&schema.names, &wanted, |field| !input[field].ty.nullable)
            .map_err(|problems| format!("{}: {}", schema.origin, problems.join("\n")))?;
        if let Syntax::Arrow(arrow) = &schema.syntax
            && let Some(&at) = positions.iter().flatten().find(|&&at| schema.stored[at].is_none())
        {
            let (name, ty) = (&schema.names[at], arrow.field(at).data_type());
            return Err(format!(
                "{}: the column `{name}` has the unreadable type {ty}",
                schema.origin
            ));
        }
        let members = Members::new(&schema.names, positions.iter().flatten().copied().collect());
        let point_may_group =
            matches!(&schema.syntax, Syntax::Csv(header, _) if header.point_may_group);
        let notation = Notation { point_may_group, ..notation.clone() };
        let (schema, input) = (schema.clone(), input.to_vec());
        Ok(Decoder { schema, input, positions, notation, members, shown: Vec::new() })
    }

    /// Makes an event fail if it has a JSON member that the schema has no column for.
    pub fn refuse_unknown_members(&mut self) {
        self.members.unknown = Unknown::Refused;
    }

    /// Keeps such members for [`Block::unknown_members`], with `prefix` before a name that is `taken`.
    pub fn keep_unknown_members(
        &mut self,
        taken: impl Iterator<Item = String>,
        prefix: &'static str,
    ) {
        self.members.unknown = Unknown::Kept { taken: taken.collect(), prefix };
    }

    /// Makes an event fail if its value in this column cannot be written as text.
    pub fn refuse_out_of_range(&mut self, column: usize) {
        let has_range = self.schema.stored[column].as_ref().is_some_and(arrow::has_range);
        self.shown.extend((has_range && self.input_at(column).is_none()).then_some(column));
    }

    /// The input field that is read from a column.
    pub fn input_at(&self, column: usize) -> Option<usize> {
        self.positions.iter().position(|&position| position == Some(column))
    }

    /// How many events [`decode`](Self::decode) finds in a chunk.
    pub fn count(&self, chunk: &Chunk) -> usize {
        let (chunk, header) = match (chunk, &self.schema.syntax) {
            (Chunk::Arrow(batch, _), _) => return batch.num_rows(),
            (Chunk::Text(chunk), Syntax::Csv(header, _)) => (chunk, header),
            (Chunk::Text(chunk), _) => return chunk.json_events().len(),
        };
        let (text, mut splitter) =
            (as_text(&chunk.bytes), Splitter::new(&chunk.bytes, 0, header.dialect));
        let blocks = std::iter::from_fn(|| {
            let mut found = Found::default();
            self.find_records(&text, header, &mut splitter, &mut found).ok()?;
            Some(found.events.len()).filter(|&count| count > 0)
        });
        blocks.sum()
    }

    /// Hands the events of a chunk to `each`, in order.
    pub fn decode<E: From<String>>(
        &self,
        chunk: &Chunk,
        mut each: impl FnMut(Block<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        match chunk {
            Chunk::Text(chunk) => self.text_blocks(chunk, each),
            Chunk::Arrow(batch, row) => each(self.arrow_block(batch, *row, &Bump::new())?),
        }
    }

    fn text_blocks<E: From<String>>(
        &self,
        chunk: &TextChunk,
        mut each: impl FnMut(Block<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (bytes, width) = (&chunk.bytes[..], self.schema.names.len());
        let text = as_text(bytes);
        let mut csv = match &self.schema.syntax {
            Syntax::Csv(header, _) => Some((header, Splitter::new(bytes, 0, header.dialect))),
            _ => None,
        };
        let mut objects = if csv.is_none() { chunk.json_events() } else { Vec::new() }.into_iter();
        let (mut found, mut arena) = (Found::default(), Bump::new());
        let (mut line, mut counted) = (chunk.line, 0);
        loop {
            if let Some((header, splitter)) = &mut csv {
                self.find_records(&text, header, splitter, &mut found).map_err(|repeat| {
                    let before = &bytes[..repeat.start as usize];
                    let line =
                        chunk.line + memchr::memchr_iter(chunk.newline, before).count() as u64;
                    format!("{}, line {line}: {}", self.schema.origin, Repeat::REORDERED)
                })?;
            }
            found.usual.are_all_compact = true;
            while !found.is_full()
                && let Some(event) = objects.next()
            {
                let first = found.cells.len();
                found.cells.resize(first + width, Span::default());
                let shape = self.members.locate(
                    &text,
                    event,
                    &mut found.cells[first..],
                    &mut found.unknown,
                    &mut found.usual,
                );
                found.push(event, shape);
            }
            let Some(start) = found.events.first().map(|event| event.start as usize) else {
                return Ok(());
            };
            line += memchr::memchr_iter(chunk.newline, &bytes[counted..start]).count() as u64;
            counted = start;
            if bytes.len() > MAX_RECORD_BYTES || matches!(text, Cow::Owned(_)) {
                self.refuse_unreadable(chunk, &mut found);
            }
            let dialect = csv.as_ref().map(|(header, _)| header.dialect);
            let (events, cells, newline) = (&found.events[..], &found.cells[..], chunk.newline);
            let (text, unknown, is_compact) = (&*text, &found.unknown, found.usual.are_all_compact);
            let rows = TextRows {
                dialect,
                bytes,
                text,
                events,
                cells,
                width,
                is_compact,
                unknown,
                newline,
                line,
            };
            each(self.text_block(rows, std::mem::take(&mut found.failures), &arena))?;
            found.events.clear();
            found.cells.clear();
            found.unknown.clear();
            arena.reset();
        }
    }

    /// Fails with a record that puts the columns in another order, after which nothing can be read.
    fn find_records(
        &self,
        text: &str,
        header: &Header,
        splitter: &mut Splitter<'_>,
        found: &mut Found,
    ) -> Result<(), Span> {
        let (bytes, width) = (text.as_bytes(), header.names.len());
        // A row of empty cells is an event only to rules that could take it.
        let skips_blank = self.input.iter().any(|field| !field.ty.nullable);
        while !found.is_full() {
            let first = found.cells.len();
            let Some(record) = splitter.next(&mut found.cells) else { break };
            let cells = &found.cells[first..];
            let is_blank = cells.iter().all(|&cell| csv::is_blank(bytes, cell))
                && (skips_blank && width > 1 || bytes[record.span.range()].trim_ascii().is_empty());
            let repeat = header.repeat(text, record.span, cells);
            if is_blank || repeat == Some(Repeat::Same) {
                found.cells.truncate(first);
                continue;
            }
            let fitted = if cells.len() == width {
                Ok(())
            } else {
                header.fit(bytes, &mut found.cells, first)
            };
            let shape = match repeat {
                None if record.broken => Err(Record::BROKEN.into()),
                None => fitted,
                Some(Repeat::Reordered) => return Err(record.span),
                Some(_) => Err("the line repeats the header; remove it, or if it is an event, \
                                put only one of the two in quotes"
                    .into()),
            };
            found.push(record.span, shape);
        }
        Ok(())
    }

    fn refuse_unreadable(&self, chunk: &TextChunk, found: &mut Found) {
        for (event, span) in found.events.iter().enumerate() {
            if chunk.oversized || span.range().len() > MAX_RECORD_BYTES {
                found.failures.insert(event, too_long("the event"));
            } else if str::from_utf8(&chunk.bytes[span.range()]).is_err() {
                found.failures.insert(event, self.notation.not_utf8());
            }
        }
    }

    fn text_block<'a>(
        &self,
        rows: TextRows<'a>,
        mut failures: BTreeMap<usize, String>,
        arena: &'a Bump,
    ) -> Block<'a> {
        let (len, notation) = (rows.events.len(), &self.notation);
        let columns = self.input.iter().zip(&self.positions).map(|(field, &position)| {
            let Some(at) = position else { return nulls(len, arena) };
            quick::read(&rows, at, &field.ty.kind, notation, arena, |event| {
                let cell = rows.cell(event, at);
                match rows.dialect {
                    Some(dialect) => {
                        text::read(dialect.content(cell, arena), &field.ty, notation, arena)
                    }
                    None => json::read(cell, &field.ty, notation, arena),
                }
                .inspect_err(|why| fail(&mut failures, event, field, why))
                .unwrap_or(Value::Null)
            })
        });
        let columns = columns.collect();
        Block { len, events_before: 0, raw: Raw::Text(rows), columns, failures, arena }
    }

    fn arrow_block<'a>(
        &self,
        batch: &'a RecordBatch,
        row: u64,
        arena: &'a Bump,
    ) -> Result<Block<'a>, String> {
        let (len, mut columns, mut failures) = (batch.num_rows(), Vec::new(), BTreeMap::new());
        for (field, &position) in self.input.iter().zip(&self.positions) {
            let Some(at) = position else {
                columns.push(nulls(len, arena));
                continue;
            };
            let (array, stored) = (batch.column(at), self.schema.stored[at].as_ref());
            if let Some(column) = in_place(array, stored, field) {
                columns.push(column);
                continue;
            }
            let misfit = |event, _: &mut _, why: String| fail(&mut failures, event, field, &why);
            let values = arrow::converted(array, stored, &field.ty, &self.notation, arena, misfit);
            columns.push(values.map_err(|why| json::in_field(field, &why))?.into());
        }
        for &at in &self.shown {
            let Some(kind) = &self.schema.stored[at] else { continue };
            for (event, &value) in arrow::values(batch.column(at), arena)?.iter().enumerate() {
                if let Err(why) = arrow::check_range(value, kind) {
                    let field = Field::new(&self.schema.names[at], kind.clone());
                    fail(&mut failures, event, &field, &why);
                }
            }
        }
        Ok(Block { len, events_before: 0, raw: Raw::Arrow(batch, row), columns, failures, arena })
    }
}

fn nulls(len: usize, arena: &Bump) -> BatchColumn<'_> {
    (&*arena.alloc_slice_fill_copy(len, Value::Null)).into()
}

/// An array as it lies, if all that it can hold fits the field.
fn in_place<'a>(
    array: &'a dyn Array,
    stored: Option<&Kind>,
    field: &Field,
) -> Option<BatchColumn<'a>> {
    let fits = match (stored?, &field.ty.kind) {
        (Kind::Int, Kind::Long | Kind::Double) | (Kind::Long, Kind::Double) => true,
        (stored, wanted) => stored == wanted && !arrow::has_range(stored),
    };
    (fits && (field.ty.nullable || array.logical_null_count() == 0)).then_some(())?;
    BatchColumn::borrowing(array, &field.ty.kind)
}

/// Notes why a field of an event cannot be read, unless the event has failed already.
fn fail(failures: &mut BTreeMap<usize, String>, event: usize, field: &Field, why: &str) {
    failures.entry(event).or_insert_with(|| json::in_field(field, why));
}

/// The bytes as text of the same length, with `?` for each that is not UTF-8.
fn as_text(bytes: &[u8]) -> Cow<'_, str> {
    simdutf8::basic::from_utf8(bytes).map(Cow::Borrowed).unwrap_or_else(|_| {
        let pieces =
            bytes.utf8_chunks().flat_map(|piece| [piece.valid(), &"???"[..piece.invalid().len()]]);
        Cow::Owned(pieces.collect())
    })
}
