//! The options that shape the output, and the writer that they call for.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use rowmatch_ir::Table;

use super::destination::{Container, Destination};
use super::formulas;
use super::job::{Route, Takes};
use super::results::Results;
use super::write::{self, Head, Style, Writer};
use crate::Output as Stream;
use crate::cli::Stop;
use crate::formats::arrow::Scale;
use crate::formats::csv::Dialect;
use crate::formats::events::{Decoder, Schema, Syntax};
use crate::formats::source::Format;

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// Write to this file, in the format of its extension [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write a file for each port of a filter or output of a flow, by default in the input's format
    #[arg(long, value_name = "DIR", conflicts_with_all = ["output", "emit", "only"])]
    out_dir: Option<PathBuf>,
    /// The format of the output [default: a table on a terminal, and otherwise jsonl]
    #[arg(long, value_name = "FORMAT", aliases = ["format", "output-format"])]
    to: Option<Container>,
    /// What to write for each event [default: rows in jsonl, and otherwise flat]
    #[arg(long, value_name = "WHAT")]
    emit: Option<Emit>,
    /// Write only these columns, of the event or the row; also `row`, `rule` and `model_version`
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    select: Vec<String>,
    /// Write only these events
    #[arg(long, value_name = "WHICH")]
    only: Option<Only>,
    /// In CSV and TSV, put no apostrophe before text that a spreadsheet would run as a formula
    #[arg(long)]
    exact: bool,
    /// In Parquet and Arrow, the digits after the point of decimals that are computed or read from text
    #[arg(long, value_name = "N", default_value_t = 18, value_parser = clap::value_parser!(u8).range(..=38))]
    decimal_scale: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Emit {
    /// A JSON array of its matching rows
    Rows,
    /// A JSON array of their numbers, or of the ids of its rules
    Ids,
    /// A line per match, with the event's columns and then the row's
    Flat,
    /// The event as it came, in the format of the input
    Events,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Only {
    Matched,
    Unmatched,
}

impl ValueEnum for Container {
    fn value_variants<'a>() -> &'a [Container] {
        use {Container::File, Format::*};
        &[
            File(Json),
            File(Csv),
            File(Tsv),
            File(Parquet),
            File(Arrow),
            File(Xlsx),
            Container::Table,
        ]
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        match self {
            Container::File(Format::Xlsx) => Some("xlsx".into()),
            Container::File(format) => format.to_possible_value(),
            Container::Table => Some("table".into()),
        }
    }
}

/// A file or standard output, and the one port that goes there unless all do.
pub struct Target {
    port: Option<u32>,
    pub path: Option<PathBuf>,
}

/// A destination, and the form of what it holds. Routes with equal outlets can take turns at one.
#[derive(PartialEq)]
pub struct Outlet {
    path: Option<PathBuf>,
    container: Container,
    head: Head,
    /// How many of its headings have got an apostrophe.
    escaped: usize,
    emit: Emit,
}

impl Outlet {
    pub fn open(&self) -> Result<Destination, Stop> {
        Destination::open(self.path.as_deref(), self.container, self.head.clone(), self.escaped)
    }
}

/// The output options, with their defaults worked out.
pub struct Layout<'a> {
    options: &'a Output,
    /// The format that the user named, by an option or an extension.
    named: Option<Container>,
    container: Container,
    emit: Emit,
    only: Option<Only>,
}

impl Output {
    fn path(&self) -> Option<&Path> {
        self.output.as_deref().filter(|&path| path != Path::new("-"))
    }

    /// Whether the options leave it to the model what is written for each event.
    pub fn is_open(&self) -> bool {
        self.emit.is_none()
    }

    /// The way out for the events that fail, to the file at `path`.
    pub fn route_rejects(&self, path: &Path, events: &Schema) -> (Route, Outlet) {
        let writer = Box::new(write::Verbatim::new(events));
        let route = Route { takes: Takes::Failed, writer, escapes: dialect_of(events) };
        self.connect(route, Some(path.into()), events.format.into(), Emit::Events)
    }

    /// Gives a route its outlet. Formulas are escaped in both, unless the output is to be exact.
    fn connect(
        &self,
        mut route: Route,
        path: Option<PathBuf>,
        container: Container,
        emit: Emit,
    ) -> (Route, Outlet) {
        route.escapes.take_if(|_| self.exact);
        let mut head = route.writer.head();
        let escaped = match (&mut head, route.escapes) {
            (Head::Text(header), Some(dialect)) => formulas::escape(header, 0, dialect),
            _ => 0,
        };
        (route, Outlet { path, container, head, escaped, emit })
    }

    pub fn layout(&self) -> Result<Layout<'_>, String> {
        const JSON: Container = Container::File(Format::Json);
        let named = self.to.or(self.path().and_then(Format::of_path).map(Container::File));
        let is_read_by_eye = self.path().is_none() && std::io::stdout().is_terminal();
        let is_table = is_read_by_eye && matches!(self.emit, None | Some(Emit::Flat));
        let container = named.unwrap_or(if is_table { Container::Table } else { JSON });
        // The rows of an unmatched event would say nothing.
        let has_rows = container == JSON && self.only != Some(Only::Unmatched);
        let emit = self.emit.unwrap_or(if has_rows { Emit::Rows } else { Emit::Flat });
        Err(match emit {
            Emit::Rows | Emit::Ids if container != JSON => {
                "--emit rows and --emit ids write JSON Lines; in other formats, --select row gives row numbers"
            }
            Emit::Ids | Emit::Events if !self.select.is_empty() => "--select needs --emit rows or --emit flat",
            _ => return Ok(Layout { options: self, named, container, emit, only: self.only }),
        }
        .into())
    }
}

/// The dialect of events that are CSV.
fn dialect_of(events: &Schema) -> Option<Dialect> {
    if let Syntax::Csv(header, _) = &events.syntax { Some(header.dialect) } else { None }
}

impl Layout<'_> {
    /// Whether each column of the output has a type.
    pub fn is_typed(&self) -> bool {
        matches!(self.container, Container::File(Format::Parquet | Format::Arrow | Format::Xlsx))
    }

    /// A workbook alone needs no scale beforehand.
    fn scale(&self) -> Scale {
        match self.container {
            Container::File(Format::Xlsx) => Scale::Largest,
            _ => Scale::Fixed(self.options.decimal_scale),
        }
    }

    /// The dialect of the output, if it is a file of CSV or TSV.
    fn dialect(&self) -> Option<Dialect> {
        let delimiter = match self.container {
            Container::File(Format::Csv) => b',',
            Container::File(Format::Tsv) => b'\t',
            _ => return None,
        };
        Some(Dialect { delimiter, newline: b'\n', padded: false })
    }

    /// Takes the defaults of a filter with this many ports, for events in `format`.
    pub fn for_ports(&mut self, count: usize, format: Format) {
        let is_apart = self.options.out_dir.is_some();
        let is_plain = is_apart || count == 1;
        if self.options.is_open() {
            if is_plain && self.named.is_none() {
                self.container = format.into();
            }
            let is_verbatim =
                is_plain && self.container == format.into() && self.options.select.is_empty();
            self.emit = if is_verbatim { Emit::Events } else { Emit::Flat };
        }
        if let Emit::Events | Emit::Flat = self.emit {
            self.only.get_or_insert(Only::Matched);
        }
    }

    /// Takes the defaults of a flow, for events in `format`.
    pub fn for_flow(&mut self, format: Format) {
        if self.options.out_dir.is_some() && self.named.is_none() {
            self.container = format.into();
        }
    }

    /// Whether the output has to say which of this many ports each event took.
    pub fn shows_port(&self, count: usize) -> bool {
        let is_mixed = count > 1 && self.options.out_dir.is_none();
        is_mixed || self.emit == Emit::Rows || !self.options.select.is_empty()
    }

    /// Where the output goes: to a file for each of `ports` in the folder, if there is one.
    pub fn targets(&self, ports: &[String]) -> Result<Vec<Target>, Stop> {
        let Some(folder) = &self.options.out_dir else {
            return Ok(vec![Target { port: None, path: self.options.path().map(Into::into) }]);
        };
        if ports.is_empty() {
            return Err("--out-dir is for filters and flows; give -o FILE".into());
        }
        std::fs::create_dir_all(folder)
            .map_err(|error| Stop::unwritable(&folder.display().to_string(), error))?;
        let format = self.container.to_possible_value();
        let extension = format.as_ref().map_or("", |format| format.get_name());
        let target = |(port, name)| Target {
            port: Some(port),
            path: Some(folder.join(format!("{name}.{extension}"))),
        };
        Ok((1..).zip(ports).map(target).collect())
    }

    /// Whether the output may hold fields of the events.
    pub fn shows_events(&self) -> bool {
        matches!(self.emit, Emit::Flat | Emit::Events) || !self.options.select.is_empty()
    }

    /// Whether the output has columns of the events, which must then be known beforehand.
    pub fn needs_columns(&self, table: &Table) -> bool {
        match &self.options.select[..] {
            [] => self.emit == Emit::Flat,
            names => names.iter().any(|name| table.fields.iter().all(|field| field.name != *name)),
        }
    }

    /// The columns that the events must have, if the output needs to know of no others, nor types.
    pub fn event_names(&self, table: &Table) -> Option<Vec<&str>> {
        let names = self.options.select.iter().map(String::as_str).filter(|&name| {
            !["row", Results::VERSION].contains(&name)
                && table.fields.iter().all(|field| field.name != name)
        });
        (!self.is_typed() && !self.options.select.is_empty()).then(|| names.collect())
    }

    /// The way out for answers whose row numbers refer to `results`.
    pub fn route(
        &self,
        decoder: &mut Decoder,
        results: Results<'_>,
        target: Target,
    ) -> Result<(Route, Outlet), Stop> {
        let (select, mut container, mut escapes) =
            (&self.options.select, self.container, self.dialect());
        if self.emit == Emit::Flat && select.is_empty() {
            decoder.refuse_unknown_members();
        }
        let columns = write::choose(&decoder.schema, results, select, self.emit == Emit::Flat)?;
        let mut lines = |style| write::Lines::new(style, &columns, decoder, results);
        let writer: Box<dyn Writer> = match (self.emit, container) {
            (Emit::Ids, _) => Box::new(write::Ids(results.rules.cloned())),
            (Emit::Events, _) => {
                (container, escapes) = (decoder.schema.format.into(), dialect_of(&decoder.schema));
                if self.named.is_some_and(|named| named != container) {
                    return Err("--emit events keeps the format of the input".into());
                }
                Box::new(write::Verbatim::new(&decoder.schema))
            }
            (Emit::Rows, _) => Box::new(lines(Style::JsonArrays)?),
            (_, Container::File(Format::Json)) => Box::new(lines(Style::JsonObjects)?),
            (_, Container::File(Format::Tsv)) => Box::new(lines(Style::Delimited(b'\t'))?),
            _ if self.is_typed() => {
                Box::new(write::Batches::new(&columns, decoder, results, self.scale())?)
            }
            _ => Box::new(lines(Style::Delimited(b','))?),
        };
        let takes = match (target.port, self.only) {
            (Some(port), _) => Takes::Port(port),
            (_, None) => Takes::All,
            (_, Some(Only::Matched)) => Takes::Matched,
            (_, Some(Only::Unmatched)) => Takes::Unmatched,
        };
        Ok(self.options.connect(
            Route { takes, writer, escapes },
            target.path,
            container,
            self.emit,
        ))
    }

    /// The way out for what leaves a flow by `outputs`.
    pub fn route_flow(&self, outputs: &[Stream], target: Target) -> Result<(Route, Outlet), Stop> {
        let style = match self.container {
            Container::File(Format::Json) => Some(Style::JsonObjects),
            Container::File(Format::Tsv) => Some(Style::Delimited(b'\t')),
            _ if self.is_typed() => None,
            _ => Some(Style::Delimited(b',')),
        };
        let writer: Box<dyn Writer> = match (self.options.emit, self.options.only) {
            (Some(Emit::Ids), None) => Box::new(write::Ids(None)),
            (None | Some(Emit::Flat), None) => {
                let only = target.port.map(|port| port as usize - 1);
                Box::new(write::Streams::new(
                    outputs,
                    only,
                    &self.options.select,
                    style,
                    self.scale(),
                )?)
            }
            _ => {
                return Err("a flow takes no --only, and --emit only as flat or ids".into());
            }
        };
        let takes = target.port.map_or(Takes::All, Takes::Port);
        let route = Route { takes, writer, escapes: self.dialect() };
        Ok(self.options.connect(route, target.path, self.container, self.emit))
    }
}
