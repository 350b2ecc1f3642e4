//! Opening a stream of events: its format, and its header.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use memchr::{memchr_iter, memrchr};

use super::framing::{self, Framing};
use super::{Cutter, Events, Progress, Schema, Syntax, columnar};
use crate::formats::csv::{self, Header};
use crate::formats::limits::{MAX_EVENT_COLUMNS, MAX_RECORD_BYTES};
use crate::formats::names::same_name;
use crate::formats::panics::caught;
use crate::formats::source::{Bytes, Format, Unpacked};
use crate::formats::{Notation, arrow};

/// Which events to open, and what is wanted of them.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The file, or standard input.
    pub path: Option<&'a Path>,
    /// The format, if the user names it.
    pub format: Option<Format>,
    pub notation: &'a Notation,
    /// The names of the fields that the rules take.
    pub wanted: &'a [&'a str],
    /// Whether the other fields are used too.
    pub keep_others: bool,
}

impl Events {
    pub fn open(request: Request<'_>) -> Result<Events, String> {
        let origin =
            request.path.map_or("standard input".into(), |path| path.display().to_string());
        open(request, origin.clone(), || Box::new(io::stdin()))
            .map_err(|error| format!("cannot read {origin}: {error}"))
    }

    /// Opens the events in `stream`, which messages call `origin`, in place of the request's path.
    pub fn read(origin: String, stream: Bytes, request: Request<'_>) -> Result<Events, String> {
        open(Request { path: None, ..request }, origin.clone(), || stream)
            .map_err(|error| format!("cannot read {origin}: {error}"))
    }
}

fn open(request: Request<'_>, origin: String, pipe: impl FnOnce() -> Bytes) -> io::Result<Events> {
    let file = request.path.map(File::open).transpose()?;
    let metadata = file.as_ref().map(File::metadata).transpose()?.filter(|found| found.is_file());
    let mut progress = Progress { total: metadata.map(|found| found.len()), ..Progress::default() };
    let stream: Bytes = match &file {
        Some(file) => Box::new(Counted(file.try_clone()?, progress.clone())),
        None => pipe(),
    };
    let source = Unpacked::open(stream, request.notation)?;
    let seekable = file.filter(|_| progress.total.is_some() && !source.compressed);
    let named = request.format.or(request.path.and_then(Format::of_path));
    let (format, syntax, rest) = match (source.binary, named) {
        (Some(Format::Xlsx), _) => {
            return Err(io::Error::other("save a workbook of events as CSV"));
        }
        (Some(format), _) => {
            let only = (!request.keep_others).then_some(request.wanted);
            let cutter = caught(|| match format {
                Format::Parquet => columnar::Cutter::parquet(source.bytes, seekable, only),
                _ => columnar::Cutter::arrow(source.bytes, seekable),
            })?;
            progress = Progress { total: cutter.total, ..Progress::default() };
            (format, Syntax::Arrow(cutter.schema()), Cutter::Arrow(cutter))
        }
        (None, Some(format @ (Format::Parquet | Format::Arrow | Format::Xlsx))) => {
            return Err(io::Error::other(format!("it is not in the {format:?} format")));
        }
        (None, _) => {
            let mut cutter = framing::Cutter::new(source.bytes);
            let syntax = recognise(&mut cutter, named, request)?;
            let format = match &syntax {
                Syntax::Csv(header, _) if header.dialect.delimiter == b'\t' => Format::Tsv,
                Syntax::Csv(..) => Format::Csv,
                _ => named.unwrap_or(Format::Json),
            };
            (format, syntax, Cutter::Text(cutter))
        }
    };
    let (names, stored) = match &syntax {
        Syntax::Csv(header, _) => header.names.iter().map(|name| (name.clone(), None)).unzip(),
        Syntax::Json => request.wanted.iter().map(|&name| (name.to_owned(), None)).unzip(),
        Syntax::Arrow(schema) => (schema.fields().iter())
            .map(|field| (field.name().clone(), arrow::kind_of_field(field)))
            .unzip(),
    };
    let parquet = if let Cutter::Arrow(cutter) = &rest { cutter.stored.clone() } else { None };
    let schema = Schema { origin, format, names, stored, syntax, parquet };
    Ok(Events {
        schema,
        ahead: VecDeque::new(),
        rest,
        progress,
        #[cfg(feature = "cli")]
        audited: None,
    })
}

/// Reads until it is clear how the text is laid out, and takes its header off.
///
/// Text of no named format is JSON if it starts with `{` or `[`, and CSV otherwise.
fn recognise(
    cutter: &mut framing::Cutter,
    named: Option<Format>,
    request: Request<'_>,
) -> io::Result<Syntax> {
    loop {
        cutter.fill()?;
        let text = &cutter.pending[..];
        let is_all = cutter.ended || text.len() > MAX_RECORD_BYTES;
        // A `\r` at the very end may be part of a longer line ending.
        let last = memrchr(b'\n', text).or_else(|| memrchr(b'\r', csv::without_returns(text)));
        let lines = if is_all { text } else { &text[..last.map_or(0, |last| last + 1)] };
        let is_json = match (text.trim_ascii_start().first(), named) {
            // Without any text there are no events, and no header is needed.
            (None, _) => true,
            (_, Some(format)) => format == Format::Json,
            (Some(first), None) => b"{[".contains(first),
        };
        if is_json {
            let Some(framing) = json_framing(text, lines, is_all) else { continue };
            cutter.framing = framing;
            return Ok(Syntax::Json);
        }
        let Some(header) = csv_header(lines, is_all, named, request)? else { continue };
        cutter.framing = Framing::Csv(header.dialect);
        let line = cutter.take(header.body).bytes.split_off(header.span.start as usize);
        if simdutf8::basic::from_utf8(&line).is_err() {
            return Err(io::Error::other(request.notation.not_utf8()));
        }
        return Ok(Syntax::Csv(header, line));
    }
}

/// The header among the first `lines`, once enough of them are there to say.
fn csv_header(
    lines: &[u8],
    is_all: bool,
    named: Option<Format>,
    Request { wanted, notation, .. }: Request<'_>,
) -> io::Result<Option<Header>> {
    let Some(header) = Header::find(lines, wanted, notation.delimiter) else {
        return if is_all { Err(io::Error::other("there is no header row")) } else { Ok(None) };
    };
    let has = |name: &str| header.names.iter().any(|other| same_name(other, name));
    let found = wanted.iter().filter(|name| has(name)).count();
    let is_searched =
        memchr_iter(header.dialect.newline, lines).nth(Header::SEARCHED_ROWS).is_some();
    // A heading in quotes may go on in a line that is yet to come.
    // What its padding or its tabs mean is for the first row to show.
    let needs_row = header.dialect.padded || header.dialect.delimiter == b'\t';
    let is_whole =
        csv::whole_records(lines, header.dialect) >= header.body + usize::from(needs_row);
    if !(is_all || is_searched || is_whole && found * 2 > wanted.len()) {
        return Ok(None);
    }
    if found == 0 && !wanted.is_empty() && named.is_none() {
        return Err(io::Error::other(format!(
            "it is neither JSON, which starts with `{{` or `[`, nor CSV with a column such as \
             `{}`; name its format with --from",
            wanted[0]
        )));
    }
    if header.names.len() > MAX_EVENT_COLUMNS {
        let why = format!("the header has more than the limit of {MAX_EVENT_COLUMNS} columns");
        return Err(io::Error::other(why));
    }
    Ok(Some(header))
}

/// How the events in the JSON `text` are told apart, once enough of it is there to say.
fn json_framing(text: &[u8], lines: &[u8], is_all: bool) -> Option<Framing> {
    let mut visible = text.iter().filter(|byte| !byte.is_ascii_whitespace());
    let newline = csv::newline(lines);
    let first_line = lines.trim_ascii_start().split(|&byte| byte == newline).next()?;
    match (visible.next(), visible.next()) {
        (Some(b'['), Some(b'{' | b']')) => Some(Framing::Brackets { in_array: false }),
        (_, None) if !is_all => None,
        _ if first_line.trim_ascii_end() == b"{" => Some(Framing::Brackets { in_array: false }),
        _ => (is_all || !first_line.is_empty()).then_some(Framing::Lines(newline)),
    }
}

/// A file that counts the bytes that are read from it.
struct Counted(File, Progress);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1.advance(count))
    }
}
