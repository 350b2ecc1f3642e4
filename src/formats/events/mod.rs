//! Streams of events. One thread at a time cuts a stream into [`Chunk`]s, which is quick, and any
//! thread then [decodes](Decoder) a chunk.

#[cfg(feature = "cli")]
mod audit;
mod block;
mod columnar;
mod decode;
mod framing;
mod ipc;
mod object;
mod open;
mod quick;
#[cfg(feature = "cli")]
mod sample;
mod survey;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use rowmatch_ir::Kind;

#[cfg(feature = "cli")]
pub use audit::Audited;
pub use block::{Block, Raw, TextRows};
pub use decode::Decoder;
pub use ipc::ArrowStream;
pub use object::write_on_one_line;
pub use open::Request;
#[cfg(feature = "cli")]
pub use sample::Sample;
pub use survey::Sought;

use super::csv::{Header, Span};
use super::panics::caught;
use super::source::Format;

/// What all the events of a stream share.
#[derive(Clone)]
pub struct Schema {
    /// The stream, as messages name it.
    pub origin: String,
    pub format: Format,
    /// The columns. JSON has those that were asked for, and those that a survey found.
    pub names: Vec<String>,
    /// For each column, the type that the file itself gives all its values, if it gives one.
    pub stored: Vec<Option<Kind>>,
    pub syntax: Syntax,
    /// The file, if it is in Parquet.
    pub parquet: Option<std::sync::Arc<super::parquet::StoredFile>>,
}

#[derive(Clone)]
pub enum Syntax {
    /// The header, and its line as it came.
    Csv(Header, Vec<u8>),
    Json,
    Arrow(SchemaRef),
}

/// Some whole events.
pub enum Chunk {
    Text(TextChunk),
    /// A batch, and the number of its first row.
    Arrow(RecordBatch, u64),
}

#[derive(Default)]
pub struct TextChunk {
    bytes: Vec<u8>,
    /// The number of the line on which `bytes` start.
    line: u64,
    /// The byte that ends a line.
    newline: u8,
    /// Where the events are, unless line ends tell.
    events: Option<Vec<Span>>,
    /// Whether this is the start of one event that is too large.
    oversized: bool,
}

impl TextChunk {
    /// Whether it plainly has no event.
    fn is_empty(&self) -> bool {
        let is_blank = || !self.oversized && self.bytes.trim_ascii().is_empty();
        self.events.as_ref().map_or_else(is_blank, Vec::is_empty)
    }
}

/// An opened stream.
pub struct Events {
    pub schema: Schema,
    /// Chunks that have been looked at already.
    ahead: VecDeque<Chunk>,
    rest: Cutter,
    progress: Progress,
    #[cfg(feature = "cli")]
    audited: Option<audit::Selection>,
}

enum Cutter {
    Text(framing::Cutter),
    Arrow(columnar::Cutter),
}

/// How much of a file has been read, in bytes or rows.
#[derive(Clone, Default)]
pub struct Progress {
    done: Arc<AtomicU64>,
    pub total: Option<u64>,
}

impl Progress {
    /// From 0 to 1, if the total is known.
    pub fn share(&self) -> Option<f64> {
        Some((self.done.load(Ordering::Relaxed) as f64 / self.total?.max(1) as f64).min(1.0))
    }

    fn advance(&self, count: usize) {
        self.done.fetch_add(count as u64, Ordering::Relaxed);
    }
}

impl Events {
    /// The next events. On a pipe it waits for one, and for no more.
    pub fn next_chunk(&mut self) -> Result<Option<Chunk>, String> {
        self.ahead.pop_front().map_or_else(|| self.cut(), |chunk| Ok(Some(chunk)))
    }

    /// The first events, which [`next_chunk`](Events::next_chunk) still gives: about `count`
    /// chunks of a file, or what has arrived on a pipe.
    pub fn sample(&mut self, count: usize) -> Result<impl Iterator<Item = &Chunk>, String> {
        let count = if self.progress.total.is_some() { count } else { 1 };
        while self.ahead.len() < count
            && let Some(chunk) = self.cut()?
        {
            // What comes first on a pipe may be just the `[` of an array, or an empty line.
            if !matches!(&chunk, Chunk::Text(text) if text.is_empty()) {
                self.ahead.push_back(chunk);
            }
        }
        Ok(self.ahead.iter())
    }

    pub fn progress(&self) -> Progress {
        self.progress.clone()
    }

    fn cut(&mut self) -> Result<Option<Chunk>, String> {
        let chunk = match &mut self.rest {
            Cutter::Text(cutter) => cutter.cut().map(|chunk| chunk.map(Chunk::Text)),
            Cutter::Arrow(cutter) => caught(|| cutter.cut(&self.progress)),
        };
        #[cfg(feature = "cli")]
        let chunk = chunk.and_then(|mut chunk| {
            let selected = self.audited.iter_mut().try_for_each(|it| it.apply(chunk.as_mut()));
            selected.map(|()| chunk).map_err(std::io::Error::other)
        });
        chunk.map_err(|error| format!("cannot read {}: {error}", self.schema.origin))
    }
}
