//! Cutting a stream of text where an event ends.

use std::io::{self, Read};

use memchr::{memchr, memchr_iter, memchr2, memrchr};

use super::TextChunk;
use crate::formats::csv::{self, Dialect, Span};
use crate::formats::limits::{MAX_RECORD_BYTES, too_long};
use crate::formats::source::Bytes;

/// Small enough that a chunk and what is made of it stay in a core's cache.
const CHUNK: usize = 128 << 10;

/// What tells where an event ends.
#[derive(Clone, Copy)]
pub enum Framing {
    Csv(Dialect),
    /// A line of JSON, ended by this byte.
    Lines(u8),
    /// Brackets: the events are JSON values laid out freely, perhaps in an array.
    Brackets {
        in_array: bool,
    },
}

pub struct Cutter {
    stream: Bytes,
    pub framing: Framing,
    /// What has been read and not yet cut off.
    pub pending: Vec<u8>,
    pub ended: bool,
    line: u64,
    buffer: Box<[u8]>,
    unfinished: Scan,
}

/// How far the search for the end of a JSON value has come, so that a long one is read only once.
#[derive(Clone, Copy, Default)]
struct Scan {
    position: usize,
    depth: usize,
    in_string: bool,
}

impl Cutter {
    pub fn new(stream: Bytes) -> Cutter {
        let (framing, buffer) = (Framing::Lines(b'\n'), vec![0; CHUNK].into());
        let (pending, unfinished) = Default::default();
        Cutter { stream, framing, pending, ended: false, line: 1, buffer, unfinished }
    }

    /// Reads once, which on a pipe gives what has arrived.
    pub fn fill(&mut self) -> io::Result<()> {
        match self.stream.read(&mut self.buffer) {
            Ok(count) => {
                self.pending.extend(&self.buffer[..count]);
                self.ended = count == 0;
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Cuts off the first `length` bytes.
    pub fn take(&mut self, length: usize) -> TextChunk {
        let rest = self.pending.split_off(length);
        let bytes = std::mem::replace(&mut self.pending, rest);
        let line = self.line;
        self.line += memchr_iter(self.newline(), &bytes).count() as u64;
        TextChunk { bytes, line, newline: self.newline(), ..TextChunk::default() }
    }

    pub fn cut(&mut self) -> io::Result<Option<TextChunk>> {
        loop {
            if let Some(chunk) = self.whole_events() {
                return Ok(Some(chunk));
            } else if self.pending.len() > MAX_RECORD_BYTES {
                return self.oversized().map(Some);
            } else if self.ended {
                return match self.framing {
                    Framing::Brackets { in_array: true } => {
                        Err(io::Error::other("the JSON array is not closed: the file is cut short"))
                    }
                    _ => Ok((!self.pending.is_empty()).then(|| self.take_rest())),
                };
            }
            self.fill()?;
        }
    }

    fn newline(&self) -> u8 {
        match self.framing {
            Framing::Csv(Dialect { newline, .. }) | Framing::Lines(newline) => newline,
            Framing::Brackets { .. } => b'\n',
        }
    }

    fn whole_events(&mut self) -> Option<TextChunk> {
        let (length, events) = match &mut self.framing {
            Framing::Csv(dialect) => (csv::whole_records(&self.pending, *dialect), None),
            Framing::Lines(newline) => (memrchr(*newline, &self.pending)? + 1, None),
            Framing::Brackets { in_array } => {
                let (length, events) = bracketed(&self.pending, in_array, &mut self.unfinished);
                (length, Some(events))
            }
        };
        (length > 0).then(|| TextChunk { events, ..self.take(length) })
    }

    fn take_rest(&mut self) -> TextChunk {
        let length = self.pending.len();
        let is_bracketed = matches!(self.framing, Framing::Brackets { .. });
        TextChunk { events: is_bracketed.then(|| vec![Span::new(0, length)]), ..self.take(length) }
    }

    /// Gives up on finding the end of the next event, and goes on from the next line.
    fn oversized(&mut self) -> io::Result<TextChunk> {
        if let Framing::Brackets { .. } = self.framing {
            return Err(io::Error::other(too_long(&format!("the event on line {}", self.line))));
        }
        if let Some(end) = memchr(self.newline(), &self.pending) {
            return Ok(self.take(end + 1));
        }
        let chunk = TextChunk { oversized: true, ..self.take_rest() };
        while !self.ended && memchr(self.newline(), &self.pending).is_none() {
            self.pending.clear();
            self.fill()?;
        }
        self.take(memchr(self.newline(), &self.pending).unwrap_or(0));
        Ok(chunk)
    }
}

/// How many bytes are whole JSON values and what parts them, and where the values are.
fn bracketed(bytes: &[u8], in_array: &mut bool, scan: &mut Scan) -> (usize, Vec<Span>) {
    let (mut position, mut values) = (0, Vec::new());
    while let Some(&byte) = bytes.get(position) {
        match byte {
            b'[' if !*in_array => *in_array = true,
            b']' if *in_array => *in_array = false,
            b',' | b' ' | b'\t' | b'\r' | b'\n' => {}
            _ => {
                let Some(length) = scan.value_length(&bytes[position..]) else { break };
                *scan = Scan::default();
                values.push(Span::new(position, position + length));
                position += length - 1;
            }
        }
        position += 1;
    }
    (position, values)
}

impl Scan {
    /// The length of the value that `bytes` start with, judged by brackets and quotes alone.
    fn value_length(&mut self, bytes: &[u8]) -> Option<usize> {
        let Scan { mut position, mut depth, mut in_string } = *self;
        while let Some(&byte) = bytes.get(position) {
            match byte {
                b'"' => in_string = !in_string,
                b'\\' if in_string => position += 1,
                _ if in_string => {
                    let rest = &bytes[position..];
                    position += memchr2(b'"', b'\\', rest).unwrap_or(rest.len()) - 1;
                }
                b',' | b']' | b'\n' if depth == 0 => return Some(position.max(1)),
                b'{' | b'[' => depth += 1,
                b'}' | b']' if depth <= 1 => return Some(position + 1),
                b'}' | b']' => depth -= 1,
                _ => {}
            }
            position += 1;
        }
        *self = Scan { position, depth, in_string };
        None
    }
}
