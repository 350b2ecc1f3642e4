//! Where output goes. A file appears whole or not at all, and is never one of the inputs.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::ArrowError;
use arrow_select::concat::concat_batches;
use flate2::write::GzEncoder;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use same_file::Handle;
use tempfile::TempPath;

use super::terminal::Aligner;
use super::write::{Head, Part, Writer};
use crate::cli::Stop;
use crate::formats::source::Format;

/// How much of a Parquet row group is held in memory, at most.
const ROW_GROUP_BYTES: usize = 16 << 20;

/// How a destination stores what a writer makes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Container {
    File(Format),
    /// CSV, shown as aligned columns.
    Table,
}

impl From<Format> for Container {
    fn from(format: Format) -> Container {
        Container::File(format)
    }
}

pub struct Destination {
    name: String,
    sink: Sink,
    /// The file that is being written, and the path that it gets when it is whole.
    draft: Option<(TempPath, PathBuf)>,
    is_terminal: bool,
}

enum Sink {
    Text(Stream),
    Table(Stream, Aligner),
    Parquet(Box<ArrowWriter<Stream>>),
    ArrowFile(Box<FileWriter<Stream>>),
    ArrowStream(Box<StreamWriter<Stream>>),
}

impl Destination {
    /// Opens a file, or standard output, for what `writer` makes.
    pub fn open(
        path: Option<&Path>,
        container: Container,
        writer: &dyn Writer,
    ) -> Result<Destination, Stop> {
        let name = path.map_or("the output".into(), |path| path.display().to_string());
        let is_terminal = path.is_none() && io::stdout().is_terminal();
        if is_terminal && matches!(container, Container::File(Format::Parquet | Format::Arrow)) {
            return Err("binary output needs a file or a pipe: give -o FILE".to_owned().into());
        }
        let opened = Stream::open(path).and_then(|(stream, draft)| {
            let is_stream = path.is_none_or(|path| path.extension().is_some_and(|e| e == "arrows"));
            Ok((Sink::new(stream, container, writer.head(), is_stream)?, draft))
        });
        let (sink, draft) = opened.map_err(|error| Stop::unwritable(&name, error))?;
        Ok(Destination { name, sink, draft, is_terminal })
    }

    pub fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    /// Whether nothing of the output is to be seen until it is complete.
    pub fn is_file(&self) -> bool {
        self.draft.is_some()
    }

    /// Writes a part out, and leaves it empty.
    pub fn write(&mut self, part: &mut Part) -> Result<(), Stop> {
        let written = self.sink.write(part, self.draft.is_none());
        part.clear();
        written.map_err(|error| Stop::unwritable(&self.name, error))
    }

    /// Ends the output. A file that is dropped without this leaves no trace.
    pub fn complete(self) -> Result<(), Stop> {
        let completed = self.sink.finish().and_then(|()| match self.draft {
            Some((draft, path)) => Ok(draft.persist(path)?),
            None => Ok(()),
        });
        completed.map_err(|error| Stop::unwritable(&self.name, error))
    }
}

impl Sink {
    fn new(
        mut stream: Stream,
        container: Container,
        head: Head,
        is_stream: bool,
    ) -> io::Result<Sink> {
        Ok(match (head, container) {
            (Head::Text(header), Container::Table) => Sink::Table(stream, Aligner::new(header)),
            (Head::Text(header), _) => {
                stream.write_all(&header)?;
                Sink::Text(stream)
            }
            (Head::Arrow(schema), Container::File(Format::Parquet)) => {
                let properties = WriterProperties::builder()
                    .set_compression(Compression::SNAPPY)
                    .set_max_row_group_bytes(Some(ROW_GROUP_BYTES));
                let writer = ArrowWriter::try_new(stream, schema, Some(properties.build()));
                Sink::Parquet(writer.map_err(from_parquet)?.into())
            }
            (Head::Arrow(schema), _) if is_stream => Sink::ArrowStream(
                StreamWriter::try_new(stream, &schema).map_err(from_arrow)?.into(),
            ),
            (Head::Arrow(schema), _) => {
                Sink::ArrowFile(FileWriter::try_new(stream, &schema).map_err(from_arrow)?.into())
            }
        })
    }

    fn write(&mut self, part: &Part, flush: bool) -> io::Result<()> {
        let joined =
            || part.batches.first().map(|first| concat_batches(first.schema_ref(), &part.batches));
        let stream = match self {
            Sink::Text(stream) => stream.write_all(&part.text).map(|()| stream)?,
            Sink::Table(stream, aligner) => {
                stream.write_all(&aligner.align(&part.text)).map(|()| stream)?
            }
            Sink::Parquet(writer) => {
                return part
                    .batches
                    .iter()
                    .try_for_each(|batch| writer.write(batch))
                    .map_err(from_parquet);
            }
            Sink::ArrowFile(writer) => {
                return joined().map_or(Ok(()), |batch| writer.write(&batch?)).map_err(from_arrow);
            }
            Sink::ArrowStream(writer) => {
                joined().map_or(Ok(()), |batch| writer.write(&batch?)).map_err(from_arrow)?;
                writer.get_mut()
            }
        };
        if flush { stream.flush() } else { Ok(()) }
    }

    fn finish(self) -> io::Result<()> {
        let stream = match self {
            Sink::Text(stream) | Sink::Table(stream, _) => stream,
            Sink::Parquet(writer) => writer.into_inner().map_err(from_parquet)?,
            Sink::ArrowFile(writer) => writer.into_inner().map_err(from_arrow)?,
            Sink::ArrowStream(writer) => writer.into_inner().map_err(from_arrow)?,
        };
        match stream {
            Stream::Plain(mut plain) => plain.flush(),
            Stream::Gzip(encoder) => encoder.finish().map(drop),
            Stream::Zstd(encoder) => encoder.finish().map(drop),
        }
    }
}

/// Keeps the kind of an I/O error, by which a closed pipe is known.
fn from_arrow(error: ArrowError) -> io::Error {
    match error {
        ArrowError::IoError(_, error) => error,
        other => io::Error::other(other),
    }
}

fn from_parquet(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => {
            cause.downcast().map_or_else(io::Error::other, |error| *error)
        }
        other => io::Error::other(other),
    }
}

enum Stream {
    Plain(Box<dyn Write + Send>),
    Gzip(Box<GzEncoder<File>>),
    Zstd(zstd::Encoder<'static, File>),
}

impl Stream {
    fn open(path: Option<&Path>) -> io::Result<(Stream, Option<(TempPath, PathBuf)>)> {
        let Some(path) = path else { return Ok((Stream::Plain(Box::new(io::stdout())), None)) };
        let (file, draft) = match fs::metadata(path) {
            // A device or a named pipe cannot be replaced.
            Ok(existing) if !existing.is_file() => (File::create(path)?, None),
            existing => {
                let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
                let draft = tempfile::Builder::new()
                    .prefix(".rowmatch-")
                    .make_in(target.parent().unwrap_or(Path::new("")), |path| {
                        File::create_new(path)
                    })?;
                if let Ok(existing) = existing {
                    draft.as_file().set_permissions(existing.permissions())?;
                }
                let (file, draft) = draft.into_parts();
                (file, Some((draft, target)))
            }
        };
        let stream = match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "gz" => {
                Stream::Gzip(GzEncoder::new(file, Default::default()).into())
            }
            Some(extension) if extension == "zst" => Stream::Zstd(zstd::Encoder::new(file, 0)?),
            _ => Stream::Plain(Box::new(file)),
        };
        Ok((stream, draft))
    }

    fn inner(&mut self) -> &mut dyn Write {
        match self {
            Stream::Plain(plain) => plain,
            Stream::Gzip(encoder) => encoder,
            Stream::Zstd(encoder) => encoder,
        }
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner().flush()
    }
}

/// Fails if an output is one of the model's `files`, the events or another output.
///
/// A missing path stands for standard input or output.
pub fn keep_apart(
    files: &[PathBuf],
    events: Option<&Path>,
    outputs: &[Option<&Path>],
) -> Result<(), String> {
    // Only regular files are opened: opening a named pipe would wait for its other end.
    let handle = |path: Option<&Path>, standard: fn() -> io::Result<Handle>| {
        let handle = match path {
            Some(path) => Handle::from_path(path.is_file().then_some(path)?),
            None => standard(),
        };
        handle.ok().filter(|handle| handle.as_file().metadata().is_ok_and(|found| found.is_file()))
    };
    let inputs = files.iter().map(|path| Some(path.as_path())).chain([events]);
    let mut taken: Vec<Handle> = inputs.filter_map(|path| handle(path, Handle::stdin)).collect();
    let mut planned = Vec::new();
    for &output in outputs {
        let existing = handle(output, Handle::stdout);
        let new = output.filter(|path| !path.exists()).and_then(|path| {
            let path = std::path::absolute(path).ok()?;
            Some(fs::canonicalize(path.parent()?).ok()?.join(path.file_name()?))
        });
        if existing.iter().any(|file| taken.contains(file))
            || new.iter().any(|path| planned.contains(path))
        {
            let name = output.map_or("standard output".into(), |path| path.display().to_string());
            return Err(format!("{name} is also an input or another output; write to a new file"));
        }
        taken.extend(existing);
        planned.extend(new);
    }
    Ok(())
}
