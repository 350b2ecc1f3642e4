//! The events that leave a flow.

use arrow_array::RecordBatch;
use rowmatch_ir::{Field, Kind, Value};

use super::{Answer, Head, Part, Style, Writer, array, write_failure};
use crate::Output as Stream;
use crate::formats::arrow::{self, Scale};
use crate::formats::events::Block;

/// The column that names the output, where several share a file.
const TAG: &str = "stream";

pub struct Streams {
    /// For each output of the flow, its columns if it is written here.
    outputs: Vec<Option<Vec<Cell>>>,
    head: Head,
    /// How lines are written. Without it, there are batches of `columns`.
    style: Option<Style>,
    columns: Vec<Field>,
    scale: Scale,
}

/// One column of one output.
struct Cell {
    /// What comes before it in a line: a delimiter, or a key.
    lead: Vec<u8>,
    kind: Kind,
    source: Source,
}

enum Source {
    Field(usize),
    Tag(String),
    Absent,
}

impl Streams {
    /// Writes the output `only`, or all of them, with the columns of `select` or all.
    pub fn new(
        outputs: &[Stream],
        only: Option<usize>,
        select: &[String],
        style: Option<Style>,
        scale: Scale,
    ) -> Result<Streams, String> {
        let is_written = |output: usize| only.is_none_or(|only| only == output);
        let written = || (0..outputs.len()).filter(|&at| is_written(at)).map(|at| &outputs[at]);
        let mut tag = TAG.to_owned();
        while outputs.iter().flat_map(|output| &output.fields).any(|field| field.name == tag) {
            tag.insert(0, '_');
        }
        let mut columns =
            Vec::from_iter((written().count() > 1).then(|| Field::new(&tag, Kind::String)));
        for field in written().flat_map(|output| &output.fields) {
            match columns.iter().find(|known| known.name == field.name) {
                Some(known) if style.is_none() && known.ty.kind != field.ty.kind => {
                    return Err(format!(
                        "the outputs differ in the type of `{}`; give each a file with --out-dir",
                        field.name
                    ));
                }
                Some(_) => {}
                None => columns.push(field.clone()),
            }
        }
        if !select.is_empty() {
            let is_known = |name: &str| {
                name == tag || outputs.iter().flat_map(|it| &it.fields).any(|it| it.name == name)
            };
            let select: Vec<&str> = select.iter().map(|name| name.trim()).collect();
            if let Some(name) = select.iter().find(|name| !is_known(name)) {
                return Err(format!("--select: no output has a field `{name}`"));
            }
            columns.retain(|column| select.contains(&column.name.as_str()));
            columns.sort_by_key(|column| select.iter().position(|name| *name == column.name));
        }

        let mut header = Vec::new();
        let mut cells = |output: &Stream| {
            let sources = columns.iter().map(|column| {
                match output.fields.iter().position(|it| it.name == column.name) {
                    Some(at) => (&output.fields[at], Source::Field(at)),
                    None if column.name == tag => (column, Source::Tag(output.name.clone())),
                    None => (column, Source::Absent),
                }
            });
            let sources = sources.filter(|(_, source)| {
                style != Some(Style::JsonObjects) || !matches!(source, Source::Absent)
            });
            header.clear();
            let cells = sources.enumerate().map(|(at, (field, source))| {
                let lead = style.map(|style| style.lead(at == 0, &field.name, &mut header));
                Cell { lead: lead.unwrap_or_default(), kind: field.ty.kind.clone(), source }
            });
            cells.collect()
        };
        let outputs = outputs
            .iter()
            .enumerate()
            .map(|(at, output)| is_written(at).then(|| cells(output)))
            .collect();
        header.extend((!header.is_empty()).then_some(b'\n'));
        let mut streams = Streams { outputs, head: Head::Text(header), style, columns, scale };
        if style.is_none() {
            streams.head = Head::Arrow(streams.batch(&[])?.schema());
        }
        Ok(streams)
    }

    /// The events that an answer has for this writer, each with its columns.
    fn events<'a>(
        &'a self,
        answer: &Answer<'a>,
    ) -> impl Iterator<Item = (&'a [Cell], &'a [Value<'a>])> + use<'a> {
        answer
            .emitted()
            .iter()
            .filter_map(|it| Some((self.outputs[it.output].as_deref()?, it.values)))
    }

    fn lines(&self, style: Style, answers: &[Answer<'_>], out: &mut Vec<u8>) {
        let is_json = style == Style::JsonObjects;
        for answer in answers {
            if let Err(why) = answer.rows {
                write_failure(out, why);
            }
            for (cells, values) in self.events(answer) {
                let start = out.len();
                out.extend(is_json.then_some(b'{'));
                for cell in cells {
                    out.extend(&cell.lead);
                    style.write_value(out, cell.value(values), &cell.kind);
                }
                match is_json {
                    true => out.extend(b"}\n"),
                    // An empty line would not be read back as an event.
                    false if out.len() == start => out.extend(b"\"\"\n"),
                    false => out.push(b'\n'),
                }
            }
        }
    }

    fn batch(&self, answers: &[Answer<'_>]) -> Result<RecordBatch, String> {
        let events: Vec<_> = answers.iter().flat_map(|answer| self.events(answer)).collect();
        let columns = self.columns.iter().enumerate().map(|(at, Field { name, ty })| {
            let values = events.iter().map(|(cells, values)| cells[at].value(values));
            Ok((name, array(name, values, &ty.kind, self.scale)?))
        });
        arrow::batch(events.len(), columns.collect::<Result<Vec<_>, String>>()?)
    }
}

impl Cell {
    fn value<'a>(&'a self, event: &[Value<'a>]) -> Value<'a> {
        match &self.source {
            Source::Field(at) => event[*at],
            Source::Tag(name) => Value::String(name),
            Source::Absent => Value::Null,
        }
    }
}

impl Writer for Streams {
    fn head(&self) -> Head {
        self.head.clone()
    }

    fn shows_failures(&self) -> bool {
        self.style == Some(Style::JsonObjects)
    }

    fn write(&self, _: &Block<'_>, answers: &[Answer<'_>], part: &mut Part) -> Result<(), String> {
        match self.style {
            Some(style) => self.lines(style, answers, &mut part.text),
            None => part.push(self.batch(answers)?),
        }
        Ok(())
    }
}
