//! Where output goes. A file appears whole or not at all, and is never one of the inputs.

use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::compressor::Compressor;
use super::sink::Sink;
use super::write::{Head, Part};
use crate::cli::Stop;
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

pub struct Destination {
    name: String,
    sink: Sink,
    draft: Option<DraftFile>,
    is_terminal: bool,
    /// How many cells have got an apostrophe, so as not to be formulas.
    pub escaped: usize,
}

impl Destination {
    /// Opens a file, or standard output, for output that starts with `head`, of which so many
    /// cells are `escaped`.
    pub fn open(
        path: Option<&Path>,
        container: Container,
        head: Head,
        escaped: usize,
    ) -> Result<Destination, Stop> {
        let name = path.map_or("the output".into(), |path| path.display().to_string());
        let is_terminal = path.is_none() && io::stdout().is_terminal();
        if is_terminal && matches!(head, Head::Arrow(_)) {
            return Err("binary output needs a file or a pipe: give -o FILE".into());
        }
        let opened = open_stream(path).and_then(|(stream, draft)| {
            let is_stream = path.is_none_or(|path| path.extension().is_some_and(|e| e == "arrows"));
            Ok((Sink::new(stream, container, head, is_stream)?, draft))
        });
        let (sink, draft) = opened.map_err(|error| Stop::unwritable(&name, error))?;
        Ok(Destination { name, sink, draft, is_terminal, escaped })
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
        self.escaped += part.escaped;
        part.clear();
        written.map_err(|error| Stop::unwritable(&self.name, error))
    }

    /// Ends the output. A file is then whole, but not yet in its place.
    pub fn finish(self) -> Result<Option<DraftFile>, Stop> {
        self.sink.finish().map_err(|error| Stop::unwritable(&self.name, error))?;
        Ok(self.draft)
    }
}

/// Opens the stream of a destination, and its draft if it is a file.
fn open_stream(path: Option<&Path>) -> io::Result<(Compressor, Option<DraftFile>)> {
    let Some(path) = path else { return Ok((Compressor::Plain(Box::new(io::stdout())), None)) };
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
