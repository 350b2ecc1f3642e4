//! Events joined to their rows, as CSV or JSON.

use std::ops::Range;

use rowmatch_ir::{Kind, Table, Value};

use super::cells::EventColumn;
use super::columns::{Column, Source};
use super::row_text::RowText;
use super::{Answer, Head, Part, Writer, write_array, write_failure};
use crate::cli::run::results::Results;
use crate::formats::events::{Block, Decoder, Raw, Syntax};
use crate::formats::{csv, json};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// A line per match, with this byte between cells.
    Delimited(u8),
    /// An object per match.
    JsonObjects,
    /// An array per event, of an object per match.
    JsonArrays,
}

pub struct Lines {
    style: Style,
    header: Vec<u8>,
    event_columns: Vec<EventColumn>,
    segments: Vec<Segment>,
    /// How many values are computed for each row.
    computed: usize,
    /// Whether there is just one column, whose empty cell would be an empty line.
    is_narrow: bool,
}

/// A stretch of every line.
enum Segment {
    /// Some of `event_columns`, cell by cell.
    Event(Range<usize>),
    /// Some of them that are neighbours in the input too, and in its dialect: one copy.
    Copied(Range<usize>),
    Row(RowText),
    /// What comes before a computed value, its place among those of its row, and its kind.
    Computed(Vec<u8>, usize, Kind),
}

impl Lines {
    pub fn new(
        style: Style,
        columns: &[Column],
        decoder: &mut Decoder,
        results: Results<'_>,
    ) -> Result<Lines, String> {
        let table = results.table;
        let copies = matches!(&decoder.schema.syntax, Syntax::Csv(header, _)
            if style == Style::Delimited(header.dialect.delimiter) && !header.dialect.padded);
        let (mut header, mut event_columns, mut segments) = (Vec::new(), Vec::new(), Vec::new());
        let columns: Vec<(Vec<u8>, Source)> = (columns.iter().enumerate())
            .map(|(at, column)| (style.lead(at == 0, &column.name, &mut header), column.source))
            .collect();
        header.extend((!header.is_empty()).then_some(b'\n'));
        let belong_together = |a: &(_, Source), b: &(_, Source)| match (a.1, b.1) {
            (Source::Event(a), Source::Event(b)) => a + 1 == b,
            (a, b) => [a, b].iter().all(|source| matches!(source, Source::Row(_) | Source::Number)),
        };
        for run in columns.chunk_by(belong_together) {
            let (first, mut texts) = (event_columns.len(), Vec::new());
            for (lead, source) in run {
                match *source {
                    Source::Event(at) => event_columns.push(event_column(lead, at, decoder)?),
                    Source::Row(at) => texts.push(style.cells(lead, table, at)),
                    Source::Number => texts.push(style.numbers(lead, results)),
                    Source::Version => texts.push(RowText::new(table.rows, None, |out, _| {
                        out.extend(lead);
                        style.write_value(out, Value::Long(results.version as i64), &Kind::Long);
                    })),
                    Source::Computed(at, place) => {
                        let kind = table.fields[at].ty.kind.clone();
                        segments.push(Segment::Computed(lead.clone(), place, kind));
                    }
                }
            }
            match first..event_columns.len() {
                run if run.is_empty() => segments
                    .extend(RowText::joined(texts, table.rows).into_iter().map(Segment::Row)),
                run if copies => segments.push(Segment::Copied(run)),
                run => segments.push(Segment::Event(run)),
            }
        }
        let (computed, is_narrow) = (results.computed().len(), columns.len() == 1);
        Ok(Lines { style, header, event_columns, segments, computed, is_narrow })
    }

    /// Appends the cells of one line. `rendered` remembers where the event's own are in `out`.
    #[inline(always)]
    fn line(
        &self,
        out: &mut Vec<u8>,
        event: &mut Event<'_, '_>,
        row: u32,
        rendered: &mut [Range<usize>],
    ) {
        for (segment, rendered) in self.segments.iter().zip(rendered) {
            let run = match (segment, &event.block.raw) {
                (Segment::Row(text), _) => {
                    out.extend(text.get(row));
                    continue;
                }
                (Segment::Computed(lead, place, kind), _) => {
                    out.extend(lead);
                    let value = event.answer.computed(event.lines * self.computed + place);
                    self.style.write_value(out, value, kind);
                    continue;
                }
                (Segment::Copied(run), Raw::Text(rows)) => {
                    let (first, cells) =
                        (&self.event_columns[run.start], rows.cells(event.position));
                    let (from, to) = (cells[first.position], cells[first.position + run.len() - 1]);
                    // The last cell may be one that the line lacks.
                    if to.end > 0 {
                        out.extend(first.lead.first());
                        out.extend(&rows.text.as_bytes()[from.start as usize..to.end as usize]);
                        continue;
                    }
                    run
                }
                (Segment::Event(run) | Segment::Copied(run), _) => run,
            };
            if rendered.end > 0 {
                out.extend_from_within(rendered.clone());
                continue;
            }
            let start = out.len();
            for at in run.clone() {
                self.event_columns[at].write(
                    out,
                    self.style,
                    event.block,
                    event.values[at],
                    event.position,
                );
            }
            *rendered = start..out.len();
        }
        event.lines += 1;
    }

    /// Writes the commonest lines, a stretch of the input and then a row, in a loop of their own.
    /// Says how many of the answers had such lines.
    fn write_copies(&self, block: &Block<'_>, answers: &[Answer<'_>], out: &mut Vec<u8>) -> usize {
        let ([Segment::Copied(run), Segment::Row(text)], Raw::Text(input)) =
            (&self.segments[..], &block.raw)
        else {
            return 0;
        };
        let first = self.event_columns[run.start].position;
        for (written, answer) in answers.iter().enumerate() {
            let cells = input.cells(answer.event);
            let (start, end) = (cells[first].start, cells[first + run.len() - 1].end);
            let (Ok(rows), 1..) = (answer.rows, end) else { return written };
            for &row in if rows.is_empty() { &[0] } else { rows } {
                out.extend(&input.text.as_bytes()[start as usize..end as usize]);
                out.extend(text.get(row));
                out.push(b'\n');
            }
        }
        answers.len()
    }
}

struct Event<'a, 'b> {
    block: &'a Block<'b>,
    /// The values of each of the writer's event columns, if the block has no text of them.
    values: &'a [&'b [Value<'b>]],
    position: usize,
    answer: &'a Answer<'a>,
    /// How many of its lines are written.
    lines: usize,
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
        answers: &[Answer<'_>],
        part: &mut Part,
    ) -> Result<(), String> {
        let values = self.event_columns.iter().map(|column| column.values(block));
        let values = &values.collect::<Result<Vec<_>, _>>()?;
        let (out, mut rendered) = (&mut part.text, vec![0..0; self.segments.len()]);
        for segment in &self.segments {
            if let Segment::Row(text) = segment {
                text.fetch(answers.iter().flat_map(|answer| answer.rows.unwrap_or_default()));
            }
        }
        let answers = &answers[self.write_copies(block, answers, out)..];
        for answer in answers {
            let event = &mut Event { block, values, position: answer.event, answer, lines: 0 };
            rendered.iter_mut().for_each(|range| range.end = 0);
            match (answer.rows, self.style) {
                (Err(why), _) => write_failure(out, why),
                (Ok(rows), Style::JsonArrays) => write_array(out, rows, |out, row| {
                    out.push(b'{');
                    self.line(out, event, row, &mut rendered);
                    out.push(b'}');
                }),
                (Ok(rows), Style::JsonObjects) => {
                    for &row in if rows.is_empty() { &[0] } else { rows } {
                        out.push(b'{');
                        self.line(out, event, row, &mut rendered);
                        out.extend(b"}\n");
                    }
                }
                (Ok(rows), Style::Delimited(_)) => {
                    for &row in if rows.is_empty() { &[0] } else { rows } {
                        let start = out.len();
                        self.line(out, event, row, &mut rendered);
                        if self.is_narrow && out.len() == start {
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
    /// What comes before each cell of a column. The column is also added to `header`.
    pub(super) fn lead(self, is_first: bool, name: &str, header: &mut Vec<u8>) -> Vec<u8> {
        let separator = if let Style::Delimited(delimiter) = self { delimiter } else { b',' };
        let mut lead = Vec::from_iter((!is_first).then_some(separator));
        if let Style::Delimited(delimiter) = self {
            header.extend(&lead);
            csv::write_cell(header, name.as_bytes(), delimiter);
        } else {
            json::write_string(&mut lead, name);
            lead.push(b':');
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

    fn numbers(self, lead: &[u8], results: Results<'_>) -> RowText {
        let (_, kind) = results.identifier();
        RowText::new(results.table.rows, None, |out, row| {
            out.extend(lead);
            self.write_value(out, row.map(|row| results.identify(row as u32 + 1)).into(), &kind);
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
