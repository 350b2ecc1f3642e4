//! Where output goes. A file appears whole or not at all, and is never one of the inputs.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::compressor::Compressor;
use super::sink::Sink;
use super::write::{Head, Part};
use super::{Emit, Halt};
use crate::draft_file::DraftFile;
use crate::formats::source::Format;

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

impl Container {
    pub fn extension(self) -> &'static str {
        match self {
            Container::File(Format::Csv) => "csv",
            Container::File(Format::Tsv) => "tsv",
            Container::File(Format::Json) => "jsonl",
            Container::File(Format::Parquet) => "parquet",
            Container::File(Format::Arrow) => "arrow",
            Container::File(Format::Xlsx) => "xlsx",
            Container::Table => "table",
        }
    }
}

#[derive(Clone, PartialEq)]
pub enum Place {
    Stdout,
    /// The caller's.
    Writer,
    File(PathBuf),
    /// A file in it for each port.
    Folder(PathBuf),
}

impl Place {
    pub fn is_terminal(&self) -> bool {
        *self == Place::Stdout && io::stdout().is_terminal()
    }

    fn path(&self) -> Option<&Path> {
        if let Place::File(path) = self { Some(path) } else { None }
    }
}

/// A destination that is yet to be opened, and the form of what it holds. Versions of the rules
/// that have equal targets can take turns at one destination.
#[derive(PartialEq)]
pub struct Target {
    pub place: Place,
    pub container: Container,
    pub head: Head,
    /// How many of its headings have got an apostrophe.
    pub escaped: usize,
    pub emit: Emit,
}

pub struct Destination<'w> {
    name: String,
    sink: Sink<'w>,
    draft: Option<DraftFile>,
    /// How many cells have got an apostrophe, so as not to be formulas.
    pub escaped: usize,
}

impl<'w> Destination<'w> {
    /// Opens `target`, which is the `writer` if there is one.
    pub fn open(
        target: &Target,
        writer: Option<Box<dyn Write + Send + 'w>>,
    ) -> Result<Destination<'w>, Halt> {
        let Target { ref place, container, ref head, escaped, .. } = *target;
        if place.is_terminal() && matches!(head, Head::Arrow(_)) {
            return Err("binary output needs a file or a pipe: give -o FILE".to_owned().into());
        }
        let path = place.path();
        let name = path.map_or("the output".into(), |path| path.display().to_string());
        let plain = || Compressor::Plain(writer.unwrap_or_else(|| Box::new(io::stdout())));
        let opened =
            path.map_or_else(|| Ok((plain(), None)), open_file).and_then(|(stream, draft)| {
                let is_stream =
                    path.is_none_or(|path| path.extension().is_some_and(|e| e == "arrows"));
                Ok((Sink::new(stream, container, head.clone(), is_stream)?, draft))
            });
        let (sink, draft) = opened.map_err(|error| unwritable(&name, error))?;
        Ok(Destination { name, sink, draft, escaped })
    }

    /// Whether nothing of the output is to be seen until it is complete.
    pub fn is_file(&self) -> bool {
        self.draft.is_some()
    }

    /// Writes a part out, and leaves it empty.
    pub fn write(&mut self, part: &mut Part) -> Result<(), Halt> {
        let written = self.sink.write(part, self.draft.is_none());
        self.escaped += part.escaped;
        part.clear();
        written.map_err(|error| unwritable(&self.name, error))
    }

    /// Ends the output. A file is then whole, but not yet in its place.
    pub fn finish(self) -> Result<Option<DraftFile>, Halt> {
        self.sink.finish().map_err(|error| unwritable(&self.name, error))?;
        Ok(self.draft)
    }
}

fn unwritable(name: &str, error: io::Error) -> Halt {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Halt::Closed,
        _ => Halt::Error(format!("cannot write {name}: {error}")),
    }
}

/// Opens the stream of a file, and its draft if it can be replaced.
fn open_file<'w>(path: &Path) -> io::Result<(Compressor<'w>, Option<DraftFile>)> {
    let (file, draft) = match fs::metadata(path) {
        // A device or a named pipe cannot be replaced.
        Ok(existing) if !existing.is_file() => (File::create(path)?, None),
        // Replacing the file behind `/dev/stderr` would lose what a log holds already.
        Ok(_) if let Some(stream) = standard_stream(path) => (stream.as_file().try_clone()?, None),
        _ => DraftFile::create(path).map(|(file, draft)| (file, Some(draft)))?,
    };
    Ok((Compressor::new(file, path)?, draft))
}

/// Standard output or error, if it goes to the file at `path`.
fn standard_stream(path: &Path) -> Option<Handle> {
    let file = Handle::from_path(path).ok()?;
    [Handle::stdout(), Handle::stderr()].into_iter().flatten().find(|stream| *stream == file)
}

/// Fails if one of `targets` is one of `inputs` or another target. A missing path stands for
/// standard input.
pub fn keep_apart<'p>(
    inputs: impl Iterator<Item = Option<&'p Path>>,
    targets: &[Target],
) -> Result<(), String> {
    // Only regular files are opened: opening a named pipe would wait for its other end.
    let handle = |path: Option<&Path>, standard: fn() -> io::Result<Handle>| {
        let handle = match path {
            Some(path) => Handle::from_path(path.is_file().then_some(path)?),
            None => standard(),
        };
        handle.ok().filter(|handle| handle.as_file().metadata().is_ok_and(|found| found.is_file()))
    };
    let mut taken: Vec<Handle> = inputs.filter_map(|path| handle(path, Handle::stdin)).collect();
    let mut planned = Vec::new();
    for target in targets.iter().filter(|target| target.place != Place::Writer) {
        let output = target.place.path();
        let existing = handle(output, Handle::stdout);
        let new = output.filter(|path| !path.exists()).and_then(|path| {
            let path = std::path::absolute(path).ok()?;
            let name = match cfg!(any(windows, target_os = "macos")) {
                // There, names that differ only in letter case are usually one file.
                true => path.file_name()?.to_string_lossy().to_lowercase().into(),
                false => path.file_name()?.to_owned(),
            };
            Some(fs::canonicalize(path.parent()?).ok()?.join(name))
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
