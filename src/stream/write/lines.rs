//! Events joined to their results, as CSV or JSON.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::hash_map::{Entry, HashMap};
use rowmatch_ir::graph::{Answer, Graph};
use rowmatch_ir::{Kind, Table, Value};

use super::cells::EventColumn;
use super::row_text::RowText;
use super::{Head, Outcome, Part, Writer, write_array, write_failure};
use crate::formats::events::{Block, Decoder, Raw, Syntax};
use crate::formats::{csv, json};
use crate::matcher::{Matcher, Trail};
use crate::stream::columns::{Column, Columns, Content, Shapes};
use crate::stream::path::{Line, Path, Root};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// A line per result, with this byte between cells.
    Delimited(u8),
    /// An object per result.
    JsonObjects,
    /// An array per event, of an object per result.
    JsonArrays,
}

pub struct Lines {
    style: Style,
    graph: Arc<Graph>,
    header: Vec<u8>,
    event_columns: Vec<EventColumn>,
    /// Those of each shape in turn.
    segments: Vec<Segment>,
    shapes: Shapes,
    /// Which of the segments each shape has.
    extents: Vec<Range<usize>>,
    /// The hash of the model as a member of JSON, if lines have it. An event that fails has it too.
    of_failures: Vec<u8>,
}

/// A stretch of every line of one shape.
enum Segment {
    /// Some of `event_columns`, cell by cell.
    Event(Range<usize>),
    /// Some of them that are neighbours in the input too, and in its dialect: one copy.
    Copied(Range<usize>),
    Row(RowText),
    Fixed(Vec<u8>),
    /// A value, and what comes before it.
    Value(Vec<u8>, Path),
    /// The number of the event, and what comes before it.
    EventNumber(Vec<u8>),
    /// The trail of its answer, and what comes before it.
    Trail(Vec<u8>),
    /// The members of a JSON event that have no column.
    UnknownMembers,
}

/// What the lines of some events of a block are made from.
struct Sources<'a, 'b> {
    block: &'a Block<'b>,
    /// The values of each of the writer's event columns, if the block has no text of them.
    values: Vec<&'b [Value<'b>]>,
    /// For each segment, the last event that it was written for and where that text is.
    rendered: Vec<(usize, Range<usize>)>,
    /// The answer to the event that is being written.
    answer: Answer<'a>,
}

impl Lines {
    pub fn new(
        style: Style,
        columns: &Columns,
        decoder: &mut Decoder,
        matcher: &Matcher,
    ) -> Result<Lines, String> {
        let (event_columns, segments, extents) = Default::default();
        let (graph, header, shapes) =
            (matcher.graph().clone(), style.header(columns), columns.shapes);
        let mut of_failures = Vec::new();
        if let Some(column) = columns.list.iter().find(|it| it.content == Content::Hash) {
            of_failures = Style::JsonObjects.lead(false, &column.name);
            json::write_string(&mut of_failures, matcher.model_hash());
        }
        let mut lines =
            Lines { style, graph, header, event_columns, segments, shapes, extents, of_failures };
        for shape in 0..columns.has_events.len() {
            let start = lines.segments.len();
            lines.add_shape(columns, shape, decoder, matcher)?;
            lines.extents.push(start..lines.segments.len());
        }
        Ok(lines)
    }

    /// A column that the shape lacks is empty in CSV, and left out in JSON.
    fn add_shape(
        &mut self,
        columns: &Columns,
        shape: usize,
        decoder: &mut Decoder,
        matcher: &Matcher,
    ) -> Result<(), String> {
        let Lines { style, ref graph, ref mut event_columns, ref mut segments, .. } = *self;
        let (results, table) = (&graph.results, &graph.results.table);
        let copies = match (&decoder.schema.syntax, style) {
            (Syntax::Csv(header, _), _) => {
                style == Style::Delimited(header.dialect.delimiter) && !header.dialect.padded
            }
            (Syntax::Json, Style::JsonObjects | Style::JsonArrays) => {
                let names = &decoder.schema.names;
                columns
                    .list
                    .iter()
                    .all(|it| !matches!(it.content, Content::Event(at) if names[at] != it.name))
            }
            _ => false,
        };
        let is_shown =
            |it: &&Column| matches!(style, Style::Delimited(_)) || columns.has(shape, it);
        let shown = columns.list.iter().filter(is_shown).enumerate().map(|(at, column)| {
            (style.lead(at == 0, &column.name), columns.has(shape, column).then_some(column))
        });
        type Led<'c> = (Vec<u8>, Option<&'c Column>);
        let belong_together = |a: &Led<'_>, b: &Led<'_>| match a.1.zip(b.1) {
            Some((a, b)) => match [&a.content, &b.content] {
                [Content::Event(a), Content::Event(b)] => a + 1 == *b,
                both => both
                    .iter()
                    .all(|it| matches!(it, Content::Cell(_) | Content::Id | Content::Port)),
            },
            None => false,
        };
        for run in Vec::from_iter(shown).chunk_by(belong_together) {
            let (first, mut texts) = (event_columns.len(), Vec::new());
            for (lead, column) in run {
                let fixed = |value: Value<'_>, kind| {
                    let mut text = lead.clone();
                    style.write_value(&mut text, value, kind);
                    Segment::Fixed(text)
                };
                let Some(column) = column else {
                    segments.push(Segment::Fixed(lead.clone()));
                    continue;
                };
                match column.content {
                    Content::Event(at) => event_columns.push(event_column(lead, at, decoder)?),
                    Content::Cell(at) => texts.push(style.cells(lead, table, at)),
                    Content::Id | Content::Port => {
                        texts.push(style.ids(lead, table.rows, |row| results.id(row)));
                    }
                    Content::Version => {
                        segments.push(fixed(Value::Long(matcher.version() as i64), &Kind::Long))
                    }
                    Content::Hash => {
                        segments.push(fixed(Value::String(matcher.model_hash()), &Kind::String))
                    }
                    Content::Trail => segments.push(Segment::Trail(lead.clone())),
                    Content::EventNumber => segments.push(Segment::EventNumber(lead.clone())),
                    Content::Values(_) => {
                        segments.extend(column.path(shape).map(|path| match path.root {
                            Root::Output(at) => {
                                fixed(Value::String(&graph.outputs[at].name), &path.kind)
                            }
                            _ => Segment::Value(lead.clone(), path.clone()),
                        }))
                    }
                }
            }
            match first..event_columns.len() {
                run if run.is_empty() => {
                    segments
                        .extend(RowText::joined(texts, table.rows).into_iter().map(Segment::Row));
                }
                run if copies => segments.push(Segment::Copied(run)),
                run => segments.push(Segment::Event(run)),
            }
        }
        if columns.has_unknown_members && columns.has_events[shape] {
            segments.push(Segment::UnknownMembers);
        }
        Ok(())
    }

    /// Appends the cells of one line.
    #[inline(always)]
    fn cells(
        &self,
        out: &mut Vec<u8>,
        sources: &mut Sources<'_, '_>,
        line: Line<'_>,
        shape: usize,
    ) {
        let Sources { block, values, rendered, answer } = sources;
        let extent = &self.extents[shape];
        let segments = self.segments[extent.clone()].iter().zip(&mut rendered[extent.clone()]);
        for (segment, (rendered_for, rendered)) in segments {
            let run = match (segment, &block.raw) {
                (Segment::Row(text), _) => {
                    out.extend(text.get(line.row));
                    continue;
                }
                (Segment::Fixed(text), _) => {
                    out.extend(text);
                    continue;
                }
                (Segment::Value(lead, path), _) => {
                    out.extend(lead);
                    self.style.write_value(out, path.value(&self.graph, block, line), &path.kind);
                    continue;
                }
                (Segment::EventNumber(lead), _) => {
                    out.extend(lead);
                    out.extend(itoa::Buffer::new().format(block.number(line.event)).as_bytes());
                    continue;
                }
                (Segment::Trail(lead), _) => {
                    out.extend(lead);
                    self.style.write_trail(out, Trail::of(&self.graph, *answer));
                    continue;
                }
                (Segment::UnknownMembers, _) => {
                    let members = block.unknown_members(line.event);
                    let is_first = out.last() == Some(&b'{');
                    out.extend(members.get(usize::from(is_first)..).unwrap_or_default());
                    continue;
                }
                (Segment::Copied(run), Raw::Text(rows)) => {
                    let (first, cells) = (&self.event_columns[run.start], rows.cells(line.event));
                    let (from, to) = (cells[first.position], cells[first.position + run.len() - 1]);
                    // The last cell may be one that the line lacks.
                    if to.end > 0 && rows.is_compact {
                        out.extend(&first.lead);
                        out.extend(&rows.text.as_bytes()[from.start as usize..to.end as usize]);
                        continue;
                    }
                    run
                }
                (Segment::Event(run) | Segment::Copied(run), _) => run,
            };
            if *rendered_for == line.event {
                out.extend_from_within(rendered.clone());
                continue;
            }
            let start = out.len();
            for at in run.clone() {
                self.event_columns[at].write(out, self.style, block, values[at], line.event);
            }
            (*rendered_for, *rendered) = (line.event, start..out.len());
        }
    }

    /// Writes the commonest lines, a stretch of the input and then a row, in a loop of their own.
    /// Says how many of the outcomes had such lines.
    fn write_copies(
        &self,
        block: &Block<'_>,
        outcomes: &[Outcome<'_>],
        out: &mut Vec<u8>,
    ) -> usize {
        let (
            [Segment::Copied(run), Segment::Row(text)],
            Raw::Text(input),
            Shapes::One,
            Style::Delimited(_),
        ) = (&self.segments[..], &block.raw, self.shapes, self.style)
        else {
            return 0;
        };
        let first = self.event_columns[run.start].position;
        for (written, outcome) in outcomes.iter().enumerate() {
            let cells = input.cells(outcome.event);
            let (start, end) = (cells[first].start, cells[first + run.len() - 1].end);
            let (Ok(answer), 1..) = (outcome.answer, end) else { return written };
            let rows = self.graph.results.rows(answer.rows);
            for &row in if rows.is_empty() { &[0] } else { rows } {
                out.extend(&input.text.as_bytes()[start as usize..end as usize]);
                out.extend(text.get(row));
                out.push(b'\n');
            }
        }
        outcomes.len()
    }
}

impl Writer for Lines {
    fn head(&self) -> Head {
        Head::Text(self.header.clone())
    }

    fn shows_failures(&self) -> bool {
        !matches!(self.style, Style::Delimited(_))
    }

    fn write(
        &self,
        block: &Block<'_>,
        outcomes: &[Outcome<'_>],
        part: &mut Part,
    ) -> Result<(), String> {
        // The shapes of a flow share the columns of the events, which are converted once.
        let (mut values, mut converted) = (Vec::new(), HashMap::new());
        for column in &self.event_columns {
            values.push(match converted.entry(column.position) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => *new.insert(column.values(block)?),
            });
        }
        let rendered = vec![(usize::MAX, 0..0); self.segments.len()];
        let sources = &mut Sources { block, values, rendered, answer: Answer::default() };
        let (out, results) = (&mut part.text, &self.graph.results);
        for segment in &self.segments {
            if let Segment::Row(text) = segment {
                text.fetch(outcomes.iter().flat_map(Outcome::matched));
            }
        }
        for outcome in &outcomes[self.write_copies(block, outcomes, out)..] {
            sources.answer = outcome.answer.unwrap_or_default();
            match (outcome.answer, self.style) {
                (Err(why), _) => write_failure(out, why, &self.of_failures),
                (Ok(_), Style::JsonArrays) => {
                    write_array(out, outcome.results(results), |out, line| {
                        out.push(b'{');
                        self.cells(out, sources, line, self.shapes.of(line.row).unwrap_or(0));
                        out.push(b'}');
                    })
                }
                (Ok(_), Style::JsonObjects) => {
                    for (line, shape) in outcome.lines(results, self.shapes) {
                        out.push(b'{');
                        self.cells(out, sources, line, shape);
                        out.extend(b"}\n");
                    }
                }
                (Ok(_), Style::Delimited(_)) => {
                    for (line, shape) in outcome.lines(results, self.shapes) {
                        let start = out.len();
                        self.cells(out, sources, line, shape);
                        // An empty line would not be read back as an event.
                        if out.len() == start {
                            out.extend(b"\"\"");
                        }
                        out.push(b'\n');
                    }
                }
            }
        }
        Ok(())
    }
}

impl Style {
    /// The first line of CSV.
    fn header(self, columns: &Columns) -> Vec<u8> {
        let (Style::Delimited(delimiter), mut header) = (self, Vec::new()) else {
            return Vec::new();
        };
        for (at, column) in columns.list.iter().enumerate() {
            header.extend((at > 0).then_some(delimiter));
            csv::write_cell(&mut header, column.name.as_bytes(), delimiter);
        }
        header.extend((!header.is_empty()).then_some(b'\n'));
        header
    }

    /// What comes before each cell of a column.
    fn lead(self, is_first: bool, name: &str) -> Vec<u8> {
        let mut lead = Vec::new();
        match self {
            Style::Delimited(delimiter) => lead.extend((!is_first).then_some(delimiter)),
            Style::JsonObjects | Style::JsonArrays => json::write_key(&mut lead, is_first, name),
        }
        lead
    }

    fn cells(self, lead: &[u8], table: &Table, at: usize) -> RowText {
        let (values, kind) = (table.columns[at].dictionary.values(), &table.fields[at].ty.kind);
        RowText::new(values.len(), Some(table.columns[at].entries.clone()), |out, entry| {
            out.extend(lead);
            self.write_value(out, entry.map_or(Value::Null, |entry| values[entry]), kind);
        })
    }

    fn ids(self, lead: &[u8], rows: usize, id: impl Fn(u32) -> Option<i64>) -> RowText {
        RowText::new(rows, None, |out, row| {
            out.extend(lead);
            self.write_value(out, row.and_then(|row| id(row as u32 + 1)).into(), &Kind::Long);
        })
    }
}

fn event_column(
    lead: &[u8],
    position: usize,
    decoder: &mut Decoder,
) -> Result<EventColumn, String> {
    decoder.refuse_out_of_range(position);
    let (schema, input) = (&decoder.schema, decoder.input_at(position));
    let kind = match &schema.syntax {
        Syntax::Arrow(arrow) => schema.stored[position].clone().ok_or_else(|| {
            let (name, ty) = (&schema.names[position], arrow.field(position).data_type());
            format!("the column `{name}` has the type {ty}, which text cannot hold; leave it out with --select")
        })?,
        _ => input.map_or(Kind::String, |input| decoder.input[input].ty.kind.clone()),
    };
    Ok(EventColumn { lead: lead.to_vec(), position, input, kind })
}
