//! The audit file of `rowmatch serve`, as a file of the events that it records.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Chunk, Events, Request, Syntax, TextChunk};
use crate::formats::csv::Span;
use crate::formats::limits::too_long;

/// How every line begins.
const START: &[u8] = b"{\"time\":\"";

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(rename = "request_id")]
    _request: serde::de::IgnoredAny,
    model: String,
    stream: Option<String>,
    hash: &'a str,
    #[serde(borrow)]
    event: &'a RawValue,
}

/// Whose events are wanted, if the file is an audit file.
#[derive(Clone, Copy)]
pub struct Audited<'a> {
    /// The name of the model, if the user gives it.
    pub name: Option<&'a str>,
    /// Those of the versions at hand, which may tell the name.
    pub hashes: &'a [&'a str],
    /// The input that the events have arrived on.
    pub stream: Option<&'a str>,
}

/// Which lines of an audit file are taken.
#[derive(Clone)]
pub struct Selection {
    /// Unless it is known beforehand, it is that of the first line, which must have one of the `hashes`.
    model: Option<String>,
    hashes: Vec<String>,
    stream: Option<String>,
    has_found_any: bool,
}

impl Events {
    /// [`open`](Events::open), but an audit file gives the events that it records for one model.
    pub fn open_or_replay(request: Request<'_>, wanted: Audited<'_>) -> Result<Events, String> {
        let mut events = Events::open(request)?;
        let origin = events.schema.origin.clone();
        if !events.is_audit_file()? {
            let needless = format!("--served-as is for an audit file, which {origin} is not");
            return wanted.name.is_none().then_some(events).ok_or(needless);
        }
        let model = match (wanted.name, events.progress.total) {
            (None, Some(_)) => Events::open(request)?.served_as(wanted.hashes)?,
            (name, _) => name.map(str::to_owned),
        };
        let hashes = wanted.hashes.iter().map(|&hash| hash.to_owned()).collect();
        let stream = wanted.stream.map(str::to_owned);
        let mut selection = Selection { model, hashes, stream, has_found_any: false };
        for chunk in &mut events.ahead {
            selection.apply(Some(chunk)).map_err(|why| format!("cannot read {origin}: {why}"))?;
        }
        Ok(Events { audited: Some(selection), ..events })
    }

    fn is_audit_file(&mut self) -> Result<bool, String> {
        let Syntax::Json = self.schema.syntax else { return Ok(false) };
        let Some(Chunk::Text(chunk)) = self.sample(1)?.next() else { return Ok(false) };
        Ok(lines(chunk).next().is_some_and(|line| line.is_ok()))
    }

    /// The model of an audit file that has had one of these versions, if just one has.
    fn served_as(mut self, hashes: &[&str]) -> Result<Option<String>, String> {
        let mut names = BTreeSet::new();
        while let Some(Chunk::Text(chunk)) = self.next_chunk()? {
            let decided = lines(&chunk).flatten().filter(|line| hashes.contains(&line.hash));
            names.extend(decided.map(|line| line.model));
        }
        Ok(names.pop_first().filter(|_| names.is_empty()))
    }
}

impl Selection {
    /// Narrows a chunk to the events of its wanted lines, which keep their places. `None` is the end.
    pub(super) fn apply(&mut self, chunk: Option<&mut Chunk>) -> Result<(), String> {
        let Some(Chunk::Text(chunk)) = chunk else {
            let model = self.model.as_deref().unwrap_or_default();
            let stream =
                self.stream.as_ref().map_or(String::new(), |it| format!(" on the input `{it}`"));
            return self
                .has_found_any
                .then_some(())
                .ok_or(format!("it has no event of `{model}`{stream}"));
        };
        let mut events = Vec::new();
        for line in lines(chunk) {
            let Line { model, stream, event, hash, .. } = line?;
            if self.model.is_none() && !self.hashes.iter().any(|it| it == hash) {
                return Err(format!(
                    "it begins with an event of `{model}`, and its hashes do not tell which model is meant; \
                     name that with --served-as"
                ));
            }
            let (wanted, event) = (self.model.get_or_insert_with(|| model.clone()), event.get());
            let is_on_input = stream.as_ref().zip(self.stream.as_ref()).is_none_or(|(a, b)| a == b);
            // A line of a batch that was no object is recorded as a string.
            if model == *wanted && is_on_input && event.starts_with('{') {
                let start = event.as_ptr().addr() - chunk.bytes.as_ptr().addr();
                events.push(Span::new(start, start + event.len()));
            }
        }
        self.has_found_any |= !events.is_empty();
        chunk.events = Some(events);
        Ok(())
    }
}

/// A line that was torn off is passed over, as its decision was never answered.
fn lines(chunk: &TextChunk) -> impl Iterator<Item = Result<Line<'_>, String>> {
    chunk.json_events().into_iter().filter_map(|span| {
        let text = &chunk.bytes[span.range()];
        let begins_well = text.iter().zip(START).all(|(a, b)| a == b);
        let line = || {
            let before = &chunk.bytes[..span.start as usize];
            format!(
                "line {}",
                chunk.line + memchr::memchr_iter(chunk.newline, before).count() as u64
            )
        };
        match serde_json::from_slice(text) {
            Ok(read) => Some(Ok(read)),
            Err(_) if chunk.oversized => Some(Err(too_long(&line()))),
            Err(error) if begins_well && !error.is_data() => None,
            Err(_) => Some(Err(format!("{} is not a line of an audit file", line()))),
        }
    })
}
